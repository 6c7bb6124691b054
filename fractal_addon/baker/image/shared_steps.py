"""Lets the points of a small block take their first steps together, which in a zoomed view are most of their steps.

A ring of nodes round the block is iterated in their place. While z is nearly a polynomial over the block, the discrete
Fourier transform of the ring is its Taylor series. Each point then starts from the series, at the last step where that
held. A statistic is not analytic, so a node at the block's centre gives it a term in |x|² too.

Blocks are fixed in the picture, and each is computed alone, so the tiling never changes a pixel.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...backends.arrays import Array, Program, Stop
from ...graph import Value, function_of
from ...patterns.escape.orbits import Iteration
from ..deep.handover import compiled_rest
from ..deep.statistics import Statistics
from ..deep.view import DeepView, in_float64
from .probe import Orbits

_BLOCK = 16  # the side of a block, in pixels
_RING = 12  # the nodes round a block, and so the terms of its series
_RADIUS = math.sqrt(0.5)  # of the ring, in blocks
_ROOTS = np.exp(2j * np.pi * np.arange(_RING) / _RING)
_HARMONICS = _RING // 2 - 1  # the terms of a statistic's series
_ROUNDS = (32, 8, 2)  # Where the series fails within a round of steps, shorter rounds find how far it held.
_PLACE_TOLERANCE = 0.001 / (_BLOCK * _RADIUS)  # a thousandth of a pixel, in radii
_ROUNDING = 1e-13
# A sum may be off by the first of these, or a lasting one by the second for each step. A minimum may be off by a share.
_SUM_TOLERANCE, _TOLERANCE_PER_STEP, _MINIMUM_TOLERANCE = 0.04, 0.001, 0.01
_MOST_BLOCKS_KEPT = 50_000

Nodes = dict[str, Array]  # z, the pixel, the steps and the statistics, indexed by node and block; the centre is last


class SharedSteps:
    """Computes a view's orbits for its colours, in float64. `pixel` is a pixel's width, in the units of its offsets.

    `statistics` must already be set to fade in, if they are to.
    """

    def __init__(self, view: DeepView, iteration: Iteration, pixel: float, statistics: Statistics, stop: Stop) -> None:
        self._view, self._statistics, self._stop, self._side = view, statistics, stop, pixel * _BLOCK
        self._center, self._span = in_float64(view.center), view.turned_span(0)
        self._rest, self._inputs = compiled_rest(iteration.resumed(has_exact_pixel=True), view, stop)
        self._start, self._step, self._is_inside = map(
            self._compiled, (view.start, view.step, iteration.is_known_inside)
        )
        slopes = {name: iteration.slopes[name] for name in view.axes}
        self._step_alone = Program.of({"z": view.step, **slopes}, ["z", "pixel", *slopes])
        self._blocks: dict[complex, Array] = {}  # by each block's corner: its steps, then the terms of each series

    def _compiled(self, value: Value) -> Callable[[Array, Array], Array]:
        """Compiles a function of z and the pixel, with little overhead in each call."""
        function = function_of({"value": value})
        program = Program(function, [node for node in function.inputs if node.attr in ("z", "pixel")])
        fixed = {name: np.atleast_1d(each) for name, each in self._inputs.items()}
        return lambda z, pixel: program(*((fixed | {"z": z, "pixel": pixel})[node.attr] for node in function.inputs))[0]

    def over(self, tiles: list[Array]) -> list[Orbits]:
        """Returns "steps", "escaped" and the state at escape, for each tile's array of offsets."""
        corners, owners, places = zip(*map(self._located, tiles), strict=True)
        with np.errstate(all="ignore"):
            terms = self._terms_of(corners)
        starts = [*map(self._first_state, terms, owners, places, tiles)]
        for start in starts:
            self._finish_fade(start)
        found = [*self._rest.evaluate_tiles(self._inputs | each for each in starts)]
        for orbits, start in zip(found, starts, strict=True):
            orbits["steps"] = orbits["steps"] + start["steps"]
            late = np.flatnonzero(orbits["steps"] > self._view.count)
            for values in orbits.values():
                values[late] = 0
            orbits["steps"][late] = self._view.count
            orbits["steps"] -= self._statistics.lost_steps
        return found

    def _finish_fade(self, state: Orbits) -> None:
        """Steps the points whose block failed before the statistics had faded in, since the loop knows of no fade."""
        statistics = self._statistics
        early = np.flatnonzero(~statistics.is_faded_in(state["steps"]))
        points = {name: values[early] for name, values in state.items()}
        while early.size:
            self._stop.check()
            points |= self._step_alone.evaluate(self._inputs | points) | {
                "steps": points["steps"] + 1,
                "z_before": points["z"],
            }
            statistics.accumulate(points, statistics.samples(points["z"], points["pixel"]))
            is_done = statistics.is_faded_in(points["steps"]) | (abs(points["z"]) > self._view.escape_radius)
            if is_done.any():
                for name, values in state.items():
                    values[early[is_done]] = points[name][is_done]
                early, points = early[~is_done], {name: values[~is_done] for name, values in points.items()}

    def _located(self, offsets: Array) -> tuple[Array, Array, Array]:
        """Returns the corners of the blocks that hold these points, each point's block, and its place there."""
        scaled = np.ascontiguousarray(offsets).view(float) * (1 / self._side)
        cells = np.floor(scaled)
        places = ((scaled - cells).astype(np.float32) - 0.5) * (1 / _RADIUS)
        x, y = cells[::2].astype(np.intp), cells[1::2].astype(np.intp)
        left, bottom = x.min(), y.min()
        height = y.max() - bottom + 1
        cell = x * height + y - (left * height + bottom)
        is_used = np.zeros(cell.max() + 1, bool)
        is_used[cell] = True
        columns, rows = np.divmod(np.flatnonzero(is_used), height)
        return columns + left + 1j * (rows + bottom), (is_used.cumsum() - 1).take(cell), places.view(np.complex64)

    def _terms_of(self, corners: Sequence[Array]) -> list[Array]:
        """Returns the terms for each tile's blocks, indexed by term and block. Blocks that are new are computed."""
        known, wanted = self._blocks, [each.tolist() for each in corners]
        if missing := list({corner for each in wanted for corner in each if corner not in known}):
            known.update(
                zip(missing, self._series(self._advanced(self._first_nodes(np.array(missing)))).T, strict=True)
            )
        if len(known) > _MOST_BLOCKS_KEPT:
            self._blocks = {}  # Another thread may still be reading the old one.
        return [np.array([known[corner] for corner in each]).T.copy() for each in wanted]

    def _first_nodes(self, corners: Array) -> Nodes:
        offsets = (corners + (0.5 + 0.5j) + np.append(_ROOTS, 0)[:, None] * _RADIUS) * self._side
        pixel = (self._center + offsets * self._span).ravel()
        z = self._start(pixel, pixel) + np.zeros_like(pixel)
        nodes = {"z": z, "pixel": pixel, "steps": np.zeros(len(z)), **self._statistics.first(z, pixel)}
        return {name: values.reshape(offsets.shape) for name, values in nodes.items()}

    def _advanced(self, nodes: Nodes) -> Nodes:
        """Steps each block for as long as its series holds. One that never escapes gets more steps than the limit."""
        is_inside = self._is_inside(nodes["z"].ravel(), nodes["pixel"].ravel()) | np.zeros(nodes["z"].size, bool)
        is_going: Any = ~is_inside.reshape(nodes["z"].shape).any(0)  # The loop itself skips those points at no cost.
        for length in _ROUNDS:
            blocks = np.flatnonzero(is_going)
            now = {name: values[:, blocks] for name, values in nodes.items()}
            anchor, rounds = now["z"], 0
            while blocks.size:
                self._stop.check()
                ahead, rounds = self._stepped(now, length), rounds + 1
                is_bounded = (abs(ahead["z"]) < self._view.escape_radius).all(0)
                is_trapped = is_bounded & ((ahead["z"] == anchor).all(0) | (ahead["steps"][0] >= self._view.count))
                goes_on = is_bounded & ~is_trapped & self._holds(ahead)
                anchor = ahead["z"] if rounds & (rounds - 1) == 0 else anchor
                if not goes_on.all():
                    for name, values in nodes.items():
                        values[:, blocks[~goes_on]] = now[name][:, ~goes_on]
                    nodes["steps"][:, blocks[is_trapped]], is_going[blocks[is_trapped]] = self._view.count + 1, False
                    ahead = {name: values.compress(goes_on, 1) for name, values in ahead.items()}
                    blocks, anchor = blocks[goes_on], anchor[:, goes_on]
                now = ahead
        return nodes

    def _stepped(self, nodes: Nodes, length: int) -> Nodes:
        points, statistics = {name: values.ravel() for name, values in nodes.items()}, self._statistics
        for _ in range(length):
            points["z"] = self._step(points["z"], points["pixel"])
            if statistics.kinds:
                points["steps"] = points["steps"] + 1
                statistics.accumulate(points, statistics.samples(points["z"], points["pixel"]))
        return {name: values.reshape(_RING + 1, -1) for name, values in points.items()} | {
            "steps": nodes["steps"] + length
        }

    def _holds(self, nodes: Nodes) -> Array:
        """Tells for each block whether the last terms of its series are small enough to be its error."""
        z = nodes["z"]
        error = abs(_term(z, -1)) + abs(_term(z, 0) - z[-1])
        holds = error <= abs(_term(z, 1)) * _PLACE_TOLERANCE + _ROUNDING
        for name, kind in self._statistics.kinds.items():
            values, counted = nodes[name], nodes["steps"][0] - self._statistics.lost_steps
            error = abs(_term(values, 0) - values[-1]) + abs(_term(values, _HARMONICS)) * 4
            of_sum = np.maximum(counted * (kind.memory is None) * _TOLERANCE_PER_STEP, _SUM_TOLERANCE)
            holds &= error <= (of_sum if kind.is_sum else values[-1] * _MINIMUM_TOLERANCE)
        return holds

    def _series(self, nodes: Nodes) -> Array:
        """Returns each block's steps, the terms of z, and for each statistic its bulge at the centre and its terms."""
        terms = [nodes["steps"][0], *(_term(nodes["z"], power) for power in range(_RING))]
        # A block that never escapes gets a z beyond the escape radius, so that the loop spends no steps on it.
        terms[1] = np.where(terms[0] > self._view.count, self._view.escape_radius * 2, terms[1])
        for values in (nodes[name] for name in self._statistics.kinds):
            terms += [
                values[-1] - _term(values, 0),
                *(_term(values, power) * (2 if power else 1) for power in range(_HARMONICS)),
            ]
        return np.array(terms)

    def _first_state(self, terms: Array, owners: Array, places: Array, offsets: Array) -> dict[str, Any]:
        """Returns the state from which each point goes on alone, and the steps that it has taken."""

        def gathered(values: Array) -> Array:
            return values.take(owners, None, None, "clip")

        def polynomial(rows: Array) -> Array:
            """Evaluates by Horner's rule. The terms are differences within a block, so float32 is precise enough."""
            total = gathered(rows[-1].astype(np.complex64))
            for row in rows[-2::-1].astype(np.complex64):
                total = total * places
                total += gathered(row)
            return total

        z, others = terms[1 : _RING + 1], terms[_RING + 1 :].reshape(-1, _HARMONICS + 1, terms.shape[1])
        state = {"steps": gathered(terms[0].real), "pixel": offsets * self._span + self._center}
        state["z"] = gathered(z[0]) + polynomial(z[1:]) * places
        state |= {"z_before": state["z"].copy()} if self._view.keeps_z_before else {}
        for name in self._view.axes:
            state[name] = polynomial(z[1:] * (np.arange(1, _RING)[:, None] / (self._side * _RADIUS)))
        for name, (bulge, *rows) in zip(self._statistics.kinds, others, strict=True):
            state[name] = polynomial(np.array(rows)).real + gathered(bulge.real) * (1 - abs(places) ** 2)
        return state


def _term(values: Array, power: int) -> Array:
    """Returns one term of the ring's discrete Fourier transform. The order of the sum is fixed, unlike numpy's own."""
    return np.asarray(sum(values[:-1] * (_ROOTS[:, None] ** -power / _RING)))
