"""Data that lasts only as long as a bake or an export needs it."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy

from . import slots

NAME = "Fractal Bake"
_KINDS = ("scenes", "objects", "meshes", "materials", "node_groups", "images", "actions")


def everything() -> dict[int, Any]:
    """By session_uid."""
    return {each.session_uid: each for kind in _KINDS for each in getattr(bpy.data, kind)}


def remove(uids: set[int]) -> None:
    bpy.data.batch_remove([each for uid, each in everything().items() if uid in uids])


@contextlib.contextmanager
def data() -> Iterator[None]:
    """Removes whatever is made within it."""
    before = everything().keys()
    try:
        yield
    finally:
        remove(everything().keys() - before)


@contextlib.contextmanager
def name_lent(original: Any, copy: Any) -> Iterator[None]:
    """Gives the copy the original's name for a while, since Object Info's Random follows an object's name."""
    name, can_lend = original.name, slots.is_local(original)
    if can_lend:
        original.name = NAME
        copy.name = name
    try:
        yield
    finally:
        if can_lend:
            # Its earlier name may be taken by now, and Blender would then number it into one of the user's.
            copy.name = NAME
            original.name = name
