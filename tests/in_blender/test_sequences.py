"""Baked sequences: how they play, and where their frames lie."""

import shutil
from pathlib import Path

import bpy
import pytest
import stage
from addon import MODULE, compat, library, recipes, stills, user_files
from comparing import assert_matches, display, matches
from projects import RELEASES
from stage import at

import fractal_addon

SIZE = (48, 48)


def expected(frame):
    return stage.baked("julia", SIZE, frame / 24, speed=2)


def bake(first=3, last=6):
    look = stage.add("julia")
    stage.set_values(look.pattern, speed=2)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = first, last
    bpy.ops.fractal.bake_sequence(width=SIZE[0], height=SIZE[1], samples=1)
    # EEVEE's filter blurs a texture even at one texel a pixel.
    look.stack.node("color image").interpolation = "Closest"
    stage.set_values(look.pattern, zoom=1)  # The live picture would now fail.
    return look


def save(folder, operator=bpy.ops.wm.save_as_mainfile, **options):
    folder.mkdir()
    operator(filepath=str(folder / "a.blend"), **options)
    return folder


def assert_complete(folder):
    """It renders from its folder alone, wherever that goes."""
    moved = folder.rename(folder.with_name(folder.name + " moved"))
    bpy.ops.wm.open_mainfile(filepath=str(moved / "a.blend"))
    (image,) = (image for image in bpy.data.images if image.source == "SEQUENCE")
    assert image.filepath.startswith("//fractal")
    assert sorted(path.name for path in moved.iterdir()) == ["a.blend", "fractal"]
    assert_matches(at(5), expected(5))


def test_it_holds_its_ends_and_follows_time_stretching(engine):
    bpy.context.scene.render.frame_map_new = 200
    bake()
    for frame, shown in ((0, 3), (5, 5), (9, 6)):
        assert_matches(at(frame, engine), expected(shown / 2))


def test_it_follows_drivers_and_the_object():
    look = stage.add("starfield")
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 1, 3
    look.pattern.socket("size").driver_add("default_value").driver.expression = "frame * 2"
    bpy.context.object.driver_add("location", 2).driver.expression = "frame"
    bpy.ops.fractal.bake_sequence(width=48, height=48, samples=1)
    assert bpy.context.scene.frame_current == 0
    assert_matches(at(2), stage.baked(fractal_addon.load("starfield", size=4, position=(0, 2)), SIZE, 2 / 24))


def test_a_deep_zoom_is_baked_and_resumes(tmp_path):
    save(tmp_path / "project")
    look = stage.add("mandelbrot")
    stage.set_values(look.pattern, center=(0, 1), zoom=40)
    look.pattern.socket("density").keyframe_insert("default_value")  # Zoom then keys no colours.
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 3, 7
    bpy.ops.fractal.animate(kind="ZOOM", size=48)
    files = {path: path.stat().st_ino for path in tmp_path.glob("project/fractal/*/*")}
    assert len(files) == 5
    for frame in (4, 7):
        view = fractal_addon.load("mandelbrot", center=(0, 1), zoom=(frame - 3) * 10)
        assert_matches(at(frame), fractal_addon.bake(view, SIZE, time=frame / 24))
    bpy.ops.fractal.bake_sequence(width=48, height=48, file_format="PNG8")
    assert {path: path.stat().st_ino for path in tmp_path.glob("project/fractal/*/*")} == files


def test_a_bake_after_a_sequence_leaves_no_driver():
    look = bake()
    bpy.ops.fractal.bake(width=8, height=8)
    assert not [curve for curve in look.tree.animation_data.drivers if "image_user" in curve.data_path]


@pytest.mark.parametrize("operator", ["save_mainfile", "save_as_mainfile"])
def test_the_first_save_brings_the_frames(operator, tmp_path):
    frames = Path(bake().stack.baked_image().filepath).parent
    assert "extensions" not in frames.parts
    assert_complete(save(tmp_path / "first", getattr(bpy.ops.wm, operator)))


@pytest.mark.parametrize("options", [{}, {"relative_remap": False}, {"copy": True}], ids=str)
def test_save_as_takes_the_frames_along(options, tmp_path):
    first = save(tmp_path / "first")
    bake()
    bpy.ops.wm.save_mainfile()
    second = save(tmp_path / "second", **options)
    if options.get("copy"):
        hidden = second.rename(tmp_path / "hidden")
        assert_matches(at(5), expected(5))
        hidden.rename(second)
    first = first.rename(tmp_path / "elsewhere")
    assert_complete(second)
    (first / "a.blend1").unlink()
    assert_complete(first)


def test_each_project_has_its_own_frames(tmp_path):
    save(tmp_path / "first")
    bake()
    save(tmp_path / "second")
    for path in tmp_path.glob("second/fractal/*/*"):
        path.write_bytes(b"retouched")
    assert b"retouched" not in [path.read_bytes() for path in tmp_path.glob("first/fractal/*/*")]


def test_frames_that_cannot_be_brought_along_still_play(tmp_path, capsys):
    bake()
    (tmp_path / "fractal").touch()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    assert "are not beside the file" in capsys.readouterr().err
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert_matches(at(5), expected(5))


def test_what_the_extensions_folder_held_is_carried_over(tmp_path):
    old = Path(bpy.utils.extension_path_user(MODULE, create=True))
    shutil.copytree(RELEASES / "0.1.0/presets", old / "presets", dirs_exist_ok=True)
    image = bake().stack.baked_image()
    frames = Path(image.filepath)
    (old / "sequences").mkdir()
    shutil.move(frames.parent, old / "sequences")
    image.filepath = str(old / "sequences" / frames.parent.name / frames.name)
    bpy.ops.preferences.addon_disable(module=MODULE)
    save(tmp_path / "old")
    bpy.ops.preferences.addon_enable(module=MODULE)
    shutil.rmtree(old)  # Uninstalling does this.

    assert library.own_presets()["own:My Rabbit"].with_suffix(".png").exists()
    shutil.rmtree(user_files.presets())
    library.forget()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "old/a.blend"))
    assert_complete(save(tmp_path / "new"))


def test_a_zoom_keeps_its_contrast_and_a_loop_beside_it(monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (16,))
    look = stage.add(str(Path(__file__).parents[2] / "samples/recipes/minibrot.kfr"))
    stage.set_values(look.pattern, zoom=7, radius=1, iterations=1000, speed=0)
    bpy.ops.fractal.set_palette(palette="lagoon")
    destination = fractal_addon.bake(recipes.snapshot(look.stack).recipe, SIZE)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 0, 7
    bpy.ops.fractal.animate(kind="ZOOM", size=48)
    assert min(display(at(frame)).std((0, 1)).max() for frame in range(2, 8)) > 0.1
    assert_matches(at(7), destination)
    bpy.ops.fractal.animate(kind="LOOP")
    assert not matches(at(7), destination)
    assert look.stack.baked_image().size[1] == 48
    both = at(5)
    bpy.ops.fractal.remove_animation()
    for kind in ("LOOP", "ZOOM"):
        bpy.ops.fractal.animate(kind=kind)
    assert_matches(at(5), both)
    bpy.ops.fractal.remove_animation()
    assert not compat.curves(look.tree)
    assert [look.pattern.value(name) for name in ("zoom", "density", "offset", "speed")] == [7, 1, 0, 0]
