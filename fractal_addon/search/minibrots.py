"""A search for the minibrot nearest the middle of a view, or for the Julia set that is embedded round it."""

import cmath
import decimal
import math
from collections.abc import Generator, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..baker import at_progress
from ..baker.deep.expansion import expanded
from ..baker.deep.nuclei import Nucleus, NucleusFinder, Point
from ..baker.image.job import Job, Rows
from ..baker.image.orbits import exact_inputs
from ..errors import InputError
from ..formulas import Form
from ..parameters.kinds import Number
from ..patterns.escape.pattern import Painted
from ..patterns.escape.view import MOST_ITERATIONS, depth_in_digits
from ..recipes.layer import LayerRecipe
from ..recipes.recipe import Recipe
from .probes import Search, baked, pixel_places, stopped_at

PAST = Number(
    0, "Dive along the edge of the set first, so that the zoom ends past this", section="View", limits=(-3, 1000)
).copy("past")

_DIGIT = math.log2(10)
_TRIES = 5  # the number of periods that are tried from each starting point
_SIDE, _SEEDS = 32, 24
_LEAST_STEPS, _MOST_PERIOD = 5000, 1_000_000
_PERIODS_DRAWN = 150  # the iterations that give a minibrot a sharp edge, in periods
_MARGINS = {False: 2.2, True: 2.5}  # the view's radius over the size of a minibrot (False) or its Julia set (True)
# A nucleus whose atom domain is this many bits larger than itself is a minibrot. No bulb on a larger part has so many.
_MINIBROT_DOMAIN_BITS = 10
_MOST_INSIDE = 0.1
_HOP, _PEAK_RANK = 0.9, 0.6  # each hop's zoom in powers of ten, and the quantile of the peak that it aims at
_PLACES = pixel_places(_SIDE)
_NOT_FOUND = "No minibrot was found. Move the middle of the view onto detail, or raise 'iterations'."


def obstacle(layer_pattern: object) -> str | None:
    """Returns the reason why this pattern cannot be searched for minibrots, or None if it can."""
    if not (isinstance(layer_pattern, Painted) and layer_pattern.rule.form is Form.MANDELBROT):
        return "Only a Mandelbrot set has minibrots"
    return None if layer_pattern.can_go_deep else "Minibrots can be found only in a polynomial formula"


def view_of_nearest(layer: LayerRecipe, julia: bool = False, past: float | None = None) -> Search[dict[str, Any]]:
    """Finds the nearest minibrot, and returns the parameters that frame it, or its embedded Julia set if `julia`.

    If `past` is given, the search first zooms in along the edge of the set, so that the result is at least that deep.
    """
    if reason := obstacle(layer.definition):
        raise InputError(f"{reason}.")
    least = -math.inf if past is None else PAST.parse(past)
    search = _Search(layer)
    gain = 1.5 if julia else 2  # The result is about this many times as deep as the view that it is found from.
    wanted, began = least / gain - 1, search.zoom
    while True:
        while search.zoom < wanted:
            yield from at_progress((search.zoom - began) / (wanted - began) * 0.9, search.descend())
        if not (found := (yield from at_progress(0.9 * (search.zoom > began), search.nearest()))):
            raise InputError(_NOT_FOUND)
        if (view := search.view(found, julia))["zoom"] >= least:
            return view
        wanted = search.zoom + (least - view["zoom"]) / gain


class _Search:
    """The state of a minibrot search: a view that can zoom toward the set's edge, and a finder of nuclei."""

    def __init__(self, layer: LayerRecipe) -> None:
        pattern, inputs = layer.definition, exact_inputs(layer)
        assert isinstance(pattern, Painted)
        self._layer = Recipe.alone(layer).layers[0].replace(transforms=(), seamless=False)
        self._finder = NucleusFinder(
            *(expanded(part["z"], inputs) for part in (pattern.formula.start, pattern.formula.step))
        )

    def view(self, found: Nucleus, julia: bool) -> dict[str, Any]:
        """Returns the parameters that frame a minibrot, or its embedded Julia set."""
        values = self._layer.parameters
        digits = -(found.julia_size if julia else found.size) / _DIGIT - math.log10(_MARGINS[julia])
        return {
            "center": _in_decimals(found.point, -found.size / _DIGIT),
            "pan": (0, 0),
            "zoom": round(digits + math.log10(values["radius"]), 3),
            "iterations": min(max(found.period * _PERIODS_DRAWN, 1000), MOST_ITERATIONS),
            "iterations_per_zoom": 0,
        }

    def nearest(self) -> Generator[Any, None, Nucleus | None]:
        """Looks for a minibrot from the middle of the view, and then from the points that escape latest."""
        values = self._layer.parameters
        log_span = 1 - depth_in_digits(values) * _DIGIT
        count = self._iteration_limit
        middle = self._point(0)
        if found := (yield from self._near(middle, log_span - 1, count)):
            return found
        counts = yield from self._bake_counts(stopped_at(self._layer, count))
        for place in _seeds(counts):
            if found := (yield from self._near(self._point(place), log_span - 2, count)):
                return found
        return None

    def descend(self) -> Generator[Any, None, None]:
        """Zooms one hop toward the set's edge. A pixel whose count is a local maximum contains part of the set."""
        steps = self._iteration_limit
        while True:
            counts = yield from self._bake_counts(stopped_at(self._layer, steps))
            around = sliding_window_view(np.where(counts, counts, steps + 1), (3, 3))
            inner = counts[1:-1, 1:-1]
            if (is_peak := (inner > 0) & ((around >= inner[..., None, None]).sum((2, 3)) == 1)).any():
                break
            if counts.all() or (steps := steps * 4) > _MOST_PERIOD:
                raise InputError(_NOT_FOUND)
        # The highest peaks are minibrots, near which the picture grows dense, and the lowest are bare filament tips.
        peaks = sorted(
            zip(inner[is_peak].tolist(), _PLACES[1:-1, 1:-1][is_peak].tolist(), strict=True), key=lambda each: each[0]
        )
        count, place = peaks[int(len(peaks) * _PEAK_RANK)]
        center = _in_decimals(self._point(place), depth_in_digits(self._layer.parameters))
        self._layer = self._layer.replace(
            center=center, pan=(0, 0), zoom=self.zoom + _HOP, iterations=count * 3, iterations_per_zoom=0
        )

    @property
    def _iteration_limit(self) -> int:
        return min(max(self._layer.most_steps, _LEAST_STEPS), _MOST_PERIOD)

    @property
    def zoom(self) -> float:
        return self._layer.parameters["zoom"]

    def _point(self, place: complex) -> Point:
        """Returns the exact point of the plane at a place in the picture."""
        values = self._layer.parameters
        slid = (place + complex(*map(float, values["pan"]))) * cmath.rect(1, -math.radians(values["rotation"]))
        center = Fraction(values["center"][0]), Fraction(values["center"][1])
        return _moved(center, slid.conjugate() if values["flip"] else slid, 1 - depth_in_digits(values) * _DIGIT)

    def _near(self, point: Point, log_radius: float, count: int) -> Generator[Any, None, Nucleus | None]:
        """Tries the likeliest periods near a point, and returns the first nucleus that is a minibrot and not a bulb."""
        for period in (yield from self._finder.periods_near(point, log_radius, count))[:_TRIES]:
            found = yield from self._finder.nucleus(point, period, log_radius)
            if found and (found.domain > _MINIBROT_DOMAIN_BITS or (yield from self._is_minibrot(found))):
                return found
        return None

    def _is_minibrot(self, found: Nucleus) -> Generator[Any, None, bool]:
        """Tells whether a test bake shows a minibrot and not a bulb, whose parent would fill much of the view."""
        view = self.view(found, False)
        inside = (yield from self._bake_counts(self._layer.replace(**view | {"zoom": view["zoom"] - 0.15}))) == 0
        return bool(0 < inside.mean() < _MOST_INSIDE)

    @staticmethod
    def _bake_counts(layer: LayerRecipe) -> Search[Rows]:
        return baked(Job(Recipe((layer,)), (_SIDE, _SIDE), "iterations", threads=1))


def _in_decimals(point: Point, digits: float) -> tuple[Decimal, ...]:
    """Converts a point to Decimals, with enough places for a view that is `digits` deep."""
    kept = max(math.ceil(digits), 0) + 12
    with decimal.localcontext(prec=kept + 10):
        return tuple((round(Decimal(part.numerator) / part.denominator, kept) + 0).normalize() for part in point)


def _moved(point: Point, by: complex, log_unit: float) -> Point:
    """Returns point + by * 2^log_unit, even if that offset would underflow float64."""
    by, unit = by * 2 ** (log_unit % 1), Fraction(2) ** math.floor(log_unit)
    return point[0] + Fraction(by.real) * unit, point[1] + Fraction(by.imag) * unit


def _seeds(counts: Rows) -> Iterator[complex]:
    """Yields some of the places that escape latest, ordered outward from the middle."""
    places, counts = _PLACES[counts > 0], counts[counts > 0]
    late = places[np.argsort(-counts, kind="stable")[: _SEEDS * 3]]
    yield from sorted(late.tolist(), key=abs)[::3]
