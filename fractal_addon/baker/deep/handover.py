"""Once a point is far from the reference, float64 alone tells it from its neighbours, and is ten times as fast."""

import numpy as np

from ...backends.arrays import Array, Program, Stop
from ...graph import Orbit, input_names
from ...patterns.escape.orbits import State
from . import floatexp
from .floatexp import FloatExp, Points
from .statistics import Statistics
from .view import DeepView, in_float64

_LOST_BITS = 32  # of 53, if a step raises the difference to the formula's power


class Handover:
    """`rest` reads the state that it starts from, and its `count`, as inputs."""

    def __init__(self, rest: Orbit[State], view: DeepView, degree: int, statistics: Statistics, stop: Stop) -> None:
        self._view, self._statistics, self._least = view, statistics, -_LOST_BITS / max(degree, 2)
        outputs = {"steps": rest.steps, "escaped": rest.escaped, **rest.at_escape}
        self._state = list(rest.at_escape)
        self._program = Program.of(outputs, [*self._state, "pixel"], stop, may_stray=True)
        known = {**view.inputs, **view.pixel_rates, "count": view.count}
        self._inputs = {name: in_float64(known[name]) for name in input_names(*outputs.values()) & known.keys()}

    def takes(self, points: Points) -> Array:
        least = floatexp.size_of_log(self._least, isinstance(points["delta"], FloatExp))
        return (floatexp.size(points["delta"]) > least) & self._statistics.are_whole(points["steps"])

    def finish(self, handed: list[Points], found: dict[str, Array]) -> None:
        points = {name: np.concatenate([each[name] for each in handed]) for name in handed[0]}
        pixel = in_float64(self._view.center) + points.get("offset", 0)
        left = self._view.count - points["steps"].min()
        ends = self._program.evaluate(self._inputs | points | {"pixel": pixel, "count": left})
        ends["steps"] = ends["steps"] + points["steps"]
        ends["escaped"] = ends["escaped"] & (ends["steps"] <= self._view.count)
        escaped = np.flatnonzero(ends["escaped"])
        for name, values in ends.items():
            found[name][points["index"][escaped]] = values[escaped]
