"""Animating a material or a world over the scene's frames."""

from collections.abc import Generator

import bpy
from bpy.props import EnumProperty, FloatProperty, IntProperty

from ...baker import Steps, worker
from ...search.dives import dive_keys
from ...search.morphs import Oval, oval_for, start_for
from ..animation.animator import Span
from ..animation.growth import Grower
from ..animation.loop import MaterialLoop
from ..animation.morph import Morpher
from ..animation.zoom import Zoomer
from ..bpy_types import Context, Struct
from ..cache import sequences, sync
from ..model import managed
from ..model.bake_cache import BakeCache
from ..model.managed import GROW, LOOP, MORPH, ZOOM, Managed
from ..model.stack import Layer
from .bake import BakeSettings
from .base import LayerOperator
from .context import shown_owner
from .long_operator import LongOperator

_TIPS = {
    LOOP: "Cycle the palette, turn an inlay, or twinkle and sway, so that the last frame leads into the first",
    MORPH: "Move a Julia set's constant round a small loop, chosen so that the picture keeps its character",
    ZOOM: "Dive steadily from the whole set into this view, and stay there. If too deep to be live, it is baked",
    GROW: "Grow the pattern from nothing along its branches, starting at the scene's first frame",
}


class GrowthSettings:
    """The property that Animate shares with its panel."""

    seconds: FloatProperty(
        name="Seconds", description="How long the pattern takes to grow", default=2, min=0.05, max=100_000, soft_max=20
    )


class FRACTAL_OT_animate(GrowthSettings, LongOperator):
    """Animate over the scene's frames, with ordinary keys and drivers"""

    bl_options = {"UNDO"}

    kind: EnumProperty(name="Kind", items=[(kind, kind.title(), tip) for kind, tip in _TIPS.items()])
    size: IntProperty(
        name="Size", description=BakeSettings.SEQUENCE_SIZE_HELP, default=sequences.SIDE, options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, context: Context, properties: Struct) -> str:
        return _TIPS[properties.kind]

    def steps(self, context: Context) -> Steps:
        layer, span = self.selected(context), Span.of(context.scene)
        identity, everyone = layer.identity, [each.identity for each in _all_layers(layer)]

        def checked_loop() -> MaterialLoop:
            return MaterialLoop(list(map(Layer.find, everyone)), identity, span, self.kind)

        if self.kind == GROW:
            Grower(layer, span).apply(self.seconds)
            changed = [layer]
        elif self.kind == ZOOM:
            Zoomer(layer, span).check()
            self._prepare_to_change(layer)
            yield from _animate_zoom(layer, span)
            changed = [Layer.find(identity)]
        else:
            path = None
            if self.kind == MORPH:
                Morpher(layer, span).check()
                checked_loop()  # A refusal should come before the search.
                path = yield from _path_for(Morpher(layer, span))
            loop, layer = checked_loop(), Layer.find(identity)
            self._prepare_to_change(layer)
            changed = loop.apply()
            if path:
                Morpher(layer, span).follow(*path)
        _refresh_stacks(self, changed)

    def _prepare_to_change(self, layer: Layer) -> None:
        self.has_changed_the_file = True
        if self.properties.is_property_set("size"):
            layer.owner.fractal.sequence_size = self.size
        if self.kind == ZOOM and (image := layer.stack.baked_image()) and image.source == "SEQUENCE":
            BakeCache.of(image).store(image)  # Marked as automatic, the zoom's may replace it. Its files stay on disk.


class FRACTAL_OT_remove_animation(LayerOperator):
    """Remove the keys and drivers that Animate made. Your own stay"""

    bl_options = {"UNDO"}

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return None if any(map(_animations, _all_layers(layer))) else "Animate has made none"

    def run(self, context: Context) -> None:
        changed = [layer for layer in _all_layers(self.selected(context)) if _animations(layer)]
        for each in (each for layer in changed for each in _animations(layer)):
            each.revert()
        # A still that the user has baked stays on show.
        _refresh_stacks(
            self,
            [each for each in changed if not each.stack.shows_baked or each.stack.baked_image().source == "SEQUENCE"],
        )


def _animations(layer: Layer) -> list[Managed]:
    """Lists the changes that the Animate operators (Loop, Morph and Zoom) have made to an editable layer."""
    return [] if layer.stack.lock else [*managed.animations(layer.pattern), *managed.animations(layer.transforms)]


def _all_layers(layer: Layer) -> list[Layer]:
    """Lists every layer of the material or world that holds this one. For a node group, that is the one on show."""
    context = bpy.context
    for owner in (getattr(context.space_data, "id", None), shown_owner(context), context.scene.world):
        if isinstance(owner, bpy.types.Material | bpy.types.World) and layer in Layer.all_in(owner):
            return Layer.all_in(owner)
    return Layer.all_in(layer.owner)


def _refresh_stacks(operator: LayerOperator, layers: list[Layer]) -> None:
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    for stack in dict.fromkeys(layer.stack for layer in layers):
        operator.show_change(stack)


def _path_for(morpher: Morpher, shown: complex | None = None) -> Generator[float, None, tuple[Oval, complex]]:
    """Searches for the ellipse along which a morph moves the constant c. Returns it and its starting point.

    `shown` is the constant with which the user chose the view.
    """
    recipe, start, digits = morpher.destination, morpher.start, morpher.dive.digits
    if recipe is None:
        return morpher.untried_oval, start
    if shown is not None and shown != start:
        start = yield from worker.call(start_for, recipe, shown)
    return (yield from worker.call(oval_for, recipe.replace(c=start), digits)), start


def _animate_zoom(layer: Layer, span: Span) -> Steps:
    """Inserts the zoom's keyframes, and then fits the iterations, any morph and the colours to it."""
    identity, zoomer, morphs = layer.identity, Zoomer(layer, span), Morpher(layer, span).is_there
    shown = layer.pattern.graph_value("c") if morphs and zoomer.is_new else None
    zoomer.apply()
    yield from sync.fit_values(layer)
    if morphs:  # Its ellipse was chosen for another view.
        path = yield from _path_for(Morpher(Layer.find(identity), span), shown)
        layer = Layer.find(identity)
        Morpher(layer, span.as_in(Managed(layer.pattern, MORPH).changes["c"])).follow(*path)
    # Iteration counts crowd together on the way down, until a deep view's colours find their own range.
    dive = Zoomer(Layer.find(identity), span).colored_dive
    if dive and (tracks := (yield from worker.call(dive_keys, *dive))):
        Zoomer(Layer.find(identity), span).key_colors(tracks)
