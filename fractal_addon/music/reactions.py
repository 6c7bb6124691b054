"""Turns a sound's signals into keys. Blender and the command line both take theirs from here."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..parameters.kinds import Angle, Color, Input, Number, Pair, Toggle, Whole
from ..recipes.recipe import Recipe
from ..search.morphs import Oval
from .beats import running
from .signals import Heard, Values

AMOUNT = Number(1, "How far the value moves when the signal is full", section="", slider=(-4, 4)).copy("amount")
_HURRY = 2.5  # the seconds that Flow gains in each second of a full signal
_SWAYS, _ROUNDS = 0.06, 0.04  # how often Sway goes to and fro, and a constant goes round, in each second of Flow
_SMOOTHING = 0.15  # A speed is averaged over this many seconds each way, so that the picture does not jerk.
_KEYS_A_SECOND = 8  # for Flow, Sway and a constant, which change smoothly


class Follow(NamedTuple):
    """How one slider follows a sound."""

    signal: str
    amount: float


USUAL = {"pulse": Follow("hits", 1), "flow": Follow("level", 1)}


class Cycle(NamedTuple):
    """A loop that the keys must close: the indices of its first frame and of the frame after its last."""

    first: int
    after: int
    seconds: float  # its length in the pattern's own time


class Track(NamedTuple):
    """One input's keys: the indices of their frames, and a row of values for each."""

    indices: Any
    values: Values


def usual_amount(parameter: Input[Any], rest: Any) -> float:
    """Returns an amount that moves a slider visibly from its resting value, and within its limits."""
    if parameter.name in (*USUAL, "c") or isinstance(parameter, Color):
        return 1
    if isinstance(parameter, Angle):
        return 10
    low, high = getattr(parameter, "slider", None) or np.clip(parameter.limits, -1, 1)
    value = float(np.ravel(rest)[0])
    amount = float(f"{min(abs(value) * 0.4 or math.inf, (high - low) * 0.15):.2g}") or value * 0.4
    return -amount if value + amount > parameter.limits[1] else amount


def inputs_of(name: str) -> tuple[str, ...]:
    """Returns the inputs that are keyed when this one follows a sound."""
    return ("flow", "sway") if name == "flow" else (name,)


def tracks(
    heard: Heard,
    times: Values,
    parameter: Input[Any],
    rest: Any,
    follow: Follow,
    cycle: Cycle | None = None,
    oval: Oval | None = None,
) -> dict[str, Track]:
    """Returns the keys, by input, with which a parameter follows a signal at frames that have these times.

    Most values rise from `rest` with the signal. Flow takes it as a speed, and so does a constant, along its `oval`.
    """
    if isinstance(parameter, Toggle):
        raise InputError(f"'{parameter.full_label}' is only on or off, so it cannot follow a sound.")
    name, signal, rest = parameter.name, heard.signal(follow.signal, times), np.array(rest, float).ravel()
    if name != "flow" and oval is None:
        if cycle:
            signal[cycle.after] = signal[cycle.first]
        corners = np.flatnonzero(abs(np.diff(signal, 2, prepend=math.inf, append=math.inf)) > 1e-9)
        along = rest if isinstance(parameter, Color) else np.eye(len(rest))[0]
        values = (rest + signal[corners, None] * follow.amount * along).clip(*parameter.limits)
        return {name: Track(corners, values.round() if isinstance(parameter, Whole) else values)}

    step = times[1] - times[0]
    speed = running(signal.astype(np.float32), round(_SMOOTHING / step)).clip(0) ** 1.5 * (_HURRY * follow.amount)
    flow = (np.cumsum(speed, dtype=float) - speed) * step
    ends = [0, len(times) - 1, *(cycle[:2] if cycle else ())]
    indices = np.union1d(np.arange(0, len(times), max(round(1 / step / _KEYS_A_SECOND), 1)), ends)

    def closed(values: Values, period: float) -> Values:
        """Scales a rising value so that it gains a whole number of periods in the loop, and keeps only the keys."""
        gain = abs(values[cycle.after] - values[cycle.first]) if cycle else 0
        return (values * (max(round(gain / period), 1) * period / gain if gain else 1))[indices, None]

    if oval:
        assert isinstance(parameter, Pair)
        offsets = np.array([oval.at(turn) for turn in closed(flow * _ROUNDS, 1).ravel()], complex)
        return {name: Track(indices, rest + np.stack([offsets.real, offsets.imag], 1))}
    own = closed(flow, cycle.seconds if cycle else 1)
    return {"flow": Track(indices, rest + own), "sway": Track(indices, closed(flow * _SWAYS, 1))}


def reacting(recipe: Recipe, heard: Heard, fps: float, first: int) -> Recipe:
    """Returns the recipe with each of its layers moving to a sound that starts at the frame `first`."""
    times, keys = np.arange(math.ceil(heard.seconds * fps) + 2) / fps, {}
    for number, layer in enumerate(recipe.layers, 1):
        for name, follow in USUAL.items():
            if all(layer.definition.uses(each) for each in inputs_of(name)):  # A formula's slider may replace one.
                for each, track in tracks(heard, times, layer.inputs[name], 0, follow).items():
                    keys[f"{number}.{each}"] = zip((track.indices + first) / fps, track.values[:, 0], strict=True)
    return recipe.animate(**keys)
