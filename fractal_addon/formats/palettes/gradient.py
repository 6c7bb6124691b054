"""The common form that every palette reader returns."""

from typing import NamedTuple

import numpy as np

from ...color import srgb
from ...color.palette import MAX_STOPS, Palette
from ...errors import InputError
from ...graph.tables import TABLE_SIZE
from ...parameters.parsers import parse_color

RGBA = tuple[float, float, float, float]  # sRGB, from 0 to 1


class Gradient(NamedTuple):
    """A palette as its file gives it, with sRGB stops, before it is converted to a Palette."""

    stops: list[tuple[float, RGBA]]
    is_list: bool = False  # whether the stops are separate colours, each of which must be kept exactly
    wraps: bool = True  # whether the last stop blends into the first

    @classmethod
    def of_colors(cls, colors: list[list[int]]) -> "Gradient":
        """Builds a gradient from colours with 8-bit channels, evenly spaced around a ring."""
        if not 1 <= len(colors) < MAX_STOPS:
            raise InputError(f"A palette has from 1 to {MAX_STOPS - 1:,} colors, and this has {len(colors):,}.")
        levels = np.minimum([(*color, 255)[:4] for color in colors], 255) / 255
        return cls([(index / len(colors), tuple(color)) for index, color in enumerate(levels.tolist())], is_list=True)

    def lines(self) -> list[str]:
        """Returns a line of text for each stop, with its position and its hexadecimal colour."""
        return [f"{position:.6g} {_hex(color)}" for position, color in self.stops]

    def palette(self, notes: list[str]) -> Palette:
        """Converts the gradient to a Palette in linear light, and adds to `notes` whatever is lost."""
        if any(color[3] < 1 for _, color in self.stops):
            notes.append("Ignored the palette's opacity.")
        if self.is_list:
            if len(self.stops) >= TABLE_SIZE + 1:
                notes.append(f"Its {len(self.stops)} colors are drawn from a table of {TABLE_SIZE}.")
            ring = [*self.stops, (1.0, self.stops[0][1])]
            return Palette(tuple((position, parse_color(_hex(color)[:7])) for position, color in ring))
        # Other programs interpolate sRGB values and we interpolate linear light, so the gradient is resampled.
        positions, colors = (np.array(column) for column in zip(*self.stops, strict=True))
        period = 1 if self.wraps else None
        blended = [
            np.interp(np.linspace(0, 1, TABLE_SIZE), positions, channel, period=period) for channel in colors.T[:3]
        ]
        return Palette.of_table(srgb.decode(np.array(blended), np.where).round(7)).simplified()


def _hex(color: RGBA) -> str:
    return "#" + bytes(round(part * 255) for part in color).hex().removesuffix("ff")
