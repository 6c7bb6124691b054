"""The critical points of a step, where its derivative is zero and nearby orbits are pressed together."""

import itertools
from collections.abc import Iterator

from ...backends.arrays import Stop
from .expansion import Expansion
from .fixed_point import Fixed, to_fixed
from .polynomials import ZERO, Polynomial
from .roots import Coefficients, roots, square_free

MOST_FOLDS = 3  # Each fold multiplies the number of pieces to search by up to four.
_SPARE_BITS = 16  # Points that differ only in this many low bits count as the same.


class CriticalPoints:
    """The critical points of a step's conformal pieces. A piece is the step with one choice of sign at each fold.

    `step` must not read the pixel. A piece that mixes z with its conjugate has critical curves, which no point can
    represent, so it is left out.
    """

    def __init__(self, step: Expansion) -> None:
        pieces = _pieces(step) if len(step.folds) <= MOST_FOLDS else ()
        slopes = [_derivative(piece) for piece in pieces if len(piece.symbols) == 1]
        self._distinct = list(dict.fromkeys(tuple(square_free(slope)) for slope in slopes))
        # This is the highest power that a small delta can be raised to, given that one critical point may map to
        # another.
        self.order = max(
            [1]
            + [(max(map(len, slopes)) - len(distinct) + 2) * min(len(distinct) - 1, 2) for distinct in self._distinct]
        )

    def located(self, start: Fixed, radius: float, bits: int, stop: Stop) -> list[Fixed]:
        """Returns the critical points within twice the escape radius, or just the origin if there are none.

        A point that equals `start` apart from rounding is returned as `start`, so that the two share a reference orbit.
        """
        points: list[Fixed] = []
        for polynomial in self._distinct:
            for root in roots(list(polynomial), bits, stop):
                point = to_fixed(root, bits)
                if root.size <= 2 * radius and not any(_is_same(point, other) for other in points):
                    points.append(start if _is_same(point, start) else point)
        return points or [(0, 0)]


def _is_same(a: Fixed, b: Fixed) -> bool:
    """Tells whether two points are equal apart from rounding."""
    return abs(a[0] - b[0]) + abs(a[1] - b[1]) < 2**_SPARE_BITS


def _pieces(step: Expansion) -> Iterator[Polynomial]:
    """Yields the step as one polynomial for each choice of signs at its folds."""
    choices = [
        itertools.product(*((1, -1) if is_folded else (1,) for is_folded in fold.parts)) for fold in step.folds.values()
    ]
    for signs in itertools.product(*choices):
        values: dict[int, Polynomial] = {}
        for (variable, fold), own in zip(step.folds.items(), signs, strict=True):
            values[variable] = fold.argument.substituted(values).stretched(*own)
        yield step.result.substituted(values)


def _derivative(piece: Polynomial) -> Coefficients:
    """Returns the derivative's coefficients for a polynomial in z. One in z's conjugate is conjugated first."""
    if piece.symbols[0].is_conjugate:
        piece = piece.conjugate()
    by_power = {len(monomial): factor for monomial, factor in piece.derivative(piece.symbols[0]).terms.items()}
    return [by_power.get(power, ZERO) for power in range(max(by_power), -1, -1)]
