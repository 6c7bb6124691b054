"""The ground that rises toward a fractal's set, and light painted onto it."""

import math

from ...graph import Complex, Real, Vector
from ...graph.maths import clamp, dot, exp, limit, maximum, minimum, norm, normalized, smoothstep, sqrt, turn
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Choice, Color, Number
from .escapes import Escape

_STUDIO = (("lighting", "studio"),)
_PAINTED = (("lighting", "relief"), *_STUDIO)
_OPEN, _CLOSE = 0.3, 0.0006  # in pictures. Farther from the set or nearer to it than these, the satin lies flat
_EDGE = 0.002  # in pictures
_SHOULDER = 0.32  # light levels off at one over its root, so that pale colours do not burn out
_FILL_TURN, _RIM_TURN = math.radians(110), math.radians(-150)  # from the key light


class Relief(Configurable):
    lighting = Choice(
        "flat",
        "Whether light and shade are painted into the picture",
        section="Relief",
        among={
            "flat": "Pure palette colors",
            "relief": "As if carved, and lit from one side",
            "studio": "As if glazed, under three colored lights",
        },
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
    satin = Number(
        0,
        "A slope that open ground has at any count and depth, so that it drapes like cloth",
        section="Relief",
        limits=(-10, 10),
        slider=(-2, 2),
    )
    light_angle = Angle(135, "Where the light comes from", section="Relief", label="Light", only_with=_PAINTED)
    gloss = Number(
        0.4, "The strength of the highlights", section="Relief", limits=(0, 100), slider=(0, 2), only_with=_PAINTED
    )
    key_color = Color("#fff0dc", "The highlights of the main light", section="Relief", label="Key", only_with=_STUDIO)
    fill_color = Color("#3f7dff", "A broad sheen from the side", section="Relief", label="Fill", only_with=_STUDIO)
    rim_color = Color("#ff7a45", "A low light from behind", section="Relief", label="Rim", only_with=_STUDIO)
    edge_light = Number(
        0,
        "Brightens the filaments of the set. Below zero it darkens them",
        section="Relief",
        label="Edges",
        limits=(-10, 10),
        slider=(-2, 2),
        only_with=_STUDIO,
    )

    @property
    def is_painted(self) -> bool:
        return self.lighting != "flat"

    def ground(self, escape: Escape, count: Real, outside: Real) -> tuple[Real, Vector]:
        """The height, which climbs with the count toward 1 on the set, and its exact normal, tilted by the satin."""
        bend = sqrt(count * count + 4)
        rise = (count + bend) * 0.5  # the count, eased so that it is never negative
        climb = rise + self.bevel
        steepness = self.relief * self.bevel * escape.steps_per_level / (climb * climb) * (rise / bend * outside)
        # The gradient's length is 1 / distance. Next to the set its direction is noise, which would look like grit.
        nearness = sqrt(norm(limit(escape.gradient, 1e9)) + _OPEN**-2)
        steepness += self.satin * outside / (nearness * (nearness * _CLOSE + 1))
        slope = limit(escape.gradient * steepness, 1e6)
        upright = 1 / sqrt(norm(slope) + 1)
        return 1 - self.bevel / climb * outside, Vector.join(slope.x * upright, slope.y * upright, upright)

    def lit(self, color: Vector, weight: Real, normal: Vector, polish: Real, distance: Real) -> tuple[Vector, Real]:
        """`polish` is 1 on glass, and 0 on the ground."""
        toward = turn(self.light_angle)
        if self.lighting == "studio":
            return self._in_studio(color, weight, normal, toward, polish, distance)
        facing = dot(normal, Vector.join(toward.x * 0.8, toward.y * 0.8, 0.6))
        lit = smoothstep(facing * 0.62 + 0.38)
        light = lit * lit * 1.3 + 0.03
        halfway = Vector.join(toward.x * 0.4472, toward.y * 0.4472, 0.8944)
        highlight = clamp(dot(normal, halfway)) ** 60 * self.gloss
        return color * light + Vector.join(highlight, highlight, highlight), weight * light

    def _in_studio(
        self, color: Vector, weight: Real, normal: Vector, toward: Complex, polish: Real, distance: Real
    ) -> tuple[Vector, Real]:
        def facing(turned: float, height: float) -> Real:
            side = toward * complex(math.cos(turned), math.sin(turned))
            return dot(normal, normalized(Vector.join(side.x, side.y, height)))

        def glint(turned: float, height: float, tightness: float) -> Real:
            return exp((facing(turned, height) - 1) * (polish * 9 + 1) * tightness) * (polish * 1.5 + 1)

        key, fill = smoothstep(facing(0, 0.8) * 0.62 + 0.34), maximum(facing(_FILL_TURN, 0.6), 0)
        closeness = (1 - polish) / (distance * (1 / _EDGE) + 1)
        light = (key * key * 1.2 + fill * 0.16 + 0.07) * exp(closeness * self.edge_light)
        # The ground shines mostly in its own colour, as silk does. A broad white highlight would turn it grey.
        shine = glint(0, 1.5, 45)
        light += shine * self.gloss * 3 * (1 - polish)
        sheen = self.key_color * (shine * shine * (polish * 0.5 + 0.1))
        sheen += self.fill_color * (glint(_FILL_TURN, 1.2, 45) * 0.3) + self.rim_color * (glint(_RIM_TURN, 1, 70) * 0.2)
        light *= (weight * light * weight * light * _SHOULDER + 1) ** -0.5
        return color * light + sheen * (self.gloss * minimum(weight, 1.2)), weight * light
