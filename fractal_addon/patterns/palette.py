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

from ..errors import known_name
from .parameters import RGB, Parameter, color_to_json, parse_color

TABLE_SIZE = 257  # Blender renders a ramp from a table of this size, so every back end does
_MAX_STOPS = 4096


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

    def look_up(self, position: NDArray[np.float64]) -> NDArray[np.float64]:
        """Shape (3, n), for n positions from 0 to 1."""
        scaled = position * (TABLE_SIZE - 1)
        entry = scaled.astype(np.intp)
        colors = self.table.take(entry, 1, mode="clip")
        if not self.stepped:
            colors += np.diff(self.table).take(entry, 1, mode="clip") * (scaled - entry)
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

    expects = f'a palette\'s name, or up to {_MAX_STOPS} stops in order such as [[0, "#000000"], [1, "#ffffff"]]'

    def _parse(self, raw: Any) -> Palette:
        if isinstance(raw, Palette):
            return raw
        if isinstance(raw, str):
            return built_in_palettes()[known_name("palette", raw, built_in_palettes())]
        stepped = isinstance(raw, Mapping)
        if stepped and list(raw) != ["steps"]:
            raise ValueError
        rows = raw["steps"] if stepped else raw
        if not 1 <= len(rows) <= _MAX_STOPS:
            raise ValueError
        stops = tuple((float(position), parse_color(color)) for position, color in rows)
        if not all(a <= b for a, b in itertools.pairwise([0, *(position for position, _ in stops), 1])):
            raise ValueError
        return Palette(stops, stepped)

    def to_json(self, value: Any) -> Any:
        rows = [[position, color_to_json(color)] for position, color in value.stops]
        return value.name or ({"steps": rows} if value.stepped else rows)
