"""The user's nodes, links, keys and drivers are theirs. These tests use only operators, sockets and pixels."""

import bpy
import modelling
import pytest
import stage
from addon import compat, curves, selected
from comparing import assert_differs, assert_matches
from projects import pattern_node
from stage import at

import fractal_addon

SIZE = (48, 48)
RABBIT = fractal_addon.load("julia", c=(-0.12, 0.75), iterations=20, density=2, speed=0)
operators = bpy.ops.fractal


@pytest.fixture
def tree(saved):
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 1, 6
    return stage.add(saved(RABBIT)).tree


def pattern():
    return pattern_node(bpy.context.object.active_material)


def ramps(tree):
    return [node for node in tree.nodes if node.type == "VALTORGB"]


def feed(socket, kind, value):
    node = socket.id_data.nodes.new(kind)
    for holder, part in zip(node.inputs or node.outputs, value, strict=False):
        holder.default_value = part
    socket.id_data.links.new(node.outputs[0], socket)
    return node


@pytest.mark.parametrize("then", ["nothing", "rename ours", "rename theirs", "delete ours", "reopen", "copy material"])
def test_remove_layer_keeps_a_copy_of_our_ramp(saved, tmp_path, then):
    material = modelling.paint("mine", modelling.RED)
    bpy.context.object.data.materials.append(material)
    operators.add_layer(preset=saved(RABBIT))
    tree = material.node_tree
    (ours,) = ramps(tree)
    theirs = modelling.duplicate(ours)
    tree.links.new(theirs.outputs[0], modelling.node_of(tree, "EMISSION").inputs[0])
    theirs.label, color = "Theirs", theirs.color_ramp.evaluate(0.5)[:3]
    if then.startswith("rename"):
        (ours if then == "rename ours" else theirs).name = "Another Name"
    if then == "delete ours":
        tree.nodes.remove(ours)
    if then == "reopen":
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
        bpy.ops.wm.revert_mainfile()
    if then == "copy material":
        bpy.context.object.active_material = material.copy()
    operators.remove_layer()
    assert [node.label for node in ramps(bpy.context.object.active_material.node_tree)] == ["Theirs"]
    assert at(1)[24, 24, :3] == pytest.approx(color, abs=0.01)


def test_renamed_nodes_are_still_ours_and_their_copies_are_not(tree):
    for index, node in enumerate(list(tree.nodes)):
        node.name = f"Node {index}"
        if node.type != "OUTPUT_MATERIAL":
            modelling.duplicate(node)
    copy = ramps(tree)[1].color_ramp.evaluate(0.3)[:]
    operators.set_palette(palette="neon")
    operators.set_value(name="power", value="3")
    assert_matches(at(1), stage.baked(RABBIT, SIZE, palette="neon", power=3))
    assert ramps(tree)[1].color_ramp.evaluate(0.3)[:] == copy


@pytest.mark.parametrize("button", [lambda: operators.animate(kind="LOOP"), operators.remove_animation])
def test_a_driver_that_took_a_morphs_place_stays(tree, button):
    operators.animate(kind="MORPH")
    driver = next(each.driver for each in curves.drivers_of(pattern().inputs["C"]) if each.array_index == 0)
    driver.expression = "frame / -10"
    button()
    bpy.context.scene.frame_set(4)
    assert pattern().inputs["C"].default_value[0] == pytest.approx(-0.4)
    with pytest.raises(RuntimeError, match="your own keys, driver or link"):
        operators.animate(kind="MORPH")


def key_a_stop(tree):
    stop = ramps(tree)[0].color_ramp.elements[2]
    for frame, color in ((1, (1, 0, 0, 1)), (6, (0, 1, 0, 1))):
        stop.color = color
        stop.keyframe_insert("color", frame=frame)


def link_the_constant(tree):
    feed(pattern().inputs["C"], "ShaderNodeCombineXYZ", (-0.4, 0.6))


def ease_the_ramp(tree):
    ramps(tree)[0].color_ramp.interpolation = "EASE"


def mix_the_ramp_by_hue(tree):
    ramps(tree)[0].color_ramp.color_mode = "HSV"


def read_the_ramp(tree):
    tree.links.new(ramps(tree)[0].outputs[0], tree.get_output_node("ALL").inputs[0])


def drive_the_constant(tree):
    pattern().inputs["C"].driver_add("default_value", 0).driver.expression = "frame / -10"


def key_the_power(tree):
    operators.set_value(name="power", value="2.5")
    pattern().inputs["Power"].keyframe_insert("default_value", frame=1)


EDITS = [key_a_stop, ease_the_ramp, mix_the_ramp_by_hue, read_the_ramp]
EDITS += [link_the_constant, drive_the_constant, key_the_power]


@pytest.mark.parametrize("edit", EDITS)
def test_browsing_and_going_back_loses_nothing(tree, edit):
    def state():
        ramp = ramps(tree)[0].color_ramp
        animation = sorted(map(str, curves.animation_of(tree).values()))
        return len(tree.nodes), len(tree.links), animation, ramp.interpolation, ramp.color_mode, len(ramp.elements)

    plain = at(4)
    edit(tree)
    mine, before = at(4), state()
    assert_differs(mine, plain)
    for preset in ("mandelbrot", "starfield", "phoenix"):
        operators.swap_preset(preset=preset)
    operators.swap_back()
    assert state() == before
    assert_matches(at(4), mine)


def test_a_keyed_ramp_is_not_replaced(tree):
    key_a_stop(tree)
    before = curves.animation_of(tree)
    with pytest.raises(RuntimeError, match="keys or drivers"):
        operators.set_palette(palette="neon")
    operators.randomize(seed=1)
    assert curves.animation_of(tree) == before


def test_a_groups_inputs_may_be_reordered(tree, tmp_path):
    interface = pattern().node_tree.interface
    for name in ("Radius", "Zoom", "Density"):
        interface.move(next(item for item in interface.items_tree if item.name == name), 0)
    bpy.context.view_layer.update()
    operators.save_recipe(filepath=str(tmp_path / "out.json"))
    assert fractal_addon.load(tmp_path / "out.json") == RABBIT
    pattern().fractal_julia_power = 3
    assert_matches(at(1), stage.baked(RABBIT, SIZE, power=3))


@pytest.mark.blender_4  # Its actions keep their channel groups elsewhere.
def test_new_keys_show_under_the_layers_name(tree, saved):
    def listed():
        bpy.context.view_layer.update()
        return sorted(
            (curve.group.name, tree.path_resolve(curve.data_path.partition(".inputs")[0]).select)
            for curve in compat.curves(tree)
        )

    operators.stack_layer(preset="starfield")
    lower, upper = (node for node in tree.nodes if "Time" in node.inputs)
    lower.label = "Rabbit"
    for node in (lower, upper):
        node.inputs["Density"].keyframe_insert("default_value")
    assert listed() == [("Rabbit", True), ("Starfield", True)]
    lower.label = "Hare"
    assert listed() == [("Hare", True), ("Starfield", True)]


def test_reading_other_frames_keeps_unkeyed_edits(tree, tmp_path):
    camera = bpy.context.scene.camera
    camera.keyframe_insert("location")
    pattern().inputs["Rotation"].driver_add("default_value").driver.expression = "frame * frame / 10"
    bpy.context.view_layer.update()
    camera.location.x = 3
    operators.save_recipe(filepath=str(tmp_path / "out.json"))
    operators.bake_sequence(width=8, height=8, samples=1)
    assert camera.location.x == 3
    assert len(fractal_addon.load(tmp_path / "out.json").animation["rotation"]) == 6


def test_a_lens_that_was_set_by_hand_survives_the_gallery():
    operators.add_world(preset="starfield")
    lens = pattern_node(bpy.context.scene.world).inputs["Lens"]
    lens.driver_remove("default_value")
    lens.default_value = 200
    bpy.context.scene.fractal_target = "WORLD"
    for click in (lambda: operators.swap_preset(preset="nebula"), lambda: operators.swap_preset(), operators.swap_back):
        click()
    bpy.context.scene.frame_set(2)
    lens = pattern_node(bpy.context.scene.world).inputs["Lens"]
    assert (lens.default_value, curves.drivers_of(lens)) == (200, [])


@pytest.mark.blender_4  # It leaves a removed node's F-curves in their channel group.
def test_keys_outlast_the_removal_of_a_keyed_layer_and_a_change_of_name():
    lower = stage.add("julia_classic")
    operators.stack_layer(preset="mandelbrot_classic")
    for layer, name in ((lower, "c"), (selected(), "rotation")):
        layer.pattern.socket(name).keyframe_insert("default_value", frame=1)
        bpy.context.view_layer.update()
    operators.remove_layer()
    lower.pattern.node.label = "Renamed"
    lower.pattern.socket("zoom").default_value = 0.1
    bpy.context.view_layer.update()
    assert [curve.group.name for curve in curves.curves_of(lower.pattern.socket("c"))] == ["Renamed"] * 3
