"""Holds the views that the count benchmarks time, and the plain loop that they are timed against."""

from typing import NamedTuple

import numpy as np

import fractal_addon

ESCAPE_RADIUS = 100.0


class Scene(NamedTuple):
    center: complex
    radius: float
    c: complex | None  # None for the Mandelbrot set
    iterations: int

    @property
    def recipe(self) -> fractal_addon.Recipe:
        view = {"center": self.center, "radius": self.radius, "iterations": self.iterations}
        recipe = fractal_addon.load("mandelbrot") if self.c is None else fractal_addon.load("julia", c=self.c)
        return recipe.replace(escape_radius=ESCAPE_RADIUS, **view)

    def start(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns z and c at each pixel."""
        axis = self.radius * (2 * (np.arange(side) + 0.5) / side - 1)
        plane = self.center + axis[None, :] - 1j * axis[:, None]
        return (np.zeros_like(plane), plane) if self.c is None else (plane, np.full_like(plane, self.c))


SCENES = {
    "julia": Scene(0j, 1.6, -0.8 + 0.156j, 200),
    "mandelbrot": Scene(-0.5 + 0j, 1.5, None, 1000),
    "seahorse": Scene(-0.743643887 + 0.131825904j, 1e-4, None, 2000),
    "spiral": Scene(0.3 + 0.2j, 0.8, 0.285 + 0.01j, 300),
    "siegel": Scene(-0.15 + 0.1j, 1.2, -0.391 - 0.587j, 500),
    "bulb": Scene(-0.12 + 0.8j, 0.25, None, 1000),
}
# These are places that other programs' galleries show.
PLACES = {
    "crown": Scene(-0.5503294068052128 - 0.6259345982965358j, 1.02e-7, None, 5000),
    "tiles": Scene(-0.7544994328281658 + 0.0571799725463834j, 2.235e-5, None, 5000),
    "interior": Scene(-0.746223962861 - 0.0959468433527j, 0.003725, None, 25_000),
}
# These other views have no goal.
OTHER_SCENES = {
    "elephants": Scene(0.2825 + 0.011j, 0.006, None, 1500),
    "rabbit": Scene(0.2 - 0.1j, 0.9, -0.123 + 0.745j, 400),
    "antenna": Scene(-1.7625 + 0.01j, 0.03, None, 800),
}


def plain(z: np.ndarray, c: np.ndarray, iterations: int) -> np.ndarray:
    z, steps = z.copy(), np.zeros(z.shape, int)
    for step in range(1, iterations + 1):
        live = steps == 0
        z[live] = z[live] ** 2 + c[live]
        steps[live & (abs(z) > ESCAPE_RADIUS)] = step
    return steps
