"""The base class of the star patterns, and the random numbers and cheap noise that skies use."""

from ...graph import Complex, Real, Vector
from ...graph.maths import sin, white_noise
from ...parameters.kinds import Pair, Whole
from ..base import Pattern


class Stars(Pattern):
    """A star pattern, which has a seed and slides with its object's position in the world."""

    moves_with_time = is_sky = True

    seed = Whole(0, "Picks another sky", section="Stars", limits=(0, 1_000_000))
    position = Pair((0, 0), "Where the object is, in metres. Moving it slides the layers", section="Motion")


def cell_random(corner: Complex, seed: Real) -> Vector:
    """Returns three random numbers from 0 to 1 for the grid cell that has this integer corner."""
    return white_noise(Vector.join(corner.x, corner.y, seed) + 0.5)


def waves(along: Real, seed: Real, octaves: int, roughness: Real | float) -> Real:
    """Returns a cheap noise of one variable: about 0, give or take 0.1, with about one crest in each unit.

    It is a sum of `octaves` + 1 sines, each of which bends the next, so that it does not repeat.
    """
    total, wave, strength = Real.of(0), Real.of(0), Real.of(0.07)
    for octave in range(octaves + 1):
        wave = sin(along * (4.3 * 1.93**octave) + wave * 1.7 + seed * (octave + 1))
        total, strength = total + wave * strength, strength * roughness
    return total
