"""A layer's swatches: the two to five colours from which its palette, its lines, its lights and its metal are made."""

import functools
import json
from collections.abc import Sequence
from typing import Any

from ...digests import digest
from ...graph.tables import RGB
from ...parameters.kinds import Color
from ...recipes.layer import LayerRecipe
from ...search import swatches
from ...surface.finishes import Shading
from ..model import palettes, recipes
from ..model.stack import Layer
from ..nodes.group_node import GroupNode

_USUAL_COUNT = 3
_typical: dict[str, list[RGB]] = {}  # the last layer's own colours, by its fingerprint, as a panel asks often


def shown(layer: Layer) -> list[RGB]:
    """Returns the swatches that the layer was last given, or after any other change of colour, its own typical ones."""
    fingerprint = _fingerprint(layer)
    if layer.swatches.get("fingerprint") == fingerprint:
        return [tuple(color) for color in layer.swatches["given"]]
    if fingerprint not in _typical:
        _typical.clear()
        colors = _present_colors(layer)
        _typical[fingerprint] = (
            swatches.typical(colors, _plain(layer), min(_USUAL_COUNT, most(layer))) if colors else []
        )
    return _typical[fingerprint]


def names(layer: Layer) -> list[str]:
    """Returns the names of the palette and the colours that swatches replace."""
    return list(_default_colors(layer))


def most(layer: Layer) -> int:
    """Returns how many swatches the layer can show. Without a palette, each needs a colour of its own to replace."""
    own = names(layer)
    return swatches.MOST if "palette" in own else min(len(own), swatches.MOST)


def recolor(layer: Layer, given: Sequence[RGB]) -> None:
    """Gives the layer these swatches. Each change starts from the colours that it had before the first.

    A colour that is keyed, driven or linked stays as it is.
    """
    plain = _plain(layer)
    if layer.swatches.get("fingerprint") == _fingerprint(layer):
        before = {name: _parameter(plain, name).parse(value) for name, value in layer.swatches["before"].items()}
    else:
        before = _present_colors(layer)
    changed = swatches.recolored(before, plain, given)
    if "palette" in changed:
        palettes.write(layer, changed.pop("palette"))
    for name, color in changed.items():
        group, own = holder(layer, name)
        if own not in group.taken_inputs:
            group.set_values(**{own: color})
    stored = {name: _parameter(plain, name).to_json(value) for name, value in before.items()}
    layer.swatches = {"given": [*given], "before": stored, "fingerprint": _fingerprint(layer)}


def _plain(layer: Layer) -> LayerRecipe:
    """Returns a recipe that has the layer's options, and default values."""
    return _recipe_with(layer.pattern.kind_name, json.dumps(recipes.declared_options(layer.pattern)))


@functools.lru_cache(16)
def _recipe_with(kind: str, options: str) -> LayerRecipe:
    return LayerRecipe.of(kind).replace(**json.loads(options))


def _parameter(plain: LayerRecipe, name: str) -> Any:
    return plain.declared.get(name, Shading.metal_color)


def holder(layer: Layer, name: str) -> tuple[GroupNode, str]:
    """Returns the node that holds a colour, and the colour's name there."""
    finish = layer.stack.finish
    return (finish, name.removeprefix("finish.")) if finish and "." in name else (layer.pattern, name)


def _default_colors(layer: Layer) -> dict[str, Any]:
    finish = layer.stack.finish
    return swatches.colors_of(_plain(layer), finish.definition if finish else None, {})


def _present_colors(layer: Layer) -> dict[str, Any]:
    colors = _default_colors(layer)
    for name in list(colors):
        group, own = holder(layer, name)
        if name == "palette":
            colors[name] = palettes.read(layer)
        elif own in group.inputs and not group.socket(own).is_linked:
            colors[name] = tuple(group.value(own))
    return colors


def _fingerprint(layer: Layer) -> str:
    """Returns a digest that changes with any of the layer's colours, or with which of them are in use."""
    groups = filter(None, (layer.pattern, layer.stack.finish))
    values = [
        (name, group.socket(name).default_value[:])
        for group in groups
        for name, each in group.inputs.items()
        if isinstance(each, Color) and group.definition.has_effect(name)
    ]
    strip = layer.node("strip")
    palette = palettes.ramp_settings(layer), layer.pattern.options["own_palette"], strip and strip.image
    return digest(layer.pattern.kind_name, values, palette, size=8)
