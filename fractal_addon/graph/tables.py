"""Colour lookup tables, which the LOOK_UP op reads."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

TABLE_SIZE = 257  # Blender renders a ramp from a table of this size, so every back end does the same.
RAMP_STOPS = 32  # the most stops that a Color Ramp node can hold

RGB = tuple[float, float, float]


@dataclass(frozen=True)
class Table:
    """A colour ramp, defined by its stops and sampled into a table of fixed size."""

    stops: tuple[tuple[float, RGB], ...]  # position from 0 to 1, and linear colour
    stepped: bool = False  # whether each stop's colour holds until the next, without interpolation

    @functools.cached_property
    def table(self) -> NDArray[np.float64]:
        """Returns the ramp sampled at evenly spaced positions, with shape (3, TABLE_SIZE)."""
        positions, colors = (np.array(column) for column in zip(*self.stops, strict=True))
        entries = np.linspace(0, 1, TABLE_SIZE)
        if self.stepped:
            return np.ascontiguousarray(colors[np.maximum(np.searchsorted(positions, entries, "right") - 1, 0)].T)
        return np.stack([np.interp(entries, positions, channel) for channel in colors.T])

    @functools.cached_property
    def _entries_and_slopes(self) -> dict[int, tuple[NDArray[Any], NDArray[Any]]]:
        """Returns the table and the differences between its neighbouring entries, keyed by a float's size in bytes."""
        return {size: (self.table.astype(f"f{size}"), np.diff(self.table).astype(f"f{size}")) for size in (4, 8)}

    def look_up(self, position: NDArray[Any]) -> NDArray[Any]:
        """Returns the colours at n positions from 0 to 1, with shape (3, n)."""
        scaled = position * (TABLE_SIZE - 1)
        below, (table, slopes) = np.floor(scaled), self._entries_and_slopes[scaled.itemsize]
        entry = below.astype(np.intp)
        colors = table.take(entry, 1, mode="clip")
        if not self.stepped:
            rises = slopes.take(entry, 1, mode="clip")
            rises *= scaled - below
            colors += rises
        return colors
