"""The text of one Fractint formula as a tree."""

import re
from typing import NamedTuple

from ...errors import InputError, quoted
from ...formulas.syntax import COMPARISONS

MOST_LETTERS = 50_000  # without blanks
_MOST_DEPTH = 90
UNCLOSED = "{"  # in place of a body

_RANKS = (("&&", "||"), COMPARISONS, ("+", "-"), ("*", "/"), ("^",))  # each from left to right
_RANK_OF = {operator: rank for rank, operators in enumerate(_RANKS) for operator in operators}
_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[a-z_][a-z0-9_]*|[<>=!]=|&&|\|\||.", re.ASCII | re.DOTALL)
_BLOCK_ENDS = ("elseif", "else", "endif", ":", "")


class Tree(NamedTuple):
    kind: str  # number, name, call, pair, negate, =, or an operator
    text: str = ""  # of a number, or the name that it reads, calls or sets
    operands: tuple["Tree", ...] = ()
    depth: int = 1


class IfStatement(NamedTuple):
    test: Tree
    then: "Block"
    otherwise: "Block"


Block = list[Tree | IfStatement]


def parsed(body: str) -> tuple[Block, Block]:
    """What runs once for each pixel, and once for each step. The body has no comments."""
    if body == UNCLOSED:
        raise InputError("The formula has no closing brace.")
    text = re.sub(r"[^\S\n]+", "", body.lower())
    if len(text) > MOST_LETTERS:
        raise InputError(f"A Fractint formula may have {MOST_LETTERS:,} characters at most.")
    return _FrmParser(_TOKEN.findall(text.replace("\n", ","))).blocks()


class _FrmParser:
    def __init__(self, tokens: list[str]) -> None:
        self._waiting, self._nesting = ["", *reversed(tokens)], 0

    def blocks(self) -> tuple[Block, Block]:
        first = self._block()
        start, step = (first, self._block()) if self._take(":") else ([], first)
        if self._waiting[-1]:
            raise self._mistake("This has no 'if', or is a second colon")
        if not step:
            raise InputError("The formula has no step after its colon.")
        return start, step

    def _take(self, token: str) -> bool:
        is_next = self._waiting[-1] == token
        if is_next:
            self._waiting.pop()
        return is_next

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise self._mistake(f"A '{token}' is missing")

    def _mistake(self, cause: str) -> InputError:
        following = "".join(self._waiting[:-12:-1])
        return InputError(f"The formula has a mistake at {quoted(following) if following else 'its end'}. {cause}.")

    def _nested(self, depth: int) -> int:
        if depth > _MOST_DEPTH:
            raise self._mistake(f"It may chain or nest {_MOST_DEPTH} operations at most")
        return depth

    def _block(self) -> Block:
        block: Block = []
        while True:
            while self._take(","):
                pass
            if self._waiting[-1] in _BLOCK_ENDS:
                return block
            if self._take("if"):
                block.append(self._choice())
                continue
            block.append(self._statement())
            if self._waiting[-1] not in (",", *_BLOCK_ENDS):
                raise self._mistake("An operator or a comma is missing")

    def _choice(self) -> IfStatement:
        self._nesting = self._nested(self._nesting + 1)
        self._expect("(")
        test = self._statement()
        self._expect(")")
        test, then = self._operations(test, 0) if self._waiting[-1] in _RANKS[0] else test, self._block()
        if self._take("elseif"):
            otherwise: Block = [self._choice()]
        else:
            otherwise = self._block() if self._take("else") else []
            self._expect("endif")
        self._nesting -= 1
        return IfStatement(test, then, otherwise)

    def _tree(self, kind: str, text: str, *operands: Tree) -> Tree:
        return Tree(kind, text, operands, self._nested(1 + max(each.depth for each in operands)))

    def _statement(self) -> Tree:
        self._nesting = self._nested(self._nesting + 1)
        if self._waiting[-1].isidentifier() and self._waiting[-2] == "=":
            name, _ = self._waiting.pop(), self._waiting.pop()
            tree = self._tree("=", name, self._statement())
        else:
            tree = self._operations(self._operand(), 0)
        self._nesting -= 1
        return tree

    def _operations(self, left: Tree, weakest: int) -> Tree:
        while (rank := _RANK_OF.get(self._waiting[-1], -1)) >= weakest:
            operator = self._waiting.pop()
            left = self._tree(operator, "", left, self._operations(self._operand(), rank + 1))
        return left

    def _operand(self) -> Tree:
        """A sign holds more tightly than a power."""
        is_negative = False
        while self._waiting[-1] in ("-", "+"):
            is_negative ^= self._waiting.pop() == "-"
        atom = self._atom()
        return self._tree("negate", "", atom) if is_negative else atom

    def _atom(self) -> Tree:
        token = self._waiting[-1]
        if self._take("|"):
            inner = self._statement()
            self._expect("|")
            return self._tree("call", "|", inner)
        if self._take("("):
            return self._bracketed()
        if not re.match(r"\.?[0-9]|[a-z_]", token) or token in (*_BLOCK_ENDS, "if"):
            raise self._mistake("A number, a name or a bracket is missing")
        self._waiting.pop()
        if not token.isidentifier():
            return Tree("number", token)
        return self._tree("call", token, self._bracketed()) if self._take("(") else Tree("name", token)

    def _bracketed(self) -> Tree:
        inner = self._statement()
        if self._take(","):
            inner = self._tree("pair", "", inner, self._statement())
        self._expect(")")
        return inner
