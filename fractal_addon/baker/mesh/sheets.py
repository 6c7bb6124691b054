"""Lays the UV tiles (UDIMs) that a mesh touches side by side in one image, since glTF has no tiled images.

Tile (u, v) lies in column u and row v, modulo the sheet's columns and rows. So the UVs need only be scaled for a
repeating image to show each tile in its place, and a face may cross from one tile to the next.
"""

import itertools
from collections.abc import Callable, Generator
from pathlib import Path

import numpy as np

from ...backends.arrays import Array
from ...errors import InputError
from ...formats.png import PngWriter
from ...recipes.picture import Kind
from ..image.job import MAX_SIDE
from . import texels

Tile = tuple[int, int]  # the lower left corner of a UV tile

FIRST_TILE = (0, 0)
_MOST_TILES = 100
_OVERHANG = 0.001  # An island may pass its tile's edge by this much, as unwraps are seldom exact.
_ROWS_AT_ONCE = 64


def touched_tiles(uvs: Array, size: tuple[int, int]) -> list[Tile]:
    """Returns the UV tiles that hold the centre of a triangle, however small, or a texel that one covers.

    It raises InputError if the UVs span too many tiles.
    """
    uvs = uvs[np.isfinite(uvs).all((1, 2))]
    uvs = uvs[texels.has_area(uvs)]
    middles = np.floor(uvs.mean(1))
    low = np.minimum(np.floor(uvs.min(1) + _OVERHANG), middles)
    high = np.maximum(np.floor(uvs.max(1) - _OVERHANG), middles)
    candidates: set[Tile] = set()
    for left, bottom, right, top in np.unique(np.hstack([low, high]), axis=0).astype(np.int64).tolist():
        across, up = range(left, right + 1)[: _MOST_TILES + 1], range(bottom, top + 1)[: _MOST_TILES + 1]
        candidates.update(itertools.product(across, up))
        if len(candidates) > _MOST_TILES:
            raise InputError(f"Its UVs span more than {_MOST_TILES} tiles. Use UV mapping with a whole tiling.")
    return [
        tile
        for tile in sorted(candidates)
        if len(texels.specks(uvs - tile, np.zeros((1, 1), bool))[0]) or (texels.rasterize(uvs - tile, size) >= 0).any()
    ]


class Sheet:
    """The smallest grid in which each of the UV tiles gets a cell of its own."""

    def __init__(self, tiles: list[Tile], tile_size: tuple[int, int]) -> None:
        self.tiles, self.tile_size = tiles, tile_size
        width, height = tile_size
        fitting = (
            (columns, rows)
            for columns in range(1, min(MAX_SIDE // width, _MOST_TILES) + 1)
            for rows in range(1, min(MAX_SIDE // height, _MOST_TILES) + 1)
            if len({(u % columns, v % rows) for u, v in tiles}) == len(tiles)
        )
        self.columns, self.rows = min(fitting, key=lambda grid: (grid[0] * grid[1], max(grid)), default=(0, 0))
        if not self.columns:
            raise InputError(f"Its {len(tiles)} UV tiles would pass {MAX_SIDE:,} pixels a side. Bake a smaller size.")

    @property
    def uv_scale(self) -> tuple[float, float]:
        """Returns the factors that take a mesh's UVs to the sheet's."""
        return 1 / self.columns, 1 / self.rows

    def write(self, path: Path, kind: Kind, pixels_of: Callable[[Tile], Array]) -> Generator[None, None, None]:
        """Writes the sheet as a PNG, yielding every few rows.

        `pixels_of` returns a tile as (rows, columns, channels).
        """
        width, height = self.tile_size
        cells = {(u % self.columns, v % self.rows): pixels_of((u, v)) for u, v in self.tiles}
        channels = next(iter(cells.values())).shape[2]
        written = 4 if kind is Kind.COLOR else channels
        with path.open("wb") as stream:
            writer = PngWriter(stream, (width * self.columns, height * self.rows), kind, written)
            for row, top in itertools.product(reversed(range(self.rows)), range(0, height, _ROWS_AT_ONCE)):
                band = np.ones((min(_ROWS_AT_ONCE, height - top), self.columns, width, written), np.float32)
                for column in range(self.columns):
                    # An empty cell repeats a tile, so that no unrelated colour bleeds over an edge.
                    cell = cells.get((column, row), next(iter(cells.values())))
                    band[:, column, :, :channels] = cell[top : top + _ROWS_AT_ONCE]
                writer.write(band.reshape(len(band), -1, written))
                yield
            writer.finish()
