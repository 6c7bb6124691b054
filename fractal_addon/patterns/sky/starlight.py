"""Layers of stars, as a camera sees them."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...graph import Complex, Real, Vector, function
from ...graph.maths import atan2, clamp, exp, fold, fract, length, maximum, minimum, norm, sqrt, turn
from ...parameters.kinds import Number, Pair
from ..base import PICTURE_ANGLE, SPHERE, Sample
from .star_grids import FLAT_LAYERS, REACH, star_on_sphere
from .stars import Stars

_WIDEST = 0.3  # a star's standard deviation, over its reach
_BLUR = 0.53  # in footprints. Any less, and a star's light would ripple as it crosses pixels


@function
def _bell(distance_squared: Real, width: Real, blur: Real, reach: Real) -> Real:
    """Of height 1, and nothing at `reach`. Blurring widens it and keeps its total."""
    widest = reach * _WIDEST
    variance = minimum(width * width + blur * blur, widest * widest)
    window = clamp(distance_squared * (-5 / (reach * reach)) + 5)
    return exp(distance_squared * (-0.5 / variance)) * minimum(width * width / variance, 1) * window


@function
def _rays(offset: Complex, width: Real, blur: Real, reach: Real) -> Real:
    arms = fold(offset * Complex.of(complex(math.cos(0.35), math.sin(0.35))))
    along, across = maximum(arms.x, arms.y) / reach, minimum(arms.x, arms.y)
    thin = width * 0.55
    variance = thin * thin + blur * blur
    fade = maximum(1 - length(offset) / reach, 0)
    return exp(across * across * (-0.5 / variance)) * (thin / sqrt(variance)) * fade * fade / (along * 14 + 1)


@function
def _skirt(distance_squared: Real, width: Real, reach: Real) -> Real:
    falloff = 1 / (distance_squared / (width * width * 30) + 1)
    room = maximum(1 - distance_squared / (reach * reach), 0)
    return falloff * (falloff + 0.12) * room * room


class _Layer(NamedTuple):
    cells: float  # across the picture, at a scale of 1
    width: float  # the standard deviation of a star's core, over the picture's shorter side
    light: float  # of its faintest star's core
    nearness: float
    kind: str


# Counts rise about as steeply as light falls, as they do in the real sky.
_LAYERS = (
    _Layer(43.3, 0.00056, 0.022, 0.10, "faint"),
    _Layer(38.1, 0.00058, 0.035, 0.14, "faint"),
    _Layer(33.7, 0.00060, 0.06, 0.20, "faint"),
    _Layer(21.3, 0.00066, 0.22, 0.35, "glowing"),
    _Layer(10.4, 0.00078, 1.1, 0.60, "glowing"),
    _Layer(2.9, 0.00105, 7.0, 1.00, "bright"),
)


class Starlight(NamedTuple):
    faint: Vector
    bright: Vector


class Sky(Stars):
    repeats_by_itself = True

    star_scale = Number(
        1, "How closely the stars are packed", section="Stars", label="Scale", limits=(0.05, 20), slider=(0.3, 4)
    )
    density = Number(0.6, "The share of stars that show", section="Stars", limits=(0, 1))
    size = Number(1, "The width of the stars", section="Stars", limits=(0.01, 20), slider=(0.3, 3))
    brightness = Number(1, "The light of the stars", section="Stars", limits=(0, 1000), slider=(0, 5))
    halo = Number(1, "The soft light around bright stars", section="Stars", limits=(0, 100), slider=(0, 4))
    spikes = Number(1, "The rays of the brightest stars", section="Stars", limits=(0, 100), slider=(0, 4))
    temperature = Number(
        6800,
        "Of a typical star, in kelvins. Cool is red, hot is blue",
        section="Stars",
        limits=(1500, 40_000),
        slider=(2500, 15_000),
    )
    color_spread = Number(1, "How much the stars' temperatures differ", section="Stars", limits=(0, 1.5))
    twinkle = Number(0.35, "How deeply the stars flicker", section="Motion", limits=(0, 1))
    twinkle_speed = Number(0.5, "Flickers per second", section="Motion", limits=(0, 100), slider=(0, 4))
    drift = Pair(
        (0.006, 0),
        "Pictures per second that the nearest stars travel. On a sphere, X turns it",
        section="Motion",
        slider=(-0.2, 0.2),
    )
    parallax = Number(0.05, "Pictures that the nearest stars slide per metre", section="Motion", slider=(0, 0.5))
    pan = Pair(
        (0, 0), "Slides the nearest stars, in pictures. On a sphere, X turns it", section="Motion", slider=(-1, 1)
    )

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int:
        widest = _WIDEST * REACH / (_LAYERS[0].cells * values["star_scale"])
        return math.ceil(pixel * _BLUR / widest)

    def slide(self, at: Sample) -> Complex:
        """How far the nearest layer has moved, in pictures."""
        return self.position * self.parallax + self.pan - self.drift * at.time

    def heading(self, at: Sample) -> Vector:
        """The direction, on a sphere that turns as it drifts."""
        around = Complex.join(at.direction.x, at.direction.y) * turn(
            (self.drift.x * at.time - self.pan.x) * PICTURE_ANGLE
        )
        return Vector.join(around.x, around.y, at.direction.z)

    def starlight(self, at: Sample, direction: Vector) -> Starlight:
        traits = Vector.join(self.density, self.temperature, self.color_spread)
        beat = Complex.join(self.twinkle, at.time * self.twinkle_speed * math.tau)
        blur, slide, first_seed = at.footprint * _BLUR, self.slide(at), self.seed * len(_LAYERS)
        around = fract(atan2(direction.y, direction.x) * (1 / math.tau))
        down = atan2(length(Complex.join(direction.x, direction.y)), direction.z) * (1 / math.pi)
        faint = bright = Vector.of(0)
        for index, layer in enumerate(_LAYERS):
            grid = self.star_scale * layer.cells, first_seed + index, traits, beat
            if self.space == SPHERE:
                offset, reach, light = star_on_sphere(direction, around, down, *grid)
            else:
                offset, reach, light = FLAT_LAYERS[index % 2](at.uv, at.extent, slide * layer.nearness, *grid)
            width, distance_squared = self.size * layer.width, norm(offset)
            shape = _bell(distance_squared, width, blur, reach)
            if layer.kind != "faint":
                shape += _bell(distance_squared, width * 2.6, blur, reach) * (self.halo * 0.022)
            if layer.kind == "bright":
                shape += _skirt(distance_squared, width, reach) * (self.halo * 0.004)
                shape += _rays(offset, width, blur, reach) * (self.spikes * 0.05)
            if layer.kind == "faint":
                faint += light * (shape * (self.brightness * layer.light))
            else:
                bright += light * (shape * (self.brightness * layer.light))
        return Starlight(faint, bright)
