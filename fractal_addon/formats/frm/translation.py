"""A translator from a Fractint formula to the text of one of ours, to be drawn by the Mandelbrot pattern."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import InputError, known_name, quoted
from ...formulas.compiler import RESERVED, SLIDER_LIMIT
from ...formulas.syntax import COMPARISONS, LONGEST_NAME
from .signed_zeros import constant, is_below_the_cut
from .syntax import Block, IfStatement, Tree, parsed

PARAMETERS = ("p1", "p2", "p3", "p4", "p5")
# These functions have the same name in both languages.
_SAME_NAME = "sin cos tan sinh cosh tanh asin atan asinh atanh exp log sqr sqrt abs conj flip floor ceil trunc round"
_REAL_FUNCTIONS = {"|": "norm({})", "cabs": "cabs({})", "real": "re({})", "imag": "im({})", "zero": "0", "one": "1"}
_FUNCTIONS = {
    **{name: name + "({})" for name in _SAME_NAME.split()},
    **_REAL_FUNCTIONS,
    "cotan": "cot({})",
    "cotanh": "(1/tanh({}))",
    "cosxx": "conj(cos({}))",
    "recip": "(1/({}))",
    "ident": "({})",
    # Fractint's versions of these two functions take a different branch from ours.
    "acos": "(-i*log({0} + sqrt(sqr({0}) - 1)))",
    "acosh": "log({0} + sqrt(sqr({0}) - 1))",
}
_DEFAULT_FUNCTIONS = ("sin", "sqr", "sinh", "cosh")
_VIEW_VARIABLES = ("center", "magxmag", "rotskew")
_UNDRAWABLE = {
    **dict.fromkeys(("rand", "srand"), "chance"),
    **dict.fromkeys(("scrnmax", "scrnpix", "whitesq"), "the screen's pixels"),
    **dict.fromkeys(_VIEW_VARIABLES, "a view that is given by its corners"),
}
_NEGATED_COMPARISONS = dict(zip(COMPARISONS, (">=", ">", "<=", "<", "!=", "=="), strict=True))
_CONDITIONAL, _OR, _AND, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(8)  # precedence levels, from loosest to tightest
_PRECEDENCES = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_ZERO = Tree("number", "0")


class ParSettings(NamedTuple):
    """The settings that a .par entry may give a formula, with Fractint's defaults."""

    parameters: Sequence[complex] = ()
    functions: Sequence[str] = ()
    most_iterations: int = 150
    is_mandelbrot: bool = True
    view: Sequence[complex] = (0, 2 / 3 + 1j, 0)  # the six numbers of center-mag, in pairs


class _Translated(NamedTuple):
    """A translated expression, with its precedence, whether it is known to be real, and its value if it is constant."""

    text: str
    precedence: int = _ATOM
    is_real: bool = False
    constant: complex | None = None

    def parenthesized(self, precedence: int) -> str:
        """Returns the text, in parentheses if it binds less tightly than `precedence`."""
        return self.text if self.precedence >= precedence else f"({self.text})"

    @property
    def real_part(self) -> str:
        return self.parenthesized(_SUM) if self.is_real else f"re({self.text})"


def translated(body: str, settings: ParSettings) -> dict[str, object]:
    """Translates a formula's body, and returns recipe parameters: the formula's text and its sliders' values."""
    start, step = parsed(body)
    translator = _Translator(start, step, settings)
    return {"formula": translator.text(), **translator.sliders}


def _walk(parts: Sequence[Tree | IfStatement]) -> Iterator[Tree]:
    """Yields every expression node in these statements, in no particular order."""
    waiting = list(parts)
    while waiting:
        if isinstance(part := waiting.pop(), IfStatement):
            waiting += part.test, *part.then, *part.otherwise
        else:
            yield part
            waiting += part.operands


def _names(kind: str, parts: Sequence[Tree | IfStatement]) -> list[str]:
    """Returns the text of every node of this kind, such as the names that are read, called or assigned."""
    return [each.text for each in _walk(parts) if each.kind == kind]


def _storing_last_value(name: str, block: Block) -> Block:
    """Returns the block, changed so that whichever statement runs last assigns its value to the variable `name`."""
    *earlier, last = block or [_ZERO]
    if isinstance(last, IfStatement):
        return [
            *earlier,
            IfStatement(last.test, _storing_last_value(name, last.then), _storing_last_value(name, last.otherwise)),
        ]
    return [*earlier, Tree("=", name, (last,))]


def _format_number(value: float) -> str:
    if not math.isfinite(value):
        raise InputError("A number in the formula is too large.")
    return repr(value + 0.0).removesuffix(".0")


class _Translator:
    """A translator for one formula. Our language has no if statement, so branches become conditional assignments."""

    def __init__(self, start: Block, step: Block, settings: ParSettings) -> None:
        self._read, targets = set(_names("name", start + step)), _names("=", start + step)
        constants = dict(zip(_VIEW_VARIABLES, settings.view, strict=False))
        for name in sorted(_UNDRAWABLE.keys() & {*self._read, *_names("call", start + step)} - {*targets, *constants}):
            raise InputError(f"Fractal cannot draw a formula that depends on {_UNDRAWABLE[name]} ({name}).")
        chosen = itertools.zip_longest(_DEFAULT_FUNCTIONS, settings.functions[:4])
        self._functions = {f"fn{number}": own or usual for number, (usual, own) in enumerate(chosen, 1)}
        values = dict(zip(PARAMETERS, [*settings.parameters, *[0j] * 5], strict=False))
        values = {name: value for name, value in (values | constants).items() if name in self._read}
        small = (name for name, each in values.items() if max(abs(each.real), abs(each.imag)) <= SLIDER_LIMIT)
        self.sliders = {name: values[name] for name in small if name in PARAMETERS}
        self._predefined = {name: _Translated(name, is_real=name != "pixel") for name in ("pixel", "pi", "e")}
        self._predefined |= {name: _Translated(name, constant=complex(value)) for name, value in values.items()}
        for name, value in (("maxit", settings.most_iterations), ("ismand", int(settings.is_mandelbrot))):
            self._predefined[name] = _Translated(str(value), is_real=True)
        self._lines = [
            f"slider {name} = (0, 0)"
            if name in self.sliders
            else f"start {name} = ({_format_number(each.real)}, {_format_number(each.imag)})"
            for name, each in values.items()
        ]
        same_c = Tree("=", "c", (Tree("name", "pixel"),), 2)
        if targets.count("c") == 1 and "pixel" not in targets and same_c in start:  # Our c is already the pixel.
            start, self._predefined["c"] = [each for each in start if each != same_c], _Translated("c")
            targets.remove("c")
        self._start, self._step, self._changing = start, step, {*_names("=", step), "lastsqr"}
        self._targets = set(targets)
        self._variables = {*targets, "z", *["lastsqr"] * ("lastsqr" in self._read)}
        self._output_names, self._taken = {"z": "z"}, {*RESERVED, *values, "z"}
        self._counts: dict[str, int] = {}
        self._assigned: dict[str, complex | None] = {}  # the variables assigned so far, each with its value if constant
        self._divisors: list[str] = []  # the variables that hold differences which a step divides by
        self._pending: set[str] = set()  # the variables that the current statement has read, but not yet used
        self._guard: list[str] = []  # the conditions under which the current statement runs
        self._directive = "start "  # the prefix of each emitted line, which is empty in the step block

    def text(self) -> str:
        """Translates both blocks, and returns the whole formula.

        In Fractint, the step's last statement is the test for continuing, so its negation becomes our stopping test.
        """
        for name in sorted(self._variables & self._predefined.keys()):
            self._assign(name, self._predefined[name])
        self._block(self._start)
        if "z" not in self._assigned:
            self._lines.append("start z = 0")
        self._directive, step, last = "", self._step, self._step[-1]
        changing = self._changing
        if isinstance(last, IfStatement) or changing.isdisjoint(_names("name", [last])):
            going = self._new_variable("going")
            step, last = [*_storing_last_value(going, step), Tree("name", going)], Tree("name", going)
        self._block(step[:-1])
        self._pending.clear()
        tests = [self._condition(last, is_opposite=True).text, *(f"norm({gap}) <= 0" for gap in self._divisors)]
        ending = f"{'converge' if _is_converging(last) else 'escape'} {' or '.join(tests)}"
        if "z" not in changing:  # Colourings read z, so the step must assign it.
            tested = sorted(changing.intersection(_names("name", [last]))) if "z" not in self._read else []
            self._lines.append(f"z = {self._output_name(tested[0]) if tested else 'z'}")
        return "; ".join([*self._lines, ending])

    def _output_name(self, name: str) -> str:
        """Returns the valid, unique name that a variable has in the translated formula."""
        if name not in self._output_names:
            stem = re.sub(r"^_|\W", "u", name.partition(" ")[0])[: LONGEST_NAME - 6]
            while (own := stem + (f"_{count}" if (count := self._counts.get(stem, 1)) > 1 else "")) in self._taken:
                self._counts[stem] = count + 1
            self._output_names[name] = own
            self._taken.add(own)
        return self._output_names[name]

    def _new_variable(self, stem: str) -> str:
        """Creates a temporary variable. Its internal name has a space, so it cannot clash with the formula's own."""
        self._variables.add(name := f"{stem} {len(self._variables)}")
        return name

    def _block(self, block: Block) -> None:
        """Emits the statements of a block. Each branch of an if statement is emitted under its condition."""
        for part in block:
            self._pending.clear()
            if isinstance(part, Tree):
                self._expression(part)
                continue
            test, name = self._condition(part.test), self._output_name(self._new_variable("case"))
            self._lines.append(f"{self._directive}{name} = {test.text}")
            for guard, branch in ((name, part.then), (f"not {name}", part.otherwise)):
                self._guard.append(guard)
                self._block(branch)
                self._guard.pop()

    def _assign(self, name: str, value: _Translated, is_guarded: bool = True) -> _Translated:
        """Emits an assignment, and returns the variable.

        If `is_guarded`, it takes effect only in the current branch.
        """
        own, text = self._output_name(name), value.text
        if self._guard and is_guarded:
            before = own if name in self._assigned or not self._directive else "0"
            text = f"{value.parenthesized(_SUM)} if {' and '.join(self._guard)} else {before}"
        self._lines.append(f"{self._directive}{own} = {text}")
        self._assigned[name] = None if self._guard else value.constant
        return _Translated(own, constant=self._assigned[name])

    def _read_name(self, name: str) -> _Translated:
        """Translates a read of a variable or a predefined name. A name that is never assigned reads as zero."""
        if name not in self._variables:
            return self._predefined.get(name) or self._expression(_ZERO)
        if name not in self._assigned:
            if name in self._targets:
                raise InputError(f"Fractal cannot draw a formula that keeps {quoted(name)} from one pixel to the next.")
            return self._expression(_ZERO)
        self._pending.add(name)
        is_constant = self._directive or name not in self._changing
        return _Translated(self._output_name(name), constant=self._assigned[name] if is_constant else None)

    def _expression(self, tree: Tree) -> _Translated:
        """Translates an expression, and emits any assignments that it contains."""
        kind, operands = tree.kind, tree.operands
        if kind == "number":
            return _Translated(_format_number(float(tree.text)), is_real=True, constant=complex(tree.text))
        if kind == "name":
            return self._read_name(tree.text)
        if kind == "=":
            earlier, value = set(self._pending), self._expression(operands[0])
            if tree.text in earlier:
                raise InputError(
                    f"Fractal cannot draw a formula that sets {quoted(tree.text)} in the middle of using it."
                )
            self._pending = earlier | {tree.text}
            return self._assign(tree.text, value)
        if kind == "call":
            return self._call(tree.text, self._expression(operands[0]))
        if kind in (*COMPARISONS, "&&", "||"):
            return _Translated(f"1 if {self._condition(tree).text} else 0", _CONDITIONAL, True)
        a, *other = map(self._expression, operands)
        if kind == "negate":
            return _Translated(f"-{a.parenthesized(_ATOM)}", _SIGN, a.is_real, constant(kind, a.constant))
        (b,) = other
        known = constant(kind, a.constant, b.constant)
        if kind == "pair":
            return _Translated(f"({a.real_part}, {b.real_part})", constant=known)
        if kind == "^" and is_below_the_cut(a.constant):
            return _Translated(f"conj({a.parenthesized(_ATOM)}^conj({b.text}))")
        if kind == "/" and self._is_vanishing_divisor(operands[1]):
            b = self._assign(self._new_variable("gap"), b)
            self._divisors.append(b.text)
        if kind == "^":
            return _Translated(f"{a.parenthesized(_ATOM)}^{b.parenthesized(_ATOM)}", _POWER)
        precedence, sign = _PRECEDENCES[kind], f" {kind} " if kind in "+-" else kind
        return _Translated(
            a.parenthesized(precedence) + sign + b.parenthesized(precedence + 1),
            precedence,
            a.is_real and b.is_real,
            known,
        )

    def _is_vanishing_divisor(self, divisor: Tree) -> bool:
        """Tells whether an unconditional divisor in the step is a difference of two changing variables.

        The secant method has such a divisor. It can be exactly zero over a whole area, and that ends an orbit.
        """
        is_of_variables = all(each.kind == "name" and each.text in self._changing for each in divisor.operands)
        return divisor.kind == "-" and is_of_variables and not (self._directive or self._guard)

    def _call(self, name: str, argument: _Translated) -> _Translated:
        """Translates a function call. A call of sqr also updates `lastsqr`, if the formula uses that variable."""
        name = known_name("function", self._functions.get(name, name), _FUNCTIONS)
        keeps_size = name == "sqr" and "lastsqr" in self._variables
        if (keeps_size or "{0}" in _FUNCTIONS[name]) and not argument.text.isidentifier():
            argument = self._assign(self._new_variable("w"), argument, is_guarded=False)
        if keeps_size:
            earlier = self._pending & {"lastsqr"}
            self._assign("lastsqr", _Translated(f"norm({argument.text})"))
            if earlier:
                raise InputError("Fractal cannot draw a formula that changes 'lastsqr' in the middle of using it.")
        text = _FUNCTIONS[name].format(argument.text)
        if name in ("log", "sqrt") and is_below_the_cut(argument.constant):
            text = f"conj({text})"
        return _Translated(text, is_real=name in _REAL_FUNCTIONS, constant=constant(name, argument.constant))

    def _condition(self, tree: Tree, is_opposite: bool = False) -> _Translated:
        """Translates an expression as a condition, or as its negation. Comparisons use only real parts."""
        if tree.kind in ("&&", "||"):
            word, precedence = ("and", _AND) if (tree.kind == "&&") != is_opposite else ("or", _OR)
            a, b = (self._condition(each, is_opposite).parenthesized(precedence) for each in tree.operands)
            return _Translated(f"{a} {word} {b}", precedence)
        if tree.kind not in COMPARISONS:
            tree = Tree("!=", "", (tree, _ZERO))
        a, b = (self._expression(each).real_part for each in tree.operands)
        return _Translated(f"{a} {_NEGATED_COMPARISONS[tree.kind] if is_opposite else tree.kind} {b}", _SUM)


def _is_converging(test: Tree) -> bool:
    """Tells whether the test keeps the orbit going while a magnitude stays above a threshold."""
    if test.kind not in ("<", "<=", ">", ">="):
        return False
    larger, smaller = test.operands[:: 1 if ">" in test.kind else -1]
    return larger[:2] in (("call", "|"), ("call", "cabs")) and smaller[:2] not in (("call", "|"), ("call", "cabs"))
