"""Samples what a pattern marks as fine detail, such as a grid of stars, apart from the rest of the picture.

Each detail takes only as many samples as it needs itself, and the rest of the picture takes its mean as an input.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...backends.arrays import Array, Program, Stop
from ...graph import Function, Node, Op, Vector, in_order
from ...graph.nodes import substitute
from ...patterns.base import fine_detail
from .job import Job

_SAMPLES_AT_ONCE = 65_536
_FEWEST_FOR_CRISPNESS = 2  # With one sample to a pixel, a bright star would look softer than the faint ones.


def marked_in(function: Function) -> list[Node]:
    """Returns the results of the function's calls to `fine_detail`."""
    calls = (node for node in in_order(function.outputs) if node.op is Op.RESULT and node.args[0].op is Op.CALL)
    return [node for node in calls if node.args[0].attr.name == fine_detail.__name__]


class FineDetails:
    """The fine details of a function. `rest` is the function with inputs in their place, and `at` gives those."""

    def __init__(self, job: Job, function: Function, uniform: Mapping[str, Any], stop: Stop) -> None:
        self._job, self._uniform, self._stop = job, uniform, stop
        self._width = job.coarse.footprint  # of the box over which a detail is averaged, in pixels
        marked, most = marked_in(function), job.whole.side * self._width
        finenesses = Function.of("", {str(index): node.args[0].args[1] for index, node in enumerate(marked)})
        replaced: dict[Node, Node] = {}
        by_side: dict[int, dict[str, Node]] = defaultdict(dict)
        for node, (index, fineness) in zip(marked, Program(finenesses, []).evaluate(uniform).items(), strict=True):
            replaced[node] = (Vector.input(f"detail {index}") if fineness else Vector.of(0)).node
            if fineness:
                side = math.ceil(max(most * fineness.item(), min(most, _FEWEST_FOR_CRISPNESS)) - 1e-6)
                by_side[side][replaced[node].attr] = node.args[0].args[0]
        self.rest = Function.of(
            "", dict(zip(function.output_names, substitute(function.outputs, replaced), strict=True))
        )
        self._programs = {side: self._program(Function.of("", details)) for side, details in by_side.items()}

    def _program(self, function: Function) -> Program:
        varying = [node for node in function.inputs if node.attr not in self._uniform]
        return Program(function, varying, self._stop, is_single=self._job.is_single)

    def at(self, u: Array, v: Array) -> dict[str, Array]:
        """Returns each detail's mean round these points. A two-dimensional v is a column, which forms a grid with u."""
        return {name: mean for side in self._programs for name, mean in self._means(side, u, v).items()}

    def _means(self, side: int, u: Array, v: Array) -> dict[str, Array]:
        """Returns the means of the details that take `side` by `side` samples."""
        job, offsets = self._job, ((np.arange(side) + 0.5) / side - 0.5) * self._width
        across, down = (job.u(offsets) - job.u(0)), (job.v(offsets) - job.v(0))[:, None, None]
        columns = (u[:, None] + across).reshape(1, -1, side)
        rows = v if v.ndim > 1 else v[None]
        count = max(_SAMPLES_AT_ONCE // (len(u) * side * side), 1)
        # Each row of samples lies together in memory, since its neighbours mostly share a cell.
        places = (
            {"uv": columns + 1j * (rows[top : top + count, None, :, None] + down)} for top in range(0, len(rows), count)
        )
        given = {**self._uniform, "footprint": job.pixel * self._width / side}
        parts = defaultdict(list)
        for found in self._programs[side].evaluate_tiles(given | each for each in places):
            self._stop.check()
            for name, values in found.items():
                lines: Any = sum(values.reshape(3, -1, side, len(u) * side).transpose(2, 0, 1, 3))
                parts[name].append(np.reshape(sum(lines[..., start::side] for start in range(side)), (3, -1)))
        return {name: np.hstack(totals) / side**2 for name, totals in parts.items()}
