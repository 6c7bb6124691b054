"""Adaptive antialiasing, which takes more samples where a picture is busy.

The centres of the pixels around a pixel decide how many samples it gets, and its own samples have no say. If they had,
each sample that hit a speck of dust would be diluted by more samples, and nothing would make up for the misses. A dusty
picture would then lose light (Kirk and Arvo, "Unbiased sampling techniques for image synthesis", 1991).
"""

from collections.abc import Callable

import numpy as np

from .job import Rows

MARGIN = 2  # the pixels beyond a tile's edge whose centres it needs
# Two sets from a 4 by 4 grid, each with one sample in every row and column: how far across and down a pixel.
_SETS = [(np.array(np.divmod(cells, 4))[::-1] + 0.5) / 4 for cells in ([1, 7, 8, 14], [2, 4, 11, 13])]
_BUSY = 0.3  # a pixel whose surroundings are this rough takes the first set
_VERY_BUSY = 2.4  # and one whose surroundings are this rough takes the second too
_SPECK = 0.6  # a pixel that is this rough itself, in calm surroundings, has hit a lone speck
_SPECK_SHARE = 0.17  # each of a speck's four neighbours takes this much of it
# Least-squares fits to the mean of the whole grid.
_CENTRE_AND_NEIGHBOURS_WEIGHT = 0.15
_CENTRE_AMONG_EIGHT = 0.4  # in samples

Probe = Callable[[Rows, Rows], Rows]  # the channels at columns and rows, which need not be whole


def antialiased(centres: list[Rows], corners: list[tuple[int, int]], probe: Probe) -> list[Rows]:
    """Returns each tile by channel and pixel. Its `centres` are by channel, row and column, and include the margin.

    `corners` are the column and row of each tile's first pixel.
    """
    tiles = [_Tile(*each) for each in zip(centres, corners, strict=True)]
    places = np.hstack([tile.places for tile in tiles])
    if places.size:
        known = np.concatenate([tile.centres_about(tile.busy) for tile in tiles], -1)
        refined = _refined(places, known, np.concatenate([tile.is_very_busy for tile in tiles]), probe)
    else:
        refined = np.empty((len(centres[0]), 0), np.float32)
    parts = np.split(refined, np.cumsum([len(tile.busy) for tile in tiles[:-1]], dtype=np.intp), 1)
    return [tile.finished(part) for tile, part in zip(tiles, parts, strict=True)]


class _Tile:
    """A tile's centres, and the pixels among them that need more work. Pixels are numbered with the margin included."""

    def __init__(self, centres: Rows, corner: tuple[int, int]) -> None:
        self._shape, self._values = centres.shape, centres.reshape(len(centres), -1)
        width = centres.shape[2]
        self._neighbours = (-1, 1, -width, width)
        own, around = _roughness(centres)
        inner = around[1:-1, 1:-1]
        rows, columns = np.divmod(np.flatnonzero(inner > _BUSY), inner.shape[1])
        self.busy = (rows + MARGIN) * width + columns + MARGIN
        self.is_very_busy = inner[rows, columns] > _VERY_BUSY
        self.places = np.stack([columns + corner[0], rows + corner[1]])
        rows, columns = np.divmod(np.flatnonzero((own > _SPECK) & (around <= _BUSY)), own.shape[1])
        self._specks = (rows + 1) * width + columns + 1

    def centres_about(self, pixels: Rows) -> Rows:
        """The result is by channel, then the pixel's own centre and its four neighbours', then pixel."""
        return self._values.take(np.array([0, *self._neighbours])[:, None] + pixels, 1)

    def finished(self, refined: Rows) -> Rows:
        """Puts the busy pixels' means in place, and spreads each lone speck, which stands for many that were missed."""
        values, specks = self._values, self.centres_about(self._specks)
        centre = specks[:, 0]
        values[:, self.busy] = refined
        values[:, self._specks] = centre + (_total(specks[:, 1:]) - centre * 4) * _SPECK_SHARE
        for step in self._neighbours:
            values[:, self._specks + step] += (centre - values[:, self._specks + step]) * _SPECK_SHARE
        return values.reshape(self._shape)[:, MARGIN:-MARGIN, MARGIN:-MARGIN].reshape(len(values), -1)


def _roughness(values: Rows) -> tuple[Rows, Rows]:
    """Measures how much the picture bends at each inner pixel, and along the ring of eight pixels around it.

    A steady slope has no bend, and needs no more samples.
    """
    _, height, width = values.shape
    across, down = bends = np.zeros((2, height, width), np.float32)
    for channel in values.reshape(len(values), -1):  # as one long row, which numpy steps through fastest
        shown = np.sqrt(abs(channel))  # the eye minds an edge more in the dark
        twice = shown * 2
        for greatest, step in zip(bends.reshape(2, -1), (1, width), strict=True):
            bend = shown[: -2 * step] + shown[2 * step :]
            bend -= twice[step:-step]
            np.maximum(greatest[step:-step], np.abs(bend, out=bend), out=greatest[step:-step])
    around = across[:-2, 1:-1] + across[2:, 1:-1]
    around += down[1:-1, :-2]
    around += down[1:-1, 2:]
    return across[1:-1, 1:-1] + down[1:-1, 1:-1], around


def _refined(places: Rows, known: Rows, is_very_busy: Rows, probe: Probe) -> Rows:
    """`known` is by channel, then the centre and its four neighbours, then pixel."""
    centre, total = known[:, 0], _total(_sampled(places, _SETS[0], probe))
    mean = total / 4
    mean += (centre + _total(known[:, 1:]) / 4 - mean * 2) * _CENTRE_AND_NEIGHBOURS_WEIGHT
    if (again := np.flatnonzero(is_very_busy)).size:
        eight = total[:, again] + _total(_sampled(places[:, again], _SETS[1], probe))
        mean[:, again] = (eight + centre[:, again] * _CENTRE_AMONG_EIGHT) / (8 + _CENTRE_AMONG_EIGHT)
    return mean


def _sampled(places: Rows, offsets: Rows, probe: Probe) -> Rows:
    """By channel, sample and pixel."""
    values = probe(*(places[:, None] + offsets[:, :, None]).reshape(2, -1))
    return values.reshape(len(values), offsets.shape[1], -1)


def _total(four: Rows) -> Rows:
    """In a fixed order, which numpy's own sum does not keep for every shape."""
    return four[:, 0] + four[:, 1] + four[:, 2] + four[:, 3]
