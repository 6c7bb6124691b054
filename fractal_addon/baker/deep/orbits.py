"""Orbits as differences from a reference.

A point whose z comes nearer to a critical point than to its reference is rebased: it goes on as a difference from
the orbit of that critical point. That keeps differences small, so a few references serve the whole picture.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array, Stop
from ...formulas.formula import LARGEST_SLOPE
from ...patterns.escape.orbits import WATCHED, watched_steps
from . import floatexp
from .accuracy import largest_term
from .active_subset import ActiveSubset, picked
from .bla import BlaTable, Runs, SingleSteps, applied, log_norm
from .critical import MOST_FOLDS, CriticalPoints
from .cycle_detection import CycleDetector
from .differences import Registers, TaylorStep
from .expansion import PIXEL, Expansion, Z
from .floatexp import FloatExp, Numbers, Points
from .glitches import ERROR, GLITCHED, SPREAD, SPREAD_AXIS, add_rounding
from .handover import Handover
from .polynomials import Polynomial
from .reference import LONG_ORBIT, Ball, Precision, Reference, first_point
from .statistics import Statistics
from .view import EXACT_BITS, DeepView

_BATCH = 40_000  # points
_SPARE_BITS = 96
_MOST_PLAIN_DIGITS = 280  # times the degree; past it a difference may underflow float64
_STEPS_BETWEEN_SKIPS = 12
_CONTRACTION, _INSIDE_BITS = "_contraction", 12  # z's derivative in the second z. It dies away only inside the set


class _Lap(NamedTuple):
    run: Runs  # from the reference's second z to its last
    period: int
    entry: float  # the size of z below which the next step leads into that run


class Orbits:
    """The orbits of a view's points, from references at `center`."""

    def __init__(
        self,
        view: DeepView,
        start: Expansion,
        step: Expansion,
        center: Polynomial,
        statistics: Statistics,
        reach: float,
        stop: Stop,
        skipping: bool,
    ) -> None:
        self._view, self._statistics, self._stop = view, statistics, stop
        self._start, self._step = TaylorStep(start, center), TaylorStep(step, center)
        self._reads_pixel = step.reads_pixel
        self._ends_in_sum = step.adds_pixel and len(step.result.variables) > 1  # so its results need no `_own`
        self.may_glitch = not step.is_chain or len(step.folds) > MOST_FOLDS

        digits = view.zoom - math.log10(view.radius)
        log_span = 1 - digits * math.log2(10)
        critical_points = CriticalPoints(self._step.at_center)
        bits, self._is_floatexp = precision = self._precision(digits, log_span, critical_points.order)
        exponent = math.floor(log_span)
        self.frame = FloatExp.of(view.turned_span(exponent), exponent)
        axes = {**view.axes, SPREAD: SPREAD_AXIS} if self.may_glitch else view.axes
        self._rates = {name: self._narrowed(self.frame) * along for name, along in axes.items()}
        # What follows the step's derivative, and how fast the pixel changes for each.
        self._carried = {name: rate if self._reads_pixel else None for name, rate in self._rates.items()}
        self._carried |= {ERROR: None} if self.may_glitch else {}

        self._watcher = CycleDetector(view) if view.watch else None

        first = first_point(self._start.at_center, bits)
        critical = critical_points.located(first, view.escape_radius, bits, stop)
        if self.may_glitch and first not in critical and not start.reads_pixel:
            critical.append(first)  # a fixed start is most often a critical point, even where none can be found
        z = Polynomial.variable(Z)
        self._from_critical = [
            self._step.value(z - Polynomial.constant(*point).scaled(Fraction(1, 2**bits))) if any(point) else None
            for point in critical
        ]
        starts = critical if first in critical else [*critical, first]
        rest = view.leeway.rest if view.leeway and not self.may_glitch else None
        self._handover = Handover(rest, view, step.degree(Z), statistics, stop) if rest else None
        is_from_zero = starts == [(0, 0)] and not start.reads_pixel and step.is_plain_power
        ball = Ball(step.degree(Z), log_span) if view.leeway and is_from_zero else None
        self._tests_inside = bool(rest and ball and step.is_holomorphic)
        with np.errstate(all="ignore"):
            self._before_start = Reference(self._start.at_center, self._start.columns, [(0, 0)], 0, 0, precision, stop)
            self._reference = Reference(
                self._step.at_center, self._step.columns, starts, view.count, view.escape_radius, precision, stop, ball
            )
            self._first = self._reference.starts[starts.index(first)]
            log_reach = log_span + math.log2(reach)
            # A skip samples its statistics at the centre's pixel, which must then stand for all.
            skipping &= not statistics.reads_pixel or log_reach < -EXACT_BITS / 2
            singles = SingleSteps(self._step, self._reference, log_reach, statistics, view)
            self._bla = BlaTable(singles, stop) if skipping else None
            self._lap = self._lap_of(singles, step.degree(Z)) if skipping and ball else None

    def at(self, places: Array) -> dict[str, Array]:
        """How each orbit ended. If the step may glitch, GLITCHED tells which results are not to be used."""
        kinds = {"steps": float, "escaped": bool, "z": complex}
        kinds |= dict.fromkeys([*self._view.axes, *["z_before"] * self._view.keeps_z_before], complex)
        kinds |= self._statistics.types | ({GLITCHED: bool} if self.may_glitch else {})
        found: dict[str, Array] = {name: np.zeros(len(places), kind) for name, kind in kinds.items()}
        with np.errstate(all="ignore"):
            waiting = [
                self._with_inside_test(self._started(places, np.arange(start, min(start + _BATCH, len(places)))))
                for start in range(0, len(places), _BATCH)
            ]
            handed: list[Points] = []
            while waiting:
                # Each goes on until half is done, then waits to be joined with another, as short arrays are slow.
                points = waiting.pop(0)
                while waiting and len(points["index"]) + len(waiting[0]["index"]) <= _BATCH:
                    other = waiting.pop(0)
                    points = {name: floatexp.joined([values, other[name]]) for name, values in points.items()}
                enough = len(points["index"]) // 2 if waiting else 0
                while len(points["index"]) > enough:
                    points = self._round(points, found, handed)
                if len(points["index"]):
                    waiting.append(points)
            if self._handover and handed:
                self._handover.finish(handed, found)
            if self._watcher:
                found |= self._watched(places, np.flatnonzero(~found["escaped"]), self._watcher)
        return found

    def _watched(self, places: Array, inside: Array, watcher: CycleDetector) -> dict[str, Array]:
        """The watch's last values. It follows the points that are `inside` again, from their start."""
        found = watcher.first(len(places))
        for start in range(0, len(inside), _BATCH):
            points = self._started(places, inside[start : start + _BATCH])
            points |= watcher.first(len(points["index"]))
            while len(points["index"]):
                points = self._watched_round(points, found, watcher)
        return {WATCHED + name: values for name, values in found.items()}

    def _watched_round(self, points: Points, found: dict[str, Array], watcher: CycleDetector) -> Points:
        self._stop.check()
        if self._bla:
            self._skip(points, self._bla, watcher)
        going = np.ones(len(points["index"]), bool)
        for _ in range(_STEPS_BETWEEN_SKIPS):
            base = self._reference.z.take(points["at"], mode="clip")
            z = base + points["delta"]
            plain = floatexp.plain(z)
            ended = watcher.is_done(points, plain) | (points["steps"] >= watched_steps(self._view.count))
            if (chosen := (ended & going).nonzero()[0]).size:
                for name, values in found.items():
                    values[points["index"][chosen]] = points[name][chosen]
                going[chosen] = False
            watcher.step(points, plain)
            self._rebase(points, base, z, floatexp.size(z))
            self._advance(points, base, z)
        return points if going.all() else picked(points, np.flatnonzero(going))

    def _precision(self, digits: float, log_span: float, order: int) -> Precision:
        """Near a critical point a difference is raised to `order`, and only an added pixel holds it up."""
        start, step = self._start.expansion, self._step.expansion
        degree = 2 * step.degree(Z, PIXEL) if self.may_glitch else max(order, step.degree(PIXEL))
        if step.adds_pixel:
            depths = 2 if self.may_glitch else 1
        else:
            depths = degree = degree * start.degree(PIXEL)
        bits = _SPARE_BITS + max(math.ceil(-log_span * depths), 0)
        return Precision(bits, digits * degree > _MOST_PLAIN_DIGITS)

    def _narrowed(self, numbers: FloatExp) -> Numbers:
        return numbers if self._is_floatexp else floatexp.plain(numbers)

    def _started(self, places: Array, index: Array) -> Points:
        count, own = len(index), places[index]
        offset = (FloatExp.of(own) if self._is_floatexp else own) * self._narrowed(self.frame)
        zero = floatexp.zeros(count, self._is_floatexp)
        registers = Registers(self._before_start, np.zeros(count, np.int64), self._is_floatexp)
        registers[Z], registers[PIXEL] = zero, offset
        points = {"index": index, "at": np.full(count, self._first), "steps": np.zeros(count, np.int64)}
        points["delta"] = zero + self._start.difference(registers)
        for name, rate in self._rates.items():
            first_rate = self._start.rate(registers, None, zero + rate)
            points[name] = zero.copy() if first_rate is None else first_rate
        if self._reads_pixel:
            points["offset"] = offset
        if self._statistics.reads_pixel:
            points["pixel"] = self._statistics.center + floatexp.plain(offset)
        if self._view.keeps_z_before:
            points["z_before"] = self._plain_z(points)
        if self.may_glitch:
            points |= {ERROR: zero.copy(), GLITCHED: np.zeros(count, bool)}
            add_rounding(points, largest_term(self._start, registers))
        return points | self._statistics.first(self._plain_z(points), points.get("pixel"))

    def _with_inside_test(self, points: Points) -> Points:
        """It starts after the first step, whose slope is zero."""
        if self._tests_inside:
            base = self._reference.z.take(points["at"], mode="clip")
            self._step_on(points, base, base + points["delta"])
            points[_CONTRACTION] = floatexp.zeros(len(base), self._is_floatexp) + 1
        return points

    def _carried_by(self, points: Points) -> dict[str, Numbers]:
        return self._carried | ({_CONTRACTION: None} if _CONTRACTION in points else {})

    def _plain_z(self, points: Points) -> Array:
        return floatexp.plain(self._reference.z.take(points["at"], mode="clip") + points["delta"])

    def _round(self, points: Points, found: dict[str, Array], handed: list[Points]) -> Points:
        self._stop.check()
        if self._bla:
            self._skip(points, self._bla)
        if self._handover and not len((points := self._thinned(points, self._handover, handed))["index"]):
            return points
        count, radius = self._view.count, self._view.escape_radius
        going = np.ones(len(points["index"]), bool)
        near_the_end = points["steps"].max() + _STEPS_BETWEEN_SKIPS >= count
        bound = math.log2(radius) if self._is_floatexp else radius**2
        for _ in range(_STEPS_BETWEEN_SKIPS):
            if self._lap and (chosen := np.flatnonzero((points["at"] == self._lap.period) & going)).size:
                self._go_round(ActiveSubset(points, chosen), self._lap)
                near_the_end = True
            base = self._reference.z.take(points["at"], mode="clip")
            z = base + points["delta"]
            size = floatexp.size(z)
            ended = escaped = size > bound
            if near_the_end:
                ended = ended | (points["steps"] >= count)
            if self.may_glitch:
                ended = ended | points[GLITCHED]
            if (chosen := (ended & going).nonzero()[0]).size:
                self._record(points, chosen, z, escaped, found)
                going[chosen] = False
            if self._view.keeps_z_before:
                points["z_before"] = floatexp.plain(z)
            self._rebase(points, base, z, size)
            self._step_on(points, base, z)
        return points if going.all() else picked(points, np.flatnonzero(going))

    def _thinned(self, points: Points, handover: Handover, handed: list[Points]) -> Points:
        """Without those that the plain loop can finish, and those that are inside."""
        leaving = handover.takes(points)
        if leaving.any():
            given = picked(points, np.flatnonzero(leaving))
            handed.append({name: floatexp.plain(each) for name, each in given.items()} | {"z": self._plain_z(given)})
        leaving |= self._is_inside(points)
        return picked(points, np.flatnonzero(~leaving)) if leaving.any() else points

    def _step_on(self, points: Points, base: Numbers, z: Numbers) -> None:
        self._advance(points, base, z)
        if self._statistics.kinds:
            self._statistics.gather(points, self._statistics.samples(self._plain_z(points), points.get("pixel")))

    def _rebase(self, points: Points, base: Numbers, z: Numbers, size: Array) -> None:
        """Moves points to the orbit of their nearest critical point, if that is nearer or their own has ended."""
        delta, at, reference = points["delta"], points["at"], self._reference
        nearest = floatexp.size(delta)
        for end in reference.ends:
            nearest[at == end] = np.inf
        differences = [
            z if routine is None else routine(Registers(reference, at, self._is_floatexp)) + delta
            for routine in self._from_critical
        ]
        for start, difference in zip(reference.starts, differences, strict=False):
            distance = size if difference is z else floatexp.size(difference)
            if (moved := (distance < nearest).nonzero()[0]).size:
                delta[moved], at[moved], nearest[moved] = difference[moved], start, distance[moved]
                base[moved] = reference.z.take([start])

    def _advance(self, points: Points, base: Numbers, z: Numbers) -> None:
        step, registers = self._step, Registers(self._reference, points["at"], self._is_floatexp)
        registers[step.z], registers[step.point_z], registers[Z] = base, z, points["delta"]
        if self._reads_pixel:
            registers[PIXEL] = points["offset"]
        for name, of_pixel in self._carried_by(points).items():
            rate = step.rate(registers, points[name], of_pixel)
            points[name] = rate if of_pixel is not None and self._ends_in_sum else self._own(rate, base)
        delta = step.difference(registers)
        points["delta"] = delta if self._ends_in_sum else self._own(delta, base)
        if self.may_glitch:
            add_rounding(points, largest_term(step, registers))
        points["at"] += 1
        points["steps"] += 1

    def _own(self, numbers: Numbers, like: Numbers) -> Numbers:
        """A number for each point, in a new array, whose mantissa has not drifted in a run of products."""
        if numbers is None or len(numbers) < len(like):  # the step does not read z
            return floatexp.zeros(len(like), self._is_floatexp) + (0 if numbers is None else numbers)
        return floatexp.tidy(numbers) if self._is_floatexp else numbers.copy()

    def _skip(self, points: Points, bla: BlaTable, watcher: CycleDetector | None = None) -> None:
        movers = ActiveSubset(points, np.arange(len(points["index"])))
        while True:
            size, room = floatexp.size(movers.points["delta"]), self._room(movers.points)
            able = movers.keep((size < bla.gate(movers.points["at"])) & (room > 0))
            if not len(movers):
                return
            self._stop.check()
            self._jump(movers.points, *bla.longest(movers.points["at"], size[able], room[able]), watcher)

    def _room(self, points: Points) -> Array:
        """The steps that each may skip. Only a single step gives the z before."""
        steps = points["steps"]
        return self._statistics.before_fade(steps, self._view.count - self._view.keeps_z_before - steps)

    def _jump(self, points: Points, run: Runs, length: Array | int, watcher: CycleDetector | None = None) -> None:
        before = points["delta"]
        of_z = (run.of_z[0] + run.of_square[0] * before,) if run.of_square else run.of_z
        for name, of_pixel in (("delta", points.get("offset")), *self._carried_by(points).items()):
            points[name] = applied(of_z, points[name]) + (0 if of_pixel is None else applied(run.of_c, of_pixel))
        points["at"] += length
        points["steps"] += length
        if self.may_glitch:
            drift = log_norm(run.of_c) + floatexp.log_size(points["offset"]) if run.of_c else -np.inf
            add_rounding(points, np.maximum(log_norm(of_z) + floatexp.log_size(before), drift))
        if watcher:
            watcher.skip(points, of_z)
        elif run.statistics:
            self._statistics.gather(points, run.statistics)

    def _lap_of(self, singles: SingleSteps, degree: int) -> _Lap | None:
        (period,) = self._reference.ends
        if not 1 < period < min(self._view.count, LONG_ORBIT):
            return None
        run, radius = singles.whole(range(1, period))
        entry = floatexp.size_of_log(min(radius - 1, 0) / degree, self._is_floatexp)
        return _Lap(run, period, entry) if singles.log_reach < radius - 1 else None

    def _go_round(self, movers: ActiveSubset, lap: _Lap) -> None:
        """Near a minibrot, a whole period is one step and one skip."""
        first, last = (self._reference.z.take([at]) for at in (0, lap.period))
        while len(movers):
            self._stop.check()
            z = last + movers.points["delta"]
            able = (floatexp.size(z) < lap.entry) & (self._room(movers.points) >= lap.period)
            z = z[movers.keep(able & ~self._is_inside(movers.points))]
            if len(movers):
                movers.points |= {"delta": z, "at": np.zeros(len(movers), np.int64)}
                self._step_on(movers.points, first.take(movers.points["at"]), z)
                self._jump(movers.points, lap.run, lap.period - 1)

    def _is_inside(self, points: Points) -> Array:
        if not self._tests_inside:
            return np.zeros(1, bool)
        return floatexp.size(points[_CONTRACTION]) < floatexp.size_of_log(-_INSIDE_BITS, self._is_floatexp)

    def _record(self, points: Points, chosen: Array, z: Numbers, escaped: Array, found: dict[str, Array]) -> None:
        index = points["index"][chosen]
        found["escaped"][index], found["z"][index] = escaped[chosen], floatexp.plain(z[chosen])
        for name in found.keys() - {"escaped", "z", *self._view.axes}:
            found[name][index] = points[name][chosen]
        for name in self._view.axes:
            parts = np.nan_to_num(floatexp.plain(points[name][chosen]).view(np.float64), nan=LARGEST_SLOPE)
            found[name][index] = parts.clip(-LARGEST_SLOPE, LARGEST_SLOPE).view(complex)
