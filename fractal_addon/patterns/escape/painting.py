"""The colour stage of escape-time fractals: the palette, the inside, lines and the mask."""

import math
from typing import ClassVar

from ...graph import Bool, Complex, Real, Vector
from ...graph.maths import atan2, fract, length, minimum, mix, select, smoothstep, turn
from ...parameters.configurable import Configurable
from ...parameters.kinds import Choice, Color, Number, Ramp, Switch, Toggle
from ..base import Field, Sample
from .colorings import COLORINGS, Coloring, Distance, Trap, smooth
from .escapes import Escape
from .orbits import Statistic
from .relief import Relief


class Painting(Configurable):
    parts: ClassVar = (*COLORINGS.values(), Relief)

    coloring = Choice(
        "smooth",
        "What picks each point's place in the palette",
        section="Color",
        rank=-2,
        among={name: coloring.help for name, coloring in COLORINGS.items()},
    )
    palette = Ramp("aurora", "The colors of the picture", section="Color", rank=-2)
    offset = Number(0, "Slides the colors along the palette", section="Color", rank=-1, slider=(0, 1))
    density = Number(1, "How quickly the colors change", section="Color", rank=-1, slider=(0, 8))
    speed = Number(0.05, "Palette cycles per second", section="Color", label="Cycle Speed", rank=-1, slider=(-1, 1))
    hold_background = Switch(False, "Keep open space at one color while the rest cycles", section="Color", rank=-1)
    background_offset = Number(
        0,
        "Slides open space's colors along the palette",
        section="Color",
        label="Background",
        rank=-1,
        slider=(0, 1),
        only_with=(("hold_background", True),),
    )
    background_reach = Number(
        0.3,
        "The height up to which space counts as background. A closer view needs more",
        section="Color",
        label="Reach",
        rank=-1,
        limits=(0, 0.999),
        only_with=(("hold_background", True),),
    )
    depth = Number(0, "How much of the smooth coloring is added", section="Color", rank=-1, slider=(-2, 2))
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
    mask_level = Number(
        24, "Points that last this many steps are in the mask", section="Mask", label="Level", slider=(0, 200)
    )
    invert_mask = Toggle(False, "Mask the open space in place of the set", section="Mask", label="Invert")
    cutout = Switch(False, "Give the color the mask as its alpha", section="")

    @property
    def outer_coloring(self) -> Coloring:
        return self.part(COLORINGS[self.coloring])

    @property
    def _in_use(self) -> list[Coloring]:
        return [self.outer_coloring, *[self.part(Trap)] * (self.inside == "trap")]

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {name: each for coloring in self._in_use for name, each in coloring.statistics.items()}

    @property
    def wants_slope(self) -> bool:
        return self.part(Relief).is_painted or self.outer_coloring.needs_distance

    @property
    def colors_the_inside(self) -> bool:
        return self.inside != "flat"

    def matters(self, name: str) -> bool:
        if any(name in coloring.parameters for coloring in self.parts_of(Coloring)):
            return any(name in coloring.parameters for coloring in self._in_use)
        special = {"depth": bool(self.outer_coloring.statistics), "mask_level": self.coloring != "distance"}
        return special.get(name, True) and super().matters(name)

    def shade(self, escape: Escape, at: Sample) -> Real:
        """The place in the palette, before density and offset."""
        position = self.outer_coloring.position(escape)
        if self.outer_coloring.statistics:
            position += smooth(escape.count) * self.depth
        return position * at.range.gain + at.range.shift

    def phase(self, at: Sample, height: Real) -> Real:
        cycled = self.offset - at.time * self.speed
        if not self.hold_background:
            return cycled
        # They are blended as directions. As numbers, they would wind more bands between them with each cycle.
        still, moving = turn(self.background_offset * math.tau), turn(cycled * math.tau)
        between = mix(still, moving, smoothstep((height - self.background_reach) * 2.8 / (1 - self.background_reach)))
        return atan2(between.y, between.x) * (1 / math.tau)

    def field(self, escape: Escape, escaped: Bool, hue: Real, at: Sample) -> Field:
        outside = select(escaped, 1.0, 0.0)
        shade = self.shade(escape, at) * self.density + hue
        color, weight = self.inside_color * (1 - outside), outside
        if self.colors_the_inside:
            state = escape.state
            inner = (
                length(state["z"]) * 0.5
                if self.inside == "magnitude"
                else Trap.of_nearest(state["nearest"], Real.of(0))
            )
            shade = select(escaped, shade, inner * self.density + self.inside_offset)
            color, weight = Vector.of(0), Real.of(1)

        count = at.range.steps_above_ground(escape.count)
        cover = smoothstep(count - self.mask_level + 0.5)
        if isinstance(lines := self.outer_coloring, Distance):
            widths = escape.distance / (lines.line_width * 0.0005 + 1e-12)  # a line lies on both sides of its filament
            cover = smoothstep(2.5 - widths * 2)
            falloff = 1 / (minimum(widths, 1e6) * 0.15 + 1)
            color += lines.line_color * ((cover + lines.line_glow * falloff * falloff) * outside)
            weight *= 1 - cover * outside
        cover = select(escaped, cover, 1)

        relief = self.part(Relief)
        height, normal = relief.ground(escape, count, outside)
        if relief.is_painted:
            color, weight = relief.lit(color, weight, normal)
        position = fract(shade + self.phase(at, height))
        mask = select(self.invert_mask, 1 - cover, cover)
        return Field(color, position, weight, mask, height, Complex.join(normal.x, normal.y))
