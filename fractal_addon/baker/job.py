"""One picture, computed in bands of rows."""

import itertools
import math
import sys
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.arrays import Program, Stop
from ..errors import InputError, known_name, quoted
from ..graph import Function
from ..patterns import Sample
from ..patterns.parameters import Number, Whole
from ..recipe import Recipe
from .pool import in_parallel, processor_count

MAX_SIDE = 32_768
COLOR = "color"
_TILE_PIXELS = 65_536

Rows = NDArray[Any]


class Settings:
    """What a bake takes besides the recipe."""

    width = Whole(1024, "Pixels across", section="Bake", limits=(1, MAX_SIDE))
    height = Whole(1024, "Pixels down", section="Bake", limits=(1, MAX_SIDE))
    time = Number(0, "The moment to bake, in seconds", section="Bake", limits=(-1e9, 1e9))
    samples = Whole(1, "Samples along each side of a pixel", section="Bake", limits=(1, 16))
    threads = Whole(1, "Threads to compute on", section="Bake", limits=(1, 1024))


DEFAULT_SIZE = (Settings.width.default, Settings.height.default)


@dataclass(frozen=True)
class _Tile:
    top: int
    bottom: int


class Job:
    """A checked request for a picture. `samples=None` antialiases; 1 takes pixel centres.

    The pattern is framed by the picture, unless `aspect` gives it another frame. The picture then
    covers that frame, and reaches past it along one axis.
    """

    def __init__(
        self,
        recipe: Recipe,
        size: tuple[int, int] = DEFAULT_SIZE,
        map: str = COLOR,
        time: float = Settings.time.default,
        samples: int | None = None,
        threads: int | None = None,
        *,
        aspect: float | None = None,
        tile_pixels: int = _TILE_PIXELS,
    ) -> None:
        try:
            width, height = size
        except (TypeError, ValueError):
            raise InputError(f"'size' must be a width and a height, not {quoted(size)}.") from None
        self.size = width, height = Settings.width.parse(width), Settings.height.parse(height)
        self._threads = processor_count() if threads is None else Settings.threads.parse(threads)
        self._tile_pixels = tile_pixels
        self._palette = recipe.palette

        pattern, at = recipe.definition, Sample.inputs()
        maps = {name: {name: value} for name, value in pattern.data_maps(at).items()}
        self.map = known_name(f"map for {recipe.pattern}", map, [COLOR, *maps])
        outputs = pattern.field(at)._asdict() if self.is_color else maps[self.map]
        self._function = Function.of(recipe.pattern, {name: value.node for name, value in outputs.items()})
        self._varying = [at.uv.node]

        chosen = pattern.samples if samples is None else Settings.samples.parse(samples)
        self._samples = chosen if self.is_color else 1
        aspect = aspect or width / height
        self.coverage = max(width / height / aspect, 1), max(aspect / (width / height), 1)
        pixels_per_side = height / self.coverage[1] * min(aspect, 1)
        if pattern.spacing_in_ulps(recipe.parameters, pixels_per_side, sys.float_info.epsilon) < 1:
            raise InputError("This view is too deep for float64 to tell its pixels apart. Lower 'zoom' or the size.")
        self._inputs = recipe.graph_inputs() | {
            "aspect": aspect,
            "time": Settings.time.parse(time),
            "footprint": 0 if samples is not None and chosen == 1 else 1 / (pixels_per_side * chosen),
        }

    @property
    def is_color(self) -> bool:
        return self.map == COLOR

    def empty(self, rows: int) -> Rows:
        width = self.size[0]
        return np.empty((rows, width, 4), np.float32) if self.is_color else np.empty((rows, width), np.int32)

    def bands(self) -> Generator[Rows | None, None, None]:
        """The picture from the top down, with None while the next band is not ready. Close it to cancel."""
        width, height = self.size
        rows = max(1, min(self._tile_pixels // width, math.ceil(height / self._threads)))
        tiles = [_Tile(top, min(top + rows, height)) for top in range(0, height, rows)]
        stop = Stop()
        program = Program(self._function, self._varying, stop)
        return in_parallel(lambda tile: self._compute(program, tile, stop), tiles, self._threads, stop)

    def _compute(self, program: Program, tile: _Tile, stop: Stop) -> Rows:
        rows = self.empty(tile.bottom - tile.top)
        if not self.is_color:
            rows.reshape(-1)[:] = self._sample(program, tile, 0.5, 0.5)[self.map]
            return rows
        total = np.zeros((3, rows.size // 4))
        for across, down in _sample_offsets(self._samples):
            stop.check()
            field = self._sample(program, tile, across, down)
            total += field["color"]
            if self._palette:
                total += self._palette.look_up(field["position"]) * field["weight"]
        total /= self._samples**2
        rows.reshape(-1, 4)[:, :3], rows[..., 3] = total.T, 1
        return rows

    def _sample(self, program: Program, tile: _Tile, across: float, down: float) -> dict[str, NDArray[Any]]:
        width, height = self.size
        u = 0.5 + ((np.arange(width) + across) / width - 0.5) * self.coverage[0]
        v = 0.5 - ((np.arange(tile.top, tile.bottom) + down) / height - 0.5) * self.coverage[1]
        return program.evaluate(self._inputs | {"uv": u + 1j * v[:, None]})


def _sample_offsets(side: int) -> list[tuple[float, float]]:
    offsets = [(index + 0.5) / side for index in range(side)]
    return list(itertools.product(offsets, offsets))
