"""A search for a closed path of a Julia constant, along which the picture changes shape but keeps its character."""

import cmath
import functools
import math
from typing import NamedTuple

import numpy as np

from ..patterns.escape.pattern import OVAL_THINNESS
from ..patterns.escape.view import depth_in_digits
from ..recipes.recipe import Recipe
from .probes import capped
from .variations import preview

_REACHES = [0.05 * 0.65**step for step in range(10)]  # the oval sizes to try, for a view of the whole set
_DIRECTIONS = [cmath.exp(1j * math.tau * step / 12) for step in range(12)]
# These positions on an oval are tested, starting with those that are likeliest to fail.
_TURNS = [step / 16 for step in (8, 4, 12, 2, 14, 6, 10, 3, 13, 5, 11, 7, 9, 1, 15)]
_MOST_STEPS, _MOST_STEPS_IN_A_DIVE = 300, 1000
_DARKNESS = 3  # Losing brightness counts as this many times as bad as gaining it.
_TOLERANCE = 0.3


class Oval(NamedTuple):
    """The path `across * sin(angle) + along * (1 - cos(angle))`, which starts and ends at zero."""

    along: complex
    across: complex

    def at(self, turn: float) -> complex:
        return self.across * math.sin(turn * math.tau) + self.along * (1 - math.cos(turn * math.tau))


class Character:
    """A summary of a picture's look: its distribution of tones, regardless of position, and its amount of detail."""

    def __init__(self, recipe: Recipe) -> None:
        shown = preview(recipe, 48, samples=1)
        self._tones = np.sort(shown.reshape(-1, 3), axis=0)
        self._contrast = float(abs(self._tones - self._tones.mean(0)).mean()) + 1e-9
        self.detail = sum(float(abs(np.diff(shown, axis=axis)).mean()) for axis in (0, 1)) + 1e-9

    def lost_in(self, other: "Character") -> float:
        """Returns how much of this look `other` has lost, through shifted tones or less detail. 0 means nothing."""
        gained = other._tones - self._tones
        shift = float(np.maximum(gained, -_DARKNESS * gained).mean()) / self._contrast
        return max(shift, 1 - other.detail / self.detail)


def start_for(julia: Recipe, shown: complex) -> complex:
    """Returns the constant at which the path should start, which is normally the recipe's own.

    If the view was chosen while a morph had reached `shown`, it may be empty at the recipe's constant. So `shown` is
    returned if it gives more than twice the detail.
    """
    julia = capped(julia.opaque, _MOST_STEPS_IN_A_DIVE)
    is_emptier = Character(julia).detail < Character(julia.replace(c=shown)).detail / 2
    return shown if is_emptier else complex(julia.graph_inputs()["c"])


def oval_for(julia: Recipe, dive: float = 0) -> Oval:
    """Returns the longest oval on which the Julia set neither floods the picture nor crumbles to dust.

    That also holds during a zoom of `dive` digits into this view, provided that the oval shrinks with the view.
    """
    julia = capped(julia.opaque, _MOST_STEPS_IN_A_DIVE if dive else _MOST_STEPS)
    c, depth = julia.graph_inputs()["c"], max(depth_in_digits(julia.parameters), 0)
    closeness = 10**-depth
    moments = [(turn, rise) for turn in _TURNS for rise in dict.fromkeys((0, dive * (1 - turn)))]

    @functools.cache
    def zoomed_out(rise: float) -> tuple[Recipe, Character]:
        recipe = julia.replace(zoom=julia.parameters["zoom"] - rise) if rise else julia
        return recipe, Character(recipe)

    def worst_loss(oval: Oval, enough: float) -> float:
        """Returns the largest loss of character along the oval, but stops as soon as it reaches `enough`."""
        worst = 0.0
        for turn, rise in moments:
            recipe, character = zoomed_out(rise)
            moved = recipe.replace(c=c + oval.at(turn) * 10 ** min(rise, depth))
            worst = max(worst, character.lost_in(Character(moved)))
            if worst >= enough:
                break
        return worst

    best, least = Oval(0, 0), _TOLERANCE
    for reach in _REACHES:
        if reach == _REACHES[-1]:
            least = math.inf
        for along in (reach * closeness * direction for direction in _DIRECTIONS):
            oval = Oval(along, along * 1j * OVAL_THINNESS)
            if (loss := worst_loss(oval, least)) < least:
                best, least = oval, loss
        if best.along:
            break
    return best
