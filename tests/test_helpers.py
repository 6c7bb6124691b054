"""Helper processes paint the same bits as threads, and a bake outlives their failures."""

import os
import sys
import threading

import numpy as np
import pytest

from fractal_addon import bake, load
from fractal_addon.baker.image import helpers

RECIPE, SIZE = load("peacock").picture, (420, 400)


@pytest.fixture(scope="module")
def expected():
    return bake(RECIPE, SIZE, threads=1)


@pytest.fixture(autouse=True)
def eager_helpers(monkeypatch):
    monkeypatch.setattr(helpers, "_SECONDS_ON_THREADS", -1)
    helpers.end()
    yield
    helpers.end()
    assert all("fractal" not in each.name for each in threading.enumerate())


def test_helpers_paint_the_same_bits_and_serve_the_next_job(expected):
    assert np.array_equal(bake(RECIPE, SIZE, threads=3), expected)
    started = set(helpers._idle)
    assert len(started) == 2
    other = load("nebula")
    assert np.array_equal(bake(other, SIZE, samples=1, threads=3), bake(other, SIZE, samples=1, threads=1))
    assert set(helpers._idle) == started


def test_a_helper_that_has_ended_is_replaced(expected):
    bake(RECIPE, SIZE, threads=2)
    helpers._idle[0].kill()
    assert np.array_equal(bake(RECIPE, SIZE, threads=2), expected)


def test_threads_do_the_work_if_no_helper_can_start(expected, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    assert np.array_equal(bake(RECIPE, SIZE, threads=2), expected)
    assert not helpers._idle


def test_cancelling_stops_a_busy_helper():
    def cancel(_):
        if next(ticks) == 50:
            raise KeyboardInterrupt

    ticks, slow = iter(range(10**6)), load("mandelbrot", center=(-0.75, 0), radius=0.001, iterations=5_000_000)
    with pytest.raises(KeyboardInterrupt):
        bake(slow, SIZE, samples=4, threads=2, progress=cancel)
    assert helpers._idle
    assert not any(each.is_alive for each in helpers._idle)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_does_not_share_the_helpers():
    bake(RECIPE, SIZE, threads=2)
    if not (child := os.fork()):
        os._exit(len(helpers._idle))
    assert os.waitpid(child, 0)[1] == 0
    assert helpers._idle[0].is_alive
