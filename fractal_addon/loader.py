"""Recipe loading for the Python interface and the command line, which also adjusts iteration counts and colours."""

import contextlib
import warnings
from collections.abc import Collection
from typing import Any

from .baker import finish
from .baker.film.sequences import Timing
from .errors import plain_name
from .formats import locations, recipes, sounds, sources
from .formats.files import PathName
from .music.reactions import reacting
from .music.signals import Heard
from .music.spectrum import spectrum
from .recipes.recipe import Recipe
from .search import minibrots
from .search.colors import fitted_color_values
from .search.iterations import is_zoomed_past, needed_iterations
from .search.logos import undistorted
from .search.openings import opened

_ITERATION_PARAMETERS = {"iterations", "iterations_per_zoom"}


def load(
    source: PathName | Recipe, /, entry: str | None = None, formulas: PathName | None = None, **changes: Any
) -> Recipe:
    """Loads a recipe from a preset's name or a file, and changes the given parameters. `palette` may name a file.

    `entry` picks one entry from a file that holds several. `formulas` is a file or folder to search for a .par entry's
    formula. Anything in the file that is ignored is reported as a warning.

    A preset that is zoomed in tenfold or more gets the iterations that it needs, unless a count is given. A location
    from another program gets colours that fit its view.
    """
    notes: list[str] = []
    recipe = load_with_notes(source, entry, changes, notes, formulas)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return recipe


def fit_colors(recipe: Recipe, like: PathName | Recipe | None = None, keep: Collection[str] = ()) -> Recipe:
    """Returns a copy of the recipe in which each fractal's palette is spread over its view.

    Parameters that are animated, or named in `keep`, do not change. If `like` is given, the view uses the same stretch
    of the palette as that recipe does. It is usually the preset that this recipe came from.
    """
    models = dict(enumerate(load(like).layers, 1)) if like else {}
    for number, layer in enumerate(recipe.layers, 1):
        if layer.definition.fits_colors:
            kept = {name.removeprefix(f"{number}.") for name in map(plain_name, keep)} | layer.animation.keys()
            model = models.get(number)
            changes = finish(
                fitted_color_values(layer.at(0), model if model and model.definition.fits_colors else None, kept)
            )
            recipe = recipe.replace(**{f"{number}.{name}": value for name, value in changes.items()})
    return recipe


def find(recipe: Recipe, julia: bool = False, past: float | None = None) -> Recipe:
    """Returns a copy of the recipe whose top layer shows the minibrot nearest the centre of its view.

    If `julia` is true, it shows the embedded Julia set around that minibrot instead. If `past` is given, the search
    first dives along the edge of the set, so that the final zoom is deeper than `past`.
    """
    changes = finish(minibrots.view_of_nearest(recipe.layers[-1].at(0), julia, past))
    return recipe.replace(**{f"{len(recipe.layers)}.{name}": value for name, value in changes.items()})


def react(recipe: Recipe, sound: PathName, fps: float = Timing.fps.default, first_frame: int = 1) -> Recipe:
    """Returns a copy of the recipe that moves to a sound file, which starts at `first_frame`.

    It hits on the kicks, each at its nearest frame, and flows faster when the sound is louder.
    """
    rate, first = Timing.fps.parse(fps), Timing.frame.parse(first_frame)
    with contextlib.closing(sounds.blocks(sound)) as blocks:
        return reacting(recipe, Heard.of(finish(spectrum(blocks))), rate, first)


def load_with_notes(
    source: PathName | Recipe,
    entry: str | None,
    changes: dict[str, Any],
    notes: list[str],
    formulas: PathName | None = None,
) -> Recipe:
    """Loads a recipe as `load` does, but appends its warnings to `notes` instead of issuing them."""
    recipe = sources.read_with_changes(source, entry, changes, notes, formulas)
    preset = recipes.presets().get(plain_name(source)) if isinstance(source, str) else None
    changed = {name.rpartition(".")[2] for name in map(plain_name, changes)}
    if preset and changed.isdisjoint(_ITERATION_PARAMETERS):
        for number, (layer, own) in enumerate(zip(recipe.layers, preset.layers, strict=True), 1):
            if is_zoomed_past(alone := Recipe.alone(layer), Recipe.alone(own)):
                recipe = recipe.replace(**{f"{number}.iterations": finish(needed_iterations(alone))})
    new_images = {plain_name(name) for name, value in changes.items() if sources.names_an_image_file(name, value)}
    if changed.isdisjoint(("image_center", "image_keeps_shape")):
        for number, layer in enumerate(recipe.layers, 1):
            if new_images & {"trap_image", f"{number}.trap_image"} and "trap_image" in layer.parameters:
                recipe = recipe.replace(**{f"{number}.{name}": value for name, value in undistorted(layer).items()})
    if isinstance(source, Recipe) or not locations.is_one(source):
        return recipe
    return fit_colors(opened(recipe, locations.has_a_view(source), changed), keep=changes)
