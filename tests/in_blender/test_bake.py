"""Bake and Bake to File give the picture that the live material shows."""

import bpy
import numpy as np
import pytest
import stage
from addon import selected
from comparing import assert_matches, display, matches

import fractal_addon

SIZE = {"width": stage.SIZE, "height": stage.SIZE}


def bake(**settings):
    assert bpy.ops.fractal.bake(**{**SIZE, "samples": 1, **settings}) == {"FINISHED"}
    return selected().stack.baked_image()


def smooth_julia():
    """Adds a picture so gentle that filtering its bake does not change it."""
    material = stage.add("julia")
    stage.set_values(material.pattern, center=(1.1, 0.9), radius=0.55, density=6, iterations=20)
    return material


@pytest.mark.parametrize("preset", ["julia", "starfield", "mandelbrot_classic"])
def test_the_bake_is_the_current_frame(preset):
    stage.add(preset)
    bpy.context.scene.frame_set(48)
    expected = fractal_addon.bake(fractal_addon.load(preset), (128, 128), time=2)
    assert_matches(stage.pixels(bake(samples=0)), expected)


def test_keys_and_the_objects_place_are_baked():
    pattern = stage.add("starfield").pattern
    for frame, size in ((0, 1), (24, 3)):
        pattern.socket("size").default_value = size
        pattern.socket("size").keyframe_insert("default_value", frame=frame)
    bpy.context.scene.frame_set(12)
    bpy.context.object.location = 3, 1, 1
    recipe = fractal_addon.load("starfield", size=2, position=(3, 2))
    assert_matches(stage.pixels(bake()), fractal_addon.bake(recipe, (128, 128), time=0.5, samples=1))


@pytest.mark.parametrize(("mode", "blend"), [("RGB", "B_SPLINE"), ("RGB", "CONSTANT"), ("HSV", "LINEAR")])
def test_an_edited_ramp_bakes_as_it_renders(mode, blend):
    ramp = stage.add("julia").node("ramp").color_ramp
    ramp.color_mode, ramp.interpolation = mode, blend
    ramp.elements[2].color = 1, 0, 0, 1
    assert_matches(stage.render("cycles"), stage.pixels(bake()))


def test_one_switch_shows_either_version(engine):
    material = smooth_julia()
    stage.set_values(material.stack.mapping, tiling=(2, 1), offset=(0.25, 0.5))
    live = stage.render(engine)
    bake(width=256, height=256)
    assert material.pattern.node.fractal_show == "BAKED"
    stage.set_values(material.pattern, offset=0.4)
    assert_matches(stage.render(engine), live)
    material.pattern.node.fractal_show = "LIVE"
    assert not matches(stage.render(engine), live)
    assert material.stack.baked_image() is not None


def test_a_baked_material_does_not_compute_the_live_pattern():
    """At any factor, a Mix node would leave the loop in EEVEE's shader."""
    material = smooth_julia()
    bake()
    switch = material.stack.node("color switch")
    assert switch.mute
    assert {link.from_socket.links[0].from_node for link in switch.internal_links if link.to_socket.is_linked} == {
        material.stack.node("color image")
    }


@pytest.mark.parametrize("coordinates", ["UV", "screen"])
@pytest.mark.parametrize("size", [(512, 512), (640, 360), (256, 512)])
def test_a_bake_of_any_shape_lines_up(coordinates, size):
    material = smooth_julia()
    material.stack.mapping.set_options(coordinates=coordinates)
    live = stage.render("cycles", (160, 90))
    bake(width=size[0], height=size[1])
    assert_matches(stage.render("cycles", (160, 90)), live)


@pytest.mark.parametrize("transform", ["Standard", "AgX", "Filmic"])
def test_mid_grey_under_any_view_transform(transform, saved, tmp_path):
    bpy.context.scene.view_settings.view_transform, bpy.context.scene.view_settings.exposure = transform, 2
    recipe = fractal_addon.load("julia", palette=[[0, "#808080"]], inside_color="#808080")
    stage.add(saved(recipe))
    for file_format, suffix, stored in (("PNG8", "png", 128 / 255), ("EXR32", "exr", 0.216)):
        path = str(tmp_path / f"grey.{suffix}")
        bpy.ops.fractal.bake_to_file(filepath=path, file_format=file_format, **SIZE)
        for image in (bpy.data.images.load(path), bake(file_format=file_format)):
            np.testing.assert_allclose(stage.pixels(image)[..., :3], stored, atol=3e-4)
        np.testing.assert_allclose(display(stage.render("cycles")) * 255, 128, atol=0.5)


def test_baking_again_drops_only_an_untouched_unused_bake():
    stage.add("julia")
    name = bake().name
    assert bake().name == name
    assert len(bpy.data.images) == 1

    painted = bake()
    painted.pixels[0] = 0.123
    painted.pack()
    used = bake()
    bpy.data.textures.new("mine", "IMAGE").image = used
    assert {bake(), painted, used} == set(bpy.data.images)
    assert painted.use_fake_user


def _link_a_socket(material):
    material.tree.links.new(material.tree.nodes.new("ShaderNodeTexNoise").outputs[0], material.pattern.socket("zoom"))


def _rewire_the_ramp(material):
    material.tree.links.new(material.tree.nodes.new("ShaderNodeValue").outputs[0], material.node("ramp").inputs[0])


@pytest.mark.parametrize(
    ("spoil", "settings", "cause"),
    [
        (_link_a_socket, {}, "'Zoom' is linked"),
        (_rewire_the_ramp, {}, "link into 'Palette'"),
        (lambda material: material.tree.nodes.remove(material.node("ramp")), {}, "'Palette' node has been deleted"),
        (lambda material: stage.set_values(material.pattern, zoom=float("nan")), {}, "'zoom' must be"),
        (lambda material: None, {"width": 0}, "'width' must be"),
        (lambda material: None, {"height": 100_000}, "32,768"),
        (lambda material: None, {"width": 30_000, "height": 30_000}, "Bake to a file"),
    ],
)
def test_a_refused_bake_keeps_the_last(spoil, settings, cause):
    material = stage.add("julia")
    image = bake()
    spoil(material)
    with pytest.raises(RuntimeError, match=cause):
        bake(**settings)
    assert list(bpy.data.images) == [image] == [material.stack.baked_image()]


def test_an_unwritable_path(tmp_path):
    stage.add("julia")
    with pytest.raises(RuntimeError, match="folder does not exist"):
        bpy.ops.fractal.bake_to_file(filepath=str(tmp_path / "missing/a.png"))


RABBIT = fractal_addon.load("julia", c=(-0.12, 0.75), iterations=16, speed=0, inside_color="#3060c0")
GOLD = np.array((0.9, 0.5, 0.1))


def over_black(picture):
    return picture[..., :3] * picture[..., 3:]


@pytest.mark.parametrize(
    ("style", "values", "expected"),
    [
        ("emissive", {"strength": 0.3}, lambda color, mask: (color * 0.3, 1)),
        ("lit", {"glow": 0.5}, lambda color, mask: (color.clip(0, 1) + color * 0.5, 1)),
        ("relief", {}, lambda color, mask: (color.clip(0, 1), 1)),
        ("inlay", {"metal_color": GOLD}, lambda color, mask: (color.clip(0, 1) * (1 - mask) + GOLD * mask, 1)),
        ("decal", {}, lambda color, mask: (color.clip(0, 1) * mask, mask)),
        ("veil", {"strength": 0.5}, lambda color, mask: (color * 0.5, color.max(-1, keepdims=True).clip(0, 1))),
        ("PAINT", {"opacity": 0.5}, lambda color, mask: (color.clip(0, 1) * mask * 0.5, mask * 0.5)),
        ("GLOW", {"opacity": 0.5, "strength": 3}, lambda color, mask: (color * mask * 1.5, mask)),
        ("INLAY", {"metal_color": GOLD}, lambda color, mask: (GOLD * mask, mask)),
        ("ENGRAVE", {"cut_color": GOLD}, lambda color, mask: (GOLD * 0.25 * mask, mask)),
    ],
)
def test_a_file_and_a_card_show_the_finish_before_any_lamp(style, values, expected, saved, tmp_path):
    """Styles in capitals are those of Add Layer. What is expected is the light over black, and the alpha."""
    if style.isupper():
        bpy.ops.fractal.add_layer(preset=saved(RABBIT), style=style)
    else:
        stage.add(saved(RABBIT.replace(**{"finish.style": style})))
    selected().stack.finish.set_values(**values)
    color, mask = (fractal_addon.bake(RABBIT, (32, 32), name, samples=1) for name in ("color", "mask"))
    light, alpha = expected(color[..., :3], mask[..., None])
    for device in ("CPU", *["GPU"] * (bpy.app.version >= (5, 0))):
        bpy.ops.fractal.bake_to_file(filepath=str(tmp_path / "a.npy"), width=32, height=32, samples=1, device=device)
        picture = np.load(tmp_path / "a.npy")
        assert_matches(over_black(picture), light)
        np.testing.assert_allclose(picture[..., 3:], np.broadcast_to(alpha, (32, 32, 1)), atol=2e-3)

    bpy.ops.fractal.add_card()
    scene = bpy.context.scene
    scene.cycles.samples, scene.cycles.pixel_filter_type, scene.cycles.filter_width = 16, "BLACKMAN_HARRIS", 0.01
    scene.render.image_settings.file_format = "OPEN_EXR"
    assert np.mean(abs(display(stage.render("cycles", (32, 32))) - display(light)).max(-1) < 3 / 255) > 0.95


def test_the_bake_in_the_blend_stays_before_the_finish(saved):
    stage.add(saved(RABBIT.replace(**{"finish.strength": 0.3})))
    assert_matches(stage.pixels(bake()), fractal_addon.bake(RABBIT, (128, 128), samples=1))
