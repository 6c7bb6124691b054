"""Any polynomial goes deep. The oracle iterates each pixel in Decimals, from the formula written out by parts."""

import cmath
import dataclasses
import decimal
import functools
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pytest

from fractal_addon import InputError
from fractal_addon.backends.arrays import Stop
from fractal_addon.baker.deep import orbits, perturbation
from fractal_addon.baker.deep.perturbation import Perturbation
from fractal_addon.baker.deep.view import DeepStatistic, DeepView
from fractal_addon.graph import Bool, Complex, Real
from fractal_addon.graph.maths import (
    atan2,
    conjugate,
    dot,
    exp,
    floor,
    fold,
    length,
    reciprocal,
    select,
    sin,
    sqrt,
)
from fractal_addon.graph.polynomials import is_polynomial

Z, PIXEL = Complex.input("z"), Complex.input("pixel")
ESCAPE_RADIUS = 100
OFF_CENTRE = Decimal("0.6"), Decimal("-0.5")  # in pictures, so that the reference escapes before many points do
PLACES = (np.random.default_rng(1).random((40, 2)) - 0.5) @ [1, 1j] - complex(*OFF_CENTRE)
HALF, ROOT_THIRD = Decimal("0.5"), decimal.Context(prec=900).sqrt(decimal.Context(prec=900).divide(1, 3))


class Case(NamedTuple):
    graph: Any  # of z and c
    by_parts: Any  # of x, y and c's parts a, b
    misiurewicz: tuple[complex, int]  # a rough c whose orbit lands on a fixed point, and the steps to it
    start: Decimal = Decimal(0)  # real, and a critical point where there are minibrots to find


def square(x, y, a, b):
    return x * x - y * y + a, 2 * x * y + b


def cube(x, y, a, b):
    return x * (x * x - 3 * y * y) + a, y * (3 * x * x - y * y) + b


CASES = {
    "z^2+z+c": Case(
        lambda z, c: z * z + z + c, lambda x, y, a, b: square(x, y, a + x, b + y), (-0.3511 + 0.9563j, 4), -HALF
    ),
    "z^2+z+c from 0": Case(
        lambda z, c: z * z + z + c, lambda x, y, a, b: square(x, y, a + x, b + y), (-0.0867 + 0.6145j, 4)
    ),
    "z^3-z+c": Case(
        lambda z, c: z**3 - z + c, lambda x, y, a, b: cube(x, y, a - x, b - y), (1.0944 - 0.5178j, 4), ROOT_THIRD
    ),
    "logistic": Case(
        lambda z, c: c * z * (1 - z),
        lambda x, y, a, b: (
            a * (x - x * x + y * y) - b * y * (1 - 2 * x),
            b * (x - x * x + y * y) + a * y * (1 - 2 * x),
        ),
        (-0.1072 + 1.2655j, 4),
        HALF,
    ),
    "z^2+c^2": Case(
        lambda z, c: z * z + c * c, lambda x, y, a, b: square(x, y, *square(a, b, 0, 0)), (0.6559 - 0.7289j, 4)
    ),
    "tricorn": Case(lambda z, c: conjugate(z) ** 2 + c, lambda x, y, a, b: square(x, -y, a, b), (0.7718 + 1.3369j, 3)),
    "celtic": Case(
        lambda z, c: Complex.join(abs((z * z).x), (z * z).y) + c,
        lambda x, y, a, b: (abs(x * x - y * y) + a, 2 * x * y + b),
        (-1.311 - 0.4705j, 3),
    ),
    "buffalo": Case(
        lambda z, c: fold(z * z) + c,
        lambda x, y, a, b: (abs(x * x - y * y) + a, abs(2 * x * y) + b),
        (-0.7284 - 1.7314j, 4),
    ),
    "perpendicular": Case(
        lambda z, c: Complex.join(abs(z.x), -z.y) ** 2 + c,
        lambda x, y, a, b: square(abs(x), -y, a, b),
        (0.3127 + 1.1159j, 3),
    ),
    "by parts": Case(
        lambda z, c: Complex.join(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c, square, (-0.1011 + 0.9563j, 4)
    ),
    "ship by parts": Case(
        lambda z, c: Complex.join(z.x * z.x - z.y * z.y + c.x, -2 * abs(z.x * z.y) + c.y),
        lambda x, y, a, b: (x * x - y * y + a, b - 2 * abs(x * y)),
        (1 + 1.7321j, 2),
    ),
    "fold(z)^2-fold(z)+c": Case(
        lambda z, c: fold(z) ** 2 - fold(z) + c,
        lambda x, y, a, b: square(abs(x), abs(y), a - abs(x), b - abs(y)),
        (1.604 - 1.1735j, 3),
        HALF,
    ),
    "z^2+k|z|^2+c": Case(
        lambda z, c: z * z * 1.1 + Complex.join(dot(z, z) * 0.1, 0) + c,
        lambda x, y, a, b: ((12 * x * x - 10 * y * y) / 10 + a, 22 * x * y / 10 + b),
        (-0.0745 + 0.9001j, 4),
    ),
    "conj(z)^2+iz+c": Case(
        lambda z, c: conjugate(z) ** 2 + z * 1j + c,
        lambda x, y, a, b: square(x, -y, a - y, b + x),
        (-2.0607 + 0.5j, 5),
    ),
}


def working_digits(depth, is_julia):
    """A Julia set's first step may square the differences between its pixels."""
    return depth * (2 if is_julia else 1) + 80


def orbit(case, z, c, count):
    points = [z]
    while len(points) <= count and points[-1][0] ** 2 + points[-1][1] ** 2 <= ESCAPE_RADIUS**2:
        points.append(case.by_parts(*points[-1], *c))
    return points


def after(case, z, c, count):
    return orbit(case, z, c, count)[-1]


def minus(a, b):
    return a[0] - b[0], a[1] - b[1]


def size(point):
    return abs(point[0]) + abs(point[1])


def jacobian(function, x, y):
    nudge, here = Decimal(10) ** -(decimal.getcontext().prec // 2), function((x, y))
    return [part / nudge for moved in ((x + nudge, y), (x, y + nudge)) for part in minus(function(moved), here)]


def solved(miss, guess, within=1):
    """Solves by Newton's method, and returns None if that strays."""
    x, y = guess
    for _ in range(30):
        (u, v), (p, r, q, s) = miss((x, y)), jacobian(miss, x, y)
        change = (s * u - q * v) / (p * s - q * r), (p * v - r * u) / (p * s - q * r)
        x, y = minus((x, y), change)
        if size(minus((x, y), guess)) > within:
            return None
        if size(change) < Decimal(10) ** (30 - decimal.getcontext().prec):
            return x, y
    return None


def misiurewicz(case):
    (guess, delay), z = case.misiurewicz, (case.start, 0)
    return solved(
        lambda c: minus(after(case, z, c, delay + 1), after(case, z, c, delay)),
        (Decimal(guess.real), Decimal(guess.imag)),
    )


def returning(case, near, distance, target, along=(1, 1), most=2000):
    """Returns a c about this far from another, whose orbit reaches `target` exactly, and the steps that it takes."""
    z, random = (case.start, 0), np.random.default_rng(1)
    for _ in range(200):
        guess = tuple(
            part + distance * Decimal(random.normal()) * share for part, share in zip(near, along, strict=True)
        )
        misses = [size(minus(point, target)) for point in orbit(case, z, guess, most)]
        steps = min(range(len(misses) // 2, len(misses)), key=misses.__getitem__)
        if misses[steps] < 0.4 and (
            c := solved(lambda c, steps=steps: minus(after(case, z, c, steps), target), guess, 3 * distance)
        ):
            return c, steps
    raise AssertionError("No such c was found.")


def steepness(function, point):
    return max(map(abs, jacobian(function, *point)))


def view_of(case, c, middle, width, count):
    """Returns a view of a Julia set if `c` is given, and otherwise of a Mandelbrot set."""
    zoom = -width.adjusted()
    radius = float(width.scaleb(zoom))
    span = 2 * Decimal(radius).scaleb(-zoom)
    return DeepView(
        start=PIXEL if c else Complex.input("first"),
        step=case.graph(Z, Complex.input("c") if c else PIXEL),
        inputs={"first": (Decimal(case.start), Decimal(0)), "tint": (1.0, 0.5, 0.0)} | ({"c": c} if c else {}),
        center=(middle[0] + span * OFF_CENTRE[0], middle[1] + span * OFF_CENTRE[1]),
        radius=radius,
        zoom=zoom,
        rotation=0,
        flip=False,
        count=count,
        escape_radius=ESCAPE_RADIUS,
        axes={},
        statistics={},
    )


@functools.cache
def located(name, place, form, digits):
    """Returns a view about this deep, at a Misiurewicz point or of a minibrot near one, or in its Julia set."""
    case, is_julia = CASES[name], form == "julia"
    z = (Decimal(case.start), Decimal(0))
    with decimal.localcontext(prec=working_digits(digits, is_julia)):
        c = misiurewicz(case)
        if place == "misiurewicz":
            return view_of(case, c if is_julia else None, z if is_julia else c, Decimal(10) ** -digits, 30 * digits)
        c, period = returning(case, c, Decimal(10) ** -(digits if is_julia else digits // 2), z)
        # The small Julia set about the critical point is as wide as one period magnifies the next z's difference.
        width = 1 / steepness(lambda w: after(case, w, c, period - 1), after(case, z, c, 1))
        if is_julia:
            return view_of(case, c, z, 2 * width, 20 * period)
        width /= steepness(lambda c: after(case, z, c, period), c)
        return view_of(case, None, c, 2 * width, 20 * period)


def direct_counts(case, view, places):
    counts = []
    with decimal.localcontext(prec=working_digits(view.zoom, "c" in view.inputs)):
        span = 2 * Decimal(view.radius).scaleb(-view.zoom)
        for place in places:
            pixel = view.center[0] + span * Decimal(place.real), view.center[1] + span * Decimal(place.imag)
            z, c = (pixel, view.inputs["c"]) if "c" in view.inputs else (view.inputs["first"], pixel)
            points = orbit(case, (+z[0], +z[1]), (+c[0], +c[1]), view.count)
            counts.append(len(points) - 1 if points[-1][0] ** 2 + points[-1][1] ** 2 > ESCAPE_RADIUS**2 else 0)
    return counts


def followed(view, places=PLACES, reach=2, skipping=True):
    return Perturbation(view, reach, Stop(), skipping).over([places])[0]


def counts_of(found):
    return (found["steps"] * found["escaped"]).astype(int).tolist()


def assert_counts_are_right(case, view, places=PLACES, reach=2):
    expected = direct_counts(case, view, places)
    assert len(set(expected)) > 5
    wrong = np.flatnonzero(np.not_equal(counts_of(followed(view, places, reach)), expected))
    assert len(wrong) <= len(places) / 20
    for index in wrong:  # Only chaos excuses one: the true count must change within float64's reach of the place.
        assert set(direct_counts(case, view, places[index] + 1e-13 * 1j ** np.arange(4))) != {expected[index]}


WITH_MINIBROTS = [name for name in CASES if name not in ("z^2+z+c from 0", "conj(z)^2+iz+c")]
FORMS = ["mandelbrot", "julia"]


@pytest.mark.parametrize("digits", [20, 50])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", CASES)
def test_counts_at_a_misiurewicz_point(name, form, digits):
    assert_counts_are_right(CASES[name], located(name, "misiurewicz", form, digits))


@pytest.mark.parametrize(("form", "digits"), [("mandelbrot", 20), ("mandelbrot", 50), ("julia", 20)])
@pytest.mark.parametrize("name", WITH_MINIBROTS)
def test_counts_near_a_minibrot(name, form, digits):
    view = located(name, "minibrot", form, digits)
    assert view.zoom > 0.8 * digits
    assert_counts_are_right(CASES[name], view)


@pytest.mark.parametrize(
    ("name", "place", "form"),
    [
        ("logistic", "minibrot", "mandelbrot"),
        ("perpendicular", "misiurewicz", "julia"),
        ("z^2+z+c", "misiurewicz", "mandelbrot"),
    ],
)
def test_counts_past_the_range_of_float64(name, place, form):
    view = located(name, place, form, 330)
    assert view.zoom > 310
    assert_counts_are_right(CASES[name], view, PLACES[:12])


@pytest.mark.parametrize("name", ["z^2+z+c", "logistic", "celtic"])
def test_counts_in_a_deeper_small_julia_set(name):
    assert_counts_are_right(CASES[name], located(name, "minibrot", "julia", 50))


@pytest.mark.parametrize("name", ["z^3-z+c", "tricorn"])
def test_counts_a_thousand_pictures_from_the_centre(name):
    places = PLACES * np.geomspace(1, 600, len(PLACES))
    assert_counts_are_right(CASES[name], located(name, "minibrot", "mandelbrot", 50), places, reach=1000)


@functools.cache
def through_the_critical_point():
    """The orbit of 0 under z^2+z+c hits -1/2, which is neither its start nor the origin."""
    case = CASES["z^2+z+c from 0"]
    with decimal.localcontext(prec=200):
        c, steps = returning(case, (Decimal("-2.2"), 0), Decimal("1e-8"), (-HALF, 0), along=(1, 0), most=90)
        width = 1000 / steepness(lambda c: after(case, (0, 0), c, steps), c) ** 2
        return case, view_of(case, None, c, width, 600)


def test_an_orbit_that_passes_through_a_critical_point():
    assert_counts_are_right(*through_the_critical_point())


def test_a_julia_set_at_the_second_critical_point():
    """z^3-z is odd, so the picture for -c about the other critical point is the same one, turned."""
    case, view = CASES["z^3-z+c"], located("z^3-z+c", "minibrot", "julia", 20)
    center, c = (tuple(part.copy_negate() for part in point) for point in (view.center, view.inputs["c"]))
    assert_counts_are_right(case, dataclasses.replace(view, center=center, inputs={"c": c}))


@pytest.mark.parametrize("name", ["z^2+z+c", "z^3-z+c", "logistic"])
def test_rebasing_on_the_origin_would_not_do(name, monkeypatch):
    """This control shows that the minibrot views do test the critical points."""
    view = located(name, "minibrot", "mandelbrot", 50)
    right = counts_of(followed(view))
    monkeypatch.setattr(orbits.CriticalPoints, "located", lambda *_: [(0, 0)])
    assert np.not_equal(counts_of(followed(view)), right).mean() > 0.25


def off_the_origin():
    """Returns a small Julia set of z^2+k|z|^2+c, moved by 1. No critical point is known to rebase on."""
    case, view = CASES["z^2+k|z|^2+c"], located("z^2+k|z|^2+c", "minibrot", "julia", 20)
    center = decimal.Context(prec=200).add(view.center[0], 1), view.center[1]
    return case, view, dataclasses.replace(view, step=case.graph(Z - 1, Complex.input("c")) + 1, center=center)


def test_a_glitched_point_gets_its_own_reference(monkeypatch):
    case, view, moved = off_the_origin()
    monkeypatch.setattr(perturbation, "_MOST_GLITCHED", 1)
    expected = direct_counts(case, view, PLACES)
    assert len(set(expected)) > 5
    assert counts_of(followed(moved)) == expected
    monkeypatch.setattr(orbits, "add_rounding", lambda *_: None)
    monkeypatch.setattr(Perturbation, "_is_unreliable", lambda *_: False)
    assert counts_of(followed(moved)) != expected


def test_a_view_with_too_many_glitches_is_refused(monkeypatch):
    monkeypatch.setattr(perturbation, "_MOST_GLITCHED", 0.02)
    with pytest.raises(InputError, match="rounding would spoil it"):
        followed(off_the_origin()[2])


def test_a_view_that_rounding_pushes_off_a_line_is_refused():
    """The antenna of z^2+|z|^2/2+c, turned off the real axis. Orbits spread along it far faster than across it."""
    turn = 0.6 + 0.8j
    view = dataclasses.replace(
        located("tricorn", "misiurewicz", "mandelbrot", 50),
        step=Z * Z * turn.conjugate() + Complex.of(turn) * (dot(Z, Z) * 0.5) + PIXEL,
        center=(Decimal("-0.792"), Decimal("-1.056")),
    )
    with pytest.raises(InputError, match="rounding would spoil it"):
        followed(view)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["z^3-z+c", "logistic", "celtic", "perpendicular", "z^2+k|z|^2+c"])
def test_skipping_changes_nothing_and_saves_steps(name, form, monkeypatch):
    view = detailed(located(name, "misiurewicz", form, 50))
    steps, advance = [], orbits.Orbits._advance
    monkeypatch.setattr(orbits.Orbits, "_advance", lambda *given: (steps.append(1), advance(*given)))
    skipped, fewer = followed(view), len(steps)
    stepped = followed(view, skipping=False)
    assert fewer < 0.7 * (len(steps) - fewer)
    assert counts_of(skipped) == counts_of(stepped)
    for result, values in stepped.items():
        assert skipped[result] == pytest.approx(values, rel=1e-5), result


def detailed(view):
    statistics = {
        "nearest": DeepStatistic(1e3, length(Z - Complex.input("trap")), is_sum=False),
        "waves": DeepStatistic(1, sin(atan2(Z.y, Z.x) * 3) + PIXEL.x, is_sum=True),
    }
    return dataclasses.replace(
        view,
        inputs={**view.inputs, "trap": (Decimal("0.3"), Decimal("0.2"))},
        axes={"z_dx": 1, "z_dy": 1j},
        statistics=statistics,
        keeps_z_before=True,
    )


def plain_orbit(case, view, place):
    """Returns the pixel at a place and its orbit, in floats."""
    pixel = complex(*view.center) + place * cmath.rect(2 * view.radius * 10.0**-view.zoom, -view.rotation)
    z, c = (pixel, complex(*view.inputs["c"])) if "c" in view.inputs else (complex(case.start), pixel)
    return pixel, [complex(*point) for point in orbit(case, (z.real, z.imag), (c.real, c.imag), view.count)]


@pytest.mark.parametrize("is_floatexp", [False, True])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", CASES)
def test_a_shallow_view_equals_the_plain_loop(name, form, is_floatexp, monkeypatch):
    monkeypatch.setattr(orbits, "_MOST_FLOAT64_DIGITS", -99 if is_floatexp else 280)
    case, nudge = CASES[name], 1e-7
    view = detailed(
        dataclasses.replace(located(name, "misiurewicz", form, 20), zoom=0, radius=1, rotation=0.4, count=6)
    )
    found = followed(view)
    assert 0 < found["escaped"].sum() < len(PLACES) or len(set(found["steps"])) > 1
    for index, place in enumerate(PLACES):
        pixel, points = plain_orbit(case, view, place)
        expected = {
            "steps": len(points) - 1,
            "escaped": abs(points[-1]) > ESCAPE_RADIUS,
            "z": points[-1],
            "z_before": points[-2],
            "nearest": min(abs(z - (0.3 + 0.2j)) for z in points[1:]),
            "waves": 1 + sum(np.sin(cmath.phase(z) * 3) + pixel.real for z in points[1:]),
        }
        for axis, along in view.axes.items():
            ahead, behind = (plain_orbit(case, view, place + along * step)[1][-1] for step in (nudge, -nudge))
            expected[axis] = (ahead - behind) / (2 * nudge)
        assert {result: values[index].item() for result, values in found.items()} == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", ["z^3-z+c", "logistic", "celtic", "z^2+k|z|^2+c"])
def test_tiles_and_threads_change_no_bit(name):
    view = detailed(located(name, "minibrot", "mandelbrot", 20))
    deep = Perturbation(dataclasses.replace(view, count=view.count // 4), 2, Stop())
    places = (np.random.default_rng(2).random((17_000, 2)) - 1) @ [1, -1j]  # numpy treats long arrays differently
    (whole,) = deep.over([places])
    with ThreadPoolExecutor(2) as pool:
        tiles = list(pool.map(lambda tile: deep.over([tile])[0], np.split(places[:100], [1, 8])))
    for result, values in whole.items():
        assert np.array_equal(np.concatenate([tile[result] for tile in tiles]), values[:100]), result


def test_constants_keep_their_decimal_digits():
    """0.1 is a tenth, an input keeps every digit through a product, and other ops give the float that they print."""
    view, case = located("by parts", "misiurewicz", "mandelbrot", 50), CASES["by parts"]
    k, big = Complex.input("k"), decimal.Context(prec=400)
    shift = big.add(big.multiply(ROOT_THIRD, ROOT_THIRD.scaleb(1, big)), Decimal("0.1") + Decimal("1.4142135623730951"))
    moved = dataclasses.replace(
        view,
        step=Z * Z + PIXEL + k * k * 10 + 0.1 + Complex.join(select(Bool.input("on"), sqrt(Real.input("two")), 0), 0),
        inputs={**view.inputs, "k": (ROOT_THIRD, Decimal(0)), "two": 2, "on": True},
        center=(big.subtract(view.center[0], shift), view.center[1]),
    )
    assert counts_of(followed(moved)) == direct_counts(case, view, PLACES)


def test_the_first_z_may_be_a_polynomial_in_the_pixel():
    view, case = located("celtic", "minibrot", "mandelbrot", 20), CASES["celtic"]
    ahead = dataclasses.replace(view, start=case.graph(PIXEL, PIXEL), count=view.count - 2)
    assert counts_of(followed(ahead)) == [count and count - 2 for count in direct_counts(case, view, PLACES)]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        *((case.graph(Z, PIXEL), True) for case in CASES.values()),
        (Z * Z * exp(Real.input("k")) + reciprocal(Complex.input("c")), True),
        (Z * Z + reciprocal(PIXEL), False),
        (Z * sin(Z.x), False),
        (Z * Z + floor(Z), False),
        (Z * (Z.x / 3), False),
        (select(Z.x < 0, Z * Z, Z), False),
    ],
)
def test_is_polynomial(step, expected):
    assert is_polynomial([step, PIXEL], ("z", "pixel")) == expected


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (reciprocal(Z) + PIXEL, "Only a polynomial"),
        (Z * Z + Complex.input("previous"), "reads 'previous'"),
        (Z**100 + PIXEL, "power above 64"),
        (Z * Z * exp(Real.of(1000)), "too large"),
    ],
)
def test_a_step_that_cannot_go_deep_says_why(step, message):
    with pytest.raises(InputError, match=message):
        followed(dataclasses.replace(located("tricorn", "misiurewicz", "mandelbrot", 20), step=step))


@pytest.mark.parametrize("is_floatexp", [False, True])
@pytest.mark.parametrize(
    ("graph", "plain"),
    [
        (PIXEL, lambda z, c: c),
        (Complex.of(0.5), lambda z, c: 0.5),
        (Z, lambda z, c: z),
        (Z * 3 + PIXEL, lambda z, c: z * 3 + c),
        (conjugate(Z) * PIXEL * 3, lambda z, c: z.conjugate() * c * 3),
        ((Z - 0.5) ** 3 + PIXEL, lambda z, c: (z - 0.5) ** 3 + c),
        (Z**9 - Z * PIXEL + 0.3, lambda z, c: z**9 - z * c + 0.3),
        (Z**3 * 1e-30 + Z * Z + conjugate(PIXEL), lambda z, c: z * z + c.conjugate()),
        (Z * Z + fold(PIXEL), lambda z, c: z * z + folded(c)),
        (fold(fold(Z) ** 3 - PIXEL) - 1, lambda z, c: folded(folded(z) ** 3 - c) - 1),
        (Z * abs(Z.x) + PIXEL, lambda z, c: z * abs(z.real) + c),
        (Complex.join(Z.x, -abs(Z.y)) ** 5 + PIXEL, lambda z, c: complex(z.real, -abs(z.imag)) ** 5 + c),
    ],
)
def test_steps_of_unusual_shape(graph, plain, is_floatexp, monkeypatch):
    monkeypatch.setattr(orbits, "_MOST_FLOAT64_DIGITS", -99 if is_floatexp else 280)
    view = detailed(located("tricorn", "misiurewicz", "mandelbrot", 20))
    view = dataclasses.replace(view, start=PIXEL, step=graph, zoom=0, radius=1, count=14)
    found = followed(view)
    for index, pixel in enumerate((complex(*view.center) + 2 * PLACES).tolist()):
        z, steps = pixel, 0
        while steps < view.count and abs(z) <= ESCAPE_RADIUS:
            z, steps = plain(z, pixel), steps + 1
        assert (found["steps"][index], found["z"][index]) == (steps, pytest.approx(z))


def folded(z):
    return complex(abs(z.real), abs(z.imag))
