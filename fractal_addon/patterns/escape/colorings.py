"""Ways to turn an orbit into a place in the palette. A new one is a class in COLORINGS."""

import functools
import math
from collections.abc import Mapping
from typing import Any, ClassVar

from ...graph import Complex, Real
from ...graph.maths import atan2, cos, dot, exp, floor, fract, length, log, maximum, minimum, norm, sin, sqrt
from ...parameters.configurable import Configurable
from ...parameters.kinds import Choice, Color, Number, Pair, Whole
from .escapes import Escape
from .orbits import Statistic
from .view import PLANE

KNEE = 8  # the count at which `smooth` turns from a line into a logarithm
_MOST_STRIPES_BY_SINES = 10


class Coloring(Configurable):
    """Its parameters show in the sidebar while it is in use."""

    help: ClassVar[str]
    needs_distance: ClassVar[bool] = False
    follows_count: ClassVar[bool] = False  # if not, the Depth parameter adds the smooth colouring to it
    spread: ClassVar[float] = 0.07  # how far a good picture's positions lie from their mean, on average

    @property
    def statistics(self) -> dict[str, Statistic]:
        """What it keeps over the orbit."""
        return {}

    def position(self, escape: Escape) -> Real:
        raise NotImplementedError


def smooth(count: Real) -> Real:
    """Counts soar near the set. Their logarithm keeps the colours there from dissolving into noise."""
    return log(maximum(count * (1 / KNEE) + 1, 0.125)) * 0.25


class Smooth(Coloring):
    help = "By how soon each point escapes"
    follows_count, spread = True, 0.12

    def position(self, escape: Escape) -> Real:
        return smooth(escape.count)


class Distance(Coloring):
    help = "By distance from the set, with its filaments drawn as lines"
    needs_distance = follows_count = True

    line_width = Number(
        1, "In thousandths of the picture", section="Lines", label="Width", limits=(0, 1000), slider=(0, 10)
    )
    line_color = Color("#000000", "The color of the filaments", section="Lines", label="Color")
    line_glow = Number(
        0, "The light that spreads from the filaments", section="Lines", label="Glow", limits=(0, 100), slider=(0, 2)
    )

    def position(self, escape: Escape) -> Real:
        return log(escape.distance + 1e-6) * -0.06


class OrbitTrap(Coloring):
    help = "By how near the orbit comes to a shape"

    trap = Choice(
        "point",
        "The shape that orbits are measured against",
        section="Trap",
        label="Shape",
        among={"point": "Beads", "cross": "Stalks", "circle": "Rings"},
    )
    trap_center = Pair(
        (0, 0), "Where the shape lies", section="Trap", label="Center", parts=PLANE, limits=(-100, 100), slider=(-2, 2)
    )
    trap_size = Number(
        0.5, "The radius, if it is a circle", section="Trap", label="Size", limits=(0, 100), slider=(0, 2)
    )

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {"nearest": Statistic(self._distance, is_sum=False)}

    def _distance(self, z: Complex, c: Complex) -> Real:
        offset = z - self.trap_center
        if self.trap == "point":
            return length(offset)
        if self.trap == "circle":
            return abs(length(offset) - self.trap_size)
        # The arms fade out. If they caught a z as it escapes, each band of the count would show.
        return minimum(abs(offset.x), abs(offset.y)) + norm(offset) * 0.01

    def position(self, escape: Escape) -> Real:
        return self.of_nearest(escape.state["nearest"], escape.steps)

    @staticmethod
    def of_nearest(nearest: Real, steps: Real) -> Real:
        """The floor keeps a bead's heart from racing through the palette. A long orbit comes nearer, and needs less."""
        age = maximum(steps * 0.002, 1)
        return log(maximum(nearest, 0) + 0.005 / (age * age * age)) * -0.15


class Stripes(Coloring):
    help = "By the orbit's average direction, in silky stripes"
    context: ClassVar = {"known_stripes": 0}  # their number, if it cannot change. Products are faster than angles

    stripes = Whole(5, "Stripes in one turn", section="Color", rank=2, limits=(1, 32))

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {"stripe_sum": Statistic(self._stripe, is_sum=True)}

    def shortcuts(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {"known_stripes": values["stripes"]}

    def _stripe(self, z: Complex, c: Complex) -> Real:
        if known := self.options["known_stripes"]:
            return _sine_of_multiple(z, known)
        return sin(atan2(z.y, z.x) * self.stripes)

    def position(self, escape: Escape) -> Real:
        return escape.mean(escape.state["stripe_sum"], self._stripe(escape.state["z"], escape.c)) * 0.6 + 0.25


def _sine_of_multiple(z: Complex, multiple: int) -> Real:
    """Of z's angle. For a few, it is a polynomial in the sine's square, which a large multiple would round badly."""
    size_squared = norm(z) + 1e-30
    if multiple > _MOST_STRIPES_BY_SINES:
        return ((z * (1 / sqrt(size_squared))) ** multiple).y
    sine = z.y / sqrt(size_squared)
    square, factors = sine * sine, [float(multiple)]
    for k in range(1, (multiple + 1) // 2):
        factors.append(factors[-1] * ((2 * k - multiple % 2) ** 2 - multiple**2) / (2 * k * (2 * k + 1)))
    total = functools.reduce(lambda total, factor: square * total + factor, factors[-2::-1], Real.of(factors[-1]))
    return total * sine if multiple % 2 else total * sine * (z.x / sqrt(size_squared))


class Triangle(Coloring):
    help = "By the triangle inequality average, in flames that lick outward"

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {"triangle_sum": Statistic(self._reach, is_sum=True)}

    def _reach(self, z: Complex, c: Complex) -> Real:
        """Where |z| lies from the least, -1, to the greatest, 1, that adding c could give. No large terms cancel."""
        sizes = length(z - c), length(c)
        lesser = maximum(minimum(*sizes), 1e-6)
        return (lesser + dot(z - c, c) * 2 / lesser) / (length(z) + maximum(*sizes))

    def position(self, escape: Escape) -> Real:
        return escape.mean(escape.state["triangle_sum"], self._reach(escape.state["z"], escape.c)) * 0.6 + 0.25


class Exponential(Coloring):
    help = "By exponential smoothing, in soft clouds that need no rule of growth"
    spread = 0.12

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {"exponential_sum": Statistic(self._nearness, is_sum=True)}

    def _nearness(self, z: Complex, c: Complex) -> Real:
        return exp(-length(z))

    def position(self, escape: Escape) -> Real:
        total = escape.total(escape.state["exponential_sum"], self._nearness(escape.state["z"], escape.c))
        return smooth(total * 4)


class OrbitTexture(Coloring):
    """It reads only an orbit's last steps, so it looks alike at any depth. It can shade another colouring."""

    def tone(self, escape: Escape) -> Real:
        """From about -1 for dark to 1 for light."""
        raise NotImplementedError

    def position(self, escape: Escape) -> Real:
        return self.tone(escape) * 0.2 + 0.25


class _RunningMean(OrbitTexture):
    name: ClassVar[str]

    memory = Number(
        0.88,
        "How much of the steps before outlasts each step. More gives broader, softer marks",
        section="Color",
        rank=2,
        limits=(0.05, 0.99),
    )

    def sample(self, z: Complex, c: Complex) -> Real:
        raise NotImplementedError

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {self.name: Statistic(self.sample, is_sum=True, memory=lambda z, c: self.memory)}

    def total(self, escape: Escape) -> Real:
        """Scaled so that its spread does not depend on the memory."""
        last = self.sample(escape.state["z"], escape.c)
        return escape.total(escape.state[self.name], last, self.memory) * sqrt(1 - self.memory * self.memory)


class Feathers(_RunningMean, Stripes):
    help = "By the direction of the orbit's last steps, in feathers that stay broad at any depth"
    name = "feather_sum"

    sample = Stripes._stripe

    def tone(self, escape: Escape) -> Real:
        return self.total(escape)


class Sparks(_RunningMean, OrbitTrap):
    help = "By how near the orbit's last steps come to the trap"
    name = "spark_sum"

    def sample(self, z: Complex, c: Complex) -> Real:
        return exp(self._distance(z, c) * -9)

    def tone(self, escape: Escape) -> Real:
        return sqrt(self.total(escape)) * 3.5 - 0.9


class FieldLines(OrbitTexture):
    help = "By the lines that run in from infinity, and fork as they near the set"

    rays = Whole(2, "Field lines or sectors in one turn", section="Color", rank=2, limits=(1, 32))

    def tone(self, escape: Escape) -> Real:
        """Each step doubles the lines. Two generations show, each fading in and out, so that no band does."""
        angle, total = escape.angle * self.rays, Real.of(0)
        for generation in range(2):
            presence = sin((generation + 1 - escape.last_step) * (math.pi / 2))
            total += cos(angle * escape.forks**generation) * presence * presence
        return total * 0.9


class Decomposition(FieldLines):
    help = "By the sector in which the orbit leaves, in rows of tiles"

    def tone(self, escape: Escape) -> Real:
        arch = abs(sin(escape.angle * self.rays * 0.5) * sin(escape.last_step * math.pi))
        return arch**0.3 * 2.6 - 1.9

    def position(self, escape: Escape) -> Real:
        sector = floor(fract(escape.angle * (1 / math.tau)) * self.rays)
        return sector / self.rays * 0.5 + escape.last_step * 0.06 + 0.1


TEXTURES: dict[str, type[OrbitTexture]] = {
    "feathers": Feathers,
    "sparks": Sparks,
    "field_lines": FieldLines,
    "decomposition": Decomposition,
}
COLORINGS: dict[str, type[Coloring]] = {
    "smooth": Smooth,
    "distance": Distance,
    "trap": OrbitTrap,
    "stripes": Stripes,
    "triangle": Triangle,
    "exponential": Exponential,
    **TEXTURES,
}
