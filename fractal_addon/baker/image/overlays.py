"""Bakes several pictures of one size, laid over each other as a material's overlays are."""

import contextlib
from collections.abc import Sequence

import numpy as np

from .job import Job, Rows
from .tiles import Bands, Device


class Overlays:
    """A job for colour pictures from the bottom up. Each comes with whether it adds its light, or covers the rest."""

    def __init__(self, parts: Sequence[tuple[Job, bool]], is_on_black: bool) -> None:
        self._parts, self._is_on_black = parts, is_on_black
        self.size, self.picture, self.empty = parts[0][0].size, parts[0][0].picture, parts[0][0].empty
        self.fingerprint = " ".join([*(f"{job.fingerprint} {glows}" for job, glows in parts), str(is_on_black)])

    def bands(self, device: Device) -> Bands:
        """Yields the whole image as one band."""
        total = np.zeros_like(self.empty(self.size[1]))  # Its colour is premultiplied until the end.
        for job, glows in self._parts:
            top = 0
            with contextlib.closing(device(job)) as bands:
                for rows in bands:
                    if rows is not None:
                        _lay_over(total[top : top + len(rows)], rows, glows)
                        top += len(rows)
                    yield None
        if self._is_on_black:
            total[..., 3] = 1
        total[..., :3] /= np.maximum(total[..., 3:], 1e-6)
        yield total


def _lay_over(below: Rows, rows: Rows, glows: bool) -> None:
    alpha = rows[..., 3:]
    below[..., :3] = below[..., :3] * (1 if glows else 1 - alpha) + rows[..., :3] * alpha
    below[..., 3:] += (1 - below[..., 3:]) * alpha
