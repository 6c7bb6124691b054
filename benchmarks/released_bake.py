"""Bakes recipes with the package in one folder, as its input asks: released_bake.py FOLDER

Each line names a recipe and a .npz file. That gets the seconds, some patches of the picture, and their supersample.
"""

import sys
import time

import numpy as np

sys.path.insert(0, sys.argv[1])
from fractal_addon import bake, load

SIDE, PATCH, PATCHES = 2048, 48, 16

for line in sys.stdin:
    source, target, wants_truth = line.strip().split("\t")
    recipe = load(source)
    recipe = recipe.replace(pan=(0.07, 0.04)) if "pan" in recipe.parameters else recipe
    bake(recipe, (8, 8), samples=1)
    began = time.perf_counter()
    picture = bake(recipe, (SIDE, SIDE))
    found = {"seconds": time.perf_counter() - began}
    corners = np.random.default_rng(1).integers(0, SIDE - PATCH, (PATCHES, 2)).tolist()
    found["patches"] = [picture[top : top + PATCH, left : left + PATCH] for top, left in corners]
    if wants_truth == "True":  # only the released package is asked, so these are its names
        from fractal_addon.backends.arrays import Stop
        from fractal_addon.baker.job import Job
        from fractal_addon.baker.painter import Painter, Tile

        tiles = [Tile(range(top, top + PATCH), range(left, left + PATCH)) for top, left in corners]
        found["truth"] = [each for _, each in Painter(Job(recipe, (SIDE, SIDE), samples=4), Stop()).paint(tiles)]
    np.savez(target, **found)
    print("done", flush=True)
