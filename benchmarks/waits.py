"""Measures how long a user waits: for each first click, each operator, and each preset's bake.

Each list has its worst first.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

from blenders import ROOT
from releases import SECOND, checked_out, installed
from timing import Row, best, printed_json

from fractal_addon import bake, load, presets

_FOLDER = Path(__file__).parent
_WORST = 6  # how many of each list are shown
_GOALS = {"preset": ">= 10", "Randomize": ">= 5", "option": "", "formula": ""}
_SMALL, _LARGE = (256, 256), (1280, 720)


def clicks() -> Iterator[Row]:
    """A click takes one core, so the two versions run side by side."""
    with checked_out(SECOND) as folder:
        names = sorted(path.stem for path in folder.glob("fractal_addon/recipes/presets/*.json"))
    names = [name for name in names if not load(name).definition.is_marched]
    with installed(SECOND) as old, installed() as new, ThreadPoolExecutor(2) as pool:
        jobs = (old, names[::2]), (old, names[1::2]), (new, names)
        first, second, ours = pool.map(
            lambda job: printed_json(job[0].script(_FOLDER / "clicks.py", *job[1]).stdout), jobs
        )
    for kind, goal in _GOALS.items():
        then, now = first[kind] | second[kind], ours[kind]
        speeds = {name: then[name] / seconds for name, seconds in now.items()}
        for name in dict.fromkeys([*_worst(now)[:3], *_worst(speeds)[-3:]]):
            yield Row(
                f"{kind} {name}: speed over {SECOND}", f"{now[name]:.2f} s against {then[name]:.2f} s", speeds[name]
            )
        measured = f"medians of {median(now.values()):.2f} s and {median(then.values()):.2f} s"
        yield Row(f"{kind}, all {len(now)}: mean speed", measured, geometric_mean(speeds.values()), goal)
        if kind == "preset":
            enough = sum(speed >= 10 for speed in speeds.values())
            yield Row(f"{kind}: the least speed", f"{enough} reach 10", min(speeds.values()), goal)


def operators() -> Iterator[Row]:
    with installed() as blender:
        found = printed_json(blender.script(_FOLDER / "operators.py").stdout)
    whole, holds = ({name: times[index] for name, times in found.items()} for index in (0, 1))
    for name in _worst(whole):
        yield Row(f"{name}: seconds", f"it holds the window for {holds[name]:.2f} s", whole[name])
    for name in _worst(holds)[:_WORST]:
        yield Row(f"{name}: seconds that it holds the window", "", holds[name], "<= 1")


def texture_set() -> Iterator[Row]:
    found = []
    for commit in (SECOND, None):
        with installed(commit) as blender:
            found.append(printed_json(blender.script(_FOLDER / "texture_set.py").stdout))
    for case, ours in found[1].items():
        then = found[0][case]
        yield Row(f"{case}: speed over {SECOND}", f"{ours:.2f} s against {then:.2f} s", then / ours, ">= 5")


def bakes() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:

        def command(name: str, size: tuple[int, int]) -> None:
            arguments = "bake", name, "-o", Path(folder, f"{name}{size}.png"), "--size", "{}x{}".format(*size)
            subprocess.run(
                [sys.executable, "-m", "fractal_addon", *arguments], cwd=ROOT, check=True, capture_output=True
            )

        ways = {"Python": lambda name, size: bake(load(name), size), "The command line": command}
        for way, run in ways.items():
            for size in (_SMALL, _LARGE):
                seconds = {name: best(partial(run, name, size), 1)[0] for name in presets()}
                worst = ", ".join(f"{name} {seconds[name]:.1f}" for name in _worst(seconds)[:_WORST])
                yield Row(f"{way} at {size}: median seconds", f"the worst are {worst}", median(seconds.values()))


def cores() -> Iterator[Row]:
    count = os.cpu_count()
    for name in ("peacock", "seahorse_valley", "nebula"):
        one, every = (best(partial(bake, load(name), (2048, 2048), threads=each), 2)[0] for each in (1, count))
        yield Row(f"{name}: speed on {count} cores over one", f"{every:.2f} s against {one:.2f} s", one / every)


def _worst(values: dict[str, float]) -> list[str]:
    return sorted(values, key=values.get, reverse=True)
