"""Every difference between the versions of Blender that we run on."""

from typing import Any

import bpy
import gpu
from bpy_extras import anim_utils

HAS_ZONES = bpy.app.version >= (5, 0)  # repeat zones in shader trees


def node_tree(owner: Any) -> Any:
    """The tree of a new material or world."""
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    return owner.node_tree


def uses_nodes(owner: Any) -> bool:
    return bpy.app.version >= (5, 0) or owner.use_nodes


def used_node_tree(owner: Any) -> Any:
    """The tree of the user's material or world. One that used no nodes gets some that look the same."""
    if uses_nodes(owner):
        return owner.node_tree
    shader = node_tree(owner).get_output_node("ALL").inputs[0].links[0].from_node
    if isinstance(owner, bpy.types.World):
        shader.inputs[0].default_value = (*owner.color[:], 1)
    elif shader.type == "BSDF_PRINCIPLED":
        for socket, value in zip(shader.inputs, (owner.diffuse_color, owner.metallic, owner.roughness), strict=False):
            socket.default_value = value
    return owner.node_tree


def curves(owner: Any) -> Any:
    """The collection of a data-block's F-curves; None if it has no keys."""
    animation = owner.animation_data
    return _curves_in(animation) if animation else None


def strip_curves(owner: Any) -> list[Any]:
    """Those that its NLA strips play."""
    tracks = owner.animation_data.nla_tracks if owner.animation_data else ()
    strips = [strip for track in tracks if not track.mute for strip in track.strips if not strip.mute]
    return [curve for strip in strips for curve in _curves_in(strip) or ()]


def every_curve(owner: Any) -> list[Any]:
    """Of its action and all its NLA strips, muted or not."""
    return [curve for holder in action_holders(owner) for curve in _curves_in(holder) or ()]


def action_holders(owner: Any) -> list[Any]:
    animation = owner.animation_data
    return [animation, *(strip for track in animation.nla_tracks for strip in track.strips)] if animation else []


def _curves_in(holder: Any) -> Any:
    if not holder.action:
        return None
    if bpy.app.version < (4, 4):
        return holder.action.fcurves
    bag = anim_utils.action_get_channelbag_for_slot(holder.action, holder.action_slot)
    return bag.fcurves if bag else None


def start_gpu() -> bool:
    """Whether the gpu module can be trusted. In the background of Blender 4 it returns wrong data silently."""
    if not bpy.app.background:
        return True
    if not hasattr(gpu, "init"):
        return False
    gpu.init()
    return True


def device_runs_osl(scene: Any) -> bool:
    """On any other, Cycles drops Script nodes without a word."""
    preferences: Any = bpy.context.preferences.addons["cycles"].preferences
    return scene.cycles.device == "CPU" or preferences.compute_device_type == "OPTIX"


def modifier_input(modifier: Any, identifier: str) -> tuple[Any, str]:
    """What holds one input of a Geometry Nodes modifier, and the path to it from there."""
    if hasattr(modifier, "properties"):
        return getattr(modifier.properties.inputs, identifier), "value"
    return modifier, f'["{identifier}"]'


def strips(editor: Any) -> Any:
    return editor.strips if bpy.app.version >= (4, 4) else editor.sequences


def write_video(image_settings: Any) -> None:
    if bpy.app.version >= (5, 0):
        image_settings.media_type = "VIDEO"
    image_settings.file_format = "FFMPEG"
