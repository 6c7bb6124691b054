"""The roots of a polynomial in one variable, to any precision."""

import cmath
import decimal
import itertools
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ...backends.arrays import Stop
from ...errors import InputError
from .polynomials import ZERO, BigComplex

Coefficients = list[BigComplex]  # a polynomial's coefficients, from the highest power down

_ROUGH_DIGITS = 60
_ROUGH_SWEEPS = 60  # the most iterations at each precision but the last


def square_free(polynomial: Coefficients) -> Coefficients:
    """Returns the monic polynomial that has the same roots, each only once."""
    if not polynomial[-1]:
        return [*square_free(_stripped(polynomial[::-1])[::-1]), ZERO]
    # Exact remainders grow very long, so rounded ones are tried first. If none is near zero, no root repeats.
    with _digits(_ROUGH_DIGITS):
        rough = list(_remainders(_in_decimals(polynomial)))
        if len(rough[-1]) == 1 and all(rest[0].size > 10 ** (-_ROUGH_DIGITS / 3) for rest in rough):
            return _monic(polynomial)
    *_, common = _remainders(polynomial)
    return _monic(_divided(polynomial, common)[0])


def roots(monic: Coefficients, bits: int, stop: Stop) -> list[BigComplex]:
    """Finds a square-free polynomial's roots by the Durand-Kerner method, doubling the digits as they converge."""
    if not monic[-1]:
        return [ZERO, *roots(monic[:-1], bits, stop)]
    if len(monic) <= 2:
        return [ZERO - factor for factor in monic[1:]]
    guesses = (cmath.rect(1 + index / 7, 0.4 + 2.4 * index) for index in range(len(monic) - 1))
    found = [BigComplex(Decimal(guess.real), Decimal(guess.imag)) for guess in guesses]
    digits, most = _ROUGH_DIGITS, 2 * (bits // 3 + 10)  # Roots that lie close together lose half of the digits.
    while digits < most:
        _refine_roots(found, monic, digits, _ROUGH_SWEEPS, stop)
        digits *= 2
    if not _refine_roots(found, monic, most, 4 * bits, stop):
        raise InputError("The formula cannot go deep, as its critical points lie too close together to tell apart.")
    return [BigComplex.of(root.real, root.imag) for root in found]


def _refine_roots(found: list[BigComplex], monic: Coefficients, digits: int, sweeps: int, stop: Stop) -> bool:
    """Improves the roots in `found` in place, and tells whether they converged to half of the digits."""
    with _digits(digits):
        factors, enough = _in_decimals(monic), Decimal(1).scaleb(-digits // 2)
        for _ in range(sweeps):
            is_settled = True
            for index, root in enumerate(found):
                stop.check()
                value = spread = factors[0]
                for factor in factors[1:]:
                    value = value * root + factor
                for other in found[:index] + found[index + 1 :]:
                    spread *= root - other
                change = value / spread
                found[index] = root - change
                is_settled &= change.size <= enough * max(root.size, 1)
            if is_settled:
                return True
    return False


def _remainders(polynomial: Coefficients) -> Iterator[Coefficients]:
    """Yields the remainders of Euclid's algorithm on a polynomial and its derivative. The last is their GCD."""
    degree = len(polynomial) - 1
    common = _monic(polynomial)
    rest = [factor * (degree - index) for index, factor in enumerate(common[:-1])]
    yield common
    while rest:
        yield rest
        common, rest = _monic(rest), _divided(common, _monic(rest))[1]


def _divided(dividend: Coefficients, divisor: Coefficients) -> tuple[Coefficients, Coefficients]:
    """Returns the quotient and the remainder of a polynomial division."""
    quotient, rest = [], dividend
    while len(rest) >= len(divisor):
        quotient.append(rest[0] / divisor[0])
        rest = [a - b * quotient[-1] for a, b in zip(rest[1:], divisor[1:], strict=False)] + rest[len(divisor) :]
    return quotient, _stripped(rest)


def _stripped(polynomial: Coefficients) -> Coefficients:
    """Removes leading zero coefficients."""
    return list(itertools.dropwhile(lambda factor: not factor, polynomial))


def _monic(polynomial: Coefficients) -> Coefficients:
    return [factor / polynomial[0] for factor in polynomial]


def _in_decimals(polynomial: Coefficients) -> Coefficients:
    return [BigComplex(*(Decimal(x.numerator) / x.denominator for x in (a.real, a.imag))) for a in polynomial]


def _digits(digits: int) -> Any:
    """Returns a Decimal context with this precision and the widest range of exponents."""
    return decimal.localcontext(prec=digits, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
