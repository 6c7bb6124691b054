"""Each preset, without its finish, renders as numpy bakes it."""

import functools

import bpy
import numpy as np
import pytest
import stage
from comparing import assert_matches, matches

import fractal_addon
from fractal_addon.patterns.solid.shape import Shape

SIZE = (256, 256)


@functools.lru_cache(2)
def baked(preset, **changes):
    return fractal_addon.bake(fractal_addon.load(preset, **changes), SIZE, time=30 / 24, samples=1)


@pytest.mark.parametrize("engine", stage.ENGINES)
@pytest.mark.parametrize("preset", stage.PRESETS)
def test_preset_matches_numpy(preset, engine):
    if fractal_addon.load(preset).definition.parts_of(Shape):
        pytest.skip("its bake is a lit picture. test_solids.py compares its material")
    stage.add_picture(preset)
    bpy.context.scene.frame_set(30)
    picture = stage.render(engine, SIZE)
    name = next(name for name in ("seed", "rotation", "hours") if name in fractal_addon.load(preset).parameters)
    other = {name: 1234 if name == "seed" else 2}
    assert_matches(picture, baked(preset), f"{preset} in {engine}")
    assert not matches(np.zeros_like(picture), baked(preset))
    assert not matches(picture, baked(preset, **other))
