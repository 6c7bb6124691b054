"""A solid's detail follows the camera, and the camera flies toward it."""

import bpy
import numpy as np
import pytest
import stage
from addon import Layer, add_node, compat, recipes, settle, solids
from comparing import assert_differs, assert_matches, display
from mathutils import Vector
from mathutils.kdtree import KDTree
from stage import show_places

import fractal_addon
from fractal_addon.baker.solid.estimates import Estimate

operators = bpy.ops.fractal
SIZE = (128, 72)
EYE, TARGET = Vector((0.635, -1.132, 0.566)), Vector((0.46, -0.82, 0.41))


@pytest.fixture(autouse=True)
def coarse(monkeypatch):
    monkeypatch.setitem(solids.RESOLUTIONS, "Viewport", 32)
    monkeypatch.setitem(solids.RESOLUTIONS, "Render", 64)


def close_to(preset="mandelbulb", eye=EYE, target=TARGET, lens=144):
    """The solid is moved, turned and scaled, and the camera is placed in its space."""
    scene = bpy.context.scene
    bpy.data.objects.remove(bpy.data.objects["Plane"])
    operators.add_solid(preset=preset)
    solid, camera = bpy.context.object, scene.camera
    solid.location, solid.rotation_euler = (1, 2, 0.5), (0.3, 0, 1)
    bpy.context.view_layer.update()
    eye, target = (solid.matrix_world @ Vector(each) for each in (eye, target))
    camera.location, camera.rotation_euler = eye, (target - eye).to_track_quat("-Z", "Y").to_euler()
    camera.data.type, camera.data.lens, camera.data.clip_start = "PERSP", lens, 0.01
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    bpy.context.view_layer.update()
    return solid


def middle_of_1080p(lens, monkeypatch):
    """Makes cells as wide as the budget does for the bulb at 1080p. Returns a lens that gives pixels of that size."""
    monkeypatch.setattr("fractal_addon.baker.solid.close_ups._FINEST", 3.2)
    return lens * 1920 / SIZE[0]


def marched(recipe, size):
    """Returns the points that our ray marcher finds, and the width of a pixel at each."""
    values, depths = recipe.parameters, fractal_addon.bake(recipe, size, "depth").reshape(-1, 1)
    ahead = np.subtract(values["eye_target"], values["eye_place"])
    right = np.cross(ahead, values["eye_up"])
    pixel, right = 36 / values["eye_lens"] / size[0], right / np.linalg.norm(right)
    x, y = (each.reshape(-1, 1) for each in np.meshgrid(*(np.arange(side) - side / 2 + 0.5 for side in size)))
    return values["eye_place"] + (ahead + (right * x - np.cross(right, ahead) * y) * pixel) * depths, depths[
        :, 0
    ] * pixel


@pytest.mark.parametrize(
    ("preset", "eye", "target", "lens", "is_in_1080p"),
    [
        ("mandelbulb", EYE, TARGET, 144, False),
        ("mandelbulb", EYE, TARGET, 1440, False),
        ("mandelbulb", EYE, TARGET, 144, True),
        ("mandelbox", (0.9, -2.5, 0.8), (0.5, -2, 0.5), 70, False),
        *[
            ("mandelbulb", EYE, TARGET, 1440, True),
            ("menger", (0.52, -1.02, 0.51), (0.5, -1, 0.5), 40, False),
            ("toadstool", (1.86, -3.72, 1.49), (0.1, 0, 0.1), 3000, False),
            ("citadel", (1.46, -1.92, 0.06), (1.7, -0.9, 0.04), 24, False),
        ]
        * stage.FULL,
    ],
)
def test_a_render_lies_on_the_marched_surface(preset, eye, target, lens, is_in_1080p, monkeypatch):
    if is_in_1080p:
        lens = middle_of_1080p(lens, monkeypatch)
    solid = close_to(preset, eye, target, lens)
    recipe = recipes.snapshot(Layer.of(solid.active_material).stack, solid).recipe
    show_places(solid, 0)
    rendered = stage.render("cycles", SIZE)[..., :3].reshape(-1, 3)
    (fine, _), (_, pixels) = marched(recipe, (SIZE[0] * 2, SIZE[1] * 2)), marched(recipe, SIZE)
    tree = KDTree(len(fine))
    for index, point in enumerate(fine.tolist()):
        tree.insert(point, index)
    tree.balance()
    is_hit = pixels > 0
    gaps = np.array([tree.find(point)[2] for point in (rendered[is_hit] - 8).tolist()]) / pixels[is_hit]
    print(f"measured {preset} at {lens} mm: {(gaps < 2).mean():.1%} of points within two pixels")
    assert is_hit.mean() > 0.5
    assert (gaps < 2).mean() > 0.9
    assert (rendered[is_hit] > 0).all(1).mean() > 0.995, "There is a hole."


def lit(engine="cycles"):
    return stage.render(engine, SIZE)


def test_a_close_up_is_lit_by_normals_as_fine_as_its_pixels(engine, monkeypatch):
    solid = close_to(lens=middle_of_1080p(144, monkeypatch))
    scene, layer = bpy.context.scene, Layer.of(solid.active_material)
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    scene.collection.objects.link(sun)
    sun.parent, sun.rotation_euler.y = scene.camera, 0.7
    solid.visible_shadow = solid.visible_diffuse = solid.visible_glossy = False
    layer.pattern.set_values(density=0, crevices=0)
    layer.stack.finish.set_values(roughness=1, coat=0, metallic=0)
    fine = lit(engine)
    layer.pattern.set_values(fine_detail=0)
    plain = lit(engine)
    show_places(solid, 0)
    places = lit()[..., :3].reshape(-1, 3).T.astype(float) - 8
    estimate, frames = Estimate(fractal_addon.load("mandelbulb").layers[0]), np.full(places.shape[1], 1e-3)
    slopes = np.array(
        [estimate(places + step[:, None], frames) - estimate(places, frames) for step in np.eye(3) * 1e-5]
    )
    light = (solid.matrix_world.inverted() @ sun.matrix_world).col[2].xyz.normalized()
    expected = (np.array(light) @ slopes / np.linalg.norm(slopes, axis=0)).clip(0)
    fine, plain = (np.corrcoef(each[..., :3].sum(-1).ravel(), expected)[0, 1] for each in (fine, plain))
    print(
        f"measured the light's correlation with the true normals in {engine}: {fine:.2f}, or {plain:.2f} by the mesh's"
    )
    assert 1 - fine < (1 - plain) / 2


def test_a_patch_keeps_its_colours_as_the_camera_nears(engine):
    solid = close_to(lens=60)
    layer = Layer.of(solid.active_material)
    tree = layer.tree
    tree.links.new(add_node(tree, "ShaderNodeEmission", layer.color), tree.get_output_node("ALL").inputs[0])
    far = stage.render(engine, (128, 128))[48:80, 48:80]
    bpy.context.scene.camera.data.lens *= 4
    near = stage.render(engine, (128, 128))
    far, near = (display(each).reshape(4, len(each) // 4, 4, -1, 3).mean((1, 3)) for each in (far, near))
    print(f"measured the change of colour at four times in {engine}: {abs(far - near).mean():.3f}")
    assert abs(far - near).mean() < far.std((0, 1)).mean() / 2


@pytest.mark.parametrize("preset", ["toadstool", *["sea_star", "reef"] * stage.FULL])
def test_further_iterations_keep_a_hybrids_outline_and_colours(preset, monkeypatch):
    monkeypatch.setitem(solids.RESOLUTIONS, "Render", 96)
    half = Estimate(fractal_addon.load(preset).layers[0]).half.max()
    solid = close_to(preset, Vector((1.5, -3, 1.2)) * half, Vector((0.25, -0.1, 0.3)) * half, 250)
    layer, pictures = Layer.of(solid.active_material), []
    layer.pattern.set_values(crevices=0)
    emission = add_node(layer.tree, "ShaderNodeEmission", layer.color)
    layer.tree.links.new(emission, layer.tree.get_output_node("ALL").inputs[0])
    for deepen in (0, 1):
        layer.pattern.set_values(deepen=deepen)
        pictures.append(display(lit()).reshape(9, 8, 16, 8, 3).mean((1, 3)))
    print(f"measured the change of colour in {preset}: {abs(pictures[1] - pictures[0]).mean():.3f}")
    assert solids.is_close_up(solid.data)
    assert 0 < abs(pictures[1] - pictures[0]).mean() < pictures[0].std((0, 1)).mean() / 2


def test_it_can_be_turned_off():
    solid = close_to()
    show_places(solid)
    crisp, modifier = lit(), solid.modifiers[0]
    compat.set_modifier_input(modifier, modifier.node_group.interface.items_tree["Follow Camera"].identifier, False)
    assert_differs(lit(), crisp)
    assert not solids.is_close_up(solid.data)


@pytest.fixture
def without_the_add_on():
    def reopen(path):
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
        bpy.ops.preferences.addon_disable(module="bl_ext.user_default.fractal_addon")
        bpy.ops.wm.open_mainfile(filepath=str(path))

    yield reopen
    bpy.ops.preferences.addon_enable(module="bl_ext.user_default.fractal_addon")


def test_a_saved_close_up_renders_without_the_add_on_until_the_shape_changes(without_the_add_on, tmp_path):
    solid = close_to()
    show_places(solid)
    shape = Layer.of(solid.active_material).pattern.shape_node.node.name
    expected = lit()
    without_the_add_on(tmp_path / "a.blend")
    assert_matches(lit(), expected)
    if solids.IS_LIVE:
        bpy.context.object.modifiers[0].node_group.nodes[shape].inputs["Power"].default_value = 8.01
        assert len(bpy.context.object.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices) < 9000


def test_a_far_camera_and_a_modified_solid_get_no_close_up():
    solid = close_to()
    show_places(solid)
    array = solid.modifiers.new("Array", "ARRAY")
    lit()
    assert not solids.is_close_up(solid.data)
    solid.modifiers.remove(array)
    lit()
    assert solids.is_close_up(solid.data)
    bpy.context.scene.camera.data.lens = 1
    bpy.context.scene.camera.location.y -= 20
    lit()
    assert not solids.is_close_up(solid.data)


def test_the_viewport_follows_the_camera_and_keeps_what_a_render_made(monkeypatch):
    monkeypatch.setattr("fractal_addon.blender.cache.close_ups.PREVIEW_SIDE", 48)
    solid = close_to()
    show_places(solid)
    settle()
    preview = len(solid.data.vertices)
    assert solids.is_close_up(solid.data)
    lit()
    rendered = len(solid.data.vertices)
    settle()
    assert len(solid.data.vertices) == rendered > 2 * preview
    bpy.context.scene.camera.location.z += 0.02
    settle()
    assert len(solid.data.vertices) < rendered / 2


def test_zoom_keys_a_flight_whose_frames_render_and_export(tmp_path):
    solid, scene = close_to(lens=50), bpy.context.scene
    scene.frame_start, scene.frame_end, end = 1, 12, scene.camera.matrix_world.copy()
    show_places(solid)
    last = lit()
    for _ in range(2):  # The second press finds the camera at the start, and must keep the end.
        operators.animate(kind="ZOOM")
    scene.frame_set(1)
    first = lit()[..., :3].sum(-1) > 0
    assert first[36, 64] > first[[0, -1]].any(), "The flight starts on the whole solid."
    scene.frame_set(12)
    assert_matches(lit(), last)
    operators.save_recipe(filepath=str(tmp_path / "a.json"))
    recipe = fractal_addon.load(tmp_path / "a.json")
    assert ((fractal_addon.bake(recipe, SIZE, "mask", 1 / 24, 1) > 0.5) == first).mean() > 0.97
    assert recipe.at(0.5).parameters["eye_place"] == pytest.approx(EYE, abs=1e-4)
    scene.frame_set(3)
    operators.remove_animation()
    scene.frame_set(5)
    assert np.allclose(scene.camera.matrix_world, end, atol=1e-5)
    scene.camera.keyframe_insert("location")
    with pytest.raises(RuntimeError, match="your own keys"):
        operators.animate(kind="ZOOM")


def test_a_bake_lines_up_with_the_render_of_a_stretched_and_mirrored_solid(tmp_path):
    solid, camera = close_to("toadstool", (2.5, -4, 2), (0.3, 0, 0), 35), bpy.context.scene.camera
    solid.scale.xz, camera.rotation_euler.y = (-solid.scale.x, solid.scale.z * 0.6), 0.3
    show_places(solid, 0)
    rendered = lit()[..., 0] > 0
    operators.bake_to_file(filepath=str(tmp_path / "a.npy"), width=SIZE[0], height=SIZE[1], map="depth")
    baked = np.load(tmp_path / "a.npy") > 0
    assert (baked & rendered).sum() > 0.8 * (baked | rendered).sum() > 100


def test_a_flight_stays_within_the_clipping_and_in_focus():
    close_to(lens=50)
    scene, lens = bpy.context.scene, bpy.context.scene.camera.data
    scene.frame_start, scene.frame_end, lens.clip_end, lens.dof.use_dof, lens.dof.focus_distance = 1, 5, 2, True, 0.5
    operators.animate(kind="ZOOM")
    scene.frame_set(1)
    assert 5 < lens.dof.focus_distance < lens.clip_end
    operators.remove_animation()
    assert lens.dof.focus_distance == pytest.approx(0.5, abs=1e-4)
