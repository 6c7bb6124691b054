"""A mesh as arrays, and the place in the picture that a mapping gives each point of it."""

from dataclasses import dataclass

import numpy as np

from ...backends.arrays import Array, Program
from ...surface.mappings import Placer, Surface


@dataclass(frozen=True)
class Mesh:
    """Each array has a value for each corner of each triangle, in the object's space."""

    uvs: Array
    points: Array
    normals: Array
    bounds: tuple[Array, Array]  # the centre and half the size, as Generated coordinates see them
    to_world: Array
    to_screen: Array | None  # the camera's projection
    to_projector: Array | None = None

    def at(self, triangles: Array, weights: Array) -> dict[str, Array]:
        """What a renderer would know at these barycentric weights."""
        uv, local, normal = (
            np.einsum("nc,ncd->dn", weights, corners[triangles]) for corners in (self.uvs, self.points, self.normals)
        )
        clip = np.ones((4, 1)) if self.to_screen is None else self.to_screen[:, :3] @ local + self.to_screen[:, 3:]
        window = np.broadcast_to(
            (clip[0] + 1j * clip[1]) / np.maximum(clip[3], 1e-9) / 2 + (0.5 + 0.5j), len(triangles)
        )
        return {
            "uv": uv[0] + 1j * uv[1],
            "local": local,
            "generated": (local - self.bounds[0][:, None]) / (2 * self.bounds[1][:, None]) + 0.5,
            "normal": normal / np.maximum(np.linalg.norm(normal, axis=0), 1e-12),
            "window": window,
            "view": window,
            "projected": local
            if self.to_projector is None
            else self.to_projector[:3, :3] @ local + self.to_projector[:3, 3:],
            "scale": np.linalg.norm(self.to_world[:3, :3], axis=0),
            "size": self.bounds[1],
        }


def flat_card(corner: tuple[int, int] = (0, 0)) -> Mesh:
    """It fills one UV tile, and stands in for any mesh whose picture depends on the UV alone."""
    uvs = np.array([[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]], float) + corner
    points = np.dstack([uvs, np.zeros((2, 3))])
    return Mesh(uvs, points, points * 0 + (0, 0, 1), (np.zeros(3), np.ones(3)), np.eye(4), None)


def placer(mapping: Placer) -> Program:
    """It takes what `Mesh.at` gives, with the mapping's values."""
    return Program.of(
        mapping.place(Surface.inputs())._asdict(), ("uv", "local", "generated", "normal", "window", "view", "projected")
    )
