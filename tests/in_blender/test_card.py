"""The card that fills a camera, and whose render is the flat bake."""

import bpy
import numpy as np
import pytest
import stage
from addon import Layer, compat, curves, selected, stills
from comparing import assert_differs, assert_matches, display, linear
from rendering import EEVEE, small_light_probe

import fractal_addon

RABBIT = fractal_addon.load("julia", c=(-0.12, 0.75), iterations=24, density=0.5)
operators = bpy.ops.fractal


@pytest.fixture
def png(tmp_path):
    """Renders with the scene's own settings, as a user would."""

    def render(size, frame, engine="cycles"):
        scene = bpy.context.scene
        scene.render.engine = EEVEE if engine == "eevee" else "CYCLES"
        scene.render.resolution_x, scene.render.resolution_y = size
        scene.render.filepath = str(tmp_path / "card.png")
        scene.frame_set(frame)
        with small_light_probe(scene):
            bpy.ops.render.render(write_still=True)
        return linear(stage.pixels(bpy.data.images.load(scene.render.filepath)))

    return render


def take_pixel_centres():
    scene = bpy.context.scene
    scene.cycles.samples, scene.cycles.pixel_filter_type, scene.cycles.filter_width = 1, "BLACKMAN_HARRIS", 0.01
    scene.render.image_settings.file_format, scene.render.image_settings.color_depth = "OPEN_EXR", "32"


def test_its_png_is_the_bake_with_no_lamp_and_whatever_the_mapping(saved, png, engine):
    home = bpy.context.scene
    look = stage.add(saved(RABBIT.replace(**{"finish.style": "relief", "mapping.coordinates": "sphere"})))
    before = len(home.objects), home.camera, len(look.tree.nodes), home.view_settings.view_transform
    assert operators.add_card() == {"FINISHED"}
    assert bpy.context.scene != home
    assert (len(home.objects), home.camera, len(look.tree.nodes), home.view_settings.view_transform) == before
    bpy.context.scene.eevee.taa_render_samples = 16  # In software, each takes a while.
    for size in [(96, 54), (48, 80)][: 1 if engine == "eevee" else 2]:
        picture, expected = png(size, 6, engine), fractal_addon.bake(RABBIT, size, time=6 / 24, samples=8)
        error = abs(display(picture) - display(expected)).max(-1) * 255
        print(f"measured card {engine}: median {np.median(error):.2f}, mean {error.mean():.2f}")
        assert np.median(error) < 0.6
        assert error.mean() < 2
        assert max(error[[0, -1]].max(), np.median(error[:, [0, -1]], 0).max()) < 3, "The frame's edge shows."


def test_it_moves_as_the_look_does_and_goes_on(saved):
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end, scene.render.fps = 3, 10, 30
    look = stage.add(saved(RABBIT.replace(transforms="droste", zoom=0.3)))
    operators.stack_layer(preset="starfield")
    operators.select_layer(layer=1)
    for kind in ("LOOP", "MORPH", "ZOOM"):
        operators.animate(kind=kind)
    film, motion = {frame: stage.at(frame, size=(64, 64)) for frame in (4, 9, 22)}, curves.animation_of(look.tree)
    operators.add_card()
    take_pixel_centres()
    card = bpy.context.scene
    assert (card.frame_start, card.frame_end, card.render.fps, card.render.resolution_x) == (3, 10, 30, 64)
    for frame, picture in film.items():
        assert_matches(stage.at(frame, size=(64, 64)), picture)
    operators.remove_animation()
    assert not compat.curves(bpy.context.object.active_material.node_tree)
    assert curves.animation_of(look.tree) == motion


@pytest.mark.parametrize("source", ["overlay", "node", "world", "gallery", "preset", "deep"])
def test_any_look_or_preset_makes_one(saved, source, monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (48,))
    recipe = RABBIT
    if source in ("overlay", "node"):
        operators.add_layer(preset=saved(RABBIT), style="PAINT")
        selected().stack.finish.set_options(masked=False)
    if source == "node":
        operators.add_node(preset=saved(recipe := RABBIT.replace(zoom=0.2)))
        material = bpy.context.object.active_material
        Layer.all_in(material)[-1].select()
    elif source == "world":
        operators.add_world(preset=saved(RABBIT))
    elif source == "gallery":
        bpy.context.window_manager.fractal_preset, recipe = "porcelain", "porcelain"
    elif source == "deep":
        stage.add(saved(recipe := fractal_addon.load("mandelbrot", center=(0, 1), zoom=9)))
    bpy.context.scene.render.resolution_x, bpy.context.scene.render.resolution_y = 72, 48
    operators.add_card(**{"preset": saved(RABBIT)} if source == "preset" else {})
    take_pixel_centres()
    assert_matches(stage.at(12, size=(72, 48)), stage.baked(recipe, (72, 48), 0.5))


def test_a_deep_zoom_is_baked_for_the_card(saved):
    scene, deep = bpy.context.scene, fractal_addon.load("mandelbrot", center=(0, 1), zoom=9)
    scene.frame_start, scene.frame_end, scene.render.resolution_x, scene.render.resolution_y = 0, 2, 72, 48
    operators.add_card(preset=saved(deep.animate(zoom=[(0, 7), (2 / 24, 9)])))
    take_pixel_centres()
    assert_matches(stage.at(1, size=(72, 48)), fractal_addon.bake(deep.replace(zoom=8), (72, 48), time=1 / 24))


def test_it_can_be_undone_and_a_refusal_leaves_nothing():
    look = stage.add("julia")
    link = look.tree.links.new(look.tree.nodes.new("ShaderNodeTexNoise").outputs[0], look.pattern.socket("zoom"))
    with pytest.raises(RuntimeError, match="'Zoom' is linked to 'Noise Texture'"):
        operators.add_card()
    assert (len(bpy.data.scenes), len(bpy.data.materials)) == (1, 1)
    look.tree.links.remove(link)
    before = stage.at(1)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    operators.add_card(preset="mandelbrot")
    take_pixel_centres()
    assert_differs(stage.at(1), before)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert (len(bpy.data.scenes), len(bpy.data.materials)) == (1, 1)
    assert_matches(stage.at(1), before)
