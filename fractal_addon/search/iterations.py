"""How many iterations a view needs, found by small bakes."""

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
_CLEAR_ZOOM = 1  # in powers of ten
_PLAIN_DIGITS = 8  # a depth that needs no perturbation
_UNNOTICED, _PLAIN = 0.002, 0.01  # shares of a picture
_PLAIN_SHADE = 8 / 255
_FIRST_LIMIT, _GROWTH = 2000, 4
_STEPS_PER_DIGIT, _MOST_STEPS = 20_000, 1_000_000  # a point that lasts longer is taken to be inside
_ROUND_NUMBERS = (1, 1.5, 2, 3, 5, 7.5, 10)


def is_zoomed_past(recipe: Recipe, preset: Recipe) -> bool:
    """Whether the view is so much closer than the preset's that the preset's count may no longer do."""
    if "zoom" not in recipe.parameters or "zoom" not in preset.parameters:
        return False
    return depth_in_digits(recipe.parameters) - depth_in_digits(preset.parameters) > _CLEAR_ZOOM - 1e-6


def needed_iterations(recipe: Recipe) -> Search[int]:
    """The `iterations` at which no plain share of the view is falsely inside. It is never below the recipe's."""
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
        except InputError:  # too deep for its formula, at any count
            return own
        counts = yield from baked(job, index, len(limits))
        if _has_settled(counts, limit):
            break
    latest_first = np.sort(counts, axis=None)[::-1]
    needed = int(latest_first[int(counts.size * _UNNOTICED)])
    return own if needed <= recipe.most_steps else _rounded_up(needed - (recipe.most_steps - own))


def may_differ_in_a_shader(recipe: Recipe, most: int) -> bool:
    """Without a probe."""
    pattern = recipe.definition
    return recipe.most_steps > most or (isinstance(pattern, EscapeTime) and pattern.formula.needs_clamps)


def limit_changes_picture(recipe: Recipe, most: int) -> Search[bool]:
    """Whether stopping at `most` steps, or holding values within float32's range, plainly changes the picture."""
    recipe = recipe.at(0)
    if not may_differ_in_a_shader(recipe, most):
        return False
    shown = []
    for index, limit in enumerate(
        (min(most, recipe.most_steps), min(recipe.most_steps, max(_patience(recipe), most * _GROWTH)))
    ):
        job = Job(stopped_at(recipe, limit), _PROBE, samples=1, threads=1, as_shader=not index)
        picture = yield from baked(job, index, 2)
        shown.append(srgb.encode(picture.clip(0, 1), np.where))
    return bool((abs(shown[0] - shown[1]).max(-1) > _PLAIN_SHADE).mean() > _PLAIN)


def _patience(recipe: Recipe) -> int:
    """How long to follow a point that may be inside. Deeper views have longer orbits."""
    return min(round(_STEPS_PER_DIGIT * max(depth_in_digits(recipe.parameters), 1)), _MOST_STEPS)


def _limits(recipe: Recipe) -> list[int]:
    """The counts to try in turn."""
    limit, last, limits = max(recipe.most_steps * _GROWTH, _FIRST_LIMIT), _patience(recipe), []
    while limit * 2 < last:
        limits.append(limit)
        limit *= _GROWTH
    return [*limits, last] if last > recipe.most_steps else []


def _lies_far_inside(recipe: Recipe) -> Search[bool]:
    """Whether nothing escapes from a wider view. Float64 can draw that one, and sees its cycles in a few steps."""
    if depth_in_digits(recipe.parameters) < _PLAIN_DIGITS + 4:  # nearer, a long pan could leave the wider view
        return False
    wider = stopped_at(recipe, _patience(recipe)).replace(zoom=_PLAIN_DIGITS, radius=1, pan=(0, 0))
    try:
        job = Job(wider, (4, 4), "iterations", threads=1)
    except InputError:
        return False
    return not (yield from baked(job, 0, math.inf)).any()


def _has_settled(counts: Rows, limit: int) -> bool:
    """Whether nearly every point has escaped, or the escapes have begun and then all but ceased."""
    escaped, late = (counts > 0).mean(), (counts > limit // 2).mean()
    return bool(escaped >= 1 - _UNNOTICED or late < min(_UNNOTICED, escaped / 10))


def _rounded_up(count: int) -> int:
    unit = 10 ** math.floor(math.log10(count))
    return next(math.ceil(unit * factor) for factor in _ROUND_NUMBERS if unit * factor >= count)
