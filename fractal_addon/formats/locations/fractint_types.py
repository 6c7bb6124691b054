"""Fractint's built-in fractal types. Some match one of our fractals, and the others are drawn as formulas."""

from collections.abc import Callable
from decimal import ROUND_DOWN, Decimal
from typing import Any, NamedTuple

from .view import MatchedFractal, refuse

USUAL_CORNERS, _MANDEL_CORNERS = "-2/2/-1.5/1.5", "-2.5/1.5/-1.5/1.5"


class FractalType(NamedTuple):
    """A Fractint type that matches one of our fractals, with its default `params` and `corners`.

    `shape` takes the entry's `params` in order, and returns the matching fractal.
    """

    shape: Callable[..., MatchedFractal]
    params: str = "0"
    corners: str = USUAL_CORNERS


def _mandelbrot(x: Decimal, y: Decimal, **values: Any) -> MatchedFractal:
    """Returns a Mandelbrot set with these values. The orbit's starting offset (x, y) must be zero."""
    if x or y:
        refuse("a Mandelbrot set whose orbit starts elsewhere (params)")
    return MatchedFractal("mandelbrot", values)


def _mandel(x: Decimal, y: Decimal) -> MatchedFractal:
    """Returns the quadratic Mandelbrot set, as a custom formula if the orbit's start is offset by (x, y)."""
    nudged = {"formula": "slider p1 = (0, 0); start z = c + p1; z^2 + c", "p1": (x, y)}
    return MatchedFractal("mandelbrot", nudged if x or y else {})


def _julia(x: Decimal, y: Decimal, **values: Any) -> MatchedFractal:
    return MatchedFractal("julia", {"c": (x, y), **values})


def _real_power(real: Decimal, imaginary: Decimal) -> Decimal:
    if imaginary:
        refuse("a complex power (params)")
    return real


def _phoenix(x: Decimal, y: Decimal, degree: Decimal) -> dict[str, Any]:
    """Returns the Phoenix formula's values for a feedback of x + iy, and raises InputError for an unusual degree."""
    if not -3 < degree < 2:  # Any degree in this range means the usual formula.
        refuse(f"a phoenix of degree {degree:.3g} (params), which is another formula")
    return {"formula": "phoenix", "feedback": (x, y)}


def _newton(degree: Decimal, by_root: bool) -> MatchedFractal:
    power = degree.to_integral_value(ROUND_DOWN) if degree >= 2 else 3
    return MatchedFractal("newton", {"power": power, "root_spread": int(by_root)})


def _complex_newton(degree: Decimal, imaginary: Decimal, x: Decimal, y: Decimal, by_root: bool) -> MatchedFractal:
    """Returns Newton's method for the roots of x + iy, which are the roots of 1, scaled and rotated.

    It raises InputError unless the degree is a whole number of 2 or more.
    """
    if _real_power(degree, imaginary) != degree.to_integral_value() or degree < 2:
        refuse(f"Newton's method of degree {degree:.3g} (params)")
    return _newton(degree, by_root)._replace(scale=_factor(x, y) ** (-1 / float(degree)))


def _lambda(x: Decimal, y: Decimal) -> MatchedFractal:
    """Returns the fractal of λz(1 - z), which is the usual Julia set in the plane of λ(1/2 - z)."""
    factor = _factor(x, y)
    return MatchedFractal("julia", {"c": factor / 2 - factor**2 / 4}, scale=-factor, shift=factor / 2)


def _factor(x: Decimal, y: Decimal) -> complex:
    """Returns x + iy, and raises InputError if it is too small or too large to scale the plane by."""
    if not 1e-9 < max(abs(x), abs(y)) < 1e9:
        refuse(f"this type with a constant of {x:.3g}, {y:.3g} (params)")
    return complex(x, y)


class FormulaType(NamedTuple):
    """A Fractint type that is drawn as a formula. A test of |z| against the bailout is appended to its `steps`."""

    steps: str
    params: str
    corners: str = "-4/4/-3/3"
    bailout: int = 64


FORMULA_TYPES = {
    "fn(z)+fn(pix)": FormulaType("z=pixel+p1, c=p2*fn2(pixel): z=fn1(z)+c", "0/0/1/0", "-3.6/3.6/-2.7/2.7"),
    "fn*z+z": FormulaType("z=pixel: z=p1*fn1(z)*z+p2*z", "1/0/1/0"),
    "fn+fn": FormulaType("z=pixel: z=p1*fn1(z)+p2*fn2(z)", "1/0/1/0"),
    "mandel(fn||fn)": FormulaType("z=pixel+p1: if(|z|<p2), z=fn1(z)+pixel, else, z=fn2(z)+pixel, endif", "0/0/0.5"),
    "manlam(fn||fn)": FormulaType("z=pixel+p1: if(|z|<p2), z=fn1(z)*pixel, else, z=fn2(z)*pixel, endif", "0/0/10"),
    "manfn+zsqrd": FormulaType("z=pixel+p1: z=fn1(z)+z*z+pixel", "0/0", _MANDEL_CORNERS, 4),
}
TYPES = {
    "mandel": FractalType(lambda x, y, *_: _mandel(x, y), corners=_MANDEL_CORNERS),
    "mandel4": FractalType(lambda x, y, *_: _mandelbrot(x, y, power=4)),
    "manzpower": FractalType(lambda x, y, a, b, _: _mandelbrot(x, y, power=_real_power(a, b)), "0/0/2"),
    "julia": FractalType(lambda x, y, *_: _julia(x, y), "0.3/0.6"),
    "julia4": FractalType(lambda x, y, *_: _julia(x, y, power=4), "0.6/0.55"),
    "julzpower": FractalType(lambda x, y, a, b, _: _julia(x, y, power=_real_power(a, b)), "0.3/0.6/2"),
    "lambda": FractalType(lambda x, y, *_: _lambda(x, y), "0.85/0.6", "-1.5/2.5/-1.5/1.5"),
    "burning-ship": FractalType(
        lambda x, y, degree, *_: _mandelbrot(x, y, formula="burning_ship", power=degree)._replace(mirrored=True),
        "0/0/2",
        "-2.5/1.5/-1.2/1.8",
    ),
    "phoenix": FractalType(
        lambda c, q, degree, *_: _julia(c, Decimal(0), **_phoenix(q, Decimal(0), degree)), "0.56667/-0.5"
    ),
    "phoenixcplx": FractalType(lambda x, y, *rest: _julia(x, y, **_phoenix(*rest)), "0.2/0/0.3"),
    "mandphoenixclx": FractalType(lambda x, y, *rest: _mandelbrot(x, y, **_phoenix(*rest)), "0/0/0.5", _MANDEL_CORNERS),
    "newton": FractalType(lambda degree, *_: _newton(degree, by_root=False), "3"),
    "newtbasin": FractalType(lambda degree, *_: _newton(degree, by_root=True), "3"),
    "complexnewton": FractalType(lambda a, b, x, y, _: _complex_newton(a, b, x, y, by_root=False), "3/0/1"),
    "complexbasin": FractalType(lambda a, b, x, y, _: _complex_newton(a, b, x, y, by_root=True), "3/0/1"),
}
