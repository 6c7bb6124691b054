"""Orbit statistics in a deep view: the sums and minima that colourings keep over an orbit."""

import math
from collections.abc import Iterator

import numpy as np

from ...backends.arrays import Array, Program
from ...graph import Complex, input_names
from .view import DeepStatistic, DeepView, in_float64

# Samples hold what a step or a run adds to each statistic. A decaying sum's sample is followed by its decay factor.
Samples = tuple[Array, ...]


class Statistics:
    """The sampler and accumulator of a view's orbit statistics. It can leave out the early steps by fading them in."""

    def __init__(self, view: DeepView) -> None:
        self.kinds, self.center = view.statistics, in_float64(view.center)
        self.types = {name: complex if isinstance(each.sample, Complex) else float for name, each in self.kinds.items()}
        values = [value for each in self.kinds.values() for value in (each.sample, each.memory) if value is not None]
        read = input_names(*values)
        self.reads_pixel = "pixel" in read
        self._sampler = Program.of({str(index): value for index, value in enumerate(values)}, ("z", "pixel"))
        self._inputs = {name: in_float64(view.inputs[name]) for name in read - {"z", "pixel"}}
        self._fade, self.lost_steps = (-1.0, 0.0), 0.0

    def fade_in(self, start: float, end: float) -> float:
        """Ramps the samples' weight from 0 at step `start` to 1 at `end`, to leave out steps that all points share.

        Returns the total weight left out. That is `lost_steps`, which is also subtracted from each point's count.
        """
        self._fade = start, end
        before = max(math.floor(start), 0)
        self.lost_steps = before + float((1 - self._weight(np.arange(before + 1, math.ceil(end)))).sum())
        return self.lost_steps

    def samples(self, z: Array, pixel: Array | None = None) -> Samples:
        """Returns the samples at each z. If `pixel` is not given, the view's centre is used for it."""
        given = {"z": z}
        if self.reads_pixel:
            given["pixel"] = np.full(len(z), self.center) if pixel is None else pixel
        found = self._sampler.evaluate(self._inputs | given).values()
        return tuple(each if each.shape == z.shape else np.full(z.shape, each) for each in found)

    def first(self, z: Array, pixel: Array | None) -> dict[str, Array]:
        """Returns each statistic's initial value, given the first z."""
        return {
            name: sample.copy() if kind.counts_first else np.full(len(z), kind.start, self.types[name])
            for name, kind, sample, _ in self._each(self.samples(z, pixel))
        }

    def accumulate(self, points: dict[str, Array], samples: Samples) -> None:
        """Adds the samples of the steps that led up to `points["steps"]` to each point's statistics."""
        weight = self._weight(points["steps"])
        for name, kind, sample, memory in self._each(samples):
            if memory is not None:
                points[name] = points[name] * memory + sample
            elif kind.is_sum:
                points[name] = points[name] + sample * weight
            else:  # A minimum fades in by a penalty that decays exponentially, since traps colour by the logarithm.
                points[name] = np.minimum(points[name], sample + 4 * (np.exp(-8 * weight) - math.exp(-8)))

    def joined(self, first: Samples, second: Samples) -> Samples:
        """Combines the samples of two consecutive runs into those of one run."""
        joined: list[Array] = []
        for (_, kind, a, kept_by_a), (*_, b, kept_by_b) in zip(self._each(first), self._each(second), strict=True):
            if kept_by_a is None or kept_by_b is None:
                joined.append(a + b if kind.is_sum else np.minimum(a, b))
            else:
                joined += a * kept_by_b + b, kept_by_a * kept_by_b
        return tuple(joined)

    def is_faded_in(self, steps: Array) -> Array:
        """Tells for each point whether the fade has ended, so that every later step counts in full."""
        return steps >= self._fade[1]

    def limit_skips(self, steps: Array, room: Array) -> Array:
        """Reduces `room`, the steps that each point may skip, so that no skip enters the steps of the fade."""
        start, end = self._fade
        return np.where(steps < end, np.minimum(room, math.floor(start) - steps), room) if end > 0 else room

    def _each(self, samples: Samples) -> Iterator[tuple[str, DeepStatistic, Array, Array | None]]:
        """Yields each statistic's name, definition, sample and decay factor, which is None if it does not decay."""
        columns = iter(samples)
        for name, kind in self.kinds.items():
            yield name, kind, next(columns), None if kind.memory is None else next(columns)

    def _weight(self, steps: Array) -> Array:
        """Returns how much a sample at each of these steps counts, which rises from 0 to 1 over the fade."""
        start, end = self._fade
        return np.clip((steps - start) / (end - start), 0, 1)
