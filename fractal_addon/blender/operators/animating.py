"""Animating a look over the scene's frames."""

from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ...baker import Steps, worker
from ...errors import InputError
from ...recipes.recipe import Recipe
from ...search.dives import dive_keys
from ...search.morphs import oval_for
from ..animation import curves, record
from ..animation.animator import LOOP, UNTRIED_MORPH, ZOOM, Animator
from ..bake import sequences, showing
from ..material import reading
from ..material.group_node import GroupNode
from ..material.look import Look
from .baking import BakeSettings
from .long_running import LongOperator

_KINDS = [
    ("LOOP", "Loop", "Cycle the palette, or twinkle and sway, so that the scene's last frame leads into its first"),
    (
        "MORPH",
        "Morph",
        "Move a Julia set's constant round a small loop, chosen so that the picture keeps its character",
    ),
    (
        "ZOOM",
        "Zoom",
        "Dive at a constant speed from the whole set into this view. A dive too deep to draw live is baked",
    ),
]


class FRACTAL_OT_animate(LongOperator):
    """Animate over the scene's frames, with ordinary keys and drivers"""

    bl_idname = "fractal.animate"
    bl_label = "Animate"
    bl_options = {"UNDO"}

    kind: EnumProperty(name="Kind", items=_KINDS)
    size: IntProperty(
        name="Size", description=BakeSettings.SEQUENCE_SIZE_HELP, default=sequences.SIDE, options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(tip for kind, _, tip in _KINDS if kind == properties.kind)

    def steps(self, context: Any) -> Steps:
        context.view_layer.update()
        look = self.look(context)
        identity, scene = look.identity, context.scene
        # The picture loops only if every layer does.
        others = [each for each in look.layers if each.number != look.number and self.kind != ZOOM]
        for other in others:
            Animator(other, scene, LOOP).keep_looping(only_check=True)
        animator = Animator(look, scene, ZOOM if self.kind == ZOOM else LOOP)
        {"ZOOM": animator.zoom, "MORPH": animator.begin_morph, "LOOP": animator.loop}[self.kind]()
        self.has_changed_the_file = True
        for other in others:
            Animator(other, scene, LOOP).keep_looping()
        for each in look.layers if self.kind != ZOOM else ():
            if each.transforms:
                Animator(each, scene, LOOP, each.transforms).loop_spirals()
        if self.properties.is_property_set("size"):
            look.owner.fractal.sequence_size = self.size
        if self.kind != LOOP:
            yield from (_hold_contrast if self.kind == ZOOM else _morph)(look)
        yield from _shown_anew(Look.find(identity), self.is_interactive)


class FRACTAL_OT_remove_animation(LongOperator):
    """Remove the keys and drivers that Animate made. Your own stay"""

    bl_idname = "fractal.remove_animation"
    bl_label = "Remove Animation"
    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or (None if animated_groups(cls.look(context)) else "Animate has made none")

    def steps(self, context: Any) -> Steps:
        look = self.look(context)
        for group in animated_groups(look):
            for kind in record.kinds(group):
                record.remove(group, kind)
        self.has_changed_the_file = True
        if sequences.is_shown(look) or not look.shows_baked:
            yield from _shown_anew(look, self.is_interactive)


def animated_groups(look: Look) -> list[GroupNode]:
    return [group for each in look.layers for group in (each.pattern, each.transforms) if group and record.kinds(group)]


def _shown_anew(look: Look, is_interactive: bool) -> Steps:
    scene = bpy.context.scene
    scene.frame_set(scene.frame_current)
    return showing.update(look, leave_stills=is_interactive)


def _morph(look: Look) -> Steps:
    identity = look.identity
    try:
        recipe = Recipe.alone(reading.layer_of(look))
    except InputError:  # the user's own nodes are part of the picture, so it cannot be tried out
        oval = UNTRIED_MORPH
    else:
        oval = yield from worker.call(oval_for, recipe)
    Animator(Look.find(identity), bpy.context.scene, LOOP).loop(oval)


def _hold_contrast(look: Look) -> Steps:
    """Counts crowd together on the way down, until a deep view's colours find their own range."""
    identity = look.identity
    yield from showing.need(look)  # for the iterations that it gains
    look, scene = Look.find(identity), bpy.context.scene
    if not (dive := Animator(look, scene, ZOOM).dive):
        return
    try:
        recipe = reading.pattern_recipe(look, frame=scene.frame_end * curves.pace(scene), left_out=["offset"])
    except InputError:
        return
    if tracks := (yield from worker.call(dive_keys, recipe, *dive)):
        look, scene = Look.find(identity), bpy.context.scene
        animator = Animator(look, scene, ZOOM)
        was_looped = animator.make_way_for_colors()
        offset = look.pattern.value("offset")
        animator.key_by_zoom(tracks | {"offset": [(zoom, value + offset) for zoom, value in tracks["offset"]]})
        if was_looped:
            Animator(look, scene, LOOP).loop()
