"""Tests the user's image in the orbit: reading it, holding it in a recipe, and where its copies fall."""

import base64
import io
import itertools
import struct
import zlib

import numpy as np
import png as pypng
import pytest
import shaders
from blenders import needs_tools
from comparing import assert_differs, assert_matches, display
from logos import LOGO, logo
from PIL import Image, ImageOps

from fractal_addon import InputError, bake, export, load, save
from fractal_addon.backends.source.bitmaps import MOST_TEXELS
from fractal_addon.cli import main
from fractal_addon.color import exif, png, small_images

FORMS = [
    *({"greyscale": True, "bitdepth": depth} for depth in (1, 2, 4, 8, 16)),
    *({"greyscale": grey, "alpha": True, "bitdepth": depth} for grey in (False, True) for depth in (8, 16)),
    *({"greyscale": False, "bitdepth": depth} for depth in (8, 16)),
    {"greyscale": True, "bitdepth": 2, "transparent": 1},
    {"palette": [(9, 8, 7, 0), (1, 2, 3, 99), (255, 0, 0), (0, 9, 0)], "bitdepth": 2},
]


@pytest.fixture
def file(tmp_path):
    Image.fromarray(logo()).save(tmp_path / "Logo.PNG")
    return tmp_path / "Logo.PNG"


@pytest.mark.parametrize("form", FORMS, ids=lambda form: " ".join(map(str, form.values()))[-20:])
def test_every_kind_of_png_reads_as_another_library_reads_it(form):
    for (width, height), interlace in itertools.product([(13, 11), (1, 5), (3, 1)], (False, True)):
        writer, stream = pypng.Writer(width, height, interlace=interlace, **form), io.BytesIO()
        writer.write(
            stream,
            np.random.default_rng(1).integers(2 ** form["bitdepth"], size=(height, width * writer.planes)).tolist(),
        )
        *_, rows, info = pypng.Reader(bytes=stream.getvalue()).asRGBA()
        expected = np.reshape([*map(list, rows)], (height, width, 4)) * (255 / (2 ** info["bitdepth"] - 1))
        np.testing.assert_allclose(png.decode(stream.getvalue()), expected, atol=1)


def tagged(orientation, format, byte_order="<"):
    tags, stream = Image.Exif(), io.BytesIO()
    tags.endian, tags[0x010F], tags[0x0112] = byte_order, "A camera", orientation
    Image.fromarray(logo()[..., :3]).save(stream, format, exif=tags)
    return stream.getvalue()


@pytest.mark.parametrize("orientation", range(10))
def test_a_tagged_image_is_turned_as_another_library_turns_it(orientation, tmp_path):
    data = tagged(orientation, "PNG")
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    (tmp_path / "a.png").write_bytes(data)
    for source in (tmp_path / "a.png", small_images.PREFIX + base64.b64encode(data).decode()):
        held = load("julia", trap_image=source).parameters["trap_image"]
        assert np.array_equal(small_images.pixels_of(held)[..., :3], expected)
    for format, byte_order in itertools.product(("JPEG", "WEBP", "TIFF"), "<>"):
        if format != "TIFF" or 1 <= orientation <= 8:
            assert np.array_equal(exif.upright(logo()[..., :3], tagged(orientation, format, byte_order)), expected)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_damaged_metadata_never_stops_an_image(format):
    data, pixels = tagged(6, format), logo()
    for place in [*range(120), *range(len(data) - 60, len(data))]:
        for damaged in (data[:place], data[:place] + b"\xff" + data[place + 1 :]):
            assert exif.upright(pixels, damaged).size == pixels.size


def test_every_filter():
    lines = np.random.default_rng(2).integers(256, size=(40, 1 + 4 * 17), dtype=np.uint8)
    lines[:, 0] %= 5
    data = png.header(17, 40, 8, 4) + png.chunk(b"IDAT", zlib.compress(lines.tobytes())) + png.chunk(b"IEND", b"")
    assert np.array_equal(png.decode(data), Image.open(io.BytesIO(data)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"\xff\xd8\xff" + data, "not a PNG"),
        (lambda data: data[:-40], "damaged"),
        (lambda data: data[:60] + b"x" + data[61:], "damaged"),
        (
            lambda data: data[:8] + png.chunk(b"IHDR", struct.pack(">IIBBBBB", 9000, 9, 8, 6, 0, 0, 0)) + data[33:],
            "8192",
        ),
        (lambda data: png.encode(np.zeros((4, 4, 4), np.uint8)), "wholly transparent"),
    ],
)
def test_a_bad_file_is_refused_by_name(file, change, message):
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(InputError, match=f"Logo.PNG: .*{message}"):
        load("julia", trap_image=file)


def test_a_large_image_is_trimmed_and_scaled_down_in_linear_light():
    pixels = np.full((700, 1100, 4), (255, 0, 0, 0), np.uint8)
    pixels[100:612, 50:1074] = 0, 0, 0, 255
    pixels[100:612:2, 50:1074] = 255
    small = small_images.pixels_of(small_images.as_text(pixels, 128 * 256))
    assert small.shape == (128, 256, 4)
    assert (small == (188, 188, 188, 255)).all()


def test_a_recipe_holds_the_image_and_needs_no_file(file, tmp_path):
    recipe = load("julia", trap_image=file, image_keeps_shape=False)
    save(recipe, tmp_path / "a.json")
    file.unlink()
    assert load(tmp_path / "a.json") == recipe == load("julia", trap_image=LOGO)
    assert recipe.replace(trap_image="None") == load("julia")
    with pytest.raises(InputError, match="data:image/png"):
        recipe.replace(trap_image=str(file))


def test_the_command_line_does_not_bake_over_the_image(file):
    assert main(["bake", "julia", "--set", f"trap_image={file}", "-o", str(file), "--size", "8x8"]) == 2
    assert np.array_equal(Image.open(file), logo())


@pytest.mark.parametrize(("rotation", "turns"), [(0, 0), (90, 1)])
def test_the_first_copy_is_the_image_itself(rotation, turns):
    image = logo(48, 48)
    place = {"image_center": (0, 5), "image_size": 2, "image_rotation": rotation, "center": (0, 5), "radius": 1}
    recipe = load("julia", trap_image=small_images.as_text(image), palette=[[0, "#000000"]], **place)
    expected = np.rot90(image, turns) / 255
    is_solid, is_clear = expected[..., 3] == 1, expected[..., 3] == 0
    shown = display(bake(recipe, (48, 48), samples=1))
    np.testing.assert_allclose(shown[is_solid], expected[is_solid][:, :3], atol=1e-4)
    assert shown[is_clear].max() < 1e-4
    np.testing.assert_allclose(bake(recipe, (48, 48), "mask", samples=1), expected[..., 3], atol=0.005)


@pytest.mark.parametrize("pattern", ["julia", "mandelbrot"])
def test_a_point_shows_where_its_orbit_last_crossed_the_image(pattern):
    halves = np.full((64, 64, 4), (255, 0, 0, 255), np.uint8)
    halves[:, 32:] = 0, 255, 0, 255
    place = {"image_center": (0.3, 0.9), "image_size": 1, "center": (0, 0), "radius": 1.5, "iterations": 30}
    place |= {"image_clearance": 0}
    recipe = load(pattern, trap_image=small_images.as_text(halves), palette=[[0, "#0000ff"]], **place)
    line = (np.arange(96) + 0.5) / 32 - 1.5
    pixel = line - 1j * line[:, None]
    z, c = (pixel, recipe.graph_inputs()["c"]) if pattern == "julia" else (pixel * 0, pixel)
    expected = np.full(pixel.shape, 2)
    for _ in range(31):
        offset = z - (0.3 + 0.9j)
        expected = np.where(np.maximum(abs(offset.real), abs(offset.imag)) < 0.5, offset.real > 0, expected)
        z = np.where(abs(z) > 100, z, z * z + c)
    outside = bake(recipe, (96, 96), "iterations") > 0
    assert np.bincount(expected[outside]).min() > 300
    assert (bake(recipe, (96, 96), samples=1)[..., :3].argmax(-1) == expected)[outside].mean() > 0.98


def test_copies_are_as_many_at_1e30():
    def covered(zoom):
        recipe = load("mandelbrot", center=(0, 1), zoom=zoom, iterations=300, palette=[[0, "#000000"]], trap_image=LOGO)
        return (bake(recipe, (64, 64), samples=1)[..., :3].max(-1) > 0).mean()

    assert 0.03 < covered(30) < 0.3
    assert 0.03 < covered(2) < 0.3


def test_opacity_fades_it():
    plain, trapped = (load("julia", trap_image=image) for image in ("", LOGO))
    assert_differs(bake(trapped, (48, 48)), bake(plain, (48, 48)))
    assert_matches(bake(trapped.replace(image_opacity=0), (48, 48), samples=1), bake(plain, (48, 48), samples=1))


def test_copies_too_small_to_see_leave_the_fractal_its_colours():
    def tint(**changes):
        trapped, plain = (bake(load("porcelain", **each), (64, 64), samples=1) for each in (changes, {}))
        return abs(trapped - plain).max(-1)

    is_dense = bake(load("porcelain"), (64, 64), "height", samples=1) > 0.8
    faded, whole = (tint(trap_image=LOGO, **each)[is_dense].mean() for each in ({}, {"image_clearance": 0}))
    assert faded < whole / 4


@needs_tools
def test_an_export_holds_a_copy_that_fits_a_shader():
    large, small = (
        load("julia", trap_image=small_images.as_text(logo(256, 256), most)) for most in (2**16, MOST_TEXELS)
    )
    source = export(large, "glsl")
    assert MOST_TEXELS / 4 <= source.count("ivec4(") < 3072
    assert_matches(shaders.glsl(source, (128, 128), 0.0, "300 es"), bake(small, (128, 128), samples=1))
