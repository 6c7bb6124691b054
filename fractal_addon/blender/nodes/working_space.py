"""Colours between recipes, which are linear Rec.709, and the file's working space, which may be wider."""

from typing import Any

import numpy as np
from mathutils import Color

from ...backends.nodes.groups import Matrix
from ..bpy_types import Image

_LINEAR_REC709 = ("Linear Rec.709", "Linear Rec.709 (sRGB)", "Utility - Linear - sRGB", "lin_rec709", "lin_srgb")


def matrix() -> Matrix | None:
    """From Rec.709 to the working space; None if they are one."""
    rows = np.array([Color(primary).from_rec709_linear_to_scene_linear()[:] for primary in np.eye(3).tolist()]).T
    if np.allclose(rows, np.eye(3), atol=1e-3):
        return None
    return tuple(map(tuple, rows.round(6).tolist()))


def from_rec709(colors: Any) -> Any:
    """Of a colour, or of an array whose last axis is red, green and blue."""
    rows = matrix()
    return colors if rows is None else np.asarray(colors) @ np.transpose(rows)


def to_rec709(colors: Any) -> Any:
    """What lies outside Rec.709 is clipped to it."""
    rows = matrix()
    return colors if rows is None else (np.asarray(colors) @ np.linalg.inv(rows).T).clip(0).round(7)


def tag_linear(image: Image) -> None:
    """Says that a float image is Rec.709. Some colour configs would take it to be in the working space."""
    settings = image.colorspace_settings
    known = settings.bl_rna.properties["name"].enum_items
    if matrix() and (name := next((name for name in _LINEAR_REC709 if name in known), None)):
        settings.name = name
