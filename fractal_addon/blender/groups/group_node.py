"""One of our group nodes. Its sockets hold the values, and its group says which options are set."""

import dataclasses
import functools
import json
import math
import uuid
from collections.abc import Collection
from collections.abc import Mapping as ByName
from typing import Any

import bpy

from ...backends.nodes import groups, sockets
from ...backends.nodes.geometry import MOST_STEPS, plan_geometry
from ...backends.nodes.limits import UNROLLED_LENGTHS, Load, load
from ...backends.nodes.plan import TreePlan
from ...backends.nodes.still import Still, plan_still
from ...errors import InputError
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Color, Exponent, Input, Pair, Triple
from ...patterns import PATTERNS, Pattern
from ...patterns.solid.fractals import SOLID_FRACTALS
from ...surface.blend_modes import Blending
from ...surface.finishes import Shading, SurfaceOverlay, VolumeShading, WorldOverlay, WorldShading
from ...surface.mappings import Mapping, VolumeMapping, WorldMapping
from ...surface.transforms import Transforms, owner_of
from ...surface.unlit import UnlitOverlay, UnlitShading
from .. import compat
from ..animation import drivers
from ..animation.curves import curves_of
from . import digits, images, rebinding, upgrades, working_space
from .trees import GEOMETRY_TREE, group_for, is_edited

KINDS: dict[str, type[Configurable]] = {
    "mapping": Mapping,
    "world_mapping": WorldMapping,
    "volume_mapping": VolumeMapping,
    "transforms": Transforms,
    "blend": Blending,
    "shading": Shading,
    "world_shading": WorldShading,
    "volume_shading": VolumeShading,
    "overlay": SurfaceOverlay,
    "world_overlay": WorldOverlay,
    "unlit_shading": UnlitShading,
    "unlit_overlay": UnlitOverlay,
    **PATTERNS,
}
_SHAPES = {f"{each.name}_shape": each.shape_kind() for each in SOLID_FRACTALS}
_ALL_KINDS = KINDS | _SHAPES

_DESCRIPTION = "fractal"  # on the group: its format version, kind, options and sockets, and how it is built, as JSON
_WANTED_LENGTH = "fractal_length"  # on the node, as a costly option may hold the group's length below it for a while
_ADDED_DEFAULTS = "fractal_defaults"  # on the node: those of its sliders, as JSON
_TWIN = "fractal_twin"  # on a pattern's node: the Geometry Nodes that make its shape
_WIDTH = 200


class GroupNode:
    def __init__(self, node: Any) -> None:
        self.node = node

    @classmethod
    def of(cls, node: Any) -> "GroupNode | None":
        tree = getattr(node, "node_tree", None)
        if tree is None or _DESCRIPTION not in tree:
            return None
        description = upgrades.described(tree[_DESCRIPTION])
        return cls(node) if description["kind"] in _ALL_KINDS and upgrades.is_readable(description) else None

    @classmethod
    def add(cls, tree: Any, kind: str, values: ByName[str, Any]) -> "GroupNode":
        added = cls(tree.nodes.new(tree.bl_idname.replace("Tree", "Group")))
        added.become(kind, dict(values))
        added.node.width, added.node.select = _WIDTH, False
        return added

    @property
    def _description(self) -> dict[str, Any]:
        return upgrades.described(self.node.node_tree[_DESCRIPTION])

    @property
    def kind_name(self) -> str:
        return self._description["kind"]

    @property
    def kind(self) -> type[Configurable]:
        return _ALL_KINDS[self.kind_name]

    @property
    def subject(self) -> Any:
        """The pattern, mapping or other part, with the group's options."""
        return _subject(self.node.node_tree[_DESCRIPTION])

    @property
    def input_names(self) -> list[str]:
        return self._description["inputs"]

    @property
    def output_names(self) -> list[str]:
        return self._description["outputs"]

    @property
    def inputs(self) -> dict[str, Input[Any]]:
        """The parameters that have sockets. An older group lacks later ones, which then have their defaults."""
        names = self.input_names
        return {name: each for name, each in self.subject.inputs.items() if name in names}

    @property
    def options(self) -> dict[str, Any]:
        return self.subject.options

    @property
    def is_geometry(self) -> bool:
        return self.node.id_data.bl_idname == GEOMETRY_TREE

    @property
    def twin(self) -> "GroupNode | None":
        """The node that makes a live solid's shape. It holds the values that the two share, and drives them here.

        The other way round, every change of colour would make the mesh again.
        """
        return self.shape_in(self.node.get(_TWIN))

    @classmethod
    def shape_in(cls, tree: Any) -> "GroupNode | None":
        groups = map(cls.of, tree.nodes if tree else ())
        return next((group for group in groups if group and group.kind_name in _SHAPES), None)

    def set_twin(self, tree: Any) -> None:
        """With None, it keeps the values that it has now."""
        shared = (twin := self.twin) and twin.raw_values
        for name, value in shared.items() if shared else ():
            if name in self.input_names:
                self.own_socket(name).driver_remove("default_value")
                self.own_socket(name).default_value = value
        self.node.pop(_TWIN, None)
        if twin := self.shape_in(tree):
            self.node[_TWIN] = tree
            for name, value in twin.raw_values.items():
                self.own_socket(name).default_value = value
                drivers.follow(self.own_socket(name), twin.own_socket(name))

    @property
    def unrolled(self) -> int:
        """How many steps the group holds; 0 if it has a real loop or none."""
        return self._description["unrolled"]

    @property
    def is_scripted(self) -> bool:
        return self._description["scripted"]

    @property
    def still(self) -> tuple[str, int] | None:
        """The signature and the side of the still that it shows in place of its loop."""
        return self._description.get("still")

    @property
    def raw_values(self) -> dict[str, Any]:
        """What its parameters' sockets hold. It is quick to read."""
        held = {name: self.socket(name).default_value for name in self.inputs}
        return {name: value if isinstance(value, int | float) else value[:] for name, value in held.items()}

    @property
    def exact_inputs(self) -> list[str]:
        """The points of the plane, which keep every digit."""
        return [name for name, each in self.inputs.items() if isinstance(each, Pair) and each.is_complex]

    @property
    def most_iterations(self) -> int | None:
        """The most that the group draws, if it has a limit."""
        if self.is_geometry:
            return MOST_STEPS
        return None if self.is_scripted else self.unrolled or _limit(self.subject, compat.HAS_ZONES)

    @property
    def offered_lengths(self) -> list[int]:
        most = _limit(self.subject, False) or 0
        return [length for length in UNROLLED_LENGTHS if length <= most]

    @property
    def load(self) -> Load:
        """What it takes of a shader when it is live, on Blender 4."""
        return Load() if self.is_scripted else _load(self.subject, self.unrolled)

    def set_options(self, **changes: Any) -> None:
        options = self.kind.of(self.options | changes).options
        if options != self.options:
            self._show(self.kind_name, options, self.is_scripted)

    def become(self, kind: str, values: dict[str, Any], kept: Collection[str] = ()) -> None:
        """Takes these values and no others, but for the inputs that are `kept`."""
        self._make_room_for(values)
        is_scripted = self.is_scripted if self.node.node_tree else False
        self._show(kind, _ALL_KINDS[kind].of(values).options, is_scripted)
        values = self.subject.default_values | values
        self.set_values(**{name: values[name] for name in self.inputs if name not in kept})

    def upgrade(self) -> None:
        """Gives an older group the sockets that it lacks."""
        if self.input_names != list(sockets.inputs_of(self.subject)):
            self._show_anew()

    def rebuild(self) -> None:
        """Swaps a group that an earlier release built for today's. One that may hold the user's edits is kept."""
        earlier = self.node.node_tree
        self._show_anew()
        if earlier != self.node.node_tree and earlier.is_editable and is_edited(earlier):
            earlier.use_fake_user = True

    def set_unrolled(self, length: int) -> None:
        self.node[_WANTED_LENGTH] = length
        self._show_anew()

    def set_scripted(self) -> None:
        self._show(self.kind_name, self.options, scripted=True)

    def set_iterations(self, count: int) -> None:
        """On Blender 4, the group grows to hold them if it can."""
        self.set_values(iterations=count)
        if self.unrolled and self.unrolled < count <= max(self.offered_lengths):
            self._make_room_for({sockets.ITERATIONS: count})
            self._show_anew()

    def show_still(self, still: Still, signature: str, side: int) -> None:
        self._show(self.kind_name, self.options, self.is_scripted, still, (signature, side))

    def show_live(self) -> None:
        """In the file's working space, which may have changed."""
        working = json.dumps(working_space.matrix())
        if self.still or self._description.get("working", working) != working:
            self._show_anew()

    def set_values(self, **values: Any) -> None:
        if not values.keys() <= self.inputs.keys():  # an older group lacks the socket
            self.upgrade()
        for name, raw in values.items():
            parameter = self.inputs[name]
            value = parameter.parse(raw)
            shown = working_space.from_rec709(value) if isinstance(parameter, Color) else value
            for socket in {self.socket(name), *[self.own_socket(name)] * bool(self.twin)}:
                socket.default_value = sockets.socket_value(parameter, shown)
            if name in self.exact_inputs:
                digits.hold(self.node, name, value, bpy.context.scene.frame_current_final)

    def socket(self, name: str) -> Any:
        """The one that holds a value. A transform's is on the node that layers share."""
        if (twin := self.twin) and name in twin.subject.inputs:
            return twin.own_socket(name)
        socket = self.own_socket(name)
        source = source_of(socket) if socket.is_linked and owner_of(name) else None
        holder = source and GroupNode.of(source.node)
        is_held = holder and holder.kind is Transforms and name in holder.inputs and holder.output(name) == source
        return holder.own_socket(name) if holder and is_held else socket

    def own_socket(self, name: str) -> Any:
        index = self.input_names.index(name)
        if index >= len(self.node.inputs):
            raise InputError(f"The group '{self.node.node_tree.name}' has been edited, and lacks '{name}'.")
        return self.node.inputs[index]

    def output(self, name: str) -> Any:
        return self.node.outputs[self.output_names.index(name)]

    def number(self, name: str) -> Any:
        """What a socket holds, if that is what the group draws."""
        socket = self.socket(name)
        if source_of(socket) is not None:
            raise InputError(f"'{socket.name}' is linked to another node, so it has no value to read. Unlink it first.")
        return socket.default_value

    def value(self, name: str, frame: float | None = None) -> Any:
        """For a recipe, and held to its limits as the group holds it: now, or by its keys at a frame."""
        parameter: Input[Any] = self.inputs[name]
        if isinstance(parameter, Exponent) and self.options[name] != Exponent.FRACTIONAL:
            return self.options[name]
        low, high = parameter.limits

        def held(number: Any) -> Any:
            if isinstance(number, bool) or math.isnan(number):
                return number
            return min(max(digits.shortest(number) if isinstance(number, float) else number, low), high)

        socket, raw = self.socket(name), self.number(name)
        is_keyed = frame is not None and bool(curves_of(socket))
        if is_keyed:
            raw = _evaluated(socket, frame)
        if isinstance(parameter, Color):
            return [held(float(part)) for part in working_space.to_rec709(raw[:3])]
        if name in self.exact_inputs:
            exact = (
                digits.value_at(self.node, name, socket, frame or 0)
                if is_keyed
                else digits.value(self.node, name, socket, bpy.context.scene.frame_current_final)
            )
            raw = exact or raw
        if isinstance(parameter, Pair | Triple):
            return [held(part) for part in raw[: 2 if isinstance(parameter, Pair) else 3]]
        if isinstance(parameter, Angle):
            return min(max(digits.shortest_degrees(raw), low), high)
        return held(parameter.from_graph(raw))

    def graph_value(self, name: str) -> Any:
        """The same as the graph takes it: a pair is a complex number, and an angle is in radians."""
        parameter = self.inputs[name]
        return parameter.to_graph(parameter.parse(self.value(name)))

    def _make_room_for(self, values: dict[str, Any]) -> None:
        if sockets.ITERATIONS in values:
            enough = (length for length in UNROLLED_LENGTHS if length >= values[sockets.ITERATIONS])
            self.node[_WANTED_LENGTH] = next(enough, UNROLLED_LENGTHS[-1])

    def _show_anew(self) -> None:
        """Live, with the options that it has."""
        self._show(self.kind_name, self.options, self.is_scripted)

    def _show(
        self, kind: str, options: dict[str, Any], scripted: bool, still: Still | None = None, label: Any = None
    ) -> None:
        """Swaps the group. Values, keys, drivers and links stay with the sockets of the same names."""
        subject, name = _ALL_KINDS[kind].of(options), f"Fractal {_ALL_KINDS[kind].title}"
        most = None if compat.HAS_ZONES or scripted or self.is_geometry else _limit(subject, False)
        unrolled = min(most, self.node.get(_WANTED_LENGTH, most)) if most else 0
        working = working_space.matrix()
        description = {"version": upgrades.VERSION, "kind": kind, "options": options}
        description |= {
            "inputs": list(sockets.inputs_of(subject)),
            "outputs": list(sockets.outputs_of(subject, self.is_geometry)),
        }
        description |= {"unrolled": unrolled, "scripted": scripted, "working": json.dumps(working)}
        plan = _plan(subject, unrolled, most == 0, scripted, working, self.is_geometry)
        if still:
            assert isinstance(subject, Pattern)
            # Its images are told apart only by names, which can be used again.
            plan = dataclasses.replace(plan_still(subject, plan, still, working), name=uuid.uuid4().hex)
            description["still"] = label
        tree = group_for(plan, f".{name} Still" if still else name, self.node.id_data.bl_idname)
        tree[_DESCRIPTION] = json.dumps(description)
        earlier = self.node.node_tree if self.node.node_tree and self.still else None
        if self.node.node_tree is None:
            self.node.node_tree = tree
        elif self.node.node_tree != tree:
            self._swap(tree)
        self._follow_new_defaults()
        if earlier and not earlier.users and earlier.is_editable:
            layers = [node.image for node in earlier.nodes if getattr(node, "image", None)]
            bpy.data.node_groups.remove(earlier)
            for image in layers:
                images.retire(image)

    def _swap(self, tree: Any) -> None:
        twin, description = self.twin, upgrades.described(tree[_DESCRIPTION])
        if twin:
            self.set_twin(None)
        rebinding.swap(self.node, tree, self._description, description)
        if twin:
            shape = f"{self.kind_name}_shape"
            twin._show(shape, _SHAPES[shape].of(self.options).options, scripted=False)
            self.set_twin(twin.node.id_data)

    def _follow_new_defaults(self) -> None:
        """A slider keeps its value through an edit of the formula, unless that gives it another default."""
        known = json.loads(self.node.get(_ADDED_DEFAULTS, "{}"))
        for name, parameter in self.subject.added().items():
            if known.setdefault(name, repr(parameter.default)) != repr(parameter.default):
                self.set_values(**{name: parameter.default})
                known[name] = repr(parameter.default)
        if known:
            self.node[_ADDED_DEFAULTS] = json.dumps(known)


def _evaluated(socket: Any, frame: Any) -> Any:
    """What the socket's keys would give it."""
    found, now = {curve.array_index: curve.evaluate(frame) for curve in curves_of(socket)}, socket.default_value
    if isinstance(now, int | float):
        return type(now)(found[0])
    return [found.get(part, value) for part, value in enumerate(now)]


def source_of(socket: Any) -> Any:
    """The output that feeds an input, looking through reroutes; None if there is none."""
    links = [link for link in socket.links if not link.is_muted] if socket.is_linked else []
    if not links:
        return None
    node = links[0].from_node
    return source_of(node.inputs[0]) if node.type == "REROUTE" else links[0].from_socket


@functools.lru_cache(256)
def _subject(stored: str) -> Configurable:
    description = upgrades.described(stored)
    return _ALL_KINDS[description["kind"]].of(description["options"])


def _limit(subject: Configurable, zones: bool) -> int | None:
    return groups.iteration_limit(subject, zones) if isinstance(subject, Pattern) else None


@functools.lru_cache(256)
def _load(subject: Configurable, unrolled: int) -> Load:
    return load(_plan(subject, unrolled, _limit(subject, False) == 0, False, None))


@functools.lru_cache(256)
def _plan(
    subject: Configurable,
    unrolled: int,
    is_too_large: bool,
    scripted: bool,
    working: groups.Matrix | None,
    is_geometry: bool = False,
) -> TreePlan:
    plan = (
        plan_geometry(subject, working)
        if is_geometry
        else groups.plan_group(subject, unrolled, scripted, working, is_too_large)
    )
    # Two sets of options may give the same nodes, and each needs a group to record it.
    return dataclasses.replace(plan, name=f"{plan.name} {subject.options} {unrolled} {working}")
