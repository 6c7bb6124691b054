"""React, tempo, the endless zoom, transitions, and videos with sound and alpha."""

import bpy
import modelling
import numpy as np
import pytest
import stage
import tracks
from addon import Layer, compat, selected
from comparing import assert_differs, assert_matches, display
from stage import at

import fractal_addon

SIZE = 48, 48


@pytest.fixture
def song(tmp_path):
    samples, _, kicks = tracks.track(120, 5, lead=0.25)
    bpy.context.scene.frame_set(1)
    return tracks.write(tmp_path / "song.wav", samples), kicks * 24


def jumps(layer, name="pulse", frames=range(-20, 140)):
    values = [layer.pattern.value(name, frame) for frame in frames]
    return np.array(frames[1:])[np.diff(values) > 0.3]


def strips():
    return compat.strips(bpy.context.scene.sequence_editor_create())


@pytest.mark.blender_4
def test_react_draws_what_the_command_line_does_and_adds_the_sound_once(song, tmp_path):
    layer, (path, kicks) = stage.add_picture("neon_dendrite"), song
    for _ in range(2):
        bpy.ops.fractal.react(filepath=path)
    assert (len(strips()), len(bpy.data.sounds), bpy.context.scene.fractal_bpm) == (1, 1, 120)
    assert jumps(layer) == pytest.approx(kicks + 1, abs=0.6)
    recipe = fractal_addon.react(fractal_addon.load("neon_dendrite"), path)
    assert layer.pattern.value("flow", 90) == pytest.approx(recipe.at(90 / 24).parameters["flow"], rel=0.03)
    assert_matches(at(8), fractal_addon.bake(recipe, SIZE, time=8 / 24, samples=1))
    assert_differs(at(6), at(7))
    modelling.reopen(tmp_path)
    layer = selected()
    layer.pattern.node.fractal_reaction = 2
    assert layer.pattern.value("pulse", 7) > 1.8
    bpy.ops.fractal.remove_animation()
    assert_matches(at(8), stage.baked("neon_dendrite", SIZE, 8 / 24))


@pytest.mark.blender_4
def test_the_scenes_sound_counts_as_its_strips_play_it(song, tmp_path):
    layer, (path, kicks), scene = stage.add(), song, bpy.context.scene
    with pytest.raises(RuntimeError, match="no sound strip"):
        bpy.ops.fractal.react()
    scene.render.fps, scene.render.fps_base = 30, 1.25
    strip = strips().new_sound("cut", path, 1, -10)
    compat.trim_strip(strip, 20, 85)
    strip.sound.pack()
    strips().new_sound("muted", path, 2, 3).mute = True
    strip.sound.filepath = str(tmp_path / "gone.wav")
    bpy.ops.fractal.react()
    assert jumps(layer) == pytest.approx([each for each in kicks - 10 if 20 <= each < 85], abs=0.6)


@pytest.mark.blender_4
def test_what_is_no_music_changes_nothing(tmp_path):
    layer = stage.add()
    (tmp_path / "text.mp3").write_text("no sound")
    silence = tracks.write(tmp_path / "silence.wav", np.zeros(9000))
    for path, message in ((tmp_path / "text.mp3", "not a sound"), (silence, "silent"), ("none.ogg", "no sound file")):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.fractal.react(filepath=str(path))
    assert not layer.pattern.animated_inputs
    assert not bpy.data.sounds


@pytest.mark.parametrize("kinds", ["REACT LOOP", "LOOP REACT", "MORPH REACT LOOP", "REACT ENDLESS MORPH"])
def test_with_a_loop_in_any_order_it_still_hits_and_closes(song, kinds):
    layer = stage.add_picture("neon_dendrite")
    for kind in kinds.split():
        if kind == "REACT":
            bpy.ops.fractal.react(filepath=song[0])
        else:
            bpy.ops.fractal.animate(kind=kind, bpm=120, bars=2)
    assert bpy.context.scene.frame_end == 96
    assert jumps(layer, frames=range(96)) == pytest.approx(song[1][:8] + 1, abs=0.6)
    assert_matches(at(97), at(1))
    assert_differs(at(50), at(2))


@pytest.mark.parametrize("kind", ["ZOOM", "GROW"])
def test_with_a_zoom_or_a_growth_a_recipe_holds_it_all(song, kind):
    stage.add_picture("neon_dendrite").pattern.set_values(zoom=0.5)
    bpy.context.scene.frame_end = 60
    bpy.ops.fractal.react(filepath=song[0])
    bpy.ops.fractal.animate(kind=kind)
    recipe = stage.recipe_on_show()
    assert {"pulse", kind.lower()} <= recipe.animation.keys()
    assert_matches(at(32), fractal_addon.bake(recipe, SIZE, time=32 / 24, samples=1))


def test_any_slider_can_follow_any_signal(song):
    layer = stage.add()
    layer.owner.fractal.sequence_size = 16  # Blender 4 bakes the song's frames, once the iterations follow it.
    assert not bpy.ops.fractal.follow_sound.poll()
    bpy.ops.fractal.react(filepath=song[0])
    pattern, finish = layer.pattern, layer.stack.finish
    bpy.ops.fractal.follow_sound(name="Rotate", signal="BEAT", amount=30, rest=5)
    bpy.ops.fractal.follow_sound(name="finish.strength", signal="HITS", amount=2)
    for name in ("inside_color", "move", "power", "iterations", "c"):
        bpy.ops.fractal.follow_sound(name=name, signal="TREBLE")
    assert [pattern.value("rotate", frame) for frame in (2, 19)] == pytest.approx([5, 35], abs=1e-3)
    assert finish.value("strength", 19) == pytest.approx(3, abs=0.2)
    assert 0 < abs(complex(*pattern.value("c", 100)) - (-0.8 + 0.156j)) < 0.12
    pattern.node.fractal_reaction = 0.5
    assert pattern.value("rotate", 19) == pytest.approx(20)
    bpy.ops.fractal.stop_following(name="rotate")
    assert pattern.value("rotate", 19) == pytest.approx(5)
    pattern.socket("density").keyframe_insert("default_value")
    for name, message in (("density", "your own keys"), ("flip", "Unknown slider")):
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.fractal.follow_sound(name=name)
    bpy.ops.fractal.remove_animation()
    assert (pattern.animated_inputs, finish.animated_inputs, finish.value("strength")) == ({"density"}, set(), 1)


def test_it_outlasts_a_click_in_the_gallery_and_goes_to_a_card(song):
    stage.add()
    bpy.ops.fractal.react(filepath=song[0])
    for preset in ("nebula", "halo"):
        bpy.ops.fractal.swap_preset(preset=preset)
    bpy.ops.fractal.add_card()
    first, second = Layer.all_in(bpy.context.object.active_material)
    assert list(jumps(first)) == list(jumps(second)) == list(np.rint(song[1] + 1))
    assert (len(strips()), len(bpy.data.sounds)) == (1, 1)
    second.pattern.node.fractal_reaction = 0
    assert not len(jumps(second))


@pytest.mark.parametrize(
    ("adder", "preset"), [("add_world", "nebula"), ("add_material", "marble"), *[("add_solid", "menger")] * stage.FULL]
)
def test_skies_and_solids_move_too(song, adder, preset, camera):
    if adder == "add_material":
        bpy.ops.mesh.primitive_uv_sphere_add()
    camera.location, camera.rotation_euler = (0, -5, 0), (np.pi / 2, 0, 0)
    stage.add_sun()
    getattr(bpy.ops.fractal, adder)(preset=preset)
    bpy.ops.fractal.react(filepath=song[0])
    before, last, hit = (display(at(frame)) for frame in (17, 18, 19))
    assert abs(hit - last).mean() > abs(last - before).mean() * 2 > 0


def test_bars_that_are_no_whole_number_of_frames_are_rounded_with_a_warning(capfd):
    scene = bpy.context.scene
    stage.add()
    scene.render.fps, scene.frame_start = 25, 11
    bpy.ops.fractal.animate(kind="LOOP", bpm=128, bars=4)
    assert scene.frame_end == 198
    assert "are 187.50 frames. The loop has 188, which is 127.66 BPM. At 24 fps it is exact" in capfd.readouterr().out
    for wrong in ({"bpm": 0, "bars": 4}, {"bpm": 120, "bars": -1}, {"bpm": 20, "bars": 10_000}):
        with pytest.raises(RuntimeError):
            bpy.ops.fractal.animate(kind="LOOP", **wrong)
    assert scene.frame_end == 198


@pytest.mark.blender_4
def test_an_endless_zoom_is_live_and_its_last_frame_leads_into_its_first(engine):
    layer, bpy.context.scene.frame_end = stage.add_picture("neon_dendrite"), 72
    before = at(0)
    bpy.ops.fractal.animate(kind="ENDLESS")
    assert not layer.pattern.description.is_baked
    assert not layer.stack.shows_baked
    recipe = stage.recipe_on_show()
    last, first, second = (at(frame, engine) for frame in (72, 1, 2))
    assert_matches(last, fractal_addon.bake(recipe, SIZE, time=3, samples=1))
    assert abs(first - last).mean() == pytest.approx(abs(second - first).mean(), rel=0.3)
    bpy.ops.fractal.remove_animation()
    assert_matches(at(0), before)


def test_only_a_smooth_julia_set_zooms_endlessly():
    for preset, message in (("mandelbrot", "Only a Julia set"), ("phoenix", "smooth formula")):
        stage.add(preset)
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.fractal.animate(kind="ENDLESS")


def test_transitions_follow_one_another_and_end_on_their_presets():
    first = stage.add("neon_dendrite")
    first.pattern.set_values(speed=0)
    bpy.context.scene.frame_set(10)
    before = at(10)
    for preset in ("julia", "burning_ship"):
        bpy.ops.fractal.transition(preset=preset, bars=1, bpm=240)
    _, second, third = first.stack.layers
    assert first.pattern.value("c", 22) == second.pattern.value("c", 22) != second.pattern.value("c", 34)
    assert {"reveal", "grow"} == third.blend.animated_inputs | third.pattern.animated_inputs
    assert_matches(at(10), before)
    between = at(46)
    for frame, preset in ((34, "julia"), (58, "burning_ship")):
        wanted = stage.baked(preset, SIZE, frame / 24) * fractal_addon.load(preset).finish.get("strength", 1)
        assert_matches(at(frame), wanted)
        assert_differs(between, wanted)
    bpy.ops.fractal.remove_animation()
    assert_matches(at(58), before)


@pytest.mark.blender_4
@pytest.mark.parametrize("suffix", ["mov", "webm", "mp4"])
def test_a_video_carries_the_scenes_sound_and_keeps_alpha(song, suffix, tmp_path):
    (layer := stage.add()).pattern.set_values(radius=0.9, detail=0.2)
    scene, path, size = bpy.context.scene, str(tmp_path / f"loop.{suffix}"), {"width": 128, "height": 72}
    bpy.ops.fractal.react(filepath=song[0])
    scene.frame_start, scene.frame_end = 15, 26
    bpy.ops.fractal.bake_video(filepath=path, cutout=True, **size)
    assert len(bpy.data.sounds) == 1
    scene.frame_set(15)
    bpy.ops.fractal.set_value(name="cutout", value="true")
    bpy.ops.fractal.bake_to_file(filepath=str(tmp_path / "frame.npy"), **size)
    movie = bpy.data.images.load(path)
    wanted, found = np.load(tmp_path / "frame.npy"), stage.pixels(movie)
    assert movie.frame_duration == 12
    has_alpha = suffix == "mov" or (suffix == "webm" and bpy.app.version >= (5, 0))  # Blender 4 cannot read a WebM's.
    assert abs(found[..., 3] - (wanted[..., 3] if has_alpha else 1)).mean() < 0.02
    shown = display(found) if movie.is_float else found[..., :3]
    assert abs(shown - display(wanted))[wanted[..., 3] > 0.99].mean() < 0.05
    bpy.ops.fractal.react(filepath=path)
    assert jumps(layer) == pytest.approx([song[1][1] + 1], abs=0.6)


@pytest.mark.parametrize("style", ["GLOW", "PAINT"])
def test_a_video_holds_all_of_a_materials_layers(style, tmp_path):
    stage.add()
    bpy.ops.fractal.add_layer(preset="neon_dendrite", style=style)
    bpy.context.scene.frame_end, size = 1, {"width": 64, "height": 64, "samples": 1}
    for name, cutout in (("whole", False), ("cut", True)):
        bpy.ops.fractal.bake_video(filepath=str(tmp_path / f"{name}.mov"), cutout=cutout, **size)
    videos = [bpy.data.images.load(str(tmp_path / f"{name}.mov")) for name in ("whole", "cut")]
    whole, cut = map(stage.pixels, videos)
    shown = display(whole) if videos[0].is_float else whole[..., :3]  # Blender 4 decodes a video to sRGB bytes.
    bpy.ops.fractal.bake_to_file(filepath=str(tmp_path / "top.npy"), **size)
    top, below = np.load(tmp_path / "top.npy"), stage.baked("julia", (64, 64), 1 / 24, cutout=True)
    light = below * (1 if style == "GLOW" else 1 - top[..., 3:]) + top * top[..., 3:]
    assert abs(shown - display(light)).mean() < 0.02
    assert abs(cut[..., 3] - (1 - (1 - top[..., 3]) * (1 - below[..., 3]))).mean() < 0.01


def test_a_speed_follows_by_way_of_flow_and_so_never_jerks(song):
    layer = stage.add()
    bpy.ops.fractal.react(filepath=song[0])
    for name in ("speed", "pace"):
        bpy.ops.fractal.follow_sound(name=name, signal="HITS")
    assert (layer.pattern.animated_inputs, layer.follows["flow"][0]) == ({"pulse", "sway", "flow"}, "hits")
    assert (
        0 <= min(steps := np.diff([layer.pattern.value("flow", frame) for frame in range(1, 120)])) < max(steps) < 0.11
    )


def test_react_replaces_an_imported_recipes_music_and_keeps_a_typed_tempo(song, tmp_path):
    stage.add()
    bpy.ops.fractal.react(filepath=song[0])
    bpy.ops.fractal.save_recipe(filepath=str(tmp_path / "saved.json"))
    layer, (samples, _, kicks) = stage.add(str(tmp_path / "saved.json")), tracks.track(90, 4)
    bpy.ops.fractal.react(filepath=tracks.write(tmp_path / "other.wav", samples))
    assert jumps(layer, frames=range(1, 140)) == pytest.approx(kicks[1:] * 24 + 1, abs=0.6)
    bpy.context.scene.fractal_bpm = 45
    for _ in range(2):
        bpy.ops.fractal.react()
    assert bpy.context.scene.fractal_bpm == 45
    bpy.ops.fractal.react(filepath=song[0])
    assert bpy.context.scene.fractal_bpm == 120


def test_a_slider_that_follows_takes_the_next_presets_value(song):
    layer = stage.add()
    bpy.ops.fractal.react(filepath=song[0])
    bpy.ops.fractal.follow_sound(name="c")
    with pytest.raises(RuntimeError, match="follows the sound"):
        bpy.ops.fractal.animate(kind="MORPH")
    bpy.ops.fractal.swap_preset(preset="neon_dendrite")
    assert layer.pattern.value("c", 1) == pytest.approx([-0.1, 0.96], abs=1e-6) != layer.pattern.value("c", 100)
    bpy.ops.fractal.swap_preset(preset="mandelbrot")
    bpy.ops.fractal.remove_animation()
    bpy.ops.fractal.swap_preset(preset="julia")
    assert not layer.pattern.animated_inputs


def test_removing_its_layer_undoes_a_transition():
    first = stage.add("neon_dendrite")
    before = at(60)
    bpy.context.scene.frame_set(1)
    bpy.ops.fractal.transition(preset="julia", bars=1)
    bpy.ops.fractal.remove_layer()
    assert first.stack.layers == [first]
    assert_matches(at(60), before)
