"""The light of the Milky Way, and of the three other galaxies that the eye can see.

Its star clouds and dark lanes are where they really are. Their fine detail is noise.
"""

import math

from ....graph import Complex, Real, Vector
from ....graph.maths import atan2, clamp, exp, maximum, mix, noise, norm, stretch
from ..optics import dimmed

# Each patch has its galactic longitude and latitude, its half width and half height, all in degrees, and its strength.
_STAR_CLOUDS = (
    (1, -4, 7, 4, 1.5),  # Sagittarius
    (27, -2.5, 4, 2.5, 0.8),  # Scutum
    (70, 2.5, 11, 3.5, 0.55),  # Cygnus
    (-31, -2, 5, 3, 0.55),  # Norma
    (-71, -1, 8, 2.5, 0.7),  # Carina
    (-79.5, -32.9, 2.8, 2.2, 0.55),  # the Large Magellanic Cloud
    (-57.2, -44.3, 1.7, 1, 0.4),  # the Small Magellanic Cloud
    (121.2, -21.6, 0.6, 0.8, 0.45),  # the Andromeda Galaxy
)
_DARK_CLOUDS = (
    (27, 4, 13, 4.5, 1.7),  # the Great Rift, in Aquila
    (66, -0.5, 22, 2, 1.1),  # and in Cygnus
    (1, 5.5, 4, 1.8, 1.1),  # the Pipe
    (-58.5, -1, 2.6, 2.6, 2),  # the Coalsack
    (92, 3.5, 3, 4, 1.1),  # Le Gentil 3
)
_OLD_STARS, _YOUNG_STARS = (1, 0.8, 0.6), (0.62, 0.72, 1)


def _patches(place: Complex, patches: tuple[tuple[float, ...], ...]) -> Real:
    shapes = (
        exp(-norm(stretch(place - complex(x, y), complex(1 / width, 1 / height)))) * strength
        for x, y, width, height, strength in patches
    )
    return sum(shapes, Real.of(0))


def milky_way(direction: Vector, detail: int) -> Vector:
    """Returns the light from a direction in galactic axes. The brightest star cloud is about 2."""
    mottling = noise(direction * 9 + 4.7, detail, 0.72) - 0.5
    threads = noise(direction * Vector.of((6.5, 6.5, 10)) + Vector.of(1) * (mottling * 0.5), detail, 0.68) - 0.5
    longitude = atan2(direction.y, direction.x) * math.degrees(1)
    place, central = (
        Complex.join(longitude, direction.z * (direction.z * direction.z * 12 + 57.3)),
        exp(abs(longitude) * -0.017),
    )
    disc = exp(abs(place.y) / (central * -4 - 6)) * (central * 0.75 + 0.17)
    bulge = exp(norm(stretch(place, 1 / 15 + 1j / 11)) * -1) * 0.8
    light = (disc + bulge + _patches(place, _STAR_CLOUDS)) * exp(mottling * 2.6)
    lane = exp(abs(place.y - 0.6 + threads * 14) * -0.42) * (central * 1.6 + 0.15) + _patches(
        place + Complex.join(threads, mottling) * 14, _DARK_CLOUDS
    )
    dust = lane * exp(threads * 5) + maximum(threads - 0.02, 0) * exp(abs(place.y) * -0.08) * 11
    return dimmed(
        mix(Vector.of(_YOUNG_STARS), Vector.of(_OLD_STARS), clamp(central * 0.8 + bulge)) * light, dust * 0.6
    ) * exp(dust * -0.45)
