"""What every pattern is: parameters, and a field over a picture or a sphere."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from ..color.palette import Palette
from ..graph import Complex, Real, Vector, named
from ..graph.maths import dot, fold, length, maximum, smoothstep, stretch
from ..graph.tables import RAMP_STOPS
from ..parameters.configurable import Configurable
from ..parameters.kinds import Number, Ramp, Switch
from ..surface.projections import from_stereographic, stereographic, stereographic_scale
from ..surface.tilings import Tiling
from ..surface.transforms import Transforms, Warp

FLAT, TILE, SPHERE, VOLUME, SOLID = "flat", "tile", "sphere", "volume", "solid"
FLOAT32_EPSILON, FLOAT64_EPSILON = 2.0**-23, 2.0**-52
PICTURE_ANGLE = 0.6  # on the sphere, the radians that stand for a flat picture's shorter side


class ColorRange(NamedTuple):
    """Gives a deep view the range of colour that a shallow one has."""

    least_count: Real = Real.of(0)  # counts are taken from this up
    count_scale: Real = Real.of(1)  # and then multiplied by this
    gain: Real = Real.of(1)  # places in the palette are multiplied by this
    shift: Real = Real.of(0)  # and then moved by this
    start_share: Real = Real.of(1)  # what is left of the layer's own start of the colours
    ground_lift: Real = Real.of(0)  # the mask and the height count whole steps, from this far below the least

    def steps_above_ground(self, count: Real) -> Real:
        return count / self.count_scale + self.ground_lift


class Sample(NamedTuple):
    """Where and when a pattern is looked at."""

    uv: Complex  # 0 to 1 across the picture and up it
    direction: Vector  # of length 1, on the sphere. In a volume or a solid, it is the place
    aspect: Real  # the picture's width over its height
    time: Real  # seconds
    footprint: Real  # the width that this sample stands for, over the picture's shorter side; 0 for a point
    range: ColorRange = ColorRange()
    warp: Warp | None = None  # set once transforms have moved it

    @classmethod
    def inputs(cls) -> Sample:
        aspect, time, footprint = map(Real.input, ("aspect", "time", "footprint"))
        return cls(Complex.input("uv"), Vector.input("direction"), aspect, time, footprint)

    @property
    def extent(self) -> Complex:
        """The picture's size, with its shorter side as 1."""
        return named("extent", Complex.join(maximum(self.aspect, 1), maximum(1 / maximum(self.aspect, 1e-6), 1)))

    @property
    def point(self) -> Complex:
        """From the picture's centre, in square units, with its shorter side as 1."""
        return self.warp.place if self.warp else stretch(self.uv - (0.5 + 0.5j), self.extent)

    def place(self, space: str) -> Complex:
        """The point, or on the sphere the one that the direction stands for."""
        return stereographic(self.direction) if space == SPHERE and not self.warp else self.point

    def pulled_back(self, gradient: Complex, space: str) -> Complex:
        """A gradient over `place`, as one over the surface. It keeps relief and line widths true."""
        if self.warp:
            return Complex.join(dot(gradient, self.warp.across), dot(gradient, self.warp.up))
        return gradient * stereographic_scale(self.direction) if space == SPHERE else gradient

    def warped(self, warp: Warp, space: str) -> Sample:
        if space != SPHERE:
            uv = Complex.join(warp.place.x / self.extent.x, warp.place.y / self.extent.y) + (0.5 + 0.5j)
            widening = maximum(length(warp.across), length(warp.up))
            return self._replace(uv=uv, footprint=self.footprint * widening, warp=warp)
        scale, direction = stereographic_scale(self.direction), from_stereographic(warp.place)
        warp = warp._replace(across=warp.across * scale, up=warp.up * scale)
        widening = maximum(length(warp.across), length(warp.up)) / stereographic_scale(direction)
        return self._replace(direction=direction, footprint=self.footprint * widening, warp=warp)


class Field(NamedTuple):
    """A pattern before its palette. Its colour is color + palette(position) * weight."""

    color: Vector
    position: Real = Real.of(0)
    weight: Real = Real.of(0)
    mask: Real = Real.of(1)
    height: Real = Real.of(0)
    tilt: Complex = Complex.of(0)  # the x and y of the unit normal


class Pattern(Configurable):
    name: ClassVar[str]
    parts: ClassVar[tuple[type[Configurable], ...]] = (Transforms, Tiling)
    context: ClassVar = {
        "space": FLAT,  # that it fills
        "slope": False,  # whether a surface wants its tilt
        "deep": False,  # its orbits are computed elsewhere, and given as inputs
        "epsilon": FLOAT32_EPSILON,  # of the floats that will compute it
        "own_palette": None,  # as JSON, for a node that stands alone and so has no ramp after it
    }
    spaces: ClassVar[tuple[str, ...]] = (FLAT, TILE, SPHERE)
    repeats_by_itself: ClassVar[bool] = False  # so that it needs no tiling to be seamless
    has_mask: ClassVar[bool] = False  # and a height
    has_slope: ClassVar[bool] = False
    moves_with_time: ClassVar[bool] = False  # by more than its palette's cycling
    period: ClassVar[float | None] = None  # the seconds after which it repeats, if no parameter sets its pace

    fade_edges = Switch(False, "Fade the picture out toward its edges, as for a card", section="Mapping", rank=1)
    fade_width = Number(
        0.3,
        "How far in the fade reaches, in pictures",
        section="Mapping",
        label="Fade",
        rank=1,
        limits=(0.001, 0.5),
        only_with=(("fade_edges", True),),
    )

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        super().__init__(values)
        self.options["slope"] &= self.has_slope
        self.space: str = self.options["space"]
        self.slope: bool = self.options["slope"]
        self.transforms = self.part(Transforms)

    @property
    def is_seamless(self) -> bool:
        return self.space == TILE or self.options["seamless"]

    @property
    def is_tiled(self) -> bool:
        is_broken = self.space != SPHERE and bool(self.transforms.transforms)  # a transform would break its own repeat
        return self.is_seamless and (is_broken or not self.repeats_by_itself)

    def matters(self, name: str) -> bool:
        if name in ("fade_edges", "fade_width") and self.space != FLAT:
            return False
        if self.space == SOLID and name in self.part(Tiling).parameters:
            return False
        return self.is_tiled if name == "tile_spread" else super().matters(name)

    def transformed(self, at: Sample) -> Sample:
        place, extent = at.place(self.space), None if self.space == SPHERE else at.extent
        tiled = self.part(Tiling).warp(place, extent) if self.is_tiled else None
        warp = self.transforms.warp(tiled.place if tiled else place)
        warp = warp.after(tiled) if warp and tiled else warp or tiled
        return at.warped(warp, self.space) if warp else at

    def field(self, at: Sample) -> Field:
        field = self.plain_field(at if self.space in (VOLUME, SOLID) else self.transformed(at))
        if not (self.fade_edges and self.space == FLAT):
            return field
        inward = stretch(0.5 + 0.5j - fold(at.uv - (0.5 + 0.5j)), at.extent) * (1 / self.fade_width)
        shown = (smoothstep(inward.x) * smoothstep(inward.y)) ** 2  # squared, as the eye sees faint light well
        return field._replace(color=field.color * shown, weight=field.weight * shown, mask=field.mask * shown)

    def plain_field(self, at: Sample) -> Field:
        """Without its transforms."""
        raise NotImplementedError

    def phase(self, at: Sample, height: Real) -> Real:
        """How far the palette has cycled. The parameters that it reads change nothing else."""
        return Real.of(0)

    def data_maps(self, at: Sample) -> dict[str, Real]:
        """Whole numbers that a bake can return in place of colour."""
        return {}

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int | None:
        """The samples along each side of so wide a pixel, if every pixel needs them: no edge betrays a small star."""
        return None

    def spacing_in_ulps(self, values: Mapping[str, Any], pixels: float, epsilon: float) -> float:
        """How many steps of a float lie between pixels, `pixels` to the shorter side. Under 1 they merge."""
        return float("inf")

    def outruns_float32(self, values: Mapping[str, Any]) -> bool:
        """Whether a shader would show blocks in a picture 1000 pixels high."""
        return self.spacing_in_ulps(values, 1000, FLOAT32_EPSILON) < 1

    @property
    def is_marched(self) -> bool:
        """Whether it follows a ray for each pixel. It then applies its palette itself."""
        return False

    @property
    def ramp(self) -> Ramp | None:
        return next((kind for kind in self.parameters.values() if isinstance(kind, Ramp)), None)

    @property
    def own_palette(self) -> Palette | None:
        stored = self.options["own_palette"]
        return self.parameters["palette"].parse(json.loads(stored)) if stored else None

    def as_own_palette(self, palette: Palette | None) -> str:
        """The option for a lone node, whose group holds the ramp."""
        if palette is None:
            return ""
        fitting = palette if len(palette.stops) <= RAMP_STOPS else palette.thinned(RAMP_STOPS)
        return json.dumps(self.parameters["palette"].to_json(fitting))
