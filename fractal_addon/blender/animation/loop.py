"""Makes all that moves in a material repeat seamlessly, with the scene's frame range as its period."""

import contextlib
import math
import re
from collections.abc import Collection, Mapping
from typing import Any

import bpy

from ...errors import InputError
from ...patterns.base import VOLUME
from ...patterns.escape.endless import EndlessZoom
from ...patterns.sky.star_grids import TWINKLE_CYCLES
from ...patterns.sky.starlight import Sky
from ...search import endless
from ...search.morphs import Oval
from ..bpy_types import Owner, Scene
from ..data import curves, drivers
from ..editing import skies
from ..model import managed, palettes, recipes
from ..model.managed import CLOSING, ENDLESS, LOOP, MORPH, ONE_WAY, SPIRAL, ZOOM, Change, Managed
from ..model.stack import Identity, Layer, Stack
from ..nodes.group_node import GroupNode
from .animator import Animator, Span, shows_palette, steady_pace
from .morph import Morpher

PHASE = r"droste(_\d)?_phase"
_LEAST_CYCLE = 0.75  # A slower motion cannot come full circle in one period.
_SWAY = Oval(0.02j, 0.02)
SPEEDS = ("speed", "twinkle_speed", "drift", "churn", "spin_speed", "time_lapse")


class MaterialLoop:
    """Makes every moving layer of a material loop. If one cannot, the constructor raises before any change."""

    def __init__(self, layers: list[Layer], chosen: Identity | None, span: Span, kind: str) -> None:
        """`kind` is the button that was pressed on the `chosen` layer: LOOP, MORPH or ENDLESS."""
        self._span, self._loopers = span, {}
        for layer in layers:
            looper = Looper(layer, span, kind, layer.identity == chosen)
            if layer.identity == chosen or looper.moves:
                if layer.stack.lock:
                    raise InputError(f"'{layer.name}' in '{layer.owner.name}' cannot loop. {layer.stack.lock}.")
                looper.check()
                self._loopers[layer] = looper

    def apply(self) -> list[Layer]:
        """Loops each layer with its morph, its endless zoom and its Droste transforms, and returns those layers."""
        for layer, looper in self._loopers.items():
            layer.looped_pace = steady_pace(layer)
            looper.apply()
            Morpher(layer, self._span).refit()
            EndlessZoomer(layer, self._span).refit()
            if layer.transforms:
                _Spirals(layer, self._span, SPIRAL, group=layer.transforms).apply()
        return list(self._loopers)


def _periodic_change(layer: Layer) -> Change | None:
    """Returns one of the changes by which we have made the layer repeat, which holds the period."""
    logs = (each for group in (layer.pattern, layer.transforms) for each in managed.animations(group))
    periodic = (change for each in logs if each.author not in ONE_WAY for change in each.changes.values())
    return next((change for change in periodic if change.frames), None)


def period_of(owner: Owner, span: Span) -> Span | None:
    """Returns `span` with the period of the material's loop, or None if it has none."""
    change = next(filter(None, map(_periodic_change, Layer.all_in(owner))), None)
    return span.as_in(change) if change else None


def own_seconds(layer: Layer, span: Span) -> float:
    """Returns how far a looping layer's Time goes in the span. That is a whole number of any period of its own."""
    period, pace = layer.pattern.definition.period, steady_pace(layer) or 1
    return max(round(span.seconds * pace / period), 1) * period / pace if period else span.seconds


def looper_on_offset(layer: Layer, span: Span) -> "Looper | None":
    """If a loop's keyframes are on Offset, returns a Looper that frees Offset and keeps the same period."""
    for each in (Managed(layer.pattern, LOOP), Managed(layer.pattern, CLOSING)):
        if "offset" in each.untouched:
            return Looper(layer, span.as_in(each.changes["offset"]))
    return None


def follow_speed(layer: Layer) -> None:
    """Fits the layer's loop and its morph to its Speed, over the period that they have, if that has changed."""
    change = _periodic_change(layer)
    if change and layer.looped_pace != steady_pace(layer):
        with contextlib.suppress(InputError):  # The user has taken over an input that the loop needs.
            kind = LOOP if Managed(layer.pattern, LOOP).changes else MORPH
            MaterialLoop([layer], None, Span.of(bpy.context.scene).as_in(change), kind).apply()


def repeats(stack: Stack, scene: Scene) -> bool:
    """Tells whether the layers loop over the scene's frames, with no motion but what Loop and Morph made periodic."""
    ends = [frame * curves.pace(scene) for frame in (scene.frame_start, scene.frame_end + 1)]
    for layer in stack.layers:
        pattern, closed = layer.pattern, {"lens"} if skies.has_a_still_lens(layer, scene) else set()
        for each in (*managed.animations(pattern), *managed.animations(layer.transforms)):
            periods = {
                name: change.frames
                for name, change in each.changes.items()
                if change.frames and each.author not in ONE_WAY
            }
            if any([frames[0], frames[-1]] != ends for frames in periods.values()):
                return False
            closed |= periods.keys() & each.untouched
        moving = pattern.moving_inputs | (layer.blend.moving_inputs if layer.blend else set())
        is_timed = pattern.definition.period or any(_may_be_nonzero(pattern, name) for name in _speed_inputs(pattern))
        if moving - closed or palettes.animation_digest(layer) or (is_timed and "time" not in closed):
            return False
    return True


def _speed_inputs(pattern: GroupNode) -> list[str]:
    """Lists the inputs that move the pattern with time. A formula's slider may have such a name, and is left out."""
    return [name for name in SPEEDS if name in pattern.kind.declared() and name in pattern.inputs]


def _droste_phases(group: GroupNode) -> list[str]:
    """Lists the names of the node's Phase inputs, one for each Droste transform."""
    return [name for name in group.inputs if re.fullmatch(PHASE, name)]


def _may_be_nonzero(pattern: GroupNode, name: str) -> bool:
    """Tells whether an input is nonzero now, or is keyed, driven or linked."""
    return curves.is_taken(pattern.socket(name)) or _is_nonzero(pattern.value(name))


def _is_nonzero(value: Any) -> bool:
    return any(map(float, value if isinstance(value, Collection) else [value]))


class _Cycler(Animator):
    """An animation whose keyframes repeat."""

    def _revert_or_retime(self) -> tuple[str, ...]:
        """Undoes our earlier changes, except on inputs whose keyframes the user has edited.

        Those keyframes are stretched to the new period and repeated. Returns the names of those inputs.
        """
        edited = self._edited
        self._managed.revert(edited)
        for name in edited:
            self._retime([name], self._span.after)
            curves.repeat(self._group.socket(name))
        return edited

    def _key_cycle(self, name: str, start: float, cycle: float, cycles: float = 1) -> None:
        """Keyframes an input to rise from `start` by `cycles` times `cycle` over one period, and repeats that.

        Speed scales the count to the nearest whole number. Where that is less than one,
        the input sways there and back instead.
        """
        span, wanted = self._span, cycles * self._pace
        if abs(wanted) >= _LEAST_CYCLE:
            self._write_keyframes(name, {span.first: start, span.after: start + round(wanted) * cycle}, repeats=True)
            return
        reach = wanted * cycle / math.pi  # With eased ends, its fastest is then the wanted speed.
        self._write_keyframes(
            name,
            {span.first: start, span.first + span.period / 2: start + reach, span.after: start},
            repeats=True,
            is_eased=True,
        )


class _Spirals(_Cycler):
    """Moves each Droste transform on by one ring in each period."""

    def apply(self) -> None:
        """Keyframes each Phase that the user has not animated."""
        free = list(filter(self._is_free, _droste_phases(self._group)))
        edited = self._revert_or_retime()
        for name in (name for name in free if name not in edited):
            self._key_cycle(name, self._group.value(name), 1)


class EndlessZoomer(_Cycler):
    """Takes a Julia set's endless zoom once round in each period."""

    def __init__(self, layer: Layer, span: Span) -> None:
        super().__init__(layer, span, ENDLESS)

    @property
    def is_there(self) -> bool:
        return self._group.definition.is_endless and "endless_phase" in self._controlled

    def check(self) -> None:
        """Raises if the pattern cannot zoom endlessly, or the user has animated such a zoom."""
        if reason := endless.obstacle(self._group.definition):
            raise InputError(f"{reason}.")
        self._check_free([name for name in EndlessZoom.declared() if name in self._inputs])

    def start(self, values: Mapping[str, Any]) -> None:
        """Replaces the view, and any zoom of ours into it, with the endless zoom that has these values."""
        pattern = self._group
        Managed(pattern, ZOOM).revert()
        self._managed.revert()
        before = {"endless": pattern.options["endless"], "iterations": pattern.value("iterations")}
        pattern.set_options(endless=True)
        pattern.set_values(**{name: values[name] for name in ("endless_point", "endless_steps")})
        self._managed.note(["endless"], "set", before["endless"])
        if not curves.is_taken(pattern.socket("iterations")):
            pattern.set_iterations(values["iterations"])
            self._managed.note(["iterations"], "set", before["iterations"])
        self._key_phase()

    def refit(self) -> None:
        """Fits an endless zoom that is there to the span."""
        if self.is_there:
            self._managed.revert(self._ours.keys() - {"endless_phase"})
            self._key_phase()

    def _key_phase(self) -> None:
        """Keyframes one round, whose depth follows the span and Speed."""
        pattern, span = self._group, self._span
        if self._pace and self._is_free("endless_steps"):
            recipe = recipes.pattern_recipe(self._layer).replace(**managed.values_before_animating(pattern))
            pattern.set_values(endless_steps=endless.steps_in_a_round(recipe, span.seconds * self._pace))
        self._write_keyframes("endless_phase", {span.first: 0, span.after: float(self._pace > 0)}, repeats=True)


class Looper(_Cycler):
    """Makes one layer's animation periodic. If Loop was pressed on this layer, it also sets a still one moving."""

    def __init__(self, layer: Layer, span: Span, pressed: str = ZOOM, is_chosen: bool = False) -> None:
        """Decides what `apply` will animate, and changes nothing yet.

        `pressed` is the button: LOOP, MORPH, ENDLESS or ZOOM. `is_chosen` says that it was pressed on this layer. Zoom
        needs Offset for its own keyframes, and music hurries Time, so with either the palette cycles by Cycle Speed.
        """
        pattern = layer.pattern
        is_loop = pressed == LOOP or bool(Managed(pattern, LOOP).changes)
        super().__init__(layer, span, CLOSING, LOOP if is_loop else CLOSING)
        ours, speeds, period = self._ours, _speed_inputs(pattern), pattern.definition.period
        has_stars, is_asked = pattern.definition.has_stars, is_chosen and pressed == LOOP
        self._morphs = Morpher(layer, span).is_there or EndlessZoomer(layer, span).is_there
        self._morphs |= is_chosen and pressed in (MORPH, ENDLESS)
        self._nonzero_speeds = [name for name in speeds if self._is_nonzero_without_loop(name)]

        can_cycle = "speed" in speeds and (is_loop or not self._morphs)
        was_cycling = "offset" in ours or {"speed", "time"} <= ours.keys()
        self._cycles = can_cycle and (
            "speed" in self._nonzero_speeds or was_cycling or (is_asked and shows_palette(layer))
        )
        self._keys_offset = self._cycles and pressed != ZOOM and self._is_free("offset") and "flow" not in layer.follows
        self._twinkles = has_stars and (is_asked or "twinkle_speed" in {*self._nonzero_speeds, *ours})
        should_sway = is_asked or bool(skies.AT_REST.keys() & self._nonzero_speeds) or "pan" in ours
        self._sways = has_stars and layer.space != VOLUME and should_sway and self._is_free("pan")
        seems_still = not (has_stars or _droste_phases(pattern) or ((speeds or period) and shows_palette(layer)))
        self._turned = pattern.definition.turned_input
        is_wanted = (seems_still or self._turned != "rotation") if is_asked else self._turned in ours
        self._spins = self._turned in self._inputs and is_wanted
        self._drives_time = bool(self._twinkles or period or (self._cycles and not self._keys_offset))

    @property
    def moves(self) -> bool:
        """Whether the layer has motion to loop: a speed, a period of its own, or an earlier loop or morph."""
        spirals = self._layer.transforms and Managed(self._layer.transforms, SPIRAL).changes
        return bool(self._nonzero_speeds or self._drives_time or self._ours or self._morphs or spirals)

    def check(self) -> None:
        """Raises if the user has keyed, driven or linked an input that the loop must change."""
        self._check_free([*self._nonzero_speeds, *[self._turned] * self._spins, *["time"] * self._drives_time])

    def apply(self) -> None:
        """Replaces any earlier loop. It keyframes Rotation and Offset, and drives Pan and Time, as needed.

        Speeds are rounded to whole cycles, and those that cannot repeat are zeroed.
        """
        pattern, span = self._group, self._span
        Managed(pattern, CLOSING).changes = {}
        self._managed.changes = self._ours
        edited, seconds = self._revert_or_retime(), span.seconds * (self._pace or 1)
        if self._spins and self._turned not in edited:
            # The Moon would not be back after a whole day, so the real sky only sways.
            self._key_cycle(
                self._turned, pattern.value(self._turned), *((1, 0.5) if self._turned == "hours" else (360,))
            )
        if self._cycles and "offset" not in edited:
            self._cycle_palette()
        elif "speed" in self._nonzero_speeds:
            self._set_and_log("speed", 0)
        if self._twinkles:
            rounds = max(round(pattern.value("twinkle_speed") * seconds / TWINKLE_CYCLES), 1)
            self._set_and_log("twinkle_speed", min(rounds * TWINKLE_CYCLES / seconds, Sky.twinkle_speed.limits[1]))
        for name in skies.AT_REST.keys() & self._nonzero_speeds:
            self._set_and_log(name, skies.AT_REST[name])
        if self._sways:
            self._drive_round_oval("pan", _SWAY)
        if self._drives_time:  # Time counts frames from now on, so the loop closes at any frame rate.
            drivers.drive(pattern.socket("time"), f"frame * {own_seconds(self._layer, span) / span.period:.9g}")
            self._managed.note(["time"], "retimed", frames=[span.first, span.after])

    def _cycle_palette(self) -> None:
        """Cycles the palette a whole number of times in each period, by keyframes on Offset or by Cycle Speed."""
        span, speed = self._span, self._group.value("speed")
        cycles = math.copysign(max(round(abs(speed) * span.seconds), 1), speed)
        paced = math.copysign(max(round(abs(cycles) * self._pace), 1), speed) / (self._pace or 1)
        self._set_and_log("speed", 0 if self._keys_offset else paced / span.seconds)
        if self._keys_offset:
            self._key_cycle("offset", self._group.value("offset") - speed * span.first / span.rate, -1, cycles)

    def _is_nonzero_without_loop(self, name: str) -> bool:
        """Tells whether a speed may be nonzero, once the value that an earlier loop gave it is undone."""
        return _is_nonzero(self._ours[name].before) if name in self._untouched else _may_be_nonzero(self._group, name)
