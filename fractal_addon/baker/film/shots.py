"""The division of a sequence into shots, each drawn from an exponential map or frame by frame, whichever is cheaper.

The choice comes from a cost model and never from a clock, so a resumed bake chooses as the first one did.
"""

import itertools
import math
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...patterns.escape.pattern import Painted
from ...recipes.picture import ITERATIONS
from .. import Images, streaming
from ..image.job import Job, Rows
from .subjects import Viewpoint, orbit_sharing_key
from .zooms import Zoom

_MOST_FRAMES = 5000  # A shot is limited, because all its frames are examined before the first is drawn.
_PROBED_FRAMES, _PROBE = 5, (16, 12)
_DOUBLINGS_IN_VIEW = 3  # the doublings of zoom that the fine strip holds at once
_MOST_BYTES = 4e9
# These are rough costs in nanoseconds.
_STEP, _STEP_WITH_RECORDS, _DEEP_ORBIT = 1.5, 6, 2000
_COLORING, _PIXEL_FROM_MAP = 50, 500
_FINDING_RANGE = 5e7
_SAMPLES_PER_PIXEL = 2.5  # the average number of samples that antialiasing takes
_STEPS_INSIDE = 200  # the steps after which an interior point's cycle has usually been detected


class Shot(NamedTuple):
    """A run of consecutive frames. `zoom` is their exponential map, or None if they are drawn frame by frame."""

    frames: range
    zoom: Zoom | None


def first_shot(images_at: Callable[[int], Images], frames: range) -> Generator[None, None, Shot]:
    """Returns the shot that starts at the first of `frames`. It lasts for as long as they can share their orbits."""
    first = _single_job(images_at(frames[0]))
    if first is None or (key := orbit_sharing_key(first)) is None:
        return Shot(frames[:1], None)
    viewpoints = []
    for frame in frames[:_MOST_FRAMES]:
        job = _single_job(images_at(frame))
        if job is None or orbit_sharing_key(job) != key:
            break
        viewpoints.append(Viewpoint.of(job.picture.layers[0].layer))
        yield
    frames, zoom = frames[: len(viewpoints)], Zoom(first, viewpoints)
    if len({each.depth for each in viewpoints}) == 1 or not _can_map(zoom, first):
        return Shot(frames, None)
    costs = []
    for share in (np.arange(_PROBED_FRAMES) + 0.5) / _PROBED_FRAMES:
        job = _single_job(images_at(frames[int(share * len(frames))])) or first
        costs.append(((yield from _orbit_cost(job)), _FINDING_RANGE * job.is_ranged))
    orbit, preparing = np.mean(costs, 0)
    pixels = math.prod(first.size)
    by_frames = len(frames) * (pixels * _SAMPLES_PER_PIXEL * (orbit + _COLORING) + preparing)
    travel = sum(abs(b.depth - a.depth) for a, b in itertools.pairwise(viewpoints)) + _DOUBLINGS_IN_VIEW * math.log(2)
    rows = travel / zoom.fine.cell
    by_map = rows * zoom.fine.columns * (orbit + _COLORING) + rows / zoom.fine.band_rows * preparing * 2
    return Shot(frames, zoom if by_map + len(frames) * pixels * _PIXEL_FROM_MAP < by_frames else None)


def _single_job(images: Images) -> Job | None:
    """Returns the frame's Job, or None if the frame is not a single Job, as a cube's six faces are not."""
    job = images.get("")
    return job if isinstance(job, Job) else None


def _can_map(zoom: Zoom, frame: Job) -> bool:
    """Tells whether the exponential map fits in memory, and the formula can be computed at both of its ends.

    The map must go deeper than the deepest frame, to fill that frame's centre, and the formula may not reach so far.
    """
    depths = [each.depth for each in zoom.viewpoints]
    ends = (
        (zoom.fine, min(depths) - math.log(zoom.radius * 2)),
        (zoom.coarse, max(depths) - math.log(frame.pixel / 4)),
    )
    try:
        widest, _ = (strip.job(math.floor(depth / strip.cell / strip.band_rows)) for strip, depth in ends)
    except InputError:
        return False
    rows = (_DOUBLINGS_IN_VIEW + 1) * math.log(2) / zoom.fine.cell
    return rows * widest.empty(1).nbytes <= _MOST_BYTES


def _orbit_cost(job: Job) -> Generator[None, None, float]:
    """Estimates the mean cost of one orbit in nanoseconds. A shallow view's steps are counted in a tiny bake."""
    if job.is_deep:
        return _DEEP_ORBIT
    pattern, bands = job.picture.layers[0].pattern, list[Rows]()
    assert isinstance(pattern, Painted)
    yield from (None for _ in streaming(Job(job.picture.recipe, _PROBE, ITERATIONS, threads=1), bands.append))
    counts = np.concatenate(bands)
    steps = np.where(counts, counts, min(job.picture.recipe.most_steps, _STEPS_INSIDE)).mean()
    return float(steps) * (_STEP_WITH_RECORDS if pattern.iteration.axes or pattern.iteration.statistics else _STEP)
