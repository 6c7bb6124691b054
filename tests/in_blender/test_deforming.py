"""A picture stays on its object's skin through a pose, and when its transform is applied."""

import math
import re

import bpy
import modelling
import numpy as np
import pytest
import showroom
import stage
from addon import Layer, meshes
from comparing import assert_differs, assert_matches, display
from mathutils import Matrix

from fractal_addon import load

SIZE = (64, 64)
CALM = load("julia", c=(-0.12, 0.75), iterations=12, density=2, inside_color="#3060a0", speed=0)
MOTION = Matrix.Translation((0.4, -0.3, 0.2)) @ Matrix.Rotation(0.9, 4, (1, 2, 3))
operators = bpy.ops.fractal


def shown(engine="cycles"):
    return stage.render(engine, SIZE)


def monkey():
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_monkey_add(rotation=(-1.2, 0.4, 0))
    bpy.ops.object.transform_apply(rotation=True)
    bpy.ops.object.shade_smooth()
    bpy.context.scene.camera.data.ortho_scale = 3
    return bpy.context.object


def mapped(saved, coordinates):
    """Its sides do not blend, since one sample of a blend is noise."""
    look = stage.add(saved(CALM))
    stage.set_option(look.stack.mapping, "coordinates", coordinates)
    stage.set_values(look.stack.mapping, blend=0)
    return look


def add_bulb(saved):
    operators.add_solid(preset=saved(load("mandelbulb", iterations=3, **{"finish.style": "emissive"})))
    stage.set_resolution(48)


def rig(body):
    """Returns a function that moves the whole skin by one bone."""
    bpy.ops.object.armature_add()
    armature = bpy.context.object
    body.vertex_groups.new(name="Bone").add(range(len(body.data.vertices)), 1, "REPLACE")
    body.modifiers.new("Rig", "ARMATURE").object = armature
    showroom.select(body)

    def pose():
        armature.pose.bones[0].matrix = MOTION @ armature.pose.bones[0].matrix

    return pose


def shape_key(body):
    body.shape_key_add()
    key = body.shape_key_add()
    key.value = 0
    for point in key.data:
        point.co = MOTION @ point.co
    return lambda: setattr(key, "value", 1)


def lattice(body):
    cage = bpy.data.objects.new("Cage", bpy.data.lattices.new("Cage"))
    bpy.context.scene.collection.objects.link(cage)
    cage.scale = 4, 4, 4
    cage.data.interpolation_type_u = cage.data.interpolation_type_v = cage.data.interpolation_type_w = "KEY_LINEAR"
    body.modifiers.new("Cage", "LATTICE").object = cage

    def pose():
        for point in cage.data.points:
            point.co_deform = MOTION @ (point.co * 4) / 4

    return pose


def posed_and_followed(pose):
    """The camera moves with the skin, so that a picture that stays on the skin does not change."""
    pose()
    camera = bpy.context.scene.camera
    camera.matrix_world = MOTION @ camera.matrix_world


@pytest.mark.parametrize("deformer", [rig, shape_key, lattice], ids=lambda each: each.__name__)
@pytest.mark.parametrize("coordinates", ["box", "object", "cylinder", "projector", "sphere", "UV"])
def test_every_mapping_stays_on_the_skin(coordinates, deformer, saved):
    body = monkey()
    body.data.uv_layers.remove(body.data.uv_layers[0])
    mapped(saved, coordinates)
    plain = shown()
    pose = deformer(body)  # It comes after the material, as in an artist's work.
    assert_matches(shown(), plain)
    posed_and_followed(pose)
    assert_matches(shown(), plain)


@pytest.mark.parametrize("coordinates", ["box", "projector"])
def test_a_layer_stays_on_a_subdivided_rig_that_is_saved_and_reopened(coordinates, saved, engine, tmp_path):
    body = monkey()
    body.data.materials.append(modelling.paint("red", modelling.RED))
    pose = rig(body)
    body.modifiers.new("Smooth", "SUBSURF")
    operators.add_layer(preset=saved(CALM), style="GLOW")
    look = Layer.of(body.active_material)
    stage.set_option(look.stack.mapping, "coordinates", coordinates)
    stage.set_values(look.stack.mapping, blend=0)
    for empty in body.children:
        empty.rotation_euler, empty.scale = (0.3, 0.2, 0.5), (1, 0.7, 2)
    rest = shown()
    posed_and_followed(pose)
    modelling.reopen(tmp_path)
    assert_matches(shown(engine), rest)
    stage.set_values(Layer.of(bpy.data.materials["red"]).stack.mapping, pinned=False)
    assert_differs(shown(), rest)


def test_the_rest_normals_follow_an_edit_and_go_with_the_layer(saved):
    body = monkey()
    names = set(body.data.attributes.keys())
    pose = rig(body)
    operators.add_layer(preset=saved(CALM), style="GLOW")
    stage.set_values(Layer.of(body.active_material).stack.mapping, blend=0)
    body.data.transform(Matrix.Rotation(1, 4, "Y"))
    body.data.update()
    posed_and_followed(pose)
    posed = shown()
    body.modifiers.clear()
    bpy.context.scene.camera.matrix_world = MOTION.inverted() @ bpy.context.scene.camera.matrix_world
    assert_matches(posed, shown())
    assert set(body.data.attributes.keys()) == names


@pytest.mark.blender_4
@pytest.mark.parametrize("coordinates", ["UV", "object", "box", "cylinder", "curve", "projector", "sphere"])
def test_relief_fits_the_stack_of_cycles_under_every_mapping(coordinates):
    """Bump makes four more copies of the mapping, and a shader that overflows the stack is black."""
    stage.add_sun()
    stage.set_option(stage.add("copper_relief").stack.mapping, "coordinates", coordinates)
    assert stage.render("cycles", (16, 16))[..., :3].mean() > 0.02


def applied(obj, scale):
    """Returns pictures from before and after Apply Scale."""
    obj.scale = np.multiply(obj.scale, scale)
    before = shown()
    bpy.ops.object.transform_apply(location=False, rotation=False)
    assert obj.scale[:] == (1, 1, 1)
    return before, shown()


@pytest.mark.parametrize("scale", [(0.6,) * 3, (0.9, 0.5, 1.4), (-0.8, 0.8, 0.8)], ids=str)
@pytest.mark.parametrize("coordinates", ["box", "object", "cylinder", "projector", "sphere", "marble"])
def test_apply_scale_changes_no_picture(coordinates, scale, saved):
    body = monkey()
    if coordinates == "marble":
        stage.add_picture("marble")
    else:
        mapped(saved, coordinates)
    assert_matches(*applied(body, scale))


@pytest.mark.parametrize("coordinates", ["box", "object", "cylinder", "projector", "sphere", "marble"])
def test_applying_all_transforms_and_setting_the_origin_change_no_picture(coordinates, saved):
    body = monkey()
    stage.add_picture("marble") if coordinates == "marble" else mapped(saved, coordinates)
    body.location, body.scale = (0.2, -0.1, 0.3), (0.9, 0.7, 0.8)
    body.rotation_euler = (0.3, 0.2, 0.7) if coordinates in ("box", "projector") else (math.pi / 2, 0, math.pi)
    before = shown()
    bpy.ops.object.transform_apply()
    assert body.matrix_world == Matrix.Identity(4)
    assert_matches(shown(), before)
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    assert_matches(shown(), before)


@pytest.mark.parametrize("parent", ["empty", "armature", "solid"])
def test_applying_a_parent_and_its_child_together_changes_no_picture(parent, saved):
    body = monkey()
    mapped(saved, "box")
    if parent == "armature":
        rig(body)
        holder = body.modifiers["Rig"].object
    else:
        bpy.ops.object.empty_add() if parent == "empty" else add_bulb(saved)
        holder = bpy.context.object
    body.parent, body.location.z, holder.scale, holder.rotation_euler.z = holder, 2, (0.6, 0.6, 0.6), 0.4
    before = shown()
    bpy.ops.object.select_all(action="SELECT")
    bpy.context.scene.camera.select_set(False)
    bpy.ops.object.transform_apply()
    assert_matches(shown(), before)


def test_apply_scale_twice_under_a_shape_key_then_fit_and_reopen(saved, engine, tmp_path):
    body = monkey()
    body.scale = 2, 2, 2
    look = mapped(saved, "box")
    shape_key(body)
    applied(body, 1)
    before, _ = applied(body, 0.45)
    tiling = look.stack.mapping.value("tiling")
    operators.fit_mapping()
    assert look.stack.mapping.value("tiling") == pytest.approx(tiling, rel=0.01)
    stage.set_values(look.stack.mapping, tiling=tiling)
    modelling.reopen(tmp_path)
    assert_matches(shown(engine), before)


def test_clear_scale_and_modelling_are_not_taken_for_apply_scale(saved):
    body = monkey()
    mapped(saved, "box")
    plain = shown()
    body.scale = 0.5, 0.5, 0.5
    bpy.context.view_layer.update()
    body.data.update()
    bpy.ops.object.scale_clear()
    assert_matches(shown(), plain)
    body.data.vertices.add(1)
    body.data.vertices[-1].co = 0, 0, -9
    body.data.update()
    assert_matches(shown(), plain)


def test_apply_scale_keeps_a_texture_set(saved):
    body = monkey()
    mapped(saved, "box")
    before, _ = applied(body, (0.9, 0.5, 0.7))
    operators.bake_texture_set(width=512, height=512, samples=1)
    assert np.mean(abs(display(shown()) - display(before)).max(-1) < 0.1) > 0.97


def test_apply_scale_keeps_a_displacement(saved):
    card = modelling.grid(48, 48)
    stage.add(saved(CALM.replace(**{"finish.displace": True, "finish.displacement": 0.4})))
    card.rotation_euler.x = -1.1
    assert_matches(*applied(card, 0.7))


@pytest.mark.parametrize("kind", ["text", "curve", "node"])
def test_apply_scale_keeps_text_a_curve_and_a_lone_node(kind, saved):
    if kind == "node":
        tree = (material := modelling.paint("own", modelling.RED)).node_tree
        monkey().data.materials.append(material)
        operators.add_node(preset="marble")
        tree.links.new(Layer.of(material).color, tree.get_output_node("ALL").inputs[0])
    else:
        bpy.data.objects.remove(bpy.context.object)
        if kind == "text":
            bpy.ops.object.text_add(radius=2, location=(-1, -0.5, 0))
        else:
            bpy.ops.curve.primitive_bezier_circle_add()
            bpy.context.object.data.dimensions, bpy.context.object.data.fill_mode = "2D", "BOTH"
        stage.add(saved(CALM))
    assert_matches(*applied(bpy.context.object, 0.8))


@pytest.mark.parametrize("is_made", [False, True])
def test_apply_scale_keeps_a_solid(is_made, saved):
    bpy.data.objects.remove(bpy.context.object)
    add_bulb(saved)
    if is_made:
        operators.make_mesh(resolution=48)
    solid = bpy.context.object
    bpy.ops.object.empty_add(location=(1, 2, 3))
    marker = bpy.context.object
    marker.parent = solid
    showroom.select(solid)
    solid.scale *= 0.6
    assert_matches(*applied(solid, 1))
    solid.rotation_euler.x, solid.location.y = 0.5, 0.2
    before, place = shown(), marker.matrix_world.translation.copy()
    bpy.ops.object.transform_apply()
    assert_matches(shown(), before)
    assert math.dist(marker.matrix_world.translation, place) < 1e-5


def made_bulb(saved):
    bpy.data.objects.remove(bpy.context.object)
    add_bulb(saved)
    operators.make_mesh(resolution=48)
    return bpy.context.object


def test_a_made_meshs_colours_follow_a_rig(saved):
    bulb = made_bulb(saved)
    rest = shown()
    posed_and_followed(rig(bulb))
    assert_matches(shown(), rest)


def test_apply_scale_keeps_a_made_meshs_vertex_colours_in_gltf(saved, tmp_path):
    def exported_colors():
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / "bulb.glb"), use_selection=True)
        bpy.ops.import_scene.gltf(filepath=str(tmp_path / "bulb.glb"))
        colors = meshes.column(bpy.context.object.data.color_attributes[0].data, "color", 4)
        bpy.data.objects.remove(bpy.context.object)
        showroom.select(bulb)
        return colors

    bulb = made_bulb(saved)
    before = exported_colors()
    applied(bulb, 0.5)
    assert abs(exported_colors() - before).mean() < 0.002


def test_apply_scale_keeps_the_size_of_an_exported_solid_pattern(tmp_path):
    body, look = monkey(), stage.add("marble")
    applied(body, 3)
    operators.export_shader(filepath=str(tmp_path / "marble.glsl"), language="glsl")
    (size,) = re.findall(r"block_size = ([\d.]+)", (tmp_path / "marble.glsl").read_text())
    assert float(size) == pytest.approx(3 * look.stack.mapping.value("block_size"))


def test_apply_scale_keeps_a_volume():
    bpy.data.objects.remove(bpy.context.object)
    operators.add_volume(preset="cloud")
    bpy.context.scene.camera.data.ortho_scale, bpy.context.scene.eevee.taa_render_samples = 8, 4
    bpy.context.scene.camera.location.z, bpy.context.scene.camera.data.clip_end = 6, 12
    bpy.context.object.location.x, bpy.context.object.rotation_euler.z = 0.5, 1
    before = shown("eevee")
    bpy.ops.object.transform_apply()
    assert_matches(shown("eevee"), before)
