"""Holds recipes that use the formula language, transforms and layers, calm enough for float32."""

from logos import LOGO

from fractal_addon import load
from fractal_addon.formulas import BUILT_IN
from fractal_addon.patterns.escape.colorings import COLORINGS, TEXTURES
from fractal_addon.surface.blend_modes import MODES
from fractal_addon.surface.transforms import TRANSFORMS

_JULIA = load("julia", c=(-0.4, 0.3), iterations=12, density=2, mask_level=5, pan=(0.013, 0.021))
_BULB = load("mandelbrot", iterations=15, density=2)

# These go through the slow back ends too.
FEW = {
    # Each name is a keyword in some shading language.
    "keywords": _JULIA.replace(
        formula="start vec2 = 1; float = z^2; vec2 = vec2*0.9; float + uniform*z*0.1 + c*gl_position*vec2*color + uv/99"
    ),
    "tests and choices": _JULIA.replace(
        formula="escape re(z) > 9 or |z| > 50 and not im(z) < 0 or |z| > 900; converge |z - previous| < 0.02;"
        "z^2 + c if re(z) > 0 else z^3 - c",
        lighting="relief",
    ),
    "image trap": _JULIA.replace(trap_image=LOGO, image_center=(0.2, 1.1), image_size=1.5, image_rotation=25),
    "beads": _BULB.replace(inside="multiplier", iterations=20, lighting="studio", satin=0.8),
    "stack": load("nebula")
    .with_layer(_JULIA, layer_mask="own")
    .with_layer(_BULB, blend="screen")
    .replace(kaleidoscope=5),
}
COMPOSED = {
    **FEW,
    **{name: _JULIA.replace(formula=name, lighting="relief", **each.julia) for name, each in BUILT_IN.items()},
    **{name: _JULIA.replace(transforms=name, lighting="relief") for name in TRANSFORMS},
    **{mode: _BULB.with_layer(_JULIA, blend=mode, opacity=0.8) for mode in MODES},
    **{name: _JULIA.replace(coloring=name) for name in COLORINGS},
    **{f"{name} texture": _BULB.replace(texture=name, lighting="studio", satin=0.8) for name in TEXTURES},
    "julia beads": _JULIA.replace(inside="multiplier", iterations=20, lighting="studio"),
    "faded card": load("cloud", fade_edges=True),
    "nebula volume": load("cloud", volume=True, ray_steps=24),
    "galaxy volume": load("galaxy", volume=True, ray_steps=24),
    "newton": load("newton", formula="sin(z)*z - 1", radius=3),
}


def slightly_changed(recipe):
    """Returns a recipe that looks a little different, for a comparison that must fail."""
    name = next(name for name in ("seed", "zoom", "eye_turn", "hours") if name in recipe.parameters)
    return recipe.replace(**{name: {"seed": 1234, "zoom": 0.02, "eye_turn": 39, "hours": 1}[name]})
