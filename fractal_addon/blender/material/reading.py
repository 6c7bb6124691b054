"""What a look draws now, as a recipe."""

import dataclasses
import math
from collections.abc import Collection
from typing import Any, NamedTuple

import bpy

from ...digests import digest
from ...errors import InputError
from ...graph import Real, function_of
from ...patterns import Sample
from ...patterns.base import FLAT, SPHERE
from ...recipes.layer import Layer
from ...recipes.picture import AS_IT_IS, EQUIRECT, Staging
from ...recipes.recipe import Recipe
from ...surface.finishes import Shading
from ...surface.mappings import Mapping
from ..animation import keys
from ..groups.group_node import GroupNode, source_of
from ..scene import slots
from . import layers, ramps
from .look import COLOR_SWITCH, LoneLook, Look

AS_FITTED = "fractal_as_fitted"  # on a mapping's node: its state then
FITTED_ALWAYS = ("profile", "fitted_to")  # they describe the object
_STYLES_BY_THEMSELVES = {"paint": "lit", "glow": "emissive", "engrave": "relief"}
_VIEW = ("center", "radius", "zoom")
_SAME_SHAPE, _MOST_OVERHANG = 0.02, 8
_LONGEST_SIDE = 16_384  # that graphics cards allow


class Snapshot(NamedTuple):
    recipe: Recipe
    time: float
    aspect: float  # of the frame that a flat pattern fills
    projection: str
    overhang: complex = 1 + 1j


def snapshot(look: Look, obj: Any = None) -> Snapshot:
    """The whole stack before its mapping, on the object `obj`."""
    stack = look.layers
    _check_wiring(stack)
    time = float(stack[0].pattern.number("time"))
    read = [dataclasses.replace(layer_of(each, obj), lead=each.pattern.number("time") - time) for each in stack]
    return Snapshot(Recipe(tuple(read), look.title), time, frame_aspect(stack[0]), projection(look), overhang(look))


def material_parts(look: Look) -> dict[str, Any]:
    """The mapping and the finish, as changes to a recipe. A mapping that is still as it was fitted is left out."""
    found: dict[str, Any] = {}
    mapping, finish = look.mapping, look.shading
    is_on_a_shape = any(each.pattern.twin for each in look.layers)
    if mapping and look.has_a_surface and not is_on_a_shape and mapping.node.get(AS_FITTED) != state_of(mapping):
        found |= {
            f"mapping.{name}": value for name, value in _plain_values(mapping).items() if name not in FITTED_ALWAYS
        }
    if finish and look.has_a_surface:
        values = _plain_values(finish) | {"style": _STYLES_BY_THEMSELVES.get(look.style, look.style)}
        usual = Shading().default_values | ({"style": "decal"} if look.is_cut_out else {})
        found |= {f"finish.{name}": value for name, value in values.items() if usual.get(name, value) != value}
    return found


def state_of(group: GroupNode) -> str:
    return digest(_plain_values(group))


def _plain_values(group: GroupNode) -> dict[str, Any]:
    """Those that matter, and that no node feeds."""
    values = _options(group) | {name: group.value(name) for name in group.inputs if not group.socket(name).is_linked}
    return {name: value for name, value in values.items() if group.subject.matters(name)}


def layer_of(look: Look, obj: Any = None) -> Layer:
    """With its palette, and how it lies on the layers below."""
    (layer,), blend = pattern_recipe(look, obj).layers, look.blend
    values = _options(blend) | {name: blend.value(name) for name in blend.inputs} if blend else {}
    if "cutout" in layer.parameters:
        values["cutout"] = look.is_cut_out
    if ramp := layer.definition.ramp:
        values[ramp.name] = ramps.read(look)
    return dataclasses.replace(layer.replace(**values), name=look.pattern.node.label)


def pattern_recipe(look: Look, obj: Any = None, frame: float | None = None, left_out: Collection[str] = ()) -> Recipe:
    """What the pattern's own node holds, which is all but the palette. What is `left_out` is zero."""
    pattern = look.pattern
    values = _options(pattern)
    for name in pattern.inputs:
        if name == "position" and look.is_mapped(name):
            values[name] = Mapping.position(*obj.matrix_world.translation) if obj else (0, 0)
        else:
            values[name] = 0 if name in left_out else pattern.value(name, frame)
    if look.is_volume and obj and (camera := bpy.context.scene.camera):
        x, y, z = obj.matrix_world.inverted_safe() @ camera.matrix_world.translation
        values |= {"eye": (x, y), "eye_height": z, "eye_turn": math.degrees(_turns_of(obj)[2])}
    return Recipe.of(pattern.kind_name, look.owner.name).replace(**values)


def _turns_of(obj: Any) -> tuple[float, float, float]:
    """Its rotation, as turns about its Z, then its X, then its Z again."""
    rows = obj.matrix_world.to_quaternion().to_matrix()
    tilt = math.atan2(math.hypot(rows[2][0], rows[2][1]), rows[2][2])
    if abs(math.sin(tilt)) < 1e-5:
        return 0, tilt, math.atan2(-rows[0][1], rows[0][0])
    return math.atan2(rows[0][2], -rows[1][2]), tilt, math.atan2(rows[2][0], rows[2][1])


def _options(group: GroupNode) -> dict[str, Any]:
    return {name: value for name, value in group.options.items() if name in group.subject.parameters}


def moves(look: Look) -> bool:
    """Whether the pattern changes from frame to frame, before its palette."""
    return bool(look.pattern.subject.moves_with_time or keys.animated_inputs(look.pattern) - cycling_inputs(look))


def cycling_inputs(look: Look) -> set[str]:
    """Those that only turn the palette."""
    phase = function_of({"phase": look.pattern.subject.phase(Sample.inputs(), Real.input("height"))})
    return {node.attr for node in phase.inputs} & look.pattern.inputs.keys()


def shape(look: Look, frame: float | None = None) -> Recipe:
    """The pattern before its palette, now or as its keys have it at a frame."""
    return pattern_recipe(look, frame=frame, left_out=cycling_inputs(look))


def area(look: Look) -> tuple[complex, complex] | None:
    """The middle and the size of the UVs that the pattern is given, if it carries on past its edges."""
    mapping = look.mapping
    if not (mapping and look.has_a_surface and look.is_mapped("vector")) or projection(look) == EQUIRECT:
        return None
    if any(mapping.socket(name).is_linked for name in ("repeat", "tiling", "offset")) or mapping.value("repeat"):
        more = overhang(look)
        return None if more == 1 + 1j else (0.5 + 0.5j, more)
    tiling, offset = mapping.graph_value("tiling"), mapping.graph_value("offset")
    return offset + tiling / 2, complex(max(abs(tiling.real), 0.01), max(abs(tiling.imag), 0.01))


def overhang(look: Look) -> complex:
    """How many frames wide and high the picture must be, to cover every card that it is fitted to."""
    mapping, wide, high = look.mapping, 1.0, 1.0
    if not (
        mapping
        and "fit" in mapping.inputs
        and mapping.subject.matters("aspect")
        and mapping.socket("fit").default_value
    ):
        return 1 + 1j
    aspect, fitted_to = (mapping.socket(name).default_value for name in ("aspect", "fitted_to"))
    for obj in bpy.data.objects:
        if slots.holds(obj, look.owner):
            sides = list(obj.dimensions[:])
            sides.remove(min(sides))
            own = sides[0] / sides[1] * aspect / fitted_to if all(sides) else aspect
            if abs(math.log(own / aspect)) > _SAME_SHAPE:
                wide, high = max(wide, own / max(aspect, 1)), max(high, 1 / own / max(1 / aspect, 1))
    return complex(min(wide, _MOST_OVERHANG), min(high, _MOST_OVERHANG))


def is_all_in_a_bake(look: Look) -> bool:
    """Whether a bake of its colours, shown through Live / Baked, stands for all that the pattern gives.

    It does not for a layer among others, which may stay live, nor where the pattern's height moves the surface.
    """
    if isinstance(look, LoneLook) or (look.shading and look.shading.options.get("displace")):
        return False
    try:
        snapshot(look)
    except InputError:
        return False
    sources = filter(None, (look.pattern.node, *map(look.node, ("ramp", "strip", "color"))))
    readers = [link.to_node for node in sources for socket in node.outputs for link in socket.links]
    return area(look) is None and not look.blend and all(map(look.is_ours, readers))


def projection(look: Look) -> str:
    return EQUIRECT if look.pattern.options["space"] == SPHERE else FLAT


def staging(look: Look) -> Staging:
    """How a world turns and brightens its picture. A material's file is the picture alone."""
    if not look.is_world or isinstance(look, LoneLook):
        return AS_IT_IS
    turn = [look.mapping.graph_value(name) for name in ("spin", "tilt")] if look.is_mapped("vector") else (0, 0)
    return Staging(*turn, look.shading.value("strength") if look.shading else 1)  # type: ignore[call-arg]


def whole_sky(look: Look, obj: Any) -> tuple[Snapshot, Staging]:
    """All round the camera: a world with the layers that glow on it, or a volume on the object `obj`."""
    if look.is_volume:
        assert look.shading is not None
        return snapshot(look, obj), Staging(*_turns_of(obj)[:2], look.shading.value("strength"))
    first, *others = {each.key: each for each in Look.all_in(look.owner)}.values()
    now, staged = snapshot(first), staging(first)
    for each in others:
        own = staging(each)
        if each.style != "glow" or each.is_cut_out or not each.shading or own[:2] != staged[:2]:
            raise InputError(
                f"'{each.title}' is painted on, masked or turned by itself, so one picture cannot hold it. "
                "Stack it with + in the Layers panel."
            )
        added, share = snapshot(each).recipe, each.shading.value("opacity") * own.strength / (staged.strength or 1)
        if share > 1:
            raise InputError(f"'{each.title}' has a brighter Look than the sky below it. Raise its own Light instead.")
        dimmed = [layer.replace(blend="add", opacity=layer.parameters["opacity"] * share) for layer in added.layers]
        now = now._replace(recipe=dataclasses.replace(now.recipe, layers=(*now.recipe.layers, *dimmed)))
    return now, staged


def frame_size(look: Look, shorter: int, stretch: float = 1) -> tuple[int, int]:
    aspect = 2 if projection(look) == EQUIRECT else frame_aspect(look) * stretch
    shorter = min(shorter, int(_LONGEST_SIDE / max(aspect, 1 / aspect)))
    return round(shorter * max(aspect, 1)), round(shorter * max(1 / aspect, 1))


def frame_aspect(look: Look) -> float:
    mapping = look.mapping
    if not (mapping and look.is_mapped("aspect")):
        return float(look.pattern.number("aspect"))
    coordinates = mapping.options["coordinates"]
    if coordinates == "screen":
        return float(mapping.number("screen_aspect"))
    return float(mapping.value("aspect")) if mapping.subject.matters("aspect") else 1.0


def outruns_float32(look: Look) -> bool:
    """Whether the live picture would show blocks."""
    pattern = look.pattern
    declared = pattern.inputs
    inputs = [name for name in declared if not pattern.socket(name).is_linked]
    if not set(_VIEW) <= set(inputs):
        return False
    values = pattern.subject.default_values | {name: declared[name].parse(pattern.value(name)) for name in inputs}
    return bool(pattern.subject.outruns_float32(values))


def _check_wiring(stack: list[Look]) -> None:
    """A bake knows patterns, palettes and blends. Other nodes among them would make it differ from the live picture."""
    first = stack[0]
    if isinstance(first, LoneLook):
        return
    expected = [link for look in stack if look.pattern.subject.ramp for link in _palette_links(look)]
    switch = first.needed("color switch", COLOR_SWITCH.label)
    for socket, source in [*expected, *layers.links(first), (switch.inputs[COLOR_SWITCH.live], first.result("color"))]:
        if source_of(socket) != source or (source and source.node.mute):
            raise InputError(
                f"The link into '{socket.node.label or socket.node.name}' has been changed, so a bake would "
                f"differ from the material. Put your own nodes after '{COLOR_SWITCH.label}'."
            )
    for look in stack:
        if (vector := source_of(look.pattern.socket("vector"))) is None:
            raise InputError("Nothing is linked to the pattern's Vector. Link the mapping to it.")
        if vector != source_of(first.pattern.socket("vector")) or frame_aspect(look) != frame_aspect(first):
            raise InputError(f"'{look.name}' is mapped differently from '{first.name}', so one image cannot hold both.")


def _palette_links(look: Look) -> list[tuple[Any, Any]]:
    pattern, paint = look.pattern, look.needed("color", "Color")
    sources = (
        pattern.output("position"),
        ramps.source(look).outputs[0],
        pattern.output("weight"),
        pattern.output("color"),
    )
    return list(zip((ramps.entry(look), *paint.inputs), sources, strict=False))
