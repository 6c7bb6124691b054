"""Computes noise that changes slowly from pixel to pixel on a coarser grid, and interpolates it.

The grids are fixed to the image, so the tiling never changes a pixel.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...backends.arrays import Array, Program
from ...graph import Function, Node, Op, Real, Type, in_order, maths, traced
from ...graph.maths import maximum
from ...graph.nodes import downstream, substitute
from .job import Job

_STRIDES = (16, 8, 4, 3, 2)  # the grid spacings to choose from, in pixels
_SAMPLES_PER_CELL = 3.5  # the samples per noise cell of the finest octave, where its cells are densest
_OVERSAMPLING_PER_OCTAVE = 1.25  # Each earlier octave is stronger, and needs this many times as many samples per cell.
_COARSE_ENOUGH = 4  # At this stride, all the earlier octaves together cost little.
_PROBES = 24  # the points along each side of the image at which a noise's frequency is measured
_SMOOTH_OPS = {
    *(Op.INPUT, Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.SCALE, Op.STRETCH, Op.DOT),
    *(Op.JOIN, Op.PART, Op.SIN, Op.COS, Op.EXP, Op.NOISE),
}


def has_noise(function: Function) -> bool:
    return any(node.op is Op.NOISE for node in in_order(function.outputs))


class SlowNoises:
    """The noises of a function that can be interpolated from coarse grids.

    `rest` is the function with those noises replaced by inputs, and `at` returns the values for those inputs.
    """

    def __init__(self, job: Job, function: Function, uniform: Mapping[str, Any]) -> None:
        self._job, self._uniform = job, uniform
        ordered = in_order(function.outputs)
        varying = downstream([node for node in function.inputs if node.attr not in uniform], ordered)
        creases = (
            node for node in varying if node.op not in _SMOOTH_OPS or (node.op is Op.INPUT and node.attr != "uv")
        )
        rough = downstream(creases, ordered)
        noises = [node for node in ordered if node.op is Op.NOISE and node in varying - rough]
        self._strides: dict[Node, int] = {}
        split: dict[Node, Node] = {}
        for noise in noises:
            split[noise] = self._split_octaves(substitute([noise], split)[0], self._cells_per_pixel(noise))
        function = Function.of("", dict(zip(function.output_names, substitute(function.outputs, split), strict=True)))
        self._names = {node: f"noise {index}" for index, node in enumerate(self._strides)}
        self.rest = self._with_noise_inputs(dict(zip(function.output_names, function.outputs, strict=True)), 0)
        self._exact = self._program(Function.of("", {name: node for node, name in self._names.items()}))
        self._coarse = {
            stride: self._with_noise_inputs(
                {self._names[node]: node for node, own in self._strides.items() if own == stride}, stride
            )
            for stride in set(self._strides.values())
        }
        self._programs = {stride: self._program(each) for stride, each in self._coarse.items()}

    def _program(self, function: Function) -> Program:
        varying = [node for node in function.inputs if node.attr not in self._uniform]
        return Program(function, varying, is_single=self._job.is_single)

    def _with_noise_inputs(self, outputs: Mapping[str, Node], stride: int) -> Function:
        """Returns a function for `outputs` that takes the noises coarser than `stride` as inputs."""
        coarser = {
            node: Node(Op.INPUT, Type.REAL, attr=name)
            for node, name in self._names.items()
            if self._strides[node] > stride
        }
        return Function.of("", dict(zip(outputs, substitute(outputs.values(), coarser), strict=True)))

    def _split_octaves(self, noise: Node, cells_per_pixel: float) -> Node:
        """Rewrites a noise with its finest octaves apart from the rest, which can then use a coarser grid.

        `cells_per_pixel` is the most cells of its first octave that one pixel spans. The stride of each partial sum
        that can be interpolated is recorded in `_strides`.
        """
        detail, (place, roughness, *w) = noise.attr, map(traced, noise.args)
        strides = [
            _stride_for(cells_per_pixel * 2**octave * _OVERSAMPLING_PER_OCTAVE ** (detail - octave))
            for octave in range(detail + 1)
        ]
        broad = next((octave for octave in reversed(range(detail + 1)) if strides[octave] >= _COARSE_ENOUGH), detail)
        weights = [Real.of(1), *(maximum(roughness, 0) ** octave for octave in range(1, detail + 1))]
        total = Real.of(0)
        for octave in range(broad, detail + 1):
            if octave == broad:
                total = maths.noise(place, broad, roughness, *w) * sum(weights[: broad + 1])
            else:
                finer = [each * 2**octave for each in (place, *w)]
                total += maths.noise(finer[0], 0, roughness, *finer[1:]) * weights[octave]
            if strides[octave] and strides[octave + 1 :][:1] != [strides[octave]]:
                self._strides[total.node] = strides[octave]
        return (total / sum(weights)).node

    def _cells_per_pixel(self, noise: Node) -> float:
        """Estimates the most cells of the noise's first octave that one pixel spans, anywhere in the image."""
        job, spread = self._job, (np.arange(_PROBES) + 0.5) / _PROBES
        columns, rows = spread * job.size[0], spread[:, None] * job.size[1]
        function = Function.of("", {str(index): each for index, each in enumerate(noise.args[::2])})
        program = Program(function, [node for node in function.inputs if node.attr == "uv"])

        def noise_coordinates(across: int, down: int) -> Array:
            """Returns where the noise is sampled, one row for each axis, at the probes shifted by this many pixels."""
            found = program.evaluate({**self._uniform, "uv": job.u(columns + across) + 1j * job.v(rows + down)})
            return np.vstack([np.atleast_2d(each) + np.zeros(_PROBES**2) for each in found.values()])

        here, beside = noise_coordinates(0, 0), (noise_coordinates(1, 0), noise_coordinates(0, 1))
        return max(np.linalg.norm(each - here, axis=0).max() for each in beside)

    def at(self, u: Array, v: Array) -> dict[str, Array]:
        """Returns the noise inputs of `rest` at these points.

        A two-dimensional v is a column, which forms a grid with u. Scattered points get the exact noise.
        """
        if not self._names or v.ndim == 1:
            return self._exact.evaluate({**self._uniform, "uv": u + 1j * v})
        job = self._job
        return self._on_grid(self.rest, job.column(u).round(4), job.row(v[:, 0]).round(4))

    def _on_grid(self, reader: Function, columns: Array, rows: Array) -> dict[str, Array]:
        """Returns the noises that `reader` takes as inputs, interpolated to these columns and rows."""
        wanted, found = {node.attr for node in reader.inputs}, {}
        for stride, function in self._coarse.items():
            if names := wanted.intersection(function.output_names):
                (own_columns, across), (own_rows, down) = _cubic_taps(columns / stride), _cubic_taps(rows / stride)
                own_columns, own_rows = own_columns * stride, own_rows * stride
                given = self._on_grid(function, own_columns, own_rows)
                given["uv"] = self._job.u(own_columns) + 1j * self._job.v(own_rows)[:, None]
                coarse = self._programs[stride].evaluate({**self._uniform, **given})
                for name in names:
                    lines = _interpolated(coarse[name].reshape(len(own_rows), -1).T.copy(), across)
                    found[name] = _interpolated(lines.T.copy(), down)
        return found


def _stride_for(cells_per_pixel: float) -> int:
    """Returns the widest grid spacing that resolves a noise, or 0 if it needs every pixel."""
    return next((stride for stride in _STRIDES if stride * cells_per_pixel * _SAMPLES_PER_CELL <= 1), 0)


Taps = tuple[Array, Array]  # the first of each place's four knots, and their weights


def _cubic_taps(places: Array) -> tuple[Array, Taps]:
    """Returns the integer knots that cubic Lagrange interpolation needs for these places, and each place's taps."""
    below = np.floor(places)
    t = places - below
    weights = np.stack(
        [-t * (t - 1) * (t - 2) / 3, (t + 1) * (t - 1) * (t - 2), -(t + 1) * t * (t - 2), (t + 1) * t * (t - 1) / 3]
    )
    return np.arange(below.min() - 1, below.max() + 3), (
        (below - below.min()).astype(np.intp),
        (weights / 2).astype(np.float32)[..., None],
    )


def _interpolated(knots: Array, taps: Taps) -> Array:
    """Interpolates the knots' values along the first axis."""
    first, weights = taps
    total = knots.take(first, 0) * weights[0]
    for offset in range(1, 4):
        term = knots.take(first + offset, 0)
        term *= weights[offset]
        total += term
    return total
