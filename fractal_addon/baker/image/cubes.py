"""Bakes the six faces of a cube map, unfolded into one image."""

import contextlib
from typing import Any

import numpy as np

from ...errors import InputError
from ...recipes.recipe import Recipe
from ...surface.projections import CROSS
from .job import Job, JobSettings, Rows, checked_size
from .tiles import Bands, Device


class Cross:
    """A job for a horizontal cross, four faces wide and three high."""

    def __init__(self, recipe: Recipe, size: tuple[int, int] | None = None, **settings: Any) -> None:
        side = JobSettings.width.default
        self.size = width, height = checked_size(size or (4 * side, 3 * side), "cross")
        if width * 3 != height * 4:
            raise InputError(f"A cross is four faces by three, such as 2048x1536, not {width}x{height}.")
        self._faces = {
            face: Job(recipe, (width // 4,) * 2, projection=face, **settings) for row in CROSS for face in row if face
        }
        self.picture, self.fingerprint = self._faces["pz"].picture, f"cross {self._faces['pz'].fingerprint}"

    def empty(self, rows: int) -> Rows:
        """Returns this many rows of zeroed pixels, as wide as the cross, in the faces' channels and dtype."""
        face = self._faces["pz"].empty(0)
        return np.zeros((rows, self.size[0], *face.shape[2:]), face.dtype)

    def bands(self, device: Device) -> Bands:
        """Yields the image's bands of rows, joining those of the faces that lie side by side."""
        side = self.size[0] // 4
        for faces in CROSS:
            with contextlib.ExitStack() as stack:
                sources = {
                    column: stack.enter_context(contextlib.closing(device(self._faces[face])))
                    for column, face in enumerate(faces)
                    if face
                }
                done = 0
                while done < side:
                    parts = {}
                    for column, source in sources.items():
                        while (part := next(source)) is None:
                            yield None
                        parts[column] = part
                    band = self.empty(len(parts[1]))
                    for column, part in parts.items():
                        band[:, column * side : (column + 1) * side] = part
                    done += len(band)
                    yield band
