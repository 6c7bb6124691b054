"""Repeats a loop's step: in a repeat zone on Blender 5, and in nested groups on earlier versions."""

import functools
from collections.abc import Sequence

from .plan import ZONE_INPUT, ZONE_OUTPUT, Feed, Link, NodePlan, TreeBuilder, TreePlan, group_inputs

_BRANCHING = 10  # One tree of thousands of nodes takes seconds to build, while nested trees are instant.


def repeat(wiring: TreeBuilder, step: TreePlan, count: Feed, inputs: Sequence[Feed], unrolled: int) -> list[Feed]:
    """Wires up a loop, and returns the number of steps taken followed by the last state.

    `inputs` are the first state and then the outer values. `unrolled` is the number of steps to unroll, or 0 for a
    zone.
    """
    carried, fixed = [0.0, *inputs[: len(step.outputs) - 1]], [*inputs[len(step.outputs) - 1 :], count]
    if unrolled:
        return _chain(wiring, step, unrolled, carried, fixed)
    start = wiring.add(NodePlan(ZONE_INPUT, tuple(enumerate([count, *carried])), zone_items=step.outputs))
    stepped = wiring.group(step, [*(Link(start, 1 + item) for item in range(len(carried))), *fixed])
    end = wiring.add(NodePlan(ZONE_OUTPUT, tuple(enumerate(stepped)), zone_input=start))
    return [Link(end, item) for item in range(len(carried))]


def _chain(wiring: TreeBuilder, step: TreePlan, length: int, carried: list[Feed], fixed: list[Feed]) -> list[Feed]:
    """Wires up `length` steps as a chain of at most `_BRANCHING` groups, and returns the values carried out of it."""
    block = 1
    while block * _BRANCHING < length:
        block *= _BRANCHING
    while length:
        taken = min(block, length)
        carried = wiring.group(_steps(step, taken), carried + fixed)
        length -= taken
    return carried


@functools.cache
def _steps(step: TreePlan, length: int) -> TreePlan:
    """Plans a group that takes `length` steps."""
    if length == 1:
        return step
    wiring, inputs, width = TreeBuilder(), group_inputs(len(step.inputs)), len(step.outputs)
    results = _chain(wiring, step, length, inputs[:width], inputs[width:])
    return wiring.finish(f"{length} steps", step.inputs, step.outputs, results)
