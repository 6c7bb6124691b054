"""Solids, plaques and displaced surfaces, as meshes in files."""

import bpy
import numpy as np
import pytest
import stage
from stage import show_places

operators = bpy.ops.fractal


def read_stl(path):
    return np.frombuffer(path.read_bytes()[84:], [("", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")])["corners"]


def test_to_file_keeps_the_objects_size(tmp_path):
    operators.add_solid(preset="quaternion")
    solid = bpy.context.object
    solid.location, solid.rotation_euler = (1, 2, 0.5), (0.3, 0, 1)
    bpy.context.view_layer.update()
    solid.scale *= 0.06 / max(solid.dimensions)
    solid.scale.x *= -1
    operators.export_mesh(filepath=str(tmp_path / "a.stl"), triangles=20_000)
    corners = read_stl(tmp_path / "a.stl")
    assert np.ptp(corners, axis=(0, 1)).max() == pytest.approx(60, 1e-3)
    assert 10_000 < len(corners) <= 20_000
    assert np.linalg.det(corners).sum() > 0


def test_a_print_has_the_shear_of_a_stretched_parent(tmp_path):
    operators.add_solid(preset="quaternion")
    solid, parent = bpy.context.object, bpy.data.objects["Plane"]
    solid.parent, solid.rotation_euler.y, parent.scale = parent, 0.8, (2, 1, 0.5)
    operators.export_mesh(filepath=str(tmp_path / "a.stl"), triangles=100_000)
    seen = np.array([solid.matrix_world @ each.co for each in solid.data.vertices]) * 1000
    printed = read_stl(tmp_path / "a.stl").reshape(-1, 3)
    spreads = [np.linalg.eigvalsh(np.cov(each.T)) ** 0.5 for each in (printed, seen)]
    assert spreads[0] == pytest.approx(spreads[1], 0.1)


def test_a_mirrored_card_prints_mirrored(tmp_path):
    stage.add("burning_ship")
    operators.export_mesh(filepath=str(tmp_path / "a.stl"), triangles=5000)
    bpy.context.object.scale.x = -1
    operators.export_mesh(filepath=str(tmp_path / "b.stl"), triangles=5000)
    assert np.allclose(read_stl(tmp_path / "b.stl")[:, ::-1] * (-1, 1, 1), read_stl(tmp_path / "a.stl"), atol=1e-3)


def test_a_posed_surface_prints_with_the_pattern_on_its_skin(tmp_path, monkeypatch):
    monkeypatch.setattr("fractal_addon.blender.operators.fit._FACES_TO_DISPLACE", 4096)
    card, layer = bpy.context.object, stage.add("copper_relief")
    stage.set_option(layer.stack.mapping, "coordinates", "object")
    stage.set_option(layer.stack.finish, "displace", True)
    operators.subdivide()
    operators.export_mesh(filepath=str(tmp_path / "rest.stl"))
    card.shape_key_add()
    moved = card.shape_key_add()
    moved.value = 1
    for point in moved.data:
        point.co.x += 0.5
    operators.export_mesh(filepath=str(tmp_path / "posed.stl"))
    assert np.allclose(read_stl(tmp_path / "posed.stl"), read_stl(tmp_path / "rest.stl"), atol=0.5)


def test_a_displaced_rig_with_a_shape_key_goes_to_gltf_as_it_renders(tmp_path, monkeypatch):
    monkeypatch.setattr("fractal_addon.blender.operators.fit._FACES_TO_DISPLACE", 4096)
    scene, card, layer = bpy.context.scene, bpy.context.object, stage.add("copper_relief")
    layer.owner.fractal.width = layer.owner.fractal.height = 64
    bpy.ops.object.armature_add()
    rig = card.parent = bpy.context.object
    card.modifiers.new("Rig", "ARMATURE").object = rig
    card.vertex_groups.new(name="Bone").add(range(4), 1, "REPLACE")
    card.shape_key_add()
    wider = card.shape_key_add(name="Wider")
    for point in wider.data:
        point.co.x = point.co.x * 1.3 + 0.1
    bone = rig.pose.bones[0]
    for frame, share in ((1, 0.2), (9, 1)):
        wider.value, bone.scale = share, (1 + share / 2,) * 3
        wider.keyframe_insert("value", frame=frame)
        bone.keyframe_insert("scale", frame=frame)
    bpy.context.view_layer.objects.active = card
    stage.set_option(layer.stack.finish, "displace", True)
    layer.stack.finish.set_values(displacement=0.2)
    operators.subdivide()

    def heights(obj):
        show_places(obj, 0)
        for frame in (1, 9):
            scene.frame_set(frame)
            found = stage.render("cycles", (64, 64))[..., 2]
            yield (found - found.min()) / np.ptp(found)

    scene.frame_set(5)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"), export_animation_mode="ACTIVE_ACTIONS")
    assert not card.show_only_shape_key
    expected = list(heights(card))
    for obj in (card, rig):
        bpy.data.objects.remove(obj)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    found = list(heights(next(obj for obj in scene.objects if obj.active_material)))
    assert (abs(expected[0] - expected[1]) < 0.05).mean() < 0.85
    assert min((abs(ours - theirs) < 0.05).mean() for ours, theirs in zip(found, expected, strict=True)) > 0.95


def test_a_card_prints_as_a_plaque_and_a_displaced_one_as_it_renders(tmp_path, monkeypatch):
    monkeypatch.setattr("fractal_addon.blender.operators.fit._FACES_TO_DISPLACE", 4096)
    card, layer = bpy.context.object, stage.add("copper_relief")
    operators.export_mesh(filepath=str(tmp_path / "a.stl"), triangles=5000, size=40)
    assert np.ptp(read_stl(tmp_path / "a.stl"), axis=(0, 1)) == pytest.approx((40, 40, 2))
    stage.set_option(layer.stack.finish, "displace", True)
    layer.stack.finish.set_values(displacement=0.2)
    operators.subdivide()
    operators.export_mesh(filepath=str(tmp_path / "b.stl"))
    operators.export_mesh(filepath=str(tmp_path / "c.stl"), triangles=5000)
    layer.owner.fractal.width = layer.owner.fractal.height = 64
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"))
    show_places(card, 0)
    expected = stage.render("cycles", (64, 64))
    assert np.ptp(expected[..., 2]) > 0.1
    assert np.ptp(read_stl(tmp_path / "b.stl"), axis=(0, 1)) == pytest.approx(
        (2000, 2000, (expected[..., 2].max() - 8) * 1000 + 40), 0.1
    )
    assert 1000 < len(few := read_stl(tmp_path / "c.stl")) <= 5000
    assert np.linalg.det(few.astype(float)).sum() > 2000 * 2000 * 40 * 6, "It must be a closed slab."
    bpy.data.objects.remove(card)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    show_places(bpy.context.object, 0)
    assert (abs(stage.render("cycles", (64, 64)) - expected)[..., 2] < 0.01).mean() > 0.95
