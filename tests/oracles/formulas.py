"""Iterates each formula for one point at a time, in real arithmetic or cmath, sharing nothing with the product."""

import cmath


def _squares(z):
    return z.real**2 - z.imag**2


def _ship(z, _):
    return complex(z.real**2 - z.imag**2, 2 * abs(z.real * z.imag))


def _tricorn(z, _):
    return complex(z.real**2 - z.imag**2, -2 * z.real * z.imag)


def _celtic(z, _):
    return complex(abs(z.real**2 - z.imag**2), 2 * z.real * z.imag)


# Each has the parameters that ask for it, and a function of z and the z before that gives the next z, less c.
FORMULAS = {
    "burning ship": ({"formula": "burning_ship"}, _ship),
    "cubic ship": ({"formula": "burning_ship", "power": 3}, lambda z, _: complex(abs(z.real), abs(z.imag)) ** 3),
    "tricorn": ({"formula": "tricorn"}, _tricorn),
    "celtic": ({"formula": "celtic"}, _celtic),
    "buffalo": ({"formula": "buffalo"}, lambda z, _: complex(abs(z.real**2 - z.imag**2), 2 * abs(z.real * z.imag))),
    "perpendicular": ({"formula": "perpendicular"}, lambda z, _: complex(_squares(z), -2 * abs(z.real) * z.imag)),
    "perpendicular ship": (
        {"formula": "perpendicular_ship"},
        lambda z, _: complex(_squares(z), -2 * z.real * abs(z.imag)),
    ),
    "perpendicular celtic": (
        {"formula": "perpendicular_celtic"},
        lambda z, _: complex(abs(_squares(z)), -2 * abs(z.real) * z.imag),
    ),
    "perpendicular buffalo": (
        {"formula": "perpendicular_buffalo"},
        lambda z, _: complex(abs(_squares(z)), -2 * z.real * abs(z.imag)),
    ),
    "phoenix": ({"formula": "phoenix", "feedback": (-0.4, 0.1)}, lambda z, before: z * z + (-0.4 + 0.1j) * before),
    "fractional": ({"power": 2.7}, lambda z, _: cmath.exp(2.7 * cmath.log(z)) if z else 0j),
}


def count(step, z, c, iterations, radius):
    before = 0j
    for done in range(1, iterations + 1):
        z, before = step(z, before) + c, z
        if abs(z) > radius:
            return done
    return 0


def newton(z, roots, iterations):
    """Returns the steps taken to come near a root, and which root."""
    for done in range(1, iterations + 1):
        z -= (z**roots - 1) / (roots * z ** (roots - 1))
        if abs(z**-roots - 1) <= 0.03:
            return done, round(cmath.phase(z) * roots / cmath.tau) % roots
    return 0, None
