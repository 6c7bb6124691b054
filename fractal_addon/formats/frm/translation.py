"""A Fractint formula as the text of one of ours, whose pixel is a Mandelbrot set's."""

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
_SAME = "sin cos tan sinh cosh tanh asin atan asinh atanh exp log sqr sqrt abs conj flip floor ceil trunc round"
_TO_REALS = {"|": "norm({})", "cabs": "cabs({})", "real": "re({})", "imag": "im({})", "zero": "0", "one": "1"}
_FUNCTIONS = {
    **{name: name + "({})" for name in _SAME.split()},
    **_TO_REALS,
    "cotan": "cot({})",
    "cotanh": "(1/tanh({}))",
    "cosxx": "conj(cos({}))",
    "recip": "(1/({}))",
    "ident": "({})",
    # These two take another branch than ours do.
    "acos": "(-i*log({0} + sqrt(sqr({0}) - 1)))",
    "acosh": "log({0} + sqrt(sqr({0}) - 1))",
}
_USUAL_FUNCTIONS = ("sin", "sqr", "sinh", "cosh")
_OF_THE_VIEW = ("center", "magxmag", "rotskew")
_UNDRAWABLE = {
    **dict.fromkeys(("rand", "srand"), "chance"),
    **dict.fromkeys(("scrnmax", "scrnpix", "whitesq"), "the screen's pixels"),
    **dict.fromkeys(_OF_THE_VIEW, "a view that is given by its corners"),
}
_OPPOSITES = dict(zip(COMPARISONS, (">=", ">", "<=", "<", "!=", "=="), strict=True))
_CHOICE, _OR, _AND, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(8)  # how tightly a piece of text holds together
_STRENGTHS = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}
_ZERO = Tree("number", "0")


class ParSettings(NamedTuple):
    """What a .par entry may give a formula."""

    parameters: Sequence[complex] = ()
    functions: Sequence[str] = ()
    most_iterations: int = 150
    is_mandelbrot: bool = True
    view: Sequence[complex] = (0, 2 / 3 + 1j, 0)  # the six numbers of center-mag, in pairs


class _Piece(NamedTuple):
    text: str
    strength: int = _ATOM
    is_real: bool = False
    constant: complex | None = None

    def within(self, strength: int) -> str:
        return self.text if self.strength >= strength else f"({self.text})"

    @property
    def real_part(self) -> str:
        return self.within(_SUM) if self.is_real else f"re({self.text})"


def translated(body: str, settings: ParSettings) -> dict[str, object]:
    """The formula, and the values of its sliders."""
    start, step = parsed(body)
    translator = _Translator(start, step, settings)
    return {"formula": translator.text(), **translator.sliders}


def _walk(parts: Sequence[Tree | IfStatement]) -> Iterator[Tree]:
    waiting = list(parts)
    while waiting:
        if isinstance(part := waiting.pop(), IfStatement):
            waiting += part.test, *part.then, *part.otherwise
        else:
            yield part
            waiting += part.operands


def _names(kind: str, parts: Sequence[Tree | IfStatement]) -> list[str]:
    return [each.text for each in _walk(parts) if each.kind == kind]


def _ending_in(name: str, block: Block) -> Block:
    """With the value of whichever statement runs last kept in a variable."""
    *earlier, last = block or [_ZERO]
    if isinstance(last, IfStatement):
        return [*earlier, IfStatement(last.test, _ending_in(name, last.then), _ending_in(name, last.otherwise))]
    return [*earlier, Tree("=", name, (last,))]


def _number(value: float) -> str:
    if not math.isfinite(value):
        raise InputError("A number in the formula is too large.")
    return repr(value + 0.0).removesuffix(".0")


class _Translator:
    def __init__(self, start: Block, step: Block, settings: ParSettings) -> None:
        self._read, targets = set(_names("name", start + step)), _names("=", start + step)
        constants = dict(zip(_OF_THE_VIEW, settings.view, strict=False))
        for name in sorted(_UNDRAWABLE.keys() & {*self._read, *_names("call", start + step)} - {*targets, *constants}):
            raise InputError(f"Fractal cannot draw a formula that depends on {_UNDRAWABLE[name]} ({name}).")
        chosen = itertools.zip_longest(_USUAL_FUNCTIONS, settings.functions[:4])
        self._functions = {f"fn{number}": own or usual for number, (usual, own) in enumerate(chosen, 1)}
        values = dict(zip(PARAMETERS, [*settings.parameters, *[0j] * 5], strict=False))
        values = {name: value for name, value in (values | constants).items() if name in self._read}
        small = (name for name, each in values.items() if max(abs(each.real), abs(each.imag)) <= SLIDER_LIMIT)
        self.sliders = {name: values[name] for name in small if name in PARAMETERS}
        self._given = {name: _Piece(name, is_real=name != "pixel") for name in ("pixel", "pi", "e")}
        self._given |= {name: _Piece(name, constant=complex(value)) for name, value in values.items()}
        for name, value in (("maxit", settings.most_iterations), ("ismand", int(settings.is_mandelbrot))):
            self._given[name] = _Piece(str(value), is_real=True)
        self._lines = [
            f"slider {name} = (0, 0)"
            if name in self.sliders
            else f"start {name} = ({_number(each.real)}, {_number(each.imag)})"
            for name, each in values.items()
        ]
        same_c = Tree("=", "c", (Tree("name", "pixel"),), 2)
        if targets.count("c") == 1 and "pixel" not in targets and same_c in start:  # which it already is here
            start, self._given["c"] = [each for each in start if each != same_c], _Piece("c")
            targets.remove("c")
        self._start, self._step, self._changing = start, step, {*_names("=", step), "lastsqr"}
        self._targets = set(targets)
        self._variables = {*targets, "z", *["lastsqr"] * ("lastsqr" in self._read)}
        self._spellings, self._taken = {"z": "z"}, {*RESERVED, *values, "z"}
        self._counts: dict[str, int] = {}
        self._set: dict[str, complex | None] = {}  # the variables that have a value by now, and any that is constant
        self._gaps: list[str] = []  # differences that a step divides by
        self._pending: set[str] = set()  # and those that the present statement has read, but not yet used
        self._guard: list[str] = []  # the tests on which the present statement runs
        self._directive = "start "

    def text(self) -> str:
        for name in sorted(self._variables & self._given.keys()):
            self._assign(name, self._given[name])
        self._block(self._start)
        if "z" not in self._set:
            self._lines.append("start z = 0")
        self._directive, step, last = "", self._step, self._step[-1]
        changing = self._changing
        if isinstance(last, IfStatement) or changing.isdisjoint(_names("name", [last])):
            going = self._new_variable("going")
            step, last = [*_ending_in(going, step), Tree("name", going)], Tree("name", going)
        self._block(step[:-1])
        self._pending.clear()
        tests = [self._test(last, is_opposite=True).text, *(f"norm({gap}) <= 0" for gap in self._gaps)]
        ending = f"{'converge' if _is_converging(last) else 'escape'} {' or '.join(tests)}"
        if "z" not in changing:  # colours are read from z
            tested = sorted(changing.intersection(_names("name", [last]))) if "z" not in self._read else []
            self._lines.append(f"z = {self._spelling(tested[0]) if tested else 'z'}")
        return "; ".join([*self._lines, ending])

    def _spelling(self, name: str) -> str:
        if name not in self._spellings:
            stem = re.sub(r"^_|\W", "u", name.partition(" ")[0])[: LONGEST_NAME - 6]
            while (own := stem + (f"_{count}" if (count := self._counts.get(stem, 1)) > 1 else "")) in self._taken:
                self._counts[stem] = count + 1
            self._spellings[name] = own
            self._taken.add(own)
        return self._spellings[name]

    def _new_variable(self, stem: str) -> str:
        """Its name has a blank, as none of the formula's own can."""
        self._variables.add(name := f"{stem} {len(self._variables)}")
        return name

    def _block(self, block: Block) -> None:
        for part in block:
            self._pending.clear()
            if isinstance(part, Tree):
                self._value(part)
                continue
            test, name = self._test(part.test), self._spelling(self._new_variable("case"))
            self._lines.append(f"{self._directive}{name} = {test.text}")
            for guard, branch in ((name, part.then), (f"not {name}", part.otherwise)):
                self._guard.append(guard)
                self._block(branch)
                self._guard.pop()

    def _assign(self, name: str, value: _Piece, is_guarded: bool = True) -> _Piece:
        own, text = self._spelling(name), value.text
        if self._guard and is_guarded:
            before = own if name in self._set or not self._directive else "0"
            text = f"{value.within(_SUM)} if {' and '.join(self._guard)} else {before}"
        self._lines.append(f"{self._directive}{own} = {text}")
        self._set[name] = None if self._guard else value.constant
        return _Piece(own, constant=self._set[name])

    def _named(self, name: str) -> _Piece:
        if name not in self._variables:
            return self._given.get(name) or self._value(_ZERO)
        if name not in self._set:
            if name in self._targets:
                raise InputError(f"Fractal cannot draw a formula that keeps {quoted(name)} from one pixel to the next.")
            return self._value(_ZERO)
        self._pending.add(name)
        is_constant = self._directive or name not in self._changing
        return _Piece(self._spelling(name), constant=self._set[name] if is_constant else None)

    def _value(self, tree: Tree) -> _Piece:
        kind, operands = tree.kind, tree.operands
        if kind == "number":
            return _Piece(_number(float(tree.text)), is_real=True, constant=complex(tree.text))
        if kind == "name":
            return self._named(tree.text)
        if kind == "=":
            earlier, value = set(self._pending), self._value(operands[0])
            if tree.text in earlier:
                raise InputError(
                    f"Fractal cannot draw a formula that sets {quoted(tree.text)} in the middle of using it."
                )
            self._pending = earlier | {tree.text}
            return self._assign(tree.text, value)
        if kind == "call":
            return self._called(tree.text, self._value(operands[0]))
        if kind in (*COMPARISONS, "&&", "||"):
            return _Piece(f"1 if {self._test(tree).text} else 0", _CHOICE, True)
        a, *other = map(self._value, operands)
        if kind == "negate":
            return _Piece(f"-{a.within(_ATOM)}", _SIGN, a.is_real, constant(kind, a.constant))
        (b,) = other
        known = constant(kind, a.constant, b.constant)
        if kind == "pair":
            return _Piece(f"({a.real_part}, {b.real_part})", constant=known)
        if kind == "^" and is_below_the_cut(a.constant):
            return _Piece(f"conj({a.within(_ATOM)}^conj({b.text}))")
        if kind == "/" and self._is_gap(operands[1]):
            b = self._assign(self._new_variable("gap"), b)
            self._gaps.append(b.text)
        if kind == "^":
            return _Piece(f"{a.within(_ATOM)}^{b.within(_ATOM)}", _POWER)
        strength, sign = _STRENGTHS[kind], f" {kind} " if kind in "+-" else kind
        return _Piece(a.within(strength) + sign + b.within(strength + 1), strength, a.is_real and b.is_real, known)

    def _is_gap(self, divisor: Tree) -> bool:
        """Such as the secant method has. It can be exactly zero over a whole area, and that ends an orbit."""
        is_of_variables = all(each.kind == "name" and each.text in self._changing for each in divisor.operands)
        return divisor.kind == "-" and is_of_variables and not (self._directive or self._guard)

    def _called(self, name: str, argument: _Piece) -> _Piece:
        name = known_name("function", self._functions.get(name, name), _FUNCTIONS)
        keeps_size = name == "sqr" and "lastsqr" in self._variables
        if (keeps_size or "{0}" in _FUNCTIONS[name]) and not argument.text.isidentifier():
            argument = self._assign(self._new_variable("w"), argument, is_guarded=False)
        if keeps_size:
            earlier = self._pending & {"lastsqr"}
            self._assign("lastsqr", _Piece(f"norm({argument.text})"))
            if earlier:
                raise InputError("Fractal cannot draw a formula that changes 'lastsqr' in the middle of using it.")
        text = _FUNCTIONS[name].format(argument.text)
        if name in ("log", "sqrt") and is_below_the_cut(argument.constant):
            text = f"conj({text})"
        return _Piece(text, is_real=name in _TO_REALS, constant=constant(name, argument.constant))

    def _test(self, tree: Tree, is_opposite: bool = False) -> _Piece:
        if tree.kind in ("&&", "||"):
            word, strength = ("and", _AND) if (tree.kind == "&&") != is_opposite else ("or", _OR)
            a, b = (self._test(each, is_opposite).within(strength) for each in tree.operands)
            return _Piece(f"{a} {word} {b}", strength)
        if tree.kind not in COMPARISONS:
            tree = Tree("!=", "", (tree, _ZERO))
        a, b = (self._value(each).real_part for each in tree.operands)
        return _Piece(f"{a} {_OPPOSITES[tree.kind] if is_opposite else tree.kind} {b}", _SUM)


def _is_converging(test: Tree) -> bool:
    """Whether the orbit goes on for as long as a size stays above something."""
    if test.kind not in ("<", "<=", ">", ">="):
        return False
    larger, smaller = test.operands[:: 1 if ">" in test.kind else -1]
    return larger[:2] in (("call", "|"), ("call", "cabs")) and smaller[:2] not in (("call", "|"), ("call", "cabs"))
