"""A shape as a pattern: the colour and the fine normals of its surface, or a lit picture of it."""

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
from .powers import Bulb, JuliaBulb, Quaternion
from .ray_marcher import Viewer, openness
from .shape import Shape
from .traps import SolidTrap

_PARTS = (*Pattern.parts, SolidTrap, Viewer)
# Each is a share of the longest side of the bounds.
_NORMAL_STEP, _CREVICE, _RIM = 0.0004, 0.02, 0.004
# Colours change quickly with the distance from the set, so every mesh takes them from one level of the estimate.
# These are that level without Fine Detail and with it, as shares of the whole shape's side.
_SMOOTH_LEVEL, _FINE_LEVEL = 0.0016, 0.0005
_LEAST_RAY_LEVEL = 0.0003  # a ray ends near those levels by itself, unless the eye is close
_FARTHEST_MESH = 1 / 32  # a surface that is farther off is no mesh of the shape, and needs no exact level
_FLATTENING = 0.7  # the estimate's mean slope on the way to that level, over its slope at the start
_LEAST_STEEPNESS = 0.25  # of the estimate's usual slope. It keeps a step short where the estimate is flat
_DEEPEST_LOOK = 0.8  # of the way from the mesh to the set
_STEEPEST = 0.92  # the sine of a normal's angle from the mesh's


class _Skin(NamedTuple):
    """The detail that lies under a place on a mesh."""

    normal: Vector
    shade: Real


class SolidFractal(Solid):
    sliced = Switch(False, "Draw a flat picture as a slice through the shape, and not from the eye", section="")
    fine_detail = Number(
        1,
        "How much the color and the light show that the mesh is too coarse for",
        section="Color",
        limits=(0, 1),
        rank=1,
    )
    crevices = Number(0.8, "How much the color darkens in them", section="Color", limits=(0, 1), rank=1)

    @property
    def shape(self) -> Shape:
        return self.part(Shape)

    @property
    def is_marched(self) -> bool:
        return not self.sliced and self.space != SOLID

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int | None:
        """Nearly every pixel holds an edge, so there is no telling which need more."""
        return 2 if self.is_marched else None

    @classmethod
    def shape_kind(cls) -> type[Configurable]:
        return next(part for part in cls.parts if issubclass(part, Shape))

    def matters(self, name: str) -> bool:
        return not (self.sliced and name in Viewer.declared()) and super().matters(name)

    @functools.cached_property
    def _shade_at(self) -> Callable[[Vector], Real]:
        shape, trap = self.shape, self.part(SolidTrap)
        return place_function("orbit_color", lambda place: trap.shade(shape.orbit(place, trap.records, trap.noted)))

    def plain_field(self, at: Sample) -> Field:
        if self.is_marched:
            return self._picture(at)
        (center, half), place = self.shape.bounds, self.place(at)
        side = greatest_part(half) * 2
        place = place if self.space == SOLID else center + place * (side * (0.4 if self.space == SPHERE else 0.5))
        shape, gap = self.shape, self.shape.distance(place)
        skin = self.skin(place, FACING) if self.space == SOLID else None
        shade = skin.shade if skin else self._shade_at(place)
        mask, height = smoothstep(2 - gap / (side * _RIM)), 1 / (maximum(gap, 0) / (side * _CREVICE) + 1)
        field = Field(Vector.of(0), self.in_palette(shade, at), Real.of(1), mask, height)
        if not (self.slope and skin):
            return field
        # One that faces away from the mesh's own would be black.
        trust = clamp(dot(skin.normal, FACING) * 3 + 0.5) * clamp(self.fine_detail * 4) * _STEEPEST
        shut = 1 - openness(shape, place, FACING, gap, shape.whole_side * _CREVICE)
        return field._replace(weight=1 - shut * self.crevices, tilt=self.along_surface(skin.normal, at) * trust)

    def skin(self, place: Vector, facing: Vector) -> _Skin:
        """A mesh lies half a cell outside the set, where all is smooth. So each point shows what is just under it."""
        shape, gap = self.shape, self.shape.distance(place)
        under = place - facing * (maximum(gap, 0) * (shape.understatement * _DEEPEST_LOOK) * self.fine_detail)
        gap_under = shape.distance(under)
        slope = gradient(shape.distance, under, gap_under, greatest_part(shape.bounds.half) * (2 * _NORMAL_STEP))
        is_on_a_mesh = clamp(2 - abs(gap) / (shape.whole_side * _FARTHEST_MESH))
        level = shape.whole_side * mix(Real.of(_SMOOTH_LEVEL), Real.of(_FINE_LEVEL), self.fine_detail)
        # Newton's step goes the rest of the way. Where the estimate is flatter than usual, it flattens further on.
        steepness = length(slope) * shape.understatement
        steepness = maximum(steepness * minimum(maximum(steepness, _FLATTENING), 1), _LEAST_STEEPNESS)
        inward = normalized(slope) * (maximum(gap_under - level, 0) * shape.understatement / steepness)
        step = self._outward(gap_under, level, facing) - inward
        return _Skin(normalized(slope), self._shade_at(under + step * is_on_a_mesh))

    def _outward(self, gap: Real, level: Real, facing: Vector) -> Vector:
        """The step out to a level of the estimate, from a place that is nearer to the set, as a close-up's are."""
        return facing * (maximum(level - maximum(gap, 0), 0) * (self.shape.understatement / _FLATTENING))

    def _picture(self, at: Sample) -> Field:
        viewer, palette = self.part(Viewer), self.own_palette
        assert palette is not None
        hit = viewer.cast(
            self.shape, at.direction if self.space == SPHERE else viewer.heading(at.point, at.time), at.time
        )
        gap = self.shape.distance(hit.place)
        normal = normalized(gradient(self.shape.distance, hit.place, gap, hit.blur))
        shade = self._shade_at(hit.place + self._outward(gap, self.shape.whole_side * _LEAST_RAY_LEVEL, normal))
        paint = look_up(palette, self.in_palette(shade, at))
        color = viewer.lit(self.shape, hit, paint, gap, normal, at.time)
        cover = select(hit.is_met, 1.0, 0.0)
        nearness = 1 / (hit.travelled / greatest_part(self.shape.bounds.half) + 1)
        return Field(color, mask=cover, height=nearness * cover, tilt=Complex.of(0))


class Mandelbulb(SolidFractal):
    name, title = "mandelbulb", "Mandelbulb"
    parts: ClassVar = (*_PARTS, Bulb)


class Juliabulb(SolidFractal):
    name, title = "juliabulb", "Juliabulb"
    parts: ClassVar = (*_PARTS, JuliaBulb)


class Mandelbox(SolidFractal):
    name, title = "mandelbox", "Mandelbox"
    parts: ClassVar = (*_PARTS, Box)
    defaults: ClassVar = {"iterations": 12, "eye_distance": 5.3}


class Menger(SolidFractal):
    name, title = "menger", "Menger Sponge"
    parts: ClassVar = (*_PARTS, Sponge)
    defaults: ClassVar = {"iterations": 4, "eye_distance": 5.3}


class KaleidoscopicIfs(SolidFractal):
    name, title = "kaleidoscopic", "Kaleidoscopic IFS"
    parts: ClassVar = (*_PARTS, Kaleidoscopic)


class QuaternionJulia(SolidFractal):
    name, title = "quaternion_julia", "Quaternion Julia"
    parts: ClassVar = (*_PARTS, Quaternion)
    defaults: ClassVar = {"iterations": 10}


class Apollonian(SolidFractal):
    name, title = "apollonian", "Apollonian"
    parts: ClassVar = (*_PARTS, Gasket)
    defaults: ClassVar = {"iterations": 6, "crop": "ball"}


class PseudoKleinian(SolidFractal):
    name, title = "pseudo_kleinian", "Pseudo-Kleinian"
    parts: ClassVar = (*_PARTS, Kleinian)


SOLID_FRACTALS = (
    Mandelbulb,
    Juliabulb,
    Mandelbox,
    Menger,
    KaleidoscopicIfs,
    QuaternionJulia,
    Apollonian,
    PseudoKleinian,
)
