"""The shape and the extent of the picture that a layer's mapping asks of its pattern.

A "frame" here is the rectangle that one copy of the picture fills, not a moment in time.
"""

import math

import bpy

from ...patterns.base import FLAT, SPHERE
from ...patterns.controls import varied_reach
from ...recipes.picture import EQUIRECT
from .stack import Layer

_SAME_SHAPE, _MOST_OVERHANG = 0.02, 8
_MIDDLE = 0.5 + 0.5j
_LONGEST_SIDE = 16_384  # that graphics cards allow


def projection(layer: Layer) -> str:
    return EQUIRECT if layer.space == SPHERE else FLAT


def aspect(layer: Layer) -> float:
    """Returns the width over the height of the frame that a flat pattern fills."""
    mapping = layer.stack.mapping
    if not (mapping and layer.is_mapped("aspect")):
        return float(layer.pattern.number("aspect"))
    if mapping.options["coordinates"] == "screen":
        return float(mapping.number("screen_aspect"))
    return float(mapping.value("aspect")) if mapping.definition.has_effect("aspect") else 1.0


def image_size(layer: Layer, shorter: int, stretch: float = 1) -> tuple[int, int]:
    """Returns the width and height in pixels of an image of the frame. `stretch` multiplies its aspect."""
    wide = 2 if projection(layer) == EQUIRECT else aspect(layer) * stretch
    shorter = min(shorter, int(_LONGEST_SIDE / max(wide, 1 / wide)))
    return round(shorter * max(wide, 1)), round(shorter * max(1 / wide, 1))


def area(layer: Layer) -> tuple[complex, complex] | None:
    """Returns the middle and the size of the UV region that the pattern gets, or None if it repeats one frame."""
    mapping = layer.stack.mapping
    if not (mapping and "repeat" in mapping.inputs and layer.is_mapped("vector")) or projection(layer) == EQUIRECT:
        return None
    if any(mapping.socket(name).is_linked for name in ("repeat", "tiling", "offset")) or mapping.value("repeat"):
        extent = overhang(layer)
        return None if extent == 1 + 1j else (_MIDDLE, extent)
    tiling, offset = mapping.graph_value("tiling"), mapping.graph_value("offset")
    return offset + tiling / 2, complex(max(abs(tiling.real), 0.01), max(abs(tiling.imag), 0.01))


def varied_area(layer: Layer) -> tuple[complex, complex] | None:
    """Returns `area`, widened to hold all that Vary can bring into view. A seamless picture only repeats."""
    if not layer.varies or layer.pattern.definition.is_seamless or projection(layer) == EQUIRECT:
        return area(layer)
    (middle, span), shape = area(layer) or (_MIDDLE, 1 + 1j), aspect(layer)
    wide, high, offset = max(shape, 1), max(1 / shape, 1), middle - _MIDDLE
    corner = math.hypot((abs(offset.real) + span.real / 2) * wide, (abs(offset.imag) + span.imag / 2) * high)
    return _MIDDLE, complex(1 / wide, 1 / high) * 2 * varied_reach(corner)


def overhang(layer: Layer) -> complex:
    """Returns how many frames wide (real) and high (imaginary) the picture must be, to cover each fitted object."""
    mapping, wide, high = layer.stack.mapping, 1.0, 1.0
    fits = mapping and "fit" in mapping.inputs and mapping.definition.has_effect("aspect")
    if not (mapping and fits and mapping.socket("fit").default_value):
        return 1 + 1j
    frame, fitted_to = (mapping.socket(name).default_value for name in ("aspect", "fitted_to"))
    material = layer.owner.original
    for obj in (obj for obj in bpy.data.objects if any(slot.material == material for slot in obj.material_slots)):
        sides = list(obj.dimensions[:])
        sides.remove(min(sides))
        own = sides[0] / sides[1] * frame / fitted_to if all(sides) else frame
        if abs(math.log(own / frame)) > _SAME_SHAPE:
            wide, high = max(wide, own / max(frame, 1)), max(high, 1 / own / max(1 / frame, 1))
    return complex(min(wide, _MOST_OVERHANG), min(high, _MOST_OVERHANG))
