"""A render gives the right frames with no button pressed, or stops and says why."""

import contextlib
import functools
from decimal import Decimal

import bpy
import numpy as np
import pytest
import stage
from addon import MODULE, baked_side, compat, curves, scheduler, selected, settle, solids, stills, tick, uniforms
from comparing import ALL_SHARE, assert_differs, assert_matches, display
from projects import pattern_node

import fractal_addon

SIDE = 32
VIEW = fractal_addon.load("mandelbrot", center=(0, 1), iterations=100, speed=0)
operators = bpy.ops.fractal


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (8, 5 * SIDE))
    scene = bpy.context.scene
    scene.render.resolution_x = scene.render.resolution_y = SIDE
    scene.frame_start, scene.frame_end, scene.render.engine = 1, 3, "CYCLES"


@pytest.fixture
def zoom(saved):
    return stage.add(saved(VIEW)).pattern.socket("zoom")


still = functools.partial(stage.at, size=(SIDE, SIDE))


def film(folder):
    bpy.context.scene.render.filepath = str(folder / "film/")
    bpy.ops.render.render(animation=True)
    return [stage.pixels(bpy.data.images.load(str(path))) for path in sorted(folder.glob("film*.exr"))]


def expected(zoom, **changes):
    return fractal_addon.bake(VIEW.replace(zoom=zoom, **changes), (SIDE, SIDE))


def assert_is_still_of(picture, **changes):
    reference = stage.baked(VIEW, (SIDE, SIDE), **changes)
    assert np.quantile(abs(display(picture) - display(reference)), ALL_SHARE) < 2 / 255 < display(reference).std() / 10


def key(socket):
    for frame in (1, 3):
        socket.default_value = frame * 4
        socket.keyframe_insert("default_value", frame=frame)


def drive(socket):
    socket.driver_add("default_value").driver.expression = "frame * 4"


def drive_by(socket, block, path):
    driver = socket.driver_add("default_value").driver
    target = driver.variables.new().targets[0]
    target.id_type, target.id, target.data_path, driver.expression = block.id_type, block, path, "var * 4"


def drive_by_an_empty(socket):
    empty = bpy.data.objects.new("Dial", None)
    bpy.context.scene.collection.objects.link(empty)
    for frame in (1, 3):
        empty.location.x = frame
        empty.keyframe_insert("location", frame=frame)
    drive_by(socket, empty, "location.x")


def drive_by_the_scenes_frame(socket):
    drive_by(socket, bpy.context.scene, "frame_current")


def value_node(socket):
    value = socket.id_data.nodes.new("ShaderNodeValue").outputs[0]
    socket.id_data.links.new(value, socket)
    return value


def feed_a_keyed_value(socket):
    key(value_node(socket))


def feed_through_math(socket):
    double = socket.id_data.nodes.new("ShaderNodeMath")
    double.operation, double.inputs[1].default_value = "MULTIPLY", 2
    value_node(double.inputs[0]).driver_add("default_value").driver.expression = "frame * 2"
    socket.id_data.links.new(double.outputs[0], socket)


def drive_by_the_scenes_property(socket):
    scene = bpy.context.scene
    for frame in (1, 3):
        scene["dial"] = float(frame)
        scene.keyframe_insert('["dial"]', frame=frame)
    drive_by(socket, scene, '["dial"]')


def drive_by_the_scenes_strip(socket):
    drive_by_the_scenes_property(socket)
    animation = bpy.context.scene.animation_data
    animation.nla_tracks.new().strips.new("Dial", 1, animation.action)
    animation.action = None


def feed_through_a_group(socket):
    group, node = bpy.data.node_groups.new("Controls", "ShaderNodeTree"), socket.id_data.nodes.new("ShaderNodeGroup")
    for side in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Value", in_out=side, socket_type="NodeSocketFloat")
    total = group.nodes.new("ShaderNodeMath")
    group.links.new(group.nodes.new("NodeGroupInput").outputs[0], total.inputs[0])
    group.links.new(total.outputs[0], group.nodes.new("NodeGroupOutput").inputs[0])
    key(value_node(total.inputs[1]))
    node.node_tree, total.operation = group, "MULTIPLY"
    node.inputs[0].default_value = 1
    socket.id_data.links.new(node.outputs[0], socket)


MOVES = [key, drive, drive_by_an_empty, drive_by_the_scenes_frame, drive_by_the_scenes_property]
MOVES += [drive_by_the_scenes_strip, feed_a_keyed_value, feed_through_math, feed_through_a_group]


@pytest.mark.parametrize("move", MOVES)
def test_a_zoom_renders_rightly_however_it_moves(zoom, move, tmp_path):
    move(zoom)
    assert_matches(still(3), expected(12))
    for frame, picture in zip((1, 2, 3), film(tmp_path), strict=True):
        assert_matches(picture, expected(frame * 4))


def as_an_override(card):
    bpy.context.view_layer.material_override = card.active_material
    card.active_material = None


def by_object_info(card):
    card.users_collection[0].objects.unlink(card)
    bpy.ops.mesh.primitive_plane_add()
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    info = tree.nodes.new("GeometryNodeObjectInfo")
    info.inputs[0].default_value = card
    tree.links.new(info.outputs["Geometry"], tree.nodes.new("NodeGroupOutput").inputs[0])
    bpy.context.object.modifiers.new("Scatter", "NODES").node_group = tree


def editing_scene():
    shot = bpy.context.scene
    bpy.ops.scene.new(type="EMPTY")
    bpy.context.scene.camera = shot.camera
    return shot, bpy.context.scene


def by_the_compositor(_):
    shot, edit = editing_scene()
    tree = edit.compositing_node_group = bpy.data.node_groups.new("Comp", "CompositorNodeTree")
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    layers = tree.nodes.new("CompositorNodeRLayers")
    layers.scene = shot
    tree.links.new(layers.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])


def as_a_later_strip(_):
    shot, edit = editing_scene()
    editor = edit.sequence_editor_create()
    compat.strips(editor).new_scene("Shot", shot, 1, 11)
    edit.frame_start, edit.frame_end = 11, 13


@pytest.mark.parametrize("show", [as_an_override, by_object_info, by_the_compositor, as_a_later_strip])
def test_a_dive_renders_rightly_however_the_scene_shows_it(zoom, show, tmp_path):
    if show is by_the_compositor and not compat.HAS_ZONES:
        pytest.skip("Blender 4 has no compositing node group")
    key(zoom)
    show(bpy.context.object)
    for frame, picture in zip((1, 2, 3), film(tmp_path), strict=True):
        assert_matches(picture, expected(frame * 4))


@pytest.mark.blender_4
def test_a_frame_outside_the_range_in_eevee(zoom):
    drive(zoom)
    operators.refresh()
    still(5)
    selected().stack.node("color image").interpolation = "Closest"  # EEVEE's filter blurs even one texel to a pixel.
    assert_matches(still(5, "eevee"), expected(20))


@pytest.mark.parametrize("is_driven", [False, True])
def test_a_deep_value_that_stands_still_gets_one_image(zoom, is_driven):
    if is_driven:
        bpy.context.scene.camera["dial"] = 3.0
        bpy.context.scene.camera.update_tag()
        drive_by(zoom, bpy.context.scene.camera, '["dial"]')
    else:
        value_node(zoom).default_value = 12
    assert_is_still_of(still(2), zoom=12)
    assert not [image for image in bpy.data.images if image.source == "SEQUENCE"]


def test_a_nudge_or_a_longer_range_is_noticed_after_reopening(zoom, tmp_path):
    drive(zoom)
    operators.refresh()
    bpy.ops.preferences.addon_disable(module=MODULE)
    zoom.node.inputs["Density"].default_value, bpy.context.scene.frame_end = 1.5, 4
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.preferences.addon_enable(module=MODULE)
    bpy.ops.wm.revert_mainfile()
    assert_differs(expected(16, density=1.5), expected(16))
    for frame, picture in zip((1, 2, 3, 4), film(tmp_path), strict=True):
        assert_matches(picture, expected(frame * 4, density=1.5))


def test_a_valid_sequence_is_not_baked_again(zoom, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    drive(zoom)
    bpy.ops.wm.save_mainfile()
    files = {path: path.stat().st_mtime_ns for path in tmp_path.glob("fractal/*/*")}
    bpy.ops.wm.revert_mainfile()
    bpy.context.object.active_material.name = "Renamed"
    bpy.context.scene.frame_start = 2
    settle()
    film(tmp_path)
    assert len(files) == 3
    assert {path: path.stat().st_mtime_ns for path in tmp_path.glob("fractal/*/*")} == files


def test_a_coarse_preview_is_never_rendered(zoom):
    zoom.default_value = 12
    while not baked_side(selected()):
        tick()
    scheduler.stop()
    assert baked_side(selected()) == stills.SIDES[0]
    assert_is_still_of(still(1), zoom=12)


def test_the_timer_bakes_a_sequence_and_a_new_colour_never_drops_it(zoom, tmp_path):
    def sequences():
        return [image for image in bpy.data.images if image.source == "SEQUENCE" and image.users]

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    key(zoom)
    bpy.context.scene.frame_set(2)
    settle()
    for color in ((1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)):
        (earlier,) = (image.filepath for image in sequences())
        selected().node("ramp").color_ramp.elements[1].color = color
        tick()
        while scheduler.has_work():
            assert sequences()
            tick()
        assert selected().stack.shows_baked
        assert sequences()[0].filepath != earlier
    assert len(list(tmp_path.glob("fractal/*"))) == 2, "Only the last two sequences should be left."


def test_the_users_own_bake_is_not_replaced(zoom):
    operators.bake(width=SIDE, height=SIDE, samples=1)
    mine = selected().stack.baked_image()
    zoom.node.fractal_show = "LIVE"
    drive(zoom)
    selected().owner.fractal.sequence_size = 2 * SIDE  # The field then has a texel at the middle of each pixel.
    assert_is_still_of(still(3), zoom=12)
    assert selected().stack.baked_image() == mine


def test_a_render_that_cannot_be_right_stops_and_says_why(zoom, tmp_path, capsys):
    camera, tree = bpy.context.scene.camera, zoom.id_data
    zoom.default_value = 12
    link = tree.links.new(tree.nodes.new("ShaderNodeTexNoise").outputs[0], zoom.node.inputs["Density"])
    with pytest.raises(RuntimeError):
        film(tmp_path)
    assert "'Density' is linked to 'Noise Texture'" in capsys.readouterr().err
    assert not list(tmp_path.glob("film*"))
    assert bpy.context.scene.camera == camera
    tree.links.remove(link)
    assert len(film(tmp_path)) == 3


def test_a_deep_view_whose_centre_cannot_be_read_stops_a_render(zoom, tmp_path, capsys):
    zoom.id_data.links.new(zoom.id_data.nodes.new("ShaderNodeTexNoise").outputs[1], selected().pattern.socket("center"))
    assert len(film(tmp_path)) == 3
    zoom.default_value = 12
    with pytest.raises(RuntimeError):
        film(tmp_path)
    assert "'Center' is linked to 'Noise Texture'" in capsys.readouterr().err


def test_a_zoom_through_a_curve_stops_a_render_only_if_it_can_get_deep(zoom, tmp_path, capsys):
    tree = zoom.id_data
    curve, scale = tree.nodes.new("ShaderNodeFloatCurve"), tree.nodes.new("ShaderNodeMapRange")
    tree.links.new(curve.outputs[0], scale.inputs[0])
    tree.links.new(scale.outputs[0], zoom)
    assert_is_still_of(still(1), zoom=1)
    scale.inputs[4].default_value = 12
    with pytest.raises(RuntimeError):
        film(tmp_path)
    assert "'Zoom' is linked to 'Float Curve'" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["animation", "write_still"])
@pytest.mark.parametrize("show", [by_the_compositor, as_a_later_strip])
def test_a_shot_that_cannot_be_right_stops_the_render_of_its_edit(zoom, show, kind, tmp_path, capsys):
    if show is by_the_compositor and not compat.HAS_ZONES:
        pytest.skip("Blender 4 has no compositing node group")
    shot, camera, zoom.default_value = bpy.context.scene, bpy.context.scene.camera, 12
    zoom.id_data.links.new(zoom.id_data.nodes.new("ShaderNodeTexNoise").outputs[0], zoom.node.inputs["Density"])
    show(None)
    edit = bpy.context.scene
    edit.render.filepath = str(tmp_path / "film")
    edit.frame_set(edit.frame_start)
    with contextlib.suppress(RuntimeError):  # Blender reports nothing for a scene that its compositor renders.
        bpy.ops.render.render(**{kind: True})
    assert "'Density' is linked to 'Noise Texture'" in capsys.readouterr().err
    assert not list(tmp_path.glob("film*"))
    assert shot.camera == edit.camera == camera
    assert edit.render.use_sequencer


def test_a_dive_that_cannot_be_baked_stops_a_render_that_starts_shallow(zoom, tmp_path, capsys):
    key(zoom)
    zoom.id_data.links.new(zoom.id_data.nodes.new("ShaderNodeTexNoise").outputs[0], zoom.node.inputs["Density"])
    bpy.context.scene.frame_set(1)
    with pytest.raises(RuntimeError):
        film(tmp_path)
    assert "'Density' is linked to 'Noise Texture'" in capsys.readouterr().err


@pytest.mark.blender_4
def test_linked_nodes_are_read_as_cycles_computes_them(zoom):
    tree, pattern = zoom.id_data, selected().pattern
    math, mix = tree.nodes.new("ShaderNodeMath"), tree.nodes.new("ShaderNodeMix")
    mix.inputs[2].default_value, mix.inputs[3].default_value, mix.clamp_factor = 500, 501, False
    tree.links.new(math.outputs[0], mix.inputs[0])
    tree.links.new(mix.outputs[0], tree.get_output_node("ALL").inputs[0])
    tree.links.new(mix.outputs[0], pattern.socket("offset"))
    for math.operation in uniforms.OPERATIONS:
        for values in ((2.7, 2, 0.3), (-3.6, 3, 1)):
            for socket, value in zip(math.inputs, values, strict=True):
                socket.default_value = value
            assert pattern.number("offset") == pytest.approx(still(1)[0, 0, 0], rel=1e-5), (math.operation, values)


def test_a_linked_sequence_plays_and_refuses_frames_that_it_lacks(zoom, tmp_path, capsys):
    drive(zoom)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    stage.set_up()
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (offered, taken):
        taken.materials = offered.materials
    bpy.context.object.data.materials.append(taken.materials[0])
    assert_matches(still(3), expected(12))
    with pytest.raises(RuntimeError):
        still(4)
    assert "no bake for these frames" in capsys.readouterr().err


EASINGS = [
    *((kind, "AUTO") for kind in ("BEZIER", "CONSTANT", "LINEAR", "BACK", "BOUNCE", "SINE")),
    *((kind, way) for kind in ("QUAD", "EXPO", "CIRC", "BACK", "BOUNCE") for way in ("EASE_IN", "EASE_IN_OUT")),
    *((kind, "EASE_OUT") for kind in ("CUBIC", "QUART", "QUINT")),
]


@pytest.mark.blender_4
def test_a_deep_centre_eases_as_blender_eases_any_other_keys(saved):
    """Blender's own curve on Rotation, from 0 to 1, is the oracle."""
    start, step = Decimal("1.0000000000002"), Decimal("1e-13")
    pattern = stage.add(saved(VIEW.animate(center=[(0, (0, start)), (1, (0, start + step))]))).pattern
    for frame in (0, 24):
        pattern.socket("rotation").default_value = frame / 24
        pattern.socket("rotation").keyframe_insert("default_value", frame=frame)
    (oracle,) = curves.curves_of(pattern.socket("rotation"))
    for kind, way in EASINGS:
        for curve in compat.curves(pattern.node.id_data):
            first = curve.keyframe_points[0]
            first.interpolation, first.easing, first.handle_right_type = kind, way, "FREE"
            first.handle_right = 20, first.co.y
            curve.update()
        for frame in (3, 10, 12, 17, 22):
            bpy.context.scene.frame_set(frame)
            share = float((pattern.value("center")[1] - start) / step)
            assert share == pytest.approx(oracle.evaluate(frame), abs=1e-4), (kind, way, frame)


@pytest.mark.blender_4  # Debian's has no OpenVDB.
@pytest.mark.parametrize("by", ["keys", "link"])
def test_a_solids_shape_and_colours_move_together(saved, monkeypatch, tmp_path, by):
    def add(power):
        bpy.data.objects.remove(bpy.context.object)
        operators.add_solid(
            preset=saved(fractal_addon.load("mandelbulb", iterations=2, power=power, **{"finish.style": "emissive"}))
        )
        bpy.context.object.location, bpy.context.object.scale = (0, 0, 0), (0.7, 0.7, 0.7)
        return next(node for node in bpy.context.object.modifiers[0].node_group.nodes if node.label == "Shape")

    monkeypatch.setattr(solids, "RESOLUTIONS", {"Viewport": 24, "Render": 24})
    add(5.5)
    reference = still(3)
    power = add(3.5).inputs["Power"]
    moved = power if by == "keys" else value_node(power)
    for frame in (1, 3):
        moved.default_value = 2.5 + frame
        moved.keyframe_insert("default_value", frame=frame)
    bpy.context.scene.frame_set(1)
    first, _, last = film(tmp_path)
    assert_differs(first, last)
    assert_matches(last, reference)


def test_idle_ticks_look_at_nothing(saved, monkeypatch):
    stage.add(saved(VIEW))
    settle()
    looked_at = []
    monkeypatch.setattr(scheduler, "_signature", looked_at.append)
    for frame in (2, 2, 3):
        bpy.context.scene.frame_set(frame)
        tick()
    assert not looked_at
    pattern_node(bpy.context.object.active_material).inputs["Zoom"].default_value = 1
    tick()
    assert looked_at


@pytest.mark.parametrize("frame", [1, 3])
def test_a_recipe_has_the_lens_of_each_frames_camera(frame, tmp_path):
    scene = bpy.context.scene
    operators.add_world(preset="starfield")
    for cut, lens in ((2, 20), (3, 300)):
        bpy.ops.object.camera_add()
        bpy.context.object.data.lens = lens
        scene.timeline_markers.new("Cut", frame=cut).camera = bpy.context.object
    scene.frame_set(frame)
    operators.save_recipe(filepath=str(tmp_path / "sky.json"))
    recipe = fractal_addon.load(tmp_path / "sky.json")
    times, lenses = zip(*recipe.animation["lens"], strict=True)
    assert np.interp(np.array([1, 2, 3]) / 24, times, lenses) == pytest.approx([20, 20, 300], abs=0.1)
