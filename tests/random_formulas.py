"""Makes seeded random formulas, each as text and as a numpy function that shares nothing with the product."""

import random

import numpy as np

from fractal_addon import bake, load

_FUNCTIONS = {
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "conj")},
    "abs": lambda z: abs(z.real) + 1j * abs(z.imag),
    "re": lambda z: z.real + 0j,
    "im": lambda z: z.imag + 0j,
    "cabs": lambda z: abs(z) + 0j,
    "flip": lambda z: 1j * z.conj(),
}
_WITH_CUTS = {"sqrt": np.sqrt, "log": np.log, "atan": np.arctan, "asinh": np.arcsinh}
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


def _constant(chance):
    x, y = round(chance.uniform(0.1, 1), 2), chance.choice([0, round(chance.uniform(-1, 1), 2)])
    return f"({x} + {y}*i)" if y else str(x), lambda z, c: np.full_like(z, complex(x, y))


def _expression(chance, depth):
    if depth == 0:
        return chance.choice([("z", lambda z, c: z)] * 4 + [("c", lambda z, c: c + 0 * z), _constant(chance)])
    (text, value), (other_text, other) = (_expression(chance, chance.randrange(depth)) for _ in range(2))
    kind = chance.choice(["operator"] * 4 + ["function"] * 3 + ["power", "power", "cut", "choice"])
    if kind == "function":
        name = chance.choice(sorted(_FUNCTIONS))
        return f"{name}({text})", lambda z, c: _FUNCTIONS[name](value(z, c))
    if kind == "cut":  # moved off the axis, where the sign of a zero would pick the side
        name = chance.choice(sorted(_WITH_CUTS))
        return f"{name}({text} + 0.31 + 0.17i)", lambda z, c: _WITH_CUTS[name](value(z, c) + (0.31 + 0.17j))
    if kind == "power":
        power = chance.randint(2, 4)
        return f"(-{text}^{power})", lambda z, c: -(value(z, c) ** power)
    if kind == "choice":
        return f"({text} if re(z) > 0.1 else {other_text})", lambda z, c: np.where(
            z.real > 0.1, value(z, c), other(z, c)
        )
    sign = chance.choice("+-**/")
    if sign == "/":
        return f"({text} / ({other_text} + 1.3))", lambda z, c: value(z, c) / (other(z, c) + 1.3)
    return f"({text} {sign} {other_text})", lambda z, c: _OPERATORS[sign](value(z, c), other(z, c))


def formula(seed):
    """Returns the text and the function of a sum of a power of z, something random, and c."""
    chance = random.Random(seed)
    power, (factor_text, factor), (text, value) = chance.randint(2, 3), _constant(chance), _expression(chance, 3)
    base = chance.choice(["z", "z", "z", "conj(z)", "abs(z)"])
    fold = _FUNCTIONS.get(base.removesuffix("(z)"), lambda z: z)
    return f"{base}^{power} + {factor_text}*{text} + c", lambda z, c: fold(z) ** power + factor(z, c) * value(z, c) + c


def plain_counts(step, z, c, iterations, radius=100):
    counts = np.zeros(z.shape, int)
    with np.errstate(all="ignore"):
        for done in range(1, iterations + 1):
            z = np.where(counts, 0, step(z, c))
            counts[(counts == 0) & ~(abs(z) <= radius)] = done
    return counts


def for_shaders(count):
    """Returns the first recipes that are calm enough for float32, by their formula and in each colouring in turn."""
    looks = [{}, {"lighting": "relief"}, {"coloring": "stripes"}, {"coloring": "distance"}, {"coloring": "trap"}]
    found = {}
    for seed in range(1000):
        text = formula(seed)[0]
        recipe = load("julia", formula=text, c=(-0.3, 0.2), iterations=10, density=2, **looks[len(found) % len(looks)])
        picture, nudged = (bake(recipe.replace(pan=(nudge, nudge)), (32, 32), samples=1) for nudge in (0, 1e-6))
        if np.ptp(picture[..., :3]) > 0.3 and (abs(picture - nudged).max(-1) < 1e-3).mean() > 0.99:
            found[text] = recipe
        if len(found) == count:
            return found
    raise LookupError
