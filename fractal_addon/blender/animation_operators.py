"""Animating a look over the scene's frames."""

from typing import Any

from bpy.props import EnumProperty, IntProperty

from ..baker import Steps
from . import animation, baking, reading
from .bake_operators import BakeSettings
from .long_operator import LongOperator
from .operator import LookOperator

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
    size: IntProperty(name="Size", description=BakeSettings.SEQUENCE_SIZE_HELP, default=baking.SEQUENCE_SIDE)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(tip for kind, _, tip in _KINDS if kind == properties.kind)

    def steps(self, context: Any) -> Steps:
        context.view_layer.update()
        look = self.look(context)
        animator = animation.Animator(look, context.scene, "ZOOM" if self.kind == "ZOOM" else "LOOP")
        if self.kind == "ZOOM":
            animator.zoom()
        else:
            animator.loop(morph=self.kind == "MORPH")
        self.has_changed_the_file = True
        is_deep = self.kind == "ZOOM" and reading.outruns_float32(look)
        context.scene.frame_set(context.scene.frame_current)
        if is_deep:
            yield from baking.sequence(context, look, baking.frame_size(look, self.size), None, "PNG8", "AUTO")
        else:
            look.shows_baked = False


class FRACTAL_OT_remove_animation(LookOperator):
    """Remove the keys and drivers that Animate made. Your own stay"""

    bl_idname = "fractal.remove_animation"
    bl_label = "Remove Animation"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or (
            None if animation.kinds(cls.look(context).pattern) else "Animate has made none"
        )

    def run(self, context: Any) -> None:
        look = self.look(context)
        for kind in animation.kinds(look.pattern):
            animation.remove(look.pattern, kind)
        if baking.shows_sequence(look):
            look.shows_baked = False
