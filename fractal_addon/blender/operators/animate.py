"""Animating a material or a world over the scene's frames."""

import math
from collections.abc import Generator
from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, FloatProperty, IntProperty

from ...backends.nodes.groups import iteration_cost
from ...backends.nodes.limits import MATERIAL_EVALUATIONS
from ...baker import Steps, worker
from ...baker.film.sequences import frame_range
from ...music.signals import BARS, BPM, seconds_of
from ...recipes.recipe import Recipe
from ...search.dives import dive_keys
from ...search.endless import MOST_ITERATIONS, endless_values
from ...search.morphs import Oval, oval_for, start_for
from .. import compat, tags
from ..animation import flights, reactions
from ..animation.animator import Span
from ..animation.growth import Grower
from ..animation.loop import EndlessZoomer, MaterialLoop
from ..animation.morph import Morpher
from ..animation.zoom import Zoomer
from ..bpy_types import Context, Scene, Struct
from ..cache import sequences, sync
from ..data import curves
from ..editing import auto_colors, layers
from ..model import managed, recipes
from ..model.bake_cache import BakeCache
from ..model.managed import ENDLESS, GROW, LOOP, MORPH, ZOOM, Managed
from ..model.stack import Layer
from .bake import BakeSettings
from .base import LayerOperator
from .context import shown_owner
from .long_operator import LongOperator

_TIPS = {
    LOOP: "Cycle the palette, turn an inlay, or twinkle and sway, so that the last frame leads into the first",
    MORPH: "Move a Julia set's constant round a small loop, chosen so that the picture keeps its character",
    ZOOM: "Dive steadily from the whole set into this view, and stay there. For a solid, it flies the scene's camera",
    ENDLESS: "Zoom into a Julia set for ever, in a seamless loop that stays live",
    GROW: "Grow the pattern from nothing along its branches, starting at the scene's first frame",
}
_WHOLE = 0.005  # A number of frames that is this near a whole one is taken to be it.
_FRAME_RATES = (24, 25, 30, 60, 50, 48)


def bpm_property(description: str) -> Any:
    return FloatProperty(name="BPM", description=f"{BPM.help}. {description}", options={"SKIP_SAVE"})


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
    bpm: bpm_property("With Bars, it sets the frame range")
    bars: IntProperty(name="Bars", description=BARS.help, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: Context, properties: Struct) -> str:
        return "Set the frame range to these bars, and loop over it" if properties.bars else _TIPS[properties.kind]

    def steps(self, context: Context) -> Steps:
        layer, last = self.selected(context), self._last_frame(context.scene)
        span = Span.of(context.scene, last)
        identity, everyone = layer.identity, [each.identity for each in _all_layers(layer)]

        def checked_loop() -> MaterialLoop:
            return MaterialLoop(list(map(Layer.find, everyone)), identity, span, self.kind)

        if self.kind == GROW:
            Grower(layer, span).apply(self.seconds)
            changed = [layer]
        elif self.kind == ZOOM and layer.pattern.shape_node:
            flights.key(layer, context.active_object, span)
            changed = []
        elif self.kind == ZOOM:
            Zoomer(layer, span).check()
            self._prepare_to_change(layer)
            yield from _animate_zoom(layer, span)
            changed = [Layer.find(identity)]
        else:
            path = endless = None
            if self.kind != LOOP:
                (Morpher if self.kind == MORPH else EndlessZoomer)(layer, span).check()
                checked_loop()  # A refusal should come before the search.
            if self.kind == MORPH:
                path = yield from _path_for(Morpher(layer, span))
            if self.kind == ENDLESS:
                endless = yield from worker.call(endless_values, *_endless_request(layer, span))
            checked_loop()
            self._prepare_to_change(layer := Layer.find(identity))
            if endless:
                EndlessZoomer(layer, span).start(endless)
                auto_colors.request_fit(layer)
            changed = checked_loop().apply()
            if path:
                Morpher(layer, span).follow(*path)
            for each in map(Layer.find, everyone):
                reactions.refit(each)
        if bpy.context.scene.frame_end != last:
            bpy.context.scene.frame_end = last
            warn_of_no_kicks(self, Layer.find(identity))
        refresh_stacks(self, changed)

    def _last_frame(self, scene: Scene) -> int:
        """Returns the scene's last frame, or that of the bars if they or a tempo are given."""
        is_given = self.properties.is_property_set
        if not (is_given("bpm") or is_given("bars")):
            return scene.frame_end
        bpm, bars = (
            self.bpm if is_given("bpm") else scene.fractal_bpm,
            self.bars if is_given("bars") else scene.fractal_bars,
        )
        rate = curves.frames_per_second(scene)
        frames = seconds_of(bars, bpm) * rate
        frame_range(scene.frame_start, scene.frame_start + max(round(frames), 1) - 1)
        if abs(frames - round(frames)) > _WHOLE:
            self.report({"WARNING"}, _uneven_bars(bars, bpm, rate, frames))
        return int(scene.frame_start + round(frames) - 1)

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
        return None if any(map(is_animated, _all_layers(layer))) else "Animate has made none"

    def run(self, context: Context) -> None:
        everyone = _all_layers(self.selected(context))
        changed = [layer for layer in everyone if animations_of(layer)]
        if any(map(_is_flown_into, everyone)):
            flights.remove(context.scene.camera)
        for layer in changed:
            was_endless, layer.follows = layer.pattern.definition.is_endless, {}
            for each in animations_of(layer):
                each.revert()
            if was_endless:
                auto_colors.request_fit(layer)
        for layer in (each for each in everyone if each.is_transition and not each.stack.lock):
            if layer.stack.layers[1:]:
                changed = [*(each for each in changed if each != layer), layers.remove(layer)]
        for layer in changed:
            layer.owner.pop(tags.HEARD, None)
        # A still that the user has baked stays on show.
        refresh_stacks(
            self,
            [each for each in changed if not each.stack.shows_baked or each.stack.baked_image().source == "SEQUENCE"],
        )


def warn_of_no_kicks(operator: LayerOperator, layer: Layer) -> None:
    """Says where the sound's kicks start, if the layer moves to it and none is within the scene's frames."""
    if layer.follows and layer.owner.get(tags.HEARD):
        scene, (heard, start) = bpy.context.scene, reactions.Sound.of(layer.owner)
        frames = np.rint((heard.hits + start) * curves.frames_per_second(scene))
        if len(later := frames[frames >= scene.frame_start]) and later[0] > scene.frame_end:
            operator.report(
                {"WARNING"}, f"These frames have no kick. The first is at frame {later[0]:.0f}: start there"
            )


def _uneven_bars(bars: int, bpm: float, rate: float, frames: float) -> str:
    """Words the warning that some bars are no whole number of frames, with a frame rate at which they would be."""
    whole = next((each for each in _FRAME_RATES if abs(math.remainder(frames / rate * each, 1)) <= _WHOLE), None)
    played = f"The loop has {round(frames)}, which is {bpm * frames / max(round(frames), 1):.2f} BPM"
    advice = f" At {whole} fps it is exact." if whole else ""
    return f"{bars} bars at {bpm:g} BPM are {frames:.2f} frames. {played}.{advice}"


def _endless_request(layer: Layer, span: Span) -> tuple[Recipe, float, int]:
    """Returns the picture before any animation, the length of the loop, and the most steps that can be live."""
    pattern, log = layer.pattern, Managed(layer.pattern, ENDLESS)
    earlier = {"iterations": log.changes["iterations"].before} if "iterations" in log.untouched else {}
    recipe = Recipe.alone(recipes.layer_recipe(layer)).replace(**managed.values_before_animating(pattern) | earlier)
    live = max(pattern.offered_lengths, default=0)
    if compat.HAS_ZONES:
        live = min(
            pattern.most_iterations or MOST_ITERATIONS, MATERIAL_EVALUATIONS // iteration_cost(pattern.definition)
        )
    return recipe, span.seconds, min(live or MOST_ITERATIONS, MOST_ITERATIONS)


def animations_of(layer: Layer) -> list[Managed]:
    """Lists the changes that the Animate operators, such as Loop, have made to an editable layer."""
    return [] if layer.stack.lock else [each for group in layer.animatable_groups for each in managed.animations(group)]


def _is_flown_into(layer: Layer) -> bool:
    return bool(layer.pattern.shape_node) and flights.has_flight(bpy.context.scene.camera)


def is_animated(layer: Layer) -> bool:
    """Tells whether Remove Animation has anything to take back."""
    return bool(animations_of(layer)) or _is_flown_into(layer)


def _all_layers(layer: Layer) -> list[Layer]:
    """Lists every layer of the material or world that holds this one. For a node group, that is the one on show."""
    context = bpy.context
    for owner in (getattr(context.space_data, "id", None), shown_owner(context), context.scene.world):
        if isinstance(owner, bpy.types.Material | bpy.types.World) and layer in Layer.all_in(owner):
            return Layer.all_in(owner)
    return Layer.all_in(layer.owner)


def refresh_stacks(operator: LayerOperator, changed: list[Layer]) -> None:
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    for stack in dict.fromkeys(layer.stack for layer in changed):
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
