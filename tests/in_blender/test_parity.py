"""Each preset, without its finish, renders as numpy bakes it."""

import numpy as np
import pytest
import stage
from comparing import assert_matches, matches

import fractal_addon
from fractal_addon.patterns.solid.shape import Shape

SIZE = (256, 256)


@pytest.mark.parametrize("preset", stage.PRESETS)
def test_preset_matches_numpy(preset):
    """Both engines draw one material, as Blender 4 takes long to unroll a loop or to bake one that does not fit."""
    recipe = fractal_addon.load(preset)
    if recipe.definition.parts_of(Shape):
        pytest.skip("its bake is a lit picture. test_solids.py compares its material")
    name = next(name for name in ("seed", "rotation", "hours") if name in recipe.parameters)
    expected, other = (
        stage.baked(preset, SIZE, 30 / 24, **changes) for changes in ({}, {name: 1234 if name == "seed" else 2})
    )
    assert not matches(np.zeros_like(expected), expected)
    stage.add_picture(preset)
    for engine in stage.ENGINES:
        picture = stage.at(30, engine, SIZE)
        assert_matches(picture, expected, f"{preset} in {engine}")
        assert not matches(picture, other)
