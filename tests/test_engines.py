"""Follows whole materials, from the sidebar to a moving prop in Godot and in a browser."""

import base64
import itertools
import json
import re
import shutil

import numpy as np
import pytest
import shaders
from blenders import COMMANDS, ROOT, needs_tools
from comparing import ALL_SHARE, LIT_SHARE, TOLERANCE, agreement, display, is_blank, linear, matches
from engines import CHANNELS, PROP_SIDE, PROP_SPACING, SHAPES, TIMES
from PIL import Image

from fractal_addon.exporting.three import LIBRARY

pytestmark = needs_tools
THREE = (ROOT / ".venv/node_modules/three").as_uri()
SCRIPTS = ROOT / "tests/scripts"


def draw_in_godot(folder, job):
    (folder / "job.json").write_text(json.dumps(job))
    shaders.run_godot((SCRIPTS / "draw_props.gd").read_text(), "forward_plus", folder)


def draw_in_a_browser(folder, job):
    shutil.copy(SCRIPTS / "draw_props.js", folder)
    pairs = list(itertools.product(job["looks"], SHAPES))
    imports = "".join(f'import {look}_{shape} from "./{look}_{shape}.js";' for look, shape in pairs)
    makers = ",".join(f"{look}: {{{','.join(f'{each}: {look}_{each}' for each in SHAPES)}}}" for look in job["looks"])
    glb = base64.b64encode((folder / "props.glb").read_bytes()).decode()
    (folder / "props.html").write_text(
        f'<script type="importmap">{{"imports": {{"three": "{THREE}/build/three.module.js", "three/": "{THREE}/"}}}}'
        f'</script><body><script type="module">import {{draw}} from "./draw_props.js"; {imports}'
        f'await draw({json.dumps(job)}, {{{makers}}}, "{glb}");</script>'
    )
    page = shaders.browse(folder / "props.html", "--dump-dom")
    for name, picture in json.loads(re.search("<body>(.*)</body>", page)[1]).items():
        (folder / f"{name}.png").write_bytes(base64.b64decode(picture))


def export_props(installed, folder, looks):
    variables = {"FRACTAL_PROPS": folder, "FRACTAL_LOOKS": " ".join(looks)}
    installed(next(iter(COMMANDS))).pytest(ROOT / "tests/in_blender/props.py", **variables)


def test_props_match_blender_when_mirrored(installed, full, tmp_path):
    """The looks in a folder share their meshes, so this one has its own."""
    if not full["FRACTAL_FULL"]:
        pytest.skip("only with --full")
    export_props(installed, tmp_path, ["moving_decal"])
    assert_engines_match(tmp_path, ["moving_decal"])


def test_props_match_blender(installed, full, tmp_path):
    looks = ["copper_relief", "julia", *["lacquer", "marble"] * full["FRACTAL_FULL"]]
    export_props(installed, tmp_path, looks)
    assert_engines_match(tmp_path, looks)
    first, *_, last = (np.load(tmp_path / f"julia emission {time}.npy")[0] for time in TIMES)
    assert not matches(first, last)
    assert_the_page_shows_the_object(tmp_path / "copper_relief_suzanne.html")


def assert_engines_match(folder, looks):
    job = {"side": PROP_SIDE, "spacing": PROP_SPACING, "shapes": SHAPES, "times": TIMES}
    job |= {"channels": [*CHANNELS[None], "emission"]}
    job |= {"looks": {look: CHANNELS.get(look, CHANNELS[None]) for look in looks}}
    draw_in_godot(folder, job)
    draw_in_a_browser(folder, job)
    unlike = []
    for engine, look in itertools.product(("godot", "three"), looks):
        for channel in job["looks"][look]:
            shares = [compare(folder, engine, look, channel, at) for at in range(len(TIMES))]
            everywhere, lit = np.min(shares, (0, 1))
            print(f"measured {look}'s {channel} in {engine}: {everywhere:.2%} of all pixels, {lit:.2%} of the lit")
            unlike += [(engine, look, channel)] * bool(everywhere < ALL_SHARE or lit < LIT_SHARE)
    assert not unlike


def compare(folder, engine, look, channel, at):
    """Returns the agreement on each prop, over its pixels that stay the same when Blender's camera is nudged."""
    renders = np.load(folder / f"{look} {channel} {TIMES[at]}.npy")
    drawn = linear(np.asarray(Image.open(folder / f"{engine} {look} {channel} {at}.png")) / 255)
    expected, is_covered = renders[0], (renders[..., 3] > 0.5).all(0)
    is_steady = is_covered & (np.ptp(display(renders), axis=0).max(-1) <= TOLERANCE)
    assert channel == "finish" or not is_blank(expected[is_steady][None])
    assert is_steady.sum() > is_covered.sum() / 2 > is_covered.size / 10
    props = zip(*(np.hsplit(each, len(SHAPES)) for each in (drawn, expected, is_steady)), strict=True)
    return [agreement(ours[kept], theirs[kept]) for ours, theirs, kept in props]


def assert_the_page_shows_the_object(page):
    page.write_text(page.read_text().replace(LIBRARY, THREE))
    shaders.browse(page, f"--screenshot={page.with_suffix('.png')}", "--window-size=500,400")
    shown = np.asarray(Image.open(page.with_suffix(".png")).convert("RGB")).astype(float)
    is_copper = shown[..., 0] > shown[..., 2] + 30
    assert 0.03 < is_copper.mean() < 0.6
