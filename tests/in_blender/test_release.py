"""A short tour of everything that differs between releases. It runs in the 4.2 and 4.5 wheels too."""

import bpy
import pytest
import stage
from addon import Layer, compat, meshes, selected, solids
from comparing import assert_differs, assert_matches
from rendering import EEVEE

import fractal_addon


@pytest.mark.parametrize("preset", ["julia", "starfield", "mandelbrot_classic"])
def test_add_render_and_bake(preset):
    look = stage.add(preset)
    expected = stage.baked(preset)
    assert_matches(stage.render("cycles"), expected)
    bpy.ops.fractal.bake(width=128, height=128, samples=1)
    assert_matches(stage.pixels(look.stack.baked_image()), expected)


def test_the_panels_do_not_depend_on_the_engine():
    stage.add("starfield")
    for engine in (EEVEE, "CYCLES", "BLENDER_WORKBENCH"):  # The property's own enum_items lists only EEVEE.
        bpy.context.scene.render.engine = engine
        assert bpy.context.engine == engine
        assert bpy.types.FRACTAL_PT_stars.poll(bpy.context)
        assert bpy.types.FRACTAL_PT_output.poll(bpy.context)


def test_add_edit_and_remove_an_animation():
    look = stage.add("julia")
    stage.set_values(look.pattern, iterations=40)
    stage.shorten(look.pattern)
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 0, 9
    bpy.ops.fractal.animate(kind="LOOP")
    (curve,) = compat.curves(look.tree)
    curve.keyframe_points[1].co.y = -0.5
    scene.frame_set(5)
    looped = stage.baked("julia", iterations=40, offset=-0.25)
    assert_matches(stage.render("cycles"), looped)
    bpy.ops.fractal.remove_animation()
    assert not compat.curves(look.tree)
    picture = stage.render("cycles")
    assert_matches(picture, stage.baked("julia", iterations=40, time=5 / 24))
    assert_differs(picture, looped)


def test_a_live_solid(monkeypatch):
    monkeypatch.setattr(solids, "RESOLUTIONS", {"Viewport": 32, "Render": 32})
    bpy.ops.fractal.add_solid(preset="menger")
    solid, look = bpy.context.object, selected()
    look.pattern.set_values(iterations=1, thickness=0.2)
    bpy.ops.fractal.refresh()
    with meshes.evaluated(solid, bpy.context) as mesh:
        reach = abs(meshes.column(mesh.vertices, "co", 3)).max()
    assert reach == pytest.approx(1.2 + 2.4 / 32 / 2)  # A mesh lies half a cell outside.
    assert meshes.shown_materials(solid, bpy.context) == {look.owner}


def test_a_world():
    bpy.data.objects.remove(bpy.context.object)
    stage.make_the_camera_panoramic()
    bpy.ops.fractal.add_world(preset="nebula")
    bpy.context.scene.world.cycles.sampling_method = "NONE"  # Its importance map is slow under emulation.
    # Stars must outgrow the filter.
    stage.set_values(Layer.of(bpy.context.scene.world).pattern, size=12, star_scale=0.1)
    recipe = fractal_addon.load("nebula", size=12, star_scale=0.1)
    expected = fractal_addon.bake(recipe, (64, 32), samples=1, projection="equirect")
    assert_matches(stage.render("cycles", (64, 32)), expected)
