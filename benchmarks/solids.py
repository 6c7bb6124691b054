"""The mesher against Geometry Nodes and Mandelbulber, on the power 8 bulb."""

import functools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from oracles import solids as oracle
from releases import installed
from timing import Row, best, printed_json

from fractal_addon import load, mesh, mesh_to_file

_HALF, _SIDE = 1.2, 256
_ALONE = """
import resource, sys, time
from fractal_addon import load, mesh_to_file
began = time.perf_counter()
mesh_to_file(load("mandelbulb"), sys.argv[1], sys.argv[2])
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
"""


def solids() -> Iterator[Row]:
    boxed = load("mandelbulb", crop="box", box_size=(2 * _HALF,) * 3)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        theirs = oracle.mandelbulber_voxels(folder, _HALF, 128, 30)
        share = (oracle.voxels_in(mesh(boxed.replace(iterations=30), 128).points, _HALF, 128) == theirs).mean()
        yield Row("128³ at 30 steps: voxels that agree with Mandelbulber's", f"{share:.3%}", share, ">= 0.999")

        with installed() as blender:
            nodes = printed_json(blender.script(Path(__file__).with_name("volume_cube.py"), _SIDE).stdout)["seconds"]
        ours = best(lambda: mesh(load("mandelbulb"), _SIDE), 3)[0]
        yield Row("256³: speed over a dense Volume Cube", f"{ours:.2f} s against {nodes:.2f} s", nodes / ours, ">= 3")

        ours = best(lambda: mesh_to_file(boxed, folder / "ours.ply", _SIDE), 3)[0]
        other = best(lambda: oracle.run_mandelbulber(folder, _HALF, _SIDE, boxed.parameters["iterations"], "ply"), 2)[0]
        yield Row("256³ to PLY: speed over Mandelbulber", f"{ours:.2f} s against {other:.2f} s", other / ours, ">= 1")

        def alone(side: int) -> list[float]:
            command = [sys.executable, "-c", _ALONE, folder / "ours.ply", str(side)]
            return [*map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())]

        costs = {side: alone(side) for side in (256, 512, 1024)}
    for side in (512, 1024):
        (before, _), (after, _) = costs[side // 2], costs[side]
        yield Row(f"{side}³: time over {side // 2}³", f"{after:.1f} s against {before:.1f} s", after / before, "<= 7")
    yield Row("1024³: peak memory in GB", f"{costs[1024][1]:.2f} GB", costs[1024][1], "<= 4")


def close_ups() -> Iterator[Row]:
    """Ours is the geometry alone, in Blender, and Mandelbulber's is its whole picture."""
    view = (0.635, -1.132, 0.566), (0.46, -0.82, 0.41), 144
    script = Path(__file__).with_name("close_up.py")
    with tempfile.TemporaryDirectory() as name, installed() as blender:
        for size in ((480, 270), (1920, 1080)):
            ours = printed_json(blender.script(script, size[0], json.dumps(view)).stdout)
            theirs = best(functools.partial(oracle.render_in_mandelbulber, Path(name), *view, size), 1)[0]
            measured = f"{ours['seconds']:.1f} s against {theirs:.1f} s, for {ours['triangles']:,} triangles"
            yield Row(f"A close-up at {size}: time over Mandelbulber's", measured, ours["seconds"] / theirs, "<= 2")
    yield Row("Blender's peak memory for it, in GB", f"{ours['gigabytes']:.2f} GB", ours["gigabytes"], "<= 2")
