"""Tests the tracing of graphs, and every op in numpy."""

import numpy as np
import pytest
from op_cases import CASES, triple

from fractal_addon.backends.arrays import Program
from fractal_addon.backends.nodes.op_nodes import Loops, function_plan
from fractal_addon.errors import UntranslatableError
from fractal_addon.graph import Complex, Function, Op, Real, Type, function, in_order, iterate, maths, traced
from fractal_addon.graph.ops import SIGNATURES
from fractal_addon.graph.scalars import ScalarFunction


@pytest.mark.parametrize("name", CASES)
def test_case_on_numpy(name):
    case = CASES[name]
    *arguments, expected = (np.array(column).T for column in zip(*case.rows, strict=True))
    together = Program(case.function, case.function.inputs).evaluate(dict(zip("abc", arguments, strict=False)))
    np.testing.assert_allclose(together["result"], expected, rtol=1e-7, atol=3e-7)
    for *values, result in case.rows:  # and as values that are the same at every point
        alone = Program(case.function, []).evaluate(dict(zip("abc", values, strict=False)))["result"]
        alone = tuple(alone[:, 0]) if alone.ndim == 2 else alone.item()
        np.testing.assert_allclose(triple(alone), triple(result), rtol=1e-7, atol=3e-7)


def test_cases_cover_every_form_of_every_op():
    nodes = [node for case in CASES.values() for node in in_order(case.function.outputs)]
    assert {node.op for node in nodes} == set(Op)
    used = {(node.op, tuple(arg.type for arg in node.args)) for node in nodes}
    assert {(op, types) for op, forms in SIGNATURES.items() for types in forms} <= used


def test_a_traced_value_cannot_steer_python():
    with pytest.raises(TypeError, match="select"):
        bool(Real.input("x") < 1)


def test_mismatched_types_are_refused():
    with pytest.raises(TypeError, match="DOT"):
        maths.dot(Complex.input("z"), Real.input("x"))


def test_equal_expressions_are_one_node():
    def build():
        return iterate(Real.input("x"), lambda y: y * 2 + maths.sin(Real.input("x")), lambda y: y < 9, Real.of(5)).last

    assert build().node == build().node
    assert (Real.input("x") * 1 + 0).node == Real.input("x").node


def test_a_function_cannot_read_outside_values():
    outside = Real.input("outside")
    with pytest.raises(TypeError, match="not one of its arguments"):

        @function
        def leaky(x: Real) -> Real:
            return x + outside


def test_loops_nest():
    def inner(x):
        return iterate(Real.of(0), lambda y: y + x, lambda y: y < 1e9, Real.of(3)).last

    result = iterate(Real.input("a"), inner, lambda x: x < 100, Real.of(4)).last
    nested = Function.of("nested", {"result": result.node})
    assert Program(nested, nested.inputs).evaluate({"a": [1, 20]})["result"].tolist() == [81, 180]
    for unrolled in (False, True):
        with pytest.raises(UntranslatableError, match="loop inside a loop"):
            function_plan(nested, Loops(10, unrolled))


def is_scalar(name):
    nodes, tables = in_order(CASES[name].function.outputs), (Op.TEXEL_ALPHA, Op.ENTRY)
    return all(node.type not in (Type.VECTOR, Type.RESULTS) and node.op not in tables for node in nodes)


@pytest.mark.parametrize("name", list(filter(is_scalar, CASES)))
def test_case_on_single_numbers(name):
    case = CASES[name]
    for *values, result in case.rows:
        (found,) = ScalarFunction([traced(case.function.outputs[0])])(dict(zip("abc", values, strict=False)))
        np.testing.assert_allclose(found, result, rtol=1e-7, atol=3e-7)


def test_a_program_leaves_its_inputs_alone():
    z = Complex.input("z")
    graph = Function.of("f", {"x": ((z * z).x + (z * z + 1).y).node, "w": (z * z * z + z).node})
    points = np.array([1 + 2j, 3j])
    result = Program(graph, graph.inputs).evaluate({"z": points})
    assert points.tolist() == [1 + 2j, 3j]
    assert result["x"].tolist() == [1, -9]
