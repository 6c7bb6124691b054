"""The 3D fractals whose step raises z to a power."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from ...graph import Bool, Complex, Orbit, Real, Vector
from ...graph.maths import atan2, length, log, maximum, minimum, norm, sqrt, turn
from ...parameters.kinds import Number, Triple
from .shape import SECTION, Shape, State

_OFF_THE_AXIS = 1e-12  # a tiny offset from the Z axis, where the longitude is undefined
_SPARE_EXTENT = 0.04  # the smallest margin between a set and its `half_extents`


class _Power(Shape):
    """A shape whose step raises z to a power, so that its distance can be estimated from the escape potential."""

    escape_radius, distance_ratio = 10, 2

    def escape_distance(self, orbit: Orbit[State], size: Real, power: Real, place: Vector, count: Real) -> Real:
        """Returns the distance estimate from the potential, given the last |z| as `size`.

        The estimate is zero where the last iteration ends at |z| = 2, so that a few iterations give a smooth surface.
        """
        height = log(size) - power ** (orbit.steps - count) * math.log(2)
        near = size * height * 0.5 / maximum(orbit.last["rate"], 1e-6)
        # Far from the set the estimate would be too large, so it is capped.
        return minimum(near, maximum(length(place) * 0.4, 1))

    @property
    def thickness_margin(self) -> Real:
        """Returns how far the bounds must grow for `thickness`, given the room that `half_extents` already spares."""
        return maximum(self.thickness, self.thickness * 2.5 - _SPARE_EXTENT)


class Bulb(_Power):
    """The Mandelbulb, which raises z to a power in spherical coordinates and adds the starting position."""

    title = "Mandelbulb Shape"
    # If the power is known to be an integer, `whole_power` holds it, and products replace the slower trigonometry.
    context: ClassVar = {"whole_power": 0}

    power = Number(
        8,
        "The bulb has one lobe fewer than this around it",
        section=SECTION,
        limits=(2, 16),
    )

    def shortcuts(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the option that speeds up the step if the power is an integer, and otherwise no option."""
        return {"whole_power": int(values["power"])} if values["power"] % 1 == 0 else {}

    def added_to_z(self, place: Vector) -> Vector:
        """Returns the constant c that each step adds."""
        return place

    def step(self, state: State, place: Vector) -> State:
        z, whole = state["z"], self.options["whole_power"]
        x = z.x + _OFF_THE_AXIS
        off_axis, size = sqrt(x * x + z.y * z.y), length(z)
        if whole:
            growth = _integer_power(size, whole - 1)
            rise = Complex.join(off_axis, z.z) ** whole
            around = Complex.join(x * (1 / off_axis), z.y * (1 / off_axis)) ** whole
        else:
            growth = size ** (self.power - 1)
            rise = turn(atan2(z.z, off_axis) * self.power) * (growth * size)
            around = turn(atan2(z.y, x) * self.power)
        raised = Vector.join(rise.x * around.x, rise.x * around.y, rise.y)
        return {"z": raised + self.added_to_z(place), "rate": 1 + growth * self.power * state["rate"]}

    def distance_estimate(self, orbit: Orbit[State], place: Vector, count: Real) -> Real:
        return self.escape_distance(orbit, length(orbit.last["z"]), self.power, place, count)

    @property
    def half_extents(self) -> Vector:
        return Vector.of(1.06) * 2 ** (1 / (self.power - 1))


def _integer_power(x: Real, count: int) -> Real:
    """Returns x to a positive integer power, by repeated squaring."""
    if count == 1:
        return x
    root = _integer_power(x, count // 2)
    return root * root * x if count % 2 else root * root


class JuliaBulb(Bulb):
    """The Julia form of the Mandelbulb, in which every point adds the same constant."""

    title = "Juliabulb Shape"

    constant = Triple((0.4, 0.6, 0.5), "Bends and breaks up the whole shape", section=SECTION, limits=(-2, 2))

    def added_to_z(self, place: Vector) -> Vector:
        return self.constant

    @property
    def half_extents(self) -> Vector:
        return Vector.of(1.04) * maximum(length(self.constant) + 1, 2) ** (1 / (self.power - 1))


class Quaternion(_Power):
    """A 3D slice of the Julia set of q² + c over the quaternions. The state's `w` is the fourth component."""

    title = "Quaternion Julia Shape"
    rate_may_overflow = False  # until the orbit diverges, a step multiplies the derivative by 5 at most

    constant = JuliaBulb.constant.copy(default=(-0.2, 0.6, 0.2), help="Twists and splits the whole shape")
    cut = Number(0, "Melts the shape from one form into another", section=SECTION, label="Slice", limits=(-2, 2))

    def start(self, place: Vector) -> State:
        return super().start(place) | {"w": self.cut}

    def within(self, state: State) -> Bool:
        """Tells whether the orbit has not escaped yet, in all four dimensions."""
        return _norm(state) <= self.escape_radius**2

    def step(self, state: State, place: Vector) -> State:
        z, twice_real = state["z"], state["z"].x * 2
        squared = z * twice_real - Vector.of((1, 0, 0)) * _norm(state)
        return {
            "z": squared + self.constant,
            "rate": sqrt(_norm(state)) * 2 * state["rate"],
            "w": twice_real * state["w"],
        }

    def distance_estimate(self, orbit: Orbit[State], place: Vector, count: Real) -> Real:
        return self.escape_distance(orbit, sqrt(_norm(orbit.last)), Real.of(2), place, count)

    @property
    def half_extents(self) -> Vector:
        return Vector.of(1.04) * maximum(sqrt(length(self.constant) + 0.25) + 0.5, 2**2**-self.iterations + 0.3)


def _norm(state: State) -> Real:
    """Returns the squared length of the quaternion that the state holds."""
    return norm(state["z"]) + state["w"] * state["w"]
