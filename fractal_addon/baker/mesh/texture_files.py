"""Bakes a texture set's maps and writes them as PNG files."""

import contextlib
import functools
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array
from ...recipes.picture import Kind
from .. import Steps, in_turn
from .principled import COLOR_MAPS, PACKED, WEIGHTS, BsdfFeeds, role_of
from .sheets import Sheet, Tile

# The brightest texels are clipped, because a few stars would leave too few 8-bit levels for the rest.
_UNCLIPPED_PERCENT = 99.9
_ONE_LEVEL = 1 / 255


@dataclass(frozen=True)
class TextureBake:
    """Says how to bake each UV tile of one texture set, and which BSDF inputs its maps feed."""

    sheet: Sheet
    bake_tile: Callable[[Tile], Generator[float, None, dict[str, Array]]]
    wiring: BsdfFeeds
    is_measured: bool  # whether the baked maps are inspected to complete the wiring


class Baked(NamedTuple):
    """The files of a texture set, and the BSDF inputs that they feed."""

    folder: Path
    paths: dict[str, Path]  # by role
    wiring: BsdfFeeds


def writing(plan: TextureBake, folder: Path) -> Generator[float, None, Baked]:
    """Bakes and writes a PNG for each map. Meanwhile the tiles are kept on disk, as there may be many."""
    paths: dict[str, Path] = {}

    def tile_path(role: str, tile: Tile) -> Path:
        return folder / f"{role} {tile}.npy"

    def loaded(role: str, tile: Tile) -> Array:
        return np.load(tile_path(role, tile), mmap_mode="r")

    def bake(tile: Tile) -> Steps:
        maps = yield from plan.bake_tile(tile)
        for role, values in maps.items():
            np.save(tile_path(role, tile), values)
            paths[role] = folder / f"{role}.png"
            yield 1

    yield from in_turn([bake(tile) for tile in plan.sheet.tiles])
    if plan.is_measured:
        for role in _update_wiring(plan.wiring, {role: [loaded(role, t) for t in plan.sheet.tiles] for role in paths}):
            del paths[role]
        for tile in plan.sheet.tiles if "Emission Color" in plan.wiring.mapped else ():
            np.save(tile_path("emission", tile), loaded("emission", tile) / plan.wiring.values["Emission Strength"])
    # Only glTF can take two inputs from one image, so each packed input also gets an image of its own.
    channels = {name.lower(): index for index, name in enumerate(PACKED, 1) if name in plan.wiring.mapped}
    paths |= {role: folder / f"{role}.png" for role in channels}

    def pixels_to_write(role: str, tile: Tile) -> Array:
        if role in channels:
            return loaded("metal", tile)[..., channels[role], None]
        if role == "color" and "Alpha" in plan.wiring.mapped:
            np.save(tile_path("color and alpha", tile), np.dstack([loaded(role, tile), loaded("alpha", tile)]))
            return loaded("color and alpha", tile)
        return loaded(role, tile)

    for role, path in paths.items():
        kind = Kind.COLOR if role in COLOR_MAPS else Kind.DATA
        for _ in plan.sheet.write(path, kind, functools.partial(pixels_to_write, role)):
            yield 1
    for file in folder.glob("*.npy"):
        with contextlib.suppress(OSError):  # Windows keeps a file that is still mapped.
            file.unlink()
    return Baked(folder, paths, plan.wiring)


def _update_wiring(wiring: BsdfFeeds, maps: dict[str, list[Array]]) -> set[str]:
    """Wires each map that varies, and turns each constant map into a value. Returns the roles no longer needed."""

    def over_tiles(role: str, measure: Callable[..., Array]) -> Array:
        return measure([measure(tile, axis=(0, 1)) for tile in maps[role]], axis=0)

    if peak := float(over_tiles("emission", np.max).max()):
        bright = max(float(np.percentile(tile.max(2), _UNCLIPPED_PERCENT)) for tile in maps["emission"])
        wiring.mapped.add("Emission Color")
        wiring.values["Emission Strength"] = max(bright, min(peak, 1))
    clearest = over_tiles("alpha", np.min).item()
    if over_tiles("alpha", np.max).item() - clearest > _ONE_LEVEL:
        wiring.mapped.add("Alpha")
    elif clearest < 1 - _ONE_LEVEL:
        wiring.values["Alpha"] = round(clearest, 4)
    constant = set()
    for name in (name for name in (*PACKED, *WEIGHTS, "Sheen Tint") if role_of(name) in maps):
        least, most = (over_tiles(role_of(name), measure).astype(float) for measure in (np.min, np.max))
        if (most - least).max() > _ONE_LEVEL:
            wiring.mapped.add(name)
        else:
            value = most[1 + PACKED.index(name)] if name in PACKED else most.squeeze()
            wiring.values[name] = value.round(4).tolist()
            constant.add(role_of(name))
    return constant - {role_of(name) for name in wiring.mapped}
