"""Loops: all that moves in a material comes round again after the scene's frames, for ever."""

import math
import re
from collections.abc import Collection
from typing import Any

from ...errors import InputError
from ...patterns.sky.star_grids import TWINKLE_CYCLES
from ...patterns.sky.starlight import Sky
from ...search.morphs import Oval
from ..groups.group_node import GroupNode
from ..material import skies
from ..material.look import Identity, Look
from . import curves, drivers, keys, record
from .animator import Animator, Span, shows_palette
from .morphing import Morpher
from .record import CLOSING, LOOP, MORPH, SPIRAL, ZOOM

_SWAY = Oval(0.02j, 0.02)
_PACES = ("speed", "twinkle_speed", "drift", "churn")


class MaterialLoop:
    """The picture loops only if every layer does. It refuses when it is made, before anything has changed."""

    def __init__(self, layers: list[Look], chosen: Identity, span: Span, kind: str) -> None:
        """`kind` is the button that was pressed on the `chosen` layer: Loop or Morph."""
        self._span, self._plans = span, []
        for look in layers:
            is_chosen = look.identity == chosen
            looper = Looper(look, span, kind, is_chosen)
            if is_chosen or looper.moves:
                if look.lock:
                    raise InputError(f"'{look.name}' in '{look.owner.name}' cannot loop. {look.lock}.")
                looper.check()
                self._plans.append((look, looper))

    @property
    def layers(self) -> list[Look]:
        """Those that it changes."""
        return [look for look, _ in self._plans]

    def apply(self) -> None:
        for look, looper in self._plans:
            looper.apply()
            Morpher(look, self._span).refit()
            if look.transforms:
                _Spirals(look, self._span, SPIRAL, look.transforms).apply()


def repeats(look: Look, scene: Any) -> bool:
    """Whether the frame after the scene's last is its first again, by Animate's doing alone."""
    ends = [frame * curves.pace(scene) for frame in (scene.frame_start, scene.frame_end + 1)]
    for layer in look.layers:
        closed = set()
        for group in filter(None, (layer.pattern, layer.transforms)):
            for kind in set(record.kinds(group)) - {ZOOM}:
                for name, change in record.changes(group, kind).items():
                    if change.frames and change.frames[:: len(change.frames) - 1] != ends:
                        return False
                    if change.frames and not record.is_edited(group, name, change):
                        closed.add(name)
        animated = {
            name for group in filter(None, (layer.pattern, layer.blend)) for name in keys.animated_inputs(group)
        }
        closed |= {"lens"} if skies.has_a_still_lens(layer, scene) else set()
        is_timed = layer.pattern.subject.period or any(_is_going(layer.pattern, name) for name in _paces(layer.pattern))
        if animated - closed or (is_timed and "time" not in closed):
            return False
    return True


def _paces(pattern: GroupNode) -> list[str]:
    """A formula's slider may have such a name too."""
    return [name for name in _PACES if name in pattern.kind.declared() and name in pattern.inputs]


def _phases(group: GroupNode) -> list[str]:
    return [name for name in group.inputs if re.fullmatch(record.PHASE, name)]


def _is_going(pattern: GroupNode, name: str) -> bool:
    return curves.is_taken(pattern.socket(name)) or _is_nonzero(pattern.value(name))


def _is_nonzero(value: Any) -> bool:
    return any(map(float, value if isinstance(value, Collection) else [value]))


class _Cycler(Animator):
    def _renew(self) -> tuple[str, ...]:
        """Takes back all but the keys that the user has edited. Those are fitted to the frames, and returned."""
        edited = self._edited
        record.remove(self._group, self._kind, edited)
        for name in edited:
            self._retime([name], self._span.after)
            curves.repeat(self._group.socket(name))
        return edited

    def _cycle(self, name: str, start: float, gain: float) -> None:
        self._line(name, {self._span.first: start, self._span.after: start + gain})
        curves.repeat(self._group.socket(name))


class _Spirals(_Cycler):
    def apply(self) -> None:
        free = list(filter(self._is_free, _phases(self._group)))
        edited = self._renew()
        for name in (name for name in free if name not in edited):
            self._cycle(name, self._group.value(name), 1)


class Looper(_Cycler):
    """Of one layer's pattern. What moves is brought round, and the layer that Loop was pressed on is made to move."""

    def __init__(self, look: Look, span: Span, pressed: str = ZOOM, is_chosen: bool = False) -> None:
        """Under Zoom, it leaves Offset to the dive's keys, and cycles by Cycle Speed."""
        pattern = look.pattern
        is_loop = pressed == LOOP or LOOP in record.kinds(pattern)
        super().__init__(look, span, LOOP if is_loop else CLOSING)
        self._ours = ours = record.changes(pattern, CLOSING) | self._ours
        self._morphs = Morpher(look, span).is_there or (is_chosen and pressed == MORPH)
        self._is_sky, is_asked = isinstance(pattern.subject, Sky), is_chosen and pressed == LOOP
        paces, period = _paces(pattern), pattern.subject.period
        self._going = [name for name in paces if self._goes_by_itself(name)]

        can_cycle = "speed" in paces and (is_loop or not self._morphs)
        was_cycling = "offset" in ours or {"speed", "time"} <= ours.keys()
        self._cycles = can_cycle and ("speed" in self._going or was_cycling or (is_asked and shows_palette(look)))
        self._is_keyed = self._cycles and pressed != ZOOM and self._is_free("offset")
        self._twinkles = self._is_sky and (is_asked or "twinkle_speed" in {*self._going, *ours})
        drifts = bool(skies.AT_REST.keys() & self._going)
        self._sways = (
            self._is_sky and not look.is_volume and (is_asked or drifts or "pan" in ours) and self._is_free("pan")
        )
        seems_still = not (self._is_sky or _phases(pattern) or ((paces or period) and shows_palette(look)))
        self._spins = "rotation" in self._inputs and (seems_still if is_asked else "rotation" in ours)
        self._is_timed = bool(self._twinkles or period or (self._cycles and not self._is_keyed))

    @property
    def moves(self) -> bool:
        spirals = self._look.transforms and record.changes(self._look.transforms, SPIRAL)
        return bool(self._going or self._is_timed or self._ours or self._morphs or spirals)

    def check(self) -> None:
        self._check_free([*self._going, *["rotation"] * self._spins, *["time"] * self._is_timed])

    def apply(self) -> None:
        pattern, span = self._group, self._span
        record.rename(pattern, CLOSING, self._kind)
        edited = self._renew()
        if self._spins and "rotation" not in edited:
            self._cycle("rotation", pattern.value("rotation"), 360)
        if self._cycles and "offset" not in edited:
            self._cycle_palette()
        elif "speed" in self._going:
            self._set("speed", 0)
        if self._twinkles:
            rounds = max(round(pattern.value("twinkle_speed") * span.seconds / TWINKLE_CYCLES), 1)
            self._set("twinkle_speed", rounds * TWINKLE_CYCLES / span.seconds)
        for name in skies.AT_REST.keys() & self._going:
            self._set(name, skies.AT_REST[name])
        if self._sways:
            self._circle("pan", _SWAY)
        if self._is_timed:  # it counts frames from now on, so the loop closes at any frame rate
            period = pattern.subject.period
            seconds = max(round(span.seconds / period), 1) * period if period else span.seconds
            self._note("time", "retimed", None, [span.first, span.after])
            drivers.drive(pattern.socket("time"), f"frame * {seconds / span.period:.9g}")

    def _cycle_palette(self) -> None:
        span, speed = self._span, self._group.value("speed")
        cycles = math.copysign(max(round(abs(speed) * span.seconds), 1), speed)
        self._set("speed", 0 if self._is_keyed else cycles / span.seconds)
        if self._is_keyed:
            self._cycle("offset", self._group.value("offset") - speed * span.first / span.rate, -cycles)

    def _goes_by_itself(self, name: str) -> bool:
        """As it would once our own value is taken back."""
        change, socket = self._ours.get(name), self._group.socket(name)
        if change and not (curves.is_taken(socket) or record.is_edited(self._group, name, change)):
            return _is_nonzero(change.before)
        return _is_going(self._group, name)
