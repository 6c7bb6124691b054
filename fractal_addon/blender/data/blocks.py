"""Finds data-blocks again after an undo or a rename, and tells whether changes to them are saved."""

from collections.abc import Iterable
from typing import Any

import bpy

from ..bpy_types import Block, Owner, Tree


def with_uid(blocks: Iterable[Block], uid: int) -> Any:
    """Returns the block with this session_uid, or None. Undo frees all references, and names can change."""
    return next((block for block in blocks if block.session_uid == uid), None)


def is_local(block: Block) -> bool:
    """Tells whether the block is neither linked nor a library override, which is editable but loses most edits."""
    return block.library is None and block.override_library is None


def can_edit(owner: Owner) -> bool:
    """Tells whether an owner's nodes may be changed: it is local, or an asset that Blender lets us edit."""
    return owner.is_editable and not owner.override_library


def tree_of(owner: Owner | None) -> Tree:
    """Returns the shader tree of a material, a world or a node group; None if there is none."""
    return owner if isinstance(owner, bpy.types.NodeTree) else owner and owner.node_tree


def all_owners() -> list[Owner]:
    """Lists every material, world and shader node group in the file."""
    return [*bpy.data.materials, *bpy.data.worlds, *(each for each in bpy.data.node_groups if each.type == "SHADER")]
