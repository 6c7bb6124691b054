"""Every rule of `derivative` agrees with central differences."""

import itertools

import numpy as np
import pytest

from fractal_addon.backends.arrays import Program
from fractal_addon.errors import UntranslatableError
from fractal_addon.formulas import BUILT_IN, Form, compiled
from fractal_addon.graph import (
    Bool,
    Complex,
    Op,
    Real,
    Type,
    Vector,
    derivative,
    function,
    function_of,
    iterate,
    maths,
    traced,
)
from fractal_addon.graph.nodes import apply
from fractal_addon.graph.ops import SIGNATURES

KINDS = {kind.type: kind for kind in (Bool, Real, Complex, Vector)}
POINTS, NUDGE = 200, 1e-6
WITHOUT_RULES = (Op.NOISE, Op.WHITE_NOISE, Op.LOOK_UP, Op.ENTRY, Op.TEXEL, Op.TEXEL_ALPHA)
FORMS = [
    pytest.param(op, types, attr, id=f"{op.name}({', '.join(each.value for each in types)}){attr or ''}")
    for op, forms in SIGNATURES.items()
    for types, result in forms.items()
    for attr in (range(2 + (types[0] is Type.VECTOR)) if op is Op.PART else [None])
    if result is not Type.BOOL and op not in WITHOUT_RULES
]


def drawn(rng, value):
    """Draws values of both signs, so that the stated value outside an op's domain is tested too."""
    parts = rng.uniform(0.1, 2, (3, POINTS)) * rng.choice([-1, 1], (3, POINTS))
    return {Bool: parts[0] > 0, Real: parts[0], Complex: parts[0] + 1j * parts[1], Vector: parts}[type(value)]


def assert_follows_differences(value, moving, still=()):
    rng = np.random.default_rng(7)
    rates = [type(each).input(f"rate of {each.node.attr}") for each in moving]
    given = {each.node.attr: drawn(rng, each) for each in (*moving, *rates, *still)}

    def evaluated(expression, time=0):
        moved = {
            each.node.attr: given[each.node.attr] + given[rate.node.attr] * time
            for each, rate in zip(moving, rates, strict=True)
        }
        return Program.of({"value": expression}, list(given)).evaluate(given | moved)["value"]

    expected = (evaluated(value, NUDGE) - evaluated(value, -NUDGE)) / (2 * NUDGE)
    found = evaluated(derivative(value, list(zip(moving, rates, strict=True))))
    np.testing.assert_allclose(np.broadcast_to(found, expected.shape), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(("op", "types", "attr"), FORMS)
def test_an_op_with_any_of_its_arguments_changing(op, types, attr):
    arguments = [KINDS[kind].input(f"argument {index}") for index, kind in enumerate(types)]
    inputs = arguments[:]
    if op is Op.LIMIT:  # its bound is a constant
        arguments[1], inputs = Real.of(1), inputs[:1]
    value = KINDS[SIGNATURES[op][types]](apply(op, *(each.node for each in arguments), attr=attr))
    numbers = [each for each in inputs if not isinstance(each, Bool)]
    for count in range(1, len(numbers) + 1):
        for moving in itertools.combinations(numbers, count):
            assert_follows_differences(value, moving, inputs)
    if len(numbers) == 2 == len(types) and types[0] is types[1]:
        twice = type(value)(apply(op, inputs[0].node, inputs[0].node))
        assert_follows_differences(twice, inputs[:1])


@pytest.mark.parametrize(
    "build",
    [
        lambda r: 2**r,
        lambda r: r**2.5,
        lambda r: abs(r) ** maths.sin(r),
        lambda r: maths.fract(r * 3) * maths.smoothstep(r),
        lambda r: maths.select(r < 0.5, maths.exp(r), 1 / r),
        lambda r: maths.normalized(Vector.join(r, 1, r * r)),
        lambda r: maths.length(maths.turn(r) + 2),
    ],
)
def test_the_chain_rule(build):
    r = Real.input("r")
    assert_follows_differences(build(r), [r])


@pytest.mark.parametrize("formula", BUILT_IN)
@pytest.mark.parametrize("power", [2, 5, None])
def test_a_formula(formula, power):
    step = compiled(BUILT_IN[formula].text, Form.JULIA, power).step["z"]
    assert_follows_differences(step, [traced(node) for node in function_of({"z": step}).inputs])


def test_what_does_not_change_has_a_rate_of_zero():
    assert derivative(Real.input("a") * 2, [(Real.input("b"), Real.of(1))]).node == Real.of(0).node


@function
def doubled(x: Real) -> Real:
    return x * 2


@pytest.mark.parametrize(
    "build",
    [
        doubled,
        lambda r: maths.noise(Vector.join(r, 0, 0), 2),
        lambda r: maths.white_noise(Vector.join(r, 1, 1)),
        lambda r: iterate(r, lambda x: x * 2, lambda x: x < 9, Real.of(3)).last,
    ],
)
def test_what_has_no_rule_raises(build):
    r = Real.input("r")
    with pytest.raises(UntranslatableError, match="no derivative"):
        derivative(build(r), [(r, Real.of(1))])
