"""Keeps every digit of a point in the plane. Sockets and keyframes are float32, so the node stores digits as text.

Stored digits count only while they round to the socket's or the keyframe's value, so dragging the socket discards them.
"""

import bisect
import decimal
import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from ...errors import InputError
from ...parameters.kinds import MOST_DIGITS
from .. import tags
from ..bpy_types import FCurve, Socket
from ..data import curves
from . import easing

Point = Sequence[Decimal | float]

_SAME_POINT = 1e-6
_NO_DIGITS = ("nan", "nan")  # which match no number


def shortest(number: float) -> float:
    """Returns the number with the fewest digits that is the same float32: 0.1, and not 0.10000000149."""
    return float(str(np.float32(number)))


def shortest_degrees(radians: float) -> float:
    """Converts a socket's radians to degrees, with the fewest digits that give the same float32 back."""
    rounded = (float(f"{math.degrees(radians):.{count}g}") for count in range(1, 12))
    return next((each for each in rounded if np.float32(math.radians(each)) == np.float32(radians)), math.nan)


class ExactPoint:
    """The full-precision value of one socket.

    The node stores the `point` that was last set, the `frame` at which that was done, and in `keys` a row of frame, x
    and y for each keyframe. As with any socket, an edit overrides the keyframes until the frame changes.
    """

    def __init__(self, socket: Socket, name: str) -> None:
        self._socket, self._name = socket, name

    def store(self, point: Point, frame: float) -> None:
        """Keeps the digits of a point that was set at this frame."""
        self._update(point=list(map(str, point)), frame=frame)

    def store_keys(self, keys: Mapping[float, Point]) -> None:
        self._update(keys=[[frame, *map(str, point[:2])] for frame, point in sorted(keys.items())], frame=None)

    def now(self, frame: float) -> Point:
        """Returns the socket's current value with all its digits. `frame` is the scene's current frame."""
        rounded = self._socket.default_value[:2]
        if self._stored.get("frame") != frame and (keyed := self.at(frame)):
            pairs = zip(keyed, rounded, strict=True)
            if all(math.isclose(part, shown, rel_tol=_SAME_POINT, abs_tol=1e-12) for part, shown in pairs):
                return keyed
        return _exact_or_rounded(self._stored.get("point", _NO_DIGITS), rounded)

    def keys(self) -> dict[float, Point]:
        """Returns each keyframe's point by frame. It is empty unless x and y have keyframes at the same frames."""
        across, up = (curve.keyframe_points for curve in self._curves) if len(self._curves) == 2 else ((), ())
        frames = [key.co.x for key in across]
        if frames != [key.co.x for key in up]:
            return {}
        rows = self._stored.get("keys", [])
        moved_to = frames if len(rows) == len(frames) else [float(np.float32(row[0])) for row in rows]
        known = {frame: row[1:] for frame, row in zip(moved_to, rows, strict=True)}
        latest = self._stored.get("point", _NO_DIGITS)
        return {
            x.co.x: _exact_or_rounded(known.get(x.co.x, latest), (x.co.y, y.co.y))
            for x, y in zip(across, up, strict=True)
        }

    def at(self, frame: float) -> Point | None:
        """Returns the point interpolated between the keyframes; None if none has more digits than a float32."""
        found = self.keys() if self._holds_digits else {}
        if not any(map(has_extra_digits, found.values())):
            return None
        if any(curve.modifiers or curve.extrapolation != "CONSTANT" for curve in self._curves):
            raise InputError(f"The keys of '{self._socket.name}' have too many digits for a modifier or extrapolation.")
        frames = list(found)
        index = bisect.bisect_right(frames, frame) - 1
        if index in (-1, len(frames) - 1) or frame == frames[index]:
            return found[frames[max(index, 0)]]
        point = []
        with decimal.localcontext(prec=MOST_DIGITS):
            for part, curve in enumerate(self._curves):
                share, offset = easing.between(curve.keyframe_points[index], curve.keyframe_points[index + 1], frame)
                start, end = (Decimal(str(found[each][part])) for each in frames[index : index + 2])
                point.append(start + (end - start) * Decimal(repr(share)) + Decimal(repr(offset)))
        return point

    def follow_new_keys(self, frame: float) -> None:
        """Attaches the digits that were last set to a keyframe that the user has since inserted at the same frame."""
        set_at = self._stored.get("frame")
        if set_at is None or not self._holds_digits or not (found := self.keys()):
            return
        if set_at in found:
            rounded = [float(np.float32(float(part))) for part in found[set_at]]
            self.store_keys(found | {set_at: _exact_or_rounded(self._stored["point"], rounded)})
        elif set_at != frame:
            self.store_keys(found)

    @property
    def _holds_digits(self) -> bool:
        """Whether anything stored is finer than a float32. If not, a long run of keyframes need not be read."""
        points = [self._stored.get("point", ()), *(row[1:] for row in self._stored.get("keys", ()))]
        return any(has_extra_digits([*map(Decimal, each)]) for each in points)

    @property
    def _curves(self) -> list[FCurve]:
        found = (curve for curve in curves.curves_of(self._socket) if curve.array_index < 2 and not curve.mute)
        return sorted(found, key=lambda curve: curve.array_index)

    @property
    def _stored(self) -> Mapping[str, Any]:
        return tags.STATE.read(self._socket.node).get("digits", {}).get(self._name, {})

    def _update(self, **changes: Any) -> None:
        node = self._socket.node
        tags.STATE.update(
            node, digits={**tags.STATE.read(node).get("digits", {}), self._name: {**self._stored, **changes}}
        )


def has_extra_digits(point: Point) -> bool:
    """Tells whether a point is given more exactly than a float32 holds it."""
    return any(Decimal(str(part)) != Decimal(str(shortest(float(part)))) for part in point)


def _exact_or_rounded(texts: Iterable[str], rounded: Iterable[float]) -> Point:
    """Returns each component's stored digits if they still round to its float32, and otherwise the float32."""
    pairs = zip(texts, rounded, strict=True)
    return [Decimal(text) if np.float32(float(text)) == part else shortest(part) for text, part in pairs]
