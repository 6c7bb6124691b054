"""Checks a mesh with an outside library."""

import trimesh


def checked(found):
    """Returns the mesh as trimesh sees it, once that has joined the vertices that are at one place."""
    outside = found if isinstance(found, trimesh.Trimesh) else trimesh.Trimesh(*found[:2])
    assert outside.is_watertight
    assert outside.is_winding_consistent
    assert outside.volume > 0
    assert outside.area_faces.min() > 0
    return outside
