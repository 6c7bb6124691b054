"""The counts and the places in the palette of a few points of a view."""

from collections.abc import Callable, Mapping

import numpy as np

from ...backends.arrays import Array, Program, Stop
from ...graph import Value, function_of, traced_inputs
from ...patterns import PATTERNS, Sample
from ...patterns.base import FLOAT64_EPSILON, ColorRange
from ...patterns.escape.pattern import Painted
from ...recipes.layer import Layer
from ..deep.perturbation import Perturbation

Orbits = dict[str, Array]  # how each point's orbit ended
Range = Mapping[str, float]  # a ColorRange's fields

LIVE_RANGE: Range = {name: value.node.attr for name, value in ColorRange()._asdict().items()}


class Probe:
    """It follows orbits by `deep` if that is given, and otherwise in float64."""

    def __init__(self, layer: Layer, deep: Perturbation | None, stop: Stop) -> None:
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
        at = Sample.inputs()._replace(range=ColorRange(**traced_inputs(ColorRange)))
        if deep:
            self._follow = self._compiled({"offset": plain.view.offset(at.point)})
        else:
            orbit = plain.orbit(at, plain.iteration)
            self._follow = self._compiled({"steps": orbit.steps, "escaped": orbit.escaped, **orbit.at_escape})
        escape = given.escape(given.orbit(at, given.iteration), at)
        self._read = self._compiled({"count": escape.count, "shade": given.painting.shade(escape, at)})

    def orbits(self, places: Array) -> Orbits:
        """`places` are in pictures, from the middle of the view before any transform."""
        given = {"uv": places + (0.5 + 0.5j)}
        found = self._follow(given)
        return given | (self.deep.over([found["offset"]])[0] if self.deep else found)

    def counts(self, orbits: Orbits) -> Array:
        """NaN where a point never escapes."""
        return np.where(orbits["escaped"], self._read({**LIVE_RANGE, **orbits})["count"], np.nan)

    def shades(self, orbits: Orbits, color_range: Range = LIVE_RANGE) -> Array:
        """Places in the palette, before density and offset. NaN where a point never escapes."""
        return np.where(orbits["escaped"], self._read({**color_range, **orbits})["shade"], np.nan)

    def _compiled(self, outputs: Mapping[str, Value]) -> Callable[[Mapping[str, object]], dict[str, Array]]:
        function, uniform = function_of(outputs), {*self._inputs, *LIVE_RANGE}
        program = Program(function, [node for node in function.inputs if node.attr not in uniform], self.stop)
        return lambda given: program.evaluate({**self._inputs, **given})
