"""Palettes to and from Color Ramp nodes."""

from typing import Any

from ..errors import InputError
from ..patterns.palette import TABLE_SIZE, Palette

_MAX_STOPS = 32


def write(ramp: Any, palette: Palette) -> None:
    stops = palette.stops
    if len(stops) > _MAX_STOPS:
        raise InputError(f"A Color Ramp holds {_MAX_STOPS} stops, and this palette has {len(stops)}.")
    ramp.color_mode, ramp.interpolation = "RGB", "CONSTANT" if palette.stepped else "LINEAR"
    while len(ramp.elements) > 1:
        ramp.elements.remove(ramp.elements[-1])
    ramp.elements[0].position = stops[0][0]
    for position, _ in stops[1:]:
        ramp.elements.new(position)
    for element, (_, color) in zip(ramp.elements, stops, strict=True):
        element.color = (*color, 1)


def read(ramp: Any) -> Palette:
    stepped = ramp.color_mode == "RGB" and ramp.interpolation == "CONSTANT"
    if ramp.color_mode == "RGB" and ramp.interpolation in ("LINEAR", "CONSTANT"):
        rows = [(element.position, element.color) for element in ramp.elements]
    else:  # curved blends, as the table that Blender renders from
        rows = [(entry / (TABLE_SIZE - 1), ramp.evaluate(entry / (TABLE_SIZE - 1))) for entry in range(TABLE_SIZE)]
    return Palette(tuple((position, (color[0], color[1], color[2])) for position, color in rows), stepped)
