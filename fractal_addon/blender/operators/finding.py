"""The buttons that go to a minibrot."""

from typing import Any

from bpy.props import EnumProperty, FloatProperty

from ...baker import Steps, finish, worker
from ...errors import InputError
from ...search import minibrots
from ..animation import animator, keys
from ..bake import colors, counts, showing
from ..material import reading
from ..material.look import Look
from .long_running import LongOperator

_TARGETS = [
    ("MINIBROT", "Minibrot", "A small copy of the whole set"),
    ("JULIA", "Julia Set", "The Julia set that is embedded round it, three quarters of the way down"),
]


class _Finder(LongOperator):
    bl_options = {"UNDO"}
    target: Any
    past: Any = None

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or minibrots.obstacle(cls.look(context).pattern.subject)

    def steps(self, context: Any) -> Steps:
        context.view_layer.update()
        look = self.look(context)
        if taken := keys.taken_inputs(look.pattern) & {"center", "pan"}:
            raise InputError(f"Find moves the view, and its {min(taken).title()} is keyed or linked. Clear that first.")
        identity, (layer,) = look.identity, reading.pattern_recipe(look).layers
        view = yield from worker.run(minibrots.view_of_nearest, layer, self.target == "JULIA", self.past)
        look = Look.find(identity)
        count = view.pop("iterations")
        look.pattern.set_values(**view)
        if counts.follows_zoom(look.pattern):
            counts.give(look.pattern, count)
        else:
            look.pattern.set_iterations(count)
        colors.mark_stale(look.pattern)
        animator.note_explored(look)
        look.shows_baked = False
        if not self.is_interactive:  # in the interface, the watcher does this
            finish(showing.update(look))


class FRACTAL_OT_find(_Finder):
    """Go to the minibrot nearest the middle of the view. In Explore, F and J find what is under the cursor"""

    bl_idname = "fractal.find"
    bl_label = "Find"

    target: EnumProperty(name="Find", items=_TARGETS)


class FRACTAL_OT_find_deeper(_Finder):
    """Dive along the edge of the set, to a minibrot or a Julia set at any depth"""

    bl_idname = "fractal.find_deeper"
    bl_label = "Find Deeper"

    target: EnumProperty(name="Find", items=_TARGETS, default="JULIA")
    past: FloatProperty(name="Past Zoom", description=minibrots.PAST.help, default=100, soft_min=5, soft_max=300)

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self)
