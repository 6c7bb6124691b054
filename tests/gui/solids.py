"""A solid: added, reshaped, meshed, stopped and undone. Then a field in Geometry Nodes."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
import bpy
import user
from journey import LEFT, add, is_baking, look, module, pick, portrait, start


def vertex_count():
    return len(bpy.context.object.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices)


def explore():
    """The wheel flies the scene's camera, a finer mesh follows, and Esc puts the camera back."""
    module("blender.cache.close_ups").PREVIEW_SIDE = 96
    camera, is_close_up = bpy.context.scene.camera, module("blender.scene.solids").is_close_up
    before, camera.data.clip_end = camera.location.copy(), 12
    yield from user.to_viewport()
    with user.in_viewport():
        bpy.ops.fractal.fly("INVOKE_DEFAULT")
    yield from user.settle()
    for _ in range(16):
        user.event("WHEELUPMOUSE", "PRESS")
        yield
    yield from user.drag(20, 10, steps=2)
    assert 1 < camera.location.length < 2.2
    assert camera.data.clip_end > 12
    yield from user.until(lambda: is_close_up(bpy.context.object.data))
    yield from user.screenshot("explored")
    yield from user.press("ESC")
    assert (camera.location, camera.data.clip_end) == (before, 12)
    yield from user.until(lambda: not is_close_up(bpy.context.object.data))


def journey():
    module("blender.scene.solids").RESOLUTIONS.update(Viewport=48, Render=48)
    bpy.data.objects["Cube"].hide_set(True)
    yield from start("Mesh")
    yield from add("mandelbulb", "add_solid")
    bulb = vertex_count()
    yield from portrait("bulb")

    yield from pick("quaternion")
    yield from user.until(lambda: 0 < vertex_count() < 0.7 * bulb)
    yield from user.undo()
    yield from user.until(lambda: vertex_count() == bulb)
    assert look().pattern.shape_node.kind_name == "mandelbulb_shape"

    yield from explore()

    look().owner.fractal.resolution = 900
    yield from user.click("fractal.make_mesh(", LEFT)
    yield from user.until(lambda: module("blender.cache.tasks").running.share > 0.01)
    assert is_baking()
    yield from user.press("ESC")
    assert not is_baking()
    assert "Mandelbulb Mesh" not in bpy.data.objects

    look().owner.fractal.resolution = 64
    yield from user.click("fractal.make_mesh(", LEFT)
    yield from user.until(lambda: not is_baking())
    assert bpy.context.object.name == "Mandelbulb Mesh"
    assert vertex_count() > 1.5 * bulb
    yield from user.undo()
    assert bpy.context.object.name == "Mandelbulb"
    assert not bpy.context.object.hide_render

    area, tree = user.viewport(), bpy.context.object.modifiers[0].node_group
    area.ui_type = "GeometryNodeTree"
    yield from user.settle()
    with bpy.context.temp_override(window=user.window(), area=area, region=area.regions[-1]):
        bpy.ops.fractal.add_field(preset="julia")
        assert bpy.types.FRACTAL_PT_field.poll(bpy.context)
        area.spaces.active.show_region_ui = True
        bpy.ops.node.view_all()
    yield from user.settle()
    sidebar = next(each for each in area.regions if each.type == "UI")
    sidebar.active_panel_category = "Fractal"
    sidebar.tag_redraw()
    yield from user.settle(10)
    yield from user.screenshot("field")
    assert tree.nodes.active.outputs.keys()[:3] == ["Color", "Mask", "Height"]


user.run(journey())
