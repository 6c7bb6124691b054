"""Each shortcut is taken only where it is derived, and changes nothing."""

import functools
import re

import numpy as np
import pytest
import random_formulas

from fractal_addon import bake, load
from fractal_addon.backends.arrays import Program, escapes, loops
from fractal_addon.baker.image import job
from fractal_addon.baker.image.symmetry import Symmetry
from fractal_addon.formulas import BUILT_IN, Form, compiled
from fractal_addon.graph import Bool
from fractal_addon.patterns.escape import orbits
from fractal_addon.recipes import picture

TYPED = [
    "z^2 + z + c",
    "z^3 - z + c",
    "z^2 + c^2",
    "0.001z^3 + z^2 + c",
    "z^2 - 99.9z + c",
    "re(z)^2 + i*im(z) + c",
    "c*z^2 + 1",
]


@pytest.fixture
def bake_plainly(monkeypatch):
    """Bakes with no shortcut. Its graphs are kept in caches of their own, apart from those that take shortcuts."""
    iterate = orbits.iterate
    caches = {name: functools.cache(getattr(picture, name).__wrapped__) for name in ("_field", "_data_maps")}

    def run(*arguments, **settings):
        with monkeypatch.context() as patch:
            patch.setattr(orbits, "iterate", lambda *loop, **promises: iterate(*loop))
            patch.setattr(job.Job, "symmetry", None)
            for name, cached in caches.items():
                patch.setattr(picture, name, cached)
            return bake(*arguments, **settings)

    monkeypatch.setattr(loops, "_ROUND_COST", 100)  # so that a small picture takes the paths of a large one
    monkeypatch.setattr(escapes, "_FEW", 0)
    return run


@pytest.mark.parametrize("formula", [*BUILT_IN, *TYPED])
@pytest.mark.parametrize("pattern", ["julia", "mandelbrot"])
def test_a_formula_equals_its_plain_loop(formula, pattern, bake_plainly):
    base = load(
        pattern, formula=formula, center=(0, 0), iterations=40, **({"c": (-0.6, 0)} if pattern == "julia" else {})
    )
    for changes in ({"radius": 1.7}, {"power": 3, "escape_radius": 2}, {"power": 2.5}, {"radius": 150}):
        request = base.replace(**changes), (32, 30)
        assert (bake(*request, "iterations") == bake_plainly(*request, "iterations")).mean() > 0.995, changes
        is_close = np.isclose(bake(*request, samples=1), bake_plainly(*request, samples=1), atol=1e-3)
        assert is_close.mean() > 0.99, changes


@pytest.mark.parametrize("roots", [2, 3, 8])
def test_newtons_declared_shortcuts(roots, bake_plainly):
    request = load("newton", power=roots, center=(0, 0), rotation=0), (40, 40), "iterations"
    assert (bake(*request) == bake_plainly(*request)).mean() > 0.995


def test_bounds_on_a_steps_size_hold():
    rng, checked = np.random.default_rng(5), 0
    z, c = (rng.normal(size=(500, 2)) @ [1, 1j] * 10 ** rng.uniform(-1, 2, 500) for _ in range(2))
    for text in [
        *TYPED,
        *(each.text for each in BUILT_IN.values()),
        *(random_formulas.formula(n)[0] for n in range(200)),
    ]:
        formula = compiled(text, Form.JULIA, 3)
        if (growth := formula.growth) and not re.search(r"exp|sin|cos", text):  # of a large c, these overflow
            terms = {f"{index}": term.factor for index, term in enumerate(growth.terms)}
            given = {"z": z, "previous": z * 0.9j, "c": c, "feedback": 0.5j}
            step, *factors = (
                Program.of({"z": formula.step["z"], **terms}, given.keys() - {"feedback"}).evaluate(given).values()
            )
            sizes = [factor * abs(z) ** term.degree for factor, term in zip(factors, growth.terms, strict=True)]
            middle, spread = (sizes[0], sum(sizes[1:])) if growth.leading else (0, sum(sizes))
            assert (abs(abs(step) - middle) <= spread + 1e-9 * sum(sizes)).all(), text
            checked += 1
    assert checked > 50


@pytest.mark.parametrize("text", ["z^2 + c", "z*z + c", "c + z^2", "standard"])
def test_typed_or_built_in_it_takes_every_shortcut(text):
    formula = load("mandelbrot", formula=text).definition.formula
    assert (formula.is_mandelbrots, formula.ends_for_good, formula.order) == (True, True, 2)
    assert formula.growth.remainder_squared is not None


def test_another_formula_takes_none_that_it_has_not_earned():
    linear, wild = (load("mandelbrot", formula=text).definition.formula for text in ("z^2 + z + c", "z^2 + sin(z) + c"))
    assert not linear.is_mandelbrots
    assert isinstance(linear.ends_for_good, Bool)
    assert linear.growth.remainder_squared is None
    assert (wild.growth, wild.ends_for_good, wild.order) == (None, False, None)


@pytest.mark.parametrize(
    ("preset", "changes", "expected"),
    [
        ("julia", {}, Symmetry.TURNED),
        ("julia", {"formula": "z^4 + c/z^2"}, Symmetry.TURNED),
        ("julia", {"formula": "z^2 + z + c"}, None),
        ("julia", {"formula": "z^2 + z + c", "c": (-1, 0)}, Symmetry.MIRRORED),
        ("julia", {"lighting": "relief"}, None),
        ("julia", {"twist": 50}, Symmetry.TURNED),
        ("mandelbrot", {}, Symmetry.MIRRORED),
        ("mandelbrot", {"formula": "conj(z)^2 + i*z + c"}, None),
        ("mandelbrot", {"formula": "z^2 + k*z + c", "k": (0, 1)}, None),
        ("mandelbrot", {"formula": "burning_ship"}, None),
        ("mandelbrot", {"center": (-2, 0), "zoom": 400, "iterations": 9}, Symmetry.MIRRORED),
        ("mandelbrot", {"center": (-2, "1e-400"), "zoom": 400, "iterations": 9}, None),
        ("starfield", {}, None),
    ],
)
def test_symmetry_is_derived(preset, changes, expected):
    assert job.Job(load(preset, **changes)).symmetry is expected
