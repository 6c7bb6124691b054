"""The groups that Geometry Nodes use: a pattern as fields, and a shape as what a Volume Cube needs."""

import dataclasses

from ...graph import Complex, Value, Vector
from ...graph.maths import minimum, select
from ...parameters.configurable import Configurable
from ...patterns import Pattern
from ...patterns.base import SOLID
from ...patterns.solid.bounds import DEEPEST
from ...patterns.solid.shape import Shape
from .groups import Matrix, colors_in_rec709, converted, field_outputs, lowered, painted, socket_feeds
from .op_nodes import Loops
from .plan import Feed, Link, SocketPlan, TreeBuilder, TreePlan
from .sockets import inputs_of, outputs_of

MOST_STEPS = 1000  # each becomes a part of one field, which Blender builds anew at every change
SURFACE_DENSITY = float(DEEPEST)
_UNLINKED = 1e9  # zero would not do, as a vertex often lies exactly there


def plan_geometry(subject: Configurable, working: Matrix | None) -> TreePlan:
    wiring, inputs, outputs = TreeBuilder(), dict(inputs_of(subject, MOST_STEPS)), outputs_of(subject, is_geometry=True)
    feeds = socket_feeds(wiring, subject)
    if isinstance(subject, Shape):
        results = lowered(wiring, _sampled(subject), feeds, Loops(MOST_STEPS))
    else:
        assert isinstance(subject, Pattern)
        results = _fields(wiring, subject, feeds | colors_in_rec709(wiring, subject, feeds, working), working)
        tip = "A place in space" if subject.space == SOLID else "0 to 1 across the picture"
        inputs["vector"] = _with(
            inputs["vector"], default_value=(_UNLINKED,) * 3, description=f"{tip}. Unlinked, it follows the position"
        )
        inputs["time"] = _with(inputs["time"], description="Link Scene Time's Seconds to it, for a pattern that moves")
    return wiring.finish(subject.title, [*inputs.values()], [*outputs.values()], [results[name] for name in outputs])


def _with(socket: SocketPlan, **settings: object) -> SocketPlan:
    return dataclasses.replace(socket, settings=tuple((dict(socket.settings) | settings).items()))


def _sampled(shape: Shape) -> dict[str, Value]:
    """The density is zero in the open, where a volume then stores nothing."""
    grid, distance = shape.grid, shape.distance(Vector.input("place"))
    counts = {f"count_{axis}": getattr(grid.counts, axis) for axis in "xyz"}
    density = SURFACE_DENSITY - minimum(grid.gap(distance), SURFACE_DENSITY)
    return {"distance": distance, "density": density, "low": grid.low, "high": grid.high, **counts}


def _fields(wiring: TreeBuilder, pattern: Pattern, feeds: dict[str, Feed], working: Matrix | None) -> dict[str, Feed]:
    """With nothing linked, a flat picture fills a plane of 2 metres."""
    linked, position = Vector.input("vector"), Vector.input("vertex")
    place = select(linked.z < _UNLINKED / 2, linked, position if pattern.space == SOLID else position * 0.5 + 0.5)
    feeds |= {"vertex": Link(wiring.node("GeometryNodeInputPosition")), "footprint": 0.0}
    feeds["facing"] = Link(wiring.node("GeometryNodeInputNormal"))
    feeds |= lowered(wiring, {"direction": place, "uv": Complex.join(place.x, place.y)}, feeds)
    shapes = pattern.parts_of(Shape)
    distance = {"distance": shapes[0].distance(Vector.input("direction"))} if shapes else {}
    field = lowered(wiring, field_outputs(pattern) | distance, feeds, Loops(MOST_STEPS))
    field["color"] = converted(wiring, field["color"], working)
    return field | lowered(wiring, {"color": painted(pattern, working)}, field)
