"""Reads other programs' palettes."""

import warnings

import numpy as np
import pytest
from blenders import ROOT
from comparing import display

from fractal_addon import InputError, load
from fractal_addon.cli import main

OURS = ROOT / "tests/files"
pytestmark = pytest.mark.filterwarnings("ignore:Ignored", "ignore:Took")


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (["three.map"], ["0 #ff0000", "0.333333 #00ff00", "0.666667 #0000ff"]),
        (["two.gpl"], ["0 #102030", "0.5 #c8643280"]),
        (["waves.kfp"], ["0 #1e140a", "0.5 #0080ff"]),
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


def levels(recipe):
    return np.rint(display([color for _, color in recipe.palette.stops[:-1]]) * 255).tolist()


@pytest.mark.parametrize(
    ("count", "note"),
    [(256, "\nMade for a test."), (256, "1994 12 May"), (256, "Drawn on\r\n10 11 93"), (16, "By Ann"), (356, "By Ann")],
)
def test_a_note_below_a_maps_colours_is_ignored(count, note, tmp_path):
    colors = np.random.default_rng(0).integers(0, 256, (count, 3))
    np.savetxt(tmp_path / "a.map", colors, "%d", footer=note, comments="")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Its 356 colors")
        assert levels(load("julia", palette=tmp_path / "a.map")) == colors.tolist()


@pytest.mark.parametrize("rest", ["4 5", "4", "4 5.5 6", "four five six\n7 8 9"])
def test_a_damaged_row_is_not_taken_for_a_note(rest, tmp_path):
    (tmp_path / "a.map").write_text(f"1 2 3\n{rest}")
    with pytest.raises(InputError, match="Line 2 must"):
        load("julia", palette=tmp_path / "a.map")


def test_a_par_gives_colours_in_hexadecimal(tmp_path):
    colors = np.random.default_rng(0).integers(0, 256, (256, 3)).tolist()
    (tmp_path / "a.par").write_text(
        f"all {{ colors={''.join('#' + bytes(color).hex() for color in colors)} }}\n"
        "blended { colors=#0A1e28<2>#28\\\n  000A }"
    )
    assert levels(load(tmp_path / "a.par", "all")) == colors
    assert levels(load(tmp_path / "a.par", "blended")) == [[10, 30, 40], [20, 20, 30], [30, 10, 20], [40, 0, 10]]


@pytest.mark.parametrize("setting", ["colors=@sea.map", "colors=@SEA", r"colors=@c:\fractint\sea.map", "map=sea.map"])
@pytest.mark.parametrize("folder", ["pars", "pars/maps", "maps", "palettes"])
def test_a_par_finds_the_nearest_map(setting, folder, tmp_path, monkeypatch):
    for name in ("pars", folder, "zoo"):
        (tmp_path / name).mkdir(exist_ok=True)
    (tmp_path / folder / "Sea.MAP").write_text("1 2 3\n4 5 6")
    (tmp_path / "zoo/sea.map").write_text("9 9 9")
    (tmp_path / "pars/a.par").write_text(f"a {{ {setting} }}")
    monkeypatch.chdir(tmp_path / "pars")
    assert levels(load("a.par")) == [[1, 2, 3], [4, 5, 6]]


def test_a_missing_map_is_named(tmp_path):
    (tmp_path / "a.par").write_text("a { colors=@nowhere.map }")
    with pytest.warns(UserWarning, match="'nowhere.map' is not in its folder"):
        assert load(tmp_path / "a.par").palette == load("mandelbrot").palette
