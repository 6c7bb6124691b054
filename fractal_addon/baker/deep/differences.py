"""A step as a Taylor series about the reference orbit, compiled to arithmetic on arrays.

The series of a polynomial ends, so it is exact. No two large numbers are subtracted to make a small one: a
coefficient that is a sum, such as 2Z + 1, is read from a column that was computed in big numbers.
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
from .reference import Column, Reference

_MODEST_BITS = 40  # a constant within this many bits of 1 needs no exponent of its own


class Registers(dict[Any, Numbers]):
    """The values of one step for some points. Looking a routine up runs it, once."""

    __slots__ = ("at", "is_floatexp", "reference")

    def __init__(self, reference: Reference, at: Array, is_floatexp: bool) -> None:
        self.reference, self.at, self.is_floatexp = reference, at, is_floatexp

    def __missing__(self, routine: Routine) -> Numbers:
        value = self[routine] = routine(self)
        return value

    def read(self, table: Numbers) -> Numbers:
        values = table.take(self.at, mode="clip")
        return FloatExp.of(values) if self.is_floatexp else values


Routine = Callable[[Registers], Numbers]


class Slope(NamedTuple):
    """How a stage changes with its symbols, and the signs that its fold then gives to x and y."""

    factors: dict[Symbol, Routine]
    signs: tuple[Routine, Routine] | None


class TaylorStage(NamedTuple):
    """The argument of a fold, or the step's result."""

    variable: int  # that it gives a value to
    coefficients: dict[Monomial, Routine]
    folded_parts: list[Routine]  # of the reference
    at_reference: Slope
    at_point: Slope


def _one(_: Registers) -> Numbers:
    return 1


class TaylorStep:
    """Its routines read the differences in z and in the pixel from the registers `Z` and `PIXEL`."""

    def __init__(self, step: Expansion, center: Polynomial) -> None:
        self.expansion, self._center = step, center
        self.at_center = step.at_pixel(center)
        self.columns = [Column(Polynomial.variable(Z), False)]
        self._column_readers: dict[int, Routine] = {}
        self._powers: dict[Monomial, Routine] = {}
        self.z = self._column(self.columns[0].value)
        self.point_z: Routine = lambda given: given[self.z] + given[Z]
        self._values = {Z: self.z}
        self.deltas: dict[int, Any] = {Z: Z, PIXEL: PIXEL}  # each variable's register
        self.stages = [self._fold(variable, fold) for variable, fold in step.folds.items()]
        coefficients = self._coefficients(step.result, with_value=False)
        self.stages.append(TaylorStage(Z, coefficients, [], *self._slopes(step.result, coefficients, None, None)))
        self.difference = self._horner(coefficients)

    def rate(self, registers: Registers, of_z: Numbers, of_pixel: Numbers, at_reference: bool = False) -> Numbers:
        """How fast the next z changes, given how fast z and the pixel do. None stands for zero."""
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
        """A routine for a polynomial's value at the reference. Ask for it before the reference is made."""
        if len(polynomial.terms) > 1:
            factor = max(polynomial.terms.values(), key=lambda factor: factor.size)
            unit = Polynomial((monomial, own / factor) for monomial, own in polynomial.terms.items())
            return _scaled(self._column(unit), factor)
        ((monomial, factor),) = polynomial.terms.items()
        return _scaled(self._power(monomial) if monomial else _one, factor)

    def _index(self, polynomial: Polynomial) -> int:
        values = [column.value for column in self.columns]
        if polynomial in values:
            return values.index(polynomial)
        self.columns.append(Column(polynomial, False))
        return len(values)

    def _column(self, polynomial: Polynomial) -> Routine:
        index = self._index(polynomial)
        return self._column_readers.setdefault(index, lambda given: given.read(given.reference.values[index]))

    def _power(self, monomial: Monomial) -> Routine:
        if monomial not in self._powers:
            last = monomial[-1]
            if len(monomial) > 1:
                self._powers[monomial] = _product(_kept(self._power(monomial[:-1])), self._power((last,)))
            else:
                self._powers[monomial] = _conjugate_if(last.is_conjugate, self._values[last.variable])
        return self._powers[monomial]

    def _coefficients(self, polynomial: Polynomial, with_value: bool) -> dict[Monomial, Routine]:
        series = {
            monomial: factor.substituted({PIXEL: self._center})
            for monomial, factor in polynomial.taylor().items()
            if monomial or with_value
        }
        return {monomial: self.value(factor) for monomial, factor in series.items() if factor.terms}

    def _horner(self, terms: Mapping[Monomial, Routine]) -> Routine:
        symbol = min((symbol for monomial in terms for symbol in monomial), default=None)
        if symbol is None:
            return terms.get((), lambda given: floatexp.zeros(len(given.at), given.is_floatexp))
        inner = self._horner({without(m, symbol): factor for m, factor in terms.items() if symbol in m})
        delta = _conjugate_if(symbol.is_conjugate, self.deltas[symbol.variable])
        first = _kept(delta) if inner is _one else _product(inner, delta)
        if not (others := {m: factor for m, factor in terms.items() if symbol not in m}):
            return first
        rest = self._horner(others)
        return lambda given: first(given) + rest(given)

    def _slopes(
        self, polynomial: Polynomial, coefficients: Mapping[Monomial, Routine], before: Any, after: Any
    ) -> tuple[Slope, Slope]:
        at_reference = {monomial[0]: factor for monomial, factor in coefficients.items() if len(monomial) == 1}
        at_point = {symbol: self._at_point(polynomial.derivative(symbol)) for symbol in polynomial.symbols}
        return Slope(at_reference, before), Slope(at_point, after)

    def _at_point(self, polynomial: Polynomial) -> Routine:
        if len(polynomial.terms) > 1 or polynomial.symbols != [Symbol(Z)]:
            return self._horner(self._coefficients(polynomial, with_value=True))
        # A bare power cancels nothing, so it can be taken from the point's own z.
        ((monomial, factor),) = polynomial.terms.items()
        power = self.point_z
        for _ in monomial[1:]:
            power = _product(_kept(power), self.point_z)
        return _scaled(power, factor)

    def _fold(self, variable: int, fold: Fold) -> TaylorStage:
        index = self._index(self.at_center.folds[variable].argument)
        self.columns[index] = self.columns[index]._replace(in_parts=True)
        coefficients = self._coefficients(fold.argument, with_value=False)
        difference = self._horner(coefficients)
        x, y = (_Part(index, part, is_folded, difference) for part, is_folded in enumerate(fold.parts))
        self._values[variable] = lambda given: given[x.base] * given[x.sign] + given[y.base] * (given[y.sign] * 1j)
        self.deltas[variable] = lambda given: x.difference(given) + y.difference(given) * 1j
        slopes = self._slopes(fold.argument, coefficients, (x.sign, y.sign), (x.point_sign, y.point_sign))
        return TaylorStage(variable, coefficients, [part.base for part in (x, y) if part.is_folded], *slopes)


class _Part:
    """The routines for x or y of a fold's argument."""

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
        """|base + delta| - |base|"""
        if not self.is_folded:
            return given[self._delta]
        after = given[self.point_sign]
        crossing = given[self.base] * (after - given[self.sign])  # 0 unless the sum crosses zero
        return given[self._delta] * after + floatexp.tidy(crossing)


def _kept(register: Any) -> Routine:
    return lambda given: given[register]


def _conjugate_if(is_conjugate: bool, register: Any) -> Any:
    return (lambda given: given[register].conjugate()) if is_conjugate else register


def _product(first: Routine, register: Any) -> Routine:
    # numpy swaps the factors of a long product to reuse a temporary on the right. That would round differently.
    return lambda given: first(given) * given[register]


def _scaled(routine: Routine, factor: BigComplex) -> Routine:
    if factor == ONE:
        return routine if routine is _one else _kept(routine)
    exponent = factor.size.numerator.bit_length() - factor.size.denominator.bit_length()
    if abs(exponent) < _MODEST_BITS:
        number = complex(factor.real, factor.imag) if factor.imag else float(factor.real)
        return lambda given: given[routine] * number
    unit = Fraction(2) ** exponent
    extreme = FloatExp.of(complex(factor.real / unit, factor.imag / unit), exponent)
    return lambda given: given[routine] * (extreme if given.is_floatexp else floatexp.plain(extreme))
