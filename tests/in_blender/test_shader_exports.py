"""What the sidebar's Export takes from the file: its keys, its drivers and its whole material."""

import bpy
import pytest
import stage
from addon import compat
from comparing import assert_differs, assert_matches

import fractal_addon
from fractal_addon.exporting.targets import FORMATS

operators = bpy.ops.fractal


@pytest.fixture
def exported(tmp_path):
    def source(language):
        suffix = FORMATS[language].suffix
        operators.export_shader(language=language, filepath=str(tmp_path / f"a{suffix}"))
        return (tmp_path / f"a{suffix}").read_text()

    return source


@pytest.mark.parametrize("kind", ["LOOP", "MORPH"])
def test_a_loop_goes_on_beyond_the_scenes_range(kind, tmp_path, exported):
    stage.add("julia")
    bpy.context.scene.frame_end = 48
    operators.animate(kind=kind)
    operators.save_recipe(filepath=str(tmp_path / "a.json"))
    recipe = fractal_addon.load(tmp_path / "a.json")
    early, late, other = (fractal_addon.bake(recipe, (48, 48), time=time, samples=1) for time in (0.5, 20.5, 21.25))
    assert_matches(late, early)
    assert_differs(late, other)
    assert "_is_keyed" in exported("glsl")


def test_a_driver_is_sampled_over_the_scenes_range(exported):
    layer, scene = stage.add("julia"), bpy.context.scene
    scene.frame_end = 24
    layer.pattern.socket("zoom").driver_add("default_value").driver.expression = "sin(frame / 9) / 2"
    assert "zoom_is_keyed" in exported("godot_material")
    assert scene.frame_current == 0


def test_a_keyed_finish_and_mapping_go_with_the_material(exported):
    stack = stage.add("copper_relief").stack
    for group, name in ((stack.finish, "roughness"), (stack.mapping, "tiling")):
        group.socket(name).keyframe_insert("default_value", frame=1)
        group.set_values(**{name: 0.9 if name == "roughness" else (2, 2)})
        group.socket(name).keyframe_insert("default_value", frame=30)
    source = exported("three")
    assert "finish_roughness_is_keyed" in source
    assert "mapping_tiling_is_keyed" in source


def test_godot_gets_a_resource_unless_the_user_has_changed_the_one_there(exported, tmp_path):
    pattern, resource = stage.add("copper_relief").pattern, tmp_path / "a.tres"
    for zoom in (0.125, 0.375):
        stage.set_values(pattern, zoom=zoom)
        exported("godot_material")
        assert f"shader_parameter/zoom = {zoom}" in resource.read_text()
    resource.write_text(edited := resource.read_text().replace("zoom = 0.375", "zoom = 0.5"))
    exported("godot_material")
    assert resource.read_text() == edited


def test_the_users_own_nodes_are_not_dropped_silently(exported):
    material = bpy.data.materials.new("theirs")
    tree = compat.node_tree(material)
    tree.links.new(tree.nodes.new("ShaderNodeTexNoise").outputs[0], tree.nodes["Principled BSDF"].inputs[0])
    bpy.context.object.data.materials.append(material)
    operators.add_layer(preset="julia")
    with pytest.raises(RuntimeError, match="Use Texture Set"):
        exported("three")
    assert "vec4 fractal_" in exported("glsl")


def test_a_world_goes_to_the_web_as_a_sky(exported):
    stage.add_world("starfield")
    assert "fractal_sky(" in exported("three")
    with pytest.raises(RuntimeError, match="export godot_sky"):
        exported("godot_material")


def glaze(**values):
    material = bpy.data.materials.new("glaze")
    bpy.context.object.data.materials.append(material)
    sockets = compat.node_tree(material).nodes["Principled BSDF"].inputs
    for name, value in values.items():
        sockets[name].default_value = value
    return sockets


def test_a_layer_on_a_half_clear_material_keeps_its_alpha(exported):
    glaze(Alpha=0.375)
    operators.add_layer(preset="julia", style="PAINT")
    assert "alpha_result += (0.375)" in exported("godot_material")


def test_the_rendered_uv_map_is_read_and_none_is_if_there_is_none(exported):
    stage.add("julia")
    layers = bpy.context.object.data.uv_layers
    layers.new(name="Second").active_render = True
    assert "UV2.x" in exported("godot_material")
    while layers:
        layers.remove(layers[0])
    assert "UV.x" not in exported("godot_material")


@pytest.mark.blender_4
def test_a_flat_picture_is_exported_as_its_recipe_is(exported):
    stage.set_values(stage.add("julia").pattern, zoom=0.25)
    assert exported("godot") == fractal_addon.export(fractal_addon.load("julia", zoom=0.25), "godot")


@pytest.mark.blender_4
@pytest.mark.skipif(bpy.app.build_options.cycles_osl, reason="this build of Blender has OSL")
def test_a_script_is_refused_in_a_blender_without_osl():
    stage.add("julia")
    with pytest.raises(RuntimeError, match="no Open Shading Language"):
        operators.make_osl()
