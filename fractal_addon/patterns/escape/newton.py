"""Newton's method as a fractal."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from ...graph import Complex, Orbit, Real, iterate, named
from ...graph.maths import atan2, floor, length, log, maximum, norm, stretch, wrap
from ...parameters.kinds import Number, WholeOption
from ..base import FLOAT32_EPSILON, FLOAT64_EPSILON
from .colored import Colored
from .discs import steps_to_pole
from .escape_time import State

_LARGEST = {FLOAT32_EPSILON: 1e18, FLOAT64_EPSILON: 1e150}  # whose square each kind of float still holds
_UNSEEN_HOLE = 30  # a disc this many times as wide as the hole hardly shows it


class Newton(Colored):
    """Newton's method for z^power = 1. A point escapes by reaching a root."""

    name = "newton"
    title = "Newton Fractal"
    defaults: ClassVar = {"iterations": 40, "mask_level": 6, "bevel": 4}
    _TOLERANCE = 0.03  # float32 can still measure the square of this

    power = WholeOption(3, "The number of roots", section="Shape", label="Roots", limits=(2, 16))
    root_spread = Number(1, "How far apart the roots' colors are", section="Color", slider=(0, 1))

    @property
    def order(self) -> int:
        return 2

    def constant(self) -> Complex:
        return Complex.of(0)

    def start(self, point: Complex) -> State:
        return {"z": point}

    def step(self, state: State, c: Complex) -> State:
        z, share = state["z"], 1 / self.power
        if self._raises_whole:
            return {"z": z * (self._inverse(z) ** self.power * share + (1 - share))}
        return {"z": z * (1 - share) + self._inverse(z) ** (self.power - 1) * share}

    def follow(
        self, start: State, step: Callable[[State], State], c: Complex, count: Real, exact: bool
    ) -> Orbit[State]:
        return iterate(
            start,
            step,
            lambda state: norm(self._miss(state["z"])) > self._TOLERANCE**2,
            count,
            permanent=True,
            overflows=False,
        )

    def gauge(self, z: Complex) -> Real:
        return log(maximum(norm(self._miss(z)), self.epsilon**2) * self._convergence**2) * -0.5

    def least_gauge(self) -> Real:
        return Real.of(-math.log(self._TOLERANCE * self._convergence))

    def hue(self, z: Complex) -> Real:
        root = floor(atan2(z.y, z.x) * (self.power / math.tau) + 0.5)
        return wrap(root, Real.of(self.power)) * (self.root_spread * (1 / self.power))

    @property
    def _convergence(self) -> float:
        """Near a root, each step squares the miss and multiplies it by this."""
        return (self.power - 1) / (2 * self.power)

    def _miss(self, z: Complex) -> Complex:
        """z^-power - 1"""
        inverse = self._inverse(z)
        raised = inverse**self.power if self._raises_whole else inverse ** (self.power - 1) * inverse
        return named("miss", raised - 1)

    @property
    def _raises_whole(self) -> bool:
        """Whether z^-power takes fewer nodes than z^(1 - power), as squares are cheaper than other products."""
        return self.power % 4 == 0

    def _inverse(self, z: Complex) -> Complex:
        """1 / z. Within the hole it keeps the size that it has on the rim, so z is still thrown far out."""
        size = length(z)
        return stretch(z, 1 - 1j) * (1 / (size * maximum(size, self._hole(self.epsilon))))

    def _hole(self, epsilon: float) -> float:
        """Nearer to zero than this, a step would overflow."""
        return float(_LARGEST[epsilon] ** (-1 / self.power))

    @property
    def largest_slope(self) -> float:
        return _LARGEST[self.epsilon]

    def spacing_in_ulps(self, values: Mapping[str, Any], pixels: float, epsilon: float) -> float:
        """Pixels also merge in the hole. That shows if it is wide enough, and its points have time to come back."""
        spacing = super().spacing_in_ulps(values, pixels, epsilon)
        disc, hole, power = self.disc(values), self._hole(epsilon), self.power
        thrown = min(hole, disc.radius) * _LARGEST[epsilon] / power  # the least that its points are, in one step
        way_back = math.log(max(thrown, 1)) / math.log(power / (power - 1))
        if spacing and disc.most_steps > way_back:
            way_there = steps_to_pole(disc, power, hole, hole * _UNSEEN_HOLE)
            if way_there is not None and disc.most_steps > way_there + way_back:
                return 0.0
        return spacing
