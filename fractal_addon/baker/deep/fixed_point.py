"""Polynomials compiled to fixed-point arithmetic on Python's big integers, with `bits` binary places."""

import operator
from collections.abc import Callable

from .polynomials import ONE, BigComplex, Polynomial, Symbol, without

Fixed = tuple[int, int]  # a complex number's two parts, each times 2^bits
Routine = Callable[[dict[int, Fixed]], Fixed]  # a function of the variables' values


def compiled(polynomial: Polynomial, bits: int) -> Routine:
    """Returns a function that evaluates the polynomial by Horner's rule, one symbol after another."""
    terms = polynomial.terms
    if not polynomial.symbols:
        constant = to_fixed(terms[()], bits) if terms else (0, 0)
        return lambda _: constant
    symbol = polynomial.symbols[0]
    power = min(monomial.count(symbol) for monomial in terms if symbol in monomial)
    inner = Polynomial((without(m, symbol, power), factor) for m, factor in terms.items() if symbol in m)
    rest = Polynomial((m, factor) for m, factor in terms.items() if symbol not in m)
    routine = _power(_symbol_reader(symbol), power, bits)
    if inner.terms != {(): ONE}:
        routine = _product(compiled(inner, bits), routine, bits)
    if rest.symbols:
        return _sum(routine, compiled(rest, bits))
    return _shifted(routine, *to_fixed(rest.terms[()], bits)) if rest.terms else routine


def to_fixed(number: BigComplex, bits: int) -> Fixed:
    return int(number.real * 2**bits), int(number.imag * 2**bits)


def _symbol_reader(symbol: Symbol) -> Routine:
    def conjugate(values: dict[int, Fixed]) -> Fixed:
        x, y = values[symbol.variable]
        return x, -y

    return conjugate if symbol.is_conjugate else operator.itemgetter(symbol.variable)


def _power(base: Routine, power: int, bits: int) -> Routine:
    if power == 1:
        return base
    if power % 2:
        return _product(_power(base, power - 1, bits), base, bits)
    root = _power(base, power // 2, bits)

    def square(values: dict[int, Fixed]) -> Fixed:
        x, y = root(values)
        return (x + y) * (x - y) >> bits, x * y >> bits - 1

    return square


def _product(first: Routine, second: Routine, bits: int) -> Routine:
    def product(values: dict[int, Fixed]) -> Fixed:
        (x, y), (a, b) = first(values), second(values)
        return x * a - y * b >> bits, x * b + y * a >> bits

    return product


def _sum(first: Routine, second: Routine) -> Routine:
    def total(values: dict[int, Fixed]) -> Fixed:
        (x, y), (a, b) = first(values), second(values)
        return x + a, y + b

    return total


def _shifted(first: Routine, a: int, b: int) -> Routine:
    """Returns a routine that adds the constant a + ib to the result of `first`."""

    def shifted(values: dict[int, Fixed]) -> Fixed:
        x, y = first(values)
        return x + a, y + b

    return shifted
