"""Samples a stack of layers on a mesh's texels, through whatever mapping it has."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...backends.arrays import Array, Stop
from ...graph import Real, Value, with_inputs
from ...patterns.base import SOLID
from ...recipes.picture import EQUIRECT, SURFACE, Picture, ShadingMap
from ...recipes.recipe import Recipe
from ...surface.finishes import Finish
from ...surface.mappings import Mapping as SurfaceMapping
from ...surface.regions import Region
from ...surface.shading_point import ShadingPoint
from ..image.job import Job
from ..image.sampler import Sampler
from ..solid.lattice import Work, in_chunks
from .sheets import FIRST_TILE, Tile
from .triangles import CornerMesh, flat_card

_SPECK_SHRINK = 1e-3
_CORNER_SIDE = 2048  # A picture is sampled at corners as finely as in a texture of this size.
_INSET = 1e-4  # A corner is sampled this far inside its triangle, where no seam of the mapping runs.
_AXIS_STEP = 0.01  # in texels


@dataclass(frozen=True)
class StackOnMesh:
    """A stack as plain data. `values` holds the graph inputs of its mapping and its finish."""

    recipe: Recipe
    time: float
    aspect: float
    mesh: CornerMesh | None  # None if a flat card can stand in
    mapping: SurfaceMapping
    finish: Finish
    values: Mapping[str, Any]


class Texels(NamedTuple):
    """Some texels of one UV tile, as barycentric weights in the triangles under them."""

    triangles: Array
    weights: Array  # at their centres, then the change over one texel to the right, and over one downward

    @classmethod
    def of(cls, layout: Array, size: tuple[int, int], chunk: Array, triangles: Array, is_speck: Array) -> "Texels":
        """Locates the texels whose flat indices are in `chunk`. `layout` holds the corners' UVs within the tile."""
        rows, columns = np.divmod(chunk, size[0])
        corners = layout[triangles] @ np.array([1, 1j])
        centres = np.where(is_speck, corners.mean(1), (columns + 0.5) / size[0] + 1j * (1 - (rows + 0.5) / size[1]))
        # A texel may be far larger than a speck, so its samples are pulled in to the speck's centre.
        spread = np.where(is_speck, _SPECK_SHRINK, 1)
        offsets = np.stack([centres - corners[:, 0], spread / size[0] + 0j, spread / size[1] * -1j])
        first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        b, c = (_cross(*pair) / _cross(first, second) for pair in ((offsets, second), (first, offsets)))
        return cls(triangles, np.stack([[[1], [0], [0]] - b - c, b, c], -1))


class StackSampler:
    """A stack, compiled to give what its finish reads at the samples of any texels."""

    def __init__(
        self, stack: StackOnMesh, tile: Tile, size: tuple[int, int], samples: int, wants_slope: bool, stop: Stop
    ) -> None:
        self.mesh = mesh = stack.mesh or flat_card(tile)
        framing: dict[str, Any] = (
            {"projection": EQUIRECT, "size": (size[0], max(size[0] // 2, 1))}
            if stack.mapping.is_round
            else {"aspect": stack.aspect, "size": size}
        )
        self.job = Job(stack.recipe.opaque, map=ShadingMap(wants_slope), time=stack.time, samples=samples, **framing)
        self._sample, on, layer = Sampler(self.job, stop), ShadingPoint.inputs(), stack.recipe.at(stack.time).layers[0]
        place, where = stack.mapping.place(on), layer.blending.part(Region).share(on, Real.of(1))
        placing: dict[str, Value] = {"vector": place.vector, "reach": place.reach, "where": where}
        region = {name: layer.graph_inputs()[name] for name in Region.of({}).inputs}
        self._place = mesh.evaluator(placing, {**stack.values, **region}, is_single=True)
        self._chart = mesh.evaluator({"chart": place.chart}, stack.values)

    def samples(self, texels: Texels) -> tuple[list[dict[str, Array]], dict[str, Array]]:
        """Returns the finish's inputs at each sample of the texels, and the picture's axes in their tangent space."""
        centre, across, down = (self.mesh.interpolated(texels.triangles, each) for each in texels.weights)
        placed = [self._place(centre + across * (x - 0.5) + down * (y - 0.5)) for x, y in self.job.whole.offsets]
        found = self._sample([_image_coordinates(each.pop("vector")) for each in placed])
        samples = [
            each | {"color": np.array(rows[:3]), SURFACE: np.array(rows[3:6]), "height": np.array(rows[6])}
            for each, rows in zip(placed, found, strict=True)
        ]
        return samples, self._axes(centre, across * _AXIS_STEP, down * -_AXIS_STEP)

    def _axes(self, centre: Array, right: Array, above: Array) -> dict[str, Array]:
        """Returns the picture's axes in tangent space, given small steps along U and V."""
        here, beside, over = (self._chart(centre + step)["chart"] for step in (0, right, above))
        along_u, along_v = (self.mesh.to_world[:3, :3] @ step[2:5] for step in (right, above))
        length = np.maximum(np.linalg.norm(along_u, axis=0), 1e-30)
        shear = (along_u * along_v).sum(0) / length
        breadth = np.sqrt(np.maximum((along_v**2).sum(0) - shear**2, 1e-60))
        x = (beside - here) / length
        y = (over - here - x * shear) / breadth
        axes = (np.stack([part(x), part(y), np.zeros(len(x))]) for part in (np.real, np.imag))
        return {
            name: axis / np.maximum(np.hypot(*axis[:2]), 1e-30)
            for name, axis in zip(("across", "up"), axes, strict=True)
        }


def at_corners(stack: StackOnMesh, corners: Array) -> Work[dict[str, Array]]:
    """Returns the stack's `color` and `height` at some corners of its mesh, which are numbered three to a triangle."""
    assert stack.mesh is not None
    mesh, found = stack.mesh, {"color": np.empty((3, len(corners))), "height": np.empty(len(corners))}
    if stack.mapping.is_solid:
        picture = Picture(stack.recipe.opaque, ShadingMap(False), SOLID, is_fixed=True)
        point = ShadingPoint.inputs()
        placed = {"direction": stack.mapping.place(point).vector, "facing": point.before_apply().normal}
        inputs = {**picture.graph_inputs(), **stack.values, "time": stack.time}
        solid = mesh.evaluator(with_inputs(picture.outputs, placed), inputs)
    else:
        flat = StackSampler(stack, FIRST_TILE, (_CORNER_SIDE, _CORNER_SIDE), 1, False, Stop())

    def sample(chunk: slice) -> None:
        triangles, weights = corners[chunk] // 3, np.eye(3)[corners[chunk] % 3] * (1 - 3 * _INSET) + _INSET
        if stack.mapping.is_solid:
            own = solid(mesh.interpolated(triangles, weights))
        else:
            (own,), _ = flat.samples(Texels(triangles, np.stack([weights, weights * 0, weights * 0])))
        for name, values in found.items():
            values[..., chunk] = own[name]

    yield from in_chunks(sample, len(corners), 1)
    return found


def _cross(a: Array, b: Array) -> Array:
    return a.real * b.imag - a.imag * b.real


def _image_coordinates(place: Array) -> tuple[Array, Array]:
    """Returns the u and v of a place in a flat picture, or of a direction in an equirectangular one."""
    if place.ndim == 1:
        return place.real.astype(float), place.imag.astype(float)
    x, y, z = place.astype(float)
    return 0.5 - np.arctan2(y, x) / math.tau, 0.5 + np.arctan2(z, np.hypot(x, y)) / math.pi
