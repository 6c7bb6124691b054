"""Beads and the image trap as live nodes, and colours that follow the view until the user sets them."""

import struct

import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import compat, recipes, selected
from comparing import assert_differs, assert_matches
from composed import COMPOSED
from logos import LOGO, logo

import fractal_addon
from fractal_addon.color import png, small_images, srgb

SEAHORSE = {"center": (-0.7436439, 0.1318259), "zoom": 2}


def trap_pixels():
    return small_images.pixels_of(selected().pattern.options["trap_image"]).astype(int)


@pytest.mark.parametrize("name", ["image trap", "beads", "julia beads"])
def test_it_is_live(name, engine, saved):
    recipe = COMPOSED[name].replace(speed=0)
    assert not stage.add(saved(recipe)).pattern.description.is_baked
    assert_matches(stage.render(engine), stage.baked(recipe), f"{name} in {engine}")


def test_an_image_is_opened_saved_with_the_file_and_removed(tmp_path):
    look, path = stage.add("julia"), tmp_path / "logo.png"
    look.pattern.set_values(iterations=30)
    path.write_bytes(png.encode(logo()))
    assert bpy.ops.fractal.set_trap_image(filepath=str(path)) == {"FINISHED"}
    assert [image.name for image in bpy.data.images] == [".Fractal Trap"]
    expected = stage.baked("julia", trap_image=path, iterations=30)
    path.unlink()
    modelling.reopen(tmp_path)
    assert_matches(stage.render("cycles"), expected)
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "a.json"))
    assert fractal_addon.load(tmp_path / "a.json").parameters["trap_image"] == LOGO
    bpy.ops.fractal.swap_preset(preset="neon_dendrite")
    bpy.ops.fractal.randomize(seed=1)
    assert np.array_equal(trap_pixels(), small_images.pixels_of(LOGO))
    before = stage.render("cycles")
    bpy.ops.fractal.remove_trap_image()
    assert_differs(stage.render("cycles"), before)


@pytest.mark.parametrize("is_float", [False, True])
def test_an_image_of_the_file_is_used_and_left_as_it_is(is_float):
    stage.add("newton")
    pixels, image = logo()[::-1] / 255, bpy.data.images.new("mine", 48, 32, alpha=True, float_buffer=is_float)
    if is_float:
        pixels[..., :3] = srgb.decode(pixels[..., :3], np.where) * pixels[..., 3:]
    image.pixels.foreach_set(pixels.astype(np.float32).ravel())
    bpy.ops.fractal.set_trap_image(image="mine")
    assert abs(trap_pixels() - small_images.pixels_of(LOGO)).max() <= 1
    np.testing.assert_allclose(stage.pixels(image)[::-1], pixels, atol=1e-6)


# What each EXIF orientation asks of the stored pixels: whether to mirror them, and then the quarter turns to the left.
ORIENTATIONS = {1: (0, 0), 2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}


@pytest.mark.parametrize("route", ["file", "image", "packed image"])
def test_a_photograph_is_upright(route, tmp_path):
    stage.add("julia").pattern.set_values(iterations=10)
    photograph = bpy.data.images.new("photograph", 48, 32)
    photograph.pixels.foreach_set((logo()[::-1] / 255).astype(np.float32).ravel())
    photograph.file_format = "JPEG"
    photograph.save(filepath=str(tmp_path / "plain.jpg"))
    bpy.ops.fractal.set_trap_image(filepath=str(tmp_path / "plain.jpg"))
    stored, plain = trap_pixels(), (tmp_path / "plain.jpg").read_bytes()
    for orientation, (is_mirrored, turns) in ORIENTATIONS.items():
        block, path = b"Exif\0\0MM\0*" + struct.pack(">IHHHIH6x", 8, 1, 0x0112, 3, 1, orientation), tmp_path / "a.jpg"
        path.write_bytes(plain[:2] + struct.pack(">HH", 0xFFE1, len(block) + 2) + block + plain[2:])
        if route == "file":
            bpy.ops.fractal.set_trap_image(filepath=str(path))
        else:
            image = bpy.data.images.load(str(path))
            if route == "packed image":
                image.pack()
                path.unlink()
            bpy.ops.fractal.set_trap_image(image=image.name)
        assert np.array_equal(trap_pixels(), np.rot90(stored[:, ::-1] if is_mirrored else stored, turns)), orientation


def test_a_bad_image_changes_nothing(tmp_path):
    look = stage.add("julia")
    (tmp_path / "a.png").write_text("hello")
    for given in ({"filepath": str(tmp_path / "a.png")}, {"filepath": str(tmp_path / "b.png")}, {"image": "gone"}):
        with pytest.raises(RuntimeError, match=r"cannot read the image|no image named"):
            bpy.ops.fractal.set_trap_image(**given)
    assert not look.pattern.options["trap_image"]
    assert not bpy.data.images


def test_fit_writes_ordinary_values_and_leaves_keys():
    look = stage.add("mandelbrot")
    look.pattern.set_values(**SEAHORSE)
    look.pattern.set_iterations(300)
    look.pattern.socket("offset").keyframe_insert("default_value")
    before = recipes.pattern_recipe(look)
    bpy.ops.fractal.fit_colors()
    after = recipes.pattern_recipe(look)
    changed = {name for name, value in after.parameters.items() if before.parameters[name] != value}
    assert changed == {"color_start", "density"}
    assert_matches(stage.render("cycles"), stage.baked(after))


def test_a_location_is_fitted_and_a_recipe_is_not(tmp_path, saved):
    (tmp_path / "a.kfr").write_text("Re: -0.7436439\nIm: 0.1318259\nZoom: 200\nIterations: 300\n")
    bpy.ops.fractal.import_file(filepath=str(tmp_path / "a.kfr"))
    pattern, expected = selected().pattern, fractal_addon.load(tmp_path / "a.kfr")
    assert pattern.value("color_start") == expected.parameters["color_start"] > 0
    assert pattern.value("density") == expected.parameters["density"]
    bpy.ops.fractal.import_file(
        filepath=saved(fractal_addon.load("mandelbrot", **SEAHORSE, density=0.4, iterations=300))
    )
    pattern = selected().pattern
    assert (pattern.value("color_start"), pattern.value("density")) == (0, 0.4)


def test_randomize_keeps_what_the_user_has_set_or_keyed():
    pattern = stage.add("julia").pattern
    pattern.set_values(density=1.25)
    stage.set_option(pattern, "texture", "field_lines")
    pattern.socket("satin").keyframe_insert("default_value")
    offsets = set()
    for seed in range(3):
        bpy.ops.fractal.randomize(seed=seed)
        assert (pattern.value("density"), pattern.value("satin"), pattern.options["texture"]) == (
            1.25,
            0,
            "field_lines",
        )
        assert compat.HAS_ZONES or pattern.options["inside"] == "flat"
        offsets.add(pattern.value("offset"))
    assert len(offsets) == 3


def test_randomize_stays_live():
    pattern = stage.add("mandelbrot").pattern
    for seed in range(3):
        bpy.ops.fractal.randomize(seed=seed)
        assert not pattern.description.is_baked
        assert 60 <= pattern.value("iterations") <= pattern.most_iterations
