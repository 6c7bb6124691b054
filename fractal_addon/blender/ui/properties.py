"""What the panels edit besides sockets. Options store nothing here: they read and swap the node's group."""

import contextlib
import json
import sys
from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty

from ...backends.nodes.limits import UNROLLED_LENGTHS
from ...baker import finish
from ...errors import InputError
from ...parameters.kinds import Choice, Exponent, Parameter, Switch, WholeOption
from ...patterns import PATTERNS
from ...patterns.escape.rules import FormulaText
from .. import library
from ..bake import sequences, showing, solid_meshes
from ..groups.group_node import KINDS, GroupNode
from ..material import layers, options, overlays, reading, transforms
from ..material.look import LOOK, OWN_TRANSFORMS, Look, owners, tree_of
from ..operators.baking import BakeSettings
from ..operators.base import active_look
from ..operators.exporting import ExportSettings
from ..operators.meshing import MeshSettings

_MISTAKE = "fractal_mistake"  # on a pattern's node


def option_property(kind: str, name: str) -> str:
    """Its name on a group node."""
    return f"fractal_{kind}_{name}"


def _look_of(node: Any) -> Look | None:
    """At the node's own layer, if it can be edited."""
    layers_there = Look.all_in(next((owner for owner in owners() if tree_of(owner) == node.id_data), None))
    same_look = (each for each in layers_there if each.key == node.get(LOOK, 0))
    look = next((each for each in layers_there if node in each.own_nodes), None) or next(same_look, None)
    return None if look is None or look.lock else look


def _edit(node: Any, edit: Callable[[Look], None]) -> None:
    if look := _look_of(node):
        was_live = not look.shows_baked
        had_still, shown = any(each.pattern.still for each in look.layers), len(layers.showing(look))
        edit(look)
        is_revealed = len(layers.showing(look)) > shown and any(map(reading.outruns_float32, look.layers))
        needs_bake = (
            had_still
            or bool(solid_meshes.stand_ins(look))
            or is_revealed
            or any(map(showing.cannot_be_live, Look.all_in(look.owner)))
        )
        if was_live and bpy.app.background and needs_bake:
            finish(showing.update(look))  # as there is no watcher


def _change(node: Any, name: str, value: Any) -> None:
    if not GroupNode(node).is_geometry:
        _edit(node, lambda look: options.change(look, GroupNode(node), name, value))
    elif node.id_data.is_editable:
        GroupNode(node).set_options(**{name: value})


def mistake_in(node: Any) -> tuple[str, str] | None:
    """What was last typed as its formula, and why that was refused."""
    typed, cause, instead = json.loads(node.get(_MISTAKE, "[null, null, null]"))
    return (typed, cause) if instead == GroupNode(node).options.get("formula", "") else None


def _formula(option: FormulaText) -> Any:
    """A mistake stays in the field to be mended, while the material keeps its last good formula."""

    def read(node: Any) -> str:
        group = GroupNode.of(node)
        if group is None or "formula" not in group.options:
            return option.default
        return (mistake_in(node) or (group.options["formula"],))[0]

    def write(node: Any, typed: str) -> None:
        node.pop(_MISTAKE, None)
        try:
            _change(node, option.name, option.parse(typed))
        except InputError as error:
            node[_MISTAKE] = json.dumps([typed, str(error), GroupNode(node).options["formula"]])
            if bpy.app.background:  # where no panel shows it
                print(f"Fractal: {error}", file=sys.stderr)

    return StringProperty(name=option.label, description=option.help, get=read, set=write, options=set())


def _sharing() -> Any:
    return BoolProperty(
        name="Shared by Layers",
        description="Use the same transforms as the other layers. Off, this layer has its own",
        get=lambda node: not node.get(OWN_TRANSFORMS),
        set=lambda node, is_shared: _edit(node, lambda look: transforms.set_shared(look, is_shared)),
        options=set(),
    )


def _overlay_eye() -> Any:
    return BoolProperty(
        name="Visible",
        description="Show the layer",
        get=lambda node: bool((look := _look_of(node)) is None or overlays.is_shown(look)),
        set=lambda node, is_shown: _edit(node, lambda look: overlays.set_shown(look, is_shown)),
        options=set(),
    )


def _browse(manager: Any, context: Any) -> None:
    """The gallery belongs to no file, so the operator must make its own undo step."""
    swap = bpy.ops.fractal.swap_preset  # type: ignore[attr-defined]
    if manager.fractal_swaps and active_look(context) and swap.poll():
        with contextlib.suppress(RuntimeError):  # it has reported why
            swap("INVOKE_DEFAULT", not bpy.app.background, preset=manager.fractal_preset)


def _kind() -> Any:
    """It is that of the chosen preset. Turning to another kind chooses its first, and swaps nothing."""

    def read(manager: Any) -> int:
        return list(library.items_by_kind()).index(library.kind_of(manager.fractal_preset))

    def write(_: Any, index: int) -> None:
        library.choose(bpy.context, list(library.items_by_kind().values())[index][0][0])

    return EnumProperty(name="Kind", items=lambda _, __: library.kind_items(), get=read, set=write)


def _thumbnail() -> Any:
    """The chosen preset, among those of its kind."""

    def offered(manager: Any, _: Any) -> list[Any]:
        return library.items_by_kind()[library.kind_of(manager.fractal_preset)]

    def read(manager: Any) -> int:
        return next((number for name, *_, number in library.preset_items() if name == manager.fractal_preset), 0)

    def write(manager: Any, number: int) -> None:
        manager.fractal_preset = library.preset_items()[number][0]

    return EnumProperty(name="Preset", items=offered, get=read, set=write)


def _options(option: Parameter[Any]) -> dict[str, Any]:
    """The properties that edit a parameter, if it is an option, by what they add to its name."""
    name = option.name

    def read(node: Any) -> Any:
        group = GroupNode.of(node)
        return group.options.get(name, option.default) if group else option.default

    def write(node: Any, value: Any) -> None:
        _change(node, name, value)

    shared: dict[str, Any] = {"name": option.label, "description": option.help, "options": set()}
    if isinstance(option, Choice):
        values = list(option.among)
        items = [
            (value, value if value.isupper() else value.replace("_", " ").title(), tip)
            for value, tip in option.among.items()
        ]
        return {
            "": EnumProperty(
                items=items,
                get=lambda node: values.index(read(node)),
                set=lambda node, at: write(node, values[at]),
                **shared,
            )
        }
    if isinstance(option, FormulaText):
        return {"": _formula(option)}
    if isinstance(option, Switch):
        return {"": BoolProperty(get=read, set=write, **shared)}
    if not isinstance(option, WholeOption | Exponent):
        return {}
    low, high = map(int, option.limits)
    found = {"": IntProperty(min=low, max=high, default=option.default, get=read, set=write, **shared)}
    if isinstance(option, Exponent):

        def free(node: Any, is_fractional: bool) -> None:
            value = GroupNode(node).value(name)
            GroupNode(node).set_values(**{name: value})
            write(node, Exponent.FRACTIONAL if is_fractional else round(value))

        found["_fractional"] = BoolProperty(
            name="Fractional",
            description="Allow any power, which can be keyed. It is slower",
            options=set(),
            get=lambda node: read(node) == Exponent.FRACTIONAL,
            set=free,
        )
    return found


# Blender keeps no reference to the strings of a dynamic enum, so these must outlive each call.
_LENGTHS = [(str(length), str(length), f"Hold {length} steps", length) for length in UNROLLED_LENGTHS]


def _unrolled() -> Any:
    def offered(node: Any, _: Any) -> list[Any]:
        group = GroupNode.of(node)
        return [item for item in _LENGTHS if group and item[-1] in group.offered_lengths]

    return EnumProperty(
        name="Iteration Limit",
        description="Blender 4 has no loops in shaders, so the material holds this many steps. More compile slowly",
        items=offered,
        get=lambda node: group.unrolled if (group := GroupNode.of(node)) else 0,
        set=lambda node, length: GroupNode(node).set_unrolled(length),
        options=set(),
    )


def _version(look_of: Callable[[Any], Look | None]) -> Any:
    def write(owner: Any, baked: int) -> None:
        if (look := look_of(owner)) and not look.lock:
            look.shows_baked = bool(baked)

    return EnumProperty(
        name="Show",
        description="Which version is shown. The other is kept",
        items=[("LIVE", "Live", "The animated pattern"), ("BAKED", "Baked", "The baked image, which renders faster")],
        get=lambda owner: int(bool((look := look_of(owner)) and look.shows_baked)),
        set=write,
        options=set(),
    )


class FRACTAL_PG_settings(BakeSettings, ExportSettings, MeshSettings, bpy.types.PropertyGroup):
    sequence_size: IntProperty(
        name="Deep Zoom Size",
        description=BakeSettings.SEQUENCE_SIZE_HELP,
        default=sequences.SIDE,
        min=16,
        soft_max=4096,
        subtype="PIXEL",
    )
    antialiasing: EnumProperty(
        name="Antialiasing",
        description="How many samples each pixel takes",
        items=[
            ("0", "Automatic", "As many as each part of the picture needs", 0),
            ("1", "Off", "One, at the pixel's center", 1),
            *((str(side), f"{side} × {side}", "So many everywhere", side) for side in range(2, 17)),
        ],
        get=lambda settings: min(max(settings.samples, 0), 16),
        set=lambda settings, side: setattr(settings, "samples", side),
        options=set(),
    )


def _properties() -> list[tuple[type, str, Any]]:
    types = bpy.types
    editors = [
        (owner, option_property(kind_name, name) + ending, definition)
        for kind_name, kind in KINDS.items()
        for owner in (types.ShaderNodeGroup, *[types.GeometryNodeGroup] * (kind_name in PATTERNS))
        for name, parameter in kind.declared().items()
        for ending, definition in _options(parameter).items()
    ]
    targets = [
        ("MATERIAL", "Material", "Edit the active object's material", "MATERIAL", 0),
        ("WORLD", "World", "Edit the scene's world", "WORLD", 1),
    ]
    return [
        *editors,
        (types.ShaderNodeGroup, "fractal_shows_overlay", _overlay_eye()),
        (types.ShaderNodeGroup, "fractal_show", _version(_look_of)),
        (types.ShaderNodeGroup, "fractal_shares_transforms", _sharing()),
        (types.ShaderNodeGroup, "fractal_unrolled", _unrolled()),
        *((owner, "fractal_show", _version(Look.of)) for owner in (types.Material, types.World)),
        *(
            (owner, "fractal", PointerProperty(type=FRACTAL_PG_settings))
            for owner in (types.Material, types.World, types.ShaderNodeTree)
        ),
        (types.Scene, "fractal_target", EnumProperty(name="Edit", items=targets, options=set())),
        (
            types.WindowManager,
            "fractal_preset",
            EnumProperty(name="Preset", items=lambda _, __: library.items_under_headings(), update=_browse),
        ),
        (types.WindowManager, "fractal_kind", _kind()),
        (types.WindowManager, "fractal_thumbnail", _thumbnail()),
        (
            types.WindowManager,
            "fractal_swaps",
            BoolProperty(
                name="Swap in Place", description="A click in the gallery changes the selected layer", default=True
            ),
        ),
    ]


def register() -> None:
    bpy.utils.register_class(FRACTAL_PG_settings)
    for owner, name, definition in _properties():
        setattr(owner, name, definition)


def unregister() -> None:
    for owner, name, _ in _properties():
        delattr(owner, name)
    bpy.utils.unregister_class(FRACTAL_PG_settings)
