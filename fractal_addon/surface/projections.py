"""How a flat image covers the sphere. Directions are Blender's, with Z up."""

import math

from ..graph import Complex, Real, Vector
from ..graph.maths import exp, maximum, norm, normalized, select, turn

EQUATOR = 0.45  # how far from the picture's centre, in pictures, the edge of a ball's front half lies

# OpenGL's faces, in its own Y-up axes: where each looks, then its right and its up as the file shows them.
CUBE_FACES = {
    "px": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "nx": ((-1, 0, 0), (0, 0, 1), (0, 1, 0)),
    "py": ((0, 1, 0), (1, 0, 0), (0, 0, -1)),
    "ny": ((0, -1, 0), (1, 0, 0), (0, 0, 1)),
    "pz": ((0, 0, 1), (1, 0, 0), (0, 1, 0)),
    "nz": ((0, 0, -1), (-1, 0, 0), (0, 1, 0)),
}
CROSS = ((None, "py", None, None), ("nx", "pz", "px", "nz"), (None, "ny", None, None))


def equirect_direction(uv: Complex) -> Vector:
    """As Blender's Environment Texture reads an image: +X in the middle."""
    around, up = turn((0.5 - uv.x) * math.tau), turn((uv.y - 0.5) * math.pi)
    return Vector.join(around.x * up.x, around.y * up.x, up.y)


def cube_direction(uv: Complex, face: str) -> Vector:
    forward, right, up = (Vector.of((x, -z, y)) for x, y, z in CUBE_FACES[face])
    return normalized(forward + right * (uv.x * 2 - 1) + up * (uv.y * 2 - 1))


def turned(direction: Vector, spin: Real, tilt: Real) -> Vector:
    """What a direction shows of a sphere that is tipped forward, then turned about Z."""
    level = Complex.join(direction.x, direction.y) * turn(-spin)
    tipped = Complex.join(level.y, direction.z) * turn(-tilt)
    return Vector.join(level.x, tipped.x, tipped.y)


def tangents(normal: Vector) -> tuple[Vector, Vector]:
    """Two axes square to it and to each other (Duff and others, 2017). For +Z they are X and Y."""
    side = select(normal.z < 0, -1.0, 1.0)
    shrink = -1 / (side + normal.z)
    shear = normal.x * normal.y * shrink
    return (
        Vector.join(1 + side * normal.x * normal.x * shrink, side * shear, -(side * normal.x)),
        Vector.join(shear, side + normal.y * normal.y * shrink, -normal.y),
    )


def stereographic(direction: Vector) -> Complex:
    """The Riemann sphere: the picture's centre faces -Y, and infinity +Y."""
    return Complex.join(direction.x, direction.z) * (stereographic_scale(direction) * EQUATOR)


def stereographic_scale(direction: Vector) -> Real:
    return 1 / maximum(1 - direction.y, 1e-6)


def from_stereographic(place: Complex) -> Vector:
    scaled = place * (1 / EQUATOR)
    shrink = 2 / (norm(scaled) + 1)
    return Vector.join(scaled.x * shrink, 1 - shrink, scaled.y * shrink)


def log_polar_place(uv: Complex, aspect: Real) -> Complex:
    """Once round, from left to right. The top is the unit circle, and square pixels stay square."""
    return turn(uv.x * math.tau) * exp((uv.y - 1) * math.tau / aspect)
