"""Other programs' palettes and locations."""

import os
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import deep_views
import numpy as np
import pytest
from blenders import ROOT, needs_tools
from comparing import display
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles.classic import escape, pixel_centres
from PIL import Image

from fractal_addon import InputError, bake, load
from fractal_addon.cli import main
from fractal_addon.formats import locations, palettes, sources

OURS = ROOT / "tests/files"
PUBLIC = ROOT.parent / "shared/files"
needs_public_files = pytest.mark.skipif(
    not PUBLIC.is_dir(), reason="the public example files are not beside the checkout"
)
pytestmark = pytest.mark.filterwarnings("ignore:Ignored", "ignore:Took")


def parsed(data, name):
    if Path(name).suffix in palettes.SUFFIXES:
        return palettes.parse(data, Path(name).suffix, None, []).palette([])
    return locations.parse(data, OURS / name, None, [])


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (["three.map"], ["0 #ff0000", "0.333333 #00ff00", "0.666667 #0000ff"]),
        (["two.gpl"], ["0 #102030", "0.5 #c8643280"]),
        (["pair.ugr"], ["0 #ff0000", "0.5 #0000ff"]),
        (["pair.ugr", "--entry", "Second One"], ["0.25 #000000", "0.75 #00ff00"]),
    ],
)
def test_the_palette_command(arguments, lines, capsys):
    assert main(["palette", str(OURS / arguments[0]), *arguments[1:]]) == 0
    assert capsys.readouterr().out.splitlines() == lines


def test_gradients_blend_as_their_programs_do():
    def shown(name, places, entry=None):
        return np.rint(
            display(load("julia", entry=entry, palette=OURS / name).palette.look_up(np.array(places)).T) * 255
        )

    np.testing.assert_allclose(shown("parts.ggr", [0.125, 0.3125, 0.75]), [[128] * 3, [191] * 3, [0, 255, 0]], atol=2)
    np.testing.assert_allclose(
        shown("pair.ugr", [0, 0.5, 0.75], "second one"), [[0, 128, 0], [0, 128, 0], [0, 255, 0]], atol=2
    )


def test_256_colours_are_all_kept(tmp_path):
    colors = np.random.default_rng(0).integers(0, 256, (256, 3))
    np.savetxt(tmp_path / "a.map", colors, "%d")
    assert np.array_equal(
        np.rint(display(load("julia", palette=tmp_path / "a.map").palette.table.T[:256]) * 255), colors
    )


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
    text = f"a {{ maxiter=30 corners={left.real}/{right.real}/{right.imag}/{left.imag}/{low.real}/{low.imag} }}"
    u, v = pixel_centres(40, 30)
    expected = escape(0j, low + u * across + v * up, 30, 100)[0]
    assert (bake(parsed(text.encode(), "a.par"), (40, 30), "iterations") == expected).mean() > 0.995


@pytest.mark.parametrize("reflect", [False, True])
def test_a_turned_fraktaler_view(reflect):
    """Fraktaler 3 reflects a pixel's offset, then turns it counter-clockwise, or clockwise if it reflected."""
    text = f"""location = {{real = "-0.5", imag = "0.4", zoom = "2"}}
        transform = {{rotate = 30, reflect = {str(reflect).lower()}}}
        bailout.iterations = 30"""
    u, v = pixel_centres(40, 40)
    offset = (2 * u - 1 + 1j * (2 * v - 1)) * np.exp(1j * np.radians(30))
    expected = escape(0j, -0.5 + 0.4j + (offset.conj() if reflect else offset), 30, 625)[0]
    assert (bake(parsed(text.encode(), "a.toml"), (40, 40), "iterations") == expected).mean() > 0.995


def test_colours_and_notes():
    with pytest.warns(UserWarning, match="Ignored Slopes"):
        assert [color for _, color in load(OURS / "deep.kfr").palette.stops[:2]] == [(0, 0, 1), (1, 0, 0)]
    with pytest.warns(UserWarning, match="the first of 3 entries"):
        assert np.rint(
            display([color for _, color in load(OURS / "three.par").palette.stops[:3]])[:, 0] * 255
        ).tolist() == [0, 128, 255]
    with pytest.raises(InputError, match="the type 'barnsleyj2'"):
        load(OURS / "three.par", entry="other")


@pytest.mark.parametrize("path", sorted(OURS.iterdir()), ids=lambda path: path.name)
def test_files_as_people_save_them(path):
    clean = path.read_bytes()
    forms = [
        b"\xef\xbb\xbf" + clean,
        clean.replace(b"\n", b"\r\n"),
        clean.replace(b"\n", b"\r"),
        b"\n" + clean + b"\n\n\x1a",
        clean.rstrip(),
    ]
    if path.suffix != ".toml":
        forms += [b"My favourite\n" + clean, clean.replace(b"\n", b" \n\n").replace(b"\\ \n\n", b"\\\n")]
    if path.suffix not in (".toml", ".par"):  # TOML and Fractint's colours are case-sensitive
        forms.append(clean.upper())
    assert [parsed(form, path.name) for form in forms] == [parsed(clean, path.name)] * len(forms)
    with pytest.raises(InputError, match="UTF-16"):
        parsed(clean.decode().encode("utf-16"), path.name)


_PIECES = [
    b"",
    b"0",
    b"-1",
    b"1e999999",
    b"1e-99999",
    b"nan",
    b"9" * 5000,
    b"{",
    b"}",
    b"(",
    b")",
    b"<999>",
    b"=",
    b"/",
    b"\n",
    b'"',
    b"[[",
    b"\xff",
    b"\xd9\xa3",
]


@pytest.mark.parametrize("path", sorted(OURS.iterdir()), ids=lambda path: path.name)
@settings(max_examples=400)
@given(
    edits=st.lists(
        st.tuples(st.integers(0, 300), st.integers(0, 12), st.sampled_from(_PIECES) | st.binary(max_size=6)),
        min_size=1,
        max_size=4,
    )
)
def test_any_bytes_give_a_result_or_a_clear_error(path, edits):
    data = path.read_bytes()
    for start, length, piece in edits:
        data = data[: start % (len(data) + 1)] + piece + data[start % (len(data) + 1) + length :]
    try:
        message = type(parsed(data, path.name)).__name__
    except InputError as error:
        message = str(error)
    assert 0 < len(message) < 500
    assert "\n" not in message


def test_a_huge_file_is_refused(tmp_path):
    (tmp_path / "a.map").write_bytes(b"1 2 3\n" * 2_000_000)
    with pytest.raises(InputError, match="10,000,000 bytes"):
        load("julia", palette=tmp_path / "a.map")


@needs_tools
@pytest.mark.parametrize(
    "position",
    [
        "(formula 'mandel)(angle 30)(view -0.2 0.7 1 1)",
        "(formula 'mandel3)(view 0.3 0.5 1.2 1.2)",
        "(formula 'mandel)(juliaseed -0.12 0.75)(julia #t)(angle -70)(view 0.2 0.1 2 2)",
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


REFUSED = {"gimp_gradient.ggr": "leave a gap", "julia.xpf": "inverted plane", "dragons2.xpf": "formula 'phoenix'"}


@needs_public_files
def test_every_public_file_loads_or_is_refused_for_its_true_reason():
    for path in sorted(set(PUBLIC.iterdir()) - {PUBLIC / "SOURCES.tsv"}):
        for entry in sources.entries(path) or [None]:
            source, changes = ("julia", {"palette": path}) if path.suffix in palettes.SUFFIXES else (path, {})
            try:
                refusal = sources.load_noting(source, entry, changes, []) and ""
            except InputError as error:
                refusal = str(error)
            if path.suffix == ".par":
                body = locations.fractint.entries(path.read_text())[entry]
                is_ours = any(f"type={kind}" in body.split() for kind in ("mandel", "julia", "mandel4", "julia4"))
                assert not refusal or ("cannot draw the type" in refusal) != is_ours, refusal
                assert not refusal or "cannot draw" in refusal
            else:
                assert REFUSED.get(path.name, "") in refusal
                assert bool(refusal) == (path.name in REFUSED), refusal


@needs_public_files
def test_a_public_location_past_float64():
    path = PUBLIC / "kf_4e533.kfr"
    recipe = load(path)
    assert recipe.parameters["center"][0] == Decimal(path.read_text().split()[1])
    assert (recipe.parameters["zoom"], recipe.parameters["radius"]) == (534, 5)
    recipe = recipe.replace(flip=False)
    counts = bake(recipe, (8, 6), "iterations")
    assert counts[2].tolist() == [deep_views.direct_count(recipe, (8, 6), 2, column) for column in range(8)]


def test_an_entry_that_cannot_be_picked_is_refused_for_its_true_reason(tmp_path):
    (tmp_path / "empty.par").touch()
    with pytest.raises(InputError, match="holds no entries"):
        load(tmp_path / "empty.par", entry="Turned")
    with pytest.raises(InputError, match="picked only from"):
        load("julia", entry="Turned")
