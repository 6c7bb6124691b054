"""A search for the fixed point of a Julia set that makes the best endless zoom, and for the length of a round."""

import cmath
import math
from typing import Any

import numpy as np

from ..backends.arrays import Program
from ..errors import InputError
from ..graph import Complex
from ..patterns.escape.endless import SPAN, EndlessZoom, can_be_endless, stepped, toward_fixed_point
from ..patterns.escape.pattern import Julia
from ..recipes.recipe import Recipe
from .morphs import Character

_GROWTH_PER_SECOND = 0.35  # the logarithm of the factor by which the picture grows
_WEAKEST, _STRONGEST = 1.015, 30  # the range in which the size of a fixed point's multiplier must lie
_MOST_TRIED = 6
_NEAREST = 40  # Points that are this many times nearer the middle than the picture is high get all their steps.
MOST_ITERATIONS = 600


def obstacle(pattern: Any) -> str | None:
    """Returns the reason why a pattern cannot zoom endlessly, or None if it can."""
    if not isinstance(pattern, Julia):
        return "Only a Julia set can zoom endlessly"
    if not can_be_endless(pattern.formula):
        return f"An endless zoom needs a smooth formula in z alone, which {pattern.rule.described} is not"
    return None


def endless_values(julia: Recipe, seconds: float, most_steps: int = MOST_ITERATIONS) -> dict[str, Any]:
    """Returns the values that turn a Julia set into an endless zoom, one round of which should take these seconds.

    The iterations may rise, up to `most_steps`.
    """
    if reason := obstacle(julia.definition):
        raise InputError(f"{reason}.")
    choices = [_values_at(julia, *each, seconds, most_steps) for each in _repelling_points(julia)[:_MOST_TRIED]]
    if not choices:
        raise InputError("This Julia set has no point about which it repeats. Try another Form.")
    return max(choices, key=lambda values: Character(julia.opaque.replace(**values, color_start=0)).detail)


def _repelling_points(julia: Recipe) -> list[tuple[complex, complex]]:
    """Lists the fixed points that suit a zoom, each with its multiplier, starting with the gentlest."""
    assert isinstance(julia.definition, Julia)
    formula, z, inputs = julia.definition.formula, Complex.input("guess"), julia.graph_inputs()
    program = Program.of({"next": toward_fixed_point(formula, z), "multiplier": stepped(formula, z, 1)}, ["guess"])
    guesses = (np.linspace(-3, 3.1, 9) + np.linspace(-3.1, 3, 9)[:, None] * 1j).ravel()
    with np.errstate(all="ignore"):
        for _ in range(40):
            found, before = program.evaluate(inputs | {"guess": guesses}), guesses
            guesses = np.nan_to_num(found["next"])
    multipliers = np.broadcast_to(found["multiplier"], guesses.shape)
    suits = (abs(guesses - before) < 1e-9) & (abs(multipliers) > _WEAKEST) & (abs(multipliers) < _STRONGEST)
    points = dict(zip(guesses[suits].round(6).tolist(), multipliers[suits].tolist(), strict=True))
    return sorted(points.items(), key=lambda each: abs(each[1]))


def steps_in_a_round(julia: Recipe, seconds: float) -> int:
    """Returns the steps of a round that suit these seconds, for a recipe that zooms endlessly."""
    points = _repelling_points(julia) or [(0j, 2 + 0j)]
    return _steps_for(min(points, key=lambda each: abs(each[0] - julia.graph_inputs()["endless_point"]))[1], seconds)


def _steps_for(multiplier: complex, seconds: float) -> int:
    wanted = min(seconds * _GROWTH_PER_SECOND / math.log(abs(multiplier)), EndlessZoom.endless_steps.limits[1] / 2)

    def awkwardness(steps: int) -> float:
        """Returns how far a round is from the wanted length, and how far it must turn to close."""
        return abs(math.log(steps / wanted)) * 3 + abs(math.remainder(steps * cmath.phase(multiplier), math.tau))

    return min(range(max(round(wanted * 0.6), 1), round(wanted * 1.6) + 3), key=awkwardness)


def _values_at(julia: Recipe, point: complex, multiplier: complex, seconds: float, most_steps: int) -> dict[str, Any]:
    growth, steps = math.log(abs(multiplier)), _steps_for(multiplier, seconds)
    # Each orbit lingers at the fixed point before it goes the way of those in the usual view.
    iterations = min(julia.most_steps + round(math.log(_NEAREST / SPAN) / growth), max(most_steps, julia.most_steps))
    return {"endless": True, "endless_point": point, "endless_steps": steps, "iterations": iterations}
