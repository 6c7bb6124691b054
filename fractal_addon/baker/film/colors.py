"""A strip's colours, in two parts: what each orbit settles once, and what is left for every frame."""

from typing import Any

import numpy as np

from ...backends.arrays import Array, Program
from ...graph import Function, Node, Op, function_of
from ...graph.nodes import invariants, substitute
from ...patterns.base import FLOAT64_EPSILON
from ...recipes.picture import Picture
from ..image.job import Job
from ..image.probe import LIVE_RANGE, Orbits, Range
from ..image.sampler import channels_of
from .subjects import is_seen_anew

_MOST_SINGLE_STEPS = 2**15  # up to which float32 holds enough of a count's fraction
_SINGLES: dict[str, Any] = {"f": np.float32, "c": np.complex64, "b": bool}


def _colors_of(job: Job) -> Function:
    recipe, finishing = job.picture.recipe, job.picture.finishing
    return function_of(
        Picture(recipe, job.picture.map, deep=[0], ranged=[0], finishing=finishing, epsilon=FLOAT64_EPSILON).outputs
    )


class Settling:
    """`frame` is any of the film's."""

    def __init__(self, frame: Job) -> None:
        function, shared = _colors_of(frame), {*frame.inputs, *LIVE_RANGE, "uv"}
        changing = [node for node in function.inputs if node.attr in shared or is_seen_anew(node.attr)]
        settled = {f"settled {index}": node for index, node in enumerate(invariants(function.outputs, changing))}
        self.inputs = {node: Node(Op.INPUT, node.type, attr=name) for name, node in settled.items()}
        function = Function.of("", settled)
        self._program = Program(function, function.inputs)

    def __call__(self, orbits: Orbits) -> Orbits:
        kept = {name: values for name, values in orbits.items() if is_seen_anew(name) or name == "steps"}
        return kept | self._program.evaluate(orbits)


def compact(values: Array, least_steps: float) -> Array:
    return values if least_steps > _MOST_SINGLE_STEPS else values.astype(_SINGLES[values.dtype.kind])


class FilmColoring:
    def __init__(self, job: Job, settling: Settling, color_range: Range) -> None:
        whole = _colors_of(job)
        rest = Function.of("", dict(zip(whole.output_names, substitute(whole.outputs, settling.inputs), strict=True)))
        self._inputs = {**job.inputs, **color_range, "aspect": 1}
        varying = [node for node in rest.inputs if node.attr not in self._inputs]
        self.reads = {node.attr for node in varying}
        self._program = Program(rest, varying, is_single=color_range["least_count"] <= _MOST_SINGLE_STEPS)

    def __call__(self, settled: Orbits, count: int) -> Array:
        """By channel and point."""
        return np.ascontiguousarray(channels_of(self._program.evaluate(self._inputs | settled), count), np.float32)
