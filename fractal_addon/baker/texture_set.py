"""A material's maps on a mesh's own UVs, through whatever mapping it uses."""

import contextlib
import math
from collections.abc import Generator, Mapping
from typing import Any

import numpy as np

from ..backends.arrays import Array, Program, Stop
from ..errors import InputError
from ..graph import Vector
from ..patterns.base import FLAT
from ..patterns.mapping import Mapping as SurfaceMapping
from ..patterns.shading import Finish, Shading
from ..picture import COLOR, EQUIRECT, SURFACE
from ..recipe import Recipe
from . import texels
from .job import Job, checked_size
from .mesh import Mesh, placer
from .pool import in_parallel
from .sampler import Sampler

_CHUNK = 16_384
_MOST_OVERLAP = 0.02
_WHOLE_SQUARE = np.array([[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]], float)


class TextureSet:
    """`values` hold the graph inputs of the mapping and the shading."""

    def __init__(
        self,
        recipe: Recipe,
        time: float,
        aspect: float,
        mesh: Mesh,
        mapping: SurfaceMapping,
        shading: Shading,
        values: Mapping[str, Any],
        size: tuple[int, int],
        samples: int,
    ) -> None:
        self._size, self._values = checked_size(size, FLAT), values
        if mapping.coordinates == "UV":  # the picture depends on the UV alone, so overlaps do no harm
            self._check_repeats(mesh)
            flat = np.dstack([_WHOLE_SQUARE, np.zeros((2, 3))])
            mesh = Mesh(_WHOLE_SQUARE, flat, flat * 0 + (0, 0, 1), mesh.bounds, np.eye(4), None)
        self._mesh, self._placer, self._shader = mesh, placer(mapping), _shader(shading)
        self._owners = texels.rasterize(mesh.uvs, self._size)
        covered = (self._owners >= 0).mean()
        if not covered or texels.uv_area(mesh.uvs) - covered > _MOST_OVERLAP + 2 / min(self._size):
            raise InputError("The mesh's UVs overlap or leave the 0 to 1 square, so they cannot hold this mapping.")
        pattern = recipe.definition
        framing: dict[str, Any] = (
            {"projection": EQUIRECT, "size": (self._size[0], max(self._size[0] // 2, 1))}
            if mapping.is_round
            else {"aspect": aspect, "size": self._size}
        )
        maps = [COLOR, *([SURFACE, "height"] if pattern.has_mask else [])]
        self._jobs = {name: Job(recipe.opaque, map=name, time=time, samples=samples or 3, **framing) for name in maps}

    def _check_repeats(self, mesh: Mesh) -> None:
        tiling = self._values["tiling"]
        repeats = self._values["repeat"] and tiling.real % 1 == tiling.imag % 1 == 0
        if not repeats and (mesh.uvs.min() < -0.001 or mesh.uvs.max() > 1.001):
            raise InputError(
                "The mesh's UVs leave the 0 to 1 square, where a texture would differ. Use a whole tiling."
            )

    def bake(self, margin: int) -> Generator[float, None, dict[str, Array]]:
        """Yields the share that is done, and returns each map with its top row first."""
        covered = np.flatnonzero(self._owners >= 0)
        chunks = [covered[start : start + _CHUNK] for start in range(0, len(covered), _CHUNK)]
        stop, parts = Stop(), []
        samplers = {name: Sampler(job, stop) for name, job in self._jobs.items()}
        work = in_parallel(lambda chunk: self._paint(samplers, chunk), chunks, self._jobs[COLOR].threads, stop)
        with contextlib.closing(work):
            for part in work:
                parts += [part] if part else []
                yield len(parts) / len(chunks)
        source = texels.nearest_covered(self._owners >= 0, margin)
        maps = {}
        for name in list(parts[0]):
            values = np.hstack([part.pop(name) for part in parts]).T
            maps[name] = np.squeeze(np.vstack([values, values.mean(0)])[source], -1 if values.shape[1] == 1 else ())
        return maps

    def _paint(self, samplers: Mapping[str, Sampler], chunk: Array) -> dict[str, Array]:
        triangles, offsets = self._owners.ravel()[chunk], self._jobs[COLOR].sample_offsets
        places = [self._placed(chunk, triangles, *offset)["vector"] for offset in offsets]
        spots = [_image_coordinates(place) for place in places]
        found: dict[str, Any] = {name: sum(sample(spots)) / len(offsets) for name, sample in samplers.items()}
        surface = found.get(SURFACE, np.array([[0.0], [0.0], [1.0]]) + np.zeros(len(chunk)))
        shaded = self._shader.evaluate({**self._values, "color": found[COLOR], "surface": surface})
        lean, (across, up) = shaded.pop("tilt"), self._axes(chunk, triangles)
        tilt = across * lean.real + up * lean.imag
        normal = np.stack([tilt.real, tilt.imag, np.sqrt(np.maximum(1 - abs(lean) ** 2, 1e-4))])
        maps = {
            **shaded,
            "alpha": surface[2],
            "height": found.get("height", 0.0),
            "normal": normal / np.linalg.norm(normal, axis=0) * 0.5 + 0.5,
        }
        return {name: np.atleast_2d(values + np.zeros(len(chunk))).astype(np.float32) for name, values in maps.items()}

    def _placed(self, chunk: Array, triangles: Array, across: float, down: float) -> dict[str, Array]:
        rows, columns = np.divmod(chunk, self._size[0])
        uv = (columns + across) / self._size[0] + 1j * (1 - (rows + down) / self._size[1])
        corners = self._mesh.uvs[triangles] @ np.array([1, 1j])
        offset, first, second = uv - corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        b, c = (_cross(*pair) / _cross(first, second) for pair in ((offset, second), (first, offset)))
        known = self._mesh.at(triangles, np.stack([1 - b - c, b, c], 1))
        return self._placer.evaluate({**self._values, **known}) | {
            "world": self._mesh.to_world[:3, :3] @ known["local"]
        }

    def _axes(self, chunk: Array, triangles: Array) -> tuple[Array, Array]:
        """The picture's axes in tangent space, where x runs along U and y across it."""
        here, right, above = (
            self._placed(chunk, triangles, *offset) for offset in ((0.5, 0.5), (0.51, 0.5), (0.5, 0.49))
        )
        along_u, along_v = right["world"] - here["world"], above["world"] - here["world"]
        length = np.maximum(np.linalg.norm(along_u, axis=0), 1e-30)
        shear = (along_u * along_v).sum(0) / length
        breadth = np.sqrt(np.maximum((along_v**2).sum(0) - shear**2, 1e-60))
        x = (right["chart"] - here["chart"]) / length
        y = (above["chart"] - here["chart"] - x * shear) / breadth
        first, second = x.real + 1j * y.real, x.imag + 1j * y.imag
        return first / np.maximum(abs(first), 1e-30), second / np.maximum(abs(second), 1e-30)


def _shader(shading: Shading) -> Program:
    given = Finish.inputs()
    sockets: dict[str, Any] = shading.shader(given)[1]
    outputs = {"color": sockets.get("Base Color", given.color), "emission": given.color, "tilt": shading.tilt(given)}
    if shading.style == "inlay":
        outputs["emission"] = given.color * (1 - given.surface.z)
        outputs["metal"] = Vector.join(1, sockets["Roughness"], sockets["Metallic"])  # in glTF's channels
    return Program.of(outputs, ("color", "surface"))


def _cross(a: Array, b: Array) -> Array:
    return a.real * b.imag - a.imag * b.real


def _image_coordinates(place: Array) -> tuple[Array, Array]:
    """Of a place in a flat picture, or of a direction in an equirectangular one."""
    if place.ndim == 1:
        return place.real, place.imag
    x, y, z = place
    return 0.5 - np.arctan2(y, x) / math.tau, 0.5 + np.arctan2(z, np.hypot(x, y)) / math.pi
