"""The properties that the panels edit, other than sockets.

An option's property stores nothing. It reads the option from the node's group, and swaps the group to change it.
"""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import bpy
import numpy as np
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from ...backends.nodes.limits import UNROLLED_LENGTHS
from ...backends.nodes.parts import KINDS
from ...errors import InputError
from ...music.signals import BARS, BPM
from ...parameters.kinds import Choice, Date, Exponent, Parameter, Switch, WholeOption
from ...patterns import PATTERNS
from ...patterns.escape.rules import FormulaText
from ...search import swatches
from .. import library, migrate, tags
from ..animation import reactions
from ..bpy_types import Context, Node
from ..cache import scheduler, sequences, tasks
from ..editing import colors, options, transforms
from ..hosts.overlay import Overlaid
from ..model.stack import Layer
from ..nodes import working_space
from ..nodes.group_node import GroupNode
from ..operators.animate import GrowthSettings
from ..operators.bake import BakeSettings, PaperSettings
from ..operators.context import active_layer
from ..operators.export import ExportSettings
from ..operators.mesh import MeshSettings, PrintProperties
from ..operators.variations import VariationSettings

_WindowManager: TypeAlias = bpy.types.WindowManager | Any


def option_property(kind: str, name: str) -> str:
    """Returns the name of the property on a group node that edits an option."""
    return f"fractal_{kind}_{name}"


def _edit(node: Node, edit: Callable[[Layer], None]) -> None:
    """Edits the node's layer, unless that is linked from another file."""
    migrate.upgrade_new_data()
    if (layer := Layer.with_node(node)) and not layer.stack.lock:
        edit(layer)
        scheduler.request(layer.owner)


def _change_option(node: Node, name: str, value: Any) -> None:
    if node.id_data.type == "SHADER":
        _edit(node, lambda layer: options.change(layer, GroupNode(node), name, value))
    elif node.id_data.is_editable:
        migrate.upgrade_new_data()
        GroupNode(node).set_options(**{name: value})


def formula_error(node: Node) -> tuple[str, str] | None:
    """Returns the formula that was last typed on the node, and why it was refused; None if it was accepted."""
    typed, cause, kept_formula = tags.STATE.read(node).get("mistake", [None] * 3)
    return (typed, cause) if kept_formula == GroupNode(node).options.get("formula", "") else None


def _formula(option: FormulaText) -> Any:
    """Declares the formula's text field. A faulty formula stays in it, while the material keeps the last good one."""

    def read(node: Node) -> str:
        group = GroupNode.of(node)
        if group is None or "formula" not in group.options:
            return option.default
        return (formula_error(node) or (group.options["formula"],))[0]

    def write(node: Node, typed: str) -> None:
        tags.STATE.update(node, mistake=None)
        try:
            _change_option(node, option.name, option.parse(typed))
        except InputError as error:
            tags.STATE.update(node, mistake=[typed, str(error), GroupNode(node).options["formula"]])
            if bpy.app.background:  # No panel shows it there.
                print(f"Fractal: {error}", file=sys.stderr)

    return StringProperty(name=option.label, description=option.help, get=read, set=write, options=set())


def _layer_toggle(
    name: str, description: str, read: Callable[[Layer], bool], write: Callable[[Layer, bool], None]
) -> Any:
    """Declares a Boolean property on a node, which reads and writes a setting of the node's layer."""
    return BoolProperty(
        name=name,
        description=description,
        get=lambda node: bool((layer := Layer.with_node(node)) and read(layer)),
        set=lambda node, value: _edit(node, lambda layer: write(layer, value)),
        options=set(),
    )


def _browse(manager: _WindowManager, context: Context) -> None:
    """Swaps in the preset that was clicked. The gallery's state has no undo, so an operator makes the undo step."""
    swap = bpy.ops.fractal.swap_preset  # type: ignore[attr-defined]
    if manager.fractal_swaps and active_layer(context) and swap.poll():
        with contextlib.suppress(RuntimeError):  # It has reported why.
            swap("INVOKE_DEFAULT", not bpy.app.background, preset=manager.fractal_preset)


def _search(manager: _WindowManager, context: Context) -> None:
    """Chooses the first preset that the search finds, without swapping it in."""
    if manager.fractal_search.strip() and (found := library.items_matching(manager.fractal_search)):
        library.choose(context, found[0][0])


def _recolor(node: Node, given: Callable[[Layer], list[Any]]) -> None:
    """Gives the node's layer the swatches that `given` returns, or says why it cannot."""

    def edit(layer: Layer) -> None:
        try:
            colors.recolor(layer, given(layer))
        except InputError as error:
            tasks.announce(str(error))
        else:
            layer.stack.shows_baked &= not layer.stack.has_users_bake

    _edit(node, edit)


def _shown_colors(node: Node) -> list[Any]:
    with contextlib.suppress(InputError):  # Its ramp has been deleted.
        return colors.shown(layer) if (layer := Layer.with_node(node)) else []
    return []


def _swatch(index: int) -> Any:
    """Declares one of a layer's swatches."""

    def read(node: Node) -> Any:
        shown = _shown_colors(node)
        return working_space.from_rec709(shown[index]) if index < len(shown) else (0, 0, 0)

    def write(node: Node, color: Any) -> None:
        new = tuple(working_space.to_rec709(np.array(color[:])).clip(0, 1).tolist())
        _recolor(node, lambda layer: [new if at == index else each for at, each in enumerate(colors.shown(layer))])

    tip = "One of the layer's colors, from dark on the left to light on the right"
    return FloatVectorProperty(
        name="Color", description=tip, subtype="COLOR", min=0, max=1, get=read, set=write, options=set()
    )


def _swatches_as_text() -> Any:
    return StringProperty(
        name="Colors",
        description="Type or paste two to five hex codes, such as #c8102e,#0b3d2e, to recolor all of the layer",
        get=lambda node: swatches.as_text(shown) if (shown := _shown_colors(node)) else "",
        set=lambda node, text: _recolor(node, lambda _: swatches.parse(text)),
        options=set(),
    )


def _gallery_kind() -> Any:
    """Declares the gallery's menu of kinds. A click chooses a kind's first preset, without swapping it in."""

    def read(manager: _WindowManager) -> int:
        return list(library.items_by_kind()).index(library.kind_of(manager.fractal_preset))

    def write(_: _WindowManager, index: int) -> None:
        library.choose(bpy.context, list(library.items_by_kind().values())[index][0][0])

    return EnumProperty(name="Kind", items=lambda _, __: library.kind_items(), get=read, set=write)


def _gallery_thumbnail() -> Any:
    """Declares the thumbnail picker, which offers what the search finds, or else the chosen preset's kind."""

    def offered(manager: _WindowManager, _: Context) -> list[Any]:
        found = library.items_matching(manager.fractal_search) if manager.fractal_search else None
        return found or library.items_by_kind()[library.kind_of(manager.fractal_preset)]

    def read(manager: _WindowManager) -> int:
        return next((number for name, *_, number in library.preset_items() if name == manager.fractal_preset), 0)

    def write(manager: _WindowManager, number: int) -> None:
        manager.fractal_preset = library.preset_items()[number][0]

    return EnumProperty(name="Preset", items=offered, get=read, set=write)


def _option_properties(option: Parameter[Any]) -> dict[str, Any]:
    """Declares the properties that edit an option, keyed by the suffix of their names. Other parameters get none."""
    name = option.name

    def read(node: Node) -> Any:
        group = GroupNode.of(node)
        return group.options.get(name, option.default) if group else option.default

    def write(node: Node, value: Any) -> None:
        try:
            _change_option(node, name, option.parse(value) if isinstance(option, Date) else value)
        except InputError as error:
            tasks.announce(str(error))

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
    if isinstance(option, Date):
        return {"": StringProperty(get=read, set=write, **shared)}
    if isinstance(option, Switch):
        return {"": BoolProperty(get=read, set=write, **shared)}
    if not isinstance(option, WholeOption | Exponent):
        return {}
    low, high = map(int, option.limits)

    def write_within_limits(node: Node, value: int) -> None:
        write(node, min(max(value, low), high))  # Blender 5 does not hold a script to them.

    found = {"": IntProperty(min=low, max=high, default=option.default, get=read, set=write_within_limits, **shared)}
    if isinstance(option, Exponent):

        def set_fractional(node: Node, is_fractional: bool) -> None:
            value = GroupNode(node).value(name)
            GroupNode(node).set_values(**{name: value})
            write(node, Exponent.FRACTIONAL if is_fractional else round(value))

        found["_fractional"] = BoolProperty(
            name="Fractional",
            description="Allow a fractional power, which can be keyed but renders more slowly",
            options=set(),
            get=lambda node: read(node) == Exponent.FRACTIONAL,
            set=set_fractional,
        )
    return found


# Blender keeps no reference to the strings of a dynamic enum, so these must outlive each call.
_LENGTHS = [(str(length), str(length), f"Unroll {length} iterations", length) for length in UNROLLED_LENGTHS]


def _iteration_limit() -> Any:
    """Declares Blender 4's Limit menu."""

    def offered(node: Node, _: Context) -> list[Any]:
        group = GroupNode.of(node)
        return [item for item in _LENGTHS if group and item[-1] in group.offered_lengths]

    return EnumProperty(
        name="Iteration Limit",
        description="Blender 4 has no loops in shaders, so this many iterations are unrolled. More compile slowly",
        items=offered,
        get=lambda node: group.description.unrolled if (group := GroupNode.of(node)) else 0,
        set=lambda node, length: GroupNode(node).set_unrolled(length),
        options=set(),
    )


def _live_or_baked() -> Any:
    """Declares the Live | Baked switch."""
    return EnumProperty(
        name="Show",
        description="Which version is shown. The other is kept",
        items=[("LIVE", "Live", "The animated pattern"), ("BAKED", "Baked", "The baked image, which renders faster")],
        get=lambda node: int(bool((layer := Layer.with_node(node)) and layer.stack.shows_baked)),
        set=lambda node, baked: _edit(node, lambda layer: setattr(layer.stack, "shows_baked", bool(baked))),
        options=set(),
    )


def _reaction() -> Any:
    """Declares the slider that scales all that a layer does to the sound."""

    def scale(layer: Layer, amount: float) -> None:
        layer.reaction = amount
        reactions.refit(layer)

    return FloatProperty(
        name="Amount",
        description="How strongly the layer moves to the sound",
        min=0,
        max=10,
        soft_max=3,
        get=lambda node: layer.reaction if (layer := Layer.with_node(node)) else 1,
        set=lambda node, amount: _edit(node, lambda layer: scale(layer, amount)),
        options=set(),
    )


def _tempo() -> list[tuple[type, str, Any]]:
    """Declares a scene's tempo, and the length of a loop or a transition in it."""
    low, high = BPM.limits
    tip = f"{BPM.help}. React finds it, and you can type another"
    bpm = FloatProperty(
        update=lambda scene, _: setattr(scene, "fractal_is_bpm_typed", True),
        name="BPM",
        description=tip,
        default=BPM.default,
        min=low,
        max=high,
        step=100,
        options=set(),
    )
    bars = IntProperty(name="Bars", description=BARS.help, default=BARS.default, min=1, soft_max=64, options=set())
    declared = {"bpm": bpm, "bars": bars, "is_bpm_typed": BoolProperty(options={"HIDDEN"})}
    return [(bpy.types.Scene, f"fractal_{name}", each) for name, each in declared.items()]


class FRACTAL_PG_settings(
    BakeSettings,
    PaperSettings,
    ExportSettings,
    MeshSettings,
    PrintProperties,
    GrowthSettings,
    VariationSettings,
    bpy.types.PropertyGroup,
):
    """The settings of the Output, Animate and Variations panels, stored on each material, world or node group."""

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
            *((str(side), f"{side} × {side}", "This many samples in every pixel", side) for side in range(2, 17)),
        ],
        get=lambda settings: min(max(settings.samples, 0), 16),
        set=lambda settings, side: setattr(settings, "samples", side),
        options=set(),
    )


def _properties() -> list[tuple[type, str, Any]]:
    """Lists every property that we add to Blender's own types, as (type, name, definition)."""
    types = bpy.types
    editors = [
        (owner, option_property(kind_name, name) + ending, definition)
        for kind_name, kind in KINDS.items()
        for owner in (types.ShaderNodeGroup, *[types.GeometryNodeGroup] * (kind_name in PATTERNS))
        for name, parameter in kind.declared().items()
        for ending, definition in _option_properties(parameter).items()
    ]
    targets = [
        ("MATERIAL", "Material", "Edit the active object's material", "MATERIAL", 0),
        ("WORLD", "World", "Edit the scene's world", "WORLD", 1),
    ]
    overlay_eye = _layer_toggle(
        "Visible",
        "Show the layer",
        lambda layer: isinstance(host := layer.host, Overlaid) and host.is_shown,
        lambda layer, is_shown: setattr(layer.host, "is_shown", is_shown),
    )
    tip = "Use the same transforms as the other layers. When off, this layer has its own"
    sharing = _layer_toggle("Shared by Layers", tip, lambda layer: not layer.has_own_transforms, transforms.set_shared)
    from_camera = _layer_toggle(
        "From Scene Camera",
        "Files and shaders show the solid as the scene's camera sees it",
        lambda layer: layer.looks_from_camera,
        lambda layer, value: setattr(layer, "looks_from_camera", value),
    )
    pause = BoolProperty(
        name="Pause", description="Stop baking sequences in the background. A render still bakes what it needs"
    )
    preset = EnumProperty(name="Preset", items=lambda _, __: library.items_under_headings(), update=_browse)
    swaps = BoolProperty(
        name="Swap in Place", description="A click in the gallery changes the selected layer", default=True
    )
    search = StringProperty(
        name="Search",
        description="Find presets by their names and descriptions",
        update=_search,
        options={"TEXTEDIT_UPDATE"},
    )
    return [
        *editors,
        *_tempo(),
        (types.ShaderNodeGroup, "fractal_reaction", _reaction()),
        *((types.ShaderNodeGroup, f"fractal_swatch_{index}", _swatch(index)) for index in range(swatches.MOST)),
        (types.ShaderNodeGroup, "fractal_colors", _swatches_as_text()),
        (types.WindowManager, "fractal_search", search),
        (types.WindowManager, "fractal_pauses_bakes", pause),
        (types.ShaderNodeGroup, "fractal_shows_overlay", overlay_eye),
        (types.ShaderNodeGroup, "fractal_looks_from_camera", from_camera),
        (types.ShaderNodeGroup, "fractal_show", _live_or_baked()),
        (types.ShaderNodeGroup, "fractal_shares_transforms", sharing),
        (types.ShaderNodeGroup, "fractal_unrolled", _iteration_limit()),
        *(
            (owner, "fractal", PointerProperty(type=FRACTAL_PG_settings))
            for owner in (types.Material, types.World, types.ShaderNodeTree)
        ),
        (types.Scene, "fractal_target", EnumProperty(name="Edit", items=targets, options=set())),
        (types.WindowManager, "fractal_preset", preset),
        (types.WindowManager, "fractal_kind", _gallery_kind()),
        (types.WindowManager, "fractal_thumbnail", _gallery_thumbnail()),
        (types.WindowManager, "fractal_swaps", swaps),
    ]


def register() -> None:
    bpy.utils.register_class(FRACTAL_PG_settings)
    for owner, name, definition in _properties():
        setattr(owner, name, definition)


def unregister() -> None:
    for owner, name, _ in _properties():
        delattr(owner, name)
    bpy.utils.unregister_class(FRACTAL_PG_settings)
