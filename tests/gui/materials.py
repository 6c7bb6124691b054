"""With the sidebar alone: a gold inlay on a client's glazed vase, on a tiled floor. Then the Shader Editor."""

import sys
from pathlib import Path

import bpy

sys.path.insert(0, str(Path(__file__).parent))
sys.path.insert(0, str(Path(__file__).parents[2] / "samples"))
import showroom
import user
from journey import add, look, path_of, pick, portrait, shading, start

INLAY = 0.55


def the_clients_scene():
    with user.in_viewport():
        bpy.ops.object.delete()
        bpy.ops.mesh.primitive_plane_add(size=8)
        floor, vase = bpy.context.object, showroom.vase()
        vase.data.materials.append(showroom.glaze())
        view = user.region("WINDOW").data
        view.view_distance, view.view_location = 7, (0.4, 0.4, 1)
        bpy.ops.ed.undo_push()
    yield from user.settle()
    return floor.name, vase.name


def journey():
    yield from start("More Ways to Add", "Mapping")
    floor, vase = yield from the_clients_scene()
    yield from pick("julia")
    yield from user.click("style='INLAY'", INLAY)
    shading("SOLID")
    assert (look().owner.name, look().stack.style, look().stack.mapping.options["coordinates"]) == (
        "Glaze",
        "inlay",
        "cylinder",
    )
    yield from pick("lacquer")
    assert look().pattern.graph_value("c") == -0.78 + 0.25j
    yield from user.undo()
    assert look().pattern.graph_value("c") == -0.8 + 0.156j
    yield from user.press("Z", ctrl=True, shift=True)
    assert (look().stack.style, len(bpy.data.objects[vase].material_slots)) == ("inlay", 1)

    showroom.select(bpy.data.objects[floor])
    yield from add("azulejo")
    yield from user.scroll_to_end()
    yield from user.click(path_of(look().stack.mapping, "tiling"), 0.48)
    yield from user.write("5", ending="TAB")
    yield from user.write("5")
    assert look().stack.mapping.value("tiling") == [5, 5]
    showroom.select(bpy.data.objects[vase])
    yield from user.scroll_to_end(up=True)
    yield from portrait("vase")

    area = user.viewport()
    area.ui_type = "ShaderNodeTree"
    area.spaces.active.show_region_ui = True
    yield from user.settle(10)
    side, main = (next(region for region in area.regions if region.type == kind) for kind in ("UI", "WINDOW"))
    side.active_panel_category = "Fractal"
    yield from user.move(main.x + 200, main.y + 700)
    with bpy.context.temp_override(window=user.window(), area=area, region=main):
        assert look().stack.style == "inlay"
        bpy.context.scene.fractal_target = "WORLD"  # This editor does not follow the viewport's switch.
        assert bpy.ops.fractal.bake_texture_set.poll()
        bpy.ops.fractal.add_node("INVOKE_DEFAULT", preset="mandelbrot")
    yield from user.press("RET")
    with bpy.context.temp_override(window=user.window(), area=area, region=main):
        assert look().name == "Mandelbrot Set"
        bpy.ops.node.view_all()
    yield from user.screenshot("nodes")
    with bpy.context.temp_override(window=user.window(), area=area, region=main):
        bpy.ops.wm.call_menu(name="FRACTAL_MT_add_node")
    yield from user.screenshot("add menu")
    yield from user.press("ESC")


user.run(journey())
