"""The parameters that choose a fractal's formula, and the parameters that formulas read."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ...errors import InputError, known_name, plain_name, quoted
from ...formulas import BUILT_IN, Form, Formula, compiled, slider_input, sliders_of
from ...formulas.compiler import SLIDER_LIMIT
from ...formulas.syntax import MOST_LETTERS
from ...parameters.configurable import Configurable
from ...parameters.kinds import Exponent, Number, Option, Pair, Parameter
from .view import PLANE


@dataclass(eq=False)
class FormulaText(Option[str]):
    """An option that holds either the name of a built-in formula or the text of a custom one."""

    named: Mapping[str, str]  # the text of each built-in formula, by name
    form: Form  # the form in which a custom formula is compiled to validate it

    @property
    def expects(self) -> str:
        """Describes the valid formulas, worded to follow "must be" in an error message."""
        return f"a formula of up to {MOST_LETTERS:,} characters, or one of {', '.join(self.named)}"

    def _parse(self, raw: Any) -> str:
        if not isinstance(raw, str):
            raise TypeError
        text, name = raw.strip(), plain_name(raw)
        is_a_name = re.fullmatch(r"[a-z_]{3,}", name) and {"z", "c", "pixel"}.isdisjoint(name.split("_"))
        if is_a_name and self.form is Form.NEWTON and name not in self.named:
            raise InputError(f"Type a function of z, such as sin(z) or z^3 - 1, or else {', '.join(self.named)}.")
        if is_a_name:
            return "standard" if name in ("mandelbrot", "julia") else known_name("formula", text, self.named)
        compiled(text, self.form, 2)
        return text


class Rule(Configurable):
    """The part of a pattern that supplies its formula, along with the formula's parameters."""

    form: ClassVar[Form]

    @property
    def text(self) -> str:
        return BUILT_IN["standard"].text

    def compiled(self, epsilon: float) -> Formula:
        """Compiles the formula's text. Only overrides, such as Newton's, use the machine epsilon `epsilon`."""
        return compiled(self.text, self.form, self.options["power"] or None)

    @property
    def described(self) -> str:
        """Returns a phrase that names the formula, for use in a message to the user."""
        name = self.options.get("formula", "standard")
        if self.options["power"] == Exponent.FRACTIONAL and self.has_effect("power"):
            return "a fractional power"
        return f"the {name} formula" if name in BUILT_IN else f"the formula {quoted(name)}"

    def added(self) -> dict[str, Parameter[Any]]:
        """Returns a parameter for each slider that the formula's text declares."""
        return {name: _slider(name, default) for name, default in sliders_of(self.text).items()}

    def has_effect(self, name: str) -> bool:
        """Tells whether the formula uses a parameter. `root_spread` needs a formula that tests for convergence."""
        formula = compiled(self.text, self.form, None)
        if name == "root_spread":
            return formula.converge is not None
        return name in formula.inputs if name in ("c", "power", "feedback", "escape_radius") else True


@functools.lru_cache(256, typed=True)
def _slider(name: str, default: complex) -> Parameter[Any]:
    """Builds the parameter for a slider that a formula declares."""
    reach = max(abs(default) * 2, 2)
    shared: dict[str, Any] = {"section": "Shape", "label": name, "rank": -1, "symbol": slider_input(name)}
    shared |= {"limits": (-SLIDER_LIMIT, SLIDER_LIMIT), "slider": (-reach, reach)}
    help = f"The formula's {name}"
    kind = (
        Pair(default, help, parts=PLANE, **shared) if isinstance(default, complex) else Number(default, help, **shared)
    )
    return kind.copy(name)


class MandelbrotRule(Rule):
    """The rule z^power + c, in which the pixel is c."""

    form = Form.MANDELBROT

    power = Exponent(2, "A higher power has more arms", section="Shape", rank=-1, limits=(2, 16))
    escape_radius = Number(
        100,
        "Low values bring out rings and petals round the shape. High ones are smooth",
        section="Shape",
        limits=(2, 1e15),
        slider=(2, 1000),
    )


class JuliaRule(MandelbrotRule):
    """The rule z^power + c, in which the pixel is the first z and c is a parameter."""

    form = Form.JULIA

    c = Pair(
        (-0.8, 0.156),
        "Bends and branches the whole shape. Small changes go a long way",
        section="Shape",
        label="Form",
        rank=-2,
        parts=PLANE,
        limits=(-100, 100),
        slider=(-2, 2),
    )


class EditableRule(Rule):
    """A rule whose formula the user can choose from the built-in ones, or type in."""

    formula = FormulaText(
        "standard",
        "The formula for the next z, such as c*sin(z), or the name of a built-in formula",
        {name: each.text for name, each in BUILT_IN.items()},
        Form.JULIA,
        section="Shape",
        rank=-3,
    )
    root_spread = Number(
        1,
        "How much the colors of neighboring regions differ",
        section="Color",
        label="Color Spread",
        rank=1,
        slider=(0, 1),
    )

    @property
    def text(self) -> str:
        return type(self).formula.named.get(self.formula, self.formula)


class _WithFeedback(EditableRule):
    """An editable rule with a `feedback` parameter, for formulas that use the previous z."""

    feedback = Pair(
        (-0.5, 0),
        "Curls the shape into feathers and flames",
        section="Shape",
        rank=-1,
        parts=PLANE,
        limits=(-2, 2),
    )


class EditableMandelbrotRule(_WithFeedback, MandelbrotRule):
    """An editable formula in Mandelbrot form."""

    formula = EditableRule.formula.copy(form=Form.MANDELBROT)


class EditableJuliaRule(_WithFeedback, JuliaRule):
    """An editable formula in Julia form."""
