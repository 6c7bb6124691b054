"""Ways to turn an orbit into a place in the palette. A new one is a line in COLORINGS."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ...graph import Complex, Real, named
from ...graph.maths import atan2, length, log, maximum, minimum, norm, sin, smoothstep

if TYPE_CHECKING:
    from .colored import Colored
    from .escape_time import State

KNEE = 8  # the count at which `depth` turns from a line into a logarithm


@dataclass(frozen=True, eq=False)
class Escape:
    """What is known of a point outside the set."""

    state: State
    steps: Real
    count: Real  # the steps, made continuous
    last_step: Real  # how much of its last step it needed, from 0 to 1
    descent: Complex  # points away from the set, with a length of 1 / distance

    @property
    def distance(self) -> Real:
        """To the set, over the picture's shorter side."""
        return named("set_distance", 1 / maximum(length(self.descent), 1e-9))


class Tally(NamedTuple):
    """A number that is kept over the whole orbit."""

    start: float
    sample: Callable[[Colored, Complex], Real]
    is_sum: bool  # or else the least


class Coloring(NamedTuple):
    help: str
    position: Callable[[Colored, Escape], Real]
    tallies: tuple[str, ...] = ()
    needs_distance: bool = False
    spread: float = 0.07  # how far a good picture's positions lie from their mean, on average


def _trap_distance(pattern: Colored, z: Complex) -> Real:
    offset = z - pattern.trap_center
    if pattern.trap == "point":
        return length(offset)
    if pattern.trap == "circle":
        return abs(length(offset) - pattern.trap_size)
    # The arms fade out. If they caught a z as it escapes, each band of the count would show.
    return minimum(abs(offset.x), abs(offset.y)) + norm(offset) * 0.01


def _stripe(pattern: Colored, z: Complex) -> Real:
    return sin(atan2(z.y, z.x) * pattern.stripes)


TALLIES = {"nearest": Tally(1e3, _trap_distance, is_sum=False), "stripe_sum": Tally(0, _stripe, is_sum=True)}


def depth(count: Real) -> Real:
    """Counts soar near the set. Their logarithm keeps the colours there from dissolving into noise."""
    return log(maximum(count * (1 / KNEE) + 1, 0.125)) * 0.25


def trap_position(nearest: Real, steps: Real) -> Real:
    """The floor keeps a bead's heart from racing through the palette. A long orbit comes nearer, and needs less."""
    age = maximum(steps * 0.002, 1)
    return log(maximum(nearest, 0) + 0.005 / (age * age * age)) * -0.15


def _by_trap(pattern: Colored, escape: Escape) -> Real:
    return trap_position(escape.state["nearest"], escape.steps) + depth(escape.count) * pattern.depth


def _by_stripes(pattern: Colored, escape: Escape) -> Real:
    # The last stripe fades in across a band of the count, so that no band shows.
    unused = 1 - smoothstep(escape.last_step)
    average = (escape.state["stripe_sum"] - _stripe(pattern, escape.state["z"]) * unused) / (escape.steps - unused + 2)
    return average * 0.6 + 0.25 + depth(escape.count) * pattern.depth


COLORINGS = {
    "smooth": Coloring("By how soon each point escapes", lambda _, escape: depth(escape.count), spread=0.12),
    "distance": Coloring(
        "By distance from the set, with its filaments drawn as lines",
        lambda _, escape: log(escape.distance + 1e-6) * -0.06,
        needs_distance=True,
    ),
    "trap": Coloring("By how near the orbit comes to a shape", _by_trap, ("nearest",)),
    "stripes": Coloring("By the orbit's average direction, in silky stripes", _by_stripes, ("stripe_sum",)),
}
