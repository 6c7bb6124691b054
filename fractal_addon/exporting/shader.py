"""What every shader file is made from: a picture's settings, palette and statements."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..backends.source.emitter import Block, Module
from ..backends.source.idioms import TYPES, Binding, literal
from ..digests import digest
from ..graph import Node, Op, Real, function_of
from ..graph.nodes import invariants, substitute
from ..parameters.configurable import Configurable
from ..parameters.kinds import Angle, Input, Number, Whole
from ..patterns.base import FLAT
from ..recipes.picture import COLOR, Picture


class _Framing(Configurable):
    aspect = Number(1, "The picture's width over its height", section="", limits=(0.01, 100))
    footprint = Number(
        0, "A pixel's share of the shorter side, to keep small stars steady", section="", limits=(0, 0.01)
    )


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
        self.graph = function_of(picture.outputs)
        framing = _Framing.of({})
        declared = {
            each.prefix + kind.symbol: (kind, f"Layer {each.number + 1} " * bool(each.prefix))
            for each in picture.layers
            for kind in each.layer.inputs.values()
        }
        declared |= {name: (kind, "") for name, kind in framing.inputs.items()}
        values = {**picture.graph_inputs(), **framing.default_values, **(values or {})}
        used = {node.attr: node for node in self.graph.inputs}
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

    def _body(self, block: Block) -> Body:
        results = dict(zip(self.graph.output_names, block.outputs, strict=True))
        if self.picture.channels == 1:
            color = f"vec3(1.0, 1.0, 1.0) * {block.result(results['color'], Binding.UNARY)}"
        else:
            color = block.result(results["color"])
        return Body(block.lines, color, block.result(results["alpha"]) if "alpha" in results else "1.0")

    def _inputs(self, names: Mapping[str, str]) -> dict[Node, str]:
        inputs = {node: names[node.attr] for node in self.graph.inputs}
        return inputs | {setting.node: setting.read_from(inputs[setting.node]) for setting in self.settings}


def _distinction(picture: Picture) -> str:
    """Ends a name, so that it differs for each map, and for each title that ASCII cannot spell."""
    title = unicodedata.normalize("NFC", picture.recipe.title)
    parts = [digest(title, size=4)] * (not title.isascii())
    if picture.map != COLOR:
        parts += [*[picture.projection] * (picture.projection != FLAT), picture.map, "map"]
    return "".join(f"_{part}" for part in parts)
