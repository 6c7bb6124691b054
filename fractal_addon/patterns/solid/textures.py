"""Solid textures, which fill space so that any mesh looks carved from a block of them."""

import functools
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from ...graph import Complex, Real, Vector, iterate, place_function
from ...graph.maths import fract, length, maximum, minimum, norm, select, smoothstep, sqrt, turn, white_noise
from ...parameters.kinds import Color, Number, Whole
from ...surface.projections import turned
from ..base import Field, Sample
from ..controls import FRAMING, MOVERS
from ..escape.color_stage import Painting
from .base import Solid, gradient
from .folds import Gasket, repeated
from .shape import SECTION, State

_NORMAL_STEP = 0.002
_GREATEST_RATE = 1e12
_LEAST_NORM = 1e-4  # a lower limit on |z|², which keeps an inversion finite at its pole


class Grain(NamedTuple):
    """The value of a solid texture at one position: a raw shade for the palette, and a distance for the veins."""

    shade: Real
    vein: Real  # the distance to the nearest vein


class SolidTexture(Solid):
    """A 3D texture of coloured ground crossed by veins, which also give the mask and the relief."""

    iterations = Whole(
        10, "More adds finer detail, and less is smoother", section=SECTION, limits=(1, 40), slider=(1, 20)
    )
    seed = Whole(0, "Picks another part of the block", section=SECTION, limits=(0, 1_000_000))
    vein_width = Number(
        0.01, "The width of the veins, which also form the mask", section="Color", limits=(0, 1), slider=(0, 0.05)
    )
    vein_color = Color("#f0e6d0", "The color of the veins", section="Color")
    relief = Number(0.3, "How steeply the veins stand out. Below 0 they are cut in", section="Color", slider=(-1, 1))
    invert_mask = Painting.invert_mask.copy(help="Mask the ground in place of the veins")

    def grain(self, place: Vector) -> Grain:
        """Evaluates the texture at a position in space."""
        raise NotImplementedError

    def iterated(self, start: State, step: Callable[[State], State]) -> State:
        """Repeats a step up to `iterations` times, and returns the last state."""
        return iterate(start, step, lambda state: norm(state["z"]) < 1e12, self.iterations, overflows=False).last

    @property
    def _seed_random(self) -> Vector:
        """Returns three random numbers from 0 to 1 that depend only on the seed."""
        return white_noise(Vector.of(0.5) + Vector.of((1, 0, 0)) * self.seed)

    def _off_axis(self, place: Vector) -> Vector:
        """Rotates and shifts a position at random, so that the folds' mirrors do not lie along a box's faces."""
        random = self._seed_random
        return turned(place, random.x * 6, random.y + 0.3) + random * 2

    @functools.cached_property
    def _grain(self) -> Callable[[Vector], Grain]:
        return place_function("grain", lambda place: self.grain(self._framed(place)))

    def follows_control(self, name: str) -> bool:
        """Tells whether a control can affect the picture. In space, all of Size, Move and Rotate move the block."""
        return name in FRAMING or super().follows_control(name)

    def turned_on_sphere(self, at: Sample) -> Sample:
        """Leaves the sphere as it is, since the block turns within it."""
        return at

    def _framed(self, place: Vector) -> Vector:
        """Applies Size, Move and Rotate to a position in space, as the front view sees them."""
        if self.is_scaled_whole or not self.uses(*MOVERS):
            return place
        size, move, angle = self.framing(is_periodic=True)
        front = (Complex.join(place.x, place.z) - move * 2) * turn(-angle)
        return Vector.join(front.x, place.y, front.y) * (1 / (size * self.swell))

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
        scale = 2 if self.is_scaled_whole else self.own_framing.size * 2
        downhill = self.along_surface(rise, at) * -(self.relief * self.vein_width * scale)
        return field._replace(tilt=downhill * (1 / sqrt(norm(downhill) + 1)))


class Stone(SolidTexture):
    """A stone texture. Each step folds space into one octant, and inverts that in a sphere."""

    name, title = "stone", "Stone"
    sliders = ("seed", "fold", "density", "vein_width")
    defaults: ClassVar = {"iterations": 12}

    fold = Number(0.62, "Small changes give another stone", section=SECTION, limits=(0.1, 1.5))

    def grain(self, place: Vector) -> Grain:
        def step(state: State) -> State:
            stretch = 1 / maximum(norm(state["z"]), _LEAST_NORM)
            z = abs(state["z"]) * stretch - Vector.of(1) * self.fold
            size, rate = length(z), minimum(stretch * state["rate"], _GREATEST_RATE)
            peak = maximum(state["peak"], rate)
            # Detail that is too fine to see adds nothing, because it would sparkle.
            sharpness = 1 / (1 + peak * 0.004)
            change = abs(size - 1 / sqrt(stretch))
            total = sharpness * change / (1 + change * 0.4) + state["total"]
            return {"z": z, "rate": rate, "peak": peak, "total": total}

        one, z = Real.of(1), abs(repeated(self._off_axis(place) * 0.6)) * 0.9
        total = self.iterated({"z": z, "rate": one, "peak": one, "total": Real.of(0)}, step)["total"]
        return Grain(total * 0.15, abs(fract(total * 0.45) - 0.5) * 0.2)


class Marble(SolidTexture):
    """A marble texture, made of flat layers that ever finer folds distort."""

    name, title = "marble", "Marble"
    sliders = ("seed", "swirl", "raggedness", "vein_width")

    swirl = Number(0.5, "How far the layers wander", section=SECTION, limits=(0, 10), slider=(0, 2))
    raggedness = Number(0.6, "How ragged the fine folds make the layers", section=SECTION, limits=(0, 1))

    def grain(self, place: Vector) -> Grain:
        def step(state: State) -> State:
            z = turned(state["z"], Real.of(1.1), Real.of(0.7))
            crease = abs(repeated(z * state["rate"] + 0.37))
            crease = crease * crease * (3 - crease * 2) - 0.5
            bend = self.swirl * state["rate"] ** (self.raggedness - 1.7)
            return {"z": z + Vector.join(crease.y, crease.z, crease.x) * bend, "rate": state["rate"] * 1.6}

        z = self.iterated({"z": self._off_axis(place), "rate": Real.of(0.7)}, step)["z"]
        across, other = abs(repeated(z * 2.2)), abs(repeated(z * 0.9 + 0.4))
        # Each family of veins thins out and comes back along its length.
        vein = minimum(across.x * (0.1 + other.y * 0.5) + other.y * 0.008, across.y * (0.3 + other.z) + other.z * 0.016)
        return Grain(z.x * 0.5 + other.y * 0.15, vein)


class Filigree(SolidTexture):
    """A texture of repeatedly inverted spheres, which look like wires where a surface cuts them."""

    name, title = "filigree", "Filigree"
    sliders = ("seed", "packing", "vein_width")
    defaults: ClassVar = {"iterations": 3}

    packing = Gasket.packing.copy(default=3, limits=(0.5, 4))

    def grain(self, place: Vector) -> Grain:
        def step(state: State) -> State:
            z, rate = repeated(state["z"]), state["rate"]
            stretch = self.packing / maximum(norm(z), _LEAST_NORM)
            # Smaller rings get thinner wires, and the smallest vanish.
            wire = abs(length(z) - 1) * rate**-0.7 + rate * 0.0002
            return {
                "z": z * stretch,
                "rate": minimum(stretch * rate, _GREATEST_RATE),
                "vein": minimum(state["vein"], wire),
                "nearest": minimum(state["nearest"], norm(z) + rate * 0.02),
            }

        # Seed 0 is not rotated, so it keeps the symmetry of a cube.
        z = select(self.seed > 0, self._off_axis(place), place) * 1.35
        start = {"z": z, "rate": Real.of(1), "vein": Real.of(1), "nearest": Real.of(3)}
        last = self.iterated(start, step)
        return Grain(sqrt(last["nearest"]), last["vein"] * 0.5)
