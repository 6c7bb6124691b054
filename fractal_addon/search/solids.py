"""Random variations of a solid: another shape that holds together, or another part of a solid texture."""

import contextlib
import random
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ..backends.arrays import Program
from ..baker.solid.prints import mesh
from ..baker.solid.triangulation import facing_of
from ..errors import InputError
from ..formats.meshes import ColoredMesh
from ..graph import Real, Vector
from ..patterns.solid.fractals import Hybrid, SolidFractal
from ..recipes.recipe import Recipe
from .hybrids import any_hybrid

_TRIES, _SIDE = 4, 40


def _near(chance: random.Random, middle: tuple[float, ...], spread: float) -> tuple[float, ...]:
    """Returns a random point that is within `spread` of `middle` along each axis."""
    return tuple(round(part + chance.uniform(-spread, spread), 3) for part in middle)


def _on_a_shell(chance: random.Random, least: float, most: float) -> tuple[float, ...]:
    """Returns a random 3D point whose distance from the origin is between `least` and `most`."""
    parts = [chance.gauss(0, 1) for _ in range(3)]
    stretch = chance.uniform(least, most) / sum(part * part for part in parts) ** 0.5
    return tuple(round(part * stretch, 3) for part in parts)


_CHANGES: dict[str, Callable[[random.Random], dict[str, Any]]] = {
    "mandelbulb": lambda chance: {"power": chance.randint(4, 12)},
    "juliabulb": lambda chance: {"power": chance.randint(3, 9), "constant": _on_a_shell(chance, 0.85, 1.08)},
    "quaternion_julia": lambda chance: {
        "constant": _near(chance, chance.choice(((-0.2, 0.7, 0.2), (-0.75, 0.2, 0.1))), 0.12)
    },
    "mandelbox": lambda chance: {
        "scale": round(chance.choice((chance.uniform(-2.8, -1.5), chance.uniform(2.2, 3))), 2),
        "core": round(chance.uniform(0.3, 0.7), 2),
    },
    "menger": lambda chance: {"swivel": chance.randint(-25, 25), "lean": chance.choice((0, chance.randint(-20, 20)))},
    "kaleidoscopic": lambda chance: {
        "swivel": chance.randint(-12, 12),
        "lean": chance.randint(-12, 12),
        "scale": round(chance.uniform(1.9, 2.7), 2),
    },
    "apollonian": lambda chance: {"packing": round(chance.uniform(1.02, 1.5), 2)},
    "pseudo_kleinian": lambda chance: {
        "cell": _near(chance, (0.9, 0.9, 0.9), 0.12),
        "constant": _near(chance, (0, 0, 0), 0.06),
    },
}


def vary_solid(
    recipe: Recipe, chance: random.Random, kept: Collection[str], palettes: Collection[str]
) -> dict[str, Any]:
    """Returns random changes to a solid's recipe, except to `kept` parameters. New shapes are tested by meshing."""

    def without_kept(changes: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in changes.items() if name not in kept}

    colors = {"palette": chance.choice(list(palettes))} if recipe.palette and recipe.palette.name else {}
    if not recipe.definition.has_shape:
        return without_kept(colors | {"seed": chance.randrange(10_000)})
    for _ in range(_TRIES):
        is_hybrid = recipe.pattern == Hybrid.name
        changes = any_hybrid(recipe, chance, kept) if is_hybrid else without_kept(_CHANGES[recipe.pattern](chance))
        with contextlib.suppress(InputError):  # The mesher raises this if the shape is empty.
            varied = recipe.replace(**changes)
            found = mesh(varied, _SIDE, printable=True, threads=1)
            if len(found.points) > _SIDE**2:  # A shape with fewer vertices is mostly dust.
                return changes | without_kept(colors | spread_over(varied, found, chance.uniform(0.1, 0.3), 0.55))
    return without_kept(colors)


def spread_over(recipe: Recipe, surface: ColoredMesh, start: float, span: float) -> dict[str, float]:
    """Returns the density and offset that map most of the surface to the palette from `start` to `start + span`."""
    assert isinstance(recipe.definition, SolidFractal)
    pattern, given = recipe.definition, {"place": surface.points.T, "facing": facing_of(*surface[:2])(slice(None))}
    shade = pattern.skin(Vector.input("place"), Vector.input("facing"), Real.of(0)).shade
    program = Program.of({"shade": shade}, given)
    low, high = np.quantile(program.evaluate(recipe.graph_inputs() | given)["shade"], (0.04, 0.96))
    density = span / max(float(high - low), 0.02)
    return {"density": round(density, 2), "offset": round(float(start - low * density) % 1, 3)}
