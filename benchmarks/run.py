"""Runs the benchmarks named, or all, and prints Markdown tables. It fails if a goal is missed."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from counts import color, counts, typed  # noqa: E402
from depth import deep, scale  # noqa: E402
from films import films  # noqa: E402
from materials import materials  # noqa: E402
from music import music  # noqa: E402
from pictures import numba, released  # noqa: E402
from renderers import blender, glsl, heavy, idle, worlds  # noqa: E402
from solids import close_ups, solids  # noqa: E402
from waits import bakes, clicks, cores, operators, texture_set  # noqa: E402

EVERYTHING = (
    *(clicks, operators, bakes, numba, released, texture_set, cores, deep, films, counts, color, typed),
    *(scale, glsl, blender, idle, worlds, solids, close_ups, music, materials),
)
SECTIONS = {section.__name__: section for section in (*EVERYTHING, heavy)}

if __name__ == "__main__":
    if unknown := [name for name in sys.argv[1:] if name not in SECTIONS]:
        sys.exit(f"There is no section '{unknown[0]}'. The sections are {', '.join(SECTIONS)}.")
    missed = 0
    for name in sys.argv[1:] or [section.__name__ for section in EVERYTHING]:
        print(f"\n### {name}\n\n| What | Measured | Ratio | |\n|---|---|---|---|")
        for row in SECTIONS[name]():
            print(row, flush=True)
            missed += bool(row.goal) and not row.goal.endswith("?") and not row.is_met
    sys.exit(missed > 0)
