"""Sets up perturbation for a layer's orbits, where float64 is not precise enough."""

from typing import Any

from ...backends.arrays import Stop
from ...formulas import Z
from ...graph import Complex
from ...graph.scalars import ScalarFunction
from ...parameters.kinds import Pair
from ...patterns.escape.orbits import Iteration, OrbitObserver, Statistic
from ...patterns.escape.pattern import EscapeTime, Painted
from ...recipes.layer import LayerRecipe
from ..deep.perturbation import Perturbation
from ..deep.view import ColorTolerance, DeepStatistic, DeepView


def perturbation(layer: LayerRecipe, iteration: Iteration, reach: float, stop: Stop) -> Perturbation:
    """Builds the perturbation of a layer's view.

    `reach` is how far points may lie from the centre, in units of the picture's shorter side.
    """
    return Perturbation(deep_view(layer, iteration), reach, stop)


def deep_view(
    layer: LayerRecipe,
    iteration: Iteration,
    observer: OrbitObserver | None = None,
    color_tolerance: ColorTolerance | None = None,
) -> DeepView:
    """Describes a layer's view and its loop as plain data."""
    values, inputs = layer.parameters, layer.graph_inputs()
    return DeepView(
        start=iteration.formula.start["z"],
        step=iteration.formula.step["z"],
        inputs=exact_inputs(layer),
        center=values["center"],
        radius=values["radius"],
        zoom=values["zoom"],
        rotation=inputs["rotation"],
        flip=values["flip"],
        count=layer.most_steps,
        escape_radius=ScalarFunction([iteration.bailout])(inputs)[0],
        axes={f"z{axis}": along for axis, along in iteration.axes.items()},
        statistics={name: _deep_statistic(each, iteration.c) for name, each in iteration.statistics.items()},
        keeps_z_before=bool(iteration.remembered),
        observer=observer,
        color_tolerance=color_tolerance,
    )


def exact_inputs(layer: LayerRecipe) -> dict[str, Any]:
    """Returns the layer's graph inputs, with each complex one as its exact pair of Decimals."""
    pairs = {each.symbol: layer.parameters[name] for name, each in layer.inputs.items() if isinstance(each, Pair)}
    return layer.graph_inputs() | pairs


def for_colors(layer: LayerRecipe, pattern: EscapeTime, reach: float, stop: Stop) -> Perturbation:
    """Builds a perturbation that tracks all that the pattern's colours need of an orbit, at a colour's tolerance."""
    observer = pattern.interior.observer if isinstance(pattern, Painted) and pattern.interior else None
    is_read = not isinstance(pattern, Painted) or pattern.painting.reads_last_state
    color_tolerance = ColorTolerance(None if is_read else pattern.iteration.resumed())
    return Perturbation(deep_view(layer, pattern.iteration, observer, color_tolerance), reach, stop)


def _deep_statistic(statistic: Statistic, c: Complex) -> DeepStatistic:
    """Traces a statistic into the form that a deep view takes."""
    memory = statistic.memory(Z, c) if statistic.memory else None
    return DeepStatistic(statistic.start, statistic.sample(Z, c), statistic.is_sum, memory, statistic.counts_first)
