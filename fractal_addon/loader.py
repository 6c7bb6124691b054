"""Loading a recipe for Python and the command line, where a zoomed preset gains the iterations that it needs."""

import warnings
from collections.abc import Collection
from typing import Any

from .baker import finish
from .errors import plain_name
from .formats import locations, recipes, sources
from .recipes.recipe import Recipe
from .search import minibrots
from .search.colors import fitting, has_colors_to_fit
from .search.iterations import is_zoomed_past, needed_iterations
from .search.openings import opened

_COUNTS = {"iterations", "iterations_per_zoom"}


def load(
    source: sources.Source | Recipe, /, entry: str | None = None, formulas: sources.Source | None = None, **changes: Any
) -> Recipe:
    """The recipe of a preset's name or a file, with some parameters changed. `palette` may name a file.

    `entry` picks from a file that holds several, and `formulas` is a file or folder in which to seek a .par entry's.
    What a file holds that is passed over comes as a warning.
    A preset that is zoomed in tenfold or more gains the iterations that it needs, unless a count is given. Another
    program's location gets colours that fit its view.
    """
    notes: list[str] = []
    recipe = load_noting(source, entry, changes, notes, formulas)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return recipe


def fit_colors(recipe: Recipe, like: sources.Source | Recipe | None = None, keep: Collection[str] = ()) -> Recipe:
    """A copy in which each fractal's palette is spread over its view. What is keyed, or named in `keep`, stays.

    It then lies in the palette as `like` does, which is most often the preset that it came from.
    """
    models = dict(enumerate(load(like).layers, 1)) if like else {}
    for number, layer in enumerate(recipe.layers, 1):
        if has_colors_to_fit(layer):
            kept = {name.removeprefix(f"{number}.") for name in map(plain_name, keep)} | layer.animation.keys()
            model = models.get(number)
            changes = finish(fitting(layer.at(0), model if model and has_colors_to_fit(model) else None, kept))
            recipe = recipe.replace(**{f"{number}.{name}": value for name, value in changes.items()})
    return recipe


def find(recipe: Recipe, julia: bool = False, past: float | None = None) -> Recipe:
    """A copy whose top layer shows the minibrot nearest its middle, or with `julia` the Julia set embedded round it.

    With `past`, it first dives along the edge of the set, so that the zoom ends past that.
    """
    changes = finish(minibrots.view_of_nearest(recipe.layers[-1].at(0), julia, past))
    return recipe.replace(**{f"{len(recipe.layers)}.{name}": value for name, value in changes.items()})


def load_noting(
    source: sources.Source | Recipe,
    entry: str | None,
    changes: dict[str, Any],
    notes: list[str],
    formulas: sources.Source | None = None,
) -> Recipe:
    recipe = sources.load_noting(source, entry, changes, notes, formulas)
    preset = recipes.presets().get(plain_name(source)) if isinstance(source, str) else None
    changed = {name.rpartition(".")[2] for name in map(plain_name, changes)}
    counted = changed & _COUNTS
    for number, (layer, own) in enumerate(
        zip(recipe.layers, preset.layers, strict=True) if preset and not counted else (), 1
    ):
        if is_zoomed_past(alone := Recipe.alone(layer), Recipe.alone(own)):
            recipe = recipe.replace(**{f"{number}.iterations": finish(needed_iterations(alone))})
    if isinstance(source, Recipe) or not locations.is_one(source):
        return recipe
    return fit_colors(opened(recipe, locations.has_a_view(source), changed), keep=changes)
