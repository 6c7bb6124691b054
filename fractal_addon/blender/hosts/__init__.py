"""The kinds of Host. Each builds its stacks, accepts or refuses a pattern, and says which operations it lacks."""

from . import node, overlay, solid, surface, volume, world

__all__ = ["node", "overlay", "solid", "surface", "volume", "world"]
