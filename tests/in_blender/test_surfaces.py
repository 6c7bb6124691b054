"""Surface styles, round and box mappings, and worlds."""

import bpy
import numpy as np
import pytest
import stage
from addon import SURFACE_SWITCH, Layer
from comparing import assert_differs, assert_matches, display, is_blank

import fractal_addon

CALM = {"center": (0.5, 0.62), "radius": 0.45, "iterations": 30, "relief": 0.6, "mask_level": 5}


def calm_julia(style):
    look = stage.add("julia")
    stage.set_values(look.pattern, **CALM)
    stage.shorten(look.pattern)
    stage.set_option(look.stack.finish, "style", style)
    return look


def calm_map(name):
    return fractal_addon.bake(fractal_addon.load("julia", **CALM), (128, 128), name, samples=1)


@pytest.mark.parametrize(("coordinates", "turn"), [("UV", 0), ("UV", 1), ("screen", 0)])
def test_relief_tilts_the_real_normal(coordinates, turn, engine):
    look = calm_julia("relief")
    stage.set_option(look.stack.mapping, "coordinates", coordinates)
    stage.set_values(look.pattern, density=0, offset=0.5)
    stage.set_values(look.stack.finish, roughness=1)
    bpy.context.object.rotation_euler.z = turn * np.pi / 2
    stage.add_sun((0.9, 0, 0.6))
    normal = np.rot90(calm_map("normal") * 2 - 1, turn)
    tilt = (normal[..., 0] + 1j * normal[..., 1]) * 1j**turn
    facing = (tilt * np.conj(-1j * np.exp(0.6j))).real * np.sin(0.9) + normal[..., 2] * np.cos(0.9)
    gentle = (normal[..., 2] > 0.8) & (np.rot90(calm_map("height"), turn) < 0.9)
    assert np.corrcoef(stage.render(engine)[..., 1][gentle], facing[gentle])[0, 1] > 0.97


def test_a_decal_is_cut_out(engine):
    calm_julia("decal")
    bpy.context.scene.render.film_transparent = True
    mask = calm_map("alpha")
    is_sure = (mask == 0) | (mask == 1)
    assert 0.1 < mask.mean() < 0.9
    assert (stage.render(engine)[..., 3].round() == mask)[is_sure].mean() > 0.99


def test_an_inlay_is_metal_where_the_mask_is():
    look = calm_julia("inlay")
    stage.set_values(look.stack.finish, metal_color=(1, 0, 0, 1), metal_roughness=0.7)
    stage.set_values(look.pattern, relief=0)
    stage.add_sun()
    picture, mask = stage.render("cycles"), calm_map("alpha")
    is_red = picture[..., 0] > 20 * picture[..., 2]
    assert is_red[mask == 1].mean() > 0.98
    assert is_red[mask == 0].mean() < 0.02


@pytest.mark.parametrize("style", ["relief", "inlay", "decal"])
def test_a_styled_bake_looks_the_same(style):
    look = calm_julia(style)
    stage.add_sun()
    bpy.context.scene.cycles.samples = 32
    live = stage.render("cycles")
    bpy.ops.fractal.bake(width=640, height=640)
    assert look.stack.baked_image(SURFACE_SWITCH).colorspace_settings.is_data
    stage.set_values(look.pattern, center=(9, 9))
    error = abs(display(stage.render("cycles")) - display(live))
    assert not is_blank(live)
    assert np.median(error.max(-1)) < 1 / 255
    assert error.mean() < 4 / 255


def ball():
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_uv_sphere_add(segments=256, ring_count=128, rotation=(-np.pi / 2, 0, 0))
    bpy.ops.object.shade_smooth()
    u, v = np.meshgrid(*[np.linspace(-1, 1, 257)[1::2]] * 2)
    return u, -v, u**2 + v**2 < 0.9


def test_the_riemann_sphere_and_its_bake(engine):
    x, y, inside = ball()
    look = stage.add("julia")
    stage.set_option(look.pattern, "seamless", False)
    stage.set_values(look.pattern, iterations=12, center=(0.3, 0.5), radius=1.7)
    stage.shorten(look.pattern)
    stage.set_option(look.stack.mapping, "coordinates", "sphere")
    live = stage.render(engine)
    point = 0.45 * (x + 1j * y) / (1 + np.sqrt(np.maximum(1 - x * x - y * y, 0)))
    flat = stage.baked("julia", (2000, 2000), iterations=12, center=(0.3, 0.5), radius=1.7)
    expected = flat[
        ((0.5 - point.imag) * 2000).astype(int).clip(0, 1999), ((0.5 + point.real) * 2000).astype(int).clip(0, 1999)
    ]
    assert_matches(live[inside][None], expected[inside][None])
    bpy.ops.fractal.bake(width=2048, height=1024)
    assert look.stack.node("color image").type == "TEX_ENVIRONMENT"
    assert np.median(abs(display(stage.render(engine)) - display(live))[inside]) < 1 / 255


def test_box_mapping_blends_its_sides():
    x, y, inside = ball()
    look = stage.add("mandelbrot_classic")
    stage.set_option(look.stack.mapping, "coordinates", "box")
    stage.set_option(look.pattern, "seamless", False)
    stage.set_values(look.stack.mapping, tiling=(1, 1), offset=(0, 0))
    facing = np.sqrt(np.maximum(1 - x * x - y * y, 0)) - np.maximum(abs(x), abs(y))
    same = (abs(display(stage.render("cycles")) - display(stage.baked("mandelbrot_classic"))) < 0.02).all(-1)
    assert same[inside & (facing > 0.27)].mean() > 0.98
    assert 0.4 < same[inside & (abs(facing) < 0.02)].mean() < 0.75
    assert same[inside & (facing < -0.27)].mean() < 0.3


def look_at_the_sky(preset="nebula"):
    bpy.data.objects.remove(bpy.context.object)
    camera = bpy.context.scene.camera
    camera.data.type, camera.rotation_euler = "PERSP", (1.7, 0.2, 0.3)
    assert bpy.ops.fractal.add_world(preset=preset) == {"FINISHED"}
    return Layer.of(bpy.context.scene.world)


@pytest.mark.parametrize("preset", ["nebula", "starfield", "newton"])
def test_a_world_equals_its_panorama(preset):
    look = look_at_the_sky(preset)
    stage.set_values(look.stack.mapping, spin=0)
    stage.make_the_camera_panoramic()
    recipe = fractal_addon.load(preset)
    if "size" in recipe.parameters:  # Cycles' narrowest filter is still wider than a star here.
        stage.set_values(look.pattern, size=12, star_scale=0.1)
        recipe = recipe.replace(size=12, star_scale=0.1)
    assert_matches(
        stage.render("cycles", (512, 256)),
        fractal_addon.bake(recipe, (512, 256), samples=1, projection="equirect"),
        f"{preset} world",
    )


def test_the_engines_and_the_bake_show_the_same_sky():
    look = look_at_the_sky()
    stage.set_values(look.stack.mapping, spin=0.5, tilt=0.2)
    live = stage.render("cycles")
    assert_matches(stage.render("eevee"), live, "nebula world in EEVEE against Cycles")
    stage.set_values(look.pattern, brightness=0, roughness=0.35)
    live = stage.render("cycles")
    bpy.ops.fractal.bake(width=2048, height=1024, samples=1)
    stage.set_values(look.pattern, seed=99)
    assert_matches(stage.render("cycles"), live)
    look.stack.shows_baked = False
    assert_differs(stage.render("cycles"), live)


def test_the_light_of_a_sky_is_set_apart_from_its_look(engine):
    old = bpy.context.scene.world = bpy.data.worlds.new("mine")
    bpy.context.object.scale = 0.4, 0.4, 1
    bpy.context.scene.camera.data.type = "PERSP"
    bpy.context.scene.cycles.samples = 64
    bpy.ops.fractal.add_world(preset="starfield")
    assert old.use_fake_user
    look = Layer.of(bpy.context.scene.world)
    stage.set_values(look.pattern, sky_color=(0.1, 0.1, 0.1, 1), brightness=0)

    def card_and_sky():
        picture = stage.render(engine, (32, 32))[..., 1]
        return np.array([picture[15:17, 15:17].mean(), picture[:3].mean()])

    before = card_and_sky()
    stage.set_values(look.stack.finish, light=4, strength=0.5)
    np.testing.assert_allclose(card_and_sky() / before, (4, 0.5), rtol=0.1)


def test_a_flat_pattern_is_refused_as_a_world():
    with pytest.raises(RuntimeError, match="cannot be a world"):
        bpy.ops.fractal.add_world(preset="starfield_classic")
    assert not bpy.data.worlds
