"""The edge of a fractal's mask, which an inlay or an engraving gives a bevel."""

from ...graph import Complex, Real, Vector
from ...graph.maths import clamp, length, limit, mix, norm, smoothstep, sqrt
from ...parameters.configurable import Configurable
from ...parameters.kinds import Number, Switch
from .escapes import Escape
from .orbits import Statistic

_CLOSEST = "closest_to_zero"  # the statistic that holds the least |z|² of the orbit
_SADDLE = 0.22  # an orbit that passes zero within this distance starts near a saddle of the potential
_CRISPNESS = 14  # how many times a crisp edge's blur fits into the half width of a line
_STEEPEST = 0.8  # the sine of the bevel's slope at the very edge


class Edge(Configurable):
    """The part of a fractal that can give its mask a crisp edge with a bevel, and a flat top within that."""

    bevelled = Switch(
        False,
        "Give the pattern's shape a crisp, sloping edge that catches the light",
        section="Relief",
        label="Bevel Edge",
    )
    bevel_width = Number(
        0.55,
        "How wide the sloping edge is. At 1, thin parts are round like wire",
        section="Relief",
        label="Edge Width",
        limits=(0.01, 1),
        only_with=(("bevelled", True),),
    )

    def statistics(self, has_lines: bool, counts_first: bool) -> dict[str, Statistic]:
        """Returns the statistic that closes the pinholes in bevelled lines."""
        closest = Statistic(lambda z, c: norm(z), is_sum=False, counts_first=counts_first)
        return {_CLOSEST: closest} if self.bevelled and has_lines else {}

    def line_distance(self, escape: Escape) -> Real:
        """Returns the distance to the set from which lines are cut.

        The usual estimate is infinite at each saddle of the potential, however near the set that is, and leaves a
        pinhole there. It grows as the orbit's closest pass to zero shrinks, so their product stays finite.
        """
        if not self.bevelled:
            return escape.distance
        closest = escape.state[_CLOSEST]
        return escape.distance * sqrt(closest / (closest + _SADDLE**2))

    @staticmethod
    def cover(inward: Real) -> Real:
        """Returns the crisp mask. `inward` is 0 on the edge, and 1 in the middle of a thin part."""
        return smoothstep(inward * _CRISPNESS + 0.5)

    def normal(self, ground: Vector, downhill: Complex, inward: Real, cover: Real) -> Vector:
        """Returns the normal of the bevel and its flat top where the mask covers a point, and `ground` elsewhere."""
        downhill = limit(downhill, 1e9)
        lean = clamp(1 - inward / self.bevel_width) * _STEEPEST
        tilt = mix(Complex.join(ground.x, ground.y), downhill * (lean / length(downhill)), cover)
        return Vector.join(tilt.x, tilt.y, sqrt(1 - norm(tilt)))
