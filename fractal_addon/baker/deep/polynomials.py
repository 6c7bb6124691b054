"""Polynomials in complex variables and their conjugates, with exact coefficients."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple


@dataclass(frozen=True)
class BigComplex:
    """A complex number whose parts are both Fractions or both Decimals."""

    real: Any
    imag: Any

    @classmethod
    def of(cls, real: Any, imag: Any = 0) -> BigComplex:
        return cls(Fraction(real), Fraction(imag))

    def __add__(self, other: BigComplex) -> BigComplex:
        return BigComplex(self.real + other.real, self.imag + other.imag)

    def __sub__(self, other: BigComplex) -> BigComplex:
        return BigComplex(self.real - other.real, self.imag - other.imag)

    def __mul__(self, other: BigComplex | int) -> BigComplex:
        return BigComplex(
            self.real * other.real - self.imag * other.imag, self.real * other.imag + self.imag * other.real
        )

    def __truediv__(self, other: BigComplex) -> BigComplex:
        product, norm = self * other.conjugate(), other.real**2 + other.imag**2
        return BigComplex(product.real / norm, product.imag / norm)

    def __bool__(self) -> bool:
        return bool(self.real or self.imag)

    def conjugate(self) -> BigComplex:
        return BigComplex(self.real, -self.imag)

    @property
    def size(self) -> Any:
        """Returns the absolute value of the larger part."""
        return max(abs(self.real), abs(self.imag))


ZERO, ONE = BigComplex.of(0), BigComplex.of(1)


class Symbol(NamedTuple):
    """A variable, or its complex conjugate."""

    variable: int
    is_conjugate: bool = False


Monomial = tuple[Symbol, ...]  # a sorted product, in which each symbol occurs as many times as its power


class Polynomial:
    """A polynomial in symbols. `terms` maps each monomial to its coefficient, which is never zero."""

    def __init__(self, terms: Iterable[tuple[Monomial, BigComplex]] = ()) -> None:
        sums: dict[Monomial, BigComplex] = {}
        for factors, coefficient in terms:
            monomial = tuple(sorted(factors))
            sums[monomial] = sums[monomial] + coefficient if monomial in sums else coefficient
        self.terms = {monomial: sums[monomial] for monomial in sorted(sums) if sums[monomial]}

    @classmethod
    def constant(cls, real: Any, imag: Any = 0) -> Polynomial:
        return cls([((), BigComplex.of(real, imag))])

    @classmethod
    def variable(cls, variable: int) -> Polynomial:
        return cls([((Symbol(variable),), ONE)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial([*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + other.scaled(-1)

    def __mul__(self, other: Polynomial) -> Polynomial:
        return Polynomial((m + n, a * b) for m, a in self.terms.items() for n, b in other.terms.items())

    def scaled(self, real: Any, imag: Any = 0) -> Polynomial:
        return self * Polynomial.constant(real, imag)

    def conjugate(self) -> Polynomial:
        return Polynomial(
            (tuple(Symbol(variable, not is_conjugate) for variable, is_conjugate in monomial), factor.conjugate())
            for monomial, factor in self.terms.items()
        )

    @property
    def real(self) -> Polynomial:
        return (self + self.conjugate()).scaled(0.5)

    @property
    def imag(self) -> Polynomial:
        return (self - self.conjugate()).scaled(0, -0.5)

    def stretched(self, x: int, y: int) -> Polynomial:
        """Returns the polynomial with its real part multiplied by `x`, and its imaginary part by `y`."""
        return self.real.scaled(x) + self.imag.scaled(0, y)

    @property
    def symbols(self) -> list[Symbol]:
        return sorted({symbol for monomial in self.terms for symbol in monomial})

    @property
    def variables(self) -> set[int]:
        return {symbol.variable for symbol in self.symbols}

    def substituted(self, values: Mapping[int, Polynomial]) -> Polynomial:
        terms: list[tuple[Monomial, BigComplex]] = []
        for monomial, factor in self.terms.items():
            product = Polynomial([(tuple(symbol for symbol in monomial if symbol.variable not in values), factor)])
            for variable, is_conjugate in monomial:
                if variable in values:
                    product *= values[variable].conjugate() if is_conjugate else values[variable]
            terms += product.terms.items()
        return Polynomial(terms)

    def derivative(self, symbol: Symbol) -> Polynomial:
        """Returns the Wirtinger derivative, in which a variable and its conjugate count as independent."""
        return Polynomial(
            (without(monomial, symbol), factor * monomial.count(symbol))
            for monomial, factor in self.terms.items()
            if symbol in monomial
        )

    def taylor(self) -> dict[Monomial, Polynomial]:
        """Expands p(v + d) as a polynomial in the deltas d, whose coefficients are polynomials in v."""
        terms: dict[Monomial, list[tuple[Monomial, BigComplex]]] = {}
        for monomial, factor in self.terms.items():
            powers = Counter(monomial)
            for orders in itertools.product(*(range(power + 1) for power in powers.values())):
                taken = Counter(dict(zip(powers, orders, strict=True)))
                ways = math.prod(map(math.comb, powers.values(), orders))
                left = tuple((powers - taken).elements())
                terms.setdefault(tuple(taken.elements()), []).append((left, factor * ways))
        return {monomial: Polynomial(own) for monomial, own in terms.items()}


def without(monomial: Monomial, symbol: Symbol, power: int = 1) -> Monomial:
    """Returns the monomial divided by a power of one of its symbols."""
    first = monomial.index(symbol)
    return monomial[:first] + monomial[first + power :]
