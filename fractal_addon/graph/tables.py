"""A table of colours, which the LOOK_UP op reads."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

TABLE_SIZE = 257  # Blender renders a ramp from a table of this size, so every back end does
RAMP_STOPS = 32  # that a Color Ramp holds

RGB = tuple[float, float, float]


@dataclass(frozen=True)
class Table:
    stops: tuple[tuple[float, RGB], ...]  # position from 0 to 1, and linear colour
    stepped: bool = False  # each stop holds until the next, in place of blending

    @functools.cached_property
    def table(self) -> NDArray[np.float64]:
        """Shape (3, TABLE_SIZE)."""
        positions, colors = (np.array(column) for column in zip(*self.stops, strict=True))
        entries = np.linspace(0, 1, TABLE_SIZE)
        if self.stepped:
            return np.ascontiguousarray(colors[np.maximum(np.searchsorted(positions, entries, "right") - 1, 0)].T)
        return np.stack([np.interp(entries, positions, channel) for channel in colors.T])

    @functools.cached_property
    def _entries_and_rises(self) -> dict[int, tuple[NDArray[Any], NDArray[Any]]]:
        """By the size of a float."""
        return {size: (self.table.astype(f"f{size}"), np.diff(self.table).astype(f"f{size}")) for size in (4, 8)}

    def look_up(self, position: NDArray[Any]) -> NDArray[Any]:
        """Shape (3, n), for n positions from 0 to 1."""
        scaled = position * (TABLE_SIZE - 1)
        below, (table, slopes) = np.floor(scaled), self._entries_and_rises[scaled.itemsize]
        entry = below.astype(np.intp)
        colors = table.take(entry, 1, mode="clip")
        if not self.stepped:
            rises = slopes.take(entry, 1, mode="clip")
            rises *= scaled - below
            colors += rises
        return colors
