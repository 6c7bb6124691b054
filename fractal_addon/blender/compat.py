"""Hides the differences between the versions of Blender that we run on."""

from typing import Any

import bpy
import gpu
from bpy_extras import anim_utils

from .bpy_types import Block, FCurve, Items, Owner, Scene, Struct, Tree

READS_VERTEX_GROUPS = bpy.app.version >= (5, 0)  # whether EEVEE's Attribute node reads a vertex group
HAS_ZONES = bpy.app.version >= (5, 0)  # repeat zones in shader trees


def node_tree(owner: Owner) -> Tree:
    """Returns the tree of a new material or world."""
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner.node_tree


def uses_nodes(owner: Owner) -> bool:
    return bpy.app.version >= (5, 0) or owner.use_nodes


def used_node_tree(owner: Owner) -> Tree:
    """Returns the tree of the user's material or world. If it used no nodes, it gets nodes that look the same."""
    if uses_nodes(owner):
        return owner.node_tree
    shader = node_tree(owner).get_output_node("ALL").inputs[0].links[0].from_node
    if isinstance(owner, bpy.types.World):
        shader.inputs[0].default_value = (*owner.color[:], 1)
    elif shader.type == "BSDF_PRINCIPLED":
        for socket, value in zip(shader.inputs, (owner.diffuse_color, owner.metallic, owner.roughness), strict=False):
            socket.default_value = value
    return owner.node_tree


def channels(block: Block) -> Struct:
    """Returns the action or channelbag that holds a data-block's `fcurves` and `groups`; None if it has no keys."""
    return _channels_of(block.animation_data) if block.animation_data else None


def curves(block: Block) -> Items:
    """Returns the collection of a data-block's F-curves; None if it has no keys."""
    return getattr(channels(block), "fcurves", None)


def strip_curves(block: Block) -> list[FCurve]:
    """Lists the curves that the data-block's NLA strips play."""
    tracks = block.animation_data.nla_tracks if block.animation_data else ()
    return _curves_in([strip for track in tracks if not track.mute for strip in track.strips if not strip.mute])


def every_curve(block: Block) -> list[FCurve]:
    """Lists the curves of the data-block's action and of all its NLA strips, muted or not."""
    return _curves_in(action_holders(block))


def action_holders(block: Block) -> list[Struct]:
    """Lists the data-block's animation data and its NLA strips, each of which has an `action`."""
    animation = block.animation_data
    return [animation, *(strip for track in animation.nla_tracks for strip in track.strips)] if animation else []


def _curves_in(holders: list[Struct]) -> list[FCurve]:
    return [curve for found in filter(None, map(_channels_of, holders)) for curve in found.fcurves]


def _channels_of(holder: Struct) -> Struct:
    if not holder.action or bpy.app.version < (4, 4):
        return holder.action
    return anim_utils.action_get_channelbag_for_slot(holder.action, holder.action_slot)


def start_gpu() -> bool:
    """Starts the gpu module, and tells whether it works. In the background, Blender 4 silently gives wrong data."""
    if not bpy.app.background:
        return True
    if not hasattr(gpu, "init"):
        return False
    gpu.init()
    return True


def device_runs_osl(scene: Scene) -> bool:
    """Tells whether Cycles is set to the CPU or OptiX. On any other device, it silently ignores Script nodes."""
    preferences: Struct = bpy.context.preferences.addons["cycles"].preferences
    return scene.cycles.device == "CPU" or preferences.compute_device_type == "OPTIX"


def modifier_input(modifier: Struct, identifier: str) -> tuple[Struct, str]:
    """Returns the struct that holds one input of a Geometry Nodes modifier, and the input's path from there."""
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, identifier), "value"
    return modifier, f'["{identifier}"]'


def set_modifier_input(modifier: Struct, identifier: str, value: Any) -> None:
    holder, path = modifier_input(modifier, identifier)
    if holder == modifier:
        modifier[identifier] = value
    else:
        setattr(holder, path, value)
    modifier.id_data.update_tag()


def modifier_input_path(modifier: Struct, identifier: str) -> str:
    """Returns the data path to one input of a Geometry Nodes modifier from its object."""
    holder, path = modifier_input(modifier, identifier)
    return holder.path_from_id() + path if holder == modifier else holder.path_from_id(path)


def strips(editor: Struct) -> Items:
    """Returns the strips of a sequence editor."""
    return editor.strips if bpy.app.version >= (4, 4) else editor.sequences


def strip_frames(strip: Struct) -> tuple[float, float, float]:
    """Returns the frame at which a strip's content starts, its first frame, and the frame after its last."""
    if hasattr(strip, "left_handle"):
        return strip.content_start, strip.left_handle, strip.right_handle
    return strip.frame_start, strip.frame_final_start, strip.frame_final_end


def held_frames(strip: Struct) -> float:
    """Returns how many frames a hard cut has taken off the start of a strip's content."""
    return strip.content_trim_start if hasattr(strip, "left_handle") else strip.animation_offset_start


def trim_strip(strip: Struct, first: int, after: int) -> None:
    if hasattr(strip, "left_handle"):
        strip.left_handle, strip.right_handle = first, after
    else:
        strip.frame_final_start, strip.frame_final_end = first, after


def write_video(image_settings: Struct) -> None:
    """Sets a scene's output format to video."""
    if bpy.app.version >= (5, 0):
        image_settings.media_type = "VIDEO"
    image_settings.file_format = "FFMPEG"
