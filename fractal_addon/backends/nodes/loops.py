"""Repeating a step: in a zone on Blender 5, and in nested groups before it."""

import functools
from collections.abc import Sequence

from .plan import ZONE_INPUT, ZONE_OUTPUT, Feed, Link, NodePlan, TreeBuilder, TreePlan, group_inputs

_BRANCHING = 10  # one tree of thousands of nodes takes seconds to build; nested ones take none


def repeat(wiring: TreeBuilder, step: TreePlan, count: Feed, inputs: Sequence[Feed], unrolled: int) -> list[Feed]:
    """The steps taken and the last state. `inputs` are the first state, then the outer values."""
    carried, fixed = [0.0, *inputs[: len(step.outputs) - 1]], [*inputs[len(step.outputs) - 1 :], count]
    if unrolled:
        return _chain(wiring, step, unrolled, carried, fixed)
    start = wiring.add(NodePlan(ZONE_INPUT, tuple(enumerate([count, *carried])), zone_items=step.outputs))
    stepped = wiring.group(step, [*(Link(start, 1 + item) for item in range(len(carried))), *fixed])
    end = wiring.add(NodePlan(ZONE_OUTPUT, tuple(enumerate(stepped)), zone_input=start))
    return [Link(end, item) for item in range(len(carried))]


def _chain(wiring: TreeBuilder, step: TreePlan, length: int, carried: list[Feed], fixed: list[Feed]) -> list[Feed]:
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
    if length == 1:
        return step
    wiring, inputs, width = TreeBuilder(), group_inputs(len(step.inputs)), len(step.outputs)
    results = _chain(wiring, step, length, inputs[:width], inputs[width:])
    return wiring.finish(f"{length} steps", step.inputs, step.outputs, results)
