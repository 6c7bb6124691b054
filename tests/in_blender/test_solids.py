"""Live solids, solid textures, and patterns in Geometry Nodes."""

import json

import bmesh
import bpy
import logos
import numpy as np
import pytest
import stage
from addon import GroupNode, Layer, add_node, compat, generated, meshes, solids
from comparing import assert_differs, assert_matches, display
from mathutils.bvhtree import BVHTree

import fractal_addon
from fractal_addon import load
from fractal_addon.backends.arrays import Program
from fractal_addon.patterns.solid.shape import Shape
from fractal_addon.recipes.picture import Picture

SIDE = 32
SHAPES = [name for name, recipe in fractal_addon.presets().items() if recipe.definition.parts_of(Shape)]
SHAPES = SHAPES if stage.FULL else [name for name in SHAPES if load(name).pattern != "hybrid" or name == "reef"]
needs_volumes = pytest.mark.skipif(not solids.IS_LIVE, reason="this build has no OpenVDB")


@pytest.fixture(autouse=True)
def coarse(monkeypatch):
    monkeypatch.setitem(solids.RESOLUTIONS, "Viewport", SIDE)
    monkeypatch.setitem(solids.RESOLUTIONS, "Render", SIDE if not solids.IS_LIVE else 2 * SIDE)


def add_solid(preset="mandelbulb"):
    assert bpy.ops.fractal.add_solid(preset=preset) == {"FINISHED"}
    return bpy.context.object, Layer.of(bpy.context.object.active_material)


def points_of(obj):
    with meshes.evaluated(obj, bpy.context) as mesh:
        return meshes.column(mesh.vertices, "co", 3)


def assert_has_shape(obj, recipe, side=SIDE):
    """Nine in ten of each mesh's vertices are within half a cell of the other."""
    expected = fractal_addon.mesh(recipe, side)
    for points, surface in (
        (points_of(obj), BVHTree.FromPolygons(expected.points.tolist(), expected.triangles.tolist())),
        (expected.points, BVHTree.FromObject(obj, bpy.context.evaluated_depsgraph_get())),
    ):
        gaps = [surface.find_nearest(point.tolist())[3] for point in points[:: len(points) // 300 + 1]]
        assert np.quantile(gaps, 0.9) < np.ptp(expected.points, axis=0).max() / side / 2


def on_the_card(recipe, scale=1.0, height=0.0, size=stage.SIZE, map="color"):
    x, y = np.meshgrid((np.arange(size) + 0.5) * 2 / size - 1, 1 - (np.arange(size) + 0.5) * 2 / size)
    picture, place = (
        Picture(recipe, map, "solid"),
        np.stack([x.ravel() * scale, y.ravel() * scale, x.ravel() * 0 + height]),
    )
    found = Program.of(picture.outputs, ["direction"]).evaluate(
        picture.graph_inputs() | {"direction": place, "facing": (0, 0, 1), "time": 0}
    )
    return np.atleast_2d(found["color"]).T.reshape(size, size, -1)


@pytest.mark.parametrize("preset", SHAPES)
def test_a_solid_has_the_shape_that_numpy_gives(preset):
    obj, look = add_solid(preset)
    assert_has_shape(obj, load(preset))
    assert meshes.shown_materials(obj, bpy.context) == {look.owner}
    assert 1.5 < max(obj.dimensions) < 3.3
    shell = bmesh.new()
    shell.from_object(obj, bpy.context.evaluated_depsgraph_get())
    assert shell.calc_volume(signed=True) > 0
    assert not any(edge.is_boundary for edge in shell.edges)


@pytest.mark.parametrize("preset", SHAPES if stage.FULL else ["mandelbulb"])
def test_its_material_has_numpys_colours(preset, engine):
    """On a card that cuts through it. A material with fine normals holds six loops, so it is the one to try."""
    card, (obj, look) = bpy.context.object, add_solid(preset)
    look.pattern.set_values(crevices=0)
    emission = add_node(look.tree, "ShaderNodeEmission", look.color)
    look.tree.links.new(
        add_node(look.tree, "ShaderNodeMixShader", 1e-4, emission, look.stack.finish.output("shader")),
        look.tree.get_output_node("ALL").inputs[0],
    )
    obj.hide_render = True
    card.data.materials.append(look.owner)
    look.stack.mapping.set_values(block_offset=(0, 0, 0.3))
    assert_matches(stage.render(engine), on_the_card(load(preset), height=0.3), f"{preset} in {engine}")


def test_the_light_shows_detail_that_the_mesh_lacks(engine):
    bpy.data.objects.remove(bpy.context.object)
    obj, look = add_solid()
    obj.scale, modifier = (0.85,) * 3, obj.modifiers[0]
    compat.set_modifier_input(modifier, modifier.node_group.interface.items_tree["Follow Camera"].identifier, False)
    stage.add_sun((0.5, 0.4, 0))
    bpy.context.scene.eevee.use_shadows = False
    look.pattern.set_values(density=0, offset=0.45, crevices=0)
    pictures = []
    for detail in (0, 1):
        look.pattern.set_values(fine_detail=detail)
        pictures.append(display(stage.render(engine))[32:96, 32:96, 1])
    coarse, fine = (abs(np.diff(each)).mean() for each in pictures)
    assert fine > 1.3 * coarse > 0.005
    assert pictures[1].mean() == pytest.approx(pictures[0].mean(), 0.2), "The normals lean the wrong way."
    assert np.corrcoef(*(each.reshape(16, 4, 16, 4).mean((1, 3)).ravel() for each in pictures))[0, 1] > 0.7


def test_sliders_options_and_presets_change_the_shape():
    obj, look = add_solid()
    look.pattern.socket("power").default_value = 4
    bpy.ops.fractal.refresh()
    assert_has_shape(obj, load("mandelbulb", power=4))
    look.pattern.set_values(box_center=(0.5, 0, 0), box_size=(1, 2, 1.5))
    stage.set_option(look.pattern, "crop", "box")
    bpy.ops.fractal.refresh()
    assert_has_shape(obj, load("mandelbulb", power=4, crop="box", box_center=(0.5, 0, 0), box_size=(1, 2, 1.5)))
    assert look.pattern.own_socket("power").default_value == 4
    bpy.ops.fractal.swap_preset(preset="citadel")
    assert_has_shape(obj, load("citadel"))
    assert max(obj.dimensions) == pytest.approx(2.56, 0.05), "It should fill the room of the box before it."
    with pytest.raises(RuntimeError, match="has no shape"):
        bpy.ops.fractal.swap_preset(preset="julia")
    bpy.ops.fractal.swap_back()
    assert_has_shape(obj, load("mandelbulb", power=4, crop="box", box_center=(0.5, 0, 0), box_size=(1, 2, 1.5)))
    bpy.ops.fractal.randomize(seed=3)
    assert_has_shape(obj, bpy.types.FRACTAL_OT_refresh.selected_alone(bpy.context))


@needs_volumes
def test_keys_move_the_shape_and_its_colours_and_are_saved(saved, tmp_path):
    recipe = load("juliabulb").animate(constant=[(0, (0.9, 0, 0.3)), (2, (0.3, 0.8, 0.1))], offset=[(0, 0), (2, 1)])
    obj, look = add_solid(saved(recipe))
    stage.set_option(look.pattern, "coloring", "planes")
    stage.set_option(look.pattern, "crop", "ball")
    bpy.context.scene.frame_set(24)
    assert_has_shape(obj, recipe.replace(crop="ball").at(1))
    assert look.pattern.own_socket("constant").default_value[:] == pytest.approx((0.6, 0.4, 0.2))
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "again.json"))
    assert load(tmp_path / "again.json").animation == recipe.animation
    assert not load(tmp_path / "again.json").mapping


@needs_volumes
def test_the_render_is_finer_and_colours_never_make_the_mesh_again():
    obj, look = add_solid()
    bpy.context.view_layer.update()
    remade, counts = [], []

    def note(scene, graph):
        remade.extend(each for each in graph.updates if each.id.original == obj and each.is_updated_geometry)

    def count(scene, graph):
        counts.append(len(obj.evaluated_get(graph).data.vertices))

    bpy.app.handlers.depsgraph_update_post.append(note)
    bpy.app.handlers.frame_change_post.append(note)
    look.pattern.socket("offset").default_value = 0.3
    bpy.context.view_layer.update()
    bpy.context.scene.frame_set(7)
    assert not remade
    look.pattern.socket("power").default_value = 7
    bpy.context.view_layer.update()
    assert remade
    bpy.app.handlers.frame_change_post.append(count)
    stage.render("cycles", (8, 8))
    assert max(counts) > 3.5 * len(points_of(obj))


@pytest.mark.skipif(solids.IS_LIVE, reason="this build has OpenVDB")
def test_a_mesh_that_the_user_has_edited_is_left_alone():
    obj, look = add_solid()
    obj.data.vertices[0].co.x += 0.1
    before = points_of(obj)
    look.pattern.set_values(power=4)
    bpy.ops.fractal.refresh()
    assert np.array_equal(points_of(obj), before)


@pytest.mark.parametrize("copied", ["material", "nodes"])
def test_a_duplicate_can_go_its_own_way(copied):
    first, _ = add_solid()
    bpy.ops.object.duplicate()
    second = bpy.context.object
    if copied == "material":
        second.active_material = second.active_material.copy()
    else:
        second.modifiers[0].node_group = second.modifiers[0].node_group.copy()
    bpy.ops.fractal.swap_preset(preset="menger")
    assert_has_shape(second, load("menger"))
    assert_has_shape(first, load("mandelbulb"))
    assert [solids.layer_of(each).pattern.kind_name for each in (first, second)] == ["mandelbulb", "menger"]


def test_make_mesh_and_export(tmp_path):
    solid, look = add_solid("quaternion")
    solid.location.x = 2
    bpy.ops.fractal.export_mesh(filepath=str(tmp_path / "a.stl"), resolution=48)
    fractal_addon.mesh_to_file(load("quaternion"), tmp_path / "b.stl", 48)
    assert (tmp_path / "a.stl").stat().st_size == pytest.approx((tmp_path / "b.stl").stat().st_size, 0.01)
    with pytest.raises(RuntimeError, match="from 4 to"):
        bpy.ops.fractal.make_mesh(resolution=50_000)
    assert bpy.ops.fractal.make_mesh(resolution=48, printable=True) == {"FINISHED"}
    made, expected = bpy.context.object, fractal_addon.mesh(load("quaternion"), 48, printable=True)
    assert (solid.hide_render, made.hide_render, made.location.x, len(made.modifiers)) == (True, False, 2, 0)
    assert not made.data.validate()
    colors = meshes.column(made.data.color_attributes.active_color.data, "color", 4)[:, :3]
    assert np.allclose(colors.mean(0), expected.colors.mean(0), atol=0.01)
    look.pattern.set_values(cut=0.4)
    bpy.context.view_layer.update()
    assert Layer.of(made.active_material).pattern.value("cut") == 0
    assert_has_shape(made, load("quaternion"), 48)


def test_a_solid_keeps_its_shape_under_another_material():
    solid, look = add_solid("quaternion")
    marble = stage.add("marble").owner
    assert meshes.shown_materials(solid, bpy.context) == {marble}
    look.pattern.set_values(cut=0.3)
    bpy.ops.fractal.make_mesh(resolution=40)
    assert_has_shape(bpy.context.object, load("quaternion", cut=0.3), 40)
    assert meshes.shown_materials(bpy.context.object, bpy.context) == {marble}


def test_gltf_gets_the_present_shape_with_vertex_colours(tmp_path):
    bpy.data.objects.remove(bpy.context.object)
    obj, look = add_solid()
    look.pattern.set_values(power=3)
    bpy.ops.fractal.refresh()
    before, count = len(bpy.data.materials), len(points_of(obj))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a"), export_format="GLTF_SEPARATE")
    found = json.loads((tmp_path / "a.gltf").read_text())
    attributes, (material,) = found["meshes"][0]["primitives"][0]["attributes"], found["materials"]
    assert found["accessors"][attributes["COLOR_0"]]["count"] == pytest.approx(
        4 * count if solids.IS_LIVE else count, 0.02
    )
    assert (material["name"], material["pbrMetallicRoughness"]["roughnessFactor"]) == (
        "Mandelbulb",
        pytest.approx(0.38),
    )
    assert len(bpy.data.materials) == before
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.gltf"))
    colors = meshes.column(bpy.context.object.data.color_attributes[0].data, "color", 4)[:, :3]
    assert np.allclose(colors.mean(0), fractal_addon.mesh(load("mandelbulb", power=3), SIDE).colors.mean(0), atol=0.05)


def test_a_texture_is_cut_from_one_block_and_follows_a_deformed_mesh(engine):
    card = bpy.context.object
    card.data.uv_layers.remove(card.data.uv_layers[0])
    look = stage.add_picture("marble")
    look.stack.mapping.set_values(block_size=0.5, block_offset=(0, 0, 0.7))
    card.shape_key_add()
    for vertex in (key := card.shape_key_add()).data:
        vertex.co.z += 1.5
    key.value = 1
    assert_matches(stage.render(engine), on_the_card(load("marble"), 2, 0.7))


def test_browsing_changes_the_mapping_between_flat_and_solid():
    look = stage.add("julia")
    before = stage.render("cycles")
    bpy.ops.fractal.swap_preset(preset="stone")
    stage.set_option(look.stack.finish, "style", "emissive")
    assert look.space == "solid"
    assert_matches(stage.render("cycles"), stage.baked("stone"))
    assert not bpy.ops.fractal.bake.poll()
    with pytest.raises(RuntimeError, match="cannot fill a solid"):
        bpy.ops.fractal.stack_layer(preset="julia")
    bpy.ops.fractal.swap_preset(preset="julia")
    assert_matches(stage.render("cycles"), before)
    bpy.ops.mesh.primitive_plane_add(location=(0, 0, 1))
    stage.add("filigree")
    bpy.ops.fractal.swap_preset(preset="julia")
    assert_matches(stage.render("cycles"), before)


def test_a_layer_goes_through_texture_set():
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_uv_sphere_add()
    material = bpy.data.materials.new("Own")
    bpy.context.object.data.materials.append(material)
    stage.add_sun((0.3, 0, 0))
    plain = stage.render("cycles")
    bpy.ops.fractal.add_layer(preset="marble", style="PAINT")
    Layer.of(material).pattern.set_values(vein_width=0.05, vein_color="#c02010")
    bpy.context.scene.cycles.samples, bpy.context.scene.cycles.filter_width = 8, 1.5
    live = stage.render("cycles", (64, 64))
    assert bpy.ops.fractal.bake_texture_set(width=256, height=256, samples=1) == {"FINISHED"}
    assert bpy.context.object.active_material != material
    assert abs(display(stage.render("cycles", (64, 64))) - display(live)).mean() < 0.012
    assert_differs(live, plain[::2, ::2])


def test_a_textures_relief_leans_the_way_that_its_height_falls(engine):
    """On a card that is turned, so that the object's axes are not the world's."""
    card, look = bpy.context.object, stage.add("filigree")
    card.rotation_euler.z = np.pi / 2
    stage.set_option(look.stack.finish, "style", "relief")
    look.pattern.set_values(
        vein_width=0.08, iterations=1, seed=2, density=0, offset=0.3, vein_color=(0.2, 0.2, 0.2), relief=0
    )
    look.stack.finish.set_values(roughness=1, coat=0)
    stage.add_sun((0, 0.9, 0))  # from +X
    flat = stage.render(engine)[..., 2]
    look.pattern.set_values(relief=0.5)
    height = np.rot90(on_the_card(load("filigree", vein_width=0.08, iterations=1, seed=2), map="height")[..., 0])
    assert np.corrcoef((stage.render(engine)[..., 2] / flat).ravel(), -np.gradient(height, axis=1).ravel())[0, 1] > 0.8


def field_on_a_grid(preset, output, side=65):
    tree, _, end = generated.new_group("Own")
    bpy.context.object.modifiers.new("Own", "NODES").node_group = tree
    assert bpy.ops.fractal.add_field(preset=preset) == {"FINISHED"}
    group = GroupNode(tree.nodes.active)
    grid = add_node(tree, "GeometryNodeMeshGrid", 2 - 2 / side, 2 - 2 / side, side, side)
    stored = add_node(
        tree, "GeometryNodeStoreNamedAttribute", grid, None, "found", group.output(output), data_type="FLOAT_VECTOR"
    )
    tree.links.new(stored, end.inputs[0])

    def read():
        with meshes.evaluated(bpy.context.object, bpy.context) as mesh:
            return np.rot90(meshes.column(mesh.attributes["found"].data, "vector", 3).reshape(side, side, 3))

    return group, read


@pytest.mark.parametrize("preset", ["julia", "burning_ship", "nebula", "marble", "julia_classic"])
def test_a_field_is_the_picture(preset):
    _, read = field_on_a_grid(preset, "color")
    assert_matches(read(), stage.baked(preset, (65, 65)), f"{preset} in Geometry Nodes")


def test_a_fields_height_follows_its_options_up_to_the_most_iterations():
    group, read = field_on_a_grid("mandelbrot", "height")
    stage.set_option(group, "formula", "z^3 + c")
    stage.set_values(group, iterations=1_000_000)
    expected = fractal_addon.bake(load("mandelbrot", formula="z^3 + c", iterations=1000), (65, 65), "height", samples=1)
    assert np.isclose(read()[..., 0], expected, atol=0.01).mean() > 0.99


def test_a_field_holds_a_trap_image_and_a_shapes_distance(saved):
    _, read = field_on_a_grid(saved(recipe := load("julia", trap_image=logos.LOGO, iterations=30)), "color")
    assert_matches(read(), stage.baked(recipe, (65, 65)))
    _, read = field_on_a_grid("menger", "distance")
    assert read()[32, 32, 0] == pytest.approx(2**0.5 / 3, 0.01)


def test_copies_that_differ_in_a_modifiers_input_stop_a_render_until_each_has_its_material(capsys):
    def set_input(obj, value):
        holder, path = compat.modifier_input(obj.modifiers[0], socket.identifier)
        setattr(holder, path, value) if path == "value" else holder.__setitem__(socket.identifier, value)
        obj.update_tag()

    first, look = add_solid()
    tree = first.modifiers[0].node_group
    socket = tree.interface.new_socket("Fat", socket_type="NodeSocketFloat")
    source = next(node for node in tree.nodes if node.type == "GROUP_INPUT").outputs["Fat"]
    tree.links.new(source, look.pattern.socket("thickness"))
    set_input(first, 0.01)
    bpy.ops.object.duplicate()
    second = bpy.context.object
    stage.render("cycles", (8, 8))
    set_input(second, 0.03)
    with pytest.raises(RuntimeError):
        stage.render("cycles", (8, 8))
    assert "differ in 'Fat'" in capsys.readouterr().err
    second.active_material = second.active_material.copy()
    bpy.ops.fractal.refresh()
    stage.render("cycles", (8, 8))
    shown = [Layer.of(obj.active_material).pattern.own_socket("thickness").default_value for obj in (first, second)]
    assert shown == pytest.approx([0.01, 0.03])


def test_make_mesh_keeps_the_users_nodes_and_the_solid_stays_hidden():
    solid, _ = add_solid()
    tree = solid.modifiers[0].node_group
    output = next(node for node in tree.nodes if node.type == "GROUP_OUTPUT").inputs[0]
    squashed = add_node(tree, "GeometryNodeTransform", output.links[0].from_socket)
    squashed.node.inputs["Scale"].default_value = 1, 1, 0.4
    tree.links.new(squashed, output)
    solid.keyframe_insert("hide_render", frame=1)
    size = np.ptp(points_of(solid), axis=0)
    bpy.ops.fractal.make_mesh(resolution=SIDE)
    made = bpy.context.object
    bpy.context.scene.frame_set(3)
    assert np.ptp(points_of(made), axis=0) == pytest.approx(size, rel=0.05)
    assert meshes.shown_materials(made, bpy.context) == {made.active_material}
    assert (solid.hide_render, made.hide_render, solids.modifier_of(made)) == (True, False, None)
    assert not any(curve.mute for curve in compat.curves(made))


def test_keys_in_place_of_the_materials_driver_are_not_driven_again():
    _, look = add_solid()
    thickness = look.pattern.own_socket("thickness")
    thickness.driver_remove("default_value")
    thickness.default_value = 0.125
    thickness.keyframe_insert("default_value")
    stage.render("cycles", (8, 8))
    bpy.context.scene.frame_set(2)
    assert look.pattern.own_socket("thickness").default_value == 0.125
