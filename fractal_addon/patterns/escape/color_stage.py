"""The colour stage of escape-time fractals, which sets the palette position, the inside, the lines and the mask."""

import dataclasses
import math
from typing import ClassVar

from ...graph import Bool, Complex, Real, Vector
from ...graph.maths import atan2, exp, fract, length, maximum, minimum, mix, norm, select, smoothstep, sqrt, turn
from ...parameters.configurable import Configurable
from ...parameters.kinds import Choice, Color, Number, Ramp, Switch, Toggle
from ..base import Field, Sample
from .colorings import COLORINGS, TEXTURES, Coloring, Distance, OrbitTexture, OrbitTrap, smooth
from .edges import Edge
from .escapes import Escape
from .image_trap import ImageTrap
from .interiors import Dome
from .orbits import Statistic
from .relief import Relief
from .shaping import Shaped, Shaping

_COUNTS_OF_A_BEVEL = 4  # how far the count rises across the widest bevel, where the mask follows the count
_LEAST_COUNT = -6  # the lower end of the range into which counts below `color_start` are compressed


class Painting(Configurable):
    """The part of a fractal that turns a finished orbit into a `Field`, with the chosen colouring and relief."""

    parts: ClassVar = (*COLORINGS.values(), Relief, Edge, ImageTrap)

    coloring = Choice(
        "smooth",
        "The style in which the palette is laid on",
        section="Color",
        rank=-2,
        among={name: coloring.help for name, coloring in COLORINGS.items()},
    )
    palette = Ramp("aurora", "The colors of the picture", section="Color", rank=-2)
    offset = Number(
        0, "Slides the colors along the palette", section="Color", title="Color Shift", rank=-1, slider=(0, 1)
    )
    density = Number(1, "How quickly the colors change", section="Color", title="Color Repeat", rank=-1, slider=(0, 8))
    color_start = Number(
        0,
        "Moves the start of the palette in toward the shape. A close view needs more, and Fit sets it",
        section="Color",
        label="Start",
        rank=-1,
        limits=(-1e7, 1e7),
        slider=(0, 1000),
    )
    speed = Number(0.05, "Palette cycles per second", section="Color", label="Cycle Speed", rank=-1, slider=(-1, 1))
    hold_background = Switch(False, "Keep open space at one color while the rest cycles", section="Color", rank=-1)
    background_offset = Number(
        0,
        "Slides the colors of open space along the palette",
        section="Color",
        label="Background",
        rank=-1,
        slider=(0, 1),
        only_with=(("hold_background", True),),
    )
    background_reach = Number(
        0.3,
        "How far toward the set the held background reaches, as a height. A closer view needs more",
        section="Color",
        label="Reach",
        rank=-1,
        limits=(0, 0.999),
        only_with=(("hold_background", True),),
    )
    depth = Number(0, "Adds soft bands that follow the outline", section="Color", rank=-1, slider=(-2, 2))
    texture = Choice(
        "none",
        "Light and dark marks over the colors",
        section="Color",
        rank=1,
        among={"none": "Plain colors", **{name: texture.help for name, texture in TEXTURES.items()}},
    )
    texture_strength = Number(
        1, "The contrast of the texture", section="Color", label="Strength", rank=1, limits=(-10, 10), slider=(-2, 2)
    )
    inside = Choice(
        "flat",
        "How the solid inside of the shape is colored",
        section="Inside",
        label="Coloring",
        among={
            "flat": "One color",
            "magnitude": "Soft patches from the palette",
            "trap": "Beads, stalks or rings from the palette",
            "multiplier": "Domed like glass beads",
        },
    )
    inside_color = Color(
        "#000000",
        "The color of the shape's solid inside, or of the rims of beads",
        section="Inside",
        label="Color",
        only_with=(("inside", "flat"), ("inside", "multiplier")),
    )
    inside_offset = Number(
        0.2,
        "Slides the inside's colors along the palette",
        section="Inside",
        label="Offset",
        slider=(0, 1),
        only_with=(("inside", "magnitude"), ("inside", "trap"), ("inside", "multiplier")),
    )
    mask_level = Number(
        24,
        "How thin the cut-out shape is. Less spreads it wider",
        section="Mask",
        label="Level",
        title="Thinness",
        slider=(0, 200),
    )
    invert_mask = Toggle(False, "Mask the open space in place of the set", section="Mask", label="Invert")
    cutout = Switch(False, "Use the mask as the color's alpha", section="")

    @property
    def outer_coloring(self) -> Coloring:
        """Returns the colouring of the points that escape."""
        return self._coloring(self.coloring)

    def _coloring(self, name: str) -> Coloring:
        return next(each for each in self.parts_of(Coloring) if type(each) is COLORINGS[name])

    @property
    def _active_colorings(self) -> list[Coloring]:
        """Returns every colouring that is in use: for the outside, for the texture and for the inside."""
        names = [self.coloring, *[self.texture] * (self.texture != "none"), *["trap"] * (self.inside == "trap")]
        return [*map(self._coloring, names)]

    @property
    def statistics(self) -> dict[str, Statistic]:
        """Returns the orbit statistics that the colourings in use need."""
        return {name: each for coloring in self._active_colorings for name, each in coloring.statistics.items()}

    @property
    def wants_slope(self) -> bool:
        """Tells whether the colours need the orbit's derivative, for lighting, distance estimates or domes."""
        needs_distance = self.outer_coloring.needs_distance or bool(self.part(ImageTrap).trap_image)
        return self.part(Relief).is_painted or needs_distance or self.has_domes

    @property
    def has_domes(self) -> bool:
        """Tells whether the inside of the set is shaded as rounded domes, which `Interior` computes."""
        return self.inside == "multiplier"

    @property
    def reads_last_state(self) -> bool:
        """Tells whether the colours read the final state of the points that never escape."""
        return self.inside in ("magnitude", "trap")

    def has_effect(self, name: str) -> bool:
        """Tells whether a parameter can affect the picture. A colouring's own do so only while it is in use."""
        if any(name in coloring.parameters for coloring in self.parts_of(Coloring)):
            return any(name in coloring.parameters for coloring in self._active_colorings)
        special = {"depth": not self.outer_coloring.follows_count, "texture_strength": self.texture != "none"}
        special |= dict.fromkeys(("mask_level", "color_start"), self.coloring != "distance")
        return special.get(name, True) and super().has_effect(name)

    def shade(self, escape: Escape, at: Sample, calmed: Shaped | None = None) -> Real:
        """Returns an escaped point's position in the palette, before density and offset are applied.

        `calmed` is the point after Detail, which fades the finest marks.
        """
        escape = dataclasses.replace(escape, count=self._from_start(escape.count, at))
        position = (
            self.outer_coloring.position(escape)
            if calmed is None
            else self.outer_coloring.calm_position(escape, calmed)
        )
        if not self.outer_coloring.follows_count:
            position += smooth(escape.count) * self.depth
        return position * at.range.gain + at.range.shift

    def _from_start(self, count: Real, at: Sample) -> Real:
        """Returns the count relative to `color_start`.

        Counts below the start are compressed and not clipped, so that a wider view still shows them.
        """
        start = self.color_start * at.range.start_share
        above = count - start
        return maximum(above, above * (_LEAST_COUNT / minimum(-start, _LEAST_COUNT)))

    def phase(self, at: Sample, height: Real) -> Real:
        """Returns how far the palette has cycled. With `hold_background`, low ground keeps a fixed phase."""
        cycled = self.offset - at.time * self.speed
        if not self.hold_background:
            return cycled
        # The two phases are interpolated as directions on a circle. Interpolating them as numbers would add more bands
        # between them with each cycle.
        still, moving = turn(self.background_offset * math.tau), turn(cycled * math.tau)
        between = mix(still, moving, smoothstep((height - self.background_reach) * 2.8 / (1 - self.background_reach)))
        return atan2(between.y, between.x) * (1 / math.tau)

    def field(self, escape: Escape, escaped: Bool, hue: Real, dome: Dome | None, at: Sample, shaping: Shaping) -> Field:
        """Builds the field of one point: its colour, palette position, mask, height and tilt.

        The dome's `outward` must already be a gradient over the surface.
        """
        shaped = shaping.of(escape, escaped, self.color_start * at.range.start_share, self.coloring == "distance")
        escape, presence = shaped.escape, shaped.presence
        outside = select(escaped, 1.0, 0.0 if shaping.is_neutral else 1 - shaped.solidity * shaped.inside)
        shade = self.shade(escape, at, None if shaping.detail is None else shaped) * self.density + hue
        color, weight = self.inside_color * (1 - outside), outside
        if self.inside != "flat":
            shade = select(escaped, shade, self._inner_shade(escape, dome) + self.inside_offset)
            rim = dome.rim * (1 - outside) if dome else Real.of(0)
            color, weight = self.inside_color * rim if dome else Vector.of(0), 1 - rim
        if isinstance(texture := self.texture != "none" and self._coloring(self.texture), OrbitTexture):
            weight *= _brightness(texture.tone(escape) * self.texture_strength * outside * presence * shaped.sharpness)

        count = at.range.steps_above_ground(escape.count)
        edge, above = self.part(Edge), at.range.steps_above_ground(shaped.mask_count) - self.mask_level
        inward = above * (1 / _COUNTS_OF_A_BEVEL)
        cover = edge.cover(inward) if edge.bevelled else smoothstep(above + 0.5)
        if isinstance(lines := self.outer_coloring, Distance):
            # A line extends half of its width to each side of its filament.
            width, ink = lines.stroke(None if shaping.detail is None else shaped.calm)
            widths = edge.line_distance(escape) / (width * 0.0005 + 1e-12)
            inward = 1 - minimum(widths, 2)
            cover = edge.cover(inward) if edge.bevelled else smoothstep(2.5 - widths * 2)
            falloff = 1 / (minimum(widths, 1e6) * 0.15 + 1)
            color += lines.line_color * ((cover * ink + lines.line_glow * falloff * falloff) * outside)
            weight *= 1 - cover * ink * outside
        if (trap := self.part(ImageTrap)).trap_image:
            copies, alpha = trap.copies(escape)
            alpha *= outside * presence
            inward = mix(inward, Real.of(1), alpha)
            color, weight, cover = mix(color, copies, alpha), weight * (1 - alpha), maximum(cover, alpha)
        cover = select(escaped, cover, 1) * shaped.solidity

        relief = self.part(Relief)
        height, normal = relief.ground(escape, count, outside, shaped.sharpness)
        mask = select(self.invert_mask, (1 - cover) * shaped.reached, cover)
        if edge.bevelled:
            side = select(self.invert_mask, -1.0, 1.0)
            normal = edge.normal(normal, escape.gradient * side, select(escaped, inward * side, 1), mask)
        if dome:
            tilt = dome.outward * (dome.lean * presence / length(dome.outward))
            normal = select(escaped, normal, Vector.join(tilt.x, tilt.y, sqrt(1 - norm(tilt))))
        if relief.is_painted:
            color, weight = relief.lit(color, weight, normal, 1 - outside, escape.distance)
        position = fract(shade * presence + self.phase(at, height))
        return Field(color, position, weight, mask, height, Complex.join(normal.x, normal.y))

    def _inner_shade(self, escape: Escape, dome: Dome | None) -> Real:
        """Returns the palette position of a point that never escapes."""
        # Domes ignore the density, which is tuned for the outside.
        if dome:
            return dome.position
        if self.inside == "magnitude":
            return length(escape.state["z"]) * 0.5 * self.density
        return OrbitTrap.position_for(escape.state["nearest"], Real.of(0)) * self.density


def _brightness(tone: Real) -> Real:
    """Converts a texture's tone to a brightness factor, which is 1 for a tone of 0.

    The factor falls toward black for dark tones, and levels off for light ones before it would burn a colour out.
    """
    return 1.6 / (exp(tone * -2.5) * 0.6 + 1)
