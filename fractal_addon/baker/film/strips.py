"""The exponential map: orbits on a log-polar grid whose columns are angles, and whose rows are equal steps of zoom.

Row j lies on the circle of radius exp(-(j + 1/2) * cell) about the centre. The map is computed in bands of rows.
"""

import contextlib
import math
from collections.abc import Callable, Generator, Iterable
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array
from ...recipes.picture import LOG_POLAR
from ...recipes.recipe import Recipe
from ..image.job import Job
from ..image.probe import Orbits
from ..image.tiles import Device
from .colors import ColorInvariants, compact
from .subjects import Viewpoint, unrotated_layer


class _Band(NamedTuple):
    """The computed orbits of one band of rows, and the iteration limit that they were computed with."""

    orbits: Orbits  # arrays that are indexed by row and column
    most_steps: int


class Strip:
    """An exponential map at one resolution, which keeps only the bands that the current frame needs.

    `frame` is any frame of the zoom, and `doublings` is the zoom that one band spans. `count_at` gives the highest
    iteration limit among the frames that show a depth.
    """

    def __init__(
        self, frame: Job, columns: int, doublings: float, count_at: Callable[[float], int], invariants: ColorInvariants
    ) -> None:
        self._frame, self._count_at, self._invariants = frame, count_at, invariants
        self.columns, self.cell = columns, math.tau / columns
        self.band_rows = math.ceil(doublings * math.log(2) / self.cell)
        self._bands: dict[int, _Band] = {}

    def job(self, band: int) -> Job:
        """Returns the Job that computes a band, in the log-polar projection."""
        frame, depth = self._frame, self._depth_of(band)
        layer = unrotated_layer(frame.picture.layers[0].layer, depth, self._count_at(self._depth_of(band + 1)))
        size = self.columns, self.band_rows
        return Job(Recipe((layer,)), size, frame.picture.map, frame.request["time"], 1, frame.threads, LOG_POLAR)

    def _depth_of(self, band: int) -> float:
        return band * self.band_rows * self.cell

    def bands_of(self, rows: range) -> range:
        return range(rows[0] // self.band_rows, rows[-1] // self.band_rows + 1)

    def load_rows(self, spans: Iterable[range], device: Device) -> Generator[None, None, None]:
        """Computes the missing bands that contain these rows, and frees all other bands."""
        wanted = sorted({band for rows in spans for band in self.bands_of(rows)})
        self._bands = {band: self._bands[band] for band in wanted if band in self._bands}
        for band in wanted:
            if band not in self._bands:
                self._bands[band] = yield from _compute_band(self.job(band), device, self._invariants)

    def orbits_at(self, rows: range, columns: Array, viewpoint: Viewpoint) -> Orbits:
        """Returns the orbits at these rows and columns in row-major order, adapted to the viewpoint."""
        parts = []
        for number in self.bands_of(rows):
            band, top = self._bands[number], number * self.band_rows
            start = rows.start - top
            own = slice(max(start, start % rows.step), rows.stop - top, rows.step)
            names = band.orbits.keys() - ({"steps"} if band.most_steps == viewpoint.most_steps else set())
            orbits = {name: band.orbits[name][own].take(columns, 1, mode="clip").ravel() for name in names}
            parts.append(viewpoint.adapt_orbits(orbits, self._depth_of(number), band.most_steps))
            parts[-1].pop("steps", None)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]} if parts[1:] else parts[0]


def _compute_band(job: Job, device: Device, invariants: ColorInvariants) -> Generator[None, None, _Band]:
    """Runs a band's Job, and keeps only the values that frames need, in single precision where that is enough."""
    (width, _), parts = job.size, []
    with contextlib.closing(device(job)) as bands:
        for rows in bands:
            if rows is not None:
                orbits = _joined(dict(zip(job.picture.outputs, rows.reshape(-1, rows.shape[-1]).T, strict=True)))
                least = orbits["steps"].min(where=orbits["escaped"], initial=np.inf) if orbits["escaped"].any() else 0
                parts.append(
                    {name: compact(each, least).reshape(-1, width) for name, each in invariants(orbits).items()}
                )
            yield
    whole = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
    return _Band(whole, job.picture.recipe.most_steps)


def _joined(channels: dict[str, Array]) -> Orbits:
    """Converts a Job's output channels to orbits, joining each pair of x and y channels into a complex array."""
    orbits = {name: values for name, values in channels.items() if "." not in name}
    for name in (name.removesuffix(".x") for name in channels if name.endswith(".x")):
        orbits[name] = channels[f"{name}.x"] + 1j * channels[f"{name}.y"]
    return orbits | {"escaped": orbits["escaped"] > 0}
