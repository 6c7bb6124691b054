"""Generated GLSL against a hand-written loop, and what Blender makes of our materials."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import shaders
from blenders import COMMANDS, ROOT, Blender
from timing import Row, best, printed_json

from fractal_addon import export, load

_FIRST_RELEASE = "5d8774f"
_WORLDS = ["starfield", "nebula", "cloud", "galaxy", "deep_field", "globular", "sun", "warp"]  # one of each shader
_SIZE = (1536, 1536)
_BY_HAND = """
vec4 by_hand(vec2 uv, float time) {
    vec2 z = (uv - 0.5) * 3.0;
    int n = 0;
    for (; n < 200 && dot(z, z) <= 1e4; n++) {
        z = vec2(z.x * z.x - z.y * z.y - 0.8, 2.0 * z.x * z.y + 0.156);
    }
    if (n == 200) return vec4(0.0, 0.0, 0.0, 1.0);
    float count = float(n) - log2(0.5 * log(dot(z, z)));
    return vec4(0.5 + 0.5 * cos(1.57 * log(count / 8.0 + 1.0) - 0.3 * time + vec3(0.0, 1.0, 2.0)), 1.0);
}
"""


def glsl() -> Iterator[Row]:
    draws = (
        shaders.drawing(shaders.whole_glsl(source, _SIZE), _SIZE)
        for source in (export(load("julia"), "glsl"), _BY_HAND)
    )
    ours, theirs = (best(partial(draw, seconds=1.0), 7)[0] for draw in draws)
    renderer = shaders.context().info["GL_RENDERER"].split()[0]
    yield Row(
        f"Julia GLSL: time over a hand-written loop's, on {renderer}",
        f"{ours:.3f} s against {theirs:.3f} s",
        ours / theirs,
        "<= 1.2",
    )


def worlds() -> Iterator[Row]:
    def costs(source: Path, names: list[str]) -> dict[str, float]:
        with tempfile.TemporaryDirectory() as folder:
            installed = Blender(next(iter(COMMANDS)), Path(folder), source)
            output = installed.script(Path(__file__).with_name("worlds.py"), *names, GALLIVM_PERF="").stdout
        return printed_json(output)

    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", _FIRST_RELEASE], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        first = costs(Path(folder), ["nebula"])["nebula"]
    for name, seconds in costs(ROOT, _WORLDS).items():
        yield Row(
            f"{name} at 1080p: EEVEE's time over 0.1.0's nebula",
            f"{seconds:.1f} s against {first:.1f} s",
            seconds / first,
            "<= 2",
        )


def idle() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        output = Blender(next(iter(COMMANDS)), Path(folder)).script(Path(__file__).with_name("idle.py")).stdout
    for case, seconds in printed_json(output).items():
        goal = "<= 1" if case == "idle" else ""
        yield Row(
            f"Eight layers and transforms, {case}: a tick over 5 ms", f"{seconds * 1000:.2f} ms", seconds / 0.005, goal
        )


def blender() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("in_blender.py")
        mesa = {"MESA_SHADER_CACHE_DISABLE": "true", "GALLIVM_PERF": ""}  # the tests leave shaders unoptimised
        output = Blender(next(iter(COMMANDS)), Path(folder)).script(script, **mesa).stdout
    found = printed_json(output)
    plain = found["compile"].pop("plain")
    for name, seconds in found["compile"].items():
        yield Row(
            f"{name}: first EEVEE render over plain emission's",
            f"{seconds:.1f} s against {plain:.1f} s",
            seconds / plain,
            "<= 5",
        )
    for name, (ours, theirs) in found["bake"].items():
        yield Row(
            f"{name} at 2048²: speed over Cycles' bake", f"{ours:.1f} s against {theirs:.1f} s", theirs / ours, ">= 1?"
        )
