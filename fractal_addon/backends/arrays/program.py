"""A function as a flat list of numpy calls that reuse their buffers."""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...graph import Function, Loop, Node, Op, in_order
from .kernels import Array, as_array, kernel
from .loops import BlockedLoop
from .stopping import Stop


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

    def evaluate(self, inputs: Mapping[str, Any]) -> dict[str, Array]:
        with np.errstate(all="ignore"):  # escaped points run on to infinity
            results = self(*(as_array(inputs[node.attr], node.type) for node in self._function.inputs))
        return dict(zip(self._function.output_names, results, strict=True))

    def __call__(self, *inputs: Array) -> list[Array]:
        values: list[Any] = self._start.copy()
        values[: len(inputs)] = inputs
        for run, arguments, reused, result, expired in self._instructions:
            given = [values[slot] for slot in arguments]
            # In place on one element numpy rounds complex products differently, which would show the tiling.
            values[result] = run(*given, out=values[reused]) if reused is not None and values[reused].size > 1 else run(*given)
            for slot in expired:
                values[slot] = None
        outputs = [values[slot] for slot in self._outputs]
        for index in self._copied:
            outputs[index] = np.broadcast_to(outputs[index], inputs[index].shape).copy()
        return outputs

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
        count = max(array.shape[-1] for array in inputs)
        starts = np.zeros(count, np.bool_)
        starts[0] = True
        for array in inputs:
            if array.shape[-1] > 1:
                for row in array.reshape(-1, count):
                    starts[1:] |= row[1:] != row[:-1]
        first = np.flatnonzero(starts)
        lengths = np.diff(first, append=count)
        results = self(*(array[..., first] if array.shape[-1] > 1 else array for array in inputs))
        return [
            np.repeat(result, lengths, -1) if node in self._varying else result
            for node, result in zip(self._function.outputs, results, strict=True)
        ]

    def _loop(self, node: Node) -> BlockedLoop:
        loop: Loop = node.attr
        body = loop.body
        state = body.inputs[: loop.width]
        varying = self._varying_inputs(body, node.args[2:]).union(state)
        step = Function(body.name, body.inputs, body.outputs[1:], body.output_names[1:])
        within = Function(body.name, body.inputs, body.outputs[:1], body.output_names[:1])
        wanted = {reader.attr for reader in self._order if reader.args == (node,)}
        return BlockedLoop(
            step=Program(step, varying, self._stop, donated=()),
            step_in_place=Program(step, varying, self._stop, donated=state),
            within=Program(within, varying, self._stop),
            width=loop.width,
            keep_trapped=not wanted.isdisjoint(loop.last_state),
            keep_escaped=not wanted.isdisjoint([*loop.last_state, *loop.escape_state]),
            stop=self._stop,
        )
