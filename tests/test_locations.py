"""Each of another program's locations is drawn as that program draws it, or refused by name."""

import os
import shutil
import subprocess
from decimal import Decimal

import numpy as np
import pytest
from blenders import ROOT, needs_tools
from comparing import display
from oracles import formulas
from oracles.classic import escape, offsets, pixel_centres, turn
from PIL import Image

from fractal_addon import InputError, bake, load
from fractal_addon.baker.image.job import Job
from fractal_addon.formats import locations
from fractal_addon.formats.locations.view import Location, MatchedFractal, located
from fractal_addon.formulas import BUILT_IN
from fractal_addon.recipes.recipe import Recipe

OFFSETS, STEPS = offsets(32, 24), 25
OURS = ROOT / "tests/files"
pytestmark = pytest.mark.filterwarnings("ignore:Ignored", "ignore:Took")


def parsed(text, suffix, notes=None):
    """A .par is given as the body of its one entry."""
    text = f"a {{ {text} }}" if suffix == "par" else text
    return locations.parse(text.encode(), OURS / f"a.{suffix}", None, [] if notes is None else notes)


def counts(step, starts, constants, radius=100):
    return np.vectorize(lambda z, c: formulas.count(step, complex(z), complex(c), STEPS, radius))(starts, constants)


def assert_draws(recipe, expected):
    assert len(np.unique(expected)) > 3
    assert (bake(recipe, expected.shape[::-1], "iterations") == expected).mean() > 0.99


def ship(z):
    return complex(abs(z.real), abs(z.imag))


@pytest.mark.parametrize(
    ("name", "entry", "expected"),
    [
        (
            "deep.kfr",
            None,
            {
                "center": ("-0.74364388703715870475219150611477", "0.131825904205311970493132056385139"),
                "zoom": 21,
                "radius": 5,
                "rotation": 30,
                "flip": True,
                "iterations": 12000,
            },
        ),
        (
            "ship.f3.toml",
            None,
            {
                "center": ("-1.75700000000000000000000000001", "-0.034"),
                "zoom": 2,
                "radius": 5,
                "formula": "burning_ship",
                "flip": True,
                "iterations": 1024,
            },
        ),
        (
            "three.par",
            "turned",
            {"center": ("-0.2", "0.7"), "radius": 0.5, "rotation": 30, "flip": False, "iterations": 100},
        ),
        (
            "three.par",
            "cornered",
            {"center": ("0.4", "0.3"), "radius": 0.6, "c": ("-0.8", "0.156"), "rotation": 0, "flip": True},
        ),
        ("turned.xpf", None, {"center": ("-0.2", "0.7"), "radius": 0.5, "rotation": -30, "flip": True}),
    ],
)
def test_locations(name, entry, expected):
    recipe = load(OURS / name, entry=entry)
    assert recipe == recipe.replace(**expected)


@pytest.mark.parametrize("up", [0.6 + 0.8j, -1j, -0.6 - 0.8j])
@pytest.mark.parametrize("hand", [1, -1])
def test_three_corners_land_where_the_file_says(up, hand):
    across, low = up * -1j * hand * 4 / 3, -0.5 + 0.1j
    left, right = low + up, low + across
    text = f"maxiter=30 corners={left.real}/{right.real}/{right.imag}/{left.imag}/{low.real}/{low.imag}"
    u, v = pixel_centres(40, 30)
    expected = escape(0j, low + u * across + v * up, 30, 100)[0]
    assert (bake(parsed(text, "par"), (40, 30), "iterations") == expected).mean() > 0.995


def test_colours_and_notes():
    with pytest.warns(UserWarning, match="Ignored Slopes"):
        assert [color for _, color in load(OURS / "deep.kfr").palette.stops[:2]] == [(0, 0, 1), (1, 0, 0)]
    with pytest.warns(UserWarning, match="the first of 3 entries"):
        assert np.rint(
            display([color for _, color in load(OURS / "three.par").palette.stops[:3]])[:, 0] * 255
        ).tolist() == [0, 128, 255]
    with pytest.raises(InputError, match="the type 'barnsleyj2'"):
        load(OURS / "three.par", entry="other")


@pytest.mark.parametrize(("reflect", "upside_down"), [(False, False), (False, True), (True, False), (True, True)])
def test_a_turned_fraktaler_view(reflect, upside_down):
    """Fraktaler 3 turns a pixel's offset and then reflects it. `vertical_flip` reverses the rows that it saves."""
    text = f"""location = {{real = "-0.5", imag = "0.4", zoom = "2"}}
        transform = {{rotate = 30, reflect = {reflect}, vertical_flip = {upside_down}}}
        bailout.iterations = 30""".lower()
    offset = OFFSETS * turn(30)
    expected = escape(0j, -0.5 + 0.4j + (offset.conj() if reflect else offset), 30, 625)[0]
    assert_draws(parsed(text, "toml"), expected[::-1] if upside_down else expected)


@pytest.mark.parametrize(
    ("formula", "step"),
    [
        ("opcodes = 'store sqr mul add'", lambda z: z**3),
        ("opcodes = 'sqr absx add'", lambda z: complex(abs((z * z).real), (z * z).imag)),
        ("neg_x = true", lambda z: complex(-z.real, z.imag) ** 2),
        ("neg_x = true\nneg_y = true\npower = 3", lambda z: -(z**3)),
        ("abs_x = true\nabs_y = true\nneg_y = true", lambda z: ship(z).conjugate() ** 2),
        ("power = 4\n[[formula]]\nopcodes = 'sqr sqr add'", lambda z: z**4),
    ],
)
def test_fraktaler_formulas(formula, step):
    text = f"""location = {{real = "-0.2", imag = "0.3", zoom = "2"}}
        transform.rotate = 30
        bailout.iterations = {STEPS}
        [[formula]]\n{formula}"""
    assert_draws(parsed(text, "toml"), counts(lambda z, _: step(z), 0, -0.2 + 0.3j + OFFSETS * turn(30), 625))


def line(term):
    return f"|{term};0,0,0,0,0,0,0;0"


@pytest.mark.parametrize(
    ("hybrid", "step"),
    [
        (line("0,0,0,0,7,1,0"), lambda z: z**7),
        (line("1,1,0,0,3,1,0"), lambda z: ship(z) ** 3),
        (line("0,0,0,1,4,1,0"), lambda z: z.conjugate() ** 4),
        (line("0,0,0,0,3,1,0") + line("1,0,0,0,1,1,0"), lambda z: complex(abs((z**3).real), (z**3).imag)),
        (line("0,0,0,0,2,-1,0"), lambda z: -z * z),
        (line("1,1,0,1,2,1,0"), lambda z: ship(z).conjugate() ** 2),
        ("|0,0,0,0,2,1,0;0,0,0,0,1,1,0;2", lambda z: z**3),
        (line("0,0,0,0,2,1,0") + "/3" + line("0,0,1,1,2,1.0,0"), lambda z: z * z),
    ],
)
@pytest.mark.parametrize("up", [0, 1])
def test_kalles_hybrids(hybrid, step, up):
    """It turns a pixel's offset, whose y runs down, and then reflects it if the imaginary axis points up."""
    text = f"""Re: -0.2\nIm: 0.3\nZoom: 2\nIterations: {STEPS}\nRotateAngle: 30\nImagPointsUp: {up}
        Ratio: 381.176471\nRotate: 0.5\nFractalType: 2\nUseHybridFormula: 1\nHybridFormula: 0/1{hybrid}"""
    offset = OFFSETS.conj() * turn(30)
    assert_draws(parsed(text, "kfr"), counts(lambda z, _: step(z), 0, -0.2 + 0.3j + (offset.conj() if up else offset)))


def test_a_mirrored_formula_keeps_every_digit():
    digits = "0." + "123456789" * 30
    recipe = parsed(
        f"Re: {digits}\nIm: {digits}\nUseHybridFormula: 1\nHybridFormula: 0/1{line('1,1,0,1,2,1,0')}", "kfr"
    )
    assert recipe.parameters["center"] == (Decimal(digits), Decimal("-" + digits))


TURNED = "center-mag=0.1/0.2/0.8/1/30"
TURNED_POINTS = 0.1 + 0.2j + OFFSETS * turn(-30) / 0.8


@pytest.mark.parametrize(
    ("settings", "step", "c", "radius"),
    [
        ("type=julia4", lambda z, _: z**4, 0.6 + 0.55j, 100),
        ("type=julia initorbit=1/1 symmetry=origin 3d=no", lambda z, _: z * z, 0.3 + 0.6j, 100),
        ("type=julia params=-2.1 bailout=4", lambda z, _: z * z, -2.1, 2),
        ("type=mandel initorbit=pixel symmetry=xaxis", lambda z, _: z * z, None, 100),
        ("type=mandel initorbit=0/0 bailout=9", lambda z, _: z * z, None, 100),
        ("type=manzpower params=0/0/3.5", lambda z, _: z**3.5, None, 100),
        ("type=julzpower params=0.4/0.2/2.6", lambda z, _: z**2.6, 0.4 + 0.2j, 100),
        ("type=burning-ship", lambda z, _: ship(z).conjugate() ** 2, None, 100),
        ("type=burning-ship params=0/0/3", lambda z, _: ship(z).conjugate() ** 3, None, 100),
        ("type=burning-ship passes=p", lambda z, _: ship(z) ** 2, None, 100),
        ("type=phoenix", lambda z, before: z * z - 0.5 * before, 0.56667, 100),
        ("type=phoenix params=0.3/-0.9/1", lambda z, before: z * z - 0.9 * before, 0.3, 2),
        ("type=phoenixcplx params=0.1/0.2/0.3/0.4", lambda z, before: z * z + (0.3 + 0.4j) * before, 0.1 + 0.2j, 100),
        ("type=mandphoenixclx", lambda z, before: z * z + 0.5 * before, None, 2),
        (
            "type=mandphoenixclx params=0/0/0.1/0.3 bailout=9",
            lambda z, before: z * z + (0.1 + 0.3j) * before,
            None,
            100,
        ),
    ],
)
def test_fractint_types(settings, step, c, radius):
    """A radius that cuts the set is followed. Any other gives way to ours."""
    starts, constants = (0, TURNED_POINTS) if c is None else (TURNED_POINTS, c)
    assert_draws(parsed(f"{settings} {TURNED} maxiter={STEPS}", "par"), counts(step, starts, constants, radius))


def test_fractints_lambda_is_a_julia_set():
    factor = 1.1 + 0.7j
    expected = counts(lambda z, _: factor * z * (1 - z), TURNED_POINTS, 0, 100 / abs(factor))
    assert_draws(parsed(f"type=lambda params=1.1/0.7 {TURNED} maxiter={STEPS}", "par"), expected)


@pytest.mark.parametrize(
    ("text", "suffix", "points", "degree", "constant"),
    [
        (f"type=newton {TURNED}", "par", TURNED_POINTS, 3, 1),
        (f"type=newtbasin params=5.5/1 {TURNED}", "par", TURNED_POINTS, 5, 1),
        (f"type=complexnewton params=4/0/1/2 {TURNED}", "par", TURNED_POINTS, 4, 1 + 2j),
        ("(formula 'newton)(view 0.1 0.2 2 2)", "xpf", 0.1 + 0.2j + OFFSETS.conj(), 3, 1),
        ("(formula 'newton4)(angle 30)(view 0.1 0.2 2 2)", "xpf", 0.1 + 0.2j + OFFSETS.conj() * turn(-30), 4, 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_newtons_method(text, suffix, points, degree, constant):
    def count(z):
        for done in range(1, STEPS + 1):
            z -= (z**degree - constant) / (degree * z ** (degree - 1))
            if abs(constant / z**degree - 1) <= 0.03:
                return done
        return 0

    assert_draws(parsed(text, suffix).replace(iterations=STEPS), np.vectorize(count)(points))


@pytest.mark.parametrize(
    ("position", "step", "c"),
    [
        ("(formula 'phoenix)", lambda z, before: z * z - 0.5 * before, 0.56667),
        ("(formula 'phoenix)(juliaseed 0.45 -0.3)", lambda z, before: z * z - 0.3 * before, 0.45),
        ("(formula 'mbar)(filter 'threed #t)(filter 'threed #f)", lambda z, _: z.conjugate() ** 2, None),
        ("(julia #t)(angle 40)(formula 'mandel3)", lambda z, _: z**3, None),
        ("""(formula 'user)(usrform "Z^3 + C")(julia #t)(juliaseed 0.4 0.1)""", lambda z, _: z**3, 0.4 + 0.1j),
        (
            """(formula 'user)(usrform "(abs(re(z))+i*abs(im(z)))^2+c")(usrformInit "0")""",
            lambda z, _: ship(z) ** 2,
            None,
        ),
    ],
)
def test_xaos_formulas(position, step, c):
    points = 0.1 + 0.2j + OFFSETS.conj()
    expected = counts(step, *((0, points) if c is None else (points, c)))
    assert_draws(parsed(f"{position}(maxiter {STEPS})(view 0.1 0.2 2 2)", "xpf"), expected)


def test_a_fractint_view_is_mirrored_before_it_is_turned():
    expected = escape(0j, -0.5 + 0.4j - OFFSETS.conj() * turn(-30), STEPS, 100)[0]
    assert_draws(parsed(f"center-mag=-0.5/0.4/1/-1/30 maxiter={STEPS}", "par"), expected)


@pytest.mark.parametrize("view", ["corners=-1.25/0.25/-0.6/1.4", "center-mag=-0.5/0.4/1/1.777777778"])
def test_a_tall_fractint_view_fills_a_tall_picture(view):
    notes = []
    recipe = parsed(f"{view} maxiter={STEPS}", "par", notes)
    assert_draws(recipe, escape(0j, -0.5 + 0.4j + offsets(24, 32), STEPS, 100)[0])
    assert notes == ["It is framed for a picture whose width is 0.75 times its height."]


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("Re: 0\nIm: 0\nIterations: 2000000000", "kfr"),
        ("location.zoom = '1'\nbailout.iterations = 10000001", "toml"),
        ("maxiter=2147483647", "par"),
        ("(initstate)(maxiter 20000000)", "xpf"),
    ],
)
def test_too_many_iterations_are_held_to_the_limit(text, suffix):
    notes = []
    assert parsed(text, suffix, notes).parameters["iterations"] == 10_000_000
    assert notes == ["Held its iterations to the limit of 10,000,000."]


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [
        ("3d=yes", "par", "(3d)"),
        ("3d=overlay", "par", "(3d)"),
        ("passes=o", "par", "(passes=o)"),
        ("filename=a.gif", "par", "(filename)"),
        ("rds=random", "par", "(rds)"),
        ("@other.par/one maxiter=9", "par", "'@other.par/one'"),
        ("invert=0.5/0/0 center-mag=1/0/1e20", "par", "(invert)"),
        ("initorbit=0.1/0", "par", "(initorbit)"),
        ("symmetry=yaxis", "par", "(symmetry=yaxis)"),
        ("type=julia symmetry=xaxis", "par", "(symmetry=xaxis)"),
        ("bailout=2", "par", "(bailout)"),
        ("type=lambda params=0.3", "par", "(bailout)"),
        ("center-mag=0/0/1/1/0/90", "par", "skewed by 90 degrees"),
        ("center-mag=0/0/1/0.00015", "par", "stretched"),
        ("type=phoenix params=1.1/1/3", "par", "degree 3"),
        ("type=mandphoenix", "par", "'mandphoenix'"),
        ("type=complexnewton params=4/-3/1/1", "par", "complex power"),
        ("type=newton center-mag=0.5/0.3/1e20", "par", "Newton's method at a magnification of 1e20"),
        ("(formula 'newton)(julia #t)", "xpf", "(julia)"),
        ("(formula 'newton)(perturbation 0.3 0)", "xpf", "(perturbation)"),
        ("(formula 'phoenix)(julia #f)", "xpf", "Mandelbrot mode"),
        ("(formula 'mandel)(filter 'threed #t)(filter 'anti #t)", "xpf", "(filter threed)"),
        ("(formula 'mandel)(filter 'starfield #t)", "xpf", "(filter starfield)"),
        ("(formula 'mandel)(bailout 1)", "xpf", "(bailout)"),
        ("(formula 'mandel)(plane 4)", "xpf", "1/lambda"),
        ("""(formula 'user)(usrform "exp(z)+c")""", "xpf", "'exp(z)+c'"),
        ("""(formula 'user)(usrform "z^2+c")(usrformInit "sin(c)")""", "xpf", "(usrformInit)"),
        ("Power: 2\nSeedR: 0.1", "kfr", "(SeedR)"),
        ("Power: 2\nimag: -1", "kfr", "imag: '-1'"),
        ("Power: 2\nBailoutRadiusPreset: 3\nBailoutRadiusCustom: 1", "kfr", "(bailout)"),
        ("(formula 'newton)(view 0.1 0.1 1e-40 1e-40)", "xpf", "Newton's method at a magnification of 1e41"),
        ("Zoom: 1e6000", "kfr", "a magnification of 1e6000"),
        ("UseHybridFormula: 1\nHybridFormula: 0/1" + line("1,0,0,1,2,1,0"), "kfr", "HybridFormula"),
        (f"UseHybridFormula: 1\nHybridFormula: 0/1{line('0,0,0,0,2,1,0')}/1{line('1,1,0,0,2,1,0')}", "kfr", "Hybrid"),
        ("[[formula]]\nopcodes = 'sqr absx absy add'", "toml", "opcodes"),
        ("[[formula]]\nopcodes = 'sqr rot{30} add'", "toml", "'rot{30}'"),
        ("[[formula]]\npower = 2\n[[formula]]\npower = 3", "toml", "several formulas"),
    ],
)
def test_another_picture_is_refused_by_name(text, suffix, cause):
    with pytest.raises(InputError, match="Fractal cannot draw") as refusal:
        parsed(text, suffix)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    "shape",
    [
        MatchedFractal("newton", {}),
        MatchedFractal("julia", {"power": 2.5}),
        *(MatchedFractal("mandelbrot", {"formula": name}) for name in BUILT_IN),
    ],
)
def test_a_deep_location_loads_only_if_it_can_be_baked(shape):
    try:
        loads = bool(located(shape, Location((Decimal(1), Decimal(0)), Decimal("1e-30")), Decimal(9), 100, []))
    except InputError:
        loads = False
    try:
        bakes = bool(Job(Recipe.of(shape.pattern).replace(center=(1, 0), zoom=30, **shape.values)))
    except InputError:
        bakes = False
    assert loads == bakes


@needs_tools
@pytest.mark.parametrize(
    "position",
    [
        "(formula 'mandel)(angle 30)(view -0.2 0.7 1 1)",
        "(formula 'mandel3)(view 0.3 0.5 1.2 1.2)",
        "(formula 'mandel)(juliaseed -0.12 0.75)(julia #t)(angle -70)(view 0.2 0.1 2 2)",
        "(formula 'phoenix)(juliaseed 0.2 -0.7)(angle 20)(view 0.2 0.1 2 2)",
        "(formula 'mbar)(angle 20)(view 0.1 0.3 1.2 1.2)",
    ],
)
def test_xaos_draws_the_same_set(position, tmp_path):
    (tmp_path / "a.xpf").write_text(f"(initstate)(defaultpalette 0)(maxiter 100){position}")
    command = [shutil.which("xaos"), "-render", "a.xpf", "-size", "320x240", "-basename", "a"]
    subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
        capture_output=True,
        timeout=120,
        check=False,
    )
    theirs = np.asarray(Image.open(tmp_path / "a000000.png").convert("RGB")).max(-1) == 0
    ours = bake(load(tmp_path / "a.xpf", escape_radius=2), (320, 240), "iterations") == 0

    def overlap(shift):
        moved = np.roll(ours, shift, (0, 1))
        return (theirs & moved).sum() / (theirs | moved).sum()

    assert overlap((0, 0)) > 0.93  # XaoS guesses at the edge, and its palette has black outside the set too
    assert overlap((0, 0)) > max(map(overlap, [(0, 1), (0, -1), (1, 0), (-1, 0)]))
