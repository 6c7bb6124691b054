"""The shapes that fold space, and then stretch it."""

import math
from typing import ClassVar

from ...graph import Bool, Orbit, Real, Vector
from ...graph.maths import clamp, dot, floor, greatest_part, length, maximum, minimum, mix, norm, select
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Choice, Number, Triple
from ...surface.projections import turned
from .bounds import Crop, box_distance
from .shape import SECTION, Shape, State

_GOLDEN = (1 + math.sqrt(5)) / 2
_LEAST_GROWTH = 0.01  # a Mandelbox grows without limit as its scale falls to 1, so its bounds stop this far above
_LEAST_NORM = 1e-8  # an inversion has a pole


def box_fold(z: Vector, half: Vector) -> Vector:
    return minimum(maximum(z, -half), half) * 2 - z


def repeated(z: Vector) -> Vector:
    """Each part, wrapped into -1 to 1."""
    return z - floor(z * 0.5 + 0.5) * 2


class Rotation(Configurable):
    swivel = Angle(0, "Turns space about Z at each step", section=SECTION)
    lean = Angle(0, "Tips space about X at each step", section=SECTION)

    def applied(self, z: Vector) -> Vector:
        rows = (turned(Vector.of(axis), self.swivel, self.lean) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
        return Vector.join(*(dot(z, row) for row in rows))


class Box(Shape):
    title = "Mandelbox Shape"
    escape_radius = 100

    scale = Number(-1.8, "Of each step. Between -1 and 1 it fills all space", section=SECTION, limits=(-5, 5))
    fold_limit = Number(1, "Where space folds back", section=SECTION, label="Fold", limits=(0.1, 3))
    core = Number(0.5, "Within this radius space is only enlarged, not inverted", section=SECTION, limits=(0.01, 1))

    def step(self, state: State, place: Vector) -> State:
        folded = box_fold(state["z"], Vector.of(1) * self.fold_limit)
        stretch = self.scale / minimum(maximum(norm(folded), self.core * self.core), 1)
        return {"z": place + folded * stretch, "rate": 1 + abs(stretch) * state["rate"]}

    def estimate(self, orbit: Orbit[State], place: Vector) -> Real:
        return length(orbit.last["z"]) / orbit.last["rate"]

    def within(self, state: State) -> Bool:
        """An orbit of the set may visit the corners of its bounds, however large those are."""
        return norm(state["z"]) <= maximum(norm(self.reach), self.escape_radius**2)

    @property
    def reach(self) -> Vector:
        return Vector.of(2.04) * (self.fold_limit * self._enlargement)

    @property
    def swelling(self) -> Real:
        return self.thickness * self._enlargement

    @property
    def _enlargement(self) -> Real:
        """The set's size, over that of a set with a negative scale. One that fills all space shows only its middle."""
        growth = select(self.scale > 1, maximum(self.scale - 1, _LEAST_GROWTH), 0.4)
        return select(self.scale < 0, 1.0, (self.scale + 1) / growth)


class Sponge(Shape):
    title = "Menger Shape"
    parts: ClassVar = (Crop, Rotation)
    escape_radius = 1e6

    scale = Number(3, "Of each step. Less closes the holes", section=SECTION, limits=(2, 5))

    def step(self, state: State, place: Vector) -> State:
        z = abs(state["z"])
        most, least = greatest_part(z), minimum(minimum(z.x, z.y), z.z)
        shift = self.scale - 1
        middle = dot(z, Vector.of(1)) - most - least
        z = Vector.join(most, middle, least) * self.scale - Vector.of((1, 1, 0)) * shift
        z -= Vector.of((0, 0, 1)) * select(z.z > shift * 0.5, shift, 0)
        return {"z": self.part(Rotation).applied(z), "rate": self.scale * state["rate"]}

    def estimate(self, orbit: Orbit[State], place: Vector) -> Real:
        return box_distance(orbit.last["z"], Vector.of(1)) / orbit.last["rate"]

    @property
    def reach(self) -> Vector:
        rotation = self.part(Rotation)
        return Vector.of(1) * mix(
            Real.of(1), 1 + 0.74 / self.scale, clamp((abs(rotation.swivel) + abs(rotation.lean)) * 3)
        )


_OCTAHEDRAL = ((1, -1, 0), (1, 0, -1), (0, 1, -1))
_ICOSAHEDRAL = (1 / _GOLDEN, -1, -_GOLDEN)
# None stands for the three mirrors of the axes.
_MIRRORS: dict[str, tuple[tuple[float, float, float] | None, ...]] = {
    "tetrahedral": ((1, 1, 0), (1, 0, 1), (0, 1, 1)),
    "octahedral": (None, *_OCTAHEDRAL),
    "icosahedral": (None, _ICOSAHEDRAL, None, _ICOSAHEDRAL, None, _ICOSAHEDRAL, None),
}


class Kaleidoscopic(Shape):
    title = "Kaleidoscopic Shape"
    rate_may_overflow = False  # it reaches 5 ** 40 at most
    parts: ClassVar = (Crop, Rotation)

    mirrors = Choice(
        "octahedral",
        "The symmetry of each step",
        section=SECTION,
        among={
            "tetrahedral": "That of a pyramid of four faces",
            "octahedral": "That of a cube",
            "icosahedral": "That of a ball of twenty faces",
        },
    )
    scale = Sponge.scale.copy(default=2, limits=(1.2, 5))
    corner = Triple((1, 0, 0), "The point that each step stretches away from", section=SECTION, limits=(-3, 3))

    def step(self, state: State, place: Vector) -> State:
        z = state["z"]
        for mirror in _MIRRORS[self.mirrors]:
            if mirror is None:
                z = abs(z)
            else:
                back = Vector.of(tuple(-2 * part / math.hypot(*mirror) ** 2 for part in mirror))
                z += back * minimum(dot(z, Vector.of(mirror)), 0)
        z = self.corner * (1 - self.scale) + self.part(Rotation).applied(z) * self.scale
        return {"z": z, "rate": self.scale * state["rate"]}

    def estimate(self, orbit: Orbit[State], place: Vector) -> Real:
        return (length(orbit.last["z"]) - 2) / orbit.last["rate"]

    @property
    def reach(self) -> Vector:
        return Vector.of(1) * (length(self.corner) + self.scale**-self.iterations * 2)


class Gasket(Shape):
    title = "Apollonian Shape"
    escape_radius, understatement = 1e9, 4

    packing = Number(1.2, "The strength of each inversion. More opens the gaps", section=SECTION, limits=(0.5, 2.5))

    def step(self, state: State, place: Vector) -> State:
        z = repeated(state["z"])
        stretch = self.packing / maximum(norm(z), _LEAST_NORM)
        return {"z": z * stretch, "rate": stretch * state["rate"]}

    def estimate(self, orbit: Orbit[State], place: Vector) -> Real:
        return abs(orbit.last["z"].z) * 0.25 / orbit.last["rate"]

    @property
    def reach(self) -> Vector:
        return Vector.of(1)


class Kleinian(Shape):
    title = "Pseudo-Kleinian Shape"
    escape_radius, understatement = 1e9, 2

    cell = Triple((0.92, 0.91, 0.92), "Where space folds back", section=SECTION, limits=(0.1, 3))
    packing = Gasket.packing.copy(default=1)
    constant = Triple((0, 0, 0), "Added at each step", section=SECTION, limits=(-2, 2))
    floor_height = Number(0, "Of the plane that the steps copy", section=SECTION, label="Floor", limits=(-5, 5))

    def step(self, state: State, place: Vector) -> State:
        z = box_fold(state["z"], self.cell)
        stretch = maximum(self.packing / maximum(norm(z), _LEAST_NORM), 1)
        return {"z": self.constant + z * stretch, "rate": stretch * state["rate"]}

    def estimate(self, orbit: Orbit[State], place: Vector) -> Real:
        return abs(orbit.last["z"].z - self.floor_height) * 0.5 / orbit.last["rate"]

    @property
    def reach(self) -> Vector:
        return self.cell * Vector.of((2, 2, 1))
