"""The forms of a lit nebula. Each is a few sheets of gas and dust, made from the same turbulence.

Lengths are in the nebula's radii, with X rightward and Y upward as it is seen from the front.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from ...graph import Complex, Real, Vector
from ...graph.maths import (
    atan2,
    clamp,
    exp,
    floor,
    fract,
    length,
    log,
    maximum,
    minimum,
    mix,
    norm,
    sin,
    smoothstep,
    sqrt,
    stretch,
)
from .stars import cell_random


class Sheet(NamedTuple):
    """One layer of a nebula, as it is seen from the front. A volume spreads it in depth."""

    light: Vector  # the light that leaves it toward the eye
    dust: Real | float  # its optical depth
    depth: Real | float  # how far behind the nebula's middle it lies
    thickness: Real | float


class Gas(NamedTuple):
    """The turbulence at one point, and the nebula's settings. Each noise is about 0, give or take 0.1."""

    place: Complex
    warped: Complex  # the place, carried along by the swirl
    swirl: Real  # This and `twist` are broad and smooth.
    twist: Real
    streaks: Real  # a noise that is drawn out along the flow
    billows: Real
    facing: Real  # how steeply the billows fall toward the source
    grains: Real
    wisps: Real  # finer streaks, which curl round the billows
    hot: Vector  # the colours of the three gases
    warm: Vector
    cool: Vector
    dust: Real
    filaments: Real
    blur: Real  # the width of a pixel's blur

    def front(self, inside: Real, fading: float, softness: Real | float) -> Real:
        """Returns the light of a shock front that is seen edge on: sharp ahead, and fading slowly behind."""
        return smoothstep(inside / (self.blur * 2.5 + softness) + 0.5) * exp(maximum(inside, 0) * -fading)

    def thread(self, level: Real, fineness: float) -> Real:
        """Returns the light of a thin thread along the zero of a level, with a faint glow on both sides."""
        sharpness = 1 / (self.blur * (fineness * 3) + 1)
        return sharpness / (level * level * (sharpness * sharpness * fineness**2) + 1) * self.filaments

    def folds(self, level: Real, count: float, patches: Real, width: Real | float) -> Real:
        """Returns the light of a sheet that folds along a level's contours. Each fold fades in and out by `patches`."""
        behind, softness = fract(level * count) - 0.4, self.blur * (count * 1.5) + width
        fold = (
            smoothstep(behind / minimum(softness * 2, 0.4) + 1)
            * smoothstep(1 - behind * 1.7)
            / (maximum(behind, 0) / softness + 1)
        )
        return fold * exp(sin(floor(level * count) * 2.4 + patches * 34) * 2.2 - 1.6) * (0.16 / sqrt(softness))


class Form(NamedTuple):
    """A kind of nebula."""

    help: str
    sheets: Callable[[Gas], list[Sheet]]  # from back to front
    source: complex  # where the stars that light it are
    flow: float  # the power of the distance that squeezes the streaks. Above 0 they run outward, and below 0 round
    rough: float  # the streaks' share of the roughness
    stars: float  # how bright the source looks


def _cloud(gas: Gas) -> list[Sheet]:
    """A cavity that young stars have blown in a dark cloud, with its near wall broken open."""
    place, distance = gas.warped, length(gas.warped)
    starlight = exp(distance * -1.5 + gas.twist * 3) / (distance * distance * 10 + 0.26)
    relief = exp(gas.facing * 8 * smoothstep(gas.twist * 6 + 0.7))
    threads = exp(gas.streaks * gas.filaments * 6)
    silk = gas.thread(gas.wisps * 0.6 + gas.streaks, 34) * exp(gas.billows * 6 + gas.grains * 7) * 0.8

    # Where the hot gas fills the cavity, the warm gas is gone, so that the two do not mix to grey.
    heated = smoothstep(gas.swirl * 5 - place.y * 1.1 - place.x * 0.6 - distance * 0.6 + gas.streaks * 1.5 + 0.68)
    tint = smoothstep(distance * 1.6 + gas.twist * 4.5 + gas.grains - 0.3)
    color = mix(mix(gas.warm, gas.cool, tint), gas.hot, heated * 0.9)
    wall = color * (
        starlight
        * relief
        * exp(gas.billows * 4.5 + gas.grains * 2 + gas.streaks * 2 + gas.wisps * 1.5)
        * (distance * 0.6 + 0.12)
    )
    core = (gas.cool * 1.3 + 0.4) * exp(distance * distance * -42 + gas.grains * 4 + gas.wisps * 2)
    streamers = mix(gas.warm, gas.hot, heated) * (
        starlight * (threads * threads * 0.7 + silk * 1.5) * exp(distance * -1.2 - gas.swirl * 5) * distance * 0.75
    )

    drift, hem = gas.streaks * 0.3 + gas.twist * 0.7, exp(gas.grains * 9 + gas.billows * 6) * 0.3
    drapes = gas.folds(drift, 10, gas.swirl * 0.7, hem) + gas.folds(gas.swirl - gas.streaks * 0.3, 8, gas.twist, hem)
    streamers += mix(color, Vector.of(0.7), Real.of(0.16)) * (
        drapes * starlight * distance * threads * (silk + 0.7) * gas.filaments * 1.7
    )

    shell = (
        distance - 0.47 - gas.billows * 0.3 + gas.grains * 0.1 + gas.streaks * 0.15 + gas.wisps * 0.14 - place.x * 0.22
    )
    near = shell * 0.8 + gas.twist * 0.6 + 0.16
    softness = exp(gas.twist * 5 + gas.grains * 6) * 0.11
    arcs = (
        gas.front(shell, 26, softness) * exp(gas.swirl * 9) * 1.4
        + gas.front(near, 45, 0.005 / softness) * exp(gas.swirl * -12) * 0.35
    )
    shells = mix(gas.warm, gas.cool, clamp(shell * 10 + 0.6)) * (
        arcs * starlight * exp(gas.facing * 16 + gas.grains * 7) * (silk + 0.8) * gas.filaments
    )

    bank = gas.billows * 0.65 + gas.grains * 0.22 + gas.streaks * 0.3 + gas.wisps * 0.08 - place.x * 0.4 + place.y * 0.2
    bank += gas.dust * 0.3 - 0.18 - abs(place.x * 0.5 + place.y) * 0.2
    strands = (
        exp(abs(gas.streaks * 0.8 - gas.grains * 0.45 + 0.03) * -38 + gas.billows * 12 + minimum(bank, 0) * 14) * 0.5
    )
    depth = (maximum(bank, 0) * 38 * exp(gas.grains * 8) + strands + smoothstep(shell * 5) * 0.8) * clamp(gas.dust * 10)
    lit = (
        (exp(depth * -0.9) + 0.06)
        * exp(gas.facing * 13 + gas.streaks * 5 + gas.wisps * 6)
        * starlight
        * smoothstep(bank * 18)
    )
    bank_light = mix(gas.cool, gas.warm, exp(depth * -1.5)) * (lit * 0.7) + gas.hot * (drapes * starlight * 0.14)
    rim = gas.front(bank, 70, exp(gas.twist * 9 + gas.wisps * 8) * 0.02) * clamp(gas.facing * 14 + 0.3, 0, 1.5)
    bank_light += (gas.cool + 0.12) * (rim * rim * starlight * clamp(gas.dust * 10) * 2.2)

    haze = maximum(gas.grains * 0.3 - gas.wisps * 0.35 - gas.streaks * 0.8 + distance * 0.1 - 0.08, 0) * gas.dust * 9
    scattered = gas.hot * (((1 - exp(-haze)) * 0.5 + silk * distance * 0.25 + 0.04) * distance * starlight)
    return [
        Sheet(wall, 0.5, 0.4 - distance * distance * 0.7 - gas.billows, 0.05),
        Sheet(core + streamers, 0, gas.swirl, 0.16),
        Sheet(shells, 0, gas.twist * 1.5, 0.1),
        Sheet(bank_light, depth, -0.15 - gas.billows - gas.swirl, 0.07),
        Sheet(scattered, haze, distance * 0.3 - 0.45 + gas.twist, 0.06),
    ]


_PILLARS_SOURCE = 0.3 + 0.75j
# Each pillar has its tip, how far it leans to the right for each unit of height, and its radius at the tip.
_PILLARS = ((-0.2 + 0.33j, 0.3, 0.075), (0.13 + 0.12j, 0.2, 0.04), (0.4 - 0.12j, -0.06, 0.04))


def _within_pillar(place: Complex, tip: complex, lean: float, radius: float) -> Real:
    """Returns how far a point lies inside a column that has a round head, a neck and a wide foot."""
    below = tip.imag - place.y
    aside = place.x - tip.real + below * lean
    girth = radius + maximum(below, 0) ** 2 * 0.3 - exp((below - 0.2) * (below - 0.2) * -90) * (radius * 0.3)
    return girth + 0.008 - sqrt(norm(Complex.join(aside, minimum(below, 0))) + 0.0002)


def _pillars(gas: Gas) -> list[Sheet]:
    """Columns of dust that stand in the shadows of their own dense heads, and point to the stars that erode them."""
    place = mix(gas.place, gas.warped, Real.of(0.45))
    distance = length(place - _PILLARS_SOURCE)
    starlight = 1 / (distance * distance * 1.3 + 0.4)
    threads = exp(gas.streaks * gas.filaments * 5)

    def columns(at: Complex) -> Real:
        first, *others = (_within_pillar(at, *each) for each in _PILLARS)
        return maximum(maximum(first, others[0]), others[1])

    smooth = columns(place)
    inside = smooth + gas.billows * 0.28 + gas.grains * 0.16 + gas.streaks * 0.13 + gas.dust * 0.06 - 0.02
    slope = (smooth - columns(place + (0.012 + 0.02j))) * 43
    facing = clamp(slope * 0.6 + gas.facing * 8 + 0.35, 0, 1.5)
    silk = gas.thread(gas.wisps * 0.6 + gas.streaks, 45) * exp(gas.billows * 5)

    tint = smoothstep(distance * 1.1 + gas.twist * 3 + gas.grains - 0.8)
    lit_gas = starlight * exp(gas.swirl * 5 + gas.grains * 2.5 - gas.billows * 3) * (sqrt(threads) + silk * 0.15)
    deep = gas.hot * gas.hot * 0.9 + gas.cool * gas.cool * 0.25
    near = mix(gas.hot, gas.warm * sqrt(gas.hot.z), smoothstep(smooth * 4 + gas.swirl * 3 - place.y + 0.3) * 0.5)
    drapes = gas.folds(gas.streaks * 0.6 + gas.twist * 0.6, 12, gas.swirl * 0.7, exp(gas.grains * 9) * 0.2)
    backdrop = mix(near, deep, smoothstep(gas.twist * 3 - smooth * 3 - 0.2))
    backdrop = mix(backdrop, gas.cool * 0.8, tint * 0.75) * (lit_gas * (drapes * gas.filaments * 0.3 + 0.33))
    boiling = exp(minimum(inside, 0) * 22 / sqrt(threads)) * (threads + silk) * (clamp(slope + 0.5) + 0.4) * starlight
    vapour = mix(gas.hot, gas.warm, clamp(boiling * 0.35 + 0.1)) * (boiling * 0.55)

    ridge = gas.billows * -0.6 + gas.grains * 0.25 + gas.twist * 0.6 - place.y * 0.6 + place.x * place.x * 0.5 - 0.2
    ridge_depth = maximum(ridge - 0.02, 0) ** 1.4 * 34 * exp(gas.grains * 8)
    ridge_glow = (1 - exp(-ridge_depth)) * exp(gas.facing * -12 + gas.grains * 6) * 0.13
    ridge_glow += (
        gas.front(ridge, 22, exp(gas.swirl * 9 + gas.grains * 8) * 0.09) * clamp(0.4 - gas.facing * 9) * threads
    )
    ridge_light = mix(gas.cool, gas.warm, exp(ridge_depth * -1.5)) * (ridge_glow * 0.8)

    # The dust lies in layers, each with a lit edge of its own. Where it is thin, the gas behind shows through.
    fold = gas.billows * 0.3 - gas.streaks * 0.25 + gas.grains * 0.14 + smooth * 0.3 - 0.02
    depth = maximum(inside, 0) * 75 * exp(gas.grains * 10 + gas.streaks * 10 + slope * 0.7) * clamp(gas.dust * 10)
    edges = (
        gas.front(inside, 150, exp(gas.twist * 14 + gas.streaks * 10) * 0.008) * 3.6
        + gas.front(fold, 70, exp(gas.streaks * 16) * 0.014) * smoothstep(inside * 40) * 0.5
    )
    rim = edges * facing * facing * exp(gas.grains * 8)
    opacity = 1 - exp(-depth)
    body = exp(gas.facing * 15 + slope * 1.1 + gas.grains * 9 + gas.wisps * 6 - maximum(inside, 0) * 7) * opacity * 0.11
    veiling = mix(gas.hot, gas.warm, Real.of(0.25)) * (
        opacity * (threads * threads + silk * 2) * exp(gas.twist * 11) * 0.016
    )
    shown = (
        gas.cool * mix(gas.cool, Vector.of(1), clamp(body * 3)) * body
        + gas.warm * mix(gas.cool, Vector.of(1), clamp(rim * 0.5 + 0.3)) * rim
        + veiling
    ) * starlight
    middle = gas.swirl + place.x * 0.3
    return [
        Sheet(backdrop, 0.6, 0.5 - norm(place) * 0.5 + gas.twist, 0.1),
        Sheet(ridge_light * starlight, ridge_depth, gas.billows + 0.25, 0.08),
        Sheet(vapour, 0, middle + 0.08, 0.07),
        Sheet(shown, depth, middle, sqrt(maximum(smooth, 0)) * 0.14 + 0.02),
    ]


def _knots(gas: Gas, around: int, share: Real) -> tuple[Real, Real]:
    """Returns the lit heads and the dark tails of dense knots that point to the middle.

    Each circle has `around` cells, and `share` of the cells hold a knot.
    """
    distance = maximum(length(gas.warped * 0.15 + gas.place * 0.85), 0.01)
    across = atan2(gas.place.y, gas.place.x) * (around / math.tau)
    along = log(distance) * (around / 26) + cell_random(Complex.join(floor(across), around), Real.of(0)).x
    random = cell_random(Complex.join(floor(across), floor(along)), Real.of(around))
    aside, behind = fract(across) - random.x * 0.3 - 0.35 + gas.grains * 1.1, fract(along) - 0.15
    sharpness = 1 / (gas.blur * around * 1.5 / distance + 1)
    body = exp(aside * aside * sharpness * (random.y * -60 - 35)) * clamp((share - random.z) * 3) * sharpness
    head = exp(abs(behind + aside * aside * -1.5) * -22)
    return body * head, body * smoothstep(behind * 9) * (0.85 - behind) ** 2


def _ring(gas: Gas) -> list[Sheet]:
    """The shells that a dying star has shed: a bubble in a round ring, and a wider ring that is tipped across it."""
    place = mix(gas.place, gas.warped, Real.of(0.14))
    distance, spokes = length(place), gas.streaks * gas.filaments
    ragged = distance + gas.billows * 0.1 + spokes * 0.12 + gas.grains * 0.07
    oval = length(stretch(place * (0.82 - 0.57j), 0.76 + 1.08j)) + gas.billows * 0.1 + spokes * 0.05
    threads, side = exp(spokes * 2.5 + gas.wisps * gas.filaments * 2), place.y * 0.8 - place.x * 0.6
    ends = side * side / (distance * distance + 0.01)  # It is 1 where the two rings cross, and they are brightest.

    bubble = (
        smoothstep((0.37 - ragged) * 9)
        * (distance**3 * 42 + 0.42)
        * exp(gas.swirl * 5 + spokes * 2 + gas.billows * 2 + side * 1.6)
    )
    lining = exp(-maximum((0.33 - ragged) * 30, (ragged - 0.33) * 24) + gas.grains * 3) * threads * (ends + 0.3)
    rim = exp(-maximum((0.47 - oval) * 17, (oval - 0.47) * 30) + gas.facing * 7 + gas.grains * 3.5 + gas.wisps * 3) * (
        ends**2 * 1.4 + 0.3
    )
    disc = smoothstep(ragged * 9 - 2.3) * exp(maximum(oval - 0.4, 0) * -15 + gas.billows * 4 + gas.grains * 4) * threads
    wide = length(stretch(place * (0.85 + 0.53j), 0.85 + 1.1j)) + gas.billows * 0.22 + gas.grains * 0.05
    arcs = gas.front(0.74 - wide, 30, 0.015) * exp(gas.twist * 14) + gas.front(0.62 - oval + gas.twist * 0.3, 22, 0.02)
    halo = (arcs * exp(gas.grains * 6 - gas.swirl * 8) * 0.035 + exp(oval * -7) * threads * threads * 1.2) * smoothstep(
        oval * 6 - 2.2
    )

    shells = gas.folds(oval + gas.billows * 0.08, 12, gas.swirl * 0.6, exp(gas.grains * 8) * 0.12) * threads
    shells *= exp(abs(oval - 0.5) * -9) * gas.filaments

    crowd = exp(abs(ragged - 0.31) * -13 + gas.billows * 9 + gas.swirl * 6) * gas.dust * 0.9
    heads, tails = (sum(each, Real.of(0)) for each in zip(_knots(gas, 90, crowd), _knots(gas, 170, crowd), strict=True))
    tipped, ember = side * 0.6, gas.cool * gas.cool
    return [
        Sheet(
            ember * halo + mix(gas.cool, gas.hot, clamp(oval * 6 - 3)) * (shells * 0.4),
            0,
            gas.twist * 2 - tipped * 0.5,
            0.13,
        ),
        Sheet(
            mix(gas.cool, gas.warm * gas.warm, clamp(rim * 0.6)) * (rim * 1.6)
            + mix(gas.cool, gas.hot, clamp(1.15 - ragged * 3 + gas.swirl * 2)) * (disc * 0.17),
            0,
            -tipped,
            0.07,
        ),
        Sheet(gas.hot * (bubble * 0.42), 0, 0, sqrt(maximum(0.16 - distance * distance, 0)) * 0.5 + 0.03),
        Sheet(mix(gas.warm, Vector.of(0.8), Real.of(0.15)) * (lining * 0.95), 0, tipped + gas.billows, 0.06),
        Sheet(gas.warm * (heads * 0.7) + gas.cool * (tails * 0.3), tails * 1.3, tipped - 0.1, 0.03),
    ]


def _veil(gas: Gas) -> list[Sheet]:
    """A supernova's rippled shell, which shines wherever a fold of it is seen edge on."""
    distance = length(gas.warped)
    inside = 0.68 - distance + gas.streaks * 0.14

    # Long ribbons run round the shock. Behind it the gas cools into lace, and its colours follow one another.
    fray = gas.wisps * 0.016
    first, second = (
        inside + gas.streaks * 0.1 + gas.twist * 0.2 + fray,
        inside - gas.streaks * 0.4 + gas.swirl * 0.4 - fray,
    )
    shock = exp(gas.swirl * 4 + gas.billows * 4 + gas.grains * 5 - maximum(inside * -90, inside * 27))
    wake = exp(gas.grains * 8 + gas.facing * 8 - gas.swirl * 3 - maximum((0.04 - inside) * 55, (inside - 0.04) * 17))
    ribbons = gas.folds(first, 43, gas.swirl + gas.billows * 0.3, 0.1) + gas.folds(
        second, 29, gas.twist - gas.billows * 0.3, 0.1
    )
    silk = gas.thread(gas.wisps + gas.streaks * 0.6, 70)
    lace = gas.thread(gas.billows + gas.streaks * 0.6 + gas.wisps * 0.35, 45)
    mesh = gas.thread(gas.streaks - gas.grains * 0.45 - gas.wisps * 0.3, 60)
    hot = (ribbons * (silk + 0.35) + silk * 0.1 + 0.02) * shock + silk * wake * 0.05
    warm = (lace * (silk + 0.4) + silk * 0.07) * wake * exp(gas.twist * 8) * 0.6
    cool = (mesh * (silk + 0.5) + silk * 0.1) * wake * exp(gas.twist * -8) * 0.5
    cool += gas.folds(second - 0.004, 29, gas.swirl - gas.billows * 0.5, 0.1) * shock * 0.35
    haze = smoothstep(inside * 9 + 0.5) * exp(inside * -6 + gas.billows * 6 + gas.grains * 7) * 0.02
    smoke = maximum(gas.grains + gas.dust * 0.2 - 0.14, 0) * gas.dust * 9
    cap = sqrt(maximum(0.5 - distance * distance, 0))
    return [
        Sheet(mix(gas.hot, gas.cool, smoothstep(gas.twist * 6 + 0.3)) * haze, 0, cap, 0.06),
        Sheet(gas.cool * (cool * 3), 0, gas.swirl * 1.1 + cap * 0.2, 0.06),
        Sheet(mix(gas.warm * sqrt(gas.cool.y + 0.1), gas.warm, clamp(warm * 5)) * (warm * 3), 0, gas.twist * 1.1, 0.06),
        Sheet(gas.hot * (hot * 3.4), smoke, gas.swirl * -1.1 - cap * 0.2, 0.06),
    ]


FORMS = {
    "cloud": Form("A glowing cavity round young stars, behind a bank of dust", _cloud, 0, 0.75, 0.95, 1),
    "pillars": Form("Columns of dust that point to the stars that light them", _pillars, _PILLARS_SOURCE, 0.7, 1, 1),
    "ring": Form("The shells round a dying star", _ring, 0, 0.85, 1.15, 0.3),
    "veil": Form("The thin, folded shell of a supernova", _veil, 0, -1.8, 0.88, 0),
}
