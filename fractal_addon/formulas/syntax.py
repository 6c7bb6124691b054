"""The formula parser. Statements and expression trees keep their places in the text, for error messages."""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import InputError

MOST_LETTERS = 8000
_MOST_DEPTH = 100  # This limits the depth of an expression tree. A sum of n terms is n deep.
LONGEST_NAME = 24

DIRECTIVES = ("start", "slider", "escape", "converge")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
WORDS = ("if", "else", "and", "or", "not", *DIRECTIVES)
_END = ";"

_TOKEN = re.compile(
    r"(?P<blank>[^\S\n]+|#.*|\ufeff)|(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?:j\b)?)|(?P<name>[a-z][a-z0-9_]*|π)"
    r"|(?P<raised>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)|(?P<sign>\*\*|[<>=!]=|&&|\|\|(?=\s)|[-+*/^()|,<>=:;\n−×·÷≤≥\xa0])",
    re.ASCII | re.IGNORECASE,
)
# These spellings are accepted because people paste them from web pages, or know them from programming.
_SPELLINGS = {"**": "^", "−": "-", "×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">=", "π": "pi", "\n": _END}
_SPELLINGS |= {"&&": "and", "||": "or"}
_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")

# These are the operators' precedences, from the loosest to the tightest.
_CHOICE, _OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER = range(1, 10)
_INFIX = {"if": _CHOICE, "or": _OR, "and": _AND, "+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "^": _POWER}
_INFIX |= dict.fromkeys(COMPARISONS, _COMPARISON)


class Token(NamedTuple):
    """A word, number or sign of a formula. `place` is its offset in the text."""

    kind: str  # "number", "name", or else the same as the text
    text: str
    place: int


class Expression(NamedTuple):
    """A node of an expression tree. `place` is the offset of its token in the text."""

    kind: str  # "number", "name", "call", "negate", "pair", or an operator
    text: str
    place: int
    operands: tuple["Expression", ...] = ()
    depth: int = 1

    def walk(self) -> Iterator["Expression"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()


class Statement(NamedTuple):
    """One statement of a formula, in the form `[directive] [target =] value`."""

    directive: str  # one of DIRECTIVES, or empty for a part of the step
    target: Token | None  # the variable that it sets
    value: Expression


def _where(text: str, place: int) -> str:
    line, column = text.count("\n", 0, place) + 1, place - text.rfind("\n", 0, place)
    return f"line {line}, column {column}" if "\n" in text else f"column {column}"


def mistake(text: str, place: int, cause: str) -> InputError:
    """Builds an error that points at a place in the formula's text, and quotes what stands there."""
    following = text[place:].partition("\n")[0].strip()
    shown = repr(following[:16] + "..." * (len(following) > 16)) if following else "its end"
    return InputError(f"The formula has a mistake at {_where(text, place)}, at {shown}. {cause}")


@functools.lru_cache(256)
def parsed(text: str) -> tuple[Statement, ...]:
    if len(text) > MOST_LETTERS:
        raise InputError(f"A formula may have {MOST_LETTERS:,} characters at most, and this has {len(text):,}.")
    return tuple(_FormulaParser(text).statements())


def _tokens(text: str) -> Iterator[Token]:
    """Yields the tokens in their standard spelling. A newline outside brackets ends a statement."""
    place = open_brackets = 0
    while place < len(text):
        if not (found := _TOKEN.match(text, place)):
            raise mistake(text, place, f"{text[place]!r} has no meaning in a formula.")
        word = _SPELLINGS.get(found[0], found[0].lower())
        open_brackets += (word == "(") - (word == ")")
        if found.lastgroup == "raised":
            yield from (Token("^", "^", place), Token("number", word.translate(_LOWERED), place))
        elif found.lastgroup == "name" and len(word) > LONGEST_NAME:
            raise mistake(text, place, f"A name may have {LONGEST_NAME} letters at most.")
        elif found.lastgroup in ("number", "name") and word not in WORDS:
            yield Token(found.lastgroup, word, place)
        elif found.lastgroup != "blank" and word.strip() and not (found[0] == "\n" and open_brackets):
            yield Token(word, word, place)
        place = found.end()
    yield Token(_END, "", place)


class _FormulaParser:
    """A precedence-climbing parser for one formula's text."""

    def __init__(self, text: str) -> None:
        self._text, self._waiting = text, list(_tokens(text))[::-1]
        self._nesting = 0

    def statements(self) -> Iterator[Statement]:
        while self._waiting:
            if self._next.kind != _END:
                yield self._statement()
            self._expect(_END, "An operator belongs here, or a ; to start the next statement.")

    @property
    def _next(self) -> Token:
        return self._waiting[-1]

    def _take(self, *kinds: str) -> Token | None:
        """Consumes and returns the next token if it is of one of these kinds, and otherwise returns None."""
        return self._waiting.pop() if self._next.kind in kinds else None

    def _expect(self, kind: str, cause: str) -> Token:
        """Consumes a token of this kind, or raises an error with `cause` or a more specific hint."""
        if token := self._take(kind):
            return token
        hints = {"=": "Only a name can be set. To compare, write ==.", ",": "Decimals take a point, as in 0.5."}
        hints |= {"|": "To multiply by a size, write *|...|."}
        if kind == _END:
            hints |= {"=": "Write only the right side, as in z^2 + c.", ")": "This bracket was never opened."}
        raise mistake(self._text, self._next.place, hints.get(self._next.kind, cause))

    def _statement(self) -> Statement:
        directive = self._take(*DIRECTIVES)
        if directive:
            self._take(":")
        elif self._next.text == "bailout":
            raise mistake(self._text, self._next.place, "Give the test that ends an orbit, as in: escape |z| > 2")
        target = None
        if self._next.kind == "name" and self._waiting[-2].kind == "=":
            target, _ = self._waiting.pop(), self._waiting.pop()
        if directive and (target is None) == (directive.kind in ("start", "slider")):
            example = {"start": "z = 1", "slider": "k = 0.5", "escape": "|z| > 10", "converge": "|z - 1| < 0.001"}
            raise mistake(self._text, directive.place, f"Write it as in: {directive.kind} {example[directive.kind]}")
        return Statement(directive.kind if directive else "", target, self._expression(0))

    def _node(self, kind: str, token: Token, *operands: Expression) -> Expression:
        depth = 1 + max((operand.depth for operand in operands), default=0)
        self._check_depth(depth, token)
        return Expression(kind, token.text, token.place, operands, depth)

    def _check_depth(self, depth: int, token: Token) -> None:
        if depth > _MOST_DEPTH:
            raise mistake(self._text, token.place, f"An expression may chain or nest {_MOST_DEPTH} operations at most.")

    def _expression(self, weakest: int) -> Expression:
        """Parses an expression, taking operators for as long as they bind more tightly than `weakest`."""
        self._nesting += 1
        self._check_depth(self._nesting, self._next)
        left, last, compared = self._operand(), "", None
        while True:
            token = self._next
            is_implied = token.kind in ("name", "(")  # A product may be implied, as in 2z.
            strength = _PRODUCT if is_implied else _INFIX.get(token.kind, 0)
            if strength <= weakest:
                break
            if is_implied and last == "/":
                raise mistake(self._text, token.place, "This could be above the line or below it. Add brackets, or *.")
            operator = "*" if is_implied else self._waiting.pop().kind
            right = self._expression(_SIGN - 1 if operator == "^" else strength)
            if operator == "if":
                self._expect("else", "A choice is written: A if TEST else B")
                left = self._node("if", token, right, left, self._expression(0))
            elif compared and last in COMPARISONS and operator in COMPARISONS:  # Comparisons chain: 0 < x < 1.
                left = self._node("and", token, left, self._node(operator, token, compared, right))
            else:
                left = self._node(operator, token, left, right)
            last, compared = operator, right
        self._nesting -= 1
        return left

    def _operand(self) -> Expression:
        """Parses a number, a name, a call, a prefix operator, or an expression in brackets or bars."""
        token = self._take("number", "name", "(", "|", "-", "+", "not")
        if token is None:
            comment = " A # starts a comment." * ("#" in self._text and self._next.kind == _END)
            raise mistake(self._text, self._next.place, f"A number, a name or a bracket belongs here.{comment}")
        match token.kind:
            case "-" | "+":
                operand = self._expression(_SIGN)
                return operand if token.kind == "+" else self._node("negate", token, operand)
            case "not":
                return self._node("not", token, self._expression(_NOT))
            case "|":
                inner = self._expression(_COMPARISON)
                self._expect("|", f"The | at {_where(self._text, token.place)} is not closed.")
                return self._node("call", token._replace(text="cabs"), inner)
            case "(":
                parts = self._listed(token)
                if len(parts) > 2:
                    raise mistake(self._text, token.place, "A complex number has two parts, as in (0.3, -0.5).")
                return parts[0] if len(parts) == 1 else self._node("pair", token, *parts)
            case "name" if token.text not in ("z", "c", "i") and (bracket := self._take("(")):
                return self._node("call", token, *self._listed(bracket))
        return self._node(token.kind, token)

    def _listed(self, bracket: Token) -> list[Expression]:
        """Parses expressions separated by commas, up to and including the closing bracket."""
        parts = [self._expression(0)]
        while self._take(","):
            parts.append(self._expression(0))
        if self._next.kind == _END:
            raise mistake(self._text, bracket.place, "This bracket is not closed.")
        self._expect(")", "An operator belongs here, or a closing bracket.")
        return parts
