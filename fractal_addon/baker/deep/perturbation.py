"""Orbits as differences from a reference.

A point whose z comes nearer to zero than to the reference is rebased: its z becomes its difference
from the start of the critical orbit. That keeps differences small, so one reference serves the picture.
"""

import cmath
import decimal
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, cast

import numpy as np

from ...backends.arrays import Array, Program, Stop
from ...graph import Complex
from ...patterns.escape.colored import LARGEST_SLOPE, Colored
from ...patterns.escape.colorings import TALLIES
from ...patterns.escape.escape_time import EscapeTime, Polynomial, depth_in_digits
from ...patterns.escape.formulas import FORMULAS
from ...recipes.recipe import Recipe
from . import wide
from .formula import Formula, applied
from .reference import Reference
from .skipping import Skips
from .wide import Numbers, Wide

Points = dict[str, Numbers]  # everything that differs from point to point

_BATCH = 40_000  # points
_SPARE_BITS = 96
_MOST_PLAIN_DIGITS = 280  # times the power; past it a difference may underflow float64
_STEPS_BETWEEN_SKIPS = 12
_ORIGIN = Decimal(0), Decimal(0)


class Perturbation:
    """`reach` is how far from the centre, in pictures, points may lie. With `exact` the escape radius is not cut."""

    def __init__(
        self, recipe: Recipe, pattern: EscapeTime, exact: bool, reach: float, stop: Stop, skipping: bool = True
    ) -> None:
        assert isinstance(pattern, Polynomial)
        assert isinstance(pattern.power, int)
        values, self._inputs, self._stop = recipe.parameters, recipe.graph_inputs(), stop
        self._formula = formula = Formula(pattern.power, pattern.rule is FORMULAS["burning_ship"])
        self._is_julia, self._count = pattern.constant() is not None, recipe.most_steps
        self._radius = values["escape_radius"] if exact else self._compiled(pattern.bailout)(np.zeros(1))[0]
        self._tallies = (
            {}
            if exact
            else {
                name: self._compiled(TALLIES[name].sample(cast(Colored, pattern), Complex.input("z")))
                for name in pattern.tallies
            }
        )
        self._fade, self._lost = (-1.0, 0.0), 0.0

        digits = depth_in_digits(values)
        self._is_wide = digits * formula.power > _MOST_PLAIN_DIGITS
        log_span = 1 - digits * math.log2(10)
        turned = cmath.rect(
            span_over(values, math.floor(log_span)), self._inputs["rotation"] * (1 if values["flip"] else -1)
        )
        self._frame = self._narrowed(Wide.of(turned, math.floor(log_span)))
        self._rates = {} if exact else {f"z{axis}": self._frame * along for axis, along in pattern.axes.items()}

        # A Julia set's centre may be all but critical, and then its first difference is raised to the power.
        bits = _SPARE_BITS + math.ceil(-log_span * (formula.power if self._is_julia else 1))
        starts = (
            [(_ORIGIN, values["c"]), (values["center"], values["c"])]
            if self._is_julia
            else [(_ORIGIN, values["center"])]
        )
        with np.errstate(all="ignore"):
            orbits = Reference(formula, starts, self._count, self._radius, max(bits, _SPARE_BITS), self._is_wide, stop)
            self._z, self._parts, self._ends = orbits.z, orbits.parts, orbits.ends
            self._first = self._ends[0] + 1 if self._is_julia else 0
            tallies = [(sample, _gatherer(name)) for name, sample in self._tallies.items()]
            log_reach = None if self._is_julia else log_span + math.log2(reach)
            self._skips = Skips(formula, orbits, log_reach, tallies, stop) if skipping else None

    @property
    def has_tallies(self) -> bool:
        return bool(self._tallies)

    def fade_tallies_in(self, start: float, end: float) -> float:
        """Leaves out of the tallies the early steps, which every point shares. Returns how many that comes to."""
        self._fade = start, end
        before = max(math.floor(start), 0)
        self._lost = before + float((1 - self._tally_weight(np.arange(before + 1, math.ceil(end)))).sum())
        return self._lost

    def over(self, tiles: list[Array]) -> list[dict[str, Array]]:
        """For each tile's places, the inputs of a deep pattern."""
        places = np.concatenate(tiles)
        found = {
            "steps": np.zeros(len(places)),
            "escaped": np.zeros(len(places), bool),
            "z": np.zeros(len(places), complex),
        }
        found |= {name: np.zeros(len(places), complex) for name in self._rates} | {
            name: np.zeros(len(places)) for name in self._tallies
        }
        with np.errstate(all="ignore"):
            waiting = [
                self._started(places, np.arange(start, min(start + _BATCH, len(places))))
                for start in range(0, len(places), _BATCH)
            ]
            while waiting:
                # Each goes on until half is done, then waits to be joined with another, as short arrays are slow.
                points = waiting.pop(0)
                while waiting and len(points["index"]) + len(waiting[0]["index"]) <= _BATCH:
                    other = waiting.pop(0)
                    points = {name: wide.joined([values, other[name]]) for name, values in points.items()}
                enough = len(points["index"]) // 2 if waiting else 0
                while len(points["index"]) > enough:
                    points = self._round(points, found)
                if len(points["index"]):
                    waiting.append(points)
        found["steps"] -= self._lost
        cuts = np.cumsum([len(tile) for tile in tiles])[:-1]
        return [
            dict(zip(found, parts, strict=True))
            for parts in zip(*(np.split(values, cuts) for values in found.values()), strict=True)
        ]

    def _compiled(self, value: Any) -> Callable[[Array], Array]:
        program = Program.of({"value": value}, ["z"])
        return lambda z: program.evaluate(self._inputs | {"z": z})["value"]

    def _narrowed(self, numbers: Wide) -> Numbers:
        return numbers if self._is_wide else wide.plain(numbers)

    def _started(self, places: Array, index: Array) -> Points:
        offset = self._narrowed(Wide.of(places[index]) * self._frame) if self._is_wide else places[index] * self._frame
        zero = self._narrowed(Wide.of(np.zeros(len(index), complex)))
        points = {"index": index, "at": np.full(len(index), self._first), "steps": np.zeros(len(index), np.int64)}
        points |= {"delta": offset} if self._is_julia else {"delta": zero.copy(), "offset": offset}
        points |= {name: zero + rate if self._is_julia else zero.copy() for name, rate in self._rates.items()}
        return points | {name: np.full(len(index), float(TALLIES[name].start)) for name in self._tallies}

    def _round(self, points: Points, found: dict[str, Array]) -> Points:
        self._stop.check()
        if self._skips:
            self._skip(points, self._skips)
        going = np.ones(len(points["index"]), bool)
        near_the_end = points["steps"].max() + _STEPS_BETWEEN_SKIPS >= self._count
        bound = wide.size_of_log(math.log2(self._radius), True) if self._is_wide else self._radius**2
        for _ in range(_STEPS_BETWEEN_SKIPS):
            base = self._z.take(points["at"], mode="clip")
            z = base + points["delta"]
            size = wide.size(z)
            ended = escaped = size > bound
            if near_the_end:
                ended = escaped | (points["steps"] >= self._count)
            if (ended := ended & going).any():
                self._record(points, np.flatnonzero(ended), z, escaped, found)
                going &= ~ended
            astray = size < wide.size(points["delta"])
            for end in self._ends:
                astray |= points["at"] == end
            if (rebased := np.flatnonzero(astray)).size:
                points["delta"][rebased], points["at"][rebased], base[rebased] = z[rebased], 0, 0
            self._step(points, base, z)
        return points if going.all() else _picked(points, np.flatnonzero(going))

    def _step(self, points: Points, base: Numbers, z: Numbers) -> None:
        parts = [part.take(points["at"], mode="clip") for part in self._parts]
        delta = points["delta"]
        if self._rates:
            slope = self._formula.slope(
                z, [part + own for part, own in zip(parts, (delta.real, delta.imag), strict=False)] if parts else []
            )
            for name, rate in self._rates.items():
                points[name] = applied(slope, points[name]) + (0 if self._is_julia else rate)
        delta = self._formula.difference(base, delta, parts)
        points["delta"] = (
            delta + points["offset"] if not self._is_julia else wide.tidy(delta) if self._is_wide else delta
        )
        points["at"] += 1
        points["steps"] += 1
        if self._tallies:
            arrived = wide.plain(self._z.take(points["at"], mode="clip") + points["delta"])
            for name, sample in self._tallies.items():
                points[name] = self._tallied(name, points[name], sample(arrived), points["steps"])

    def _skip(self, points: Points, skips: Skips) -> None:
        chosen, moving = np.arange(len(points["index"])), points
        while True:
            size, room = wide.size(moving["delta"]), self._room(moving["steps"])
            able = np.flatnonzero((size < skips.gate(moving["at"])) & (room > 0))
            if len(able) < len(chosen):
                if moving is not points:
                    for name in moving.keys() - {"index", "offset"}:
                        points[name][chosen] = moving[name]
                if not len(able):
                    return
                chosen, moving, size, room = chosen[able], _picked(moving, able), size[able], room[able]
            self._stop.check()
            run, length = skips.longest(moving["at"], size, room)
            of_z = (run.of_z[0] + run.of_square[0] * moving["delta"],) if run.of_square else run.of_z
            for name, driver in {"delta": moving.get("offset"), **self._rates}.items():
                moving[name] = applied(of_z, moving[name]) + (applied(run.of_c, driver) if run.of_c else 0)
            moving["at"] += length
            moving["steps"] += length
            for name, gathered in zip(self._tallies, run.tallies, strict=True):
                moving[name] = self._tallied(name, moving[name], gathered, moving["steps"])

    def _room(self, steps: Array) -> Array:
        """How far a skip may go: not past the last step, nor into the steps over which tallies fade in."""
        room, (start, end) = self._count - steps, self._fade
        if end > 0:
            room = np.where(steps < end, np.minimum(room, math.floor(start) - steps), room)
        return room

    def _tally_weight(self, steps: Array) -> Array:
        start, end = self._fade
        return np.clip((steps - start) / (end - start), 0, 1)

    def _tallied(self, name: str, tally: Array, sample: Array, steps: Array) -> Array:
        weight = self._tally_weight(steps)
        if TALLIES[name].is_sum:
            return tally + sample * weight
        # Traps colour by the logarithm, in which this handicap wears off at an even pace.
        return np.minimum(tally, sample + 4 * (np.exp(-8 * weight) - math.exp(-8)))

    def _record(self, points: Points, chosen: Array, z: Numbers, escaped: Array, found: dict[str, Array]) -> None:
        index = points["index"][chosen]
        found["escaped"][index], found["z"][index] = escaped[chosen], wide.plain(z[chosen])
        for name in ("steps", *self._tallies):
            found[name][index] = points[name][chosen]
        for name in self._rates:
            parts = np.nan_to_num(wide.plain(points[name][chosen]).view(np.float64), nan=LARGEST_SLOPE)
            found[name][index] = parts.clip(-LARGEST_SLOPE, LARGEST_SLOPE).view(complex)


def span_over(values: Mapping[str, Any], exponent: int) -> float:
    """The picture's shorter side over 2^exponent. Through logarithms it would lose three digits at 1e1000."""
    with decimal.localcontext(prec=30):
        return float(2 * Decimal(values["radius"]) * 10 ** -Decimal(values["zoom"]) / Decimal(2) ** exponent)


def _gatherer(tally: str) -> np.ufunc:
    return np.add if TALLIES[tally].is_sum else np.minimum


def _picked(points: Points, chosen: Array) -> Points:
    return {name: values.take(chosen) for name, values in points.items()}
