"""Holds one set of cases for every op, run on each back end. Each row is the arguments, then the result."""

import math
from collections.abc import Callable
from typing import NamedTuple

from fractal_addon.graph import Complex, Function, Real, Vector, cell_function, function, iterate, maths
from fractal_addon.graph.bitmaps import Bitmap
from fractal_addon.graph.floats import Floats
from fractal_addon.graph.tables import Table

KINDS = {int: Real, float: Real, complex: Complex, tuple: Vector}


class Case(NamedTuple):
    build: Callable
    rows: list

    @property
    def function(self):
        inputs = [KINDS[type(value)].input(name) for name, value in zip("abc", self.rows[0][:-1], strict=False)]
        return Function("case", tuple(value.node for value in inputs), (self.build(*inputs).node,), ("result",))


def triple(value):
    if isinstance(value, complex):
        return value.real, value.imag, 0.0
    return value if isinstance(value, tuple) else (float(value),) * 3


class Pair(NamedTuple):
    total: Real
    gap: Real


@function
def sum_and_gap(x: Real, y: Real) -> Pair:
    return Pair(x + y, x - y)


@cell_function
def doubled(z: Complex) -> Complex:
    return z * 2


class Trapped(NamedTuple):
    z: Complex
    nearest: Real


def _squares(z, c, **promises):
    return iterate(z, lambda w: w * w + c, lambda w: maths.bounded(w, 2), Real.of(20), **promises)


def _trap(z, c):
    def step(state):
        following = state.z * state.z + c
        return Trapped(following, maths.minimum(state.nearest, maths.norm(following)))

    return iterate(
        Trapped(z, Real.of(9)), step, lambda s: maths.bounded(s.z, 2), Real.of(13), permanent=True
    ).last.nearest


def _fibonacci(limit):
    start = Pair(Real.of(1), Real.of(0))
    return iterate(start, lambda s: Pair(s.total + s.gap, s.total), lambda s: s.total < limit, Real.of(12)).last.gap


def _truth(condition):
    return maths.select(condition, 1.0, 0.0)


_BITMAP = Bitmap(3, 2, bytes([*[9] * 8, 102, 153, 204, 51, 255, 51, 0, 255, *[0] * 8]))
_FLOATS = Floats.of([-1.25, 1e-3, *range(2, 299), 2**24 - 1])
_RAMP = Table(((0, (1, 0, 0)), (0.25, (0, 2, 0)), (1, (0, 0, 1))))
_STEPS = [(0j, 1 + 0j, 3), (0j, -2 + 0j, 20), (3 + 0j, 0j, 0), (0j, 1j, 20), (0j, 0.5 + 0j, 5), (0j, 0.3 + 0j, 12)]

CASES = {
    "add": Case(lambda a, b: a + b, [(1.5, 2.25, 3.75), (-1, 1, 0), (1e6, 1, 1000001)]),
    "add complex": Case(lambda a, b: a + b, [(1 + 2j, 3 - 5j, 4 - 3j)]),
    "add vector": Case(lambda a, b: a + b + 0.5, [((1, 2, 3), (4, -5, 6), (5.5, -2.5, 9.5))]),
    "subtract": Case(lambda a, b: a - b, [(1.5, 2.25, -0.75), (3, 3, 0)]),
    "subtract complex": Case(lambda a, b: a - b, [(1 + 2j, 3 - 5j, -2 + 7j)]),
    "subtract vector": Case(lambda a, b: a - b, [((1, 2, 3), (4, -5, 6), (-3, 7, -3))]),
    "multiply": Case(lambda a, b: a * b, [(1.5, -4, -6), (0, 1e30, 0)]),
    "multiply and add": Case(lambda a, b, c: c + a * b, [(1.5, -4, 1, -5)]),
    "multiply complex": Case(lambda a, b: a * b, [(1 + 2j, 3 - 5j, 13 + 1j), (1j, 1j, -1 + 0j)]),
    "square complex": Case(lambda a, b: a * a + b, [(1 + 2j, 1j, -3 + 5j), (0j, 0j, 0j)]),
    "seventh power": Case(lambda a: a**7, [(1 + 1j, 8 - 8j), (0j, 0j)]),
    "multiply vector": Case(lambda a, b: a * b, [((1, 2, 3), (4, -5, 6), (4, -10, 18))]),
    "scale complex": Case(lambda a, b: a * b, [(1 + 2j, -3, -3 - 6j)]),
    "scale vector": Case(lambda a, b: a * b + a, [((1, 2, 3), 0.5, (1.5, 3, 4.5))]),
    "dot complex": Case(maths.dot, [(1 + 2j, 3 - 5j, -7)]),
    "norm": Case(maths.norm, [(3 - 4j, 25), (0j, 0)]),
    "dot vector": Case(maths.dot, [((1, 2, 3), (4, -5, 6), 12)]),
    "divide": Case(lambda a, b: a / b, [(1, 4, 0.25), (1, 0, 0), (0, 0, 0), (-3, 0, 0), (3, -2, -1.5)]),
    "reciprocal": Case(maths.reciprocal, [(3 + 4j, 0.12 - 0.16j), (0j, 0j), (1e-10j, -1e10j)]),
    "and": Case(lambda a, b: _truth((a > 0) & (b > 0)), [(1, 1, 1), (1, 0, 0), (0, 1, 0), (0, 0, 0)]),
    "or": Case(lambda a, b: _truth((a > 0) | (b > 0)), [(1, 1, 1), (1, 0, 1), (0, 1, 1), (0, 0, 0)]),
    "not": Case(lambda a, b: _truth(~((a > 0) | (b > 0)) | (a > 5) & (b > 5)), [(0, 0, 1), (1, 0, 0), (6, 6, 1)]),
    "look up": Case(
        lambda a: maths.look_up(_RAMP, a), [(0, (1, 0, 0)), (0.125, (0.5, 1, 0)), (0.625, (0, 1, 0.5)), (1, (0, 0, 1))]
    ),
    "look up steps": Case(lambda a: maths.look_up(Table(_RAMP.stops, True), a), [(0.2, (1, 0, 0)), (0.3, (0, 2, 0))]),
    "entry": Case(
        lambda a: maths.entry(_FLOATS, a) - 2**24 * _truth(a > 200),
        [(0, -1.25), (1, 1e-3), (127, 127), (128, 128), (129, 129), (299, -1)],
    ),
    "texel": Case(lambda a: maths.texel(_BITMAP, a), [(0.1 + 0.9j, (1, 0.2, 0)), (0.9 + 0.4j, (0.4, 0.6, 0.8))]),
    "texel alpha": Case(lambda a: maths.texel_alpha(_BITMAP, a), [(0.1 + 0.9j, 1), (0.5 + 0.6j, 0), (0.9 + 0.1j, 0.2)]),
    "power": Case(
        lambda a, b: a**b, [(4, 0.5, 2), (2, -2, 0.25), (0, 0, 0), (0, -1, 0), (-2, 2, 0), (-8, 0.5, 0), (5, 0, 1)]
    ),
    "log": Case(maths.log, [(math.e, 1), (1, 0), (0, 0), (-1, 0), (1e30, 69.0775528)]),
    "exp": Case(maths.exp, [(0, 1), (1, math.e), (-200, 0)]),
    "sqrt": Case(maths.sqrt, [(9, 3), (0, 0), (-4, 0)]),
    "sin": Case(maths.sin, [(0, 0), (-math.pi / 6, -0.5), (100, -0.50636564)]),
    "cos": Case(maths.cos, [(0, 1), (math.pi, -1), (100, 0.86231887)]),
    "floor": Case(maths.floor, [(1.75, 1), (-1.25, -2), (-3, -3), (1e10, 1e10)]),
    "floor complex": Case(maths.floor, [(1.75 - 1.25j, 1 - 2j)]),
    "atan2": Case(maths.atan2, [(1, 1, math.pi / 4), (-1, -1, -0.75 * math.pi), (0, 0, 0), (2, 0, math.pi / 2)]),
    "sign": Case(maths.sign, [(-2.5, -1), (0, 0), (1e-10, 1)]),
    "sign complex": Case(maths.sign, [(-2.5 + 3j, -1 + 1j), (7j, 1j)]),
    "fold": Case(maths.fold, [(-2.5 - 3j, 2.5 + 3j)]),
    "limit": Case(lambda a: maths.limit(a, 2), [(-2.5 + 1j, -2 + 1j), (1e30j, 2j)]),
    "stretch": Case(maths.stretch, [(1 + 2j, 3 - 5j, 3 - 10j)]),
    "clamp and mix": Case(lambda a, b: maths.mix(a, a * 3, maths.clamp(b)), [(2, 0.25, 3), (2, -1, 2), (2, 7, 6)]),
    "noise": Case(
        lambda a, b: maths.noise(a, 3, b),
        [
            ((0.3, 0.7, 1.9), 0.5, 0.4726907),
            ((-3.25, 7.125, -20.625), 0.8, 0.5451569),
            ((11.0625, -0.5, 4.0), 0, 0.392832),
        ],
    ),
    "noise in 4D": Case(
        lambda a, b, c: maths.noise(a, 2, b, c),
        [
            ((0.3, 0.7, 1.9), 0.5, 0.4, 0.3509088),
            ((-3.25, 7.125, -20.625), 0.8, -2.375, 0.5117481),
            ((11.0625, -0.5, 4.0), 0, 9.75, 0.40453),
        ],
    ),
    "abs": Case(abs, [(-2.5, 2.5), (0, 0), (3, 3)]),
    "abs vector": Case(abs, [((-2.5, 0, 3), (2.5, 0, 3))]),
    "floor vector": Case(maths.floor, [((1.75, -1.25, -3), (1, -2, -3))]),
    "min vector": Case(maths.minimum, [((1, -2, 3), (2, -3, 3), (1, -3, 3))]),
    "max vector": Case(lambda a: maths.maximum(a, 0.5), [((1, -2, 0), (1, 0.5, 0.5))]),
    "min": Case(maths.minimum, [(1, 2, 1), (-1, -2, -2)]),
    "max": Case(maths.maximum, [(1, 2, 2), (-1, -2, -1)]),
    "less": Case(lambda a, b: _truth(a < b), [(1, 2, 1), (2, 2, 0), (3, 2, 0)]),
    "at most": Case(lambda a, b: _truth(a <= b), [(1, 2, 1), (2, 2, 1), (3, 2, 0), (-3, -2, 1)]),
    "bounded": Case(
        lambda a, b: _truth(maths.bounded(a, b)), [(2j, 2, 1), (3 + 4j, 4.5, 0), (1e30j, 2, 0), (0j, 1, 1)]
    ),
    "select": Case(lambda a, b, c: maths.select(a > 0, b, c), [(1, 5, 7, 5), (0, 5, 7, 7), (-1, 1e30, 7, 7)]),
    "select complex": Case(lambda a, b, c: maths.select(a > 0, b, c), [(1, 5j, 7 + 0j, 5j), (0, 5j, 7 + 0j, 7 + 0j)]),
    "select vector": Case(
        lambda a, b: maths.select(a > 0, b, 2.0), [(1, (1, 2, 3), (1, 2, 3)), (0, (1, 2, 3), (2, 2, 2))]
    ),
    "join complex": Case(Complex.join, [(1, -2, 1 - 2j)]),
    "join vector": Case(lambda a, b: Vector.join(a, 7, b), [(1, -2, (1, 7, -2))]),
    "part complex": Case(lambda a: a.x * 10 + a.y, [(1 + 2j, 12)]),
    "part vector": Case(lambda a: a.x * 100 + a.y * 10 + a.z, [((1, 2, 3), 123)]),
    # These are the values that Blender's own node gives.
    "white noise": Case(
        maths.white_noise,
        [
            ((0.5, 0.5, 0.5), (0.3118865, 0.0464171, 0.8321701)),
            ((-3.5, 7.5, 1000.5), (0.224157, 0.6387813, 0.8318048)),
            ((0.25, -1000000.0, 3.0), (0.8318715, 0.4802756, 0.2560748)),
        ],
    ),
    "trunc": Case(maths.trunc, [(1.75, 1), (-1.75, -1), (0, 0)]),
    "fract": Case(maths.fract, [(1.75, 0.75), (-1.75, 0.25)]),
    "wrap": Case(lambda a, b: maths.wrap(a, b), [(510, 255, 0), (-1, 255, 254), (-3145727, 255, 208), (6, 3, 0)]),
    "call": Case(lambda a, b: sum_and_gap(a, b).total * sum_and_gap(y=1, x=a).gap, [(3, 4, 14)]),
    "call per cell": Case(doubled, [(1j, 2j), (1j, 2j), (2 + 0j, 4 + 0j), (1j, 2j)]),
    "loop steps": Case(lambda a, b: _squares(a, b).steps, _STEPS),
    "loop steps in blocks": Case(lambda a, b: _squares(a, b, permanent=True, overflows=False).steps, _STEPS),
    "loop escaped": Case(lambda a, b: _truth(_squares(a, b).escaped), [(0j, 1 + 0j, 1), (0j, -2 + 0j, 0), (3j, 0j, 1)]),
    "loop last": Case(
        lambda a, b: _squares(a, b, permanent=True).last, [(0j, 1 + 0j, 5 + 0j), (0j, 1j, -1 + 1j), (1e15j, 0j, 1e15j)]
    ),
    "loop at escape": Case(lambda a, b: _squares(a, b, permanent=True).at_escape, [(0j, 1 + 0j, 5 + 0j), (0j, 1j, 0j)]),
    "loop accumulator": Case(_trap, [(0j, 1 + 0j, 1), (1 + 0j, -1 + 0j, 0), (3j, 0j, 9), (0j, -2 + 0j, 4)]),
    "loop shifts state": Case(_fibonacci, [(10, 8), (1, 0), (1e6, 144)]),
}
