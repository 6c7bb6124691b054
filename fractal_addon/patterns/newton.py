"""Newton's method as a fractal."""

import math
from collections.abc import Callable
from typing import ClassVar

from ..graph import Complex, Orbit, Real, iterate
from ..graph.maths import atan2, floor, log, maximum, norm, stretch, wrap
from .colored import Colored
from .escape_time import State
from .parameters import Number, WholeOption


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
        z = state["z"]
        return {"z": z + z * self._miss(z) * (1 / self.power)}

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
        return log(maximum(norm(self._miss(z)), 1e-14) * self._convergence**2) * -0.5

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
        """z^-power - 1, kept within float32 near zero."""
        inverse = stretch(z, 1 - 1j) * (1 / maximum(norm(z), 1e-18 ** (1 / self.power)))
        return inverse**self.power - 1
