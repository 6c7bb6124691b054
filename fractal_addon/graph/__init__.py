"""The expression graph: a picture's maths, written once for every back end."""

from .derivative import derivative
from .nodes import Function, Loop, Node, in_order
from .ops import Op, Type
from .tracing import Orbit, cell_function, function, function_of, iterate, traced_inputs
from .values import Bool, Complex, Real, Value, Vector, named

__all__ = [
    "Bool",
    "Complex",
    "Function",
    "Loop",
    "Node",
    "Op",
    "Orbit",
    "Real",
    "Type",
    "Value",
    "Vector",
    "cell_function",
    "derivative",
    "function",
    "function_of",
    "in_order",
    "iterate",
    "named",
    "traced_inputs",
]
