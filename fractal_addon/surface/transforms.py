"""The transforms, which distort or repeat a picture. To add one, add a class to TRANSFORMS.

Each is an inverse map: it takes a position on the finished picture, and returns the position in the pattern that shows
there. Positions are measured from the picture's centre, in units of its shorter side.
"""

import functools
import itertools
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

from ..errors import InputError, known_name, plain_name
from ..graph import Complex, Node, Real, Value, derivative, with_inputs
from ..graph.maths import (
    atan2,
    conjugate,
    dot,
    exp,
    floor,
    fold,
    fract,
    length,
    limit,
    log,
    maximum,
    mix,
    norm,
    reciprocal,
    select,
    smoothstep,
    turn,
)
from ..parameters.configurable import Configurable
from ..parameters.kinds import Angle, Input, Number, Option, Pair, Parameter, Toggle, Whole

MOST_TRANSFORMS = 8
FARTHEST = 500  # the limit on a position; without it, points near a pole would go to infinity
SECTION = "Transforms"
_RIM = 0.14  # the width of the band in which a half drop's copy bends, in copies


class Transform(Configurable):
    """A distortion of the picture's coordinates.

    In a recipe, the first parameter takes the transform's name, and a value of 0 turns the transform off. The other
    parameters take that name as a prefix.
    """

    help: ClassVar[str]

    def moved(self, place: Complex) -> Complex:
        """Returns the position in the pattern that shows at a position on the finished picture."""
        raise NotImplementedError

    @property
    def greatest_rate(self) -> Real | None:
        """Returns the cap on the transform's derivative that lines and relief use, or None for no cap."""
        return None


def _place(default: tuple[float, float], help: str) -> Pair:
    return Pair(default, help, section=SECTION, limits=(-100, 100), slider=(-1, 1))


def _size(default: float, help: str, least: float = 0.001) -> Number:
    return Number(default, help, section=SECTION, limits=(least, 100), slider=(least, 1))


def _triangle_wave(x: Real) -> Real:
    """Returns a triangle wave, which is 0 at each integer and 1 half way between integers."""
    return 1 - abs(fract(x) * 2 - 1)


class Kaleidoscope(Transform):
    """A transform that mirrors one wedge of the pattern around the centre."""

    title, help = "Kaleidoscope", "Mirror one slice of the pattern round the picture's center"

    sectors = Whole(
        6, "The number of mirrored sectors around the picture's center. 0 is off", section=SECTION, limits=(0, 64)
    )
    angle = Angle(0, "Turns the pattern behind the mirrors", section=SECTION)
    shift = _place((0, 0), "Slides the pattern behind the mirrors, relative to the picture's size")

    def moved(self, place: Complex) -> Complex:
        sector = math.tau / self.sectors
        from_the_top = _triangle_wave(atan2(place.x, place.y) / sector) * sector * 0.5
        mirrored = turn(from_the_top - self.angle) * length(place) + self.shift
        return select(self.sectors > 0.5, mirrored, place)


def _repeats(default: float) -> Number:
    return Number(
        default,
        "The number of copies along the picture's shorter side. 0 is off",
        section=SECTION,
        limits=(0, 1000),
        slider=(0, 12),
    )


class Mirror(Transform):
    """A transform that repeats the pattern in a grid of mirrored copies."""

    title, help = "Mirror Repeat", "Repeat the picture in a grid, with each copy mirrored so that its edges meet"

    repeats = _repeats(3)
    size = _size(1, "How much of the pattern each copy shows, relative to the picture's size")

    def moved(self, place: Complex) -> Complex:
        copies = fract(place * (self.repeats * 0.5) + (0.25 + 0.25j))
        mirrored = ((0.5 + 0.5j) - fold(copies * 2 - (1 + 1j))) * self.size
        return select(self.repeats > 0, mirrored, place)


class HalfDrop(Transform):
    """A transform that repeats the pattern in columns, each shifted by half a copy.

    Each copy fills a hexagon. It is undistorted inside, and bends near its rim to join its neighbours.
    """

    title, help = "Half-Drop Repeat", "Repeat the picture in columns, each half a copy lower than the last"

    repeats = _repeats(3)
    size = Mirror.size.copy()

    def moved(self, place: Complex) -> Complex:
        grid = place * self.repeats
        even, odd = (self._offset_from_center(grid - start) for start in (0j, 1 + 0.5j))
        plain = select(norm(even) <= norm(odd), even, odd)
        unbent = Real.of(1)
        for neighbour in (1j, 1 + 0.5j, 1 - 0.5j):
            from_the_rim = abs(neighbour) / 2 - abs(dot(plain, Complex.of(neighbour / abs(neighbour))))
            unbent *= smoothstep(from_the_rim * (1 / _RIM))
        joined = self._seamless_offset(grid)
        return select(self.repeats > 0, (joined + (plain - joined) * unbent) * self.size, place)

    @staticmethod
    def _offset_from_center(grid: Complex) -> Complex:
        """Returns the offset from the nearest centre of a lattice whose cells are 2 wide and 1 high."""
        return grid - Complex.join(floor(grid.x * 0.5 + 0.5) * 2, floor(grid.y + 0.5))

    @staticmethod
    def _seamless_offset(grid: Complex) -> Complex:
        """Returns an offset from the nearest copy's centre that has no jump between one copy and the next.

        The sum of 1 / (place - centre) over all copies is smooth, and repeats as they do. Near any centre, its
        reciprocal is the offset from that centre. A whole column adds up to a hyperbolic cotangent, and all but the
        nearest four columns add only a constant slope.
        """
        column = floor(grid.x)
        across, up = grid.x - column - 0.5, fract(grid.y - column * 0.5)
        wave = turn(up * math.tau) * exp(across * math.tau)
        # The sum is kept as a fraction, because it is infinite at each centre.
        numerator, denominator = Complex.join(across * -2, 0), Complex.of(1)
        for index in range(-1, 3):
            middle = (-1) ** index * math.exp((index - 0.5) * math.tau)
            # This factor cancels in the fraction, and keeps the products small.
            weight = 1 / (1 + abs(middle))
            apart = (wave - middle) * weight
            numerator, denominator = numerator * apart + denominator * ((wave + middle) * weight), denominator * apart
        offset = limit(denominator * reciprocal(numerator) * (1 / math.pi), FARTHEST)
        # Between the copies the sum passes through zero. Easing the offset there keeps each copy near its own size.
        return offset * (norm(offset) * 3.5 + 1) ** -0.42

    @property
    def greatest_rate(self) -> Real:
        """Returns a cap on the derivative, whose infinities on the rims would show as dots in lines and relief."""
        return select(self.repeats > 0, self.repeats * self.size * 9, 2.0)


class Inversion(Transform):
    """A transform that inverts the plane in a circle."""

    title, help = "Inversion", "Turn the picture inside out, through a circle"

    radius = _size(
        0.25,
        "The radius of the circle whose inside and outside change places, relative to the picture's size. 0 is off",
        least=0,
    )
    center = _place((0, 0), "The center of the circle")

    def moved(self, place: Complex) -> Complex:
        inverted = conjugate(reciprocal(place - self.center)) * (self.radius * self.radius)
        return select(self.radius > 0, limit(inverted, FARTHEST) + self.center, place)


class Mobius(Transform):
    """A Möbius transformation, given by its two fixed points and by the flow and the rotation between them."""

    title, help = "Möbius", "Let the picture flow from one point to another, and swirl round both, with its angles kept"

    flow = Number(1, "How far the picture has flowed. 0 is off", section=SECTION, limits=(-20, 20), slider=(-4, 4))
    swirl = Angle(0, "How far the picture has turned round the two points", section=SECTION)
    source = _place((-0.3, 0), "The point that the picture flows from")
    sink = _place((0.3, 0), "The point that the picture flows toward")

    def moved(self, place: Complex) -> Complex:
        # The ratio of a point's offsets from the source and the sink is multiplied by one factor.
        from_source, from_sink = (place - self.source) * turn(-self.swirl) * exp(-self.flow), place - self.sink
        return limit(
            (self.source * from_sink - self.sink * from_source) * reciprocal(from_sink - from_source), FARTHEST
        )


class Twist(Transform):
    """A transform that rotates the picture by an angle that falls off with the distance from the centre."""

    title, help = "Twist", "Wind the middle of the picture into a whirl"

    angle = Angle(120, "How far the center turns. 0 is off", section=SECTION)
    radius = _size(0.35, "How far out the whirl reaches, relative to the picture's size")

    def moved(self, place: Complex) -> Complex:
        return place * turn(-self.angle * exp(-(norm(place) / (self.radius * self.radius))))


class Skew(Transform):
    """A transform that shears and stretches the picture horizontally."""

    title, help = "Skew", "Lean the picture, and stretch it from side to side"

    angle = Angle(
        20, "How far upright lines lean to the left. 0 is off", section=SECTION, limits=(-89.9, 89.9), slider=(-60, 60)
    )
    stretch = Number(1, "How much wider everything is", section=SECTION, limits=(1e-3, 1e3), slider=(0.25, 4))

    def moved(self, place: Complex) -> Complex:
        lean = turn(self.angle)
        return limit(Complex.join(place.x / self.stretch + place.y * (lean.y / lean.x), place.y), FARTHEST)


class Droste(Transform):
    """A transform that repeats one ring of the pattern at every scale, as nested rings or as a spiral."""

    title, help = "Droste Spiral", "Repeat a ring of the picture inside itself, without end"

    ratio = Number(
        2.5,
        "The ring's outer radius divided by its inner radius. 0 or 1 is off",
        section=SECTION,
        limits=(0, 1000),
        slider=(1, 12),
    )
    radius = _size(0.35, "The ring's outer radius, relative to the picture's size")
    arms = Whole(
        1,
        "The number of spiral arms. 0 gives rings, and a negative number winds the other way",
        section=SECTION,
        limits=(-8, 8),
    )
    phase = Number(0, "Zooms in. Each whole number gives the same picture, so it loops", section=SECTION, slider=(0, 1))
    mirrored = Toggle(False, "Mirror every second ring, so that their edges meet", section=SECTION)

    def moved(self, place: Complex) -> Complex:
        # In log-polar coordinates the rings are stripes, and a slight turn joins each to the next.
        width = log(maximum(self.ratio, 1))
        period = width * select(self.mirrored, 2.0, 1.0)
        slant = self.arms * period * (1 / math.tau)
        outward, around = log(maximum(norm(place), 1e-20)) * 0.5 - log(self.radius), atan2(place.y, place.x)
        rings = self.phase - (outward + around * slant) / period
        inward = mix(fract(rings), _triangle_wave(rings), select(self.mirrored, 1.0, 0.0))
        return select(self.ratio > 1, turn(around - outward * slant) * (exp(-(inward * width)) * self.radius), place)


TRANSFORMS: dict[str, type[Transform]] = {
    "kaleidoscope": Kaleidoscope,
    "mirror": Mirror,
    "half_drop": HalfDrop,
    "inversion": Inversion,
    "mobius": Mobius,
    "twist": Twist,
    "droste": Droste,
    "skew": Skew,
}


def kind_of(transform: str) -> type[Transform]:
    """Returns the class for a transform's name. A repeated transform has a numbered name, such as twist_2."""
    return TRANSFORMS[re.sub(r"_\d$", "", transform)]


def parameter_names(transform: str) -> dict[str, str]:
    """Maps the names that a transform's class declares to the names that those parameters have in a recipe."""
    first, *others = kind_of(transform).declared()
    return {first: transform} | {name: f"{transform}_{name}" for name in others}


def owner_of(parameter: str) -> str | None:
    """Returns the name of the transform that has this parameter, whether or not it is in use, or None."""
    found = re.match(rf"({'|'.join(TRANSFORMS)})(_[2-{MOST_TRANSFORMS}])?", parameter)
    return found[0] if found and parameter in parameter_names(found[0]).values() else None


def another(kind: str, taken: tuple[str, ...]) -> str:
    """Returns the first unused name for a transform of this kind, such as twist or twist_2."""
    names = (kind, *(f"{kind}_{number}" for number in range(2, MOST_TRANSFORMS + 2)))
    return next(name for name in names if name not in taken)


class _Order(Option[tuple[str, ...]]):
    """An option that lists a layer's transforms by name, in the order in which they apply."""

    expects = f"up to {MOST_TRANSFORMS} of {', '.join(TRANSFORMS)}, with commas between"

    def _parse(self, raw: Any) -> tuple[str, ...]:
        given = [name for name in raw.split(",") if name.strip()] if isinstance(raw, str) else raw
        if not (isinstance(given, list | tuple) and all(isinstance(name, str) for name in given)):
            raise TypeError
        if len(given) > MOST_TRANSFORMS:
            raise InputError(f"A layer's 'transforms' may number {MOST_TRANSFORMS} at most.")
        order: tuple[str, ...] = ()
        for name in map(plain_name, given):
            if owner_of(name) != name:
                name = known_name("name among 'transforms':", name, TRANSFORMS)
            order += (another(re.sub(r"_\d$", "", name), order) if name in order else name,)
        return order

    def to_option(self, value: Any) -> tuple[str, ...]:
        return tuple(value)


class Warp(NamedTuple):
    """The position to which transforms send a point, with its derivatives along the picture's X and Y."""

    place: Complex
    across: Complex
    up: Complex
    nearness: Real = Real.of(1)  # a factor on distances to the set, for where the derivatives alone would mislead

    @staticmethod
    def of(moved: Callable[[Complex], Complex], start: Complex) -> "Warp":
        """Evaluates a map at `start`, and differentiates it there."""
        point = Complex.input("place")
        place = moved(point)
        across, up = (limit(derivative(place, [(point, Complex.of(axis))]), 1e9) for axis in (1, 1j))
        found = with_inputs({"place": place, "across": across, "up": up}, {"place": start})
        return Warp(found["place"], found["across"], found["up"])

    def with_rate_capped(self, rate: Real) -> "Warp":
        """Returns the warp with its derivatives scaled down, so that neither is longer than `rate`."""
        share = rate / maximum(maximum(length(self.across), length(self.up)), rate)
        return self._replace(across=self.across * share, up=self.up * share)

    def after(self, first: "Warp") -> "Warp":
        """Composes two warps by the chain rule. This warp must have been evaluated at the position `first` gives."""
        across, up = (limit(self.across * rate.x + self.up * rate.y, 1e9) for rate in (first.across, first.up))
        return Warp(self.place, across, up, self.nearness * first.nearness)


class Transforms(Configurable):
    """The part of a pattern that holds its list of transforms, and adds their parameters."""

    title = "Transforms"

    transforms = _Order((), "The transforms that are applied to the picture, first to last", section="")

    def added(self) -> dict[str, Parameter[Any]]:
        """Returns the inputs of all the transforms in the list."""
        return {
            name: parameter for transform in self.transforms for name, parameter in self.inputs_of(transform).items()
        }

    @staticmethod
    def inputs_of(transform: str) -> Mapping[str, Input[Any]]:
        """Returns one transform's inputs, under the names that they have in a recipe."""
        declared = kind_of(transform).of({}).inputs
        return {name: declared[own].copy(name) for own, name in parameter_names(transform).items()}

    def warp(self, start: Complex) -> Warp | None:
        """Returns the combined warp of all the transforms, or None if there are none.

        The maps are inverses, so they run from the last transform to the first. Consecutive transforms that have the
        same cap on their derivative are differentiated as one.
        """
        whole = None
        for rate, run in itertools.groupby(reversed(self.transforms), _greatest_rate):
            warp = Warp.of(functools.partial(_moved, tuple(run)), whole.place if whole else start)
            warp = warp if rate is None else warp.with_rate_capped(Real(rate))
            whole = warp.after(whole) if whole else warp
        return whole


def _named_inputs(transform: str) -> dict[str, Value]:
    """Maps the input names that a transform's class declares to the graph inputs of this use of the transform."""
    names = parameter_names(transform)
    return {own: parameter.traced.input(names[own]) for own, parameter in kind_of(transform).of({}).inputs.items()}


def _greatest_rate(transform: str) -> Node | None:
    """Returns a named transform's `greatest_rate` as a node, in terms of that transform's own inputs."""
    rate = kind_of(transform).of({}).greatest_rate
    return None if rate is None else with_inputs({"rate": rate}, _named_inputs(transform))["rate"].node


def _moved(transforms: tuple[str, ...], point: Complex) -> Complex:
    """Applies the named transforms to a point, in the order given."""
    place = point
    for transform in transforms:
        moved = kind_of(transform).of({}).moved(point)
        place = with_inputs({"place": moved}, _named_inputs(transform) | {"place": place})["place"]
    return place
