"""Where Add Material puts its material, and what becomes of the one that was there."""

import bpy
import stage
from comparing import assert_matches

QUICK = "mandelbrot_classic"


def test_adding_destroys_no_material(tmp_path):
    card = bpy.context.object
    for name in ("Julia Set", "mine"):
        card.data.materials.append(bpy.data.materials.new(name))
    card.data.polygons[0].material_index = 1
    twin = card.copy()
    bpy.context.scene.collection.objects.link(twin)
    twin.location.x = 10
    twin.select_set(False)
    names = [stage.add(preset).owner.name for preset in ("julia", "starfield", QUICK)]
    assert_matches(stage.render("cycles"), stage.baked(QUICK))
    assert twin.active_material.name == "Julia Set"

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert {material.name for material in bpy.data.materials} == {"Julia Set", "mine", *names}
    bpy.ops.fractal.restore_materials()
    card = bpy.context.object
    assert card.material_slots[card.data.polygons[0].material_index].material.name == "mine"
