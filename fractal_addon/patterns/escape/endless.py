"""A zoom into a Julia set that never ends, and never gets deep.

Near a repelling fixed point p, one step of the formula enlarges the set by the multiplier f'(p), and takes one from
each count. So a closer view is the same as this one, a few steps later. Those steps are skipped, which keeps the view
shallow, and the fraction of a step that remains is taken off the count. The plane is seen through the first terms of
the map that makes the steps exactly linear (Koenigs, 1884).
"""

import math
from typing import NamedTuple

from ...formulas import PIXEL, Formula, Z
from ...graph import Complex, Real, derivative, input_names, with_inputs
from ...graph.maths import atan2, exp, floor, fract, log, maximum, mix, norm, reciprocal, turn
from ...parameters.configurable import Configurable
from ...parameters.kinds import Number, Pair, Switch, Whole
from .view import PLANE

SPAN = 0.02  # the length of the picture's shorter side in the plane
_ENLARGEMENT = 12  # The counts are those of a view that is this many times wider, like the counts of the whole set.
_NEWTON_STEPS = 3
_ON = (("endless", True),)


def can_be_endless(formula: Formula) -> bool:
    """Tells whether the formula starts at the pixel, and then takes a step that is a smooth function of z alone."""
    is_of_z = list(formula.step) == ["z"] and "pixel" not in input_names(formula.step["z"])
    return is_of_z and formula.is_conformal and formula.start["z"].node == PIXEL.node


def stepped(formula: Formula, z: Complex, order: int = 0) -> Complex:
    """Returns the formula's step at z, or its derivative of this order."""
    step = formula.step["z"]
    for _ in range(order):
        step = derivative(step, [(Z, Complex.of(1))])
    return with_inputs({"step": step}, {"z": z})["step"]


def toward_fixed_point(formula: Formula, z: Complex) -> Complex:
    """Takes one step of Newton's method toward a point that the formula does not move."""
    return z - (stepped(formula, z) - z) * reciprocal(stepped(formula, z, 1) - 1)


class Entry(NamedTuple):
    """Where the orbit of a point of an endless zoom starts."""

    pixel: Complex
    frame: Complex  # the derivative of `pixel` with respect to the place in the picture
    first_share: Real  # how much the orbit's first point counts, which falls from 1 to 0 during each step of the zoom
    fixed_point: Complex
    lingering: Real  # the steps that are left out of each orbit, since all of them spend those at the fixed point


class EndlessZoom(Configurable):
    """The part of a Julia set that replaces its view with a zoom that repeats."""

    endless = Switch(
        False, "Show a zoom that repeats for ever, in place of the view. Endless Zoom sets it up", section=""
    )
    endless_phase = Number(
        0,
        "How far the endless zoom has gone. Each step of 1 brings the same picture back",
        slider=(0, 1),
        section="",
        only_with=_ON,
    )
    endless_point = Pair(
        (-0.5, 0.1), "Near the fixed point into which the endless zoom goes", section="", parts=PLANE, only_with=_ON
    )
    endless_steps = Whole(
        20,
        "How many steps of the formula one round of the endless zoom spans",
        section="",
        limits=(1, 5000),
        only_with=_ON,
    )

    def entry(self, formula: Formula, offset: Complex, rotation: Real) -> Entry:
        """Returns the start of the orbit at an offset from the picture's middle, in a view that has this rotation."""
        point = self.endless_point
        for _ in range(_NEWTON_STEPS):  # The point moves with the constant, as it does in a morph.
            point = toward_fixed_point(formula, point)
        multiplier = stepped(formula, point, 1)
        growth, twist = maximum(log(norm(multiplier)) * 0.5, 0.005), atan2(multiplier.y, multiplier.x)
        bend = stepped(formula, point, 2) * reciprocal(multiplier * (multiplier - 1)) * 0.5

        phase = fract(self.endless_phase)
        skipped, part = floor(phase * self.endless_steps), fract(phase * self.endless_steps)
        spare_turn = (fract(twist * self.endless_steps * (1 / math.tau) + 0.5) - 0.5) * math.tau
        frame = turn(rotation + skipped * twist - phase * spare_turn) * (exp(-part * growth) * SPAN)

        near, nearer = offset * frame, offset * frame * reciprocal(multiplier)
        before = point + nearer + bend * nearer * nearer
        # The two ways to the same point differ a little. Going from one to the other makes each step meet the next.
        pixel = mix(stepped(formula, before), point + near + bend * near * near, part)
        rate = mix(
            stepped(formula, before, 1) * reciprocal(multiplier) * (bend * nearer * 2 + 1), bend * near * 2 + 1, part
        )
        return Entry(pixel, rate * frame, 1 - part, point, math.log(_ENLARGEMENT) / growth)
