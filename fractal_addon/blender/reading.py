"""What a look draws now, as a recipe."""

from typing import Any, NamedTuple

from ..errors import InputError
from ..patterns.base import FLAT, SPHERE
from ..patterns.mapping import Mapping
from ..patterns.parameters import Input
from ..picture import EQUIRECT
from ..recipe import Recipe
from . import ramps
from .group_node import source_of
from .look import COLOR_SWITCH, Look

_VIEW = ("center", "radius", "zoom")


class Snapshot(NamedTuple):
    recipe: Recipe
    time: float
    aspect: float  # of the frame that a flat pattern fills
    projection: str


def snapshot(look: Look, obj: Any = None, as_live: bool = True) -> Snapshot:
    """Before its mapping, on the object `obj`. With `as_live`, iterations stop where the nodes stop them."""
    pattern = look.pattern
    declared = pattern.kind.parameters()
    values = {name: value for name, value in pattern.options.items() if name in declared}
    for name, parameter in declared.items():
        if name == "position" and look.is_mapped(name):
            values[name] = Mapping.position(*obj.matrix_world.translation) if obj else (0, 0)
        elif isinstance(parameter, Input):
            values[name] = pattern.value(name)
    if "cutout" in values:
        values["cutout"] = look.style == "decal"
    recipe = Recipe.of(pattern.kind_name, look.owner.name).replace(**values)
    ramp = recipe.definition.ramp()
    _check_wiring(look, has_palette=ramp is not None)
    if ramp:
        recipe = recipe.replace(**{ramp.name: ramps.read(look)})
    most = pattern.most_iterations
    if as_live and most and not outruns_float32(look) and recipe.most_steps > most:
        recipe = recipe.replace(iterations=most, iterations_per_zoom=0)
    projection = EQUIRECT if pattern.options["space"] == SPHERE else FLAT
    return Snapshot(recipe, float(pattern.number("time")), frame_aspect(look), projection)


def frame_aspect(look: Look) -> float:
    mapping = look.mapping
    if not (mapping and look.is_mapped("aspect")):
        return float(look.pattern.number("aspect"))
    coordinates = mapping.options["coordinates"]
    if coordinates == "screen":
        return float(mapping.number("screen_aspect"))
    return float(mapping.value("aspect")) if Mapping.aspect.matters(mapping.options) else 1.0


def outruns_float32(look: Look, **instead: Any) -> bool:
    """Whether the live picture would show blocks."""
    pattern = look.pattern
    if not set(_VIEW) <= pattern.kind.inputs().keys() or any(pattern.socket(name).is_linked for name in _VIEW):
        return False
    values = {name: pattern.value(name) for name in _VIEW} | instead
    return bool(pattern.subject.outruns_float32(values))


def _check_wiring(look: Look, has_palette: bool) -> None:
    """A bake knows the pattern and its palette. Other nodes among them would make it differ from the live picture."""
    pattern = look.pattern
    color = pattern.output("color")
    expected = []
    if has_palette:
        paint = look.needed("color", "Color")
        sources = (pattern.output("position"), ramps.source(look).outputs[0], pattern.output("weight"), color)
        expected = list(zip((ramps.entry(look), *paint.inputs), sources, strict=False))
        color = paint.outputs[0]
    switch = look.needed("color switch", COLOR_SWITCH.label)
    for socket, source in [*expected, (switch.inputs[COLOR_SWITCH.live], color)]:
        if source_of(socket) != source or source.node.mute:
            raise InputError(
                f"The link into '{socket.node.label or socket.node.name}' has been changed, so a bake would "
                f"differ from the material. Put your own nodes after '{COLOR_SWITCH.label}'."
            )
    if source_of(pattern.socket("vector")) is None:
        raise InputError("Nothing is linked to the pattern's Vector. Link the mapping to it.")
