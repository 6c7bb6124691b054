"""The base class of all patterns, with the sample that a pattern is given and the field that it returns.

A "field" is a pattern's output before its palette is applied. A length "in pictures" is in units of the picture's
shorter side.
"""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from ..color.palette import Palette
from ..graph import Complex, Real, Value, Vector, function, function_of, named, with_inputs
from ..graph.maths import dot, floor, fold, length, maximum, reciprocal, smoothstep, stretch, turn
from ..graph.tables import RAMP_STOPS
from ..parameters.configurable import Configurable
from ..parameters.kinds import Number, Ramp, Switch
from ..surface.projections import from_stereographic, stereographic, stereographic_scale
from ..surface.tilings import Tiling
from ..surface.transforms import Transforms, Warp
from .controls import MOVERS, Controls, Framing

FLAT, TILE, SPHERE, VOLUME, SOLID = "flat", "tile", "sphere", "volume", "solid"
FLOAT32_EPSILON, FLOAT64_EPSILON = 2.0**-23, 2.0**-52
PICTURE_ANGLE = 0.6  # the angle on the sphere, in radians, that matches a flat picture's shorter side


class ColorRange(NamedTuple):
    """A remapping of iteration counts and palette positions that gives a deep view a shallow view's colour range."""

    least_count: Real = Real.of(0)  # the offset that is subtracted from each count
    count_scale: Real = Real.of(1)  # the factor that then scales the count
    gain: Real = Real.of(1)  # the factor that scales each palette position
    shift: Real = Real.of(0)  # the offset that is then added to the position
    start_share: Real = Real.of(1)  # the share of the layer's `color_start` that still applies
    ground_lift: Real = Real.of(0)  # how far below `least_count` the mask and the height start counting steps

    def steps_above_ground(self, count: Real) -> Real:
        """Converts a remapped count back to unscaled steps, as the mask and the height need them."""
        return count / self.count_scale + self.ground_lift


class Sample(NamedTuple):
    """The position, time and filter width at which a pattern is evaluated."""

    uv: Complex  # the position in the picture, from 0 to 1 rightward and upward
    direction: Vector  # a unit direction on the sphere, or the 3D position in a volume or a solid
    aspect: Real  # the picture's width over its height
    time: Real  # seconds
    footprint: Real  # the filter width, as a share of the picture's shorter side; 0 for a point sample
    mesh_level: Real = Real.of(0)  # on a solid's close-up, the distance estimate at which its mesh lies; otherwise 0
    range: ColorRange = ColorRange()
    warp: Warp | None = None  # the result of the transforms and the tiling, once they have been applied

    @classmethod
    def inputs(cls) -> Sample:
        """Builds a sample whose coordinates, aspect, time and footprint are inputs of the graph."""
        aspect, time, footprint = map(Real.input, ("aspect", "time", "footprint"))
        return cls(Complex.input("uv"), Vector.input("direction"), aspect, time, footprint)

    @property
    def extent(self) -> Complex:
        """Returns the picture's width and height, in units of its shorter side."""
        return named("extent", Complex.join(maximum(self.aspect, 1), maximum(1 / maximum(self.aspect, 1e-6), 1)))

    @property
    def point(self) -> Complex:
        """Returns the offset from the picture's centre after any warp, in units of the picture's shorter side."""
        return self.warp.place if self.warp else stretch(self.uv - (0.5 + 0.5j), self.extent)

    def uv_of(self, point: Complex) -> Complex:
        """Returns the UV at which a sample that has no warp has this `point`."""
        return Complex.join(point.x / self.extent.x, point.y / self.extent.y) + (0.5 + 0.5j)

    def place(self, space: str) -> Complex:
        """Returns the 2D position: `point`, or on the sphere the stereographic projection of the direction."""
        return stereographic(self.direction) if space == SPHERE and not self.warp else self.point

    def pulled_back(self, gradient: Complex, space: str) -> Complex:
        """Converts a gradient with respect to `place` into one with respect to the surface, by the chain rule.

        This keeps relief and line widths correct under a warp or a projection.
        """
        if self.warp:
            return Complex.join(dot(gradient, self.warp.across), dot(gradient, self.warp.up))
        return gradient * stereographic_scale(self.direction) if space == SPHERE else gradient

    def rolled(self, angle: Real) -> Sample:
        """Returns the sample of a sphere that is turned about Y, counter-clockwise as the front view sees it."""
        around = Complex.join(self.direction.x, self.direction.z) * turn(-angle)
        return self._replace(direction=Vector.join(around.x, self.direction.y, around.y))

    def warped(self, warp: Warp, space: str) -> Sample:
        """Returns the sample moved by a warp, with its footprint scaled by the warp's derivatives."""
        if space != SPHERE:
            widening = maximum(length(warp.across), length(warp.up))
            return self._replace(uv=self.uv_of(warp.place), footprint=self.footprint * widening, warp=warp)
        scale, direction = stereographic_scale(self.direction), from_stereographic(warp.place)
        warp = warp._replace(across=warp.across * scale, up=warp.up * scale)
        widening = maximum(length(warp.across), length(warp.up)) / stereographic_scale(direction)
        return self._replace(direction=direction, footprint=self.footprint * widening, warp=warp)


class Field(NamedTuple):
    """The output of a pattern before the palette is applied. The final colour is color + palette(position) * weight."""

    color: Vector
    position: Real = Real.of(0)
    weight: Real = Real.of(0)
    mask: Real = Real.of(1)
    height: Real = Real.of(0)
    tilt: Complex = Complex.of(0)  # the x and y of the unit normal


@function
def fine_detail(light: Vector, fineness: Real) -> Vector:
    """Returns `light`, and marks it for a bake to sample apart from the rest of the picture, and more finely.

    `fineness` is the share of `prefiltered_samples` that it needs, and is the same at every point. It is 0 if the light
    is black.
    """
    return light


class Pattern(Controls):
    """A picture defined by parameters and by a function from a `Sample` to a `Field`."""

    name: ClassVar[str]
    parts: ClassVar[tuple[type[Configurable], ...]] = (Transforms, Tiling)
    context: ClassVar = Controls.context | {
        "space": FLAT,  # the space that the pattern fills
        "slope": False,  # whether the surface needs the field's tilt
        "deep": False,  # whether the orbits are computed by perturbation elsewhere, and given as inputs
        "epsilon": FLOAT32_EPSILON,  # the machine epsilon of the floats that will evaluate the graph
        "own_palette": None,  # the palette as JSON, for a standalone node that has no Color Ramp after it
    }
    spaces: ClassVar[tuple[str, ...]] = (FLAT, TILE, SPHERE)
    repeats_by_itself: ClassVar[bool] = False  # whether it is periodic already, and so is seamless without a tiling
    has_mask: ClassVar[bool] = False  # whether it gives a mask and a height
    has_slope: ClassVar[bool] = False
    has_view: ClassVar[bool] = False  # whether it has a centre, a zoom and iterations, and so can be explored
    has_shape: ClassVar[bool] = False  # whether it encloses a solid that can be meshed
    is_sky: ClassVar[bool] = False  # whether it is a whole sky or a part of one, which are drawn from random numbers
    has_stars: ClassVar[bool] = False  # whether it is a whole sky, with stars that twinkle and drift
    marks_detail: ClassVar[bool] = False  # whether all that needs more than one sample can be marked as `fine_detail`
    is_placeable: ClassVar[bool] = False  # whether it is one object in the sky, with a place and a radius
    is_a_light: ClassVar[bool] = False  # whether it is a sun, which lights the planets among the other layers
    is_sunlit: ClassVar[bool] = False  # whether it is a planet, which can follow a sun
    nearness: ClassVar[int] = 0  # above 0 for a body, such as a sun. A new subject goes behind those that have more
    fits_colors: ClassVar[bool] = False  # whether its palette can be spread over what a view shows
    moves_with_time: ClassVar[bool] = False  # whether time changes more than the cycling of its palette
    sliders: ClassVar[tuple[str, ...]] = ()  # the inputs that are most worth trying, unless a preset names its own
    staging: ClassVar[tuple[str, ...]] = ()  # what says where and when it is, and so outlasts a click in the gallery
    relayed_inputs: ClassVar[tuple[str, ...]] = ()  # those that its node gives out again, for other layers to read
    turned_input: ClassVar[str] = "rotation"  # what Loop keys to turn it
    period: ClassVar[float | None] = None  # the length of its animation loop in seconds, if no parameter sets the speed

    fade_edges = Switch(False, "Fade the picture out toward its edges, as for a card", section="Mapping", rank=1)
    fade_width = Number(
        0.3,
        "How far in from the edges the fade reaches, relative to the picture's size",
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
    def has_constant(self) -> bool:
        """Tells whether it is a Julia set, whose constant can be picked and morphed."""
        return self.has_view and "c" in self.declared() and self.has_effect("c")

    @property
    def is_endless(self) -> bool:
        """Tells whether it shows a zoom that repeats, in place of its own view."""
        return False

    @functools.cached_property
    def cycling_inputs(self) -> set[str]:
        """Returns the names of the inputs that only cycle the palette."""
        phase = function_of({"phase": self.phase(self.paced(Sample.inputs()), Real.input("height"))})
        return {node.attr for node in phase.inputs} & self.inputs.keys() - {"flow"}

    @property
    def is_seamless(self) -> bool:
        return self.space == TILE or self.options["seamless"]

    @property
    def is_tiled(self) -> bool:
        """Tells whether the pattern needs the `Tiling` warp to become seamless."""
        # Transforms break the periodicity of a pattern that repeats by itself.
        breaks_repeat = self.space != SPHERE and bool(self.transforms.transforms)
        return self.is_seamless and (breaks_repeat or not self.repeats_by_itself)

    def has_effect(self, name: str) -> bool:
        """Tells whether a parameter can affect the picture. The fade needs a flat one, and a solid is never tiled."""
        if name in ("fade_edges", "fade_width") and self.space != FLAT:
            return False
        if self.space == SOLID and name in self.part(Tiling).parameters:
            return False
        if name == "seamless" and self.space == SPHERE and self.is_sky:  # A sky has no seam there.
            return False
        if name in self.control_names and self.uses(name) and not self.follows_control(name):
            return False
        return self.is_tiled if name == "tile_spread" else super().has_effect(name)

    def usable(self, sliders: Sequence[str]) -> list[str]:
        """Returns those of a layer's best sliders that are inputs with an effect. With none, it returns its own."""
        own, usual = (
            [name for name in names if name in self.inputs and self.has_effect(name)]
            for names in (sliders, self.sliders)
        )
        return own or usual

    @property
    def is_scaled_whole(self) -> bool:
        """Tells whether Size and Rotate can act on the picture as a whole, and not on the pattern's own inputs."""
        if self.space == SPHERE:
            return self.has_view
        return self.space in (FLAT, TILE) and (self.is_tiled or not self.is_seamless)

    def follows_control(self, name: str) -> bool:
        """Tells whether one of the controls at the top of the sidebar can affect the picture."""
        return {
            "picture_size": self.is_scaled_whole or bool(self.sized_inputs),
            "move": self.space in (FLAT, TILE),
            "rotate": self.is_scaled_whole or self.space == SPHERE,
            "detail": bool(self.calmed_inputs),
        }.get(name, True)

    def is_warped(self, values: Mapping[str, Any]) -> bool:
        """Tells whether a tiling, a transform or a control moves the picture's points, under these values."""
        is_framed = not self.changed_controls(values).isdisjoint(MOVERS)
        return self.is_tiled or bool(self.transforms.transforms) or is_framed

    @property
    def detail_input(self) -> str:
        """Returns the input that the sidebar shows as Detail."""
        return "detail"

    @property
    def own_framing(self) -> Framing:
        return self.framing(self.is_seamless)

    def paced(self, at: Sample) -> Sample:
        """Returns the sample at the time that Flow and Speed give."""
        return at._replace(time=(at.time + self.flow if self.uses("flow") else at.time) * self.control("pace"))

    def moved_whole(self, at: Sample) -> tuple[Sample, Complex]:
        """Returns the point of the finished picture that Vary shows at a sample, and the picture's turn.

        A sphere only turns, and a seamless picture only slides, so that no seam opens.
        """
        size, slide, angle = self.variation(self.is_seamless)
        if self.space == SPHERE:
            return at.rolled(angle), turn(angle)
        size, axis = (Real.of(1), Complex.of(1)) if self.is_seamless else (size, turn(angle))
        place = (at.point - slide) * reciprocal(axis) * (1 / size)
        return at._replace(uv=at.uv_of(place), footprint=at.footprint / size), axis

    @property
    def _is_moved_whole(self) -> bool:
        return self.uses("vary") and not self.varies_form and self.space not in (VOLUME, SOLID)

    def transformed(self, at: Sample) -> Sample:
        """Returns the sample after Size, Move and Rotate, the tiling and the transforms have moved it.

        A seamless picture must still repeat. So Size takes the nearest whole number of cells, and then scales the
        pattern within each cell by what remains. Rotate also acts within each cell.
        """
        at = self.moved_whole(at)[0] if self._is_moved_whole else at
        (size, move, angle), is_flat = self.own_framing, self.space != SPHERE
        is_framed = self.uses(*MOVERS)
        if is_framed and not (is_flat or self.is_scaled_whole):
            at, is_framed = self.turned_on_sphere(at), False
        place, warp = at.place(self.space) - (move if is_flat else 0), None
        if self.is_tiled:
            cells = maximum(floor(1 / size + 0.5), 1) if is_framed and is_flat else Real.of(1)
            warp = self.part(Tiling).warp(place * cells, at.extent if is_flat else None)
            at, place, size = at._replace(footprint=at.footprint * cells), warp.place, size * cells
        if is_framed:
            size, axis = (size * self.swell, turn(-angle)) if self.is_scaled_whole else (Real.of(1), Complex.of(1))
            # The derivatives leave the size out, so that lines and relief grow with the pattern.
            framed = Warp(place * (axis * (1 / size)), axis, axis * 1j)
            at, warp = at._replace(footprint=at.footprint / size), framed.after(warp) if warp else framed
        if transformed := self.transforms.warp(warp.place if warp else place):
            warp = transformed.after(warp) if warp else transformed
        return at.warped(warp, self.space) if warp else at

    def turned_on_sphere(self, at: Sample) -> Sample:
        """Returns the sample after Rotate, for a pattern that reads directions on the sphere."""
        return at.rolled(self.own_framing.angle)

    def adjusted_inputs(self) -> dict[str, Value]:
        """Returns the value that stands in for each input that Size, Detail or Vary acts on."""
        adjusted, size = super().adjusted_inputs(), self.own_framing.size
        is_sized = self.uses("picture_size", "vary") and not self.is_scaled_whole and self.space != VOLUME
        for name, power in self.sized_inputs.items() if is_sized else ():
            adjusted[name] = Real.input(name) * (size if power > 0 else 1 / size)
        return adjusted

    def field(self, at: Sample) -> Field:
        """Evaluates the whole pattern, with its controls, its tiling, its transforms and the fade at its edges."""
        now = self.paced(at)
        field = self.plain_field(now if self.space in (VOLUME, SOLID) else self.transformed(now))
        field = Field(**with_inputs(field._asdict(), self.with_music(self.adjusted_inputs())))
        if self.uses("pulse"):
            field = field._replace(color=field.color * self.flash, weight=field.weight * self.flash)
        if self._is_moved_whole:
            field = field._replace(tilt=field.tilt * self.moved_whole(at)[1])
        if not (self.fade_edges and self.space == FLAT):
            return field
        inward = stretch(0.5 + 0.5j - fold(at.uv - (0.5 + 0.5j)), at.extent) * (1 / self.fade_width)
        # The fade is squared, because the eye is sensitive to faint light.
        shown = (smoothstep(inward.x) * smoothstep(inward.y)) ** 2
        return field._replace(color=field.color * shown, weight=field.weight * shown, mask=field.mask * shown)

    def plain_field(self, at: Sample) -> Field:
        """Evaluates the pattern at a sample that is already transformed, without the fade at its edges."""
        raise NotImplementedError

    def phase(self, at: Sample, height: Real) -> Real:
        """Returns how far the palette has cycled. The parameters that this method reads affect nothing else."""
        return Real.of(0)

    def data_maps(self, at: Sample) -> dict[str, Real]:
        """Returns the maps of plain numbers, such as iteration counts, that a bake can output in place of colour."""
        return {}

    def approximations(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns options with which numpy bakes nearly the same colours faster, for these values."""
        return {}

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int | None:
        """Returns how many samples a bake must take along each side of every pixel, or None for adaptive antialiasing.

        `pixel` is a pixel's width, as a share of the picture's shorter side. Adaptive antialiasing looks for edges, so
        it would miss a small star.
        """
        return None

    def spacing_in_ulps(self, values: Mapping[str, Any], pixels: float, epsilon: float) -> float:
        """Returns the distance between neighbouring pixels in ulps (steps of a float). Below 1, pixels merge.

        `pixels` is the number of pixels along the picture's shorter side.
        """
        return float("inf")

    def outruns_float32(self, values: Mapping[str, Any]) -> bool:
        """Tells whether float32 rounding would make a shader show blocks in a picture 1000 pixels high."""
        return self.spacing_in_ulps(values, 1000, FLOAT32_EPSILON) < 1

    @property
    def is_marched(self) -> bool:
        """Tells whether the pattern marches a ray for each pixel, in which case it applies its palette itself."""
        return False

    @property
    def ramp(self) -> Ramp | None:
        """Returns the pattern's palette parameter, or None if it has no Color Ramp."""
        return next((kind for kind in self.parameters.values() if isinstance(kind, Ramp)), None)

    @property
    def own_palette(self) -> Palette | None:
        """Returns the palette that is stored in the `own_palette` option, if there is one."""
        stored = self.options["own_palette"]
        return self.parameters["palette"].parse(json.loads(stored)) if stored else None

    def as_own_palette(self, palette: Palette | None) -> str:
        """Encodes a palette as the `own_palette` option, for a standalone node whose group holds the ramp."""
        if palette is None:
            return ""
        fitting = palette if len(palette.stops) <= RAMP_STOPS else palette.thinned(RAMP_STOPS)
        return json.dumps(self.parameters["palette"].to_json(fitting))
