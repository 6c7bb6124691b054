"""The operators that move the view to a minibrot or an embedded Julia set."""

from typing import Any

from bpy.props import EnumProperty, FloatProperty

from ...baker import Steps, worker
from ...errors import InputError
from ...search import minibrots
from ..bpy_types import Context, Event
from ..editing import auto_colors, auto_iterations
from ..model import recipes
from ..model.stack import Layer
from .base import Result
from .long_operator import LongOperator

_TARGETS = [
    ("MINIBROT", "Minibrot", "A small copy of the whole set"),
    ("JULIA", "Julia Set", "The Julia set embedded around the minibrot, at three quarters of its zoom depth"),
]


class _Finder(LongOperator):
    """A search that moves the view to what it finds."""

    bl_options = {"UNDO"}
    target: Any
    past: Any = None

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return minibrots.obstacle(layer.pattern.definition)

    def steps(self, context: Context) -> Steps:
        layer = self.selected(context)
        if taken := layer.pattern.taken_inputs & {"center", "pan"}:
            raise InputError(f"Find moves the view, and its {min(taken).title()} is keyed or linked. Clear that first.")
        identity, (recipe,) = layer.identity, recipes.pattern_recipe(layer).layers
        view = yield from worker.run(minibrots.view_of_nearest, recipe, self.target == "JULIA", self.past)
        layer = Layer.find(identity)
        pattern, count = layer.pattern, view.pop("iterations")
        pattern.set_values(**view)
        if auto_iterations.is_following(pattern):
            auto_iterations.set_as_ours(pattern, count)
        else:
            pattern.set_iterations(count)
        auto_colors.request_fit(layer)
        layer.explored_zoom = pattern.value("zoom")
        self.show_change(layer.stack)


class FRACTAL_OT_find(_Finder):
    """Go to the minibrot nearest the middle of the view. In Explore, F and J find what is under the cursor"""

    target: EnumProperty(name="Find", items=_TARGETS)


class FRACTAL_OT_find_deeper(_Finder):
    """Dive along the edge of the set, to a minibrot or a Julia set at any depth"""

    target: EnumProperty(name="Find", items=_TARGETS, default="JULIA")
    past: FloatProperty(name="Past Zoom", description=minibrots.PAST.help, default=100, soft_min=5, soft_max=300)

    def invoke(self, context: Context, event: Event) -> Result:
        return context.window_manager.invoke_props_dialog(self)
