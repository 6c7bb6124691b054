"""What the journeys share."""

import os
import sys
from pathlib import Path

import bpy
import user

sys.path.insert(0, str(Path(__file__).parents[1]))
FILES = Path(__file__).parents[1] / "files"
PACKAGE = "bl_ext.user_default.fractal_addon.fractal_addon"
LEFT, FIELD, RIGHT = 0.25, 0.55, 0.7  # These are shares of the sidebar's width.


def module(name):
    return sys.modules[f"{PACKAGE}.{name}"]


def look():
    return module("blender.operators.context").active_layer(bpy.context)


def value(name):
    return look().pattern.value(name)


def baked_side(layer):
    return module("blender.model.bake_cache").BakeCache.of(layer.pattern.node.node_tree).size


def is_baking():
    return module("blender.cache.tasks").running.steps is not None


def shading(kind):
    """Material Preview takes seconds a frame in software, so it is on only for screenshots."""
    user.viewport().spaces.active.shading.type = kind


def portrait(name):
    """Takes a screenshot in Material Preview. It checks nothing and is slow, so FRACTAL_PORTRAITS=1 must ask for it."""
    if os.environ.get("FRACTAL_PORTRAITS") != "1":
        return
    bpy.context.scene.world.probe_resolution = "128"  # The journey may have added a world.
    shading("MATERIAL")
    yield from user.settle(3)
    yield from user.until(lambda: not bpy.app.is_job_running("SHADER_COMPILATION"))
    yield from user.screenshot(name)
    shading("SOLID")


def draw_cheaply():
    """Software OpenGL takes most of a journey's time."""
    eevee, view = bpy.context.scene.eevee, user.viewport().spaces.active
    bpy.context.preferences.system.viewport_aa = "OFF"
    eevee.taa_samples, eevee.use_shadows = 2, False
    eevee.shadow_pool_size = "16"  # See QUICK_MESA in blenders.py.
    view.overlay.show_overlays = False
    view.shading.use_scene_world = True  # The studio light's probe cannot be shrunk, and takes seconds to blur.
    bpy.context.scene.world.probe_resolution = "128"


def start(*open_panels):
    """The script sets which panels start open, besides Presets. A tall sidebar would need scrolling otherwise."""
    draw_cheaply()
    panels = module("blender")._PANELS if open_panels else []
    wanted = {panel.__name__ for panel in panels if panel.bl_label in ("Presets", *open_panels)}
    for panel in reversed(panels):
        bpy.utils.unregister_class(panel)
        wanted |= {getattr(panel, "bl_parent_id", "")} if panel.__name__ in wanted else set()
    for panel in panels:
        panel.bl_options = set() if panel.__name__ in wanted else {"DEFAULT_CLOSED"}
        bpy.utils.register_class(panel)
    yield from user.open_sidebar()


def card(aspect=1):
    """Swaps the default cube for a card that fills the view, seen from above."""
    with user.in_viewport():
        bpy.ops.object.delete()
        bpy.ops.mesh.primitive_plane_add()
        bpy.context.object.scale.x = aspect
        bpy.ops.view3d.view_axis(type="TOP")
        user.region("WINDOW").data.view_distance = 3.2 * aspect
        bpy.ops.ed.undo_push()
    yield from user.settle()


def pick(preset):
    """Picks it as a click in the gallery does."""
    with user.in_viewport("UI"):
        bpy.context.window_manager.fractal_preset = preset
    user.region("UI").tag_redraw()
    yield from user.settle()


def add(preset, button="add_material", across=RIGHT):
    yield from pick(preset)
    yield from user.click(f"fractal.{button}(", across)
    assert user.viewport().spaces.active.shading.type == "MATERIAL"
    shading("SOLID")


def type_into(python, text, across=FIELD):
    yield from user.click(python, across)
    yield from user.write(text)


def search_and_add(words, button):
    yield from type_into("fractal_search", words, 0.3)
    bpy.context.scene.world.probe_resolution = "128"  # The journey may have added a world.
    yield from user.click(f"fractal.{button}(", RIGHT)
    shading("SOLID")


def path_of(group, name):
    return group.socket(name).path_from_id("default_value")
