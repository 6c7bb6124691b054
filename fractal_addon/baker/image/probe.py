"""Measures iteration counts and palette positions at a few points of a view, which are called probes."""

import functools
from collections.abc import Callable, Mapping

import numpy as np

from ...backends.arrays import Array, Program, Stop
from ...graph import Function, function_of, traced_inputs
from ...patterns import PATTERNS, Sample
from ...patterns.base import FLOAT64_EPSILON, ColorRange
from ...patterns.escape.pattern import Painted
from ...recipes.layer import LayerRecipe
from ..deep.perturbation import Perturbation
from .lattices import ProbeLattice

Orbits = dict[str, Array]  # how each point's orbit ended
Range = Mapping[str, float]  # a ColorRange's fields
Routine = Callable[[Mapping[str, object]], dict[str, Array]]

LIVE_RANGE: Range = {name: value.node.attr for name, value in ColorRange()._asdict().items()}
_SAMPLE = Sample.inputs()._replace(range=ColorRange(**traced_inputs(ColorRange)))


class Probe:
    """A sampler of one layer's orbits. It uses the perturbation `deep` if that is given, and otherwise float64."""

    def __init__(self, layer: LayerRecipe, deep: Perturbation | None, stop: Stop) -> None:
        self.layer, self.deep, self.stop = layer, deep, stop
        self._inputs = layer.graph_inputs() | {"aspect": 1}
        plain, given = (
            PATTERNS[layer.pattern].of({**layer.parameters, "epsilon": FLOAT64_EPSILON, "deep": is_given})
            for is_given in (False, True)
        )
        assert isinstance(plain, Painted)
        assert isinstance(given, Painted)
        self.coloring = plain.painting.outer_coloring
        self.lasting = [each for each in plain.iteration.statistics.values() if each.is_lasting]
        self._plain, self._given = plain, given

    @functools.cached_property
    def _orbit_routine(self) -> Routine:
        return self._compiled(_orbit_function(self._plain, bool(self.deep)))

    @functools.cached_property
    def _shade_routine(self) -> Routine:
        return self._compiled(_shade_function(self._given))

    def orbits(self, places: Array) -> Orbits:
        """Returns how the orbits from `places` end.

        Places are offsets from the view's centre, in units of the picture's shorter side, before transforms.
        """
        given = {"uv": places + (0.5 + 0.5j)}
        found = self._orbit_routine(given)
        return given | (self.deep.over([found["offset"]])[0] if self.deep else found)

    def on(self, levels: list[ProbeLattice]) -> Orbits:
        """Returns the orbits of all the lattices' probes, in order."""
        return self.orbits(np.concatenate([level.places for level in levels]))

    def of_wider(self, layer: LayerRecipe) -> "Probe":
        """Returns a float64 `Probe` for `layer`, which has the same centre at a depth that float64 can reach."""
        return Probe(layer, None, self.stop)

    def counts(self, orbits: Orbits) -> Array:
        """Returns each orbit's smooth iteration count, or NaN where the point never escapes."""
        return np.where(orbits["escaped"], self._shade_routine({**LIVE_RANGE, **orbits})["count"], np.nan)

    def shades(self, orbits: Orbits, color_range: Range = LIVE_RANGE) -> Array:
        """Returns each orbit's palette position before density and offset, or NaN where the point never escapes."""
        return np.where(orbits["escaped"], self._shade_routine({**color_range, **orbits})["shade"], np.nan)

    def _compiled(self, function: Function) -> Routine:
        uniform = {*self._inputs, *LIVE_RANGE}
        program = Program(function, [node for node in function.inputs if node.attr not in uniform], self.stop)
        return lambda given: program.evaluate({**self._inputs, **given})


@functools.lru_cache(16)
def _orbit_function(pattern: Painted, is_deep: bool) -> Function:
    """Traces the function from a place to the end of its orbit, or in a deep view only to its offset."""
    return function_of({"offset": pattern.view.offset(_SAMPLE.point)} if is_deep else pattern.ending(_SAMPLE))


@functools.lru_cache(16)
def _shade_function(pattern: Painted) -> Function:
    """Traces the function from the end of an orbit to its count and shade."""
    escape = pattern.escape(pattern.orbit(_SAMPLE, pattern.iteration), _SAMPLE)
    return function_of({"count": escape.count, "shade": pattern.painting.shade(escape, _SAMPLE)})
