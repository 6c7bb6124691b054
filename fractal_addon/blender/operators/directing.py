"""The operators that give a layer its colours, and limit it to part of its object."""

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty

from ...errors import InputError
from ...search import swatches
from ...surface.regions import Region
from ..bpy_types import Context, Struct
from ..editing import colors, limits
from ..model.stack import Layer
from .base import LayerOperator
from .image_reader import ImageReader


class FRACTAL_OT_set_colors(LayerOperator):
    """Recolor all of the layer from two to five colors"""

    colors: StringProperty(name="Colors", description="Hex codes with commas between, such as #c8102e,#0b3d2e")

    def edit(self, layer: Layer) -> None:
        colors.recolor(layer, swatches.parse(bpy.path.abspath(self.colors)))


class FRACTAL_OT_take_colors(ImageReader, LayerOperator):
    """Recolor the layer with the main colors of a picture or a logo"""

    bl_options = {"UNDO"}

    def edit(self, layer: Layer) -> None:
        colors.recolor(layer, swatches.of_image(self.pixels()))


class FRACTAL_OT_count_colors(LayerOperator):
    """Use one color more, or one fewer"""

    bl_label = "Number of Colors"
    bl_options = {"UNDO", "INTERNAL"}

    more: IntProperty(name="More", default=1, min=-1, max=1)

    @classmethod
    def description(cls, context: Context, properties: Struct) -> str:
        return "Use one color more" if properties.more > 0 else "Use one color fewer"

    def edit(self, layer: Layer) -> None:
        shown = colors.shown(layer)
        if not swatches.FEWEST <= len(shown) + self.more <= swatches.MOST:
            raise InputError(f"A layer takes {swatches.FEWEST} to {swatches.MOST} colors.")
        middle = [swatches.halfway(*shown[-2:])] if self.more > 0 else []
        colors.recolor(layer, [*shown[: -1 if middle else -2], *middle, shown[-1]])


class FRACTAL_OT_limit_layer(LayerOperator):
    """Show the layer only on part of the object"""

    operation = "where"

    kind: EnumProperty(
        name="Kind",
        items=[(name.upper(), name.replace("_", " ").title(), tip) for name, tip in Region.where.among.items()],
    )
    name: StringProperty(name="Name", description=Region.where_name.help, options={"SKIP_SAVE"})
    start: FloatProperty(
        name="From", description=Region.where_start.help, default=Region.where_start.default, options={"SKIP_SAVE"}
    )
    end: FloatProperty(
        name="To", description=Region.where_end.help, default=Region.where_end.default, options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: Struct) -> str:
        return Region.where.among[properties.kind.lower()]

    def run(self, context: Context) -> None:
        layer = self.selected(context)
        given = (name for name in ("start", "end") if self.properties.is_property_set(name))
        heights = {
            f"where_{name}": Region.declared()[f"where_{name}"].parse(round(getattr(self, name), 7)) for name in given
        }
        limits.limit(layer, self.kind.lower(), self.name, context.view_layer.objects.active, **heights)
        if layer.stack.layers[1:]:  # One bake of several layers cannot hold it.
            self.show_change(layer.stack)
        else:
            self.sync(layer.owner)
