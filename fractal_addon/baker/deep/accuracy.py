"""Error bounds for one perturbation step: the radius within which it is linear, and the size of its rounding.

All sizes here are logarithms to base 2.
"""

import functools
from collections.abc import Iterable, Mapping

import numpy as np

from ...backends.arrays import Array
from .differences import Registers, TaylorStage, TaylorStep
from .expansion import PIXEL, Z
from .floatexp import log_size
from .polynomials import Monomial
from .view import EXACT_BITS


def linear_radius(step: TaylorStep, registers: Registers, log_reach: float, bits: int) -> tuple[Array, Array]:
    """Returns the largest delta for which the step is linear, and the most that the step can multiply a delta by.

    Within that radius no fold is crossed, and each stage's higher terms are `bits` bits smaller than its linear term.
    `log_reach` is the largest delta of the pixel.
    """
    # A variable's delta is at most its gain times z's delta, plus its drift, which comes from the pixel's delta.
    gains: dict[int, Array | float] = {Z: 0.0, PIXEL: -np.inf}
    drifts: dict[int, Array | float] = {Z: -np.inf, PIXEL: log_reach}
    radius = np.full(len(registers.at), np.inf)
    for stage in step.stages:
        sizes = {monomial: log_size(registers[factor]) for monomial, factor in stage.coefficients.items()}
        room = _stage_radius(sizes, log_reach, bits)
        for variable in {symbol.variable for monomial in sizes for symbol in monomial} - {PIXEL}:
            radius = np.minimum(radius, _largest_radius(room, gains[variable], drifts[variable]))
        linear = [(monomial[0].variable, size) for monomial, size in sizes.items() if len(monomial) == 1]
        gain, drift = (_log_sum(size + known[variable] for variable, size in linear) for known in (gains, drifts))
        gains[stage.variable], drifts[stage.variable] = gain, drift
        for part in stage.folded_parts:
            radius = np.minimum(radius, _largest_radius(log_size(registers[part]) - 1, gain, drift))
    return radius, gain


def largest_term(step: TaylorStep, registers: Registers) -> Array:
    """Returns the size of the largest term in the sum that gives the next delta. Rounding is proportional to it."""
    sizes = {variable: log_size(registers[variable]) for variable in (Z, PIXEL) if variable in registers}
    for stage in step.stages:
        sizes[stage.variable] = _largest_term(stage, registers, sizes)
    return sizes[Z]


def _largest_term(stage: TaylorStage, registers: Registers, sizes: Mapping[int, Array]) -> Array:
    terms = (
        log_size(registers[factor]) + sum(sizes[symbol.variable] for symbol in monomial)
        for monomial, factor in stage.coefficients.items()
    )
    return functools.reduce(np.maximum, terms, np.full(len(registers.at), -np.inf))


def _stage_radius(sizes: Mapping[Monomial, Array], log_reach: float, bits: int) -> Array | float:
    """Returns the largest delta of a stage's variables for which it is linear, given its coefficients' sizes."""
    pixel_orders = {monomial: sum(symbol.variable == PIXEL for symbol in monomial) for monomial in sizes}
    slope, pixel_slope = (
        _log_sum(size for monomial, size in sizes.items() if len(monomial) == 1 and pixel_orders[monomial] == order)
        for order in (0, 1)
    )
    radius: Array | float = np.inf
    for monomial, size in sizes.items():
        in_pixel = pixel_orders[monomial]
        order = len(monomial) - in_pixel
        if order > 1:
            limit = (slope - size - in_pixel * log_reach) / (order - 1) - 1 - bits
        elif len(monomial) > 1:  # A smaller delta in z cannot make this term negligible.
            kept = slope if order else pixel_slope + log_reach
            limit = np.where(size + in_pixel * log_reach <= kept - EXACT_BITS, np.inf, -np.inf)
        else:
            continue
        radius = np.fmin(radius, limit)
    return radius


def _largest_radius(room: Array | float, gain: Array | float, drift: Array | float) -> Array:
    """Returns the largest r for which gain * r + drift stays within `room`."""
    if not np.ndim(drift) and drift == -np.inf:
        return np.subtract(room, gain)
    return np.where(drift < room, room + np.log2(1 - np.exp2(drift - room)) - gain, -np.inf)


def _log_sum(sizes: Iterable[Array | float]) -> Array:
    """Adds numbers that are given as logarithms, and returns the logarithm of the sum."""
    first, *others = [*sizes] or [-np.inf]
    return np.asarray(functools.reduce(np.logaddexp2, others, first))
