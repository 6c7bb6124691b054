"""React: keyframes with which a layer's sliders follow a sound."""

import contextlib
import io
import math
from collections.abc import Iterator
from typing import NamedTuple

import bpy
import numpy as np

from ...errors import InputError, known_name, plain_name
from ...music import reactions
from ...music.reactions import Cycle, Follow
from ...music.signals import Heard
from ...parameters.kinds import Angle, Color, Exponent, Toggle
from ...recipes.recipe import Recipe
from ...search.morphs import Oval, oval_for
from .. import tags
from ..bpy_types import Owner
from ..data import curves
from ..model import effects, managed, parts, recipes
from ..model.managed import REACT, Managed
from ..model.stack import Layer
from ..nodes import digits, working_space
from ..nodes.group_node import GroupNode
from . import loop
from .animator import Animator, Span

_SPARE_SECONDS = 0.5  # A sound that outlasts a loop by no more than this is taken to be a loop itself.


class Sound(NamedTuple):
    """What a material or a world moves to."""

    heard: Heard
    start: float  # the scene's time at which it starts, in seconds

    @classmethod
    def of(cls, owner: Owner) -> "Sound":
        if not owner.get(tags.HEARD):
            raise InputError("There is no sound to follow yet. Press React first.")
        stored = np.load(io.BytesIO(owner[tags.HEARD]))
        *arrays, (bpm, start) = (stored[name] for name in (*Heard._fields[:-1], "numbers"))
        return cls(Heard(*arrays, float(bpm)), float(start))  # type: ignore[call-arg]

    def store(self, owner: Owner) -> None:
        file, arrays = io.BytesIO(), self.heard._asdict()
        np.savez(file, numbers=(arrays.pop("bpm"), self.start), **arrays)
        owner.pop(tags.HEARD, None)  # Bytes that overwrite others are cut off at their first zero.
        owner[tags.HEARD] = file.getvalue()


def sliders(layer: Layer) -> dict[str, tuple[GroupNode, str]]:
    """Returns the node and the input of each slider that could follow a sound, by the name that --set gives it."""
    own = {name: (group, name) for group in filter(None, (layer.pattern, layer.blend)) for name in group.inputs}
    shared = {full: (group, full.partition(".")[2]) for full, group in parts.holders(layer.stack).items()}
    return {
        full: (group, name)
        for full, (group, name) in (own | shared).items()
        if name in group.inputs and name != "sway" and not isinstance(group.inputs[name], Toggle)
    }


def offered_sliders(layer: Layer) -> dict[str, tuple[GroupNode, str]]:
    """Returns those of the `sliders` that the sidebar shows and that are free, with Pulse and Flow."""
    found = effects.of(layer)
    return {
        full: (group, name)
        for full, (group, name) in sliders(layer).items()
        if not _is_a_speed(group, name)
        if name in reactions.USUAL or (group.inputs[name].section and found.has(group, group.inputs[name]))
        if full in layer.follows or not curves.is_taken(group.socket(name))
    }


def slider_named(layer: Layer, given: str) -> str:
    """Returns a slider's full name. Flow stands in for a speed, which would jerk the picture if it changed."""
    full_name = known_name("slider", plain_name(given), found := sliders(layer))
    return "flow" if _is_a_speed(*found[full_name]) else full_name


def _is_a_speed(group: GroupNode, name: str) -> bool:
    return name in ("pace", *loop.SPEEDS) and name not in group.definition.added()


def resting_value(layer: Layer, full_name: str) -> object:
    """Returns a slider's value when the sound is silent."""
    group, name = sliders(layer)[full_name]
    log = Managed(group, REACT)
    return log.changes[name].before if log.controls(name) else group.value(name)


def add_follow(layer: Layer, full_name: str, follow: Follow, rest: float | None) -> None:
    """Has a slider follow the sound, from `rest` if that is given. Raises if the user has animated it."""
    _write(layer, Sound.of(layer.owner), full_name, follow, rest)


def remove_follow(layer: Layer, full_name: str) -> None:
    if full_name in (found := sliders(layer)):
        _Follower(layer, found[full_name][0]).revert(found[full_name][1])
    layer.follows = {name: each for name, each in layer.follows.items() if name != full_name}


def start(layer: Layer) -> None:
    """Gives the layer a pulse and a flow, unless it follows the sound already, and writes all of its keyframes."""
    layer.pattern.upgrade()
    for name, follow in () if layer.follows else reactions.USUAL.items():
        definition, names = layer.pattern.definition, reactions.inputs_of(name)
        if all(map(definition.uses, names)):
            for each in names:  # Keyframes here came with a recipe, and are another sound's.
                curves.remove_keys(layer.pattern.socket(each))
                layer.pattern.set_values(**{each: 0})
            layer.follows = layer.follows | {name: list(follow)}
    refit(layer)


@contextlib.contextmanager
def set_aside(layer: Layer) -> Iterator[None]:
    """Takes the sound's keyframes off a layer's sliders while it gets other values, and then fits them to those."""
    for full_name, (group, name) in sliders(layer).items() if layer.follows else ():
        if full_name in layer.follows.keys() - reactions.USUAL:
            _Follower(layer, group).revert(name)
    layer.follows = {name: each[:2] for name, each in layer.follows.items()}
    try:
        yield
    finally:
        refit(layer)


def refit(layer: Layer) -> None:
    """Writes the layer's keyframes again, for its material's present sound, loop and frame rate.

    A slider that the layer has lost, or that the user has taken over, stops following.
    """
    if not (layer.follows and layer.owner.get(tags.HEARD)) or layer.stack.lock:
        return
    if "flow" in layer.follows and (looper := loop.looper_on_offset(layer, _span())):
        looper.apply()  # The palette then cycles by time, which Flow hurries.
    sound = Sound.of(layer.owner)
    for full_name in layer.follows:
        try:
            slider = slider_named(layer, full_name)
            _write(layer, sound, slider, Follow(*layer.follows[slider][:2]))
        except InputError:
            layer.follows = {name: each for name, each in layer.follows.items() if name != full_name}


def _span() -> Span:
    """Returns the scene's range. A range of one frame, which `Span.of` would refuse, is lengthened to two."""
    scene = bpy.context.scene
    return Span.of(scene, max(scene.frame_end, scene.frame_start + 1))


def _write(layer: Layer, sound: Sound, full_name: str, follow: Follow, rest: float | None = None) -> None:
    """Replaces our keyframes on one slider, and stores how it follows. A Julia constant also stores its oval."""
    (group, name), path = sliders(layer)[full_name], layer.follows.get(full_name, [])[2:]
    follower = _Follower(layer, group)
    follower.check(name)
    follower.revert(name)
    if rest is not None:
        group.set_values(**{name: rest})
    if full_name == "c" and not path:
        picture = Recipe.alone(recipes.layer_recipe(layer)).replace(**managed.values_before_animating(group))
        path = [[each.real, each.imag] for each in oval_for(picture)]
    layer.follows = layer.follows | {full_name: [*follow, *path]}
    oval = Oval(*(complex(*each) for each in path)) if path else None
    follower.write(name, sound, Follow(follow.signal, follow.amount * layer.reaction), oval)


class _Follower(Animator):
    """Keyframes the inputs of one node to follow the sound."""

    def __init__(self, layer: Layer, group: GroupNode) -> None:
        super().__init__(layer, _span(), REACT, group=group)

    def check(self, name: str) -> None:
        self._check_free(list(reactions.inputs_of(name)))

    def revert(self, name: str) -> None:
        self._managed.revert(self._ours.keys() - set(reactions.inputs_of(name)))

    def write(self, name: str, sound: Sound, follow: Follow, oval: Oval | None) -> None:
        """Writes keyframes from the sound's start to its end, and so that any loop of the material still closes."""
        group, (heard, start), rate = self._group, sound, self._span.rate
        pace, period = curves.pace(bpy.context.scene), loop.period_of(self._layer.owner, self._span)
        ends = [round(frame / pace) for frame in (period.first, period.after)] if period else []
        first = min([round(start * rate) - (start * rate > self._span.first / pace + 0.5), *ends[:1]])
        repeats = bool(ends) and start + heard.seconds <= ends[1] / rate + _SPARE_SECONDS and first == ends[0]
        last = ends[1] if repeats else max([math.ceil((start + heard.seconds) * rate) + 1, *ends])
        frames = np.arange(first, last + 1)
        cycle = Cycle(ends[0] - first, ends[1] - first, loop.own_seconds(self._layer, period)) if period else None

        parameter, rests = group.inputs[name], {each: group.value(each) for each in reactions.inputs_of(name)}
        if isinstance(parameter, Exponent):  # A whole power is built in, and would ignore keyframes.
            group.set_values(**rests)
            group.set_options(**{name: Exponent.FRACTIONAL})
        if name in group.exact_inputs:  # Keyframes this many hold only a float32.
            group.set_values(**{name: [digits.shortest(float(part)) for part in rests[name]]})
        tracks = reactions.tracks(heard, frames / rate - start, parameter, rests[name], follow, cycle, oval)
        for each, (indices, values) in tracks.items():
            values = np.radians(values) if isinstance(parameter, Angle) else values
            values = np.array([*map(working_space.from_rec709, values)]) if isinstance(parameter, Color) else values
            curves.write_rows(group.socket(each), curves.VALUE, frames[indices] * pace, values)
            if repeats:
                curves.repeat(group.socket(each))
            self._managed.note([each], "keyed", rests[each])
