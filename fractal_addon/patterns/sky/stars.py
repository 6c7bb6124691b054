"""What the star patterns share: a seed, a place in the world, and a grid of random cells."""

from ...graph import Complex, Real, Vector
from ...graph.maths import white_noise
from ...parameters.kinds import Pair, Whole
from ..base import Pattern


class Stars(Pattern):
    moves_with_time = True

    seed = Whole(0, "Picks another sky", section="Stars", limits=(0, 1_000_000))
    position = Pair((0, 0), "Where the object is, in metres. Moving it slides the layers", section="Motion")


def cell_random(corner: Complex, seed: Real) -> Vector:
    """Three numbers from 0 to 1 for the cell with this whole-numbered corner."""
    return white_noise(Vector.join(corner.x, corner.y, seed) + 0.5)
