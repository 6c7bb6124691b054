"""Tests numpy's loop. Real pictures outnumber its lanes, so here there are few lanes for a small picture."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import classic

from fractal_addon import bake, load
from fractal_addon.backends.arrays import escapes, lanes, loops

SIDE = 48


def in_few_lanes(count, *arguments, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lanes, "points_in_cache", lambda _: count)
        patch.setattr(loops, "_ROUND_COST", 100)
        patch.setattr(escapes, "_FEW", 0)
        return bake(*arguments, **options)


@settings(max_examples=150)
@given(
    c=st.none() | st.sampled_from([0.285 + 0.01j, -0.123 + 0.745j, -1.99 + 0j, 3 + 4j]),
    power=st.sampled_from([2, 2, 3, 8]),
    radius=st.sampled_from([2, 3, 6, 100, 1e15]),
    view=st.sampled_from([0.3, 1.3, 5, 300]),
    iterations=st.integers(1, 14) | st.integers(50, 300),
    count=st.integers(100, 3000),
)
def test_counts_equal_the_plain_loop(c, power, radius, view, iterations, count):
    recipe = (load("mandelbrot") if c is None else load("julia", c=c)).replace(
        center=(0.11, 0.23), radius=view, power=power, escape_radius=radius, iterations=iterations
    )
    plane = 0.11 + 0.23j + view * classic.offsets(SIDE, SIDE)
    with np.errstate(all="ignore"):
        expected, *nudged = (
            classic.escape(*((0j, near) if c is None else (near, c)), iterations, radius, power)[0]
            for near in (plane, plane + 1e-11, plane + 1e-11j)
        )
    is_calm = (expected == nudged).all(0)  # elsewhere the count hangs on rounding
    assert is_calm.mean() > 0.9
    assert np.array_equal(in_few_lanes(count, recipe, (SIDE, SIDE), "iterations")[is_calm], expected[is_calm])


@pytest.mark.parametrize("preset", ["mandelbrot", "gilded_silk", "phoenix", "newton", "pearls", "julia_classic"])
def test_lanes_do_not_change_a_bit(preset):
    request = load(preset), (SIDE, SIDE)
    assert np.array_equal(in_few_lanes(150, *request, samples=1), bake(*request, samples=1))
