"""What our operators share: a reason when they cannot run, and one message when they fail."""

import contextlib
from typing import Any

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper

from ...baker import finish
from ...color.palette import Palette
from ...errors import FractalError
from ...recipes.recipe import Recipe
from ..bake import colors, counts, showing
from ..bake.crowding import is_crowded_out
from ..material import layers, ramps, reading, skies
from ..material.look import Look
from ..scene import solids


def edited_tree(context: Any) -> Any:
    """The nodes that the Shader Editor shows, if that is where the call comes from."""
    space = context.space_data
    return space.edit_tree if getattr(space, "tree_type", "") == "ShaderNodeTree" else None


def edited_geometry(context: Any) -> Any:
    """Likewise for Geometry Nodes."""
    space = context.space_data
    return space.edit_tree if getattr(space, "tree_type", "") == "GeometryNodeTree" else None


def shows_world(context: Any) -> bool:
    return (
        context.space_data.shader_type == "WORLD" if edited_tree(context) else context.scene.fractal_target == "WORLD"
    )


def shown_owner(context: Any) -> Any:
    """The material, world or node group that the sidebar is about."""
    if tree := edited_tree(context):
        return context.space_data.id if tree.is_embedded_data else tree
    if shows_world(context):
        return context.scene.world
    obj = context.view_layer.objects.active  # a timer has no context.active_object
    return obj.active_material if obj else None


def active_look(context: Any) -> Look | None:
    """The one that the sidebar shows. In the Shader Editor, that follows the active node."""
    owner, tree = shown_owner(context), edited_tree(context)
    if tree and (node := tree.nodes.active) and node.select:
        chosen = (each for each in Look.all_in(owner) if each.pattern.node == node)
        return next(chosen, None) or Look.of(owner)
    return Look.of(owner)


def look_to_work_on(context: Any) -> Look | None:
    """A script has no sidebar to switch, so with no Fractal material it gets the world."""
    return active_look(context) or (Look.of(context.scene.world) if context.area is None else None)


def mode_obstacle(context: Any) -> str | None:
    return None if context.mode == "OBJECT" else "Go back to Object Mode first"


def preset_property(default: str = "julia") -> Any:
    return StringProperty(name="Preset", description="A preset's name or a recipe file", default=default)


class Operator(bpy.types.Operator):
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        """Why it cannot run, for the tooltip."""
        return None

    @property
    def is_interactive(self) -> bool:
        """Whether a button started it, and not a script."""
        return self.options.is_invoke and not bpy.app.background

    def invoke(self, context: Any, event: Any) -> Any:
        return self.execute(context)

    def run(self, context: Any) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        if reason := cls.obstacle(context):
            cls.poll_message_set(reason)
        return not reason

    def execute(self, context: Any) -> Any:
        try:
            self.run(context)
        except FractalError as error:
            return self.fail(error)
        return {"FINISHED"}

    def fail(self, error: Exception) -> Any:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}


def show_change(look: Look, is_interactive: bool) -> None:
    """After a quick operator. The interface does not wait: a sequence gets a progress bar, and a still the watcher."""
    if not is_interactive:
        finish(showing.update(look))
        return
    look.shows_baked = False
    refresh = bpy.ops.fractal.refresh  # type: ignore[attr-defined]
    crowded = (each for each in layers.all_showing(look.owner) if is_crowded_out(each) and not each.shows_baked)
    unsure = (*layers.showing(look), *crowded)
    if any(reading.moves(each) and showing.may_exceed_shader(each) for each in unsure) and refresh.poll():
        refresh("INVOKE_DEFAULT")


def settle_preset(look: Look) -> None:
    """Suits one of our presets to its scene. Its iterations and colours follow the view until they are set."""
    colors.note_given(look.pattern, look.pattern.subject.parameters)
    skies.hold_still(look)
    skies.bring_into_view(look)
    if showing.is_fractal(look):
        counts.follow_zoom(look.pattern)
        colors.take_as_model(look.pattern)


def write_palette(look: Look, palette: Palette, is_interactive: bool) -> None:
    """Only a sequence holds the colours. In the interface, the watcher leaves it, so that palettes can be browsed."""
    ramps.write(look, palette)
    if showing.shows_automatic_bake(look) and not is_interactive:
        finish(showing.update(look))


class LookOperator(Operator):
    """Works on the material or world that the sidebar shows."""

    edits = True

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        look = look_to_work_on(context)
        if look is None:
            return (
                "Add a Fractal world first" if shows_world(context) else "Select an object that has a Fractal material"
            )
        return look.lock if cls.edits else None

    def execute(self, context: Any) -> Any:
        if not self.is_interactive:
            solids.separate_copies(context.view_layer.objects.active)
            self._gain_iterations(context)
        return super().execute(context)

    def _gain_iterations(self, context: Any) -> None:
        """In the interface, the watcher has done this. A live picture is left as the script has seen it."""
        look = look_to_work_on(context)
        with contextlib.suppress(FractalError):  # the operator has its own message for that
            for each in filter(reading.outruns_float32, look.layers if look and not look.lock else ()):
                finish(counts.fit(each, showing.deepest_moments(each, context.scene)))

    @staticmethod
    def look(context: Any) -> Look:
        look = look_to_work_on(context)
        assert look is not None
        return look

    @classmethod
    def snapshot(cls, context: Any) -> reading.Snapshot:
        context.view_layer.update()  # brings keys and drivers to the current frame
        return reading.snapshot(cls.look(context), context.active_object)

    @classmethod
    def active_layer(cls, context: Any) -> Recipe:
        """As it would look by itself."""
        context.view_layer.update()
        return Recipe.alone(reading.layer_of(cls.look(context), context.active_object))


class FileWriter(ExportHelper):
    """Blender's own helper, for a file that is named after the look, and whose suffix follows a setting."""

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    suffix: Any
    look: Any

    @property
    def filename_ext(self) -> str:
        return self.suffix

    @property
    def path(self) -> str:
        return bpy.path.abspath(self.filepath)

    def invoke(self, context: Any, event: Any) -> Any:
        self.filepath = bpy.path.clean_name(self.look(context).title) + self.suffix
        return super().invoke(context, event)
