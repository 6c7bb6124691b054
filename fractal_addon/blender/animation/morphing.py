"""Morphs: drivers that lead a Julia constant round an oval. In a dive, the oval shrinks with the view."""

import math
from typing import NamedTuple

from ...errors import InputError
from ...recipes.recipe import Recipe
from ...search.morphs import Oval
from ..material import reading
from ..material.look import Look
from . import curves, record
from .animator import Animator, Span
from .record import MORPH

_UNTRIED = 0.005  # the reach of an oval, in a view of the whole set


class Dive(NamedTuple):
    """A steady zoom that is nowhere shallower than the keys of Zoom."""

    zoom: float  # the deepest
    end: float = 0  # the frame that reaches it
    pace: float = 0  # digits a frame
    digits: float = 0


class Morpher(Animator):
    def __init__(self, look: Look, span: Span) -> None:
        super().__init__(look, span, MORPH)

    @property
    def is_there(self) -> bool:
        return "c" in self._ours and bool(curves.drivers_of(self._group.socket("c")))

    def check(self) -> None:
        if "c" not in self._inputs or self._group.options.get("variant") == "mandelbrot":
            raise InputError("Only a Julia set can morph.")
        if self.is_too_deep(self.dive.zoom):
            raise InputError("This view is too deep to morph. Zoom out until it draws live.")
        self._check_free(["c"])

    def is_too_deep(self, zoom: float) -> bool:
        """A driver gives a float32, so the constant would move in jumps."""
        if "zoom" not in self._inputs:
            return False
        try:
            return reading.pattern_recipe(self._look).replace(zoom=zoom).layers[0].outruns_float32
        except InputError:  # the user's nodes feed it
            return reading.outruns_float32(self._look)

    @property
    def dive(self) -> Dive:
        if "zoom" not in self._inputs:
            return Dive(0)
        socket = self._group.socket("zoom")
        if len(self._points("zoom")) < 2:
            return Dive(socket.default_value)
        frames, zooms = curves.sampled(socket)
        pace = float(((zooms.max() - zooms[:-1]) / (frames[-1] - frames[:-1])).min())
        return Dive(float(zooms.max()), float(frames[-1]), pace, pace * float(frames[-1] - frames[0]))

    @property
    def start(self) -> complex:
        """The constant that it sets out from."""
        change = self._ours["c"] if self.is_there else None
        if change and change.path:
            return complex(*change.path[2])
        return complex(*map(float, change.before if change else self._group.value("c")))

    @property
    def destination(self) -> Recipe | None:
        """The deepest view, at rest. None if the user's own nodes are part of it, so that it cannot be tried out."""
        try:
            recipe = Recipe.alone(reading.layer_of(self._look))
        except InputError:
            return None
        zoom = {"zoom": self.dive.zoom} if "zoom" in self._inputs else {}
        return recipe.replace(**record.at_rest(self._group) | zoom | {"c": self.start})

    @property
    def untried_oval(self) -> Oval:
        reach = _UNTRIED * 10**-self._depth
        return Oval(reach * 1j, reach)

    def follow(self, oval: Oval, start: complex) -> None:
        """The oval is that of the deepest view."""
        dive = self.dive
        most = min(dive.digits, self._depth)
        scale = f" * pow(10, clamp(({dive.end:.9g} - frame) * {dive.pace:.6g}, 0, {most:.6g}))" if most > 0 else ""
        if self.is_there:
            record.remove(self._group, MORPH)
        self._circle("c", oval, start, scale)

    def refit(self) -> None:
        """If it morphs, it goes on along the same path in these frames."""
        if self.is_there and (path := self._ours["c"].path):
            along, across, start = (complex(*point) for point in path)
            self.follow(Oval(along, across), start)

    @property
    def _depth(self) -> float:
        radius = self._group.socket("radius").default_value if "radius" in self._inputs else 1
        return max(self.dive.zoom - math.log10(max(radius, 1e-30)), 0)
