"""Tests the controls, swatches, variations, bevels, logos and paper sizes, in numpy."""

import itertools

import numpy as np
import OpenEXR
import pytest
from comparing import assert_differs, assert_matches, display
from PIL import Image

from fractal_addon import InputError, bake, bake_to_file, export, load, presets, recolor
from fractal_addon.baker import finish
from fractal_addon.cli import main
from fractal_addon.color import small_images
from fractal_addon.formats import recipes
from fractal_addon.search import swatches
from fractal_addon.search.neighbours import neighbours

SIDE = 96
BRAND = "#c8102e,#0b3d2e"


def baked(preset, side=SIDE, map="color", samples=1, time=0, projection=None, **changes):
    return bake(load(preset, **changes), (side, side), map, time, samples, projection=projection)


def busyness(picture):
    return sum(abs(np.diff(display(picture), axis=axis)).mean() for axis in (0, 1))


FLAT_ONES = ["porcelain", "mandelbrot", "mandala", "nebula", "galaxy", "marble", "julia_classic", "starfield_classic"]


@pytest.mark.parametrize("preset", FLAT_ONES)
def test_size_move_and_rotate_mean_the_same_for_every_pattern(preset):
    plain = {"lighting": "flat"} if preset == "mandala" else {}  # Painted light does not turn with the picture.
    whole, quarter = baked(preset, **plain), SIDE // 4
    assert_matches(baked(preset, SIDE // 2, picture_size=2, **plain), whole[quarter:-quarter, quarter:-quarter])
    assert_matches(baked(preset, move=(0.25, 0.25), **plain)[:-quarter, quarter:], whole[quarter:, :-quarter])
    assert_matches(baked(preset, rotate=90, **plain), np.rot90(whole))


def test_relief_turns_with_the_pattern():
    x, y, _ = np.moveaxis(np.rot90(baked("jade", map="normal")) * 2 - 1, -1, 0)
    turned = baked("jade", map="normal", rotate=90, picture_size=1) * 2 - 1
    assert np.quantile(abs(turned[..., 0] + y) + abs(turned[..., 1] - x), 0.98) < 0.01


@pytest.mark.parametrize("size", [0.3, 0.8, 2.5])
@pytest.mark.parametrize("preset", ["porcelain", "nebula"])
def test_a_tile_stays_seamless(preset, size):
    """A tile that is moved by half is the same tile, rolled round."""
    tile, moved = (baked(preset, projection="tile", picture_size=size, rotate=20, move=(x, x)) for x in (0, 0.5))
    assert_matches(moved, np.roll(tile, SIDE // 2, (0, 1)))
    assert_differs(tile, baked(preset, projection="tile"))


@pytest.mark.parametrize("preset", ["julia", "starfield", "julia_classic", "warp"])
def test_speed_scales_time(preset):
    assert_matches(baked(preset, time=6, pace=0.25), baked(preset, time=1.5))
    assert_differs(baked(preset, time=6, pace=0.25), baked(preset, time=6))


@pytest.mark.parametrize("preset", ["julia", "porcelain", "peacock", "lace", "nebula", "starfield"])
def test_less_detail_is_calmer_and_no_blacker(preset):
    pictures = [baked(preset, samples=2, detail=detail) for detail in (1, 0.5, 0)]
    assert busyness(pictures[0]) > busyness(pictures[1]) > busyness(pictures[2])
    black = [(display(each).max(-1) < 0.03).mean() for each in pictures]
    assert preset in ("nebula", "starfield") or black[2] <= black[0]


@pytest.mark.parametrize("preset", ["lacquer", "julia", "newton", "koi"])
def test_growth_starts_from_nothing_and_never_pops_or_shrinks(preset):
    steps = np.linspace(0, 1, 41)
    masks = np.array([baked(preset, 48, "mask", 2, grow=grow) for grow in steps])
    assert masks[0].max() == 0
    assert np.diff(masks, axis=0).min() > -1e-6
    assert np.diff(masks.mean((1, 2))).max() < 0.2 * masks[-1].mean()
    assert np.ptp(display(baked(preset, 48, grow=0)), axis=(0, 1)).max() < 0.02
    assert_matches(baked(preset, grow=0.9999), baked(preset))


def test_branches_grow_ahead_of_the_ground_between_them():
    half, whole, bare = (display(baked("julia", 160, grow=grow)) for grow in (0.4, 1, 0))
    is_branch = baked("julia", 160, "mask") > 0.5
    distance, has_come = np.hypot(*(np.indices((160, 160)) - 79.5)), abs(half - bare).max(-1) > 0.1
    is_ground = ~is_branch & (abs(whole - bare).max(-1) > 0.1)
    assert distance[has_come & is_branch].max() > 1.3 * distance[has_come & is_ground].max()


def test_a_shader_has_the_controls_as_uniforms():
    source = export(load("julia"), "godot")
    assert all(f"uniform float {name}" in source for name in ("grow", "detail", "picture_size", "pace"))


def test_a_formulas_own_slider_takes_the_place_of_a_control():
    own, other = (baked("julia", formula=f"z^2 + c + {name}*z", **{name: 0.1}) for name in ("grow", "other"))
    assert np.array_equal(own, other)


@pytest.mark.parametrize("name", presets())
def test_each_preset_names_three_or_four_sliders_that_work(name):
    layer = presets()[name].layers[-1]
    assert 3 <= len(layer.sliders) <= 4
    assert layer.best_sliders == list(layer.sliders)
    assert recipes.parse(recipes.dumps(presets()[name]).encode()).layers[-1].sliders == layer.sliders


@pytest.mark.parametrize("preset", ["porcelain", "lacquer", "julia"])
def test_flat_areas_have_the_exact_hex_values(preset, tmp_path):
    assert main(["bake", preset, "--colors", BRAND, "--size", "160", "-o", str(tmp_path / "brand.png")]) == 0
    counts = {
        "#{:02x}{:02x}{:02x}".format(*color): count
        for count, color in Image.open(tmp_path / "brand.png").convert("RGB").getcolors(2**24)
    }
    assert max(counts, key=counts.get) in BRAND
    assert min(counts[color] for color in BRAND.split(",")) > 100


@pytest.mark.parametrize("preset", ["porcelain", "peacock", "koi", "brocade", "marble", "mandelbulb"])
def test_no_other_hue_is_left_and_the_palette_has_no_edge(preset):
    recipe = recolor(load(preset), "#000040,#4040ff,#e0e0ff")
    red, green, blue = np.moveaxis(display(bake(recipe, (48, 48), samples=1)), -1, 0)
    assert (blue >= np.maximum(red, green) - 0.01).all()
    assert np.array_equal(*recipe.palette.table[:, [0, -1]].T)
    assert len(recipe.palette.stops) <= 32
    assert recipe.finish.get("metal_color", (0, 0, 1))[2] == 1


@pytest.mark.parametrize(
    "text", [" #C8102E , #0B3D2E ", "c8102e 0b3d2e", "#0b3d2e;#c8102e,\r\n", ["#c8102e", "#0b3d2e"]]
)
def test_swatches_as_people_type_them(text):
    assert swatches.as_text(swatches.parse(text)) == "#0b3d2e,#c8102e"


@pytest.mark.parametrize("text", ["", "#c8102e", "#c8102e,green", "#c8102,#0b3d2e", "#111," * 6])
def test_bad_swatches_are_refused(text):
    with pytest.raises(InputError, match="colour"):
        swatches.parse(text)


def test_swatches_from_a_logo_are_its_own_colours(tmp_path):
    logo = Image.new("RGBA", (400, 400))
    for color, box in (
        ("#c8102e", (0, 0, 300, 200)),
        ("#0b3d2e", (50, 200, 400, 330)),
        ("#ffc72c", (90, 90, 170, 170)),
    ):
        logo.paste(color, box)
    logo.resize((133, 133), Image.Resampling.LANCZOS).save(tmp_path / "Logo.PNG")  # with soft edges
    assert swatches.as_text(swatches.parse(tmp_path / "Logo.PNG")) == "#0b3d2e,#c8102e,#ffc72c"


def test_a_pattern_with_fixed_colours_says_so():
    with pytest.raises(InputError, match="fixed colours"):
        recolor(load("julia_classic"), BRAND)


@pytest.mark.parametrize("preset", ["porcelain", "starfield"])
def test_nine_variations_all_differ_and_far_ones_differ_more(preset):
    own = display(baked(preset, samples=2))
    near, far = (finish(neighbours(load(preset), 1, distance, kept={"density"})) for distance in (0.05, 1))
    assert len(far) == 9
    assert all(abs(a.picture - b.picture).mean() > 0.002 for a, b in itertools.combinations(far, 2))
    assert np.mean([abs(each.picture - own).mean() for each in far]) > 1.3 * np.mean(
        [abs(each.picture - own).mean() for each in near]
    )
    assert not any("density" in each.changes for each in far)


def pinholes(mask):
    """Counts the open pixels that have the mask three pixels away on all four sides."""
    around = [np.roll(mask, step, axis) > 0.5 for step in (-3, 3) for axis in (0, 1)]
    return int(((mask < 0.5) & np.all(around, 0))[3:-3, 3:-3].sum())


def test_a_bevelled_inlay_has_no_pinholes_and_a_flat_top():
    close = {"picture_size": 7, "move": (1.3, 0)}
    assert pinholes(baked("lacquer", 400, "mask", bevelled=False, **close)) > 40
    mask, normal = (baked("lacquer", 400, map, **close) for map in ("mask", "normal"))
    assert pinholes(mask) < 4
    lean = np.hypot(*np.moveaxis(normal[..., :2] * 2 - 1, -1, 0))[mask > 0.99]
    assert (lean < 1e-3).mean() > 0.5
    assert (lean > 0.4).mean() > 0.03


@pytest.fixture
def square(tmp_path):
    Image.new("RGBA", (1500, 1500), "#00ff00").save(tmp_path / "square.png")
    return tmp_path / "square.png"


def test_a_logo_keeps_its_full_resolution_and_a_photograph_is_shrunk(square):
    assert small_images.pixels_of(load("julia", trap_image=square).parameters["trap_image"]).shape == (1500, 1500, 4)
    noise = np.random.default_rng(1).integers(1, 255, (900, 900, 4), np.uint8)
    assert small_images.fits(text := small_images.as_text(noise))
    assert 256 < len(small_images.pixels_of(text)) < 900


def test_a_logos_copies_do_not_fuse_in_the_middle(square):
    def is_logo(**changes):
        picture = baked("lacquer", 200, trap_image=square, **changes)
        return (picture[..., 1] > 0.9) & (picture[..., 0] < 0.1)

    assert is_logo(image_keeps_shape=False)[97:103, 97:103].all()
    assert not is_logo()[97:103, 97:103].any()
    assert 0.05 < is_logo().mean() < 0.4


@pytest.mark.parametrize(
    ("paper", "pixels"), [("a5", (117, 165)), ("10 X 5 cm", (79, 39)), ("2x1in", (40, 20)), ("127", (100, 100))]
)
def test_a_size_on_paper_is_written_in_the_file(paper, pixels, tmp_path):
    assert main(["bake", "julia", "--paper", paper, "--dpi", "20", "-o", str(tmp_path / "print.png")]) == 0
    with Image.open(tmp_path / "print.png") as image:
        assert image.size == pixels
        assert image.info["dpi"] == pytest.approx((20, 20), abs=0.02)


def test_an_exr_holds_its_resolution(tmp_path):
    bake_to_file(load("julia"), tmp_path / "print.exr", paper="2x2mm")
    with OpenEXR.File(str(tmp_path / "print.exr")) as file:
        assert file.header()["xDensity"] == 300


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("a.png", {"paper": "A9"}, "paper size"),
        ("a.png", {"paper": "10 by 5"}, "WIDTHxHEIGHT"),
        ("a.png", {"paper": "9x9m"}, "width"),
        ("a.png", {"paper": "A5", "size": (9, 9)}, "not both"),
        ("a.png", {"paper": "A5", "dpi": 0}, "dpi"),
        ("a.hdr", {"paper": "5x5"}, "cannot hold"),
    ],
)
def test_a_bad_size_on_paper_is_refused(name, settings, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        bake_to_file(load("julia"), tmp_path / name, **settings)
    assert not list(tmp_path.iterdir())
