"""Evaluates a picture at given points, by the plain loop or by perturbation."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...backends.arrays import Program, Stop
from ...backends.arrays.grids import split_affine
from ...graph import function_of
from ...patterns.base import SPHERE, Sample
from ...patterns.escape.pattern import EscapeTime
from ...recipes.picture import DrawnLayer, Kind
from ...surface.transforms import FARTHEST
from ..deep.perturbation import Perturbation
from ..deep.statistics import Statistics
from . import color_range
from .fine_details import FineDetails, marked_in
from .job import Job, Rows
from .orbits import deep_view, for_colors, perturbation
from .probe import LIVE_RANGE, Probe
from .shared_steps import SharedSteps
from .slow_noises import SlowNoises, has_noise

# A tiled, transformed or spherical view is taken to reach this far, in units of the picture's shorter side. The Riemann
# sphere goes on to infinity, but only within a pixel of its pole.
_FARTHEST = 2 * FARTHEST


class Sampler:
    """A job's picture, compiled so that it can be evaluated at any u and v."""

    def __init__(self, job: Job, stop: Stop) -> None:
        picture = job.picture_to_compute()
        self.views = [_ZoomedLayer(job, each, stop) for each in picture.layers if each.is_deep or each.is_ranged]
        self._inputs = job.inputs | {name: value for view in self.views for name, value in view.range_inputs.items()}
        self._inputs["footprint"] = job.pixel * job.coarse.footprint
        function = function_of(picture.outputs)
        self._details = FineDetails(job, function, self._inputs, stop) if marked_in(function) else None
        function = self._details.rest if self._details else function
        self._noises = SlowNoises(job, function, self._inputs) if job.may_approximate and has_noise(function) else None
        function = self._noises.rest if self._noises else function
        affine, rest = split_affine(function, Sample.inputs().uv.node, frozenset(self._inputs))
        self._is_single = job.is_single
        self._affine = Program(affine, [node for node in affine.inputs if node.attr not in self._inputs], stop)
        varying = [node for node in rest.inputs if node.attr not in self._inputs]
        donated = [node for node in varying if node.attr in affine.output_names]
        self._program = Program(rest, varying, stop, donated, is_single=job.is_single, may_stray=job.may_approximate)

    def __call__(self, tiles: list[tuple[Rows, Rows]]) -> Iterator[Rows]:
        """Yields the samples at each tile's u and v, with one row per channel, as `channels_of` lays them out.

        A two-dimensional v is a column, which forms a grid with u.
        """
        given: Iterator[dict[str, Any]] = (self._inputs | values for values in self._affine_values(tiles))
        for apart in (each.at for each in (self._details, self._noises) if each):
            given = map(dict.__or__, given, itertools.starmap(apart, tiles))
        for view in self.views:
            given = map(dict.__or__, given, view.orbits(tiles))
        for tile, outputs in zip(tiles, self._program.evaluate_tiles(given), strict=True):
            yield channels_of(outputs, np.broadcast(*tile).size)

    def _affine_values(self, tiles: list[tuple[Rows, Rows]]) -> Iterator[dict[str, Rows]]:
        """Yields each tile's values that are affine in uv.

        On a grid they come from one row, one column and the centre.
        """
        places = (
            u + 1j * v if v.ndim == 1 else np.concatenate([u + 0.5j, 0.5 + 1j * v[:, 0], [0.5 + 0.5j]])
            for u, v in tiles
        )
        for (u, v), lines in zip(
            tiles, self._affine.evaluate_tiles(self._inputs | {"uv": uv} for uv in places), strict=True
        ):
            if v.ndim > 1:
                kind = np.complex64 if self._is_single else np.complex128
                lines = {
                    name: line[: len(u)].astype(kind) + (line[len(u) : -1, None] - line[-1]).astype(kind)
                    for name, line in lines.items()
                }
            yield lines


def channels_of(outputs: dict[str, Rows], count: int) -> Rows:
    """Stacks a picture's outputs, one row per channel.

    With alpha, the rows are the colour, the colour times alpha, and alpha.
    """
    color, *others = (np.broadcast_to(each, (len(each), count)) for each in map(np.atleast_2d, outputs.values()))
    if "alpha" in outputs:
        return np.vstack([color, color * others[0], *others])
    return np.vstack([color, *others]) if others else color


class _ZoomedLayer:
    """The extra graph inputs of a layer that is zoomed far in: its colour range and, if it is deep, its orbits."""

    def __init__(self, job: Job, drawn: DrawnLayer, stop: Stop) -> None:
        pattern, layer = drawn.pattern, drawn.layer
        assert isinstance(pattern, EscapeTime)
        self._job, self._drawn = job, drawn
        self._inputs = job.framing | layer.graph_inputs()
        self._offset = Program.of({"offset": pattern.offset(job.picture.at)}, ["uv"])
        self.deep = None
        if job.needs_perturbation(drawn) and job.picture.kind is Kind.COUNTS:
            self.deep = perturbation(layer, pattern.counting, self._farthest_offset(), stop)
        elif job.needs_perturbation(drawn):
            self.deep = for_colors(layer, pattern, self._farthest_offset(), stop)
        self.range = color_range.found_by(Probe(layer, self.deep, stop)) if drawn.is_ranged else LIVE_RANGE
        self.range_inputs = {drawn.prefix + name: value for name, value in self.range.items()}
        self._source: Perturbation | SharedSteps | None = self.deep
        if job.shares_steps(drawn):
            pixel = job.pixel / (layer.parameters["picture_size"] if pattern.uses("picture_size") else 1)
            view = deep_view(layer, pattern.iteration)
            statistics = self.deep.statistics if self.deep else Statistics(view)
            self._source = SharedSteps(view, pattern.iteration, pixel, statistics, stop)

    def orbits(self, tiles: list[tuple[Rows, Rows]]) -> list[dict[str, Rows]]:
        """Returns each tile's orbits as graph inputs, which are empty if the graph's own loop computes them."""
        if not self._source:
            return [{}] * len(tiles)
        placed = self._offset.evaluate_tiles(self._inputs | {"uv": u + 1j * v} for u, v in tiles)
        found = self._source.over([tile["offset"] for tile in placed])
        return [{self._drawn.prefix + name: values for name, values in tile.items()} for tile in found]

    def _farthest_offset(self) -> float:
        """Returns how far from the view's centre an orbit may start, in units of the picture's shorter side.

        This covers the image's samples, and the points around them at which the colour range is measured.
        """
        job, pattern, pan = self._job, self._drawn.pattern, abs(self._inputs["pan"])
        if pattern.space == SPHERE or pattern.is_tiled or pattern.transforms.transforms:
            return _FARTHEST + pan
        corners = job.u(np.array([[0], [job.size[0]]])) + 1j * job.v(np.array([0, job.size[1]]))
        farthest = abs(self._offset.evaluate(self._inputs | {"uv": corners})["offset"]).max()
        return max(farthest, pan + color_range.REACH * self._drawn.is_ranged)


class Survey:
    """The counts and shades at the pixel centres of a one-layer fractal. They are NaN inside the set."""

    def __init__(self, job: Job, stop: Stop | None = None) -> None:
        (drawn,), stop = job.picture_to_compute().layers, stop or Stop()
        self._view = _ZoomedLayer(job, drawn, stop)
        self._probe = Probe(drawn.layer, self._view.deep, stop)
        shown = Program.of({"place": drawn.pattern.transformed(job.picture.at).place(drawn.pattern.space)}, ["uv"])
        self._orbits = self._probe.orbits(
            shown.evaluate(job.framing | drawn.layer.graph_inputs() | {"uv": job.pixel_centres()})["place"]
        )

    def counts(self) -> Rows:
        """Returns each pixel's smooth (fractional) iteration count."""
        return self._probe.counts(self._orbits)

    def shades(self) -> Rows:
        """Returns each pixel's palette position, before density and offset."""
        return self._probe.shades(self._orbits, self._view.range)
