"""The recipes that each release wrote still load whole, and draw what that release drew."""

import json
from decimal import Decimal

import numpy as np
import pytest
from blenders import ROOT
from comparing import TOLERANCE, display
from PIL import Image

from fractal_addon import bake, load, save

RELEASES = sorted(ROOT.glob("tests/released/*/recipes"))
RECIPES = sorted(ROOT.glob("tests/released/*/*/*.json"))


def label(path):
    return f"{path.parents[1].name}/{path.stem}"


@pytest.mark.parametrize("path", RECIPES, ids=label)
def test_saving_again_loses_nothing(path, tmp_path):
    save(load(path), tmp_path / "again.json")
    then, now = (json.loads(each.read_text()) for each in (path, tmp_path / "again.json"))
    for before, after in zip(then.pop("layers", [then]), now.pop("layers", [now]), strict=True):
        assert before.pop("parameters").items() <= after.pop("parameters").items()
        assert all(after[key] == value for key, value in before.items() if key != "version")
    assert (then | {"version": 3}).items() <= now.items()


@pytest.mark.parametrize("path", [path for folder in RELEASES for path in sorted(folder.glob("*.png"))], ids=label)
def test_a_recipe_draws_the_same_picture(path):
    then = np.asarray(Image.open(path))[..., :3] / 255
    now = display(bake(load(path.with_suffix(".json")), then.shape[:2], time=1, samples=1))
    assert np.ptp(then) > 0.1
    assert abs(now - then).max() <= TOLERANCE


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.parent.name)
def test_a_deep_view_keeps_its_digits_and_its_counts(folder):
    recipe, counts = load(folder / "digits.json"), np.load(folder / "digits.npy")
    assert recipe.parameters["center"][1] == Decimal("1.0000000000000000000000000271828182845904")
    assert len(np.unique(counts)) > 5
    assert np.array_equal(bake(recipe, counts.shape, "iterations"), counts)
