"""Every digit of a point in the plane. Sockets and keys are float32, so the node holds the rest as text.

Digits count only while the socket or key holds their rounding. Dragging it lets go of them.
"""

import bisect
import decimal
import json
import math
from decimal import Decimal
from typing import Any

import numpy as np

from ...parameters.kinds import MOST_DIGITS
from ..animation.curves import curves_of

# On the node, each before a parameter's name.
_DIGITS = "fractal_digits_"
_SET_AT = "fractal_digits_frame_"  # as an edit overrides the keys until the frame changes
_KEYS = "fractal_key_digits_"  # rows of a frame and two parts
_SAME_POINT = 1e-6


def shortest(number: float) -> float:
    """Of a float32: 0.1, and not 0.10000000149."""
    return float(str(np.float32(number)))


def shortest_degrees(radians: float) -> float:
    """Returns the angle with the fewest digits that gives a socket these very radians again."""
    rounded = (float(f"{math.degrees(radians):.{count}g}") for count in range(1, 12))
    return next((each for each in rounded if np.float32(math.radians(each)) == np.float32(radians)), math.nan)


def hold(node: Any, name: str, parts: Any, frame: float) -> None:
    node[_DIGITS + name], node[_SET_AT + name] = "{},{}".format(*parts), frame


def hold_keys(node: Any, name: str, keys: dict[float, Any]) -> None:
    node[_KEYS + name] = json.dumps([[frame, *map(str, parts[:2])] for frame, parts in sorted(keys.items())])
    node.pop(_SET_AT + name, None)


def value(node: Any, name: str, socket: Any, frame: float) -> list[Any]:
    """What the socket stands for now, at `frame`."""
    rounded = socket.default_value[:2]
    if node.get(_SET_AT + name) != frame and (keyed := value_at(node, name, socket, frame)):
        pairs = zip(keyed, rounded, strict=True)
        if all(math.isclose(part, shown, rel_tol=_SAME_POINT, abs_tol=1e-12) for part, shown in pairs):
            return keyed
    return _matching(_latest(node, name), rounded)


def keys(node: Any, name: str, socket: Any) -> dict[float, list[Any]]:
    """By frame. It is empty unless both parts are keyed together."""
    parts = {curve.array_index: curve.keyframe_points for curve in curves_of(socket)}
    across, up = parts.get(0, ()), parts.get(1, ())
    frames = [point.co.x for point in across]
    if frames != [point.co.x for point in up]:
        return {}
    rows = json.loads(node.get(_KEYS + name, "[]"))
    moved_to = frames if len(rows) == len(frames) else [float(np.float32(row[0])) for row in rows]
    known = {frame: row[1:] for frame, row in zip(moved_to, rows, strict=True)}
    latest = _latest(node, name)
    return {x.co.x: _matching(known.get(x.co.x, latest), (x.co.y, y.co.y)) for x, y in zip(across, up, strict=True)}


def value_at(node: Any, name: str, socket: Any, frame: float) -> list[Any] | None:
    """As the keys have it; None if there are none."""
    found = keys(node, name, socket)
    if not found:
        return None
    frames = list(found)
    after = bisect.bisect_right(frames, frame)
    index = max(after - 1, 0)
    began, ends = frames[index], frames[min(after, len(frames) - 1)]
    share = (frame - began) / (ends - began) if began < ends else 0.0
    easing = curves_of(socket)[0].keyframe_points[index].interpolation
    share = {"LINEAR": share, "CONSTANT": 0.0}.get(easing, share * share * (3 - 2 * share))
    with decimal.localcontext(prec=MOST_DIGITS):
        ends_of_parts = (map(Decimal, map(str, pair)) for pair in zip(found[began], found[ends], strict=True))
        return [a + (b - a) * Decimal(repr(share)) for a, b in ends_of_parts]


def follow_keys(node: Any, name: str, socket: Any, frame: float) -> None:
    """Gives a key that the user has inserted the digits that were set at its frame."""
    if _SET_AT + name not in node or not (found := keys(node, name, socket)):
        return
    set_at, latest = node[_SET_AT + name], _latest(node, name)
    if set_at in found:
        hold_keys(node, name, found | {set_at: _matching(latest, [np.float32(float(part)) for part in found[set_at]])})
    elif set_at != frame:
        hold_keys(node, name, found)


def _latest(node: Any, name: str) -> list[str]:
    """The two parts that were last set. Without any, they match no number."""
    return node.get(_DIGITS + name, "nan,nan").split(",")


def _matching(texts: list[str], rounded: Any) -> list[Any]:
    pairs = zip(texts, rounded, strict=True)
    return [Decimal(text) if np.float32(float(text)) == part else shortest(part) for text, part in pairs]
