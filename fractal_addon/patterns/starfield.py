"""Layers of twinkling stars. The picture repeats without a seam."""

import math
from typing import NamedTuple

from ..graph import Complex, Real, Vector, cell_function, function
from ..graph.maths import clamp, exp, floor, fract, maximum, mix, norm, select, sin, stretch, wrap
from .base import Field, Sample
from .parameters import Color, Number, Pair, Whole
from .stars import Stars, cell_random, cells_around


class _Layer(NamedTuple):
    cells: float  # as a share of the farthest layer's
    size: float
    light: float
    nearness: float


_LAYERS = (
    _Layer(cells=1.0, size=0.62, light=0.55, nearness=0.15),
    _Layer(cells=0.453, size=0.8, light=1.8, nearness=0.35),
    _Layer(cells=0.197, size=1.15, light=4.0, nearness=0.65),
    _Layer(cells=0.071, size=1.9, light=8.0, nearness=1.0),
)
_CORE = 0.001  # a star's standard deviation at size 1, over the picture's shorter side


class _Star(NamedTuple):
    center: Complex
    light: Vector


@cell_function
def _star(
    corner: Complex, cells: Complex, seed: Real, density: Real, twinkle: Real, phase: Real, warm: Vector, cool: Vector
) -> _Star:
    random = cell_random(Complex.join(wrap(corner.x, cells.x), wrap(corner.y, cells.y)), seed)
    # The low bits are three more random numbers. Powers of two keep them exact in float32.
    heat, beat, rank = (fract(part * 256) for part in (random.x, random.y, random.z))
    squared = random.z * random.z
    magnitude = squared * squared * 0.94 + 0.06
    present = clamp((density * 1.05 - rank) * 20)  # stars fade in as density is keyed
    flicker = sin(phase * (0.6 + heat * 0.8) + beat * math.tau) * twinkle + 1
    color = mix(mix(warm, Vector.of(1), clamp(heat * 2.5)), cool, clamp(heat * 2 - 0.8))
    return _Star(corner + Complex.join(random.x, random.y), color * (magnitude * present * flicker))


@function
def _profile(offset: Complex, cell_size: Complex, core: Real, blur: Real, halo: Real) -> Real:
    """A star's light at `offset` cells from it. Blurring widens the star and keeps its total."""
    distance = norm(stretch(offset, cell_size))
    variance = core * core + blur * blur
    spread = distance / variance
    skirt = 1 / (spread * 0.22 + 1)
    window = maximum(1 - norm(offset) * 4, 0)  # nothing is left at half a cell
    return (exp(spread * -0.5) + skirt * (skirt + 0.12) * halo) * (window * window) * (core * core / variance)


class Starfield(Stars):
    name = "starfield"
    title = "Starfield"
    samples = 1  # stars blur themselves by the footprint

    cells = Whole(
        64, "The most stars across the picture", section="Stars", label="Scale", limits=(1, 2000), slider=(8, 200)
    )
    density = Number(0.8, "The share of stars that show", section="Stars", limits=(0, 1))
    size = Number(1, "The width of the stars", section="Stars", limits=(0.01, 20), slider=(0.2, 4))
    brightness = Number(1, "The light of the stars", section="Stars", limits=(0, 1000), slider=(0, 5))
    halo = Number(0.5, "The soft light around each star", section="Stars", limits=(0, 10), slider=(0, 2))
    warm_color = Color("#ffb070", "The color of the reddest stars", section="Color", label="Warm Stars")
    cool_color = Color("#8fb4ff", "The color of the bluest stars", section="Color", label="Cool Stars")
    sky_color = Color("#02030a", "The color between the stars", section="Color", label="Sky")
    glow_color = Color("#1d1c4a", "The color of the glow", section="Glow", label="Glow Color")
    glow_radius = Number(0.4, "How far the glow spreads", section="Glow", limits=(0, 10), slider=(0, 1))
    glow_center = Pair((0.58, 0.45), "Where the glow is brightest", section="Glow", slider=(0, 1))
    twinkle = Number(0.4, "How deeply the stars flicker", section="Motion", limits=(0, 1))
    twinkle_speed = Number(0.6, "Flickers per second", section="Motion", limits=(0, 100), slider=(0, 4))
    drift = Pair((0.01, 0), "Pictures per second that the nearest stars travel", section="Motion", slider=(-0.2, 0.2))
    parallax = Number(0.05, "Pictures that the nearest stars slide per metre", section="Motion", slider=(0, 0.5))

    def field(self, at: Sample) -> Field:
        color = self.sky_color + self.glow_color * self._glow(at)
        for index, layer in enumerate(_LAYERS):
            color += self._layer(at, layer, self.seed * len(_LAYERS) + index)
        return Field(color)

    def _glow(self, at: Sample) -> Real:
        angle = (at.uv - self.glow_center) * math.pi
        offset = stretch(Complex.join(sin(angle.x), sin(angle.y)), at.extent) * (1 / math.pi)
        falloff = exp(norm(offset) / (self.glow_radius * self.glow_radius) * -4)
        return select(self.glow_radius > 0, falloff, 0)

    def _layer(self, at: Sample, layer: _Layer, seed: Real) -> Vector:
        extent = at.extent
        # Whole cells make the picture repeat. 0.49 avoids ties, which float32 and float64 would break differently.
        cells = Complex.join(
            *(maximum(floor(side * self.cells * layer.cells + 0.49), 1) for side in (extent.x, extent.y))
        )
        cell_size = Complex.join(extent.x / cells.x, extent.y / cells.y)
        slide = (self.position * self.parallax - self.drift * at.time) * layer.nearness
        point = stretch(at.uv + Complex.join(fract(slide.x / extent.x), fract(slide.y / extent.y)), cells)
        phase = at.time * self.twinkle_speed * math.tau
        core = self.size * (layer.size * _CORE)
        total = Vector.of(0)
        for corner in cells_around(point, 2):
            star = _star(corner, cells, seed, self.density, self.twinkle, phase, self.warm_color, self.cool_color)
            total += star.light * _profile(point - star.center, cell_size, core, at.footprint * 0.42, self.halo * 0.2)
        return total * (self.brightness * layer.light)
