"""A material on the card: its mappings, its keys and options, and what the add-on leaves running."""

import bpy
import numpy as np
import pytest
import stage
from addon import MODULE, Layer, compat, rest_normals
from comparing import assert_differs, assert_matches

import fractal_addon

QUICK = "mandelbrot_classic"
OFF_CENTRE = {"center": (-0.3, 0.4)}  # A mirrored picture then fails.


def baked(preset=QUICK, **changes):
    return stage.baked(preset, **changes)


def add_off_centre():
    material = stage.add(QUICK)
    stage.set_values(material.pattern, **OFF_CENTRE)
    return material


@pytest.mark.parametrize("coordinates", ["UV", "object"])
def test_a_mesh_without_uvs_shows_the_picture(coordinates, engine):
    bpy.context.object.data.uv_layers.remove(bpy.context.object.data.uv_layers[0])
    material = add_off_centre()
    assert material.stack.mapping.options["coordinates"] == "object"
    stage.set_option(material.stack.mapping, "coordinates", coordinates)
    assert_matches(stage.render(engine), baked(**OFF_CENTRE))


@pytest.mark.parametrize("turn", [0, 1, 2, 3])
def test_every_side_of_a_box_shows_the_picture(turn):
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_cube_add(calc_uvs=False, rotation=(0, 0, 0))
    bpy.context.object.rotation_mode = "ZYX"
    bpy.context.object.rotation_euler = (-np.pi / 2, 0, turn * np.pi / 2)
    look = add_off_centre()
    stage.set_option(look.stack.mapping, "coordinates", "object")
    stage.set_option(look.pattern, "seamless", False)
    assert_matches(stage.render("cycles"), baked(**OFF_CENTRE))


def test_a_wide_card_is_not_stretched():
    bpy.context.object.scale.y = 0.5
    add_off_centre()
    assert_matches(stage.render("cycles", (128, 64)), baked(size=(128, 64), **OFF_CENTRE))


def test_screen_mapping_is_a_window(engine):
    card = bpy.context.object
    card.scale, card.rotation_euler.z = (5, 9, 1), 0.7
    stage.set_option(add_off_centre().stack.mapping, "coordinates", "screen")
    assert_matches(stage.render(engine, (160, 90)), baked(size=(160, 90), **OFF_CENTRE))


def test_tiling_and_offset():
    mapping = add_off_centre().stack.mapping
    stage.set_values(mapping, tiling=(2, 2), offset=(0.25, 0))
    assert_matches(stage.render("cycles"), np.roll(np.tile(baked(size=(64, 64), **OFF_CENTRE), (2, 2, 1)), -16, 1))
    stage.set_values(mapping, offset=(-0.5, -0.5), repeat=False)
    assert_matches(stage.render("cycles"), baked(radius=4, **OFF_CENTRE))


@pytest.mark.parametrize("preset", ["starfield", "starfield_classic"])
def test_moving_the_object_slides_the_stars(preset):
    stage.add(preset)
    for obj in bpy.context.scene.objects:
        obj.location.x += 2
        obj.location.y -= 1
    picture = stage.render("cycles")
    assert_matches(picture, baked(preset, position=(2, -1)))
    assert_differs(picture, baked(preset))


def test_lit_needs_a_lamp(engine):
    material = stage.add(QUICK)
    stage.set_option(material.stack.finish, "style", "lit")
    assert stage.render(engine)[..., :3].max() < 0.01
    stage.add_sun()
    assert np.corrcoef(stage.render(engine)[..., :3].ravel(), baked()[..., :3].ravel())[0, 1] > 0.97


def test_time_follows_the_scenes_rate():
    stage.add("starfield")
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base = 30, 1.001
    scene.frame_set(90)
    assert_matches(stage.render("cycles"), baked("starfield", time=3.003))


def test_keys_and_drivers_move_the_picture_and_rebuild_nothing():
    pattern = stage.add("julia").pattern
    groups = set(bpy.data.node_groups)
    for frame, count in ((0, 10), (20, 50)):
        pattern.socket("iterations").default_value = count
        pattern.socket("iterations").keyframe_insert("default_value", frame=frame)
    pattern.socket("rotation").driver_add("default_value").driver.expression = "radians(frame * 3)"
    bpy.context.scene.frame_set(10)
    assert_matches(stage.render("cycles"), baked("julia", iterations=30, rotation=30, time=10 / 24))
    assert set(bpy.data.node_groups) == groups


def test_changing_an_option_keeps_everything():
    material = stage.add("julia")
    pattern, tree = material.pattern, material.tree
    stage.set_values(pattern, c=(0.4, 0.1), density=2)
    for frame, zoom in ((0, 0), (20, 0.2)):
        pattern.socket("zoom").default_value = zoom
        pattern.socket("zoom").keyframe_insert("default_value", frame=frame)
    pattern.socket("offset").driver_add("default_value").driver.expression = "frame / 40"
    own = tree.nodes.new("ShaderNodeValue")
    own.outputs[0].default_value = 1.2
    tree.links.new(own.outputs[0], pattern.socket("radius"))
    counts = len(tree.nodes), len(tree.links)

    for power in (15, 3):
        stage.set_option(pattern, "power", power)
    for group, name, values in (
        (material.stack.mapping, "coordinates", ("screen", "UV")),
        (material.stack.finish, "style", ("lit", "emissive")),
    ):
        for value in values:
            stage.set_option(group, name, value)

    assert (len(tree.nodes), len(tree.links)) == counts
    assert pattern.socket("iterations").default_value == fractal_addon.load("julia").parameters["iterations"]
    bpy.context.scene.frame_set(20)
    changes = {"c": (0.4, 0.1), "density": 2, "zoom": 0.2, "offset": 0.5, "radius": 1.2, "power": 3}
    iterations = min(pattern.most_iterations, pattern.socket("iterations").default_value)
    assert_matches(stage.render("cycles"), baked("julia", time=20 / 24, iterations=iterations, **changes))


@pytest.mark.skipif(compat.HAS_ZONES, reason="only Blender 4 unrolls")
def test_the_chosen_length_returns_after_a_costly_power():
    pattern = stage.add("julia").pattern
    pattern.node.fractal_unrolled = "300"
    stage.set_option(pattern, "power", 15)
    assert pattern.description.unrolled == pattern.offered_lengths[-1] < 300
    stage.set_option(pattern, "power", 2)
    assert pattern.node.fractal_unrolled == "300"


def test_a_copy_is_independent():
    original = stage.add("julia")
    before = stage.render("cycles")
    copy = Layer.of(original.owner.copy())
    bpy.context.object.active_material = copy.owner
    stage.set_option(copy.pattern, "power", 4)
    stage.set_values(copy.pattern, zoom=0.3)
    bpy.ops.fractal.set_palette(palette="neon")
    bpy.ops.fractal.bake(width=16, height=16)
    assert_differs(stage.render("cycles"), before)
    bpy.context.object.active_material = original.owner
    assert np.array_equal(stage.render("cycles"), before)


def test_groups_are_shared_whatever_their_names():
    first = stage.add("julia")
    for group in bpy.data.node_groups:
        group.name = "renamed"
    count = len(bpy.data.node_groups)
    assert stage.add("julia").pattern.node.node_tree == first.pattern.node.node_tree
    assert len(bpy.data.node_groups) == count


def test_refusals_say_why_and_change_nothing():
    with pytest.raises(RuntimeError, match="Did you mean 'julia'"):
        bpy.ops.fractal.add_material(preset="julai")
    with pytest.raises(RuntimeError, match="has a Fractal material"):
        bpy.ops.fractal.bake()
    bpy.context.object.select_set(False)
    with pytest.raises(RuntimeError, match="Select a mesh"):
        bpy.ops.fractal.add_material()
    assert not bpy.data.materials


def test_no_frame_handlers_and_only_simple_drivers():
    for preset in stage.PRESETS:
        drivers = stage.add(preset).tree.animation_data.drivers
        assert [curve.driver.is_simple_expression for curve in drivers] == [True] * (
            1 + len(fractal_addon.load(preset).layers)
        )
    events = {
        name
        for name in dir(bpy.app.handlers)
        if not name.startswith(("save_", "load_")) and isinstance(found := getattr(bpy.app.handlers, name), list)
        if any("fractal" in each.__module__ for each in found)
    }
    assert events == {"depsgraph_update_post", "undo_post", "redo_post"} | {
        f"render_{name}" for name in ("init", "pre", "complete", "cancel")
    }


def test_no_handler_of_ours_edits_anything_during_a_render(monkeypatch, tmp_path):
    stage.add("julia")
    followed = []
    monkeypatch.setattr(rest_normals, "follow", lambda obj, _: followed.append(obj.name))
    bpy.context.object.scale.x = 2
    bpy.context.view_layer.update()
    assert followed.pop() == "Plane"
    bpy.context.object.keyframe_insert("scale", frame=1)
    scene = bpy.context.scene
    scene.render.engine, scene.render.filepath, scene.frame_end = "CYCLES", str(tmp_path / "frame"), 3
    scene.render.resolution_x = scene.render.resolution_y = 8
    bpy.context.view_layer.update()
    followed.clear()
    bpy.ops.render.render(animation=True)
    assert len(list(tmp_path.iterdir())) == 3
    assert not followed


def test_a_chinese_interface(tmp_path):
    view = bpy.context.preferences.view
    view.language, view.use_translate_new_dataname, view.use_translate_interface = "zh_HANS", True, True
    try:
        assert bpy.app.translations.pgettext_data("Material") != "Material"
        material = stage.add("julia")
        stage.set_option(material.stack.finish, "style", "lit")
        stage.set_option(material.stack.finish, "style", "emissive")
        bpy.ops.fractal.set_palette(palette="neon")
        assert_matches(stage.render("cycles"), baked("julia", palette="neon"))
        bpy.ops.fractal.bake(width=128, height=128, samples=1)
        bpy.ops.fractal.bake_to_file(filepath=str(tmp_path / "a.npy"), width=128, height=128, samples=1)
        bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "a.json"))
        assert_matches(stage.pixels(material.stack.baked_image()), baked("julia", palette="neon"))
        assert_matches(np.load(tmp_path / "a.npy"), baked(str(tmp_path / "a.json")))
    finally:
        view.language = "en_US"


def test_the_add_on_can_be_turned_off_and_on():
    material = stage.add("julia").owner
    for operator in (bpy.ops.preferences.addon_disable, bpy.ops.preferences.addon_enable):
        assert operator(module=MODULE) == {"FINISHED"}
    assert Layer.of(material).pattern.node.fractal_show == "LIVE"


@pytest.mark.parametrize("method", ["DITHERED", "BLENDED"])
def test_only_a_veil_changes_the_render_method(method):
    look = stage.add(QUICK)
    look.owner.surface_render_method = method
    stage.set_option(look.stack.finish, "style", "veil")
    assert look.owner.surface_render_method == "BLENDED"
    stage.set_option(look.stack.finish, "style", "lit")
    assert look.owner.surface_render_method == method
