"""Compiles a graph function to a flat list of numpy calls that reuse their buffers."""

import functools
import itertools
import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...graph import Function, Loop, Node, Op, Value, function_of, in_order
from ...graph.nodes import downstream
from .kernels import Array, as_array, kernel
from .loops import BlockedLoop
from .replays import ReplayedLoop
from .runs import runs
from .step_programs import StepPrograms
from .stop_signal import Stop
from .tapes import Tape


class _Instruction(NamedTuple):
    """One call of a program. Each integer is a slot: an index into the program's list of values."""

    run: Callable[..., Any]
    arguments: tuple[int, ...]
    reused: int | None  # an argument that is not needed again, whose buffer takes the result
    result: int
    expired: tuple[int, ...]  # the slots to free after the call


class Program:
    """A graph function compiled for numpy. Threads can share one.

    It takes one value per point for the `varying` inputs, and a single value for each of the others. It may overwrite
    the `donated` inputs. With `is_step`, each output is a donated array or a new one, in the shape of the input that it
    replaces. With `is_single` it computes in float32, as shaders do. With `may_stray` its loops may compute
    derivatives and sums less precisely, for speed (see `Tape`).
    """

    def __init__(
        self,
        function: Function,
        varying: Collection[Node],
        stop: Stop | None = None,
        donated: Collection[Node] = (),
        is_step: bool = False,
        is_single: bool = False,
        may_stray: bool = False,
    ) -> None:
        self._function, self._stop = function, stop or Stop()
        self._is_single, self._may_stray = is_single, may_stray
        self._order = in_order(function.inputs + function.outputs)
        self._slots = {node: slot for slot, node in enumerate(self._order)}
        self._constants = [self._array(node.attr, node) if node.op is Op.CONSTANT else None for node in self._order]
        self._varying, self._writable = set(varying), set(donated)
        self._callees: dict[Node, Program] = {}
        self._last_reader = {arg: node for node in self._order for arg in node.args if arg not in function.outputs}
        self._instructions = [self._instruction(node) for node in self._order if node.args]
        self._outputs = [self._slots[node] for node in function.outputs]
        self._copied = [
            index
            for index, node in enumerate(function.outputs)
            if is_step and (node not in self._writable or node in function.outputs[:index])
        ]

    @classmethod
    def of(
        cls,
        outputs: Mapping[str, Value],
        varying: Collection[str] = (),
        stop: Stop | None = None,
        **settings: bool,
    ) -> "Program":
        """Compiles traced values. `varying` names the inputs that differ from point to point."""
        function = function_of(outputs)
        return cls(function, [node for node in function.inputs if node.attr in varying], stop, (), **settings)

    def _array(self, value: Any, node: Node) -> Array:
        return as_array(value, node.type, self._is_single)

    def _subprogram(self, function: Function, varying: Collection[Node], **settings: Any) -> "Program":
        """Compiles a called function or a part of a loop, with this program's precision and stop signal."""
        return Program(function, varying, self._stop, is_single=self._is_single, may_stray=self._may_stray, **settings)

    def evaluate(self, inputs: Mapping[str, Any]) -> dict[str, Array]:
        return next(self.evaluate_tiles([inputs]))

    def evaluate_tiles(self, tiles: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Array]]:
        """Yields the outputs for each tile's inputs.

        Tiles are computed one at a time, to stay in the CPU cache. In a loop they run together instead, which keeps the
        arrays long as points escape.
        """
        stream = self._initial_values(tiles)
        for is_loop, instructions in self._stages:
            stream = (self._run_loops if is_loop else self._run_each_tile)(instructions, stream)
        for values in stream:
            yield {name: values[slot] for name, slot in zip(self._function.output_names, self._outputs, strict=True)}
            values.clear()

    def _initial_values(self, tiles: Iterable[Mapping[str, Any]]) -> Iterator[list[Any]]:
        """Yields each tile's list of values, with the inputs and the uniform results filled in.

        The uniform results are computed once, from the first tile.
        """
        shared: list[Any] = []
        own = [(slot, node) for slot, node in enumerate(self._function.inputs) if node in self._varying]
        for tile in tiles:
            if not shared:
                shared = self._values_from([self._array(tile[node.attr], node) for node in self._function.inputs])
                with np.errstate(all="ignore"):
                    self._run(self._uniform_instructions, shared)
            values = shared.copy()
            for slot, node in own:
                values[slot], shared[slot] = self._array(tile[node.attr], node), None
            yield values

    def _run_each_tile(self, instructions: list[_Instruction], tiles: Iterator[list[Any]]) -> Iterator[list[Any]]:
        for values in tiles:
            with np.errstate(all="ignore"):
                self._run(instructions, values)
            yield values

    def _run_loops(self, instructions: list[_Instruction], tiles: Iterator[list[Any]]) -> Iterator[list[Any]]:
        """Runs loop instructions over all the tiles together, and then yields each tile's values."""
        slots = list(tiles)
        for loop, arguments, _, result, expired in instructions:
            assert isinstance(loop, BlockedLoop)
            with np.errstate(all="ignore"):  # Escaped points run on to infinity.
                outcomes = loop.over([[values[slot] for slot in arguments] for values in slots])
            for values, outcome in zip(slots, outcomes, strict=True):
                values[result] = outcome
                for slot in expired:
                    values[slot] = None
        yield from slots

    def _is_uniform(self, instruction: _Instruction) -> bool:
        """Tells whether an instruction depends on no varying input, and so can run once for all tiles."""
        return self._order[instruction.result] not in self._per_tile_nodes

    @functools.cached_property
    def _per_tile_nodes(self) -> set[Node]:
        """Returns the nodes that must be computed for each tile, including a uniform result of a varying call."""
        return downstream(self._varying, self._order)

    @functools.cached_property
    def _uniform_instructions(self) -> list[_Instruction]:
        """Returns the instructions that run once for all tiles. They free no slots, as later ones may read them."""
        return [each._replace(expired=()) for each in filter(self._is_uniform, self._instructions)]

    @functools.cached_property
    def _stages(self) -> list[tuple[bool, list[_Instruction]]]:
        """Splits the per-tile instructions into runs of loops and runs of other calls, with True for the loops."""
        rest = itertools.filterfalse(self._is_uniform, self._instructions)
        return [
            (key, list(run)) for key, run in itertools.groupby(rest, lambda each: isinstance(each.run, BlockedLoop))
        ]

    def __call__(self, *inputs: Array) -> list[Array]:
        """Returns the outputs for arrays that are given in the order of the function's inputs."""
        values = self._values_from(inputs)
        self._run(self._instructions, values)
        outputs = [values[slot] for slot in self._outputs]
        for index in self._copied:
            outputs[index] = np.broadcast_to(outputs[index], inputs[index].shape).copy()
        return outputs

    @property
    def size(self) -> int:
        """Returns the number of instructions, as a rough measure of the program's cost."""
        return len(self._instructions)

    @property
    def is_in_place(self) -> bool:
        """Tells whether each output is computed in the buffer of the input that it replaces, using no other buffer."""
        return self._result_buffers is not None

    def bound(self, inputs: Sequence[Array], outputs: Sequence[Array]) -> list[Callable[[], Array]]:
        """Returns the calls that fill `outputs`, with their arguments already bound.

        The program must be in place. `outputs` may be the same arrays as its first inputs.
        """
        assert self._result_buffers is not None
        values = [
            value[0, ...] if value is not None and value.shape == (1,) else value  # Scalars dispatch faster.
            for value in self._values_from(inputs)
        ]
        calls: list[Callable[[], Array]] = []
        for run, arguments, _, result, _ in self._instructions:
            values[result] = outputs[self._result_buffers[result]]
            calls.append(functools.partial(run, *[values[slot] for slot in arguments], out=values[result]))
        return calls

    @functools.cached_property
    def _result_buffers(self) -> dict[int, int] | None:
        """Maps each result's slot to the input whose buffer holds it. Returns None if the program is not in place."""
        buffers: dict[int, int] = {}
        for _, _, reused, result, _ in self._instructions:
            if reused is None:
                return None
            buffers[result] = buffers.get(reused, reused)
        return buffers if [buffers.get(slot) for slot in self._outputs] == list(range(len(self._outputs))) else None

    def _values_from(self, inputs: Sequence[Array]) -> list[Any]:
        """Returns a new list with one value per slot: the inputs, the constants, and None for results to come."""
        return [*inputs, *self._constants[len(inputs) :]]

    @staticmethod
    def _run(instructions: list[_Instruction], values: list[Any]) -> None:
        for run, arguments, reused, result, expired in instructions:
            given = [values[slot] for slot in arguments]
            # In place on a single element, numpy rounds complex products differently, so the tiling would show.
            values[result] = (
                run(*given, out=values[reused]) if reused is not None and values[reused].size > 1 else run(*given)
            )
            for slot in expired:
                values[slot] = None

    def _instruction(self, node: Node) -> _Instruction:
        """Compiles one node, and updates which nodes vary and which buffers may be overwritten."""
        run, arguments = self._routine(node)
        expired = [arg for arg in dict.fromkeys(node.args) if self._last_reader.get(arg) == node]
        spare = [self._slots[arg] for arg in expired if arg in self._writable and arg.type is node.type]
        reused = spare[0] if spare and isinstance(run, np.ufunc) else None
        if self._varies(node):
            self._varying.add(node)
        if node.op in (Op.PART, Op.CALL, Op.LOOP, Op.RESULT):  # These may be views of their arguments.
            self._writable.difference_update(node.args)
        elif node in self._varying:
            self._writable.add(node)
        slot = self._slots.__getitem__
        return _Instruction(run, tuple(map(slot, arguments)), reused, slot(node), tuple(map(slot, expired)))

    def _varies(self, node: Node) -> bool:
        """Tells whether a node differs between points. For a result of a call, the callee decides."""
        callee = self._callees.get(node.args[0])
        if callee:
            return callee._function.outputs[node.attr] in callee._varying
        return not self._varying.isdisjoint(node.args)

    def _routine(self, node: Node) -> tuple[Callable[..., Any], tuple[Node, ...]]:
        """Returns the callable that computes a node, and the nodes to pass to it."""
        match node.op:
            case Op.RESULT:
                return operator.itemgetter(node.attr), node.args
            case Op.CALL:
                return self._compile_call(node), node.args
            case Op.LOOP:
                return self._compile_loop(node), node.args
        return kernel(node, self._is_single)

    def _varying_inputs(self, function: Function, arguments: Sequence[Node]) -> set[Node]:
        return {inner for inner, outer in zip(function.inputs, arguments, strict=True) if outer in self._varying}

    def _compile_call(self, node: Node) -> Callable[..., list[Array]]:
        """Compiles the function that a CALL node calls, and returns the callable that runs it."""
        callee = self._callees[node] = self._subprogram(node.attr, self._varying_inputs(node.attr, node.args))
        return callee._once_per_run if node.attr.per_cell else callee

    def _once_per_run(self, *inputs: Array) -> list[Array]:
        """Evaluates the program once for each run of consecutive points with equal arguments."""
        first, lengths = runs(inputs)
        results = self(*(array[..., first] if array.shape[-1] > 1 else array for array in inputs))
        return [
            np.repeat(result, lengths, -1) if node in self._varying else result
            for node, result in zip(self._function.outputs, results, strict=True)
        ]

    def _compile_loop(self, node: Node) -> BlockedLoop:
        """Compiles a LOOP node, to run in one pass or in two.

        It takes two if it has records (variables that escape does not depend on, such as a derivative), the state of
        escaped points is read, and `Tape` can compile its step. The first pass then only counts each point's steps.
        """
        loop: Loop = node.attr
        varying = self._varying_inputs(loop.body, node.args[loop.FIRST_INPUT :]).union(loop.body.inputs[: loop.width])
        wanted = {reader.attr for reader in self._order if reader.args == (node,)}
        body = self._step_programs(loop, varying, wanted)
        if len(loop.controlling) == loop.width or not body.keep_escaped or not Tape.supports(loop.step):
            return BlockedLoop(body, self._stop)
        counter, read = loop.without_records
        counted = [*range(loop.FIRST_INPUT), *(loop.FIRST_INPUT + index for index in read)]
        counting = BlockedLoop(self._step_programs(counter, varying, set()), self._stop)
        tape = Tape(loop.step, loop.controlling, self._is_single, self._may_stray)
        return ReplayedLoop(body, self._stop, counting, counted, tape)

    def _step_programs(self, loop: Loop, varying: set[Node], wanted: set[int]) -> StepPrograms:
        """Compiles a loop's step and test. `wanted` holds the indices of the loop's results that are read."""
        body, step = loop.body, loop.step
        within = Function(body.name, body.inputs, body.outputs[:1], body.output_names[:1])
        return StepPrograms(
            copying_step=self._subprogram(step, varying, is_step=True),
            overwriting_step=self._subprogram(step, varying, donated=body.inputs[: loop.width], is_step=True),
            within=self._subprogram(within, varying),
            limit=Program(Function(body.name, body.inputs, body.outputs[0].args[-1:], ("limit",)), varying),
            degree=loop.degree,
            width=loop.width,
            varying=[inner in varying for inner in body.inputs[loop.width :]],
            controlling=loop.controlling,
            keep_interior=not wanted.isdisjoint(loop.last_state),
            keep_escaped=not wanted.isdisjoint([*loop.last_state, *loop.escape_state]),
        )
