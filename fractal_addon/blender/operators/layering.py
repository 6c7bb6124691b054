"""Formulas, transforms and layers."""

import contextlib
from typing import Any

from bpy.props import EnumProperty, IntProperty, StringProperty

from ...baker import finish
from ...errors import InputError, known_name
from ...formulas import BUILT_IN
from ...recipes.recipe import Recipe
from ...search.variations import best_slice
from ...search.views import home_of
from ...surface import transforms as kinds
from ...surface.finishes import GLOWING
from ..animation import keys
from ..bake import showing
from ..library import is_ours, preset_named, suited
from ..material import layers, options, overlays, reading, transforms
from ..material.look import ACTIVE, Look, tree_of
from .base import LookOperator, active_look, edited_tree, preset_property, settle_preset, show_change, shown_owner
from .browsing import take_back_the_click

_DIRECTIONS = [("UP", "Up", ""), ("DOWN", "Down", "")]
_MOST_AIMED_STEPS = 2000  # with more, the search would hold up the click


class FRACTAL_OT_set_formula(LookOperator):
    """Iterate this formula"""

    bl_idname = "fractal.set_formula"
    bl_label = "Set Formula"

    formula: StringProperty(name="Formula", description="The next z, or the name of a built-in formula")

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or (
            None if "formula" in cls.look(context).pattern.options else "It has no formula"
        )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        built_in = BUILT_IN.get(properties.formula)
        return f"{built_in.help}:  {built_in.text}" if built_in else "Put this text in the field, where you can edit it"

    def run(self, context: Any) -> None:
        look = self.look(context)
        pattern, formula = look.pattern, look.pattern.subject.parameters["formula"].parse(self.formula)
        if formula != pattern.options["formula"] and (home := home_of(formula, pattern.kind_name)):
            # Another formula's view would show little of this one.
            kept = keys.taken_inputs(pattern)
            values = {"zoom": 0, "pan": (0, 0), "power": 2, **home}
            if "power" not in kept:
                layers.set_options(look, pattern, power=values["power"])
            pattern.set_values(**{name: value for name, value in values.items() if name not in kept})
        options.change(look, pattern, "formula", formula)
        show_change(look, self.is_interactive)


class FRACTAL_OT_upgrade(LookOperator):
    """Give the nodes of an older file the sliders that they lack. The picture stays the same"""

    bl_idname = "fractal.upgrade"
    bl_label = "Upgrade Nodes"

    def run(self, context: Any) -> None:
        look = self.look(context)
        for group in look.groups:
            group.upgrade()
        if not look.shows_baked:  # a bake is still right, and may have taken hours
            show_change(look, self.is_interactive)


class FRACTAL_OT_add_transform(LookOperator):
    """Add a transform to the picture"""

    bl_idname = "fractal.add_transform"
    bl_label = "Add Transform"

    kind: EnumProperty(name="Kind", items=[(name, each.title, each.help) for name, each in kinds.TRANSFORMS.items()])

    def run(self, context: Any) -> None:
        look = self.look(context)
        if look.fills_space:
            raise InputError("A transform moves a flat picture, and this one fills space.")
        order = transforms.order_of(look)
        name = kinds.another(self.kind, order)
        transforms.set_order(look, (*order, name))
        if self.kind == "kaleidoscope":
            _aim(look, name)
        show_change(look, self.is_interactive)


def _aim(look: Look, kaleidoscope: str) -> None:
    with contextlib.suppress(InputError):  # as when the user's nodes feed a value that cannot be read
        layer = reading.layer_of(look)
        if look.transforms and layer.most_steps <= _MOST_AIMED_STEPS and not layer.outruns_float32:
            look.transforms.set_values(**{f"{kaleidoscope}_angle": best_slice(Recipe.alone(layer), kaleidoscope)})


class _TransformOperator(LookOperator):
    def position(self, look: Look) -> tuple[list[str], int]:
        order = list(transforms.order_of(look))
        if not order:
            raise InputError("It has no transforms.")
        return order, order.index(known_name("transform", self.name, order))


class FRACTAL_OT_remove_transform(_TransformOperator):
    """Remove this transform, with its keys"""

    bl_idname = "fractal.remove_transform"
    bl_label = "Remove Transform"

    name: StringProperty(name="Name", description="As a recipe has it, such as twist or twist_2")

    def run(self, context: Any) -> None:
        look = self.look(context)
        order, index = self.position(look)
        transforms.set_order(look, tuple(order[:index] + order[index + 1 :]))
        show_change(look, self.is_interactive)


class FRACTAL_OT_move_transform(_TransformOperator):
    """Change the order of the transforms. The top one is applied to the picture first"""

    bl_idname = "fractal.move_transform"
    bl_label = "Move Transform"

    name: StringProperty(name="Name", description="As a recipe has it, such as twist or twist_2")
    direction: EnumProperty(name="Direction", items=_DIRECTIONS)

    def run(self, context: Any) -> None:
        look = self.look(context)
        order, index = self.position(look)
        order.insert(max(index + (-1 if self.direction == "UP" else 1), 0), order.pop(index))
        transforms.set_order(look, tuple(order))
        show_change(look, self.is_interactive)


class FRACTAL_OT_stack_layer(LookOperator):
    """Blend the gallery's preset into this picture, just above this layer. They share a mapping and a finish"""

    bl_idname = "fractal.stack_layer"
    bl_label = "Stack Layer"

    preset: preset_property()

    def run(self, context: Any) -> None:
        recipe = preset_named(self.preset)
        take_back_the_click(context, recipe)
        look = self.look(context)
        added = suited(recipe, look.style not in GLOWING, over=look.owner).laid_on_top()
        layers.check_room(look, added)
        if not look.pattern.node.label and len(look.layers) == 1:
            look.pattern.node.label = look.owner.name
        for layer in added:
            look = layers.add(look, layer)
            if is_ours(recipe):
                settle_preset(look)
        show_change(look, self.is_interactive)


class _LayerOperator(LookOperator):
    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        return None if cls.look(context).layers[1:] or cls.look(context).is_overlay else "It has one layer only"


class FRACTAL_OT_remove_layer(_LayerOperator):
    """Remove this layer, with its keys"""

    bl_idname = "fractal.remove_layer"
    bl_label = "Remove Layer"

    def run(self, context: Any) -> None:
        look = self.look(context)
        if look.layers[1:]:
            show_change(layers.remove(look), self.is_interactive)
        else:
            overlays.remove(look)
            if not self.is_interactive:  # in the interface, the watcher does this
                finish(showing.share_room(look.owner))


class FRACTAL_OT_move_layer(_LayerOperator):
    """Move this layer up or down the stack"""

    bl_idname = "fractal.move_layer"
    bl_label = "Move Layer"

    direction: EnumProperty(name="Direction", items=_DIRECTIONS)

    def run(self, context: Any) -> None:
        look = self.look(context)
        by, last = (1, look.layers[-1]) if self.direction == "UP" else (-1, look.layers[0])
        (overlays.move if look.is_overlay and last.number == look.number else layers.move)(look, by)
        show_change(look, self.is_interactive)


class FRACTAL_OT_select_layer(LookOperator):
    """Show this layer in the panels"""

    bl_idname = "fractal.select_layer"
    bl_label = "Select Layer"
    bl_options = {"UNDO"}
    edits = False

    layer: IntProperty(name="Layer", description="Counted from the bottom, which is 1", default=1)

    def run(self, context: Any) -> None:
        owner = shown_owner(context) if active_look(context) else context.scene.world
        stack = Look.all_in(owner)
        if not 1 <= self.layer <= len(stack):
            raise InputError(f"There is no layer {self.layer}. It has {len(stack)}.")
        tree_of(owner)[ACTIVE] = stack[self.layer - 1].number
        if (tree := edited_tree(context)) and stack[self.layer - 1].tree == tree:
            tree.nodes.active = stack[self.layer - 1].pattern.node
