"""The compiler from a formula's parsed statements to a Formula."""

import dataclasses
import difflib
import functools
import math
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any

from ..errors import InputError
from ..graph import Complex, Op, Real, Value, derivative, in_order, input_names, traced
from ..graph.maths import length
from ..graph.scalars import ScalarFunction
from . import arithmetic
from .arithmetic import ANALYTIC, BY_PARTS, OF_TWO_REALS, OPERATORS, Operand, as_complex, constant_of
from .conditions import Condition, compared
from .formula import ESCAPE_RADIUS, PIXEL, PREVIOUS, Formula, Z, slider_input
from .syntax import COMPARISONS, WORDS, Expression, Statement, mistake, parsed

NAMES_ITS_VALUES = False

MOST_OPERATIONS = 1500
MOST_SLIDERS = 16
SLIDER_LIMIT = 1000
_LARGEST_NUMBER = 1e38  # about the largest number that float32 holds
_NEWTONS_TOLERANCE = 0.005

_CONSTANTS: dict[str, Operand] = {"i": Complex.of(1j), "pi": Real.of(math.pi), "e": Real.of(math.e)}
_GIVEN = ("c", "pixel", "previous", "power", "feedback", "escape_radius", *_CONSTANTS)
FUNCTIONS = (*ANALYTIC, *BY_PARTS, *OF_TWO_REALS, "pow", "derivative", "newton")
RESERVED = (*_GIVEN, *FUNCTIONS, *WORDS, "bailout")


class Form(Enum):
    """The way in which the pixel enters a formula."""

    JULIA = "z starts at the pixel, and c is a parameter"
    MANDELBROT = "c is the pixel"
    NEWTON = "z starts at the pixel, and the formula is a function whose roots are sought"


@functools.lru_cache(256)
def compiled(text: str, form: Form, power: int | None) -> Formula:
    """Compiles a formula's text. `power` is None if that parameter is an input, which may be any number.

    If zero is a pole or a fixed point, a Mandelbrot set starts from the pixel, unless the text gives its own start.
    """
    formula = _Compiler(text, form, power).formula()
    has_start = any(each.directive == "start" and _target(each) == "z" for each in parsed(text))
    if form is Form.MANDELBROT and not has_start and _is_stuck_at_zero(formula):
        return _Compiler(text, form, power).formula(first_z=PIXEL)
    if "pixel" not in formula.inputs:
        raise InputError("The formula never reads c, so every point of a Mandelbrot set would look the same.")
    return formula


@functools.lru_cache(256)
def sliders_of(text: str) -> dict[str, float | complex]:
    """Returns the default value of each slider, declared or implied by a free name. A real slider's is a float."""
    statements = parsed(text)
    variables = {"z", *_GIVEN, *FUNCTIONS, *(_target(each) for each in statements if each.directive != "slider")}
    found: dict[str, float | complex] = {}
    for each in (each for each in statements if each.directive == "slider"):
        assert each.target is not None
        if each.target.text in (*variables, *found):
            raise mistake(text, each.target.place, "This name is taken.")
        found[each.target.text] = _Compiler(text, Form.JULIA, None).number(each.value)
    uses = [use for each in statements for use in _uses(each.value, False, False) if use[0].text not in variables]
    for name, _, is_exponent in uses:
        is_real = any(wants_real for other, wants_real, _ in uses if other.text == name.text)
        found.setdefault(name.text, (float if is_real else complex)(2 if is_exponent else 1))
        if len(found) > MOST_SLIDERS:
            raise mistake(text, name.place, f"A formula may have {MOST_SLIDERS} sliders at most.")
    return found


def _uses(expression: Expression, wants_real: bool, is_exponent: bool) -> Iterator[tuple[Expression, bool, bool]]:
    """Yields each use of a name, with whether it must be real there and whether it is an exponent."""
    kind = expression.kind
    if kind == "name":
        yield expression, wants_real, is_exponent
    passes_on = wants_real and kind in (*OPERATORS, "negate")
    wants_real = passes_on or kind in (*COMPARISONS, "pair") or (kind == "call" and expression.text in OF_TWO_REALS)
    for index, operand in enumerate(expression.operands):
        yield from _uses(operand, wants_real, kind == "^" and index == 1)


def _target(statement: Statement) -> str:
    """Returns the name that a statement sets. A bare expression sets z."""
    return statement.target.text if statement.target else "z"


def _state_name(variable: str) -> str:
    """Returns the name of the graph input that holds a variable. A user's variable gets a prefix."""
    return variable if variable in ("z", "previous") else f"var_{variable}"


def _is_stuck_at_zero(formula: Formula) -> bool:
    """Tells whether z = 0 is a pole, or a fixed point for any c. Either would give a blank Mandelbrot set."""
    singular = [
        traced(node.args[-1])
        for node in in_order([formula.step["z"].node])
        if node.op in (Op.RECIPROCAL, Op.DIVIDE, Op.LOG)
    ]
    unremarkable = 0.37 + 0.29j
    values = {
        node.attr: unremarkable if isinstance(traced(node), Complex) else 2.37
        for node in in_order(value.node for value in (*formula.start.values(), *formula.step.values()))
        if node.op is Op.INPUT
    }
    try:
        values |= zip(formula.start, ScalarFunction(list(formula.start.values()))(values), strict=True)
        if not all(ScalarFunction(singular)(values)):
            return True
        for _ in formula.step:
            values |= zip(formula.step, ScalarFunction(list(formula.step.values()))(values), strict=True)
    except (OverflowError, ValueError):
        return False
    return not values["z"]


class _Compiler:
    """An interpreter of one formula's statements, which evaluates them on traced values and so builds their graphs."""

    def __init__(self, text: str, form: Form, power: int | None) -> None:
        self._text, self._form, self._statements = text, form, parsed(text)
        self._given: dict[str, Operand] = {
            **_CONSTANTS,
            "pixel": PIXEL,
            "power": Real.input("power") if power is None else Real.of(power),
        }
        if form is not Form.NEWTON:
            c = Complex.input("c") if form is Form.JULIA else PIXEL
            self._given |= {"c": c, "feedback": Complex.input("feedback"), "escape_radius": ESCAPE_RADIUS}
        self._scope: dict[str, Any] = {}
        self._is_conformal, self._is_in_test, self._seeks_roots = True, False, False

    def number(self, expression: Expression) -> float | complex:
        """Evaluates a slider's default value, which must be a constant within SLIDER_LIMIT."""
        self._scope = dict(_CONSTANTS)
        value = constant_of(self._operand(expression))
        if value is None or max(abs(value.real), abs(value.imag)) > SLIDER_LIMIT:
            raise self._mistake(expression, f"A slider starts at a number from -{SLIDER_LIMIT} to {SLIDER_LIMIT}.")
        return value

    def formula(self, first_z: Complex | None = None) -> Formula:
        """Builds the Formula. `first_z` replaces zero as the default start of a Mandelbrot set."""
        steps = self._with_directive("")
        if "z" not in map(_target, steps):
            raise InputError("The formula must give the next z, as z^2 + c does.")
        for name, default in sliders_of(self._text).items():
            self._given[name] = (Real if isinstance(default, float) else Complex).input(slider_input(name))
        start = self._start(Complex.of(0) if first_z is None else first_z)
        changing = {"previous", *map(_target, steps)}
        if tests := sorted(name for name in changing if isinstance(start.get(name), Condition)):
            raise InputError(
                f"The formula starts '{tests[0]}' as a test, and changes it. Keep 1 if TEST else 0 instead."
            )
        start = {name: Real.of(0) for name in changing} | start
        while True:  # A variable is real until it turns out to take a complex value.
            state = {name: type(start[name]).input(_state_name(name)) for name in sorted(changing)}
            following = self._stepped(start | state, steps)
            widened = [name for name in state if (type(state[name]), type(following[name])) == (Real, Complex)]
            if not widened:
                break
            start |= {name: as_complex(start[name]) for name in widened}
        escape, converge = self._tests(start | state)
        following = {
            name: as_complex(value) if isinstance(state[name], Complex) and isinstance(value, Real) else value
            for name, value in following.items()
            if name in state
        }
        formula = Formula(start, following, escape, converge, self._is_conformal)
        return self._checked(_without_temporaries(formula))

    def _with_directive(self, directive: str) -> list[Statement]:
        return [each for each in self._statements if each.directive == directive]

    def _start(self, first_z: Complex) -> dict[str, Any]:
        """Evaluates the start statements, and returns each variable's first value.

        Only a Mandelbrot set takes its first z from them. In the other forms, z starts at the pixel.
        """
        is_mandelbrot = self._form is Form.MANDELBROT
        self._scope = self._given | {"z": first_z if is_mandelbrot else PIXEL, "previous": Complex.of(0)}
        for each in self._with_directive("start"):
            if (name := self._settable(each, "previous")) not in ("z", "previous"):
                self._scope[name] = self._value(each.value)
            else:
                value = as_complex(self._operand(each.value))
                self._scope[name] = value if name != "z" or is_mandelbrot else PIXEL
        return {name: value for name, value in self._scope.items() if name not in self._given}

    def _stepped(self, variables: Mapping[str, Any], steps: list[Statement]) -> dict[str, Any]:
        """Evaluates the statements of one step, and returns the scope after it."""
        self._scope = self._given | dict(variables)
        for each in steps:
            name = self._settable(each)
            if each.target is None and each is not steps[-1]:
                if steps[-1].value.kind in COMPARISONS:
                    raise self._mistake(steps[-1].value, "A test says when a point has left, as in: escape |z| > 2")
                raise self._mistake(
                    each.value, "Only the last statement may stand alone. Give this a name, as in w = z^2."
                )
            if name != "z":
                value = self._scope[name] = self._value(each.value)
                if isinstance(value, Value) and value.node.args:
                    value.node.label = _state_name(name)
            elif self._form is Form.NEWTON and each is steps[-1]:
                self._scope[name] = as_complex(self._newtons_step(each.value))
            else:
                self._scope[name] = as_complex(self._operand(each.value))
        return self._scope | {"previous": Z}

    def _tests(self, variables: Mapping[str, Any]) -> tuple[Condition | None, Condition | None]:
        """Returns the escape test and the convergence test, each None if absent. Newton's method implies the second."""
        self._scope, tests = self._given | dict(variables), {}
        for each in self._with_directive("escape") + self._with_directive("converge"):
            if each.directive in tests:
                raise self._mistake(each.value, f"There is one {each.directive} test. Join the two with 'or'.")
            test = tests[each.directive] = self._condition(each.value)
            if input_names(test.holds).isdisjoint(map(_state_name, variables)):
                raise self._mistake(each.value, "This test must read z, or a variable that changes with it.")
        if self._seeks_roots:
            tests.setdefault("converge", compared("<", length(Z - PREVIOUS), Real.of(_NEWTONS_TOLERANCE)))
        return tests.get("escape"), tests.get("converge")

    def _checked(self, formula: Formula) -> Formula:
        """Returns the formula, or raises InputError if it is too large or its step reads none of its variables."""
        values = [*formula.start.values(), *formula.step.values(), formula.goes_on]
        _check_size(*values)
        if input_names(*formula.step.values()).isdisjoint(formula.step):
            sliders = ", ".join(sliders_of(self._text))
            hint = f"These names are sliders: {sliders}." if sliders else "For a first value, write: start z = 0"
            raise InputError(f"The formula never reads the z before, so nothing would repeat. {hint}")
        return formula

    def _settable(self, statement: Statement, *allowed: str) -> str:
        """Returns the name that a statement sets. Raises InputError if that name is built in and not `allowed`."""
        name = _target(statement)
        if statement.target and name in (*_GIVEN, *FUNCTIONS) and name not in allowed:
            raise mistake(self._text, statement.target.place, f"'{name}' is built in, so it cannot be set.")
        return name

    def _mistake(self, expression: Expression, cause: str) -> InputError:
        """Builds an error that points at the start of an expression."""
        return mistake(self._text, min(each.place for each in expression.walk()), cause)

    def _operand(self, expression: Expression) -> Operand:
        """Evaluates an expression that must be a number and not a test."""
        value = self._value(expression)
        if isinstance(value, Condition):
            raise self._mistake(expression, "A test is not a number. Write: 1 if TEST else 0")
        return value

    def _real(self, expression: Expression) -> Real:
        """Evaluates an expression that must be a real number."""
        value = self._operand(expression)
        if isinstance(value, Complex):
            raise self._mistake(expression, "A real number belongs here. Take re(z), im(z), or the size |z|.")
        return value

    def _condition(self, expression: Expression) -> Condition:
        """Evaluates an expression that must be a test."""
        was_in_test, self._is_in_test = self._is_in_test, True
        value = self._value(expression)
        self._is_in_test = was_in_test
        if not isinstance(value, Condition):
            raise self._mistake(expression, "A test belongs here, such as |z| > 2.")
        return value

    def _value(self, expression: Expression) -> Operand | Condition:
        """Evaluates any expression, to a number or a test."""
        kind, operands = expression.kind, expression.operands
        if kind in COMPARISONS:
            return compared(kind, *map(self._real, operands))
        if kind in ("and", "or", "not"):
            first, *other = map(self._condition, operands)
            return first.negated() if kind == "not" else first.both(*other) if kind == "and" else first.either(*other)
        if kind == "name":
            return self._named(expression)
        return self._folded(expression, self._computed(expression))

    def _computed(self, expression: Expression) -> Operand:
        """Evaluates a literal, an arithmetic operator, a pair, a choice or a call."""
        operands = expression.operands
        match expression.kind:
            case "number":
                text = expression.text
                return Complex.of(complex(text)) if text.endswith("j") else Real.of(float(text))
            case "negate":
                return arithmetic.multiply(self._operand(operands[0]), Real.of(-1))
            case "pair":
                return Complex.join(*map(self._real, operands))
            case "if":
                return arithmetic.choose(self._condition(operands[0]).holds, *map(self._operand, operands[1:]))
            case "call":
                return self._called(expression)
        a, b = map(self._operand, operands)
        if expression.kind == "/" and constant_of(b) == 0:
            raise self._mistake(operands[1], "This divides by zero.")
        return OPERATORS[expression.kind](a, b)

    def _folded(self, expression: Expression, value: Operand) -> Operand:
        """Folds a value that reads no inputs to a constant, and checks that float32 can hold it."""
        if input_names(value):
            return value
        try:
            (number,) = ScalarFunction([value])({})
        except (OverflowError, ValueError):
            number = math.inf
        if not abs(number.real) + abs(number.imag) <= _LARGEST_NUMBER:
            raise self._mistake(expression, f"A number may be {_LARGEST_NUMBER:g} at most.")
        return type(value).of(number + 0.0)

    def _named(self, expression: Expression) -> Operand | Condition:
        """Looks up a name in the scope."""
        name = expression.text
        if name in self._scope:
            return self._scope[name]
        if name in FUNCTIONS:
            raise self._mistake(expression, f"A function needs brackets, as in {name}(z).")
        raise self._mistake(expression, f"'{name}' has no value here.")

    def _called(self, expression: Expression) -> Operand:
        """Evaluates a function call, and notes whether it makes the formula non-conformal."""
        name, operands = expression.text, expression.operands
        if name not in FUNCTIONS:
            nearest = difflib.get_close_matches(name, FUNCTIONS, 1)
            product = "Complex numbers take + - * / and ^." if operands[1:] else f"To multiply, write {name}*(...)."
            hint = f"Did you mean '{nearest[0]}'?" if nearest else product
            raise self._mistake(expression, f"There is no function '{name}'. {hint}")
        takes_two = name in (*OF_TWO_REALS, "pow")
        if len(operands) != 1 + takes_two:
            raise self._mistake(expression, f"'{name}' takes {'two numbers' if takes_two else 'one number'}.")
        if name == "pow":
            return arithmetic.power(*map(self._operand, operands))
        if name in OF_TWO_REALS:
            return OF_TWO_REALS[name](*map(self._real, operands))
        if name == "newton":
            return self._newtons_step(operands[0])
        value = self._operand(operands[0])
        if name == "derivative":
            return self._derivative(value)
        if name in BY_PARTS and input_names(value) and not self._is_in_test:
            self._is_conformal = False
        return (ANALYTIC | BY_PARTS)[name](value)

    def _derivative(self, value: Operand) -> Operand:
        """Returns the derivative of a value with respect to z."""
        rate = derivative(value, [(self._scope.get("z", Z), Complex.of(1))])
        _check_size(rate)  # The size is checked at once, because nested derivatives multiply it.
        return rate

    def _newtons_step(self, function: Expression) -> Operand:
        """Returns z - f / f' for the function f, and notes that the formula seeks roots."""
        value = self._operand(function)
        rate = self._derivative(value)
        if constant_of(rate) == 0:
            raise self._mistake(function, "Newton's method needs a function of z.")
        self._seeks_roots = True
        return arithmetic.subtract(self._scope["z"], arithmetic.divide(value, rate))


def _check_size(*values: Value) -> None:
    if sum(bool(node.args) for node in in_order(value.node for value in values)) > MOST_OPERATIONS:
        raise InputError(f"The formula is too large: it may take {MOST_OPERATIONS:,} operations at most.")


def _without_temporaries(formula: Formula) -> Formula:
    """Keeps as loop state only z and the variables that a test or a later step reads.

    The other variables are temporaries within one step. The result's variables are keyed by the names of their inputs.
    """
    variables = {_state_name(name): name for name in formula.step}
    carried = ["z", *sorted(input_names(formula.goes_on) & variables.keys() - {"z"})]
    for name in carried:
        if isinstance(value := formula.step[variables[name]], Condition):
            raise InputError(
                f"The formula keeps the test '{variables[name]}' for later. Keep 1 if TEST else 0 instead."
            )
        carried += sorted(input_names(value) & variables.keys() - set(carried))
    start, step = ({name: values[variables[name]] for name in carried} for values in (formula.start, formula.step))
    return dataclasses.replace(formula, start=start, step=step)
