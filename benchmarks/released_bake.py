"""Bakes with the package in one folder, for pictures.py: released_bake.py FOLDER PRESETS

Each line of its input names a picture and a .npz file. That gets the seconds, the picture's mean, some patches of it,
and their supersample if the line asks for that. A picture is a recipe in the folder PRESETS, or "beads", or "sky".
"""

import dataclasses
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, sys.argv[1])
from scenes import PLACES

from fractal_addon import bake, load
from fractal_addon.backends.arrays import Stop
from fractal_addon.baker.image.job import Job
from fractal_addon.baker.image.painter import Painter, Tile

SIDE, PATCH, PATCHES = 2048, 48, 16


def preset(name):
    return load(Path(sys.argv[2], f"{name}.json"))


def picture(name):
    """Returns the recipe, its size and its projection."""
    if name == "beads":
        place = PLACES["interior"]
        view = {"center": place.center, "radius": place.radius * 9 / 16, "iterations": place.iterations}
        return preset("glass_beads").replace(**view), (640, 360), "flat"
    if name == "sky":
        nebula, sun, galaxy = map(preset, ("nebula", "sun", "galaxy"))
        subjects = sun.layers[-1].replace(place=(2.1, -0.5)), galaxy.layers[-1].replace(place=(-0.8, 0.7))
        return dataclasses.replace(nebula, layers=(*nebula.layers, *subjects)), (1024, 512), "equirect"
    return preset(name).replace(pan=(-0.09, 0.06)), (SIDE, SIDE), "flat"


for line in sys.stdin:
    name, target, wants_truth = line.strip().split("\t")
    recipe, size, projection = picture(name)
    bake(recipe, (8, 4), samples=1, projection=projection)
    began = time.perf_counter()
    baked = bake(recipe, size, projection=projection)
    found = {"seconds": time.perf_counter() - began, "mean": baked[..., :3].mean(dtype=float)}
    corners = np.random.default_rng(2).integers(0, np.subtract(size, PATCH), (PATCHES, 2)).tolist()
    found["patches"] = [baked[top : top + PATCH, left : left + PATCH] for left, top in corners]
    if wants_truth == "True":
        tiles = [Tile(range(top, top + PATCH), range(left, left + PATCH)) for left, top in corners]
        found["truth"] = [each for _, each in Painter(Job(recipe, size, samples=4), Stop()).paint(tiles)]
    np.savez(target, **found)
    print("done", flush=True)
