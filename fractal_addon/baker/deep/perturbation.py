"""The entry point of deep zoom. It computes a view's orbits, and gives each glitched point its own reference orbit."""

from fractions import Fraction

import numpy as np

from ...backends.arrays import Array, Stop
from ...errors import InputError
from ...graph.maths import GOLDEN_ANGLE
from .expansion import Z, expanded
from .glitches import GLITCHED
from .orbits import Orbits
from .polynomials import Polynomial
from .statistics import Statistics
from .view import DeepView

_PROBES = 64  # the number of probes: trial points that show whether a view can be computed reliably
# A view is refused if a larger share of the probes glitch. Each glitch costs an orbit in big integers, so more would
# take hours.
_MOST_GLITCHED = 0.25
_BIASED_PROBES = 20  # By chance alone, this many probes err the same way in one view out of half a million.
_POINT_REACH = 2.0**-100  # the `reach` of a reference orbit that serves a single point


class Perturbation:
    """A deep view that is ready to compute orbits. Building one raises InputError if rounding would ruin the view.

    `reach` is how far from the centre the points may lie, in units of the picture's shorter side. `skipping` turns
    bilinear approximation on.
    """

    def __init__(self, view: DeepView, reach: float, stop: Stop, skipping: bool = True) -> None:
        self._view, self._stop, self._skipping = view, stop, skipping
        self._start, self._step = expanded(view.start, view.inputs), expanded(view.step, view.inputs)
        if any(Z in stage.variables for stage in self._start.stages):
            raise InputError("The first z cannot depend on z.")
        self._center, self.statistics = Polynomial.constant(*view.center), Statistics(view)
        self._orbits = self._orbits_about(self._center, reach)
        if self._orbits.may_glitch and self._is_unreliable(_spiral(min(reach, 1))):
            raise InputError(
                "The formula squeezes this view so much more one way than the other that rounding would spoil it. "
                "Lower 'zoom', or move the centre."
            )

    def over(self, tiles: list[Array]) -> list[dict[str, Array]]:
        """Returns "steps", "escaped", "z" and whatever else the view asks for, for each tile's array of places."""
        places = np.concatenate(tiles)
        found = self._orbits.at(places)
        for index in np.flatnonzero(found.pop(GLITCHED, ())):
            own = self._with_own_reference(places[index])
            for name, values in found.items():
                values[index] = own[name][0]
        found["steps"] -= self.statistics.lost_steps
        cuts = np.cumsum([len(tile) for tile in tiles])[:-1]
        return [
            dict(zip(found, parts, strict=True))
            for parts in zip(*(np.split(values, cuts) for values in found.values()), strict=True)
        ]

    def _orbits_about(self, center: Polynomial, reach: float) -> Orbits:
        return Orbits(self._view, self._start, self._step, center, self.statistics, reach, self._stop, self._skipping)

    def _with_own_reference(self, place: complex) -> dict[str, Array]:
        """Returns one point's results, computed with its own orbit in big integers as the reference."""
        frame = self._orbits.frame
        offset, unit = place * frame.mantissa[0], Fraction(2) ** int(frame.exponent[0])
        point = self._center + Polynomial.constant(offset.real, offset.imag).scaled(unit)
        return self._orbits_about(point, _POINT_REACH).at(np.zeros(1, complex))

    def _is_unreliable(self, probes: Array) -> bool:
        """Tells whether too many probes glitch, or their counts all err in the same direction.

        The second case happens where orbits wander along a line, and rounding pushes them off it too soon. The error
        estimate cannot tell that from chaos, whose counts err in both directions.
        """
        found = self._orbits.at(probes)
        if found[GLITCHED].mean() > _MOST_GLITCHED:
            return True
        escaped = np.flatnonzero(found["escaped"] & ~found[GLITCHED])
        if len(escaped) < _BIASED_PROBES:
            return False
        chosen = escaped[np.arange(_BIASED_PROBES) * len(escaped) // _BIASED_PROBES]
        errors = (
            np.sign(found["steps"][index] - self._with_own_reference(probes[index])["steps"][0]) for index in chosen
        )
        first = next(errors)
        return bool(first) and all(error == first for error in errors)


def _spiral(radius: float) -> Array:
    """Returns probes spread evenly over a disc. They are fixed, so tiles never affect whether a view is refused."""
    order = np.arange(_PROBES) + 0.5
    return radius * np.sqrt(order / _PROBES) * np.exp(1j * GOLDEN_ANGLE * order)
