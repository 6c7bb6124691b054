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
from .colors import FilmColoring, Settling
from .ranges import Ranges
from .rings import Ring, rings_of
from .strips import Strip
from .subjects import Viewpoint

_DENSITY = 1.33  # samples along a pixel's side, in the corners. Nearer the middle there are more
_COARSENESS = 4  # of a second strip, for the middle, which looks many doublings ahead
_FINE_DOUBLINGS, _COARSE_DOUBLINGS = 0.5, 2  # in a band


class Zoom:
    """`frame` is any of those whose `viewpoints` are given."""

    def __init__(self, frame: Job, viewpoints: list[Viewpoint]) -> None:
        self._frame, self.viewpoints = frame, viewpoints
        self.radius = math.hypot(*frame.size) / 2 * frame.pixel  # in pictures
        columns = math.ceil(math.tau * self.radius / frame.pixel * _DENSITY / _COARSENESS / 16) * 16
        self._settling = Settling(frame)
        self.fine = Strip(frame, columns * _COARSENESS, _FINE_DOUBLINGS, self._count_at, self._settling)
        self.coarse = Strip(frame, columns, _COARSE_DOUBLINGS, self._count_at, self._settling)
        self._ranges = Ranges(frame.picture.layers[0].layer, self._count_at)

    def _count_at(self, depth: float) -> int:
        deepest = depth + math.log(self.radius * 2)  # with room for the rows that a filter reaches
        return max((each.most_steps for each in self.viewpoints if each.depth <= deepest), default=1)

    @functools.cached_property
    def _rings(self) -> list[Ring]:
        job, (width, height) = self._frame, self._frame.size
        uv = job.u(np.arange(width) + 0.5) + 1j * job.v(np.arange(height) + 0.5)[:, None]
        places = Program.of({"place": Sample.inputs().point}, ["uv"]).evaluate(job.framing | {"uv": uv.ravel()})
        return list(rings_of(places["place"], job.pixel, self.fine, self.coarse))

    def picture(self, job: Job, device: Device) -> Generator[None, None, Rows]:
        layer, stop = job.picture.layers[0].layer, Stop()
        viewpoint = Viewpoint.of(layer)
        rings = yield from awaited(lambda: self._rings, Stop())
        for strip in (self.coarse, self.fine):
            yield from strip.hold([ring.rows(viewpoint) for ring in rings if ring.strip is strip], device)
        color_range = (yield from awaited(lambda: self._ranges.of(layer, stop), stop)) if job.is_ranged else LIVE_RANGE
        painter = _RingPainter(job, viewpoint, FilmColoring(job, self._settling, color_range))
        yield from in_parallel(painter.paint, rings, job.threads, Stop())
        return painter.picture


class _RingPainter:
    def __init__(self, job: Job, viewpoint: Viewpoint, coloring: FilmColoring) -> None:
        self._kind, self._viewpoint, self._coloring = job.picture.kind, viewpoint, coloring
        self.picture = job.empty(job.size[1])

    def paint(self, ring: Ring) -> None:
        pixels = self.picture.reshape(math.prod(self.picture.shape[:2]), -1)
        own = np.empty((len(ring.pixels), pixels.shape[1]), np.float32)
        store(own, ring.averaged(self._viewpoint, functools.partial(self._colored, ring.strip)), self._kind)
        whole = f"V{own[0].nbytes}"  # numpy moves one item far faster than a row of them
        pixels.view(whole)[ring.pixels, 0] = own.view(whole)[:, 0]

    def _colored(self, strip: Strip, rows: range, columns: Array) -> Array:
        viewpoint = self._viewpoint
        given = strip.seen(rows, columns, viewpoint)
        if "uv" in self._coloring.reads:
            radii = np.exp(viewpoint.depth - (np.array(rows)[:, None] + 0.5) * strip.cell)
            given["uv"] = radii * np.exp(1j * ((columns + 0.5) * strip.cell + viewpoint.rotation)) + (0.5 + 0.5j)
        return self._coloring(given, len(rows) * len(columns))
