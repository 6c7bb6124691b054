"""Spatial and sky shaders for Godot 4."""

import numpy as np

from ..backends.source.dialects import GODOT
from ..backends.source.emitter import Module, fresh, indented
from ..backends.source.idioms import literal
from ..color import srgb
from ..color.display import to_display, to_linear
from ..graph import Real, Vector, derivative, function
from ..parameters.kinds import Color, Pair, Toggle, Triple
from ..patterns.base import PICTURE_ANGLE, SOLID
from .shader import Body, Shader

_FADE_SECONDS = 20.0
_ROLLOVER = "time_rollover"
_ROLLOVER_UNIFORM = (
    "/** The seconds after which TIME starts again: the project's rendering/limits/time/time_rollover_secs. */\n"
    f"uniform float {_ROLLOVER} : hint_range(1.0, 10000.0) = 3600.0;\n"
)
_VERTEX = """varying vec3 own_place;

void vertex() {
    own_place = vec3(VERTEX.x, -VERTEX.z, VERTEX.y);
}

"""
_SKY_IS_SRGB = """#if defined(CURRENT_RENDERER)
#define IS_SRGB (CURRENT_RENDERER == RENDERER_COMPATIBILITY)
#else
#define IS_SRGB false  // before Godot 4.4, make this true for the Compatibility renderer
#endif
"""


@function
def _for_compatibility(light: Vector) -> Vector:
    """Precompensates a linear colour for the Compatibility renderer, which would otherwise crush dark colours.

    That renderer decodes sRGB by a cubic approximation, and encodes it without the linear segment near black. Two steps
    of Newton's method invert the cubic.
    """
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
    """Returns the source of an unshaded spatial shader."""
    is_solid = shader.picture.space == SOLID
    module, uniforms, lines, has_alpha, distance = _shared_source(
        shader, "OUTPUT_IS_SRGB", {"place": "own_place"} if is_solid else {}
    )
    lines = [*["vec2 uv = vec2(UV.x, 1.0 - UV.y);"] * (not is_solid), *lines]
    lines.append(f"ALBEDO = OUTPUT_IS_SRGB ? {module.color_function(_for_compatibility)}(result.rgb) : result.rgb;")
    lines += ["ALPHA = result.a;"] * has_alpha
    fragment = f"void fragment() {{\n{indented(lines)}\n}}\n"
    header = shader.header("Give it to a ShaderMaterial on a mesh, in Godot 4.")
    functions = module.source + distance + _VERTEX * is_solid + fragment
    return f"{header}shader_type spatial;\nrender_mode unshaded;\n\n{uniforms}\n{functions}"


def godot_sky(shader: Shader) -> str:
    """Returns the source of a sky shader for an equirectangular panorama.

    Godot's Y is Blender's Z, and its -Z is Blender's Y.
    """
    module, uniforms, lines, *_ = _shared_source(shader, "IS_SRGB", {"footprint": "footprint"})
    opening = [
        "vec2 angles = vec2(atan(EYEDIR.z, EYEDIR.x), atan(EYEDIR.y, length(EYEDIR.xz)));",
        "vec2 uv = angles / vec2(TAU, PI) + 0.5;",
        f"float footprint = length(dFdx(EYEDIR)) / {literal(PICTURE_ANGLE)};",
    ]
    lines.append(f"COLOR = IS_SRGB ? {module.color_function(_for_compatibility)}(result.rgb) : result.rgb;")
    header = shader.header("Give it to the ShaderMaterial of a Sky, in Godot 4.")
    sky = f"void sky() {{\n{indented(opening + lines)}\n}}\n"
    return f"{header}shader_type sky;\n\n{_SKY_IS_SRGB}\n{uniforms}\n{module.source}{sky}"


def _shared_source(shader: Shader, is_srgb: str, given: dict[str, str]) -> tuple[Module, str, list[str], bool, str]:
    """Builds the pieces that the spatial and sky shaders share.

    It returns the module of functions, the uniform declarations, the statements that compute `result`, whether the
    result has an alpha, and the source of the distance function, if any. `is_srgb` is the shader's test for sRGB
    output. `given` maps the inputs that the caller supplies to their names in the source.
    """
    module = Module(GODOT, taken=["uv", "angles", "result", "time", "clock", "fade", "lap", _ROLLOVER, *given.values()])
    settings = [setting for setting in shader.settings if setting.node.attr not in given]
    module.unshadowable = {setting.node.attr for setting in settings} | {_ROLLOVER}
    names, uniforms, opening = {"uv": "uv", "time": "time", **given}, [], []
    for setting in settings:
        name = names[setting.node.attr] = fresh(setting.node.attr, module.names)
        hint, default = "", setting.default
        if isinstance(setting.parameter, Color):
            hint, default = " : source_color", literal(tuple(srgb.encode(np.array(setting.value), np.where).round(6)))
            linear = names[setting.node.attr] = fresh(f"linear_{name}", module.names)
            opening.append(f"vec3 {linear} = {is_srgb} ? {module.color_function(to_linear)}({name}) : {name};")
        elif not isinstance(setting.parameter, Pair | Triple | Toggle):
            hint = f" : hint_range({', '.join(setting.slider)})"
        uniforms.append(f"/** {setting.parameter.help}. */\nuniform {setting.type} {name}{hint} = {default};\n")
    if any(node.attr == "time" for node in shader.graph.inputs):
        uniforms.append(_ROLLOVER_UNIFORM)
        lines, body = shader.body_by_time(module, names)
        lines += _fade_across_rollover(body)
    else:
        body = shader.body(module, names)
        lines = [*body.lines, f"vec4 result = vec4({body.color}, {body.alpha});"]
    return module, "".join(uniforms), opening + lines, body.alpha != "1.0", shader.distance_function(module, names)


def _fade_across_rollover(body: Body) -> list[str]:
    """Returns statements that run the body and cross-fade it to hide the jump when Godot's TIME wraps to zero.

    Drifting stars and churning gas never repeat, so no choice of speeds would make the two ends meet.
    """
    start = f"{_ROLLOVER} - min({literal(_FADE_SECONDS)}, {_ROLLOVER} * 0.25)"
    share = "(lap == 0 ? 1.0 - fade : fade)"
    return [
        "// Before TIME starts again, the picture fades into the moments that lead up to time zero.",
        f"float clock = mod(TIME, {_ROLLOVER});",
        f"float fade = smoothstep({start}, {_ROLLOVER}, clock);",
        "vec4 result = vec4(0.0);",
        "for (int lap = 0; lap < (fade > 0.0 ? 2 : 1); lap++) {",
        f"    float time = clock - float(lap) * {_ROLLOVER};",
        *(f"    {line}" for line in body.lines),
        f"    result += vec4({body.color}, {body.alpha}) * {share};",
        "}",
    ]
