"""Add > Fractal: one node that the user wires."""

import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import selected, stills
from comparing import assert_matches, display

import fractal_addon

SIZE = (64, 64)
RECIPE = fractal_addon.load("mandelbrot", iterations=20, mask_level=6, density=2, speed=0)
operators = bpy.ops.fractal


@pytest.fixture
def node(saved):
    bpy.context.object.data.materials.append(modelling.paint("mine", modelling.RED))
    operators.add_node(preset=saved(RECIPE))
    return bpy.context.object.active_material.node_tree.nodes.active


def wired(output, engine="cycles"):
    tree = bpy.context.object.active_material.node_tree
    if output:
        tree.links.new(output, modelling.node_of(tree, "EMISSION").inputs[0])
    return stage.render(engine, SIZE)[..., :3]


def baked(map="color", **changes):
    return fractal_addon.bake(RECIPE.replace(**changes), SIZE, map, samples=1)


def test_it_gives_colour_mask_height_and_normal(node, engine):
    assert_matches(wired(node.outputs["Color"], engine), baked())
    for name in ("mask", "height"):
        assert_matches(wired(node.outputs[name.title()]), np.dstack([baked(name)] * 3))
    normal = baked("normal") * 2 - 1
    assert (abs(wired(node.outputs["Normal"], engine) - normal)[normal > 0] < 0.02).mean() > 0.97
    panels = [item.name for item in node.node_tree.interface.items_tree if item.item_type == "PANEL"]
    assert panels[:2] == ["Controls", "Color"]


def test_the_sidebar_edits_bakes_and_exports_it(node, tmp_path):
    wired(node.outputs["Color"])
    node.inputs["Zoom"].default_value = 0.25
    operators.set_palette(palette="lagoon")
    operators.add_transform(kind="twist")
    node.fractal_mandelbrot_power = 3
    expected = baked(zoom=0.25, palette="lagoon", transforms="twist", power=3)
    assert_matches(wired(None), expected)
    operators.bake(width=SIZE[0], height=SIZE[1], samples=1)
    node.inputs["Zoom"].default_value = 0
    assert_matches(wired(None), expected)
    node.fractal_show = "LIVE"
    assert_matches(wired(None), baked(palette="lagoon", transforms="twist", power=3))
    operators.save_recipe(filepath=str(tmp_path / "out.json"))
    assert fractal_addon.load(tmp_path / "out.json") == RECIPE.replace(palette="lagoon", transforms="twist", power=3)


def test_it_works_inside_the_users_group(node, tmp_path):
    tree, group = node.id_data, bpy.data.node_groups.new("mine", "ShaderNodeTree")
    group.interface.new_socket("Color", in_out="OUTPUT", socket_type="NodeSocketColor")
    inner, outer = group.nodes.new("ShaderNodeGroup"), tree.nodes.new("ShaderNodeGroup")
    inner.node_tree, outer.node_tree = node.node_tree, group
    group.links.new(inner.outputs["Color"], group.nodes.new("NodeGroupOutput").inputs[0])
    inner.inputs["Iterations"].default_value = 20
    tree.nodes.remove(node)
    live = wired(outer.outputs[0])
    operators.bake(width=SIZE[0], height=SIZE[1], samples=1)
    assert selected().stack.shows_baked
    assert_matches(wired(None), live)
    operators.export_shader(filepath=str(tmp_path / "a.glsl"))
    assert "vec4 fractal_mandelbrot_set(" in (tmp_path / "a.glsl").read_text()


def test_a_deep_view_is_baked_into_it(node, monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (320,))
    view = {"center": (0, 1), "zoom": 9, "iterations": 100}
    selected().pattern.set_values(**view)
    operators.refresh()
    assert np.median(abs(display(wired(node.outputs["Color"])) - display(baked(**view))).max(-1)) < 2 / 255


def test_it_does_not_take_over_a_fractal_material():
    ours = stage.add("nebula").pattern.node
    operators.add_node(preset="julia")
    assert selected().pattern.node == ours
