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
from ...recipes.layer import LayerRecipe
from ...recipes.picture import EQUIRECT
from ...recipes.recipe import Recipe
from ...surface.finishes import FinishInputs
from ...surface.mappings import Mapping
from ...surface.unlit import unlit
from ..animation import keys
from ..groups.group_node import GroupNode, source_of
from ..scene import slots
from . import layers, parts, projector_places, ramps
from .look import COLOR_SWITCH, LoneLook, Look

AS_FITTED = "fractal_as_fitted"  # on a mapping's node: its state then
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


def finished(look: Look, obj: Any = None) -> Snapshot:
    """The whole stack with its finish, and for a world its Spin and Tilt too."""
    now, finish = snapshot(look, obj), look.shading
    if finish is None:
        return now
    read = unlit(finish.subject, FinishInputs.inputs()).reads | {"spin", "tilt"}
    for full_name, group in parts.holders(look).items():
        part, _, name = full_name.partition(".")
        if name in read - {"cut_color"} and part != "mapping":  # a groove's colour may be fed by the material below
            group.number(name)  # it raises if a node feeds the socket
    values = {name: value for name, value in parts.values(look).items() if not name.startswith("mapping.")}
    return now._replace(recipe=now.recipe.replace(**values))


def with_parts(look: Look, obj: Any, recipe: Recipe) -> Recipe:
    """Adds the look's other parts to the recipe of its layers. A mapping that would be fitted again is left out."""
    whole, mapping = recipe.replace(**parts.changes(look, recipe) | projector_places.values(look, obj)), look.mapping
    is_as_fitted = mapping and whole.mapping and mapping.node.get(AS_FITTED) == state_of(mapping)
    if mapping and is_as_fitted and not keys.animated_inputs(mapping) and parts.would_be_fitted_alike(look, recipe):
        return dataclasses.replace(whole, mapping={})
    return whole


def state_of(group: GroupNode) -> str:
    return digest(_plain_values(group))


def _plain_values(group: GroupNode) -> dict[str, Any]:
    """Those that matter, and that no node feeds."""
    values = _options(group) | {name: group.value(name) for name in group.inputs if not group.socket(name).is_linked}
    return {name: value for name, value in values.items() if group.subject.matters(name)}


def layer_of(look: Look, obj: Any = None) -> LayerRecipe:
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


def whole_sky(look: Look, obj: Any) -> Snapshot:
    """All round the camera: a world with the layers that glow on it, or a volume on the object `obj`."""
    if look.is_volume:
        now, (spin, tilt, _) = finished(look, obj), map(math.degrees, _turns_of(obj))
        return now._replace(recipe=now.recipe.replace(**{"world.spin": spin, "world.tilt": tilt}))
    first, *others = {each.key: each for each in Look.all_in(look.owner)}.values()
    now = finished(first)
    below = now.recipe
    for each in others:
        added = finished(each).recipe
        is_turned = any(added.world.get(name, 0) != below.world.get(name, 0) for name in ("spin", "tilt"))
        if each.style != "glow" or each.is_cut_out or not each.shading or is_turned or first.is_cut_out:
            raise InputError(
                f"'{(first if first.is_cut_out else each).title}' is painted on, masked or turned by itself, "
                "so one picture cannot hold it. Stack it with + in the Layers panel."
            )
        share = _brightness(added) / (_brightness(below) or 1)
        if share > 1:
            raise InputError(f"'{each.title}' has a brighter Look than the sky below it. Raise its own Light instead.")
        dimmed = [layer.replace(blend="add", opacity=layer.parameters["opacity"] * share) for layer in added.layers]
        now = now._replace(recipe=dataclasses.replace(now.recipe, layers=(*now.recipe.layers, *dimmed)))
    return now


def _brightness(sky: Recipe) -> float:
    return float(sky.world_values["strength"] * sky.overlay.get("opacity", 1))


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
