"""The sockets of each kind of group, by the names that the blender package uses."""

import functools
from collections.abc import Mapping as ByName
from typing import Any

from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Color, Exponent, Input, Length, Number, Pair, Toggle, Triple, Whole
from ...patterns import Pattern
from ...patterns.solid.shape import RESOLUTION, Shape
from ...surface.blend_modes import Blending
from ...surface.finishes import Overlay, Shading, SurfaceOverlay, VolumeShading, WorldOverlay, WorldShading
from ...surface.mappings import Mapping, VolumeMapping, WorldMapping
from ...surface.shading_point import PROJECTOR_AXES
from ...surface.transforms import Transforms
from .op_nodes import constant
from .plan import SocketPlan

ITERATIONS, AFTER = "iterations", "after"
# The empty name stands for the sockets that are in no panel, which Blender lists first.
_FIRST_PANELS = ("", "Controls", "Subject", "Solid", "Color", "Gas", "Stars", "View")

Sockets = dict[str, SocketPlan]


def _socket(name: str, kind: str, description: str = "", panel: str = "", **settings: Any) -> SocketPlan:
    return SocketPlan(name, kind, tuple({"description": description, **settings}.items()), panel)


def _hidden(name: str, kind: str) -> SocketPlan:
    """Returns a socket that defaults to zero or black, and does not show its value."""
    nothing = {"Color": (0, 0, 0, 1), "Vector": (0, 0, 0), "Float": 0}[kind]
    return _socket(name, kind, hide_value=True, default_value=nothing)


_COLOR = _socket("Color", "Color", default_value=(0, 0, 0, 1))
_SURFACE = _socket("Surface", "Vector", "The normal's X and Y, then the mask", default_value=(0, 0, 1), hide_value=True)
AXES = {
    name: _socket(name.title(), "Vector", "An axis of the picture, in the world", hide_value=True)
    for name in ("across", "up")
}
_VECTOR = _socket("Vector", "Vector", "0 to 1 across the picture, or a direction on a sphere", hide_value=True)
_ASPECT = _socket("Aspect", "Float", "Width over height", default_value=1)
_REACH = _socket("Reach", "Float", "0 where the mapping puts no picture", default_value=1, hide_value=True)
_WHERE = _socket("Where", "Float", "0 where the layers are hidden", default_value=1, hide_value=True)
_AFTER = _socket("After", "Vector", "A sky that Cycles must finish first. It changes no pixel", hide_value=True)
_MASK, _HEIGHT, _SHADER = _socket("Mask", "Float"), _socket("Height", "Float"), _socket("Shader", "Shader")
_POSITION = _socket("Palette Position", "Float")
_DISTANCE = _socket("Distance", "Float", "To the shape, or somewhat less")

# These inputs come before the parameters.
_LEADING_INPUTS: dict[type[Configurable], Sockets] = {
    Pattern: {
        "vector": _VECTOR,
        "aspect": _ASPECT,
        "time": _socket("Time", "Float", "A driver keeps it at the scene's seconds"),
    },
    Mapping: {
        "screen_aspect": _socket("Screen Aspect", "Float", "A driver keeps it at the render's", default_value=1),
        "projected": _hidden("Projector", "Vector"),
        **{name: _hidden(name.replace("_", " ").title(), "Vector") for name in PROJECTOR_AXES},
    },
    Shape: {
        "place": _socket("Position", "Vector", hide_value=True),
        RESOLUTION.name: _socket("Resolution", "Int", RESOLUTION.help, default_value=RESOLUTION.default),
    },
    WorldMapping: {},
    VolumeMapping: {},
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
        "painted": _hidden("Painted", "Float"),
        "painted_alpha": _socket("Painted Alpha", "Float", default_value=1, hide_value=True),
    },
    Shading: {
        "color": _COLOR,
        "surface": _SURFACE,
        **AXES,
        "height": _hidden("Height", "Float"),
        "where": _WHERE,
        "coverage": _socket("Coverage", "Float", "0 where no layer shows", default_value=1, hide_value=True),
    },
    WorldShading: {"color": _COLOR},
    VolumeShading: {"color": _COLOR, "surface": _SURFACE},
    SurfaceOverlay: {"color": _COLOR, "surface": _SURFACE, **AXES, "reach": _REACH, "where": _WHERE},
    WorldOverlay: {"color": _COLOR, "surface": _SURFACE},
}
FIELD_OUTPUTS = {
    "color": _socket("Color", "Color", "All but the palette's part"),
    "position": _POSITION,
    "weight": _socket("Palette Weight", "Float"),
    "surface": _SURFACE,
    "mask": _MASK,
    "height": _HEIGHT,
}
_LONE_OUTPUTS = {
    "color": _COLOR,
    "mask": _MASK,
    "height": _HEIGHT,
    "normal": _socket("Normal", "Vector", "Of the height, for a shader's Normal"),
    "position": _POSITION,
}
_OUTPUTS: dict[type[Configurable], Sockets] = {
    Pattern: FIELD_OUTPUTS,
    Mapping: {
        "vector": _VECTOR,
        "aspect": _ASPECT,
        "position": _socket("Position", "Vector"),
        "unwrapped": _socket("Image Vector", "Vector"),
        **AXES,
        "reach": _REACH,
    },
    Shape: {
        "distance": _DISTANCE,
        "density": _socket("Density", "Float", "For a Volume Cube"),
        "low": _socket("Min", "Vector"),
        "high": _socket("Max", "Vector"),
        **{f"count_{axis}": _socket(f"Resolution {axis.upper()}", "Int") for axis in "xyz"},
        "signature": _socket("Signature", "Float", "A number that changes with any of the shape's values"),
    },
    WorldMapping: {"vector": _VECTOR},
    VolumeMapping: {"vector": _VECTOR},
    Blending: {
        "color": _COLOR,
        "surface": _SURFACE,
        "mask": _MASK,
        "height": _HEIGHT,
        "coverage": _socket("Coverage", "Float"),
        "where": _WHERE,
    },
    Shading: {"shader": _SHADER, "displacement": _socket("Displacement", "Vector")},
    WorldShading: {"shader": _SHADER},
    VolumeShading: {"shader": _SHADER},
    Overlay: {"share": _socket("Share", "Float", "How much of the material it covers"), "shader": _SHADER},
}


def is_self_contained(subject: Configurable) -> bool:
    """Tells whether the subject is a lone pattern: a node that has its own palette and coordinates."""
    return subject.options.get("own_palette") is not None


@functools.lru_cache(256)
def inputs_of(subject: Configurable, most_iterations: int | None = None) -> Sockets:
    """Returns the input sockets of the subject's group, by name. A pattern has many, so they go in panels."""
    parameters, has_panels = subject.inputs, isinstance(subject, Pattern)
    sections = list(dict.fromkeys((*_FIRST_PANELS, *(each.section for each in parameters.values()))))
    order = sorted(parameters, key=lambda name: sections.index(parameters[name].section) * has_panels)
    waits = isinstance(subject, Pattern) and subject.is_sky and not is_self_contained(subject)
    return (
        _entry_for(subject, _LEADING_INPUTS)
        | ({AFTER: _AFTER} if waits else {})
        | {
            name: _parameter_socket(parameters[name], subject.default_values[name], most_iterations, has_panels)
            for name in order
        }
    )


def outputs_of(subject: Configurable, is_geometry: bool = False) -> Sockets:
    if is_geometry and isinstance(subject, Pattern):
        distance = {"distance": _DISTANCE} if subject.parts_of(Shape) else {}
        return {name: each for name, each in _LONE_OUTPUTS.items() if name != "normal"} | distance
    if isinstance(subject, Transforms):
        return {name: SocketPlan.of(name, each.traced.type) for name, each in subject.inputs.items()}
    relayed = {
        name: _socket(name.title(), "Vector", "For other layers to follow")
        for name in getattr(subject, "relayed_inputs", ())
    }
    return _LONE_OUTPUTS if is_self_contained(subject) else _entry_for(subject, _OUTPUTS) | relayed


def socket_value(parameter: Input[Any], value: Any) -> Any:
    """Converts a parameter's parsed value to the form that its socket holds."""
    number = parameter.to_graph(value)
    if isinstance(parameter, Color):
        return (*number, 1.0)
    return constant(number) if isinstance(parameter, Pair) else number


def _entry_for(subject: Configurable, table: ByName[type[Configurable], Sockets]) -> Sockets:
    """Returns the table's first entry for a class of which the subject is an instance."""
    return next(sockets for base, sockets in table.items() if isinstance(subject, base))


def _parameter_socket(parameter: Input[Any], default: Any, most_iterations: int | None, in_panel: bool) -> SocketPlan:
    """Returns a parameter's input socket. `most_iterations`, if given, is where the Iterations slider ends."""
    kinds = {Whole: "Int", Toggle: "Bool", Pair: "Vector", Triple: "Vector", Color: "Color"}
    settings = {"default_value": socket_value(parameter, default)}
    if isinstance(parameter, Angle):
        low, high = map(parameter.to_graph, parameter.limits)
        settings = {"subtype": "ANGLE", **settings, "min_value": low, "max_value": high}
    elif isinstance(parameter, Number | Pair | Triple | Exponent):
        low, high = parameter.slider or parameter.limits
        settings |= {"min_value": low, "max_value": high}
        if isinstance(parameter, Length):
            settings = {"subtype": "DISTANCE", **settings}
        if most_iterations and parameter.name == ITERATIONS:
            settings["max_value"] = min(most_iterations, parameter.limits[1])
    kind = kinds.get(type(parameter), "Float")
    return _socket(parameter.full_label, kind, parameter.help, parameter.section * in_panel, **settings)
