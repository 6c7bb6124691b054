"""OSL in Cycles. Only Blender's own wheels have it, so this file is not run in the other builds."""

import json
import os
from pathlib import Path

import bpy
import numpy as np
import op_shader
import pytest
import stage
from addon import MODULE, Layer, compat
from comparing import assert_matches
from oracles.solids import sponge

import fractal_addon
from fractal_addon.backends.source import dialects

SCRIPTS = Path(os.environ["FRACTAL_SCRIPTS"])


def show_script(source, port="Vector"):
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.shading_system = "CYCLES", True
    material = bpy.data.materials.new("script")
    tree = compat.node_tree(material)
    script, text = tree.nodes.new("ShaderNodeScript"), bpy.data.texts.new("script.osl")
    text.from_string(source)
    script.script = text
    assert script.outputs, "It did not compile."
    emission = tree.nodes.new("ShaderNodeEmission")
    tree.links.new(tree.nodes.new("ShaderNodeTexCoord").outputs["UV"], script.inputs[port])
    tree.links.new(script.outputs[0], emission.inputs[0])
    tree.links.new(emission.outputs[0], tree.get_output_node("ALL").inputs[0])
    bpy.context.object.data.materials.append(material)
    return script


def test_op_cases():
    rows = len(op_shader.ROWS)
    main = f"{{ Color = verdict(int(Vector.x * {rows}), sign(Vector.y)); }}"
    main = f"shader ops(vector Vector = 0, output color Color = 0) {main}"
    show_script(op_shader.source(dialects.OSL) + main)
    assert op_shader.wrong_rows(stage.render("cycles", (rows, 4))[2, :, 0]) == []


@pytest.mark.parametrize("path", sorted(SCRIPTS.glob("*.json")), ids=lambda path: path.stem)
def test_a_script_compiles_and_renders(path):
    """tests/test_in_blender.py has exported it, and compares the picture with its bake."""
    source, side, time = json.loads(path.read_text())
    show_script(source).inputs["Time"].default_value = time
    np.save(path.with_suffix(".npy"), stage.render("cycles", (side, side)))


def test_the_script_version_keeps_keys_and_has_no_iteration_limit():
    original = stage.add("mandelbrot")
    for frame, zoom in ((0, 0), (48, 0.4)):
        original.pattern.socket("zoom").default_value = zoom
        original.pattern.socket("zoom").keyframe_insert("default_value", frame=frame)
    bpy.context.preferences.addons["cycles"].preferences.compute_device_type = "CUDA"
    bpy.context.scene.cycles.device = "GPU"
    assert bpy.ops.fractal.make_osl() == {"FINISHED"}
    assert bpy.context.scene.cycles.device == "CPU", "CUDA has no OSL."
    look = Layer.of(bpy.context.object.active_material)
    assert look.owner != original.owner
    assert original.owner.users
    assert not original.pattern.description.is_scripted
    assert "SCRIPT" in {node.type for node in look.pattern.node.node_tree.nodes}
    stage.set_option(look.pattern, "power", 3)
    bpy.context.scene.frame_set(24)
    assert_matches(stage.render("cycles"), stage.baked("mandelbrot", time=1, zoom=0.2, power=3))

    stage.set_option(look.pattern, "power", 2)
    stage.set_values(look.pattern, center=(0.2500002, 0), radius=1e-12, iterations=20_000, inside_color=(0, 0, 0, 1))
    # The add-on would bake so deep a view, and the script would not run.
    bpy.ops.preferences.addon_disable(module=MODULE)
    picture = stage.render("cycles", (16, 16))
    bpy.ops.preferences.addon_enable(module=MODULE)
    assert np.mean(picture[..., :3].max(-1) > 0) > 0.5, "This point escapes after about 7,000 steps."


def test_a_shapes_distance_is_an_output():
    recipe = fractal_addon.load("menger")
    script = show_script(fractal_addon.export(recipe, "osl"))
    script.id_data.links.new(script.outputs["Distance"], script.outputs[0].links[0].to_socket)
    u, v = np.meshgrid((np.arange(64) + 0.5) / 32 - 1, 1 - (np.arange(64) + 0.5) / 32)
    wanted = [sponge(np.array((x, y, 0)), **recipe.parameters) for x, y in zip(u.ravel(), v.ravel(), strict=True)]
    assert np.allclose(stage.render("cycles", (64, 64))[..., 0].ravel().clip(0), np.clip(wanted, 0, None), atol=1e-3)


def test_a_whole_surface_has_the_base_colour_of_its_recipe():
    recipe = fractal_addon.load("copper_relief")
    script = show_script(fractal_addon.export(recipe, "osl_surface"), "UV")
    assert [each.name for each in script.outputs][:3] == ["BaseColor", "Metallic", "Roughness"]
    wanted = fractal_addon.bake(recipe, (96, 96), samples=1)
    assert_matches(stage.render("cycles", (96, 96)), wanted, "copper_relief's surface in OSL")
