"""Morphs: drivers that move a Julia constant round an oval. During a zoom, the oval shrinks with the view."""

import math
from typing import NamedTuple

from ...errors import InputError
from ...recipes.recipe import Recipe
from ...search.morphs import Oval
from ..data import curves
from ..model import managed, recipes
from ..model.managed import MORPH
from ..model.stack import Layer
from .animator import Animator, Span

_UNTRIED = 0.005  # the size of the default oval, in a view of the whole set


class Dive(NamedTuple):
    """A zoom at constant speed that stands in for Zoom's keyframes, and is at no frame shallower than they are."""

    zoom: float  # the deepest zoom
    end: float = 0  # the frame that reaches it
    pace: float = 0  # powers of ten in each frame
    digits: float = 0  # powers of ten in all


class Morpher(Animator):
    """Drives one layer's Julia constant round an oval."""

    def __init__(self, layer: Layer, span: Span) -> None:
        super().__init__(layer, span, MORPH)

    @property
    def is_there(self) -> bool:
        """Whether our drivers still move the constant."""
        return "c" in self._controlled

    def check(self) -> None:
        """Raises if the pattern has no constant, if the user has animated that, or if the view is too deep."""
        if not self._group.definition.has_constant:
            raise InputError("Only a Julia set can morph.")
        if self.is_too_deep(self.dive.zoom):
            raise InputError("This view is too deep to morph. Zoom out until it draws live.")
        self._check_free(["c"])

    def is_too_deep(self, zoom: float) -> bool:
        """Tells whether the constant would move in jumps at this zoom, since a driver gives a float32."""
        try:
            return recipes.pattern_recipe(self._layer).replace(zoom=zoom).layers[0].outruns_float32
        except InputError:  # The user's nodes feed it.
            return recipes.outruns_float32(self._layer)

    @property
    def dive(self) -> Dive:
        """The steady zoom that fits Zoom's keyframes. With fewer than two, it rests at the present zoom."""
        socket = self._group.socket("zoom")
        if len(self._keyframes("zoom")) < 2:
            return Dive(socket.default_value)
        frames, zooms = curves.sampled(socket)
        pace = float(((zooms.max() - zooms[:-1]) / (frames[-1] - frames[:-1])).min())
        return Dive(float(zooms.max()), float(frames[-1]), pace, pace * float(frames[-1] - frames[0]))

    @property
    def start(self) -> complex:
        """The constant's value at the start of the morph."""
        change = self._ours["c"] if self.is_there else None
        if change and change.path:
            return complex(*change.path[2])
        return complex(*map(float, change.before if change else self._group.value("c")))

    @property
    def destination(self) -> Recipe | None:
        """The layer's recipe at its deepest zoom, without our animation. None if its nodes cannot be read."""
        try:
            recipe = Recipe.alone(recipes.layer_recipe(self._layer))
        except InputError:
            return None
        return recipe.replace(
            **managed.values_before_animating(self._group) | {"zoom": self.dive.zoom, "c": self.start}
        )

    @property
    def untried_oval(self) -> Oval:
        """A small default oval, for when there is no `destination` to test ovals on."""
        reach = _UNTRIED * 10**-self._depth
        return Oval(reach * 1j, reach)

    def follow(self, oval: Oval, start: complex) -> None:
        """Replaces any earlier morph with drivers that follow `oval`, whose size is that in the deepest view."""
        dive = self.dive
        most = min(dive.digits, self._depth)
        scale = f" * pow(10, clamp(({dive.end:.9g} - frame) * {dive.pace:.6g}, 0, {most:.6g}))" if most > 0 else ""
        self._managed.revert()
        self._drive_round_oval("c", oval, start, scale)

    def refit(self) -> None:
        """Fits an existing morph to the scene's present frame range and zoom, along the same path."""
        if self.is_there and (path := self._ours["c"].path):
            along, across, start = (complex(*point) for point in path)
            self.follow(Oval(along, across), start)

    @property
    def _depth(self) -> float:
        """How many powers of ten the deepest view is smaller than one of radius 1."""
        radius = self._group.socket("radius").default_value
        return max(self.dive.zoom - math.log10(max(radius, 1e-30)), 0)
