"""Plans the groups for Geometry Nodes: a pattern as fields, or a shape as the inputs of a Volume Cube."""

import dataclasses

from ...graph import Complex, Value, Vector
from ...graph.maths import minimum, select
from ...parameters.configurable import Configurable
from ...patterns import Pattern
from ...patterns.base import SOLID
from ...patterns.solid.bounds import DEEPEST
from ...patterns.solid.shape import Shape
from .groups import (
    Matrix,
    color_with_palette,
    colors_in_rec709,
    convert_color,
    field_outputs,
    lower_outputs,
    socket_feeds,
)
from .op_nodes import Loops
from .plan import Feed, Link, SocketPlan, TreeBuilder, TreePlan
from .sockets import inputs_of, outputs_of

MOST_STEPS = 1000  # Each step becomes part of one field, which Blender rebuilds at every change.
SURFACE_DENSITY = float(DEEPEST)
# This default marks the Vector socket as unlinked. Zero would not do, as a vertex often lies exactly there.
_UNLINKED = 1e9


def plan_geometry(subject: Configurable, working: Matrix | None) -> TreePlan:
    """Plans the Geometry Nodes group of a pattern or a shape. `working` is as for `plan_group`."""
    wiring, inputs, outputs = TreeBuilder(), dict(inputs_of(subject, MOST_STEPS)), outputs_of(subject, is_geometry=True)
    feeds = socket_feeds(wiring, subject)
    if isinstance(subject, Shape):
        results = lower_outputs(wiring, _shape_outputs(subject), feeds, Loops(MOST_STEPS))
    else:
        assert isinstance(subject, Pattern)
        results = _pattern_outputs(wiring, subject, feeds | colors_in_rec709(wiring, subject, feeds, working), working)
        tip = "A place in space" if subject.space == SOLID else "0 to 1 across the picture"
        inputs["vector"] = _with_settings(
            inputs["vector"], default_value=(_UNLINKED,) * 3, description=f"{tip}. Unlinked, it follows the position"
        )
        inputs["time"] = _with_settings(
            inputs["time"], description="Link Scene Time's Seconds to it, for a pattern that moves"
        )
    return wiring.finish(subject.title, [*inputs.values()], [*outputs.values()], [results[name] for name in outputs])


def _with_settings(socket: SocketPlan, **settings: object) -> SocketPlan:
    return dataclasses.replace(socket, settings=tuple((dict(socket.settings) | settings).items()))


def _shape_outputs(shape: Shape) -> dict[str, Value]:
    """Returns a shape's distance and density, and its grid's bounds and resolution.

    The density is zero in empty space, so that a volume stores nothing there.
    """
    grid, distance = shape.grid, shape.distance(Vector.input("place"))
    counts = {f"count_{axis}": getattr(grid.counts, axis) for axis in "xyz"}
    density = SURFACE_DENSITY - minimum(grid.gap(distance), SURFACE_DENSITY)
    return {
        "distance": distance,
        "density": density,
        "low": grid.low,
        "high": grid.high,
        **counts,
        "signature": shape.signature,
    }


def _pattern_outputs(
    wiring: TreeBuilder, pattern: Pattern, feeds: dict[str, Feed], working: Matrix | None
) -> dict[str, Feed]:
    """Wires up a pattern's outputs. While the Vector socket is unlinked, a flat picture fills a 2-metre plane."""
    linked, position = Vector.input("vector"), Vector.input("vertex")
    place = select(linked.z < _UNLINKED / 2, linked, position if pattern.space == SOLID else position * 0.5 + 0.5)
    feeds |= {"vertex": Link(wiring.node("GeometryNodeInputPosition"))}
    feeds |= {"facing": Link(wiring.node("GeometryNodeInputNormal")), "mesh_level": 0.0}
    feeds |= lower_outputs(wiring, {"direction": place, "uv": Complex.join(place.x, place.y)}, feeds)
    shapes = pattern.parts_of(Shape)
    distance = {"distance": shapes[0].distance(Vector.input("direction"))} if shapes else {}
    field = lower_outputs(wiring, field_outputs(pattern) | distance, feeds, Loops(MOST_STEPS))
    field["color"] = convert_color(wiring, field["color"], working)
    return field | lower_outputs(wiring, {"color": color_with_palette(pattern, working)}, field)
