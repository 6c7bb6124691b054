"""The conversion of Fractint's views, which may be skewed, stretched and inverted."""

import cmath
import decimal
import math
from decimal import Decimal

from ...errors import InputError
from ...parameters.kinds import MOST_DIGITS
from ...surface.transforms import Inversion, Skew
from ..text import number
from .view import Location, divided, refuse

_SCREEN_ASPECT = 4 / 3  # the aspect ratio of Fractint's screen
# A view fills whatever picture it is drawn on. An aspect ratio outside this range fits no likely picture, so such a
# view was stretched on purpose.
_NARROWEST, _WIDEST = 0.5, 2.5
_ASPECT_TOLERANCE = 0.02  # the stretch that is ignored, since rounded corner coordinates cause it by accident
_LEAST_SKEW = 0.05  # the skew in degrees that is ignored, for the same reason
_SMALLEST_INVERTED = 1e-13


def numbers(text: str, what: str) -> list[Decimal]:
    """Parses up to ten numbers that are separated by slashes. An empty field is zero."""
    return [number(part or 0, what) for part in text.split("/")[:10]]


def center_mag_of(text: str) -> list[Decimal]:
    """Parses center-mag into x, y, magnification, stretch, rotation and skew. The last three have defaults."""
    if len(fields := numbers(text, "center-mag")) < 3:
        raise InputError("center-mag takes X/Y/Mag.")
    return [*fields, *map(Decimal, (1, 0, 0)[len(fields) - 3 :])][:6]


def view_from_center_mag(text: str, notes: list[str]) -> Location:
    """Converts the value of a center-mag key to a location."""
    x, y, magnification, stretch, rotation, skew = center_mag_of(text)
    is_mirrored = stretch < 0  # A left-right mirror is a vertical flip plus a half turn.
    turn = 180 - float(rotation) if is_mirrored else float(rotation)
    view = Location((x, y), divided(1, magnification, "Mag"), turn, is_mirrored)
    return _with_aspect_and_skew(
        view, _SCREEN_ASPECT / (abs(float(stretch)) or 1), float(-skew if is_mirrored else skew), notes
    )


def view_from_corners(text: str, notes: list[str]) -> Location:
    """Converts the value of a corners key to a location.

    The corners are the top left, the bottom right, and optionally the bottom left.
    """
    if len(fields := numbers(text, "corners")) not in (4, 6):
        raise InputError("corners takes xmin/xmax/ymin/ymax, and perhaps x3/y3.")
    with decimal.localcontext(prec=MOST_DIGITS):
        left, right, bottom, top = fields[:4]
        x, y = fields[4:] or (left, bottom)
        center = (left + right) / 2, (bottom + top) / 2
        edges = [right - x, bottom - y, left - x, top - y]
    size = max(map(abs, edges))
    across_x, across_y, up_x, up_y = (float(divided(edge, size, "The view's size")) for edge in edges)
    across, up = complex(across_x, across_y), complex(up_x, up_y)
    up *= abs(across) and across.conjugate() / abs(across)  # This rotates `up` so that `across` is horizontal.
    if not up.imag:
        raise InputError("The view must have a size above zero.")
    is_mirrored, height = up.imag < 0, abs(up.imag)
    rotation = round(math.degrees(cmath.phase(across)) * (1 if is_mirrored else -1), 9)
    view = Location(center, size * Decimal(height / 2), rotation, is_mirrored)
    return _with_aspect_and_skew(view, abs(across) / height, math.degrees(math.atan2(up.real, height)), notes)


def _with_aspect_and_skew(view: Location, aspect: float, skew: float, notes: list[str]) -> Location:
    """Applies an aspect ratio and a skew to a view whose radius is half its height.

    The result's radius is half its shorter side. A skew or an extreme aspect ratio becomes a Skew transform, or raises
    InputError if it is beyond that transform's limits.
    """
    skew, stretch = math.remainder(skew, 180) if math.isfinite(skew) else 90, 1.0
    if abs(skew) > Skew.angle.limits[1]:
        refuse(f"a view that is skewed by {abs(skew):.4g} degrees")
    if not _NARROWEST <= aspect <= _WIDEST:
        if not Skew.stretch.limits[0] <= aspect / _SCREEN_ASPECT <= Skew.stretch.limits[1]:
            refuse(f"a stretched view, whose width is {aspect:.3g} times its height")
        aspect, stretch = _SCREEN_ASPECT, _SCREEN_ASPECT / aspect
    if abs(skew) > _LEAST_SKEW or stretch != 1:
        view = view._replace(transforms={"skew": round(skew, 9) + 0.0, "skew_stretch": stretch})
    if abs(aspect / _SCREEN_ASPECT - 1) > _ASPECT_TOLERANCE:
        notes.append(f"It is framed for a picture whose width is {aspect:.3g} times its height.")
    return view._replace(radius=view.radius * Decimal(repr(aspect))) if aspect < 1 else view


def inverted(view: Location, text: str) -> Location:
    """Applies the value of an invert key, a circle inversion, to the view, or raises InputError for an extreme view.

    Its numbers are the square of the circle's radius, and then the circle's centre, which defaults to the view's.
    """
    square, *pole = map(float, numbers(text, "invert")[:3])
    if not square:
        return view
    middle, span = complex(*map(float, view.center)), float(view.radius) * 2
    sizes = square, middle.real, middle.imag, span, view.rotation, *pole
    if not (span > _SMALLEST_INVERTED and all(abs(each) < 1 / _SMALLEST_INVERTED for each in sizes)):
        refuse("so deep or so wide a view of the inverted plane (invert)")
    center = complex(*pole) if pole else middle
    # `frame` is a step of one picture to the right, and `place` is the circle's centre in units of that step.
    # A flipped view is mirrored after both.
    frame = cmath.rect(span, math.radians(view.rotation) * (1 if view.flip else -1))
    place = (center - middle) / frame
    if abs(place) > Inversion.center.limits[1]:  # So distant a circle only mirrors, rotates and scales the view.
        middle, flip, transforms = center - square / (frame * place).conjugate(), not view.flip, view.transforms
        frame = -square / (frame * place * place).conjugate()
    else:
        radius = max(abs(place), 0.5)  # This keeps the middle of the picture where it is.
        frame = square / (radius * radius * frame.conjugate())
        middle, flip = center - frame * place, view.flip
        place = place.conjugate() if flip else place
        transforms = {"inversion": radius, "inversion_center": place, **view.transforms}
    rotation = math.degrees(cmath.phase(frame)) * (1 if flip else -1)
    exact = Decimal(repr(middle.real)), Decimal(repr(middle.imag))
    return Location(exact, Decimal(repr(abs(frame) / 2)), rotation, flip, transforms)


def is_mirrored_by(symmetry: str, view: Location) -> bool:
    """Tells whether Fractint would mirror part of this view under a forced symmetry.

    It mirrors only an upright view, and only about an axis that is in the view.
    """
    if symmetry == "none" or view.rotation % 180 or view.transforms.get("skew"):
        return False
    reach = view.radius * Decimal(_WIDEST / min(view.transforms.get("skew_stretch", 1), 1))
    has_y_axis, has_x_axis = (abs(part) < reach for part in view.center)
    shown = {"xaxis": has_x_axis, "yaxis": has_y_axis, "xyaxis": has_x_axis or has_y_axis}
    return shown.get(symmetry, has_x_axis or symmetry != "origin")
