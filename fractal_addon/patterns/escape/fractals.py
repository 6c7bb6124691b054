"""Julia and Mandelbrot sets of any formula."""

from collections.abc import Mapping
from typing import Any, ClassVar

from ...graph import Complex, Real
from ...graph.maths import log
from ...parameters.kinds import Choice, Pair
from ..base import Symmetry
from .colored import Colored
from .escape_time import PLANE, JuliaForm, Polynomial
from .formulas import FORMULAS, Formula


class Formulaic(Colored, Polynomial):
    formula = Choice(
        "standard",
        "What is done to z at each step",
        section="Shape",
        rank=-2,
        among={name: formula.help for name, formula in FORMULAS.items()},
    )
    feedback = Pair(
        (-0.5, 0),
        "The share of the z before that each step adds",
        section="Shape",
        parts=PLANE,
        limits=(-2, 2),
        only_with=(("formula", "phoenix"),),
    )

    @property
    def rule(self) -> Formula:
        return FORMULAS[self.formula]

    @property
    def is_conformal(self) -> bool:
        return self.rule.conformal

    def memory(self) -> Complex:
        return self.feedback if self.rule.remembers else Complex.of(0)

    def least_gauge(self) -> Real:
        return log(self.bailout)

    def symmetry(self, values: Mapping[str, Any], counts_only: bool) -> Symmetry | None:
        found = super().symmetry(values, counts_only)
        has_direction = self.slope or self.lighting == "relief" or self.tallies
        return found if counts_only or not has_direction else None


class Julia(Formulaic, JuliaForm):
    name = "julia"
    title = "Julia Set"


class Mandelbrot(Formulaic):
    name = "mandelbrot"
    title = "Mandelbrot Set"
    defaults: ClassVar = {"center": (-0.7, 0), "radius": 1.4, "palette": "ember"}
