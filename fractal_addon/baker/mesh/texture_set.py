"""Bakes a material's maps on a mesh's own UVs, through whatever mapping the material uses."""

import contextlib
import math
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...backends.arrays import Array, Stop
from ...recipes.picture import COLOR, EQUIRECT, SURFACE
from ...recipes.recipe import Recipe
from ...surface.finishes import Shading
from ...surface.mappings import Mapping as SurfaceMapping
from ..image.job import Job
from ..image.sampler import Sampler
from ..pool import in_parallel
from . import principled, texels
from .sheets import Tile
from .triangles import CornerMesh, flat_card, placer

_CHUNK = 16_384
_SPECK_SHRINK = 1e-3
DEFAULT_SAMPLES = 3
# Samples are weighted by alpha, or hidden colour would fringe a cutout. Transparent ones still have this weight.
CLEAR_WEIGHT = 0.001


@dataclass(frozen=True)
class TextureSet:
    """A request to bake a material's maps. `values` holds the graph inputs of the mapping and the shading."""

    recipe: Recipe
    time: float
    aspect: float
    mesh: CornerMesh | None  # None if a flat card can stand in
    mapping: SurfaceMapping
    shading: Shading
    values: Mapping[str, Any]
    size: tuple[int, int]
    samples: int
    margin: int


def bake_tile(request: TextureSet, tile: Tile) -> Generator[float, None, dict[str, Array]]:
    """Yields the fraction done, and returns each map of one UV tile, with its top row first."""
    mesh = request.mesh or flat_card(tile)
    owners = texels.rasterize(mesh.layout - tile, request.size)
    specks, speck_texels = texels.specks(mesh.layout - tile, owners >= 0)
    owners.ravel()[speck_texels] = specks
    covered, stop, parts = np.flatnonzero(owners >= 0), Stop(), []
    painter = _TexelPainter(request, mesh, tile, owners, speck_texels, stop)
    chunks = [covered[start : start + _CHUNK] for start in range(0, len(covered), _CHUNK)]
    with contextlib.closing(in_parallel(painter.paint, chunks, painter.threads, stop)) as work:
        for part in work:
            parts += [part] if part else []
            yield len(parts) / len(chunks)
    values = {name: np.hstack([part.pop(name) for part in parts]).T for name in list(parts[0])}
    return texels.with_margin(values, owners >= 0, request.margin)


class _TexelPainter:
    """A renderer of one UV tile's texels. `owners` holds the index of the triangle under each texel."""

    def __init__(
        self, request: TextureSet, mesh: CornerMesh, tile: Tile, owners: Array, specks: Array, stop: Stop
    ) -> None:
        self._mesh, self._tile, self._owners, self._specks = mesh, complex(*tile), owners, specks
        self._size, self._values = request.size, request.values
        self._is_cut_out = "Alpha" in principled.sockets_of(request.shading)
        self._placer, self._maps = placer(request.mapping), principled.maps_of(request.shading, request.values)
        framing: dict[str, Any] = (
            {"projection": EQUIRECT, "size": (self._size[0], max(self._size[0] // 2, 1))}
            if request.mapping.is_round
            else {"aspect": request.aspect, "size": self._size}
        )
        jobs = {
            name: Job(request.recipe.opaque, map=name, time=request.time, samples=request.samples, **framing)
            for name in [
                COLOR,
                *([SURFACE, "height"] if any(each.definition.has_mask for each in request.recipe.layers) else []),
            ]
        }
        self._samplers = {name: Sampler(job, stop) for name, job in jobs.items()}
        self._offsets, self.threads = jobs[COLOR].whole.offsets, jobs[COLOR].threads

    def paint(self, chunk: Array) -> dict[str, Array]:
        """Returns each map's values, by channel and texel, for the texels whose flat indices are in `chunk`."""
        triangles, offsets = self._owners.ravel()[chunk], self._offsets
        places = [self._mapped_at(chunk, triangles, *offset)["vector"] for offset in offsets]
        spots = [_image_coordinates(place) for place in places]
        samples = {name: [np.array(values) for values in sample(spots)] for name, sample in self._samplers.items()}
        found: dict[str, Any] = {name: sum(values) / len(offsets) for name, values in samples.items()}
        if self._is_cut_out and SURFACE in samples:
            weights = np.stack(samples[SURFACE])[:, 2:] + CLEAR_WEIGHT
            found[COLOR] = (np.stack(samples[COLOR]) * weights).sum(0) / weights.sum(0)
        flat = {SURFACE: np.array([[0.0], [0.0], [1.0]]) + np.zeros(len(chunk)), "height": np.zeros((1, len(chunk)))}
        found = flat | found
        given = {"color": found[COLOR], "surface": found[SURFACE], "height": found["height"][0]}
        maps = dict(self._maps.evaluate({**self._values, **given}))
        (x, y, z), (across, up) = maps["normal"], self._axes(chunk, triangles)
        tilt = across * x + up * y
        normal = np.stack([tilt.real, tilt.imag, z])
        maps["normal"] = normal / np.linalg.norm(normal, axis=0) * 0.5 + 0.5
        return {name: np.atleast_2d(values + np.zeros(len(chunk))).astype(np.float32) for name, values in maps.items()}

    def _mapped_at(self, chunk: Array, triangles: Array, across: float, down: float) -> dict[str, Array]:
        """Returns the mapping's outputs and the world position (less translation) at an offset within each texel."""
        rows, columns = np.divmod(chunk, self._size[0])
        uv = self._tile + (columns + across) / self._size[0] + 1j * (1 - (rows + down) / self._size[1])
        corners = self._mesh.layout[triangles] @ np.array([1, 1j])
        # A texel may be far larger than a speck, so its samples are pulled in to the speck's centre.
        uv = np.where(np.isin(chunk, self._specks), corners.mean(1) + (uv - corners.mean(1)) * _SPECK_SHRINK, uv)
        offset, first, second = uv - corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        b, c = (_cross(*pair) / _cross(first, second) for pair in ((offset, second), (first, offset)))
        known = self._mesh.at(triangles, np.stack([1 - b - c, b, c], 1))
        return self._placer.evaluate({**self._values, **known}) | {
            "world": self._mesh.to_world[:3, :3] @ known["local"]
        }

    def _axes(self, chunk: Array, triangles: Array) -> tuple[Array, Array]:
        """Returns the picture's axes in tangent space, as complex numbers whose real part runs along U."""
        here, right, above = (
            self._mapped_at(chunk, triangles, *offset) for offset in ((0.5, 0.5), (0.51, 0.5), (0.5, 0.49))
        )
        along_u, along_v = right["world"] - here["world"], above["world"] - here["world"]
        length = np.maximum(np.linalg.norm(along_u, axis=0), 1e-30)
        shear = (along_u * along_v).sum(0) / length
        breadth = np.sqrt(np.maximum((along_v**2).sum(0) - shear**2, 1e-60))
        x = (right["chart"] - here["chart"]) / length
        y = (above["chart"] - here["chart"] - x * shear) / breadth
        first, second = x.real + 1j * y.real, x.imag + 1j * y.imag
        return first / np.maximum(abs(first), 1e-30), second / np.maximum(abs(second), 1e-30)


def _cross(a: Array, b: Array) -> Array:
    return a.real * b.imag - a.imag * b.real


def _image_coordinates(place: Array) -> tuple[Array, Array]:
    """Returns the u and v of a place in a flat picture, or of a direction in an equirectangular one."""
    if place.ndim == 1:
        return place.real, place.imag
    x, y, z = place
    return 0.5 - np.arctan2(y, x) / math.tau, 0.5 + np.arctan2(z, np.hypot(x, y)) / math.pi
