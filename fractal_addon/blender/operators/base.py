"""What our operators share: a reason when they cannot run, one message when they fail, and a sync when they end."""

import contextlib
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

from ...baker import finish
from ...errors import FractalError
from ...recipes.recipe import Recipe
from ..bpy_types import Context, Event, Owner
from ..cache import scheduler, sync
from ..model import recipes
from ..model.stack import Layer, Stack
from ..scene import solids
from .context import layer_to_work_on, shows_world

Result = set[Any]  # what Blender wants back from an operator, such as {"FINISHED"}


def mode_obstacle(context: Context) -> str | None:
    return None if context.mode == "OBJECT" else "Go back to Object Mode first"


def preset_property(default: str = "julia") -> Any:
    return StringProperty(name="Preset", description="A preset's name or a recipe file", default=default)


class Operator(bpy.types.Operator):
    """An operator that says why it cannot run, and turns our errors into reports.

    A subclass named FRACTAL_OT_add_card gets the id "fractal.add_card", and the label "Add Card" unless it has its own.
    """

    bl_options = {"REGISTER", "UNDO"}

    def __init_subclass__(cls) -> None:
        if (name := cls.__name__.removeprefix("FRACTAL_OT_")) != cls.__name__:
            cls.bl_idname, cls.bl_label = f"fractal.{name}", vars(cls).get("bl_label", name.replace("_", " ").title())

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        """Returns the reason why it cannot run, for the tooltip."""
        return None

    def run(self, context: Context) -> None:
        raise NotImplementedError

    @property
    def is_interactive(self) -> bool:
        """Whether a button started it, and not a script."""
        return self.options.is_invoke and not bpy.app.background

    def sync(self, owner: Owner) -> None:
        """Brings an owner's bakes up to date. A script waits for that, and in the interface the timer does it."""
        scheduler.request(owner)
        finish(sync.make_room(owner) if self.is_interactive else sync.sync(owner))

    def show_change(self, stack: Stack) -> None:
        """Syncs a stack whose pattern has changed, first switching it to Live if it shows a bake of the user's."""
        if stack.has_users_bake:
            stack.shows_baked = False
        self.sync(stack.owner)

    def fail(self, error: Exception) -> Result:
        """Reports the error, and returns the operator's result."""
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        if reason := cls.obstacle(context):
            cls.poll_message_set(reason)
        return not reason

    def invoke(self, context: Context, event: Event) -> Result:
        return self.execute(context)

    def execute(self, context: Context) -> Result:
        try:
            self.run(context)
        except FractalError as error:
            return self.fail(error)
        return {"FINISHED"}


class LayerOperator(Operator):
    """An operator that works on the layer that the sidebar shows."""

    edits = True  # whether it changes the layer, which must then not be linked from another file
    operation = ""  # its name among the `refusals` of hosts
    needs: tuple[str, str] | None = None  # what the pattern must declare, such as "has_view", and the reason if not

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        if (layer := layer_to_work_on(context)) is None:
            return (
                "Add a Fractal world first" if shows_world(context) else "Select an object that has a Fractal material"
            )
        return (cls.edits and layer.stack.lock) or layer.host.refusals.get(cls.operation) or cls.layer_obstacle(layer)

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        """Returns the reason why it cannot work on this layer."""
        return cls.needs[1] if cls.needs and not getattr(layer.pattern.definition, cls.needs[0]) else None

    def edit(self, layer: Layer) -> None:
        raise NotImplementedError

    def run(self, context: Context) -> None:
        """Calls `edit` on the selected layer, and then shows the change."""
        layer = self.selected(context)
        self.edit(layer)
        self.show_change(layer.stack)

    @staticmethod
    def selected(context: Context) -> Layer:
        """Returns the layer to work on, with its keyframes and drivers brought to the present frame."""
        context.view_layer.update()
        layer = layer_to_work_on(context)
        assert layer is not None
        return layer

    @classmethod
    def selected_alone(cls, context: Context) -> Recipe:
        """Returns a recipe of the selected layer alone, without the rest of its stack."""
        return Recipe.alone(recipes.layer_recipe(cls.selected(context), context.active_object))

    def execute(self, context: Context) -> Result:
        if not self.is_interactive and layer_to_work_on(context):  # In the interface, the timer has done this.
            solids.separate_copies(context.view_layer.objects.active)
            with contextlib.suppress(FractalError):  # The operator has its own message for that.
                for layer in self.selected(context).stack.layers:
                    finish(sync.fit_values(layer))
        return super().execute(context)


class FileWriter(ExportHelper):
    """Blender's own helper, for a file that is named after the stack, and whose suffix follows a setting."""

    bl_options: set[Any] = set()
    edits = False
    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    suffix: Any
    selected: Any

    @property
    def filename_ext(self) -> str:
        return self.suffix

    @property
    def path(self) -> str:
        return bpy.path.abspath(self.filepath)

    def invoke(self, context: Context, event: Event) -> Result:
        self.filepath = bpy.path.clean_name(self.selected(context).host.title) + self.suffix
        return super().invoke(context, event)
