"""Fractint's views, which may be skewed, stretched and inverted."""

import cmath
import decimal
import math
from decimal import Decimal

from ...errors import InputError
from ...parameters.kinds import MOST_DIGITS
from ...surface.transforms import Inversion, Skew
from ..text import number
from .view import Location, divided, refuse

_SCREEN = 4 / 3
# A view fills whatever picture it is drawn on. One that no picture is shaped for was stretched on purpose.
_NARROWEST, _WIDEST = 0.5, 2.5
_SLACK = 0.02  # of stretch, which rounded corners have by accident
_LEAST_SKEW = 0.05  # degrees, likewise
_SMALLEST_INVERTED = 1e-13


def numbers(text: str, what: str) -> list[Decimal]:
    return [number(part or 0, what) for part in text.split("/")[:10]]


def center_mag_of(text: str) -> list[Decimal]:
    """All six numbers."""
    if len(fields := numbers(text, "center-mag")) < 3:
        raise InputError("center-mag takes X/Y/Mag.")
    return [*fields, *map(Decimal, (1, 0, 0)[len(fields) - 3 :])][:6]


def centred(text: str, notes: list[str]) -> Location:
    x, y, magnification, stretch, rotation, skew = center_mag_of(text)
    is_mirrored = stretch < 0  # left to right, which is upside down and turned half way
    turn = 180 - float(rotation) if is_mirrored else float(rotation)
    view = Location((x, y), divided(1, magnification, "Mag"), turn, is_mirrored)
    return _framed(view, _SCREEN / (abs(float(stretch)) or 1), float(-skew if is_mirrored else skew), notes)


def cornered(text: str, notes: list[str]) -> Location:
    """The corners are the top left, the bottom right, and perhaps the bottom left."""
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
    up *= abs(across) and across.conjugate() / abs(across)  # as it is once the view is upright
    if not up.imag:
        raise InputError("The view must have a size above zero.")
    is_mirrored, height = up.imag < 0, abs(up.imag)
    rotation = round(math.degrees(cmath.phase(across)) * (1 if is_mirrored else -1), 9)
    view = Location(center, size * Decimal(height / 2), rotation, is_mirrored)
    return _framed(view, abs(across) / height, math.degrees(math.atan2(up.real, height)), notes)


def _framed(view: Location, aspect: float, skew: float, notes: list[str]) -> Location:
    """From a view whose radius is half its height."""
    skew, stretch = math.remainder(skew, 180) if math.isfinite(skew) else 90, 1.0
    if abs(skew) > Skew.angle.limits[1]:
        refuse(f"a view that is skewed by {abs(skew):.4g} degrees")
    if not _NARROWEST <= aspect <= _WIDEST:
        if not Skew.stretch.limits[0] <= aspect / _SCREEN <= Skew.stretch.limits[1]:
            refuse(f"a stretched view, whose width is {aspect:.3g} times its height")
        aspect, stretch = _SCREEN, _SCREEN / aspect
    if abs(skew) > _LEAST_SKEW or stretch != 1:
        view = view._replace(transforms={"skew": round(skew, 9) + 0.0, "skew_stretch": stretch})
    if abs(aspect / _SCREEN - 1) > _SLACK:
        notes.append(f"It is framed for a picture whose width is {aspect:.3g} times its height.")
    return view._replace(radius=view.radius * Decimal(repr(aspect))) if aspect < 1 else view


def inverted(view: Location, text: str) -> Location:
    """Its numbers are the square of the circle's radius, and its centre, which is otherwise the view's."""
    square, *pole = map(float, numbers(text, "invert")[:3])
    if not square:
        return view
    middle, span = complex(*map(float, view.center)), float(view.radius) * 2
    sizes = square, middle.real, middle.imag, span, view.rotation, *pole
    if not (span > _SMALLEST_INVERTED and all(abs(each) < 1 / _SMALLEST_INVERTED for each in sizes)):
        refuse("so deep or so wide a view of the inverted plane (invert)")
    center = complex(*pole) if pole else middle
    # One picture to the right, and the circle's centre in pictures. A flipped view is mirrored after both.
    frame = cmath.rect(span, math.radians(view.rotation) * (1 if view.flip else -1))
    place = (center - middle) / frame
    if abs(place) > Inversion.center.limits[1]:  # so far off that the view is only mirrored, turned and scaled
        middle, flip, transforms = center - square / (frame * place).conjugate(), not view.flip, view.transforms
        frame = -square / (frame * place * place).conjugate()
    else:
        radius = max(abs(place), 0.5)  # which keeps the middle of the picture where it is
        frame = square / (radius * radius * frame.conjugate())
        middle, flip = center - frame * place, view.flip
        place = place.conjugate() if flip else place
        transforms = {"inversion": radius, "inversion_center": place, **view.transforms}
    rotation = math.degrees(cmath.phase(frame)) * (1 if flip else -1)
    exact = Decimal(repr(middle.real)), Decimal(repr(middle.imag))
    return Location(exact, Decimal(repr(abs(frame) / 2)), rotation, flip, transforms)


def is_mirrored_by(symmetry: str, view: Location) -> bool:
    """Fractint mirrors only an upright view, and only about an axis that is in it."""
    if symmetry == "none" or view.rotation % 180 or view.transforms.get("skew"):
        return False
    reach = view.radius * Decimal(_WIDEST / min(view.transforms.get("skew_stretch", 1), 1))
    has_y_axis, has_x_axis = (abs(part) < reach for part in view.center)
    shown = {"xaxis": has_x_axis, "yaxis": has_y_axis, "xyaxis": has_x_axis or has_y_axis}
    return shown.get(symmetry, has_x_axis or symmetry != "origin")
