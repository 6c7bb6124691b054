"""A film's colour ranges. Their probes stand still in the plane, so each is followed once for many frames."""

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
from .subjects import Viewpoint, upright

_PLAIN_DIGITS = 10  # up to which float64 is enough for probes
_LEVELS_KEPT = 32


class Ranges:
    """`layer` is any frame's, and `count_at` is as for a Strip."""

    def __init__(self, layer: LayerRecipe, count_at: Callable[[float], int]) -> None:
        self._layer, self._count_at, self._stop = layer, count_at, Stop()
        self._followed = functools.lru_cache(_LEVELS_KEPT)(self._follow)

    def of(self, layer: LayerRecipe, stop: Stop) -> Range:
        self._stop = stop
        return color_range.found_by(_SharingProbe(layer, self, stop))

    def seen(self, level: ProbeLattice, viewpoint: Viewpoint) -> Orbits:
        depth = level.level * math.log(2) - math.log(CELLS)  # at which its radius is one picture
        count = max(self._count_at(depth + math.log(color_range.REACH)), viewpoint.most_steps)
        orbits = viewpoint.seeing(self._followed(level.level, depth, count), depth, count)
        return orbits | {"uv": level.places + (0.5 + 0.5j)}

    def _follow(self, level: int, depth: float, count: int) -> Orbits:
        layer = upright(self._layer, depth, count)
        pattern = layer.definition
        assert isinstance(pattern, EscapeTime)
        is_deep = pattern.can_go_deep and depth_in_digits(layer.parameters) > _PLAIN_DIGITS
        probe = Probe(layer, for_colors(layer, pattern, 1, self._stop) if is_deep else None, self._stop)
        return probe.on([lattice(layer.parameters, level)])


class _SharingProbe(Probe):
    def __init__(self, layer: LayerRecipe, ranges: Ranges, stop: Stop) -> None:
        super().__init__(layer, None, stop)
        self._ranges = ranges

    def on(self, levels: list[ProbeLattice]) -> Orbits:
        parts = [self._ranges.seen(level, Viewpoint.of(self.layer)) for level in levels]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def of_wider(self, layer: LayerRecipe) -> Probe:
        return _SharingProbe(layer, self._ranges, self.stop)
