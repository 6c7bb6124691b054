"""Holds a mesh as arrays, and finds the place in the picture that a mapping gives to each point on it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...backends.arrays import Array, Program
from ...graph import Value, input_names
from ...surface.mappings import BaseMapping
from ...surface.shading_point import PROJECTOR_AXES, ShadingPoint
from . import texels

FAR_AWAY = (-100.0, -100.0, -100.0)  # Bounds that are centred here are never taken for a card's.
_NEGLIGIBLE = 0.002  # as a fraction of the surface's area
_MOST_OVERLAP = 0.01
_OVERLAP_PROBE = (512, 512)
_VARYING = ("uv", "local", "generated", "normal", "window", "view", "projected", "world", "world_normal")
_OFF_CENTER = (0.21, 0.33, 0.46)  # barycentric weights


@dataclass(frozen=True)
class CornerMesh:
    """A triangle mesh whose `uvs`, `points` and `normals` have a value per triangle corner, in object space."""

    uvs: Array
    points: Array
    normals: Array
    bounds: tuple[Array, Array]  # the centre and half the size, as Generated coordinates see them
    to_world: Array
    to_screen: Array | None  # the camera's projection
    to_projector: Array | None = None
    own_layout: Array | None = None
    unapply: Array | None = None  # the matrix that undoes the transforms that were applied to the mesh
    own_fit: tuple[float, ...] = (0, 0, 0)  # This and the next are as in `ShadingPoint`.
    own_up: tuple[float, ...] = (0, 0, 0)

    @property
    def layout(self) -> Array:
        """Returns the UVs on which the textures are laid out. The material may read other UVs."""
        return self.uvs if self.own_layout is None else self.own_layout

    @property
    def scale(self) -> Array:
        return np.linalg.norm(self.to_world[:3, :3], axis=0)

    @property
    def stored(self) -> dict[str, Array]:
        """Returns the fields of a `ShadingPoint` that the object holds as custom properties."""
        unapply = np.zeros((4, 4)) if self.unapply is None else self.unapply - np.eye(4)
        return {
            "own_fit": np.array(self.own_fit, float),
            "own_up": np.array(self.own_up, float),
            **dict(zip(("unapply_x", "unapply_y", "unapply_z"), unapply[:3, :3], strict=True)),
            "unapply_offset": unapply[:3, 3],
        }

    @property
    def is_all_mapped(self) -> bool:
        """Tells whether all but a negligible part of the surface has finite UVs that enclose some area."""
        return self._is_negligible(~(texels.has_area(self.layout) & np.isfinite(self.layout).all((1, 2))))

    def overlaps_in(self, tile: tuple[int, int]) -> bool:
        """Tells whether the UV layout overlaps itself, by more than a small share, in this UV tile."""
        return texels.overlap(self.layout - tile, _OVERLAP_PROBE) > _MOST_OVERLAP

    def is_placed_by_uvs(self, mapping: BaseMapping, values: Mapping[str, Any]) -> bool:
        """Tells whether the UVs alone place the picture, so that a flat card can stand in for the mesh.

        Even a UV mapping reads the bounds: to fit a card of another shape, and where V is zero.
        """
        if mapping.is_solid or mapping.options["guests"]:
            return False
        at = self.interpolated(np.arange(len(self.uvs)), np.broadcast_to(_OFF_CENTER, (len(self.uvs), 3)))
        place = {"vector": mapping.place(ShadingPoint.inputs()).vector}
        own, plain = (
            mesh.evaluator(place, values)(at)["vector"] for mesh in (self, replace(self, bounds=flat_card().bounds))
        )
        return self._is_negligible(abs(own - plain) > 1e-4)

    def as_seen_by(self, mapping: BaseMapping) -> "CornerMesh":
        """Returns the mesh without its location and rotation, and without the camera unless the mapping reads it.

        Objects that differ only in those ways are then equal. A mapping in world space keeps the whole transform.
        """
        if mapping.options["coordinates"] == "world":
            return replace(self, to_screen=None)
        to_screen = self.to_screen if mapping.options["coordinates"] == "screen" else None
        return replace(self, to_world=np.diag([*(float(f"{side:.5g}") for side in self.scale), 1]), to_screen=to_screen)

    def _is_negligible(self, chosen: Array) -> bool:
        """Tells whether the chosen triangles make up a negligible part of the surface's area."""
        areas = np.linalg.norm(np.cross(*(self.points[:, 1:] - self.points[:, :1]).swapaxes(0, 1)), axis=1)
        return bool(areas[chosen].sum() <= _NEGLIGIBLE * areas.sum())

    def interpolated(self, triangles: Array, weights: Array) -> Array:
        """Returns the UV, the position and the normal at these barycentric weights, in eight rows."""
        corners = (each[triangles] for each in (self.uvs, self.points, self.normals))
        return np.vstack([np.einsum("nc,ncd->dn", weights, each) for each in corners])

    def shading_point(self, interpolated: Array, names: Collection[str]) -> dict[str, Array]:
        """Returns a `ShadingPoint`'s fields as a renderer gives them. Of those that vary, it finds only `names`."""
        uv, local, normal = np.split(interpolated, [2, 5])

        def moved(matrix: Array | None) -> Array:
            return local if matrix is None else matrix[:, :3] @ local + matrix[:, 3:]

        def unit(vectors: Array) -> Array:
            return vectors / np.maximum(np.sqrt(np.square(vectors).sum(0)), 1e-12)

        def window() -> Array:
            clip = np.ones((4, local.shape[1])) if self.to_screen is None else moved(self.to_screen)
            return (clip[0] + 1j * clip[1]) / np.maximum(clip[3], 1e-9) / 2 + (0.5 + 0.5j)

        varying: dict[str, Callable[[], Array]] = {
            "uv": lambda: uv[0] + 1j * uv[1],
            "local": lambda: local,
            "generated": lambda: (local - self.bounds[0][:, None]) / (2 * self.bounds[1][:, None]) + 0.5,
            "normal": lambda: unit(normal),
            "window": window,
            "view": window,
            "projected": lambda: moved(self.to_projector)[:3],
            "world": lambda: moved(self.to_world)[:3],
            "world_normal": lambda: unit(np.linalg.pinv(self.to_world[:3, :3]).T @ normal),
        }
        return {name: find() for name, find in varying.items() if name in names} | {
            **self.stored,
            "scale": self.scale,
            "center": self.bounds[0],
            "size": self.bounds[1],
            # These are zero because the mesh is taken in its current pose.
            **dict.fromkeys(("rest_normal", "rest_offset", *PROJECTOR_AXES), np.zeros(3)),
        }

    def evaluator(
        self, outputs: Mapping[str, Value], values: Mapping[str, Any], is_single: bool = False
    ) -> Callable[[Array], dict[str, Array]]:
        """Compiles graphs of a `ShadingPoint` and of these values, into a function of what `interpolated` returns."""
        program, names = Program.of(outputs, _VARYING, is_single=is_single), input_names(*outputs.values())
        return lambda interpolated: program.evaluate({**values, **self.shading_point(interpolated, names)})


def flat_card(corner: tuple[int, int] = (0, 0)) -> CornerMesh:
    """Returns a square that fills one UV tile. It stands in for any mesh whose picture depends on the UVs alone."""
    uvs = np.array([[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]], float) + corner
    points = np.dstack([uvs, np.zeros((2, 3))])
    return CornerMesh(uvs, points, points * 0 + (0, 0, 1), (np.array(FAR_AWAY), np.ones(3)), np.eye(4), None)
