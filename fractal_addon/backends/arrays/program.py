"""A function as a flat list of numpy calls that reuse their buffers."""

import collections
import functools
import math
import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...graph import Function, Loop, Node, Op, Value, function_of, in_order
from .kernels import Array, as_array, kernel
from .loops import BlockedLoop
from .runs import runs
from .stopping import Stop

_CACHE_BYTES = 1_100_000


class _Instruction(NamedTuple):
    run: Callable[..., Any]
    arguments: tuple[int, ...]  # each of these numbers is a slot
    reused: int | None  # an argument that no one needs again, to write into
    result: int
    expired: tuple[int, ...]


class Program:
    """`function`, given a value per point for the `varying` inputs and one value for each other.

    With `donated` it may write into those inputs, and returns outputs that are as free to write into.
    Threads can share it.
    """

    def __init__(
        self,
        function: Function,
        varying: Collection[Node],
        stop: Stop | None = None,
        donated: Collection[Node] | None = None,
    ) -> None:
        self._function, self._stop = function, stop or Stop()
        self._order = in_order(function.inputs + function.outputs)
        self._slots = {node: slot for slot, node in enumerate(self._order)}
        self._start = [as_array(node.attr, node.type) if node.op is Op.CONSTANT else None for node in self._order]
        self._varying, self._writable = set(varying), set(donated or ())
        self._callees: dict[Node, Program] = {}
        self._last_reader = {arg: node for node in self._order for arg in node.args if arg not in function.outputs}
        self._instructions = [self._instruction(node) for node in self._order if node.args]
        self._outputs = [self._slots[node] for node in function.outputs]
        self._copied = [
            index
            for index, node in enumerate(function.outputs)
            if donated is not None and (node not in self._writable or node in function.outputs[:index])
        ]

    @classmethod
    def of(cls, outputs: Mapping[str, Value], varying: Collection[str] = ()) -> "Program":
        """`varying` names the inputs that differ from point to point."""
        function = function_of(outputs)
        return cls(function, [node for node in function.inputs if node.attr in varying])

    def evaluate(self, inputs: Mapping[str, Any]) -> dict[str, Array]:
        return next(self.evaluate_tiles([inputs]))

    def evaluate_tiles(self, tiles: Sequence[Mapping[str, Any]]) -> Iterator[dict[str, Array]]:
        """Each tile goes alone, to stay in the cache, except through a loop, where thinning tiles join up."""
        slots = [
            self._slots_for([as_array(tile[node.attr], node.type) for node in self._function.inputs]) for tile in tiles
        ]
        done = 0
        for position, (run, arguments, _, result, expired) in enumerate(self._instructions):
            if isinstance(run, BlockedLoop):
                with np.errstate(all="ignore"):  # escaped points run on to infinity
                    for values in slots:
                        self._run(self._instructions[done:position], values)
                    outcomes = run.over([[values[slot] for slot in arguments] for values in slots])
                for values, outcome in zip(slots, outcomes, strict=True):
                    values[result] = outcome
                    for slot in expired:
                        values[slot] = None
                done = position + 1
        for values in slots:
            with np.errstate(all="ignore"):
                self._run(self._instructions[done:], values)
            yield {name: values[slot] for name, slot in zip(self._function.output_names, self._outputs, strict=True)}
            values.clear()

    def __call__(self, *inputs: Array) -> list[Array]:
        values = self._slots_for(inputs)
        self._run(self._instructions, values)
        outputs = [values[slot] for slot in self._outputs]
        for index in self._copied:
            outputs[index] = np.broadcast_to(outputs[index], inputs[index].shape).copy()
        return outputs

    def repeated(self, inputs: Sequence[Array], times: int) -> list[Array]:
        """A step's state after it has been fed back `times` times."""
        state, rest = list(inputs[: len(self._outputs)]), inputs[len(self._outputs) :]
        if not (self._is_in_place and state[0].size > 1):
            for _ in range(times):
                state = self(*state, *rest)
            return state
        size = state[0].shape[-1]
        pieces = min(math.ceil(sum(array.nbytes for array in inputs) / _CACHE_BYTES), size // 2)
        for piece in range(pieces):
            calls = self._bound(inputs, slice(size * piece // pieces, size * (piece + 1) // pieces))
            collections.deque(map(operator.call, calls * times), maxlen=0)
        return state

    def _bound(self, inputs: Sequence[Array], span: slice) -> list[Callable[[], Array]]:
        """Bound once, the calls leave the interpreter free nearly all the time, which lets threads scale."""
        values = self._slots_for([array[..., span] if array.shape[-1] > 1 else array for array in inputs])
        values = [value[0, ...] if np.shape(value) == (1,) else value for value in values]  # scalars dispatch faster
        calls: list[Callable[[], Array]] = []
        for run, arguments, reused, result, _ in self._instructions:
            assert reused is not None
            values[result] = values[reused]
            calls.append(functools.partial(run, *(values[slot] for slot in arguments), out=values[result]))
        return calls

    @functools.cached_property
    def _is_in_place(self) -> bool:
        """Whether each output ends up in the buffer of the input that it replaces, with no other needed."""
        homes = {slot: slot for slot in range(len(self._start))}
        for _, _, reused, result, _ in self._instructions:
            if reused is None:
                return False
            homes[result] = homes[reused]
        return [homes[slot] for slot in self._outputs] == list(range(len(self._outputs)))

    def _slots_for(self, inputs: Sequence[Array]) -> list[Any]:
        return [*inputs, *self._start[len(inputs) :]]

    @staticmethod
    def _run(instructions: list[_Instruction], values: list[Any]) -> None:
        for run, arguments, reused, result, expired in instructions:
            given = [values[slot] for slot in arguments]
            # In place on one element numpy rounds complex products differently, which would show the tiling.
            values[result] = (
                run(*given, out=values[reused]) if reused is not None and values[reused].size > 1 else run(*given)
            )
            for slot in expired:
                values[slot] = None

    def _instruction(self, node: Node) -> _Instruction:
        run, arguments = self._routine(node)
        expired = [arg for arg in dict.fromkeys(node.args) if self._last_reader.get(arg) == node]
        spare = [self._slots[arg] for arg in expired if arg in self._writable and arg.type is node.type]
        reused = spare[0] if spare and isinstance(run, np.ufunc) else None
        if self._varies(node):
            self._varying.add(node)
        if node.op in (Op.PART, Op.CALL, Op.LOOP, Op.RESULT):  # these may be views of their arguments
            self._writable.difference_update(node.args)
        elif node in self._varying:
            self._writable.add(node)
        slot = self._slots.__getitem__
        return _Instruction(run, tuple(map(slot, arguments)), reused, slot(node), tuple(map(slot, expired)))

    def _varies(self, node: Node) -> bool:
        callee = self._callees.get(node.args[0])
        if callee:
            return callee._function.outputs[node.attr] in callee._varying
        return not self._varying.isdisjoint(node.args)

    def _routine(self, node: Node) -> tuple[Callable[..., Any], tuple[Node, ...]]:
        match node.op:
            case Op.RESULT:
                return operator.itemgetter(node.attr), node.args
            case Op.CALL:
                return self._call(node), node.args
            case Op.LOOP:
                return self._loop(node), node.args
        return kernel(node)

    def _varying_inputs(self, function: Function, arguments: Sequence[Node]) -> set[Node]:
        return {inner for inner, outer in zip(function.inputs, arguments, strict=True) if outer in self._varying}

    def _call(self, node: Node) -> Callable[..., list[Array]]:
        callee = self._callees[node] = Program(node.attr, self._varying_inputs(node.attr, node.args), self._stop)
        return callee._once_per_run if node.attr.per_cell else callee

    def _once_per_run(self, *inputs: Array) -> list[Array]:
        """Computes only where the arguments differ from those of the point before."""
        first, lengths = runs(inputs)
        results = self(*(array[..., first] if array.shape[-1] > 1 else array for array in inputs))
        return [
            np.repeat(result, lengths, -1) if node in self._varying else result
            for node, result in zip(self._function.outputs, results, strict=True)
        ]

    def _loop(self, node: Node) -> BlockedLoop:
        loop: Loop = node.attr
        body = loop.body
        state = body.inputs[: loop.width]
        varying = self._varying_inputs(body, node.args[loop.FIRST_INPUT :]).union(state)
        step = Function(body.name, body.inputs, body.outputs[1:], body.output_names[1:])
        within = Function(body.name, body.inputs, body.outputs[:1], body.output_names[:1])
        wanted = {reader.attr for reader in self._order if reader.args == (node,)}
        return BlockedLoop(
            step=Program(step, varying, self._stop, donated=()),
            steps_in_place=Program(step, varying, self._stop, donated=state).repeated,
            within=Program(within, varying, self._stop),
            bound=Program(Function(body.name, body.inputs, body.outputs[0].args, ("z", "limit")), varying),
            growth=loop.growth,
            width=loop.width,
            varying=[inner in varying for inner in body.inputs[loop.width :]],
            deciding=loop.deciding,
            keep_trapped=not wanted.isdisjoint(loop.last_state),
            keep_escaped=not wanted.isdisjoint([*loop.last_state, *loop.escape_state]),
            stop=self._stop,
        )
