"""Zooms: keyframes that lead from the whole fractal to the present view."""

import math

import numpy as np

from ...errors import InputError
from ...recipes.recipe import Recipe
from ..data import curves
from ..model import managed, recipes
from ..model.managed import ZOOM
from ..model.stack import Layer
from .animator import Animator, Span, shows_palette
from .loop import looper_on_offset
from .morph import Morpher


class Zoomer(Animator):
    """Keyframes one layer's Zoom, and its colours on the way in."""

    def __init__(self, layer: Layer, span: Span) -> None:
        super().__init__(layer, span, ZOOM)

    def check(self) -> None:
        """Raises if the pattern has no view, if the user has animated Zoom, or if a morph could not follow."""
        if not self._group.definition.has_view:
            raise InputError("Only a fractal can be zoomed into.")
        if self._group.definition.is_endless:
            raise InputError("This layer zooms endlessly. Press Remove Animation first.")
        self._check_free(["zoom"])
        self._group.value("radius")  # This raises if the socket has no one value.
        morpher = Morpher(self._layer, self._span)
        if morpher.is_there and morpher.is_too_deep(self._group.value("zoom") if self.is_new else morpher.dive.zoom):
            raise InputError(
                "This view is too deep to morph on the way down. Zoom out until it draws live, "
                "or press Remove Animation first."
            )

    @property
    def is_new(self) -> bool:
        """Whether `apply` will make a new zoom to the present view, and not just retime the existing one."""
        has_moved_on = self._layer.explored_zoom == self._group.value("zoom")
        return has_moved_on or "zoom" not in self._ours or len(self._keyframes("zoom")) < 2

    def apply(self) -> None:
        """Keyframes Zoom from the whole set to the present view, or retimes the zoom that is there."""
        pattern, span, is_new = self._group, self._span, self.is_new
        self._layer.explored_zoom = None
        if not is_new:
            kept = tuple(dict.fromkeys(("zoom", *self._edited)))
            self._managed.revert(kept)
            self._retime(list(kept), span.last)
            return
        end = pattern.value("zoom")
        self._managed.revert()
        pattern.set_values(zoom=end)
        whole = math.log10(pattern.value("radius") / Recipe.of(pattern.kind_name).parameters["radius"])
        self._write_keyframes(
            "zoom", {span.first: max(min(whole, end - 1), self._inputs["zoom"].limits[0]), span.last: end}
        )

    @property
    def colored_dive(self) -> tuple[Recipe, float, float] | None:
        """The last view, the first zoom and the last zoom, from which to work out the colours' keyframes.

        It is None if the colours should not be keyed, as when the zoom turns back or the user has animated them.
        """
        if "density" not in self._inputs or not shows_palette(self._layer) or not self._is_free("density"):
            return None
        zooms = curves.sampled(self._group.socket("zoom"))[1]
        has_edited_colors = self._ours.keys() & {"density", "offset", "color_start"}  # `apply` removed any others.
        if (np.diff(zooms) < 0).any() or has_edited_colors:
            return None
        morpher = Morpher(self._layer, self._span)
        try:
            if looper := looper_on_offset(self._layer, self._span):
                looper.check()
            else:
                self._check_free(["offset"])
            recipe = recipes.pattern_recipe(self._layer, frame=self._span.last)
        except InputError:
            return None
        rest = managed.values_before_animating(self._group) | ({"c": morpher.start} if morpher.is_there else {})
        return recipe.replace(**rest), float(zooms[0]), float(zooms[-1])

    def key_colors(self, tracks: dict[str, list[tuple[float, float]]]) -> None:
        """Keyframes the colour inputs. Each (zoom, value) in a track is keyed at the frame that reaches that zoom."""
        if looper := looper_on_offset(self._layer, self._span):
            looper.apply()
        frames, zooms = curves.sampled(self._group.socket("zoom"))
        for name in filter(self._is_free, tracks):
            self._write_keyframes(
                name, {round(float(np.interp(zoom, zooms, frames)), 2): value for zoom, value in tracks[name]}
            )
