"""Tests what typed formulas mean, and what is said of a mistake."""

import cmath
import json

import numpy as np
import pytest
import random_formulas
from baking import GREY
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import classic

from fractal_addon import InputError, bake, export, load
from fractal_addon.backends.arrays import Program
from fractal_addon.cli import main
from fractal_addon.formats.recipes import dumps, parse
from fractal_addon.formulas import BUILT_IN, Form, compiled
from fractal_addon.formulas.compiler import FUNCTIONS
from fractal_addon.search.variations import interest

SIDE = 40
PLANE = classic.offsets(SIDE, SIDE)
POINTS = np.random.default_rng(3).uniform(-2, 2, (200, 2)) @ [1, 1j]
C = -0.4 + 0.3j


def stepped(text):
    step = compiled(text, Form.JULIA, 2).step["z"]
    return Program.of({"z": step}, ["z"]).evaluate({"z": POINTS, "c": C})["z"]


def by_parts(run):
    return lambda z: run(z.real) + 1j * run(z.imag)


MEANINGS = {
    **{f"{name}(z)": getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "log", "sqrt")},
    **{f"a{name}(z)": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"{name}(z)": by_parts(getattr(np, name)) for name in ("abs", "floor", "ceil", "round", "trunc", "sign")},
    "cot(z) + ln(z) + sqr(z)": lambda z: 1 / np.tan(z) + np.log(z) + z * z,
    "cabs(z) + i*arg(z) + norm(z)": lambda z: abs(z) + 1j * np.angle(z) + abs(z) ** 2,
    "conj(z) + 2flip(z)": lambda z: z.conj() + 2j * z.conj(),
    "re(z)*imag(z) + i*real(z) - im(z)": lambda z: z.real * z.imag + 1j * z.real - z.imag,
    "min(re(z), 1) + i*max(im(z), |z| - 1)": lambda z: np.minimum(z.real, 1) + 1j * np.maximum(z.imag, abs(z) - 1),
    "sqrt(re(z)) + log(im(z)) + tan(re(z)) + tanh(im(z))": lambda z: (
        np.sqrt(z.real + 0j) + np.log(z.imag + 0j) + np.tan(z.real) + np.tanh(z.imag)
    ),
    "derivative(z^3*sin(z))": lambda z: 3 * z**2 * np.sin(z) + z**3 * np.cos(z),
    "newton(exp(z) - c)": lambda z: z - (np.exp(z) - C) / np.exp(z),
    "pow(z, 3) + pow(2, z)": lambda z: z**3 + 2**z,
    "-z^2": lambda z: -(z**2),
    "z^2^3 / 100": lambda z: z**8 / 100,
    "z^-2 - 2^-z": lambda z: z**-2 - 2**-z,
    "z - c - 1 + z/c/2": lambda z: z - C - 1 + z / C / 2,
    "z^2.5 + z^c + e^z + pi + |z|^3": lambda z: z**2.5 + z**C + np.exp(z) + np.pi + abs(z) ** 3,
    "2z(z + 1)(z - 3i) + 0.5j + (1, -2) + 1e-1": lambda z: 2 * z * (z + 1) * (z - 3j) + 1.1 - 1.5j,
    "z if 0 < re(z) < 1 or not im(z) >= -1 and re(z) != 0 else c": lambda z: np.where(
        ((z.real > 0) & (z.real < 1)) | (z.imag < -1), z, C
    ),
    "w = z*z; z = w + 1; big = |w| > 2; z*w if big else z": lambda z: (z * z + 1) * np.where(abs(z * z) > 2, z * z, 1),
}


@pytest.mark.parametrize("text", MEANINGS)
def test_meaning(text):
    np.testing.assert_allclose(stepped(text), MEANINGS[text](POINTS), rtol=1e-9, atol=1e-9)


def test_every_function_is_covered():
    assert [name for name in FUNCTIONS if not any(f"{name}(" in text for text in MEANINGS)] == []


@pytest.mark.parametrize(
    "text",
    [
        "Z^2 + C",
        " z**2+c ",
        "z² + c",
        "z×z − (−c)",
        "z = z^2 + c;",
        "\ufeffz^2 # a square\r\n",
        "w = z^2\r\n\r\nw +\xa0c",
        "(z^2\n+ c)",
    ],
)
def test_as_people_type_it(text):
    np.testing.assert_allclose(stepped(text), POINTS**2 + C * ("#" not in text))


@pytest.mark.parametrize("seed", range(200))
def test_random_formulas_count_as_a_plain_loop_does(seed):
    text, step = random_formulas.formula(seed)
    for center in (0, 0.13 - 0.21j):
        points, view = center + PLANE * 1.4, {"formula": text, "center": center, "radius": 1.4, "iterations": 30}
        c = [-0.3 + 0.2j, -0.5 + 0j][seed % 2]  # a real constant allows another symmetry
        for recipe, start in (
            (load("julia", c=c, **view), (points, c)),
            (load("mandelbrot", **view), (points * 0, points)),
        ):
            expected = random_formulas.plain_counts(step, *start, 30)
            assert (bake(recipe, (SIDE, SIDE), "iterations") == expected).mean() >= 0.99, text


def test_random_formulas_are_varied():
    formulas = [random_formulas.formula(seed) for seed in range(200)]
    assert len({text for text, _ in formulas}) > 195
    assert (
        sum(len(np.unique(random_formulas.plain_counts(step, PLANE * 0, PLANE, 30))) > 5 for _, step in formulas) > 180
    )


def counted(step, start, has_ended, points, iterations=30):
    """`step` takes and gives a tuple of variables, with z first."""
    counts = []
    for point in points.ravel().tolist():
        state, count = start(point), 0
        for done in range(1, iterations + 1):
            before, state = state[0], step(*state, point)
            if has_ended(state, before):
                count = done
                break
        counts.append(count)
    assert len(set(counts)) > 4
    return np.reshape(counts, points.shape)


def escapes(state, _):
    return abs(state[0]) > 100


ORBITS = {
    "magnet": (
        lambda z, c: (((z * z + c - 1) / (2 * z + c - 2)) ** 2,),
        lambda c: (0,),
        lambda state, _: abs(state[0]) > 100 or abs(state[0] - 1) < 0.005,
    ),
    "nova": (lambda z, c: ((z + 1 / z) / 2 + c,), lambda c: (1,), lambda state, before: abs(state[0] - before) < 0.005),
    "lambda": (lambda z, c: (c * z * (1 - z),), lambda c: (0.5,), escapes),
    "sine": (lambda z, c: (c * cmath.sin(z),), lambda c: (cmath.pi / 2,), escapes),
    "exponential": (lambda z, c: (c * cmath.exp(z),), lambda c: (0,), lambda state, _: state[0].real > 50),
    "barnsley": (
        lambda z, c: (c * (z - 1 if z.real >= 0 else z + 1),),
        lambda c: (c,),
        lambda state, _: abs(state[0]) > 2,
    ),
    "c*sin(z)": (lambda z, c: (c * cmath.sin(z),), lambda c: (c,), escapes),  # from zero it would never move
    "z^3 + c/z^2": (lambda z, c: (z**3 + c / z**2,), lambda c: (c,), escapes),
    "start z = c/2; start w = 1; n = n + 1; w = w*0.9 + z/n; z^2 + c*w": (
        lambda z, w, n, c: (z * z + c * (w * 0.9 + z / (n + 1)), w * 0.9 + z / (n + 1), n + 1),
        lambda c: (c / 2, 1, 0),
        escapes,
    ),
    "escape: total > 9; z = z^2 + c; total = total + |z|": (
        lambda z, total, c: (z * z + c, total + abs(z * z + c)),
        lambda c: (0, 0),
        lambda state, _: state[1] > 9,
    ),
}


@pytest.mark.parametrize("text", ORBITS)
def test_starts_variables_and_tests(text):
    recipe = load("mandelbrot", formula=text, center=(0.1, 0.07), radius=2.2, iterations=30)
    expected = counted(*ORBITS[text], 0.1 + 0.07j + PLANE * 2.2)
    assert (bake(recipe, (SIDE, SIDE), "iterations") == expected).mean() >= 0.99


def test_newton_finds_the_roots_of_any_function():
    recipe = load("newton", formula="z^3 - 2z + 2", center=(0, 0), radius=2, rotation=0, lighting="flat", density=0)
    expected = counted(
        lambda z, _: (z - (z**3 - 2 * z + 2) / (3 * z * z - 2),),
        lambda point: (point,),
        lambda state, before: abs(state[0] - before) < 0.005,
        PLANE * 2,
        recipe.most_steps,
    )
    assert (bake(recipe, (SIDE, SIDE), "iterations") == expected).mean() >= 0.99
    colors = bake(recipe, (SIDE, SIDE), samples=1)[expected > 0]
    assert len(np.unique(colors.round(1), axis=0)) == 3


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("pattern", ["julia", "mandelbrot"])
def test_a_built_in_formula_shows_well_and_equals_its_text(name, pattern):
    recipe = load(pattern).replace(formula=name, **getattr(BUILT_IN[name], pattern))
    assert interest(recipe) > 0.005
    assert np.array_equal(bake(recipe, (24, 24)), bake(recipe.replace(formula=BUILT_IN[name].text), (24, 24)))


@pytest.mark.parametrize(
    "text", ["lambda", "magnet", "nova", "3z^2 + c", "sine", "z^3 + c/z^2", "escape |z| > 5; 1.3z + c"]
)
def test_no_formula_has_bands(text):
    recipe = load("julia", formula=text, c=(0.9, 0.3), center=(1.4, 1.3), radius=1 / 8000, iterations=200)
    recipe = recipe.replace(
        palette=GREY, offset=0.3, root_spread=0, density=0.3, **({"c": (1.2, 1.5)} if text == "magnet" else {})
    )
    counts, shades = bake(recipe, (8000, 1), "iterations")[0], bake(recipe, (8000, 1), samples=1)[0, :, 0].astype(float)
    steps = abs(np.diff(shades))
    edges = [at for at in np.flatnonzero(abs(np.diff(counts)) == 1) if len({*counts[at - 3 : at + 5]} - {0}) == 2]
    assert edges
    assert np.median([steps[at] / max(steps[at - 1], steps[at + 1]) for at in edges]) < 1.5


def test_free_names_are_sliders():
    recipe = load("julia", k="0.3-0.1i", formula="slider r = 0.5; z^p + k*z + c if |z| < limit else z^2 + r", limit=3)
    assert [recipe.graph_inputs()[f"slider_{name}"] for name in ("r", "p", "k", "limit")] == [0.5, 2, 0.3 - 0.1j, 3]
    keyed = recipe.animate(k=[(0, 0), (2, (0.6, -0.2))])
    assert parse(dumps(keyed).encode()) == keyed
    assert np.array_equal(bake(keyed, (24, 24), time=1, samples=1), bake(recipe, (24, 24), time=1, samples=1))
    assert keyed.replace(formula="z^2 + k").animation == keyed.animation
    assert "k" not in keyed.replace(formula="standard").parameters


def test_a_slider_follows_a_new_default():
    recipe = load("julia", formula="slider k = 0.1; pow(z, 2) + k*z + c", k=0.3)
    assert recipe.replace(formula="slider k = 0.1; z^3 + k*z + c").parameters["k"] == 0.3
    assert recipe.replace(formula="slider k = 0.4; z^2 + k*z + c").parameters["k"] == 0.4


def test_a_mandelbrot_set_needs_its_c():
    with pytest.raises(InputError, match="never reads c"):
        load("mandelbrot", formula="z^2 - 0.4 + 0.6i")


def test_the_command_line_takes_a_formula(capsys):
    assert main(["show", "julia", "--set", "k=0.25", "--set", "formula=w = z^2; w + k*z + c"]) == 0
    assert json.loads(capsys.readouterr().out)["parameters"]["k"] == [0.25, 0]
    assert main(["show", "julia", "--set", "formula=z^2 + "]) == 2
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("z^2 + sinn(z)", r"column 7, at 'sinn\(z\)'.*Did you mean 'sin'"),
        ("z^2 +", "column 6, at its end"),
        ("c*(z + 1", "column 3.*not closed"),
        ("z + 1)", "column 6.*never opened"),
        ("w = z\nw $ c", "line 2, column 3"),
        ("1/2z", "brackets"),
        ("0,5*z", "point"),
        ("sin z", "needs brackets"),
        ("z if z > 1 else c", "column 6.*real number"),
        ("escape z; z^2", "A test belongs"),
        ("escape re(c) > 1; z^2", "must read z"),
        ("c = 1; z^2", "built in"),
        ("z^2; z^3", "last statement"),
        ("w = z^2", "next z"),
        ("z_n^2 + c", "never reads the z before.*sliders: z_n"),
        ("z = 0; z = z^2 + c", "start z = 0"),
        ("z^2 + c; bailout = 4", "column 10.*escape"),
        ("z^2 + c; |z| < 4", "column 10.*escape"),
        ("(|re(z)| + i|im(z)|)^2 + c", "multiply by a size"),
        ("f(z) = z^2 + c", "only the right side"),
        ("z^2 + #pixel", "starts a comment"),
        ("z/(1 - 1)", "divides by zero"),
        ("z + 9^9^9", "at most"),
        ("z^2 + zoom", "'zoom' is the name of another parameter"),
        ("z^2 + twist_radius", "another parameter"),
        ("burningship", "Did you mean 'burning_ship'"),
        ("", "next z"),
        ("__import__('os').system('x')", "column 1"),
        ("z" + " + z" * 2400, "8,000 characters"),
        ("(" * 900 + "z" + ")" * 900, "100 operations"),
        (";".join(["z = " + "sin(" * 70 + "z" + ")" * 70] * 3), "1,500 operations"),
        ("derivative(" * 40 + "tan(z)" + ")" * 40, "1,500 operations"),
        ("z" + "".join(f" + k{index}" for index in range(17)), "16 sliders"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_pointed_at(text, cause):
    with pytest.raises(InputError, match=cause):
        load("julia", formula=text)


WORDS = "z c k w 2 0 1e9 i + - * / ^ ( ) | < = ; , if else and not start escape converge slider previous"


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*WORDS.split(), *FUNCTIONS]), max_size=9).map(" ".join) | st.text(max_size=12),
    st.sampled_from(["julia", "mandelbrot", "newton"]),
)
def test_any_text_is_drawn_or_refused(text, pattern):
    try:
        recipe = load(pattern, formula=f"{text} z", iterations=5, lighting="relief", inside="trap")
    except InputError as error:
        assert "formula" in str(error)  # noqa: PT017
    else:
        assert np.isfinite(bake(recipe, (6, 6), samples=1)).all()
        assert export(recipe, "glsl")
