"""A loop's step as numpy calls that are bound to their buffers, so that threads seldom wait for the interpreter."""

import collections
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...graph import Function, Node, Op, Type, in_order
from .kernels import Array, as_array, kernel, norm

Call = Callable[[], Any]

_STEPS_BETWEEN_LIMITS = 8  # too few for a slope to get from its limit to the end of float32
_HIGHEST_SINGLE_LIMIT = 1e19


class _Place(NamedTuple):
    """The slots are the step's inputs, then its outputs, then constants and spare buffers."""

    slot: int
    view: Callable[[Array], Array] = np.asarray


class _TapeInstruction(NamedTuple):
    run: Callable[..., Any]
    arguments: list[_Place]
    result: _Place


class Tape:
    """`step` takes the state, then the outer values. It gives the next state.

    If it `may_stray`, its slopes and sums are in float32 whatever the orbit is in, and slopes are limited less often.
    """

    def __init__(self, step: Function, controlling: Sequence[int], is_single: bool, may_stray: bool) -> None:
        records = {index: node for index, node in enumerate(step.outputs) if may_stray and index not in controlling}
        loose = {index: node for index, node in records.items() if _fits_float32(node)}
        self._limits = {index: node.args[1].attr for index, node in loose.items() if node.op is Op.LIMIT}
        outputs = [node.args[0] if index in self._limits else node for index, node in enumerate(step.outputs)]
        exact = [index for index in range(len(outputs)) if index not in loose and not is_single]
        self._doubles = {*in_order(outputs[index] for index in exact), *(step.inputs[index] for index in exact)}
        self._inputs, self._first_extra = step.inputs, len(step.inputs) + len(outputs)
        self._extras: list[Array] = []  # a constant, or an empty array of the type that a buffer has
        self._free: list[int] = []
        self._instructions: list[_TapeInstruction] = []
        self._write(outputs)

    @staticmethod
    def can_hold(step: Function) -> bool:
        return not any(node.op in (Op.CALL, Op.LOOP) or node.type is Type.VECTOR for node in in_order(step.outputs))

    def stepped(self, state: list[Array], outer: list[Array], lengths: Array, check: Call) -> list[Array]:
        """Each point so many times. The `lengths` never rise, so those that go on are always the first."""
        size, width = len(lengths), len(state)
        given = [self._as(node, array) for node, array in zip(self._inputs, state + outer, strict=True)]
        sides = [[np.broadcast_to(array, size).copy() for array in given[:width]] for _ in range(2)]
        extras = [each if each.size else np.empty(size, each.dtype) for each in self._extras]
        finished = [np.empty_like(array) for array in sides[0]]
        ends, done, bound = [*(np.flatnonzero(lengths[1:] != lengths[:-1]) + 1).tolist(), size], 0, size * 2
        for start, end in zip([0, *ends][-2::-1], ends[::-1], strict=True):
            if end < bound * 7 // 8 or not done:  # until then, a few finished points are stepped in vain
                slots = [[*sides[side], *given[width:], *sides[1 - side], *extras] for side in (0, 1)]
                bound, turns = end, [self._calls([array[:end] for array in each]) for each in slots]
            for step in range(done, done := int(lengths[start])):
                collections.deque(map(operator.call, turns[step % 2]), maxlen=0)
                if step % _STEPS_BETWEEN_LIMITS == 0:
                    check()
                    self._limit([array[:end] for array in sides[1 - step % 2]])
            for result, array in zip(finished, sides[done % 2], strict=True):
                result[start:end] = array[start:end]
        self._limit(finished)
        return finished

    def _limit(self, state: list[Array]) -> None:
        for index, bound in self._limits.items():
            parts = _parts(state[index])
            parts.clip(-bound, bound, out=parts)

    def _calls(self, slots: list[Array]) -> list[Call]:
        calls: list[Call] = []
        for run, arguments, result in self._instructions:
            out, given = result.view(slots[result.slot]), [view(slots[slot]) for slot, view in arguments]
            if isinstance(run, np.ufunc):  # scalars dispatch faster
                calls.append(
                    functools.partial(run, *[each[0, ...] if each.size < out.size else each for each in given], out=out)
                )
            else:
                calls.append(functools.partial(_into, out, run, *given))
        return calls

    def _as(self, node: Node, value: Any) -> Array:
        return as_array(value, node.type, node not in self._doubles)

    def _extra(self, array: Array) -> int:
        self._extras.append(array)
        return self._first_extra + len(self._extras) - 1

    def _buffer(self, like: Array) -> int:
        """The one that was freed last, as it is still in the cache."""
        for slot in reversed(self._free):
            if self._extras[slot - self._first_extra].dtype == like.dtype:
                self._free.remove(slot)
                return slot
        return self._extra(like[:0])

    def _write(self, outputs: list[Node]) -> None:
        order, emit = in_order(outputs), self._instructions.append
        last_reader = {arg: node for node in order for arg in node.args}
        places = {node: _Place(slot) for slot, node in enumerate(self._inputs)}
        places |= {node: _Place(self._extra(self._as(node, node.attr))) for node in order if node.op is Op.CONSTANT}
        homes = [_Place(len(self._inputs) + index) for index in range(len(outputs))]
        narrowed: dict[Node, _Place] = {}
        lent: set[Node] = set()

        def read(arg: Node, reader: Node) -> _Place:
            if reader in self._doubles or arg not in self._doubles:
                return places[arg]
            if arg.op is Op.CONSTANT:
                return _Place(self._extra(as_array(arg.attr, arg.type, True)))
            if arg not in narrowed:
                narrowed[arg] = _Place(self._extra(as_array(0, arg.type, True)[:0]))
                emit(_TapeInstruction(np.asarray, [places[arg]], narrowed[arg]))
            return narrowed[arg]

        for node in (node for node in order if node.args):
            run, arguments = kernel(node, node not in self._doubles)
            given = [read(arg, node) for arg in arguments]
            if node.op is Op.PART:
                places[node] = _Place(given[0].slot, run)
                lent.difference_update(arguments)  # a view keeps its buffer in use
                continue
            places[node] = homes[outputs.index(node)] if node in outputs else _Place(self._buffer(self._as(node, 0)))
            lent.update({node} - set(outputs))
            if run is norm:
                squares = self._buffer(as_array(0, Type.COMPLEX, node not in self._doubles))
                emit(_TapeInstruction(np.square, [_Place(given[0].slot, _parts)], _Place(squares, _parts)))
                run, given = np.add, [_Place(squares, np.real), _Place(squares, np.imag)]
                self._free.append(squares)
            emit(_TapeInstruction(run, given, places[node]))
            self._free += (
                places[arg].slot for arg in dict.fromkeys(node.args) if arg in lent and last_reader[arg] == node
            )
        for node, home in zip(outputs, homes, strict=True):
            if places[node] != home:
                emit(_TapeInstruction(np.asarray, [places[node]], home))


def _fits_float32(record: Node) -> bool:
    """A sum does. A slope that may grow further, as near a pole, does not."""
    return record.op is Op.ADD or (record.op is Op.LIMIT and record.args[1].attr < _HIGHEST_SINGLE_LIMIT)


def _parts(z: Array) -> Array:
    return z.view(z.real.dtype)


def _into(out: Array, run: Callable[..., Array], *arguments: Array) -> None:
    np.copyto(out, run(*arguments))
