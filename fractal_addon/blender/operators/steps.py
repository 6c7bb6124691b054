"""The operators that edit a hybrid's list of steps."""

from bpy.props import EnumProperty, IntProperty

from ...errors import InputError
from ...patterns.solid.hybrids import KINDS, Link
from ..editing import steps
from ..model.stack import Layer
from .base import LayerOperator
from .layers import DIRECTIONS, moved


class _HybridOperator(LayerOperator):
    """An operator that needs a hybrid."""

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return None if steps.links_of(layer) else "Only a hybrid has steps"


class FRACTAL_OT_add_step(_HybridOperator):
    """Add a step to the end of the chain"""

    kind: EnumProperty(name="Kind", items=[(name, name.title(), each.help) for name, each in KINDS.items()])

    def edit(self, layer: Layer) -> None:
        steps.arrange(layer, steps.links_of(layer), self.kind)


class _StepOperator(_HybridOperator):
    """An operator on the step that its `number` gives."""

    number: IntProperty(name="Number", description="The step's number, as in step1", default=1)

    def position(self, layer: Layer) -> tuple[list[Link], int]:
        """Returns the hybrid's steps, and the index of the numbered one."""
        links = steps.links_of(layer)
        if self.number not in (numbers := [link.number for link in links]):
            raise InputError(f"There is no step {self.number}.")
        return links, numbers.index(self.number)


class FRACTAL_OT_remove_step(_StepOperator):
    """Remove this step, with its keys"""

    def edit(self, layer: Layer) -> None:
        links, index = self.position(layer)
        steps.arrange(layer, links[:index] + links[index + 1 :])


class FRACTAL_OT_move_step(_StepOperator):
    """Change the order of the steps. The top one gives the outline, and the later ones the ornament"""

    direction: EnumProperty(name="Direction", items=DIRECTIONS)

    def edit(self, layer: Layer) -> None:
        links, index = self.position(layer)
        steps.arrange(layer, moved(links, index, self.direction))
