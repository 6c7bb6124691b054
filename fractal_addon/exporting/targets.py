"""The export formats, each of which wraps a picture's code in the complete file that its engine expects."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..backends.source.bitmaps import MOST_TEXELS
from ..backends.source.dialects import GLSL, HLSL, OSL, Dialect
from ..backends.source.emitter import Module, TableSource, fresh, indented
from ..backends.source.osl import shader_source
from ..backends.source.tables import as_array
from ..color import small_images
from ..color.display import to_display
from ..digests import digest
from ..errors import InputError, known_name
from ..graph import Op, in_order
from ..parameters.kinds import Color, Pair, Toggle, Triple
from ..patterns.base import FLAT, SOLID, TILE
from ..recipes.picture import COLOR, EQUIRECT, Kind, Picture
from ..recipes.recipe import Recipe
from . import unity
from .godot import godot, godot_sky
from .isf import isf
from .shader import Shader


def _global_settings(
    shader: Shader, module: Module, qualifier: str, given: Mapping[str, str]
) -> tuple[str, dict[str, str]]:
    """Returns global declarations for the settings that are not `given`, and the source name of every input."""
    settings = [setting for setting in shader.settings if setting.node.attr not in given]
    names = {setting.node.attr: fresh(module.prefix + setting.node.attr, module.names) for setting in settings}
    lines = [
        f"{qualifier}{each.type} {names[each.node.attr]} = {each.default};  // {each.parameter.help}\n"
        for each in settings
    ]
    return "".join(lines) + "\n", names | dict(given)


def include(shader: Shader, dialect: Dialect, tables: TableSource = as_array) -> str:
    """Returns source for another shader to include: settings, functions, and an entry function named for the recipe."""
    return _include_with_names(shader, dialect, tables=tables)[0]


def _include_with_names(
    shader: Shader, dialect: Dialect, qualifier: str = "", tables: TableSource = as_array
) -> tuple[str, dict[str, str]]:
    """Returns the source that `include` gives, together with the source name of every input."""
    # Every name has a prefix, so that one shader can include several pictures. GLSL reserves the prefix gl_.
    given = {name: name for name in (shader.coordinate.name, "time")}
    taken = [*given, shader.slug, f"{shader.slug}_distance"]
    module = Module(dialect, re.sub(r"^fractal_(?!\d|gl_)", "", f"{shader.slug}_"), taken, tables)
    settings, names = _global_settings(shader, module, qualifier, given)
    lines, color, alpha = shader.body(module, names)
    distance, body = shader.distance_function(module, names), indented([*lines, f"return vec4({color}, {alpha});"])
    entry = f"vec4 {shader.slug}({shader.coordinate.declaration}, float time) {{\n{body}\n}}\n"
    return dialect.spell(settings + module.source + distance + entry), names


def _usage(shader: Shader) -> str:
    """Returns the header line that explains the entry function's arguments and result."""
    return f"{shader.coordinate.usage} time is in seconds. The result is linear RGBA."


_ANIMATING = "To animate a setting, assign to it before the call."


def glsl(shader: Shader) -> str:
    """Returns a GLSL file whose entry function computes the picture."""
    call = f"    vec4 color = {shader.slug}({shader.coordinate.name}, time);"
    return shader.header(
        "For GLSL 330, and 300 es with `precision highp float; precision highp int;`:", call, _usage(shader), _ANIMATING
    ) + include(shader, GLSL)


def hlsl(shader: Shader) -> str:
    """Returns an HLSL include file that works in both Unity and Unreal."""
    return _hlsl_file(shader, unity.usage(shader) + _unreal_usage(shader), for_unity=True)


def unreal(shader: Shader) -> str:
    """Returns an HLSL include file for Unreal, without the functions for Unity's nodes."""
    return _hlsl_file(shader, _unreal_usage(shader), for_unity=False)


def _unreal_usage(shader: Shader) -> list[str]:
    file, port = f"{shader.slug}.ush", shader.coordinate.port
    place = "float2(UV.x, 1.0 - UV.y)" if port == "UV" else f"{port} * float3(0.01, -0.01, 0.01)"
    return [
        "Unreal includes only .ush and .usf files, by a virtual path. In Unreal's own folder, save this as",
        f"    Engine/Shaders/Private/{file}",
        f"Then give a Custom node the inputs {port} and Time, the output type Float 4, the path",
        f"    /Engine/Private/{file}",
        "in Include File Paths, and the code",
        f"    return {shader.slug}({place}, Time);",
        f"If your project maps /Project to its Shaders folder, save it there instead, and give /Project/{file}.",
    ]


def _hlsl_file(shader: Shader, usage: list[str], for_unity: bool) -> str:
    """Returns an HLSL file with its header comment and an include guard."""
    source, names = _include_with_names(shader, HLSL, "static ")
    # The guard includes a hash, so a second picture of the same name fails to compile and is not silently skipped.
    guard = f"{shader.slug}_{digest(source, size=4)}_INCLUDED".upper()
    nodes = unity.nodes(shader, names) if for_unity else ""
    header = shader.header(*usage, _usage(shader), _ANIMATING)
    return f"{header}#ifndef {guard}\n#define {guard}\n\n{source}\n{nodes}#endif\n"


def shadertoy(shader: Shader) -> str:
    """Returns a complete shader for Shadertoy's Image tab."""
    module = Module(GLSL, taken=["uv", "aspect", "fragColor", "fragCoord"])
    settings, names = _global_settings(shader, module, "const ", {"uv": "uv", "time": "iTime", "aspect": "aspect"})
    lines, color, alpha = shader.body(module, names)
    if shader.picture.kind is Kind.COLOR:  # Shadertoy ignores alpha, so a cutout is drawn over black.
        color = f"{module.color_function(to_display)}({color if alpha == '1.0' else f'({color}) * ({alpha})'})"
    framing = ["float aspect = iResolution.x / iResolution.y;"] * (
        "aspect" in (each.node.attr for each in shader.settings)
    )
    lines = ["vec2 uv = fragCoord / iResolution.xy;", *framing, *lines, f"fragColor = vec4({color}, 1.0);"]
    main = f"void mainImage(out vec4 fragColor, in vec2 fragCoord) {{\n{indented(lines)}\n}}\n"
    return shader.header("Paste it into Shadertoy's Image tab.") + settings + module.source + main


_OSL_PLACE = 'transform("object", P)'


def osl(shader: Shader) -> str:
    """Returns a complete Open Shading Language shader, with a parameter for each setting."""
    module = Module(OSL, taken=["Vector", "Time", "Color", "Alpha", "Position", "Distance"])
    names, parameters = _osl_inputs(shader, module)
    starts = ["vec2 uv = vec2(Vector.x, Vector.y);"] * (shader.coordinate.name == "uv")
    split = {node.args[0] for node in in_order(shader.graph.outputs) if node.op is Op.PART}
    for name in (
        each.node.attr for each in shader.settings if isinstance(each.parameter, Color) and each.node in split
    ):
        given, names[name] = names[name], fresh(name, module.names)  # A color has no x, y or z.
        starts.append(f"vec3 {names[name]} = {given};")
    lines, color, alpha = shader.body(module, names)
    outputs, lines = (
        ["output color Color = 0", "output float Alpha = 1"],
        [*lines, f"Color = {color};", f"Alpha = {alpha};"],
    )
    if shader.distance:
        parameters.append(f'vec3 Position = {_OSL_PLACE} [[ string help = "Where Distance is measured from" ]]')
        outputs.append("output float Distance = 0")
        lines.append(f"Distance = {shader.distance_at(module, names, 'Position')};")
    return shader.header(
        "Give it to a Script node in Cycles, with Open Shading Language turned on.",
        _usage(shader).replace(shader.coordinate.name, "Vector", 1).replace("time", "Time", 1).replace(" RGBA", ""),
    ) + shader_source(
        shader.slug,
        module,
        [*parameters, *outputs],
        [*starts, *lines],
    )


def _osl_inputs(shader: Shader, module: Module) -> tuple[dict[str, str], list[str]]:
    """Returns the source name of every input, and the declarations of the shader's input parameters."""
    names = {"uv": "uv", "place": "Vector", "time": "Time"}
    module.names.add("uv")
    unlinked = "vec3(u, v, 0)" if shader.coordinate.name == "uv" else _OSL_PLACE
    parameters = [
        f'vec3 Vector = {unlinked} [[ string label = "Vector" ]]',
        'float Time = 0 [[ string label = "Time" ]]',
    ]
    for setting in shader.settings:
        parameter = setting.parameter
        name = names[setting.node.attr] = fresh(setting.node.attr.title().replace("_", ""), module.names)
        notes = [f'string label = "{setting.label}"', f'string help = "{parameter.help}"']
        kind, default = setting.type, setting.default
        if isinstance(parameter, Color):
            kind, default = "color", default.replace("vec3", "color")
        elif isinstance(parameter, Toggle):
            notes.append('string widget = "checkBox"')
        elif not isinstance(parameter, Pair | Triple):
            notes += [f"{kind} {key} = {end}" for key, end in zip(("min", "max"), setting.slider, strict=True)]
        parameters.append(f"{kind} {name} = {default}\n        [[ {', '.join(notes)} ]]")
    return names, parameters


class Format(NamedTuple):
    """An export format: the function that writes it, its file suffix, and its text in menus."""

    write: Callable[[Shader], str]
    suffix: str
    label: str
    help: str


FLAT_ONLY = (shadertoy, isf)
SHADER_PROJECTIONS = (FLAT, TILE, EQUIRECT, SOLID)
FORMATS = {
    "glsl": Format(glsl, ".glsl", "GLSL", "One function for OpenGL 3.3 and WebGL 2"),
    "shadertoy": Format(shadertoy, ".frag", "Shadertoy", "Paste and run"),
    "godot": Format(godot, ".gdshader", "Godot", "A spatial shader with uniforms"),
    "hlsl": Format(hlsl, ".hlsl", "HLSL", "An include file for Unity's Custom Function node"),
    "osl": Format(osl, ".osl", "OSL", "A shader for Cycles and other renderers"),
    "unreal": Format(unreal, ".ush", "Unreal", "An HLSL include file for Unreal's Custom node"),
    "godot_sky": Format(godot_sky, ".gdshader", "Godot Sky", "A sky shader with uniforms"),
    "isf": Format(isf, ".fs", "ISF", "A generator with sliders, for VJ programs"),
}


def _with_smaller_images(recipe: Recipe) -> Recipe:
    """Returns the recipe with its trap images scaled down, so that together they fit in a shader's source."""
    images = {number: layer.parameters.get("trap_image") for number, layer in enumerate(recipe.layers, 1)}
    held = {number: small_images.pixels_of(image) for number, image in images.items() if image}
    smaller = {number: small_images.as_text(pixels, MOST_TEXELS // len(held)) for number, pixels in held.items()}
    return recipe.replace(**{f"{number}.trap_image": image for number, image in smaller.items()})


def export(
    recipe: Recipe,
    format: str,
    map: str = COLOR,
    projection: str | None = None,
    aspect: float = 1.0,
    block_size: float = 1.0,
) -> str:
    """Returns the source of a shader that draws the picture, with the recipe's values as its defaults.

    It raises InputError if the view is too deep for a shader, or if the format lacks the projection.
    """
    chosen = FORMATS[known_name("format", format, FORMATS)]
    write = chosen.write
    if projection in ("cube", "cross"):
        raise InputError("A shader draws one image. Export a sphere with the equirect projection.")
    if write is godot_sky or projection is None:
        projection = EQUIRECT if write is godot_sky or recipe.world else FLAT
    picture = Picture(_with_smaller_images(recipe.at(0)), map, projection)
    if picture.space == SOLID and write in FLAT_ONLY:
        raise InputError(f"{chosen.label} draws a flat picture, so it has no solid projection.")
    if any(each.layer.outruns_float32 for each in picture.layers):
        raise InputError("This view is too deep for a shader, which would show blocks. Bake it instead.")
    return write(Shader(picture, {"aspect": aspect, "block_size": block_size}))
