"""A reference orbit of millions of steps fits in memory, and draws the same picture."""

import functools
import tracemalloc

import deep_views
import numpy as np
import pytest
from comparing import assert_matches

from fractal_addon import bake, load
from fractal_addon.backends.arrays import Stop
from fractal_addon.baker.deep import reference, skipping
from fractal_addon.baker.deep.perturbation import Perturbation
from fractal_addon.baker.image.job import Job

views = functools.cache(deep_views.views)
INSIDE = {"standard": ("-0.1", "0.3"), "burning_ship": ("-0.3", "-0.2")}


def call_long(monkeypatch, steps):
    for module in (reference, skipping):
        monkeypatch.setattr(module, "LONG_ORBIT", steps)


@pytest.mark.parametrize("name", ["mandelbrot 1e24", "cubic 1e1000", "julia 1e40", "ship 1e30", "ship 1e1000"])
def test_a_sparse_table_gives_the_same_counts(name, monkeypatch):
    expected = bake(views()[name], (12, 12), "iterations")
    call_long(monkeypatch, views()[name].parameters["iterations"] // 20)
    assert len(np.unique(expected)) > 3
    assert (bake(views()[name], (12, 12), "iterations") == expected).mean() >= 0.98  # a few are chaotic


def test_a_sparse_table_gives_the_same_stripes_and_relief(monkeypatch):
    recipe = views()["julia 1e40"].replace(coloring="stripes", lighting="relief")
    expected = bake(recipe, (12, 12), samples=1)
    call_long(monkeypatch, 100)
    assert_matches(bake(recipe, (12, 12), samples=1), expected)


@pytest.mark.parametrize(("formula", "zoom"), [("standard", 20), ("burning_ship", 310)])
def test_ten_million_steps_would_fit_in_a_gigabyte(formula, zoom, monkeypatch):
    """All that grows with the orbit is shrunk by one factor."""
    factor = 1024
    call_long(monkeypatch, reference.LONG_ORBIT // factor)
    monkeypatch.setattr(skipping, "_STEPS_AT_ONCE", 256)
    recipe = load("mandelbrot", formula=formula, center=INSIDE[formula], zoom=zoom, coloring="stripes")
    recipe = recipe.replace(iterations=10_000_000 // factor, iterations_per_zoom=0)
    pattern = Job(recipe).picture.pattern
    monkeypatch.setattr(reference, "_STEPS_AT_ONCE", 32)
    tracemalloc.start()
    try:
        Perturbation(recipe, pattern, False, 1, Stop())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 16 * 10_000_000 < peak * factor < 800_000_000
