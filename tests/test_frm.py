"""Fractint's formulas agree with the same steps written out in plain Python."""

import cmath
import math

import numpy as np
import pytest
from blenders import ROOT
from comparing import display
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.classic import offsets, turn

from fractal_addon import InputError, bake, export, load
from fractal_addon.cli import main
from fractal_addon.formats import locations, sources
from fractal_addon.formats.frm.files import MissingFormulaError

SHAPES, SIZE, STEPS = ROOT / "tests/files/shapes.frm", (32, 24), 30
pytestmark = pytest.mark.filterwarnings("ignore:Ignored", "ignore:Took")


def entry(formula, options="center-mag=0.03/0.02/0.7"):
    reader = locations.fractint.read_entry
    return reader(f"type=formula formulaname=f maxiter={STEPS + 1} {options}", [], None, lambda *_: formula)


def assert_counts(recipe, orbit, pixels=None):
    """`orbit` yields, after each step, whether the point goes on."""

    def count(pixel):
        return next((step for step, goes_on in zip(range(1, STEPS + 1), orbit(pixel)) if not goes_on), 0)  # noqa: B905

    expected = np.vectorize(count)(0.03 + 0.02j + offsets(*SIZE) / 0.7 if pixels is None else pixels)
    assert len(np.unique(expected)) > 2
    assert (bake(recipe, SIZE, "iterations") == expected).mean() > 0.98


def stepped(step, start=lambda c: c, goes_on=lambda z: abs(z) ** 2 <= 4):
    def orbit(c):
        z = start(c)
        while True:
            yield goes_on(z := step(z, c))

    return orbit


def by_parts(run, z):
    return complex(run(z.real), run(z.imag))


@pytest.mark.parametrize(
    ("step", "python"),
    [
        ("-z^2 + pixel", lambda z, c: z * z + c),
        ("z^2^2 - pixel/2/ 1. 5", lambda z, c: z**4 - c / 3),
        ("z*|z| + pixel - -.1", lambda z, c: z * abs(z) ** 2 + c + 0.1),
        ("z*cabs(z) - (1-(pixel+1))", lambda z, c: z * abs(z) + c),
        ("sqr(abs(z)) + flip(pixel)", lambda z, c: by_parts(abs, z) ** 2 + complex(c.imag, c.real)),
        ("cosxx(z)*z*z + (0.2,-1e-1)", lambda z, c: cmath.cos(z).conjugate() * z * z + 0.2 - 0.1j),
        ("z*z + (z<pixel)*imag(z) + never_set", lambda z, c: z * z + (z.real < c.real) * z.imag),
        ("z*z + (z>1 || z<0 && imag(z)>0)/2", lambda z, c: z * z + ((z.real > 1 or z.real < 0) and z.imag > 0) / 2),
        ("acos(z*z)*pixel", lambda z, c: -1j * cmath.log(z * z + cmath.sqrt(z**4 - 1)) * c),
        ("cotanh(z)*z*z + trunc(2*z)/9", lambda z, c: z * z / cmath.tanh(z) + by_parts(math.trunc, 2 * z) / 9),
        ("(w = z*z)*w + pixel*ismand/maxit", lambda z, c: z**4 + c / (STEPS + 1)),
        ("z*z + (-2*.1)^.5", lambda z, c: z * z - 1j * math.sqrt(0.2)),
    ],
)
def test_each_quirk(step, python):
    assert_counts(entry(f"z = pixel: Z = {step}, |z| <= 4"), stepped(python))


def test_branches_names_and_parameters():
    formula = """
        if (pixel < 0) power = 2, elseif (imag(pixel) < 0), power = 3, else, power = 4, endif
        i = c = p1, _x = pixel, pixel = pixel*p2, bailout = p3:
        if (|_x| < .5)
            if (_x > 0), _x = _x + i, endif
            i = -i
        endif
        _x = fn1(_x)^power + pixel + c
        if (power == 2), |_x| < bailout, else, |_x| < 9, endif
    """

    def orbit(c):
        power, i, z = 2 if c.real < 0 else 3 if c.imag < 0 else 4, 0.1 + 0.05j, c
        while True:
            if abs(z) ** 2 < 0.5:
                z, i = z + i * (z.real > 0), -i
            z = z.conjugate() ** power + c * 0.5 + (0.1 + 0.05j)
            yield abs(z) ** 2 < (5000 if power == 2 else 9)

    recipe = entry(formula, "center-mag=0.03/0.02/0.7 params=.1/.05/.5/0/5000 function=conj")
    assert_counts(recipe, orbit)
    assert set(recipe.definition.added()) == {"p1", "p2"}  # the third is too large for a slider
    assert export(recipe, "glsl")


def test_lastsqr_is_of_the_last_square_that_was_taken():
    def orbit(c):
        z = c
        while True:
            size, z = abs(z + 0.1) ** 2, (z + 0.1) ** 2 + c
            yield size <= 4

    assert_counts(entry("z = pixel: z = sqr(z + .1) + pixel, LastSqr <= 4"), orbit)


def skewed(places, angle, stretch):
    return places.real / stretch + places.imag * (math.tan(math.radians(angle)) + 1j)


def inverted(points, square, center):
    return center + square / (points - center).conjugate()


@pytest.mark.parametrize(
    ("options", "pixels"),
    [
        ("center-mag=-.3/.2/.6/1/25/30", lambda p: -0.3 + 0.2j + skewed(p, 30, 1) / 0.6 * turn(-25)),
        ("center-mag=-.3/.2/.6/-4/25/-20", lambda p: -0.3 + 0.2j + skewed(p, -20, -4) / 0.6 * turn(-25)),
        ("corners=-1/1/-1.125/1.125/-2/-1.125", lambda p: skewed(p, math.degrees(math.atan(1 / 2.25)), 1) * 1.125),
        (
            "center-mag=.5/.1/.5/1/0/20 invert=.7/.3/-.2",
            lambda p: inverted(0.5 + 0.1j + skewed(p, 20, 1) * 2, 0.7, 0.3 - 0.2j),
        ),
        ("center-mag=-1/2/.8/-1/40 invert=2/0/0", lambda p: inverted(-1 + 2j - p.conj() * 1.25 * turn(-40), 2, 0)),
        ("center-mag=150/40/3/1/40 invert=1e5/-4.0E2/0", None),
    ],
)
def test_skewed_and_inverted_views(options, pixels):
    formula, shift = "z = c = pixel: z = z*z + c, |z| <= 4", 0
    if pixels is None:  # the circle is so far off that no transform is needed
        shift = inverted(150 + 40j, 1e5, -400)
        formula = f"z = c = (pixel - ({shift.real}, {shift.imag}))*12: z = z*z + c, |z| <= 4"
        points = (inverted(150 + 40j + offsets(*SIZE) / 3 * turn(-40), 1e5, -400) - shift) * 12
    else:
        points = pixels(offsets(*SIZE))
    assert_counts(entry(formula, options), stepped(lambda z, c: z * z + c), points)


def test_a_built_in_type_that_is_drawn_as_a_formula():
    options = f"type=fn+fn function=cosh/sqr params=.5/0/.2/.1 center-mag=0.03/0.02/0.3 bailout=9 maxiter={STEPS + 1}"
    orbit = stepped(lambda z, c: cmath.cosh(z) / 2 + (0.2 + 0.1j) * z * z, goes_on=lambda z: abs(z) < 3)
    pixels = 0.03 + 0.02j + offsets(*SIZE) / 0.3
    assert_counts(locations.fractint.read_entry(options, [], None, None), orbit, pixels)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("z = rand: z = z*z + pixel, |z| < 4", r"chance \(rand\)"),
        ("z = whitesq: z = z*z + pixel, |z| < 4", r"screen's pixels \(whitesq\)"),
        ("z = w, w = pixel: z = z*z + w, |z| < 4", "keeps 'w' from one pixel"),
        ("z = pixel: z = z + (z = z*z), |z| < 4", "in the middle of using"),
        ("z = pixel: z = sine(z), |z| < 4", "Did you mean 'sin'"),
        ("z = pixel: z = 2z, |z| < 4", "An operator or a comma"),
        ("z = pixel: if (z < 1), z = z*z, |z| < 4", "'endif' is missing"),
        ("z = pixel: z = z*z: |z| < 4", "second colon"),
        ("z = pixel:", "no step"),
        ("z = " + "(" * 5000 + "pixel: z", "nest 90"),
        ("z = pixel: z = " + "z+" * 20_000 + "z, z", "nest 90"),
        ("z = pixel: " + "if (z), " * 3000, "nest 90"),
        ("z = pixel: " + "if (z), z = z*z, endif," * 2000 + "z", "8,000 characters"),
        ("z = pixel: " + "z = z*z," * 90_000, "50,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_the_cause(formula, cause):
    with pytest.raises(InputError, match=cause):
        entry(formula)


WORDS = "z z z c pixel p1 fn1( sqr( acos( lastsqr 2 0 1e400 .5 + - * / ^ ( ) | | < == && = = , , : if( else endif"


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=8).map("".join) | st.text(max_size=12))
def test_any_text_is_drawn_or_refused(text):
    try:
        recipe = entry(f"z = c = pixel: z = z*z + c, z = {text} z, |z| < 4")
    except InputError as error:
        assert 0 < len(str(error)) < 300  # noqa: PT017
    else:
        assert np.isfinite(bake(recipe, (4, 4), samples=1)).all()


def test_a_frm_file_as_a_source(capsys):
    assert sources.entries(SHAPES) == ["Folded", "Root-Finder", "Needs_One"]
    changes = {"center": (0.03, 0.02), "radius": 1 / 0.7, "iterations": STEPS, "p1": (0.1, 0)}
    orbit = stepped(lambda z, c: (z * z if z.real < 0 else z**3) + c, lambda c: 0.1 + 0j)
    assert_counts(load(SHAPES, entry="folded", **changes), orbit)
    assert main(["show", str(SHAPES), "--entry", "root-finder"]) == 0
    assert "converge norm(z - old) <= 0.0001" in capsys.readouterr().out


def test_a_formula_that_is_blank_by_default_opens_on_something():
    assert len(np.unique(bake(load(SHAPES, entry="Needs_One", radius=1.5), SIZE, "iterations"))) == 1
    assert display(bake(load(SHAPES, entry="Needs_One"), SIZE)).std((0, 1)).max() > 0.1


def test_where_an_entrys_formula_is_found(tmp_path, capsys):
    def write(name, power, head="F"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        with (tmp_path / name).open("a") as file:
            file.write(f"\n{head} {{ z = pixel: z = z^{power} + pixel, |z| < 4 }}\n")

    def power(**settings):
        return sources.read_with_changes(par, "a", {}, notes, **settings).parameters["formula"].split("^")[1][0]

    (par := tmp_path / "art/par/a.par").parent.mkdir(parents=True)
    par.write_text("a { type=formula formulafile=C:\\FRM\\Mine.frm formulaname=f }")
    notes = []
    write("far/away/x.frm", 2)
    with pytest.raises(MissingFormulaError, match=r"'f', of 'mine\.frm'"):
        power()
    assert main(["show", str(par)]) == 2
    assert "--formulas" in capsys.readouterr().err
    assert power(formulas=tmp_path / "far/away") == power(formulas=tmp_path / "far/away/x.frm") == "2"
    write("art/par/other.frm", 3)
    assert (power(), notes[-1]) == ("3", "Took the formula 'f' from 'other.frm'.")
    write("art/formula/MINE.FRM", 4)
    assert power() == "4"
    write("art/par/a.par", 5, "frm:F(xaxis)")
    assert power() == "5"


@pytest.mark.parametrize("options", ["center-mag=0/0/1/1/1e400 invert=1", "center-mag=1.7e308/1.7e308/1 invert=1"])
def test_a_view_past_all_floats_is_refused(options):
    with pytest.raises(InputError, match="invert"):
        entry("z = pixel: z = z*z + pixel, |z| < 4", options)


def test_a_file_of_too_many_entries_is_refused(tmp_path):
    (tmp_path / "a.frm").write_text("a{}" * 1_000_000)
    with pytest.raises(InputError, match="50,000 formulas"):
        load(tmp_path / "a.frm")
