"""What every shader file is made from: a picture's settings, palette and statements."""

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
    aspect = Number(1, "The picture's width over its height", section="", limits=(0.01, 100))
    footprint = Number(
        0, "A pixel's share of the shorter side, to keep small stars steady", section="", limits=(0, 0.01)
    )
    block_size = SurfaceMapping.block_size.copy()


class Coordinate(NamedTuple):
    """What the entry function is given."""

    name: str
    size: int
    port: str  # in an engine's node editor
    usage: str

    @property
    def declaration(self) -> str:
        return f"vec{self.size} {self.name}"


_UV = Coordinate("uv", 2, "UV", "uv runs from 0 to 1, rightward and upward.")
_PLACE = Coordinate("place", 3, "Position", "place is in the object's space, with Z up.")


class Setting(NamedTuple):
    """A parameter that the picture reads, as the shader declares it."""

    node: Node
    parameter: Input[Any]
    value: Any  # as the graph holds it, but an angle is in degrees
    layer: str  # what its label starts with, in a stack

    @property
    def label(self) -> str:
        return self.layer + self.parameter.full_label

    @property
    def type(self) -> str:
        return "int" if isinstance(self.parameter, Whole) else TYPES[self.node.type]

    @property
    def default(self) -> str:
        return str(self.value) if self.type == "int" else literal(self.value)

    @property
    def slider(self) -> list[str]:
        """The ends of a slider that holds the default."""
        low, high = getattr(self.parameter, "slider", None) or self.parameter.limits
        if isinstance(self.parameter, Angle):
            low, high = -180, 180
        ends = min(low, self.value), max(min(high, 5000) if self.type == "int" else high, self.value)
        return [str(int(end)) if self.type == "int" else literal(end) for end in ends]

    def read_from(self, name: str) -> str:
        return (
            f"radians({name})"
            if isinstance(self.parameter, Angle)
            else f"float({name})"
            if self.type == "int"
            else name
        )


class Body(NamedTuple):
    """Statements, then expressions for the linear colour and the alpha."""

    lines: list[str]
    color: str
    alpha: str


class Shader:
    """What every target starts from. The recipe's text reaches source only as `title` and `slug`, which are plain."""

    def __init__(self, picture: Picture, values: Mapping[str, Any] | None = None) -> None:
        recipe = picture.recipe
        self.picture = picture
        words = re.findall(
            r"[A-Za-z0-9]+", unicodedata.normalize("NFKD", recipe.title).encode("ascii", "ignore").decode()
        )
        self.title = " ".join(words)[:60].strip() or recipe.definition.title
        self.slug = "fractal_" + "_".join(self.title.lower().split()[:3])[:24].rstrip("_") + _distinction(picture)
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
        what = "" if self.picture.map == COLOR else f" ({self.picture.map} map)"
        return (
            "".join(f"// {line}".rstrip() + "\n" for line in (f"{self.title}{what}, exported from Fractal.", *lines))
            + "\n"
        )

    def body(self, module: Module, names: Mapping[str, str]) -> Body:
        """`names` are those of the inputs."""
        return self._body(Block(module, self._inputs(names), self.graph.outputs))

    def body_by_time(self, module: Module, names: Mapping[str, str]) -> tuple[list[str], Body]:
        """The statements that time does not change, and the rest, which may be run for several times."""
        outputs, inputs, time = self.graph.outputs, self._inputs(names), Real.input("time").node
        module.define_callees(outputs)
        steady, taken = invariants(outputs, [time]), set(module.names)
        before = Block(module, inputs, steady, taken)
        stand_ins = {node: Node(Op.INPUT, node.type, attr=f"steady {index}") for index, node in enumerate(steady)}
        given = {stand_ins[node]: before.result(node, Binding.ATOM) for node in steady} | {time: names["time"]}
        return before.lines, self._body(Block(module, given, substitute(outputs, stand_ins), taken))

    def distance_at(self, module: Module, names: Mapping[str, str], place: str) -> str:
        """An expression, for a picture that has a shape."""
        assert self.distance is not None
        return Block(module, self._inputs({**names, _PLACE.name: place}, self.distance), self.distance.outputs).results[
            0
        ]

    def distance_function(self, module: Module, names: Mapping[str, str]) -> str:
        """Empty unless the picture has a shape. It must follow the module's source."""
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

    def _inputs(self, names: Mapping[str, str], graph: Function | None = None) -> dict[Node, str]:
        inputs = {node: names[node.attr] for node in (graph or self.graph).inputs}
        return inputs | {each.node: each.read_from(names[each.node.attr]) for each in self.settings}


def _distinction(picture: Picture) -> str:
    """Ends a name, so that it differs for each map, and for each title that ASCII cannot spell."""
    title = unicodedata.normalize("NFC", picture.recipe.title)
    parts = [digest(title, size=4)] * (not title.isascii())
    if picture.map != COLOR:
        parts += [*[picture.projection] * (picture.projection != FLAT), picture.map, "map"]
    return "".join(f"_{part}" for part in parts)
