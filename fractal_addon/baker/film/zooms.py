"""The frames of a zoom on a fixed centre, coloured from one exponential map."""

import functools
import math
from collections.abc import Generator

import numpy as np

from ...backends.arrays import Array, Program, Stop
from ...patterns import Sample
from ..image.job import Job, Rows
from ..image.painter import store
from ..image.probe import LIVE_RANGE
from ..image.tiles import Device
from ..pool import awaited, in_parallel
from .colors import ColorInvariants, FilmColoring
from .ranges import ColorRangeCache
from .rings import Ring, rings_of
from .strips import Strip
from .subjects import Viewpoint

_DENSITY = 1.33  # the samples along a pixel's side in the frame's corners, where they are sparsest
# The middle of a frame looks many doublings ahead, so it reads a second strip that is this many times as coarse.
_COARSENESS = 4
_FINE_DOUBLINGS, _COARSE_DOUBLINGS = 0.5, 2  # the doublings of zoom in one band of each strip


class Zoom:
    """A renderer of a zoom's frames from a fine and a coarse strip of their exponential map.

    `viewpoints` has one entry for each frame, and `frame` is any one of those frames.
    """

    def __init__(self, frame: Job, viewpoints: list[Viewpoint]) -> None:
        self._frame, self.viewpoints = frame, viewpoints
        self.radius = math.hypot(*frame.size) / 2 * frame.pixel  # half of the frame's diagonal, over its shorter side
        columns = math.ceil(math.tau * self.radius / frame.pixel * _DENSITY / _COARSENESS / 16) * 16
        self._invariants = ColorInvariants(frame)
        self.fine = Strip(frame, columns * _COARSENESS, _FINE_DOUBLINGS, self._count_at, self._invariants)
        self.coarse = Strip(frame, columns, _COARSE_DOUBLINGS, self._count_at, self._invariants)
        self._ranges = ColorRangeCache(frame.picture.layers[0].layer, self._count_at)

    def _count_at(self, depth: float) -> int:
        """Returns the highest iteration limit among the frames that show the circle at this depth."""
        deepest = depth + math.log(self.radius * 2)  # This leaves room for the rows that the filter reaches.
        return max((each.most_steps for each in self.viewpoints if each.depth <= deepest), default=1)

    @functools.cached_property
    def _pixel_rings(self) -> list[Ring]:
        """Returns a frame's pixels, grouped into rings by their distance from the centre. Every frame shares them."""
        job, program = self._frame, Program.of({"place": Sample.inputs().point}, ["uv"])
        places = program.evaluate(job.framing | {"uv": job.pixel_centres()})["place"]
        return list(rings_of(places, job.pixel, self.fine, self.coarse))

    def picture(self, job: Job, device: Device) -> Generator[None, None, Rows]:
        """Renders one frame, after computing the bands of the map that it still lacks."""
        layer, stop = job.picture.layers[0].layer, Stop()
        viewpoint = Viewpoint.of(layer)
        rings = yield from awaited(lambda: self._pixel_rings, Stop())
        for strip in (self.coarse, self.fine):
            yield from strip.load_rows([ring.rows(viewpoint) for ring in rings if ring.strip is strip], device)
        color_range = (yield from awaited(lambda: self._ranges.of(layer, stop), stop)) if job.is_ranged else LIVE_RANGE
        painter = _RingPainter(job, viewpoint, FilmColoring(job, self._invariants, color_range))
        yield from in_parallel(painter.paint, rings, job.threads, Stop())
        return painter.picture


class _RingPainter:
    """A painter of one frame, which fills `picture` one ring at a time."""

    def __init__(self, job: Job, viewpoint: Viewpoint, coloring: FilmColoring) -> None:
        self._kind, self._viewpoint, self._coloring = job.picture.kind, viewpoint, coloring
        self.picture = job.empty(job.size[1])

    def paint(self, ring: Ring) -> None:
        pixels = self.picture.reshape(math.prod(self.picture.shape[:2]), -1)
        own = np.empty((len(ring.pixels), pixels.shape[1]), np.float32)
        store(own, ring.averaged(self._viewpoint, functools.partial(self._colored, ring.strip)), self._kind)
        whole = f"V{own[0].nbytes}"  # numpy moves one wide item far faster than a row of channels.
        pixels.view(whole)[ring.pixels, 0] = own.view(whole)[:, 0]

    def _colored(self, strip: Strip, rows: range, columns: Array) -> Array:
        """Returns the colours of a strip's samples at these rows and columns."""
        viewpoint = self._viewpoint
        given = strip.orbits_at(rows, columns, viewpoint)
        if "uv" in self._coloring.reads:
            radii = np.exp(viewpoint.depth - (np.array(rows)[:, None] + 0.5) * strip.cell)
            given["uv"] = radii * np.exp(1j * ((columns + 0.5) * strip.cell + viewpoint.rotation)) + (0.5 + 0.5j)
        return self._coloring(given, len(rows) * len(columns))
