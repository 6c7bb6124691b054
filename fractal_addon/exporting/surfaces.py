"""What every whole material reads from its engine, and the formats that give one as a function to wire in."""

import re
from collections.abc import Mapping

from ..backends.source.dialects import HLSL, OSL
from ..backends.source.emitter import Module, indented
from ..backends.source.idioms import TYPES
from ..backends.source.osl import shader_source
from ..graph import traced_inputs
from .materials import SLOPES, EnginePoint, MaterialShader
from .settings import OSL_TIME, global_settings, osl_parameters

POINT = {name: TYPES[value.type] for name, value in traced_inputs(EnginePoint).items()}  # each input's type
INPUTS = (*POINT, *SLOPES, "time")
_PORTS = {  # the outputs that every engine has a port for
    "base_color": "BaseColor",
    "metallic": "Metallic",
    "roughness": "Roughness",
    "normal": "Normal",
    "emission": "Emission",
    "alpha": "Alpha",
}


def point_lines(shader: MaterialShader, given: Mapping[str, str], slope: str = "dFd{axis}") -> list[str]:
    """Returns the statements that give the graph the inputs that it reads, from an expression for each of `POINT`."""
    read = {node.attr for node in shader.graph.inputs}
    slopes = {name: each for name, each in SLOPES.items() if name in read}
    read |= {of for of, _ in slopes.values()}
    lines = [f"{kind} {name} = {given[name]};" for name, kind in POINT.items() if name in read]
    return lines + [f"{POINT[of]} {name} = {slope.format(axis=axis)}({of});" for name, (of, axis) in slopes.items()]


def from_y_up(name: str) -> str:
    """Returns a GLSL function of this name that takes a vector from glTF's axes to Blender's."""
    return f"vec3 {name}(vec3 own) {{\n    return vec3(own.x, -own.z, own.y);\n}}\n\n"


def placement(matrix: str, ours: str) -> dict[str, str]:
    """Returns an object's origin and axes from its model matrix on glTF's axes. The template `ours` converts each."""
    columns = {"axis_x": f"{matrix}[0]", "axis_y": f"(-{matrix}[2])", "axis_z": f"{matrix}[1]"}
    return {name: ours.format(column) for name, column in {**columns, "origin": f"{matrix}[3]"}.items()}


def _hlsl(shader: MaterialShader, usage: list[str], name: str, ports: str, given: Mapping[str, str], back: str) -> str:
    """Returns an HLSL file with one function. The template `back` converts a vector to the engine's axes."""
    taken = [*INPUTS, name, *_PORTS.values(), *re.findall(r"\w+", ports)]
    module = Module(HLSL, shader.prefix, taken)
    settings, names = global_settings(shader, module, "static ", {each: each for each in INPUTS} | {"time": "Time"})
    lines, results = shader.body(module, names)
    lines = [
        *point_lines(shader, given, "dd{axis}"),
        *lines,
        *(f"{port} = {results[each]};" for each, port in _PORTS.items()),
    ]
    outs = ", ".join(f"out {shader.output_types[each]} {port}" for each, port in _PORTS.items())
    body = indented([*lines, f"Normal = {back.format('Normal')};"])
    source = HLSL.spell(f"{settings}{module.source}void {name}(\n    {ports},\n    {outs}) {{\n{body}\n}}\n")
    guard = f"{shader.slug}_SURFACE_INCLUDED".upper()
    return f"{shader.header(*usage)}#ifndef {guard}\n#define {guard}\n\n{source}\n#endif\n"


def unity(shader: MaterialShader) -> str:
    """Returns an include file for a Custom Function node. Unity mirrors X as it imports a model, and has Y up."""
    ours, name = "(-({0}).xzy * vec3(1.0, 1.0, -1.0))", f"{shader.slug}_surface"
    columns = {
        f"axis_{axis}": ours.format(f"mul((float3x3) ObjectToWorld, {along})")
        for axis, along in (("x", "vec3(-1.0, 0.0, 0.0)"), ("y", "vec3(0.0, 0.0, -1.0)"), ("z", "vec3(0.0, 1.0, 0.0)"))
    }
    given = {
        "local": ours.format("Position"),
        "world_normal": ours.format("normalize(WorldNormal)"),
        "uv": "UV",
        "window": "Screen",
    }
    given |= columns | {"origin": ours.format("mul(ObjectToWorld, vec4(0.0, 0.0, 0.0, 1.0)).xyz")}
    usage = [
        f"In Shader Graph, add a Custom Function node of type File named {name}, at Single precision.",
        "Its inputs are Position (Object), WorldNormal, UV, Screen (Screen Position), ObjectToWorld (the Model",
        "matrix) and Time.",
        f"Its outputs are {', '.join(_PORTS.values())}. Set the graph's Fragment Normal Space to World.",
    ]
    ports = "vec3 Position, vec3 WorldNormal, vec2 UV, vec2 Screen, float4x4 ObjectToWorld, float Time"
    return _hlsl(shader, usage, f"{name}_float", ports, given, "vec3(-{0}.x, {0}.z, -{0}.y)")


def unreal(shader: MaterialShader) -> str:
    """Returns an include file for a Custom node. Unreal mirrors Y as it imports a model, and uses centimetres."""
    ours, name = "({0} * vec3(1.0, -1.0, 1.0))", f"{shader.slug}_surface"
    given = {"local": ours.format("Position") + " * 0.01", "world_normal": ours.format("normalize(WorldNormal)")}
    given |= {"axis_x": ours.format("AxisX"), "axis_y": "-" + ours.format("AxisY"), "axis_z": ours.format("AxisZ")}
    given |= {
        "origin": ours.format("Origin") + " * 0.01",
        "uv": "vec2(UV.x, 1.0 - UV.y)",
        "window": "vec2(Screen.x, 1.0 - Screen.y)",
    }
    inputs = [
        "vec3 Position",
        "vec3 WorldNormal",
        "vec2 UV",
        "vec2 Screen",
        *(f"vec3 {each}" for each in ("AxisX", "AxisY", "AxisZ", "Origin")),
        "float Time",
    ]
    usage = [
        f"Include this in a Custom node as /Engine/Private/{shader.slug}.ush.",
        "Untick the material's Tangent Space Normal. The node's code is",
        f"    {name}({', '.join(each.split()[1] for each in inputs)},",
        f"        {', '.join(_PORTS.values())}); return 0;",
        "Position is Local Position, Screen is ViewportUV, and Origin is Actor Position. Each axis is a unit vector",
        "after a Transform from Local to World. The last six are the node's Additional Outputs.",
    ]
    return _hlsl(shader, usage, name, ", ".join(inputs), given, ours)


def osl(shader: MaterialShader) -> str:
    """Returns an OSL shader that has an output for each input of a BSDF."""
    module = Module(OSL, taken=[*INPUTS, "Time", "UV", *_PORTS.values(), "clock"])
    names, parameters, starts = osl_parameters(shader, module)
    given = {
        "local": 'transform("object", P)',
        "world_normal": "N",
        "uv": "vec2(UV.x, UV.y)",
        "origin": 'transform("object", "common", point(0))',
    }
    given |= {
        f"axis_{axis}": f'transform("object", "common", vector({along}))'
        for axis, along in zip("xyz", ("1, 0, 0", "0, 1, 0", "0, 0, 1"), strict=True)
    }
    given["window"] = 'transform("NDC", P) * vector(1, 1, 0)'
    lines, results = shader.body(module, names | {each: each for each in INPUTS} | {"time": "Time"})
    kinds = shader.output_types | {"base_color": "color", "emission": "color", "normal": "normal"}
    outputs = [f"output {kinds[each]} {port} = 0" for each, port in _PORTS.items()]
    lines = [
        *starts,
        *point_lines(shader, given, "D{axis}"),
        *lines,
        *(f"{port} = {results[each]};" for each, port in _PORTS.items()),
    ]
    header = shader.header("Give it to a Script node, link a UV map to UV, and link its outputs to a Principled BSDF.")
    return header + shader_source(
        shader.slug, module, ["vec3 UV = vec3(u, v, 0)", OSL_TIME, *parameters, *outputs], lines
    )
