"""Browsing, the user's presets, and importing."""

from pathlib import Path

import bpy
import numpy as np
import pytest
import stage
from addon import library, recipes
from comparing import assert_differs, assert_matches, is_blank

import fractal_addon

FILES = Path(__file__).parents[1] / "files"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_own_presets_live_outside_the_add_on():
    stage.set_values(stage.add("julia").pattern, c=(0.3, 0.5))
    bpy.ops.fractal.save_preset(name="../My rabbit")
    (name, path), *_ = library.own_presets().items()
    assert path.parent == Path(bpy.utils.user_resource("SCRIPTS", path="presets/fractal"))
    assert not path.is_relative_to(Path(fractal_addon.__file__).parents[1])
    with pytest.raises(RuntimeError, match="tick Replace"):
        bpy.ops.fractal.save_preset(name="../My rabbit")
    stage.add(name)
    assert_matches(stage.render("cycles"), stage.baked("julia", c=(0.3, 0.5)))
    bpy.ops.fractal.delete_preset()
    assert not library.own_presets()


def test_a_presets_thumbnail_shows_its_finish():
    look = stage.add("julia")
    look.pattern.set_values(c=(0, 0))
    stage.set_option(look.stack.finish, "style", "inlay")
    look.stack.finish.set_values(metal_color="#ff8000")
    bpy.ops.fractal.save_preset(name="Inlaid", replace=True)
    thumbnail = stage.pixels(bpy.data.images.load(str(library.own_presets()["own:Inlaid"].with_suffix(".png"))))
    bpy.ops.fractal.delete_preset()
    np.testing.assert_allclose(thumbnail[80, 80] * 255, (255, 128, 0, 255), atol=1)


@pytest.mark.parametrize("preset", ["julia", "mandelbrot", "newton", "nebula", "mandelbrot_classic"])
def test_randomize(preset):
    look = stage.add_picture(preset)
    before = stage.render("cycles")
    bpy.ops.fractal.randomize(seed=3)
    assert_differs(stage.render("cycles"), before)
    assert not is_blank(fractal_addon.bake(recipes.snapshot(look.stack, bpy.context.object).recipe, (32, 32)))


def test_a_palette_of_256_colours_keeps_them_all(engine, tmp_path):
    np.savetxt(tmp_path / "a.map", np.random.default_rng(0).integers(0, 256, (256, 3)), "%d")
    look = stage.add("julia")
    view = {"iterations": 12, "density": 0.6}
    stage.set_values(look.pattern, **view)
    stage.shorten(look.pattern)
    bpy.ops.fractal.import_file(filepath=str(tmp_path / "a.map"))
    expected = stage.baked("julia", palette=tmp_path / "a.map", **view)
    assert_matches(stage.render(engine), expected, f"256 random colours in {engine}")
    bpy.ops.fractal.bake(width=128, height=128, samples=1)
    assert_matches(stage.pixels(look.stack.baked_image()), expected)
    look.stack.shows_baked = False
    bpy.ops.fractal.set_palette(palette="ember")
    assert_matches(stage.render("cycles"), stage.baked("julia", palette="ember", **view))
    assert len([image for image in bpy.data.images if image.packed_file]) == 1


@pytest.mark.parametrize(("name", "entry"), [("turned.xpf", ""), ("three.par", "Turned")])
def test_locations(name, entry):
    bpy.ops.fractal.import_file(filepath=str(FILES / name), entry=entry)
    assert_matches(stage.render("cycles"), stage.baked(FILES / name, entry=entry))


def test_refused_imports_change_nothing():
    for name, entry, cause in (
        ("three.par", "Other", "barnsleyj2"),
        ("three.map", "", "Add a preset first"),
        ("none.kfr", "", "Cannot read"),
    ):
        with pytest.raises(RuntimeError, match=cause):
            bpy.ops.fractal.import_file(filepath=str(FILES / name), entry=entry)
    assert not bpy.data.materials
