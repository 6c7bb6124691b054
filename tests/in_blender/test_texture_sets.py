"""Texture Set renders as the live material did, whatever the mesh and the nodes, and changes nothing else."""

import pickle
import shutil

import bmesh
import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import (
    COLOR_SWITCH,
    Layer,
    add_node,
    compat,
    meshes,
    recipes,
    scratch,
    stills,
    texture_plans,
    texture_sets,
    uv_maps,
)
from comparing import display

from fractal_addon.baker import finish

SIZE = (64, 64)


def render():
    scene = bpy.context.scene
    scene.cycles.samples, scene.cycles.filter_width = 16, 1.5
    return display(stage.render("cycles", SIZE))


def error(picture, expected):
    return abs(picture - expected).mean() * 255


def add(coordinates="UV", style="emissive"):
    look = stage.add_picture("mandelbrot")
    if look.pattern.description.unrolled:  # Cycles compiles every step for each bake.
        look.pattern.set_unrolled(30)
    stage.set_values(look.pattern, iterations=30, offset=0.15, center=(-0.5, 0.3))
    stage.set_option(look.stack.mapping, "coordinates", coordinates)
    stage.set_option(look.stack.finish, "style", style)
    return look


def assert_bakes_alike(label, size=192, unlike=None):
    live = render()
    assert live.std((0, 1)).max() > 0.05
    assert unlike is None or error(live, unlike) > 5, "The change should show."
    assert bpy.ops.fractal.bake_texture_set(width=size, height=size, samples=2) == {"FINISHED"}
    assert not any(Layer.of(slot.material) for obj in bpy.context.selected_objects for slot in obj.material_slots)
    found = error(render(), live)
    print(f"measured texture set, {label}: mean error {found:.2f}/255")
    assert found < 2.5
    return live


def assert_exports_alike(live, folder):
    path = str(folder / "a.glb")
    bpy.ops.export_scene.gltf(filepath=path, use_selection=True, export_apply=True)
    bpy.data.batch_remove(bpy.context.selected_objects)
    bpy.ops.import_scene.gltf(filepath=path)
    assert error(render(), live) < 2.5


def node(look, kind, **inputs):
    added = look.tree.nodes.new(f"ShaderNode{kind}")
    for name, source in inputs.items():
        socket = added.inputs[int(name[1:]) if name[0] == "_" else name.replace("_", " ")]
        if isinstance(source, bpy.types.NodeSocket):
            look.tree.links.new(source, socket)
        else:
            socket.default_value = source
    return added


def invert(look, socket):
    look.tree.links.new(node(look, "Invert", Color=socket.links[0].from_socket).outputs[0], socket)


def show(look, shader, socket=0):
    look.tree.links.new(shader.outputs[0], look.tree.get_output_node("ALL").inputs[socket])


def color_of(look):
    return look.stack.finish.socket("color").links[0].from_socket


def own_mapping(look):
    turned = node(look, "Mapping", Vector=node(look, "TexCoord").outputs["Object"], Rotation=(0, 0, 1))
    look.tree.links.new(turned.outputs[0], look.pattern.socket("vector"))


def linked_socket(look):
    look.tree.links.new(node(look, "Math", _0=0.3, _1=0.2).outputs[0], look.pattern.socket("zoom"))


def painted_bake(look):
    bpy.ops.fractal.bake(width=32, height=32, samples=1)
    image = look.stack.baked_image()
    image.pixels = stage.pixels(image).ravel()


def own_shader(look):
    noise, mask = node(look, "TexNoise", Scale=2).outputs[0], look.pattern.output("mask")
    normal = node(look, "Bump", Height=noise, Distance=0.3).outputs[0]
    shader = node(look, "BsdfPrincipled", Base_Color=color_of(look), Roughness=noise, Metallic=mask, Normal=normal)
    show(look, shader)


def cut_out(look):
    clear, mask = node(look, "BsdfTransparent").outputs[0], node(look, "TexGradient").outputs[1]
    show(look, node(look, "MixShader", _0=mask, _1=clear, _2=look.stack.finish.output("shader")))


def added_paint(look):
    paint = node(look, "BsdfDiffuse", Color=(0.4, 0.1, 0, 1)).outputs[0]
    show(look, node(look, "AddShader", _0=paint, _1=look.stack.finish.output("shader")))


def random_tint(look):
    hue = node(look, "Math", _0=node(look, "ObjectInfo").outputs["Random"], _1=0.3).outputs[0]
    tinted = node(look, "HueSaturation", Hue=hue, Value=3, Color=color_of(look))
    show(look, tinted)


def edited_group(look):
    tree = look.stack.finish.node.node_tree
    glow = modelling.node_of(tree, "EMISSION")
    tree.links.remove(glow.inputs[1].links[0])
    glow.inputs[1].default_value = 0.3


CHANGES = {
    "invert after the switch": lambda look: invert(look, look.stack.finish.socket("color")),
    "invert before the switch": lambda look: invert(look, look.stack.node("color switch").inputs[COLOR_SWITCH.live]),
    "half a switch": lambda look: setattr(look.stack.node("color switch").inputs[0], "default_value", 0.5),
    **{
        change.__name__: change
        for change in (own_mapping, linked_socket, painted_bake, own_shader, cut_out, added_paint, random_tint)
    },
    "edited group": edited_group,
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_users_nodes_are_baked(change):
    stage.add_sun()
    look = add()
    before = render()
    CHANGES[change](look)
    assert_bakes_alike(change, unlike=before)


def test_a_deep_view_is_baked_through_the_users_nodes():
    look = add()
    look.pattern.set_values(center=(0, 1), zoom=8, iterations=100)
    finish(stills.bake(look, recipes.shape(look), [128]))
    invert(look, look.stack.finish.socket("color"))
    assert_bakes_alike("deep")


def bend(card):
    card.shape_key_add()
    key = card.shape_key_add()
    key.value = 1
    for point in key.data:
        point.co.x, point.co.z = point.co.x * abs(point.co.x), 0.4 * point.co.y**2


@pytest.mark.parametrize(
    ("coordinates", "style"), [("object", "emissive"), ("object", "inlay"), ("screen", "relief"), ("box", "decal")]
)
def test_a_deformed_mesh_is_baked_as_it_shows(coordinates, style):
    stage.add_sun((0.5, 0.3, 0))
    bpy.data.lights["sun"].energy = 4
    card = modelling.grid(8, 8)
    bpy.ops.object.shade_smooth()
    bend(card)
    card.modifiers.new("Twist", "SIMPLE_DEFORM")
    if coordinates == "screen":
        bpy.context.scene.camera.data.type, bpy.context.scene.camera.data.lens = "PERSP", 80
    add(coordinates, style)
    assert_bakes_alike(f"deformed, {coordinates}, {style}")


def test_a_shape_key_alone_is_followed():
    bend(modelling.grid(8, 8))
    add("object")
    assert_bakes_alike("shape key")


def test_bands_join_without_a_seam():
    bend(modelling.grid(8, 8))
    add("object")
    live = render()
    finish(texture_sets.texture_sets(bpy.context, (256, 160), 2, 16, is_interactive=True))
    baked = render()
    assert error(baked, live) < 2.5
    assert abs(baked - live).mean((1, 2)).max() < 6 / 255


def set_uvs(obj, change):
    for index, corner in enumerate(obj.data.uv_layers[0].uv):
        corner.vector = change(np.array(corner.vector), index // 4)


@pytest.mark.parametrize("by_cycles", [False, True])
@pytest.mark.parametrize("layout", ["udims", "across tiles"])
def test_every_tile_is_baked(layout, by_cycles, tmp_path):
    card = modelling.grid(2, 2)
    corners = np.array([(0, 0), (1, 0), (9, 3), (-1, 0)])
    set_uvs(card, (lambda uv, face: uv + corners[face]) if layout == "udims" else lambda uv, _: uv * 1.5 - 0.2)
    look = add("object")
    if by_cycles:
        invert(look, look.stack.finish.socket("color"))
    assert_exports_alike(assert_bakes_alike(f"{layout}, {by_cycles=}", size=160), tmp_path)


@pytest.mark.parametrize("by_cycles", [False, True])
def test_an_island_smaller_than_a_texel_is_baked(by_cycles):
    card = modelling.grid(2, 1)
    set_uvs(card, lambda uv, face: uv * 0.001 + (1.3, 0.4) if face else uv)
    look = add("object")
    stage.set_values(look.stack.mapping, tiling=(0.02, 0.02), offset=(0.9, 0.9))
    if by_cycles:
        invert(look, look.stack.finish.socket("color"))
    live = render()
    bpy.ops.fractal.bake_texture_set(width=32, height=32)
    assert card.active_material.node_tree.nodes.active.image.size[:] == (64, 32)
    assert live[:, 40:].mean() > 0.1
    assert error(render(), live) < 2.5


@pytest.mark.parametrize("by_cycles", [False, True])
@pytest.mark.parametrize(("tiling", "width"), [(1, 96), (0.75, 192)])
def test_uvs_past_the_square_take_one_tile_if_the_picture_repeats(tiling, width, by_cycles):
    card = bpy.context.object
    set_uvs(card, lambda uv, _: uv * 2)
    look = add()
    stage.set_values(look.stack.mapping, tiling=(tiling, tiling))
    if by_cycles:
        invert(look, look.stack.finish.socket("color"))
    assert_bakes_alike(f"tiling {tiling}, {by_cycles=}", size=96)
    assert card.active_material.node_tree.nodes.active.image.size[0] == width


def test_every_selected_object_and_slot_is_baked(tmp_path):
    card = modelling.halves()
    first = add("screen")
    card.active_material_index = 1
    second = add()
    invert(second, second.stack.finish.socket("color"))
    card.scale, card.location = (0.5, 0.5, 0.5), (-0.5, 0.5, 0)
    twin, bystander = modelling.twin_of(card, 0.5, selected=True), modelling.twin_of(card, 10)
    other = modelling.twin_of(card, -0.5, selected=True)
    other.location.y, other.data = -0.5, card.data.copy()
    bpy.context.view_layer.objects.active = bpy.context.scene.camera
    live = assert_bakes_alike("several objects", size=128)
    assert len({obj.material_slots[0].material for obj in (card, twin, other)}) == 3
    assert len({obj.material_slots[1].material for obj in (card, twin, other)}) == 1
    assert [slot.material for slot in bystander.material_slots] == [first.owner, second.owner]
    assert_exports_alike(live, tmp_path)


def test_a_generated_mesh_is_baked():
    modifier = modelling.geometry_nodes(bpy.context.object)
    modifier("NodeGroupOutput", modifier("SetMaterial", modifier("SubdivideMesh", modifier("NodeGroupInput"))))
    add("object")
    assert_bakes_alike("Geometry Nodes")


def test_a_plain_material_needs_no_cycles_and_can_go_to_a_worker():
    look = add("object", "relief")
    request = texture_plans.Request((8, 8), 1, 0, False)
    plan = texture_plans.plan(bpy.context, bpy.context.object, look.owner, request, uv_maps.Unwrapper())
    assert not plan.needs_cycles
    assert not plan.is_measured
    finish(pickle.loads(pickle.dumps(plan.bake_tile))((0, 0)))


def state():
    scene, kinds = bpy.context.scene, ("scenes", "objects", "meshes", "materials", "node_groups", "images", "actions")
    trees = [*bpy.data.node_groups, *(material.node_tree for material in bpy.data.materials)]
    return (
        [(each.name, each.users) for kind in (*kinds, "shape_keys") for each in getattr(bpy.data, kind)],
        [(len(tree.links), [(node.name, node.select) for node in tree.nodes]) for tree in trees],
        (scene.name, scene.render.engine, scene.cycles.samples, bpy.context.object, bpy.context.selected_objects),
        (len(bpy.context.object.modifiers), len(bpy.context.object.data.uv_layers)),
        [image.is_dirty for image in bpy.data.images],
    )


@pytest.mark.parametrize("has_uvs", [True, False])
def test_a_stopped_or_failed_bake_leaves_no_trace(has_uvs, monkeypatch):
    card = modelling.halves()
    if not has_uvs:
        card.data.uv_layers.remove(card.data.uv_layers[0])
        card.modifiers.new("Mirror", "MIRROR")
    own = card.data.materials[1].node_tree.nodes
    own.active = own.new("ShaderNodeTexImage")
    own.active.image = bpy.data.images.new("own", 8, 8)
    bend(card)
    look = add("object")
    look.pattern.socket("zoom").keyframe_insert("default_value")
    bpy.context.view_layer.update()  # This shows the new key in the Timeline.
    before = state()
    steps = texture_sets.texture_sets(bpy.context, (32, 32), 1, 0, is_interactive=True)
    for _ in range(3):
        next(steps)
        assert state() == before
    steps.close()
    assert state() == before

    monkeypatch.setattr(scratch, "_RENDER_SETTINGS", ("missing",))
    with pytest.raises(AttributeError):
        finish(texture_sets.texture_sets(bpy.context, (32, 32), 1, 0, is_interactive=True))
    assert state() == before


def test_one_unfit_object_is_named_before_any_is_baked():
    card = bpy.context.object
    add()
    toon = modelling.twin_of(card, selected=True)
    toon.name, toon.data = "Toon", card.data.copy()
    toon.active_material = card.active_material.copy()
    look = Layer.of(toon.active_material)
    show(look, node(look, "ShaderToRGB", Shader=look.stack.finish.output("shader")))
    with pytest.raises(RuntimeError, match=r"'Toon'.*Shader to RGB"):
        bpy.ops.fractal.bake_texture_set(width=16, height=16)
    assert not bpy.data.images


def send_and_reopen(kind, folder):
    """Exports the selection with its images, and imports it in its own place after the project's files are gone."""
    path = str(folder / "sent" / f"a.{kind}")
    (folder / "sent").mkdir()
    if kind == "obj":
        bpy.ops.wm.obj_export(filepath=path, path_mode="COPY")
    elif kind == "fbx":
        bpy.ops.export_scene.fbx(filepath=path, path_mode="COPY", object_types={"MESH"})
    else:
        bpy.ops.wm.usd_export(filepath=path, selected_objects_only=True)
    bpy.data.batch_remove([*bpy.context.selected_objects, *bpy.data.materials, *bpy.data.images])
    shutil.rmtree(folder / "fractal", ignore_errors=True)
    importers = {"obj": bpy.ops.wm.obj_import, "fbx": bpy.ops.import_scene.fbx, "usdc": bpy.ops.wm.usd_import}
    importers[kind](filepath=path)
    for image in bpy.data.images if kind == "obj" else ():  # OBJ cannot mark an image as data, so Blender reads sRGB.
        if image.filepath.endswith(("metallic.png", "roughness.png")):
            image.colorspace_settings.is_data = True


def render_input(name):
    """Shows one input of each Principled BSDF as light, since each format has its own idea of shading."""
    for tree in (material.node_tree for material in bpy.data.materials if material.node_tree):
        for shader in [each for each in tree.nodes if each.type == "BSDF_PRINCIPLED"]:
            socket = shader.inputs[name]
            source = socket.links[0].from_socket if socket.is_linked else socket.default_value
            tree.links.new(add_node(tree, "ShaderNodeEmission", source), tree.get_output_node("ALL").inputs[0])
    return render()


HAS_USD = pytest.mark.skipif(not bpy.app.build_options.usd, reason="this build of Blender has no USD")


@pytest.mark.parametrize("kind", ["obj", "fbx", pytest.param("usdc", marks=HAS_USD)])
def test_other_formats_get_the_maps_on_mirrored_uvs(kind, tmp_path):
    card = modelling.grid(4, 1)
    set_uvs(card, lambda uv, _: (abs(uv[0] * 2 - 1), uv[1]))
    add("object", "inlay")
    # The last face keeps a material of the user's, with an image on their own UVs.
    own = bpy.data.materials.new("Own")
    image = bpy.data.images.new("own", 8, 8)
    image.pixels = [value for y in range(8) for x in range(8) for value in (x / 7, y / 7, 0, 1)]
    image.filepath_raw = str(tmp_path / "own.png")
    image.save()
    tree = compat.node_tree(own)
    shader = modelling.node_of(tree, "BSDF_PRINCIPLED")
    tree.links.new(add_node(tree, "ShaderNodeTexImage", image=image), shader.inputs["Base Color"])
    card.data.materials.append(own)
    card.data.polygons[3].material_index = 1
    bpy.ops.fractal.bake_texture_set(width=64, height=64, samples=1)
    modelling.reopen(tmp_path)
    names = ("Base Color", "Metallic", "Roughness")
    expected = [render_input(name) for name in names]
    bpy.ops.wm.revert_mainfile()
    send_and_reopen(kind, tmp_path)
    for name, picture in zip(names, expected, strict=True):
        columns = slice(None if name == "Base Color" else 46)  # Formats convert a constant roughness as they like.
        assert picture[:, :46].std() > 0.02
        assert error(render_input(name)[:, columns], picture[:, columns]) < 1, name


@pytest.mark.parametrize("kind", ["obj", "fbx", pytest.param("usdc", marks=HAS_USD)])
def test_other_formats_get_a_decals_holes_from_an_unsaved_file(kind, tmp_path):
    bpy.context.scene.render.film_transparent = True
    add(style="decal")
    bpy.ops.fractal.bake_texture_set(width=64, height=64, samples=1)
    expected = stage.render("cycles", SIZE)[..., 3]
    send_and_reopen(kind, tmp_path)
    assert 0.1 < expected.mean() < 0.9
    assert abs(stage.render("cycles", SIZE)[..., 3] - expected).mean() < 0.03


def test_it_warns_of_nodes_that_change_with_the_view(capfd):
    look = add()
    bpy.ops.fractal.bake_texture_set(width=8, height=8, samples=1)
    assert "changes with the view" not in capfd.readouterr().out
    bpy.context.object.active_material = look.owner
    show(look, node(look, "Invert", _0=node(look, "NewGeometry").outputs["Backfacing"], Color=color_of(look)))
    bpy.ops.fractal.bake_texture_set(width=8, height=8, samples=1)
    assert "changes with the view" in capfd.readouterr().out


def test_ambient_occlusion_from_other_objects_is_baked():
    look, card = add(), bpy.context.object
    show(look, node(look, "AmbientOcclusion", Color=color_of(look)))
    for x, is_hidden in ((1.5, False), (-1.5, True)):
        bpy.ops.mesh.primitive_cube_add(location=(x * 4 / 3, 0, 0))
        bpy.context.object.hide_render = is_hidden
    bpy.context.object.select_set(False)
    card.select_set(True)
    bpy.context.view_layer.objects.active = card
    live = render()
    bpy.ops.fractal.bake_texture_set(width=128, height=128, samples=3)
    baked = render()
    for side in (np.s_[:, :8], np.s_[:, -8:]):
        assert baked[side].mean() == pytest.approx(live[side].mean(), rel=0.02)


def test_the_textures_move_with_the_projects_folder(tmp_path):
    add()
    live = assert_bakes_alike("moved project")
    (tmp_path / "here").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "here/scene.blend"))
    (tmp_path / "here").rename(tmp_path / "there")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "there/scene.blend"))
    assert all(image.filepath.startswith("//fractal") for image in bpy.data.images if image.source == "FILE")
    assert error(render(), live) < 2.5


def test_putting_our_uv_map_first_changes_nothing_of_the_users():
    card = modelling.grid(4, 4)
    set_uvs(card, lambda uv, _: (abs(uv[0] * 2 - 1), uv[1]))
    edited = bmesh.new()  # The UV Editor pins a corner in this way.
    edited.from_mesh(card.data)
    [*edited.faces][-1].loops[2][edited.loops.layers.uv[0]].pin_uv = True
    edited.to_mesh(card.data)
    waves = card.modifiers.new("Waves", "DISPLACE")
    waves.texture, waves.texture_coords = bpy.data.textures.new("Waves", "WOOD"), "UV"
    add("object")

    def users_own():
        layer = card.data.uv_layers["UVMap"]
        with meshes.evaluated(card, bpy.context) as mesh:
            shape = meshes.column(mesh.vertices, "co", 3).tolist()
        return [(each.uv[:], each.pin_uv) for each in layer.data], layer.active_render, shape

    before = users_own()
    assert sum(is_pinned for _, is_pinned in before[0]) == 1
    bpy.ops.fractal.bake_texture_set(width=16, height=16, samples=1)
    assert card.data.uv_layers.keys() == ["Fractal UV", "UVMap", "Fractal OBJ"]
    assert users_own() == before


def test_the_users_own_displacement_stays():
    stage.add_sun()
    modelling.grid(16, 16)
    look = add("UV", "lit")
    look.owner.displacement_method = "DISPLACEMENT"
    show(look, node(look, "Displacement", Height=node(look, "TexGradient").outputs[1], Scale=1.5), socket=2)
    bpy.context.scene.camera.data.type, bpy.context.scene.camera.data.lens = "PERSP", 60
    assert_bakes_alike("own displacement")


@pytest.mark.parametrize("kind", ["obj", "fbx", pytest.param("usdc", marks=HAS_USD)])
def test_other_formats_get_a_glow_on_several_tiles(kind, tmp_path):
    set_uvs(bpy.context.object, lambda uv, _: uv * (2, 1) - (1, 0))
    add("object")
    bpy.ops.fractal.bake_texture_set(width=64, height=64, samples=1)
    expected = render_input("Emission Color")
    tree = bpy.context.object.active_material.node_tree
    shader = modelling.node_of(tree, "BSDF_PRINCIPLED")
    tree.links.new(shader.outputs[0], tree.get_output_node("ALL").inputs[0])
    send_and_reopen(kind, tmp_path)
    assert error(render(), expected) < 2.5


def test_a_glow_leaves_a_half_clear_material_as_clear():
    bpy.context.scene.render.film_transparent = True
    look = add("UV", "lit")
    show(look, node(look, "BsdfPrincipled", Base_Color=(0.1, 0.3, 0.8, 1), Alpha=0.5))
    bpy.ops.fractal.add_layer(preset="julia", style="GLOW")
    glow = Layer.of(look.owner)
    stage.set_values(glow.pattern, iterations=10, mask_level=3)
    stage.shorten(glow.pattern)
    bpy.ops.fractal.bake_texture_set(width=32, height=32, samples=1)
    tree = bpy.context.object.active_material.node_tree
    alpha = modelling.node_of(tree, "BSDF_PRINCIPLED").inputs["Alpha"]
    assert (alpha.is_linked, alpha.default_value) == (False, 0.5)


LAYERS = {
    "worn band": [("lacquer", "INLAY", {"where": "band", "where_start": 0.3, "where_wear": 0.4})],
    "groove and glow": [("lacquer", "ENGRAVE", {}), ("julia", "GLOW", {"overlay.opacity": 0.5})],
    "paint on glass": [("porcelain", "PAINT", {"overlay.coat": 1, "mapping.coordinates": "cylinder"})],
}


@pytest.mark.parametrize("case", LAYERS)
def test_numpy_bakes_layers_on_a_plain_material_as_cycles_does(case, monkeypatch):
    def maps():
        request = texture_plans.Request((96, 96), 3, 2, False)
        plan = texture_plans.plan(bpy.context, ball, material, request, uv_maps.Unwrapper())
        return plan.needs_cycles, finish(plan.bake_tile((0, 0)))

    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_uv_sphere_add(rotation=(0.2, 0, 1))
    bpy.ops.object.shade_smooth()
    ball, material = bpy.context.object, bpy.data.materials.new("glaze")
    ball.data.materials.append(material)
    ball.scale.z = 1.3
    shader = modelling.node_of(compat.used_node_tree(material), "BSDF_PRINCIPLED")
    values = {"Base Color": (0.1, 0.3, 0.6, 1), "Roughness": 0.1, "Coat Weight": 0.5, "Sheen Weight": 0.3}
    for name, value in (values | ({"Transmission Weight": 1} if "glass" in case else {})).items():
        shader.inputs[name].default_value = value
    for preset, style, changes in LAYERS[case]:
        bpy.ops.fractal.add_layer(preset=preset, style=style)
        stage.type_values(changes | {"picture_size": 3})
        stage.shorten(Layer.of(material).pattern)
    needs_cycles, ours = maps()
    assert not needs_cycles
    monkeypatch.setattr(texture_plans, "_for_numpy", lambda *_: None)
    _, theirs = maps()
    assert ours.keys() == theirs.keys()
    assert theirs["color"].std((0, 1)).max() > 0.03
    # The two take different samples, so the difference is averaged over blocks of texels.
    blocks = {role: (ours[role] - theirs[role]).reshape(8, 12, 8, 12, -1).mean((1, 3)) for role in ours}
    errors = {role: round(float(abs(each).mean() * 255), 2) for role, each in blocks.items()}
    print(f"measured numpy against Cycles, {case}: {errors}")
    assert max(errors.values()) < 3


def test_margins_extend_the_islands():
    bpy.context.object.data.uv_layers[0].uv.foreach_set("vector", [0.25, 0.25, 0.75, 0.25, 0.75, 0.75, 0.25, 0.75])
    stage.set_option(stage.add("mandelbrot_classic").stack.mapping, "coordinates", "object")
    bpy.ops.fractal.bake_texture_set(width=64, height=64, samples=1, margin=5)
    color = stage.pixels(next(image for image in bpy.data.images if image.name.endswith("Emission")))[..., :3]
    island = display(stage.baked("mandelbrot_classic", (32, 32)))
    np.testing.assert_allclose(color[11:53, 11:53], np.pad(island, ((5, 5), (5, 5), (0, 0)), "edge"), atol=0.003)
