"""A shape as a pattern: the colour and the fine normals of its surface, or a lit picture of it."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from ...graph import Complex, Real, Vector, place_function
from ...graph.maths import clamp, dot, greatest_part, look_up, maximum, normalized, select, smoothstep
from ...parameters.configurable import Configurable
from ...parameters.kinds import Number, Switch
from ..base import SOLID, SPHERE, Field, Pattern, Sample
from .base import FACING, Solid, gradient
from .folds import Box, Gasket, Kaleidoscopic, Kleinian, Sponge
from .marching import Viewer, openness
from .powers import Bulb, JuliaBulb, Quaternion
from .shape import Shape
from .traps import Trap

_PARTS = (*Pattern.parts, Trap, Viewer)
# Each is a share of the longest side of the bounds.
_NORMAL_STEP, _CREVICE, _RIM = 0.0004, 0.02, 0.004
_DEEPEST_LOOK = 0.8  # of the way from the mesh to the set
_STEEPEST = 0.92  # the sine of a normal's angle from the mesh's


class _Point(NamedTuple):
    gap: Real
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
    def measured_at(self) -> Callable[[Vector], _Point]:
        shape, trap = self.shape, self.part(Trap)

        def measured(place: Vector) -> _Point:
            orbit = shape.orbit(place, trap.records, trap.noted)
            return _Point(shape.distance_after(orbit, place), trap.shade(orbit))

        return place_function("orbit_color", measured)

    def plain_field(self, at: Sample) -> Field:
        if self.is_marched:
            return self._picture(at)
        (center, half), place = self.shape.bounds, self.place(at)
        side = greatest_part(half) * 2
        place = place if self.space == SOLID else center + place * (side * (0.4 if self.space == SPHERE else 0.5))
        shape, gap = self.shape, self.shape.distance(place)
        under = self.under(place, FACING) if self.space == SOLID else place
        gap_under, shade = self.measured_at(under)
        mask, height = smoothstep(2 - gap / (side * _RIM)), 1 / (maximum(gap, 0) / (side * _CREVICE) + 1)
        field = Field(Vector.of(0), self.in_palette(shade, at), Real.of(1), mask, height)
        if not (self.slope and self.space == SOLID):
            return field
        normal = normalized(gradient(shape.distance, under, gap_under, side * _NORMAL_STEP))
        # One that faces away from the mesh's own would be black.
        trust = clamp(dot(normal, FACING) * 3 + 0.5) * clamp(self.fine_detail * 4) * _STEEPEST
        shut = 1 - openness(shape, place, FACING, gap, side * _CREVICE)
        return field._replace(weight=1 - shut * self.crevices, tilt=self.along_surface(normal, at) * trust)

    def under(self, place: Vector, facing: Vector) -> Vector:
        """A mesh lies a little outside the set, where all is smooth. So each point shows what is just under it."""
        depth = maximum(self.shape.distance(place), 0) * (self.shape.understatement * _DEEPEST_LOOK)
        return place - facing * (depth * self.fine_detail)

    def _picture(self, at: Sample) -> Field:
        viewer, palette = self.part(Viewer), self.own_palette
        assert palette is not None
        hit = viewer.cast(
            self.shape, at.direction if self.space == SPHERE else viewer.heading(at.point, at.time), at.time
        )
        gap, shade = self.measured_at(hit.place)
        color = viewer.lit(self.shape, hit, look_up(palette, self.in_palette(shade, at)), gap, at.time)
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
