"""Draws the three classic pictures, in plain float64 numpy: slow, obvious, independent of the product.

Every function takes arrays u, v (0..1, v upward) and returns display (sRGB-encoded) RGB in 0..1.
"""

import itertools

import numpy as np


def pixel_centres(width, height):
    """Returns the u and v of each pixel's centre. Row 0 is the top row, as in a PNG."""
    return np.meshgrid((np.arange(width) + 0.5) / width, 1 - (np.arange(height) + 0.5) / height)


def offsets(width, height):
    """Returns each pixel's offset from the middle, in halves of the height, with up as i."""
    u, v = pixel_centres(width, height)
    return (2 * u - 1) * (width / height) + 1j * (2 * v - 1)


def turn(degrees):
    return np.exp(1j * np.radians(degrees))


def saturate(x):
    return np.clip(x, 0.0, 1.0)


def escape(z, c, iterations, radius, power=2):
    """Returns the steps done when |z| first exceeds radius (0 if it never does), and z at that moment or at the end."""
    z, c = (np.array(a, complex) for a in np.broadcast_arrays(z, c))
    steps = np.zeros(z.shape, int)
    for step in range(1, iterations + 1):
        live = steps == 0
        z[live] = z[live] ** power + c[live]
        steps[live & (abs(z) > radius)] = step
    return steps, z


def julia(u, v, time=0.0, c=-0.8 + 0.156j, scale=1.6, iterations=200):
    steps, z = escape(scale * ((1 - 2 * u) + 1j * (1 - 2 * v)), c, iterations, 100)
    green = np.full(u.shape, (np.sin(5 * time) + 1) / 2)
    blue = np.full(u.shape, (np.cos(2.5 * time) + 1) / 2)
    return np.stack([saturate(abs(z)), green, blue], -1) * (steps == 0)[..., None]


def wheel(index, palette):
    """Looks up whole numbers of either sign in the cyclic palette A, B or C."""
    wrapped = (index.astype(np.int64) * 8) % 2**32
    rise = wrapped % 255
    leg = np.minimum(wrapped // 255, 2)
    order = {"A": (1, 2, 0), "B": (2, 0, 1), "C": (0, 2, 1)}[palette]
    fading, rising = np.array(order)[leg], np.array(order)[(leg + 1) % 3]
    channel = np.arange(3)
    return (
        (channel == fading[..., None]) * (255 - rise)[..., None] + (channel == rising[..., None]) * rise[..., None]
    ) / 255


def multibrot(u, v, power=2, palette="A", by="real", centre=0j, radius=2.0, c=None):
    """`by` is "real" (the real part at escape) or "steps". Giving c makes it the Julia variant."""
    point = centre + radius * ((2 * u - 1) + 1j * (2 * v - 1))
    steps, z = escape(0j, point, 23, 2, power) if c is None else escape(point, c, 23, 2, power)
    escaped = steps > 0
    if c is not None:
        at_once = abs(point) > 2
        steps, z, escaped = np.where(at_once, 0, steps), np.where(at_once, point, z), escaped | at_once
    index = np.trunc(z.real) * (10 - power) if by == "real" else steps
    return wheel(index, palette) * escaped[..., None]


def star_layer(u, v, time, cell_random, cells, power, colour, radius):
    """cell_random(i, j) gives two numbers in (0, 1) for the cell whose integer corner is (i, j)."""
    x, y = u * cells, v * cells
    total = np.zeros(u.shape)
    for di, dj in itertools.product((-1, 0, 1), repeat=2):  # neighbours too, so that no star is cut
        i, j = np.floor(x) + di, np.floor(y) + dj
        a, b = cell_random(i, j)
        light = saturate(radius * saturate(a / b) - np.hypot(i + a - x, j + b - y)) ** power
        total += light * saturate(b / a) * (saturate(np.sin(time + 5 * a / b)) + 0.5)
    return total[..., None] * np.array(colour)


def starfield(u, v, cell_random, time=0.0, position=(0.0, 0.0), far=(24, 2, (9, 10, 14), 0.3),
              near=(9, 3, (14, 11, 7), 0.4), glow=((0.5, 0.5), 1.0, 0.45, (0.25, 0.2, 0.7))):  # fmt: skip
    """far and near are (cells, power, colour, radius); glow is (centre, power, radius, colour)."""
    x, y = position
    far_stars = star_layer(u + x / 4000 - 1, v + y / 4000 - 1, time, cell_random, *far)
    near_stars = star_layer(u + x / 1000 - 1, v + y / 2000 - 1, time, cell_random, *near)
    exchange = (np.sin((x + y) / 2) + 1) / 2
    (gu, gv), glow_power, glow_radius, glow_colour = glow
    spot = saturate(glow_radius - np.hypot(u - gu, v - gv) ** glow_power)[..., None] * np.array(glow_colour)
    return saturate(far_stars * (1 + exchange) + near_stars * (2 - exchange) + spot)


def normals_of(height):
    """Returns the unit normals of a square height map that is one unit wide, by central differences."""
    down, right = np.gradient(height, 1 / len(height))
    normals = np.dstack([-right, down, np.ones_like(right)])
    return normals / np.linalg.norm(normals, axis=-1, keepdims=True)
