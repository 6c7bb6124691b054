"""Reads the description stored on each of our node groups, and finds or builds the group for a kind and options.

A "part" is what one group computes, such as a pattern, a mapping or a finish.
"""

import contextlib
import dataclasses
import functools
import json
import uuid
from collections.abc import Iterator
from collections.abc import Mapping as ByName
from typing import Any, NamedTuple

import bpy

from ...backends.nodes import sockets
from ...backends.nodes.parts import ALL_KINDS, iteration_limit, plan_part
from ...backends.nodes.still import Still, plan_still
from ...parameters.kinds import Input
from ...patterns import Pattern
from .. import compat, tags
from ..bpy_types import Tree
from . import trees, working_space

_drafts: list[list[Tree]] = []  # This holds one list while `drafting` is in force.


class Description(NamedTuple):
    """A group's stored description, parsed."""

    kind_name: str
    definition: Any  # the pattern, mapping or other part, with the group's options
    parameters: dict[str, Input[Any]]  # those that have sockets. An older group lacks the later ones
    inputs: dict[str, str]  # the identifier of each socket, by name
    outputs: dict[str, str]
    unrolled: int  # how many steps the group holds; 0 if it has a real loop or none
    is_scripted: bool  # whether it is one OSL script
    working: str | None  # the working space that it was built for, as JSON
    is_baked: bool  # whether it reads images in place of its loop


def description_of(tree: Tree | None) -> Description | None:
    """Returns a group's description; None for the user's groups, and a later release's, which an edit could spoil."""
    stored = tree and tree.get(tags.DESCRIPTION.name)
    return _parsed(stored) if isinstance(stored, str) else None


@functools.lru_cache(256)
def _parsed(text: str) -> Description | None:
    stored = json.loads(text)
    if stored.get("version") != tags.FORMAT or stored["kind"] not in ALL_KINDS:
        return None
    definition = ALL_KINDS[stored["kind"]].of(stored["options"])
    return Description(
        stored["kind"],
        definition,
        {name: each for name, each in definition.inputs.items() if name in stored["inputs"]},
        stored["inputs"],
        stored["outputs"],
        stored["unrolled"],
        stored["scripted"],
        stored.get("working"),
        stored.get("baked", False),
    )


def identifiers(tree: Tree, side: str, names: list[str]) -> dict[str, str]:
    """Pairs names with the identifiers of a group's INPUT or OUTPUT sockets, in the order that they were made."""
    numbers = (int(item.identifier.rpartition("_")[2]) for item in trees.interface_of(tree, side))
    return {name: f"Socket_{number}" for number, name in enumerate(names, min(numbers, default=0))}


@contextlib.contextmanager
def drafting() -> Iterator[None]:
    """Puts off building groups until the block ends, since an edit may switch a node's group several times.

    Meanwhile a node has a "draft", which is a group with the right sockets and description, and no nodes.
    """
    if _drafts:
        yield
        return
    _drafts.append([])
    try:
        yield
    finally:
        for draft in _drafts.pop():
            if draft.users and (wanted := description_of(draft)):
                draft.user_remap(
                    group_for(wanted.kind_name, wanted.definition.options, draft.bl_idname, wanted.unrolled)
                )
            bpy.data.node_groups.remove(draft)


def group_for(
    kind: str,
    options: ByName[str, Any],
    tree_type: str,
    unrolled: int,
    scripted: bool = False,
    still: Still | None = None,
) -> Tree:
    """Returns the file's group for a part with these options, and builds it if there is none.

    `unrolled` is how many iterations to unroll, or 0. `scripted` asks for OSL, and `still` for a group of baked images.
    """
    definition, working = ALL_KINDS[kind].of(options), working_space.matrix()
    is_geometry, name = tree_type == trees.GEOMETRY_TREE, f"Fractal {definition.title}"
    inputs, outputs = sockets.inputs_of(definition), sockets.outputs_of(definition, is_geometry)
    if _drafts and not (is_geometry or scripted or still):
        _drafts[0].append(tree := trees.empty_group(inputs.values(), outputs.values()))
    else:
        has_loops = unrolled or scripted or is_geometry or compat.HAS_ZONES
        is_too_large = not has_loops and iteration_limit(definition, False) == 0
        plan = plan_part(definition, unrolled, is_too_large, scripted, working, is_geometry)
        if still:
            assert isinstance(definition, Pattern)
            # Images are told apart only by their names, which can be used again, so no two stills share a group.
            plan = dataclasses.replace(plan_still(definition, plan, still, working), name=uuid.uuid4().hex)
        tree = trees.group_for(plan, f".{name} Still" if still else name, tree_type)
    if description_of(tree) is None:
        tags.DESCRIPTION.update(
            tree,
            version=tags.FORMAT,
            kind=kind,
            options=definition.options,
            inputs=identifiers(tree, "INPUT", list(inputs)),
            outputs=identifiers(tree, "OUTPUT", list(outputs)),
            unrolled=unrolled,
            scripted=scripted,
            working=json.dumps(working),
            baked=bool(still),
        )
    return tree
