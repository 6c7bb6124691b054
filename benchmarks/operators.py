"""Runs inside Blender, for waits.py. It prints how long each operator takes and holds the window, as JSON.

As in the interface, long work goes to the worker process. The window is free whenever that work yields.
Its arguments, if there are any, are the operators to time.
"""

import itertools
import json
import sys
import tempfile
import time
from pathlib import Path

import bpy
from bl_ext.user_default.fractal_addon.fractal_addon import baker
from bl_ext.user_default.fractal_addon.fractal_addon.baker import worker
from bl_ext.user_default.fractal_addon.fractal_addon.blender.operators import base, long_operator

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import tracks

ops, FOLDER = bpy.ops.fractal, Path(tempfile.mkdtemp())
LOGO = str(Path(baker.__file__).parents[1] / "recipes/presets/thumbnails/koi.png")
SMALL, LARGE = {"width": 256, "height": 256}, {"width": 2048, "height": 2048}
# These need a window or the user's files. The journeys in tests/gui use them.
UNTIMED = {"explore", "fly", "pick_constant", "place", "wait_for_render"}
UNTIMED |= {"pick_entry", "locate_formula", "delete_preset"}
UNTIMED |= {"make_osl"}  # Debian's Blender has no OSL.


def call(name, /, **values):
    return name, values


def to_file(name, suffix, **values):
    return call(name, filepath=str(FOLDER / f"{name}{suffix}"), **values)


FRACTAL, LIT = call("add_material", preset="peacock"), call("add_material", preset="copper_relief")
SET, SKY = call("add_material", preset="seahorse_valley"), call("add_world", preset="nebula")
SOLID, INLAY = call("add_solid", preset="mandelbulb"), call("add_layer", preset="lacquer", style="INLAY")
LAYER, MIRRORS = call("stack_layer", preset="starfield"), call("add_transform", kind="kaleidoscope")
HYBRID, STEP = call("add_solid", preset="sea_star"), call("add_step", kind="sponge")
LOOP, TRAP = call("animate", kind="LOOP"), call("set_trap_image", filepath=LOGO)
REACT = call("react", filepath=tracks.write(FOLDER / "song.wav", tracks.track(128, 180)[0]))
# In each case the last call is timed, and the others set the scene.
CASES = [
    *([each] for each in (FRACTAL, SKY, SOLID, INLAY)),
    [call("add_world", preset="galaxy")],
    [call("add_volume", preset="cloud")],
    [call("add_preset", preset="koi")],
    [call("add_node", preset="julia")],
    [call("add_solid", preset="menger"), call("add_field", preset="marble")],
    [call("add_assets")],
    *([FRACTAL, each] for each in (LAYER, MIRRORS, LOOP, TRAP)),
    *([FRACTAL, call(name)] for name in ("add_card", "refresh", "restore_materials", "fit_mapping", "fit_colors")),
    *([FRACTAL, call(name)] for name in ("upgrade", "copy_shader", "count_colors")),
    *([host, call("randomize", seed=3)] for host in (FRACTAL, SKY, SOLID)),
    *([host, call("show_variations", seed=3)] for host in (FRACTAL, SKY, SOLID)),
    [FRACTAL, call("show_variations", seed=3), call("take_variation", number=2, seed=4)],
    [FRACTAL, call("swap_preset", preset="nautilus")],
    [SOLID, call("swap_preset", preset="menger")],
    [FRACTAL, call("swap_preset", preset="julia"), call("swap_back")],
    [FRACTAL, call("set_palette", palette="ember")],
    [FRACTAL, call("set_colors", colors="#c8102e,#0b3d2e")],
    [FRACTAL, call("take_colors", filepath=LOGO)],
    [FRACTAL, call("limit_layer", kind="BAND")],
    [FRACTAL, call("set_value", name="vary", value="1")],
    [FRACTAL, call("set_formula", formula="z^3 - z + c")],
    [FRACTAL, TRAP, call("remove_trap_image")],
    *([FRACTAL, LAYER, call(name)] for name in ("select_layer", "move_layer", "remove_layer")),
    *([FRACTAL, MIRRORS, call(name, name="kaleidoscope")] for name in ("move_transform", "remove_transform")),
    [HYBRID, STEP],
    *([HYBRID, STEP, call(name, number=2)] for name in ("move_step", "remove_step")),
    [HYBRID, call("randomize", seed=3)],
    *([FRACTAL, call("animate", kind=kind)] for kind in ("MORPH", "GROW", "ENDLESS")),
    *([host, REACT] for host in (FRACTAL, SKY, SOLID)),
    *([FRACTAL, REACT, call(name, name="density")] for name in ("follow_sound", "stop_following")),
    *([FRACTAL, call("transition", preset=preset)] for preset in ("julia", "nebula")),
    [SET, call("set_value", name="zoom", value="2"), call("animate", kind="ZOOM")],
    [FRACTAL, LOOP, call("remove_animation")],
    [SET, call("find", target="MINIBROT")],
    [SET, call("find_deeper")],
    [LIT, call("set_value", name="finish.displace", value="true"), call("subdivide")],
    [call("add_world", preset="sun"), call("aim_lamp")],
    *([FRACTAL, call("bake", **size)] for size in (SMALL, LARGE)),
    *([LIT, to_file("bake_to_file", ".png", **size)] for size in (SMALL, LARGE)),
    *([host, call("bake_texture_set", **size)] for host in (LIT, INLAY) for size in (SMALL, LARGE)),
    [FRACTAL, call("bake_sequence", **SMALL)],
    *([FRACTAL, to_file("bake_video", ".mp4", width=side * 16, height=side * 9)] for side in (16, 80)),
    *([SKY, to_file("bake_sky", ".hdr", size=size)] for size in (64, 512)),
    [SOLID, call("store_detail")],
    *([SOLID, call("make_mesh", resolution=count)] for count in (64, 384)),
    *([SOLID, to_file("export_mesh", ".stl", resolution=count)] for count in (64, 384)),
    [FRACTAL, to_file("export_shader", ".glsl")],
    [FRACTAL, LOOP, to_file("save_recipe", ".json")],
    [call("import_file", filepath=LOGO.replace("thumbnails/koi.png", "koi.json"))],
    [FRACTAL, call("save_preset", name="Mine", replace=True)],
]

pauses = []


def finish(steps):
    with worker.delegating():
        return baker.finish(steps, lambda _: pauses.append(time.perf_counter()))


def timed(case):
    bpy.ops.wm.read_homefile()
    bpy.context.scene.frame_end = 48
    for name, values in case:
        pauses[:] = [time.perf_counter()]
        getattr(ops, name)(**values)
    pauses.append(time.perf_counter())
    return pauses[-1] - pauses[0], max(later - earlier for earlier, later in itertools.pairwise(pauses))


def title(case):
    preset = next((values["preset"] for _, values in reversed(case) if "preset" in values), "")
    shown = (str(value) for name, value in case[-1][1].items() if name not in ("preset", "filepath", "height", "seed"))
    return " ".join(filter(None, (case[-1][0], preset, *shown)))


base.finish = long_operator.finish = finish
missing = set(dir(ops)) - UNTIMED - {case[-1][0] for case in CASES}
assert not missing, f"These operators are not timed: {missing}"
for name, values in itertools.chain(*CASES):
    unknown = set(values) - set(getattr(ops, name).get_rna_type().properties.keys())
    assert not unknown, f"{name} does not take {unknown}"
wanted = sys.argv[sys.argv.index("--") + 1 :]
print(json.dumps({title(case): timed(case) for case in CASES if not wanted or case[-1][0] in wanted}))
