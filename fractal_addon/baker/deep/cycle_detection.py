"""Cycle detection for the interior points of a deep view."""

import numpy as np

from ...backends.arrays import Array, Program
from ...graph import input_names
from . import floatexp
from .bla import LinearMap, apply_map
from .floatexp import Points
from .view import DeepView, in_float64


class CycleDetector:
    """An evaluator of the view's OrbitObserver along perturbed orbits.

    The observer sees every single step. A BLA skip only maps its tangents and advances its clock.
    """

    def __init__(self, view: DeepView) -> None:
        assert view.observer is not None
        self._observer, self._axes = view.observer, view.axes
        self.names = list(self._observer.start)
        varying = {"z", *self.names, *view.axes}
        self._step = Program.of(self._observer.step, varying)
        self._test = Program.of({"is_done": self._observer.is_done}, varying)
        known = {**view.inputs, "pixel": view.center, **view.pixel_rates}
        read = input_names(*self._observer.step.values(), self._observer.is_done) - varying
        self._inputs = {name: in_float64(known[name]) for name in read}

    def first(self, count: int) -> Points:
        """Returns the observer's initial variables for `count` points."""
        return {name: np.full(count, value.node.attr) for name, value in self._observer.start.items()}

    def is_done(self, points: Points, z: Array) -> Array:
        """Tells for each point whether the observer has finished measuring its orbit, as when its cycle has closed."""
        return self._test.evaluate(self._given(points, z))["is_done"]

    def step(self, points: Points, z: Array) -> None:
        """Advances the observer's variables in `points` by one step, given z before that step."""
        for name, values in self._step.evaluate(self._given(points, z)).items():
            points[name] = np.broadcast_to(values, z.shape).copy()

    def skip(self, points: Points, of_z: LinearMap) -> None:
        """Updates the observer's variables after a BLA skip whose derivative is `of_z`."""
        for name in self._observer.tangents:
            points[name] = np.nan_to_num(floatexp.to_float64(apply_map(of_z, points[name])))
        if self._observer.clock:
            points[self._observer.clock] = points["steps"].astype(float)

    def _given(self, points: Points, z: Array) -> dict[str, object]:
        """Returns the inputs of the observer's programs, in float64."""
        return (
            self._inputs | {name: floatexp.to_float64(points[name]) for name in (*self.names, *self._axes)} | {"z": z}
        )
