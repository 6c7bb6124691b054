"""A first view of an imported formula. Most come with none, and many draw nothing until a parameter is set."""

import itertools
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from ..baker import bake
from ..formats.frm.translation import PARAMETERS
from ..formulas import BUILT_IN
from ..patterns.escape.newton import ROOTS
from ..recipes.recipe import Recipe

_SIZE, _MOST_STEPS = (32, 24), 5000
_ENOUGH, _NOISE = 0.08, 0.85  # of the pixels lie on an edge between counts
_MOSTLY = 0.85
_RADII = (1.5, 6, 0.4, 40)
_VALUES = (1, 0.5 + 0.3j, 4, -0.7 + 0.2j, 2 + 2j, 0.01, 100 + 100j)  # a factor, a constant, a bailout, a power...
_VIEW = {"center", "radius", "zoom", "pan", "formula", *PARAMETERS}


def opened(recipe: Recipe, has_a_view: bool, kept: Collection[str] = ()) -> Recipe:
    """Its parameters change only if no view shows anything, and nothing does if its view is among the `kept`."""
    if (
        not _VIEW.isdisjoint(kept)
        or recipe.parameters["formula"] in (*BUILT_IN, ROOTS)
        or recipe.most_steps > _MOST_STEPS
    ):
        return recipe
    best: tuple[float, float, dict[str, Any]] = (-1, 0, {})
    for changes in [{}] if has_a_view else _choices([name for name in PARAMETERS if name in recipe.parameters]):
        counts = bake(recipe.replace(**changes), _SIZE, "iterations", threads=1)
        edges = ((counts[1:, 1:] != counts[1:, :-1]) | (counts[1:, 1:] != counts[:-1, 1:])).mean()
        score = min(edges, max(_NOISE - edges, _ENOUGH / 4)) * min(len(np.unique(counts)) / 4, 1)
        if score >= min(best[0] * 1.5, _ENOUGH):
            best = score, (counts == 0).mean(), changes
        if score >= _ENOUGH:
            break
    _, inside, changes = best
    return recipe.replace(**changes, **({"inside": "trap"} if inside > _MOSTLY and "inside" not in kept else {}))


def _choices(sliders: list[str]) -> Iterator[dict[str, Any]]:
    yield from ({"radius": radius} for radius in _RADII)
    if sliders:
        yield from (dict.fromkeys(sliders, value) for value in _VALUES)
    if len(sliders) > 1:
        yield from (dict(zip(sliders, itertools.cycle(pair))) for pair in itertools.permutations(_VALUES[:4], 2))
