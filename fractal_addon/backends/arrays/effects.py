"""Which inputs of a part change the picture at their present values."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...graph import Function, Node, Op, Type, in_order
from ...graph.influence import influences
from ...graph.nodes import downstream
from .program import Program


def effective_inputs(outputs: tuple[Node, ...], values: Mapping[str, Any]) -> set[str]:
    """Returns the inputs that can change the outputs. `values` holds those that are the same everywhere and always."""
    return _effective_inputs(outputs, tuple(values.items()))


@functools.lru_cache(64)
def _effective_inputs(outputs: tuple[Node, ...], values: tuple[tuple[str, Any], ...]) -> set[str]:
    known = dict(values)
    factors, program = _uniform_factors(outputs, frozenset(known))
    found = program.evaluate(known).values() if factors else ()
    return _influences(
        outputs, frozenset(node for node, value in zip(factors, found, strict=True) if not np.any(value))
    )


_influences = functools.lru_cache(64)(influences)


@functools.lru_cache(64)
def _uniform_factors(outputs: tuple[Node, ...], known: frozenset[str]) -> tuple[list[Node], Program]:
    """Returns the factors of products that depend only on the `known` inputs, and a program that computes them."""
    ordered = in_order(outputs)
    varying = downstream((each for each in ordered if each.op is Op.INPUT and each.attr not in known), ordered)
    products = (node for node in ordered if node.op in (Op.MULTIPLY, Op.SCALE, Op.STRETCH, Op.DIVIDE))
    factors = [
        factor
        for factor in dict.fromkeys(factor for node in products for factor in node.args)
        if factor not in varying and factor.op is not Op.CONSTANT and factor.type is not Type.RESULTS
    ]
    return factors, Program(Function.of("", {str(index): node for index, node in enumerate(factors)}), [])
