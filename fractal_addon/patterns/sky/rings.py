"""A planet's rings. They lie round the origin in the plane Z = 0, and lengths are in the planet's radii."""

from typing import NamedTuple

from ...graph import Real, Vector
from ...graph.maths import clamp, dot, exp, length, maximum, minimum, mix, norm, select, smoothstep, sqrt
from ...parameters.configurable import Configurable
from ...parameters.kinds import Color, Number, Switch
from .terrains import Landscape

SECTION = "Rings"
_RINGED = (("rings", True),)
_WIDE_GAP, _THIN_GAP = 0.68, 0.93  # as shares of the way from the inner edge to the outer
_LEAST_OPENING = 0.004  # The rings are never seen exactly edge on.


class RingHit(NamedTuple):
    """The rings where a ray meets their plane."""

    light: Vector
    opacity: Real
    is_near: Real  # 1 where they are nearer than the planet's centre, and otherwise 0


class Rings(Configurable):
    """Bands of ice that shade their planet, and lie in its shadow."""

    rings = Switch(False, "Give the planet rings", section=SECTION)
    ring_start = Number(
        1.3,
        "Where the rings begin, in the planet's radii",
        section=SECTION,
        label="Inner",
        limits=(1, 8),
        only_with=_RINGED,
    )
    ring_end = Number(
        2.3,
        "Where the rings end, in the planet's radii",
        section=SECTION,
        label="Outer",
        limits=(1, 8),
        only_with=_RINGED,
    )
    ring_density = Number(
        1,
        "How much the rings hide what is behind them",
        section=SECTION,
        label="Density",
        limits=(0, 10),
        slider=(0, 3),
        only_with=_RINGED,
    )
    ring_color = Color("#e0ccab", "The color of the rings", section=SECTION, label="Color", only_with=_RINGED)

    def _depth(self, landscape: Landscape, radius: Real, blur: Real, detail: int) -> tuple[Real, Real]:
        """Returns the optical depth at a distance from the centre, and a noise for the tint."""
        width = self.ring_end - self.ring_start
        across, softness = (minimum(radius, 9) - self.ring_start) / width, blur / abs(width) * 3 + 0.006
        bands = landscape.bands(clamp(across), 5, detail, 0.9 / (softness * 5 + 1))
        within = smoothstep(across / softness) * smoothstep((1 - across) / softness)
        gaps = smoothstep((abs(across - _WIDE_GAP) - 0.014) / softness)
        gaps *= smoothstep(abs(across - _THIN_GAP) / softness * 1.5)
        body = smoothstep(across * 4 - 0.5) * (1.15 - smoothstep(across * 9 - 5.3) * 0.7) + 0.1
        return within * (gaps * 0.96 + 0.04) * body * exp(bands * 8) * self.ring_density * 0.7, bands

    def shade(self, landscape: Landscape, point: Vector, light: Vector, blur: Real) -> Real:
        """Returns the share of sunlight that passes the rings to a point on the planet."""
        along = -point.z / light.z
        depth, _ = self._depth(landscape, length(point + light * along), blur + 0.01, 2)
        return exp(-select(along > 0, depth, 0) / (abs(light.z) + 0.25))

    def hit(self, landscape: Landscape, start: Vector, eye: Vector, light: Vector, blur: Real) -> RingHit:
        """Meets the rings with the ray that passes nearest to the centre at `start`, and runs toward the `eye`."""
        opening = select(eye.z < 0, minimum(eye.z, -_LEAST_OPENING), maximum(eye.z, _LEAST_OPENING))
        along = -start.z / opening
        point = start + eye * along
        depth, bands = self._depth(landscape, length(point), blur / abs(opening) ** 0.7, 4)
        opacity, behind = 1 - exp(-depth / (abs(opening) + 0.2)), minimum(dot(point, light), 0)
        shade = smoothstep((sqrt(norm(point) - behind * behind) - 1) / (blur * 3 + 0.03) + 0.5)
        # From the unlit side, only light that passes through the rings shows, so their thin parts are the brightest.
        lit = mix(exp(depth * -1.3) * 0.9 + 0.04, Real.of(1), smoothstep(light.z * opening * 200 + 0.5))
        tint = self.ring_color * mix(Vector.of(1), self.ring_color, clamp(0.35 - bands * 5))
        strength = opacity * lit * (shade + 0.002) * (sqrt(abs(light.z)) * 0.7 + 0.35)
        return RingHit(tint * strength, opacity, select(along > 0, 1.0, 0.0))
