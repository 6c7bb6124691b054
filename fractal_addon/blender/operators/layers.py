"""Values, formulas, transforms and layers."""

import contextlib
from typing import TypeVar

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ...errors import InputError, known_name, plain_name
from ...formulas import BUILT_IN
from ...recipes.parts import PARTS
from ...recipes.recipe import Recipe
from ...search.variations import best_slice
from ...search.views import home_of
from ...surface import transforms as kinds
from ..animation import transitions
from ..bpy_types import Context, Struct
from ..editing import layers, options, presets, set_value, transforms
from ..library import preset_named
from ..model import recipes
from ..model.stack import Layer
from ..scene import solids
from .base import LayerOperator, preset_property
from .context import active_layer, edited_tree, shown_owner
from .gallery import undo_gallery_click

T = TypeVar("T")

DIRECTIONS = [("UP", "Up", ""), ("DOWN", "Down", "")]
_MOST_AIMED_STEPS = 2000  # With more, the search would hold up the click.


def moved(items: list[T], index: int, direction: str) -> list[T]:
    """Returns a list with one item moved a place "UP" or "DOWN", if there is room."""
    others = items[:index] + items[index + 1 :]
    others.insert(max(index + (-1 if direction == "UP" else 1), 0), items[index])
    return others


class FRACTAL_OT_set_value(LayerOperator):
    """Set a parameter of the selected layer, by the name and the text that the command line's --set takes"""

    name: StringProperty(name="Name", description="Such as zoom, 2.opacity or finish.coat")
    value: StringProperty(name="Value", description="Such as 1.5, -0.8,0.156 or #ff8000")

    def run(self, context: Context) -> None:
        notes: list[str] = []
        text = bpy.path.abspath(self.value) if self.value.startswith("//") else self.value
        stack = set_value.set_value(self.selected(context), self.name, text, notes).stack
        if notes:
            self.report({"WARNING"}, " ".join(notes))
        if plain_name(self.name).partition(".")[0] in PARTS:  # These act after a bake, which stays right.
            self.sync(stack.owner)
        else:
            self.show_change(stack)


class FRACTAL_OT_set_formula(LayerOperator):
    """Iterate this formula"""

    formula: StringProperty(name="Formula", description="The next z, or the name of a built-in formula")

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return None if "formula" in layer.pattern.options else "It has no formula"

    @classmethod
    def description(cls, context: Context, properties: Struct) -> str:
        built_in = BUILT_IN.get(properties.formula)
        return f"{built_in.help}:  {built_in.text}" if built_in else "Put this text in the field, where you can edit it"

    def edit(self, layer: Layer) -> None:
        pattern, formula = layer.pattern, layer.pattern.definition.parameters["formula"].parse(self.formula)
        if formula != pattern.options["formula"] and (home := home_of(formula, pattern.kind_name)):
            # Another formula's view would show little of this one.
            kept = pattern.taken_inputs
            values = {"zoom": 0, "pan": (0, 0), "power": 2, **home}
            if "power" not in kept:
                layers.set_options(layer, pattern, power=values["power"])
            pattern.set_values(**{name: value for name, value in values.items() if name not in kept})
        options.change(layer, pattern, "formula", formula)


class FRACTAL_OT_upgrade(LayerOperator):
    """Give the nodes of an older file the sliders that they lack. The picture stays the same"""

    bl_label = "Upgrade Nodes"

    def run(self, context: Context) -> None:
        layer = self.selected(context)
        for group in layer.groups:
            group.upgrade()
        if shape := layer.pattern.shape_node:
            solids.add_close_up_nodes(shape)
        self.sync(layer.owner)


class FRACTAL_OT_add_transform(LayerOperator):
    """Add a transform to the picture"""

    kind: EnumProperty(name="Kind", items=[(name, each.title, each.help) for name, each in kinds.TRANSFORMS.items()])

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return transforms.obstacle(layer)

    def edit(self, layer: Layer) -> None:
        order = transforms.order_of(layer)
        name = kinds.another(self.kind, order)
        transforms.set_order(layer, (*order, name))
        if self.kind == "kaleidoscope":
            _aim(layer, name)


def _aim(layer: Layer, kaleidoscope: str) -> None:
    """Turns a new kaleidoscope to the slice of the picture that has most to see."""
    with contextlib.suppress(InputError):  # The user's nodes feed a value that cannot be read.
        recipe = recipes.layer_recipe(layer)
        if layer.transforms and recipe.most_steps <= _MOST_AIMED_STEPS and not recipe.outruns_float32:
            layer.transforms.set_values(**{f"{kaleidoscope}_angle": best_slice(Recipe.alone(recipe), kaleidoscope)})


class _TransformOperator(LayerOperator):
    """An operator on the transform that its `name` gives."""

    name: StringProperty(name="Name", description="As a recipe has it, such as twist or twist_2")

    def position(self, layer: Layer) -> tuple[list[str], int]:
        """Returns the layer's transforms, and the index of the named one."""
        order = list(transforms.order_of(layer))
        if not order:
            raise InputError("It has no transforms.")
        return order, order.index(known_name("transform", self.name, order))


class FRACTAL_OT_remove_transform(_TransformOperator):
    """Remove this transform, with its keys"""

    def edit(self, layer: Layer) -> None:
        order, index = self.position(layer)
        transforms.set_order(layer, tuple(order[:index] + order[index + 1 :]))


class FRACTAL_OT_move_transform(_TransformOperator):
    """Change the order of the transforms. The top one is applied to the picture first"""

    direction: EnumProperty(name="Direction", items=DIRECTIONS)

    def edit(self, layer: Layer) -> None:
        order, index = self.position(layer)
        transforms.set_order(layer, tuple(moved(order, index, self.direction)))


class FRACTAL_OT_stack_layer(LayerOperator):
    """Blend the gallery's preset into this picture, just above this layer. They share a mapping and a finish"""

    preset: preset_property()

    def run(self, context: Context) -> None:
        recipe = preset_named(self.preset)
        undo_gallery_click(self, context, recipe)
        self.show_change(presets.blend_in(self.selected(context), recipe).stack)


class _StackEditor(LayerOperator):
    """An operator that needs another layer, or a shader of the user's, to be there."""

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return None if layer.stack.layers[1:] else layer.host.refusals["remove"]


class FRACTAL_OT_remove_layer(_StackEditor):
    """Remove this layer, with its keys"""

    def run(self, context: Context) -> None:
        layer = self.selected(context)
        if layer.stack.layers[1:]:
            transitions.cancel_approach(layer)
            self.show_change(layers.remove(layer).stack)
        else:
            layer.host.remove()
            self.sync(layer.owner)


class FRACTAL_OT_move_layer(_StackEditor):
    """Move this layer up or down the stack"""

    direction: EnumProperty(name="Direction", items=DIRECTIONS)

    def edit(self, layer: Layer) -> None:
        layers.move(layer, 1 if self.direction == "UP" else -1)


class FRACTAL_OT_select_layer(LayerOperator):
    """Show this layer in the panels"""

    bl_options = {"UNDO"}
    edits = False

    layer: IntProperty(name="Layer", description="Counted from the bottom, which is 1", default=1)

    def run(self, context: Context) -> None:
        owner = shown_owner(context) if active_layer(context) else context.scene.world
        listed = Layer.all_in(owner)
        if not 1 <= self.layer <= len(listed):
            raise InputError(f"There is no layer {self.layer}. It has {len(listed)}.")
        layer = listed[self.layer - 1]
        layer.select(within=owner)
        if layer.tree == edited_tree(context):
            layer.tree.nodes.active = layer.pattern.node
