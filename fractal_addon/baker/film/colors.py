"""The colouring of an exponential map, split into a part that is computed once and a part that each frame computes."""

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
from .subjects import depends_on_viewpoint

_MOST_SINGLE_STEPS = 2**15  # Up to this count, float32 holds enough of a smooth count's fraction.
_SINGLES: dict[str, Any] = {"f": np.float32, "c": np.complex64, "b": bool}


def _colors_of(job: Job) -> Function:
    """Returns the job's colouring as a graph that takes finished orbits and the colour range as inputs."""
    recipe, finishing = job.picture.recipe, job.picture.finishing
    return function_of(
        Picture(recipe, job.picture.map, deep=[0], ranged=[0], finishing=finishing, epsilon=FLOAT64_EPSILON).outputs
    )


class ColorInvariants:
    """The part of the colouring that is the same in every frame, and so is computed once for each orbit.

    `frame` is any frame of the zoom. `inputs` maps each invariant node to the input that replaces it in FilmColoring.
    """

    def __init__(self, frame: Job) -> None:
        function, shared = _colors_of(frame), {*frame.inputs, *LIVE_RANGE, "uv"}
        changing = [node for node in function.inputs if node.attr in shared or depends_on_viewpoint(node.attr)]
        per_orbit = {f"settled {index}": node for index, node in enumerate(invariants(function.outputs, changing))}
        self.inputs = {node: Node(Op.INPUT, node.type, attr=name) for name, node in per_orbit.items()}
        function = Function.of("", per_orbit)
        self._program = Program(function, function.inputs)

    def __call__(self, orbits: Orbits) -> Orbits:
        """Returns the invariant values, with the step counts and the values that depend on the viewpoint."""
        kept = {name: values for name, values in orbits.items() if depends_on_viewpoint(name) or name == "steps"}
        shape = orbits["steps"].shape  # An invariant may also be the same for every orbit, and so come as one value.
        return kept | {name: np.broadcast_to(values, shape) for name, values in self._program.evaluate(orbits).items()}


def compact(values: Array, least_steps: float) -> Array:
    """Converts values to single precision, unless even the lowest count is too high for float32."""
    return values if least_steps > _MOST_SINGLE_STEPS else values.astype(_SINGLES[values.dtype.kind])


class FilmColoring:
    """The part of the colouring that one frame computes, from the values that ColorInvariants stored."""

    def __init__(self, job: Job, stored: ColorInvariants, color_range: Range) -> None:
        whole = _colors_of(job)
        rest = Function.of("", dict(zip(whole.output_names, substitute(whole.outputs, stored.inputs), strict=True)))
        self._inputs = {**job.inputs, **color_range, "aspect": 1}
        varying = [node for node in rest.inputs if node.attr not in self._inputs]
        self.reads = {node.attr for node in varying}
        self._program = Program(rest, varying, is_single=color_range["least_count"] <= _MOST_SINGLE_STEPS)

    def __call__(self, per_orbit: Orbits, count: int) -> Array:
        """Returns the colours of `count` points, indexed by channel and then by point."""
        return np.ascontiguousarray(channels_of(self._program.evaluate(self._inputs | per_orbit), count), np.float32)
