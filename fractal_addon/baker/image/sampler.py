"""A picture's value at given points, by the plain loop or by perturbation."""

from collections.abc import Iterator

import numpy as np

from ...backends.arrays import Program, Stop
from ...backends.arrays.grids import split_affine
from ...graph import Function, function_of
from ...patterns.base import SPHERE, ColorRange
from ...patterns.escape.escape_time import EscapeTime
from ...recipes.picture import FIELD_LAYERS, Kind
from ..deep.perturbation import Perturbation
from . import color_range
from .job import Job, Rows
from .probe import LIVE_RANGE, Probe

_SPHERE_REACH = 1000  # in pictures. The Riemann sphere goes on to infinity, within a pixel of its pole


class Sampler:
    def __init__(self, job: Job, stop: Stop) -> None:
        self._job, self._stop, picture = job, stop, job.picture_in_float64()
        self._inputs = dict(job.inputs)
        affine, rest = split_affine(function_of(picture.outputs), picture.at.uv.node)
        self._affine, self._program = self._compiled(affine), self._compiled(rest, donated=affine.output_names)
        pattern, self._deep = picture.pattern, None
        if job.is_deep:
            assert isinstance(pattern, EscapeTime)
            self._place = self._compiled(function_of({"place": pattern.place(picture.at)}))
            self._deep = Perturbation(picture.recipe, pattern, picture.kind is Kind.COUNTS, self._reach(), stop)
        self._range = color_range.found_by(Probe(picture.recipe, self._deep, stop)) if job.is_ranged else LIVE_RANGE
        self._inputs |= self._range if job.is_ranged else {}

    def shades(self, places: Rows) -> Rows:
        """A fractal's places in the palette, before density and offset; NaN inside. `places` are in pictures."""
        probe = Probe(self._job.picture.recipe, self._deep, self._stop)
        return probe.shades(probe.orbits(places), self._range)

    def __call__(self, tiles: list[tuple[Rows, Rows]]) -> Iterator[Rows]:
        """For each tile's u and v, one row per channel. With alpha: the colour, the colour times alpha, and alpha.

        A v of two dimensions is a column, which makes a grid with u.
        """
        given = (self._inputs | values for values in self._affine_values(tiles))
        if self._deep:
            placed = self._place.evaluate_tiles(self._inputs | {"uv": u + 1j * v} for u, v in tiles)
            orbits = self._deep.over([tile["place"] for tile in placed])
            given = (tile | orbit for tile, orbit in zip(given, orbits, strict=True))
        for tile, field in zip(tiles, self._program.evaluate_tiles(given), strict=True):
            yield self._channels(field, np.broadcast(*tile).size)

    def _channels(self, field: dict[str, Rows], count: int) -> Rows:
        if tuple(field) == FIELD_LAYERS:
            return np.vstack([np.broadcast_to(layer, (3, count)) for layer in field.values()])
        color = np.atleast_2d(field["color"])
        if palette := self._job.picture.palette:
            painted = palette.look_up(np.broadcast_to(field["position"], count))
            painted *= field["weight"]
            painted += color
            color = painted
        color = np.broadcast_to(color, (len(color), count))
        if "alpha" not in field:
            return color
        return np.vstack([color, color * field["alpha"], np.broadcast_to(field["alpha"], count)])

    def _affine_values(self, tiles: list[tuple[Rows, Rows]]) -> Iterator[dict[str, Rows]]:
        """On a grid they follow from one row, one column and the middle."""
        places = (
            u + 1j * v if v.ndim == 1 else np.concatenate([u + 0.5j, 0.5 + 1j * v[:, 0], [0.5 + 0.5j]])
            for u, v in tiles
        )
        for (u, v), lines in zip(
            tiles, self._affine.evaluate_tiles(self._inputs | {"uv": uv} for uv in places), strict=True
        ):
            if v.ndim > 1:
                lines = {name: line[: len(u)] + (line[len(u) : -1, None] - line[-1]) for name, line in lines.items()}
            yield lines

    def _compiled(self, function: Function, donated: tuple[str, ...] = ()) -> Program:
        uniform = {*self._job.inputs, *ColorRange._fields}
        varying = [node for node in function.inputs if node.attr not in uniform]
        return Program(function, varying, self._stop, [node for node in varying if node.attr in donated])

    def _reach(self) -> float:
        """How far from the centre, in pictures, a sample or a probe may lie."""
        job = self._job
        if job.picture.pattern.space == SPHERE:
            return _SPHERE_REACH
        corners = job.u(np.array([[0], [job.size[0]]])) + 1j * job.v(np.array([0, job.size[1]]))
        farthest = abs(self._place.evaluate(self._inputs | {"uv": corners})["place"]).max()
        return max(farthest, abs(self._inputs["pan"]) + color_range.REACH * job.is_ranged)
