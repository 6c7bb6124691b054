"""Converts colours between linear Rec.709, which recipes use, and the file's working space, which may be wider."""

from typing import Any

import numpy as np
from mathutils import Color

from ...backends.nodes.groups import Matrix
from ..bpy_types import Image

_LINEAR_REC709 = ("Linear Rec.709", "Linear Rec.709 (sRGB)", "Utility - Linear - sRGB", "lin_rec709", "lin_srgb")


def matrix() -> Matrix | None:
    """Returns the matrix from Rec.709 to the working space; None if the two are the same."""
    rows = np.array([Color(primary).from_rec709_linear_to_scene_linear()[:] for primary in np.eye(3).tolist()]).T
    if np.allclose(rows, np.eye(3), atol=1e-3):
        return None
    return tuple(map(tuple, rows.round(6).tolist()))


def from_rec709(colors: Any) -> Any:
    """Converts a colour, or an array whose last axis is RGB, from Rec.709 to the working space."""
    rows = matrix()
    return colors if rows is None else np.asarray(colors) @ np.transpose(rows)


def to_rec709(colors: Any) -> Any:
    """Converts colours from the working space to Rec.709, and clips those that are out of gamut."""
    rows = matrix()
    return colors if rows is None else (np.asarray(colors) @ np.linalg.inv(rows).T).clip(0).round(7)


def tag_linear(image: Image) -> None:
    """Marks a float image as linear Rec.709. Some colour configs would assume that it is in the working space."""
    settings = image.colorspace_settings
    known = settings.bl_rna.properties["name"].enum_items
    if matrix() and (name := next((name for name in _LINEAR_REC709 if name in known), None)):
        settings.name = name
