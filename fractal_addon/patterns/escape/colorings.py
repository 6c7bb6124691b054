"""The colourings, which turn an orbit into a position in the palette. To add one, add a class to COLORINGS."""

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
from .shaping import Shaped
from .view import PLANE

KNEE = 8  # the count at which `smooth` turns from a line into a logarithm
_MOST_STRIPES_BY_SINES = 10
_MIDDLE = 0.25  # the palette position round which stripes, traps and the like vary
_WASH = 0.004  # at a Detail of 0, the distance from the set within which its colours level off, in pictures


class Coloring(Configurable):
    """A way to turn an orbit into a palette position. Its parameters show in the sidebar while it is in use."""

    help: ClassVar[str]
    needs_distance: ClassVar[bool] = False
    follows_count: ClassVar[bool] = False  # whether it tracks the count; if not, Depth adds smooth colouring to it
    spread: ClassVar[float] = 0.07  # the mean deviation of palette positions in a well-coloured picture

    @property
    def statistics(self) -> dict[str, Statistic]:
        """Returns the statistics that the loop must accumulate for this colouring, by name."""
        return {}

    def position(self, escape: Escape) -> Real:
        """Returns the position in the palette of a point that escaped."""
        raise NotImplementedError

    def calm_position(self, escape: Escape, shaped: Shaped) -> Real:
        """Returns the position after Detail. Marks fade toward their mean where the count is high."""
        position = self.position(escape)
        return position if self.follows_count else position + (_MIDDLE - position) * (1 - shaped.sharpness)


def smooth(count: Real) -> Real:
    """Maps a count to a palette position logarithmically.

    Counts soar near the set, where a linear map would dissolve the colours into noise.
    """
    return log(maximum(count * (1 / KNEE) + 1, 0.125)) * 0.25


class Smooth(Coloring):
    """A colouring by the smooth iteration count."""

    help = "Soft bands that follow the outline"
    follows_count, spread = True, 0.12

    def position(self, escape: Escape) -> Real:
        return smooth(escape.count)


class Distance(Coloring):
    """A colouring by the logarithm of the distance estimate. `Painting.field` draws its lines."""

    help = "Fine lines along the branches, with a glow round them"
    needs_distance = follows_count = True

    line_width = Number(
        1,
        "The width of the lines, in thousandths of the picture",
        section="Lines",
        label="Width",
        limits=(0, 1000),
        slider=(0, 10),
    )
    line_color = Color("#000000", "The color of the filaments", section="Lines", label="Color")
    line_glow = Number(
        0, "The light that spreads from the filaments", section="Lines", label="Glow", limits=(0, 100), slider=(0, 2)
    )

    def position(self, escape: Escape) -> Real:
        return self._position_at(escape.distance)

    def calm_position(self, escape: Escape, shaped: Shaped) -> Real:
        """Returns the position after Detail, which turns the bands between close twigs into one wash."""
        return self._position_at(escape.distance + shaped.calm * shaped.calm * _WASH)

    @staticmethod
    def _position_at(distance: Real) -> Real:
        return log(distance + 1e-6) * -0.06

    def stroke(self, calm: Real | None) -> tuple[Real, Real]:
        """Returns the lines' width and opacity. As `calm` rises from 0 to 1, they merge, and hairlines fade."""
        if calm is None:
            return self.line_width, Real.of(1)
        return self.line_width * (calm * 1.5 + 1), 1 - calm * 2 / (self.line_width * self.line_width + calm * 2)


class OrbitTrap(Coloring):
    """A colouring by the orbit's least distance from a point, a cross or a circle."""

    help = "Beads, stalks or rings"

    trap = Choice(
        "point",
        "The kind of mark that repeats through the picture",
        section="Trap",
        label="Shape",
        among={"point": "Beads", "cross": "Stalks", "circle": "Rings"},
    )
    trap_center = Pair(
        (0, 0),
        "Shifts the marks, which changes their pattern",
        section="Trap",
        label="Center",
        parts=PLANE,
        limits=(-100, 100),
        slider=(-2, 2),
    )
    trap_size = Number(
        0.5,
        "How large the rings are",
        section="Trap",
        label="Size",
        limits=(0, 100),
        slider=(0, 2),
    )

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {"nearest": Statistic(self._trap_distance, is_sum=False)}

    def _trap_distance(self, z: Complex, c: Complex) -> Real:
        offset = z - self.trap_center
        if self.trap == "point":
            return length(offset)
        if self.trap == "circle":
            return abs(length(offset) - self.trap_size)
        # The cross's arms fade with distance. If they caught an escaping z, the iteration bands would show.
        return minimum(abs(offset.x), abs(offset.y)) + norm(offset) * 0.01

    def position(self, escape: Escape) -> Real:
        return self.position_for(escape.state["nearest"], escape.steps)

    @staticmethod
    def position_for(nearest: Real, steps: Real) -> Real:
        """Maps the least distance from the trap to a palette position, logarithmically.

        A small offset keeps the centre of a bead from racing through the palette. A long orbit comes nearer to the
        trap, so its offset is smaller.
        """
        age = maximum(steps * 0.002, 1)
        return log(maximum(nearest, 0) + 0.005 / (age * age * age)) * -0.15


class Stripes(Coloring):
    """The stripe average colouring, which is the mean of sin(stripes * arg z) over the orbit."""

    help = "Silky stripes"
    # If the number of stripes cannot change, `known_stripes` holds it, and products replace the slower trigonometry.
    context: ClassVar = {"known_stripes": 0}

    stripes = Whole(5, "How many stripes fan out from each branch", section="Color", rank=2, limits=(1, 32))

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {"stripe_sum": Statistic(self._stripe, is_sum=True)}

    def shortcuts(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the option that fixes the number of stripes, so that their sine needs no trigonometry."""
        return {"known_stripes": values["stripes"]}

    def _stripe(self, z: Complex, c: Complex) -> Real:
        if known := self.options["known_stripes"]:
            return _sine_of_multiple(z, known)
        return sin(atan2(z.y, z.x) * self.stripes)

    def position(self, escape: Escape) -> Real:
        return escape.mean(escape.state["stripe_sum"], self._stripe(escape.state["z"], escape.c)) * 0.6 + _MIDDLE


def _sine_of_multiple(z: Complex, multiple: int) -> Real:
    """Returns sin(multiple * arg z) without trigonometry.

    A small multiple uses a polynomial in the squared sine. That would round badly for a large multiple, which uses a
    complex power instead.
    """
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
    """The triangle inequality average colouring."""

    help = "Flames that lick outward"

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {"triangle_sum": Statistic(self._sample, is_sum=True)}

    def _sample(self, z: Complex, c: Complex) -> Real:
        """Returns where |z| lies between the least (-1) and the greatest (1) size that adding c could give.

        The expression is arranged so that no large terms cancel.
        """
        sizes = length(z - c), length(c)
        lesser = maximum(minimum(*sizes), 1e-6)
        return (lesser + dot(z - c, c) * 2 / lesser) / (length(z) + maximum(*sizes))

    def position(self, escape: Escape) -> Real:
        return escape.mean(escape.state["triangle_sum"], self._sample(escape.state["z"], escape.c)) * 0.6 + _MIDDLE


class Exponential(Coloring):
    """The exponential smoothing colouring, which sums exp(-|z|) over the orbit."""

    help = "Soft clouds, which suit any formula"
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
    """A colouring that can also add light and dark marks to another colouring.

    It reads only an orbit's last steps, so it looks alike at any zoom depth.
    """

    def tone(self, escape: Escape) -> Real:
        """Returns the texture's value, from about -1 for dark to 1 for light."""
        raise NotImplementedError

    def position(self, escape: Escape) -> Real:
        return self.tone(escape) * 0.2 + _MIDDLE


class _RunningMean(OrbitTexture):
    """A texture made from an exponentially decaying sum of samples along the orbit."""

    name: ClassVar[str]

    memory = Number(
        0.88,
        "More gives broader, softer marks",
        section="Color",
        label="Softness",
        rank=2,
        limits=(0.05, 0.99),
    )

    def sample(self, z: Complex, c: Complex) -> Real:
        """Returns the value that one point of the orbit adds to the sum."""
        raise NotImplementedError

    @property
    def statistics(self) -> dict[str, Statistic]:
        return {self.name: Statistic(self.sample, is_sum=True, memory=lambda z, c: self.memory)}

    def total(self, escape: Escape) -> Real:
        """Returns the decaying sum, scaled so that its spread does not depend on `memory`."""
        last = self.sample(escape.state["z"], escape.c)
        return escape.total(escape.state[self.name], last, self.memory) * sqrt(1 - self.memory * self.memory)


class Feathers(_RunningMean, Stripes):
    """A texture that is the stripe average of the orbit's last steps."""

    help = "Feathers, which stay broad at any zoom"
    name = "feather_sum"

    sample = Stripes._stripe

    def tone(self, escape: Escape) -> Real:
        return self.total(escape)


class Sparks(_RunningMean, OrbitTrap):
    """A texture that is bright where the orbit's last steps pass close to the trap."""

    help = "Bright sparks"
    name = "spark_sum"

    def sample(self, z: Complex, c: Complex) -> Real:
        return exp(self._trap_distance(z, c) * -9)

    def tone(self, escape: Escape) -> Real:
        return sqrt(self.total(escape)) * 3.5 - 0.9


class FieldLines(OrbitTexture):
    """A texture that draws field lines (external rays) from the angle at which the orbit escapes."""

    help = "Rays that fork as they near the shape"

    rays = Whole(2, "How many rays or tiles fan out from each branch", section="Color", rank=2, limits=(1, 32))

    def tone(self, escape: Escape) -> Real:
        """Cross-fades two generations of lines, which branch at each step, so that no iteration bands show."""
        angle, total = escape.angle * self.rays, Real.of(0)
        for generation in range(2):
            presence = sin((generation + 1 - escape.last_step) * (math.pi / 2))
            total += cos(angle * escape.branching**generation) * presence * presence
        return total * 0.9


class Decomposition(FieldLines):
    """A generalised binary decomposition, which cuts each iteration band into tiles by the angle of escape."""

    help = "Rows of tiles, like scales"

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
