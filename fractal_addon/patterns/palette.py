"""Palettes: the colours that a pattern's field is looked up in."""

from __future__ import annotations

import functools
import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import srgb
from ..errors import known_name
from .parameters import RGB, Parameter, color_to_json, parse_color

TABLE_SIZE = 257  # Blender renders a ramp from a table of this size, so every back end does
MAX_STOPS = 4096
RAMP_STOPS = 32  # that a Color Ramp holds


@dataclass(frozen=True)
class Palette:
    stops: tuple[tuple[float, RGB], ...]  # position from 0 to 1, and linear colour
    stepped: bool = False  # each stop holds until the next, in place of blending
    name: str = field(default="", compare=False)

    @functools.cached_property
    def table(self) -> NDArray[np.float64]:
        """Shape (3, TABLE_SIZE)."""
        positions, colors = (np.array(column) for column in zip(*self.stops, strict=True))
        entries = np.linspace(0, 1, TABLE_SIZE)
        if self.stepped:
            return np.ascontiguousarray(colors[np.maximum(np.searchsorted(positions, entries, "right") - 1, 0)].T)
        return np.stack([np.interp(entries, positions, channel) for channel in colors.T])

    @classmethod
    def of_table(cls, table: NDArray[np.float64], stepped: bool = False) -> Palette:
        """From evenly spaced colours, of shape (3, n)."""
        positions = np.linspace(0, 1, table.shape[1]).tolist()
        return cls(tuple(zip(positions, map(tuple, table.T.tolist()), strict=True)), stepped)

    def thinned(self, stops: int) -> Palette:
        return Palette.of_table(self.look_up(np.linspace(0, 1, stops)), self.stepped)

    def simplified(self) -> Palette:
        """With stops that a ramp can hold, if so few look the same."""
        entries, kept = np.arange(TABLE_SIZE), [0, TABLE_SIZE - 1]
        while len(kept) <= RAMP_STOPS:
            blended = np.array([np.interp(entries, kept, channel[kept]) for channel in self.table])
            error = abs(srgb.encode(blended, np.where) - srgb.encode(self.table, np.where)).max(0)
            if error.max() < 1.5 / 255:
                return Palette(
                    tuple((entry / (TABLE_SIZE - 1), tuple(self.table[:, entry].tolist())) for entry in kept)
                )
            kept = sorted([*kept, int(error.argmax())])
        return self

    def named_if_built_in(self) -> Palette:
        """The built-in palette that this is but for float32 rounding, else itself."""
        alike = (known for known in built_in_palettes().values() if np.allclose(known.table, self.table, atol=1e-6))
        return next(alike, self)

    @functools.cached_property
    def _rises(self) -> NDArray[np.float64]:
        return np.diff(self.table)

    def look_up(self, position: NDArray[np.float64]) -> NDArray[np.float64]:
        """Shape (3, n), for n positions from 0 to 1."""
        scaled = position * (TABLE_SIZE - 1)
        entry = scaled.astype(np.intp)
        colors = self.table.take(entry, 1, mode="clip")
        if not self.stepped:
            rises = self._rises.take(entry, 1, mode="clip")
            rises *= scaled - entry
            colors += rises
        return colors


@functools.cache
def built_in_palettes() -> dict[str, Palette]:
    """Each is a ring of evenly spaced colours, so it cycles without a seam."""
    rings = json.loads((Path(__file__).parent / "palettes.json").read_bytes())
    palettes = {}
    for name, ring in rings.items():
        colors = [parse_color(color) for color in ring.split()]
        stops = tuple((index / len(colors), color) for index, color in enumerate([*colors, colors[0]]))
        palettes[name] = Palette(stops, name=name)
    return palettes


class Ramp(Parameter[Palette]):
    """The palette of a pattern: a Color Ramp node in Blender."""

    expects = f'a palette\'s name, or up to {MAX_STOPS} stops in order such as [[0, "#000000"], [1, "#ffffff"]]'

    def _parse(self, raw: Any) -> Palette:
        if isinstance(raw, Palette):
            return raw
        if isinstance(raw, str):
            return built_in_palettes()[known_name("palette", raw, built_in_palettes())]
        stepped = isinstance(raw, Mapping)
        if stepped and list(raw) != ["steps"]:
            raise ValueError
        rows = raw["steps"] if stepped else raw
        if not 1 <= len(rows) <= MAX_STOPS:
            raise ValueError
        stops = tuple((float(position), parse_color(color)) for position, color in rows)
        if not all(a <= b for a, b in itertools.pairwise([0, *(position for position, _ in stops), 1])):
            raise ValueError
        return Palette(stops, stepped)

    def to_json(self, value: Any) -> Any:
        rows = [[position, color_to_json(color)] for position, color in value.stops]
        return value.name or ({"steps": rows} if value.stepped else rows)
