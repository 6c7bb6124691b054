"""Animating a look over the scene's frames."""

from collections.abc import Generator
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty

from ...baker import Steps, worker
from ...search.dives import dive_keys
from ...search.morphs import Oval, oval_for, start_for
from ..animation import record
from ..animation.animator import Span
from ..animation.looping import MaterialLoop
from ..animation.morphing import Morpher
from ..animation.record import MORPH, ZOOM
from ..animation.zooming import Zoomer
from ..bake import sequences, showing
from ..groups.group_node import GroupNode
from ..material.look import Look
from .baking import BakeSettings
from .base import shown_owner
from .long_running import LongOperator

_KINDS = [
    (
        "LOOP",
        "Loop",
        "Cycle the palette, turn an inlay, or twinkle and sway, so that the last frame leads into the first",
    ),
    (
        "MORPH",
        "Morph",
        "Move a Julia set's constant round a small loop, chosen so that the picture keeps its character",
    ),
    (
        "ZOOM",
        "Zoom",
        "Dive steadily from the whole set into this view, and stay there. If too deep to be live, it is baked",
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
        look, span = self.look(context), Span.of(context.scene)
        identity, everyone = look.identity, [each.identity for each in _all_layers(look)]

        def planned() -> MaterialLoop:
            return MaterialLoop(list(map(Look.find, everyone)), identity, span, self.kind)

        if self.kind == ZOOM:
            Zoomer(look, span).check()
            self._begin(look)
            yield from _dive(look, span)
            changed = [Look.find(identity)]
        else:
            path = None
            if self.kind == MORPH:
                Morpher(look, span).check()
                planned()  # so that a refusal comes before the search
                path = yield from _path_for(Morpher(look, span))
            loop, look = planned(), Look.find(identity)
            self._begin(look)
            loop.apply()
            if path:
                Morpher(look, span).follow(*path)
            changed = loop.layers
        yield from _shown_anew(changed, self.is_interactive)

    def _begin(self, look: Look) -> None:
        self.has_changed_the_file = True
        if self.properties.is_property_set("size"):
            look.owner.fractal.sequence_size = self.size


class FRACTAL_OT_remove_animation(LongOperator):
    """Remove the keys and drivers that Animate made. Your own stay"""

    bl_idname = "fractal.remove_animation"
    bl_label = "Remove Animation"
    bl_options = {"UNDO"}

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        return None if any(map(_recorded_groups, _all_layers(cls.look(context)))) else "Animate has made none"

    def steps(self, context: Any) -> Steps:
        changed = [each for each in _all_layers(self.look(context)) if _recorded_groups(each)]
        for group in [group for each in changed for group in _recorded_groups(each)]:
            for kind in record.kinds(group):
                record.remove(group, kind)
        self.has_changed_the_file = True
        unbaked = [each for each in changed if sequences.is_shown(each) or not each.shows_baked]
        yield from _shown_anew(unbaked, self.is_interactive)


def _recorded_groups(look: Look) -> list[GroupNode]:
    return [group for group in (look.pattern, look.transforms) if group and not look.lock and record.kinds(group)]


def _all_layers(look: Look) -> list[Look]:
    """Of its material or world. A node in the user's group belongs to the one that is on show."""
    context = bpy.context
    for owner in (getattr(context.space_data, "id", None), shown_owner(context), context.scene.world):
        layers = Look.all_in(owner) if isinstance(owner, bpy.types.Material | bpy.types.World) else []
        if any(each.identity == look.identity for each in layers):
            return layers
    return Look.all_in(look.owner)


def _shown_anew(layers: list[Look], is_interactive: bool) -> Steps:
    scene, looks = bpy.context.scene, dict.fromkeys(each.layers[0].identity for each in layers)
    scene.frame_set(scene.frame_current)
    for identity in looks:
        yield from showing.update(Look.find(identity), leave_stills=is_interactive)


def _path_for(morpher: Morpher, shown: complex | None = None) -> Generator[float, None, tuple[Oval, complex]]:
    """An oval and its start. `shown` is the constant with which the user chose the view."""
    recipe, start, digits = morpher.destination, morpher.start, morpher.dive.digits
    if recipe is None:
        return morpher.untried_oval, start
    if shown is not None and shown != start:
        start = yield from worker.call(start_for, recipe, shown)
    return (yield from worker.call(oval_for, recipe.replace(c=start), digits)), start


def _dive(look: Look, span: Span) -> Steps:
    identity, zoomer, morphs = look.identity, Zoomer(look, span), Morpher(look, span).is_there
    shown = look.pattern.graph_value("c") if morphs and zoomer.is_new else None
    zoomer.apply()
    yield from showing.need(look)  # for the iterations that it gains
    if morphs:  # its oval was chosen for another view
        path = yield from _path_for(Morpher(Look.find(identity), span), shown)
        look = Look.find(identity)
        Morpher(look, span.as_in(record.changes(look.pattern, MORPH)["c"])).follow(*path)
    # Counts crowd together on the way down, until a deep view's colours find their own range.
    dive = Zoomer(Look.find(identity), span).colored_dive
    if dive and (tracks := (yield from worker.call(dive_keys, *dive))):
        Zoomer(Look.find(identity), span).key_colors(tracks)
