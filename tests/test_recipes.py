"""A recipe is saved and loaded whole, and a broken one is refused clearly."""

import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fractal_addon import InputError, load, presets, save
from fractal_addon.formats.recipes import THUMBNAILS, dumps, parse
from fractal_addon.patterns import PATTERNS
from fractal_addon.recipes.layer import LayerRecipe

CLEAN = '{"version": 1, "pattern": "julia",\n "parameters": {"c": [-0.4, 0.6], "inside_color": "#ff8000"}}\n'


@pytest.mark.parametrize("preset", presets())
def test_a_saved_preset_loads_the_same(preset, tmp_path):
    save(load(preset), tmp_path / "a.json")
    assert load(tmp_path / "a.json") == load(preset)
    assert load(preset).description


def test_every_digit_of_the_centre_survives():
    digits = "-0." + "1234567890" * 30
    recipe = parse(CLEAN.replace('"c": [-0.4, 0.6]', f'"center": [{digits}, "1e-400"]').encode())
    assert parse(dumps(recipe).encode()).parameters["center"] == (Decimal(digits), Decimal("1e-400"))


@pytest.mark.parametrize(
    "palette", [[[0, "#102030"], [0.5, [0.1, 2, 0.3]]], {"steps": [[0, "#102030"], [0.5, "#fff000"]]}]
)
def test_own_palettes_survive(palette):
    assert json.loads(dumps(load("julia", palette=palette)))["parameters"]["palette"] == palette


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("\n\n" + CLEAN).replace("\n", "\r\n").encode(),
        CLEAN.upper().encode(),
        CLEAN.replace("inside_color", " Inside Color ").replace('"julia"', '" Julia"').encode(),
        CLEAN.replace("[-0.4, 0.6]", '"−0.4, 0.6"').encode(),
    ],
)
def test_files_as_people_save_them(data):
    assert parse(data) == load("julia", c=(-0.4, 0.6), inside_color="#ff8000")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1"),
        ("My recipe\n" + CLEAN, "line 1"),
        (CLEAN[:-4], "line 2"),
        ("[]", "JSON object"),
        ("[" * 100_000, "too deeply"),
        (CLEAN.replace('"version": 1, ', ""), "version"),
        (CLEAN.replace('"version": 1', '"version": 4'), "version '4'"),
        (CLEAN.replace("julia", "jullia"), "Did you mean 'julia'"),
        (CLEAN.replace("parameters", "parameter"), "Did you mean 'parameters'"),
        (CLEAN.replace("0.6", "NaN"), "'c' must be two numbers"),
        (CLEAN.replace("0.6", "1e999999999999"), "'c' must be two numbers"),
        (CLEAN.replace("inside_color", "C"), "given twice"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_recipes(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text.encode())


@pytest.mark.parametrize(
    "change",
    [
        {"iterations": 2.5},
        {"power": 17},
        {"iterations": 0},
        {"iterations": True},
        {"radius": 0},
        {"zoom": float("inf")},
        {"c": (1, 2, 3)},
        {"c": "0,5,0,3"},
        {"inside_color": "#12345"},
        {"palette": []},
        {"palette": [[0.6, "#000000"], [0.2, "#ffffff"]]},
    ],
)
def test_bad_values_name_their_parameter(change):
    with pytest.raises(InputError, match=f"'{next(iter(change))}' must be"):
        load("julia", **change)


_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["steps", "a"]), inner),
    max_leaves=6,
)


@pytest.mark.parametrize("pattern", PATTERNS)
@given(value=_JSON)
def test_any_value_is_taken_or_refused_clearly(pattern, value):
    for name in LayerRecipe.of(pattern).parameters:
        try:
            recipe = parse(json.dumps({"version": 1, "pattern": pattern, "parameters": {name: value}}).encode())
        except InputError as error:
            message = str(error)
        else:
            message = name
            assert parse(dumps(recipe).encode()) == recipe
        assert name in message


def test_the_keys_of_parts_palettes_and_clocks_are_saved_and_followed():
    fade = [(0, [[0, "#000000"], [1, "#ffffff"]]), (2, [[0, "#ffffff"], [0.5, "#ffffff"]])]
    recipe = load("julia").animate(palette=fade, clock=[(0, 1), (1, 3)], **{"world.spin": [(0, 0), (2, 90)]})
    assert parse(dumps(recipe).encode()) == recipe
    halfway = recipe.at(1)
    assert (halfway.world["spin"], halfway.palette.stops) == (45, ((0, (0.5,) * 3), (0.75, (1,) * 3)))
    assert recipe.at(4).layers[0].lead == 5, "A clock runs on past its last key."


def test_the_gallery_lists_every_preset():
    assert set(presets()) == {path.stem for path in THUMBNAILS.parent.glob("*.json")}
