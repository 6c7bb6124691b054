"""Draws the baker's pictures as parallel Numba loops, with the baker's shortcuts.

Those are the cardioid test, cycle detection, and adaptive antialiasing with the same sample places. Its thresholds are
the baseline's own, so that it stays a fixed measure while the baker changes.
"""

import cmath
import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from scenes import ESCAPE_RADIUS, Scene

from fractal_addon import Recipe

compiled = numba.njit(fastmath=True)
STEPS = {
    "standard": compiled(lambda z, c: z * z + c),
    "conj(z)^2 + i*z + c": compiled(lambda z, c: z.conjugate() * z.conjugate() + complex(-z.imag, z.real) + c),
    "c*sin(z)": compiled(lambda z, c: c * cmath.sin(z)),
}
_BUSY, _UNSETTLED = 0.125, 0.77  # the bend at which a pixel takes four samples, and the spread at which it takes eight
_OFFSETS = (np.array(np.divmod([1, 7, 8, 14, 2, 4, 11, 13], 4))[::-1].T + 0.5) / 4


@compiled
def _norm(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@compiled
def _smoothstep(x: float) -> float:
    x = min(max(x, 0.0), 1.0)
    return x * x * (3 - 2 * x)


@compiled
def stripe(z: complex) -> float:
    unit = z * (1 / math.sqrt(_norm(z) + 1e-300))
    square = unit * unit
    return (square * square * unit).imag


def painter(recipe: Recipe, scene: Scene) -> Callable[[int], np.ndarray]:
    """Returns a painter for the smooth colouring, or for five stripes with relief, which need no trigonometry."""
    values = recipe.parameters
    step, is_polynomial = STEPS[values["formula"]], "sin" not in values["formula"]
    is_striped, is_julia, constant = values["coloring"] == "stripes", scene.c is not None, scene.c or 0j
    has_cardioid = values["formula"] == "standard" and not is_julia
    table, center, span, count = (
        np.ascontiguousarray(recipe.palette.table.T),
        scene.center,
        scene.radius * 2,
        scene.iterations,
    )
    density, offset, relief, bevel, gloss = (values[each] for each in ("density", "offset", "relief", "bevel", "gloss"))
    light, threshold = cmath.rect(1, math.radians(values["light_angle"])), math.log(ESCAPE_RADIUS)

    @compiled
    def sample(column: float, row: float, side: int) -> Any:
        pixel = center + complex(column / side - 0.5, 0.5 - row / side) * span
        z, c, dz, dc = (pixel, constant, span + 0j, 0.0) if is_julia else (0j, pixel, 0j, span)
        if has_cardioid and min(_norm(c) * (_norm(c) * 8 - 3) + c.real - 3 / 32, _norm(c) + c.real * 2 + 15 / 16) < 0:
            return 0.0, 0.0, 0.0
        steps, total, before, anchor, due = 0, 0.0, z, z, 60
        while _norm(z) <= ESCAPE_RADIUS**2:
            if is_striped:
                dz = 2 * z * dz + dc
            before, z, steps = z, step(z, c), steps + 1
            if is_striped:
                total += stripe(z)
            if steps > count or z == anchor:
                return 0.0, 0.0, 0.0
            if steps == due:
                anchor, due = z, due * 2
        potential = math.log(_norm(z)) * 0.5
        if is_polynomial:
            smooth = steps - math.log2(potential)
        else:
            potential = min(potential, 20.0)
            rate = max(math.log(potential / max(math.log(_norm(before)) * 0.5, 1e-3)), 1e-4)
            smooth = steps + min(max(1 - math.log(potential / threshold) / rate, 0.0), 1.0) - 3
        weight, highlight = 1.0, 0.0
        if is_striped:
            unused = 1 - _smoothstep(1 - math.log2(potential / threshold))
            shade = (total - stripe(z) * unused) / (steps - unused + 2) * 0.6 + 0.25
            bend = math.sqrt(smooth * smooth + 4)
            rise = (smooth + bend) * 0.5
            steepness = relief * bevel / math.log(2) / (rise + bevel) ** 2 * rise / bend
            slope = z * dz.conjugate() * (steepness / (_norm(z) * potential))
            upright, toward = 1 / math.sqrt(_norm(slope) + 1), (slope * light.conjugate()).real
            weight = _smoothstep((toward * 0.8 + 0.6) * upright * 0.62 + 0.38) ** 2 * 1.3 + 0.03
            highlight = min(max((toward * 0.4472 + 0.8944) * upright, 0.0), 1.0) ** 60 * gloss
        else:
            shade = math.log(max(smooth / 8 + 1, 0.125)) * 0.25
        position = shade * density + offset
        position = (position - math.floor(position)) * (len(table) - 1)
        entry = min(int(position), len(table) - 2)
        above, below = (position - entry) * weight, (entry + 1 - position) * weight
        return (
            table[entry, 0] * below + table[entry + 1, 0] * above + highlight,
            table[entry, 1] * below + table[entry + 1, 1] * above + highlight,
            table[entry, 2] * below + table[entry + 1, 2] * above + highlight,
        )

    @numba.njit(parallel=True, fastmath=True)
    def paint(side: int) -> np.ndarray:
        centres, shown = np.empty((side + 2, side + 2, 3), np.float32), np.empty((side + 2, side + 2, 3), np.float32)
        for turn in numba.prange(side + 2):
            row = turn * 769 % (side + 2)  # spreads the slow rows over the threads
            for column in range(side + 2):
                color = sample(column - 0.5, row - 0.5, side)
                for k in range(3):
                    centres[row, column, k], shown[row, column, k] = color[k], math.sqrt(color[k])
        picture = np.ones((side, side, 4), np.float32)
        for turn in numba.prange(side):
            y, total, low, high = turn * 769 % side + 1, np.empty(3), np.empty(3), np.empty(3)
            for x in range(1, side + 1):
                bend = 0.0
                for k in range(3):
                    twice = shown[y, x, k] * 2
                    across, down = shown[y, x - 1, k] + shown[y, x + 1, k], shown[y - 1, x, k] + shown[y + 1, x, k]
                    bend = max(bend, abs(across - twice) + abs(down - twice))
                    picture[y - 1, x - 1, k] = centres[y, x, k]
                if bend <= _BUSY:
                    continue
                for k in range(3):
                    total[k], low[k], high[k] = 0, centres[y, x, k], centres[y, x, k]
                taken = 0
                while taken < 4 or (
                    taken < 8 and max(high[0] - low[0], high[1] - low[1], high[2] - low[2]) > _UNSETTLED
                ):
                    color = sample(x - 1 + _OFFSETS[taken, 0], y - 1 + _OFFSETS[taken, 1], side)
                    for k in range(3):
                        total[k], low[k], high[k] = total[k] + color[k], min(low[k], color[k]), max(high[k], color[k])
                    taken += 1
                for k in range(3):
                    around = centres[y, x - 1, k] + centres[y, x + 1, k] + centres[y - 1, x, k] + centres[y + 1, x, k]
                    mean = total[k] / 4 + (centres[y, x, k] + around / 4 - total[k] / 2) * 0.15
                    mean = min(max(mean, low[k]), high[k]) if taken == 4 else (total[k] + centres[y, x, k] * 0.4) / 8.4
                    picture[y - 1, x - 1, k] = mean
        return picture

    return paint
