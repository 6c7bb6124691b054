"""Texture Set: each Fractal material on the selected objects, as textures on their UVs in a material that exports."""

import functools
import tempfile
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...backends.arrays import Array
from ...baker import Steps, in_turn
from ...baker.image.job import Settings, checked_size
from ...baker.mesh.sheets import Tile
from ...baker.mesh.texture_set import DEFAULT_SAMPLES
from ...errors import InputError
from ...patterns.base import FLAT
from ...recipes.picture import Kind
from ..material.look import Look
from ..scene import generated, meshes, objects, slots
from . import texture_materials, texture_plans
from .texture_plans import Plan, Request

_UNCLIPPED_PERCENT = 99.9  # of the texels. The brightest stars would leave the rest of an 8-bit image too few levels
_ONE_LEVEL = 1 / 255


def sources(context: Any) -> list[Any]:
    """The selected objects that have a Fractal material; none while the sidebar shows the world."""
    if context.scene.fractal_target == "WORLD":
        return []
    chosen = dict.fromkeys((context.view_layer.objects.active, *context.selected_objects))
    surfaces = [obj for obj in chosen if obj and obj.type in objects.SURFACE_TYPES]
    return [obj for obj in surfaces if looks(obj, context)]


def looks(obj: Any, context: Any) -> list[Look]:
    """Those in its slots, and those that only Geometry Nodes give it."""
    evaluated = obj.evaluated_get(context.view_layer.depsgraph).material_slots if generated.has_nodes(obj) else ()
    materials = dict.fromkeys(slot.material.original for slot in (*obj.material_slots, *evaluated) if slot.material)
    return list(filter(None, map(Look.of, materials)))


def texture_sets(context: Any, size: tuple[int, int], samples: int, margin: int, is_interactive: bool) -> Steps:
    """Every object is checked before any is baked, and the file changes only once all are."""
    samples = Settings.samples.parse(samples or DEFAULT_SAMPLES)
    plans = _plans(context, Request(checked_size(size, FLAT), samples, margin, is_interactive))
    distinct = list({plan.key: plan for plan in plans.values()}.values())
    with tempfile.TemporaryDirectory() as root:
        folders = {plan.key: Path(tempfile.mkdtemp(dir=root)) for plan in distinct}
        paths: dict[Hashable, dict[str, Path]] = {plan.key: {} for plan in distinct}
        yield from in_turn([_baking(plan, folders[plan.key], paths[plan.key]) for plan in distinct])
        _show(plans, paths)


def _plans(context: Any, request: Request) -> dict[tuple[int, int], Plan]:
    """By the session_uid of the object and of the material, as undo frees data during a bake."""
    plans: dict[tuple[int, int], Plan] = {}
    distinct: dict[Hashable, Plan] = {}
    for obj in sources(context):
        if reason := slots.obstacle(obj):
            raise InputError(f"{reason}.")
        obj.update_from_editmode()
        obj.data.update_tag()
        shown = meshes.shown_materials(obj, context)
        for look in looks(obj, context):
            try:
                if look.owner in shown:
                    plan = texture_plans.plan(context, obj, look, request)
                    plans[obj.session_uid, look.owner.session_uid] = distinct.setdefault(plan.key, plan)
            except InputError as error:
                raise InputError(f"Cannot bake '{look.owner.name}' on '{obj.name}'. {error}") from None
    if not plans:
        raise InputError("No face of the selected objects has a Fractal material.")
    return plans


def _baking(plan: Plan, folder: Path, paths: dict[str, Path]) -> Steps:
    """Fills `paths` with a PNG for each map. Tiles wait on disk, as there may be many."""

    def stored(role: str, tile: Tile) -> Path:
        return folder / f"{role} {tile}.npy"

    def pixels(role: str, tile: Tile) -> Array:
        return np.load(stored(role, tile), mmap_mode="r")

    def bake(tile: Tile) -> Steps:
        maps = yield from plan.bake_tile(tile)
        for role, values in maps.items():
            np.save(stored(role, tile), values)
            paths[role] = folder / f"{role}.png"

    yield from in_turn([bake(tile) for tile in plan.sheet.tiles])
    if plan.is_measured:
        _wire_by_maps(plan.wiring, {role: [pixels(role, tile) for tile in plan.sheet.tiles] for role in paths})
        if "Roughness" not in plan.wiring.mapped:
            del paths["metal"]
        for tile in plan.sheet.tiles if "Emission Color" in plan.wiring.mapped else ():
            np.save(stored("emission", tile), pixels("emission", tile) / plan.wiring.values["Emission Strength"])
    for role, path in paths.items():
        kind = Kind.COLOR if role in texture_materials.COLOR_MAPS else Kind.DATA
        for _ in plan.sheet.write(path, kind, functools.partial(pixels, role)):
            yield 1


def _wire_by_maps(wiring: texture_materials.BsdfFeeds, maps: dict[str, list[Array]]) -> None:
    """A map that is the same all over becomes a value."""

    def over_tiles(role: str, measure: Any) -> Array:
        return measure([measure(tile, axis=(0, 1)) for tile in maps[role]], axis=0)

    if peak := float(over_tiles("emission", np.max).max()):
        bright = max(float(np.percentile(tile.max(2), _UNCLIPPED_PERCENT)) for tile in maps["emission"])
        wiring.mapped.add("Emission Color")
        wiring.values["Emission Strength"] = max(bright, min(peak, 1))
    if over_tiles("alpha", np.min) < 1 - _ONE_LEVEL:
        wiring.mapped.add("Alpha")
    least, most = over_tiles("metal", np.min), over_tiles("metal", np.max)
    if (most - least).max() > _ONE_LEVEL:
        wiring.mapped |= {"Roughness", "Metallic"}
    else:
        wiring.values |= {"Roughness": round(float(most[1]), 4), "Metallic": round(float(most[2]), 4)}


def _show(plans: dict[tuple[int, int], Plan], paths: dict[Hashable, dict[str, Path]]) -> None:
    found = {each.session_uid: each for each in (*bpy.data.objects, *bpy.data.materials)}
    if not all(uid in found for pair in plans for uid in pair):
        raise InputError("An object or its material was removed while it was baking.")
    materials, changes = {}, {}
    for (object_uid, material_uid), plan in plans.items():
        obj, original = found[object_uid], found[material_uid]
        if plan.key not in materials:
            is_one_of_several = len({other.key for (_, uid), other in plans.items() if uid == material_uid}) > 1
            name = f"{original.name} {obj.name} Textures" if is_one_of_several else f"{original.name} Textures"
            materials[plan.key] = texture_materials.new(original, name, paths[plan.key], plan.sheet, plan.wiring)
        for index, slot in enumerate(obj.material_slots):
            if slot.material == original:
                changes[obj, index] = materials[plan.key]
    slots.assign(changes)
    for (object_uid, material_uid), plan in plans.items():  # the user's own nodes may set the live material too
        obj, original = found[object_uid], found[material_uid]
        if generated.has_nodes(obj) and original in meshes.shown_materials(obj, bpy.context):
            generated.set_replacements(obj, [*generated.replacements(obj), (original, materials[plan.key])])
