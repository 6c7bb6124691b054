"""The perturbation step: a step's Taylor series about the reference orbit, compiled to arithmetic on arrays.

A polynomial's series is finite, so it is exact. Cancellation is avoided: a coefficient that is a sum, such as 2Z + 1,
is read from a column that was computed in big integers along with the reference orbit.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from ...backends.arrays import Array
from . import floatexp
from .expansion import PIXEL, Expansion, Fold, Z
from .floatexp import FloatExp, Numbers
from .polynomials import ONE, BigComplex, Monomial, Polynomial, Symbol, without
from .reference import Z_COLUMN, Column, Reference

_MODEST_BITS = 40  # A constant within this many bits of 1 needs no separate exponent.


class Registers(dict[Any, Numbers]):
    """A cache of one step's values for some points. Looking up a routine runs it once and keeps the result.

    `at` holds each point's index in the reference orbit.
    """

    __slots__ = ("at", "is_floatexp", "reference")

    def __init__(self, reference: Reference, at: Array, is_floatexp: bool) -> None:
        self.reference, self.at, self.is_floatexp = reference, at, is_floatexp

    def __missing__(self, routine: Routine) -> Numbers:
        value = self[routine] = routine(self)
        return value

    def read(self, table: Numbers) -> Numbers:
        """Returns each point's entry in a table that has one entry for each step of the reference orbit."""
        values = table.take(self.at, mode="clip")
        return FloatExp.of(values) if self.is_floatexp else values


Routine = Callable[[Registers], Numbers]


class StageDerivative(NamedTuple):
    """A stage's partial derivative in each of its symbols, and the signs that its fold then gives to x and y."""

    factors: dict[Symbol, Routine]
    signs: tuple[Routine, Routine] | None


class TaylorStage(NamedTuple):
    """The Taylor series of one stage of a step. A stage is the argument of a fold, or the step's result."""

    variable: int  # the variable that the stage sets
    coefficients: dict[Monomial, Routine]
    folded_parts: list[Routine]  # the reference's values of the parts that lose their sign
    at_reference: StageDerivative
    at_point: StageDerivative


def _one(_: Registers) -> Numbers:
    return 1


class TaylorStep:
    """A step compiled to routines that give the next delta and its derivatives.

    The routines read the deltas of z and of the pixel from the registers `Z` and `PIXEL`. `difference` gives the next
    delta, and `columns` lists the values that the reference orbit must store.
    """

    def __init__(self, step: Expansion, center: Polynomial) -> None:
        self.expansion, self._center = step, center
        self.at_center = step.at_pixel(center)
        self.columns = [Z_COLUMN]
        self._column_readers: dict[int, Routine] = {}
        self._powers: dict[Monomial, Routine] = {}
        self.z = self._column(self.columns[0].value)
        self.point_z: Routine = lambda given: given[self.z] + given[Z]
        self._values = {Z: self.z}
        self.deltas: dict[int, Any] = {Z: Z, PIXEL: PIXEL}  # the register of each variable's delta
        self.stages = [self._fold(variable, fold) for variable, fold in step.folds.items()]
        coefficients = self._coefficients(step.result, with_value=False)
        self.stages.append(TaylorStage(Z, coefficients, [], *self._slopes(step.result, coefficients, None, None)))
        self.difference = self._horner(coefficients)

    def rate(self, registers: Registers, of_z: Numbers, of_pixel: Numbers, at_reference: bool = False) -> Numbers:
        """Returns the derivative of the next z, given the derivatives of z and of the pixel. None stands for zero."""
        rates, total = {Z: of_z, PIXEL: of_pixel}, None
        for stage in self.stages:
            factors, signs = stage.at_reference if at_reference else stage.at_point
            total = None
            for (variable, is_conjugate), factor in factors.items():
                if (term := rates[variable]) is not None:
                    term = term.conjugate() if is_conjugate else term
                    term = term if factor is _one else registers[factor] * term
                    total = term if total is None else total + term
            if signs and total is not None:
                total = floatexp.stretched(total, registers[signs[0]], registers[signs[1]])
            rates[stage.variable] = total
        return total

    def value(self, polynomial: Polynomial) -> Routine:
        """Returns a routine for a polynomial's value on the reference orbit.

        This may add a column, so call it before the reference orbit is computed.
        """
        if len(polynomial.terms) > 1:
            factor = max(polynomial.terms.values(), key=lambda factor: factor.size)
            unit = Polynomial((monomial, own / factor) for monomial, own in polynomial.terms.items())
            return _scaled(self._column(unit), factor)
        ((monomial, factor),) = polynomial.terms.items()
        return _scaled(self._power(monomial) if monomial else _one, factor)

    def _index(self, polynomial: Polynomial) -> int:
        """Returns the index of the column that holds a polynomial, and adds that column if it is new."""
        values = [column.value for column in self.columns]
        if polynomial in values:
            return values.index(polynomial)
        self.columns.append(Column(polynomial, False))
        return len(values)

    def _column(self, polynomial: Polynomial) -> Routine:
        """Returns a routine that reads a polynomial's value from its column of the reference orbit."""
        index = self._index(polynomial)
        return self._column_readers.setdefault(index, lambda given: given.read(given.reference.values[index]))

    def _power(self, monomial: Monomial) -> Routine:
        """Returns the register that holds a monomial's value on the reference orbit."""
        if monomial not in self._powers:
            last = monomial[-1]
            if len(monomial) > 1:
                self._powers[monomial] = _product(_cached(self._power(monomial[:-1])), self._power((last,)))
            else:
                self._powers[monomial] = _conjugate_if(last.is_conjugate, self._values[last.variable])
        return self._powers[monomial]

    def _coefficients(self, polynomial: Polynomial, with_value: bool) -> dict[Monomial, Routine]:
        """Returns a routine for each Taylor coefficient. The constant term is included only if `with_value`."""
        series = {
            monomial: factor.substituted({PIXEL: self._center})
            for monomial, factor in polynomial.taylor().items()
            if monomial or with_value
        }
        return {monomial: self.value(factor) for monomial, factor in series.items() if factor.terms}

    def _horner(self, terms: Mapping[Monomial, Routine]) -> Routine:
        """Returns a routine that sums a series in the deltas by Horner's rule."""
        symbol = min((symbol for monomial in terms for symbol in monomial), default=None)
        if symbol is None:
            return terms.get((), lambda given: floatexp.zeros(len(given.at), given.is_floatexp))
        inner = self._horner({without(m, symbol): factor for m, factor in terms.items() if symbol in m})
        delta = _conjugate_if(symbol.is_conjugate, self.deltas[symbol.variable])
        first = _cached(delta) if inner is _one else _product(inner, delta)
        if not (others := {m: factor for m, factor in terms.items() if symbol not in m}):
            return first
        rest = self._horner(others)
        return lambda given: first(given) + rest(given)

    def _slopes(
        self, polynomial: Polynomial, coefficients: Mapping[Monomial, Routine], before: Any, after: Any
    ) -> tuple[StageDerivative, StageDerivative]:
        """Returns a stage's derivative on the reference orbit and at the perturbed point.

        `before` and `after` are the fold's signs at those two places, or None if the stage has no fold.
        """
        at_reference = {monomial[0]: factor for monomial, factor in coefficients.items() if len(monomial) == 1}
        at_point = {symbol: self._at_point(polynomial.derivative(symbol)) for symbol in polynomial.symbols}
        return StageDerivative(at_reference, before), StageDerivative(at_point, after)

    def _at_point(self, polynomial: Polynomial) -> Routine:
        """Returns a routine for a polynomial's value at the perturbed point, which is the reference plus the delta."""
        if len(polynomial.terms) > 1 or polynomial.symbols != [Symbol(Z)]:
            return self._horner(self._coefficients(polynomial, with_value=True))
        # A single power of z has no cancellation, so it can be computed from the point's own z.
        ((monomial, factor),) = polynomial.terms.items()
        power = self.point_z
        for _ in monomial[1:]:
            power = _product(_cached(power), self.point_z)
        return _scaled(power, factor)

    def _fold(self, variable: int, fold: Fold) -> TaylorStage:
        """Builds a fold's stage, and registers the routines for its variable's reference value and delta."""
        index = self._index(self.at_center.folds[variable].argument)
        self.columns[index] = self.columns[index]._replace(in_parts=True)
        coefficients = self._coefficients(fold.argument, with_value=False)
        difference = self._horner(coefficients)
        x, y = (_FoldPart(index, part, is_folded, difference) for part, is_folded in enumerate(fold.parts))
        self._values[variable] = lambda given: given[x.base] * given[x.sign] + given[y.base] * (given[y.sign] * 1j)
        self.deltas[variable] = lambda given: x.difference(given) + y.difference(given) * 1j
        slopes = self._slopes(fold.argument, coefficients, (x.sign, y.sign), (x.point_sign, y.point_sign))
        return TaylorStage(variable, coefficients, [part.base for part in (x, y) if part.is_folded], *slopes)


class _FoldPart:
    """The routines for the real or the imaginary part of a fold's argument."""

    def __init__(self, column: int, part: int, is_folded: bool, difference: Routine) -> None:
        self.is_folded = is_folded
        self.base: Routine = lambda given: given.read(given.reference.parts[column][part])
        self._delta: Routine = lambda given: given[difference].imag if part else given[difference].real
        self.sign: Routine = _one
        self.point_sign: Routine = _one
        if is_folded:
            self.sign = lambda given: floatexp.signs(given[self.base])
            self.point_sign = lambda given: floatexp.signs(given[self.base] + given[self._delta])

    def difference(self, given: Registers) -> Numbers:
        """Returns the part's delta after the fold. If it is folded, that is |base + delta| - |base|."""
        if not self.is_folded:
            return given[self._delta]
        after = given[self.point_sign]
        crossing = given[self.base] * (after - given[self.sign])  # This is 0 unless the delta changes the sign.
        return given[self._delta] * after + floatexp.normalized(crossing)


def _cached(register: Any) -> Routine:
    """Returns a routine that reads a register through the cache, so that its value is computed only once."""
    return lambda given: given[register]


def _conjugate_if(is_conjugate: bool, register: Any) -> Any:
    return (lambda given: given[register].conjugate()) if is_conjugate else register


def _product(first: Routine, register: Any) -> Routine:
    # The right factor is a register, not a temporary. For long arrays numpy would swap the factors to reuse a
    # temporary on the right, and that would round differently.
    return lambda given: first(given) * given[register]


def _scaled(routine: Routine, factor: BigComplex) -> Routine:
    """Returns a routine times a constant. A very large or very small constant is held as a FloatExp."""
    if factor == ONE:
        return routine if routine is _one else _cached(routine)
    exponent = factor.size.numerator.bit_length() - factor.size.denominator.bit_length()
    if abs(exponent) < _MODEST_BITS:
        number = complex(factor.real, factor.imag) if factor.imag else float(factor.real)
        return lambda given: given[routine] * number
    unit = Fraction(2) ** exponent
    extreme = FloatExp.of(complex(factor.real / unit, factor.imag / unit), exponent)
    return lambda given: given[routine] * (extreme if given.is_floatexp else floatexp.to_float64(extreme))
