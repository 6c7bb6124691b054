"""The tables of marching cubes, derived from one rule: solid corners that share a face's diagonal are joined.

The two cubes that share a face then cut it the same way, so the mesh is closed and manifold. Corner 4x + 2y + z is at
(x, y, z), and bit k of a cube's case says whether corner k is solid.
"""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from ...backends.arrays import Array

CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
AXIS_BITS = (4, 2, 1)
MOST_TRIANGLES = 5

Edge = tuple[int, int]  # an edge's lower corner and its axis


def _face(axis: int, side: int) -> list[int]:
    """Returns a face's corners, counter-clockwise as seen from outside the cube."""
    first, second = AXIS_BITS[(axis + 1) % 3], AXIS_BITS[(axis + 2) % 3]
    ring = [AXIS_BITS[axis] * side + corner for corner in (0, first, first + second, second)]
    return ring if side else ring[::-1]


FACES = [_face(axis, side) for axis in range(3) for side in (0, 1)]
FACE_MASKS = [sum(1 << corner for corner in face) for face in FACES]


def _edge(a: int, b: int) -> Edge:
    return min(a, b), AXIS_BITS.index(a ^ b)


def _outlines(case: int) -> Iterator[list[Edge]]:
    """Yields the loop of cut edges around each piece of surface, counter-clockwise as seen from outside the solid."""
    following: dict[Edge, Edge] = {}
    for face in FACES:
        sides = zip(face, face[1:] + face[:1], strict=True)
        cuts = [(_edge(a, b), case >> b & 1) for a, b in sides if (case >> a ^ case >> b) & 1]
        following |= {edge: cuts[at - 1][0] for at, (edge, enters_solid) in enumerate(cuts) if enters_solid}
    while following:
        outline = [min(following)]
        while (edge := following.pop(outline[-1])) != outline[0]:
            outline.append(edge)
        yield outline


def _share_a_face(a: Edge, b: Edge) -> bool:
    corners = {corner + AXIS_BITS[axis] * end for corner, axis in (a, b) for end in (0, 1)}
    return any(corners <= set(face) for face in FACES)


def _fan(outline: list[Edge]) -> list[tuple[Edge, Edge, Edge]]:
    """Triangulates an outline as a fan with no diagonal in a cube face, where the next cube could draw it too."""
    turns = (outline[at:] + outline[:at] for at in range(len(outline)))
    hub, *rim = next(each for each in turns if not any(_share_a_face(each[0], far) for far in each[2:-1]))
    return [(hub, a, b) for a, b in itertools.pairwise(rim)]


@functools.cache
def triangles() -> tuple[Array, Array, Array]:
    """Returns the tables: each case's number of triangles, and the corner and axis of each vertex's edge.

    The last two have shape (256 * MOST_TRIANGLES, 3).
    """
    counts, edges = np.zeros(256, np.intp), np.zeros((256, MOST_TRIANGLES, 3, 2), np.int32)
    for case in range(1, 255):
        found = [triangle for outline in _outlines(case) for triangle in _fan(outline)]
        counts[case], edges[case, : len(found)] = len(found), found
    corners, axes = np.ascontiguousarray(edges.reshape(-1, 3, 2).transpose(2, 0, 1))
    return counts, corners, axes


def rows_of(cases: Array, counts: Array) -> Array:
    """Returns the row in those tables of each triangle of some cubes, given each one's case and count."""
    rows = np.repeat(cases.astype(np.intp) * MOST_TRIANGLES - (np.cumsum(counts) - counts), counts)
    rows += np.arange(len(rows))
    return rows
