"""At the most iterations that we offer, both engines draw the picture, and not black or pink."""

import pytest
import stage
from comparing import assert_matches

import fractal_addon
from fractal_addon.blender import compat

CASES = [("mandelbrot", 2), ("mandelbrot", 15)]
if stage.FULL:
    CASES += [("mandelbrot", power) for power in (3, 4, 7, 16)] + [("julia", 2), ("julia_classic", 2)]
    CASES += [("mandelbrot_classic", 2), ("mandelbrot_classic", 15)]


@pytest.mark.parametrize(("preset", "power"), CASES)
def test_most_iterations(preset, power, engine):
    pattern = stage.add(preset).pattern
    pattern.set_options(power=power)
    if not compat.HAS_ZONES:
        pattern.set_unrolled(pattern.offered_lengths[-1])
    most = pattern.most_iterations
    assert most >= (2000 if compat.HAS_ZONES else 200) or power > 2
    values = {"escape_radius": 1e15, **({"c": (-0.12, 0.75)} if "julia" in preset else {})}
    stage.set_values(pattern, iterations=1_000_000, **values)  # typed far past the slider's end
    recipe = fractal_addon.load(preset, power=power, iterations=most, **values)
    expected = fractal_addon.bake(recipe, (64, 64), samples=1)
    assert_matches(stage.render(engine, (64, 64)), expected, f"{preset}, power {power}, {most} iterations, {engine}")
