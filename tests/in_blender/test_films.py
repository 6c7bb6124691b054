"""Find, and videos by Blender's own encoder."""

import subprocess

import bpy
import numpy as np
import pytest
import stage
from addon import compat, scratch, stills, videos
from comparing import display

import fractal_addon
from fractal_addon.baker import finish, worker
from fractal_addon.formats import mp4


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
    assert not look.stack.shows_baked
    recipe = fractal_addon.load("julia", speed=2, iterations=12)
    strip = compat.strips(scene.sequence_editor_create()).new_movie("video", str(video), 1, 3)
    assert (bpy.data.movieclips.load(str(video)).frame_duration, strip.fps) == (6, 24)
    scene.view_settings.view_transform = "Standard"
    bpy.data.objects.remove(bpy.context.object)
    for frame in (3, 8):
        scene.frame_set(frame)
        wanted = fractal_addon.bake(recipe, (96, 96), time=frame / 24)
        assert abs(display(stage.render("cycles", (96, 96))) - display(wanted)).mean() < 6 / 255


def played(video):
    """Returns the frames as a player decodes them, by the file's own tags."""
    scene = bpy.context.scene
    strip = compat.strips(scene.sequence_editor_create()).new_movie("video", str(video), 1, scene.frame_start)
    scene.view_settings.view_transform, size = "Standard", (strip.elements[0].orig_width, strip.elements[0].orig_height)
    frames = []
    for frame in range(scene.frame_start, scene.frame_end + 1):
        scene.frame_set(frame)
        frames.append(display(stage.render("cycles", size)) * 255)
    return frames


@pytest.mark.parametrize("color", [(32, 192, 64), (0, 255, 0)])
def test_a_videos_colours_decode_as_they_were_meant(color, saved, tmp_path):
    """The second colour is too vivid to be passed through BT.601 as BT.709."""
    shown = "#" + bytes(color).hex()
    stage.add(saved(fractal_addon.load("julia", palette=[[0, shown]], c=(2, 2), radius=0.01, center=(1, 1))))
    bpy.context.scene.frame_end, video = 2, tmp_path / "flat.mp4"
    bpy.ops.fractal.bake_video(filepath=str(video), width=100, height=60, samples=1)
    assert mp4.has_color_tags(video)
    for frame in played(video):
        assert abs(np.median(frame, (0, 1)) - color).max() <= 2.1


def test_a_video_follows_a_keyed_finish_and_lies_on_black(saved, tmp_path):
    white = fractal_addon.load("julia", c=(0, 0), palette=[[0, "#ffffff"]], inside_color="#ffffff", iterations=12)
    decal = white.replace(**{"finish.style": "decal"})
    bpy.context.scene.frame_end = 2
    for name, recipe in (("fading", white.animate(**{"finish.strength": [(1 / 24, 1), (2 / 24, 0)]})), ("cut", decal)):
        stage.add(saved(recipe))
        bpy.ops.fractal.bake_video(filepath=str(tmp_path / f"{name}.mp4"), width=64, height=64)
    bright, dark = played(tmp_path / "fading.mp4")
    assert (bright.min(), dark.max()) == pytest.approx((255, 0), abs=3)
    bpy.context.scene.sequence_editor_clear()
    cut, _ = played(tmp_path / "cut.mp4")
    assert (cut[32, 32].min(), cut[0, 0].max()) == pytest.approx((255, 0), abs=3)


def test_in_the_interface_a_second_blender_encodes_and_can_be_stopped(tmp_path, monkeypatch):
    def baking(name):
        return videos.bake(look, str(tmp_path / name), (64, 64), 1, "CPU", cutout=False)

    look = stage.add("julia")
    look.pattern.set_values(speed=2, iterations=12)
    bpy.context.scene.frame_end, before = 4, scratch.everything().keys()
    finish(baking("here.mp4"))
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *given, **named: started.append(start(*given, **named)) or started[-1]
    )
    with worker.delegating():
        stopped = baking("stopped.mp4")
        while not any(bpy.app.binary_path in each.args for each in started):
            next(stopped)
        stopped.close()
        assert started[-1].poll() not in (None, 0)
        finish(baking("apart.mp4"))
    assert scratch.everything().keys() == before
    assert sorted(each.name for each in tmp_path.glob("*.mp4")) == ["apart.mp4", "here.mp4"]
    here = played(tmp_path / "here.mp4")
    bpy.context.scene.sequence_editor_clear()
    assert abs(np.subtract(played(tmp_path / "apart.mp4"), here)).mean() < 1
