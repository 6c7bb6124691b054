"""Compiles a loop's step to numpy calls that are bound to their buffers, so that threads seldom wait for the GIL.

That list of calls is a "tape". A "record" is a loop variable that escape does not depend on, such as a derivative.
"""

import collections
import functools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...graph import Function, Node, Op, Type, in_order
from .kernels import Array, as_array, kernel, norm

Call = Callable[[], Any]

_STEPS_BETWEEN_CLAMPS = 8  # too few steps for a derivative to grow from its clamp to float32's maximum
_HIGHEST_SINGLE_CLAMP = 1e19
_FORGOTTEN = 0.003  # the weight below which a sample of a decaying sum may be left out


class _TapeOperand(NamedTuple):
    """An operand or result of a tape instruction: a slot, and a view of it such as its real part.

    The slots are the step's inputs, then its outputs, then constants and temporary buffers.
    """

    slot: int
    view: Callable[[Array], Array] = np.asarray


class _TapeInstruction(NamedTuple):
    """One call of a tape, before it is bound to buffers."""

    run: Callable[..., Any]
    arguments: list[_TapeOperand]
    result: _TapeOperand


class Tape:
    """A loop's step as a fixed list of calls, with a buffer allocated to each value as in register allocation.

    `step` takes the state and then the outer values, and returns the next state. With `may_stray`, derivatives
    and sums are kept in float32 even if the orbit is in float64, derivatives are clamped only every few steps, and a
    decaying sum leaves out the early samples that it would have forgotten.
    """

    def __init__(self, step: Function, controlling: Sequence[int], is_single: bool, may_stray: bool) -> None:
        records = {index: node for index, node in enumerate(step.outputs) if may_stray and index not in controlling}
        single_records = {index: node for index, node in records.items() if _fits_float32(node)}
        self._clamps = {index: node.args[1].attr for index, node in single_records.items() if node.op is Op.LIMIT}
        outputs = [node.args[0] if index in self._clamps else node for index, node in enumerate(step.outputs)]
        exact = [index for index in range(len(outputs)) if index not in single_records and not is_single]
        self._doubles = {*in_order(outputs[index] for index in exact), *(step.inputs[index] for index in exact)}
        self._inputs, self._first_extra = step.inputs, len(step.inputs) + len(outputs)
        self._extras: list[Array] = []  # constants, and an empty array of the right dtype for each temporary buffer
        self._free: list[int] = []
        self._instructions: list[_TapeInstruction] = []
        self._compile(outputs)
        decays = {index: _decay_of(step, index) for index in records}
        self._decays = [step.inputs.index(each) for each in decays.values() if each]
        kept = tuple(step.inputs[index] if decays.get(index) else node for index, node in enumerate(step.outputs))
        self._early = Tape(replace(step, outputs=kept), controlling, is_single, may_stray) if self._decays else None

    @staticmethod
    def supports(step: Function) -> bool:
        """Tells whether a tape can run this step, which must have no calls, loops or vectors."""
        return not any(node.op in (Op.CALL, Op.LOOP) or node.type is Type.VECTOR for node in in_order(step.outputs))

    def stepped(self, state: list[Array], outer: list[Array], lengths: Array, check: Call) -> list[Array]:
        """Returns the state after each point has taken its own number of steps, given by `lengths`.

        `lengths` must be sorted longest first, so the unfinished points are always a prefix of the arrays. `check` is
        called every few steps, and may raise to cancel.
        """
        decays = [(state + outer)[index] for index in self._decays]
        if self._early and all(each.size == 1 and 0 < each[0] < 1 for each in decays):
            remembered = math.ceil(math.log(_FORGOTTEN, max(decays)[0]))
            if count := np.count_nonzero(lengths > remembered):
                first, others = ([array[:count] for array in each] for each in (state, outer))
                ahead = self._early.stepped(first, others, lengths[:count] - remembered, check)
                state = [
                    np.concatenate([new, np.broadcast_to(old, len(lengths))[count:]])
                    for new, old in zip(ahead, state, strict=True)
                ]
                lengths = np.minimum(lengths, remembered)
        size, width = len(lengths), len(state)
        given = [self._array_for(node, array) for node, array in zip(self._inputs, state + outer, strict=True)]
        sides = [[np.broadcast_to(array, size).copy() for array in given[:width]] for _ in range(2)]
        extras = [each if each.size else np.empty(size, each.dtype) for each in self._extras]
        finished = [np.empty_like(array) for array in sides[0]]
        ends, done, bound = [*(np.flatnonzero(lengths[1:] != lengths[:-1]) + 1).tolist(), size], 0, size * 2
        for start, end in zip([0, *ends][-2::-1], ends[::-1], strict=True):
            if end < bound * 7 // 8 or not done:  # Between rebindings, a few finished points are stepped needlessly.
                slots = [[*sides[side], *given[width:], *sides[1 - side], *extras] for side in (0, 1)]
                bound, turns = end, [self._bind([array[:end] for array in each]) for each in slots]
            for step in range(done, done := int(lengths[start])):
                collections.deque(map(operator.call, turns[step % 2]), maxlen=0)
                if step % _STEPS_BETWEEN_CLAMPS == 0:
                    check()
                    self._clamp([array[:end] for array in sides[1 - step % 2]])
            for result, array in zip(finished, sides[done % 2], strict=True):
                result[start:end] = array[start:end]
        self._clamp(finished)
        return finished

    def _clamp(self, state: list[Array]) -> None:
        """Applies, in place, the clamps that were taken out of the step."""
        for index, bound in self._clamps.items():
            parts = _parts(state[index])
            parts.clip(-bound, bound, out=parts)

    def _bind(self, slots: list[Array]) -> list[Call]:
        """Binds each instruction to the arrays in `slots`."""
        calls: list[Call] = []
        for run, arguments, result in self._instructions:
            out, given = result.view(slots[result.slot]), [view(slots[slot]) for slot, view in arguments]
            if isinstance(run, np.ufunc):  # Scalars dispatch faster.
                calls.append(
                    functools.partial(run, *[each[0, ...] if each.size < out.size else each for each in given], out=out)
                )
            else:
                calls.append(functools.partial(_call_into, out, run, *given))
        return calls

    def _array_for(self, node: Node, value: Any) -> Array:
        """Converts a value to an array of the node's type and precision."""
        return as_array(value, node.type, node not in self._doubles)

    def _add_slot(self, array: Array) -> int:
        """Adds a constant or a temporary buffer, and returns its slot."""
        self._extras.append(array)
        return self._first_extra + len(self._extras) - 1

    def _allocate(self, like: Array) -> int:
        """Returns the slot of a free buffer of this dtype. The one freed last is preferred, as it is still cached."""
        for slot in reversed(self._free):
            if self._extras[slot - self._first_extra].dtype == like.dtype:
                self._free.remove(slot)
                return slot
        return self._add_slot(like[:0])

    def _compile(self, outputs: list[Node]) -> None:
        """Emits the instructions that compute `outputs`, and reuses each buffer after its last read."""
        order, emit = in_order(outputs), self._instructions.append
        last_reader = {arg: node for node in order for arg in node.args}
        places = {node: _TapeOperand(slot) for slot, node in enumerate(self._inputs)}
        places |= {
            node: _TapeOperand(self._add_slot(self._array_for(node, node.attr)))
            for node in order
            if node.op is Op.CONSTANT
        }
        output_places = [_TapeOperand(len(self._inputs) + index) for index in range(len(outputs))]
        narrowed: dict[Node, _TapeOperand] = {}
        temporaries: set[Node] = set()

        def read(arg: Node, reader: Node) -> _TapeOperand:
            """Returns the operand for `arg`, converted to float32 if `reader` computes in that."""
            if reader in self._doubles or arg not in self._doubles:
                return places[arg]
            if arg.op is Op.CONSTANT:
                return _TapeOperand(self._add_slot(as_array(arg.attr, arg.type, True)))
            if arg not in narrowed:
                narrowed[arg] = _TapeOperand(self._add_slot(as_array(0, arg.type, True)[:0]))
                emit(_TapeInstruction(np.asarray, [places[arg]], narrowed[arg]))
            return narrowed[arg]

        for node in (node for node in order if node.args):
            run, arguments = kernel(node, node not in self._doubles)
            given = [read(arg, node) for arg in arguments]
            if node.op is Op.PART:
                places[node] = _TapeOperand(given[0].slot, run)
                temporaries.difference_update(arguments)  # A view keeps its buffer in use.
                continue
            places[node] = (
                output_places[outputs.index(node)]
                if node in outputs
                else _TapeOperand(self._allocate(self._array_for(node, 0)))
            )
            temporaries.update({node} - set(outputs))
            if run is norm:
                squares = self._allocate(as_array(0, Type.COMPLEX, node not in self._doubles))
                emit(_TapeInstruction(np.square, [_TapeOperand(given[0].slot, _parts)], _TapeOperand(squares, _parts)))
                run, given = np.add, [_TapeOperand(squares, np.real), _TapeOperand(squares, np.imag)]
                self._free.append(squares)
            emit(_TapeInstruction(run, given, places[node]))
            self._free += (
                places[arg].slot for arg in dict.fromkeys(node.args) if arg in temporaries and last_reader[arg] == node
            )
        for node, output_place in zip(outputs, output_places, strict=True):
            if places[node] != output_place:
                emit(_TapeInstruction(np.asarray, [places[node]], output_place))


def _decay_of(step: Function, index: int) -> Node | None:
    """Returns the outer value that multiplies a sum at each step, if the sum decays so and nothing else reads it."""
    own, output, outer = step.inputs[index], step.outputs[index], step.inputs[len(step.outputs) :]
    readers = [node for node in in_order(step.outputs) if own in node.args]
    is_sum = output.op is Op.ADD and readers == [output.args[0]] and readers[0].op is Op.MULTIPLY
    return readers[0].args[0] if is_sum and readers[0].args[0] in outer else None


def _fits_float32(record: Node) -> bool:
    """Tells whether a record can be kept in float32.

    A sum can, and so can a tightly clamped derivative. One that may grow further, as near a pole, cannot.
    """
    return record.op is Op.ADD or (record.op is Op.LIMIT and record.args[1].attr < _HIGHEST_SINGLE_CLAMP)


def _parts(z: Array) -> Array:
    """Returns a view of a complex array as interleaved real and imaginary parts."""
    return z.view(z.real.dtype)


def _call_into(out: Array, run: Callable[..., Array], *arguments: Array) -> None:
    np.copyto(out, run(*arguments))
