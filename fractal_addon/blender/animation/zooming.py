"""Zooms: keys from the whole set to the present view, where they come to rest."""

import math

import numpy as np

from ...errors import InputError
from ...recipes.recipe import Recipe
from ..material import reading
from ..material.look import Look
from . import curves, record
from .animator import EXPLORED, Animator, Span, shows_palette
from .looping import Looper
from .morphing import Morpher
from .record import CLOSING, LOOP, ZOOM


class Zoomer(Animator):
    def __init__(self, look: Look, span: Span) -> None:
        super().__init__(look, span, ZOOM)

    def check(self) -> None:
        if "zoom" not in self._inputs:
            raise InputError("Only a fractal can be zoomed into.")
        self._check_free(["zoom"])
        self._group.value("radius")  # it refuses a link
        morpher = Morpher(self._look, self._span)
        if morpher.is_there and morpher.is_too_deep(self._group.value("zoom") if self.is_new else morpher.dive.zoom):
            raise InputError(
                "This view is too deep to morph on the way down. Zoom out until it draws live, "
                "or press Remove Animation first."
            )

    @property
    def is_new(self) -> bool:
        """Whether it leads to the present view. A zoom that is there already is only fitted to the scene's frames."""
        has_moved_on = self._group.node.get(EXPLORED) == self._group.value("zoom")
        return has_moved_on or "zoom" not in self._ours or len(self._points("zoom")) < 2

    def apply(self) -> None:
        pattern, span, is_new = self._group, self._span, self.is_new
        pattern.node.pop(EXPLORED, None)
        if not is_new:
            kept = tuple(dict.fromkeys(("zoom", *self._edited)))
            record.remove(pattern, ZOOM, kept)
            self._retime(list(kept), span.last)
            return
        end = pattern.value("zoom")
        record.remove(pattern, ZOOM)
        pattern.set_values(zoom=end)
        whole = math.log10(pattern.value("radius") / Recipe.of(pattern.kind_name).parameters["radius"])
        self._line("zoom", {span.first: max(min(whole, end - 1), self._inputs["zoom"].limits[0]), span.last: end})

    @property
    def colored_dive(self) -> tuple[Recipe, float, float] | None:
        """The last view, the first zoom and the last, if it only goes inward and its colours are ours to key."""
        if "density" not in self._inputs or not shows_palette(self._look) or not self._is_free("density"):
            return None
        zooms = curves.sampled(self._group.socket("zoom"))[1]
        if (np.diff(zooms) < 0).any() or self._ours.keys() & {"density", "offset", "color_start"}:  # edited
            return None
        morpher = Morpher(self._look, self._span)
        try:
            if looper := self._looper_to_move():
                looper.check()
            else:
                self._check_free(["offset"])
            recipe = reading.pattern_recipe(self._look, frame=self._span.last)
        except InputError:
            return None
        rest = record.at_rest(self._group) | ({"c": morpher.start} if morpher.is_there else {})
        return recipe.replace(**rest), float(zooms[0]), float(zooms[-1])

    def key_colors(self, tracks: dict[str, list[tuple[float, float]]]) -> None:
        """Their keys are by zoom."""
        if looper := self._looper_to_move():
            looper.apply()
        frames, zooms = curves.sampled(self._group.socket("zoom"))
        for name in filter(self._is_free, tracks):
            self._line(name, {round(float(np.interp(zoom, zooms, frames)), 2): value for zoom, value in tracks[name]})

    def _looper_to_move(self) -> Looper | None:
        """That of a loop whose own keys are on Offset. It keeps its period."""
        change = (record.changes(self._group, CLOSING) | record.changes(self._group, LOOP)).get("offset")
        if change and not record.is_edited(self._group, "offset", change):
            return Looper(self._look, self._span.as_in(change))
        return None
