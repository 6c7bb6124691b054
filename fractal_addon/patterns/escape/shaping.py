"""How Detail and Grow reshape a fractal.

Both treat the iteration count as a landscape whose ridges are the set's branches. Detail wears the peaks down. Grow
floods the landscape and lets the water fall, first near the start: ridges come up as thin tips, and then fill out.
"""

import dataclasses
from typing import NamedTuple

from ...graph import Bool, Complex, Real
from ...graph.maths import clamp, maximum, norm, select, smoothstep, sqrt
from .escapes import Escape

_REACH = 0.68  # the distance from the start, in pictures, that the growth has covered when it ends
_RIPENING = 0.5  # how long a point takes to fill out, relative to the time that the tips take to cover that distance
_WEAR = 0.04  # At a Detail of 0, no count passes the reciprocal of this.
_SPREAD = 0.8  # the share that a Detail of 0 adds to the counts of the mask, which merges its finest twigs
_FLOOD, _TALLEST = 30, 70  # in counts: about twice the depth of the water at half growth, and the tallest young peak
_SHORE = 5  # the counts above the water over which marks and lines come to full strength


def age_at(offset: Complex, grow: Real) -> Real:
    """Returns how far a point has grown, from 0 to 1, given its offset from where the growth starts."""
    squared = norm(offset)
    arrival = sqrt(squared / sqrt(squared * squared + _REACH**4))
    # The front slows down while it crosses the set, and hurries over the open space beyond.
    front = grow * (1 - grow * (1 - grow * grow) * 0.4)
    return clamp((front * (1 + _RIPENING) - arrival) * (1 / _RIPENING))


class Shaped(NamedTuple):
    """One point of a fractal after Detail and Grow. The defaults change nothing."""

    escape: Escape  # its count is lowered, and where it is young the set seems farther away
    mask_count: Real  # the count from which the mask is cut
    presence: Real = Real.of(1)  # 0 where nothing has grown yet, and 1 where the point stands clear of the water
    solidity: Real = Real.of(1)  # how opaque the set and its lines are; lines turn opaque early, while still thin
    inside: Real = Real.of(1)  # how much the inside keeps its own colour
    sharpness: Real = Real.of(1)  # the share of the finest marks that remains
    calm: Real = Real.of(0)  # 1 minus Detail
    reached: Real = Real.of(1)  # 0 ahead of the growth, and 1 behind it, whatever the count


class Shaping(NamedTuple):
    """The values of Detail and of a point's age. Each is None where it is known to be 1."""

    most_steps: Real  # the count that a point inside the set is taken to have
    detail: Real | None = None
    age: Real | None = None
    melts_inside: bool = False  # whether less Detail also merges the inside of the set with the peaks round it

    @property
    def is_neutral(self) -> bool:
        return self.detail is None and self.age is None

    def of(self, escape: Escape, escaped: Bool, ground: Real, has_lines: bool) -> Shaped:
        """Reshapes one point. `ground` is the count of open space, where the colours start.

        Lines grow by their width, since their counts would break them into dots.
        """
        shaped = Shaped(escape, escape.count)
        if self.is_neutral:
            return shaped
        count = select(escaped, escape.count, ground + self.most_steps)
        height, gradient = maximum(count - ground, 0), escape.gradient
        if (age := self.age) is not None:
            youth = 1 - age
            # Peaks are lowered while they are young, so that they do not come up as dots far ahead of their branches.
            lowered = height / (height * youth * (1 / _TALLEST) + 1)
            above = maximum(lowered - youth * youth * _FLOOD / (age + _FLOOD / _TALLEST), 0)
            reached = smoothstep(age * 3 - 2)
            presence = 1 - (1 - smoothstep(above * (1 / _SHORE))) * (1 - reached)
            solidity = smoothstep(age * 12 - 3.6) if has_lines else presence
            presence = smoothstep(age * 1.9 - 0.5) if has_lines else presence
            count, height, gradient = count - (height - above), above, gradient * presence
            shaped = shaped._replace(
                mask_count=count, presence=presence, solidity=solidity, reached=smoothstep(age * 8 - 3)
            )
        if self.detail is not None:
            calm = 1 - self.detail
            sharpness = 1 / (height * (calm * calm * _WEAR) + 1)
            bolder = count + height * (calm * _SPREAD)
            shaped = shaped._replace(mask_count=bolder, sharpness=sharpness, calm=calm)
            count -= height * (1 - sharpness)
            if self.melts_inside and not has_lines:
                shaped = shaped._replace(inside=smoothstep(1.2 - calm * 2))
        return shaped._replace(escape=dataclasses.replace(escape, count=count, gradient=gradient))
