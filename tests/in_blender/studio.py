"""Run under a colour config that has no space named Non-Color."""

import bpy
import numpy as np
import stage
from addon import SURFACE_SWITCH

import fractal_addon


def test_data_maps_stay_untransformed():
    look = stage.add("neon_dendrite")
    stage.set_option(look.stack.finish, "style", "relief")
    bpy.ops.fractal.bake(width=64, height=64, samples=1)
    surface = look.stack.baked_image(SURFACE_SWITCH)
    assert "Non-Color" not in surface.colorspace_settings.bl_rna.properties["name"].enum_items
    look.stack.shows_baked = False
    bpy.ops.fractal.bake_texture_set(width=64, height=64, samples=1)
    for image, name in (
        (surface, "surface"),
        *((bpy.data.images[f"Neon Dendrite Textures {name.title()}"], name) for name in ("height", "normal")),
    ):
        assert image.colorspace_settings.name == "Untouched"
        expected = np.atleast_3d(fractal_addon.bake(fractal_addon.load("neon_dendrite"), (64, 64), name, samples=1))
        assert np.isclose(stage.pixels(image)[..., :3], expected, atol=2e-3).mean() > 0.99
