"""Noise that changes slowly from pixel to pixel is computed on a coarser grid, and interpolated.

The grids are fixed to the image, so no tiling changes a pixel.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...backends.arrays import Array, Program
from ...graph import Function, Node, Op, Real, Type, in_order, maths, traced
from ...graph.maths import maximum
from ...graph.nodes import downstream, substitute
from .job import Job

_STRIDES = (16, 8, 4, 3, 2)  # pixels
_SAMPLES_PER_CELL = 3.5  # of the finest octave, where that is densest
_STRONGER = 1.25  # each octave before it is stronger, and needs this many times as many
_COARSE_ENOUGH = 4  # a stride at which all the earlier octaves cost little
_PROBES = 24  # along each side
_SMOOTH_OPS = {
    *(Op.INPUT, Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.SCALE, Op.STRETCH, Op.DOT),
    *(Op.JOIN, Op.PART, Op.SIN, Op.COS, Op.EXP, Op.NOISE),
}


def has_noise(function: Function) -> bool:
    return any(node.op is Op.NOISE for node in in_order(function.outputs))


class SlowNoises:
    """`rest` is the function with those noises as inputs, which `at` gives."""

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
        parted: dict[Node, Node] = {}
        for noise in noises:
            parted[noise] = self._in_parts(substitute([noise], parted)[0], self._cells_per_pixel(noise))
        function = Function.of("", dict(zip(function.output_names, substitute(function.outputs, parted), strict=True)))
        self._names = {node: f"noise {index}" for index, node in enumerate(self._strides)}
        self.rest = self._reading(dict(zip(function.output_names, function.outputs, strict=True)), 0)
        self._exact = self._program(Function.of("", {name: node for node, name in self._names.items()}))
        self._coarse = {
            stride: self._reading(
                {self._names[node]: node for node, own in self._strides.items() if own == stride}, stride
            )
            for stride in set(self._strides.values())
        }
        self._programs = {stride: self._program(each) for stride, each in self._coarse.items()}

    def _program(self, function: Function) -> Program:
        varying = [node for node in function.inputs if node.attr not in self._uniform]
        return Program(function, varying, is_single=self._job.is_single)

    def _reading(self, outputs: Mapping[str, Node], stride: int) -> Function:
        """With the noises that are coarser than this stride as inputs."""
        coarser = {
            node: Node(Op.INPUT, Type.REAL, attr=name)
            for node, name in self._names.items()
            if self._strides[node] > stride
        }
        return Function.of("", dict(zip(outputs, substitute(outputs.values(), coarser), strict=True)))

    def _in_parts(self, noise: Node, cells: float) -> Node:
        """The same noise, with its finest octaves apart from the rest, which can then be coarser."""
        detail, (place, roughness, *w) = noise.attr, map(traced, noise.args)
        strides = [_stride_for(cells * 2**octave * _STRONGER ** (detail - octave)) for octave in range(detail + 1)]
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
        """Of its first octave, where they are densest."""
        job, spread = self._job, (np.arange(_PROBES) + 0.5) / _PROBES
        columns, rows = spread * job.size[0], spread[:, None] * job.size[1]
        function = Function.of("", {str(index): each for index, each in enumerate(noise.args[::2])})
        program = Program(function, [node for node in function.inputs if node.attr == "uv"])

        def coordinates(across: int, down: int) -> Array:
            found = program.evaluate({**self._uniform, "uv": job.u(columns + across) + 1j * job.v(rows + down)})
            return np.vstack([np.atleast_2d(each) + np.zeros(_PROBES**2) for each in found.values()])

        here, beside = coordinates(0, 0), (coordinates(1, 0), coordinates(0, 1))
        return max(np.linalg.norm(each - here, axis=0).max() for each in beside)

    def at(self, u: Array, v: Array) -> dict[str, Array]:
        """A v of two dimensions is a column, which makes a grid with u. Scattered points get the exact noise."""
        if not self._names or v.ndim == 1:
            return self._exact.evaluate({**self._uniform, "uv": u + 1j * v})
        job = self._job
        return self._on_grid(self.rest, job.column(u).round(4), job.row(v[:, 0]).round(4))

    def _on_grid(self, reader: Function, columns: Array, rows: Array) -> dict[str, Array]:
        """The noises that `reader` has as inputs."""
        wanted, found = {node.attr for node in reader.inputs}, {}
        for stride, function in self._coarse.items():
            if names := wanted.intersection(function.output_names):
                (own_columns, across), (own_rows, down) = _cubic(columns / stride), _cubic(rows / stride)
                own_columns, own_rows = own_columns * stride, own_rows * stride
                given = self._on_grid(function, own_columns, own_rows)
                given["uv"] = self._job.u(own_columns) + 1j * self._job.v(own_rows)[:, None]
                coarse = self._programs[stride].evaluate({**self._uniform, **given})
                for name in names:
                    lines = _blended(coarse[name].reshape(len(own_rows), -1).T.copy(), across)
                    found[name] = _blended(lines.T.copy(), down)
        return found


def _stride_for(cells_per_pixel: float) -> int:
    """0 if it needs every pixel."""
    return next((stride for stride in _STRIDES if stride * cells_per_pixel * _SAMPLES_PER_CELL <= 1), 0)


Taps = tuple[Array, Array]  # for each place, the first of its four knots, and their weights


def _cubic(places: Array) -> tuple[Array, Taps]:
    """The whole numbers that Lagrange's cubic needs for these places, and how it weighs them."""
    below = np.floor(places)
    t = places - below
    weights = np.stack(
        [-t * (t - 1) * (t - 2) / 3, (t + 1) * (t - 1) * (t - 2), -(t + 1) * t * (t - 2), (t + 1) * t * (t - 1) / 3]
    )
    return np.arange(below.min() - 1, below.max() + 3), (
        (below - below.min()).astype(np.intp),
        (weights / 2).astype(np.float32)[..., None],
    )


def _blended(knots: Array, taps: Taps) -> Array:
    """Along the first axis."""
    first, weights = taps
    total = knots.take(first, 0) * weights[0]
    for offset in range(1, 4):
        term = knots.take(first + offset, 0)
        term *= weights[offset]
        total += term
    return total
