"""Adaptive antialiasing, which takes more samples where a picture has fine detail.

A pixel's sample count depends on the centres of the pixels around it, and never on its own samples. Otherwise each
sample that hit a speck of dust would be diluted by more samples, while nothing would make up for the misses, and a
dusty picture would lose light (Kirk and Arvo, "Unbiased sampling techniques for image synthesis", 1991).
"""

from collections.abc import Callable

import numpy as np

from .job import Rows

MARGIN = 2  # how many pixels beyond a tile's edge must have their centres sampled
# These are two sets of (x, y) offsets within a pixel. Each has one sample in every row and column of a 4 by 4 grid.
_SAMPLE_SETS = [(np.array(np.divmod(cells, 4))[::-1] + 0.5) / 4 for cells in ([1, 7, 8, 14], [2, 4, 11, 13])]
_BUSY = 0.3  # A pixel whose surroundings are this rough takes the first set of samples.
_VERY_BUSY = 2.4  # A pixel whose surroundings are this rough takes the second set too.
_SPECK = 0.6  # A pixel that is this rough itself, in smooth surroundings, has hit a lone speck.
_SPECK_SHARE = 0.17  # Each of a speck's four neighbours takes this fraction of it.
# These are the weights of a pixel's centre and of the mean of its neighbours' centres, beside four samples and beside
# eight. They are least-squares fits to the mean of the whole 4 by 4 grid.
_BESIDE_FOUR, _BESIDE_EIGHT = (0.15, 0.1), (0.095, 0.045)

SampleFunction = Callable[[Rows, Rows], Rows]  # returns the channels at fractional columns and rows


def antialiased(centres: list[Rows], corners: list[tuple[int, int]], probe: SampleFunction) -> list[Rows]:
    """Returns each tile's antialiased pixels, indexed by channel and pixel.

    Each tile's `centres` are indexed by channel, row and column, and include the margin. `corners` holds the column and
    row of each tile's first pixel.
    """
    tiles = [_AdaptiveTile(*each) for each in zip(centres, corners, strict=True)]
    places = np.hstack([tile.places for tile in tiles])
    if places.size:
        known = np.concatenate([tile.centres_around(tile.busy) for tile in tiles], -1)
        refined = _refined(places, known, np.concatenate([tile.is_very_busy for tile in tiles]), probe)
    else:
        refined = np.empty((len(centres[0]), 0), np.float32)
    parts = np.split(refined, np.cumsum([len(tile.busy) for tile in tiles[:-1]], dtype=np.intp), 1)
    return [tile.finished(part) for tile, part in zip(tiles, parts, strict=True)]


class _AdaptiveTile:
    """A tile's centre samples, and the pixels that need more work. Pixel indices include the margin."""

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

    def centres_around(self, pixels: Rows) -> Rows:
        """Returns the centre samples of each pixel and its four neighbours, in shape (channels, 5, pixels)."""
        return self._values.take(np.array([0, *self._neighbours])[:, None] + pixels, 1)

    def finished(self, refined: Rows) -> Rows:
        """Returns the tile without its margin, with the busy pixels refined and each lone speck spread out.

        A speck is spread over its neighbours because it stands for many others that were missed.
        """
        values, specks = self._values, self.centres_around(self._specks)
        centre = specks[:, 0]
        values[:, self.busy] = refined
        values[:, self._specks] = centre + (_sum_of_four(specks[:, 1:]) - centre * 4) * _SPECK_SHARE
        for step in self._neighbours:
            values[:, self._specks + step] += (centre - values[:, self._specks + step]) * _SPECK_SHARE
        return values.reshape(self._shape)[:, MARGIN:-MARGIN, MARGIN:-MARGIN].reshape(len(values), -1)


def _roughness(values: Rows) -> tuple[Rows, Rows]:
    """Returns the size of the second differences at each inner pixel, and along the ring of eight pixels around it.

    A constant gradient has none, and needs no more samples.
    """
    _, height, width = values.shape
    across, down = bends = np.zeros((2, height, width), np.float32)
    for channel in values.reshape(len(values), -1):  # numpy is fastest on one long row.
        shown = np.sqrt(abs(channel))  # The eye notices an edge more in the dark.
        twice = shown * 2
        for greatest, step in zip(bends.reshape(2, -1), (1, width), strict=True):
            bend = shown[: -2 * step] + shown[2 * step :]
            bend -= twice[step:-step]
            np.maximum(greatest[step:-step], np.abs(bend, out=bend), out=greatest[step:-step])
    around = across[:-2, 1:-1] + across[2:, 1:-1]
    around += down[1:-1, :-2]
    around += down[1:-1, 2:]
    return across[1:-1, 1:-1] + down[1:-1, 1:-1], around


def _refined(places: Rows, known: Rows, is_very_busy: Rows, probe: SampleFunction) -> Rows:
    """Takes four more samples in each busy pixel, or eight in a very busy one, and returns the weighted means.

    `known` holds the centre samples of each pixel and its four neighbours, in shape (channels, 5, pixels).
    """

    def blended(mean: Rows, centre: Rows, around: Rows, weights: tuple[float, float]) -> Rows:
        return mean + (centre - mean) * weights[0] + (around - mean) * weights[1]

    centre, around, again = known[:, 0], _sum_of_four(known[:, 1:]) / 4, np.flatnonzero(is_very_busy)
    wanted = (_offset(each, offsets) for each, offsets in zip((places, places[:, again]), _SAMPLE_SETS, strict=True))
    first, second = np.split(probe(*np.hstack([*wanted])), [4 * places.shape[1]], 1)
    total, more = (_sum_of_four(each.reshape(len(each), 4, -1)) for each in (first, second))
    found = blended(total / 4, centre, around, _BESIDE_FOUR)
    found[:, again] = blended((total[:, again] + more) / 8, centre[:, again], around[:, again], _BESIDE_EIGHT)
    return found


def _offset(places: Rows, offsets: Rows) -> Rows:
    """Returns the columns and the rows of samples at these offsets in each pixel, offset by offset."""
    return (places[:, None] + offsets[:, :, None]).reshape(2, -1)


def _sum_of_four(four: Rows) -> Rows:
    """Sums four samples in a fixed order, which numpy's own sum does not keep for every shape."""
    return four[:, 0] + four[:, 1] + four[:, 2] + four[:, 3]
