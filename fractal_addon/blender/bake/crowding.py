"""Which layers of a stack must be baked, because one shader cannot hold them all."""

from .. import compat
from ..material import layers, reading
from ..material.look import Look


def is_crowded_out(look: Look) -> bool:
    """Still layers go first, as they need one image and not a sequence. Then the largest do. No image holds a solid."""
    stack = layers.all_showing(look.owner)
    if len(stack) < 2 or compat.HAS_ZONES or look.is_solid:
        return False
    room = 1.0
    for each in sorted(stack, key=lambda each: (not each.is_solid, not reading.moves(each), each.pattern.load)):
        fits = each.pattern.load <= room
        room -= each.pattern.load * fits
        if each.number == look.number:
            return not fits
    return False
