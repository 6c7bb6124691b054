"""Find, and videos by Blender's own encoder."""

import bpy
import pytest
import stage
from comparing import display

import fractal_addon
from fractal_addon.blender import compat
from fractal_addon.blender.bake import stills
from fractal_addon.blender.scene import scratch


def test_find_goes_to_a_minibrot_and_shows_it(monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (64,))
    look = stage.add("mandelbrot")
    look.pattern.set_values(center=(-1.74, 0.01), zoom=1, speed=0)
    assert bpy.ops.fractal.find() == {"FINISHED"}
    assert float(look.pattern.value("center")[0]) == pytest.approx(-1.7548776662466927, abs=1e-12)
    assert bpy.ops.fractal.find_deeper(target="MINIBROT", past=20) == {"FINISHED"}
    assert look.pattern.value("zoom") >= 20
    is_black = stage.render("cycles", (64, 64))[..., :3].max(-1) < 0.002
    assert is_black[30:34, 30:34].all()
    assert 0.03 < is_black.mean() < 0.2


def test_find_says_why_a_julia_set_has_none():
    stage.add("julia")
    with pytest.raises(RuntimeError, match="Only a Mandelbrot set"):
        bpy.ops.fractal.find()


def test_a_video_has_the_scenes_frames_and_leaves_nothing_behind(tmp_path):
    look, scene = stage.add("julia"), bpy.context.scene
    look.pattern.set_values(speed=2, iterations=12)
    scene.frame_start, scene.frame_end, scene.view_settings.view_transform = 3, 8, "AgX"
    before, video = scratch.everything().keys(), tmp_path / "a #1.mp4"
    assert bpy.ops.fractal.bake_video(filepath=str(video), width=96, height=96) == {"FINISHED"}
    assert (list(tmp_path.iterdir()), scratch.everything().keys()) == ([video], before)
    assert not look.shows_baked
    recipe = fractal_addon.load("julia", speed=2, iterations=12)
    strip = compat.strips(scene.sequence_editor_create()).new_movie("video", str(video), 1, 3)
    assert (bpy.data.movieclips.load(str(video)).frame_duration, strip.fps) == (6, 24)
    scene.view_settings.view_transform = "Standard"
    bpy.data.objects.remove(bpy.context.object)
    for frame in (3, 8):
        scene.frame_set(frame)
        wanted = fractal_addon.bake(recipe, (96, 96), time=frame / 24)
        assert abs(display(stage.render("cycles", (96, 96))) - display(wanted)).mean() < 6 / 255
