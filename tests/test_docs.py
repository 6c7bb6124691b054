"""What tools/gallery.py writes is up to date, and the docs' examples hold."""

import re
import runpy
import shutil
import subprocess

import numpy as np
import pytest
from baking import COMMAND
from blenders import ROOT
from comparing import assert_differs
from PIL import Image

from fractal_addon import bake, load, presets
from fractal_addon.formats.recipes import THUMBNAIL_SIDE, THUMBNAILS, parse

GALLERY = runpy.run_path(str(ROOT / "tools/gallery.py"))


def test_the_parameter_reference():
    assert (ROOT / "docs/parameters.md").read_text() == GALLERY["reference"]()


@pytest.mark.parametrize("preset", presets())
def test_a_thumbnail_is_of_the_preset_as_it_is(preset):
    thumbnail = Image.open(THUMBNAILS / f"{preset}.png")
    assert (thumbnail.info["preset"], thumbnail.size) == (GALLERY["stamp"](preset), (THUMBNAIL_SIDE,) * 2)


def test_a_thumbnail_is_what_add_material_gives(blender, tmp_path):
    preset = "porcelain"
    blender.script(ROOT / "tools/render_presets.py", tmp_path, THUMBNAIL_SIDE, 4, "sphere", preset)
    stored, fresh, other = (
        np.asarray(Image.open(path).convert("RGBa").reduce(4), float)
        for path in (THUMBNAILS / f"{preset}.png", tmp_path / f"{preset}.png", THUMBNAILS / "azulejo.png")
    )
    assert abs(fresh - stored).mean() < 3 < 10 < abs(fresh - other).mean()


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_sample_recipes_draw_something():
    example = re.search(r"```json\n(.*?)```", (ROOT / "docs/files.md").read_text(), re.DOTALL)[1]
    for recipe in (parse(example.encode()), *map(load, ROOT.glob("samples/recipes/*"))):
        assert bake(recipe, (24, 24), samples=1).std((0, 1)).max() > 0.01


def test_the_worked_examples_of_the_architecture_draw(tmp_path):
    formula, coloring, transform = re.findall(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.S)
    package = shutil.copytree(ROOT / "fractal_addon", tmp_path / "fractal_addon")
    for path, opening, before, entry in (
        ("formulas/library.py", "BUILT_IN = {", "", formula),
        ("patterns/escape/colorings.py", "COLORINGS: dict[str, type[Coloring]] = {", coloring, '"rings": Rings,'),
        ("surface/transforms.py", "TRANSFORMS: dict[str, type[Transform]] = {", transform, '"ripple": Ripple,'),
    ):
        source = (package / path).read_text()
        (package / path).write_text(
            source.replace(
                opening, f"from {'.' * (1 + path.count('/'))}graph.maths import sin\n{before}{opening}{entry}"
            )
        )
    pictures = []
    for change in ("formula=standard", "formula=spider", "coloring=rings", "ripple=0.05"):
        command = "bake", "mandelbrot", "-o", "out.npy", "--size", "32x32", "--set", change
        subprocess.run([*COMMAND, *command], cwd=tmp_path, check=True)
        pictures.append(np.load(tmp_path / "out.npy"))
    for picture in pictures[1:]:
        assert_differs(picture, pictures[0])
