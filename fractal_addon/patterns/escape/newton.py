"""The fractal of Newton's method. A point counts as escaped when it converges to a root."""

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
from .rules import EditableRule, FormulaText
from .view import View

ROOTS = "roots"
_TOLERANCE = 0.03  # the residual at which a point has converged; float32 can still measure its square
_UNSEEN_HOLE = 30  # the ratio of a disc's radius to the hole's at which the hole is hardly visible


@dataclass(frozen=True, eq=False)
class _RootsOfUnity(Formula):
    """Newton's method for z^power - 1, with its convergence rate and its roots known in closed form.

    The step is arranged so that float32 can follow it close to the pole at zero.
    """

    power: int = field(kw_only=True)
    epsilon: float = field(kw_only=True)

    order, ends_for_good, needs_clamps, overflows, must_step_first = 2, True, False, False, False

    @property
    def potential(self) -> Real:
        """Returns minus the logarithm of the scaled residual, which doubles with each step near a root."""
        residual_squared = maximum(norm(_residual(self.power, self.epsilon)), self.epsilon**2)
        return log(residual_squared * self._convergence**2) * -0.5

    @property
    def threshold(self) -> Real:
        """Returns the potential at which an orbit counts as converged."""
        return Real.of(-math.log(_TOLERANCE * self._convergence))

    @property
    def largest_slope(self) -> float:
        return LARGEST[self.epsilon]

    @property
    def hue(self) -> Real:
        """Returns a palette shift from 0 to 1 that tells which root the orbit reached."""
        root = floor(atan2(Z.y, Z.x) * (self.power / math.tau) + 0.5)
        return wrap(root, Real.of(self.power)) * (1 / self.power)

    @property
    def _convergence(self) -> float:
        """Returns the factor k in the quadratic convergence near a root: next residual = k * residual²."""
        return (self.power - 1) / (2 * self.power)


@functools.cache
def _roots_of_unity(power: int, epsilon: float) -> Formula:
    """Builds the formula of Newton's method for z^power - 1, for floats that have this machine epsilon."""
    inverse, share = _inverse(power, epsilon), 1 / power
    if _full_power_is_cheaper(power):
        step = Z * (inverse**power * share + (1 - share))
    else:
        step = Z * (1 - share) + inverse ** (power - 1) * share
    is_far = norm(_residual(power, epsilon)) > _TOLERANCE**2
    converge = Condition(~is_far, Real.of(1))
    return _RootsOfUnity({"z": PIXEL}, {"z": step}, None, converge, is_conformal=True, power=power, epsilon=epsilon)


def _residual(power: int, epsilon: float) -> Complex:
    """Returns z^-power - 1, which is zero at every root."""
    inverse = _inverse(power, epsilon)
    return named("miss", (inverse**power if _full_power_is_cheaper(power) else inverse ** (power - 1) * inverse) - 1)


def _full_power_is_cheaper(power: int) -> bool:
    """Tells whether z^-power takes fewer nodes than z^(1 - power), since squares are cheaper than other products."""
    return power % 4 == 0


def _inverse(power: int, epsilon: float) -> Complex:
    """Returns 1 / z, with its size capped near the pole.

    Within `_hole_radius` it keeps the size that it has on the hole's rim, so that z is still thrown far out.
    """
    size = length(Z)
    return conjugate(Z) * (1 / (size * maximum(size, _hole_radius(power, epsilon))))


def _hole_radius(power: int, epsilon: float) -> float:
    """Returns the radius of the hole around the pole at zero, within which an uncapped step would overflow."""
    return float(LARGEST[epsilon] ** (-1 / power))


class NewtonRule(EditableRule):
    """A rule that applies Newton's method to z^power - 1, or to a function that the user types."""

    form = Form.NEWTON

    formula = FormulaText(
        ROOTS,
        "The function that makes the pattern, such as z^3 - 2z + 2",
        {ROOTS: "z^power - 1"},
        Form.NEWTON,
        section="Shape",
        label="Function",
        rank=-3,
    )
    power = WholeOption(
        3, "How many regions meet in the pattern", section="Shape", label="Roots", rank=-1, limits=(2, 16)
    )

    def compiled(self, epsilon: float) -> Formula:
        return _roots_of_unity(self.power, epsilon) if self.formula == ROOTS else super().compiled(epsilon)

    @property
    def described(self) -> str:
        """Returns a phrase that names the formula in a message to the user."""
        return "Newton's method"


class Newton(Painted):
    """A fractal that colours each point by the root that Newton's method reaches, and by how soon it does."""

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

    def contraction(self, values: Mapping[str, Any], epsilon: float) -> float:
        """Returns 0 if pixels visibly merge in the hole around the pole, and 1 otherwise.

        The merging shows if the hole is wide enough in the view, and its points have enough iterations left to come
        back and converge.
        """
        if self.options["formula"] != ROOTS:
            return 1
        disc, power = self.disc(values), self.options["power"]
        hole = _hole_radius(power, epsilon)
        # One step throws the points in the hole at least this far out.
        thrown = min(hole, disc.radius) * LARGEST[epsilon] / power
        steps_back = math.log(max(thrown, 1)) / math.log(power / (power - 1))
        steps_there = _steps_to_pole(disc, hole) if disc.most_steps > steps_back else None
        return 1 if steps_there is None or disc.most_steps <= steps_there + steps_back else 0


@functools.lru_cache(256)
def _steps_to_pole(disc: Disc, hole: float) -> int | None:
    """Returns the step at which the disc comes within `hole` of zero.

    The result is None if it never does, or if the disc is by then too large for the hole to show.
    """
    radius = disc.radius
    for done, step in enumerate(disc.expansions()):
        if abs(step.z) < radius + hole:
            return done if radius < hole * _UNSEEN_HOLE else None
        radius *= step.slope
        if radius < LEAST_RADIUS:
            break
    return None
