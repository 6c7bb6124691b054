"""The colour ranges of a zoom's frames.

A range is measured at sample points called probes. They are fixed in the plane, so many frames share each one's orbit.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from ...backends.arrays import Stop
from ...patterns.escape.pattern import EscapeTime
from ...patterns.escape.view import depth_in_digits
from ...recipes.layer import LayerRecipe
from ..image import color_range
from ..image.lattices import CELLS, ProbeLattice, lattice
from ..image.orbits import for_colors
from ..image.probe import Orbits, Probe, Range
from .subjects import Viewpoint, unrotated_layer

_PLAIN_DIGITS = 10  # the depth, in digits, up to which float64 is enough for probes
_LEVELS_KEPT = 32


class ColorRangeCache:
    """A finder of each frame's colour range, which caches the orbits of the probe lattices.

    `layer` is the layer of any frame. `count_at` gives the iteration limit that is needed at a depth.
    """

    def __init__(self, layer: LayerRecipe, count_at: Callable[[float], int]) -> None:
        self._layer, self._count_at, self._stop = layer, count_at, Stop()
        self._cached_orbits = functools.lru_cache(_LEVELS_KEPT)(self._compute_orbits)

    def of(self, layer: LayerRecipe, stop: Stop) -> Range:
        """Returns the colour range of the frame whose layer this is."""
        self._stop = stop
        return color_range.found_by(_SharingProbe(layer, self, stop))

    def orbits_at(self, level: ProbeLattice, viewpoint: Viewpoint) -> Orbits:
        """Returns the orbits of a lattice's probes, as a frame with this viewpoint would have computed them."""
        depth = level.level * math.log(2) - math.log(CELLS)  # At this depth its radius is one picture.
        count = max(self._count_at(depth + math.log(color_range.REACH)), viewpoint.most_steps)
        orbits = viewpoint.adapt_orbits(self._cached_orbits(level.level, depth, count), depth, count)
        return orbits | {"uv": level.places + (0.5 + 0.5j)}

    def _compute_orbits(self, level: int, depth: float, count: int) -> Orbits:
        """Computes the orbits of one lattice level, in an unrotated view at this depth."""
        layer = unrotated_layer(self._layer, depth, count)
        pattern = layer.definition
        assert isinstance(pattern, EscapeTime)
        is_deep = pattern.can_go_deep and depth_in_digits(layer.parameters) > _PLAIN_DIGITS
        probe = Probe(layer, for_colors(layer, pattern, 1, self._stop) if is_deep else None, self._stop)
        return probe.on([lattice(layer.parameters, level)])


class _SharingProbe(Probe):
    """A Probe that takes its lattices' orbits from a ColorRangeCache instead of computing them."""

    def __init__(self, layer: LayerRecipe, ranges: ColorRangeCache, stop: Stop) -> None:
        super().__init__(layer, None, stop)
        self._ranges = ranges

    def on(self, levels: list[ProbeLattice]) -> Orbits:
        """Returns the cached orbits of all the lattices' probes, in order."""
        parts = [self._ranges.orbits_at(level, Viewpoint.of(self.layer)) for level in levels]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def of_wider(self, layer: LayerRecipe) -> Probe:
        return _SharingProbe(layer, self._ranges, self.stop)
