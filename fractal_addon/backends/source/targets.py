"""Whole shader files: a picture's statements, wrapped as each engine wants them."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ... import srgb
from ...errors import InputError, known_name
from ...graph import Function, Node, Type, Value, Vector
from ...patterns.base import FLAT, Pattern
from ...patterns.display import to_display, to_linear
from ...patterns.palette import TABLE_SIZE, Palette
from ...patterns.parameters import Angle, Color, Configurable, Input, Number, Pair, Toggle, Whole
from ...picture import COLOR, Kind, Picture
from ...recipe import Recipe
from .dialects import GLSL, GODOT, HLSL, OSL, Dialect
from .emitter import Block, Module, fresh, indented
from .idioms import TYPES, Binding, literal


class _Framing(Configurable):
    aspect = Number(1, "The picture's width over its height", section="", limits=(0.01, 100))
    footprint = Number(
        0, "A pixel's share of the shorter side, to keep small stars steady", section="", limits=(0, 0.01)
    )


class Setting(NamedTuple):
    """A parameter that the picture reads, as the shader declares it."""

    node: Node
    parameter: Input[Any]
    value: Any  # as the graph holds it, but an angle is in degrees

    @property
    def type(self) -> str:
        return "int" if isinstance(self.parameter, Whole) else TYPES[self.node.type]

    @property
    def default(self) -> str:
        return str(self.value) if self.type == "int" else literal(self.value)

    @property
    def slider(self) -> tuple[float, float]:
        if isinstance(self.parameter, Angle):
            return min(-180, self.value), max(180, self.value)
        low, high = getattr(self.parameter, "slider", None) or self.parameter.limits
        high = min(high, 5000) if self.type == "int" else high
        return min(low, self.value), max(high, self.value)

    def read_from(self, name: str) -> str:
        return (
            f"radians({name})"
            if isinstance(self.parameter, Angle)
            else f"float({name})"
            if self.type == "int"
            else name
        )


class Shader:
    """What every target starts from. The recipe's text reaches source only as `title` and `slug`, which are plain."""

    def __init__(self, picture: Picture, values: Mapping[str, Any] | None = None) -> None:
        recipe = picture.recipe
        self.picture = picture
        words = re.findall(
            r"[A-Za-z0-9]+", unicodedata.normalize("NFKD", recipe.title).encode("ascii", "ignore").decode()
        )
        self.title = " ".join(words)[:60].strip() or picture.pattern.title
        self.slug = "fractal_" + "_".join(self.title.lower().split()[:3])[:24].rstrip("_")
        self.graph = Function.of("", {name: value.node for name, value in picture.outputs.items()})
        declared = {**picture.pattern.inputs(), **_Framing.inputs()}
        values = {**recipe.graph_inputs(), **_Framing.default_values(), **(values or {})}
        used = {node.attr: node for node in self.graph.inputs}
        self.settings = [
            Setting(used[name], parameter, parameter.from_graph(values[name]))
            for name, parameter in declared.items()
            if name in used
        ]

    def header(self, *lines: str) -> str:
        what = "" if self.picture.map == COLOR else f" ({self.picture.map} map)"
        return (
            "".join(f"// {line}".rstrip() + "\n" for line in (f"{self.title}{what}, exported from Fractal.", *lines))
            + "\n"
        )

    def body(self, module: Module, names: Mapping[str, str], palette: str | None = None) -> tuple[list[str], str, str]:
        """Statements, then expressions for the linear colour and the alpha. `names` are those of the inputs."""
        picture = self.picture
        if picture.palette:
            module.define("palette", palette or _palette(picture.palette, module))
        block = self.block(module, names)
        results = dict(zip(self.graph.output_names, self.graph.outputs, strict=True))
        color = block.result(results["color"])
        if picture.channels == 1:
            color = f"vec3(1.0, 1.0, 1.0) * {block.result(results['color'], Binding.UNARY)}"
        elif picture.palette:
            painted = f"{module.prefix}palette({block.result(results['position'])})"
            weight = block.result(results["weight"], Binding.UNARY)
            painted += "" if weight == "1.0" else f" * {weight}"
            color = (
                painted if color == literal((0, 0, 0)) else f"{block.result(results['color'], Binding.SUM)} + {painted}"
            )
        return block.lines, color, block.result(results["alpha"]) if "alpha" in results else "1.0"

    def block(self, module: Module, names: Mapping[str, str]) -> Block:
        inputs = {node: names[node.attr] for node in self.graph.inputs}
        inputs |= {setting.node: setting.read_from(inputs[setting.node]) for setting in self.settings}
        return Block(module, inputs, self.graph.outputs)


def _palette(palette: Palette, module: Module) -> str:
    """Evenly spaced colours: the fewest that give the table that Blender renders from."""
    table, entries = palette.table, np.arange(TABLE_SIZE)
    for spans in (2**power for power in range(9)):
        stride = (TABLE_SIZE - 1) // spans
        colors = table[:, ::stride]
        blended = [np.interp(entries, entries[::stride], channel) for channel in colors]
        if np.allclose(colors[:, entries // stride] if palette.stepped else blended, table, atol=1e-6):
            break
    items = [literal(tuple(color)) for color in colors.T.round(6)]
    pick = "colors[index]" if palette.stepped else "mix(colors[index], colors[index + 1], place - float(index))"
    return f"""
vec3 {module.prefix}palette(float position) {{
    {module.dialect.constant_array("vec3", "colors", items, per_line=2)}
    float place = position * {spans}.0;
    int index = int(clamp(place, 0.0, {spans - 1}.0));
    return {pick};
}}"""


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
        f"Unity: a Custom Function node of type File named {name}, with inputs UV and Time and the output Color.",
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


def godot(shader: Shader) -> str:
    module = Module(GODOT, taken=["uv", "palette", "result"])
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
            hint = f" : hint_range({', '.join(str(int(end)) if setting.type == 'int' else literal(end) for end in setting.slider)})"
        uniforms.append(f"/** {setting.parameter.help}. */\nuniform {setting.type} {name}{hint} = {default};\n")
    lines, color, alpha = shader.body(module, names)
    ending = [
        f"vec3 result = {color};",
        f"ALBEDO = OUTPUT_IS_SRGB ? {module.function(_definition(to_display))}(result) : result;",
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
            ends = (str(int(end)) if kind == "int" else literal(end) for end in setting.slider)
            notes += [f"{kind} {key} = {end}" for key, end in zip(("min", "max"), ends, strict=True)]
        parameters.append(f"{kind} {name} = {default}\n        [[ {', '.join(notes)} ]]")
    return names, parameters


def _osl_shader(name: str, module: Module, parameters: list[str], lines: list[str]) -> str:
    declared = ",\n".join(f"    {parameter}" for parameter in parameters)
    return OSL.spell(f"{module.source}shader {name}(\n{declared})\n{{\n{indented(lines)}\n}}\n")


def osl_field(pattern: Pattern, field: Mapping[str, Value]) -> tuple[str, dict[str, str]]:
    """For a Script node in a pattern's group: the source, and the parameter that takes each input of the graph."""
    graph = Function.of("", {name: value.node for name, value in field.items()})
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
