"""The recognition of formulas that are built from folds and powers.

One formula can be written in many ways, so it is identified by its values at a set of probe points.
"""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from .view import MatchedFractal, refuse, upper_limit

Points = NDArray[np.complex128]
Step = Callable[[Points], Points]  # a function that returns the next z, before c is added

# The probe points lie on a golden-angle spiral, which reaches every sector that a fold can make.
_PROBES = np.linspace(1.1, 1.3, 89) * np.exp(2.399963j * np.arange(1, 90))
_FOLDS_BEFORE_AND_AFTER = {
    "standard": ((), ()),
    "burning_ship": (("absx", "absy"), ()),
    "tricorn": (("negy",), ()),
    "celtic": ((), ("absx",)),
}
FOLDS: dict[str, Step] = {
    "absx": lambda z: abs(z.real) + 1j * z.imag,
    "absy": lambda z: z.real + 1j * abs(z.imag),
    "negx": lambda z: -z.conj(),
    "negy": lambda z: z.conj(),
}
MOST_LETTERS = 2000  # the most characters in a formula's text


def folded(z: Points, folds: Sequence[str]) -> Points:
    """Applies the named folds to z, in order."""
    for name in folds:
        z = FOLDS[name](z)
    return z


def recognised(steps: Sequence[Step], what: str) -> MatchedFractal:
    """Returns our Mandelbrot-type fractal, possibly mirrored or rotated, that these steps draw when taken in turn.

    Every step must match the same formula. Otherwise it raises an InputError, in which `what` names the formula.
    """
    highest = upper_limit("power")
    with np.errstate(all="ignore"):
        results = np.array([step(_PROBES) for step in steps])
        power = np.rint(np.log(abs(results[0, 0])) / np.log(abs(_PROBES[0])))
        if 2 <= power <= highest:
            for turn, mirrored, formula in itertools.product((1, -1, 1j, -1j), (False, True), _FOLDS_BEFORE_AND_AFTER):
                before, after = _FOLDS_BEFORE_AND_AFTER[formula]
                start, ends = (turn * (z.conj() if mirrored else z) for z in (_PROBES, results))
                if np.allclose(ends, folded(folded(start, before) ** power, after), rtol=1e-12, atol=0):
                    return MatchedFractal("mandelbrot", {"formula": formula, "power": int(power)}, mirrored, turn)
    return refuse(f"{what}. It has Mandelbrot, Burning Ship, Celtic and Mandelbar, of powers 2 to {highest}")
