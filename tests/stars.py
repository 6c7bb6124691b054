"""Holds a plain starfield, and the means to look at a part of the sky and find its stars."""

import numpy as np
from oracles.classic import pixel_centres

from fractal_addon import load

STARS = load(
    "starfield", sky_color=(0, 0, 0), glow_color=(0, 0, 0), twinkle=0, drift=(0, 0), color_spread=0, temperature=6500
)


def peaks(light):
    inner = light[1:-1, 1:-1]
    neighbours = [np.roll(light, (i, j), (0, 1))[1:-1, 1:-1] for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
    return np.argwhere((inner > np.max(neighbours, 0)) & (inner > 0.005)) + 1


def patch(direction, half_width, side):
    direction = np.array(direction, float) / np.linalg.norm(direction)
    right = np.cross(direction, (0.3, 0.8, 0.1))
    right /= np.linalg.norm(right)
    u, v = pixel_centres(side, side)
    return direction[:, None, None] + half_width * (
        right[:, None, None] * (2 * u - 1) + np.cross(right, direction)[:, None, None] * (2 * v - 1)
    )
