"""The perturbation loop, which iterates each point as a delta from a reference orbit.

A point is rebased when its z comes nearer to a critical point than to its reference: it continues as a delta from the
orbit of that critical point. That keeps deltas small, so a few reference orbits serve the whole picture.

A batch of points is a dict of arrays, or "fields". "index" is each point's position in the results, "at" is its index
in the reference orbit, "delta" is its z minus the reference's z, and "offset" is its pixel minus the centre.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array, Stop
from ...formulas.formula import LARGEST_SLOPE
from ...patterns.escape.orbits import WATCHED, observed_steps
from . import floatexp
from .accuracy import largest_term
from .active_subset import ActiveSubset, select_points
from .bla import BlaTable, Runs, SingleSteps, apply_map, log_norm
from .critical import MOST_FOLDS, CriticalPoints
from .cycle_detection import CycleDetector
from .differences import Registers, TaylorStep
from .expansion import PIXEL, Expansion, Z
from .floatexp import FloatExp, Numbers, Points
from .glitches import ERROR, GLITCHED, SPREAD, SPREAD_AXIS, add_rounding
from .handover import Handover
from .polynomials import Polynomial
from .reference import LONG_ORBIT, Precision, Reference, ViewDisc, first_point
from .statistics import Statistics
from .view import EXACT_BITS, DeepView

_BATCH = 40_000  # the most points that are iterated at once
_SPARE_BITS = 96
_MOST_FLOAT64_DIGITS = 280  # If the depth in digits times the degree is above this, a delta may underflow float64.
_STEPS_BETWEEN_SKIPS = 12
# The contraction is z's derivative with respect to the second z. It tends to zero only inside the set, so a point
# counts as interior once it falls below 2^-_INSIDE_BITS.
_CONTRACTION, _INSIDE_BITS = "_contraction", 12


class _PeriodRun(NamedTuple):
    """The BLA run that skips one period of a periodic reference orbit, apart from its first step."""

    run: Runs  # the run from the reference's second z to its last
    period: int
    entry: float  # the `floatexp.size` of z below which the next step lands within that run's radius


class Orbits:
    """The perturbation loop for a view's points, with reference orbits that are computed for the pixel `center`.

    `reach` is how far from `center` the points may lie, in units of the picture's shorter side. `skipping` turns
    bilinear approximation on.
    """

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
        # A step that ends in a sum gives new, normalised arrays, so its results need no `_fresh_array`.
        self._ends_in_sum = step.adds_pixel and len(step.result.variables) > 1
        self.may_glitch = not step.is_chain or len(step.folds) > MOST_FOLDS

        digits = view.zoom - math.log10(view.radius)
        log_span = 1 - digits * math.log2(10)
        critical_points = CriticalPoints(self._step.at_center)
        bits, self._is_floatexp = precision = self._precision(digits, log_span, critical_points.order)
        exponent = math.floor(log_span)
        self.frame = FloatExp.of(view.turned_span(exponent), exponent)
        axes = {**view.axes, SPREAD: SPREAD_AXIS} if self.may_glitch else view.axes
        self._rates = {name: self._narrowed(self.frame) * along for name, along in axes.items()}
        # These fields are carried through the step's derivative. Each name maps to the pixel's derivative, or None.
        self._carried = {name: rate if self._reads_pixel else None for name, rate in self._rates.items()}
        self._carried |= {ERROR: None} if self.may_glitch else {}

        self._detector = CycleDetector(view) if view.observer else None

        first = first_point(self._start.at_center, bits)
        critical = critical_points.located(first, view.escape_radius, bits, stop)
        if self.may_glitch and first not in critical and not start.reads_pixel:
            critical.append(first)  # A fixed start is usually a critical point, even where none can be found.
        z = Polynomial.variable(Z)
        self._from_critical = [
            self._step.value(z - Polynomial.constant(*point).scaled(Fraction(1, 2**bits))) if any(point) else None
            for point in critical
        ]
        starts = critical if first in critical else [*critical, first]
        rest = view.color_tolerance.rest if view.color_tolerance and not self.may_glitch else None
        self._handover = Handover(rest, view, step.degree(Z), statistics, stop) if rest else None
        is_from_zero = starts == [(0, 0)] and not start.reads_pixel and step.is_plain_power
        disc = ViewDisc(step.degree(Z), log_span) if view.color_tolerance and is_from_zero else None
        self._tests_inside = bool(rest and disc and step.is_holomorphic)
        with np.errstate(all="ignore"):
            self._before_start = Reference(self._start.at_center, self._start.columns, [(0, 0)], 0, 0, precision, stop)
            self._reference = Reference(
                self._step.at_center, self._step.columns, starts, view.count, view.escape_radius, precision, stop, disc
            )
            self._first = self._reference.starts[starts.index(first)]
            log_reach = log_span + math.log2(reach)
            # A skip samples statistics at the centre's pixel, so every other pixel must be very close to that one.
            skipping &= not statistics.reads_pixel or log_reach < -EXACT_BITS / 2
            singles = SingleSteps(self._step, self._reference, log_reach, statistics, view)
            self._bla = BlaTable(singles, stop) if skipping else None
            self._period_run = self._build_period_run(singles, step.degree(Z)) if skipping and disc else None

    def at(self, places: Array) -> dict[str, Array]:
        """Iterates the points at `places`, and returns the final state of each orbit.

        If the step may glitch, the field GLITCHED marks the results that must not be used.
        """
        kinds = {"steps": float, "escaped": bool, "z": complex}
        kinds |= dict.fromkeys([*self._view.axes, *["z_before"] * self._view.keeps_z_before], complex)
        kinds |= self._statistics.types | ({GLITCHED: bool} if self.may_glitch else {})
        found: dict[str, Array] = {name: np.zeros(len(places), kind) for name, kind in kinds.items()}
        with np.errstate(all="ignore"):
            waiting = [
                self._with_inside_test(self._initial_points(places, np.arange(start, min(start + _BATCH, len(places)))))
                for start in range(0, len(places), _BATCH)
            ]
            handed_over: list[Points] = []
            while waiting:
                # Short arrays are slow, so a batch runs until half of it is done, and then waits to join another.
                points = waiting.pop(0)
                while waiting and len(points["index"]) + len(waiting[0]["index"]) <= _BATCH:
                    other = waiting.pop(0)
                    points = {name: floatexp.joined([values, other[name]]) for name, values in points.items()}
                enough = len(points["index"]) // 2 if waiting else 0
                while len(points["index"]) > enough:
                    points = self._run_round(points, found, handed_over)
                if len(points["index"]):
                    waiting.append(points)
            if self._handover and handed_over:
                self._handover.finish(handed_over, found)
            if self._detector:
                found |= self._detect_cycles(places, np.flatnonzero(~found["escaped"]), self._detector)
        return found

    def _detect_cycles(self, places: Array, inside: Array, detector: CycleDetector) -> dict[str, Array]:
        """Iterates the interior points again from their start, and returns the cycle detector's final variables."""
        found = detector.first(len(places))
        for start in range(0, len(inside), _BATCH):
            points = self._initial_points(places, inside[start : start + _BATCH])
            points |= detector.first(len(points["index"]))
            while len(points["index"]):
                points = self._run_detection_round(points, found, detector)
        return {WATCHED + name: values for name, values in found.items()}

    def _run_detection_round(self, points: Points, found: dict[str, Array], detector: CycleDetector) -> Points:
        """Runs the skips and a few single steps with cycle detection, and returns the unfinished points."""
        self._stop.check()
        if self._bla:
            self._skip(points, self._bla, detector)
        going = np.ones(len(points["index"]), bool)
        for _ in range(_STEPS_BETWEEN_SKIPS):
            base = self._reference.z.take(points["at"], mode="clip")
            z = base + points["delta"]
            plain = floatexp.to_float64(z)
            ended = detector.is_done(points, plain) | (points["steps"] >= observed_steps(self._view.count))
            if (chosen := (ended & going).nonzero()[0]).size:
                for name, values in found.items():
                    values[points["index"][chosen]] = points[name][chosen]
                going[chosen] = False
            detector.step(points, plain)
            self._rebase(points, base, z, floatexp.size(z))
            self._advance(points, base, z)
        return points if going.all() else select_points(points, np.flatnonzero(going))

    def _precision(self, digits: float, log_span: float, order: int) -> Precision:
        """Chooses the number of bits for the reference orbits, and whether deltas need FloatExp.

        Near a critical point a delta is raised to the power `order`. Without a + c term nothing keeps it from becoming
        that small, so more bits are needed.
        """
        start, step = self._start.expansion, self._step.expansion
        degree = 2 * step.degree(Z, PIXEL) if self.may_glitch else max(order, step.degree(PIXEL))
        if step.adds_pixel:
            depths = 2 if self.may_glitch else 1
        else:
            depths = degree = degree * start.degree(PIXEL)
        bits = _SPARE_BITS + max(math.ceil(-log_span * depths), 0)
        return Precision(bits, digits * degree > _MOST_FLOAT64_DIGITS)

    def _narrowed(self, numbers: FloatExp) -> Numbers:
        """Converts numbers to float64, unless the view needs FloatExp."""
        return numbers if self._is_floatexp else floatexp.to_float64(numbers)

    def _initial_points(self, places: Array, index: Array) -> Points:
        """Builds the initial state of the points `places[index]`."""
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
            points["pixel"] = self._statistics.center + floatexp.to_float64(offset)
        if self._view.keeps_z_before:
            points["z_before"] = self._float64_z(points)
        if self.may_glitch:
            points |= {ERROR: zero.copy(), GLITCHED: np.zeros(count, bool)}
            add_rounding(points, largest_term(self._start, registers))
        return points | self._statistics.first(self._float64_z(points), points.get("pixel"))

    def _with_inside_test(self, points: Points) -> Points:
        """Starts the interior test, if there is one. It begins after the first step, whose derivative is zero."""
        if self._tests_inside:
            base = self._reference.z.take(points["at"], mode="clip")
            self._advance_and_sample(points, base, base + points["delta"])
            points[_CONTRACTION] = floatexp.zeros(len(base), self._is_floatexp) + 1
        return points

    def _carried_by(self, points: Points) -> dict[str, Numbers]:
        """Returns the fields that follow the step's derivative, each with the pixel's derivative or None."""
        return self._carried | ({_CONTRACTION: None} if _CONTRACTION in points else {})

    def _float64_z(self, points: Points) -> Array:
        """Returns each point's whole z, which is the reference plus the delta, in float64."""
        return floatexp.to_float64(self._reference.z.take(points["at"], mode="clip") + points["delta"])

    def _run_round(self, points: Points, found: dict[str, Array], handed_over: list[Points]) -> Points:
        """Runs the skips and a few single steps, records the orbits that end, and returns the unfinished points."""
        self._stop.check()
        if self._bla:
            self._skip(points, self._bla)
        if self._handover and not len((points := self._drop_finished(points, self._handover, handed_over))["index"]):
            return points
        count, radius = self._view.count, self._view.escape_radius
        going = np.ones(len(points["index"]), bool)
        near_the_end = points["steps"].max() + _STEPS_BETWEEN_SKIPS >= count
        bound = math.log2(radius) if self._is_floatexp else radius**2
        for _ in range(_STEPS_BETWEEN_SKIPS):
            if self._period_run and (chosen := np.flatnonzero((points["at"] == self._period_run.period) & going)).size:
                self._skip_periods(ActiveSubset(points, chosen), self._period_run)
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
                points["z_before"] = floatexp.to_float64(z)
            self._rebase(points, base, z, size)
            self._advance_and_sample(points, base, z)
        return points if going.all() else select_points(points, np.flatnonzero(going))

    def _drop_finished(self, points: Points, handover: Handover, handed_over: list[Points]) -> Points:
        """Removes the interior points and those that the float64 loop can finish. The latter go to `handed_over`."""
        leaving = handover.can_take(points)
        if leaving.any():
            given = select_points(points, np.flatnonzero(leaving))
            handed_over.append(
                {name: floatexp.to_float64(each) for name, each in given.items()} | {"z": self._float64_z(given)}
            )
        leaving |= self._is_inside(points)
        return select_points(points, np.flatnonzero(~leaving)) if leaving.any() else points

    def _advance_and_sample(self, points: Points, base: Numbers, z: Numbers) -> None:
        self._advance(points, base, z)
        if self._statistics.kinds:
            self._statistics.accumulate(points, self._statistics.samples(self._float64_z(points), points.get("pixel")))

    def _rebase(self, points: Points, base: Numbers, z: Numbers, size: Array) -> None:
        """Moves each point to its nearest critical point's orbit, if that shrinks its delta or its reference ends."""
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
        """Takes one perturbation step in place. `base` is the reference's z, and `z` is that plus the delta."""
        step, registers = self._step, Registers(self._reference, points["at"], self._is_floatexp)
        registers[step.z], registers[step.point_z], registers[Z] = base, z, points["delta"]
        if self._reads_pixel:
            registers[PIXEL] = points["offset"]
        for name, of_pixel in self._carried_by(points).items():
            rate = step.rate(registers, points[name], of_pixel)
            points[name] = rate if of_pixel is not None and self._ends_in_sum else self._fresh_array(rate, base)
        delta = step.difference(registers)
        points["delta"] = delta if self._ends_in_sum else self._fresh_array(delta, base)
        if self.may_glitch:
            add_rounding(points, largest_term(step, registers))
        points["at"] += 1
        points["steps"] += 1

    def _fresh_array(self, numbers: Numbers, like: Numbers) -> Numbers:
        """Returns a new array with one number for each point, with mantissas normalised after a run of products."""
        if numbers is None or len(numbers) < len(like):  # The step does not read z.
            return floatexp.zeros(len(like), self._is_floatexp) + (0 if numbers is None else numbers)
        return floatexp.normalized(numbers) if self._is_floatexp else numbers.copy()

    def _skip(self, points: Points, bla: BlaTable, detector: CycleDetector | None = None) -> None:
        """Applies BLA runs to each point for as long as its delta is small enough."""
        active = ActiveSubset(points, np.arange(len(points["index"])))
        while True:
            size, room = floatexp.size(active.points["delta"]), self._skippable_steps(active.points)
            able = active.keep((size < bla.gate(active.points["at"])) & (room > 0))
            if not len(active):
                return
            self._stop.check()
            self._apply_run(active.points, *bla.longest(active.points["at"], size[able], room[able]), detector)

    def _skippable_steps(self, points: Points) -> Array:
        """Returns how many steps each point may skip. If "z_before" is wanted, the last step must be a single step."""
        steps = points["steps"]
        return self._statistics.limit_skips(steps, self._view.count - self._view.keeps_z_before - steps)

    def _apply_run(self, points: Points, run: Runs, length: Array | int, detector: CycleDetector | None = None) -> None:
        """Advances each point by a BLA run of `length` steps, along with its derivatives and statistics."""
        before = points["delta"]
        of_z = (run.of_z[0] + run.of_square[0] * before,) if run.of_square else run.of_z
        for name, of_pixel in (("delta", points.get("offset")), *self._carried_by(points).items()):
            points[name] = apply_map(of_z, points[name]) + (0 if of_pixel is None else apply_map(run.of_c, of_pixel))
        points["at"] += length
        points["steps"] += length
        if self.may_glitch:
            drift = log_norm(run.of_c) + floatexp.log_size(points["offset"]) if run.of_c else -np.inf
            add_rounding(points, np.maximum(log_norm(of_z) + floatexp.log_size(before), drift))
        if detector:
            detector.skip(points, of_z)
        elif run.statistics:
            self._statistics.accumulate(points, run.statistics)

    def _build_period_run(self, singles: SingleSteps, degree: int) -> _PeriodRun | None:
        """Builds the skip over one period. Returns None if there is no usable period or the view is too wide."""
        (period,) = self._reference.ends
        if not 1 < period < min(self._view.count, LONG_ORBIT):
            return None
        run, radius = singles.merged_run(range(1, period))
        entry = floatexp.size_of_log(min(radius - 1, 0) / degree, self._is_floatexp)
        return _PeriodRun(run, period, entry) if singles.log_reach < radius - 1 else None

    def _skip_periods(self, active: ActiveSubset, period_run: _PeriodRun) -> None:
        """Advances points near a minibrot by whole periods, each of which takes one step and one skip."""
        first, last = (self._reference.z.take([at]) for at in (0, period_run.period))
        while len(active):
            self._stop.check()
            z = last + active.points["delta"]
            able = (floatexp.size(z) < period_run.entry) & (self._skippable_steps(active.points) >= period_run.period)
            z = z[active.keep(able & ~self._is_inside(active.points))]
            if len(active):
                active.points |= {"delta": z, "at": np.zeros(len(active), np.int64)}
                self._advance_and_sample(active.points, first.take(active.points["at"]), z)
                self._apply_run(active.points, period_run.run, period_run.period - 1)

    def _is_inside(self, points: Points) -> Array:
        """Tells for each point whether its derivative has shrunk enough to show that it will never escape."""
        if not self._tests_inside:
            return np.zeros(1, bool)
        return floatexp.size(points[_CONTRACTION]) < floatexp.size_of_log(-_INSIDE_BITS, self._is_floatexp)

    def _record(self, points: Points, chosen: Array, z: Numbers, escaped: Array, found: dict[str, Array]) -> None:
        """Copies the final state of the `chosen` points into `found`, with derivatives clamped to LARGEST_SLOPE."""
        index = points["index"][chosen]
        found["escaped"][index], found["z"][index] = escaped[chosen], floatexp.to_float64(z[chosen])
        for name in found.keys() - {"escaped", "z", *self._view.axes}:
            found[name][index] = points[name][chosen]
        for name in self._view.axes:
            parts = np.nan_to_num(floatexp.to_float64(points[name][chosen]).view(np.float64), nan=LARGEST_SLOPE)
            found[name][index] = parts.clip(-LARGEST_SLOPE, LARGEST_SLOPE).view(complex)
