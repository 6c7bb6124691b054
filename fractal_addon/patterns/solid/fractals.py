"""The patterns that show a 3D shape: as the colour and fine normals of its mesh, as a slice, or as a lit picture."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from ...graph import Complex, Real, Vector, place_function
from ...graph.maths import (
    clamp,
    dot,
    greatest_part,
    length,
    look_up,
    maximum,
    minimum,
    mix,
    normalized,
    select,
    smoothstep,
)
from ...parameters.configurable import Configurable
from ...parameters.kinds import Number, Switch
from ..base import SOLID, SPHERE, Field, Pattern, Sample
from .base import FACING, Solid, gradient
from .folds import Box, Gasket, Kaleidoscopic, Kleinian, Sponge
from .hybrids import Chain
from .powers import Bulb, JuliaBulb, Quaternion
from .ray_marcher import RayMarcher, Viewer, ambient_occlusion
from .shape import Shape
from .traps import SolidTrap

DEPTH = "depth"  # the map of how far ahead of the eye each point lies
_PARTS = (*Pattern.parts, SolidTrap, Viewer)
# Each of these lengths is a share of the longest side of the bounding box.
_NORMAL_STEP, _CREVICE, _RIM = 0.0004, 0.02, 0.004
_LEAST_NORMAL_STEP = 2e-6  # A shorter step would be lost in float32's rounding.
# Colours change quickly with the distance from the set, so every mesh takes them from one level of the estimate.
# These are that level without Fine Detail and with it, as shares of the whole shape's side.
_SMOOTH_LEVEL, _FINE_LEVEL = 0.0016, 0.0005
_LEAST_RAY_LEVEL = 0.0003  # the lowest level for a ray's colour; only a close camera's rays end nearer
_FARTHEST_MESH = 1 / 32  # a surface farther off than this is not the shape's mesh, and needs no exact level
_FLATTENING = 0.7  # the ratio of the estimate's mean slope on the way to that level to its slope at the start
_LEAST_STEEPNESS = 0.25  # a lower limit on the estimate's relative slope, which keeps steps short where it is flat
_DETAIL_DEPTH = 0.8  # how far under the mesh detail is sampled, as a share of the distance to the set
# A close-up lies about a pixel from the set. These are shares of that distance, so its detail is as fine as a pixel.
_CLOSE_DETAIL_DEPTH, _CLOSE_NORMAL_STEP = 0.2, 0.4
_STEEPEST = 0.92  # the sine of the largest angle between a fine normal and the mesh's normal


class _SurfaceDetail(NamedTuple):
    """The fine normal and the raw shade of the fractal just under a point on its mesh."""

    normal: Vector
    shade: Real


class SolidFractal(Solid):
    """A pattern that colours a `Shape` by an orbit trap."""

    has_shape = True

    sliced = Switch(
        False, "Draw a flat picture as a slice through the shape, in place of a view from the eye", section=""
    )
    fine_detail = Number(
        1,
        "How much the color and the lighting show detail that is too fine for the mesh",
        section="Color",
        limits=(0, 1),
        rank=1,
    )
    crevices = Number(0.8, "How much the color darkens in crevices", section="Color", limits=(0, 1), rank=1)

    @property
    def shape(self) -> Shape:
        return self.part(Shape)

    @property
    def is_marched(self) -> bool:
        return not self.sliced and self.space != SOLID

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int | None:
        """Asks for uniform sampling when marching, since nearly every pixel holds an edge and adapting cannot help."""
        return 2 if self.is_marched else None

    @classmethod
    def shape_kind(cls) -> type[Configurable]:
        return next(part for part in cls.parts if issubclass(part, Shape))

    def has_effect(self, name: str) -> bool:
        """Tells whether a parameter can affect the picture. A slice ignores those of the `Viewer`."""
        return not (self.sliced and name in Viewer.declared()) and super().has_effect(name)

    def follows_control(self, name: str) -> bool:
        """Tells whether a control can affect the picture. On its own mesh, the shape must stay where the mesh is."""
        return super().follows_control(name) and not (name == "vary" and self.space == SOLID)

    @functools.cached_property
    def _shade_at(self) -> Callable[[Vector], Real]:
        """Returns the graph function that gives the orbit trap's raw shade at a position."""
        shape, trap = self.shape, self.part(SolidTrap)
        return place_function(
            "orbit_color", lambda place: trap.shade(shape.orbit(place, trap.records, trap.update_records))
        )

    def plain_field(self, at: Sample) -> Field:
        if self.is_marched:
            return self._marched_field(at)
        (center, half), place = self.shape.bounds, self.place(at)
        side = greatest_part(half) * 2
        place = place if self.space == SOLID else center + place * (side * (0.4 if self.space == SPHERE else 0.5))
        shape, gap = self.shape, self.shape.distance(place)
        skin = self.skin(place, FACING, at.mesh_level) if self.space == SOLID else None
        shade = skin.shade if skin else self._shade_at(place)
        mask, height = smoothstep(2 - gap / (side * _RIM)), 1 / (maximum(gap, 0) / (side * _CREVICE) + 1)
        field = Field(Vector.of(0), self.in_palette(shade, at), Real.of(1), mask, height)
        if not (self.slope and skin):
            return field
        # A fine normal that faces away from the mesh's normal would render black, so its tilt fades out.
        tilt_weight = clamp(dot(skin.normal, FACING) * 3 + 0.5) * clamp(self.fine_detail * 4) * _STEEPEST
        # A close-up has more iterations than the material. Where they have moved its surface, it keeps its own normals.
        agreement = gap / maximum(at.mesh_level, 1e-12)
        tilt_weight *= select(at.mesh_level > 0, clamp(agreement * 4) * clamp(4 - agreement), 1.0)
        occluded = 1 - ambient_occlusion(
            shape.distance, shape.distance_ratio, place, FACING, gap, shape.uncropped_side * _CREVICE
        )
        return field._replace(
            weight=1 - occluded * self.crevices, tilt=self.along_surface(skin.normal, at) * tilt_weight
        )

    def skin(self, place: Vector, facing: Vector, mesh_level: Real) -> _SurfaceDetail:
        """Returns the normal and the shade of the detail just under a point of a mesh whose normal is `facing`.

        The mesh lies half a cell outside the set, where the distance estimate and the colours are too smooth to show
        detail. `mesh_level` is as in a `Sample`.
        """
        shape, gap = self.shape, self.shape.distance(place)
        if shape.is_costly:
            return _SurfaceDetail(
                facing, self._shade_at(self._uncarved(place, -gap, facing * (1 / shape.distance_ratio)))
            )
        side, is_close_up = greatest_part(shape.bounds.half) * 2, mesh_level > 0
        depth = select(is_close_up, _CLOSE_DETAIL_DEPTH, _DETAIL_DEPTH) * shape.distance_ratio * self.fine_detail
        under = place - facing * (maximum(gap, 0) * depth)
        close_step = maximum(mesh_level * (shape.distance_ratio * _CLOSE_NORMAL_STEP), side * _LEAST_NORMAL_STEP)
        gap_under, normal_step = (
            shape.distance(under),
            minimum(side * _NORMAL_STEP, select(is_close_up, close_step, side)),
        )
        slope = gradient(shape.distance, under, gap_under, normal_step)
        is_on_a_mesh = clamp(2 - abs(gap) / (shape.uncropped_side * _FARTHEST_MESH))
        level = shape.uncropped_side * mix(Real.of(_SMOOTH_LEVEL), Real.of(_FINE_LEVEL), self.fine_detail)
        # One Newton step covers the rest of the way to the colour level. Where the estimate is flatter than usual, it
        # is assumed to flatten further along the way.
        steepness = length(slope) * shape.distance_ratio
        steepness = maximum(steepness * minimum(maximum(steepness, _FLATTENING), 1), _LEAST_STEEPNESS)
        inward = normalized(slope) * (maximum(gap_under - level, 0) * shape.distance_ratio / steepness)
        step = self._uncarved(self._step_out_to_level(gap_under, level, facing) - inward, -gap_under, slope)
        return _SurfaceDetail(normalized(slope), self._shade_at(under + step * is_on_a_mesh))

    def _uncarved(self, place: Vector, carved: Real, slope: Vector) -> Vector:
        """Moves a place back out by as much as a close-up has `carved` it in, so that it keeps its colour from afar."""
        if not (shape := self.shape).deepest_carving:
            return place
        depth = minimum(maximum(carved, 0), shape.uncropped_side * shape.deepest_carving)
        return place + normalized(slope) * (depth / maximum(length(slope), _LEAST_STEEPNESS / shape.distance_ratio))

    def _step_out_to_level(self, gap: Real, level: Real, facing: Vector) -> Vector:
        """Returns the step out to a level of the estimate, for a point that lies nearer the set, as in a close-up."""
        return facing * (maximum(level - maximum(gap, 0), 0) * (self.shape.distance_ratio / _FLATTENING))

    def data_maps(self, at: Sample) -> dict[str, Real]:
        if not self.is_marched or self.space == SPHERE:
            return {}
        marcher = RayMarcher(self.part(Viewer), self.shape, self.transformed(self.paced(at)))
        return {DEPTH: marcher.depth(marcher.cast(marcher.heading))}

    def _marched_field(self, at: Sample) -> Field:
        """Renders the shape by ray marching. The mask is its silhouette, and the height is its nearness to the eye."""
        marcher, palette = RayMarcher(self.part(Viewer), self.shape, at), self.own_palette
        assert palette is not None
        hit = marcher.cast(at.direction if self.space == SPHERE else marcher.heading)
        gap = marcher.distance(hit.place)
        shape, slope = self.shape, gradient(marcher.distance, hit.place, gap, hit.blur)
        normal = normalized(slope)
        step = self._step_out_to_level(gap, shape.uncropped_side * _LEAST_RAY_LEVEL, normal)
        shade = self._shade_at(self._uncarved(hit.place, gap - shape.distance(hit.place), slope) + step)
        paint = look_up(palette, self.in_palette(shade, at))
        color = marcher.lit(hit, paint, gap, normal)
        cover = select(hit.hits_surface, 1.0, 0.0)
        nearness = 1 / (hit.travelled / greatest_part(self.shape.bounds.half) + 1)
        return Field(color, mask=cover, height=nearness * cover, tilt=Complex.of(0))


class Mandelbulb(SolidFractal):
    """The pattern that shows the `Bulb` shape."""

    name, title = "mandelbulb", "Mandelbulb"
    sliders = ("power", "density", "offset")
    parts: ClassVar = (*_PARTS, Bulb)


class Juliabulb(SolidFractal):
    """The pattern that shows the `JuliaBulb` shape."""

    name, title = "juliabulb", "Juliabulb"
    sliders = ("power", "constant", "offset")
    parts: ClassVar = (*_PARTS, JuliaBulb)


class Mandelbox(SolidFractal):
    """The pattern that shows the `Box` shape."""

    name, title = "mandelbox", "Mandelbox"
    sliders = ("scale", "fold_limit", "core")
    parts: ClassVar = (*_PARTS, Box)
    defaults: ClassVar = {"iterations": 12, "eye_distance": 5.3}


class Menger(SolidFractal):
    """The pattern that shows the `Sponge` shape."""

    name, title = "menger", "Menger Sponge"
    sliders = ("swivel", "lean", "scale")
    parts: ClassVar = (*_PARTS, Sponge)
    defaults: ClassVar = {"iterations": 4, "eye_distance": 5.3}


class KaleidoscopicIfs(SolidFractal):
    """The pattern that shows the `Kaleidoscopic` shape."""

    name, title = "kaleidoscopic", "Kaleidoscopic IFS"
    sliders = ("swivel", "lean", "scale")
    parts: ClassVar = (*_PARTS, Kaleidoscopic)


class QuaternionJulia(SolidFractal):
    """The pattern that shows the `Quaternion` shape."""

    name, title = "quaternion_julia", "Quaternion Julia"
    sliders = ("constant", "cut", "offset")
    parts: ClassVar = (*_PARTS, Quaternion)
    defaults: ClassVar = {"iterations": 10}


class Apollonian(SolidFractal):
    """The pattern that shows the `Gasket` shape."""

    name, title = "apollonian", "Apollonian"
    sliders = ("packing", "thickness", "offset")
    parts: ClassVar = (*_PARTS, Gasket)
    defaults: ClassVar = {"iterations": 6, "crop": "ball"}


class PseudoKleinian(SolidFractal):
    """The pattern that shows the `Kleinian` shape."""

    name, title = "pseudo_kleinian", "Pseudo-Kleinian"
    sliders = ("packing", "floor_height", "offset")
    parts: ClassVar = (*_PARTS, Kleinian)


class Hybrid(SolidFractal):
    """The pattern that shows the `Chain` shape."""

    name, title = "hybrid", "Hybrid"
    sliders = ("step1_swivel", "step2_swivel", "step2_lean")
    parts: ClassVar = (*_PARTS, Chain)
    defaults: ClassVar = {"coloring": "mean", "eye_distance": 4.4}


SOLID_FRACTALS = (
    Mandelbulb,
    Juliabulb,
    Mandelbox,
    Menger,
    KaleidoscopicIfs,
    QuaternionJulia,
    Apollonian,
    PseudoKleinian,
    Hybrid,
)
