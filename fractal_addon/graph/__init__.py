"""The expression graph: a picture's maths, written once for every back end."""

from .derivative import derivative
from .nodes import Function, Loop, Node, in_order
from .ops import Op, Type
from .tracer import (
    Orbit,
    cell_function,
    function,
    function_of,
    input_names,
    iterate,
    place_function,
    traced_inputs,
    with_inputs,
)
from .values import Bool, Complex, Real, Value, Vector, named, traced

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
    "input_names",
    "iterate",
    "named",
    "place_function",
    "traced",
    "traced_inputs",
    "with_inputs",
]
