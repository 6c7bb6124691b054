"""The 3D fractals whose step folds space and then scales it."""

import math
from typing import ClassVar

from ...graph import Bool, Orbit, Real, Vector
from ...graph.maths import clamp, dot, floor, greatest_part, length, log, maximum, minimum, mix, norm, select
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Choice, Number, Triple
from ...surface.projections import turned
from .bounds import Crop, box_distance
from .shape import SECTION, Shape, State

_GOLDEN = (1 + math.sqrt(5)) / 2
# A Mandelbox grows without limit as its scale falls to 1, so its bounds use a scale at least this far above 1.
_LEAST_GROWTH = 0.01
_LEAST_NORM = 1e-8  # a lower limit on |z|², which keeps an inversion finite at its pole


def box_fold(z: Vector, half: Vector) -> Vector:
    """Reflects each component of z that lies outside a box back across the box's face."""
    return minimum(maximum(z, -half), half) * 2 - z


def repeated(z: Vector) -> Vector:
    """Wraps each component of z into the range from -1 to 1."""
    return z - floor(z * 0.5 + 0.5) * 2


def _steps_per_doubling(scale: Real) -> Real:
    """Returns how many steps halve the details of a shape that each step scales by this much."""
    return math.log(2) / log(maximum(abs(scale), 1.4))


class Rotation(Configurable):
    """An optional rotation of space at each step of a fractal."""

    swivel = Angle(0, "Twists the smaller parts about the upright", section=SECTION)
    lean = Angle(0, "Tips the smaller parts over", section=SECTION)

    def applied(self, z: Vector) -> Vector:
        """Returns z rotated by `swivel` and `lean`."""
        rows = (turned(Vector.of(axis), self.swivel, self.lean) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1)))
        return Vector.join(*(dot(z, row) for row in rows))


class Box(Shape):
    """The Mandelbox, whose step is a box fold, a sphere fold and a scaling."""

    title = "Mandelbox Shape"
    escape_radius, is_hollow = 100, True

    scale = Number(
        -1.8,
        "Changes the whole structure. Below -1 it is organic, and above 2 like a machine",
        section=SECTION,
        limits=(-5, 5),
    )
    fold_limit = Number(1, "How wide the walls and chambers are", section=SECTION, label="Fold", limits=(0.1, 3))
    core = Number(0.5, "How round and swollen the details are", section=SECTION, limits=(0.01, 1))

    def step(self, state: State, place: Vector) -> State:
        folded = box_fold(state["z"], Vector.of(1) * self.fold_limit)
        stretch = self.scale / minimum(maximum(norm(folded), self.core * self.core), 1)
        return {"z": place + folded * stretch, "rate": 1 + abs(stretch) * state["rate"]}

    def distance_estimate(self, orbit: Orbit[State], place: Vector, count: Real) -> Real:
        return length(orbit.last["z"]) / orbit.last["rate"]

    def within(self, state: State) -> Bool:
        """Tells whether the orbit has not escaped yet.

        The escape radius is widened to the bounding box's corners, which an orbit of the set may visit.
        """
        return norm(state["z"]) <= maximum(norm(self.half_extents), self.escape_radius**2)

    @property
    def steps_per_doubling(self) -> Real:
        return _steps_per_doubling(self.scale)

    @property
    def half_extents(self) -> Vector:
        return Vector.of(2.04) * (self.fold_limit * self._enlargement)

    @property
    def thickness_margin(self) -> Real:
        """Returns how far `thickness` moves the surface out, which is in proportion to the set's size."""
        return self.thickness * self._enlargement

    @property
    def _enlargement(self) -> Real:
        """Returns the set's size relative to that of a set with a negative scale.

        A set that fills all space gets a finite size, so only its middle shows.
        """
        growth = select(self.scale > 1, maximum(self.scale - 1, _LEAST_GROWTH), 0.4)
        return select(self.scale < 0, 1.0, (self.scale + 1) / growth)


class Sponge(Shape):
    """The Menger sponge, built by sorting and scaling the coordinates at each step."""

    title = "Menger Shape"
    parts: ClassVar = (Crop, Rotation)
    escape_radius = 1e6

    scale = Number(3, "How quickly the parts shrink. Less closes the holes", section=SECTION, limits=(2, 5))

    def step(self, state: State, place: Vector) -> State:
        z = abs(state["z"])
        most, least = greatest_part(z), minimum(minimum(z.x, z.y), z.z)
        shift = self.scale - 1
        middle = dot(z, Vector.of(1)) - most - least
        z = Vector.join(most, middle, least) * self.scale - Vector.of((1, 1, 0)) * shift
        z -= Vector.of((0, 0, 1)) * select(z.z > shift * 0.5, shift, 0)
        return {"z": self.part(Rotation).applied(z), "rate": self.scale * state["rate"]}

    def distance_estimate(self, orbit: Orbit[State], place: Vector, count: Real) -> Real:
        return box_distance(orbit.last["z"], Vector.of(1)) / orbit.last["rate"]

    @property
    def steps_per_doubling(self) -> Real:
        return _steps_per_doubling(self.scale)

    @property
    def half_extents(self) -> Vector:
        rotation = self.part(Rotation)
        return Vector.of(1) * mix(
            Real.of(1), 1 + 0.74 / self.scale, clamp((abs(rotation.swivel) + abs(rotation.lean)) * 3)
        )


_OCTAHEDRAL = ((1, -1, 0), (1, 0, -1), (0, 1, -1))
_ICOSAHEDRAL = (1 / _GOLDEN, -1, -_GOLDEN)
# These are the normals of each symmetry's mirror planes. None stands for all three coordinate planes.
_MIRRORS: dict[str, tuple[tuple[float, float, float] | None, ...]] = {
    "tetrahedral": ((1, 1, 0), (1, 0, 1), (0, 1, 1)),
    "octahedral": (None, *_OCTAHEDRAL),
    "icosahedral": (None, _ICOSAHEDRAL, None, _ICOSAHEDRAL, None, _ICOSAHEDRAL, None),
}


class Kaleidoscopic(Shape):
    """A kaleidoscopic IFS, whose step reflects space in a polyhedron's mirrors, then rotates and scales it."""

    title = "Kaleidoscopic Shape"
    deepest_carving = 0.02
    rate_may_overflow = False  # the derivative reaches 5 ** 40 at most
    parts: ClassVar = (Crop, Rotation)

    mirrors = Choice(
        "octahedral",
        "The symmetry of the shape",
        section=SECTION,
        among={
            "tetrahedral": "The symmetry of a pyramid with four faces",
            "octahedral": "The symmetry of a cube",
            "icosahedral": "The symmetry of a ball with twenty faces",
        },
    )
    scale = Sponge.scale.copy(default=2, limits=(1.2, 5))
    corner = Triple((1, 0, 0), "Where the smaller copies gather", section=SECTION, limits=(-3, 3))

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

    def distance_estimate(self, orbit: Orbit[State], place: Vector, count: Real) -> Real:
        return (length(orbit.last["z"]) - 2) / orbit.last["rate"]

    @property
    def steps_per_doubling(self) -> Real:
        return _steps_per_doubling(self.scale)

    @property
    def half_extents(self) -> Vector:
        return Vector.of(1) * (length(self.corner) + self.scale**-self.iterations * 2)


class Gasket(Shape):
    """An Apollonian gasket, whose step wraps space into one cell and inverts it in a sphere."""

    title = "Apollonian Shape"
    escape_radius, distance_ratio, is_hollow = 1e9, 4, True

    packing = Number(1.2, "More opens the gaps between the bubbles", section=SECTION, limits=(0.5, 2.5))

    def step(self, state: State, place: Vector) -> State:
        z = repeated(state["z"])
        stretch = self.packing / maximum(norm(z), _LEAST_NORM)
        return {"z": z * stretch, "rate": stretch * state["rate"]}

    def distance_estimate(self, orbit: Orbit[State], place: Vector, count: Real) -> Real:
        return abs(orbit.last["z"].z) * 0.25 / orbit.last["rate"]

    @property
    def half_extents(self) -> Vector:
        return Vector.of(1)


class Kleinian(Shape):
    """A pseudo-Kleinian fractal, whose step is a box fold and an inversion of the inside of a sphere."""

    title = "Pseudo-Kleinian Shape"
    escape_radius, distance_ratio, is_hollow = 1e9, 2, True

    cell = Triple((0.92, 0.91, 0.92), "How wide the walls and chambers are", section=SECTION, limits=(0.1, 3))
    packing = Gasket.packing.copy(default=1)
    constant = Triple((0, 0, 0), "Bends and breaks up the whole shape", section=SECTION, limits=(-2, 2))
    floor_height = Number(
        0, "Raises the floors, and so reshapes the arches", section=SECTION, label="Floor", limits=(-5, 5)
    )

    def step(self, state: State, place: Vector) -> State:
        z = box_fold(state["z"], self.cell)
        stretch = maximum(self.packing / maximum(norm(z), _LEAST_NORM), 1)
        return {"z": self.constant + z * stretch, "rate": stretch * state["rate"]}

    def distance_estimate(self, orbit: Orbit[State], place: Vector, count: Real) -> Real:
        return abs(orbit.last["z"].z - self.floor_height) * 0.5 / orbit.last["rate"]

    @property
    def half_extents(self) -> Vector:
        return self.cell * Vector.of((2, 2, 1))
