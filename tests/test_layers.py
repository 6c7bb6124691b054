"""Tests how layers are blended, masked, named and saved."""

import json

import numpy as np
import pytest
from comparing import assert_matches

from fractal_addon import InputError, bake, load, save
from fractal_addon.cli import main
from fractal_addon.formats.recipes import dumps, parse
from fractal_addon.recipes import upgrades
from fractal_addon.surface.blend_modes import MODES

SIZE = (48, 32)
BELOW, ABOVE = (
    load("mandelbrot", iterations=30),
    load("julia", iterations=40, mask_level=10, lighting="relief", gloss=0),
)


def picture(recipe, map="color", **settings):
    found = bake(recipe, SIZE, map, samples=1, **settings)
    return found[..., :3] if map == "color" else found


def screen(a, b):
    return 1 - (1 - a) * (1 - b)


ORACLES = {
    "normal": lambda a, b: b,
    "screen": screen,
    "add": np.add,
    "in_front": lambda a, b: b + a * (1 - picture(ABOVE, "mask")[..., None]),
    "lighten": np.maximum,
    "multiply": np.multiply,
    "darken": np.minimum,
    "overlay": lambda a, b: np.where(a < 0.5, 2 * a * b, 1 - 2 * (1 - a) * (1 - b)),
    "soft_light": lambda a, b: (1 - 2 * b) * a * a + 2 * a * b,
    "difference": lambda a, b: abs(a - b),
}


@pytest.mark.parametrize("mode", MODES)
def test_a_mode_and_its_opacity(mode):
    above = ABOVE.replace(lighting="flat")
    a, b = picture(BELOW), picture(above)
    stack = BELOW.replace(blend=mode).with_layer(above, blend=mode, opacity=0.7)  # over nothing, a mode changes nothing
    np.testing.assert_allclose(picture(stack), a + (ORACLES[mode](a, b) - a) * 0.7, atol=1e-6)


def test_one_layer_masks_another():
    sky, mask = load("nebula"), picture(ABOVE, "mask")[..., None]
    a, b, c = map(picture, (BELOW, ABOVE, sky))
    assert 0.1 < mask.mean() < 0.9
    brightness = np.sqrt(b @ [0.2126, 0.7152, 0.0722]).clip(0, 1)[..., None]
    for stack, expected in [
        (sky.with_layer(ABOVE, layer_mask="own"), c + (b - c) * mask),
        (sky.with_layer(ABOVE, layer_mask="own", layer_mask_by="brightness"), c + (b - c) * brightness),
        (BELOW.with_layer(ABOVE, visible=False).with_layer(sky, layer_mask="below"), a + (c - a) * mask),
        (BELOW.replace(layer_mask="above", invert_layer_mask=True).with_layer(ABOVE, visible=False), a * (1 - mask)),
        (BELOW.with_layer(sky, layer_mask="above"), c),
    ]:
        np.testing.assert_allclose(picture(stack), expected, atol=1e-5)


def test_maps_of_a_stack():
    masks = [picture(each, "mask") for each in (BELOW, ABOVE)]
    np.testing.assert_allclose(picture(BELOW.with_layer(ABOVE, blend="screen"), "mask"), screen(*masks), atol=1e-6)
    under_stars = ABOVE.with_layer(load("starfield"), blend="add")
    np.testing.assert_allclose(picture(under_stars, "normal"), picture(ABOVE, "normal"), atol=1e-6)
    with pytest.raises(InputError, match="stack of layers"):
        picture(under_stars, "iterations")


def test_a_deep_layer_among_others():
    deep = load("mandelbrot", center=(0, 1), zoom=40, iterations=300, coloring="stripes")
    stack = deep.with_layer(ABOVE, blend="add").with_layer(deep.replace(zoom=7, rotation=90), blend="add")
    np.testing.assert_allclose(
        picture(stack), sum(map(picture, (deep, ABOVE, deep.replace(zoom=7, rotation=90)))), atol=1e-5
    )


def test_stars_under_a_fractal_keep_their_light():
    stars, size = load("starfield", glow_radius=0), (360, 360)
    stack = stars.with_layer(load("julia", center=(9, 9), palette=[[0, "#000000"]]), blend="add")
    assert_matches(bake(stack, size, samples=2), bake(stars, size, samples=2))
    assert bake(stack, size)[..., :3].mean() == pytest.approx(bake(stars, size)[..., :3].mean(), rel=0.02)


def test_names_reach_every_layer_or_one():
    stack = (
        load("nebula").with_layer(ABOVE).with_layer(BELOW).replace(zoom=1, kaleidoscope=5, **{"2.zoom": 2, "1.seed": 4})
    )
    assert [layer.parameters.get("zoom") for layer in stack.layers] == [None, 2, 1]
    assert [layer.parameters["kaleidoscope"] for layer in stack.layers] == [5] * 3
    assert stack.replace(formula="z^2 + k*z + c", k=2).layers[1].graph_inputs()["slider_k"] == 2
    keyed = stack.animate(**{"3.opacity": [(0, 0), (2, 1)]})
    assert [layer.parameters["opacity"] for layer in keyed.at(1).layers] == [1, 1, 0.5]
    assert parse(dumps(keyed).encode()) == keyed
    assert [layer.name for layer in parse(dumps(keyed).encode()).layers] == ["Nebula", "Julia Set", "Mandelbrot Set"]
    for changes, cause in (
        ({"4.zoom": 1}, "no layer 4"),
        ({"zom": 1}, "Did you mean 'zoom'"),
        ({"1.zoom": 1}, "Unknown"),
    ):
        with pytest.raises(InputError, match=cause):
            stack.replace(**changes)


def test_the_command_line_stacks_layers(tmp_path, capsys):
    save(ABOVE, tmp_path / "above.json")
    stack = ["nebula", "--layer", str(tmp_path / "above.json"), "--set", "2.blend=screen"]
    assert main(["show", *stack]) == 0
    assert parse(capsys.readouterr().out.encode()) == load("nebula").with_layer(ABOVE, blend="screen")
    assert main(["export", *stack, "--format", "glsl", "-o", str(tmp_path / "above.json")]) == 2


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"layers": []}, "1 to 8"),
        ({"layers": [{"pattern": "julia"}] * 9}, "1 to 8"),
        ({"layers": ["julia"]}, "list of"),
        ({"layers": [{"pattern": "julia"}], "pattern": "julia"}, "inside each"),
        (
            {"layers": [{"pattern": "julia"}, {"pattern": "julia", "parameters": {"blend": "scren"}}]},
            "Layer 2.*'screen'",
        ),
    ],
)
def test_broken_stacks(members, cause):
    with pytest.raises(InputError, match=cause):
        parse(json.dumps({"version": 2, **members}).encode())


def test_a_version_1_recipe_takes_that_versions_defaults(monkeypatch):
    monkeypatch.setitem(upgrades.version_1_defaults()["julia"], "iterations", 77)
    counts = [parse(json.dumps({"version": each, "pattern": "Julia"}).encode()).most_steps for each in (1, 2)]
    assert counts == [77, 200]
