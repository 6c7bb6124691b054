"""The critical points of a step: where its derivative is zero, so that nearby points are pressed together."""

import itertools
from collections.abc import Iterator

from ...backends.arrays import Stop
from .expansion import Expansion
from .fixed_point import Fixed
from .polynomials import ZERO, Polynomial
from .roots import Coefficients, roots, square_free

MOST_FOLDS = 3  # each makes up to four times as many pieces to search
_SPARE_BITS = 16  # points that differ only in these are the same


class CriticalPoints:
    """Those of the pieces, between folds, that keep angles. `step` must not read the pixel.

    A piece that mixes z with its conjugate has critical curves, which no point stands for.
    """

    def __init__(self, step: Expansion) -> None:
        pieces = _pieces(step) if len(step.folds) <= MOST_FOLDS else ()
        slopes = [_slope(piece) for piece in pieces if len(piece.symbols) == 1]
        self._distinct = list(dict.fromkeys(tuple(square_free(slope)) for slope in slopes))
        # The highest power that a small difference can be raised to. One critical point may lead to another.
        self.order = max(
            [1]
            + [(max(map(len, slopes)) - len(distinct) + 2) * min(len(distinct) - 1, 2) for distinct in self._distinct]
        )

    def located(self, start: Fixed, radius: float, bits: int, stop: Stop) -> list[Fixed]:
        """Those within reach of a point that has not escaped, or else the origin.

        One that is `start` but for rounding is given as `start`, so that the two share an orbit.
        """
        points: list[Fixed] = []
        for polynomial in self._distinct:
            for root in roots(list(polynomial), bits, stop):
                point = int(root.real * 2**bits), int(root.imag * 2**bits)
                if root.size <= 2 * radius and not any(_is_same(point, other) for other in points):
                    points.append(start if _is_same(point, start) else point)
        return points or [(0, 0)]


def _is_same(a: Fixed, b: Fixed) -> bool:
    return abs(a[0] - b[0]) + abs(a[1] - b[1]) < 2**_SPARE_BITS


def _pieces(step: Expansion) -> Iterator[Polynomial]:
    """The step for each choice of signs at its folds."""
    choices = [
        itertools.product(*((1, -1) if is_folded else (1,) for is_folded in fold.parts)) for fold in step.folds.values()
    ]
    for signs in itertools.product(*choices):
        values: dict[int, Polynomial] = {}
        for (variable, fold), own in zip(step.folds.items(), signs, strict=True):
            values[variable] = fold.argument.substituted(values).stretched(*own)
        yield step.result.substituted(values)


def _slope(piece: Polynomial) -> Coefficients:
    """Of a polynomial in z, or of the conjugate of one."""
    if piece.symbols[0].is_conjugate:
        piece = piece.conjugate()
    by_power = {len(monomial): factor for monomial, factor in piece.derivative(piece.symbols[0]).terms.items()}
    return [by_power.get(power, ZERO) for power in range(max(by_power), -1, -1)]
