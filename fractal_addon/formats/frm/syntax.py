"""A parser that turns the text of one Fractint formula into a syntax tree."""

import re
from typing import NamedTuple

from ...errors import InputError, quoted
from ...formulas.syntax import COMPARISONS

MOST_LETTERS = 50_000  # the most characters in a formula, not counting blanks
_MOST_DEPTH = 90
UNCLOSED = "{"  # the stand-in for the body of a formula that has no closing brace

# The binary operators are listed from the lowest precedence to the highest. All are left-associative.
_PRECEDENCE_LEVELS = (("&&", "||"), COMPARISONS, ("+", "-"), ("*", "/"), ("^",))
_PRECEDENCE_OF = {operator: rank for rank, operators in enumerate(_PRECEDENCE_LEVELS) for operator in operators}
_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[a-z_][a-z0-9_]*|[<>=!]=|&&|\|\||.", re.ASCII | re.DOTALL)
_BLOCK_ENDS = ("elseif", "else", "endif", ":", "")


class Tree(NamedTuple):
    """A node of an expression's syntax tree."""

    kind: str  # number, name, call, pair, negate, =, or an operator
    text: str = ""  # a number's digits, or the name that the node reads, calls or assigns
    operands: tuple["Tree", ...] = ()
    depth: int = 1


class IfStatement(NamedTuple):
    """An if/else statement. An `elseif` is another IfStatement nested in `otherwise`."""

    test: Tree
    then: "Block"
    otherwise: "Block"


Block = list[Tree | IfStatement]


def parsed(body: str) -> tuple[Block, Block]:
    """Parses a formula's body, which must have no comments, into its start block and its step block.

    The start block runs once for each pixel, and the step block once for each iteration.
    """
    if body == UNCLOSED:
        raise InputError("The formula has no closing brace.")
    text = re.sub(r"[^\S\n]+", "", body.lower())
    if len(text) > MOST_LETTERS:
        raise InputError(f"A Fractint formula may have {MOST_LETTERS:,} characters at most.")
    return _FrmParser(_TOKEN.findall(text.replace("\n", ","))).blocks()


class _FrmParser:
    """A recursive-descent parser. It keeps the unread tokens as a stack, with "" marking the end."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens, self._nesting = ["", *reversed(tokens)], 0

    def blocks(self) -> tuple[Block, Block]:
        """Parses the whole formula into the blocks before and after its colon. Without a colon, the first is empty."""
        first = self._block()
        start, step = (first, self._block()) if self._accept(":") else ([], first)
        if self._tokens[-1]:
            raise self._syntax_error("This has no 'if', or is a second colon")
        if not step:
            raise InputError("The formula has no step after its colon.")
        return start, step

    def _accept(self, token: str) -> bool:
        """Consumes the next token if it equals `token`, and tells whether it did."""
        is_next = self._tokens[-1] == token
        if is_next:
            self._tokens.pop()
        return is_next

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._syntax_error(f"A '{token}' is missing")

    def _syntax_error(self, cause: str) -> InputError:
        """Returns a syntax error that quotes the next few tokens."""
        following = "".join(self._tokens[:-12:-1])
        return InputError(f"The formula has a mistake at {quoted(following) if following else 'its end'}. {cause}.")

    def _checked_depth(self, depth: int) -> int:
        """Returns `depth`, or raises a syntax error if it is over the limit."""
        if depth > _MOST_DEPTH:
            raise self._syntax_error(f"It may chain or nest {_MOST_DEPTH} operations at most")
        return depth

    def _block(self) -> Block:
        """Parses statements up to the next token that ends a block."""
        block: Block = []
        while True:
            while self._accept(","):
                pass
            if self._tokens[-1] in _BLOCK_ENDS:
                return block
            if self._accept("if"):
                block.append(self._if_statement())
                continue
            block.append(self._statement())
            if self._tokens[-1] not in (",", *_BLOCK_ENDS):
                raise self._syntax_error("An operator or a comma is missing")

    def _if_statement(self) -> IfStatement:
        """Parses the rest of an if statement, after its `if` or `elseif`."""
        self._nesting = self._checked_depth(self._nesting + 1)
        self._expect("(")
        test = self._statement()
        self._expect(")")
        test, then = (
            self._binary_operations(test, 0) if self._tokens[-1] in _PRECEDENCE_LEVELS[0] else test,
            self._block(),
        )
        if self._accept("elseif"):
            otherwise: Block = [self._if_statement()]
        else:
            otherwise = self._block() if self._accept("else") else []
            self._expect("endif")
        self._nesting -= 1
        return IfStatement(test, then, otherwise)

    def _tree(self, kind: str, text: str, *operands: Tree) -> Tree:
        return Tree(kind, text, operands, self._checked_depth(1 + max(each.depth for each in operands)))

    def _statement(self) -> Tree:
        """Parses an assignment or an expression."""
        self._nesting = self._checked_depth(self._nesting + 1)
        if self._tokens[-1].isidentifier() and self._tokens[-2] == "=":
            name, _ = self._tokens.pop(), self._tokens.pop()
            tree = self._tree("=", name, self._statement())
        else:
            tree = self._binary_operations(self._operand(), 0)
        self._nesting -= 1
        return tree

    def _binary_operations(self, left: Tree, weakest: int) -> Tree:
        """Parses the binary operators after `left` that have at least the precedence `weakest`."""
        while (rank := _PRECEDENCE_OF.get(self._tokens[-1], -1)) >= weakest:
            operator = self._tokens.pop()
            left = self._tree(operator, "", left, self._binary_operations(self._operand(), rank + 1))
        return left

    def _operand(self) -> Tree:
        """Parses an atom with any leading signs. In Fractint, a sign binds more tightly than a power."""
        is_negative = False
        while self._tokens[-1] in ("-", "+"):
            is_negative ^= self._tokens.pop() == "-"
        atom = self._atom()
        return self._tree("negate", "", atom) if is_negative else atom

    def _atom(self) -> Tree:
        """Parses a number, a name, a call, a bracketed expression or a squared modulus such as |z|."""
        token = self._tokens[-1]
        if self._accept("|"):
            inner = self._statement()
            self._expect("|")
            return self._tree("call", "|", inner)
        if self._accept("("):
            return self._bracketed()
        if not re.match(r"\.?[0-9]|[a-z_]", token) or token in (*_BLOCK_ENDS, "if"):
            raise self._syntax_error("A number, a name or a bracket is missing")
        self._tokens.pop()
        if not token.isidentifier():
            return Tree("number", token)
        return self._tree("call", token, self._bracketed()) if self._accept("(") else Tree("name", token)

    def _bracketed(self) -> Tree:
        """Parses an expression or an (x, y) pair after an opening bracket, and consumes the closing bracket."""
        inner = self._statement()
        if self._accept(","):
            inner = self._tree("pair", "", inner, self._statement())
        self._expect(")")
        return inner
