"""Holds deep locations, and direct iteration in big numbers to check them by.

That takes minutes, so its counts are stored. Running this file writes them again.
"""

import decimal
import functools
import json
import math
from decimal import Decimal
from pathlib import Path
from unittest import mock

import numpy as np
from comparing import rms_error

from fractal_addon import bake, load
from fractal_addon.baker.image import orbits

STORED_COUNTS, SIZE = Path(__file__).parent / "oracles/deep_counts.json", (48, 36)
SEAHORSE_24 = ("-0.7436438870371587047521915061147707", "0.131825904205311970493132056385139")
MINIBROT_50 = (
    "-0.049470029063104093751692226727353630118745712488224879318104940232642194772686903427991549974759419",
    "-0.674787575844675364011392053130597656334770706822403480697999794790994198345484511151420849954031030",
)


def step(x, y, a, b, power, folds, shift=lambda product: product):
    if folds:
        x, y = abs(x), abs(y)
    real, imaginary = x, y
    for _ in range(power - 1):
        real, imaginary = shift(real * x - imaginary * y), shift(real * y + imaginary * x)
    return real + a, imaginary + b


def direct_count(recipe, size, row, column):
    """Returns a pixel's count, iterated in fixed point with no reference orbit."""
    values = recipe.parameters
    power, folds = values["power"], values["formula"] == "burning_ship"
    bits = int(values["zoom"] * 3.33) + 200
    with decimal.localcontext(prec=bits):
        pixel = 2 * Decimal(values["radius"]) * Decimal(10) ** -Decimal(values["zoom"]) / min(size)
        offset = complex(column + 0.5 - size[0] / 2, size[1] / 2 - row - 0.5) * np.exp(
            -1j * np.radians(values["rotation"])
        )
        point = [
            int((centre + pixel * Decimal(part)) * 2**bits)
            for centre, part in zip(values["center"], (offset.real, offset.imag), strict=True)
        ]
        (x, y), (a, b) = (point, (int(part * 2**bits) for part in values["c"])) if "c" in values else ((0, 0), point)
    limit = int(values["escape_radius"] ** 2) << 40
    for count in range(1, values["iterations"] + 1):
        x, y = step(x, y, a, b, power, folds, lambda product: product >> bits)
        if (x >> bits - 20) ** 2 + (y >> bits - 20) ** 2 > limit:
            return count
    return 0


def errors_of_leeway(recipe, side):
    """Returns how far a colour bake is from the exact one, and how far a tenth of a pixel moves the exact one."""
    quick = bake(recipe, (side, side), samples=1)
    with mock.patch.object(orbits, "ColorTolerance", return_value=None):
        exact, moved = (bake(recipe.replace(pan=(each / side, 0)), (side, side), samples=1) for each in (0, 0.1))
    return [rms_error(each, exact) for each in (quick, moved)]


def zoom(first=16, doublings=1, pattern="mandelbrot", **changes):
    """Returns a zoom of one doubling a second, which eases and turns."""
    recipe = load(pattern, **{"center": SEAHORSE_24, "iterations": 9000} | changes)
    last = first + doublings * math.log10(2)
    keys = [(0, first), (doublings * 0.3, first + (last - first) * 0.6), (doublings, last)]
    return recipe.animate(zoom=keys, rotation=[(0, 20), (doublings, -50)])


def sampled_pixels(recipe):
    chosen = np.random.RandomState(1).choice(SIZE[0] * SIZE[1], 100 if recipe.parameters["zoom"] >= 50 else 200, False)
    return np.divmod(chosen, SIZE[0])


def direct_counts(recipe):
    return [direct_count(recipe, SIZE, *pixel) for pixel in np.transpose(sampled_pixels(recipe)).tolist()]


def preperiodic(guess, delay, period, power=2, folds=False, c=None, digits=1050):
    """Returns a point whose orbit lands on a cycle, to any precision. Such points have detail at every depth."""

    def miss(x, y):
        (u, v), (a, b) = ((x, y), map(Decimal, c)) if c else ((0, 0), (x, y))
        orbit = [(u, v)]
        for _ in range(delay + period):
            orbit.append(step(*orbit[-1], a, b, power, folds))
        return [late - early for late, early in zip(orbit[-1], orbit[delay], strict=True)]

    with decimal.localcontext(prec=2 * digits):
        x, y, nudge = Decimal(guess.real), Decimal(guess.imag), Decimal(10) ** -digits
        for _ in range(24):
            here = miss(x, y)
            (p, r), (q, s) = (
                [(new - old) / nudge for new, old in zip(moved, here, strict=True)]
                for moved in (miss(x + nudge, y), miss(x, y + nudge))
            )
            determinant = p * s - q * r
            x, y = x - (s * here[0] - q * here[1]) / determinant, y - (p * here[1] - r * here[0]) / determinant
        return round(x, digits), round(y, digits)


@functools.cache
def views():
    c = ("-0.8", "0.156")
    ship = preperiodic(0.8 - 1.4j, 3, 1, folds=True)
    return {
        "mandelbrot 1e14": load("mandelbrot", center=SEAHORSE_24, zoom=14, iterations=9000, rotation=30),
        "mandelbrot 1e24": load("mandelbrot", center=SEAHORSE_24, zoom=24, radius=1.5, iterations=20_000),
        "mandelbrot 1e50": load("mandelbrot", center=MINIBROT_50, zoom=50, radius=2, iterations=263_010),
        "mandelbrot 1e1000": load(
            "mandelbrot", center=preperiodic(-0.1011 + 0.9563j, 4, 1), zoom=1000, iterations=10_000
        ),
        "cubic 1e1000": load(
            "mandelbrot", power=3, center=preperiodic(0.34 + 1.27j, 2, 1, 3), zoom=1000, iterations=5000
        ),
        "julia 1e40": load("julia", c=c, center=preperiodic(0.3 + 0.1j, 2, 3, c=c), zoom=40, iterations=3000),
        "julia 1e1000": load("julia", c=c, center=preperiodic(1.5 + 0j, 0, 1, c=c), zoom=1000, iterations=3000),
        "quintic julia 1e1000": load(
            "julia", c=c, power=5, center=preperiodic(1.1 + 0j, 0, 1, 5, c=c), zoom=1000, iterations=3000
        ),
        "ship 1e30": load("mandelbrot", formula="burning_ship", center=ship, zoom=30, iterations=1000),
        "ship 1e1000": load("mandelbrot", formula="burning_ship", center=ship, zoom=1000, iterations=6000),
    }


if __name__ == "__main__":
    lines = [f'  "{name}": {json.dumps(direct_counts(recipe))}' for name, recipe in views().items()]
    STORED_COUNTS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
