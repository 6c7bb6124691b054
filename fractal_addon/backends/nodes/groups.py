"""The groups that a material shows: mapping, pattern and shading.

Their sockets are a file format. Keys, drivers and links find a socket by position, so only append.
"""

from collections.abc import Mapping as ByName
from typing import Any

from ...graph import Function, Type
from ...patterns import Pattern, Sample
from ...patterns.mapping import Mapping, Surface
from ...patterns.parameters import Angle, Color, Configurable, Input, Number, Pair, Toggle, Whole
from ...patterns.shading import Shading
from .limits import most_iterations
from .lowering import Lowering, constant
from .plan import GROUP_INPUT, Feed, Link, SocketPlan, TreePlan, Wiring

ITERATIONS = "iterations"

# The sockets that come before the parameters, by the names that the blender package uses.
_LEADING: dict[type[Configurable], dict[str, SocketPlan]] = {
    Pattern: {
        "uv": SocketPlan("Vector", "Vector", (("hide_value", True), ("description", "0 to 1 across the picture"))),
        "aspect": SocketPlan("Aspect", "Float", (("default_value", 1), ("description", "Width over height"))),
        "time": SocketPlan("Time", "Float", (("description", "Seconds. A driver keeps it at the scene's time"),)),
    },
    Mapping: {
        "screen_aspect": SocketPlan(
            "Screen Aspect", "Float", (("default_value", 1), ("description", "A driver keeps it at the render's"))
        )
    },
    Shading: {"color": SocketPlan("Color", "Color", (("default_value", (0, 0, 0, 1)),))},
}
PATTERN_OUTPUTS = {
    "color": SocketPlan("Color", "Color"),
    "position": SocketPlan("Palette Position", "Float"),
    "weight": SocketPlan("Palette Weight", "Float"),
}
MAPPING_OUTPUTS = {
    "uv": SocketPlan("Vector", "Vector"),
    "aspect": SocketPlan("Aspect", "Float"),
    "position": SocketPlan("Position", "Vector"),
    "unwrapped": SocketPlan("Image Vector", "Vector"),
}


def input_names(kind: type[Configurable]) -> list[str]:
    """What each input socket of the group holds."""
    return [*_leading(kind), *kind.inputs()]


def iteration_limit(pattern: Pattern, zones: bool) -> int | None:
    return most_iterations((value.node for value in pattern.field(Sample.inputs())), zones)


def live_limits(parameter: Input[Any], most: int | None) -> tuple[float, float]:
    """The range that a group holds a socket to, whatever is typed, keyed or linked into it."""
    return (parameter.limits[0], most) if parameter.name == ITERATIONS and most else parameter.limits


def plan_group(subject: Configurable, unrolled: int = 0) -> TreePlan:
    """`unrolled` is the length of a loop made of nested groups, or 0 for a repeat zone."""
    most = (unrolled or iteration_limit(subject, zones=True)) if isinstance(subject, Pattern) else None
    wiring, kind = Wiring(), type(subject)
    feeds: dict[str, Feed] = {name: Link(GROUP_INPUT, index) for index, name in enumerate(input_names(kind))}
    sockets = list(_leading(kind).values())
    for name, parameter in kind.inputs().items():
        limits = live_limits(parameter, most)
        sockets.append(_socket(parameter, kind.default_values()[name], limits))
        feeds[name] = _held(wiring, parameter, feeds[name], limits)

    if isinstance(subject, Pattern):
        feeds |= {"uv": _flattened(wiring, feeds["uv"]), "footprint": 0.0}
        outputs = PATTERN_OUTPUTS
        results = _lowered(wiring, subject.field(Sample.inputs())._asdict(), feeds, unrolled)
    elif isinstance(subject, Mapping):
        outputs = MAPPING_OUTPUTS
        results = _lowered(wiring, subject.place(Surface.inputs())._asdict(), feeds | _surface(wiring), unrolled)
    else:
        outputs = {"shader": SocketPlan("Shader", "Shader")}
        results = {"shader": _shader(wiring, subject.options["shading"], feeds)}
    return wiring.finish(kind.title, sockets, list(outputs.values()), [results[name] for name in outputs])


def socket_value(parameter: Input[Any], value: Any) -> Any:
    """A parsed value as its socket holds it."""
    number = parameter.to_graph(value)
    if isinstance(parameter, Color):
        return (*number, 1.0)
    return constant(number) if isinstance(parameter, Pair) else number


def _leading(kind: type[Configurable]) -> dict[str, SocketPlan]:
    return next(sockets for base, sockets in _LEADING.items() if issubclass(kind, base))


def _socket(parameter: Input[Any], default: Any, limits: tuple[float, float]) -> SocketPlan:
    kinds = {Whole: "Int", Toggle: "Bool", Pair: "Vector", Color: "Color"}
    settings = {"description": parameter.help, "default_value": socket_value(parameter, default)}
    if isinstance(parameter, Angle):
        settings = {"subtype": "ANGLE", **settings}
    elif isinstance(parameter, Number | Pair):
        low, high = parameter.slider or limits
        settings |= {"min_value": low, "max_value": high}
    return SocketPlan(parameter.label, kinds.get(type(parameter), "Float"), tuple(settings.items()))


def _held(wiring: Wiring, parameter: Input[Any], feed: Feed, limits: tuple[float, float]) -> Feed:
    low, high = map(float, limits)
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


def _flattened(wiring: Wiring, vector: Feed) -> Feed:
    return wiring.vector_math("MULTIPLY", vector, (1.0, 1.0, 0.0))


def _lowered(wiring: Wiring, outputs: ByName[str, Any], feeds: ByName[str, Feed], unrolled: int) -> dict[str, Feed]:
    function = Function.of("", {name: value.node for name, value in outputs.items()})
    lower = Lowering(wiring, {node: feeds[node.attr] for node in function.inputs}, function.outputs, unrolled)
    return dict(zip(function.output_names, map(lower, function.outputs), strict=True))


def _surface(wiring: Wiring) -> dict[str, Feed]:
    coordinates = wiring.node("ShaderNodeTexCoord")
    return {
        "uv": _flattened(wiring, Link(coordinates, "UV")),
        "generated": Link(coordinates, "Generated"),
        "normal": Link(coordinates, "Normal"),
        "window": _flattened(wiring, Link(coordinates, "Window")),
        "location": Link(wiring.node("ShaderNodeObjectInfo"), "Location"),
    }


def _shader(wiring: Wiring, shading: str, feeds: ByName[str, Feed]) -> Feed:
    if shading == "emissive":
        return Link(wiring.node("ShaderNodeEmission", {"Color": feeds["color"], "Strength": feeds["strength"]}))
    albedo = wiring.vector_math("MINIMUM", feeds["color"], 1.0)
    inputs = {"Base Color": albedo, "Roughness": feeds["roughness"], "Metallic": feeds["metallic"]}
    return Link(wiring.node("ShaderNodeBsdfPrincipled", inputs))
