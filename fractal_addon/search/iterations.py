"""A search for the number of iterations that a view needs, by small test bakes."""

import math

import numpy as np

from ..baker.image.job import Job, Rows
from ..color import srgb
from ..errors import InputError
from ..patterns.escape.pattern import EscapeTime
from ..patterns.escape.view import depth_in_digits
from ..recipes.recipe import Recipe
from .probes import Search, baked, stopped_at

_PROBE = (48, 32)
_CLEAR_ZOOM = 1  # the zoom past a preset, in powers of ten, at which its count may be too low
_PLAIN_DIGITS = 8  # a depth, in digits, that needs no perturbation
_UNNOTICED_SHARE, _VISIBLE_SHARE = 0.002, 0.01  # a share of the picture that goes unnoticed, and one that is visible
_VISIBLE_DIFFERENCE = 8 / 255  # the smallest change of an sRGB channel that counts as visible
_FIRST_LIMIT, _GROWTH = 2000, 4
_STEPS_PER_DIGIT, _MOST_STEPS = 20_000, 1_000_000  # A point that lasts longer is taken to be interior.
_ROUND_NUMBERS = (1, 1.5, 2, 3, 5, 7.5, 10)


def is_zoomed_past(recipe: Recipe, preset: Recipe) -> bool:
    """Tells whether the view is so much deeper than the preset's that the preset's iterations may be too few."""
    if not (recipe.definition.has_view and preset.definition.has_view):
        return False
    return depth_in_digits(recipe.parameters) - depth_in_digits(preset.parameters) > _CLEAR_ZOOM - 1e-6


def needed_iterations(recipe: Recipe) -> Search[int]:
    """Finds the `iterations` at which no noticeable part of the view is wrongly drawn as interior.

    The result is never below the recipe's own value.
    """
    recipe = recipe.at(0)
    pattern, own = recipe.definition, int(recipe.parameters.get("iterations", 0))
    if not (isinstance(pattern, EscapeTime) and pattern.gains_from_iterations):
        return own
    limits = _limits(recipe)
    if not limits or (yield from _lies_far_inside(recipe)):
        return own
    for index, limit in enumerate(limits):
        try:
            job = Job(stopped_at(recipe, limit), _PROBE, "iterations", threads=1)
        except InputError:  # The view is too deep for its formula, at any count.
            return own
        counts = yield from baked(job, index, len(limits))
        if _has_settled(counts, limit):
            break
    latest_first = np.sort(counts, axis=None)[::-1]
    needed = int(latest_first[int(counts.size * _UNNOTICED_SHARE)])
    return own if needed <= recipe.most_steps else _rounded_up(needed - (recipe.most_steps - own))


def may_differ_in_a_shader(recipe: Recipe, most: int) -> bool:
    """Tells, without a test bake, whether a shader's limit of `most` steps or its clamps could change the picture."""
    pattern = recipe.definition
    return recipe.most_steps > most or (isinstance(pattern, EscapeTime) and pattern.formula.needs_clamps)


def limit_changes_picture(recipe: Recipe, most: int) -> Search[bool]:
    """Tells whether stopping at `most` steps, or clamping values to float32's range, visibly changes the picture."""
    recipe = recipe.at(0)
    if not may_differ_in_a_shader(recipe, most):
        return False
    shown = []
    for index, limit in enumerate(
        (min(most, recipe.most_steps), min(recipe.most_steps, max(_longest_orbit(recipe), most * _GROWTH)))
    ):
        job = Job(stopped_at(recipe, limit), _PROBE, samples=1, threads=1, as_shader=not index)
        picture = yield from baked(job, index, 2)
        shown.append(srgb.encode(picture.clip(0, 1), np.where))
    return bool((abs(shown[0] - shown[1]).max(-1) > _VISIBLE_DIFFERENCE).mean() > _VISIBLE_SHARE)


def _longest_orbit(recipe: Recipe) -> int:
    """Returns how many steps to follow a point that may be interior. Deeper views have longer orbits."""
    return min(round(_STEPS_PER_DIGIT * max(depth_in_digits(recipe.parameters), 1)), _MOST_STEPS)


def _limits(recipe: Recipe) -> list[int]:
    """Returns the rising iteration limits to try in turn."""
    limit, last, limits = max(recipe.most_steps * _GROWTH, _FIRST_LIMIT), _longest_orbit(recipe), []
    while limit * 2 < last:
        limits.append(limit)
        limit *= _GROWTH
    return [*limits, last] if last > recipe.most_steps else []


def _lies_far_inside(recipe: Recipe) -> Search[bool]:
    """Tells whether nothing escapes from a wider view, which float64 can draw and whose cycles it detects quickly."""
    if depth_in_digits(recipe.parameters) < _PLAIN_DIGITS + 4:  # If shallower, a long pan could leave the wider view.
        return False
    wider = stopped_at(recipe, _longest_orbit(recipe)).replace(zoom=_PLAIN_DIGITS, radius=1, pan=(0, 0))
    try:
        job = Job(wider, (4, 4), "iterations", threads=1)
    except InputError:
        return False
    return not (yield from baked(job, 0, math.inf)).any()


def _has_settled(counts: Rows, limit: int) -> bool:
    """Tells whether nearly every point has escaped, or escapes have begun and then almost stopped."""
    escaped, late = (counts > 0).mean(), (counts > limit // 2).mean()
    return bool(escaped >= 1 - _UNNOTICED_SHARE or late < min(_UNNOTICED_SHARE, escaped / 10))


def _rounded_up(count: int) -> int:
    unit = 10 ** math.floor(math.log10(count))
    return next(math.ceil(unit * factor) for factor in _ROUND_NUMBERS if unit * factor >= count)
