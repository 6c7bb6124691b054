"""Reads other programs' files as people have them: saved in any way, damaged, huge, or holding many entries."""

from decimal import Decimal
from pathlib import Path

import deep_views
import pytest
from blenders import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st

from fractal_addon import InputError, bake, load
from fractal_addon.formats import locations, palettes, sources, text
from fractal_addon.formats.locations.fractint_types import FORMULA_TYPES, TYPES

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


REFUSED = {
    "gimp_gradient.ggr": "leave a gap",
    "julia.xpf": "inverted plane",
    "CoolComplexNewton": "complex power",
    "Owl": "mirrored by force",
}


@needs_public_files
def test_every_public_file_loads_or_is_refused_for_its_true_reason():
    for path in sorted(set(PUBLIC.iterdir()) - {PUBLIC / "SOURCES.tsv"}):
        for entry in sources.entries(path) or [None]:
            source, changes = ("julia", {"palette": path}) if path.suffix in palettes.SUFFIXES else (path, {})
            try:
                refusal = sources.read_with_changes(source, entry, changes, []) and ""
            except InputError as error:
                refusal = str(error)
            if path.suffix == ".par":
                body = locations.fractint.entries(path.read_text())[entry]
                is_ours = any(f"type={kind}" in body.split() for kind in (*TYPES, *FORMULA_TYPES))
                cause = REFUSED.get(entry, "") if is_ours or "type=" not in body else "cannot draw the type"
                cause = "is not near the .par" if "type=formula" in body.split() else cause
            else:
                cause = REFUSED.get(path.name, "")
            assert cause in refusal
            assert bool(refusal) == bool(cause), refusal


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


def test_a_refused_first_entry_names_those_that_load(tmp_path):
    (tmp_path / "a.par").write_text("Fern {type=ifs} Plain {} Hill {3d=yes} Dust {type=julia} Bad {colors=!}")
    with pytest.raises(InputError, match=r"Fern: .* 'ifs'\. Pick an entry that loads: Plain, Dust\.$"):
        load(tmp_path / "a.par")
    with pytest.raises(InputError, match=r"'ifs'\.$"):
        load(tmp_path / "a.par", entry="fern")
    (tmp_path / "a.ugr").write_text("Empty {gradient:} Red {gradient: index=0 color=255}")
    with pytest.raises(InputError, match=r"loads: Red\.$"):
        load("julia", palette=tmp_path / "a.ugr")
    (tmp_path / "b.par").write_text("Fern {type=ifs} Hill {3d=yes}")
    with pytest.raises(InputError, match="No other entry loads"):
        load(tmp_path / "b.par")


def test_thousands_of_entries_are_not_all_tried():
    tried = []

    def read(body):
        tried.append(body)
        if body == "0":
            raise InputError("No.")

    with pytest.raises(InputError, match=r"loads: e1, e2, .* e30 and more\.$"):
        text.read_chosen({f"e{index}": str(index) for index in range(5000)}, None, [], read)
    assert len(tried) < 40


@pytest.mark.parametrize(
    ("entry", "pattern", "gradient"), [("cornered", "julia", None), ("second one", "mandelbrot", "second one")]
)
def test_an_entry_is_picked_from_the_file_that_has_it(entry, pattern, gradient):
    recipe = load(OURS / "three.par", entry=entry, palette=OURS / "pair.ugr")
    assert recipe.pattern == pattern
    assert recipe.palette == load("julia", entry=gradient, palette=OURS / "pair.ugr").palette
