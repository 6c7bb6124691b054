"""Whole shader files, each wrapped as its engine wants it."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ... import srgb
from ...errors import InputError, known_name
from ...graph import Function, Real, Type, Value, Vector, derivative, function, function_of
from ...patterns.base import FLAT, Pattern
from ...patterns.display import to_display, to_linear
from ...patterns.parameters import Color, Pair, Toggle
from ...picture import COLOR, Kind, Picture
from ...recipe import Recipe
from .dialects import GLSL, GODOT, HLSL, OSL, Dialect
from .emitter import Block, Module, fresh, indented
from .idioms import TYPES, literal
from .shader import Shader


def _definition(traced: Callable[[Any], Value]) -> Function:
    return traced(Vector.input("color")).node.args[0].attr


def _globals(shader: Shader, module: Module, qualifier: str, given: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Declarations of the settings that are not `given`, and the name of every input."""
    settings = [setting for setting in shader.settings if setting.node.attr not in given]
    names = {setting.node.attr: fresh(module.prefix + setting.node.attr, module.names) for setting in settings}
    lines = [
        f"{qualifier}{each.type} {names[each.node.attr]} = {each.default};  // {each.parameter.help}\n"
        for each in settings
    ]
    return "".join(lines) + "\n", names | dict(given)


def include(shader: Shader, dialect: Dialect, qualifier: str = "", palette: str | None = None) -> str:
    """The settings, the functions, and an entry function named after the recipe."""
    # Every name has a prefix, so that one shader can include several pictures. GLSL keeps gl_ for itself.
    module = Module(dialect, re.sub(r"^fractal_(?!\d|gl_)", "", f"{shader.slug}_"), ["uv", "time", shader.slug])
    settings, names = _globals(shader, module, qualifier, {"uv": "uv", "time": "time"})
    lines, color, alpha = shader.body(module, names, palette and palette.replace("$", module.prefix))
    entry = f"vec4 {shader.slug}(vec2 uv, float time) {{\n{indented([*lines, f'return vec4({color}, {alpha});'])}\n}}\n"
    return dialect.spell(settings + module.source + entry)


_USAGE = "uv runs from 0 to 1, rightward and upward. time is in seconds. The result is linear RGBA."
_ANIMATING = "To animate a setting, assign to it before the call."


def glsl(shader: Shader) -> str:
    call = f"    vec4 color = {shader.slug}(uv, time);"
    return shader.header(
        "For GLSL 330, and 300 es with `precision highp float; precision highp int;`:", call, _USAGE, _ANIMATING
    ) + include(shader, GLSL)


def hlsl(shader: Shader) -> str:
    name = shader.slug
    header = shader.header(
        f"Unity: a Custom Function node of type File named {name}, with inputs UV and Time and output Color.",
        "Unreal: a Custom node with this file in Include File Paths, inputs UV and Time, and the code",
        f"    return {name}(float2(UV.x, 1.0 - UV.y), Time);",
        _USAGE,
        _ANIMATING,
    )
    wrapper = f"void {name}_float(float2 UV, float Time, out float4 Color) {{\n    Color = {name}(UV, Time);\n}}\n"
    guard = f"{name.upper()}_INCLUDED"
    return f"{header}#ifndef {guard}\n#define {guard}\n\n{include(shader, HLSL, 'static ')}\n{wrapper}\n#endif\n"


def shadertoy(shader: Shader) -> str:
    module = Module(GLSL, taken=["uv", "aspect", "palette", "fragColor", "fragCoord"])
    settings, names = _globals(shader, module, "const ", {"uv": "uv", "time": "iTime", "aspect": "aspect"})
    lines, color, alpha = shader.body(module, names)
    if shader.picture.kind is Kind.COLOR:  # Shadertoy ignores alpha, so a cutout lies on black
        color = f"{module.function(_definition(to_display))}({color if alpha == '1.0' else f'({color}) * ({alpha})'})"
    framing = ["float aspect = iResolution.x / iResolution.y;"] * (
        "aspect" in (each.node.attr for each in shader.settings)
    )
    lines = ["vec2 uv = fragCoord / iResolution.xy;", *framing, *lines, f"fragColor = vec4({color}, 1.0);"]
    main = f"void mainImage(out vec4 fragColor, in vec2 fragCoord) {{\n{indented(lines)}\n}}\n"
    return shader.header("Paste it into Shadertoy's Image tab.") + settings + module.source + main


@function
def _for_compatibility(light: Vector) -> Vector:
    """Undoes the Compatibility renderer's cubic decoding and toeless encoding, which crush darks."""
    display, channels = to_display(light), []
    for shown in (display.x, display.y, display.z):
        wanted = srgb.without_toe(shown)
        guess = shown * 0.97 + 0.03
        for _ in range(2):
            cubic = guess * (guess * (guess * 0.305306011 + 0.682171111) + 0.012522878)
            guess -= (cubic - wanted) / derivative(cubic, [(guess, Real.of(1))])
        channels.append(guess)
    return Vector.join(*channels)


def godot(shader: Shader) -> str:
    module = Module(GODOT, taken=["uv", "palette", "result"])
    module.unshadowable = {setting.node.attr for setting in shader.settings}
    names, uniforms, opening = {"uv": "uv", "time": "TIME"}, [], ["vec2 uv = vec2(UV.x, 1.0 - UV.y);"]
    for setting in shader.settings:
        name = names[setting.node.attr] = fresh(setting.node.attr, module.names)
        hint, default = "", setting.default
        if isinstance(setting.parameter, Color):
            hint, default = " : source_color", literal(tuple(srgb.encode(np.array(setting.value), np.where).round(6)))
            linear = names[setting.node.attr] = fresh(f"linear_{name}", module.names)
            opening.append(
                f"vec3 {linear} = OUTPUT_IS_SRGB ? {module.function(_definition(to_linear))}({name}) : {name};"
            )
        elif not isinstance(setting.parameter, Pair | Toggle):
            hint = f" : hint_range({', '.join(setting.slider)})"
        uniforms.append(f"/** {setting.parameter.help}. */\nuniform {setting.type} {name}{hint} = {default};\n")
    lines, color, alpha = shader.body(module, names)
    ending = [
        f"vec3 result = {color};",
        f"ALBEDO = OUTPUT_IS_SRGB ? {module.function(_definition(_for_compatibility))}(result) : result;",
    ]
    ending += [f"ALPHA = {alpha};"] * (alpha != "1.0")
    fragment = f"void fragment() {{\n{indented(opening + lines + ending)}\n}}\n"
    header = shader.header("Give it to a ShaderMaterial on a mesh, in Godot 4.")
    return f"{header}shader_type spatial;\nrender_mode unshaded;\n\n{''.join(uniforms)}\n{module.source}{fragment}"


def osl(shader: Shader) -> str:
    module = Module(OSL, taken=["palette", "Vector", "Time", "Color", "Alpha"])
    names, parameters = _osl_inputs(shader, module)
    lines, color, alpha = shader.body(module, names)
    return shader.header(
        "Give it to a Script node in Cycles, with Open Shading Language turned on.",
        _USAGE.replace("uv", "Vector", 1).replace("time", "Time", 1).replace(" RGBA", ""),
    ) + _osl_shader(
        shader.slug,
        module,
        [*parameters, "output color Color = 0", "output float Alpha = 1"],
        ["vec2 uv = vec2(Vector.x, Vector.y);", *lines, f"Color = {color};", f"Alpha = {alpha};"],
    )


def _osl_inputs(shader: Shader, module: Module) -> tuple[dict[str, str], list[str]]:
    names = {"uv": "uv", "time": "Time"}
    module.names.add("uv")
    parameters = [
        'vec3 Vector = vec3(u, v, 0) [[ string label = "Vector" ]]',
        'float Time = 0 [[ string label = "Time" ]]',
    ]
    for setting in shader.settings:
        parameter = setting.parameter
        name = names[setting.node.attr] = fresh(setting.node.attr.title().replace("_", ""), module.names)
        notes = [f'string label = "{parameter.full_label}"', f'string help = "{parameter.help}"']
        kind, default = setting.type, setting.default
        if isinstance(parameter, Color):
            kind, default = "color", default.replace("vec3", "color")
        elif isinstance(parameter, Toggle):
            notes.append('string widget = "checkBox"')
        elif not isinstance(parameter, Pair):
            notes += [f"{kind} {key} = {end}" for key, end in zip(("min", "max"), setting.slider, strict=True)]
        parameters.append(f"{kind} {name} = {default}\n        [[ {', '.join(notes)} ]]")
    return names, parameters


def _osl_shader(name: str, module: Module, parameters: list[str], lines: list[str]) -> str:
    declared = ",\n".join(f"    {parameter}" for parameter in parameters)
    return OSL.spell(f"{module.source}shader {name}(\n{declared})\n{{\n{indented(lines)}\n}}\n")


def osl_field(pattern: Pattern, field: Mapping[str, Value]) -> tuple[str, dict[str, str]]:
    """For a Script node in a pattern's group: the source, and the parameter that takes each input of the graph."""
    graph = function_of(field)
    module = Module(OSL, taken=["Vector", "Time"])
    names = {node.attr: fresh(f"in_{node.attr}", module.names) for node in graph.inputs}
    outputs = [fresh(f"out_{name}", module.names) for name in field]
    parameters = [
        f"{'float' if node.type is Type.BOOL else TYPES[node.type]} {names[node.attr]} = 0" for node in graph.inputs
    ]
    parameters += [f"output {TYPES[node.type]} {name} = 0" for node, name in zip(graph.outputs, outputs, strict=True)]
    block = Block(module, {node: names[node.attr] for node in graph.inputs}, graph.outputs)
    lines = [*block.lines, *(f"{name} = {text};" for name, text in zip(outputs, block.results, strict=True))]
    return _osl_shader(f"fractal_{pattern.name}", module, parameters, lines), names


class Format(NamedTuple):
    write: Callable[[Shader], str]
    suffix: str
    label: str
    help: str


FORMATS = {
    "glsl": Format(glsl, ".glsl", "GLSL", "One function for OpenGL 3.3 and WebGL 2"),
    "shadertoy": Format(shadertoy, ".frag", "Shadertoy", "Paste and run"),
    "godot": Format(godot, ".gdshader", "Godot", "A spatial shader with uniforms"),
    "hlsl": Format(hlsl, ".hlsl", "HLSL", "An include file for Unity's Custom Function node and Unreal's Custom node"),
    "osl": Format(osl, ".osl", "OSL", "A shader for Cycles and other renderers"),
}


def export(recipe: Recipe, format: str, map: str = COLOR, projection: str = FLAT, aspect: float = 1.0) -> str:
    """The source of a shader that draws the picture, with the recipe's values as its defaults."""
    write = FORMATS[known_name("format", format, FORMATS)].write
    if projection in ("cube", "cross"):
        raise InputError("A shader draws one image. Export a sphere with the equirect projection.")
    picture = Picture(recipe.at(0), map, projection)
    if picture.pattern.outruns_float32(picture.recipe.parameters):
        raise InputError("This view is too deep for a shader, which would show blocks. Bake it instead.")
    return write(Shader(picture, {"aspect": aspect}))
