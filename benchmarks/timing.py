"""Times jobs, and reports them as rows of a table."""

import json
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Row(NamedTuple):
    what: str
    measured: str
    ratio: float
    goal: str = ""  # such as ">= 15"; an aim, which may be missed, ends in "?"

    @property
    def is_met(self) -> bool:
        sign, bound = self.goal.rstrip("?").split()
        return self.ratio >= float(bound) if sign == ">=" else self.ratio <= float(bound)

    def __str__(self) -> str:
        kind = "aim" if self.goal.endswith("?") else "goal"
        goal = self.goal and f"{kind} {self.goal.rstrip('?')}: {'met' if self.is_met else 'MISSED'}"
        return f"| {self.what} | {self.measured} | {self.ratio:.{4 if 0.97 < self.ratio < 1 else 3}g} | {goal} |"


def best(job: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """Returns the least time of several runs, and a result."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - began)
    return min(times), result


def printed_json(output: str) -> Any:
    """Returns the JSON object that a script printed among Blender's own lines."""
    return json.loads(next(line for line in output.splitlines() if line.startswith("{")))
