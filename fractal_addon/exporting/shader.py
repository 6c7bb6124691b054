"""The pieces that every exported shader is built from: a picture's settings, palette and statements."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..backends.source.emitter import Block, Module, indented
from ..backends.source.idioms import TYPES, Binding, literal
from ..digests import digest
from ..graph import Function, Node, Op, Real, Vector, function_of, with_inputs
from ..graph.nodes import invariants, substitute
from ..parameters.configurable import Configurable
from ..parameters.kinds import Angle, Input, Number, Whole
from ..patterns.base import FLAT, SOLID
from ..recipes.picture import COLOR, Picture
from ..surface.mappings import Mapping as SurfaceMapping


class _Framing(Configurable):
    """The shader settings that describe the picture's shape and scale, and that belong to no layer."""

    aspect = Number(1, "The picture's width over its height", section="", limits=(0.01, 100))
    footprint = Number(
        0, "A pixel's share of the shorter side, to keep small stars steady", section="", limits=(0, 0.01)
    )
    block_size = SurfaceMapping.block_size.copy()


class Coordinate(NamedTuple):
    """The coordinate argument of a shader's entry function: either a 2D UV or a 3D position."""

    name: str
    size: int  # the number of components
    port: str  # the name of its port in an engine's node editor
    usage: str  # a sentence that explains it in the file's header

    @property
    def declaration(self) -> str:
        return f"vec{self.size} {self.name}"


_UV = Coordinate("uv", 2, "UV", "uv runs from 0 to 1, rightward and upward.")
_PLACE = Coordinate("place", 3, "Position", "place is in the object's space, with Z up.")


class Setting(NamedTuple):
    """A parameter that the picture reads, as the shader declares it."""

    node: Node
    parameter: Input[Any]
    value: Any  # the value as the graph holds it, except that an angle is in degrees
    layer: str  # the prefix of its label, such as "Layer 2 ", or empty if there is only one layer

    @property
    def label(self) -> str:
        return self.layer + self.parameter.full_label

    @property
    def type(self) -> str:
        return "int" if isinstance(self.parameter, Whole) else TYPES[self.node.type]

    @property
    def default(self) -> str:
        """Returns the setting's value as a literal in shader source."""
        return str(self.value) if self.type == "int" else literal(self.value)

    @property
    def slider(self) -> list[str]:
        """Returns the minimum and maximum of a slider as literals, widened if need be to include the default."""
        low, high = getattr(self.parameter, "slider", None) or self.parameter.limits
        if isinstance(self.parameter, Angle):
            low, high = -180, 180
        ends = min(low, self.value), max(min(high, 5000) if self.type == "int" else high, self.value)
        return [str(int(end)) if self.type == "int" else literal(end) for end in ends]

    def read_from(self, name: str) -> str:
        """Returns an expression that converts the variable `name` to the type and units that the graph expects."""
        return (
            f"radians({name})"
            if isinstance(self.parameter, Angle)
            else f"float({name})"
            if self.type == "int"
            else name
        )


class Body(NamedTuple):
    """The code that computes a picture: statements, and then expressions for the linear colour and the alpha."""

    lines: list[str]
    color: str
    alpha: str


class Shader:
    """A picture's graph, settings and names, from which every export format writes its source.

    The recipe's free text reaches the source only as `title` and `slug`, which are reduced to ASCII words.
    """

    def __init__(self, picture: Picture, values: Mapping[str, Any] | None = None) -> None:
        recipe = picture.recipe
        self.picture = picture
        words = re.findall(
            r"[A-Za-z0-9]+", unicodedata.normalize("NFKD", recipe.title).encode("ascii", "ignore").decode()
        )
        self.title = " ".join(words)[:60].strip() or recipe.definition.title
        self.slug = "fractal_" + "_".join(self.title.lower().split()[:3])[:24].rstrip("_") + _slug_suffix(picture)
        self.coordinate, outputs, distance = _UV, picture.outputs, picture.distance
        if picture.finish:
            outputs = with_inputs(outputs, picture.finish.constants)
        if picture.space == SOLID:
            place = Vector.input(_PLACE.name) * (1 / Real.input(_Framing.block_size.name))
            self.coordinate, outputs = _PLACE, with_inputs(outputs, {"direction": place, "facing": Vector.of(0)})
        self.graph = function_of(outputs)
        self.distance = None if distance is None else function_of({"distance": distance})
        framing = _Framing.of({})
        declared = {
            each.prefix + kind.symbol: (kind, f"Layer {each.number + 1} " * bool(each.prefix))
            for each in picture.layers
            for kind in each.layer.inputs.values()
        }
        declared |= {name: (kind, "") for name, kind in framing.inputs.items()}
        values = {**picture.graph_inputs(), **framing.default_values, **(values or {})}
        used = {node.attr: node for graph in (self.graph, self.distance) if graph for node in graph.inputs}
        self.settings = [
            Setting(used[name], parameter, parameter.from_graph(values[name]), layer)
            for name, (parameter, layer) in declared.items()
            if name in used
        ]

    def header(self, *lines: str) -> str:
        """Returns the comment that opens the file: the title, and then these lines."""
        what = "" if self.picture.map == COLOR else f" ({self.picture.map} map)"
        return (
            "".join(f"// {line}".rstrip() + "\n" for line in (f"{self.title}{what}, exported from Fractal.", *lines))
            + "\n"
        )

    def body(self, module: Module, names: Mapping[str, str]) -> Body:
        """Emits the code that computes the picture. `names` maps each graph input to its name in the source."""
        return self._body(Block(module, self._input_expressions(names), self.graph.outputs))

    def body_by_time(self, module: Module, names: Mapping[str, str]) -> tuple[list[str], Body]:
        """Emits the picture's code in two parts: the statements that do not depend on time, and a Body with the rest.

        The Body can then be run at several times without repeating the first part.
        """
        outputs, inputs, time = self.graph.outputs, self._input_expressions(names), Real.input("time").node
        module.define_callees(outputs)
        steady, taken = invariants(outputs, [time]), set(module.names)
        before = Block(module, inputs, steady, taken)
        stand_ins = {node: Node(Op.INPUT, node.type, attr=f"steady {index}") for index, node in enumerate(steady)}
        given = {stand_ins[node]: before.result(node, Binding.ATOM) for node in steady} | {time: names["time"]}
        return before.lines, self._body(Block(module, given, substitute(outputs, stand_ins), taken))

    def distance_at(self, module: Module, names: Mapping[str, str], place: str) -> str:
        """Returns an expression for the distance from `place` to the picture's solid shape, which must exist."""
        assert self.distance is not None
        return Block(
            module, self._input_expressions({**names, _PLACE.name: place}, self.distance), self.distance.outputs
        ).results[0]

    def distance_function(self, module: Module, names: Mapping[str, str]) -> str:
        """Returns the source of a function for the distance to the picture's solid shape, or "" if there is no shape.

        It must be placed after the module's source.
        """
        if self.distance is None:
            return ""
        body = indented([f"return {self.distance_at(module, names, _PLACE.name)};"])
        note = "// The distance to the shape, or somewhat less, in the formula's own units with Z up."
        return f"{note}\nfloat {self.slug}_distance({_PLACE.declaration}) {{\n{body}\n}}\n\n"

    def _body(self, block: Block) -> Body:
        results = dict(zip(self.graph.output_names, block.outputs, strict=True))
        if self.picture.channels == 1:
            color = f"vec3(1.0, 1.0, 1.0) * {block.result(results['color'], Binding.UNARY)}"
        else:
            color = block.result(results["color"])
        return Body(block.lines, color, block.result(results["alpha"]) if "alpha" in results else "1.0")

    def _input_expressions(self, names: Mapping[str, str], graph: Function | None = None) -> dict[Node, str]:
        """Maps each input node of a graph, by default the picture's, to the expression that reads it."""
        inputs = {node: names[node.attr] for node in (graph or self.graph).inputs}
        return inputs | {each.node: each.read_from(names[each.node.attr]) for each in self.settings}


def _slug_suffix(picture: Picture) -> str:
    """Returns a suffix that makes the slug differ for each map, and for each title that ASCII cannot spell."""
    title = unicodedata.normalize("NFC", picture.recipe.title)
    parts = [digest(title, size=4)] * (not title.isascii())
    if picture.map != COLOR:
        parts += [*[picture.projection] * (picture.projection != FLAT), picture.map, "map"]
    return "".join(f"_{part}" for part in parts)
