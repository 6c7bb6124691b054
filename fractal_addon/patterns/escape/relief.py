"""The height field that rises toward a fractal's set, and the lighting that is painted onto it.

A length "in pictures" is in units of the picture's shorter side.
"""

import math

from ...graph import Complex, Real, Vector
from ...graph.maths import clamp, dot, exp, limit, maximum, minimum, norm, normalized, smoothstep, sqrt, turn
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Choice, Color, Number
from .escapes import Escape

_STUDIO = (("lighting", "studio"),)
_PAINTED = (("lighting", "relief"), *_STUDIO)
# The satin slope fades out farther from the set than the first distance, and nearer than the second, in pictures.
_SATIN_FAR, _SATIN_NEAR = 0.3, 0.0006
_EDGE_WIDTH = 0.002  # the width of the edge light, in pictures
# Light levels off at 1 / sqrt of this value, so that pale colours do not burn out.
_SHOULDER = 0.32
_FILL_TURN, _RIM_TURN = math.radians(110), math.radians(-150)  # the angles from the key light


class Relief(Configurable):
    """The part of a fractal that gives it a height and a normal, and can paint lighting into its colours."""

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
        "How high the shape stands out",
        section="Relief",
        label="Height",
        title="Relief",
        limits=(-100, 100),
        slider=(-2, 2),
    )
    bevel = Number(
        16,
        "How narrow the slope round the shape is",
        section="Relief",
        label="Steepness",
        limits=(0.1, 1e6),
        slider=(1, 200),
    )
    satin = Number(
        0,
        "Drapes the open ground like cloth",
        section="Relief",
        limits=(-10, 10),
        slider=(-2, 2),
    )
    light_angle = Angle(135, "Where the light comes from", section="Relief", label="Light", only_with=_PAINTED)
    gloss = Number(
        0.4, "The strength of the highlights", section="Relief", limits=(0, 100), slider=(0, 2), only_with=_PAINTED
    )
    key_color = Color(
        "#fff0dc",
        "The color of the main light's highlights",
        section="Relief",
        label="Key",
        only_with=_STUDIO,
        is_light=True,
    )
    fill_color = Color(
        "#3f7dff",
        "The color of a broad sheen from the side",
        section="Relief",
        label="Fill",
        only_with=_STUDIO,
        is_light=True,
    )
    rim_color = Color(
        "#ff7a45",
        "The color of a low light from behind",
        section="Relief",
        label="Rim",
        only_with=_STUDIO,
        is_light=True,
    )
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
        """Tells whether lighting is painted into the colours."""
        return self.lighting != "flat"

    def ground(self, escape: Escape, count: Real, outside: Real, sharpness: Real) -> tuple[Real, Vector]:
        """Returns the height, which rises with the count toward 1 on the set, and the normal.

        The normal is that of the height scaled by `relief`, with the satin's slope added. `outside` is 1 where the
        orbit escaped, and 0 on the set, which is flat. `sharpness` is below 1 where Detail flattens the ground.
        """
        bend = sqrt(count * count + 4)
        rise = (count + bend) * 0.5  # the count, smoothly clamped so that it is never negative
        climb = rise + self.bevel
        steepness = self.relief * self.bevel * escape.steps_per_level / (climb * climb) * (rise / bend * outside)
        # The gradient's length is 1 / distance. Next to the set its direction is noise, which would look like grit.
        nearness = sqrt(norm(limit(escape.gradient, 1e9)) + _SATIN_FAR**-2)
        steepness += self.satin * outside / (nearness * (nearness * _SATIN_NEAR + 1))
        slope = limit(escape.gradient * (steepness * sharpness * sharpness), 1e6)
        upright = 1 / sqrt(norm(slope) + 1)
        return 1 - self.bevel / climb * outside, Vector.join(slope.x * upright, slope.y * upright, upright)

    def lit(self, color: Vector, weight: Real, normal: Vector, polish: Real, distance: Real) -> tuple[Vector, Real]:
        """Applies the painted lighting to a `Field`'s colour and palette weight, and returns both.

        `polish` is 1 on the glassy inside of the set, and 0 on the ground outside it. `distance` is the distance to the
        set in pictures, which places the studio's edge light.
        """
        toward = turn(self.light_angle)
        if self.lighting == "studio":
            return self._studio_lit(color, weight, normal, toward, polish, distance)
        facing = dot(normal, Vector.join(toward.x * 0.8, toward.y * 0.8, 0.6))
        lit = smoothstep(facing * 0.62 + 0.38)
        light = lit * lit * 1.3 + 0.03
        halfway = Vector.join(toward.x * 0.4472, toward.y * 0.4472, 0.8944)
        highlight = clamp(dot(normal, halfway)) ** 60 * self.gloss
        return color * light + Vector.join(highlight, highlight, highlight), weight * light

    def _studio_lit(
        self, color: Vector, weight: Real, normal: Vector, toward: Complex, polish: Real, distance: Real
    ) -> tuple[Vector, Real]:
        """Applies the studio lighting, which has a key, a fill and a rim light, to the colour and the weight."""

        def cosine_to_light(turned: float, height: float) -> Real:
            """Returns N·L for a light that is `turned` radians from the key light, and whose slope is `height`."""
            side = toward * complex(math.cos(turned), math.sin(turned))
            return dot(normal, normalized(Vector.join(side.x, side.y, height)))

        def glint(turned: float, height: float, tightness: float) -> Real:
            """Returns a highlight that peaks where the normal faces that way, and is sharper and brighter on polish."""
            return exp((cosine_to_light(turned, height) - 1) * (polish * 9 + 1) * tightness) * (polish * 1.5 + 1)

        key, fill = smoothstep(cosine_to_light(0, 0.8) * 0.62 + 0.34), maximum(cosine_to_light(_FILL_TURN, 0.6), 0)
        closeness = (1 - polish) / (distance * (1 / _EDGE_WIDTH) + 1)
        light = (key * key * 1.2 + fill * 0.16 + 0.07) * exp(closeness * self.edge_light)
        # The ground's highlight is mostly in its own colour, as on silk. A broad white one would turn it grey.
        shine = glint(0, 1.5, 45)
        light += shine * self.gloss * 3 * (1 - polish)
        sheen = self.key_color * (shine * shine * (polish * 0.5 + 0.1))
        sheen += self.fill_color * (glint(_FILL_TURN, 1.2, 45) * 0.3) + self.rim_color * (glint(_RIM_TURN, 1, 70) * 0.2)
        light *= (weight * light * weight * light * _SHOULDER + 1) ** -0.5
        return color * light + sheen * (self.gloss * minimum(weight, 1.2)), weight * light
