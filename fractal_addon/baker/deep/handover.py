"""The handover of points from perturbation to the ordinary float64 loop.

Once a point is far from the reference orbit, float64 alone tells it from its neighbours, and is ten times as fast.
"""

from typing import Any

import numpy as np

from ...backends.arrays import Array, Program, Stop
from ...graph import Orbit, input_names
from ...patterns.escape.orbits import State
from . import floatexp
from .floatexp import FloatExp, Points
from .statistics import Statistics
from .view import DeepView, in_float64

# The handover may lose this many of float64's 53 bits, if a step raises the delta to the formula's degree.
_LOST_BITS = 32


def compiled_rest(rest: Orbit[State], view: DeepView, stop: Stop) -> tuple[Program, dict[str, Any]]:
    """Compiles a loop that resumes orbits. Also returns the uniform inputs of that loop and of the first z."""
    outputs = {"steps": rest.steps, "escaped": rest.escaped, **rest.at_escape}
    known = {**view.inputs, **view.pixel_rates, "count": view.count}
    inputs = {name: in_float64(known[name]) for name in input_names(view.start, *outputs.values()) & known.keys()}
    return Program.of(outputs, [*rest.at_escape, "pixel"], stop, may_stray=True), inputs


class Handover:
    """The float64 loop that finishes the orbits whose deltas have grown large.

    `rest` is that loop's graph. It reads its initial state and its `count` as inputs.
    """

    def __init__(self, rest: Orbit[State], view: DeepView, degree: int, statistics: Statistics, stop: Stop) -> None:
        self._view, self._statistics, self._least = view, statistics, -_LOST_BITS / max(degree, 2)
        self._program, self._inputs = compiled_rest(rest, view, stop)

    def can_take(self, points: Points) -> Array:
        """Tells for each point whether its delta is large enough for float64, and its statistics have faded in."""
        least = floatexp.size_of_log(self._least, isinstance(points["delta"], FloatExp))
        return (floatexp.size(points["delta"]) > least) & self._statistics.is_faded_in(points["steps"])

    def finish(self, handed_over: list[Points], found: dict[str, Array]) -> None:
        """Iterates the points that were handed over, and writes the results of those that escape into `found`."""
        points = {name: np.concatenate([each[name] for each in handed_over]) for name in handed_over[0]}
        pixel = in_float64(self._view.center) + points.get("offset", 0)
        left = self._view.count - points["steps"].min()
        ends = self._program.evaluate(self._inputs | points | {"pixel": pixel, "count": left})
        ends["steps"] = ends["steps"] + points["steps"]
        ends["escaped"] = ends["escaped"] & (ends["steps"] <= self._view.count)
        escaped = np.flatnonzero(ends["escaped"])
        for name, values in ends.items():
            found[name][points["index"][escaped]] = values[escaped]
