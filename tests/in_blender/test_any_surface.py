"""Texture Set and glTF on everyday objects, with layers, lone nodes, and every mapping and finish."""

import json
import shutil
import sys

import bpy
import modelling
import numpy as np
import pytest
import showroom
import stage
from addon import Layer, compat, selected, texture_sets
from comparing import display
from mathutils import Vector
from projects import RELEASES

import fractal_addon

# It has no detail that a small texture would lose.
BOLD = fractal_addon.load("mandelbrot", iterations=8, mask_level=3, density=1, relief=0.05, speed=0)
BOLD = BOLD.replace(palette=[[0, "#f03010"], [0.5, "#20e0a0"], [1, "#f03010"]], inside_color="#3040ff")
MOST_ERROR = 3
FINENESS = 2 if stage.FULL else 1  # The harder cases need it.
operators = bpy.ops.fractal


def full_only(*values):
    return pytest.param(*values, marks=pytest.mark.skipif(not stage.FULL, reason="only in a full run"))


@pytest.fixture
def bold(saved):
    scene = bpy.context.scene
    scene.cycles.samples, scene.cycles.filter_width, scene.cycles.max_bounces = 16 * FINENESS**2, 1.5, 0
    scene.render.film_transparent = True
    stage.add_sun((0.7, 0.3, 0))
    return saved(BOLD)


def staged(make):
    """Makes an object in place of the card, and looks at it from above its corner."""
    bpy.data.objects.remove(bpy.context.object)
    obj, camera, away = make(), bpy.context.scene.camera, Vector((0.5, -1, 0.6))
    bpy.context.view_layer.update()
    camera.location = sum((obj.matrix_world @ Vector(corner) for corner in obj.bound_box), Vector()) / 8 + away * 5
    camera.rotation_euler, camera.data.ortho_scale = away.to_track_quat("Z", "Y").to_euler(), 3
    return obj


def render():
    for material in bpy.data.materials:
        material.cycles.emission_sampling = "NONE"  # Every sample then goes to the sun.
    return stage.render("cycles", (48, 48))


def error(picture, expected):
    on_mesh = (picture[..., 3] > 0.5) | (expected[..., 3] > 0.5)
    return abs(display(picture) - display(expected))[on_mesh].mean() * 255


def assert_alike(live, label):
    found = error(render(), live)
    print(f"measured {label}: mean error {found:.2f}/255")
    assert found < MOST_ERROR


def assert_bakes_alike(label, side=192):
    live = render()
    assert display(live)[live[..., 3] > 0.9].std(0).max() > 0.05
    side *= FINENESS
    assert operators.bake_texture_set(width=side, height=side, samples=2) == {"FINISHED"}
    assert not texture_sets.sources(bpy.context)
    assert_alike(live, f"texture set, {label}")
    return live


def glaze(obj, **values):
    material = bpy.data.materials.new("Glaze")
    shader = modelling.node_of(compat.node_tree(material), "BSDF_PRINCIPLED")
    for name, value in {"Base_Color": (0.02, 0.05, 0.4, 1), "Coat_Weight": 1, "Coat_Roughness": 0.3, **values}.items():
        shader.inputs[name.replace("_", " ")].default_value = value
    obj.data.materials.append(material)
    return shader


def texture(shader):
    """Gives the shader an image of the user's, on their own UVs."""
    tree = shader.id_data
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new("own", 2, 2)
    node.image.pixels = [0.9, 0.1, 0.1, 1, 0.1, 0.9, 0.1, 1, 0.1, 0.1, 0.9, 1, 0.9, 0.9, 0.9, 1]
    node.image.pack()
    tree.links.new(node.outputs[0], shader.inputs["Base Color"])


def add(preset, style="relief", **finish):
    look = stage.add(preset)
    stage.set_option(look.stack.finish, "style", style)
    stage.set_values(look.stack.finish, **finish)
    return look


def uvs_of(mesh):
    return {layer.name: ([each.vector[:] for each in layer.uv], layer.active_render) for layer in mesh.uv_layers}


@pytest.mark.parametrize("make", showroom.OBJECTS)
def test_each_object_bakes(make, bold):
    obj = staged(make)
    add(bold, roughness=0.6)
    assert_bakes_alike(make.__name__, 384 if make is showroom.suzanne else 256)
    assert (bpy.context.object != obj) == obj.hide_render == obj.hide_get() == (obj.type != "MESH")


@pytest.mark.parametrize("make", [each if each is showroom.text else full_only(each) for each in showroom.OBJECTS])
def test_layers_on_the_users_textures_bake(make, bold):
    obj = staged(make)
    texture(glaze(obj))
    for style in ("ENGRAVE", "PAINT", "GLOW"):
        operators.add_layer(preset=bold, style=style)
        look = Layer.of(obj.active_material)
        stage.set_values(look.pattern, zoom=0.2 * len(Layer.all_in(look.owner)) - 0.2)
        stage.set_values(look.stack.finish, strength=0.3, opacity=1, roughness=0.6)
    assert_bakes_alike(f"layers on {make.__name__}")


@pytest.mark.parametrize("style", ["GLOW", full_only("INLAY")])
def test_a_layer_on_a_decal_bakes(style, bold):
    add(bold, "decal")
    operators.add_layer(preset=bold, style=style)
    stage.set_values(selected().pattern, zoom=-0.3, center=(0.6, 0.6))
    live = assert_bakes_alike(f"{style} on a decal", 96)
    assert render()[0, 0, 3] == live[0, 0, 3] == 0


def test_a_lone_node_in_a_group_bakes(bold):
    shader = glaze(bpy.context.object)
    operators.add_node(preset=bold)
    tree, group = shader.id_data, bpy.data.node_groups.new("own", "ShaderNodeTree")
    inner, holder = group.nodes.new("ShaderNodeGroup"), tree.nodes.active
    inner.node_tree = holder.node_tree
    for own, theirs in zip(inner.inputs, holder.inputs, strict=True):
        own.default_value = theirs.default_value
    end = group.nodes.new("NodeGroupOutput")
    holder = tree.nodes.new("ShaderNodeGroup")
    holder.node_tree = group
    for index, (name, kind, reader) in enumerate((("Color", "Color", "Base Color"), ("Normal", "Vector", "Normal"))):
        group.interface.new_socket(name, in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
        group.links.new(inner.outputs[name], end.inputs[index])
        tree.links.new(holder.outputs[index], shader.inputs[reader])
    for corner in bpy.context.object.data.uv_layers[0].uv:
        corner.vector.x *= 1.5  # It carries on past the first tile.
    assert_bakes_alike("lone node", 96)


@pytest.mark.parametrize("by_cycles", [False, True])
def test_cards_that_share_a_material_keep_their_shapes(by_cycles, bold):
    card = bpy.context.object
    look = add(bold, "lit")
    if by_cycles:
        operators.add_layer(preset=bold, style="GLOW")
    assert look.stack.mapping.value("fit")
    card.scale, card.location = (0.5, 0.5, 1), (-0.5, 0.5, 0)
    square, wide = (modelling.twin_of(card, x, selected=True) for x in (0.5, 0))
    wide.scale.x, wide.location.y = 1, -0.5
    assert_bakes_alike(f"cards, {by_cycles=}", 96)
    assert card.active_material == square.active_material != wide.active_material


@pytest.mark.parametrize("by_cycles", [False, full_only(True)])
def test_a_projector_bakes(by_cycles, bold):
    obj = staged(showroom.sphere)
    if by_cycles:
        glaze(obj)
        operators.add_layer(preset=bold)
    look = Layer.of(obj.active_material) or add(bold, "lit")
    stage.set_option(look.stack.mapping, "coordinates", "projector")
    obj.children[0].location.x += 0.2
    assert_bakes_alike(f"projector, {by_cycles=}")


def fine_grid():
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=48, y_subdivisions=48)
    bpy.ops.object.shade_smooth()
    return bpy.context.object


@pytest.mark.parametrize("by_cycles", [False, full_only(True)])
def test_displacement_stays(by_cycles, bold):
    staged(fine_grid)
    look = add(bold, "lit", displacement=0.4, roughness=0.8)
    flat = render()
    stage.set_option(look.stack.finish, "displace", True)
    if by_cycles:
        operators.add_layer(preset=bold)
    assert error(assert_bakes_alike(f"displacement, {by_cycles=}"), flat) > 2 * MOST_ERROR


def test_displacement_stays_after_apply_scale(bold):
    grid = staged(fine_grid)
    stage.set_option(add(bold, "lit", displacement=0.1, roughness=0.8).stack.finish, "displace", True)
    grid.scale.z = 4
    bpy.context.view_layer.update()
    bpy.ops.object.transform_apply(location=False, rotation=False)
    assert_bakes_alike("displacement after Apply Scale")


@pytest.mark.parametrize("fault", ["overlapping", "missing in Edit Mode", *map(full_only, ("missing", "no area"))])
def test_unfit_uvs_are_left_alone(fault, bold):
    cube = staged(showroom.cube)
    layers = cube.data.uv_layers
    if "missing" in fault:
        layers.remove(layers[0])
    else:
        layers[0].uv.foreach_set("vector", [0, 0, 1, 0, 1, 1, 0, 1] * 6 if fault == "overlapping" else [0] * 48)
    before, look = uvs_of(cube.data), add(bold)
    stage.set_option(look.stack.mapping, "coordinates", "object" if fault == "overlapping" else "UV")
    bpy.ops.object.mode_set(mode="EDIT" if "Edit" in fault else "OBJECT")
    live = assert_bakes_alike(f"UVs {fault}")
    bpy.ops.object.mode_set(mode="OBJECT")
    after = uvs_of(cube.data)
    assert before.items() <= after.items()
    assert "Fractal UV" in after
    cube.active_material = look.owner
    assert error(render(), live) < 0.1
    operators.bake_texture_set(width=8, height=8)
    assert uvs_of(cube.data) == after


@pytest.mark.parametrize("modifiers", [full_only(("MIRROR", "ARRAY")), ("MIRROR", "SUBSURF", "SIMPLE_DEFORM")])
def test_modifiers_that_use_uvs_twice_get_a_copy(modifiers, bold):
    cube = staged(showroom.cube)
    for vertex in cube.data.vertices:
        vertex.co = vertex.co * 0.3 + Vector((0.35, 0, 0))
    for kind in modifiers:
        cube.modifiers.new(kind, kind).show_expanded = False
    if "SUBSURF" in modifiers:
        cube.modifiers["SUBSURF"].render_levels = 1
    before, look = uvs_of(cube.data), add(bold, roughness=0.6)
    stage.set_option(look.stack.mapping, "coordinates", "object")
    assert_bakes_alike(", ".join(modifiers))
    assert (bpy.context.object.name, cube.hide_render) == ("Cube Textured", True)
    assert (uvs_of(cube.data), cube.active_material, len(cube.modifiers)) == (before, look.owner, len(modifiers))


def test_the_groups_of_a_released_file_bake(tmp_path):
    shutil.copytree(RELEASES / "0.1.0/blender-4.3", tmp_path / "project")
    with bpy.data.libraries.load(str(tmp_path / "project/scene.blend")) as (found, wanted):
        wanted.materials = found.materials
    bpy.context.object.update_tag()
    bpy.context.view_layer.update()
    look = next(look for look in map(Layer.of, wanted.materials) if look and not look.stack.shows_baked)
    assert "fit" not in look.stack.mapping.inputs
    bpy.context.scene.cycles.samples, bpy.context.scene.cycles.filter_width = 16, 1.5
    bpy.context.object.data.materials.append(look.owner)
    assert_bakes_alike("released file", 256)


def state():
    kinds = "scenes", "objects", "meshes", "curves", "materials", "node_groups", "images", "actions", "shape_keys"
    return (
        [(each.name, each.users, each.use_fake_user) for kind in kinds for each in getattr(bpy.data, kind)],
        [(obj.data, obj.select_get(), obj.active_material, len(obj.modifiers)) for obj in bpy.context.scene.objects],
        [uvs_of(mesh) for mesh in bpy.data.meshes],
    )


def export(folder, side=192, **options):
    for material in bpy.data.materials:
        material.fractal.width = material.fractal.height = side
    before = state()
    path = folder / "a.gltf"
    assert bpy.ops.export_scene.gltf(filepath=str(path), export_format="GLTF_SEPARATE", **options) == {"FINISHED"}
    assert state() == before
    return json.loads(path.read_text())


def assert_exports_alike(folder, label, side=192):
    obj, live = bpy.context.object, render()
    gltf = export(folder, side * FINENESS, use_selection=True, export_apply=True)
    names = [each["name"] for kind in ("nodes", "meshes", "materials") for each in gltf[kind]]
    assert names == [obj.name, obj.data.name, obj.active_material.name]
    bpy.data.objects.remove(obj)
    bpy.ops.import_scene.gltf(filepath=str(folder / "a.gltf"))
    assert_alike(live, f"live glTF, {label}")
    return gltf["materials"][0]


@pytest.mark.parametrize("make", [each if each is showroom.vase else full_only(each) for each in showroom.OBJECTS])
def test_an_inlay_on_a_glaze_goes_through_gltf(make, bold, tmp_path):
    obj = staged(make)
    glaze(obj)
    plain = render()
    operators.add_layer(preset=bold, style="INLAY")
    stage.set_values(Layer.of(obj.active_material).stack.finish, metal_roughness=0.6)
    assert error(render(), plain) > 3 * MOST_ERROR
    material = assert_exports_alike(tmp_path, f"inlay on {make.__name__}")
    assert "clearcoatTexture" in material["extensions"]["KHR_materials_clearcoat"]


@pytest.mark.parametrize("make", [showroom.curve, full_only(showroom.text)])
def test_coat_and_sheen_go_through_gltf(make, bold, tmp_path):
    staged(make)
    add(bold, "lit", coat=0.5, sheen=0.25)
    extensions = assert_exports_alike(tmp_path, make.__name__, 256)["extensions"]
    assert extensions["KHR_materials_clearcoat"]["clearcoatFactor"] == 0.5
    assert extensions["KHR_materials_sheen"]["sheenColorFactor"] == [0.25] * 3


@pytest.mark.parametrize("applies", [False, True])
def test_gltf_keeps_children_keys_shapes_and_rigs(applies, bold, tmp_path):
    card = bpy.context.object
    card.data.uv_layers.remove(card.data.uv_layers[0])
    add(bold)
    card.shape_key_add()
    key = card.shape_key_add(name="Bent")
    card.vertex_groups.new(name="Bone").add(range(4), 1, "REPLACE")
    bpy.ops.object.armature_add()
    card.parent = card.modifiers.new("Rig", "ARMATURE").object = bpy.context.object
    text = showroom.text()
    text.data.materials.append(card.active_material)
    bpy.context.scene.camera.parent = text
    for frame in (0, 2):
        key.value = text.location.x = frame / 2
        key.keyframe_insert("value", frame=frame)
        text.keyframe_insert("location", frame=frame)
    bpy.context.view_layer.update()  # The text gets its own fit here, and not during the export.
    gltf = export(tmp_path, 16, export_cameras=True, export_apply=applies)
    nodes = {node["name"]: node for node in gltf["nodes"]}
    assert "skin" in nodes[card.name]
    assert [gltf["nodes"][index]["name"] for index in nodes[text.name]["children"]] == ["Camera"]
    targets = [channel["target"] for animation in gltf["animations"] for channel in animation["channels"]]
    moved = {(gltf["nodes"][each["node"]]["name"], each["path"]) for each in targets}
    assert moved >= {(card.name, "weights"), (text.name, "translation")}
    assert all("normalTexture" in material for material in gltf["materials"])


def test_gltf_textures_a_collections_instances_once(bold, tmp_path):
    cube = staged(showroom.cube)
    add(bold).owner["price"] = 3
    kit = bpy.data.collections.new("Kit")
    for obj in (cube, modelling.twin_of(cube)):
        obj.users_collection[0].objects.unlink(obj)
        kit.objects.link(obj)
    bpy.ops.object.collection_instance_add(collection=kit.name)
    bpy.ops.curve.primitive_bezier_curve_add()  # It has no faces.
    bpy.context.object.data.materials.append(cube.active_material)
    (material,) = export(tmp_path, 16, export_extras=True, export_apply=True)["materials"]
    assert "normalTexture" in material
    assert material["extras"]["price"] == 3


def test_gltf_bakes_only_what_it_exports(bold, tmp_path, monkeypatch):
    card, planned = bpy.context.object, []
    add(bold)
    hidden = modelling.twin_of(card)
    hidden.hide_render = True
    hidden.hide_set(True)
    monkeypatch.setattr(
        texture_sets.TextureSetBake, "plan", lambda self, context, obj, request: planned.append(obj.name)
    )
    for options, expected in (
        ({}, {card.name, hidden.name}),
        *(({f"use_{name}": True}, {card.name}) for name in ("selection", "visible", "renderable")),
        ({"export_materials": "NONE"}, set()),
        ({"export_image_format": "NONE"}, set()),
    ):
        planned.clear()
        export(tmp_path, **options)
        assert set(planned) == expected


def test_gltf_goes_on_without_what_it_cannot_bake(bold, tmp_path, capfd):
    card = modelling.halves()
    good = add(bold)
    card.active_material_index = 1
    bad = add(bold)
    toon = bad.tree.nodes.new("ShaderNodeShaderToRGB")
    bad.tree.links.new(bad.stack.finish.output("shader"), toon.inputs[0])
    bad.tree.links.new(toon.outputs[0], bad.tree.get_output_node("ALL").inputs[0])
    found = {each["name"]: "normalTexture" in each for each in export(tmp_path, 16)["materials"]}
    assert found == {good.owner.name: True, bad.owner.name: False}
    assert f"Cannot bake '{bad.owner.name}' on '{card.name}'. Shader to RGB" in "".join(capfd.readouterr())


def test_a_failed_export_leaves_nothing(bold, tmp_path, monkeypatch):
    staged(showroom.text)
    look = add(bold)
    look.owner.fractal.width = look.owner.fractal.height = 16
    before = state()
    exporter = next(each for name, each in sys.modules.items() if "gltf2" in name and hasattr(each, "__export"))
    monkeypatch.setattr(exporter, "__export", lambda settings: np.empty(-1))
    with pytest.raises(RuntimeError, match="negative dimensions"):
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"))
    assert state()[1] == before[1]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    assert state() == before
