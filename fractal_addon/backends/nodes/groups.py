"""The groups that a material or world shows: mapping, pattern and shading.

Their sockets are a file format. Keys, drivers and links find a socket by position, so only append.
"""

from collections.abc import Mapping as ByName
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...graph import Type, Value, Vector, function_of
from ...parameters.kinds import Angle, Color, Configurable, Exponent, Input, Number, Pair, Toggle, Whole
from ...patterns import Pattern, Sample
from ...surface.finishes import Finish, Shader, Shading, WorldShading
from ...surface.mappings import Mapping, Placer, Surface, WorldMapping
from ..source import osl
from .limits import most_iterations
from .lowering import Loops, Lowering, constant
from .plan import GROUP_INPUT, SCRIPT, Feed, Link, NodePlan, SocketPlan, TreePlan, Wiring

ITERATIONS = "iterations"

Matrix = tuple[tuple[float, ...], ...]  # by rows


def _socket(name: str, kind: str, description: str = "", **settings: Any) -> SocketPlan:
    return SocketPlan(name, kind, tuple({"description": description, **settings}.items()))


_COLOR = _socket("Color", "Color", default_value=(0, 0, 0, 1))
_SURFACE = _socket("Surface", "Vector", "The normal's X and Y, then the mask", default_value=(0, 0, 1), hide_value=True)
_AXES = {
    name: _socket(name.title(), "Vector", "An axis of the picture, in the world", hide_value=True)
    for name in ("across", "up")
}
_VECTOR = _socket("Vector", "Vector", "0 to 1 across the picture, or a direction on a sphere", hide_value=True)
_ASPECT = _socket("Aspect", "Float", "Width over height", default_value=1)

# The inputs that come before the parameters, and the outputs, by the names that the blender package uses.
_LEADING: dict[type[Configurable], dict[str, SocketPlan]] = {
    Pattern: {
        "vector": _VECTOR,
        "aspect": _ASPECT,
        "time": _socket("Time", "Float", "A driver keeps it at the scene's seconds"),
    },
    Mapping: {"screen_aspect": _socket("Screen Aspect", "Float", "A driver keeps it at the render's", default_value=1)},
    WorldMapping: {},
    Shading: {"color": _COLOR, "surface": _SURFACE, **_AXES},
    WorldShading: {"color": _COLOR},
}
_OUTPUTS: dict[type[Configurable], dict[str, SocketPlan]] = {
    Pattern: {
        "color": _socket("Color", "Color", "All but the palette's part"),
        "position": _socket("Palette Position", "Float"),
        "weight": _socket("Palette Weight", "Float"),
        "surface": _SURFACE,
        "mask": _socket("Mask", "Float"),
        "height": _socket("Height", "Float"),
    },
    Mapping: {
        "vector": _VECTOR,
        "aspect": _ASPECT,
        "position": _socket("Position", "Vector"),
        "unwrapped": _socket("Image Vector", "Vector"),
        **_AXES,
    },
    WorldMapping: {"vector": _VECTOR},
    Shader: {"shader": _socket("Shader", "Shader")},
}


def input_names(kind: type[Configurable]) -> list[str]:
    """What each input socket of the group holds."""
    return [*_for(kind, _LEADING), *kind.inputs()]


def output_names(kind: type[Configurable]) -> list[str]:
    return list(_for(kind, _OUTPUTS))


def iteration_limit(pattern: Pattern, zones: bool) -> int | None:
    return most_iterations((value.node for value in _field(pattern).values()), zones)


def plan_group(
    subject: Configurable, unrolled: int = 0, scripted: bool = False, working: Matrix | None = None
) -> TreePlan:
    """`unrolled` is the length of a loop made of nested groups, or 0 for a repeat zone. `scripted` is for OSL.

    `working` takes colours from Rec.709, in which patterns compute, to the space that the sockets are in.
    """
    most = unrolled or (iteration_limit(subject, zones=True) if isinstance(subject, Pattern) and not scripted else None)
    wiring, kind = Wiring(), type(subject)
    feeds = input_feeds(wiring, kind)
    sockets = list(_for(kind, _LEADING).values())
    sockets += [_parameter_socket(each, kind.default_values()[name], most) for name, each in kind.inputs().items()]
    if isinstance(subject, Pattern):
        for name, parameter in kind.inputs().items():
            if working and isinstance(parameter, Color):
                feeds[name] = _converted(wiring, feeds[name], np.linalg.inv(working).round(6).tolist())
        field = _field(subject)
        results = (
            _scripted(wiring, subject, field, feeds)
            if scripted
            else lowered(wiring, field, feeds, Loops(most or 0, bool(unrolled)))
        )
        if working:
            results["color"] = _converted(wiring, results["color"], working)
    elif isinstance(subject, Placer):
        results = lowered(wiring, subject.place(Surface.inputs())._asdict(), feeds | _surface(wiring))
        results |= {name: _axis(wiring, results["chart"], index) for index, name in enumerate(_AXES)}
    else:
        assert isinstance(subject, Shader)
        node, inputs = subject.shader(Finish.inputs())
        feeds["normal"] = Link(wiring.node("ShaderNodeNewGeometry"), "Normal")
        feeds["seen"] = Link(wiring.node("ShaderNodeLightPath"), "Is Camera Ray")
        results = {"shader": Link(wiring.node(node, lowered(wiring, inputs, feeds)))}
    outputs = _for(kind, _OUTPUTS)
    return wiring.finish(kind.title, sockets, list(outputs.values()), [results[name] for name in outputs])


def input_feeds(wiring: Wiring, kind: type[Configurable]) -> dict[str, Feed]:
    """What the group's sockets give to each input of its graph."""
    feeds: dict[str, Feed] = {name: Link(GROUP_INPUT, index) for index, name in enumerate(input_names(kind))}
    feeds |= {name: _held(wiring, parameter, feeds[name]) for name, parameter in kind.inputs().items()}
    if issubclass(kind, Pattern):
        feeds |= {"uv": _flattened(wiring, feeds["vector"]), "direction": feeds["vector"], "footprint": 0.0}
    return feeds


def socket_value(parameter: Input[Any], value: Any) -> Any:
    """A parsed value as its socket holds it."""
    number = parameter.to_graph(value)
    if isinstance(parameter, Color):
        return (*number, 1.0)
    return constant(number) if isinstance(parameter, Pair) else number


def _for(kind: type[Configurable], table: ByName[type[Configurable], dict[str, SocketPlan]]) -> dict[str, SocketPlan]:
    return next(sockets for base, sockets in table.items() if issubclass(kind, base))


def _field(pattern: Pattern) -> dict[str, Value]:
    field = pattern.field(Sample.inputs())
    tilt = (field.tilt.x, field.tilt.y) if pattern.slope else (0, 0)
    values = field._asdict() | {"surface": Vector.join(*tilt, field.mask)}
    return {name: values[name] for name in _OUTPUTS[Pattern]}


def _parameter_socket(parameter: Input[Any], default: Any, most: int | None) -> SocketPlan:
    kinds = {Whole: "Int", Toggle: "Bool", Pair: "Vector", Color: "Color"}
    settings = {"default_value": socket_value(parameter, default)}
    if isinstance(parameter, Angle):
        settings = {"subtype": "ANGLE", **settings}
    elif isinstance(parameter, Number | Pair | Exponent):
        low, high = parameter.slider or parameter.limits
        settings |= {"min_value": low, "max_value": most if most and parameter.name == ITERATIONS else high}
    return _socket(parameter.full_label, kinds.get(type(parameter), "Float"), parameter.help, **settings)


def _held(wiring: Wiring, parameter: Input[Any], feed: Feed) -> Feed:
    """Within the parameter's limits, whatever is typed, keyed or linked into the socket."""
    low, high = map(float, parameter.limits)
    match parameter.traced.type:
        case Type.REAL:
            return wiring.math("MINIMUM", wiring.math("MAXIMUM", feed, low), high)
        case Type.COMPLEX:
            return wiring.vector_math(
                "MINIMUM", wiring.vector_math("MAXIMUM", feed, (low, low, 0.0)), (high, high, 0.0)
            )
        case Type.VECTOR:
            return wiring.vector_math("MINIMUM", wiring.vector_math("MAXIMUM", feed, low), high)
    return feed


def _converted(wiring: Wiring, color: Feed, rows: Sequence[Sequence[float]]) -> Feed:
    parts = (wiring.vector_math("DOT_PRODUCT", color, tuple(row)) for row in rows)
    return Link(wiring.node("ShaderNodeCombineXYZ", dict(enumerate(parts))))


def _flattened(wiring: Wiring, vector: Feed) -> Feed:
    return wiring.vector_math("MULTIPLY", vector, (1.0, 1.0, 0.0))


def lowered(
    wiring: Wiring, outputs: ByName[str, Value], feeds: ByName[str, Feed], loops: Loops | None = None
) -> dict[str, Feed]:
    function = function_of(outputs)
    lower = Lowering(wiring, {node: feeds[node.attr] for node in function.inputs}, function.outputs, loops or Loops())
    return dict(zip(function.output_names, map(lower, function.outputs), strict=True))


def _scripted(wiring: Wiring, pattern: Pattern, field: ByName[str, Value], feeds: ByName[str, Feed]) -> dict[str, Feed]:
    source, parameters = osl.script(f"fractal_{pattern.name}", field)
    script = wiring.add(
        NodePlan(SCRIPT, tuple((socket, feeds[name]) for name, socket in parameters.items()), script=source)
    )
    return {name: Link(script, index) for index, name in enumerate(field)}


def _surface(wiring: Wiring) -> dict[str, Feed]:
    coordinates = wiring.node("ShaderNodeTexCoord")
    return {
        "uv": _flattened(wiring, Link(coordinates, "UV")),
        "generated": Link(coordinates, "Generated"),
        "local": Link(coordinates, "Object"),
        "normal": Link(coordinates, "Normal"),
        "window": _flattened(wiring, Link(coordinates, "Window")),
        "view": _flattened(wiring, Link(coordinates, "Camera")),
        "location": Link(wiring.node("ShaderNodeObjectInfo"), "Location"),
    }


def _axis(wiring: Wiring, chart: Feed, index: int) -> Feed:
    """The direction in which a coordinate grows. Bump evaluates the mapping three times, but not the pattern."""
    vector = wiring.vector_math
    height = vector("DOT_PRODUCT", chart, (float(index == 0), float(index == 1), 0.0))
    leaning = Link(wiring.node("ShaderNodeBump", {"Height": height, "Distance": 1.0}))
    normal = Link(wiring.node("ShaderNodeNewGeometry"), "Normal")
    return vector("NORMALIZE", vector("SUBTRACT", vector("PROJECT", leaning, normal), leaning))
