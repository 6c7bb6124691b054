"""Textures that fill space, so that any mesh looks carved from a block of them."""

import functools
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from ...graph import Real, Vector, iterate, place_function
from ...graph.maths import fract, length, maximum, minimum, norm, select, smoothstep, sqrt, white_noise
from ...parameters.kinds import Color, Number, Whole
from ...surface.projections import turned
from ..base import Field, Sample
from ..escape.color_stage import Painting
from .base import Solid, gradient
from .folds import Gasket, repeated
from .shape import SECTION, State

_NORMAL_STEP = 0.002
_GREATEST_RATE = 1e12
_LEAST = 1e-4  # keeps a fold's pole finite


class Grain(NamedTuple):
    shade: Real
    vein: Real  # how far the nearest is


class SolidTexture(Solid):
    iterations = Whole(10, "Each adds finer detail", section=SECTION, limits=(1, 40), slider=(1, 20))
    seed = Whole(0, "Picks another part of the block", section=SECTION, limits=(0, 1_000_000))
    vein_width = Number(0.01, "Of the veins, which are the mask", section="Color", limits=(0, 1), slider=(0, 0.05))
    vein_color = Color("#f0e6d0", "The color of the veins", section="Color")
    relief = Number(0.3, "How steeply the veins stand out. Below 0 they are cut in", section="Color", slider=(-1, 1))
    invert_mask = Painting.invert_mask.copy(help="Mask the ground in place of the veins")

    def grain(self, place: Vector) -> Grain:
        raise NotImplementedError

    def folded(self, start: State, step: Callable[[State], State]) -> State:
        return iterate(start, step, lambda state: norm(state["z"]) < 1e12, self.iterations, overflows=False).last

    @property
    def _luck(self) -> Vector:
        return white_noise(Vector.of(0.5) + Vector.of((1, 0, 0)) * self.seed)

    def _askew(self, place: Vector) -> Vector:
        """Off the axes, or a fold's mirrors would lie along the faces of a box."""
        luck = self._luck
        return turned(place, luck.x * 6, luck.y + 0.3) + luck * 2

    @functools.cached_property
    def _grain(self) -> Callable[[Vector], Grain]:
        return place_function("grain", self.grain)

    def _height(self, vein: Real) -> Real:
        return 1 - smoothstep(vein / (self.vein_width * 1.5 + 1e-9))

    def plain_field(self, at: Sample) -> Field:
        place = self.place(at)
        shade, vein = self._grain(place)
        cover, height = smoothstep(4 - vein * 4 / (self.vein_width + 1e-9)), self._height(vein)
        mask = select(self.invert_mask, 1 - cover, cover)
        field = Field(self.vein_color * cover, self.in_palette(shade, at), 1 - cover, mask, height)
        if not self.slope:
            return field
        rise = gradient(lambda near: self._height(self._grain(near).vein), place, height, Real.of(_NORMAL_STEP))
        downhill = self.along_surface(rise, at) * -(self.relief * self.vein_width * 2)
        return field._replace(tilt=downhill * (1 / sqrt(norm(downhill) + 1)))


class Stone(SolidTexture):
    """Each step folds space into one octant, and turns that inside out."""

    name, title = "stone", "Stone"
    defaults: ClassVar = {"iterations": 12}

    fold = Number(0.62, "Where space folds. Small changes give another stone", section=SECTION, limits=(0.1, 1.5))

    def grain(self, place: Vector) -> Grain:
        def step(state: State) -> State:
            stretch = 1 / maximum(norm(state["z"]), _LEAST)
            z = abs(state["z"]) * stretch - Vector.of(1) * self.fold
            size, rate = length(z), minimum(stretch * state["rate"], _GREATEST_RATE)
            peak = maximum(state["peak"], rate)
            sharpness = 1 / (1 + peak * 0.004)  # what is too fine to see adds nothing, or it would sparkle
            change = abs(size - 1 / sqrt(stretch))
            total = sharpness * change / (1 + change * 0.4) + state["total"]
            return {"z": z, "rate": rate, "peak": peak, "total": total}

        one, z = Real.of(1), abs(repeated(self._askew(place) * 0.6)) * 0.9
        total = self.folded({"z": z, "rate": one, "peak": one, "total": Real.of(0)}, step)["total"]
        return Grain(total * 0.15, abs(fract(total * 0.45) - 0.5) * 0.2)


class Marble(SolidTexture):
    """Flat layers, creased by ever finer folds."""

    name, title = "marble", "Marble"

    swirl = Number(0.5, "How far the layers wander", section=SECTION, limits=(0, 10), slider=(0, 2))
    raggedness = Number(0.6, "How much the fine folds count", section=SECTION, limits=(0, 1))

    def grain(self, place: Vector) -> Grain:
        def step(state: State) -> State:
            z = turned(state["z"], Real.of(1.1), Real.of(0.7))
            crease = abs(repeated(z * state["rate"] + 0.37))
            crease = crease * crease * (3 - crease * 2) - 0.5
            bend = self.swirl * state["rate"] ** (self.raggedness - 1.7)
            return {"z": z + Vector.join(crease.y, crease.z, crease.x) * bend, "rate": state["rate"] * 1.6}

        z = self.folded({"z": self._askew(place), "rate": Real.of(0.7)}, step)["z"]
        across, other = abs(repeated(z * 2.2)), abs(repeated(z * 0.9 + 0.4))
        # Each family of veins thins out and comes back along its length.
        vein = minimum(across.x * (0.1 + other.y * 0.5) + other.y * 0.008, across.y * (0.3 + other.z) + other.z * 0.016)
        return Grain(z.x * 0.5 + other.y * 0.15, vein)


class Filigree(SolidTexture):
    """Spheres inverted in each other, which any surface cuts as wires."""

    name, title = "filigree", "Filigree"
    defaults: ClassVar = {"iterations": 3}

    packing = Gasket.packing.copy(default=3, limits=(0.5, 4))

    def grain(self, place: Vector) -> Grain:
        def step(state: State) -> State:
            z, rate = repeated(state["z"]), state["rate"]
            stretch = self.packing / maximum(norm(z), _LEAST)
            wire = abs(length(z) - 1) * rate**-0.7 + rate * 0.0002  # smaller rings are thinner, and then end
            return {
                "z": z * stretch,
                "rate": minimum(stretch * rate, _GREATEST_RATE),
                "vein": minimum(state["vein"], wire),
                "nearest": minimum(state["nearest"], norm(z) + rate * 0.02),
            }

        z = select(self.seed > 0, self._askew(place), place) * 1.35  # the first is as symmetric as a cube
        start = {"z": z, "rate": Real.of(1), "vein": Real.of(1), "nearest": Real.of(3)}
        last = self.folded(start, step)
        return Grain(sqrt(last["nearest"]), last["vein"] * 0.5)
