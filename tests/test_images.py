"""Other people's readers read back what our writers write."""

import io

import numpy as np
import OpenEXR
import png
import pytest
from comparing import display, linear
from PIL import Image

from fractal_addon import InputError, bake, bake_to_file, load
from fractal_addon.formats.png import PngWriter
from fractal_addon.recipes.picture import Kind

SIZE = (301, 250)  # several tiles, and not whole EXR blocks
GREY = load("julia", palette=[[0, "#808080"]], inside_color="#808080")


def written(folder, name, recipe, **settings):
    bake_to_file(recipe, folder / name, size=SIZE, **settings)
    return str(folder / name)


def read_png(path):
    width, height, rows, info = png.Reader(filename=path).read()
    return np.array([list(row) for row in rows]).reshape(height, width, -1), info


def read_exr(path, channel="RGBA"):
    with OpenEXR.File(path) as file:
        return file.channels()[channel].pixels


@pytest.mark.parametrize("depth", [8, 16])
def test_png(tmp_path, depth):
    levels, info = read_png(written(tmp_path, "a.png", load("julia"), depth=depth))
    top = 2**depth - 1
    assert info["bitdepth"] == depth
    error = levels[..., :3] - display(bake(load("julia"), SIZE)) * top
    assert abs(error).max() < (1 if depth == 8 else 0.52)  # dither picks one of the two nearest levels
    assert abs(error.mean()) < 0.02
    assert (levels[..., 3] == top).all()


@pytest.mark.parametrize(("depth", "dtype"), [(16, np.float16), (32, np.float32)])
@pytest.mark.parametrize("preset", ["starfield", "julia_classic"])
def test_exr(tmp_path, preset, depth, dtype):
    pixels = read_exr(written(tmp_path, "a.EXR", load(preset), depth=depth))
    assert pixels.dtype == dtype
    assert np.array_equal(pixels, bake(load(preset), SIZE).astype(dtype))


def test_exr_of_one_pixel(tmp_path):
    bake_to_file(GREY, tmp_path / "a.exr", size=(1, 1))
    assert np.array_equal(read_exr(str(tmp_path / "a.exr")), bake(GREY, (1, 1)))


def test_npy(tmp_path):
    assert np.array_equal(np.load(written(tmp_path, "a.npy", load("julia"))), bake(load("julia"), SIZE))


def test_counts_in_every_format(tmp_path):
    recipe = load("mandelbrot", iterations=700)
    counts = bake(recipe, SIZE, map="iterations")
    assert np.array_equal(np.load(written(tmp_path, "a.npy", recipe, map="iterations")), counts)
    assert np.array_equal(read_exr(written(tmp_path, "a.exr", recipe, map="iterations"), "Y"), counts)
    assert np.array_equal(read_png(written(tmp_path, "a.png", recipe, map="iterations"))[0][..., 0], counts)
    with pytest.raises(InputError, match="up to 255"):
        written(tmp_path, "b.png", recipe, map="iterations", depth=8)


def test_mid_grey(tmp_path):
    assert (np.asarray(Image.open(written(tmp_path, "a.png", GREY))) == (128, 128, 128, 255)).all()
    np.testing.assert_allclose(read_exr(written(tmp_path, "a.exr", GREY))[..., :3], 0.216, atol=2e-4)


def eight_bits(pixels, kind=Kind.COLOR, rows_at_once=1000):
    stream = io.BytesIO()
    writer = PngWriter(stream, pixels.shape[1::-1], kind, 4 if kind is Kind.COLOR else 1, 8)
    for top in range(0, len(pixels), rows_at_once):
        writer.write(pixels[top : top + rows_at_once].astype(np.float32))
    writer.finish()
    return np.asarray(Image.open(stream))


def test_a_dark_glow_has_no_bands(tmp_path):
    """A band is an error that neighbours share, so it is still there when the eye blurs them."""
    glow, size = load("starfield_classic", far_brightness=0, near_brightness=0, glow_color="#080a14"), (512, 512)
    bake_to_file(glow, tmp_path / "a.png", size=size, samples=1)
    error = np.asarray(Image.open(tmp_path / "a.png"))[..., :3] - display(bake(glow, size, samples=1)) * 255
    assert abs(error.reshape(64, 8, 64, 8, 3).mean((1, 3))).max() < 0.1


def test_dither_leaves_whole_levels_alpha_and_data_alone():
    levels = np.broadcast_to(np.arange(256)[:, None, None], (256, 300, 3))
    between = np.full((256, 300), 100.4 / 255)
    assert np.array_equal(
        eight_bits(np.dstack([linear(levels / 255), between])), np.dstack([levels, np.full(between.shape, 100)])
    )
    assert (eight_bits(between, Kind.DATA) == 100).all()


def test_dither_depends_on_a_pixels_own_place_and_value_alone():
    frame = np.random.default_rng(1).random((60, 70, 4)) * 0.01
    following = frame.copy()
    following[::2, ::2] = 0.5
    before, after = eight_bits(frame), eight_bits(following, rows_at_once=7)
    assert np.array_equal(before[1::2], after[1::2])
    assert np.array_equal(before[:, 1::2], after[:, 1::2])
