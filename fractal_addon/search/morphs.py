"""A loop for a Julia constant, on which the picture changes its shape and keeps its character."""

import cmath
import functools
import math
from typing import NamedTuple

import numpy as np

from ..patterns.escape.view import depth_in_digits
from ..recipes.recipe import Recipe
from .probes import stopped_at
from .variations import glance

_REACHES = [0.05 * 0.65**step for step in range(10)]  # in a view of the whole set
_DIRECTIONS = [cmath.exp(1j * math.tau * step / 12) for step in range(12)]
_TURNS = [step / 16 for step in (8, 4, 12, 2, 14, 6, 10, 3, 13, 5, 11, 7, 9, 1, 15)]  # the likeliest to fail first
_THINNESS = 0.25
_MOST_STEPS, _MOST_STEPS_IN_A_DIVE = 300, 1000
_DARKNESS = 3  # how much worse a frame looks for losing light than for gaining it
_TOLERANCE = 0.3


class Oval(NamedTuple):
    """The path `across * sin(angle) + along * (1 - cos(angle))`, which starts and ends at zero."""

    along: complex
    across: complex

    def at(self, turn: float) -> complex:
        return self.across * math.sin(turn * math.tau) + self.along * (1 - math.cos(turn * math.tau))


class _Character:
    """How much a picture has of each shade, wherever it lies, and how much detail."""

    def __init__(self, recipe: Recipe) -> None:
        shown = glance(recipe, 48, samples=1)
        self._tones = np.sort(shown.reshape(-1, 3), axis=0)
        self._contrast = float(abs(self._tones - self._tones.mean(0)).mean()) + 1e-9
        self.detail = sum(float(abs(np.diff(shown, axis=axis)).mean()) for axis in (0, 1)) + 1e-9

    def lost_in(self, other: "_Character") -> float:
        gained = other._tones - self._tones
        shift = float(np.maximum(gained, -_DARKNESS * gained).mean()) / self._contrast
        return max(shift, 1 - other.detail / self.detail)


def _quick(julia: Recipe, most: int) -> Recipe:
    return stopped_at(julia.opaque, min(julia.most_steps, most))


def start_for(julia: Recipe, shown: complex) -> complex:
    """Its own constant, unless the view was chosen while a morph had reached `shown`, and is empty without that."""
    julia = _quick(julia, _MOST_STEPS_IN_A_DIVE)
    is_emptier = _Character(julia).detail < _Character(julia.replace(c=shown)).detail / 2
    return shown if is_emptier else complex(julia.graph_inputs()["c"])


def oval_for(julia: Recipe, dive: float = 0) -> Oval:
    """The longest oval on which the set neither floods the picture nor crumbles away.

    That holds too on the way down a `dive` of so many digits into this view, if the oval shrinks with the view.
    """
    julia = _quick(julia, _MOST_STEPS_IN_A_DIVE if dive else _MOST_STEPS)
    c, depth = julia.graph_inputs()["c"], max(depth_in_digits(julia.parameters), 0)
    closeness = 10**-depth
    moments = [(turn, rise) for turn in _TURNS for rise in dict.fromkeys((0, dive * (1 - turn)))]

    @functools.cache
    def view(rise: float) -> tuple[Recipe, _Character]:
        recipe = julia.replace(zoom=julia.parameters["zoom"] - rise) if rise else julia
        return recipe, _Character(recipe)

    def worst_loss(oval: Oval, enough: float) -> float:
        worst = 0.0
        for turn, rise in moments:
            recipe, character = view(rise)
            moved = recipe.replace(c=c + oval.at(turn) * 10 ** min(rise, depth))
            worst = max(worst, character.lost_in(_Character(moved)))
            if worst >= enough:
                break
        return worst

    best, least = Oval(0, 0), _TOLERANCE
    for reach in _REACHES:
        if reach == _REACHES[-1]:
            least = math.inf
        for along in (reach * closeness * direction for direction in _DIRECTIONS):
            oval = Oval(along, along * 1j * _THINNESS)
            if (loss := worst_loss(oval, least)) < least:
                best, least = oval, loss
        if best.along:
            break
    return best
