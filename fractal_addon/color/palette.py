"""Palettes, which are the colour ramps that turn a pattern's field into colours."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..graph.tables import RAMP_STOPS, RGB, TABLE_SIZE, Table
from . import oklab, srgb

MAX_STOPS = 4096
_RING_STOPS, _INTERPOLATED_STOPS = 16, 24


@dataclass(frozen=True)
class Palette(Table):
    """A colour ramp, which has a name if it is one of the built-in palettes."""

    name: str = field(default="", compare=False)

    @classmethod
    def of_table(cls, table: NDArray[np.float64], stepped: bool = False) -> Palette:
        """Builds a palette from evenly spaced colours, of shape (3, n)."""
        positions = np.linspace(0, 1, table.shape[1]).tolist()
        return cls(tuple(zip(positions, map(tuple, table.T.tolist()), strict=True)), stepped)

    def thinned(self, stops: int) -> Palette:
        """Returns the palette resampled at this number of evenly spaced stops."""
        return Palette.of_table(self.look_up(np.linspace(0, 1, stops)), self.stepped)

    def simplified(self) -> Palette:
        """Returns a palette that looks the same and has few enough stops for a Color Ramp, or else this palette."""
        ramp, is_close = fitted_ramp(self.table, 1.5 / 255)
        return ramp if is_close else self

    def named_if_built_in(self) -> Palette:
        """Returns the built-in palette that equals this one apart from float32 rounding, or else this palette."""
        alike = (known for known in built_in_palettes().values() if np.allclose(known.table, self.table, atol=1e-6))
        return next(alike, self)


def fitted_ramp(table: NDArray[np.float64], tolerance: float, pinned: Iterable[int] = ()) -> tuple[Palette, bool]:
    """Fits a Color Ramp's stops to a table of shape (3, TABLE_SIZE), and tells whether it came within `tolerance`.

    Both ends and the `pinned` entries get a stop. More are added one at a time, where the error in sRGB is largest.
    """
    kept = sorted({0, TABLE_SIZE - 1, *pinned})
    while True:
        blended = np.array([np.interp(np.arange(TABLE_SIZE), kept, channel[kept]) for channel in table])
        error = abs(srgb.encode(blended, np.where) - srgb.encode(table, np.where)).max(0)
        if (is_close := bool(error.max() < tolerance)) or len(kept) >= RAMP_STOPS:
            stops = tuple((entry / (TABLE_SIZE - 1), tuple(table[:, entry].tolist())) for entry in kept)
            return Palette(stops), is_close
        kept = sorted([*kept, int(error.argmax())])


def from_hex(digits: str) -> RGB:
    """Converts the sRGB digits rrggbb to linear RGB.

    The result is rounded so that it is the same on every processor, but is still finer than a float32.
    """
    red, green, blue = srgb.decode(np.frombuffer(bytes.fromhex(digits), np.uint8) / 255, np.where).round(7).tolist()
    return red, green, blue


@functools.cache
def built_in_palettes() -> dict[str, Palette]:
    """Returns the built-in palettes by name.

    Each is a ring of evenly spaced colours, so it repeats without a seam. A ring of fewer than 16 colours is
    interpolated in Oklab.
    """
    rings = json.loads((Path(__file__).parent / "palettes.json").read_bytes())
    palettes = {}
    for name, ring in rings.items():
        colors = [from_hex(color.lstrip("#")) for color in ring.split()]
        stops = [(index / len(colors), color) for index, color in enumerate(colors)]
        stops = stops if len(stops) == _RING_STOPS else _oklab_stops(colors)
        palettes[name] = Palette((*stops, (1.0, stops[0][1])), name=name)
    return palettes


def _oklab_stops(keys: list[RGB]) -> list[tuple[float, RGB]]:
    """Returns ramp stops that approximate a closed Oklab curve through the key colours.

    A ramp interpolates in linear light, so it gets evenly spaced stops, and extra ones where that interpolation would
    stray furthest from the curve.
    """
    shown = srgb.to_bytes(oklab.ring_through(np.array(keys), 2 * _RING_STOPS))
    colors = [from_hex(color.tobytes().hex()) for color in shown]
    even = np.array(colors[::2])
    error = abs(srgb.to_bytes((even + np.roll(even, -1, 0)) / 2).astype(int) - shown[1::2]).max(1)
    worst = np.argsort(-error, kind="stable")[: _INTERPOLATED_STOPS - _RING_STOPS] * 2 + 1
    return [(index / len(colors), color) for index, color in enumerate(colors) if index % 2 == 0 or index in worst]
