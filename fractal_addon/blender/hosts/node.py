"""A single node from Add > Fractal, which holds its own palette and which the user wires by hand."""

from collections.abc import Mapping
from typing import Any, ClassVar

import bpy

from ...backends.nodes.geometry import MOST_STEPS
from ...errors import InputError
from ...patterns.base import FLAT, SOLID, SPHERE
from ...recipes.layer import LayerRecipe
from ..bpy_types import Owner, Tree
from ..data.blocks import tree_of
from ..model.host import Host
from ..model.stack import Layer, Stack
from ..nodes import keys
from ..nodes.group_node import GroupNode
from .surface import SurfaceHost
from .world import WorldHost

_ONE_LAYER = dict.fromkeys(
    ("stack", "blend", "where"), "A node that is wired by hand is one layer. Add another node, and mix the two"
)


class _SingleNode(Host):
    """What the hosts of a single node share, in a material or in a world."""

    @property
    def title(self) -> str:
        return self.stack.layers[0].name

    def caption(self, layer: Layer) -> tuple[str, Any]:
        return layer.name, "NODE"

    def pattern_values(self, recipe: LayerRecipe, space: str) -> dict[str, Any]:
        """Puts the palette inside the node, and chooses the space from the pattern, as there is no mapping."""
        wanted = SOLID if self.has_surface else SPHERE
        values = super().pattern_values(recipe, wanted if wanted in recipe.definition.spaces else FLAT)
        return values | {"own_palette": recipe.definition.as_own_palette(recipe.palette), "slope": self.has_surface}


class NodeHost(_SingleNode, SurfaceHost):
    name = "node"
    refusals: ClassVar[Mapping[str, str]] = {**SurfaceHost.refusals, **_ONE_LAYER}


class WorldNodeHost(_SingleNode, WorldHost):
    name = "world_node"
    refusals: ClassVar[Mapping[str, str]] = {**WorldHost.refusals, **_ONE_LAYER}


def add_to_shader(owner: Owner, recipe: LayerRecipe) -> Layer:
    """Adds the pattern to a shader tree as one unlinked node, and returns its layer."""
    host = (WorldNodeHost if isinstance(owner, bpy.types.World) else NodeHost)(Stack(owner, ""))
    pattern = _add_pattern_node(tree_of(owner), recipe, host.pattern_values(recipe, FLAT), has_clock=True)
    layer = next(each for each in Layer.all_in(owner) if each.pattern.node == pattern.node)
    layer.host.follow_camera(layer)
    return layer


def add_to_geometry(tree: Tree, recipe: LayerRecipe) -> GroupNode:
    """Adds the pattern to Geometry Nodes. Time is driven only if it matters, as each frame would remake the mesh."""
    if recipe.outruns_float32:
        raise InputError("This view is too deep for nodes, which would show blocks. Bake it, and use the image.")
    if recipe.most_steps > MOST_STEPS:
        raise InputError(f"It takes {recipe.most_steps:,} iterations, and Geometry Nodes hold {MOST_STEPS:,}.")
    values = NodeHost(Stack(tree, "")).pattern_values(recipe, FLAT) | {"slope": False}
    return _add_pattern_node(tree, recipe, values, has_clock=recipe.definition.moves_with_time)


def _add_pattern_node(tree: Tree, recipe: LayerRecipe, values: dict[str, Any], has_clock: bool) -> GroupNode:
    pattern = GroupNode.add(tree, recipe.pattern, values)
    pattern.node.label = recipe.name
    if has_clock:
        keys.write_clock(pattern, recipe.clock)
    keys.write_animation(pattern, recipe.animation)
    return pattern
