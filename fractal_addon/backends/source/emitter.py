"""Writes a graph as GLSL statements and functions."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from ...errors import UntranslatableError
from ...graph import Function, Loop, Node, Op, Type, Value, Vector, in_order
from ...graph.bitmaps import Bitmap
from ...graph.floats import Floats
from ...graph.tables import Table
from .bitmaps import as_functions
from .dialects import Dialect
from .helpers import helpers
from .idioms import TYPES, Binding, Idiom, idiom_for
from .tables import ARRAY_ENDINGS, as_array, as_list

MOST_LAPS = 30_000  # the most steps of a loop, in a dialect that needs a constant bound
_LINE_WIDTH = 116
_DEEPEST_EXPRESSION = 12
_TEXEL_ENDINGS = {Op.TEXEL: "_color", Op.TEXEL_ALPHA: "_alpha"}

TableSource = Callable[[str, Table, Dialect], str]  # writes a named function from a palette position to a colour


class Module:
    """The functions of one source file. Each is defined once, before its first use."""

    def __init__(
        self, dialect: Dialect, prefix: str = "", taken: Sequence[str] = (), table_source: TableSource = as_array
    ) -> None:
        self.dialect, self.prefix, self._table_source = dialect, prefix, table_source
        self._helpers = helpers(dialect)
        self.names = {*dialect.reserved, *taken, *(prefix + name for name in self._helpers)}
        self.unshadowable: set[str] = set()  # names that no local may take, as Godot forbids shadowing a uniform
        self._definitions: dict[object, str] = {}
        self._functions: dict[Function | Table | Bitmap | Floats, str] = {}

    @property
    def source(self) -> str:
        return "".join(definition.strip("\n") + "\n\n" for definition in self._definitions.values())

    def define(self, key: object, definition: str) -> None:
        """Adds a definition to the file, after those of the helpers that it uses."""
        self._definitions[key] = self.resolve(definition)

    def avoid_shadowing(self, text: str) -> str:
        """Adds a suffix to each name in hand-written source that would shadow a uniform."""
        return re.sub(r"//.*|\w+", lambda word: word[0] + "_0" * (word[0] in self.unshadowable), text)

    def resolve(self, text: str, defining: str = "") -> str:
        """Replaces each `$helper` in the text with that helper's full name, and defines the helper if it is new."""

        def full_name(found: re.Match[str]) -> str:
            if found[1] not in (defining, *self._definitions):
                self._definitions[found[1]] = self.resolve(self.avoid_shadowing(self._helpers[found[1]]), found[1])
            return self.prefix + found[1]

        return re.sub(r"\$(\w+)", full_name, text)

    def function(self, function: Function) -> str:
        """Returns the source name of a graph function, defining it on first use."""
        if function not in self._functions:
            self.define_callees(function.outputs)
            name = self._functions[function] = fresh(self.prefix + function.name.strip("_"), self.names)
            self.define(function, self._definition(name, function))
        return self._functions[function]

    def table(self, table: Table) -> str:
        """Returns the name of the function that looks up a colour table, defining it on first use."""
        if table not in self._functions:
            name = self._functions[table] = fresh(f"{self.prefix}palette", self.names)
            self.define(table, self.avoid_shadowing(self._table_source(name, table, self.dialect)))
        return self._functions[table]

    def floats(self, table: Floats) -> str:
        """Returns the name of the function that reads a table of floats, defining it on first use."""
        if table not in self._functions:
            name = self._functions[table] = fresh(f"{self.prefix}table", self.names)
            self.names |= {name + ending for ending in ARRAY_ENDINGS}
            self.define(table, self.avoid_shadowing(as_list(name, table, self.dialect)))
        return self._functions[table]

    def texel(self, node: Node) -> str:
        """Returns the name of the function for a TEXEL or TEXEL_ALPHA node, defining it on first use."""
        bitmap = node.attr
        if bitmap not in self._functions:
            name = self._functions[bitmap] = fresh(f"{self.prefix}bitmap", self.names)
            self.names |= {name + ending for ending in (*_TEXEL_ENDINGS.values(), *ARRAY_ENDINGS)}
            self.define(bitmap, self.avoid_shadowing(as_functions(name, bitmap, self.dialect)))
        return self._functions[bitmap] + _TEXEL_ENDINGS[node.op]

    def define_callees(self, outputs: Sequence[Node]) -> None:
        """Defines every function that `outputs` call, so that functions take their names before any local can."""
        for node in in_order(outputs):
            if node.op in (Op.CALL, Op.LOOK_UP):
                (self.function if node.op is Op.CALL else self.table)(node.attr)
            elif node.op in _TEXEL_ENDINGS:
                self.texel(node)
            elif node.op is Op.ENTRY:
                self.floats(node.attr)

    def color_function(self, traced: Callable[[Vector], Value]) -> str:
        """Defines a traced function of one colour, and returns its source name."""
        return self.function(traced(Vector.input("color")).node.args[0].attr)

    def _definition(self, name: str, function: Function) -> str:
        names = set(self.names)
        inputs = {node: fresh(node.attr, names) for node in function.inputs}
        parameters = [f"{TYPES[node.type]} {text}" for node, text in inputs.items()]
        if len(function.outputs) == 1:
            block = Block(self, inputs, function.outputs, names)
            returns, ending = TYPES[function.outputs[0].type], [f"return {block.results[0]};"]
        else:
            outs = [fresh(output, names) for output in function.output_names]
            parameters += [f"out {TYPES[node.type]} {out}" for node, out in zip(function.outputs, outs, strict=True)]
            block = Block(self, inputs, function.outputs, names, dict(zip(function.outputs, outs, strict=True)))
            returns = "void"
            ending = [f"{out} = {text};" for out, text in zip(outs, block.results, strict=True) if out != text]
        return "\n".join(
            [*_wrapped(f"{returns} {name}({', '.join(parameters)}) {{", ""), indented(block.lines + ending), "}"]
        )


class Block:
    """The statements that compute `outputs`. A value gets a variable if the pattern named it or it is read twice.

    `inputs` gives the source text of each input, `names` the names already taken, and `declared` the existing variables
    that some nodes must be assigned to. With `as_expression`, values are inlined instead of getting variables.
    """

    def __init__(
        self,
        module: Module,
        inputs: Mapping[Node, str],
        outputs: Sequence[Node],
        names: set[str] | None = None,
        declared: Mapping[Node, str] | None = None,
        as_expression: bool = False,
    ) -> None:
        self._module, self._texts, self._declared = module, dict(inputs), declared or {}
        self._order = in_order(outputs)
        module.define_callees(outputs)
        self._swizzled = {node.args[0] for node in self._order if node.op is Op.PART}
        self._nesting: Counter[Node] = Counter()  # the nesting depth of each inlined expression
        self._names = set(module.names) if names is None else names
        self._variable_nodes: dict[str, Node] = {}  # the node that each of this block's variables holds now
        self._reads_left = Counter(outputs)
        for node in reversed(self._order):
            if self._reads_left[node]:
                self._reads_left.update(self._operands(node))
        self.lines: list[str] = []
        for node in [node for node in self._order if self._reads_left[node]]:
            if node.op is Op.LOOP:
                self._emit_loop(node)
            elif node.op is Op.CALL and len(node.attr.outputs) > 1:
                self._emit_call(node)
            elif node not in self._texts and not as_expression and self._deserves_variable(node):
                self._assign(node, self._expression(node)[0], node.label or self._default_name(node))
        self.outputs = outputs

    @property
    def results(self) -> list[str]:
        return [self.read(node) for node in self.outputs]

    def _idiom(self, node: Node) -> Idiom:
        if node.op is Op.RESULT:
            call = node.args[0]
            slots = ", ".join(f"{{{index}}}" for index in range(len(call.args)))
            return Idiom(f"{self._module.function(call.attr)}({slots})", call.args)
        if node.op is Op.LOOK_UP:
            return Idiom(f"{self._module.table(node.attr)}({{0}})", node.args)
        if node.op is Op.ENTRY:
            return Idiom(f"{self._module.floats(node.attr)}({{0}})", node.args)
        if node.op in _TEXEL_ENDINGS:
            return Idiom(f"{self._module.texel(node)}({{0}})", node.args)
        return idiom_for(node, self._module.dialect.has_pairs)

    def _operands(self, node: Node) -> tuple[Node, ...]:
        """Returns the nodes that this node's source reads, with repeats for those that it reads more than once."""
        is_plain_call = node.op is Op.RESULT and node.args[0].op is Op.CALL and len(node.args[0].attr.outputs) == 1
        is_structural = node.op in (Op.INPUT, Op.CALL, Op.LOOP, Op.RESULT) and not is_plain_call
        # A loop's hints are only for numpy. Outer values count twice, as every step reads them.
        if node.op is Op.LOOP:
            return node.args[0], *node.args[Loop.FIRST_INPUT :], *node.args[Loop.FIRST_INPUT + node.attr.width :]
        return node.args if is_structural else self._idiom(node).operands

    def _deserves_variable(self, node: Node) -> bool:
        if node.op is Op.CONSTANT or (node.op is Op.PART and not node.label):
            return False
        nesting = 1 + max(self._nesting[operand] for operand in self._operands(node))
        # OSL can take a component only of a variable.
        if node.label or self._reads_left[node] > 1 or node in self._swizzled or nesting > _DEEPEST_EXPRESSION:
            return True
        self._nesting[node] = nesting
        return False

    def _default_name(self, node: Node) -> str:
        """Makes up a variable name for an unlabelled node, from its op and the values around it."""
        if node.op is Op.RESULT:
            return str(node.args[0].attr.name)
        for reader in self._order:
            if reader.op is Op.JOIN and reader.label and node in reader.args:
                return f"{reader.label}_{'xyz'[reader.args.index(node)]}"
        parts = (self._texts.get(arg, "") for arg in reversed(in_order([node])))
        stem = next((text for text in parts if text.isidentifier()), "value").removeprefix(self._module.prefix)
        if node.op is Op.MULTIPLY and node.args[0] == node.args[1]:
            return f"{stem}_squared"
        return f"{stem}_{_NOUNS.get(node.op, node.op.name.lower())}".lower()

    def _expression(self, node: Node) -> tuple[str, Binding]:
        template, operands, binding, loosest = self._idiom(node)
        limits = itertools.chain(loosest, itertools.repeat(Binding.CHOICE))
        return self._module.resolve(template).format(*map(self.read, operands, limits)), binding

    def read(self, node: Node, loosest: int = Binding.CHOICE) -> str:
        """Returns a node's variable and counts the read, or else returns its expression.

        The expression is put in parentheses if it binds more loosely than `loosest`.
        """
        if node in self._texts:
            self._reads_left[node] -= 1
            return self._texts[node]
        text, binding = self._expression(node)
        return f"({text})" if binding > loosest else text

    def _variable(self, node: Node, wanted: str) -> tuple[str, bool]:
        """Returns a variable for `node`, and whether it must be declared.

        A variable of the same base name and type is reused once its value has been read for the last time.
        """
        if node in self._declared:
            self._texts[node] = self._declared[node]
            return self._declared[node], False
        wanted = wanted.strip("_")
        dead = (
            name
            for name, held in self._variable_nodes.items()
            if re.fullmatch(rf"{wanted}(_\d+)?", name) and held.type is node.type and self._is_dead(held)
        )
        reused = next(dead, None)
        name = self._texts[node] = reused or fresh(wanted, self._names)
        self._variable_nodes[name] = node
        return name, reused is None

    def _is_dead(self, node: Node) -> bool:
        # A component is read afresh each time, so the count of its vector's remaining reads may be too low.
        return self._reads_left[node] <= 0 and node not in self._swizzled

    def _assign(self, node: Node, text: str, wanted: str) -> str:
        """Emits a statement that stores `text` in a variable named after `wanted`, and returns that variable."""
        name, is_new = self._variable(node, wanted)
        self.lines.append(f"{TYPES[node.type]} {name} = {text};" if is_new else _assignment(name, text, node))
        return name

    def _results(self, source: Node) -> dict[int, Node]:
        """Returns the RESULT nodes that read a call or a loop, by index."""
        return {node.attr: node for node in self._order if node.op is Op.RESULT and node.args == (source,)}

    def _emit_call(self, node: Node) -> None:
        """Emits a call to a function with several outputs, which it returns through `out` parameters."""
        function: Function = node.attr
        outs, results = [], self._results(node)
        for index, (output, wanted) in enumerate(zip(function.outputs, function.output_names, strict=True)):
            result = results.get(index) or Node(Op.RESULT, output.type, (node,), index)
            name, is_new = self._variable(result, result.label or f"{function.name}_{wanted}")
            outs.append(name)
            if is_new:
                self.lines.append(f"{TYPES[output.type]} {name};")
        self.lines.append(f"{self._module.function(function)}({', '.join([*map(self.read, node.args), *outs])});")

    def _emit_loop(self, node: Node) -> None:
        """Emits a while loop, and records the source text of each of its results."""
        loop: Loop = node.attr
        body, results = loop.body, self._results(node)
        count, arguments = node.args[0], node.args[loop.FIRST_INPUT :]
        inputs: dict[Node, str] = {}
        state: list[str] = []
        for inner, outer in zip(body.inputs, arguments, strict=True):
            text = inputs[inner] = self.read(outer, Binding.ATOM if len(state) == loop.width else Binding.CHOICE)
            if len(state) < loop.width:
                state.append(fresh(inner.attr, self._names))
                inputs[inner] = state[-1]
                self.lines.append(f"{TYPES[inner.type]} {state[-1]} = {text};")
        steps = fresh("steps", self._names)
        most = re.sub(r"^int\((?:float\((\w+)\)|(\d+)\.0)\)$", r"\1\2", f"int({self.read(count)})")
        test = _as_one_expression(body.outputs[0])
        within = Block(self._module, inputs, [test], set(self._names), as_expression=True)
        if within.lines:
            raise UntranslatableError("A loop's test must be one expression.")
        step = Block(self._module, inputs, body.outputs[1:], set(self._names))
        statements = step.lines + step._updates(state, body.outputs[1:]) + [f"{steps}++;"]
        goes_on = f"{steps} < {most} && {within.read(test, Binding.COMPARISON)}"
        opening = [f"{self._module.dialect.loop_hint}while ({goes_on}) {{"]
        if self._module.dialect.may_be_old:
            lap = fresh("lap", set(step._names))
            opening = [f"for (int {lap} = 0; {lap} < {MOST_LAPS}; {lap}++) {{", f"    if (!({goes_on})) break;"]
        self.lines += [f"int {steps} = 0;", *opening, *(f"    {line}" for line in statements), "}"]

        texts = {0: f"float({steps})", **dict(zip(loop.last_state, state, strict=True))}
        if not results.keys().isdisjoint([1, *loop.escape_state]):
            texts[1] = fresh("escaped", self._names)
            self.lines.append(f"bool {texts[1]} = !({within.results[0]});")
        for index, name, inner in zip(loop.escape_state, state, body.inputs, strict=False):
            if index in results:
                zero = {"float": "0.0", "vec2": "vec2(0.0, 0.0)", "vec3": "vec3(0.0, 0.0, 0.0)"}[TYPES[inner.type]]
                texts[index] = fresh(f"escape_{name}", self._names)
                self.lines.append(f"{TYPES[inner.type]} {texts[index]} = {texts[1]} ? {name} : {zero};")
        self._texts |= {result: texts[index] for index, result in results.items()}

    def _updates(self, state: list[str], nodes: Sequence[Node]) -> list[str]:
        """Returns the statements that assign the next state, each variable after every read of its old value."""
        pending = {
            name: (text, node) for name, text, node in zip(state, self.results, nodes, strict=True) if name != text
        }
        lines, last = [], []
        while pending:
            read = {word for name, (text, _) in pending.items() for word in re.findall(r"\w+", text) if word != name}
            name = next((name for name in pending if name not in read), next(iter(pending)))
            text, node = pending.pop(name)
            if name in read:
                following = fresh(f"next_{name}", self._names)
                lines.append(f"{TYPES[node.type]} {following} = {text};")
                last.append(f"{name} = {following};")
            else:
                lines.append(_assignment(name, text, node))
        return lines + last


def _as_one_expression(test: Node) -> Node:
    """Returns a loop's test, wrapped in a function call if it is long or would need a variable."""
    reads = Counter(arg for node in in_order([test]) for arg in node.args if arg.args)
    if max(reads.values(), default=0) < 2 and len(reads) < 4 and all(node.op is not Op.PART for node in reads):
        return test
    function = Function.of("goes_on", {"result": test})
    return Node(Op.RESULT, test.type, (Node(Op.CALL, Type.RESULTS, function.inputs, function),), 0)


_NOUNS = {
    Op.ADD: "sum",
    Op.SUBTRACT: "gap",
    Op.MULTIPLY: "scaled",
    Op.SCALE: "scaled",
    Op.DIVIDE: "ratio",
    Op.MIN: "held",
}


def _assignment(name: str, text: str, node: Node) -> str:
    """Returns an assignment statement, written with += where that is equivalent."""
    if node.op is Op.ADD and text.startswith(f"{name} + ") and node.args[0].op is not Op.ADD:
        return f"{name} += {text.removeprefix(f'{name} + ')};"
    return f"{name} = {text};"


def fresh(wanted: str, names: set[str]) -> str:
    """Returns an unused name based on `wanted`, and adds it to `names`."""
    wanted = re.sub("_+", "_", wanted).strip("_")  # GLSL reserves names with two underscores in a row.
    numbered = (f"{wanted}_{number}" for number in itertools.count(1))
    name = next(name for name in itertools.chain([wanted], numbered) if name not in names)
    names.add(name)
    return name


def indented(lines: Sequence[str]) -> str:
    """Joins the lines, indenting each by one level and wrapping long ones."""
    return "\n".join(piece for line in lines for piece in _wrapped(line, "    "))


def _wrapped(line: str, indent: str) -> list[str]:
    """Breaks a long statement after a comma or an operator, inside as few parentheses as possible."""
    pieces = []
    margin = indent + " " * (len(line) - len(line.lstrip()) + 4)
    line = indent + line
    while len(line) > _LINE_WIDTH:
        breaks = [found.end() for found in re.finditer(r"(?:,| [-+*?:]) ", line[:_LINE_WIDTH]) if found.end() > 50]
        if not breaks:
            break
        at = min(reversed(breaks), key=lambda end: line.count("(", 0, end) - line.count(")", 0, end))
        pieces.append(line[: at - 1])
        line = margin + line[at:]
    return [*pieces, line]
