"""Derives from a flat picture's graph whether its lower half is a mirrored or rotated copy of its upper half."""

import functools
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np

from ...backends.arrays import Program
from ...graph import Complex, Function, Node, Type
from ...graph.nodes import invariants
from ...graph.parity import EVEN, ODD, UNKNOWN, Parities, is_even, of_numbers

_UV = Complex.input("uv")


class Symmetry(Enum):
    """A symmetry about the picture's centre. Its value gives the parities of x and y, where ODD means negated."""

    TURNED = ODD, ODD
    MIRRORED = EVEN, ODD


def symmetry_of(outputs: tuple[Node, ...], inputs: Mapping[str, Any]) -> Symmetry | None:
    """Returns the symmetry that the outputs certainly have, or None. `inputs` holds every input but `uv`."""
    uniform = _uniform_program(outputs).evaluate(inputs).values()
    parts = (np.atleast_2d(value).view(float).ravel() if value.dtype != bool else value for value in uniform)
    return _symmetry(outputs, tuple(map(of_numbers, parts)))


@functools.lru_cache(64)
def _uniform_nodes(outputs: tuple[Node, ...]) -> list[Node]:
    """Returns the nodes that do not depend on uv, and that are outputs or feed a node that does."""
    return [node for node in invariants(outputs, [_UV.node]) if node.type is not Type.RESULTS]


@functools.lru_cache(64)
def _uniform_program(outputs: tuple[Node, ...]) -> Program:
    return Program(Function.of("", {str(index): node for index, node in enumerate(_uniform_nodes(outputs))}), [])


@functools.lru_cache(64)
def _symmetry(outputs: tuple[Node, ...], uniform: tuple[Parities, ...]) -> Symmetry | None:
    """Returns the first symmetry that leaves the outputs unchanged, given the parities of the uniform nodes."""
    given = dict(zip(_uniform_nodes(outputs), uniform, strict=True)) | {_UV.node: (UNKNOWN, UNKNOWN)}
    centred = (_UV - (0.5 + 0.5j)).node
    return next((kind for kind in Symmetry if is_even(outputs, given | {centred: kind.value})), None)
