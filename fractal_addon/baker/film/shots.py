"""A sequence cut into shots, each of which is a zoom or is drawn frame by frame, whichever is cheaper.

The choice follows from the frames alone, and from no clock, so a run that resumes chooses as the first did.
"""

import itertools
import math
from collections.abc import Callable, Generator
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...patterns.escape.pattern import Painted
from .. import Images, streaming
from ..image.job import Job, Rows
from .subjects import Viewpoint, subject_of
from .zooms import Zoom

_MOST_FRAMES = 5000  # in one shot, as all are looked at before the first is drawn
_PROBED_FRAMES, _PROBE = 5, (16, 12)
_DOUBLINGS_IN_VIEW = 3  # that the fine strip holds
_MOST_BYTES = 4e9
# Rough costs in nanoseconds.
_STEP, _STEP_WITH_RECORDS, _DEEP_ORBIT = 1.5, 6, 2000
_COLORING, _PIXEL_FROM_MAP = 50, 500
_FINDING_RANGE = 5e7
_SAMPLES_PER_PIXEL = 2.5  # that antialiasing takes
_STEPS_INSIDE = 200  # after which a cycle is most often seen


class Shot(NamedTuple):
    frames: range
    zoom: Zoom | None


def first_shot(images_at: Callable[[int], Images], frames: range) -> Generator[None, None, Shot]:
    first = _lone_job(images_at(frames[0]))
    if first is None or (subject := subject_of(first)) is None:
        return Shot(frames[:1], None)
    viewpoints = []
    for frame in frames[:_MOST_FRAMES]:
        job = _lone_job(images_at(frame))
        if job is None or subject_of(job) != subject:
            break
        viewpoints.append(Viewpoint.of(job.picture.layers[0].layer))
        yield
    frames, zoom = frames[: len(viewpoints)], Zoom(first, viewpoints)
    if len({each.depth for each in viewpoints}) == 1 or not _is_possible(zoom, first):
        return Shot(frames, None)
    costs = []
    for share in (np.arange(_PROBED_FRAMES) + 0.5) / _PROBED_FRAMES:
        job = _lone_job(images_at(frames[int(share * len(frames))])) or first
        costs.append(((yield from _orbit_cost(job)), _FINDING_RANGE * job.is_ranged))
    orbit, preparing = np.mean(costs, 0)
    pixels = math.prod(first.size)
    by_frames = len(frames) * (pixels * _SAMPLES_PER_PIXEL * (orbit + _COLORING) + preparing)
    travel = sum(abs(b.depth - a.depth) for a, b in itertools.pairwise(viewpoints)) + _DOUBLINGS_IN_VIEW * math.log(2)
    rows = travel / zoom.fine.cell
    by_map = rows * zoom.fine.columns * (orbit + _COLORING) + rows / zoom.fine.band_rows * preparing * 2
    return Shot(frames, zoom if by_map + len(frames) * pixels * _PIXEL_FROM_MAP < by_frames else None)


def _lone_job(images: Images) -> Job | None:
    job = images.get("")
    return job if isinstance(job, Job) else None


def _is_possible(zoom: Zoom, frame: Job) -> bool:
    """The middle of the last frame is deeper than that frame is, and the formula may not reach it."""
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
    if job.is_deep:
        return _DEEP_ORBIT
    pattern, bands = job.picture.layers[0].pattern, list[Rows]()
    assert isinstance(pattern, Painted)
    yield from (None for _ in streaming(Job(job.picture.recipe, _PROBE, "iterations", threads=1), bands.append))
    counts = np.concatenate(bands)
    steps = np.where(counts, counts, min(job.picture.recipe.most_steps, _STEPS_INSIDE)).mean()
    return float(steps) * (_STEP_WITH_RECORDS if pattern.iteration.axes or pattern.iteration.statistics else _STEP)
