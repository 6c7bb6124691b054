"""Meshes for files: a solid or a plaque, at a size in millimetres and within a number of triangles."""

import math
import warnings
from collections.abc import Callable, Generator
from typing import Any

import numpy as np

from ...backends.arrays import Array
from ...errors import InputError, known_name
from ...formats import meshes
from ...formats.files import PathName
from ...formats.meshes import ColoredMesh
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Number, Whole
from ...patterns.solid.shape import RESOLUTION
from ...recipes.recipe import Recipe
from .. import Progress, at_progress, between, finish
from ..image.job import JobSettings
from ..pool import default_threads
from . import pieces
from .mesher import Walls, meshing
from .plaques import plaque

_PROBE_RESOLUTION, _MOST_BY_DEFAULT, _MOST_WITH_WALLS = 64, 1024, 400
_USUAL_GROWTH = 2.4  # The triangles grow as about this power of the resolution.
_AIM, _FULL_ENOUGH = 0.93, 0.7  # shares of the budget
_PLAQUE_SIZE, PLAQUE_BASE, _PLAQUE_RELIEF = 100, 0.02, 0.03  # in millimetres, and then as shares of the size
_FOOT_AREA, _HIGHEST_FOOT = 0.006, 0.03  # shares of the longest side's square, and of that side
_FOOT_SQUEEZE = 0.02  # A foot keeps this share of its height, so that no two of its triangles coincide.
_HOLLOW_WALL = 2  # in millimetres


class PrintSettings(Configurable):
    """What a printer needs of a mesh. Lengths are in millimetres."""

    size = Number(0, "The longest side, in millimetres", section="", limits=(0, 1e7), slider=(0, 300))
    triangles = Whole(
        500_000,
        "The most triangles. A slicer opens half a million quickly",
        section="",
        limits=(1000, 50_000_000),
        slider=(10_000, 5_000_000),
    )
    wall = Number(
        0,
        "Thickens any part that is thinner than this many millimetres. It also sets a shell and a plaque's base",
        section="",
        limits=(0, 1e5),
        slider=(0, 5),
    )
    drain = Number(
        0,
        "Hollows a solid, with a hole of this many millimetres in its underside",
        section="",
        label="Hollow",
        limits=(0, 1e6),
        slider=(0, 60),
    )
    relief = Number(
        0,
        "How many millimetres a plaque's pattern rises. At 0 it is 3% of the size, and more makes a terrain",
        section="",
        limits=(0, 1e6),
        slider=(0, 40),
    )
    slope = Angle(60, "The steepest slope of a plaque's relief, in degrees", section="", limits=(1, 89))


def has_shape(recipe: Recipe) -> bool:
    return any(layer.definition.has_shape for layer in recipe.layers)


def printing(
    recipe: Recipe, resolution: int | None = None, settings: dict[str, Any] | None = None
) -> Generator[float, None, ColoredMesh]:
    """Builds the mesh that `mesh` returns, and yields the fraction done."""
    given = {name: value for name, value in (settings or {}).items() if value is not None}
    time = JobSettings.time.parse(given.pop("time", 0))
    threads = JobSettings.threads.parse(given.pop("threads", default_threads()))
    printable, aspect, declared = (
        given.pop("printable", bool(given.get("size"))),
        given.pop("aspect", 1),
        PrintSettings.declared(),
    )
    asked = {name: declared[known_name("setting", name, declared)].parse(value) for name, value in given.items()}
    values = PrintSettings.of({}).default_values | asked
    resolution = None if resolution is None else RESOLUTION.parse(resolution)
    if not has_shape(recipe):
        return (yield from _plaque(recipe, resolution, values, time, threads, aspect))
    size, has_walls = values["size"], bool(values["wall"] or values["drain"])
    if not (size or has_walls or "triangles" in asked):
        return (yield from meshing(recipe, resolution or RESOLUTION.default, time, printable, threads))
    if has_walls and not size:
        raise InputError("A wall or a drain is in millimetres, so the mesh needs a size.")
    if max(values["wall"] * 4, values["drain"]) > size:
        raise InputError(f"The wall or the drain is too large for a size of {size:g} mm.")

    def attempt(cells: int, walls: Walls | None = None) -> Generator[float, None, ColoredMesh]:
        return meshing(recipe, cells, time, printable, threads, walls=walls)

    probe, walls = (yield from at_progress(0, attempt(_PROBE_RESOLUTION))), None
    if has_walls:  # A millimetre is this long in the formula's units, if thickening makes the shape one wall larger.
        unit = longest_side(probe.points) / (size - values["wall"])
        walls = Walls(values["wall"] * unit, (values["wall"] or _HOLLOW_WALL) * unit, values["drain"] * unit)
    most = min(resolution or _MOST_BY_DEFAULT, _MOST_WITH_WALLS if walls else RESOLUTION.limits[1])
    found = yield from _finest_within(values["triangles"], probe, int(most), lambda cells: attempt(cells, walls))
    return resized(_with_a_foot(found) if printable else found, size) if size else found


def _finest_within(
    budget: int, probe: ColoredMesh, most: int, attempt: Callable[[int], Generator[float, None, ColoredMesh]]
) -> Generator[float, None, ColoredMesh]:
    """Returns a mesh that nearly fills a budget of triangles, or that has the `most` cells along its side."""
    found, cells, done, least = probe, _PROBE_RESOLUTION, 0.0, int(RESOLUTION.limits[0])
    while True:
        cells = min(max(int(cells * (_AIM * budget / len(found.triangles)) ** (1 / _USUAL_GROWTH)), least), most)
        found = yield from between(done, done := (done + 2) / 3, attempt(cells))
        if len(found.triangles) > budget and cells > least:
            most = cells - 1
        elif len(found.triangles) >= budget * _FULL_ENOUGH or cells == most or done > 0.95:
            return found


def _with_a_foot(mesh: ColoredMesh) -> ColoredMesh:
    """Presses the lowest tips flat, until the mesh stands on enough area for a printer's first layer."""
    side, (a, b, c) = longest_side(mesh.points), mesh.points[mesh.triangles.T]
    heights, areas = np.maximum.reduce([a[:, 2], b[:, 2], c[:, 2]]), np.cross(c - a, b - a)[:, 2] / 2
    order, points = np.argsort(heights), mesh.points.copy()
    level = heights[order[(areas[order].cumsum() > _FOOT_AREA * side**2).argmax()]]
    level = min(level, points[:, 2].min() + _HIGHEST_FOOT * side)
    points[:, 2] = np.maximum(points[:, 2], level + (points[:, 2] - level) * _FOOT_SQUEEZE)
    return mesh._replace(points=points)


def longest_side(points: Array) -> float:
    return float(np.ptp(points, axis=0).max())


def stretched(mesh: ColoredMesh, matrix: Array) -> ColoredMesh:
    """Returns the mesh as a 3 x 3 matrix stretches it, without its rotation. A mirror image is flipped along X."""
    _, scales, axes = np.linalg.svd(matrix)
    sign = -1 if np.linalg.det(matrix) < 0 else 1
    points = mesh.points @ (axes.T * scales) @ axes * (sign, 1, 1)
    return mesh._replace(points=points.astype(np.float32), triangles=mesh.triangles[:, ::sign])


def with_a_back(front: ColoredMesh, back: Array) -> ColoredMesh:
    """Closes an open surface with a rim, and a copy of it whose points are at `back`. A closed one stays as it is."""
    count, starts, ends = len(back), front.triangles.ravel().astype(np.int64), np.roll(front.triangles, -1, 1).ravel()
    is_open = ~np.isin(starts * count + ends, ends.astype(np.int64) * count + starts)
    if not is_open.any():
        return front
    a, b = starts[is_open], ends[is_open]
    rim = np.stack([b, a, a + count, b, a + count, b + count], 1).reshape(-1, 3)
    triangles = np.concatenate([front.triangles, front.triangles[:, ::-1] + count, rim]).astype(np.int32)
    return ColoredMesh(np.concatenate([front.points, back]), triangles, np.concatenate([front.colors] * 2))


def resized(mesh: ColoredMesh, size: float) -> ColoredMesh:
    """Returns the mesh with this longest side, standing on the middle of the plane Z = 0."""
    low, high = mesh.points.min(0), mesh.points.max(0)
    foot = (*(low + high)[:2] / 2, low[2])
    return mesh._replace(
        points=((mesh.points - np.array(foot)) * (size / longest_side(mesh.points))).astype(np.float32)
    )


def _plaque(
    recipe: Recipe, resolution: int | None, values: dict[str, Any], time: float, threads: int, aspect: float
) -> Generator[float, None, ColoredMesh]:
    size, narrow = values["size"] or _PLAQUE_SIZE, min(aspect, 1 / aspect)
    if values["drain"]:
        raise InputError("Only a solid can be hollowed, and this is a flat pattern.")
    # Each point of the top has two triangles, and each point of the rim three more.
    longer = min(int(math.sqrt(values["triangles"] / 2 / narrow) - 1 - 1 / narrow), (resolution or 1 << 30) + 1)
    counts = max(longer, 2), max(int(longer * narrow), 2)
    base, relief = values["wall"] / size or PLAQUE_BASE, values["relief"] / size or _PLAQUE_RELIEF
    found = yield from plaque(
        recipe, counts if aspect >= 1 else counts[::-1], time, threads, base, relief, math.radians(values["slope"])
    )
    return found._replace(points=found.points * np.float32(size))


def mesh(
    recipe: Recipe, resolution: int | None = None, *, progress: Progress | None = None, **settings: Any
) -> ColoredMesh:
    """Returns a solid's shape as a closed mesh, or a flat pattern as a plaque.

    A solid is in the formula's own units, with `resolution` cells along its longest side, or 256. With `size` it is in
    millimetres, and as fine as `triangles` allows. `printable`, which is on with a `size`, drops small loose pieces
    and cavities. The other `settings` are those of `PrintSettings`, and `time` and `threads` as for `bake`.
    """
    return finish(printing(recipe, resolution, settings), progress)


def mesh_to_file(recipe: Recipe, path: PathName, resolution: int | None = None, **settings: Any) -> None:
    """Writes the mesh to a .ply, .stl or .3mf file, which appears only once complete. `settings` are as for `mesh`."""
    with meshes.writing(path) as write:
        write(found := mesh(recipe, resolution, **settings))
    if settings.get("size") and (note := loose_pieces(found)):
        warnings.warn(note, stacklevel=2)


def loose_pieces(mesh: ColoredMesh) -> str | None:
    """Returns a warning if a mesh would print as several pieces."""
    count = finish(pieces.count(mesh.points, mesh.triangles))
    return (
        f"It will print as {count} separate pieces. A thicker wall, or more thickness, may join them."
        if count > 1
        else None
    )
