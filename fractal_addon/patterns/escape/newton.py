"""Newton's method as a fractal. A point escapes by reaching a root."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from ...formulas import PIXEL, Condition, Form, Formula, Z
from ...graph import Complex, Real, named
from ...graph.maths import atan2, conjugate, floor, length, log, maximum, norm, wrap
from ...parameters.kinds import WholeOption
from ...surface.tilings import Tiling
from ...surface.transforms import Transforms
from .color_stage import Painting
from .orbits import LARGEST
from .pattern import Painted
from .precision import LEAST_RADIUS, Disc
from .rules import FormulaText, Typed
from .view import View

ROOTS = "roots"
_TOLERANCE = 0.03  # float32 can still measure the square of this
_UNSEEN_HOLE = 30  # a disc this many times as wide as the hole hardly shows it


@dataclass(frozen=True, eq=False)
class _RootsOfUnity(Formula):
    """newton(z^power - 1), in a form that float32 can follow close to its pole, and with what is known of it."""

    power: int = field(kw_only=True)
    epsilon: float = field(kw_only=True)

    order, ends_for_good, needs_clamps, overflows, must_step_first = 2, True, False, False, False

    @property
    def potential(self) -> Real:
        miss = maximum(norm(_miss(self.power, self.epsilon)), self.epsilon**2)
        return log(miss * self._convergence**2) * -0.5

    @property
    def threshold(self) -> Real:
        return Real.of(-math.log(_TOLERANCE * self._convergence))

    @property
    def largest_slope(self) -> float:
        return LARGEST[self.epsilon]

    @property
    def hue(self) -> Real:
        root = floor(atan2(Z.y, Z.x) * (self.power / math.tau) + 0.5)
        return wrap(root, Real.of(self.power)) * (1 / self.power)

    @property
    def _convergence(self) -> float:
        """Near a root, each step squares the miss and multiplies it by this."""
        return (self.power - 1) / (2 * self.power)


@functools.cache
def _roots_of_unity(power: int, epsilon: float) -> Formula:
    inverse, share = _inverse(power, epsilon), 1 / power
    if _raises_whole(power):
        step = Z * (inverse**power * share + (1 - share))
    else:
        step = Z * (1 - share) + inverse ** (power - 1) * share
    is_far = norm(_miss(power, epsilon)) > _TOLERANCE**2
    converge = Condition(~is_far, Real.of(1))
    return _RootsOfUnity({"z": PIXEL}, {"z": step}, None, converge, is_conformal=True, power=power, epsilon=epsilon)


def _miss(power: int, epsilon: float) -> Complex:
    """z^-power - 1"""
    inverse = _inverse(power, epsilon)
    return named("miss", (inverse**power if _raises_whole(power) else inverse ** (power - 1) * inverse) - 1)


def _raises_whole(power: int) -> bool:
    """Whether z^-power takes fewer nodes than z^(1 - power), as squares are cheaper than other products."""
    return power % 4 == 0


def _inverse(power: int, epsilon: float) -> Complex:
    """1 / z. Within the hole it keeps the size that it has on the rim, so z is still thrown far out."""
    size = length(Z)
    return conjugate(Z) * (1 / (size * maximum(size, _hole(power, epsilon))))


def _hole(power: int, epsilon: float) -> float:
    """Nearer to zero than this, a step would overflow."""
    return float(LARGEST[epsilon] ** (-1 / power))


class NewtonRule(Typed):
    form = Form.NEWTON

    formula = FormulaText(
        ROOTS,
        "The function whose roots are sought, such as z^3 - 2z + 2",
        {ROOTS: "z^power - 1"},
        Form.NEWTON,
        section="Shape",
        label="Function",
        rank=-3,
    )
    power = WholeOption(3, "The number of roots", section="Shape", label="Roots", rank=-1, limits=(2, 16))

    def compiled(self, epsilon: float) -> Formula:
        return _roots_of_unity(self.power, epsilon) if self.formula == ROOTS else super().compiled(epsilon)

    @property
    def described(self) -> str:
        return "Newton's method"


class Newton(Painted):
    name = "newton"
    title = "Newton Fractal"
    parts: ClassVar = (View, NewtonRule, Painting, Transforms, Tiling)
    defaults: ClassVar = {
        "iterations": 40,
        "mask_level": 6,
        "bevel": 4,
        "image_center": (0, 0),
        "image_size": 0.6,
        "image_clearance": 0,
    }

    def pinch(self, values: Mapping[str, Any], epsilon: float) -> float:
        """Pixels merge in the hole. That shows if it is wide enough, and its points have time to come back."""
        if self.options["formula"] != ROOTS:
            return 1
        disc, power = self.disc(values), self.options["power"]
        hole = _hole(power, epsilon)
        thrown = min(hole, disc.radius) * LARGEST[epsilon] / power  # the least that its points are, in one step
        way_back = math.log(max(thrown, 1)) / math.log(power / (power - 1))
        way_there = _steps_to_pole(disc, hole) if disc.most_steps > way_back else None
        return 1 if way_there is None or disc.most_steps <= way_there + way_back else 0


@functools.lru_cache(256)
def _steps_to_pole(disc: Disc, hole: float) -> int | None:
    """When the disc comes within `hole` of zero, if it is then small enough for that to show."""
    radius = disc.radius
    for done, step in enumerate(disc.stretches()):
        if abs(step.z) < radius + hole:
            return done if radius < hole * _UNSEEN_HOLE else None
        radius *= step.slope
        if radius < LEAST_RADIUS:
            break
    return None
