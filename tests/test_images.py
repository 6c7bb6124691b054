"""Our writers, read back by other people's readers."""

import numpy as np
import OpenEXR
import png
import pytest
from comparing import display
from PIL import Image

from fractal_addon import InputError, bake, bake_to_file, load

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
    assert abs(levels[..., :3] - display(bake(load("julia"), SIZE)) * top).max() < 0.52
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
