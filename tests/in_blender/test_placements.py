"""The default mapping suits each object: no seam, no smear, and circles stay round."""

import math

import bpy
import modelling
import numpy as np
import pytest
import showroom
import stage
from addon import Layer, compat
from comparing import assert_matches, display
from mathutils import Euler, Vector

import fractal_addon

# The colour runs smoothly over the whole plane, so any jump is the mapping's.
SMOOTH = fractal_addon.load(
    "julia",
    formula="z/(1 + norm(z)) + 0*c",
    iterations=1,
    inside="trap",
    trap_center=(0.9, 0.7),
    density=5,
    inside_offset=0.6,
    palette=[[0, "#000000"], [1, "#ffffff"]],
    speed=0,
)
DISC = fractal_addon.load("julia", c=(0, 0), iterations=20, inside_color="#ffffff", palette=[[0, "#000000"]], radius=2)
COORDINATES = {
    "cube": "sphere",
    "sphere": "sphere",
    "torus": "UV",
    "suzanne": "box",
    "vase": "cylinder",
    "text": "box",
    "curve": "curve",
}


def only(make):
    bpy.data.objects.remove(bpy.context.object)
    return make()


def seen_from(obj, turn, side=160):
    """Returns the shades, places and normals that the camera sees."""
    scene, camera = bpy.context.scene, bpy.context.scene.camera
    middle = sum((obj.matrix_world @ Vector(corner) for corner in obj.bound_box), Vector()) / 8
    camera.rotation_euler, camera.data.ortho_scale = turn, 3.2
    camera.location = middle + Euler(turn).to_matrix() @ Vector((0, 0, 9))
    scene.render.film_transparent = True
    colors = stage.render("cycles", (side, side))
    return display(colors)[..., 0], *(geometry(name, side) for name in ("Position", "Normal"))


def geometry(name, side):
    """Renders an output of the Geometry node. It is NaN off the object."""
    material = modelling.paint(name, modelling.RED)
    tree = material.node_tree
    shift = tree.nodes.new("ShaderNodeVectorMath")
    shift.inputs[1].default_value = 9, 9, 9
    tree.links.new(tree.nodes.new("ShaderNodeNewGeometry").outputs[name], shift.inputs[0])
    tree.links.new(shift.outputs[0], tree.get_output_node("ALL").inputs[0])
    bpy.context.view_layer.material_override = material
    values = stage.render("cycles", (side, side))
    bpy.context.view_layer.material_override = None
    return np.where(values[..., 3:] > 0, values[..., :3], np.nan)


def seam_share(obj):
    """Returns the share of the steps between neighbours, with no crease between, that dwarf the steps beside them."""
    found = []
    for turn in ((1.1, 0, 0.6), (1.9, 0, math.pi + 0.3)):
        shades, points, normals = seen_from(obj, turn)
        for axis in (0, 1):
            steps = abs(np.diff(np.moveaxis(shades, axis, 0), axis=0))
            moved, turned = (
                np.linalg.norm(np.diff(np.moveaxis(each, axis, 0), axis=0), axis=-1) for each in (points, normals)
            )
            is_near = (moved < 0.04) & (turned < 0.07)
            jumps = steps[1:-1] > 3 * np.maximum(steps[:-2], steps[2:]) + 0.03
            found.append(jumps[is_near[1:-1]])
        assert np.ptp(shades[np.isfinite(points[..., 0])]) > 0.2
    return np.concatenate(found).mean()


@pytest.mark.parametrize("make", showroom.OBJECTS, ids=lambda make: make.__name__)
def test_the_default_has_no_hard_seam(make, saved):
    obj = only(make)
    look = stage.add(saved(SMOOTH))
    assert look.stack.mapping.options["coordinates"] == COORDINATES[make.__name__]
    assert look.pattern.options["seamless"]
    blends_at_random = make in (showroom.suzanne, showroom.vase, showroom.text)
    bpy.context.scene.cycles.samples = 128 if blends_at_random else 1
    share = seam_share(obj)
    print(f"measured seams on {make.__name__}: {share:.3%}")
    assert share < 0.001


@pytest.mark.parametrize("make", [showroom.cube, showroom.suzanne], ids=lambda make: make.__name__)
def test_the_measure_finds_the_seams_of_a_uv_map(make, saved):
    obj = only(make)
    stage.add(saved(SMOOTH.replace(**{"mapping.coordinates": "UV", "mapping.tiling": (3, 3)})))
    assert seam_share(obj) > 0.003


@pytest.mark.parametrize("make", [showroom.suzanne, showroom.cube, showroom.torus], ids=lambda make: make.__name__)
def test_a_model_from_gltf_gets_the_same_mapping(make, tmp_path):
    """The file splits its vertices along every seam, so that no edge seems to have one."""
    obj = only(make)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"), use_selection=True)
    bpy.data.objects.remove(obj)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    assert stage.add().stack.mapping.options["coordinates"] == COORDINATES[make.__name__]


def roundness(lit):
    rows, columns = np.nonzero(lit)
    return (np.ptp(columns) + 1) / (np.ptp(rows) + 1)


def test_cards_that_share_a_material_each_keep_their_aspect(saved, engine):
    first = bpy.context.object
    look = stage.add(saved(DISC))
    cards = [first]
    for scale, is_applied in (((0.9, 0.3, 1), False), ((0.3, 0.9, 1), True)):
        bpy.ops.mesh.primitive_plane_add()
        cards.append(bpy.context.object)
        cards[-1].scale = scale
        cards[-1].data.materials.append(look.owner)
        bpy.ops.object.transform_apply(scale=is_applied, location=False, rotation=False)
    for is_baked in (False, True):
        for card in cards:
            for other in cards:
                other.hide_render = other != card
            lit = stage.render(engine)[..., 0] > 0.5
            assert roundness(lit) == pytest.approx(1, abs=0.06), (card.name, is_baked)
            assert lit.sum() == pytest.approx(math.pi * (32 * min(card.dimensions[:2]) / 2) ** 2, rel=0.1)
        bpy.ops.fractal.bake(width=512, height=512, samples=1)
        engine = "cycles"


def test_a_narrow_neck_keeps_circles_round(saved):
    only(showroom.vase)
    look = stage.add(saved(DISC.replace(radius=8)))
    camera = bpy.context.scene.camera
    camera.location, camera.rotation_euler, camera.data.ortho_scale = (0, -5, 1.14), (math.pi / 2, 0, 0), 2.4
    for offset in (0.3, 0, -1.25):
        stage.set_values(look.stack.mapping, offset=(0, offset))
        lit = stage.render("cycles", (400, 400))[:, 175:225, 0] > 0.5
        rows = np.flatnonzero(lit[:, 25])
        runs = [run for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if 40 < run[0] < 340]
        assert runs, offset
        for run in runs:
            assert roundness(lit[run]) == pytest.approx(1, abs=0.2), (offset, run[0])


def test_a_tile_is_the_same_live_as_baked(saved, engine):
    recipe = fractal_addon.load("julia", c=(-0.4, 0.3), iterations=14, density=2, lighting="relief", seamless=True)
    stage.add(saved(recipe))
    assert_matches(stage.render(engine), fractal_addon.bake(recipe, (128, 128), samples=1), f"a tile in {engine}")


@pytest.mark.parametrize("style", ["emissive", "inlay"])
def test_the_largest_mapping_and_finish_leave_room_for_the_longest_loop(style, engine):
    if not stage.FULL and (style == "emissive" or compat.HAS_ZONES):
        pytest.skip("only with --full")
    vase = only(showroom.vase)
    vase.rotation_euler.x, vase.location.y = -math.pi / 2, -1
    look = stage.add("julia")
    stage.set_option(look.stack.finish, "style", style)
    bpy.ops.fractal.add_transform(kind="droste")
    if look.pattern.description.unrolled:
        look.pattern.set_unrolled(look.pattern.offered_lengths[-1])
    stage.set_values(look.pattern, iterations=look.pattern.most_iterations)
    stage.set_values(look.stack.finish, glow=1)
    assert stage.render(engine, (48, 48))[..., 1].max() > 0.3


def test_fit_mapping_follows_the_objects_that_have_the_material(saved):
    card = bpy.context.object
    ball = showroom.sphere()
    material = stage.add(saved(DISC)).owner
    card.data.materials.append(material)
    showroom.select(card)
    ball.select_set(True)
    bpy.ops.fractal.fit_mapping()
    assert Layer.of(material).stack.mapping.options["coordinates"] == "box"
    bpy.data.objects.remove(ball)
    bpy.ops.fractal.fit_mapping()
    assert_matches(stage.render("cycles"), fractal_addon.bake(DISC, (128, 128), samples=1))
