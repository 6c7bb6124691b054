"""Computes the value of a linked input, if the nodes that feed it give the same value at every point.

Those nodes are translated into a driver's expression. Python evaluates that for bakes, and a driver can follow it.
"""

import math
from typing import Any

import bpy
import numpy as np

from ...errors import InputError
from .. import compat, tags
from ..bpy_types import Modifier, Node, Socket, Struct
from . import curves, drivers, scratch
from .drivers import Variable
from .links import output_of, source_of

OPERATIONS = {  # of the Math node
    "ADD": "{0} + {1}",
    "SUBTRACT": "{0} - {1}",
    "MULTIPLY": "{0} * {1}",
    "DIVIDE": "{0} / {1} if {1} else 0",
    "MULTIPLY_ADD": "{0} * {1} + {2}",
    "POWER": "pow({0}, {1})",
    "MINIMUM": "min({0}, {1})",
    "MAXIMUM": "max({0}, {1})",
    "ABSOLUTE": "abs({0})",
    "SQRT": "sqrt(max({0}, 0))",
    "EXPONENT": "exp({0})",
    "LOGARITHM": "log({0}) / log({1}) if {0} > 0 else 0",
    "LESS_THAN": "1 if {0} < {1} else 0",
    "GREATER_THAN": "1 if {0} > {1} else 0",
    "ROUND": "floor({0} + 0.5)",
    "CEIL": "-floor(-{0})",
    "FLOOR": "floor({0})",
    "MODULO": "fmod({0}, {1}) if {1} else 0",
    "FLOORED_MODULO": "{0} - floor({0} / {1}) * {1} if {1} else 0",
    "PINGPONG": "abs(fmod(abs({0}) + {1}, 2 * {1}) - {1}) if {1} > 0 else 0",
    "FRACT": "{0} - floor({0})",
    "SINE": "sin({0})",
    "COSINE": "cos({0})",
    "TANGENT": "tan({0})",
    "RADIANS": "radians({0})",
    "DEGREES": "degrees({0})",
}
# The property that holds the constant of each of Geometry Nodes' input nodes.
_CONSTANTS = {"INPUT_INT": "integer", "INPUT_BOOL": "boolean", "INPUT_VECTOR": "vector", "INPUT_COLOR": "value"}
_PARTS = {"VECTOR": 3, "RGBA": 4}
_LONGEST_EXPRESSION = 255  # that a driver holds


class Uniform:
    """The nodes that feed an input, as one driver expression for each component. Unknown nodes raise InputError."""

    def __init__(self, socket: Socket, guess: float | None = None) -> None:
        """With a `guess`, each unknown node counts as giving that number, and nothing is raised."""
        self._socket, self._guess = socket, guess
        self._callers: list[Node] = []  # the group nodes that the translation is inside, from the outermost
        self.variables: dict[str, Variable] = {}
        self.may_move = False  # whether anything that it reads is animated
        self.expressions = [self._input(socket, part) for part in range(_PARTS.get(socket.type, 1))]

    @property
    def value(self) -> Any:
        scene = scratch.current_scene()
        names = {"frame": scene.frame_current_final, **vars(math)}
        for name, (path, block) in self.variables.items():
            names[name] = (block or scene).path_resolve(path)
        try:
            # The text is made of this file's own templates and variable names, and holds nothing of the user's.
            parts = [eval(expression, names) for expression in self.expressions]
        except (ArithmeticError, ValueError):
            raise InputError(f"The nodes that feed '{self._socket.name}' give no number at this frame.") from None
        if self._socket.type == "BOOLEAN":
            return parts[0] > 0
        return parts if parts[1:] else type(self._socket.default_value)(parts[0])

    def drive(self, follower: Socket) -> None:
        """Gives `follower` drivers that keep it at this input's value."""
        if max(map(len, self.expressions)) > _LONGEST_EXPRESSION:
            raise InputError(f"Too many nodes feed '{self._socket.name}' for its colours to follow. Use fewer.")
        for part, expression in enumerate(self.expressions):
            drivers.drive(follower, expression, self.variables, part if self.expressions[1:] else -1)

    def _input(self, socket: Socket, part: int) -> str:
        """Returns the expression for the component `part` of an input."""
        source = source_of(socket)
        if source is None:
            return self._property_variable(socket, curves.VALUE, part)
        if source.type in _PARTS and socket.type not in _PARTS:
            return self._unknown_node(source.node)
        return self._output(source, source.node, part) if part < 3 else "1"

    def _output(self, output: Socket, node: Node, part: int) -> str:
        """Returns the expression for the component `part` of a node's output."""
        if node.mute:
            passed = [link.from_socket for link in node.internal_links if link.to_socket == output]
            return self._input(passed[0], part) if passed else "0"
        match node.type:
            case "VALUE" | "RGB":
                return self._property_variable(output, curves.VALUE, part)
            case kind if kind in _CONSTANTS:
                return self._property_variable(node, _CONSTANTS[kind], part)
            case "COMBXYZ":
                return self._input(node.inputs[part], 0)
            case "SEPXYZ":
                return self._input(node.inputs[0], list(node.outputs).index(output))
            case "MATH" if node.operation in OPERATIONS:
                text = self._fill_template(OPERATIONS[node.operation], node)
                return f"min(max({text}, 0), 1)" if node.use_clamp else text
            case "MIX" if node.data_type == "FLOAT":
                share = "min(max({0}, 0), 1)" if node.clamp_factor else "{0}"
                return self._fill_template(f"{{2}} + ({{3}} - {{2}}) * {share}", node)
            case "CLAMP" if node.clamp_type == "MINMAX":
                return self._fill_template("min(max({0}, {1}), {2})", node)
            case "MAP_RANGE" if (node.data_type, node.interpolation_type) == ("FLOAT", "LINEAR"):
                share = "({0} - {1}) / ({2} - {1})"
                return self._fill_template(
                    f"{{3}} + ({{4}} - {{3}}) * {f'min(max({share}, 0), 1)' if node.clamp else share}", node
                )
            case "GROUP" if node.node_tree and (end := output_of(node.node_tree)) and _may_enter(output, end):
                return self._across(output, end, [*self._callers, node], part)
            case "GROUP_INPUT" if self._callers:
                return self._across(output, self._callers[-1], self._callers[:-1], part)
            case "GROUP_INPUT" if node.id_data.type == "GEOMETRY":
                return self._modifier_input(output, part)
        if "SceneTime" not in node.bl_idname:
            return self._unknown_node(node)
        self.variables, self.may_move = self.variables | drivers.FRAME_RATE, True
        return f"({drivers.SCENE_TIME})" if output == node.outputs[0] else "frame"

    def _across(self, output: Socket, node: Node, callers: list[Node], part: int) -> str:
        """Follows an output into or out of the user's node group, to the input of `node` that stands for it."""
        earlier, self._callers = self._callers, callers
        text = self._input(next(each for each in node.inputs if each.identifier == output.identifier), part)
        self._callers = earlier
        return text

    def _fill_template(self, template: str, node: Node) -> str:
        inputs = [self._input(each, 0) if f"{{{index}}}" in template else "" for index, each in enumerate(node.inputs)]
        return f"({template.format(*inputs)})"

    def _property_variable(self, holder: Struct, name: str, part: int) -> str:
        return self._variable(Variable(holder.path_from_id(name), holder.id_data), part)

    def _modifier_input(self, output: Socket, part: int) -> str:
        """Returns a variable for a Group Input, on whose value all the tree's rendered modifiers must agree."""
        tree = output.id_data.original
        users = [
            each for obj in bpy.data.objects for each in obj.modifiers if getattr(each, "node_group", None) == tree
        ]
        if not users:
            return self._unknown_node(output.node)
        first, *others = [each for each in users if not each.id_data.hide_render] or users[:1]
        for other in others:
            if _motion_of(other, output.identifier) != _motion_of(first, output.identifier):
                raise InputError(
                    f"'{first.id_data.name}' and '{other.id_data.name}' differ in '{output.name}', and one material "
                    "cannot follow both. Give one its own copy of the material."
                )
        path = compat.modifier_input_path(first, output.identifier)
        return self._variable(Variable(path, scratch.evaluated(first.id_data)), part)

    def _variable(self, variable: Variable, part: int) -> str:
        """Adds a driver variable for a property unless it has one, and returns the variable's name."""
        path, block = variable
        assert block is not None
        self.may_move |= path in curves.animation_of(block)
        if hasattr(block.path_resolve(path), "__len__"):
            variable = Variable(f"{path}[{part}]", block)
        name = next((name for name, known in self.variables.items() if known == variable), f"v{len(self.variables)}")
        self.variables[name] = variable
        return name

    def _unknown_node(self, node: Node) -> str:
        """Returns the guess as an expression, or raises if there is none."""
        if self._guess is not None:
            return repr(self._guess)
        raise InputError(
            f"'{self._socket.name}' is linked to '{node.label or node.name}', so it has no one value to read. "
            "Unlink it, or feed it from Value and Math nodes."
        )


def _may_enter(output: Socket, end: Node) -> bool:
    """Tells whether to follow a group's output inside. In our own groups, only an input that is passed on is read."""
    source = next((source_of(each) for each in end.inputs if each.identifier == output.identifier), None)
    return not end.id_data.get(tags.KEY) or bool(source and source.node.type == "GROUP_INPUT")


def _motion_of(modifier: Modifier, identifier: str) -> object:
    """Returns the keyframes and drivers of a modifier's input as plain data, or its value if it has none."""
    path, obj = compat.modifier_input_path(modifier, identifier), modifier.id_data
    return curves.animation_of(obj).get(path) or np.array(obj.path_resolve(path)).tolist()


def is_readable(socket: Socket) -> bool:
    """Tells whether the input has one value for all points: it is unlinked, or fed by nodes that `Uniform` knows."""
    try:
        return source_of(socket) is None or bool(Uniform(socket))
    except InputError:
        return False


def moves(socket: Socket) -> bool:
    """Tells whether the input's value may change from frame to frame, by its own animation or through its link."""
    return is_readable(socket) and Uniform(socket).may_move if source_of(socket) else curves.is_animated(socket)
