"""A search for an imported formula's first view. Most come with none, and many are blank until a parameter is set."""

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
# These are shares of the pixels that lie on an edge between counts: enough for a picture, and so many that it is noise.
_ENOUGH, _NOISE = 0.08, 0.85
_MOST_INTERIOR = 0.85  # If a larger share of the view is interior, the interior is coloured by an orbit trap.
_RADII = (1.5, 6, 0.4, 40)
# These trial values suit the usual roles of a parameter, such as a factor, a constant, a bailout or a power.
_VALUES = (1, 0.5 + 0.3j, 4, -0.7 + 0.2j, 2 + 2j, 0.01, 100 + 100j)
_VIEW = {"center", "radius", "zoom", "pan", "formula", *PARAMETERS}


def opened(recipe: Recipe, has_a_view: bool, kept: Collection[str] = ()) -> Recipe:
    """Returns the recipe with a view that shows some detail.

    The formula's parameters change only if no radius shows enough. Nothing changes if `kept` names any of them, the
    formula, or a parameter of the view.
    """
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
    return recipe.replace(**changes, **({"inside": "trap"} if inside > _MOST_INTERIOR and "inside" not in kept else {}))


def _choices(sliders: list[str]) -> Iterator[dict[str, Any]]:
    """Yields the changes to try in order: radii, then one value for all sliders, then alternating pairs of values."""
    yield from ({"radius": radius} for radius in _RADII)
    if sliders:
        yield from (dict.fromkeys(sliders, value) for value in _VALUES)
    if len(sliders) > 1:
        yield from (dict(zip(sliders, itertools.cycle(pair))) for pair in itertools.permutations(_VALUES[:4], 2))
