"""A reference orbit of millions of steps fits in memory, and draws the same picture."""

import tracemalloc
from decimal import Decimal

import numpy as np
import pytest
from comparing import assert_matches
from deep_views import views

from fractal_addon import bake
from fractal_addon.backends.arrays import Stop
from fractal_addon.baker.deep import bla, reference
from fractal_addon.baker.deep.perturbation import Perturbation
from fractal_addon.baker.deep.view import DeepStatistic, DeepView
from fractal_addon.graph import Complex
from fractal_addon.graph.maths import atan2, fold, sin

INSIDE = {"standard": ("-0.1", "0.3"), "burning_ship": ("-0.3", "-0.2")}


def call_long(monkeypatch, steps):
    for module in (reference, bla):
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
    monkeypatch.setattr(bla, "_STEPS_AT_ONCE", 256)
    z = Complex.input("z")
    view = DeepView(
        start=Complex.of(0),
        step=(fold(z) if formula == "burning_ship" else z) ** 2 + Complex.input("pixel"),
        inputs={},
        center=tuple(map(Decimal, INSIDE[formula])),
        radius=1.5,
        zoom=zoom,
        rotation=0,
        flip=False,
        count=10_000_000 // factor,
        escape_radius=100,
        axes={},
        statistics={"stripes": DeepStatistic(0, sin(atan2(z.y, z.x) * 5), is_sum=True)},
    )
    monkeypatch.setattr(reference, "_STEPS_AT_ONCE", 32)
    tracemalloc.start()
    try:
        Perturbation(view, 1, Stop())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 16 * 10_000_000 < peak * factor < 800_000_000
