"""The ground that rises toward a fractal's set, and light painted onto it."""

from ...graph import Real, Vector
from ...graph.maths import clamp, dot, limit, norm, smoothstep, sqrt, turn
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Choice, Number
from .escapes import Escape

_PAINTED = (("lighting", "relief"),)


class Relief(Configurable):
    lighting = Choice(
        "flat",
        "Whether light and shade are painted into the picture",
        section="Relief",
        among={"flat": "Pure palette colors", "relief": "As if carved, and lit from one side"},
    )
    relief = Number(
        0.3,
        "The height of the set, over the picture's shorter side",
        section="Relief",
        label="Height",
        limits=(-100, 100),
        slider=(-2, 2),
    )
    bevel = Number(
        16, "The count at which the ground is half way up", section="Relief", limits=(0.1, 1e6), slider=(1, 200)
    )
    light_angle = Angle(135, "Where the light comes from", section="Relief", label="Light", only_with=_PAINTED)
    gloss = Number(
        0.4, "The strength of the highlights", section="Relief", limits=(0, 100), slider=(0, 2), only_with=_PAINTED
    )

    @property
    def is_painted(self) -> bool:
        return self.lighting == "relief"

    def ground(self, escape: Escape, count: Real, outside: Real) -> tuple[Real, Vector]:
        """The height, which climbs with the count toward 1 on the set, and its exact normal."""
        bend = sqrt(count * count + 4)
        rise = (count + bend) * 0.5  # the count, eased so that it is never negative
        climb = rise + self.bevel
        steepness = self.relief * self.bevel * escape.steps_per_level / (climb * climb) * (rise / bend * outside)
        slope = limit(escape.gradient * steepness, 1e6)
        upright = 1 / sqrt(norm(slope) + 1)
        return 1 - self.bevel / climb * outside, Vector.join(slope.x * upright, slope.y * upright, upright)

    def lit(self, color: Vector, weight: Real, normal: Vector) -> tuple[Vector, Real]:
        toward = turn(self.light_angle)
        facing = dot(normal, Vector.join(toward.x * 0.8, toward.y * 0.8, 0.6))
        lit = smoothstep(facing * 0.62 + 0.38)
        light = lit * lit * 1.3 + 0.03
        halfway = Vector.join(toward.x * 0.4472, toward.y * 0.4472, 0.8944)
        highlight = clamp(dot(normal, halfway)) ** 60 * self.gloss
        return color * light + Vector.join(highlight, highlight, highlight), weight * light
