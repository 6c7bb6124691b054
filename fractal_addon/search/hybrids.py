"""Finds hybrids that are worth looking at. Most chains of steps give dust, a ball or a cube."""

import itertools
import math
import random
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ..backends.arrays import Array
from ..baker.solid.estimates import Estimate
from ..patterns.solid.hybrids import KINDS, NO_STEP, NUMBERS
from ..recipes.recipe import Recipe

_TRIES, _ENOUGH = 60, 0.55
_SIDE, _PROBE_SIDE = 28, 16
_WIDEST_REACH = 7.0
_DIRECTIONS = np.array([each for each in itertools.product((-2, -1, 0, 1, 2), repeat=3) if any(each)])
_RANGES: dict[str, dict[str, tuple[float, float]]] = {
    "box": {"scale": (1.4, 2.4), "fold_limit": (0.7, 1.2), "core": (0.35, 0.8)},
    "bulb": {"power": (2, 7)},
    "sponge": {"scale": (2, 3)},
    "pyramid": {"scale": (1.3, 2)},
    "star": {"scale": (1.3, 2.1)},
    "ball": {"scale": (1.5, 2.4)},
    "arches": {"packing": (0.7, 1.3)},
}
_STEPS_IN_ALL = 6.4  # about how many steps an orbit takes, which keeps a material's shader small
_TURNS = (0, 0, 0, 0, 0, 45, 90, 30)


class Form(NamedTuple):
    """Measures of a shape, each of which is low for one kind of dull one."""

    reach: float  # how far it extends along any axis
    body: float  # the share of its coarse volume that a finer look keeps. Dust has little.
    wholeness: float  # the share of it that is joined to its largest piece
    outline: float  # how much its outline differs from both a ball's and a cube's
    intricacy: float  # its surface, over that of a ball of its volume

    @property
    def score(self) -> float:
        """Returns 0 for dust, crumbs, a ball or a cube, and rises to 1."""
        shares = (
            (self.body - 0.2) / 0.25,
            (self.wholeness - 0.9) / 0.09,
            (self.outline - 0.035) / 0.035,
            (self.intricacy - 1.3) * 2,
        )
        return float(np.clip(shares, 0, 1).prod())


_NOTHING = Form(1, 0, 0, 0, 0)


def _gaps(recipe: Recipe, side: int) -> tuple[Array, Array]:
    """Returns the places of a grid over a shape's bounds, and the distance estimate at each, in cells."""
    estimate = Estimate(recipe.layers[-1])
    half = float(estimate.half.max())
    places = (np.indices((side,) * 3).reshape(3, -1) + 0.43) * (2 * half / side) - half
    gaps = estimate(places + estimate.middle[:, None], np.array([half * 1e3])) * (side / (2 * half))
    return places, gaps.reshape((side,) * 3)


def _grown(cells: Array) -> Array:
    for axis in range(3):
        cells = cells | np.roll(cells, 1, axis) | np.roll(cells, -1, axis)
    return cells


def _joined_share(solid: Array) -> float:
    """Returns the share of the solid cells that are joined to the most crowded one."""
    solid = np.pad(solid, 1)
    crowd = solid * sum(np.roll(solid, step, axis).astype(int) for axis in range(3) for step in (-2, -1, 1, 2))
    joined = np.zeros_like(solid)
    joined.flat[crowd.argmax()] = True
    while (more := _grown(joined) & solid).sum() > joined.sum():
        joined = more
    return float(joined.sum() / solid.sum())


def _outline(places: Array) -> float:
    """Returns how much some points' reach varies by direction, beside a cube's, a die's or a ball's."""
    reaches = (_DIRECTIONS @ places).max(1)
    return float(
        min(
            each.std() / each.mean()
            for each in (reaches / np.linalg.norm(_DIRECTIONS, order, 1) for order in (1, 1.4, 2))
        )
    )


def form_of(recipe: Recipe, fits_reach: bool = False) -> Form:
    """Measures a solid's shape. With `fits_reach`, a hybrid is measured within bounds that just hold it."""
    if fits_reach:
        places, gaps = _gaps(recipe.replace(reach=_WIDEST_REACH), _PROBE_SIDE)
        near = abs(places[:, gaps.ravel() < 0.6])
        recipe = recipe.replace(reach=min(near.max(initial=0) + _WIDEST_REACH / _PROBE_SIDE, _WIDEST_REACH))
    places, gaps = _gaps(recipe, _SIDE)
    solid = gaps < 0.4
    if solid.sum() < _SIDE**2 / 2 or max(np.take(solid, (0, -1), axis).mean() for axis in range(3)) > 0.05:
        return _NOTHING
    places, cell = places[:, solid.ravel()], places[2, 1] - places[2, 0]
    area = sum((np.diff(solid, axis=axis)).sum() for axis in range(3)) / 1.5
    return Form(
        round(float(abs(places).max() + cell * 1.5), 2),
        float((gaps < 0.05).sum() / solid.sum()),
        _joined_share(solid),
        _outline(places),
        float(area / (36 * math.pi * solid.sum() ** 2) ** (1 / 3)),
    )


def fitted_reach(recipe: Recipe) -> float | None:
    """Returns the Reach that just holds a hybrid; None if it is endless, or next to nothing."""
    form = form_of(recipe, fits_reach=True)
    return None if form is _NOTHING else form.reach


def _any_chain(chance: random.Random) -> dict[str, Any]:
    names = chance.sample(list(KINDS), chance.choice((2, 2, 3)))
    chain: dict[str, Any] = {}
    for number, name in zip(NUMBERS, [*names, NO_STEP, NO_STEP], strict=False):
        chain |= {f"step{number}": name, f"step{number}_times": chance.choice((1, 1, 2)) if len(names) == 2 else 1}
    count = sum(chain[f"step{number}_times"] for number in NUMBERS[: len(names)])
    return chain | {"iterations": round(_STEPS_IN_ALL / count)}


def _any_values(recipe: Recipe, chance: random.Random) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for number, kind in ((number, recipe.parameters[f"step{number}"]) for number in NUMBERS):
        drawn_from = KINDS[kind].inputs if kind in KINDS else {}
        drawn: dict[str, Any] = {
            name: round(chance.uniform(*limits), 2) for name, limits in _RANGES.get(kind, {}).items()
        }
        drawn |= {"power": round(drawn["power"])} if kind == "bulb" else {}
        drawn |= {"scale": drawn["scale"] * chance.choice((-1, -1, 1))} if kind == "box" else {}
        if "corner" in drawn_from:
            drawn["corner"] = tuple(
                round(part + chance.choice((0, chance.uniform(-0.5, 0.5))), 2) for part in drawn_from["corner"]
            )
        drawn |= {name: chance.choice((*_TURNS, chance.randint(-25, 25))) for name in ("swivel", "lean") if drawn}
        values |= {f"step{number}_{name}": value for name, value in drawn.items()}
    return values


def any_hybrid(recipe: Recipe, chance: random.Random, kept: Collection[str] = ()) -> dict[str, Any]:
    """Returns the changes that give another good hybrid, or none. The chain stays if any of its values is `kept`."""
    best, best_score = dict[str, Any](), 0.0
    for _ in range(_TRIES):
        if chance.random() < best_score * 1.5:  # A promising one has a third of its values drawn again.
            drawn = _any_values(recipe.replace(**best), chance)
            changes = best | {name: value for name, value in drawn.items() if chance.random() < 1 / 3}
        else:
            changes = {} if any(name.startswith("step") for name in kept) else _any_chain(chance)
            changes |= _any_values(recipe.replace(**changes), chance)
        changes = {name: value for name, value in changes.items() if name not in kept}
        form = form_of(recipe.replace(**changes), "reach" not in kept)
        if form.score > best_score and "reach" not in kept:  # The new bounds give another grid, which must agree.
            changes["reach"] = form.reach
            form = form_of(recipe.replace(**changes))
        if form.score > best_score:
            best, best_score = changes, form.score
        if best_score > _ENOUGH:
            break
    return best
