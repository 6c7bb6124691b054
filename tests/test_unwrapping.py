"""Our own UV maps cover every face once, with gaps between the charts."""

import numpy as np
import pytest

from fractal_addon.baker.mesh import texels, uv_atlas


def sheet(place, columns, rows):
    """Returns quads over the unit square, each point of which `place` moves."""
    i, j = (each.ravel() for each in np.meshgrid(range(columns), range(rows)))
    across, up = (i[:, None] + [0, 1, 1, 0]).ravel(), (j[:, None] + [0, 0, 1, 1]).ravel()
    points = (across * (rows + 1) + up).reshape(-1, 4)
    ends = np.sort([points, np.roll(points, -1, 1)], 0)
    triangles = (np.arange(len(i))[:, None, None] * 4 + [(0, 1, 2), (0, 2, 3)]).reshape(-1, 3)
    places = np.stack(place(across / columns, up / rows), 1)
    return uv_atlas.Faces(places, (ends[0] * 10**6 + ends[1]).ravel(), np.arange(len(across)) // 4, triangles)


def torus(u, v):
    u, v = u * 2 * np.pi, v * 2 * np.pi
    return (3 + np.cos(v)) * np.cos(u), (3 + np.cos(v)) * np.sin(u), np.sin(v)


def ramp(u, v):
    return (1 + v) * np.cos(u * 30), (1 + v) * np.sin(u * 30), u * 3


@pytest.mark.parametrize("place", [torus, ramp, lambda u, v: (u, v, u * 0)])
def test_every_face_has_texels_of_its_own(place):
    faces = sheet(place, 120, 16)
    uvs = uv_atlas.unwrap(faces, 0.02)
    assert 0.009 < uvs.min() < uvs.max() < 0.991
    assert texels.overlap(uvs[faces.triangles], (512, 512)) < 1e-4
    flat, solid = (
        np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
        for corners in (np.pad(uvs, ((0, 0), (0, 1)))[faces.triangles], faces.points[faces.triangles])
    )
    assert flat.sum() > 0.2
    assert (flat / solid).max() < 1.8 * (flat / solid).min()
