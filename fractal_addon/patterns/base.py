"""What every pattern is: parameters, and a field over the picture."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from ..graph import Complex, Real, Vector, traced_inputs
from ..graph.maths import maximum, stretch
from .palette import Ramp
from .parameters import Configurable


class Sample(NamedTuple):
    """Where and when a pattern is looked at."""

    uv: Complex  # 0 to 1 across the picture and up it
    aspect: Real  # the picture's width over its height
    time: Real  # seconds
    footprint: Real  # the width that this sample stands for, over the picture's shorter side; 0 for a point

    @classmethod
    def inputs(cls) -> Sample:
        return cls(**traced_inputs(cls))

    @property
    def extent(self) -> Complex:
        """The picture's size, with its shorter side as 1."""
        return Complex.join(maximum(self.aspect, 1), maximum(1 / self.aspect, 1))

    @property
    def point(self) -> Complex:
        """From the picture's centre, in square units, with its shorter side as 1."""
        return stretch(self.uv - (0.5 + 0.5j), self.extent)


class Field(NamedTuple):
    """A pattern before its palette. The picture is color + palette(position) * weight."""

    color: Vector
    position: Real = Real.of(0)
    weight: Real = Real.of(0)


class Pattern(Configurable):
    name: ClassVar[str]
    samples: ClassVar[int] = 3  # along each side of a pixel, for an antialiased bake

    def field(self, at: Sample) -> Field:
        raise NotImplementedError

    def data_maps(self, at: Sample) -> dict[str, Real]:
        """Whole numbers that a bake can return in place of colour."""
        return {}

    def spacing_in_ulps(self, values: Mapping[str, Any], pixels: float, epsilon: float) -> float:
        """How many steps of a float lie between pixels, `pixels` to the shorter side. Under 1 they merge."""
        return float("inf")

    @classmethod
    def ramp(cls) -> Ramp | None:
        return next((kind for kind in cls.parameters().values() if isinstance(kind, Ramp)), None)
