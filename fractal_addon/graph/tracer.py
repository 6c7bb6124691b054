"""The tracer, which builds the graph's functions and loops by running Python callbacks once on traced values."""

import functools
import typing
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar, cast

from .nodes import Function, Loop, Node, in_order, invariants, substitute
from .ops import Op, Type
from .values import Bool, Real, Value, Vector

P = ParamSpec("P")
T = TypeVar("T")
V = TypeVar("V", bound=Value)


def _members(value: Any, name: str) -> dict[str, Value]:
    """Returns a dict or NamedTuple of traced values as a dict. A single value is stored under `name`."""
    if isinstance(value, dict):
        return value
    return {name: value} if isinstance(value, Value) else value._asdict()


def _structured_like(model: T, nodes: typing.Iterable[Node]) -> T:
    """Wraps `nodes` in the same structure and types as `model`: a single value, a dict or a NamedTuple."""
    values = [type(member)(node) for member, node in zip(_members(model, "").values(), nodes, strict=True)]
    if isinstance(model, dict):
        return cast(T, dict(zip(model, values, strict=True)))
    return cast(T, values[0] if isinstance(model, Value) else type(model)(*values))


def _results(source: Node, model: T, first: int) -> T:
    """Returns the results of a call or loop node from index `first` on, in the same structure as `model`."""
    members = _members(model, "").values()
    return _structured_like(
        model, (Node(Op.RESULT, member.type, (source,), i) for i, member in enumerate(members, first))
    )


def function_of(outputs: Mapping[str, Value]) -> Function:
    """Builds an unnamed function from `outputs` and whichever inputs they use."""
    return Function.of("", {name: value.node for name, value in outputs.items()})


def with_inputs(values: Mapping[str, V], given: Mapping[str, Value]) -> dict[str, V]:
    """Returns `values` with each input that is named in `given` replaced by the given value."""
    replacements = {value.input(name).node: value.node for name, value in given.items()}
    nodes = substitute([value.node for value in values.values()], replacements)
    return {name: type(value)(node) for (name, value), node in zip(values.items(), nodes, strict=True)}


def input_names(*values: Value) -> set[str]:
    """Returns the names of all the inputs that the values depend on."""
    return {node.attr for node in in_order(value.node for value in values) if node.op is Op.INPUT}


def traced_inputs(annotated: Any) -> dict[str, Any]:
    """Creates a graph input for each annotated argument of a function, or for each field of a NamedTuple."""
    return {name: kind.input(name) for name, kind in typing.get_type_hints(annotated).items() if name != "return"}


def _trace_function(body: Callable[P, T], per_cell: bool) -> Callable[P, T]:
    """Traces `body` once into a Function, and returns a wrapper that emits a CALL node each time it is called."""
    inputs = traced_inputs(body)
    model = cast(Callable[..., T], body)(**inputs)
    outputs = {name: value.node for name, value in _members(model, "result").items()}
    nodes = tuple(value.node for value in inputs.values())
    if not set(Function.of("", outputs).inputs) <= set(nodes):
        raise TypeError(f"{body.__name__} reads a traced value that is not one of its arguments.")
    definition = Function(body.__name__, nodes, tuple(outputs.values()), tuple(outputs), per_cell=per_cell)

    @functools.wraps(body)
    def call(*args: P.args, **named: P.kwargs) -> T:
        given = dict(zip(inputs, args, strict=False), **named)
        arguments = tuple(value.of(given[name]).node for name, value in inputs.items())
        return _results(Node(Op.CALL, Type.RESULTS, arguments, definition), model, 0)

    return call


def function(body: Callable[P, T]) -> Callable[P, T]:
    """Decorates `body` so that the graph calls it, as a nested node group, instead of inlining it.

    Its annotations give the types of its arguments.
    """
    return _trace_function(body, per_cell=False)


def cell_function(body: Callable[P, T]) -> Callable[P, T]:
    """Decorates a function of a grid cell as `function` does. numpy computes it once per run of points in a cell."""
    return _trace_function(body, per_cell=True)


def place_function(name: str, body: Callable[[Vector], T]) -> Callable[[Vector], T]:
    """Traces a function of a 3D position that also reads other graph inputs, such as parameters.

    Those inputs become further arguments after the position, and the returned wrapper passes them automatically.
    """
    own = Vector.input("place")
    model = body(own)
    closed = Function.of(name, {name: value.node for name, value in _members(model, "result").items()})
    others = tuple(node for node in closed.inputs if node != own.node)
    definition = Function(name, (own.node, *others), closed.outputs, closed.output_names)
    return lambda place: _results(Node(Op.CALL, Type.RESULTS, (place.node, *others), definition), model, 0)


@dataclass(frozen=True, eq=False)
class Orbit(Generic[T]):
    """The traced results of a loop made by `iterate`."""

    steps: Real
    escaped: Bool
    last: T  # The state where the loop stopped. Reading it makes numpy follow interior points to the end.
    at_escape: T  # the same state, but zero where the point did not escape


def iterate(
    start: T,
    step: Callable[[T], T],
    within: Callable[[T], Bool],
    count: Real,
    *,
    permanent: Bool | bool = False,
    interior: Bool | bool = False,
    degree: int = 0,
    remainder_squared: Real | float = 0,
    overflows: bool = True,
) -> Orbit[T]:
    """Builds a loop that applies `step` to the state while it is `within` bounds, at most `count` times.

    The state is a traced value, or a dict or NamedTuple of them. `count` must be the same for every point.

    The keyword arguments are optimisation hints. If what they claim holds, they save time and change no result:
    - `permanent`: A state that is out of bounds never comes back, so numpy can test for escape less often.
    - `interior`: This point never escapes, so numpy can skip it.
    - `degree`: `within` is `bounded` on the first state variable, and each step raises that variable's magnitude to
      this power, give or take the square root of `remainder_squared`. numpy can then work out the step of escape
      without replaying steps.
    - `overflows=False`: One step too many stays finite in float32, which saves nodes.
    """
    members = _members(start, "z")
    scope = uuid.uuid4().hex  # This keeps the loop's state distinct from that of an enclosing loop.
    state = [Node(Op.INPUT, member.type, attr=scope + name) for name, member in members.items()]
    current = _structured_like(start, state)
    outputs = [within(current).node, *(member.node for member in _members(step(current), "z").values())]

    outer = invariants(outputs, state)
    names = [*members, *(f"outer_{i}" for i in range(len(outer)))]
    inputs = tuple(Node(Op.INPUT, node.type, attr=name) for node, name in zip(state + outer, names, strict=True))
    closed = substitute(outputs, dict(zip(state + outer, inputs, strict=True)))
    loop = Loop(Function("step", inputs, closed, ("within", *members)), overflows, degree)

    arguments = (
        count.node,
        *(Bool.of(promise).node for promise in (permanent, interior)),
        Real.of(remainder_squared).node,
        *(member.node for member in members.values()),
        *outer,
    )
    source = Node(Op.LOOP, Type.RESULTS, arguments, loop)
    return Orbit(
        steps=Real(Node(Op.RESULT, Type.REAL, (source,), 0)),
        escaped=Bool(Node(Op.RESULT, Type.BOOL, (source,), 1)),
        last=_results(source, start, loop.last_state.start),
        at_escape=_results(source, start, loop.escape_state.start),
    )
