"""Lists the gallery's built-in presets, the user's presets and the palettes, with their thumbnails."""

import functools
from pathlib import Path
from typing import Any

import bpy
import bpy.utils.previews
import numpy as np
from numpy.typing import NDArray

from ..color import small_images, srgb
from ..color.palette import built_in_palettes
from ..errors import plain_name
from ..formats import recipes, sources
from ..patterns.base import VOLUME
from ..recipes.recipe import Recipe
from . import user_files
from .bpy_types import Context, Struct

Item = Any  # an enum item: identifier, name, description, icon and number

_SLICES, _ICON_SIDE, _LARGEST_PREVIEW = 10, 32, 256
_previews: list[Any] = []


@functools.cache
def own_presets() -> dict[str, Path]:
    return {f"own:{path.stem}": path for path in sorted(user_files.presets().glob("*.json"))}


def preset_named(name: str) -> Recipe:
    """Returns a built-in preset or one of the user's by its name, or else loads the name as a file."""
    if plain_name(name) in recipes.presets():
        return recipes.presets()[plain_name(name)]
    return sources.read_with_changes(own_presets().get(name, name), None, {}, notes=[])


def may_have_depth(preset: str) -> bool:
    """Tells whether a preset may work as a volume. True for the user's presets, which are not read until used."""
    recipe = recipes.presets().get(preset)
    return recipe is None or any(VOLUME in layer.definition.spaces for layer in recipe.layers)


def may_have_a_shape(preset: str) -> bool:
    recipe = recipes.presets().get(preset)
    return recipe is None or any(layer.definition.has_shape for layer in recipe.layers)


# Blender keeps no reference to the strings of a dynamic enum, so these must outlive each call.
@functools.cache
def preset_items() -> list[Item]:
    rows = [
        (name, each.title, each.description, recipes.THUMBNAILS / f"{name}.png")
        for name, each in recipes.presets().items()
    ]
    rows += [(name, path.stem, "Your own preset", path.with_suffix(".png")) for name, path in own_presets().items()]
    return [
        (*row[:3], _preview_collection().load(f"preset {row[0]}", str(row[3]), "IMAGE", True).icon_id, index)
        for index, row in enumerate(rows)
    ]


@functools.cache
def items_by_kind() -> dict[str, list[Item]]:
    kinds = recipes.preset_kinds() | ({"Yours": list(own_presets())} if own_presets() else {})
    return {kind: [item for item in preset_items() if item[0] in names] for kind, names in kinds.items()}


@functools.cache
def kind_items() -> list[Item]:
    return [(kind, kind, f"Show the gallery's {kind.lower()}", index) for index, kind in enumerate(items_by_kind())]


@functools.cache
def items_under_headings() -> list[Item]:
    return [item for kind, items in items_by_kind().items() for item in (("", kind, ""), *items)]


def kind_of(preset: str) -> str:
    kinds = items_by_kind()
    return next((kind for kind, items in kinds.items() if any(item[0] == preset for item in items)), next(iter(kinds)))


@functools.cache
def palette_icons() -> dict[str, list[int]]:
    """Returns each palette as a row of icons. A button's icon is small, and a large preview cannot be clicked."""
    icons: dict[str, list[int]] = {}
    for name, palette in built_in_palettes().items():
        colors = srgb.encode(palette.look_up(np.linspace(0, 1, _SLICES * _ICON_SIDE)), np.where)
        for index, row in enumerate(np.split(np.insert(colors, 3, 1, axis=0).T, _SLICES)):
            preview = _preview_collection().new(f"palette {name} {index}")
            preview.icon_size = _ICON_SIDE, _ICON_SIDE
            preview.icon_pixels_float = np.tile(row, (_ICON_SIDE, 1)).ravel().tolist()
            icons.setdefault(name, []).append(preview.icon_id)
    return icons


def image_icon(text: str) -> int:
    """Returns the icon of an orbit trap's image, given the image encoded as text."""
    name = f"image {hash(text)}"  # Python caches a string's hash, so this is fast.
    if (preview := _preview_collection().get(name)) is not None:
        return preview.icon_id
    pixels = small_images.pixels_of(text)
    step = max(pixels.shape) // _LARGEST_PREVIEW + 1
    return picture_icon(name, pixels[::step, ::step] / 255)


def picture_icon(name: str, picture: NDArray[np.float64]) -> int:
    """Shows a picture, in sRGB with or without alpha, in the icon of this name. Returns the icon."""
    previews = _preview_collection()
    if name in previews:  # Blender would go on drawing the old pixels.
        del previews[name]
    show_in_preview(previews.new(name), picture)
    return previews[name].icon_id


def show_in_preview(preview: Struct, picture: NDArray[np.float64]) -> None:
    """Fills a preview with a picture whose top row is first."""
    alpha = picture[::-1, :, 3:] if picture.shape[2] == 4 else np.ones((*picture.shape[:2], 1))
    preview.image_size = picture.shape[1::-1]
    preview.image_pixels_float.foreach_set(np.dstack([picture[::-1, :, :3] * alpha, alpha]).astype(np.float32).ravel())


@functools.lru_cache(32)
def items_matching(search: str) -> list[Item]:
    """Returns the presets that have every word of `search` in their name, kind or description. Titles come first."""
    words = search.lower().split()
    found = [
        item
        for item in preset_items()
        if all(word in " ".join((*item[:3], kind_of(item[0]))).lower() for word in words)
    ]
    return sorted(found, key=lambda item: not all(word in f"{item[0]} {item[1]}".lower() for word in words))


def usual_host(preset: str) -> str:
    """Returns what a preset is best added as: a "solid", a "world" or a "material"."""
    recipe = recipes.presets().get(preset)
    if recipe and recipe.definition.has_shape:
        return "solid"
    return "world" if preset in recipes.preset_kinds()["Skies"] else "material"


def choose(context: Context, preset: str) -> None:
    """Selects a preset in the gallery without swapping it into the active material."""
    manager = context.window_manager
    was_swapping, manager.fractal_swaps = manager.fractal_swaps, False
    manager.fractal_preset, manager.fractal_swaps = preset, was_swapping


def forget() -> None:
    """Drops the cached lists and icons, so that the user's presets are read again."""
    for cached in (
        own_presets,
        preset_items,
        items_by_kind,
        kind_items,
        items_under_headings,
        items_matching,
        palette_icons,
    ):
        cached.cache_clear()
    while _previews:
        bpy.utils.previews.remove(_previews.pop())


def _preview_collection() -> Any:
    if not _previews:
        _previews.append(bpy.utils.previews.new())
    return _previews[0]
