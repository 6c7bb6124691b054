"""Arithmetic on single Python numbers, for following one orbit. numpy would take twenty times as long."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .nodes import Node, in_order
from .ops import Op
from .values import Value


def _by_parts(a: Any) -> Any:
    return complex(abs(a.real), abs(a.imag)) if isinstance(a, complex) else abs(a)


_ROUTINES: dict[Op, Callable[..., Any]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.SCALE: operator.mul,
    Op.STRETCH: lambda a, b: complex(a.real * b.real, a.imag * b.imag),
    Op.DOT: lambda a, b: a.real * b.real + a.imag * b.imag,
    Op.DIVIDE: lambda a, b: a / b if b else 0.0,
    Op.POWER: lambda a, b: a**b if a > 0 else 0.0,
    Op.SQRT: lambda a: math.sqrt(max(a, 0)),
    Op.SIN: math.sin,
    Op.COS: math.cos,
    Op.ATAN2: lambda y, x: math.atan2(y + 0.0, x + 0.0),
    Op.ABS: _by_parts,
    Op.MAX: max,
    Op.JOIN: complex,
}
_PARTS = operator.attrgetter("real"), operator.attrgetter("imag")


class ScalarFunction:
    """Real and complex `outputs`, as a function of their inputs by name. It knows the ops that formulas use."""

    def __init__(self, outputs: Sequence[Value]) -> None:
        order = in_order([value.node for value in outputs])
        slots = {node: slot for slot, node in enumerate(order)}
        self._start = [node.attr if node.op is Op.CONSTANT else None for node in order]
        self._inputs = {node.attr: slots[node] for node in order if node.op is Op.INPUT}
        self.input_names = tuple(self._inputs)
        self._instructions = [
            (slots[node], _routine(node), [slots[arg] for arg in node.args]) for node in order if node.args
        ]
        self._outputs = [slots[value.node] for value in outputs]

    def __call__(self, inputs: Mapping[str, Any]) -> list[Any]:
        values = self._start.copy()
        for name, slot in self._inputs.items():
            values[slot] = inputs[name]
        for slot, run, arguments in self._instructions:
            values[slot] = run(*map(values.__getitem__, arguments))
        return [values[slot] for slot in self._outputs]


def _routine(node: Node) -> Callable[..., Any]:
    return _PARTS[node.attr] if node.op is Op.PART else _ROUTINES[node.op]
