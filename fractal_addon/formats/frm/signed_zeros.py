"""Constant folding that tracks the sign of zero, to tell which side of the branch cut a negative constant lies on.

In Fractint, a zero imaginary part has a sign, which decides the root that a power takes. Our zero has no sign, so that
every back end agrees. This module follows the sign through the simple arithmetic that formulas do on their parameters.
"""

import math
import operator
from collections.abc import Callable


def _quotient(a: complex, b: complex) -> complex:
    size = b.real * b.real + b.imag * b.imag
    return a * complex(b.real / size, -b.imag / size) if size else complex(math.nan)


_OPERATIONS: dict[str, Callable[..., complex]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "negate": operator.neg,
    "pair": lambda x, y: complex(x.real, y.real),
    "real": lambda a: complex(a.real),
    "imag": lambda a: complex(a.imag),
}


def constant(operation: str, *operands: complex | None) -> complex | None:
    """Returns the result of an operation on constants, or None if an operand or the operation is unknown."""
    return None if None in operands or operation not in _OPERATIONS else _OPERATIONS[operation](*operands)


def is_below_the_cut(value: complex | None) -> bool:
    """Tells whether a constant is a negative real number whose imaginary part is -0.0."""
    return value is not None and value.real < 0 and value.imag == 0 and math.copysign(1, value.imag) < 0
