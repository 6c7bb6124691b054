"""Draws each preset's exported GLSL on this computer's GPU, compares it with the numpy bake, and times it.

check_gpu.py [PRESET]... It needs only numpy and moderngl. It prints a Markdown table, and fails if a picture differs.
"""

import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

import opengl  # noqa: E402
from comparing import agreement, matches  # noqa: E402

from fractal_addon import InputError, bake, export, load, presets  # noqa: E402

COMPARED, TIMED, SECONDS = (192, 192), (1920, 1080), 1.25


def frame_seconds(source: str) -> float:
    """Returns the least time of a few frames, none of which includes compiling the shader or reading the pixels."""
    draw, times = opengl.drawing(opengl.whole_glsl(source, TIMED), TIMED, reads=False), []
    draw(seconds=SECONDS)
    while len(times) < 10 and sum(times) < 0.5:
        began = time.perf_counter()
        draw(seconds=SECONDS)
        times.append(time.perf_counter() - began)
    return min(times)


def check(name: str) -> bool:
    """Prints a preset's row, and tells whether its picture is right."""
    recipe = load(name)
    source = export(recipe, "glsl")
    picture = opengl.drawing(opengl.whole_glsl(source, COMPARED), COMPARED)(seconds=SECONDS)
    expected = bake(recipe, COMPARED, time=SECONDS, samples=1)
    (everywhere, lit), is_right = agreement(picture, expected), matches(picture, expected)
    cells = name, f"{everywhere:.2%}", f"{lit:.2%}", "yes" if is_right else "NO", f"{frame_seconds(source) * 1000:.1f}"
    print("|", " | ".join(cells), "|", flush=True)
    return is_right


if __name__ == "__main__":
    print(*(opengl.context().info[key] for key in ("GL_RENDERER", "GL_VERSION")), sep=", ", end="\n\n")
    print("| Preset | All pixels alike | Lit pixels alike | Passes | ms at 1080p |\n|---|---|---|---|---|")
    try:
        wrong = [name for name in sys.argv[1:] or presets() if not check(name)]
    except InputError as error:
        sys.exit(str(error))
    sys.exit(f"These pictures differ: {', '.join(wrong)}" if wrong else 0)
