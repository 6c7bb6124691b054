"""What the panels edit besides sockets. Options store nothing here: they read and swap the node's group."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, PointerProperty

from ..backends.nodes.limits import UNROLLED_LENGTHS
from ..patterns.parameters import Option, WholeOption
from .bake_operators import BakeSettings
from .group_node import KINDS, GroupNode
from .material import FractalMaterial


def option_property(kind: str, name: str) -> str:
    """Its name on a group node."""
    return f"fractal_{kind}_{name}"


def choice_label(value: str) -> str:
    return value if value.isupper() else value.replace("_", " ").title()


def _option(option: Option[Any]) -> Any:
    values = list(option.choices)
    first = values[0] if isinstance(option, WholeOption) else 0

    def read(node: Any) -> int:
        group = GroupNode.of(node)
        return int(first + values.index(group.options.get(option.name, values[0])) if group else first)

    def write(node: Any, number: int) -> None:
        GroupNode(node).set_options(**{option.name: values[number - first]})

    shared: dict[str, Any] = {"name": option.label, "description": option.help, "options": set()}
    if isinstance(option, WholeOption):
        return IntProperty(min=values[0], max=values[-1], default=option.default, get=read, set=write, **shared)
    items = [(value, choice_label(value), tip) for value, tip in option.choices.items()]
    return EnumProperty(items=items, get=read, set=write, **shared)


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


def _version() -> Any:
    def write(material: Any, baked: int) -> None:
        if ours := FractalMaterial.of(material):
            ours.shows_baked = bool(baked)

    return EnumProperty(
        name="Show",
        description="Which version the mesh shows. The other is kept",
        items=[("LIVE", "Live", "The animated pattern"), ("BAKED", "Baked", "The baked image, which renders faster")],
        get=lambda material: int(bool((ours := FractalMaterial.of(material)) and ours.shows_baked)),
        set=write,
        options=set(),
    )


class FRACTAL_PG_bake(BakeSettings, bpy.types.PropertyGroup):
    pass


def _properties() -> list[tuple[type, str, Any]]:
    options = [
        (bpy.types.ShaderNodeGroup, option_property(kind_name, name), _option(parameter))
        for kind_name, kind in KINDS.items()
        for name, parameter in kind.parameters().items()
        if isinstance(parameter, Option)
    ]
    return [
        *options,
        (bpy.types.ShaderNodeGroup, "fractal_unrolled", _unrolled()),
        (bpy.types.Material, "fractal_show", _version()),
        (bpy.types.Material, "fractal_bake", PointerProperty(type=FRACTAL_PG_bake)),
    ]


def register() -> None:
    bpy.utils.register_class(FRACTAL_PG_bake)
    for owner, name, definition in _properties():
        setattr(owner, name, definition)


def unregister() -> None:
    for owner, name, _ in _properties():
        delattr(owner, name)
    bpy.utils.unregister_class(FRACTAL_PG_bake)
