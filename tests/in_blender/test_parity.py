"""Each preset, without its finish, renders as numpy bakes it."""

import bpy
import numpy as np
import pytest
import stage
from comparing import assert_matches, matches

import fractal_addon
from fractal_addon.patterns.solid.shape import Shape

SIZE = (256, 256)


@pytest.mark.parametrize("preset", stage.PRESETS)
def test_preset_matches_numpy(preset, engine):
    if fractal_addon.load(preset).definition.parts_of(Shape):
        pytest.skip("its bake is a lit picture. test_solids.py compares its material")
    stage.add_picture(preset)
    bpy.context.scene.frame_set(30)
    picture = stage.render(engine, SIZE)
    recipe = fractal_addon.load(preset)

    def baked(**changes):
        return fractal_addon.bake(recipe.replace(**changes), SIZE, time=30 / 24, samples=1)

    assert_matches(picture, baked(), f"{preset} in {engine}")
    assert not matches(np.zeros_like(picture), baked())
    assert not matches(picture, baked(seed=1234) if "seed" in recipe.parameters else baked(rotation=2))
