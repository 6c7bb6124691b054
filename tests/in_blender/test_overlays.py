"""Add Layer, on materials and worlds that the user made."""

import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import Layer, add_node, compat, selected, stills
from comparing import assert_matches

import fractal_addon
from fractal_addon import load

SIZE = (64, 64)
RABBIT = load("julia", c=(-0.12, 0.75), iterations=20, mask_level=8, density=2, inside_color="#3060a0", speed=0)
RED = np.array([0.5, 0, 0])
STYLES = ["PAINT", "GLOW", "INLAY", "ENGRAVE"]
operators = bpy.ops.fractal


@pytest.fixture
def rabbit(saved):
    return saved(RABBIT)


def baked(map="color", recipe=RABBIT):
    return fractal_addon.bake(recipe, SIZE, map, samples=1)


def shown(engine="cycles"):
    return stage.render(engine, SIZE)[..., :3]


def glaze():
    """Gives the card a lit material with a texture of its own."""
    material = bpy.data.materials.new("Glaze")
    tree = compat.node_tree(material)
    shader, checker = (
        modelling.node_of(tree, "BSDF_PRINCIPLED"),
        tree.nodes.new("ShaderNodeTexChecker"),
    )
    checker.inputs[1].default_value, checker.inputs[3].default_value = (0.1, 0.6, 0.4, 1), 2.7
    tree.links.new(checker.outputs[0], shader.inputs[0])
    bpy.context.object.data.materials.append(material)
    stage.add_sun((0.5, 0, 0))
    return material


def wiring(tree):
    links = sorted((link.from_node.name, link.to_node.name, link.to_socket.identifier) for link in tree.links)
    return sorted((node.name, node.location[:]) for node in tree.nodes), links, dict(tree), tree.animation_data


@pytest.mark.parametrize("style", STYLES)
def test_outside_the_mask_nothing_changes_and_removing_leaves_no_trace(rabbit, style, engine):
    if engine == "eevee" and style != "INLAY" and not stage.FULL:
        pytest.skip("only with --full")
    material = glaze()
    before, wired, mask = shown(engine), wiring(material.node_tree), baked("mask")
    operators.add_layer(preset=rabbit, style=style)
    assert bpy.context.object.active_material == material
    change = abs(shown(engine) - before).max(-1)
    assert (change[mask == 0] < 1e-3).mean() > 0.995
    assert (change[mask == 1] > 0.02).mean() > 0.9
    operators.remove_layer()
    assert wiring(material.node_tree) == wired
    assert Layer.of(material) is None


def test_layers_stack_move_hide_and_are_saved(rabbit, tmp_path):
    bpy.context.object.data.materials.append(modelling.paint("red", RED))
    turned = RABBIT.replace(rotation=90)
    operators.add_layer(preset=rabbit, style="GLOW")
    selected().stack.finish.set_values(strength=1)
    operators.add_layer(preset=rabbit, style="PAINT")
    selected().pattern.set_values(rotation=90)
    modelling.reopen(tmp_path)
    glowing = baked()[..., :3] * baked("mask")[..., None]
    uncovered = 1 - baked("mask", turned)[..., None]  # Paint is black without a lamp.
    assert_matches(shown(), (RED + glowing) * uncovered)
    operators.move_layer(direction="DOWN")
    assert_matches(shown(), RED * uncovered + glowing)
    selected().pattern.node.fractal_shows_overlay = False
    assert_matches(shown(), RED + glowing)
    selected().pattern.node.fractal_shows_overlay = True
    stage.set_option(selected().stack.finish, "style", "glow")
    selected().stack.finish.set_values(strength=1)
    operators.select_layer(layer=2)
    operators.remove_layer()
    assert_matches(shown(), RED + baked("color", turned)[..., :3] * (1 - uncovered))


def test_a_layer_bakes_exports_randomizes_and_takes_a_blended_layer(rabbit, tmp_path):
    stage.add("mandelbrot_classic")
    operators.add_layer(preset=rabbit, style="GLOW")
    operators.stack_layer(preset="mandelbrot")
    operators.add_transform(kind="twist")
    assert [len(each.stack.layers) for each in Layer.all_in(selected().owner)] == [1, 2, 2]
    assert not Layer.all_in(selected().owner)[0].transforms
    operators.remove_layer()
    operators.remove_transform(name="twist")
    live = shown()
    operators.bake(width=SIZE[0], height=SIZE[1], samples=1)
    assert [each.stack.shows_baked for each in Layer.all_in(selected().owner)] == [False, True]
    assert_matches(shown(), live)
    operators.bake_to_file(filepath=str(tmp_path / "a.npy"), width=SIZE[0], height=SIZE[1], samples=1)
    np.testing.assert_allclose(np.load(tmp_path / "a.npy")[..., 3], baked("mask"), atol=1e-4)
    operators.export_shader(filepath=str(tmp_path / "a.glsl"))
    assert "-0.12" in (tmp_path / "a.glsl").read_text()
    operators.randomize(seed=1)
    assert abs(shown() - live).mean() > 0.01
    images = len(bpy.data.images)
    operators.remove_layer()
    assert len(bpy.data.images) == images - 2
    assert_matches(shown(), stage.baked("mandelbrot_classic", SIZE))


def test_each_engines_own_output_gets_the_layer(rabbit, engine):
    tree = (material := modelling.paint("red", RED)).node_tree
    bpy.context.object.data.materials.append(material)
    output, blue = tree.nodes.new("ShaderNodeOutputMaterial"), tree.nodes.new("ShaderNodeEmission")
    output.target, blue.inputs[0].default_value = "CYCLES", (0, 0, 0.5, 1)
    tree.links.new(blue.outputs[0], output.inputs[0])
    operators.add_layer(preset=rabbit, style="GLOW")
    under = (0, 0, 0.5) if engine == "cycles" else RED
    assert_matches(shown(engine), under + 2 * baked()[..., :3] * baked("mask")[..., None])


def test_an_object_with_no_material_gets_one(rabbit):
    operators.add_layer(preset=rabbit)
    assert_matches(shown(), 2 * baked()[..., :3] * baked("mask")[..., None])


def test_stars_over_the_users_sky(tmp_path):
    bpy.data.objects.remove(bpy.context.object)
    stage.make_the_camera_panoramic()
    world = modelling.plain_world((0.1, 0.02, 0.2))
    tree = world.node_tree
    world.cycles.sampling_method, wired = "NONE", wiring(tree)
    with pytest.raises(RuntimeError, match="no surface to inlay"):
        operators.add_layer(preset="nebula", style="INLAY")
    operators.add_layer(preset="nebula")
    sky = fractal_addon.bake(load("nebula"), (128, 64), projection="equirect", samples=1)[..., :3]
    assert_matches(stage.render("cycles", (128, 64)), sky + np.array([0.1, 0.02, 0.2]))
    operators.remove_layer()
    assert wiring(tree) == wired


def test_a_projected_layer_follows_its_empty_and_ends_at_its_box(rabbit):
    bpy.context.object.data.materials.append(modelling.paint("red", RED))
    operators.add_layer(preset=rabbit, style="GLOW")
    stage.set_option(selected().stack.finish, "masked", False)
    stage.set_option(selected().stack.mapping, "coordinates", "projector")
    (empty,) = bpy.context.object.children
    empty.location, empty.scale = (0.5, 0.5, 0), (0.5, 0.5, 0.5)
    expected = np.zeros((128, 128, 3)) + RED
    expected[:64, 64:] += 2 * baked()[..., :3]
    assert_matches(stage.render("cycles", (128, 128)), expected)
    empty.location.z = 1
    assert modelling.is_all(shown(), RED)
    stage.set_option(selected().stack.mapping, "coordinates", "UV")
    assert selected().stack.mapping.value("repeat")
    operators.remove_layer()
    assert not bpy.context.object.children


def test_a_layer_is_cut_away_where_its_material_is(rabbit):
    shader = modelling.node_of(glaze().node_tree, "BSDF_PRINCIPLED")
    shader.inputs["Alpha"].default_value = 0
    operators.add_layer(preset=rabbit, style="ENGRAVE")
    assert shown().max() == 0


@pytest.mark.parametrize("preset", ["tricorn", "seahorse_valley", "burning_ship"])
def test_a_presets_mask_is_worth_seeing(preset):
    operators.add_layer(preset=preset)
    selected().tree.links.new(selected().pattern.output("mask"), selected().tree.get_output_node("ALL").inputs[0])
    assert 0.1 < shown().mean() < 0.6


def cut_card(way):
    """Makes a lit card whose left half is cut away, and whose right half fades in from a soft edge."""
    tree = glaze().node_tree
    bpy.context.scene.render.film_transparent = True
    shader, output = modelling.node_of(tree, "BSDF_PRINCIPLED"), tree.get_output_node("ALL")

    def alpha_in(tree):
        uv = tree.nodes.new("ShaderNodeTexCoord").outputs["UV"]
        across = add_node(tree, "ShaderNodeSeparateXYZ", uv)
        return add_node(tree, "ShaderNodeMath", across, 4, -2, operation="MULTIPLY_ADD", use_clamp=True, name="Edge")

    def cut_in(tree, alpha, source):
        return add_node(tree, "ShaderNodeMixShader", alpha, add_node(tree, "ShaderNodeBsdfTransparent"), source)

    def group_in(tree, build, *sources):
        group = bpy.data.node_groups.new("Leaf", "ShaderNodeTree")
        group.interface.new_socket("Shader", socket_type="NodeSocketShader")
        group.interface.new_socket("Alpha", socket_type="NodeSocketFloat")
        group.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
        given = group.nodes.new("NodeGroupInput").outputs
        group.links.new(build(group, given[0], given[1]), group.nodes.new("NodeGroupOutput").inputs[0])
        return add_node(tree, "ShaderNodeGroup", *sources, node_tree=group)

    lit = shader.outputs[0]
    match way:
        case "socket":
            tree.links.new(alpha_in(tree), shader.inputs["Alpha"])
        case "mix":
            lit = cut_in(tree, alpha_in(tree), lit)
        case "group input":
            lit = group_in(tree, lambda group, source, alpha: cut_in(group, alpha, source), lit, alpha_in(tree))
        case "before a group":
            lit = group_in(tree, lambda _, source, __: source, cut_in(tree, alpha_in(tree), lit))
        case "nested group":

            def inner(group, source, _):
                return cut_in(group, alpha_in(group), source)

            lit = group_in(tree, lambda group, source, _: group_in(group, inner, source), lit)
    tree.links.new(lit, output.inputs[0])
    return tree


def alpha_shown(engine="cycles"):
    scene = bpy.context.scene
    scene.cycles.samples, scene.eevee.taa_render_samples = 32, 32
    return stage.render(engine, (32, 32))[..., 3]


@pytest.mark.parametrize("way", ["socket", "mix", "group input", "before a group", "nested group"])
def test_layers_leave_holes_and_soft_edges_as_they_are(rabbit, way):
    tree = cut_card(way)
    alpha, before, wired, groups = alpha_shown(), shown(), wiring(tree), set(bpy.data.node_groups)
    assert (alpha[:, :15] == 0).all()
    for style in STYLES:
        operators.add_layer(preset=rabbit, style=style)
        selected().stack.finish.set_options(masked=False)
        np.testing.assert_allclose(alpha_shown().mean(0), alpha.mean(0), atol=0.03)
        assert shown()[:, :30].max() == 0
    assert abs(shown() - before)[:, 50:].mean() > 0.05
    for _ in STYLES:
        operators.remove_layer()
    assert wiring(tree) == wired
    assert not [group for group in set(bpy.data.node_groups) - groups if "Leaf" in group.name]


def test_holes_follow_the_users_later_edits_and_keys(rabbit, tmp_path, engine):
    shader = modelling.node_of(glaze().node_tree, "BSDF_PRINCIPLED")
    bpy.context.scene.render.film_transparent = True
    operators.add_layer(preset=rabbit, style="PAINT")
    for frame, alpha in ((0, 1), (10, 0)):
        shader.inputs["Alpha"].default_value = alpha
        shader.inputs["Alpha"].keyframe_insert("default_value", frame=frame)
    modelling.reopen(tmp_path)
    bpy.context.scene.frame_set(10)
    assert alpha_shown(engine).max() == 0
    bpy.context.scene.frame_set(0)
    assert alpha_shown().min() == 1


def test_holes_follow_an_edit_inside_a_group(rabbit):
    cut_card("nested group")
    operators.add_layer(preset=rabbit, style="PAINT")
    next(group for group in bpy.data.node_groups if group.name[0] == "L" and "Edge" in group.nodes).nodes[
        "Edge"
    ].inputs[2].default_value = -3
    bpy.context.view_layer.update()
    assert alpha_shown()[:, :23].max() == 0


def test_a_layer_keeps_out_of_a_decals_holes_but_shows_on_a_window(rabbit, saved):
    bpy.context.scene.render.film_transparent = True
    stage.add(saved(RABBIT.replace(rotation=90, **{"finish.style": "decal"})))
    alpha = alpha_shown()
    operators.add_layer(preset=rabbit, style="PAINT")
    assert abs(alpha_shown() - alpha).mean() < 0.01
    bpy.context.object.data.materials.clear()
    tree = cut_card("mix")
    mix = modelling.node_of(tree, "MIX_SHADER")
    tree.links.new(tree.nodes.new("ShaderNodeFresnel").outputs[0], mix.inputs[0])
    operators.add_layer(preset=rabbit, style="PAINT")
    assert alpha_shown().max() == 1


@pytest.mark.skipif(compat.HAS_ZONES, reason="only Blender 4 unrolls loops")
def test_layers_that_one_shader_cannot_hold_are_baked_and_freed_again(monkeypatch):
    monkeypatch.setattr(stills, "SIDES", SIZE[:1])
    material = glaze()
    for preset in ("stalks", "copper_relief", "celtic_knot", "azulejo", "lace"):
        operators.add_layer(preset=preset, style="PAINT")
    baked_layers = [each.name for each in Layer.all_in(material) if each.pattern.description.is_baked]
    assert baked_layers == ["Stalks", "Copper Relief"], "The largest are baked first."
    if stage.FULL:  # This shader takes EEVEE most of a minute to compile.
        assert abs(shown("eevee").mean((0, 1)) - shown().mean((0, 1))).max() < 0.05
    operators.remove_layer()
    operators.remove_layer()
    assert not any(each.pattern.description.is_baked for each in Layer.all_in(material))


@pytest.mark.skipif(compat.HAS_ZONES, reason="only Blender 4 unrolls loops")
def test_the_users_own_nodes_count_against_the_shaders_room(rabbit, monkeypatch):
    monkeypatch.setattr(stills, "SIDES", SIZE[:1])
    tree = (material := modelling.paint("red", RED)).node_tree
    bpy.context.object.data.materials.append(material)
    emission = modelling.node_of(tree, "EMISSION")
    inner = bpy.data.node_groups.new("Heavy", "ShaderNodeTree")
    for side in ("INPUT", "OUTPUT"):
        inner.interface.new_socket("Color", in_out=side, socket_type="NodeSocketColor")
    color = inner.nodes.new("NodeGroupInput").outputs[0]
    for _ in range(39):
        color = add_node(inner, "ShaderNodeVectorMath", color, (0, 0, 0))
    inner.links.new(color, inner.nodes.new("NodeGroupOutput").inputs[0])
    color = tuple(RED)
    for _ in range(48):
        color = add_node(tree, "ShaderNodeGroup", color, node_tree=inner)
    tree.links.new(color, emission.inputs[0])
    operators.add_layer(preset=rabbit, style="GLOW")
    assert selected().pattern.description.is_baked
    expected = RED + 2 * baked()[..., :3] * baked("mask")[..., None]
    assert_matches(shown("eevee"), expected)
