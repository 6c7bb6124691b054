"""Where Add Material puts its material, and what becomes of the one that was there."""

import bmesh
import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import generated, selected, texture_spaces, usage
from comparing import agreement, assert_matches
from mathutils import Matrix
from modelling import GREEN, RED, face_materials, is_all, reopen, twin_of

QUICK = "mandelbrot_classic"


def add(preset=QUICK):
    return stage.add(preset).owner.name


def edit(selections):
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_mode(type="FACE")
    bpy.ops.mesh.select_all(action="DESELECT")
    for obj, indices in selections.items():
        for index, face in enumerate(bmesh.from_edit_mesh(obj.data).faces):
            face.select = index in indices


def test_adding_destroys_no_material(tmp_path):
    card = bpy.context.object
    card.data.materials.append(bpy.data.materials.new("Julia Set"))
    twin = twin_of(card)
    names = [add(preset) for preset in ("julia", "starfield", QUICK)]
    assert_matches(stage.render("cycles"), stage.baked(QUICK))
    assert twin.active_material.name == "Julia Set"

    reopen(tmp_path, times=2)
    for name in (names[1], names[0], "Julia Set"):
        bpy.ops.fractal.restore_materials()
        assert face_materials(bpy.context.object) == [name]
    assert bpy.context.object.material_slots[0].link == "DATA"
    assert not bpy.ops.fractal.restore_materials.poll()
    reopen(tmp_path, times=2)
    assert {material.name for material in bpy.data.materials} == {"Julia Set", *names}


def test_two_slots_hold_two_fractals():
    card = modelling.halves()
    add()
    assert is_all(stage.render("cycles")[:, 64:], GREEN)
    card.active_material_index = 1
    add("julia_classic")
    assert [slot.link for slot in card.material_slots] == ["DATA", "DATA"]
    assert_matches(
        stage.render("cycles"), np.hstack([stage.baked(QUICK)[:, :64], stage.baked("julia_classic")[:, 64:]])
    )


def test_a_displaced_material_outlives_a_join(tmp_path):
    card = modelling.halves()
    add()
    bpy.ops.mesh.primitive_cube_add()
    card.select_set(True)
    bpy.ops.object.join()
    reopen(tmp_path, times=3)
    assert "red" in bpy.data.materials


def test_selected_objects_that_share_a_mesh_share_its_link():
    card = modelling.halves()
    twin = twin_of(card, selected=True)
    name = add()
    assert card.data.materials[0].name == name
    bpy.ops.fractal.restore_materials()
    twin.active_material_index = 1
    name = add()
    assert (face_materials(card), face_materials(twin)) == ([name, "green"], ["red", name])


def test_a_moved_slot_is_restored():
    card = modelling.halves()
    add()
    bpy.ops.object.material_slot_move(direction="DOWN")
    bpy.ops.fractal.restore_materials()
    assert face_materials(card) == ["red", "green"]


def test_materials_that_were_covered_are_uncovered():
    card = modelling.halves()
    fractal = stage.add(QUICK).owner
    bpy.ops.fractal.restore_materials()
    for slot in card.material_slots:
        slot.link = "OBJECT"
        slot.material = fractal
    bpy.ops.fractal.restore_materials()
    assert face_materials(card) == ["red", "green"]


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("restored_in", ["EDIT", "OBJECT"])
def test_edit_mode_covers_the_selected_faces(is_shared, restored_in, tmp_path):
    card = modelling.grid(4)
    for name, color in (("red", RED), ("green", GREEN)):
        card.data.materials.append(modelling.paint(name, color))
    card.data.polygons.foreach_set("material_index", [0, 0, 1, 1])
    before = face_materials(card)
    twin = twin_of(card) if is_shared else None
    edit({card: (1, 2)})
    name = add()
    assert face_materials(card) == ["red", name, name, "green"]
    assert face_materials(twin) == before if twin else len(card.material_slots) == 3
    bpy.ops.object.mode_set(mode="OBJECT")
    assert_matches(stage.render("cycles")[:, 32:96], stage.baked(QUICK)[:, 32:96])

    reopen(tmp_path)
    bpy.ops.object.mode_set(mode=restored_in)
    bpy.ops.fractal.restore_materials()
    assert face_materials(bpy.context.object) == before
    assert len(bpy.context.object.material_slots) == 2


def test_edit_mode_on_several_objects():
    card = modelling.grid()
    others = [twin_of(card, selected=True) for _ in range(2)]
    for other in others:
        other.data = card.data.copy()
    edit({card: (0,), others[0]: (1,)})
    add("julia_classic")
    name = add()
    assert (face_materials(card), face_materials(others[0])) == ([name, ""], ["", name])
    assert [len(obj.material_slots) for obj in (card, *others)] == [2, 2, 0]


def generate(kind):
    node = modelling.geometry_nodes(bpy.context.object)
    if kind in ("grid", "instances"):
        shape = node("MeshGrid", Size_X=2, Size_Y=2)
        return node, node("GeometryToInstance", shape) if kind == "instances" else shape
    source = bpy.data.objects.new("source", bpy.context.object.data.copy())
    source.data.materials.clear()
    if "painted" in kind:
        source.data.materials.append(modelling.paint("green", GREEN))
    return node, node("ObjectInfo", Object=source, As_Instance="instance" in kind)


def test_generated_geometry_follows_its_slot():
    node, shape = generate("grid")
    node("NodeGroupOutput", shape)
    add()
    generated.follow_slots()
    bpy.context.object.active_material = modelling.paint("green", GREEN)
    generated.follow_slots()
    assert is_all(stage.render("cycles"), GREEN)


@pytest.mark.parametrize("kind", ["grid", "instances", "object", "object instance", "painted object"])
def test_generated_geometry_shows_the_material(kind, tmp_path):
    node, shape = generate(kind)
    node("NodeGroupOutput", shape)
    before, count = stage.render("cycles"), len(bpy.data.node_groups["own"].nodes)
    add("julia_classic")
    first = stage.render("cycles")
    add()
    reopen(tmp_path)
    assert_matches(stage.render("cycles"), stage.baked(QUICK))
    assert len(bpy.context.object.modifiers) == 2
    assert len(bpy.data.node_groups["own"].nodes) == count
    bpy.ops.fractal.restore_materials()
    assert_matches(stage.render("cycles"), first)
    bpy.ops.fractal.restore_materials()
    assert np.array_equal(stage.render("cycles"), before)
    assert len(bpy.context.object.modifiers) == 1


@pytest.mark.parametrize("kind", ["grid", "instances", "object"])
def test_generated_parts_keep_the_materials_they_were_given(kind):
    node, shape = generate(kind)
    patch = node("Transform", node("MeshGrid", Size_X=1, Size_Y=1), Translation=(-0.5, 0.5, 0.1))
    node(
        "NodeGroupOutput", node("JoinGeometry", shape, node("SetMaterial", patch, Material=modelling.paint("red", RED)))
    )
    stage.set_option(stage.add(QUICK).stack.mapping, "coordinates", "object")
    picture = stage.render("cycles")
    assert is_all(picture[:64, :64], RED)
    assert_matches(picture[64:], stage.baked(QUICK)[64:])


def test_nodes_that_pass_the_mesh_on_need_no_modifier():
    card = modelling.halves()
    card.data.materials[1] = None
    node = modelling.geometry_nodes(card)
    node("NodeGroupOutput", node("NodeGroupInput"))
    add()
    assert len(card.modifiers) == 1


def add_curve(kind, size):
    if kind == "text":
        bpy.ops.object.text_add(radius=size)
        bpy.context.object.data.body, bpy.context.object.data.offset = "H", 0.1
    elif kind == "surface":
        bpy.ops.surface.primitive_nurbs_surface_surface_add(radius=size)
    elif kind == "metaball":
        bpy.ops.object.metaball_add(radius=size)
        bpy.context.object.data.resolution = bpy.context.object.data.render_resolution = size / 8
    else:
        bpy.ops.curve.primitive_bezier_circle_add(radius=size)
        curve = bpy.context.object.data
        if kind == "tube":
            curve.bevel_depth = size / 2
        else:
            curve.dimensions, curve.fill_mode = "2D", "BOTH"
    bpy.context.scene.camera.data.ortho_scale, bpy.context.scene.camera.location.z = 2 * size, 20


@pytest.mark.parametrize("size", [0.2, 3])
@pytest.mark.parametrize("kind", ["disc", "tube", "text", "surface", "metaball"])
def test_a_curve_shows_what_its_mesh_shows(kind, size):
    pictures = []
    for is_converted in (False, True):
        bpy.data.objects.remove(bpy.context.object)
        add_curve(kind, size)
        if is_converted:
            bpy.ops.object.convert(target="MESH")
            bpy.context.object.data.use_auto_texspace = True
        add()
        look = selected()
        stage.set_option(look.stack.mapping, "coordinates", "object")
        stage.set_option(look.pattern, "seamless", False)
        pictures.append(stage.render("cycles"))
    assert_matches(*pictures)


@pytest.mark.parametrize("coordinates", ["object", "UV"])
def test_a_filled_circle_shows_the_whole_picture(coordinates, engine):
    bpy.data.objects.remove(bpy.context.object)
    add_curve("disc", 0.3)
    stage.set_option(stage.add(QUICK).stack.mapping, "coordinates", coordinates)
    middle = np.s_[20:-20, 20:-20]
    assert min(agreement(stage.render(engine)[middle], stage.baked(QUICK)[middle])) > 0.95


def test_a_reshaped_curve_is_fitted_again_unless_the_user_has_set_it():
    bpy.data.objects.remove(bpy.context.object)
    add_curve("disc", 1)
    add()
    before, curve = stage.render("cycles"), bpy.context.object.data
    curve.transform(Matrix.Scale(3, 4))
    bpy.context.scene.camera.data.ortho_scale *= 3
    bpy.context.view_layer.update()
    texture_spaces.follow_edits()
    assert_matches(stage.render("cycles"), before)
    curve.texspace_size = 1, 2, 3
    texture_spaces.follow_edits()
    add()
    assert curve.texspace_size[:] == (1, 2, 3)


def override(kind, folder):
    overridden = modelling.linked_from_library(folder, kind).override_create()
    modelling.place(overridden if kind == "objects" else bpy.data.objects.new("own", overridden))


@pytest.mark.parametrize("kind", ["objects", "meshes"])
def test_an_override_with_no_slot_is_refused(kind, tmp_path):
    override(kind, tmp_path)
    with pytest.raises(RuntimeError, match="library override"):
        add()
    assert not bpy.data.materials


@pytest.mark.parametrize("kind", ["objects", "meshes"])
@pytest.mark.parametrize("is_textured", [False, True])
def test_a_material_on_an_override_lasts(kind, is_textured, tmp_path):
    modelling.halves().data.materials[0] = None
    override(kind, tmp_path)
    add()
    if is_textured:
        bpy.ops.fractal.bake_texture_set(width=128, height=128, samples=1)
    reopen(tmp_path, times=2)
    picture = stage.render("cycles")
    assert_matches(picture[:, :64], stage.baked(QUICK)[:, :64])
    assert is_all(picture[:, 64:], GREEN)
    assert bpy.context.object.active_material.name.endswith("Textures") == is_textured


def test_a_material_on_an_overrides_instances_lasts(tmp_path):
    bpy.context.object.data.materials.append(None)
    node, shape = generate("object instance")
    node("NodeGroupOutput", shape)
    override("objects", tmp_path)
    add("julia_classic")
    add()
    reopen(tmp_path, times=2)
    assert_matches(stage.render("cycles"), stage.baked(QUICK))


def test_restore_undoes_a_texture_set_in_every_slot():
    card = bpy.context.object
    stage.add("julia_classic")
    card.data.materials.append(card.active_material)
    live = card.active_material
    before = stage.render("cycles")
    bpy.ops.fractal.bake_texture_set(width=16, height=16)
    assert live not in [slot.material for slot in card.material_slots]
    bpy.ops.fractal.restore_materials()
    assert [slot.material for slot in card.material_slots] == [live, live]
    assert (stage.render("cycles") == before).all()


@pytest.mark.blender_4
def test_a_replaced_material_costs_a_render_nothing_and_can_be_restored(tmp_path):
    for preset in ("koi", "julia", "mandelbrot"):
        stage.add(preset)
    reopen(tmp_path)
    evaluated = bpy.context.evaluated_depsgraph_get().ids
    assert [each.name for each in evaluated if isinstance(each, bpy.types.Material)] == ["Mandelbrot Set"]
    assert [each.name for each in usage.owners_in(bpy.context.scene)] == ["Mandelbrot Set"]
    for name in ("Julia Set", "Koi"):
        bpy.ops.fractal.restore_materials()
        assert bpy.context.object.active_material.name == name
    bpy.ops.fractal.restore_materials()
    assert not bpy.data.texts
