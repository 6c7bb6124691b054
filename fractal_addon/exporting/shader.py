"""The pieces that every exported shader is built from: a picture's settings, palette and statements."""

import re
import unicodedata
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..backends.arrays.effects import effective_inputs
from ..backends.source.emitter import Block, Module, indented
from ..backends.source.idioms import TYPES, Binding, literal
from ..digests import digest
from ..graph import Bool, Function, Node, Op, Real, Value, Vector, function_of, input_names, with_inputs
from ..graph.maths import norm, select
from ..graph.nodes import invariants, substitute
from ..parameters.configurable import Configurable
from ..parameters.kinds import Angle, Input, Number, Toggle, Whole
from ..patterns.base import FLAT, SOLID
from ..recipes.keys import Keys
from ..recipes.picture import COLOR, Picture
from ..recipes.playback import check_count, played
from ..recipes.recipe import Recipe
from ..surface.mappings import Mapping as SurfaceMapping

_IS_KEYED = "_is_keyed"  # ends the name of the switch that a setting with keys has
_UNTOUCHED = 2e-5  # A setting that is this near its default, relatively, has not been given another value.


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
    def port(self) -> str:
        """Returns the name of its port in a node editor, such as LineWidth."""
        return str(self.node.attr).title().replace("_", "")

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
        if isinstance(self.parameter, Angle):
            return f"radians({name})"
        return f"float({name})" if self.type == "int" else name


class Body(NamedTuple):
    """The code that computes a graph: statements, and then an expression for each of its outputs."""

    lines: list[str]
    results: dict[str, str]

    @property
    def color(self) -> str:
        return self.results["color"]

    @property
    def alpha(self) -> str:
        return self.results.get("alpha", "1.0")


class Declaration(NamedTuple):
    """An input of a graph that is to be a setting, with its keys if it has any."""

    parameter: Input[Any]
    value: Any  # as the graph takes it
    group: str = ""  # what its label starts with
    keys: Keys = ()


def declarations(picture: Picture, moving: Recipe | None) -> dict[str, Declaration]:
    """Declares the inputs of a picture's layers, by their names in its graph."""
    values = picture.graph_inputs()
    return {
        each.prefix + kind.symbol: Declaration(
            kind,
            values[each.prefix + kind.symbol],
            f"Layer {each.number + 1} " * bool(each.prefix),
            moving.layers[each.number].animation.get(name, ()) if moving else (),
        )
        for each in picture.layers
        for name, kind in each.layer.inputs.items()
    }


class Source:
    """A graph with its settings and its names, from which export formats write their source.

    The recipe's free text reaches the source only as `title` and `slug`, which are reduced to ASCII words.
    """

    def __init__(
        self,
        recipe: Recipe,
        outputs: Mapping[str, Value],
        declared: Mapping[str, Declaration],
        ending: str = "",
        also: Function | None = None,
    ) -> None:
        """`ending` is added to the slug. The inputs of the graph `also` are settings too."""
        title = unicodedata.normalize("NFC", recipe.title)
        words = re.findall(r"[A-Za-z0-9]+", unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode())
        self.title = " ".join(words)[:60].strip() or recipe.definition.title
        self.slug = "fractal_" + "_".join(self.title.lower().split()[:3])[:24].rstrip("_")
        self.slug += f"_{digest(title, size=4)}" * (not title.isascii()) + ending
        keyed = {name: each for name, each in declared.items() if each.keys and name in input_names(*outputs.values())}
        check_count([each.keys for each in keyed.values()])
        self.graph = function_of(with_inputs(outputs, {name: _keyed(name, each) for name, each in keyed.items()}))
        declared = {**declared, **{name + _IS_KEYED: _key_switch(name, each) for name, each in keyed.items()}}
        used = {node.attr: node for graph in (self.graph, also) if graph for node in graph.inputs}
        self.settings = [
            Setting(used[name], each.parameter, each.parameter.from_graph(each.value), each.group)
            for name, each in declared.items()
            if name in used
        ]
        self._steady = {name: each.value for name, each in declared.items() if name not in keyed}

    @property
    def prefix(self) -> str:
        """Returns what every name in an include file starts with. It never starts with a digit or GLSL's own gl_."""
        return re.sub(r"^fractal_(?!\d|gl_)", "", f"{self.slug}_")

    @property
    def output_types(self) -> dict[str, str]:
        return {name: TYPES[node.type] for name, node in zip(self.graph.output_names, self.graph.outputs, strict=True)}

    def settings_except(self, given: Container[str]) -> list[Setting]:
        """Returns the settings that are left once a format supplies the `given` inputs itself."""
        return [each for each in self.settings if each.node.attr not in given]

    @property
    def moves(self) -> bool:
        """Tells whether time changes the result, while the settings have their defaults."""
        return "time" in effective_inputs(tuple(self.graph.outputs), self._steady)

    def header(self, *lines: str) -> str:
        """Returns the comment that opens the file: the title, and then these lines."""
        return (
            "".join(f"// {line}".rstrip() + "\n" for line in (f"{self._subject}, exported from Fractal.", *lines))
            + "\n"
        )

    @property
    def _subject(self) -> str:
        return self.title

    def body(self, module: Module, names: Mapping[str, str]) -> Body:
        """Emits the code that computes the graph. `names` maps each of its inputs to its name in the source."""
        return self._body(Block(module, self._input_expressions(names), self.graph.outputs))

    def body_by_time(self, module: Module, names: Mapping[str, str]) -> tuple[list[str], Body]:
        """Emits the code in two parts: the statements that do not depend on time, and a Body with the rest.

        The Body can then be run at several times without repeating the first part.
        """
        outputs, inputs, time = self.graph.outputs, self._input_expressions(names), Real.input("time").node
        module.define_callees(outputs)
        steady, taken = invariants(outputs, [time]), set(module.names)
        before = Block(module, inputs, steady, taken)
        stand_ins = {node: Node(Op.INPUT, node.type, attr=f"steady {index}") for index, node in enumerate(steady)}
        given = {stand_ins[node]: before.read(node, Binding.ATOM) for node in steady} | {time: names["time"]}
        return before.lines, self._body(Block(module, given, substitute(outputs, stand_ins), taken))

    def _body(self, block: Block) -> Body:
        return Body(block.lines, dict(zip(self.graph.output_names, block.results, strict=True)))

    def _input_expressions(self, names: Mapping[str, str], graph: Function | None = None) -> dict[Node, str]:
        """Maps each input node of a graph, by default the source's own, to the expression that reads it."""
        inputs = {node: names[node.attr] for node in (graph or self.graph).inputs}
        return inputs | {each.node: each.read_from(names[each.node.attr]) for each in self.settings}


def _keyed(name: str, declared: Declaration) -> Value:
    """Returns a setting as its keys play it, until the engine gives it another value or turns its keys off."""
    kind, time, is_keyed = declared.parameter.traced, Real.input("time"), Bool.input(name + _IS_KEYED)
    given: Any = kind.input(name)
    if isinstance(declared.parameter, Toggle):
        return (is_keyed & Bool.of(played(declared.parameter, declared.keys, time))) | (~is_keyed & given)
    gap = given - kind.of(declared.value)
    is_untouched = (gap * gap if kind is Real else norm(gap)) < _UNTOUCHED**2 * (
        1 + float(np.square(np.abs(declared.value)).sum())
    )
    keyed: Any = played(declared.parameter, declared.keys, time)
    return select(is_keyed & is_untouched, keyed, given)


def _key_switch(name: str, declared: Declaration) -> Declaration:
    label = declared.parameter.full_label
    switch = Toggle(
        True, f"Play the keys of {label}, unless it is given another value", section=declared.parameter.section
    )
    return Declaration(switch.copy(name + _IS_KEYED), True, declared.group)


class Shader(Source):
    """The source of a picture: its colour, and its alpha if it has one."""

    def __init__(self, picture: Picture, values: Mapping[str, Any] | None = None, moving: Recipe | None = None) -> None:
        """`values` replace the picture's own. `moving` is the recipe whose keys are to be played."""
        self.picture = picture
        self.coordinate, outputs, distance = _UV, picture.outputs, picture.distance
        if picture.finish:
            outputs = with_inputs(outputs, picture.finish.fixed(moving))
        if picture.space == SOLID:
            place = Vector.input(_PLACE.name) * (1 / Real.input(_Framing.block_size.name))
            self.coordinate, outputs = _PLACE, with_inputs(outputs, {"direction": place, "facing": Vector.of(0)})
        self.distance = None if distance is None else function_of({"distance": distance})
        framing = _Framing.of({})
        declared = declarations(picture, moving)
        declared |= {name: Declaration(kind, framing.default_values[name]) for name, kind in framing.inputs.items()}
        declared |= {
            name: declared[name]._replace(value=value) for name, value in (values or {}).items() if name in declared
        }
        words = [*[picture.projection] * (picture.projection != FLAT), picture.map, "map"] * (picture.map != COLOR)
        super().__init__(picture.recipe, outputs, declared, "".join(f"_{word}" for word in words), self.distance)

    @property
    def _subject(self) -> str:
        return self.title + f" ({self.picture.map} map)" * (self.picture.map != COLOR)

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
        if self.picture.channels != 1:
            return super()._body(block)
        return Body(block.lines, {"color": f"vec3(1.0, 1.0, 1.0) * {block.read(block.outputs[0], Binding.UNARY)}"})
