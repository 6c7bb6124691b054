"""Reads a stack, or its whole material, with its animation, and writes it as a shader."""

import bisect
import functools
from collections.abc import Generator
from pathlib import Path
from typing import NamedTuple

import bpy

from ...baker.image.snapshots import Snapshot
from ...errors import InputError
from ...exporting import godot, three
from ...exporting.materials import PROJECTOR, Bounds, Covering, Material, MaterialShader, numbers
from ...exporting.targets import FLAT_ONLY, FORMATS, export
from ...formats.files import resolved, write_text
from ...patterns.base import SOLID
from ...recipes.key_reduction import fewest_keys
from ...recipes.keys import Keys, RepeatedKeys
from ...surface.mappings import Mapping
from ..animation import tracks
from ..bpy_types import Node, Object, Scene
from ..data import curves
from ..data.blocks import tree_of, with_uid
from ..editing import projectors
from ..model import parts, recipes, sampling
from ..model.host import Reader
from ..model.stack import Layer, Stack
from ..scene import meshes, objects
from . import material_graph, texture_plans

_MOST_UNCROPPED_KEYS = 200


class Exported(NamedTuple):
    """A shader's source, and what its operator needs to finish the export."""

    source: str
    material: MaterialShader | None = None  # what the source was written from, if it is a whole material
    left_out: tuple[str, ...] = ()  # what the material has that no exported one can hold


def exported(layer: Layer, obj: Object | None, language: str) -> Generator[float, None, Exported]:
    """Writes the layer's stack in one of `FORMATS`. It yields progress while it samples drivers."""
    chosen, is_surface = FORMATS[language], layer.host.has_surface
    is_material = is_surface and chosen.write_material is not None
    is_sky = not is_surface and (language == "godot_sky" or chosen.write_material is not None)
    stacks = _plain_stacks(layer)[1] if is_material else Stack.all_in(layer.owner) if is_sky else [layer.stack]
    identity, object_uid, motions = layer.identity, obj.session_uid if obj else None, {}
    for first in [stack.layers[0].identity for stack in stacks]:
        motions[first] = _cropped((yield from tracks.motion(Layer.find(first).stack, obj)))
        obj = _found_again(object_uid)
    surroundings = (yield from _surrounding_tracks(Layer.find(identity), obj)) if is_material and obj else {}
    layer, obj = Layer.find(identity), _found_again(object_uid)

    def read(stack: Stack, on: Object | None) -> Snapshot:
        now = (recipes.finished if stack.host.exports_finish or is_sky else recipes.snapshot)(stack, on)
        recipe = now.recipe.replace(**_all_part_values(stack)) if is_material else now.recipe
        if (motion := motions.get(stack.layers[0].identity)) is None:
            raise InputError("The layers were changed during the export.")
        return now._replace(recipe=motion.given_to(recipe))

    if is_material:
        return _as_a_material(layer, obj, language, read, surroundings)
    stack = layer.stack
    now = stack.host.whole_sky(obj, read) if is_sky else read(stack, obj)
    if layer.space == SOLID and not layer.pattern.shape_node and chosen.write not in FLAT_ONLY:
        block_size = stack.mapping.value("block_size") if stack.mapping else 1
        block_size *= max(map(abs, meshes.applied_transform(obj).to_scale()[:])) if obj else 1
        return Exported(export(now.recipe, language, projection=SOLID, block_size=block_size))
    return Exported(export(now.recipe, language, projection=now.projection, aspect=now.aspect))


def write_godot_resource(material: MaterialShader, shader_path: Path) -> bool:
    """Writes the material's resource beside its shader. Returns False, and leaves it, if the user has one there."""
    path = resolved(shader_path.with_suffix(".tres"))
    if path.exists() and not (path.is_file() and godot.is_as_exported(path.read_text("utf-8", "replace"))):
        return False
    write_text(path, godot.material_resource(material, shader_path.name))
    return True


def _seconds_per_frame(scene: Scene) -> float:
    return curves.pace(scene) / curves.frames_per_second(scene)


def _cropped(motion: tracks.Motion) -> tracks.Motion:
    """Keeps of each long track, such as a song's, only the keys that the scene's range needs."""
    scene = bpy.context.scene
    seconds = _seconds_per_frame(scene)

    def crop(keys: Keys) -> Keys:
        if len(keys) <= _MOST_UNCROPPED_KEYS or isinstance(keys, RepeatedKeys):
            return keys
        times = [time for time, _ in keys]
        first, last = (bisect.bisect(times, frame * seconds) for frame in (scene.frame_start, scene.frame_end))
        return keys[max(first - 1, 0) : last + 1]

    return motion._replace(tracks={name: crop(keys) for name, keys in motion.tracks.items()})


def _plain_stacks(layer: Layer) -> tuple[Node | None, list[Stack]]:
    """Returns the Principled BSDF that the material's stacks lie on, if any, and those stacks."""
    is_a_material = isinstance(layer.owner, bpy.types.Material)
    base, stacks = material_graph.plain_stacks(layer.owner, with_holes=True) if is_a_material else (None, [])
    if not stacks:
        raise InputError(
            "This material has nodes of your own, which a shader cannot hold. Use Texture Set, or export the pattern "
            "alone in another format."
        )
    return base, stacks


def _surrounding_tracks(layer: Layer, obj: Object) -> Generator[float, None, dict[str, Keys]]:
    """Samples what moves a material from outside its stacks: the BSDF that they lie on, and their projectors."""
    (base, stacks), scene = _plain_stacks(layer), bpy.context.scene
    is_base_moving = base is not None and any(map(curves.is_taken, base.inputs))
    if not (is_base_moving or any(projectors.may_move(stack, obj) for stack in stacks)):
        return {}
    base_name, keys = base and base.name, [stack.layers[0].key for stack in stacks]
    seconds = _seconds_per_frame(scene)

    def read(now: Layer, on: Object | None) -> dict[str, float]:
        values = texture_plans.values_of(tree_of(now.owner).nodes[base_name]) if base_name else {}
        layers = {each.key: each for each in Layer.all_in(now.owner)}
        for number, key in enumerate(keys, 1):
            if (matrix := meshes.projector_matrix(on, layers[key].stack.projector)) is not None:
                values[f"{PROJECTOR} {number}"] = matrix
        return {own: number for name, value in values.items() for own, number in numbers(name, value).items()}

    shots = yield from sampling.over_frames(layer, curves.scene_frames(scene), read, obj)
    found = {
        name: fewest_keys({frame * seconds: round(shot[name], 5) for frame, shot in shots.items()}, is_exact=False)
        for name in next(iter(shots.values()))
    }
    return {name: tuple(track.items()) for name, track in found.items() if len(track) > 1}


def _found_again(object_uid: int | None) -> Object | None:
    """Looks an object up after a yield, during which an undo may have replaced it."""
    obj = object_uid and with_uid(bpy.data.objects, object_uid)
    if object_uid and not obj:
        raise InputError("The object has been removed.")
    return obj


def _as_a_material(layer: Layer, obj: Object | None, language: str, read: Reader, moving: dict[str, Keys]) -> Exported:
    """Writes the layer's whole material, fitted to the object. `moving` holds the keys from `_surrounding_tracks`."""
    if not (obj and obj.type in objects.SURFACE_TYPES):
        raise InputError("Select an object that has this material, so that its mapping can be fitted.")
    shader_below, stacks = _plain_stacks(layer)
    base = texture_plans.values_of(shader_below) if shader_below else None
    mesh, coverings = meshes.triangles(obj, bpy.context), tuple(_covering(stack, obj, read) for stack in stacks)
    bounds = dict(zip(Bounds.declared(), (each.tolist() for each in mesh.bounds), strict=True))
    with meshes.evaluated(obj, bpy.context) as shown:
        rendered, is_shown = meshes.render_uvs(shown), meshes.shows(obj, shown, layer.owner)
        uv_map = shown.uv_layers.find(rendered.name) if rendered else None
    shader = MaterialShader(Material(coverings, base, bounds, mesh.stored, uv_map, moving))
    if (uv_map or 0) > 1 and any(node.attr == "uv" for node in shader.graph.inputs):
        raise InputError("An engine reads only the first two UV maps. Render with one of those, or use Texture Set.")
    has = {
        "Transmission": shader.varies("transmission", 0) and language.endswith("_surface"),
        "Displacement": material_graph.displacement(layer.owner) is not None,
    }
    write = FORMATS[language].write_material
    assert write is not None
    if write is three.material_page:
        corners = {"position": mesh.points, "normal": mesh.normals, "uv": mesh.uvs}
        write = functools.partial(three.material_page, mesh=corners | {"matrix": mesh.to_world, "is_shown": is_shown})
    return Exported(write(shader), shader, tuple(name for name in has if has[name]))


def _all_part_values(stack: Stack) -> dict[str, object]:
    """Reads the stack's parts with every value of its mapping, since a shader cannot fit one by itself."""
    mapping = stack.mapping
    assert mapping is not None
    values = mapping.options | {name: mapping.value(name) for name in mapping.inputs}
    names = values.keys() & Mapping.declared().keys() - {"guests"}
    return parts.values(stack) | {f"mapping.{name}": values[name] for name in names}


def _covering(stack: Stack, obj: Object, read: Reader) -> Covering:
    mapping = stack.mapping
    assert mapping is not None
    return Covering(
        read(stack, obj).recipe,
        mapping.options.get("guests", ""),
        meshes.projector_matrix(obj, stack.projector),
        meshes.graph_values(mapping, None).get("screen_aspect", 1),
    )
