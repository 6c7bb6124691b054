"""A validated request for one image: its picture, size, time and sampling."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...digests import digest
from ...errors import InputError, quoted
from ...formats.recipes import dumps
from ...parameters.kinds import Number, Whole
from ...patterns.base import FLAT, FLOAT32_EPSILON, FLOAT64_EPSILON, PICTURE_ANGLE, SPHERE
from ...patterns.escape.pattern import EscapeTime, Painted
from ...patterns.escape.view import depth_in_digits
from ...recipes.picture import (
    COLOR,
    EQUIRECT,
    LOG_POLAR,
    PLAIN_NUMBERS,
    DrawnLayer,
    FieldMap,
    Kind,
    Picture,
    ShadingMap,
)
from ...recipes.picture_finish import UNFINISHED
from ...recipes.recipe import Recipe
from ..memory import installed_bytes
from ..pool import default_threads
from . import color_range
from .sampling import MOST_SAMPLES, Sampling
from .symmetry import Symmetry, symmetry_of

MAX_SIDE = 32_768
WHOLE_FRAME = (0.5, 0.5, 1.0)
_ULPS_WORTH_KEEPING = 500  # With fewer float64 ulps than this between samples, rounding starts to change the counts.
_ULPS_FOR_SINGLE = 64  # float32 is used only with more ulps than this between pixels.
_MOST_WORKERS, _BYTES_PER_WORKER = 32, 2**30  # A worker uses about a fifth of that memory.
_LEAST_INTERPOLATED_SIDE = 700  # in pixels
_MOST_SINGLE_STEPS, _LONGEST_SINGLE_TIME = 20_000, 600  # Past these, float32's rounding shows in a count or in a drift.

Rows = NDArray[Any]


class JobSettings:
    """The parameters that a bake takes besides the recipe."""

    width = Whole(1024, "Pixels across", section="Bake", limits=(1, MAX_SIDE))
    height = Whole(1024, "Pixels down", section="Bake", limits=(1, MAX_SIDE))
    time = Number(0, "The moment to bake, in seconds", section="Bake", limits=(-1e9, 1e9))
    samples = Whole(1, "Samples along each side of a pixel", section="Bake", limits=(1, MOST_SAMPLES))
    threads = Whole(1, "Threads to compute on", section="Bake", limits=(1, 1024))


def checked_size(size: Any, projection: str) -> tuple[int, int]:
    """Returns a validated (width, height), or the projection's default size for None."""
    if size is None:
        return JobSettings.width.default * (2 if projection == EQUIRECT else 1), JobSettings.height.default
    try:
        width, height = size
    except (TypeError, ValueError):
        raise InputError(f"'size' must be a width and a height, not {quoted(size)}.") from None
    return JobSettings.width.parse(width), JobSettings.height.parse(height)


def _default_workers() -> int:
    """Returns how many threads to bake on: one per processor, if there is memory for a helper process each."""
    return default_threads(max(min(installed_bytes() // _BYTES_PER_WORKER, _MOST_WORKERS), 1))


class Job:
    """A request for one image, and the choices of sampling and precision that follow from it.

    `samples=None` antialiases, and 1 samples only pixel centres.

    A flat pattern is framed by the image, unless `aspect` gives it another frame. The image then covers that frame, and
    extends past it along one axis. `window` holds the u and v of the image's centre, and a factor that widens what it
    covers. With `as_shader`, values are clamped to float32's range, as they are in a shader.
    """

    def __init__(
        self,
        recipe: Recipe,
        size: tuple[int, int] | None = None,
        map: str | FieldMap | ShadingMap = COLOR,
        time: float = JobSettings.time.default,
        samples: int | None = None,
        threads: int | None = None,
        projection: str = FLAT,
        aspect: float | None = None,
        finishing: str = UNFINISHED,
        window: Sequence[float] = WHOLE_FRAME,
        as_shader: bool = False,
    ) -> None:
        given_aspect = aspect
        time = JobSettings.time.parse(time)
        recipe = recipe.at(time)
        self.picture = picture = Picture(recipe, map, projection, finishing=finishing)
        self.size = width, height = checked_size(size, picture.projection)
        self.threads = _default_workers() if threads is None else JobSettings.threads.parse(threads)
        if picture.space == SPHERE:
            aspect = width / height
        aspect = aspect or width / height
        *self.middle, widening = window
        self.coverage = max(width / height / aspect, 1) * widening, max(aspect / (width / height), 1) * widening
        self.pixel = self._pixel_width(aspect)

        if samples is not None:
            samples = 1 if picture.map in PLAIN_NUMBERS else JobSettings.samples.parse(samples)
        needs = [each.pattern.prefiltered_samples(each.layer.parameters, self.pixel) for each in picture.layers]
        unmarked = [1 if each.pattern.marks_detail else need for each, need in zip(picture.layers, needs, strict=True)]
        # A GPU samples the whole picture by `whole`. numpy samples marked fine detail apart, and the rest by `coarse`.
        self.whole, self.coarse = (
            Sampling.of(each, 1 if picture.map in PLAIN_NUMBERS else samples) for each in (needs, unmarked)
        )

        self._ranged = {each.number for each in picture.layers if self._needs_range(each)}
        self._deep = {each.number for each in picture.layers if self._is_too_deep(each)}
        self.is_deep, self.is_ranged, self._plain = bool(self._deep), bool(self._ranged), picture
        if self.is_deep or self.is_ranged:
            self.picture = Picture(recipe, map, projection, self._deep, self._ranged, finishing)
        self.request: dict[str, Any] = {
            "size": self.size,
            "map": map if isinstance(map, FieldMap | ShadingMap) else picture.map,
            "time": time,
            "samples": samples,
            "projection": picture.projection,
            "aspect": given_aspect,
            "finishing": finishing,
            "window": tuple(window),
            "as_shader": as_shader,
        }
        self.framing = {"aspect": aspect, "time": time, "footprint": self.pixel * self.whole.footprint}
        self.inputs = self.picture.graph_inputs() | self.framing

    def picture_to_compute(self) -> Picture:
        """Returns the picture for numpy, which takes shortcuts and has only the clamps that its precision needs.

        `self.picture`, by contrast, is safe on a GPU.
        """
        picture, is_single = self.picture, self.request["as_shader"] or self.is_single
        layers = self._deep | {each.number for each in picture.layers if self.shares_steps(each)}, self._ranged
        epsilon = FLOAT32_EPSILON if is_single else FLOAT64_EPSILON
        return Picture(
            picture.recipe,
            self.request["map"],
            picture.projection,
            *layers,
            picture.finishing,
            epsilon,
            True,
            self.may_approximate,
        )

    @property
    def may_approximate(self) -> bool:
        """Tells whether the bake may differ from the exact picture, by less than antialiasing does."""
        return self.request["samples"] is None and self.picture.kind is Kind.COLOR

    @property
    def may_interpolate(self) -> bool:
        """Tells whether smooth regions may be interpolated from fewer samples than they have pixels.

        That would miss stars, and in a small image specks of dust. It would also spoil the colour under a faint alpha.
        """
        has_stars = any(each.pattern.is_sky for each in self.picture.layers)
        is_opaque, is_large = "alpha" not in self.picture.outputs, self.pixel <= 1 / _LEAST_INTERPOLATED_SIDE
        return self.may_approximate and is_opaque and is_large and not has_stars

    def shares_steps(self, drawn: DrawnLayer) -> bool:
        """Tells whether blocks of a layer's pixels take their first steps together. That pays only in a zoomed view."""
        pattern, values = drawn.pattern, drawn.layer.parameters
        if not (self.may_approximate and isinstance(pattern, Painted) and pattern.can_share_steps):
            return False
        single, double = (
            pattern.spacing_in_ulps(values, 1 / self.pixel, each) for each in (FLOAT32_EPSILON, FLOAT64_EPSILON)
        )
        return single <= _ULPS_FOR_SINGLE and double / self.whole.side >= _ULPS_WORTH_KEEPING

    @functools.cached_property
    def is_single(self) -> bool:
        """Tells whether numpy computes the job in float32, which is nearly twice as fast."""
        if not self.may_approximate or self.is_ranged or abs(self.request["time"]) > _LONGEST_SINGLE_TIME:
            return False
        patterns = [each.pattern for each in self.picture.layers]
        may_overflow = not all(each.formula.fits_float32 for each in patterns if isinstance(each, EscapeTime))
        is_long = self.picture.recipe.most_steps > _MOST_SINGLE_STEPS
        return not (may_overflow or is_long) and self.spacing_in_ulps(FLOAT32_EPSILON) > _ULPS_FOR_SINGLE

    def needs_perturbation(self, drawn: DrawnLayer) -> bool:
        return drawn.number in self._deep

    def _needs_range(self, drawn: DrawnLayer) -> bool:
        """Tells whether a layer is zoomed in far enough to need a colour range of its own."""
        is_colored = isinstance(drawn.pattern, Painted) and self.picture.kind is not Kind.COUNTS
        is_colored &= self.picture.projection != LOG_POLAR
        return is_colored and depth_in_digits(drawn.layer.parameters) > color_range.FROM_DIGITS

    def _is_too_deep(self, drawn: DrawnLayer) -> bool:
        """Tells whether a layer must be computed by perturbation.

        Raises InputError if the view is too deep for float64 and the formula cannot be perturbed.
        """
        pattern = drawn.pattern
        if not isinstance(pattern, EscapeTime):
            return False
        spacing = pattern.spacing_in_ulps(drawn.layer.parameters, 1 / self.pixel, FLOAT64_EPSILON) / self.whole.side
        # Only perturbation can leave the steps that all points share out of a statistic.
        is_wanted = spacing < _ULPS_WORTH_KEEPING or (drawn.number in self._ranged and pattern.iteration.has_lasting)
        if not is_wanted or pattern.can_go_deep:
            return is_wanted
        if spacing < 2:
            raise InputError(
                f"This view is too deep for float64, and {pattern.rule.described} cannot go deeper: only a "
                "polynomial in z, c, conj and abs can. Lower 'zoom'."
            )
        return False

    @property
    def fingerprint(self) -> str:
        """Returns a digest that changes whenever the pixels may: with the recipe, request or version of the pattern."""
        untitled = dataclasses.replace(self.picture.recipe.picture, title="", description="")
        finish = self.picture.finish and self.picture.finish.inputs
        return digest(dumps(untitled), finish, self.request, [value.node for value in self.picture.outputs.values()])

    @property
    def symmetry(self) -> Symmetry | None:
        """Returns the symmetry that gives the image's lower half from its upper half, or None."""
        if self.picture.projection != FLAT or self.middle != [0.5, 0.5]:
            return None
        inputs = dict(self.inputs)
        # Only which values are zero matters, and a deep view's values would underflow to zero.
        for each in self.picture.layers:
            if each.is_deep:
                center = complex(*(float(bool(part)) for part in each.layer.parameters["center"]))
                inputs |= {f"{each.prefix}zoom": 0, f"{each.prefix}center": center}
        return symmetry_of(tuple(value.node for value in self._plain.outputs.values()), inputs)

    def _pixel_width(self, aspect: float) -> float:
        """Returns the width of the largest pixel, as a fraction of the picture's shorter side."""
        width, height = self.size
        if self.picture.projection == EQUIRECT:
            return max(math.tau / width, math.pi / height) / PICTURE_ANGLE
        if self.picture.projection == LOG_POLAR:  # Here it is the smallest pixel, where precision runs out first.
            return math.tau / width * math.exp(-math.tau / aspect)
        if self.picture.space == SPHERE:
            if width != height:
                raise InputError(f"A cube's faces are square, so their size cannot be {width}x{height}.")
            return 2 / width / PICTURE_ANGLE
        return self.coverage[1] / (height * min(aspect, 1))

    def spacing_in_ulps(self, epsilon: float) -> float:
        """Returns the distance between pixels in ulps of a float with this epsilon, for the worst layer."""
        spacings = (
            each.pattern.spacing_in_ulps(each.layer.parameters, 1 / self.pixel, epsilon) for each in self.picture.layers
        )
        return min(spacings, default=math.inf)

    def u(self, column: Any) -> Any:
        return self.middle[0] + (column / self.size[0] - 0.5) * self.coverage[0]

    def v(self, row: Any) -> Any:
        return self.middle[1] - (row / self.size[1] - 0.5) * self.coverage[1]

    def column(self, u: Any) -> Any:
        return ((u - self.middle[0]) / self.coverage[0] + 0.5) * self.size[0]

    def row(self, v: Any) -> Any:
        return ((self.middle[1] - v) / self.coverage[1] + 0.5) * self.size[1]

    def pixel_centres(self) -> Rows:
        """Returns u + iv at the centre of each pixel, in reading order."""
        width, height = self.size
        return (self.u(np.arange(width) + 0.5) + 1j * self.v(np.arange(height) + 0.5)[:, None]).ravel()

    def empty(self, rows: int, columns: int | None = None) -> Rows:
        """Returns an uninitialised array for this many rows of pixels, in the job's channels and dtype."""
        channels = () if self.picture.channels == 1 else (self.picture.channels,)
        return np.empty(
            (rows, columns or self.size[0], *channels), np.int32 if self.picture.kind is Kind.COUNTS else np.float32
        )
