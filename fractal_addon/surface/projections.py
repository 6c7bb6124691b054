"""The projections between a flat image and the sphere. Directions are Blender's, with Z up."""

import math

from ..graph import Complex, Real, Vector
from ..graph.maths import exp, maximum, norm, normalized, select, turn

# The stereographic projection gives a ball's front half this radius, in units of the picture's shorter side.
EQUATOR = 0.45

# Each OpenGL cube face has its forward, right and up vectors as the file shows it, in OpenGL's Y-up axes.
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
    """Returns the direction at a UV of an equirectangular image.

    As in Blender's Environment Texture, +X is in the middle.
    """
    around, up = turn((0.5 - uv.x) * math.tau), turn((uv.y - 0.5) * math.pi)
    return Vector.join(around.x * up.x, around.y * up.x, up.y)


def cube_direction(uv: Complex, face: str) -> Vector:
    """Returns the direction at a UV on one face of a cube map."""
    forward, right, up = (Vector.of((x, -z, y)) for x, y, z in CUBE_FACES[face])
    return normalized(forward + right * (uv.x * 2 - 1) + up * (uv.y * 2 - 1))


def turned(direction: Vector, spin: Real, tilt: Real) -> Vector:
    """Rotates a direction by -spin about Z, and then by -tilt about X.

    The result is the point that the direction shows of a sphere that is tipped forward and then turned about Z.
    """
    level = Complex.join(direction.x, direction.y) * turn(-spin)
    tipped = Complex.join(level.y, direction.z) * turn(-tilt)
    return Vector.join(level.x, tipped.x, tipped.y)


def tangents(normal: Vector) -> tuple[Vector, Vector]:
    """Returns two unit axes that are perpendicular to a normal and to each other (Duff and others, 2017).

    For +Z they are X and Y.
    """
    side = select(normal.z < 0, -1.0, 1.0)
    shrink = -1 / (side + normal.z)
    shear = normal.x * normal.y * shrink
    return (
        Vector.join(1 + side * normal.x * normal.x * shrink, side * shear, -(side * normal.x)),
        Vector.join(shear, side + normal.y * normal.y * shrink, -normal.y),
    )


def stereographic(direction: Vector) -> Complex:
    """Projects a direction onto the plane, as on the Riemann sphere. -Y maps to the centre, and +Y to infinity."""
    return Complex.join(direction.x, direction.z) * (stereographic_scale(direction) * EQUATOR)


def stereographic_scale(direction: Vector) -> Real:
    """Returns the stereographic projection's local magnification at a direction, without the factor `EQUATOR`."""
    return 1 / maximum(1 - direction.y, 1e-6)


def from_stereographic(place: Complex) -> Vector:
    scaled = place * (1 / EQUATOR)
    shrink = 2 / (norm(scaled) + 1)
    return Vector.join(scaled.x * shrink, 1 - shrink, scaled.y * shrink)


def log_polar_place(uv: Complex, aspect: Real) -> Complex:
    """Returns the point of the plane at a UV of a log-polar image.

    The image goes once around the origin from left to right. Its top is the unit circle, and square pixels stay square.
    """
    return turn(uv.x * math.tau) * exp((uv.y - 1) * math.tau / aspect)
