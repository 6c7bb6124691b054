"""What every shader file is made from: a picture's settings, palette and statements."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..backends.source.emitter import Block, Module
from ..backends.source.idioms import TYPES, Binding, literal
from ..color.palette import Palette
from ..digests import digest
from ..graph import Node, Op, Real, function_of, in_order
from ..graph.nodes import invariants, substitute
from ..graph.tables import TABLE_SIZE
from ..parameters.kinds import Angle, Configurable, Input, Number, Whole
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
        self.title = " ".join(words)[:60].strip() or picture.pattern.title
        self.slug = "fractal_" + "_".join(self.title.lower().split()[:3])[:24].rstrip("_") + _distinction(picture)
        self.graph = function_of(picture.outputs)
        declared = {**picture.pattern.inputs(), **_Framing.inputs()}
        values = {**recipe.graph_inputs(), **_Framing.default_values(), **(values or {})}
        used = {node.attr: node for node in self.graph.inputs}
        self.settings = [
            Setting(used[name], parameter, parameter.from_graph(values[name]))
            for name, parameter in declared.items()
            if name in used
        ]

    def header(self, *lines: str) -> str:
        what = "" if self.picture.map == COLOR else f" ({self.picture.map} map)"
        return (
            "".join(f"// {line}".rstrip() + "\n" for line in (f"{self.title}{what}, exported from Fractal.", *lines))
            + "\n"
        )

    def body(self, module: Module, names: Mapping[str, str], palette: str | None = None) -> Body:
        """`names` are those of the inputs."""
        self._define_palette(module, palette)
        return self._body(module, Block(module, self._inputs(names), self.graph.outputs))

    def body_by_time(self, module: Module, names: Mapping[str, str]) -> tuple[list[str], Body]:
        """The statements that time does not change, and the rest, which may be run for several times."""
        self._define_palette(module, None)
        outputs, inputs, time = self.graph.outputs, self._inputs(names), Real.input("time").node
        for node in in_order(outputs):  # functions take their names before any local can
            if node.op is Op.CALL:
                module.function(node.attr)
        steady, taken = invariants(outputs, [time]), set(module.names)
        before = Block(module, inputs, steady, taken)
        stand_ins = {node: Node(Op.INPUT, node.type, attr=f"steady {index}") for index, node in enumerate(steady)}
        given = {stand_ins[node]: before.result(node, Binding.ATOM) for node in steady} | {time: names["time"]}
        return before.lines, self._body(module, Block(module, given, substitute(outputs, stand_ins), taken))

    def _define_palette(self, module: Module, source: str | None) -> None:
        if self.picture.palette:
            module.define("palette", module.written_by_hand(source or _palette(self.picture.palette, module)))

    def _body(self, module: Module, block: Block) -> Body:
        picture = self.picture
        results = dict(zip(self.graph.output_names, block.outputs, strict=True))
        color = block.result(results["color"])
        if picture.channels == 1:
            color = f"vec3(1.0, 1.0, 1.0) * {block.result(results['color'], Binding.UNARY)}"
        elif picture.palette:
            painted = f"{module.prefix}palette({block.result(results['position'])})"
            weight = block.result(results["weight"], Binding.UNARY)
            painted += "" if weight == "1.0" else f" * {weight}"
            color = (
                painted if color == literal((0, 0, 0)) else f"{block.result(results['color'], Binding.SUM)} + {painted}"
            )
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


def _palette(palette: Palette, module: Module) -> str:
    """Evenly spaced colours: the fewest that give the table that Blender renders from."""
    table, entries = palette.table, np.arange(TABLE_SIZE)
    for spans in (2**power for power in range(9)):
        stride = (TABLE_SIZE - 1) // spans
        colors = table[:, ::stride]
        blended = [np.interp(entries, entries[::stride], channel) for channel in colors]
        if np.allclose(colors[:, entries // stride] if palette.stepped else blended, table, atol=1e-6):
            break
    items = [literal(tuple(color)) for color in colors.T.round(6)]
    pick = "colors[index]" if palette.stepped else "mix(colors[index], colors[index + 1], place - float(index))"
    return f"""
vec3 {module.prefix}palette(float position) {{
    {module.dialect.constant_array("vec3", "colors", items, per_line=2)}
    float place = position * {spans}.0;
    int index = int(clamp(place, 0.0, {spans - 1}.0));
    return {pick};
}}"""
