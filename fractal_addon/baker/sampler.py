"""A picture's value at given points, by the plain loop or by perturbation."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from ..backends.arrays import Program, Stop
from ..backends.arrays.grids import split_affine
from ..graph import Complex, Function, Value
from ..patterns.base import ColorRange
from ..patterns.colored import Colored
from ..patterns.escape_time import EscapeTime, depth_in_digits
from ..picture import Kind
from .deep.perturbation import Perturbation
from .job import RANGED_DIGITS, Job, Rows

_RING = np.exp(1j * np.linspace(0, math.tau, 96, endpoint=False)) * 1.1  # in pictures; it clears a 16:9 frame
_SPIRAL = np.sqrt(np.linspace(0.001, 1, 256)) * np.exp(2.39996j * np.arange(256)) * 0.34  # even, as a sunflower is
_WANTED_SPREAD, _MOST_GAIN = 0.07, 100
_DIGITS_TO_SETTLE = 2  # over which colours ease from the live range to their own


def _function(outputs: Mapping[str, Value]) -> Function:
    return Function.of("", {name: value.node for name, value in outputs.items()})


class Sampler:
    def __init__(self, job: Job, stop: Stop) -> None:
        self._job, self._stop, picture = job, stop, job.picture
        self._inputs = dict(job.inputs)
        affine, rest = split_affine(_function(picture.outputs), Complex.input("uv").node)
        self._affine, self._program = self._compiled(affine), self._compiled(rest)
        pattern = picture.pattern
        self._deep = None
        if job.is_deep:
            assert isinstance(pattern, EscapeTime)
            self._place = self._compiled(_function({"place": pattern.place(picture.at)}))
            corners = self._place.evaluate(
                self._inputs
                | {
                    "uv": job.u(np.array([0, 1])[:, None] * job.size[0])
                    + 1j * job.v(np.array([0, 0.5, 1]) * job.size[1])
                }
            )
            reach = max(abs(corners["place"]).max(), abs(self._inputs["pan"]) + abs(_RING[0]))
            self._deep = Perturbation(picture.recipe, pattern, picture.kind is Kind.COUNTS, reach, stop)
        if job.is_ranged:
            assert isinstance(pattern, Colored)
            self._find_range(pattern)

    def __call__(self, tiles: list[tuple[Rows, Rows]]) -> Iterator[Rows]:
        """For each tile's u and v, one row per channel. With alpha: the colour, the colour times alpha, and alpha.

        A v of two dimensions is a column, which makes a grid with u.
        """
        given = [self._affine_values(u, v) for u, v in tiles]
        if self._deep:
            places = [self._place.evaluate(self._inputs | {"uv": u + 1j * v})["place"] for u, v in tiles]
            given = [tile | orbit for tile, orbit in zip(given, self._deep.over(places), strict=True)]
        palette = self._job.picture.palette
        for count, field in zip(
            (np.broadcast(*tile).size for tile in tiles),
            self._program.evaluate_tiles([self._inputs | tile for tile in given]),
            strict=True,
        ):
            color = np.atleast_2d(field["color"])
            if palette:
                painted = palette.look_up(np.broadcast_to(field["position"], count))
                painted *= field["weight"]
                painted += color
                color = painted
            color = np.broadcast_to(color, (len(color), count))
            yield (
                np.vstack([color, color * field["alpha"], np.broadcast_to(field["alpha"], count)])
                if "alpha" in field
                else color
            )

    def _affine_values(self, u: Rows, v: Rows) -> dict[str, Rows]:
        if v.ndim == 1:
            return self._affine.evaluate(self._inputs | {"uv": u + 1j * v})
        lines = self._affine.evaluate(
            self._inputs | {"uv": np.concatenate([u + 0.5j, 0.5 + 1j * v[:, 0], [0.5 + 0.5j]])}
        )
        return {name: line[: len(u)] + (line[len(u) : -1, None] - line[-1]) for name, line in lines.items()}

    def _compiled(self, function: Function) -> Program:
        uniform = {*self._job.inputs, *ColorRange._fields}
        return Program(function, [node for node in function.inputs if node.attr not in uniform], self._stop)

    def _probe(self, pattern: Colored, value: str, places: Rows) -> Rows:
        """The count or the shade of those places, in pictures from the middle, that escape."""
        flat, at = type(pattern)({**self._job.picture.recipe.parameters, "deep": pattern.is_deep}), self._job.picture.at
        orbit = flat.orbit(at)
        escape = flat.escape(orbit, at)
        outputs = {"value": escape.count if value == "count" else flat.shade(escape), "escaped": orbit.escaped}
        given = self._inputs | {"uv": places + (0.5 + 0.5j), "aspect": 1}
        if self._deep:
            given |= self._deep.over(
                [self._compiled(_function({"place": flat.place(at)})).evaluate(given)["place"]],
                until_first_escape=value == "count",
            )[0]
        found = self._compiled(_function(outputs)).evaluate(given)
        return np.where(found["escaped"], found["value"], np.nan)

    def _find_range(self, pattern: Colored) -> None:
        """Each number moves smoothly as the view does, so that a sequence's colours do too."""
        digits = depth_in_digits(self._job.picture.recipe.parameters)
        share = min((digits - RANGED_DIGITS) / _DIGITS_TO_SETTLE, 1)
        share *= share * (3 - 2 * share)
        self._inputs |= {"least_count": 0, "middle": 0, "gain": 1}
        least = (
            np.nan_to_num(np.fmin.reduce(self._probe(pattern, "count", _RING))) * share
        )  # counts are least on the rim
        self._inputs["least_count"] = least - (self._deep.tally_from(least) if self._deep else 0)

        # The probes stand still in the plane while the zoom passes from one half power of ten to the next.
        passed = digits * 2 % 1
        shades = self._probe(
            pattern, "shade", np.concatenate([_SPIRAL * 10 ** ((passed - step) / 2) for step in (0, 1)])
        )
        known = ~np.isnan(shades)
        weights = np.repeat([1 - passed, passed], len(_SPIRAL))[known] + 1e-9
        if known.any():
            middle = np.average(shades[known], weights=weights)
            spread = np.average(abs(shades[known] - middle), weights=weights)
            gain = np.clip(_WANTED_SPREAD / (spread + 1e-12), 1, _MOST_GAIN)
            self._inputs |= {"middle": middle, "gain": gain**share}
