"""A function as a flat list of numpy calls that reuse their buffers."""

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
    run: Callable[..., Any]
    arguments: tuple[int, ...]  # each of these numbers is a slot
    reused: int | None  # an argument that no one needs again, to write into
    result: int
    expired: tuple[int, ...]


class Program:
    """`function`, given a value per point for the `varying` inputs and one value for each other.

    It may write into the `donated` inputs. With `is_step`, each output is a new array like the input that it
    replaces, or a donated one.
    With `is_single` it computes in float32, as shaders do. `may_stray` is as for a Tape. Threads can share it.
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
        self._function, self._stop, self._is_single, self._may_stray = function, stop or Stop(), is_single, may_stray
        self._order = in_order(function.inputs + function.outputs)
        self._slots = {node: slot for slot, node in enumerate(self._order)}
        self._start = [self._array(node.attr, node) if node.op is Op.CONSTANT else None for node in self._order]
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
        """`varying` names the inputs that differ from point to point."""
        function = function_of(outputs)
        return cls(function, [node for node in function.inputs if node.attr in varying], stop, (), **settings)

    def _array(self, value: Any, node: Node) -> Array:
        return as_array(value, node.type, self._is_single)

    def _inner(self, function: Function, varying: Collection[Node], **settings: Any) -> "Program":
        return Program(function, varying, self._stop, is_single=self._is_single, may_stray=self._may_stray, **settings)

    def evaluate(self, inputs: Mapping[str, Any]) -> dict[str, Array]:
        return next(self.evaluate_tiles([inputs]))

    def evaluate_tiles(self, tiles: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Array]]:
        """Each tile goes alone, to stay in the cache, except through a loop, where thinning tiles join up."""
        stream = self._started(tiles)
        for is_loop, instructions in self._stages:
            stream = (self._looped if is_loop else self._computed)(instructions, stream)
        for values in stream:
            yield {name: values[slot] for name, slot in zip(self._function.output_names, self._outputs, strict=True)}
            values.clear()

    def _started(self, tiles: Iterable[Mapping[str, Any]]) -> Iterator[list[Any]]:
        """What is the same for every point is computed for the first tile alone."""
        shared: list[Any] = []
        own = [(slot, node) for slot, node in enumerate(self._function.inputs) if node in self._varying]
        for tile in tiles:
            if not shared:
                shared = self._slots_for([self._array(tile[node.attr], node) for node in self._function.inputs])
                with np.errstate(all="ignore"):
                    self._run(self._uniform, shared)
            values = shared.copy()
            for slot, node in own:
                values[slot], shared[slot] = self._array(tile[node.attr], node), None
            yield values

    def _computed(self, instructions: list[_Instruction], tiles: Iterator[list[Any]]) -> Iterator[list[Any]]:
        for values in tiles:
            with np.errstate(all="ignore"):
                self._run(instructions, values)
            yield values

    def _looped(self, instructions: list[_Instruction], tiles: Iterator[list[Any]]) -> Iterator[list[Any]]:
        slots = list(tiles)
        for loop, arguments, _, result, expired in instructions:
            assert isinstance(loop, BlockedLoop)
            with np.errstate(all="ignore"):  # escaped points run on to infinity
                outcomes = loop.over([[values[slot] for slot in arguments] for values in slots])
            for values, outcome in zip(slots, outcomes, strict=True):
                values[result] = outcome
                for slot in expired:
                    values[slot] = None
        yield from slots

    def _is_uniform(self, instruction: _Instruction) -> bool:
        return self._order[instruction.result] not in self._later

    @functools.cached_property
    def _later(self) -> set[Node]:
        """What must wait for each tile. That includes a result which is uniform, but comes from a varying call."""
        return downstream(self._varying, self._order)

    @functools.cached_property
    def _uniform(self) -> list[_Instruction]:
        """Nothing expires in them, as the rest may read it."""
        return [each._replace(expired=()) for each in filter(self._is_uniform, self._instructions)]

    @functools.cached_property
    def _stages(self) -> list[tuple[bool, list[_Instruction]]]:
        """The rest, split into loops and what lies between them."""
        rest = itertools.filterfalse(self._is_uniform, self._instructions)
        return [
            (key, list(run)) for key, run in itertools.groupby(rest, lambda each: isinstance(each.run, BlockedLoop))
        ]

    def __call__(self, *inputs: Array) -> list[Array]:
        values = self._slots_for(inputs)
        self._run(self._instructions, values)
        outputs = [values[slot] for slot in self._outputs]
        for index in self._copied:
            outputs[index] = np.broadcast_to(outputs[index], inputs[index].shape).copy()
        return outputs

    @property
    def size(self) -> int:
        return len(self._instructions)

    @property
    def is_in_place(self) -> bool:
        """Whether each output is computed in the buffer of the input that it replaces, with no other needed."""
        return self._homes is not None

    def bound(self, inputs: Sequence[Array], outputs: Sequence[Array]) -> list[Callable[[], Array]]:
        """For a program that is in place: the calls that fill `outputs`, which may be its first inputs."""
        assert self._homes is not None
        values = [
            value[0, ...] if value is not None and value.shape == (1,) else value  # scalars dispatch faster
            for value in self._slots_for(inputs)
        ]
        calls: list[Callable[[], Array]] = []
        for run, arguments, _, result, _ in self._instructions:
            values[result] = outputs[self._homes[result]]
            calls.append(functools.partial(run, *[values[slot] for slot in arguments], out=values[result]))
        return calls

    @functools.cached_property
    def _homes(self) -> dict[int, int] | None:
        """For each result, the input whose buffer it is written into."""
        homes: dict[int, int] = {}
        for _, _, reused, result, _ in self._instructions:
            if reused is None:
                return None
            homes[result] = homes.get(reused, reused)
        return homes if [homes.get(slot) for slot in self._outputs] == list(range(len(self._outputs))) else None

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
        return kernel(node, self._is_single)

    def _varying_inputs(self, function: Function, arguments: Sequence[Node]) -> set[Node]:
        return {inner for inner, outer in zip(function.inputs, arguments, strict=True) if outer in self._varying}

    def _call(self, node: Node) -> Callable[..., list[Array]]:
        callee = self._callees[node] = self._inner(node.attr, self._varying_inputs(node.attr, node.args))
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
        varying = self._varying_inputs(loop.body, node.args[loop.FIRST_INPUT :]).union(loop.body.inputs[: loop.width])
        wanted = {reader.attr for reader in self._order if reader.args == (node,)}
        body = self._step_programs(loop, varying, wanted)
        if len(loop.controlling) == loop.width or not body.keep_escaped or not Tape.can_hold(loop.step):
            return BlockedLoop(body, self._stop)
        counter, read = loop.without_records
        counted = [*range(loop.FIRST_INPUT), *(loop.FIRST_INPUT + index for index in read)]
        counting = BlockedLoop(self._step_programs(counter, varying, set()), self._stop)
        tape = Tape(loop.step, loop.controlling, self._is_single, self._may_stray)
        return ReplayedLoop(body, self._stop, counting, counted, tape)

    def _step_programs(self, loop: Loop, varying: set[Node], wanted: set[int]) -> StepPrograms:
        """`wanted` are the numbers of the results that are read."""
        body, step = loop.body, loop.step
        within = Function(body.name, body.inputs, body.outputs[:1], body.output_names[:1])
        return StepPrograms(
            sparing_step=self._inner(step, varying, is_step=True),
            consuming_step=self._inner(step, varying, donated=body.inputs[: loop.width], is_step=True),
            within=self._inner(within, varying),
            limit=Program(Function(body.name, body.inputs, body.outputs[0].args[-1:], ("limit",)), varying),
            degree=loop.degree,
            width=loop.width,
            varying=[inner in varying for inner in body.inputs[loop.width :]],
            controlling=loop.controlling,
            keep_interior=not wanted.isdisjoint(loop.last_state),
            keep_escaped=not wanted.isdisjoint([*loop.last_state, *loop.escape_state]),
        )
