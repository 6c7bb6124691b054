"""What escape-time fractals share: a view of the complex plane, and an orbit from each point of it."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from ...graph import Bool, Complex, Orbit, Real, iterate, named
from ...graph.maths import bounded, exp, floor, length, log, maximum, minimum, norm, select, stretch, turn
from ...graph.scalars import ScalarFunction
from ...parameters.kinds import Angle, Exponent, Number, Pair, Toggle, Whole
from ...surface.mappings import stereographic
from ..base import FLOAT64_EPSILON, SPHERE, Pattern, Sample, Symmetry
from .discs import Disc, middle_of, tightest_pinch
from .formulas import FORMULAS, Formula, raised

State = dict[str, Any]  # z, and whatever else is carried from step to step

PLANE = ("Re", "Im")
_MOST_ITERATIONS = 10_000_000
_LARGEST_Z = 1e9  # leaves float32 room for its square, and for its derivative


def depth_in_digits(values: Mapping[str, Any]) -> float:
    """Half of the picture's shorter side spans ten to minus this."""
    return float(values["zoom"] - math.log10(values["radius"]))


def most_steps(iterations: Any, per_zoom: Any, zoom: Any, floor: Any, least: Any, greatest: Any) -> Any:
    """For numbers or for traced values, given the functions that suit them."""
    return least(iterations + floor(per_zoom * greatest(zoom, 0) + 0.01), _MOST_ITERATIONS)


class EscapeTime(Pattern):
    gains_from_iterations: ClassVar[bool] = True  # a higher count brings the picture nearer to what is meant

    center = Pair((0, 0), "The point in the middle of the picture", section="View", parts=PLANE, slider=(-2, 2))
    radius = Number(
        1.5, "Half of the picture's shorter side, before zooming", section="View", limits=(1e-30, 1e3), slider=(0.1, 4)
    )
    zoom = Number(0, "Magnification, in powers of ten", section="View", limits=(-3, 5000), slider=(-1, 5))
    rotation = Angle(0, "Turns the picture counter-clockwise", section="View")
    power = Exponent(2, "The exponent of z. Higher powers have more arms", section="Shape", limits=(2, 16))
    iterations = Whole(
        200, "How long each point is followed. More finds finer detail", section="Shape", limits=(1, _MOST_ITERATIONS)
    )

    iterations_per_zoom = Whole(
        0,
        "Iterations added for each power of ten of zoom",
        section="Shape",
        label="Per Zoom",
        limits=(0, 1_000_000),
        slider=(0, 1000),
    )
    pan = Pair(
        (0, 0),
        "Slides the view, in pictures. It works at any depth",
        section="View",
        limits=(-1e3, 1e3),
        slider=(-1, 1),
    )
    flip = Toggle(False, "Let the imaginary axis run down, as some programs draw it", section="View")

    @property
    def upward(self) -> Complex:
        """Stretching by this flips a place, if the view is flipped."""
        return named("upward", Complex.join(1, select(self.flip, -1.0, 1.0)))

    @property
    def count(self) -> Real:
        return named(
            "most_steps", most_steps(self.iterations, self.iterations_per_zoom, self.zoom, floor, minimum, maximum)
        )

    def place(self, at: Sample) -> Complex:
        """From the view's centre, in pictures."""
        return stretch((stereographic(at.direction) if self.space == SPHERE else at.point) + self.pan, self.upward)

    @property
    def frame(self) -> Complex:
        """What one picture to the right is in the plane."""
        span = self.radius * 2 * exp(self.zoom * -math.log(10))
        return named("frame", turn(-self.rotation * self.upward.y) * span)

    def point(self, at: Sample) -> Complex:
        place, frame = self.place(at), self.frame
        return place * frame + self.center

    def constant(self) -> Complex | None:
        """The c of a Julia set. A Mandelbrot set has none: its c is the point."""
        raise NotImplementedError

    def start(self, point: Complex) -> State:
        raise NotImplementedError

    def step(self, state: State, c: Complex) -> State:
        raise NotImplementedError

    def follow(
        self, start: State, step: Callable[[State], State], c: Complex, count: Real, exact: bool
    ) -> Orbit[State]:
        """Iterates until escape. Unless `exact`, the bounds may be drawn in to suit float32."""
        raise NotImplementedError

    def gauge(self, z: Complex) -> Real:
        """How far an escaped z has gone: a positive number that each further step multiplies by `order`."""
        raise NotImplementedError

    @property
    def order(self) -> int | Real:
        return self.power

    def c_at(self, point: Complex) -> Complex:
        constant = self.constant()
        return point if constant is None else constant

    @property
    def tallies(self) -> tuple[str, ...]:
        """The names of the numbers that are kept over the whole orbit."""
        return ()

    @property
    def axes(self) -> dict[str, complex]:
        """The directions of the picture along which the orbit's derivative is carried."""
        return {}

    def orbit(self, at: Sample) -> Orbit[State]:
        if not self.is_deep:
            return self.iterated(at)
        state = {name: Complex.input(name) for name in ("z", *(f"z{axis}" for axis in self.axes))}
        tallies = {name: Real.input(name) for name in self.tallies}
        return Orbit(Real.input("steps"), Bool.input("escaped"), state | tallies, state | tallies)

    def iterated(self, at: Sample) -> Orbit[State]:
        point = self.point(at)
        c = self.c_at(point)
        return self.follow(self.start(point), lambda state: self.step(state, c), c, self.count, exact=False)

    def data_maps(self, at: Sample) -> dict[str, Real]:
        if self.is_deep:
            given = self.orbit(at)
            return {"iterations": select(given.escaped, maximum(given.steps, 1), 0)}
        point = self.point(at)
        c = self.c_at(point)
        # The count starts at 1, even for a point that begins out of bounds.
        first = self.step(self.start(point), c)
        rest = self.follow(first, lambda state: self.step(state, c), c, self.count - 1, exact=True)
        return {"iterations": (rest.steps + 1) * select(rest.escaped, 1.0, 0.0)}

    def spacing_in_ulps(self, values: Mapping[str, Any], pixels: float, epsilon: float) -> float:
        spacing = 2 * 10 ** -depth_in_digits(values) / pixels
        return float(spacing / (epsilon * max(0.5, *(abs(float(part)) for part in values["center"]))))

    def disc(self, values: Mapping[str, Any]) -> Disc:
        """The inner half of the view, where a typical pixel lies. Its points must share their c."""
        span, declared = 2 * 10 ** -depth_in_digits(values), self.inputs()
        step = self._scalar_step(tuple(self.options.items()))
        inputs = tuple((name, declared[name].to_graph(values[name])) for name in step.input_names if name in declared)
        count = most_steps(values["iterations"], values["iterations_per_zoom"], values["zoom"], math.floor, min, max)
        return Disc(step, inputs, middle_of(values, span), span / 4, count)

    @classmethod
    @functools.cache
    def _scalar_step(cls, options: tuple[tuple[str, Any], ...]) -> ScalarFunction:
        pattern = cls(dict(options, epsilon=FLOAT64_EPSILON))
        state = {name: Complex.input(name) for name in ("z", "previous")}
        return ScalarFunction([pattern.step(state, pattern.c_at(state["z"]))["z"]])


class Polynomial(EscapeTime):
    """z = formula(z) + c, which escapes to infinity."""

    escape_radius = Number(
        100, "A point has escaped once it is this far from zero", section="Shape", limits=(2, 1e15), slider=(2, 1000)
    )

    @property
    def rule(self) -> Formula:
        return FORMULAS["standard"]

    def memory(self) -> Complex:
        """The share of the z before that a formula adds, if it remembers."""
        return Complex.of(0)

    @property
    def bailout(self) -> Real:
        """The escape radius, cut to what float32 can raise to the power."""
        power = self.power
        largest = _LARGEST_Z ** (1 / power) if isinstance(power, int) else exp(math.log(_LARGEST_Z) / power)
        return maximum(minimum(self.escape_radius, largest), 2)

    def constant(self) -> Complex | None:
        return None

    def start(self, point: Complex) -> State:
        z = Complex.of(0) if self.constant() is None else point
        return {"z": z, "previous": Complex.of(0)} if self.rule.remembers else {"z": z}

    def step(self, state: State, c: Complex) -> State:
        following = self.rule.step(state["z"], lambda base: raised(base, self.power)) + c
        if self.rule.remembers:
            return {"z": following + state["previous"] * self.memory(), "previous": state["z"]}
        return {"z": following}

    def follow(
        self, start: State, step: Callable[[State], State], c: Complex, count: Real, exact: bool
    ) -> Orbit[State]:
        bailout, power = self.escape_radius if exact else self.bailout, self.power
        # Past the radius z only grows, unless a constant or the memory is strong enough to pull it back.
        pull = length(c) + length(self.memory()) * bailout
        always = self.constant() is None and not self.rule.remembers
        permanent: Bool | bool = always or pull <= bailout**power - bailout
        overflows = not isinstance(power, int) or power > 3
        trapped = (
            self.constant() is None and self.rule is FORMULAS["standard"] and isinstance(power, int) and power == 2
        )
        return iterate(
            start,
            step,
            lambda state: bounded(state["z"], bailout),
            count,
            permanent=permanent,
            interior=_in_cardioid_or_disc(c) if trapped else False,
            degree=power if isinstance(power, int) and not self.rule.remembers else 0,
            remainder_squared=norm(c),
            overflows=overflows,
        )

    def spacing_in_ulps(self, values: Mapping[str, Any], pixels: float, epsilon: float) -> float:
        spacing = super().spacing_in_ulps(values, pixels, epsilon)
        # Each step adds a Mandelbrot set's pixel afresh, in c.
        if self.constant() is None or not spacing:
            return spacing
        power = self.power if isinstance(self.power, int) else values["power"]
        memory = math.hypot(*values["feedback"]) if self.rule.remembers else 0
        pinch = tightest_pinch(self.disc(values), power, memory, values["escape_radius"], epsilon)
        return spacing * pinch

    def symmetry(self, values: Mapping[str, Any], counts_only: bool) -> Symmetry | None:
        if any(values["pan"]) or values["center"][1] or not isinstance(self.power, int) or self.rule.remembers:
            return None
        if self.constant() is not None and not values["center"][0] and self.power % 2 == 0:
            return Symmetry.TURNED  # every formula sends z and -z to the same place
        is_real = self.constant() is None or not values["c"][1]
        return Symmetry.MIRRORED if is_real and self.rule.mirrors and values["rotation"] % 180 == 0 else None

    def gauge(self, z: Complex) -> Real:
        return log(norm(z)) * 0.5


def _in_cardioid_or_disc(c: Complex) -> Bool:
    """The two largest parts of the Mandelbrot set, where z settles on one point or on two."""
    size, x = norm(c), c.x
    return minimum(size * (size * 8 - 3) + x - 3 / 32, size + x * 2 + 15 / 16) < 0


class JuliaForm(Polynomial):
    c = Pair(
        (-0.8, 0.156),
        "The constant that shapes the Julia set",
        section="Shape",
        label="Constant",
        rank=-1,
        parts=PLANE,
        limits=(-100, 100),
        slider=(-2, 2),
    )

    def constant(self) -> Complex | None:
        return self.c
