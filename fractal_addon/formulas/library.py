"""The built-in formulas, in the language that users type. A new one is an entry in BUILT_IN."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class BuiltIn(NamedTuple):
    """A built-in formula: its tooltip, its text, and a good view of each form."""

    help: str
    text: str
    # These parameters show each form well. The sidebar sets them when the formula is picked from its menu.
    mandelbrot: Mapping[str, Any]
    julia: Mapping[str, Any]


def _view(x: float, y: float, radius: float, **others: Any) -> dict[str, Any]:
    return {"center": (x, y), "radius": radius, **others}


_FOLD_REAL_PART = "abs(re(w)) + i*im(w) + c"

BUILT_IN = {
    "standard": BuiltIn(
        "z to the power, plus c", "z^power + c", _view(-0.7, 0, 1.4), _view(0, 0, 1.5, c=(-0.8, 0.156))
    ),
    "burning_ship": BuiltIn(
        "Both parts of z lose their sign first",
        "abs(z)^power + c",
        _view(-0.4, -0.5, 1.6),
        _view(0, 0, 1.7, c=(-0.85, -0.86)),
    ),
    "tricorn": BuiltIn(
        "z is mirrored in the real axis first",
        "conj(z)^power + c",
        _view(-0.3, 0, 1.8),
        _view(0, 0, 1.5, c=(-1.1, 0.1)),
    ),
    "celtic": BuiltIn(
        "The real part loses its sign after the power",
        f"w = z^power; {_FOLD_REAL_PART}",
        _view(-0.7, 0, 1.8),
        _view(0, 0, 1.7, c=(-0.862, 0.17)),
    ),
    "phoenix": BuiltIn(
        "Each step adds a share of the z before",
        "z^power + c + previous*feedback",
        _view(-0.5, 0, 1.3),
        _view(0, 0, 1.3, c=(0.5667, 0)),
    ),
    "buffalo": BuiltIn(
        "Both parts lose their sign after the power",
        "abs(z^power) + c",
        _view(-0.7, -0.6, 1.4),
        _view(0, 0, 2.1, c=(-1.845, -0.215)),
    ),
    "perpendicular": BuiltIn(
        "The real part loses its sign first, and the imaginary part changes its own",
        "(abs(re(z)) - i*im(z))^power + c",
        _view(-0.6, 0, 1.5),
        _view(0, 0, 1.5, c=(-0.8, 0.16)),
    ),
    "perpendicular_ship": BuiltIn(
        "The imaginary part turns negative first",
        "(re(z) - i*abs(im(z)))^power + c",
        _view(-0.5, 0, 1.6),
        _view(0, 0, 1.4, c=(0.134, -0.597)),
    ),
    "perpendicular_celtic": BuiltIn(
        "Perpendicular, and the real part loses its sign after the power too",
        f"w = (abs(re(z)) - i*im(z))^power; {_FOLD_REAL_PART}",
        _view(-0.7, 0, 1.6),
        _view(0, 0, 1.7, c=(-0.86, 0.17)),
    ),
    "perpendicular_buffalo": BuiltIn(
        "Perpendicular Ship, and the real part loses its sign after the power",
        f"w = (re(z) - i*abs(im(z)))^power; {_FOLD_REAL_PART}",
        _view(-0.7, 0, 1.6),
        _view(0, 0, 1.7, c=(-0.798, 0.04)),
    ),
    "magnet": BuiltIn(
        "From the physics of magnets. Points escape, or settle on 1",
        "escape |z| > escape_radius; converge |z - 1| < 0.005; ((z^2 + c - 1)/(2*z + c - 2))^2",
        _view(1.3, 0, 2.4),
        _view(-0.5, 0.8, 4.8, c=(1.2, 1.5)),
    ),
    "nova": BuiltIn(
        "Newton's method, with c added to each step",
        "start z = 1; newton(z^power - 1) + c",
        _view(-0.3, 0, 0.8, power=3, root_spread=0),
        _view(0, 0, 1.3, c=(-0.163, -0.36), power=3),
    ),
    "lambda": BuiltIn(
        "The logistic map, of populations that boom and crash",
        "start z = power^(1/(1 - power)); c*z*(1 - z^(power - 1))",
        _view(1, 0, 3),
        _view(0.5, 0, 1.15, c=(0.85, 0.6)),
    ),
    "sine": BuiltIn(
        "c times the sine of z. It repeats along the real axis",
        "start z = pi/2; c*sin(z)",
        _view(0, 0, 3.4),
        _view(0, 0, 3.2, c=(1, 0.2)),
    ),
    "exponential": BuiltIn(
        "c times e to the z. Its points escape along feathers",
        "escape re(z) > 50; c*exp(z)",
        _view(0.46, 0, 0.11),
        _view(2.6, 0, 2.2, c=(0.39, 0)),
    ),
    "barnsley": BuiltIn(
        "Two straight maps, chosen by the side that z is on. It draws crystals",
        "start z = c; escape |z| > 2; (z - 1)*c if re(z) >= 0 else (z + 1)*c",
        _view(0, 0, 1.7),
        _view(0, 0, 2, c=(-1.02, -0.648)),
    ),
}
