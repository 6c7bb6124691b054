"""Times generated GLSL against a hand-written loop, and what Blender makes of our materials."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import opengl
from releases import FIRST, installed
from timing import Row, best, printed_json

from fractal_addon import export, load

_WORLDS = ["starfield", "nebula", "cloud", "galaxy", "deep_field", "globular", "sun", "warp"]  # one of each shader
_COMPOSED = {"alien_sky": "<= 2", "planet": "", "night_sky": ""}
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
        opengl.drawing(opengl.whole_glsl(source, _SIZE), _SIZE) for source in (export(load("julia"), "glsl"), _BY_HAND)
    )
    ours, theirs = (best(partial(draw, seconds=1.0), 7)[0] for draw in draws)
    renderer = opengl.context().info["GL_RENDERER"].split()[0]
    yield Row(
        f"Julia GLSL: time over a hand-written loop's, on {renderer}",
        f"{ours:.3f} s against {theirs:.3f} s",
        ours / theirs,
        "<= 1.2",
    )


def worlds() -> Iterator[Row]:
    def costs(commit: str | None, names: list[str]) -> dict[str, float]:
        with installed(commit) as blender:
            return printed_json(blender.script(Path(__file__).with_name("worlds.py"), *names, GALLIVM_PERF="").stdout)

    first = costs(FIRST, ["nebula"])["nebula"]
    found = costs(None, [*_WORLDS, *_COMPOSED])
    for name, goal in _COMPOSED.items():
        ours, galaxy = found.pop(name), found["galaxy"]
        yield Row(
            f"{name} at 1080p: EEVEE's time over galaxy", f"{ours:.1f} s against {galaxy:.1f} s", ours / galaxy, goal
        )
    for name, seconds in found.items():
        yield Row(
            f"{name} at 1080p: EEVEE's time over 0.1.0's nebula",
            f"{seconds:.1f} s against {first:.1f} s",
            seconds / first,
            "<= 2",
        )


def idle() -> Iterator[Row]:
    with installed() as blender:
        output = blender.script(Path(__file__).with_name("idle.py")).stdout
    for case, seconds in printed_json(output).items():
        goal = "<= 1" if case == "idle" else ""
        yield Row(
            f"Eight layers and transforms, {case}: a tick over 5 ms", f"{seconds * 1000:.2f} ms", seconds / 0.005, goal
        )


def blender(*presets: str) -> Iterator[Row]:
    with installed() as blender:
        mesa = {"MESA_SHADER_CACHE_DISABLE": "true", "GALLIVM_PERF": ""}  # the tests leave shaders unoptimised
        found = printed_json(blender.script(Path(__file__).with_name("in_blender.py"), *presets, **mesa).stdout)
    for kind, what in (("compile", "first EEVEE render"), ("preview", "asset preview")):
        plain = found[kind].pop("plain")
        for name, seconds in found[kind].items():
            measured = f"{seconds:.1f} s against {plain:.1f} s"
            yield Row(f"{name}: {what} over a plain material's", measured, seconds / plain, "<= 5")
    for name, seconds in found["start"].items():
        yield Row(f"{name}: seconds for Cycles to start a frame", "", seconds, "<= 1?")
    for name, (ours, theirs) in found["bake"].items():
        yield Row(
            f"{name} at 2048²: speed over Cycles' bake", f"{ours:.1f} s against {theirs:.1f} s", theirs / ours, ">= 1?"
        )


def heavy() -> Iterator[Row]:
    """This is `blender` for the heaviest presets alone."""
    return blender("globular", "galaxy", "deep_field", "koi", "glass_beads", "azulejo")
