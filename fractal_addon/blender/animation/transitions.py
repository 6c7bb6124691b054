"""Transitions: a preset that comes in over the picture, as new layers with keyframes."""

import math
from typing import Any

import bpy

from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ...search import transitions
from ..bpy_types import FCurve
from ..data import curves
from ..editing import layers, presets
from ..model import recipes
from ..model.managed import TRANSITION, Managed
from ..model.stack import Layer
from ..nodes import keys
from ..nodes.group_node import GroupNode
from . import reactions
from .animator import Animator, Span

# The values of Reveal, at equal times. The highest parts of a picture show first. They are few, so it starts quickly.
_REVEALING = [0, 0.4, 0.6, 0.8, 1]
_GROWING = 0.7  # the share of a reveal that the growth takes


class Transition:
    """The way from the top of a stack to a recipe, from the present frame on. The constructor changes nothing."""

    def __init__(self, top: Layer, recipe: Recipe, span: Span, seconds: float) -> None:
        self._identity, self._span, self._recipe = top.identity, span, recipe
        first, *others = presets.suited(recipe, presets.is_lit(top.stack)).named_layers
        self._added = first.replace(blend="normal"), *others
        layers.check_room(top.stack, self._added)
        self._first = max([bpy.context.scene.frame_current_final, *(curve.range()[1] for curve in _fades(top))])
        self._frames = seconds * span.rate * curves.pace(bpy.context.scene)

    @property
    def ends(self) -> tuple[LayerRecipe, LayerRecipe] | None:
        """The layer and the preset, if values can lead from one to the other."""
        top = Layer.find(self._identity)
        if self._added[1:] or self._added[0].animation or not top.pattern.definition.has_view:
            return None
        start = recipes.pattern_recipe(top, frame=self._first).layers[0]
        names, keyer = transitions.moved_inputs(start, self._added[0]), _Keyer(top, self._span, top.pattern)
        return (start, self._added[0]) if names and keyer.are_free([*names, "radius"]) else None

    def apply(self, path: list[dict[str, Any]] | None) -> Layer:
        """Adds the layers, and returns the top one. With a `path`, both shapes follow it while the colours fade."""
        source = layer = Layer.find(self._identity)
        for each in self._added:
            layer = layers.add(layer, each.replace(is_revealed=not path))
            layer.is_transition, layer.reaction = True, source.reaction
            if presets.is_ours(self._recipe):
                presets.settle(layer)
            assert layer.blend is not None
            if path:
                self._key(layer, layer.blend, "opacity", [0, 0, 1, 1])
                for shaped in (source, layer):
                    self._follow(shaped, path)
            else:
                self._key(layer, layer.blend, "reveal", _REVEALING)
            if not path and layer.pattern.definition.uses("grow") and "grow" not in each.animation:
                self._key(layer, layer.pattern, "grow", [0, each.parameters["grow"]], _GROWING)
            if source.follows:
                reactions.start(layer)
        self._take_glow(layer)
        return layer

    def _take_glow(self, layer: Layer) -> None:
        """Keyframes a glowing finish to the preset's own strength."""
        finish = layer.stack.finish
        if finish and layer.stack.style == "emissive" and "strength" in finish.inputs and layer.host.has_surface:
            ends = (
                finish.value("strength", self._first),
                self._recipe.finish.get("strength", 1) if self._recipe.glows else 1,
            )
            if ends[0] != ends[1] and _Keyer(layer, self._span, finish).are_free(["strength"]):
                self._key(layer, finish, "strength", list(ends))

    def _follow(self, layer: Layer, path: list[dict[str, Any]]) -> None:
        closeness = math.log10(layer.pattern.value("radius"))
        for name in path[0]:
            values = [step[name] + closeness if name == "zoom" else step[name] for step in path]
            if any(each != values[0] for each in values):
                self._key(layer, layer.pattern, name, values)

    def _key(self, layer: Layer, group: GroupNode, name: str, values: list[Any], share: float = 1) -> None:
        step = self._frames * share / (len(values) - 1)
        _Keyer(layer, self._span, group).add(name, {self._first + at * step: each for at, each in enumerate(values)})


def cancel_approach(layer: Layer) -> None:
    """Takes away the keyframes with which the layer below goes to meet this one, if a transition brought it."""
    below, fades = layer.stack.layers[: layer.stack.layers.index(layer)], _fades(layer)
    if below and fades:
        start, end = fades[0].range()[:]
        for group in filter(None, (below[-1].pattern, layer.stack.finish)):
            log = Managed(group, TRANSITION)
            for name in log.changes.keys() - {"grow"}:
                curves.remove_keys_between(group.socket(name), start + 1e-3, end + 1e-3)
                if all(len(each.keyframe_points) < 2 for each in curves.curves_of(group.socket(name))):
                    log.revert(log.changes.keys() - {name})


def _fades(layer: Layer) -> list[FCurve]:
    """Lists the F-curves by which a transition brings the layer in."""
    blend = layer.blend if layer.is_transition else None
    return [curve for name in ("reveal", "opacity") if blend for curve in curves.curves_of(blend.socket(name))]


class _Keyer(Animator):
    """Adds a transition's keyframes to one node, after those of any earlier transition."""

    def __init__(self, layer: Layer, span: Span, group: GroupNode) -> None:
        super().__init__(layer, span, TRANSITION, group=group)

    def are_free(self, names: list[str]) -> bool:
        return all(map(self._is_free, names))

    def add(self, name: str, values: dict[float, Any]) -> None:
        before = self._ours[name].before if name in self._controlled else self._group.value(name)
        known = self._group.exact_point(name).keys() if name in self._group.exact_inputs else {}
        parsed = {frame: self._inputs[name].parse(value) for frame, value in values.items()}
        keys.write_line(self._group, name, {**known, **parsed})
        self._managed.note([name], "keyed", before)
