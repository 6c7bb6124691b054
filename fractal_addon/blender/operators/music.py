"""The operators that move a layer to a sound, and that go from one picture to another."""

import math
from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...baker import Steps, worker
from ...errors import InputError
from ...formats.files import temporary_folder
from ...music.reactions import AMOUNT, Follow, usual_amount
from ...music.signals import BARS, BPM, SIGNALS, Heard, seconds_of
from ...patterns.escape.view import span_of
from ...search import transitions
from .. import library, tags
from ..animation import reactions
from ..animation.animator import Span
from ..animation.transitions import Transition
from ..bpy_types import Context, Event, Struct
from ..data import curves
from ..data.blocks import is_local
from ..model import recipes
from ..model.stack import Layer
from ..scene import sounds
from .animate import bpm_property, refresh_stacks, warn_of_no_kicks
from .base import LayerOperator, Result, preset_property
from .long_operator import LongOperator

_NUDGE = 0.03  # how far a view's centre follows a signal by default, in pictures


class FRACTAL_OT_react(LongOperator):
    """Move to the scene's sound, or to a sound file: hit on its kicks, and flow faster when it is louder"""

    bl_options = {"UNDO"}

    filepath: StringProperty(name="Sound", subtype="FILE_PATH", options={"SKIP_SAVE"})
    bpm: bpm_property("At 0 it is found from the sound")
    browses: BoolProperty(options={"HIDDEN", "SKIP_SAVE"})
    filter_sound: BoolProperty(default=True, options={"HIDDEN"})
    filter_movie: BoolProperty(default=True, options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})

    @classmethod
    def description(cls, context: Context, properties: Struct) -> str:
        return (
            "Move to another sound file, which starts at the first frame" if properties.browses else cls.__doc__ or ""
        )

    def invoke(self, context: Context, event: Event) -> Result:
        if self.filepath or (sounds.has_sound(context.scene) and not self.browses):
            return super().invoke(context, event)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def steps(self, context: Context) -> Steps:
        scene, layer = context.scene, self.selected(context)
        is_another_sound = self.filepath and layer.owner.get(tags.HEARD)
        typed = scene.fractal_bpm if scene.fractal_is_bpm_typed and not is_another_sound else 0
        identity, bpm = layer.identity, BPM.parse(self.bpm) if self.bpm else typed
        start = scene.frame_start / curves.frames_per_second(scene)
        given = sounds.Clip(bpy.path.abspath(self.filepath), start, 0, math.inf, [1]) if self.filepath else None
        with temporary_folder() as folder:
            if not (clips := [given] if given else sounds.clips_in(scene, Path(folder))):
                raise InputError("The scene has no sound strip. Give React a sound file.")
            start, power = yield from sounds.spectrum_of(clips)
        heard = yield from worker.call(Heard.of, power, bpm)

        layer, scene = Layer.find(identity), bpy.context.scene
        self.has_changed_the_file = True
        reactions.Sound(heard, start).store(layer.owner)
        changed = [each for each in Layer.all_in(layer.owner) if each.follows or _are_one_picture(each, layer)]
        for each in changed:
            reactions.start(each)
        if is_local(scene):
            scene.fractal_bpm = heard.bpm or scene.fractal_bpm
            scene.fractal_is_bpm_typed = bool(bpm)
            if given:
                sounds.play(scene, given)
            if given and self.is_interactive:  # Otherwise a slow viewport falls behind the sound.
                scene.sync_mode = "AUDIO_SYNC"
        self.report({"INFO"}, f"The tempo is {heard.bpm:g} BPM" if heard.bpm else "The sound has no steady beat")
        warn_of_no_kicks(self, layer)
        refresh_stacks(self, changed)


def _are_one_picture(layer: Layer, other: Layer) -> bool:
    """Tells whether two layers must move together, as those of one preset and those of a transition must."""
    has_transition = any(each.is_transition for each in layer.stack.layers)
    return layer == other or (layer.stack == other.stack and (has_transition or layer.company == other.company != ""))


class FRACTAL_OT_follow_sound(LayerOperator):
    """Have a slider follow the sound"""

    name: StringProperty(name="Slider", description="Its name, as --set takes it", options={"HIDDEN"})
    signal: EnumProperty(
        name="Follows", items=[(name.upper(), name.title(), tip) for name, tip in SIGNALS.items()], default="BASS"
    )
    amount: FloatProperty(name="Amount", description=AMOUNT.help, options={"SKIP_SAVE"})
    rest: FloatProperty(name="At Rest", description="The slider's value when the signal is 0", options={"SKIP_SAVE"})

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return None if layer.owner.get(tags.HEARD) else "Press React first"

    def invoke(self, context: Context, event: Event) -> Result:
        layer = self.selected(context)
        if self.name in layer.follows:
            self.signal, self.amount = layer.follows[self.name][0].upper(), layer.follows[self.name][1]
        if isinstance(rest := reactions.resting_value(layer, self.name), int | float):
            self.rest = rest
        result = self.execute(context)
        return context.window_manager.invoke_props_popup(self, event) if self.is_interactive else result

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        for name in ("signal", "amount", *["rest"] * (self.properties.is_property_set("rest") and self.name != "flow")):
            self.layout.prop(self, name)

    def run(self, context: Context) -> None:
        (layer := self.selected(context)).pattern.upgrade()
        full_name = reactions.slider_named(layer, self.name)
        group, name = reactions.sliders(layer)[full_name]
        if not self.properties.is_property_set("amount"):
            self.amount = usual_amount(group.inputs[name], reactions.resting_value(layer, full_name))
            if full_name == "center":
                self.amount = span_of(recipes.pattern_recipe(layer).parameters) * _NUDGE
        follow = Follow(self.signal.lower(), AMOUNT.parse(self.amount))
        rest = (
            group.inputs[name].parse(self.rest) if self.properties.is_property_set("rest") and name != "flow" else None
        )
        reactions.add_follow(layer, full_name, follow, rest)
        refresh_stacks(self, [layer])


class FRACTAL_OT_stop_following(LayerOperator):
    """Put this slider back at rest"""

    bl_options = {"UNDO"}

    name: StringProperty(name="Slider", options={"HIDDEN"})

    def edit(self, layer: Layer) -> None:
        reactions.remove_follow(layer, self.name)


class FRACTAL_OT_transition(LongOperator):
    """Go from this picture to a preset over some bars, starting at this frame, or when the last transition ends"""

    bl_options = {"UNDO"}

    preset: preset_property()
    bpm: bpm_property("At 0 it is the scene's")
    bars: IntProperty(name="Bars", description=f"{BARS.help}. At 0 it is the scene's", options={"SKIP_SAVE"})

    def steps(self, context: Context) -> Steps:
        scene, recipe = context.scene, library.preset_named(self.preset)
        seconds = seconds_of(self.bars or scene.fractal_bars, self.bpm or scene.fractal_bpm)
        transition = Transition(self.selected(context).stack.layers[-1], recipe, Span.of(scene), seconds)
        path = (yield from worker.call(transitions.path, *ends)) if (ends := transition.ends) else None
        self.has_changed_the_file = True
        refresh_stacks(self, [transition.apply(path)])
