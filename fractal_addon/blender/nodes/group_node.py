"""One of our group nodes. Its sockets hold the values, and its group says which options are set."""

import json
import math
from collections.abc import Collection, Mapping
from typing import Any

import bpy

from ...backends.nodes import sockets
from ...backends.nodes.geometry import MOST_STEPS
from ...backends.nodes.limits import UNROLLED_LENGTHS, Load
from ...backends.nodes.parts import ALL_KINDS, SHAPES, iteration_limit, shader_load
from ...backends.nodes.still import Still
from ...errors import InputError
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Color, Exponent, Input, Pair, Triple
from ...surface.transforms import Transforms, owner_of
from .. import compat, tags
from ..bpy_types import Items, Node, Socket, Tree
from ..data import curves, scratch, uniforms
from ..data.links import source_of
from ..tags import Stored
from . import descriptions, digits, images, rebinding, trees, working_space
from .descriptions import Description, description_of

WIDTH = 200


class GroupNode:
    """Wraps a node that uses one of our groups. Parameters go by their names in recipes."""

    # The number of iterations to unroll on Blender 4. The group may hold fewer while a costly option is set.
    wanted_length = Stored[int | None](None)
    slider_defaults = Stored[dict[str, str]]({})  # what the typed formula last gave each of its sliders

    def __init__(self, node: Node) -> None:
        self.node = self.state_node = node

    @classmethod
    def of(cls, node: Node | None) -> "GroupNode | None":
        """Wraps the node, or returns None if it does not use one of our groups."""
        return cls(node) if node and description_of(getattr(node, "node_tree", None)) else None

    @classmethod
    def add(cls, tree: Tree, kind: str, values: Mapping[str, Any]) -> "GroupNode":
        added = cls(tree.nodes.new(tree.bl_idname.replace("Tree", "Group")))
        tags.STATE.update(added.node, format=tags.FORMAT)
        added.become(kind, dict(values))
        added.node.width, added.node.select = WIDTH, False
        return added

    @property
    def description(self) -> Description:
        found = description_of(self.node.node_tree)
        assert found is not None
        return found

    @property
    def kind_name(self) -> str:
        return self.description.kind_name

    @property
    def kind(self) -> type[Configurable]:
        return ALL_KINDS[self.kind_name]

    @property
    def definition(self) -> Any:
        """The pattern, mapping or other part, with the group's options."""
        return self.description.definition

    @property
    def options(self) -> dict[str, Any]:
        return self.definition.options

    @property
    def inputs(self) -> dict[str, Input[Any]]:
        """The parameters that have sockets. An older group lacks later ones, which then have their defaults."""
        return self.description.parameters

    @property
    def input_names(self) -> Collection[str]:
        """The names of all its inputs, including those that are no parameter, such as Vector and Time."""
        return self.description.inputs.keys()

    @property
    def output_names(self) -> Collection[str]:
        return self.description.outputs.keys()

    @property
    def exact_inputs(self) -> list[str]:
        """The inputs that are points of the complex plane, and keep every digit."""
        return [name for name, each in self.inputs.items() if isinstance(each, Pair) and each.is_complex]

    @property
    def fractional_inputs(self) -> set[str]:
        """The exponents that the group reads from their sockets. A whole-number exponent is built into the group."""
        return {name for name in self.inputs if self.options.get(name) == Exponent.FRACTIONAL}

    @property
    def animated_inputs(self) -> set[str]:
        """The inputs that have keyframes or drivers of their own."""
        return {name for name in self.inputs if curves.is_animated(self.socket(name))}

    @property
    def moving_inputs(self) -> set[str]:
        """The inputs whose values may change from frame to frame, through a link too."""
        return {name for name in self.inputs if uniforms.moves(self.socket(name))}

    @property
    def taken_inputs(self) -> set[str]:
        """The inputs that are animated or linked, so that setting them would have no lasting effect."""
        return {name for name in self.inputs if curves.is_taken(self.socket(name))}

    @property
    def is_geometry(self) -> bool:
        return self.node.id_data.bl_idname == trees.GEOMETRY_TREE

    @property
    def is_self_contained(self) -> bool:
        """Whether it is a pattern that holds its own palette and transforms, as one from Add > Fractal does."""
        return sockets.is_self_contained(self.definition)

    @property
    def most_iterations(self) -> int | None:
        """The most iterations that the live group draws; None if it has no limit."""
        if self.is_geometry:
            return MOST_STEPS
        if self.description.is_scripted:
            return None
        return self.description.unrolled or iteration_limit(self.definition, compat.HAS_ZONES)

    @property
    def offered_lengths(self) -> list[int]:
        """The numbers of steps to which Blender 4 can unroll the loop."""
        return [each for each in UNROLLED_LENGTHS if each <= (iteration_limit(self.definition, False) or 0)]

    @property
    def load(self) -> Load:
        """How many nodes and bytes of a Blender 4 shader it takes when it is live."""
        description = self.description
        return Load() if description.is_scripted else shader_load(self.definition, description.unrolled)

    def socket(self, name: str) -> Socket:
        """Returns the socket that holds a value. That may be on the node of a solid's shape or of shared transforms."""
        if (shape := self.shape_node) and name in shape.inputs:
            return shape.own_socket(name)
        socket = self.own_socket(name)
        source = source_of(socket) if socket.is_linked and owner_of(name) else None
        holder = GroupNode.of(source and source.node)
        if holder and holder.kind is Transforms and name in holder.inputs and holder.output(name) == source:
            return holder.own_socket(name)
        return socket

    def own_socket(self, name: str) -> Socket:
        """Returns the input on this very node, even if `socket` finds the value on another."""
        return self._named_socket(self.node.inputs, self.description.inputs, name)

    def output(self, name: str) -> Socket:
        return self._named_socket(self.node.outputs, self.description.outputs, name)

    def exact_point(self, name: str) -> digits.ExactPoint:
        return digits.ExactPoint(self.socket(name), name)

    def number(self, name: str) -> Any:
        """Returns an input's raw value, through any link. Raises InputError if that may vary from point to point."""
        socket = self.socket(name)
        return uniforms.Uniform(socket).value if source_of(socket) else socket.default_value

    def value(self, name: str, frame: float | None = None) -> Any:
        """Returns a parameter's value in a recipe's units and limits: now, or from its own keyframes at `frame`."""
        parameter, socket = self.inputs[name], self.socket(name)
        if isinstance(parameter, Exponent) and self.options[name] != Exponent.FRACTIONAL:
            return self.options[name]
        low, high = parameter.limits

        def clamped(number: Any) -> Any:
            if isinstance(number, bool) or math.isnan(number):
                return number
            return min(max(digits.shortest(number) if isinstance(number, float) else number, low), high)

        is_linked = source_of(socket) is not None
        at = None if is_linked or frame is None or not curves.curves_of(socket) else frame
        raw = self.number(name) if at is None else curves.value_at(socket, at)
        if isinstance(parameter, Color):
            return [clamped(float(part)) for part in working_space.to_rec709(raw[:3])]
        if name in self.exact_inputs and not is_linked:
            point = self.exact_point(name)
            raw = (point.now(scratch.current_scene().frame_current_final) if at is None else point.at(at)) or raw
        if isinstance(parameter, Pair | Triple):
            return [clamped(part) for part in raw[: 2 if isinstance(parameter, Pair) else 3]]
        if isinstance(parameter, Angle):
            return min(max(digits.shortest_degrees(raw), low), high)
        return clamped(parameter.from_graph(raw))

    def is_zero(self, name: str) -> bool:
        """Tells whether an input is 0, and neither keyed, driven nor linked. One that the group lacks counts as 0."""
        return name not in self.inputs or not (self.socket(name).default_value or curves.is_taken(self.socket(name)))

    def graph_values(self, without: Collection[str] = ()) -> dict[str, Any]:
        """Returns the inputs as the graph takes them, by symbol. One that an older group lacks has its default."""
        present, defaults = self.inputs, self.definition.default_values
        return {
            each.symbol: self.graph_value(name) if name in present else each.to_graph(defaults[name])
            for name, each in self.definition.inputs.items()
            if name not in without
        }

    def graph_value(self, name: str) -> Any:
        """Returns a parameter's value as the graph takes it: a pair is a complex number, and an angle is in radians."""
        parameter = self.inputs[name]
        return parameter.to_graph(parameter.parse(self.value(name)))

    def set_values(self, **values: Any) -> None:
        if not values.keys() <= self.inputs.keys():  # An older group lacks the socket.
            self.upgrade()
        for name, raw in values.items():
            parameter = self.inputs[name]
            value = parameter.parse(raw)
            shown = working_space.from_rec709(value) if isinstance(parameter, Color) else value
            for socket in {self.socket(name), *[self.own_socket(name)] * bool(self.shape_node)}:
                socket.default_value = sockets.socket_value(parameter, shown)
            if name in self.exact_inputs:
                self.exact_point(name).store(value, bpy.context.scene.frame_current_final)

    def set_options(self, **changes: Any) -> None:
        options = self.kind.of(self.options | changes).options
        if options != self.options:
            self._switch_group(self.kind_name, options)

    def become(self, kind: str, values: dict[str, Any], kept: Collection[str] = ()) -> None:
        """Changes the node to a part of this kind with these values, and defaults for the rest.

        Inputs that are animated or linked stay as they are, and so do those in `kept`.
        """
        if sockets.ITERATIONS in values:
            self.wanted_length = _unrolled_length_for(values[sockets.ITERATIONS])
        self._switch_group(kind, ALL_KINDS[kind].of(values).options)
        values, taken = self.definition.default_values | values, self.taken_inputs
        # A whole power is built in, and would ignore keyframes.
        self.set_options(**{name: Exponent.FRACTIONAL for name in taken if isinstance(self.inputs[name], Exponent)})
        self.set_values(**{name: values[name] for name in self.inputs if name not in kept and name not in taken})

    def set_iterations(self, count: int) -> None:
        """Sets the iterations. On Blender 4, the group grows to hold them if it can."""
        self.set_values(iterations=count)
        if 0 < self.description.unrolled < count <= max(self.offered_lengths, default=0):
            self.set_unrolled(_unrolled_length_for(count))

    def set_unrolled(self, length: int) -> None:
        self.wanted_length = length
        self._switch_group(self.kind_name, self.options)

    def set_scripted(self) -> None:
        """Switches to a group that is one OSL script."""
        self._switch_group(self.kind_name, self.options, scripted=True)

    def upgrade(self) -> None:
        """Switches to a current group, if the node's older one lacks some sockets."""
        if list(self.input_names) != list(sockets.inputs_of(self.definition)):
            self._switch_group(self.kind_name, self.options)

    def rebuild(self) -> None:
        """Swaps a group that an earlier release built for today's. One that may hold the user's edits is kept."""
        earlier = self.node.node_tree
        self._switch_group(self.kind_name, self.options)
        if earlier != self.node.node_tree and earlier.is_editable and trees.is_edited(earlier):
            earlier.use_fake_user = True

    def show_still(self, still: Still) -> Tree:
        """Switches to a new group that reads baked images in place of computing the pattern, and returns it."""
        self._switch_group(self.kind_name, self.options, still=still)
        return self.node.node_tree

    def show_live(self) -> None:
        """Switches to the live group, if the node's group is baked or was built for another working colour space."""
        if self.description.is_baked or self.description.working not in (None, json.dumps(working_space.matrix())):
            self._switch_group(self.kind_name, self.options)

    def show_group(self, tree: Tree) -> None:
        """Switches to the group `tree`. Values, keyframes, drivers and links stay with sockets of the same names."""
        earlier, shape = self.node.node_tree, self.shape_node
        if earlier is None or _layout(earlier) == _layout(tree):
            self.node.node_tree = tree
        else:
            self.set_shape_tree(None)
            rebinding.swap(self.node, tree, self._sockets_by_name)
        if shape:
            shape._switch_group(f"{self.kind_name}_shape", self.options)
            self.set_shape_tree(shape.node.id_data)
        _discard_if_unused(earlier)

    def pointer(self, role: str) -> Tree | None:
        """Returns a tree that the node refers to: its solid's Geometry Nodes ("shape"), or its baked "sequence"."""
        return self.node.get(tags.GROUPS, {}).get(role)

    def set_pointer(self, role: str, tree: Tree | None) -> None:
        earlier, pointers = self.pointer(role), {**self.node.get(tags.GROUPS, {}), role: tree}
        self.node[tags.GROUPS] = {name: each for name, each in pointers.items() if each}
        _discard_if_unused(earlier)

    @property
    def shape_node(self) -> "GroupNode | None":
        """The node in Geometry Nodes that makes a live solid's shape. It holds the values that the two share.

        Drivers copy those here. The other way round, every change of colour would make the mesh again.
        """
        return self.shape_in(self.pointer("shape"))

    @classmethod
    def shape_in(cls, tree: Tree | None) -> "GroupNode | None":
        groups = map(cls.of, tree.nodes if tree else ())
        return next((group for group in groups if group and group.kind_name in SHAPES), None)

    def set_shape_tree(self, tree: Tree | None) -> None:
        """Drives the shared inputs from the shape in this Geometry Nodes tree. None leaves them at their values."""
        if shape := self.shape_node:
            for name in shape.inputs.keys() & self.input_names:
                self.own_socket(name).driver_remove(curves.VALUE)
                is_readable = uniforms.is_readable(shape.socket(name))
                self.own_socket(name).default_value = (
                    shape.number(name) if is_readable else shape.socket(name).default_value
                )
        if shape or tree:
            self.set_pointer("shape", tree)
        self.follow_shape()

    def follow_shape(self) -> None:
        """Drives each shared input by the shape's own socket, or by the nodes that are linked to that.

        An input whose driver the user has replaced by keyframes is left alone.
        """
        shape = self.shape_node
        for name in shape.inputs.keys() & self.input_names if shape else ():
            follower, is_driven = self.own_socket(name), curves.drivers_of(self.own_socket(name))
            if uniforms.is_readable(shape.socket(name)) and (is_driven or not curves.curves_of(follower)):
                if not is_driven:
                    follower.default_value = shape.number(name)
                uniforms.Uniform(shape.socket(name)).drive(follower)

    def _named_socket(self, sockets: Items, identifiers: dict[str, str], name: str) -> Socket:
        identifier = identifiers[name]
        socket = sockets.get(identifier) or next((each for each in sockets if each.identifier == identifier), None)
        if socket is None:
            raise InputError(f"The group '{self.node.node_tree.name}' has been edited, and lacks '{name}'.")
        return socket

    def _sockets_by_name(self) -> tuple[dict[str, Socket], dict[str, Socket]]:
        inputs, outputs = ({each.identifier: each for each in side} for side in (self.node.inputs, self.node.outputs))
        return (
            {name: inputs[each] for name, each in self.description.inputs.items() if each in inputs},
            {name: outputs[each] for name, each in self.description.outputs.items() if each in outputs},
        )

    def _switch_group(
        self, kind: str, options: Mapping[str, Any], scripted: bool = False, still: Still | None = None
    ) -> None:
        """Finds or builds the group for this kind and these options, and gives it to the node."""
        scripted = scripted or bool(self.node.node_tree and self.description.is_scripted)
        has_loops = compat.HAS_ZONES or scripted or self.is_geometry
        most = None if has_loops else iteration_limit(ALL_KINDS[kind].of(options), False)
        unrolled = min(most, self.wanted_length or most) if most else 0
        tree = descriptions.group_for(kind, options, self.node.id_data.bl_idname, unrolled, scripted, still)
        if tree != self.node.node_tree:
            self.show_group(tree)
        self._follow_new_defaults()

    def _follow_new_defaults(self) -> None:
        """Resets each slider whose default an edit of the formula has changed. The others keep their values."""
        defaults, known = self.definition.added(), self.slider_defaults
        for name, parameter in defaults.items():
            if known.get(name, repr(parameter.default)) != repr(parameter.default):
                self.set_values(**{name: parameter.default})
        self.slider_defaults = known | {name: repr(parameter.default) for name, parameter in defaults.items()}


def _unrolled_length_for(iterations: int) -> int:
    return next((length for length in UNROLLED_LENGTHS if length >= iterations), UNROLLED_LENGTHS[-1])


def _layout(tree: Tree) -> object:
    """Returns plain data that is equal for two groups if Blender can swap one for the other by itself."""
    stored = tags.DESCRIPTION.read(tree)
    return stored["inputs"], stored["outputs"], [item.identifier for item in trees.interface_of(tree, "INPUT")]


def _discard_if_unused(tree: Tree | None) -> None:
    """Removes a baked group that nothing shows any more, with its images."""
    description = description_of(tree)
    if tree and description and description.is_baked and not tree.users and tree.is_editable:
        shown = [node.image for node in tree.nodes if getattr(node, "image", None)]
        bpy.data.node_groups.remove(tree)
        for image in shown:
            images.remove_if_unused(image)
