"""What tools/gallery.py writes is up to date, and the docs' examples hold."""

import re
import runpy

import numpy as np
import pytest
from blenders import ROOT
from PIL import Image

from fractal_addon import bake, load, presets
from fractal_addon.formats.recipes import THUMBNAIL_SIDE, THUMBNAILS, parse

GALLERY = runpy.run_path(str(ROOT / "tools/gallery.py"))


def test_the_parameter_reference():
    assert (ROOT / "docs/parameters.md").read_text() == GALLERY["reference"]()


@pytest.mark.parametrize("preset", presets())
def test_thumbnail(preset):
    drawn = np.asarray(GALLERY["picture"](preset, THUMBNAIL_SIDE), float)
    assert abs(np.asarray(Image.open(THUMBNAILS / f"{preset}.png")) - drawn).mean() < 0.5


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_sample_recipes_draw_something():
    example = re.search(r"```json\n(.*?)```", (ROOT / "docs/files.md").read_text(), re.DOTALL)[1]
    for recipe in (parse(example.encode()), *map(load, ROOT.glob("samples/recipes/*"))):
        assert bake(recipe, (24, 24), samples=1).std((0, 1)).max() > 0.01
