"""Loop, Morph and Zoom together, past the scene's end, and on overlays and lone nodes."""

import itertools
import json

import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import Layer, compat, curves, drivers, loop, migrate, stills
from comparing import assert_differs, assert_matches, display, matches
from stage import at

import fractal_addon

SIZE = (48, 48)
RABBIT = fractal_addon.load("julia", c=(-0.12, 0.75), iterations=40)
operators = bpy.ops.fractal


@pytest.fixture(autouse=True)
def twelve_frames(empty_stage):
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 1, 12


def press(*kinds):
    for kind in kinds:
        assert operators.animate(kind=kind) == {"FINISHED"}


def values(look, name, frames):
    return [bpy.context.scene.frame_set(frame) or look.pattern.value(name) for frame in frames]


def state(tree):
    held = [
        (dict(node.items()), [str(getattr(each, "default_value", 0)) for each in node.inputs]) for node in tree.nodes
    ]
    return str(held), dict(curves.animation_of(tree))


def own_material():
    """It glows grey, and the stage has no lamp."""
    material = bpy.context.object.active_material = modelling.paint("Own", (0.4, 0.4, 0.4))
    return material, modelling.node_of(material.node_tree, "EMISSION")


def test_the_three_combine_in_any_order(saved):
    look = stage.add(saved(RABBIT.replace(center=(-0.276, 0.483), zoom=1.5)))
    before, films = at(5), []
    for order in itertools.islice(itertools.permutations(("LOOP", "MORPH", "ZOOM")), 0, None, 1 if stage.FULL else 2):
        press(*order)
        assert all(curve.driver.is_simple_expression for curve in look.tree.animation_data.drivers)
        films.append([at(frame) for frame in (3, 8, 18)])
        for name in ("c", "zoom", "offset"):
            assert len(set(map(str, values(look, name, (1, 4, 7))))) == 3
        assert_matches(at(30), films[-1][-1])  # The zoom has come to rest, and the others go round.
        assert_differs(at(24), films[-1][-1])
        operators.remove_animation()
        assert not compat.curves(look.tree)
        assert_matches(at(5), before)
    for film in films[1:]:
        for picture, first in zip(film, films[0], strict=True):
            assert_matches(picture, first)


def test_a_morph_holds_the_palette_until_loop_is_pressed(saved):
    look = stage.add(saved(RABBIT))
    press("MORPH")
    path = values(look, "c", (4, 7))
    assert_matches(at(7), stage.baked(RABBIT, SIZE, c=path[1]))
    assert_matches(at(31), at(7))
    press("LOOP", "MORPH")
    assert values(look, "c", (4, 7)) == path
    assert_matches(at(7), stage.baked(RABBIT, SIZE, 1 / 24, c=path[1], offset=-0.5))


def test_a_morph_in_a_dive_shrinks_with_the_view_and_keeps_the_colour_keys(saved):
    look = stage.add(saved(fractal_addon.load("julia", c=(0, 1), center=(0, 1), zoom=3.5, iterations=100)))
    press("LOOP", "MORPH", "ZOOM")
    assert curves.curves_of(look.pattern.socket("density"))
    early, late = (abs(complex(*map(float, c)) - 1j) for c in values(look, "c", (4, 16)))
    assert early > 100 * late > 0
    assert min(display(at(frame)).std((0, 1)).max() for frame in (3, 6, 9, 12, 18)) > 0.04
    assert_matches(at(25), at(13))
    assert_differs(at(19), at(13))


def test_a_dive_into_a_view_found_in_mid_morph_keeps_that_constant(saved):
    look = stage.add(saved(RABBIT))
    press("MORPH")
    (c,) = values(look, "c", [7])
    fixed_point = (1 - (1 - 4 * complex(*map(float, c))) ** 0.5) / 2
    look.pattern.set_values(center=(1 - fixed_point.real, -fixed_point.imag), zoom=3)  # This is the set's tip.
    found = at(7)
    press("ZOOM")
    assert abs(np.ptp(display(at(13))) - np.ptp(display(found))) < 0.1
    assert np.allclose(np.array(look.pattern.value("c"), float), np.array(c, float), atol=1e-6)
    operators.remove_animation()
    assert list(map(float, look.pattern.value("c"))) == [-0.12, 0.75]


def test_a_dive_too_deep_to_morph_is_refused_and_changes_nothing(saved):
    look = stage.add(saved(RABBIT))
    press("MORPH")
    stage.set_values(look.pattern, center=(-0.276, 0.483), zoom=9)
    before = state(look.tree)
    with pytest.raises(RuntimeError, match="too deep to morph on the way down"):
        press("ZOOM")
    assert state(look.tree) == before


def test_an_older_files_morph_takes_a_loop(saved):
    look = stage.add(saved(RABBIT))
    look.pattern.set_values(speed=0)
    for part, start in enumerate((-0.12, 0.75)):
        angle = "(frame - 1) * 2 * pi / 6"
        drivers.drive(
            look.pattern.socket("c"), f"{start} + 0.01 * sin({angle}) + -0.02 * (1 - cos({angle}))", part=part
        )
    rows = {"c": ["driven", [-0.12, 0.75]], "speed": ["set", 0.05]}
    look.pattern.node["fractal_animation"] = json.dumps({"LOOP": rows})
    del look.pattern.node["fractal_state"]
    migrate.reset()
    migrate.upgrade_new_data()
    press("LOOP")
    assert_matches(at(7), stage.baked(RABBIT, SIZE, 1 / 24, c=(-0.16, 0.71), offset=-0.5))
    operators.remove_animation()
    assert_matches(at(7), stage.baked(RABBIT, SIZE, 7 / 24))


def test_a_loop_goes_on_when_the_range_grows_and_a_recipe_and_a_sequence_follow(saved, tmp_path):
    look, scene = stage.add(saved(RABBIT.replace(transforms="droste"))), bpy.context.scene
    scene.frame_end = 4
    press("LOOP")
    assert loop.repeats(look.stack, scene)
    early = at(2)
    operators.bake_sequence(width=SIZE[0], height=SIZE[1], samples=1)
    for frame in (-2, 10):
        assert_matches(at(frame), early)
    look.stack.shows_baked = False
    scene.frame_end = 10
    assert not loop.repeats(look.stack, scene)
    for frame in (-2, 10, 402):
        assert_matches(at(frame), early)
    assert_differs(at(9), early)
    operators.save_recipe(filepath=str(tmp_path / "long.json"))
    assert_matches(stage.baked(str(tmp_path / "long.json"), SIZE, 10 / 24), early)
    operators.bake_sequence(width=SIZE[0], height=SIZE[1], samples=1)
    assert_matches(at(10), early)


def test_a_loop_reaches_every_look_and_leaves_a_still_inlay_alone(saved):
    material, _ = own_material()
    operators.add_layer(preset=saved(RABBIT.replace(speed=0, transforms="droste")), style="INLAY")
    inlay, still = Layer.of(material), at(1)
    for speed in (0.3, 0):
        operators.add_layer(preset=saved(RABBIT.replace(speed=speed, mask_level=3)), style="GLOW")
        Layer.of(material).stack.finish.set_values(strength=0.3)
    press("LOOP")
    assert_matches(at(13), at(1))
    assert_differs(at(5), at(1))
    for glow in Layer.all_in(material)[1:]:
        glow.stack.finish.set_values(opacity=0)
    assert inlay.stack.style == "inlay"
    assert_matches(at(5), still)
    operators.remove_animation()
    assert not compat.curves(inlay.tree)


@pytest.mark.parametrize("style", ["INLAY", "ENGRAVE"])
def test_a_loop_turns_a_layer_whose_palette_does_not_show(saved, style):
    own_material()
    operators.add_layer(preset=saved(RABBIT.replace(speed=0)), style=style)
    press("LOOP")
    assert_matches(at(16), at(4))
    assert_differs(at(4), at(1))


def test_a_refusal_by_another_look_changes_nothing(saved):
    material, _ = own_material()
    for style in ("PAINT", "GLOW"):
        operators.add_layer(preset=saved(RABBIT), style=style)
    press("LOOP")
    Layer.all_in(material)[0].pattern.socket("speed").keyframe_insert("default_value")
    bpy.context.view_layer.update()  # This shows the new key in the Timeline.
    before = state(material.node_tree)
    for kind in ("LOOP", "MORPH"):
        with pytest.raises(RuntimeError, match="'Speed' of"):
            press(kind)
        assert state(material.node_tree) == before


def test_a_lone_node_loops_its_palette_and_its_spiral_and_morphs(saved):
    material, glow = own_material()
    operators.add_node(preset=saved(RABBIT.replace(transforms="droste")))
    look = Layer.of(material)
    look.tree.links.new(look.color, glow.inputs[0])
    before = at(4)
    press("LOOP", "MORPH", "LOOP")
    moved = {name: values(look, name, [4])[0] for name in ("c", "offset")}
    assert_matches(at(16), stage.baked(RABBIT, SIZE, transforms="droste", droste_phase=0.25, speed=0, **moved))
    assert moved["offset"] < -0.25
    operators.remove_animation()
    assert_matches(at(4), before)


@pytest.mark.parametrize("shown", ["live", "still", "bake"])
def test_the_background_holds_its_colour(saved, shown, monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (SIZE[0],))
    deep = fractal_addon.load("mandelbrot", center=(0, 1), zoom=9)
    recipe = (deep if shown == "still" else RABBIT).replace(hold_background=True, background_offset=0.3, speed=1)
    look = stage.add(saved(recipe))
    assert bool(look.pattern.description.is_baked) == (shown == "still")
    height = fractal_addon.bake(recipe, SIZE, "height", samples=1).reshape(SIZE)
    is_open = height <= np.quantile(height, 0.2)
    for kinds in ([], ["LOOP"]):
        press(*kinds)
        if shown == "bake":
            operators.bake_sequence(width=SIZE[0], height=SIZE[1], samples=1)
        first, later = at(1), at(7)
        assert abs(display(first) - display(later))[is_open].max() < 2 / 255
        assert not matches(later, first)
    if shown != "bake":
        assert_matches(at(13), first)
