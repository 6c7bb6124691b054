"""More samples where a picture is busy. A pixel's fate depends on its own samples and its neighbours' centres alone."""

from collections.abc import Callable

import numpy as np

from .job import Rows

# Two sets from a 4 by 4 grid, each with one sample in every row and column: how far across and down a pixel.
_SETS = [(np.array(np.divmod(cells, 4))[::-1] + 0.5) / 4 for cells in ([1, 7, 8, 14], [2, 4, 11, 13])]
BUSY = 0.125  # a pixel that bends this far from its neighbours takes the first set
UNSETTLED = 0.77  # and one whose samples still spread this far takes the second
# Least-squares fits to the mean of the whole grid.
_CENTRE_AND_NEIGHBOURS_WEIGHT = 0.15
_CENTRE_AMONG_EIGHT = 0.4  # in samples

Probe = Callable[[Rows, Rows], Rows]  # the channels at columns and rows, which need not be whole


def antialiased(centres: list[Rows], corners: list[tuple[int, int]], probe: Probe) -> list[Rows]:
    """Tiles by channel and pixel. Their `centres` are by channel, row and column, with a margin of one pixel.

    `corners` are the column and row of each tile's first pixel.
    """
    means, busy, places, known = [], [], [], []
    for tile, (left, top) in zip(centres, corners, strict=True):
        width = tile.shape[2]
        chosen = np.flatnonzero(_roughness(tile) > BUSY)
        rows, columns = np.divmod(chosen, width - 2)
        around = np.array([[0], [-1], [1], [-width], [width]]) + ((rows + 1) * width + columns + 1)
        known.append(tile.reshape(len(tile), -1).take(around, 1))
        means.append(tile[:, 1:-1, 1:-1].reshape(len(tile), -1).copy())
        busy.append(chosen)
        places.append(np.stack([columns + left, rows + top]))
    if any(map(len, busy)):
        refined = _refined(np.hstack(places), np.concatenate(known, -1), probe)
        for mean, chosen, part in zip(means, busy, np.split(refined, np.cumsum([*map(len, busy)]), 1), strict=False):
            mean[:, chosen] = part
    return means


def _roughness(values: Rows) -> Rows:
    """How far each inner pixel bends away from its neighbours. A steady slope needs no more samples."""
    shown = np.sqrt(abs(values))  # the eye minds an edge more in the dark
    twice = shown[:, 1:-1, 1:-1] * 2
    bend = abs(shown[:, 1:-1, :-2] + shown[:, 1:-1, 2:] - twice) + abs(shown[:, :-2, 1:-1] + shown[:, 2:, 1:-1] - twice)
    return bend.max(0)


def _refined(places: Rows, known: Rows, probe: Probe) -> Rows:
    """`known` is by channel, then the centre and its four neighbours, then pixel."""
    centre, first = known[:, 0], _sampled(places, _SETS[0], probe)
    total, low, high = _total(first), np.minimum(first.min(1), centre), np.maximum(first.max(1), centre)
    mean = total / 4
    mean += (centre + _total(known[:, 1:]) / 4 - mean * 2) * _CENTRE_AND_NEIGHBOURS_WEIGHT
    mean = mean.clip(low, high)  # so that no neighbour bleeds across a clean edge
    unsettled = np.flatnonzero((high - low).max(0) > UNSETTLED)
    if unsettled.size:
        eight = total[:, unsettled] + _total(_sampled(places[:, unsettled], _SETS[1], probe))
        mean[:, unsettled] = (eight + centre[:, unsettled] * _CENTRE_AMONG_EIGHT) / (8 + _CENTRE_AMONG_EIGHT)
    return mean


def _sampled(places: Rows, offsets: Rows, probe: Probe) -> Rows:
    """By channel, sample and pixel."""
    values = probe(*(places[:, None] + offsets[:, :, None]).reshape(2, -1))
    return values.reshape(len(values), offsets.shape[1], -1)


def _total(four: Rows) -> Rows:
    """In a fixed order, which numpy's own sum does not keep for every shape."""
    return four[:, 0] + four[:, 1] + four[:, 2] + four[:, 3]
