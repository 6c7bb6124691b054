"""The formulas that can be iterated. A new one is a line in FORMULAS; its derivative is found for it."""

from collections.abc import Callable
from typing import NamedTuple

from ...graph import Complex, Real
from ...graph.maths import atan2, fold, norm, stretch, turn

Raise = Callable[[Complex], Complex]


class Formula(NamedTuple):
    help: str
    step: Callable[[Complex, Raise], Complex]  # the next z, before c is added
    conformal: bool = False  # it keeps angles, so one derivative serves both axes
    mirrors: bool = True  # it commutes with reflection in the real axis
    remembers: bool = False  # a share of the z before is added too


def _conjugate(z: Complex) -> Complex:
    return stretch(z, 1 - 1j)


def _fold_real(z: Complex) -> Complex:
    return Complex.join(abs(z.x), z.y)


FORMULAS = {
    "standard": Formula("z to the power, plus c", lambda z, raised: raised(z), conformal=True),
    "burning_ship": Formula("Both parts of z lose their sign first", lambda z, raised: raised(fold(z)), mirrors=False),
    "tricorn": Formula("z is mirrored in the real axis first", lambda z, raised: raised(_conjugate(z))),
    "celtic": Formula("The real part loses its sign after the power", lambda z, raised: _fold_real(raised(z))),
    "phoenix": Formula(
        "Each step adds a share of the z before", lambda z, raised: raised(z), conformal=True, remembers=True
    ),
}


def raised(z: Complex, power: int | Real) -> Complex:
    if isinstance(power, int):
        return z**power
    angle = atan2(z.y, z.x) * power
    return turn(angle) * norm(z) ** (power * 0.5)
