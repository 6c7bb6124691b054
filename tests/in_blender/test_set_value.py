"""set_value takes what the command line's --set takes."""

from pathlib import Path

import bpy
import logos
import pytest
import stage
from addon import curves, selected
from comparing import assert_matches

import fractal_addon
from fractal_addon.color import png
from fractal_addon.recipes.parts import PARTS

SIZE = (48, 48)
RABBIT = fractal_addon.load("julia", c=(-0.12, 0.75), iterations=20, density=2, speed=0)
operators = bpy.ops.fractal


@pytest.fixture(autouse=True)
def few_frames(empty_stage):
    """Save Recipe reads every frame once anything is keyed or driven."""
    stage.set_range(1, 3)


@pytest.mark.parametrize(
    "changes",
    [
        {"c": "-0.4,0.6", " Zoom ": "0.2", "rotation": "30", "inside_color": "#ff8000", "flip": "true"},
        {"formula": "z^2 + c + k*z/9", "k": "0.5,0.5", "coloring": "stripes", "palette": "ember"},
        {"power": "2.5", "opacity": "0.5", "palette": str(Path(__file__).parents[1] / "files/three.map")},
        {"palette": '[[0, "#000000"], [0.5, "#ff8000"], [1, "#ffffff"]]', "mapping.profile": "none"},
        {"kaleidoscope": "5", "twist": "40", "transforms": "twist,kaleidoscope", "power": "3"},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_it_draws_what_set_draws(saved, changes):
    stage.add(saved(RABBIT))
    stage.type_values(changes)
    wanted = fractal_addon.load(saved(RABBIT), **changes)
    assert_matches(stage.render("cycles", SIZE), stage.baked(wanted, SIZE))
    assert_matches(stage.baked(stage.recipe_on_show(), SIZE), stage.baked(wanted, SIZE))


def test_it_keeps_every_digit_and_takes_an_image(saved, tmp_path):
    stage.add(saved(RABBIT))
    (tmp_path / "logo.png").write_bytes(png.encode(logos.logo()))
    changes = {"center": "0.10000000000000000000000123,0.2", "trap_image": str(tmp_path / "logo.png")}
    stage.type_values(changes)
    assert stage.recipe_on_show() == fractal_addon.load(saved(RABBIT), **changes)


def test_it_reaches_other_layers_and_every_part(saved):
    stage.add(saved(RABBIT))
    operators.stack_layer(preset=saved(RABBIT))
    stage.type_values(
        {"1.zoom": "0.5", "blend": "multiply", "finish.style": "lit", "finish.coat": "0.75", "mapping.tiling": "2,3"}
    )
    stage.type_values({"mapping.coordinates": "projector", "projector.rotation": "0,0,45"})
    recipe = stage.recipe_on_show()
    assert [layer.parameters["zoom"] for layer in recipe.layers] == [0.5, 0]
    assert (recipe.parameters["blend"], recipe.finish["coat"], recipe.mapping["tiling"]) == ("multiply", 0.75, (2, 3))
    assert recipe.projector["rotation"] == pytest.approx((0, 0, 45), abs=1e-3)
    operators.add_layer(preset=saved(RABBIT), style="PAINT")
    stage.type_values({"overlay.opacity": "0.25", "finish.coat": "0.5", "cutout": "false"})
    assert [stage.recipe_on_show().overlay[name] for name in ("opacity", "coat", "masked")] == [0.25, 0.5, False]
    operators.add_world(preset="starfield")
    bpy.context.scene.fractal_target = "WORLD"
    stage.type_values({"world.spin": "20", "world.strength": "2"})
    assert [stage.recipe_on_show().world[name] for name in ("spin", "strength")] == [20, 2]


@pytest.mark.parametrize("preset", ["julia", "nebula"])
def test_it_takes_every_parameter_at_its_own_value(preset):
    recipe = fractal_addon.load(preset)
    stage.add(preset)
    (layer,) = recipe.layers
    values = {name: layer.declared[name].to_json(value) for name, value in layer.parameters.items()}
    for part in ("mapping", "finish"):
        values |= {
            f"{part}.{name}": each.to_json(each.parse(each.default))
            for name, each in PARTS[part].declared().items()
            if each.section
        }
    for name in values.keys() - {"position", "mapping.coordinates", "sliced"}:
        text = ",".join(map(str, values[name])) if isinstance(values[name], list | tuple) else str(values[name])
        operators.set_value(name=name, value=text)
    assert_matches(stage.render("cycles", SIZE), stage.baked(preset, SIZE))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("zom", "1", "zoom"),
        ("zoom", "much", "a number"),
        ("3.zoom", "1", "no layer 3"),
        ("world.spin", "1", "has no world.spin"),
        ("density", "1", "keyed, driven or linked"),
        ("formula", "z^^2", "formula"),
        ("palette", "missing.map", "missing.map"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(saved, name, value, message):
    stage.add(saved(RABBIT)).pattern.socket("density").keyframe_insert("default_value")
    before = stage.recipe_on_show(), curves.animation_of(selected().tree)
    with pytest.raises(RuntimeError, match=message):
        operators.set_value(name=name, value=value)
    assert (stage.recipe_on_show(), curves.animation_of(selected().tree)) == before
