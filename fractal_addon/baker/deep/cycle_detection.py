"""A watch over a deep view's orbits. It sees each single step, and runs of steps only map its tangents."""

import numpy as np

from ...backends.arrays import Array, Program
from ...graph import input_names
from . import floatexp
from .bla import Linear, applied
from .floatexp import Points
from .view import DeepView, in_float64


class CycleDetector:
    def __init__(self, view: DeepView) -> None:
        assert view.watch is not None
        self._watch, self._axes = view.watch, view.axes
        self.names = list(self._watch.start)
        varying = {"z", *self.names, *view.axes}
        self._step = Program.of(self._watch.step, varying)
        self._test = Program.of({"is_done": self._watch.is_done}, varying)
        known = {**view.inputs, "pixel": view.center, **view.pixel_rates}
        read = input_names(*self._watch.step.values(), self._watch.is_done) - varying
        self._inputs = {name: in_float64(known[name]) for name in read}

    def first(self, count: int) -> Points:
        return {name: np.full(count, value.node.attr) for name, value in self._watch.start.items()}

    def is_done(self, points: Points, z: Array) -> Array:
        return self._test.evaluate(self._given(points, z))["is_done"]

    def step(self, points: Points, z: Array) -> None:
        for name, values in self._step.evaluate(self._given(points, z)).items():
            points[name] = np.broadcast_to(values, z.shape).copy()

    def skip(self, points: Points, of_z: Linear) -> None:
        for name in self._watch.tangents:
            points[name] = np.nan_to_num(floatexp.plain(applied(of_z, points[name])))
        if self._watch.clock:
            points[self._watch.clock] = points["steps"].astype(float)

    def _given(self, points: Points, z: Array) -> dict[str, object]:
        return self._inputs | {name: floatexp.plain(points[name]) for name in (*self.names, *self._axes)} | {"z": z}
