"""A checked request for one image: its picture, size, time and sampling."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...digests import digest
from ...errors import InputError, quoted
from ...formats.recipes import dumps
from ...parameters.kinds import Number, Whole
from ...patterns.base import FLAT, FLOAT64_EPSILON, PICTURE_ANGLE, SPHERE, Symmetry
from ...patterns.escape.colored import Colored
from ...patterns.escape.escape_time import EscapeTime, depth_in_digits
from ...recipes.picture import AS_IT_IS, COLOR, EQUIRECT, FieldMap, Kind, Picture, Staging
from ...recipes.recipe import Recipe
from ..deep.formula import cannot_go_deep
from ..pool import default_threads
from . import color_range

MAX_SIDE = 32_768
WHOLE_FRAME = (0.5, 0.5, 1.0)
_ANTIALIASING = 4
_ULPS_WORTH_KEEPING = 500  # between samples. With fewer, rounding starts to change the counts

Rows = NDArray[Any]


class Settings:
    """What a bake takes besides the recipe."""

    width = Whole(1024, "Pixels across", section="Bake", limits=(1, MAX_SIDE))
    height = Whole(1024, "Pixels down", section="Bake", limits=(1, MAX_SIDE))
    time = Number(0, "The moment to bake, in seconds", section="Bake", limits=(-1e9, 1e9))
    samples = Whole(1, "Samples along each side of a pixel", section="Bake", limits=(1, 16))
    threads = Whole(1, "Threads to compute on", section="Bake", limits=(1, 1024))


def checked_size(size: Any, projection: str) -> tuple[int, int]:
    if size is None:
        return Settings.width.default * (2 if projection == EQUIRECT else 1), Settings.height.default
    try:
        width, height = size
    except (TypeError, ValueError):
        raise InputError(f"'size' must be a width and a height, not {quoted(size)}.") from None
    return Settings.width.parse(width), Settings.height.parse(height)


class Job:
    """`samples=None` antialiases; 1 takes pixel centres.

    A flat pattern is framed by the image, unless `aspect` gives it another frame. The image then
    covers that frame, and reaches past it along one axis. `window` moves the image's middle to
    another u and v, and widens what it covers by a factor.
    """

    def __init__(
        self,
        recipe: Recipe,
        size: tuple[int, int] | None = None,
        map: str | FieldMap = COLOR,
        time: float = Settings.time.default,
        samples: int | None = None,
        threads: int | None = None,
        projection: str = FLAT,
        aspect: float | None = None,
        staging: Sequence[float] = AS_IT_IS,
        window: Sequence[float] = WHOLE_FRAME,
    ) -> None:
        given_aspect, staging = aspect, Staging(*staging)
        time = Settings.time.parse(time)
        recipe = recipe.at(time)
        self.picture = picture = Picture(recipe, map, projection, staging=staging)
        self.size = width, height = checked_size(size, picture.projection)
        self.threads = default_threads() if threads is None else Settings.threads.parse(threads)
        if picture.pattern.space == SPHERE:
            aspect = width / height
        aspect = aspect or width / height
        *self.middle, widening = window
        self.coverage = max(width / height / aspect, 1) * widening, max(aspect / (width / height), 1) * widening
        self.pixel = self._pixel(aspect)

        filtered = picture.pattern.prefiltered_samples(recipe.parameters, self.pixel)
        chosen = min(filtered or _ANTIALIASING, int(Settings.samples.limits[1])) if samples is None else samples
        self.samples = 1 if picture.kind is Kind.COUNTS else Settings.samples.parse(chosen)
        self.is_adaptive = samples is None and filtered is None and self.samples > 1

        pattern = picture.pattern
        is_colored = isinstance(pattern, Colored) and picture.kind is not Kind.COUNTS
        self.is_ranged = is_colored and depth_in_digits(recipe.parameters) > color_range.FROM_DIGITS
        self.is_deep = isinstance(pattern, EscapeTime) and self._needs_perturbation(pattern)
        if self.is_deep or self.is_ranged:
            self.picture = Picture(recipe, map, projection, self.is_deep, self.is_ranged, staging)
        self.request: dict[str, Any] = {
            "size": self.size,
            "map": map if isinstance(map, FieldMap) else picture.map,
            "time": time,
            "samples": None if samples is None else self.samples,
            "projection": picture.projection,
            "aspect": given_aspect,
            "staging": tuple(staging),
            "window": tuple(window),
        }
        self.inputs = recipe.graph_inputs() | {
            "aspect": aspect,
            "time": time,
            "footprint": 0 if samples is not None and self.samples == 1 else self.pixel / self.samples,
        }

    def picture_in_float64(self) -> Picture:
        """`picture` is safe on a GPU. This one is free of the bounds that only float32 needs."""
        picture, map = self.picture, self.request["map"]
        return Picture(
            picture.recipe, map, picture.projection, self.is_deep, self.is_ranged, picture.staging, FLOAT64_EPSILON
        )

    def _needs_perturbation(self, pattern: EscapeTime) -> bool:
        spacing = self.spacing_in_ulps(FLOAT64_EPSILON) / self.samples
        if obstacle := cannot_go_deep(pattern):
            if spacing < 2:
                raise InputError(f"This view is too deep for float64, and {obstacle} cannot go deeper. Lower 'zoom'.")
            return False
        # Only perturbation can leave the steps that all points share out of a tally.
        return spacing < _ULPS_WORTH_KEEPING or (self.is_ranged and bool(pattern.tallies))

    @property
    def fingerprint(self) -> str:
        """Differs whenever the pixels may: for another recipe, request, or version of the pattern."""
        untitled = dataclasses.replace(self.picture.recipe, title="", description="")
        return digest(dumps(untitled), self.request, [value.node for value in self.picture.outputs.values()])

    @property
    def symmetry(self) -> Symmetry | None:
        picture = self.picture
        return (
            picture.pattern.symmetry(picture.recipe.parameters, picture.kind is Kind.COUNTS)
            if picture.projection == FLAT and self.middle == [0.5, 0.5]
            else None
        )

    def _pixel(self, aspect: float) -> float:
        """The width of the largest pixel, over the picture's shorter side."""
        width, height = self.size
        if self.picture.projection == EQUIRECT:
            return max(math.tau / width, math.pi / height) / PICTURE_ANGLE
        if self.picture.pattern.space == SPHERE:
            if width != height:
                raise InputError(f"A cube's faces are square, so their size cannot be {width}x{height}.")
            return 2 / width / PICTURE_ANGLE
        return self.coverage[1] / (height * min(aspect, 1))

    def spacing_in_ulps(self, epsilon: float) -> float:
        return self.picture.pattern.spacing_in_ulps(self.picture.recipe.parameters, 1 / self.pixel, epsilon)

    @property
    def sample_offsets(self) -> list[tuple[float, float]]:
        """Across and down a pixel."""
        offsets = [(index + 0.5) / self.samples for index in range(self.samples)]
        return list(itertools.product(offsets, offsets))

    def u(self, column: Any) -> Any:
        return self.middle[0] + (column / self.size[0] - 0.5) * self.coverage[0]

    def v(self, row: Any) -> Any:
        return self.middle[1] - (row / self.size[1] - 0.5) * self.coverage[1]

    def empty(self, rows: int, columns: int | None = None) -> Rows:
        channels = () if self.picture.channels == 1 else (self.picture.channels,)
        return np.empty(
            (rows, columns or self.size[0], *channels), np.int32 if self.picture.kind is Kind.COUNTS else np.float32
        )
