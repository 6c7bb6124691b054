"""At the most iterations that the add-on offers, both engines draw the picture, and not black or pink."""

import itertools

import bpy
import pytest
import stage
from addon import compat
from comparing import assert_matches

import fractal_addon
from fractal_addon import Recipe
from fractal_addon.formulas import BUILT_IN
from fractal_addon.patterns.escape.colorings import COLORINGS

CASES = [("mandelbrot", 2)]
if stage.FULL:
    CASES += [("mandelbrot", power) for power in (7, 15, 16)] + [("julia_classic", 2)]
    CASES += [("mandelbrot_classic", 15)]

SHAPES = [{"formula": name} for name in BUILT_IN] + [{"power": 2.5}, None]  # None stands for Newton's method.
# Each formula meets one colouring in Blender 5, and another in Blender 4.
MATRIX = [(shape, {"coloring": name}) for shape, name in zip(SHAPES * 2, itertools.cycle(COLORINGS))]
MATRIX = MATRIX[: len(SHAPES)] if compat.HAS_ZONES else MATRIX[len(SHAPES) :]
OWN_VIEWS = {  # In the usual view, no point of these escapes.
    "lambda": {"c": (0.8, 0.3), "radius": 2.5},
    "sine": {"c": (0.5, 0.1), "radius": 5},
    "exponential": {"c": (0.3, 0), "center": (3, 0), "radius": 2},
    "barnsley": {"c": (1.2, 0.7), "radius": 2},
}
HEAVIEST = (
    {"formula": "burning_ship", "power": 3},
    {"coloring": "stripes", "inside": "trap", "trap": "cross", "lighting": "relief"},
)


@pytest.fixture(autouse=True)
def stay_live():
    """A render would first bake a pattern that is past its limit, and the shader would go untested."""
    handlers = bpy.app.handlers.render_pre
    ours = handlers[:]
    handlers.clear()
    yield
    handlers.extend(ours)


def raise_the_limit(pattern):
    if not compat.HAS_ZONES:
        pattern.set_unrolled(pattern.offered_lengths[-1])
    return pattern.most_iterations


@pytest.mark.parametrize(("preset", "power"), CASES)
def test_most_iterations(preset, power, engine):
    pattern = stage.add_picture(preset).pattern
    pattern.set_options(power=power)
    most = raise_the_limit(pattern)
    assert most >= (2000 if compat.HAS_ZONES else 200) or power > 2
    values = {"mandelbrot": {"escape_radius": 1e15}, "julia_classic": {"c": (-0.12, 0.75)}}.get(preset, {})
    stage.set_values(pattern, iterations=1_000_000, **values)  # This is far past the slider's end.
    recipe = fractal_addon.load(preset, power=power, iterations=most, **values)
    expected = fractal_addon.bake(recipe, (64, 64), samples=1)
    assert_matches(stage.render(engine, (64, 64)), expected, f"{preset}, power {power}, {most} iterations, {engine}")
    assert not pattern.description.is_baked


@pytest.mark.parametrize(("shape", "look"), [*MATRIX, HEAVIEST] if stage.FULL else [HEAVIEST], ids=str)
def test_every_formula_and_every_colouring(shape, look, engine, saved):
    # These views are calm enough for float32.
    view = {"c": (-0.3, 0.1), "radius": 1.6} if shape else {"center": (0.8, 0.5), "radius": 0.6}
    view |= OWN_VIEWS.get((shape or {}).get("formula"), {})
    recipe = Recipe.of("julia" if shape else "newton").replace(
        iterations=10, density=3, **(shape or {}), **look, **view
    )
    pattern = stage.add(saved(recipe)).pattern
    most = raise_the_limit(pattern)
    stage.set_values(pattern, iterations=5000)  # A recipe past the limit might be shown from a bake.
    expected = fractal_addon.bake(recipe.replace(iterations=most), (64, 64), samples=1)
    assert_matches(stage.render(engine, (64, 64)), expected, f"{shape} {look}, {most} iterations, {engine}")
    assert not pattern.description.is_baked


def test_newtons_method_leaves_no_false_hole():
    """Near its pole, it throws points almost out of float32's range."""
    look = stage.add_picture("newton")
    iterations = min(look.pattern.most_iterations, 200)
    view = {"zoom": 3.5 if iterations >= 60 else 2.3, "iterations": iterations, "speed": 0}
    stage.set_values(look.pattern, **view)
    assert_matches(stage.render("cycles"), stage.baked("newton", **view), f"newton at zoom {view['zoom']}")
    assert not look.pattern.description.is_baked
