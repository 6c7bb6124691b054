"""What a stack needs from the thing that it is on. The kinds of host are in the hosts package."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from ...baker.image.snapshots import Snapshot
from ...errors import InputError
from ...patterns.base import SOLID, VOLUME
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ...surface.finishes import GLOWING
from ..bpy_types import Context, Node, Object
from ..nodes.group_node import GroupNode

if TYPE_CHECKING:
    from .stack import Layer, Stack

Reader = Callable[["Stack", Object | None], Snapshot]  # reads a stack on an object, with its finish


class Host:
    """The kind of thing that a stack is on: a whole material, an overlay, a world, a volume, a solid or one node.

    All that differs between those is a method or an attribute here. Each subclass registers itself by its `name`.
    """

    kinds: ClassVar[dict[str, type[Host]]] = {}

    name: ClassVar[str]
    target: ClassVar[Any] = "MATERIAL"  # the sidebar's tab that shows the stack, which is also the name of its icon
    output: ClassVar[tuple[str, int]] = "ShaderNodeOutputMaterial", 0  # the node and the input that a whole stack feeds
    has_surface: ClassVar[bool] = True  # whether the picture lies on an object's faces
    exports_finish: ClassVar[bool] = False  # whether every file and shader made from the stack includes its finish
    is_an_object: ClassVar[bool] = False  # whether the pattern is its object, whose transform sizes and moves it
    is_overlay: ClassVar[bool] = False  # whether the stack lies over a shader of the user's
    # For each operation that this host lacks, the reason to show. An empty reason allows the operation.
    refusals: ClassVar[Mapping[str, str]] = {"remove": "It has one layer only"}

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            Host.kinds[cls.name] = cls

    def __init__(self, stack: Stack) -> None:
        self.stack = stack

    @property
    def title(self) -> str:
        """The name of the whole stack, for files and messages."""
        return self.stack.owner.name

    @property
    def shows_colors(self) -> bool:
        """Whether the finish shows the layers' colours, and not only their shapes."""
        return True

    @property
    def is_unlit_picture(self) -> bool:
        """Whether the stack glows by itself, with no shader of the user's under it."""
        return self.stack.style in GLOWING

    @property
    def movable_nodes(self) -> Iterable[Node]:
        """The nodes that may be pushed aside in the editor to make room for a layer."""
        return self.stack.tree.nodes

    def check(self, operation: str) -> None:
        """Raises with the reason if this host lacks the operation."""
        if reason := self.refusals.get(operation):
            raise InputError(f"{reason}.")

    def caption(self, layer: Layer) -> tuple[str, Any]:
        """Returns the layer's text and icon in the list of layers."""
        return layer.name, "TEXTURE" if layer.pattern.definition.has_view else "WORLD"

    def offers(self, layer: Layer, group: GroupNode, name: str) -> bool:
        """Tells whether the panels show this parameter of one of the layer's nodes."""
        return name != "position" or not layer.is_mapped(name)

    def set_up(self, recipe: Recipe) -> None:
        """Adds what this kind of stack needs beyond its nodes, once those have been built from `recipe`."""

    def pattern_values(self, recipe: LayerRecipe, space: str) -> dict[str, Any]:
        """Returns the values for a pattern's node. A node cannot march a ray, so it fills `space` or shows a slice."""
        changes = {"volume": space == VOLUME, "sliced": space != SOLID}
        declared = {name: value for name, value in changes.items() if name in recipe.definition.declared()}
        return {**recipe.parameters, **declared, "space": space}

    def follow_camera(self, layer: Layer) -> None:
        """Adds or removes the drivers by which a pattern follows the scene's camera."""

    def keep_own_inputs(self, layer: Layer) -> set[str]:
        """Notes and returns the inputs that the user has taken over from the scene, so that a swap leaves them."""
        return set()

    def place_preset(self, layer: Layer) -> None:
        """Adjusts a layer that has just come from a built-in preset to the scene, as by moving it into view."""

    def accept(self, layer: Layer, recipe: Recipe) -> tuple[LayerRecipe, ...]:
        """Returns those of the recipe's layers that can replace `layer`. Raises if none can."""
        return recipe.named_layers

    def accepts_coordinates(self, coordinates: str) -> bool:
        """Tells whether the stack's mapping may be switched to this value of its Coordinates option."""
        return True

    def suited(self, recipe: Recipe) -> Recipe:
        """Returns a preset adapted to replace a layer of this stack, which lamps may light or a mask may cut out."""
        return recipe

    def take_mapping(self, layer: Layer, recipe: Recipe) -> None:
        """Adapts the stack's mapping to the pattern that the layer has just been given from `recipe`."""

    def take_finish(self, recipe: Recipe) -> None:
        """Gives the stack as much of the recipe's finish as this host allows."""

    def follow_options(self) -> None:
        """Updates the nodes and settings round the stack, after one of its options has changed."""

    def follow_edits(self) -> None:
        """Updates what a shader cannot work out by itself, after the user has edited the material."""

    def parts(self) -> list[tuple[str, GroupNode | None]]:
        """Lists the parts of a recipe, such as "finish", that the stack holds, each with its node."""
        return []

    def part_defaults(self) -> dict[str, Any]:
        """Returns the part values that mark a recipe as this kind's, where the stack's own nodes give none."""
        return {}

    def fixed_tracks(self) -> dict[str, Any]:
        """Returns a one-keyframe track for each value that a new stack would drive, and that the user has set here."""
        return {}

    def show_in_scene(self, context: Context) -> None:
        """Puts the stack's material on the active object, or its world in the scene. The earlier one is kept."""
        raise NotImplementedError

    def saved_parts(self, values: dict[str, Any], layers: Recipe) -> dict[str, Any]:
        """Returns the part values to save with the recipe `layers`, so that adding it rebuilds this stack."""
        return values

    def whole_sky(self, obj: Object | None, read: Reader) -> Snapshot:
        """Reads the full panorama round the camera. Only a world or a volume has one."""
        raise NotImplementedError

    def remove(self) -> None:
        """Removes the whole stack from its tree. Only an overlay can be removed."""
        raise NotImplementedError

    def move(self, by: int) -> None:
        """Moves an overlay up or down among the others. Any other host does nothing."""
