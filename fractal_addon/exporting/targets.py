"""The export formats, each of which wraps a picture's code in the complete file that its engine expects."""

from collections.abc import Callable
from typing import NamedTuple

from ..backends.source.dialects import GLSL, HLSL, OSL, Dialect
from ..backends.source.emitter import Module, TableSource, indented
from ..backends.source.osl import shader_source
from ..backends.source.tables import as_array
from ..color.display import to_display
from ..digests import digest
from ..errors import InputError, known_name, plain_name
from ..patterns.base import FLAT, SOLID, TILE
from ..recipes.picture import COLOR, EQUIRECT, Kind, Picture
from ..recipes.recipe import Recipe
from . import surfaces, three, unity
from .first_moment import first_moment
from .godot import godot, godot_material, godot_sky
from .isf import isf
from .materials import Material, MaterialShader
from .settings import OSL_TIME, global_settings, osl_parameters
from .shader import Shader


def include(shader: Shader, dialect: Dialect, tables: TableSource = as_array) -> str:
    """Returns source for another shader to include: settings, functions, and an entry function named for the recipe."""
    return _include_with_names(shader, dialect, tables=tables)[0]


def _include_with_names(
    shader: Shader, dialect: Dialect, qualifier: str = "", tables: TableSource = as_array
) -> tuple[str, dict[str, str]]:
    """Returns the source that `include` gives, together with the source name of every input."""
    # Every name has a prefix, so that one shader can include several pictures.
    given = {name: name for name in (shader.coordinate.name, "time")}
    taken = [*given, shader.slug, f"{shader.slug}_distance"]
    module = Module(dialect, shader.prefix, taken, tables)
    settings, names = global_settings(shader, module, qualifier, given)
    body, distance = shader.body(module, names), shader.distance_function(module, names)
    text = indented([*body.lines, f"return vec4({body.color}, {body.alpha});"])
    entry = f"vec4 {shader.slug}({shader.coordinate.declaration}, float time) {{\n{text}\n}}\n"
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
    settings, names = global_settings(shader, module, "const ", {"uv": "uv", "time": "iTime", "aspect": "aspect"})
    body = shader.body(module, names)
    color, alpha = body.color, body.alpha
    if shader.picture.kind is Kind.COLOR:  # Shadertoy ignores alpha, so a cutout is drawn over black.
        color = f"{module.color_function(to_display)}({color if alpha == '1.0' else f'({color}) * ({alpha})'})"
    reads_aspect = any(each.node.attr == "aspect" for each in shader.settings)
    framing = ["float aspect = iResolution.x / iResolution.y;"] * reads_aspect
    lines = ["vec2 uv = fragCoord / iResolution.xy;", *framing, *body.lines, f"fragColor = vec4({color}, 1.0);"]
    main = f"void mainImage(out vec4 fragColor, in vec2 fragCoord) {{\n{indented(lines)}\n}}\n"
    return shader.header("Paste it into Shadertoy's Image tab.") + settings + module.source + main


_OSL_PLACE = 'transform("object", P)'


def osl(shader: Shader) -> str:
    """Returns a complete Open Shading Language shader, with a parameter for each setting."""
    module = Module(OSL, taken=["Vector", "Time", "Color", "Alpha", "Position", "Distance", "uv"])
    unlinked = "vec3(u, v, 0)" if shader.coordinate.name == "uv" else _OSL_PLACE
    names, settings, starts = osl_parameters(shader, module)
    names |= {"time": "Time"} | ({"uv": "uv"} if shader.coordinate.name == "uv" else {"place": "Vector"})
    parameters = [f'vec3 Vector = {unlinked} [[ string label = "Vector" ]]', OSL_TIME, *settings]
    starts += ["vec2 uv = vec2(Vector.x, Vector.y);"] * (shader.coordinate.name == "uv")
    body, outputs = shader.body(module, names), ["output color Color = 0", "output float Alpha = 1"]
    lines = [*starts, *body.lines, f"Color = {body.color};", f"Alpha = {body.alpha};"]
    if shader.distance:
        parameters.append(f'vec3 Position = {_OSL_PLACE} [[ string help = "Where Distance is measured from" ]]')
        outputs.append("output float Distance = 0")
        lines.append(f"Distance = {shader.distance_at(module, names, 'Position')};")
    return shader.header(
        "Give it to a Script node in Cycles, with Open Shading Language turned on.",
        _usage(shader).replace(shader.coordinate.name, "Vector", 1).replace("time", "Time", 1).replace(" RGBA", ""),
    ) + shader_source(shader.slug, module, [*parameters, *outputs], lines)


class Format(NamedTuple):
    """An export format: the function that writes it, its file suffix, and its text in menus."""

    write: Callable[[Shader], str] | None  # what writes a picture or a sky
    suffix: str
    label: str
    help: str
    write_material: Callable[[MaterialShader], str] | None = None
    for_a_sky: str = ""  # the format to use in place of one that holds only materials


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
    "godot_material": Format(
        None, ".gdshader", "Godot Material", "The whole material, lit, with its mapping", godot_material, "godot_sky"
    ),
    "three": Format(three.sky, ".js", "three.js", "A module that gives a physical material, or a sky", three.material),
    "three_page": Format(
        three.sky_page, ".html", "Web Page", "A page that shows the object turning", three.material_page
    ),
    "unity_surface": Format(
        None, ".hlsl", "Unity Surface", "The whole material, for a Custom Function node", surfaces.unity, "hlsl"
    ),
    "unreal_surface": Format(
        None, ".ush", "Unreal Surface", "The whole material, for a Custom node", surfaces.unreal, "unreal"
    ),
    "osl_surface": Format(
        None, ".osl", "OSL Surface", "The whole material, for the inputs of a BSDF", surfaces.osl, "osl"
    ),
}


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
    projection = _checked_projection(projection, recipe)
    if write is godot_sky:
        projection = EQUIRECT
    if chosen.write_material and projection != EQUIRECT:
        if plain_name(map) != COLOR:
            raise InputError(f"{chosen.label} holds a whole material, and not one of its maps.")
        return chosen.write_material(MaterialShader(Material.of(recipe)))
    if write is None:
        raise InputError(f"{chosen.label} is for a surface. For a sky, export {chosen.for_a_sky}.")
    moving, still = first_moment(recipe)
    picture = Picture(still, map, projection, moving=moving)
    if picture.space == SOLID and write in FLAT_ONLY:
        raise InputError(f"{chosen.label} draws a flat picture, so it has no solid projection.")
    return write(Shader(picture, {"aspect": aspect, "block_size": block_size}, moving))


def _checked_projection(projection: str | None, recipe: Recipe) -> str:
    """Returns the standard spelling of a shader's projection, or the recipe's own if none is given."""
    if projection is None:
        return EQUIRECT if recipe.world else FLAT
    if plain_name(projection) in ("cube", "cross"):
        raise InputError("A shader draws one image. Export a sphere with the equirect projection.")
    return known_name("projection", projection, SHADER_PROJECTIONS)
