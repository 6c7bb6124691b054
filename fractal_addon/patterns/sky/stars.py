"""The base class of the star patterns, and the random numbers for their grid cells."""

from ...graph import Complex, Real, Vector
from ...graph.maths import white_noise
from ...parameters.kinds import Pair, Whole
from ..base import Pattern


class Stars(Pattern):
    """A star pattern, which has a seed and slides with its object's position in the world."""

    moves_with_time = True

    is_sky = True

    seed = Whole(0, "Picks another sky", section="Stars", limits=(0, 1_000_000))
    position = Pair((0, 0), "Where the object is, in metres. Moving it slides the layers", section="Motion")


def cell_random(corner: Complex, seed: Real) -> Vector:
    """Returns three random numbers from 0 to 1 for the grid cell that has this integer corner."""
    return white_noise(Vector.join(corner.x, corner.y, seed) + 0.5)
