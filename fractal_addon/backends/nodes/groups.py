"""The groups that a material or world shows: its mapping, transforms, patterns, blends and shading."""

import functools
from collections.abc import Mapping as ByName
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...graph import Complex, Real, Type, Value, Vector, function_of
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Color, Exponent, Input, Number, Pair, Toggle, Whole
from ...patterns import Field, Pattern, Sample
from ...surface.blending import Blending, Composite
from ...surface.finishes import Finish, Shaded, Shading, WorldShading
from ...surface.mappings import Mapping, Placer, Surface, WorldMapping
from ...surface.transforms import Transforms
from ..source import osl
from .limits import most_iterations
from .lowering import Loops, Lowering, constant
from .plan import GROUP_INPUT, SCRIPT, Feed, Link, NodePlan, SocketPlan, TreePlan, Wiring

ITERATIONS = "iterations"

Matrix = tuple[tuple[float, ...], ...]  # by rows


def _socket(name: str, kind: str, description: str = "", **settings: Any) -> SocketPlan:
    return SocketPlan(name, kind, tuple({"description": description, **settings}.items()))


def _hidden(name: str, kind: str) -> SocketPlan:
    nothing = {"Color": (0, 0, 0, 1), "Vector": (0, 0, 0), "Float": 0}[kind]
    return _socket(name, kind, hide_value=True, default_value=nothing)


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
    Transforms: {},
    Blending: {
        "below_color": _hidden("Below Color", "Color"),
        "below_surface": _hidden("Below Surface", "Vector"),
        "below_height": _hidden("Below Height", "Float"),
        "below_coverage": _hidden("Below Coverage", "Float"),
        "color": _COLOR,
        "surface": _SURFACE,
        "height": _hidden("Height", "Float"),
        "masking_color": _hidden("Masking Color", "Color"),
        "masking_surface": _hidden("Masking Surface", "Vector"),
    },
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
    Blending: {
        "color": _COLOR,
        "surface": _SURFACE,
        "mask": _socket("Mask", "Float"),
        "height": _socket("Height", "Float"),
        "coverage": _socket("Coverage", "Float"),
    },
    Finish: {"shader": _socket("Shader", "Shader")},
}


def input_names(subject: Configurable) -> list[str]:
    """What each input socket of the group holds."""
    return [*_for(subject, _LEADING), *subject.inputs]


def output_names(subject: Configurable) -> list[str]:
    return list(_outputs(subject))


@functools.lru_cache(256)
def iteration_limit(pattern: Pattern, zones: bool) -> int | None:
    """None if it has no loop, and 0 if one step is too large for a shader."""
    return most_iterations((value.node for value in _field(pattern).values()), zones)


def plan_group(
    subject: Configurable, unrolled: int = 0, scripted: bool = False, working: Matrix | None = None, blank: bool = False
) -> TreePlan:
    """`unrolled` is the length of a loop made of nested groups, or 0 for a repeat zone. `scripted` is for OSL.

    `working` takes colours from Rec.709, in which patterns compute, to the space that the sockets are in.
    A `blank` pattern is black. It stands in for one that no shader can hold, until that is baked.
    """
    most = unrolled or (iteration_limit(subject, zones=True) if isinstance(subject, Pattern) and not scripted else None)
    wiring = Wiring()
    feeds = input_feeds(wiring, subject)
    sockets = list(_for(subject, _LEADING).values())
    sockets += [_parameter_socket(each, subject.default_values[name], most) for name, each in subject.inputs.items()]
    if isinstance(subject, Pattern | Blending):
        colors = [name for name, socket in zip(input_names(subject), sockets, strict=True) if socket.kind == "Color"]
        for name in colors if working else ():
            feeds[name] = _converted(wiring, feeds[name], np.linalg.inv(working or ()).round(6).tolist())
        if isinstance(subject, Blending):
            results = lowered(wiring, _blended(subject), feeds)
        elif scripted:
            results = _scripted(wiring, subject, _field(subject), feeds)
        else:
            field = _as_outputs(Field(Vector.of(0))) if blank or most == 0 else _field(subject)
            results = lowered(wiring, field, feeds, Loops(most or 0, bool(unrolled)))
        if working:
            results["color"] = _converted(wiring, results["color"], working)
    elif isinstance(subject, Transforms):  # it only holds values, so that layers can share them
        results = {name: Link(GROUP_INPUT, index) for index, name in enumerate(subject.inputs)}
    elif isinstance(subject, Placer):
        results = lowered(wiring, subject.place(Surface.inputs())._asdict(), feeds | _surface(wiring))
        results |= {name: _axis(wiring, results["chart"], index) for index, name in enumerate(_AXES)}
    else:
        assert isinstance(subject, Finish)
        node, inputs = subject.shader(Shaded.inputs())
        feeds["normal"] = Link(wiring.node("ShaderNodeNewGeometry"), "Normal")
        feeds["seen"] = Link(wiring.node("ShaderNodeLightPath"), "Is Camera Ray")
        results = {"shader": Link(wiring.node(node, lowered(wiring, inputs, feeds)))}
    outputs = _outputs(subject)
    return wiring.finish(subject.title, sockets, list(outputs.values()), [results[name] for name in outputs])


def input_feeds(wiring: Wiring, subject: Configurable) -> dict[str, Feed]:
    """What the group's sockets give to each input of its graph."""
    feeds: dict[str, Feed] = {name: Link(GROUP_INPUT, index) for index, name in enumerate(input_names(subject))}
    feeds |= {each.symbol: _held(wiring, each, feeds[name]) for name, each in subject.inputs.items()}
    if isinstance(subject, Pattern):
        feeds |= {"uv": _flattened(wiring, feeds["vector"]), "direction": feeds["vector"], "footprint": 0.0}
    return feeds


def socket_value(parameter: Input[Any], value: Any) -> Any:
    """A parsed value as its socket holds it."""
    number = parameter.to_graph(value)
    if isinstance(parameter, Color):
        return (*number, 1.0)
    return constant(number) if isinstance(parameter, Pair) else number


def _for(subject: Configurable, table: ByName[type[Configurable], dict[str, SocketPlan]]) -> dict[str, SocketPlan]:
    return next(sockets for base, sockets in table.items() if isinstance(subject, base))


def _outputs(subject: Configurable) -> dict[str, SocketPlan]:
    if isinstance(subject, Transforms):
        return {name: SocketPlan.of(name, each.traced.type) for name, each in subject.inputs.items()}
    return _for(subject, _OUTPUTS)


@functools.lru_cache(64)
def _field(pattern: Pattern) -> dict[str, Value]:
    field = pattern.field(Sample.inputs())
    return _as_outputs(field if pattern.slope else field._replace(tilt=Complex.of(0)))


def _as_outputs(field: Field) -> dict[str, Value]:
    values = field._asdict() | {"surface": Vector.join(field.tilt.x, field.tilt.y, field.mask)}
    return {name: values[name] for name in _OUTPUTS[Pattern]}


def _blended(blending: Blending) -> dict[str, Value]:
    def given(prefix: str, coverage: Real) -> Composite:
        color, surface = (Vector.input(prefix + name) for name in ("color", "surface"))
        return Composite(color, surface.z, Real.input(f"{prefix}height"), Complex.join(surface.x, surface.y), coverage)

    stack = blending.over(
        given("below_", Real.input("below_coverage")), given("", Real.of(1)), given("masking_", Real.of(1))
    )
    values = stack._asdict() | {"surface": Vector.join(stack.tilt.x, stack.tilt.y, stack.mask)}
    return {name: values[name] for name in _OUTPUTS[Blending]}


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
