"""The operator that puts the presets in the Asset Browser."""

import uuid
from pathlib import Path

import bpy

from ...baker import Steps
from ...formats import recipes, sources
from ...formats.files import make_folder, write_text
from ...recipes.recipe import Recipe
from .. import library, user_files
from ..bpy_types import Block, Context
from ..cache.tasks import running
from ..data import scratch
from ..editing import guests, presets
from ..hosts.surface import SurfaceHost
from ..hosts.world import WorldHost
from ..scene import mapping_fit
from .add import add_solid
from .base import mode_obstacle
from .long_operator import LongOperator

_LIBRARY = "Fractal"


class FRACTAL_OT_add_assets(LongOperator):
    """Put every preset in the Asset Browser, in a library named Fractal. A dropped material fits its object"""

    bl_label = "Add to Asset Browser"
    bl_options = set()

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        return super().obstacle(context) if running.steps else mode_obstacle(context)

    def steps(self, context: Context) -> Steps:
        folder, kinds = user_files.assets(), recipes.preset_kinds()
        make_folder(folder)
        if not (catalogs := folder / "blender_assets.cats.txt").exists():
            write_text(
                catalogs, "VERSION 1\n" + "".join(f"{_catalog_id(kind)}:{_LIBRARY}/{kind}:{kind}\n" for kind in kinds)
            )
        for index, name in enumerate(recipes.presets()):
            yield index / len(recipes.presets())
            if not (path := folder / f"{name}.blend").exists():  # The user may have edited one that is there.
                _write_asset(name, path)
        libraries = bpy.context.preferences.filepaths.asset_libraries
        if not any(Path(each.path) == folder for each in libraries):
            libraries.new(name=_LIBRARY, directory=str(folder)).import_method = "APPEND"  # so that it can be edited
        self.report({"INFO"}, f"The presets are in the Asset Browser, in the library '{_LIBRARY}'")


def _catalog_id(kind: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{_LIBRARY}/{kind}"))


def _write_asset(name: str, path: Path) -> None:
    """Builds one preset, saves it as an asset in a file of its own, and removes it from this file."""
    recipe = recipes.presets()[name]
    with scratch.data():
        asset = _built(recipe, library.usual_host(name))
        asset.asset_mark()
        asset.asset_data.description, asset.asset_data.catalog_id = (
            recipe.description,
            _catalog_id(library.kind_of(name)),
        )
        library.show_in_preview(asset.preview_ensure(), sources.read_png(recipes.THUMBNAILS / f"{name}.png") / 255)
        with scratch.name_taken(asset, recipe.title):
            bpy.data.libraries.write(str(path), {asset}, compress=True)


def _built(recipe: Recipe, host: str) -> Block:
    """Returns a preset as an object, a world or a material that is in no scene of the user's."""
    if host == "solid":
        scene = scratch.scene_like(bpy.context.scene)
        with bpy.context.temp_override(
            scene=scene, view_layer=scene.view_layers[0], collection=scene.collection, selected_objects=[]
        ):
            stack = add_solid(bpy.context, recipe)
        asset = scene.objects[0]
    elif host == "world":
        asset = (stack := WorldHost.build(recipe)).owner
    else:
        mapping = mapping_fit.mapping_for(recipe, [], bpy.context) | {"fitted_like": guests.AWAITS_AN_OBJECT}
        asset = (stack := SurfaceHost.build(presets.suited(recipe, not recipe.glows), mapping)).owner
    for layer in stack.layers:
        presets.make_automatic(layer)
    return asset
