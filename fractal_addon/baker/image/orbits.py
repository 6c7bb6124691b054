"""A layer's orbits by perturbation, where float64 is not enough."""

from ...backends.arrays import Stop
from ...formulas import Z
from ...graph import Complex
from ...graph.scalars import ScalarFunction
from ...parameters.kinds import Pair
from ...patterns.escape.orbits import Iteration, Statistic, Watch
from ...recipes.layer import Layer
from ..deep.perturbation import Perturbation
from ..deep.view import DeepStatistic, DeepView


def perturbation(
    layer: Layer, iteration: Iteration, reach: float, stop: Stop, skipping: bool = True, watch: Watch | None = None
) -> Perturbation:
    """`reach` is how far from the centre, in pictures, points may lie."""
    values, inputs = layer.parameters, layer.graph_inputs()
    exact = {each.symbol: values[name] for name, each in layer.inputs.items() if isinstance(each, Pair)}
    view = DeepView(
        start=iteration.formula.start["z"],
        step=iteration.formula.step["z"],
        inputs=inputs | exact,
        center=values["center"],
        radius=values["radius"],
        zoom=values["zoom"],
        rotation=inputs["rotation"],
        flip=values["flip"],
        count=layer.most_steps,
        escape_radius=ScalarFunction([iteration.bailout])(inputs)[0],
        axes={f"z{axis}": along for axis, along in iteration.axes.items()},
        statistics={name: _deep(each, iteration.c) for name, each in iteration.statistics.items()},
        keeps_z_before=bool(iteration.remembered),
        watch=watch,
    )
    return Perturbation(view, reach, stop, skipping)


def _deep(statistic: Statistic, c: Complex) -> DeepStatistic:
    memory = statistic.memory(Z, c) if statistic.memory else None
    return DeepStatistic(statistic.start, statistic.sample(Z, c), statistic.is_sum, memory, statistic.counts_first)
