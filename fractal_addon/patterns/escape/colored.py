"""The colour stage of escape-time fractals: palette, lines, mask and relief."""

import math

from ...graph import Complex, Orbit, Real, Vector, derivative
from ...graph.maths import (
    clamp,
    dot,
    fract,
    length,
    limit,
    log,
    maximum,
    minimum,
    norm,
    select,
    smoothstep,
    sqrt,
    stretch,
    turn,
)
from ...parameters.kinds import Angle, Choice, Color, Number, Pair, Ramp, Switch, Toggle, Whole
from ...surface.mappings import stereographic_scale
from ..base import SPHERE, Field, Sample
from .colorings import COLORINGS, TALLIES, Escape, trap_position
from .escape_time import PLANE, EscapeTime, State

LARGEST_SLOPE = 1e18  # a chaotic orbit's derivative would overflow float32, and poison the pixel
_TRAPPED = (("coloring", "trap"), ("inside", "trap"))
_LINED = (("coloring", "distance"),)
_PAINTED = (("lighting", "relief"),)


class Colored(EscapeTime):
    has_mask = has_slope = True

    coloring = Choice(
        "smooth",
        "What picks each point's place in the palette",
        section="Color",
        among={name: coloring.help for name, coloring in COLORINGS.items()},
    )
    palette = Ramp("aurora", "The colors of the picture", section="Color")
    offset = Number(0, "Slides the colors along the palette", section="Color", slider=(0, 1))
    density = Number(1, "How quickly the colors change", section="Color", slider=(0, 8))
    speed = Number(0.05, "Palette cycles per second", section="Color", label="Cycle Speed", slider=(-1, 1))
    depth = Number(
        0,
        "How much of the smooth coloring is added",
        section="Color",
        slider=(-2, 2),
        only_with=(("coloring", "trap"), ("coloring", "stripes")),
    )
    stripes = Whole(5, "Stripes in one turn", section="Color", limits=(1, 32), only_with=(("coloring", "stripes"),))
    line_width = Number(
        1,
        "In thousandths of the picture",
        section="Lines",
        label="Width",
        limits=(0, 1000),
        slider=(0, 10),
        only_with=_LINED,
    )
    line_color = Color("#000000", "The color of the filaments", section="Lines", label="Color", only_with=_LINED)
    line_glow = Number(
        0,
        "The light that spreads from the filaments",
        section="Lines",
        label="Glow",
        limits=(0, 100),
        slider=(0, 2),
        only_with=_LINED,
    )
    trap = Choice(
        "point",
        "The shape that orbits are measured against",
        section="Trap",
        label="Shape",
        among={"point": "Beads", "cross": "Stalks", "circle": "Rings"},
        only_with=_TRAPPED,
    )
    trap_center = Pair(
        (0, 0),
        "Where the shape lies",
        section="Trap",
        label="Center",
        parts=PLANE,
        limits=(-100, 100),
        slider=(-2, 2),
        only_with=_TRAPPED,
    )
    trap_size = Number(
        0.5,
        "The radius, if it is a circle",
        section="Trap",
        label="Size",
        limits=(0, 100),
        slider=(0, 2),
        only_with=_TRAPPED,
    )
    inside = Choice(
        "flat",
        "How the points that never escape are colored",
        section="Inside",
        label="Coloring",
        among={
            "flat": "One color",
            "magnitude": "From the palette, by the final |z|",
            "trap": "From the palette, by the trap",
        },
    )
    inside_color = Color(
        "#000000",
        "The color of points that never escape",
        section="Inside",
        label="Color",
        only_with=(("inside", "flat"),),
    )
    inside_offset = Number(
        0.2,
        "Slides the inside's colors along the palette",
        section="Inside",
        label="Offset",
        slider=(0, 1),
        only_with=(("inside", "magnitude"), ("inside", "trap")),
    )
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
    mask_level = Number(
        24,
        "Points that last this many steps are in the mask",
        section="Mask",
        label="Level",
        slider=(0, 200),
        only_with=tuple(("coloring", name) for name in COLORINGS if name != "distance"),
    )
    invert_mask = Toggle(False, "Mask the open space in place of the set", section="Mask", label="Invert")
    cutout = Switch(False, "Give the color the mask as its alpha", section="")

    @property
    def is_conformal(self) -> bool:
        return True

    @property
    def largest_slope(self) -> float:
        return LARGEST_SLOPE

    @property
    def tallies(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(COLORINGS[self.coloring].tallies + ("nearest",) * (self.inside == "trap")))

    @property
    def axes(self) -> dict[str, complex]:
        if not (self.slope or self.lighting == "relief" or COLORINGS[self.coloring].needs_distance):
            return {}
        return {"_dx": 1} if self.is_conformal else {"_dx": 1, "_dy": 1j}

    def iterated(self, at: Sample) -> Orbit[State]:
        point = self.point(at)
        c, core = self.c_at(point), self.start(point)
        point_rates = {axis: self.frame if along == 1 else self.frame * along for axis, along in self.axes.items()}
        start = core | {name: Real.of(TALLIES[name].start) for name in self.tallies}
        for axis, rate in point_rates.items():
            start |= {name + axis: derivative(value, [(point, rate)]) for name, value in core.items()}

        def step(state: State) -> State:
            stepped = self.step(state, c)
            following = dict(stepped)
            for name in self.tallies:
                sample = TALLIES[name].sample(self, stepped["z"])
                following[name] = state[name] + sample if TALLIES[name].is_sum else minimum(state[name], sample)
            for axis, rate in point_rates.items():
                rates = [(point, rate), *((state[name], state[name + axis]) for name in core)]
                following |= {name + axis: derivative(stepped[name], rates) for name in core}
                following["z" + axis] = limit(following["z" + axis], self.largest_slope)
            return {name: following[name] for name in start}

        return self.follow(start, step, c, self.count, exact=False)

    @property
    def _per_step(self) -> Real | float:
        return 1 / math.log(self.order) if isinstance(self.order, int) else 1 / log(self.order)

    def escape(self, orbit: Orbit[State], at: Sample) -> Escape:
        state = orbit.at_escape if self.inside == "flat" else orbit.last
        gauge = maximum(self.gauge(state["z"]), 1e-3)
        # How far z overshot tells how early in its last step it escaped.
        count = (orbit.steps - log(gauge) * self._per_step - at.range.least_count) * at.range.count_scale
        last_step = 1 - log(gauge / self.least_gauge()) * self._per_step
        return Escape(state, orbit.steps, count, last_step, self._descent(state, gauge, at))

    def shade(self, escape: Escape, at: Sample) -> Real:
        return COLORINGS[self.coloring].position(self, escape) * at.range.gain + at.range.shift

    def phase(self, at: Sample) -> Real:
        return self.offset - at.time * self.speed

    def field(self, at: Sample) -> Field:
        orbit = self.orbit(at)
        escape, outside = self.escape(orbit, at), select(orbit.escaped, 1.0, 0.0)
        shade = self.shade(escape, at) * self.density + self.hue(escape.state["z"])
        color, weight = self.inside_color * (1 - outside), outside
        if self.inside != "flat":
            state = escape.state
            inner = (
                length(state["z"]) * 0.5 if self.inside == "magnitude" else trap_position(state["nearest"], Real.of(0))
            )
            shade = select(orbit.escaped, shade, inner * self.density + self.inside_offset)
            color, weight = Vector.of(0), Real.of(1)

        cover = smoothstep(at.range.steps_above_ground(escape.count) - self.mask_level + 0.5)
        if self.coloring == "distance":
            widths = escape.distance / (self.line_width * 0.0005 + 1e-12)  # a line lies on both sides of its filament
            cover = smoothstep(2.5 - widths * 2)
            falloff = 1 / (minimum(widths, 1e6) * 0.15 + 1)
            color += self.line_color * ((cover + self.line_glow * falloff * falloff) * outside)
            weight *= 1 - cover * outside
        cover = select(orbit.escaped, cover, 1)

        height, normal = self._ground(escape, outside, at)
        if self.lighting == "relief":
            color, weight = self._lit(color, weight, normal)
        position = fract(shade + self.phase(at))
        return Field(
            color,
            position,
            weight,
            select(self.invert_mask, 1 - cover, cover),
            height,
            Complex.join(normal.x, normal.y),
        )

    def _ground(self, escape: Escape, outside: Real, at: Sample) -> tuple[Real, Vector]:
        """The height, which climbs with the count toward 1 on the set, and its exact normal."""
        count = at.range.steps_above_ground(escape.count)
        bend = sqrt(count * count + 4)
        rise = (count + bend) * 0.5  # the count, eased so that it is never negative
        climb = rise + self.bevel
        steepness = self.relief * self.bevel * self._per_step / (climb * climb) * (rise / bend * outside)
        slope = limit(escape.descent * steepness, 1e6)
        upright = 1 / sqrt(norm(slope) + 1)
        return 1 - self.bevel / climb * outside, Vector.join(slope.x * upright, slope.y * upright, upright)

    def least_gauge(self) -> Real:
        """The gauge of a z that has only just escaped."""
        raise NotImplementedError

    def hue(self, z: Complex) -> Real:
        """A turn of the palette for where the orbit ended."""
        return Real.of(0)

    def _descent(self, state: State, gauge: Real, at: Sample) -> Complex:
        """The gradient of log(gauge) over the picture. It points away from the set, and its length is 1 / distance."""
        if not self.axes:
            return Complex.of(0)
        across = state["z_dx"]
        up = Complex.join(-across.y, across.x) if self.is_conformal else state["z_dy"]
        gradient = Complex.join(*(derivative(gauge, [(state["z"], rate)]) for rate in (across, up)))
        scale = stereographic_scale(at.direction) if self.space == SPHERE else Real.of(1)
        return limit(stretch(gradient, self.upward) * (scale / gauge), LARGEST_SLOPE)

    def _lit(self, color: Vector, weight: Real, normal: Vector) -> tuple[Vector, Real]:
        toward = turn(self.light_angle)
        facing = dot(normal, Vector.join(toward.x * 0.8, toward.y * 0.8, 0.6))
        lit = smoothstep(facing * 0.62 + 0.38)
        light = lit * lit * 1.3 + 0.03
        halfway = Vector.join(toward.x * 0.4472, toward.y * 0.4472, 0.8944)
        highlight = clamp(dot(normal, halfway)) ** 60 * self.gloss
        return color * light + Vector.join(highlight, highlight, highlight), weight * light
