"""Finds the materials, worlds and other scenes that a scene's render shows."""

import bpy

from ..bpy_types import Block, Owner, Scene, Struct
from ..model.stack import Stack
from . import generated, slots


def owners_in(scene: Scene, with_hidden: bool = True) -> list[Owner]:
    """Lists the materials and worlds that have a stack, and that the scene uses in any way.

    That may be through instances, Geometry Nodes, a material override, the compositor or another scene.
    """
    ours = [owner for owner in (*bpy.data.materials, *bpy.data.worlds) if owner.users and Stack.all_in(owner)]
    users = bpy.data.user_map() if ours else {}

    def is_used(owner: Owner) -> bool:
        seen = set(found := [user for user in users[owner] if _may_show(user, owner)])
        for block in found:
            is_hidden = not with_hidden and isinstance(block, bpy.types.Object) and block.hide_render
            for user in users.get(block, set()) - seen:  # Geometry Nodes may still show a hidden object.
                if not is_hidden or isinstance(user, bpy.types.NodeTree) or _has_geometry_nodes(user):
                    seen.add(user)
                    found.append(user)
            if scene in seen:
                return True
        return False

    return list(filter(is_used, ours))


def strip_scenes(scene: Scene) -> list[Scene]:
    """Lists the scenes that this one's Video Sequencer renders, through their own strips too."""
    found: list[Scene] = []
    for each in (waiting := [scene]):
        editor: Struct = each.sequence_editor if each.render.use_sequencer else None
        for strip in (editor.strips_all if hasattr(editor, "strips_all") else editor.sequences_all) if editor else ():
            if strip.type == "SCENE" and strip.scene and strip.scene not in found and not strip.mute:
                found.append(strip.scene)
                waiting.append(strip.scene)
    return found


def _has_geometry_nodes(block: Block) -> bool:
    return isinstance(block, bpy.types.Object) and generated.has_nodes(block)


def _may_show(user: Block, owner: Owner) -> bool:
    """Tells whether a user of a material may show it.

    The materials that Add Material displaced are held by a hidden text, or in an older file by the object itself.
    """
    if isinstance(user, bpy.types.Object):
        return generated.has_nodes(user) or slots.holds(user, owner)
    return not isinstance(user, bpy.types.Text)
