"""Makes many edits to a node tree for the price of one.

After each edit Blender updates the whole tree, so a tree would cost more than the square of its size. But Blender
starts no update while one is running. So the edits are made from the `update` method of a scratch tree.
"""

from collections.abc import Callable

import bpy

from ..bpy_types import Tree

_waiting: list[Callable[[], None]] = []


class ScratchTree(bpy.types.NodeTree):
    """A kind of tree that exists only while Fractal builds nodes."""

    bl_idname, bl_label, bl_icon = "FractalScratchTree", "Fractal", "NONE"

    @classmethod
    def poll(cls, context: object) -> bool:
        return False  # No editor offers it.

    def update(self) -> None:
        while _waiting:
            _waiting.pop()()


def edit(tree: Tree, change: Callable[[], None]) -> None:
    """Calls `change`, and then has Blender update the tree once.

    Until then, a node lacks the sockets that depend on its group or its zone. `change` must make no data-block.
    """
    errors: list[Exception] = []

    def attempt() -> None:
        try:
            change()
        except Exception as error:  # Blender would only print it.
            errors.append(error)

    scratch: Tree = bpy.data.node_groups.new(".Fractal Scratch", ScratchTree.bl_idname)  # type: ignore[arg-type]
    _waiting.append(attempt)
    scratch.nodes.new("NodeFrame")
    scratch.update()  # If Blender was in an update already, it has not called this.
    bpy.data.node_groups.remove(scratch)
    tree.nodes.remove(tree.nodes.new("NodeFrame"))
    if errors:
        raise errors[0]
