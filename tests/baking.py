"""Holds the recipes and the ways of baking that several test files share."""

import sys

import numpy as np
from oracles.classic import offsets

from fractal_addon import load
from fractal_addon.baker.image.tiles import bands

COMMAND = [sys.executable, "-m", "fractal_addon"]
GREY = [[0, "#000000"], [1, "#ffffff"]]  # In this palette, a pixel's value is its place in the palette.
MOVING = load("julia").animate(
    zoom=[(0, 0), (1, 1)], c=[(0.25, (-0.8, 0.156)), (0.75, (-0.7, 0.3))], iterations=[(0, 50), (1, 90)]
)


def whole(job, tiling=None):
    """Bakes a job, and joins its bands into one picture."""
    return np.concatenate([rows for rows in bands(job, tiling) if rows is not None])


def points(recipe, side):
    """Returns the point of the plane at each pixel of a square picture that is neither turned nor panned."""
    radius = recipe.parameters["radius"] * 10 ** -recipe.parameters["zoom"]
    return recipe.graph_inputs()["center"] + radius * offsets(side, side)
