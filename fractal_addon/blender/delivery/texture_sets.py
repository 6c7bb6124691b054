"""The Texture Set bake, which replaces the patterns on the selected objects with textures that can be exported."""

import contextlib
import tempfile
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any

import bpy

from ...baker import Steps, in_turn
from ...baker.image.job import JobSettings, checked_size
from ...baker.mesh.texture_files import Baked
from ...baker.mesh.texture_set import DEFAULT_SAMPLES
from ...errors import FractalError, InputError
from ...formats.files import temporary_folder
from ...patterns.base import FLAT
from ..bpy_types import Context, Material, Object
from ..data import scratch
from ..model.stack import Stack
from ..scene import assignments, generated, mesh_copies, meshes, objects, slots
from . import material_graph, texture_materials, texture_plans, uv_maps
from .own_shaders import Destination
from .texture_plans import Plan, Request


def sources(context: Context) -> list[Object]:
    """Returns the selected objects that have a Fractal material."""
    chosen = dict.fromkeys((context.view_layer.objects.active, *context.selected_objects))
    surfaces = [obj for obj in chosen if obj and obj.type in objects.SURFACE_TYPES]
    return [obj for obj in surfaces if materials(obj, context)]


def materials(obj: Any, context: Context) -> list[Material]:
    """Returns the object's materials that have a surface pattern, including those set only by Geometry Nodes."""
    evaluated = obj.evaluated_get(context.view_layer.depsgraph).material_slots if generated.has_nodes(obj) else ()
    found = dict.fromkeys(slot.material.original for slot in (*obj.material_slots, *evaluated) if slot.material)
    return [material for material in found if any(stack.host.has_surface for stack in Stack.all_in(material))]


def request(size: tuple[int, int], samples: int, margin: int, is_interactive: bool) -> Request:
    """Checks a bake's settings, and fills in the default samples."""
    return Request(
        checked_size(size, FLAT), JobSettings.samples.parse(samples or DEFAULT_SAMPLES), margin, is_interactive
    )


def texture_sets(context: Context, size: tuple[int, int], samples: int, margin: int, is_interactive: bool) -> Steps:
    """Bakes the selected objects. All are checked before any is baked, and the file changes only at the end."""
    wanted, chosen = request(size, samples, margin, is_interactive), sources(context)
    slots.check_can_assign(chosen)
    with temporary_folder() as folder:
        delivery = TextureSetBake(folder)
        for obj in chosen:
            delivery.plan(context, obj, lambda _: wanted)
        if not delivery.plans:
            raise InputError("No face of the selected objects has a Fractal material.")
        yield from delivery.baking()
        with _in_object_mode(context):
            copies = delivery.show(context)
        for obj, copy in copies.items():
            copy.name = copy.data.name = f"{obj.name} Textured"
            mesh_copies.replace_in_scene(copy, obj, context)


@contextlib.contextmanager
def _in_object_mode(context: Context) -> Iterator[None]:
    """Leaves Edit Mode for a while, because UV maps cannot be added or reordered in it."""
    with contextlib.ExitStack() as changes:
        if context.mode == "EDIT_MESH":
            bpy.ops.object.mode_set(mode="OBJECT")
            changes.callback(bpy.ops.object.mode_set, mode="EDIT")
        yield


class TextureSetBake:
    """Plans, bakes and assigns the textures of several objects.

    A material that cannot be baked is reported to `warn` and skipped. Without `warn`, it raises an error.
    """

    def __init__(self, folder: Path, warn: Callable[[str], object] | None = None) -> None:
        self._folder, self._warn, self._unwrapper = folder, warn, uv_maps.Unwrapper()
        # Keyed by the session_uids of the object and the material, because an undo during a bake frees them.
        self.plans: dict[tuple[int, int], Plan] = {}
        self._distinct: dict[Hashable, tuple[Plan, str]] = {}
        self._paths: dict[Hashable, dict[str, Path]] = {}
        self.originals: dict[Material, Material] = {}  # keyed by the textured material

    def plan(self, context: Context, obj: Object, request_for: Callable[[Material], Request]) -> None:
        """Plans the bake of each Fractal material that the object's faces show."""
        obj.update_from_editmode()
        obj.data.update_tag()
        shown = meshes.shown_materials(obj, context)
        for material in (
            each for each in materials(obj, context) if each in shown and material_graph.has_pattern(each)
        ):
            title = f"'{material.name}' on '{obj.name}'"
            with self._reporting_errors(title):
                plan = texture_plans.plan(context, obj, material, request_for(material), self._unwrapper)
                if plan.layout.new_map and len(uv_maps.names(obj, context)) >= uv_maps.MOST_UV_MAPS:
                    raise InputError("It needs one more UV map than Blender allows. Remove one.")
                self.plans[obj.session_uid, material.session_uid] = plan
                self._distinct.setdefault(plan.key, (plan, title))

    def baking(self, earlier: dict[str, Baked] | None = None) -> Steps:
        """Bakes each distinct plan to files in the folder, and yields progress.

        If `earlier` is given, a plan whose content it holds takes those textures, and the others are added to it.
        """

        def bake(plan: Plan, title: str) -> Steps:
            with self._reporting_errors(title):
                content = "" if earlier is None else plan.content()
                baked = (earlier or {}).pop(content, None)
                if not (baked and all(map(Path.exists, baked.paths.values()))):
                    baked = yield from plan.writing(Path(tempfile.mkdtemp(dir=self._folder)))
                vars(plan.wiring).update(vars(baked.wiring))
                self._paths[plan.key] = baked.paths
                if earlier is not None:
                    earlier[content] = baked

        return in_turn([bake(*each) for each in self._distinct.values()])

    def show(self, context: Context, is_gltf: bool = False) -> dict[Object, Object]:
        """Assigns the textured materials. Returns a mesh copy, in no scene, for each object that cannot take them.

        Unless `is_gltf` is set, the images are stored as files, and the live materials keep the UVs that they read.
        """
        found = scratch.everything()
        if not all(uid in found for pair in self.plans for uid in pair):
            raise InputError("An object or its material was removed while it was baking.")
        plans = {(found[a], found[b]): plan for (a, b), plan in self.plans.items() if plan.key in self._paths}
        new_maps = {obj: plan.layout.map_to_add for (obj, _), plan in plans.items() if plan.layout.map_to_add}
        for obj, new in new_maps.items():
            if uv_maps.corner_count(obj, context, new) != len(new.uvs):
                raise InputError(f"'{obj.name}' was edited while it was baking.")
        textured = self._new_materials(plans, is_gltf)
        copies = {obj: mesh_copies.new(obj, context, keeps_rig=True) for obj, new in new_maps.items() if new.needs_copy}
        for obj, new in new_maps.items():
            holder = copies.get(obj, obj)
            users = [holder, *slots.objects_sharing_data(holder)]
            staying = {slot.material for user in users for slot in user.material_slots if slot.material}
            if obj in copies or is_gltf:
                staying -= {material for other, material in plans if other == obj}
            staying |= {material for (other, _), material in textured.items() if other == obj}
            uv_maps.give(holder.data, new, any(map(material_graph.reads_uvs, staying)), obj.type != "MESH")
        (slots.assign if is_gltf else assignments.replace)(
            {
                (copies.get(obj, obj), index): material
                for (obj, original), material in textured.items()
                for index, slot in enumerate(copies.get(obj, obj).material_slots)
                if slot.material == original
            }
        )
        for (obj, original), material in textured.items():  # the user's own nodes may set the live material too
            if obj not in copies and generated.has_nodes(obj) and original in meshes.shown_materials(obj, context):
                generated.set_replacements(obj, [*generated.replacements(obj), (original, material)])
        for obj in dict.fromkeys(obj for obj, _ in textured):
            holder = copies.get(obj, obj)
            shown = [*(slot.material for slot in holder.material_slots), *dict(generated.replacements(holder)).values()]
            uv_maps.offer_to_exporters(holder, shown, is_gltf)
        return copies

    def _new_materials(
        self, plans: dict[tuple[Object, Material], Plan], is_gltf: bool
    ) -> dict[tuple[Object, Material], Material]:
        made = {}
        for (obj, original), plan in plans.items():
            if plan.key not in made:
                is_one_of_several = len({other.key for (_, each), other in plans.items() if each == original}) > 1
                name = f"{original.name} {obj.name} Textures" if is_one_of_several else f"{original.name} Textures"
                first_plan, destination = self._distinct[plan.key][0], _destination(obj, plan, is_gltf)
                made[plan.key] = texture_materials.new(original, name, self._paths[plan.key], first_plan, destination)
                self.originals[made[plan.key]] = original
        return {pair: made[plan.key] for pair, plan in plans.items()}

    @contextlib.contextmanager
    def _reporting_errors(self, title: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            message = f"Cannot bake {title}. {error}"
            if self._warn:
                self._warn(message)
            elif isinstance(error, FractalError):
                raise InputError(message) from None
            else:
                raise


def _destination(obj: Object, plan: Plan, is_gltf: bool) -> Destination:
    if plan.layout.image_uv_name:
        uv_names: tuple[str, ...] = (plan.layout.image_uv_name,)
    else:
        rendered = meshes.render_uvs(obj.data)
        uv_names = ("", rendered.name if rendered else "")
    return Destination(uv_names, len(plan.sheet.tiles) == 1, is_gltf)
