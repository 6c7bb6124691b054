"""The layers of stars that make up a sky, as a camera sees them.

A length "in pictures" is in units of the picture's shorter side.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from ...graph import Complex, Real, Vector
from ...graph.maths import maximum, minimum, norm, select, smoothstep, turn
from ...parameters.kinds import Number, Pair, Whole
from ..base import PICTURE_ANGLE, SPHERE, Sample
from .optics import BLUR, USUAL_LENS, WIDEST, Starry, bell, rays, skirt
from .star_grids import REACH, STARS, StarGrid
from .stars import Stars


class _Layer(NamedTuple):
    """One grid of stars, as it looks through the usual lens."""

    cells: float  # the number of cells across the picture, at a scale of 1
    width: float  # the standard deviation of a star's core, as a share of the picture's shorter side
    light: float  # the brightness of the faintest star's core
    nearness: float  # the share of the nearest layer's parallax that this layer has
    kind: str  # "faint", "glowing" (with a halo) or "bright" (with a halo and spikes)


# The number of stars rises about as steeply as their brightness falls, as it does in the real sky.
_LAYERS = (
    _Layer(43.3, 0.00056, 0.022, 0.10, "faint"),
    _Layer(38.1, 0.00058, 0.035, 0.14, "faint"),
    _Layer(33.7, 0.00060, 0.06, 0.20, "faint"),
    _Layer(21.3, 0.00066, 0.22, 0.35, "glowing"),
    _Layer(10.4, 0.00078, 1.1, 0.60, "glowing"),
    _Layer(2.9, 0.00105, 7.0, 1.00, "bright"),
)

# A longer lens spreads each layer out, and the layer brightens to match its new spacing. These finer layers fade in to
# take its place.
_HIDDEN_CELLS = (78.0, 148.0, 281.0, 535.0, 1016.0)
_FADING_IN = 30  # the range of cells across the frame over which a layer fades in, below `_HIDDEN_CELLS[0]`
# A panorama cannot resolve all that a long lens sees, so a bake samples it for this magnification at most. Only the
# faintest stars are lost.
_MOST_MAGNIFIED = 2
_MOST_WITH_RAYS = 150  # the most cells of a layer with spikes; denser layers never get sparse enough at a usual lens


def _light_for(cells: Any) -> Any:
    """Returns the brightness of a layer with this many cells across the frame, on a curve fitted to `_LAYERS`."""
    return 9 / ((cells * (1 / 4.4)) ** 2.3 + 1)


class _VisibleLayer(NamedTuple):
    """One grid of stars, as it looks through the current lens."""

    cells: float
    width: Real | float
    light: Real | float
    halo: Real | float | None  # the strength of the halo, or None for no halo
    rays: Real | float | None
    nearness: float
    is_faint: bool


class Starlight(NamedTuple):
    """The light of the stars, split into faint and bright layers so that dust can hide them differently."""

    faint: Vector
    bright: Vector


class Sky(Stars, Starry):
    """A pattern that has a background of drifting, twinkling stars in several layers."""

    repeats_by_itself = has_stars = True
    calmed_inputs: ClassVar[Mapping[str, float]] = {"density": 0.15}
    sized_inputs: ClassVar[Mapping[str, int]] = {"star_scale": -1, "size": 1}
    swayed_inputs: ClassVar[Mapping[str, float]] = {"pan": 0.04, "warp": 0.08}
    pulsed_inputs: ClassVar[Mapping[str, float]] = {"size": 0.25, "spikes": 1, "halo": 1}

    star_seed = Whole(0, "Picks other stars, and changes nothing else", section="Stars", limits=(0, 1_000_000))
    star_scale = Number(
        1, "How closely the stars are packed", section="Stars", label="Scale", limits=(0.05, 20), slider=(0.3, 4)
    )
    density = Number(0.6, "The share of stars that show", section="Stars", limits=(0, 1))
    size = Number(1, "The width of the stars", section="Stars", limits=(0.01, 20), slider=(0.3, 3))
    brightness = Number(1, "How bright the stars are", section="Stars", limits=(0, 1000), slider=(0, 5))
    halo = Number(
        1, "The strength of the soft light around bright stars", section="Stars", limits=(0, 100), slider=(0, 4)
    )
    spikes = Number(
        1, "The strength of the rays on the brightest stars", section="Stars", limits=(0, 100), slider=(0, 4)
    )
    temperature = Number(
        6800,
        "The temperature of a typical star, in kelvins. Cool is red, hot is blue",
        section="Stars",
        limits=(1500, 40_000),
        slider=(2500, 15_000),
    )
    color_spread = Number(1, "How much the stars' temperatures differ", section="Stars", limits=(0, 1.5))
    twinkle = Number(0.35, "How deeply the stars flicker", section="Motion", limits=(0, 1))
    twinkle_speed = Number(0.5, "Flickers per second", section="Motion", limits=(0, 100), slider=(0, 4))
    drift = Pair(
        (0.006, 0),
        "How fast the nearest stars travel, in picture sizes per second. On a sphere, X turns the sky",
        section="Motion",
        slider=(-0.2, 0.2),
    )
    parallax = Number(
        0.05,
        "How far the nearest stars slide as the object moves, in picture sizes per metre",
        section="Motion",
        slider=(0, 0.5),
    )
    pan = Pair(
        (0, 0),
        "Slides the nearest stars, relative to the picture's size. On a sphere, X turns the sky",
        section="Motion",
        slider=(-1, 1),
    )

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int | None:
        """Asks for enough samples that a star, widened by one sample's blur, still fits in its grid cell."""
        finer = min(max(values["lens"] / USUAL_LENS, 1), _MOST_MAGNIFIED) if self.follows_lens else 1
        widest = WIDEST * REACH / (_LAYERS[0].cells * values["star_scale"] * finer) * values["picture_size"]
        return math.ceil(pixel * BLUR / widest)

    def slide(self, at: Sample) -> Complex:
        """Returns how far the nearest layer has moved by parallax, pan and drift, in pictures."""
        return self.position * self.parallax + self.pan - self.drift * at.time

    def heading(self, at: Sample) -> Vector:
        """Returns the sample's direction after drift and pan have turned the sky about Z."""
        around = Complex.join(at.direction.x, at.direction.y) * turn(
            (self.drift.x * at.time - self.pan.x) * PICTURE_ANGLE
        )
        return Vector.join(around.x, around.y, at.direction.z)

    def starlight(self, at: Sample, direction: Vector) -> Starlight:
        """Sums the light of all star layers at a sample. `direction` is used only on the sphere."""
        traits = Vector.join(self.density, self.temperature, self.color_spread)
        beat = Complex.join(self.twinkle, at.time * self.twinkle_speed * math.tau)
        blur, slide = at.footprint * BLUR, self.slide(at)
        first_seed = (self.seed + self.star_seed) * len(_LAYERS)
        faint = bright = Vector.of(0)
        for index, layer in enumerate(self._layers_through_lens() if self.follows_lens else self._fixed_layers()):
            seed = first_seed + index if index < len(_LAYERS) else len(_LAYERS) - 1 - index - first_seed
            grid = StarGrid(self.star_scale * layer.cells, seed, traits, beat)
            offset, reach, light = (
                STARS.on_sphere(direction, grid)
                if self.space == SPHERE
                else STARS.flat(index, at, slide * layer.nearness, grid)
            )
            width, distance_squared = self.size * layer.width, norm(offset)
            shape = bell(distance_squared, width, blur, reach)
            if layer.halo is not None:
                shape += bell(distance_squared, width * 2.6, blur, reach) * (self.halo * layer.halo * 0.022)
            if layer.rays is not None:
                if self.follows_lens:
                    reach = minimum(reach, (REACH * 1.05 / _LAYERS[-1].cells) / (self.star_scale * self.magnification))
                shape += skirt(distance_squared, width, reach) * (self.halo * layer.rays * 0.004)
                shape += rays(offset, width, blur, reach) * (self.spikes * layer.rays * 0.05)
            light *= shape * (self.brightness * layer.light)
            fineness = layer.cells / _LAYERS[0].cells / minimum(maximum(self.magnification, 1), _MOST_MAGNIFIED)
            light = self.marked(light, select(self.brightness * layer.light > 0, minimum(fineness, 1), 0))
            faint, bright = (faint + light, bright) if layer.is_faint else (faint, bright + light)
        return Starlight(faint, bright)

    def _fixed_layers(self) -> list[_VisibleLayer]:
        """Returns the layers unchanged, for a sky that does not follow the lens."""
        return [
            _VisibleLayer(
                cells,
                width,
                light,
                None if kind == "faint" else 1,
                1 if kind == "bright" else None,
                near,
                kind == "faint",
            )
            for cells, width, light, near, kind in _LAYERS
        ]

    def _layers_through_lens(self) -> list[_VisibleLayer]:
        """Returns the layers adapted to the focal length, with the hidden ones. The usual lens changes nothing."""
        hidden = [_Layer(cells, 0.00054, _light_for(cells), 0, "faint") for cells in _HIDDEN_CELLS]
        shrink, seen = 1 / self.magnification, []
        for layer in (*_LAYERS, *hidden):
            cells = shrink * layer.cells
            light = _light_for(cells) * (layer.light / _light_for(layer.cells))
            if layer.kind == "faint":
                light *= smoothstep((_HIDDEN_CELLS[0] - cells) * (1 / _FADING_IN))
            sparseness = smoothstep((10 - cells) * (1 / 7))
            width = (sparseness * (_LAYERS[-1].width - layer.width) + layer.width) * shrink
            halo, has_rays = smoothstep((33 - cells) * (1 / 11)), layer.cells < _MOST_WITH_RAYS
            seen.append(
                _VisibleLayer(
                    layer.cells, width, light, halo, sparseness if has_rays else None, 0, layer.kind == "faint"
                )
            )
        return seen
