"""Orbit statistics: their samples, and how the early steps are left out of them."""

import math
from collections.abc import Callable

import numpy as np

from ...backends.arrays import Array, Program
from ...graph import input_names
from .view import DeepStatistic, DeepView, in_float64


class Statistics:
    def __init__(self, view: DeepView) -> None:
        self.kinds, self.center = view.statistics, in_float64(view.center)
        self.reads_pixel = "pixel" in input_names(*(statistic.sample for statistic in self.kinds.values()))
        self._samplers = {name: _sampler(statistic, view) for name, statistic in self.kinds.items()}
        self.gatherers = [np.add if statistic.is_sum else np.minimum for statistic in self.kinds.values()]
        self._fade, self.lost_steps = (-1.0, 0.0), 0.0

    def fade_in(self, start: float, end: float) -> float:
        self._fade = start, end
        before = max(math.floor(start), 0)
        self.lost_steps = before + float((1 - self._weight(np.arange(before + 1, math.ceil(end)))).sum())
        return self.lost_steps

    def samples(self, z: Array, pixel: Array | None = None) -> tuple[Array, ...]:
        """One for each statistic. Without `pixel` they are the centre's."""
        given = {"z": z}
        if self.reads_pixel:
            given["pixel"] = np.full(len(z), self.center) if pixel is None else pixel
        return tuple(sample(given) for sample in self._samplers.values())

    def gather(self, points: dict[str, Array], samples: tuple[Array, ...]) -> None:
        """Takes in the samples of the steps that led up to `points["steps"]`."""
        weight = self._weight(points["steps"])
        for (name, statistic), sample in zip(self.kinds.items(), samples, strict=True):
            if statistic.is_sum:
                points[name] = points[name] + sample * weight
            else:  # Traps colour by the logarithm, in which this handicap wears off at an even pace.
                points[name] = np.minimum(points[name], sample + 4 * (np.exp(-8 * weight) - math.exp(-8)))

    def before_fade(self, steps: Array, room: Array) -> Array:
        """`room`, cut so that no skip leads into the steps over which the statistics fade in."""
        start, end = self._fade
        return np.where(steps < end, np.minimum(room, math.floor(start) - steps), room) if end > 0 else room

    def _weight(self, steps: Array) -> Array:
        start, end = self._fade
        return np.clip((steps - start) / (end - start), 0, 1)


def _sampler(statistic: DeepStatistic, view: DeepView) -> Callable[[dict[str, Array]], Array]:
    read = input_names(statistic.sample)
    program = Program.of({"sample": statistic.sample}, sorted(read & {"z", "pixel"}))
    inputs = {name: in_float64(view.inputs[name]) for name in read - {"z", "pixel"}}

    def sample(given: dict[str, Array]) -> Array:
        found = program.evaluate(inputs | given)["sample"]
        return found if found.shape == given["z"].shape else np.full(given["z"].shape, found)

    return sample
