"""The glTF exporter on live and baked materials. Without our guards it never ends, and so these tests would not."""

import faulthandler
import json
import shutil
from urllib.parse import unquote

import bpy
import modelling
import pytest
import stage
from addon import MODULE, Layer, add_node, compat, meshes, recipes, selected, solids, stills
from projects import RELEASES

from fractal_addon.baker import finish
from fractal_addon.baker.mesh import texture_files


def is_guard(tree):
    return tree is not None and tree.get("fractal_key") == "glTF guard"


def export(folder, **options):
    for material in bpy.data.materials:
        material.fractal.width = material.fractal.height = 16
    faulthandler.dump_traceback_later(300, exit=True)
    try:
        assert bpy.ops.export_scene.gltf(filepath=str(folder / "a"), export_format="GLTF_SEPARATE", **options) == {
            "FINISHED"
        }
    finally:
        faulthandler.cancel_dump_traceback_later()
    return json.loads((folder / "a.gltf").read_text())


def wiring():
    return {
        tree.name: (
            [(node.name, tuple(node.location), getattr(node, "is_active_output", None)) for node in tree.nodes],
            sorted((link.from_node.name, link.to_node.name, link.to_socket.identifier) for link in tree.links),
        )
        for tree in bpy.data.node_groups
    }


@pytest.mark.parametrize(("preset", "style"), [("julia", "emissive"), ("newton", "inlay"), ("nebula", "decal")])
def test_a_live_material_exports_without_the_add_on(preset, style, tmp_path, monkeypatch):
    for name in ("glTF2_pre_export_callback", "glTF2_post_export_callback"):
        monkeypatch.delattr(f"{MODULE}.{name}")
    look = stage.add(preset)
    stage.set_option(look.stack.finish, "style", style)
    bpy.ops.fractal.add_world()
    assert [material["name"] for material in export(tmp_path)["materials"]] == [look.owner.name]


def test_a_deep_view_exports(tmp_path):
    look = stage.add("mandelbrot")
    look.pattern.set_values(center=(0, 1), zoom=8, iterations=100)
    finish(stills.bake(look, recipes.shape(look), [32]))
    assert look.pattern.description.is_baked
    assert export(tmp_path)["materials"]


def test_a_baked_material_exports_its_image(tmp_path):
    stage.add_picture("julia")
    bpy.ops.fractal.bake(width=32, height=32, samples=1, file_format="PNG8")
    assert "emissiveTexture" in export(tmp_path)["materials"][0]


def test_a_released_file_exports_and_stays_as_it_was(tmp_path):
    shutil.copytree(RELEASES / "0.1.0/blender-4.3", tmp_path / "project")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "project/scene.blend"))
    before = wiring()
    materials = export(tmp_path)["materials"]
    assert len(materials) == 12
    assert all("Texture" in json.dumps(material) for material in materials)
    assert wiring() == before


@pytest.mark.parametrize("is_shared", [False, True])
def test_apply_modifiers_keeps_the_textures(is_shared, tmp_path):
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    mesh = cube.data
    mesh.materials.append(modelling.paint("red", modelling.RED))
    if is_shared:
        modelling.twin_of(cube)
    cube.modifiers.new("Bevel", "BEVEL")
    stage.add_picture("julia")
    bpy.ops.fractal.bake_texture_set(width=32, height=32, samples=1)
    meshes = set(bpy.data.meshes)
    gltf = export(tmp_path, export_apply=True)
    shown = {
        node["name"]: gltf["materials"][gltf["meshes"][node["mesh"]]["primitives"][0]["material"]]
        for node in gltf["nodes"]
    }
    assert "emissiveTexture" in shown.pop(cube.name)
    assert [material["name"] for material in shown.values()] == ["red"] * is_shared
    assert (cube.data, set(bpy.data.meshes)) == (mesh, meshes)


def cube(preset="julia", **where):
    bpy.ops.mesh.primitive_cube_add(**where)
    stage.add_picture(preset)
    return bpy.context.object


def mesh_nodes(gltf):
    return sorted(node["name"] for node in gltf["nodes"] if "mesh" in node)


@pytest.mark.parametrize("options", [{}, {"export_apply": True}, {"use_active_scene": True}])
def test_a_child_is_written_once(options, tmp_path):
    card, child = bpy.context.object, cube()
    child.parent = card
    child.modifiers.new("Mirror", "MIRROR")
    assert mesh_nodes(export(tmp_path, **options)) == sorted([card.name, child.name])


@pytest.mark.parametrize("is_from_a_release", [False, True])
def test_the_hidden_original_under_a_copy_is_left_out(is_from_a_release, tmp_path):
    card = bpy.context.object
    bpy.ops.object.text_add()
    text = card.parent = bpy.context.object
    for frame in (0, 2):
        text.location.x = frame
        text.keyframe_insert("location", frame=frame)
    stage.add_picture("julia")
    bpy.ops.fractal.bake_texture_set(width=16, height=16, samples=1)
    copy = bpy.context.object
    if is_from_a_release:  # A file from a release has no mark on the original.
        text.id_properties_clear()
    else:
        copy.name = "Title"
    gltf = export(tmp_path)
    assert mesh_nodes(gltf) == sorted([card.name, copy.name])
    moved = [gltf["nodes"][channel["target"]["node"]] for each in gltf["animations"] for channel in each["channels"]]
    assert [gltf["nodes"][index]["name"] for node in moved for index in node.get("children", ())] == [card.name]
    text.hide_set(False)
    assert text.name in mesh_nodes(export(tmp_path))


def test_a_volume_is_left_out_with_a_warning(tmp_path, capfd):
    card = bpy.context.object
    bpy.ops.fractal.add_volume()
    volume = bpy.context.object
    gltf = export(tmp_path, export_apply=True, export_gn_mesh=True)
    assert mesh_nodes(gltf) == [card.name]
    assert f"'{volume.name}' is a volume" in "".join(capfd.readouterr())


def test_an_export_renames_nothing(tmp_path):
    for x in (2, 5):
        cube(location=(x, 0, 0)).modifiers.new("Mirror", "MIRROR")
        stage.set_option(selected().stack.mapping, "coordinates", "object")
    names = {obj: obj.name for obj in bpy.data.objects}
    assert {"Cube", "Cube.001"} < set(mesh_nodes(export(tmp_path, export_apply=True)))
    assert {obj: obj.name for obj in bpy.data.objects} == names


def test_the_pattern_is_baked_at_the_frame_on_screen(tmp_path):
    look, card = stage.add_picture("mandelbrot"), bpy.context.object
    for frame in (0, 20):
        look.pattern.socket("zoom").default_value = card.location.x = frame / 20
        look.pattern.socket("zoom").keyframe_insert("default_value", frame=frame)
        card.keyframe_insert("location", frame=frame)

    def exported(frame, **options):
        bpy.context.scene.frame_set(frame)
        gltf = export(tmp_path, export_animations=False, **options)
        assert bpy.context.scene.frame_current == frame
        return (tmp_path / unquote(gltf["images"][0]["uri"])).read_bytes(), gltf["nodes"][0].get("translation")

    image, place = exported(20)
    assert image == exported(20, export_current_frame=True)[0] != exported(0)[0]
    assert place is None, "Objects stay where the exporter puts them, which is at frame 0."


@pytest.mark.skipif(not solids.IS_LIVE, reason="without OpenVDB a solid has only its Render mesh")
def test_a_solid_is_exported_at_its_render_resolution(tmp_path, monkeypatch):
    bpy.data.objects.remove(bpy.context.object)
    monkeypatch.setattr(solids, "RESOLUTIONS", {"Viewport": 16, "Render": 40})
    bpy.ops.fractal.add_solid(preset="mandelbulb")
    with meshes.evaluated(bpy.context.object, bpy.context) as mesh:
        shown = len(mesh.vertices)
    gltf = export(tmp_path)
    assert gltf["accessors"][gltf["meshes"][0]["primitives"][0]["attributes"]["POSITION"]]["count"] > 4 * shown


def guard_names():
    """Returns them as the exporter of Blender 5.3 compares them: whole, and in lower case."""
    trees = {
        node.node_tree
        for tree in bpy.data.node_groups
        for node in tree.nodes
        if is_guard(getattr(node, "node_tree", None))
    }
    return [tree.name.lower() for tree in trees]


def test_the_guard_has_the_exporters_name_and_leaves_the_users_group_alone():
    stage.add("julia")
    assert guard_names() == ["gltf material output"]
    own = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")  # The importer makes this.
    stage.add("newton")
    assert (own.name, own.users, len(own.interface.items_tree)) == ("glTF Material Output", 0, 0)


def test_older_and_appended_guards_get_the_exporters_name_when_saved(tmp_path):
    name, library = stage.add("julia").owner.name, str(tmp_path / "library.blend")
    bpy.ops.wm.save_as_mainfile(filepath=library, copy=True)
    for _ in range(2):
        with bpy.data.libraries.load(library) as (_, wanted):
            wanted.materials = [name]
        wanted.materials[0].use_fake_user = True
    next(tree for tree in bpy.data.node_groups if is_guard(tree)).name = "glTF Material Output (Fractal)"
    modelling.reopen(tmp_path)
    assert guard_names() == ["gltf material output"] * 3


def game_material():
    """Makes a cut-out of tinted glass, with an image in its colour, alpha, occlusion and coat normal."""
    material = bpy.data.materials.new("Own")
    bpy.context.object.data.materials.append(material)
    tree = compat.node_tree(material)
    shader, output = (modelling.node_of(tree, kind) for kind in ("BSDF_PRINCIPLED", "OUTPUT_MATERIAL"))
    image = bpy.data.images.new("own", 32, 32, alpha=True)
    image.pixels = [value for y in range(32) for x in range(32) for value in (x / 31, 0.5, 0.2, y / 31)]
    image.pack()
    color = add_node(tree, "ShaderNodeTexImage", image=image)
    clip = add_node(tree, "ShaderNodeMath", color.node.outputs[1], 0.3, operation="GREATER_THAN")
    settings = bpy.data.node_groups.new("glTF Material Output", "ShaderNodeTree")
    for name in ("Occlusion", "Thickness"):
        settings.interface.new_socket(name, socket_type="NodeSocketFloat")
    extras = tree.nodes.new("ShaderNodeGroup")
    extras.node_tree = settings
    for source, socket in (
        (color, shader.inputs["Base Color"]),
        (clip, shader.inputs["Alpha"]),
        (add_node(tree, "ShaderNodeNormalMap", None, color), shader.inputs["Coat Normal"]),
        (add_node(tree, "ShaderNodeSeparateColor", color), extras.inputs[0]),
        (add_node(tree, "ShaderNodeVolumeAbsorption", (1, 0.2, 0.1)), output.inputs[1]),
    ):
        tree.links.new(source, socket)
    for socket in (extras.inputs[1], shader.inputs["Transmission Weight"], shader.inputs["Coat Weight"]):
        socket.default_value = 1
    return material


def add_layer(style):
    bpy.ops.fractal.add_layer(preset="julia", style=style)
    look = selected()
    stage.set_values(look.pattern, iterations=10, mask_level=3)
    stage.shorten(look.pattern)


@pytest.mark.parametrize("style", ["INLAY", "GLOW"])
def test_a_layer_leaves_the_rest_of_the_users_material(style, tmp_path):
    def settings():
        (found,) = export(tmp_path)["materials"]
        extensions = found["extensions"]
        has_coat_normal = "clearcoatNormalTexture" in extensions["KHR_materials_clearcoat"]
        return found["alphaMode"], "occlusionTexture" in found, extensions.get("KHR_materials_volume"), has_coat_normal

    game_material()
    own = settings()
    assert own[0] == "MASK"
    assert all(own)
    add_layer(style)
    assert settings() == own
    assert export(tmp_path)["materials"][0]["alphaCutoff"] == pytest.approx(0.3)
    bpy.ops.fractal.bake_texture_set(width=16, height=16, samples=1)
    assert settings() == own


def test_a_glow_leaves_the_users_own_colour_image(tmp_path):
    image = next(node.image for node in game_material().node_tree.nodes if node.type == "TEX_IMAGE")
    add_layer("GLOW")
    gltf = export(tmp_path)
    (found,) = gltf["materials"]
    source = gltf["textures"][found["pbrMetallicRoughness"]["baseColorTexture"]["index"]]["source"]
    assert (tmp_path / unquote(gltf["images"][source]["uri"])).read_bytes() == image.packed_file.data
    assert "emissiveTexture" in found


def test_a_textured_material_keeps_only_the_keys_of_what_it_keeps():
    own = game_material()
    shader = modelling.node_of(own.node_tree, "BSDF_PRINCIPLED")
    for name in ("IOR", "Emission Strength"):
        shader.inputs[name].keyframe_insert("default_value")
    add_layer("GLOW")
    bpy.ops.fractal.bake_texture_set(width=16, height=16, samples=1)
    tree = bpy.context.object.active_material.node_tree
    assert [curve.data_path for curve in compat.curves(tree)] == [shader.inputs["IOR"].path_from_id("default_value")]
    assert not tree.animation_data.drivers
    assert len(compat.curves(own.node_tree)) == 2


@pytest.mark.parametrize("is_plain", [True, False], ids=["numpy", "cycles"])
def test_an_export_bakes_again_only_what_has_changed(is_plain, tmp_path, monkeypatch):
    def bakes():
        before = len(baked)
        export(tmp_path)
        return len(baked) > before

    baked, write, card = [], texture_files.writing, bpy.context.object
    monkeypatch.setattr(texture_files, "writing", lambda *given: baked.append(1) or write(*given))
    card.data.materials.append(material := bpy.data.materials.new(tmp_path.name))
    tree, image = compat.used_node_tree(material), bpy.data.images.new("paint", 4, 4)
    shader = modelling.node_of(tree, "BSDF_PRINCIPLED")
    if not is_plain:
        curved = add_node(tree, "ShaderNodeRGBCurve", None, add_node(tree, "ShaderNodeTexImage", image=image))
        tree.links.new(curved, shader.inputs["Base Color"])
    bpy.ops.fractal.add_layer(preset="julia_classic", style="PAINT")
    stage.set_option(Layer.of(material).stack.mapping, "coordinates", "box")
    stage.shorten(Layer.of(material).pattern)
    assert bakes()
    first = {each.name: each.read_bytes() for each in tmp_path.iterdir()}
    assert not bakes()
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == first
    card.location.x, shader.location.x = 3, 50
    assert not bakes()
    edits = [
        lambda: bpy.ops.fractal.set_value(name="zoom", value="0.2"),
        lambda: setattr(shader.inputs["Roughness"], "default_value", 0.1),
        lambda: setattr(card.data.vertices[0].co, "x", -2),
        lambda: setattr(card.data.uv_layers[0].uv[0].vector, "x", 0.2),
    ]
    edits += (
        []
        if is_plain
        else [
            lambda: setattr(curved.node.mapping.curves[0].points[1], "location", (1, 0.1)),
            lambda: setattr(image, "generated_color", (1, 0, 0, 1)),
            lambda: setattr(image, "pixels", [1] * 64),
        ]
    )
    for edit in edits:
        edit()
        card.data.update()
        assert bakes()
