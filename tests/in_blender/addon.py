"""The tests' one way into the add-on's Blender layer, besides its operators and the panels' properties."""

# ruff: noqa: F401
import threading
import time

import bpy

from fractal_addon.blender import _PANELS as PANELS
from fractal_addon.blender import compat, handlers, library, migrate, user_files
from fractal_addon.blender.animation import loop
from fractal_addon.blender.cache import gpu_bake, scheduler, stills, timers, videos
from fractal_addon.blender.data import curves, drivers, scratch, uniforms
from fractal_addon.blender.delivery import texture_plans, texture_sets, uv_maps
from fractal_addon.blender.model import recipes, record
from fractal_addon.blender.model.bake_cache import BakeCache
from fractal_addon.blender.model.stack import COLOR_SWITCH, SURFACE_SWITCH, Layer
from fractal_addon.blender.nodes import keys, working_space
from fractal_addon.blender.nodes.group_node import GroupNode
from fractal_addon.blender.nodes.trees import add_node, group_for
from fractal_addon.blender.scene import generated, meshes, rest_normals, solids, texture_spaces, usage
from fractal_addon.blender.tags import NOTES
from fractal_addon.blender.ui.properties import formula_error

MODULE = "bl_ext.user_default.fractal_addon"


def selected():
    """Returns the layer that the sidebar shows for the active object."""
    return Layer.of(bpy.context.object.active_material)


def baked_side(layer):
    """Returns the shorter side of the still or the sequence inside a layer's own group. It is 0 if that is live."""
    return BakeCache.of(layer.pattern.node.node_tree).size


def device_of(image):
    return NOTES.read(image)["device"]


def tick():
    """Does what Blender does between two events."""
    bpy.context.view_layer.update()
    handlers.tick()
    assert threading.active_count() == 1, "Blender allows no thread to outlive a call."


def settle():
    """Ticks until the add-on has no background work left."""
    deadline = time.monotonic() + 300
    tick()
    while scheduler.has_work():
        assert time.monotonic() < deadline
        tick()
        if not (scheduler.preview.steps or scheduler.background.steps):
            time.sleep(0.02)
    assert not timers.problems
