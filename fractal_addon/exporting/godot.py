"""Spatial and sky shaders for Godot 4."""

import json
import re
from collections.abc import Mapping

import numpy as np

from ..backends.source.dialects import GODOT
from ..backends.source.emitter import Module, fresh, indented
from ..backends.source.idioms import literal
from ..color import srgb
from ..color.display import to_display, to_linear
from ..digests import digest
from ..graph import Real, Vector, derivative, function
from ..parameters.kinds import Color, Pair, Toggle, Triple
from ..patterns.base import PICTURE_ANGLE, SOLID
from .materials import MaterialShader
from .shader import Body, Setting, Shader, Source
from .surfaces import INPUTS, from_y_up, placement, point_lines

_FADE_SECONDS = 20.0
_SIGNATURE = "; exported from Fractal, "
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
_TIME_UNIFORM = (
    "/** Seconds. This sky stands still, so set this from a script if you give it motion. */\n"
    "uniform float time = 0.0;\n"
)
_BEHIND = "uniform sampler2D behind : hint_screen_texture, filter_linear_mipmap;\n"
_TO_BLENDER = from_y_up("to_blender")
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
    code = _Code(shader, "OUTPUT_IS_SRGB", {"place": "own_place"} if is_solid else {"uv": "uv"})
    lines = [*["vec2 uv = vec2(UV.x, 1.0 - UV.y);"] * (not is_solid), *code.lines, f"ALBEDO = {code.shown('color')};"]
    lines += [f"ALPHA = {code.results['alpha']};"] if "alpha" in code.results else []
    distance = shader.distance_function(code.module, code.names)
    fragment = f"void fragment() {{\n{indented(lines)}\n}}\n"
    header = shader.header("Give it to a ShaderMaterial on a mesh, in Godot 4.")
    functions = code.module.source + distance + _VERTEX * is_solid + fragment
    return f"{header}shader_type spatial;\nrender_mode unshaded;\n\n{code.uniforms}\n{functions}"


def godot_material(shader: MaterialShader) -> str:
    """Returns the source of a lit spatial shader."""
    code = _Code(shader, "OUTPUT_IS_SRGB", {name: name for name in INPUTS})
    results, ours = code.results, "to_blender({}.xyz)"
    uv = "UV2" if shader.uv_map else "UV"
    given = {
        "local": "own_place",
        "uv": f"vec2({uv}.x, 1.0 - {uv}.y)",
        "window": "vec2(SCREEN_UV.x, 1.0 - SCREEN_UV.y)",
        "world_normal": ours.format("normalize(INV_VIEW_MATRIX * vec4(NORMAL, 0.0))"),
        **placement("MODEL_MATRIX", ours),
    }
    lines = [
        "// Godot takes the outside of a mirrored mesh for its back, and turns the normal away from the camera.",
        "vec3 face = cross(dFdx(VERTEX), dFdy(VERTEX));",
        "face *= PROJECTION_MATRIX[3][3] > 0.5 ? sign(face.z) : sign(dot(face, VIEW));",
        "NORMAL *= dot(face, NORMAL) < 0.0 ? -1.0 : 1.0;",
        *point_lines(shader, given),
        *code.lines,
        f"ALBEDO = {code.shown('base_color')};",
        f"EMISSION = {code.shown('emission')};",
    ]
    lines += [f"{name.upper()} = {results[name]};" for name in ("metallic", "roughness", "specular")]
    lines.append(f"NORMAL = normalize(mat3(VIEW_MATRIX) * ({results['normal']}.xzy * vec3(1.0, 1.0, -1.0)));")
    lines += [f"CLEARCOAT = {results['coat']};", "CLEARCOAT_ROUGHNESS = 0.1;"] * shader.varies("coat", 0)
    lines += [f"RIM = {results['sheen']} * 0.5;", "RIM_TINT = 0.5;"] * shader.varies("sheen", 0)
    is_clear, is_glass = shader.varies("alpha", 1), shader.varies("transmission", 0)
    lines += [
        f"float passed = {results['transmission']} * (1.0 - METALLIC);",
        "EMISSION += textureLod(behind, SCREEN_UV, ROUGHNESS * 8.0).rgb * ALBEDO * passed;",
        "ALBEDO *= 1.0 - passed;",
    ] * is_glass
    lines += [f"ALPHA = {results['alpha']};"] * is_clear
    header = shader.header("Give it to a ShaderMaterial on a mesh from glTF, in Godot 4.")
    functions = f"{code.module.source}{_TO_BLENDER}{_VERTEX}void fragment() {{\n{indented(lines)}\n}}\n"
    modes = "cull_disabled" + (", depth_draw_always" if is_glass else ", depth_prepass_alpha" * is_clear)
    return f"{header}shader_type spatial;\nrender_mode {modes};\n\n{code.uniforms}{_BEHIND * is_glass}\n{functions}"


def material_resource(shader: MaterialShader, shader_file: str) -> str:
    """Returns the material's resource, with a last comment that holds its digest. Godot drops that when it saves."""
    return _signed(_resource(shader, shader_file))


def is_as_exported(resource: str) -> bool:
    """Tells whether a resource is one that we wrote, and that nobody has changed since."""
    return resource == _signed(resource.rpartition(_SIGNATURE)[0])


def _signed(resource: str) -> str:
    return f"{resource}{_SIGNATURE}{digest(resource, size=8)}\n"


def _resource(shader: MaterialShader, shader_file: str) -> str:
    """Returns a ShaderMaterial as a text resource, which names its shader's file beside it and holds the values."""
    names = _Code(shader, "", {name: name for name in INPUTS}).uniform_names
    lines = [
        '[gd_resource type="ShaderMaterial" load_steps=2 format=3]\n',
        f'[ext_resource type="Shader" path={json.dumps(shader_file, ensure_ascii=False)} id="1"]\n',
        "[resource]",
        f'resource_name = "{shader.title}"',
        'shader = ExtResource("1")',
    ]
    for setting in shader.settings:
        value = _default(setting).replace("vec", "Vector")
        if isinstance(setting.parameter, Color):
            value = value.replace("Vector3", "Color").replace(")", ", 1)")
        lines.append(f"shader_parameter/{names[setting.node.attr]} = {value}")
    return "\n".join(lines) + "\n"


def godot_sky(shader: Shader) -> str:
    """Returns the source of a sky shader for an equirectangular panorama.

    Godot's Y is Blender's Z, and its -Z is Blender's Y. A sky that reads TIME has its radiance drawn again every frame.
    """
    code = _Code(shader, "IS_SRGB", {"uv": "uv", "footprint": "footprint"}, is_still=not shader.moves)
    opening = [
        "vec2 angles = vec2(atan(EYEDIR.z, EYEDIR.x), atan(EYEDIR.y, length(EYEDIR.xz)));",
        "vec2 uv = angles / vec2(TAU, PI) + 0.5;",
        f"float footprint = length(dFdx(EYEDIR)) / {literal(PICTURE_ANGLE)};",
    ]
    lines = [*opening, *code.lines, f"COLOR = {code.shown('color')};"]
    header = shader.header("Give it to the ShaderMaterial of a Sky, in Godot 4.")
    sky = f"void sky() {{\n{indented(lines)}\n}}\n"
    return f"{header}shader_type sky;\n\n{_SKY_IS_SRGB}\n{code.uniforms}\n{code.module.source}{sky}"


def _group_of(setting: Setting) -> str:
    """Returns the name of the Inspector's group for a setting, such as Layer_2_View."""
    return "_".join(dict.fromkeys(re.findall(r"\w+", f"{setting.layer} {setting.parameter.section or 'Other'}")))


def _default(setting: Setting) -> str:
    """Returns a setting's default as a literal. Godot takes a colour in sRGB."""
    if isinstance(setting.parameter, Color):
        return literal(tuple(srgb.encode(np.array(setting.value), np.where).round(6)))
    return setting.default


class _Code:
    """What all of Godot's shaders share: the uniforms, the functions, and statements that compute the `results`.

    `is_srgb` is the shader's test for sRGB output. `given` maps the inputs that the caller supplies to their names in
    the source. If it `is_still`, the time is a uniform.
    """

    def __init__(self, shader: Source, is_srgb: str, given: Mapping[str, str], is_still: bool = False) -> None:
        self.results = {name: f"{name}_result" for name in shader.graph.output_names}
        own = ["angles", "time", "clock", "fade", "lap", "share", "face", "own_place", "to_blender", _ROLLOVER]
        own += ["behind", "passed"]
        self.module = module = Module(GODOT, taken=[*own, *given.values(), *self.results.values()])
        settings = shader.settings_except(given)
        module.unshadowable = {setting.node.attr for setting in settings} | {_ROLLOVER, *["time"] * is_still}
        self.uniform_names = {each.node.attr: fresh(each.node.attr, module.names) for each in settings}
        self.names = {**self.uniform_names, **given, "time": "time"}
        self.uniforms, self.lines = "", list[str]()
        self._is_srgb = is_srgb
        for group in dict.fromkeys(map(_group_of, settings)):
            self.uniforms += f"group_uniforms {group};\n"
            for setting in (each for each in settings if _group_of(each) == group):
                self._declare(setting)
        self.uniforms += "group_uniforms;\n" * bool(settings)
        kinds = shader.output_types | {"color": "vec3"}
        is_timed = any(node.attr == "time" for node in shader.graph.inputs)
        if is_timed and not is_still:
            self.uniforms += _ROLLOVER_UNIFORM
            before, body = shader.body_by_time(module, self.names)
            self.lines += [*before, *self._fade_across_rollover(body, kinds)]
            return
        self.uniforms += _TIME_UNIFORM * is_timed
        lines, results = shader.body(module, self.names)
        self.lines += [*lines, *(f"{kinds[name]} {own} = {results[name]};" for name, own in self.results.items())]

    def shown(self, output: str) -> str:
        """Returns the expression for one of the results that is a colour, as the renderer takes it."""
        own = self.results[output]
        return f"{self._is_srgb} ? {self.module.color_function(_for_compatibility)}({own}) : {own}"

    def _declare(self, setting: Setting) -> None:
        name, hint = self.names[setting.node.attr], ""
        if isinstance(setting.parameter, Color):
            hint, linear = " : source_color", fresh(f"linear_{name}", self.module.names)
            self.names[setting.node.attr] = linear
            self.lines.append(
                f"vec3 {linear} = {self._is_srgb} ? {self.module.color_function(to_linear)}({name}) : {name};"
            )
        elif not isinstance(setting.parameter, Pair | Triple | Toggle):
            hint = f" : hint_range({', '.join(setting.slider)})"
        self.uniforms += (
            f"/** {setting.parameter.help}. */\nuniform {setting.type} {name}{hint} = {_default(setting)};\n"
        )

    def _fade_across_rollover(self, body: Body, kinds: Mapping[str, str]) -> list[str]:
        """Returns statements that run the body and cross-fade it to hide the jump when Godot's TIME wraps to zero.

        Drifting stars and churning gas never repeat, so no choice of speeds would make the two ends meet.
        """
        start = f"{_ROLLOVER} - min({literal(_FADE_SECONDS)}, {_ROLLOVER} * 0.25)"
        return [
            "// Before TIME starts again, the picture fades into the moments that lead up to time zero.",
            f"float clock = mod(TIME, {_ROLLOVER});",
            f"float fade = smoothstep({start}, {_ROLLOVER}, clock);",
            *(f"{kinds[name]} {own} = {kinds[name]}(0.0);" for name, own in self.results.items()),
            "for (int lap = 0; lap < (fade > 0.0 ? 2 : 1); lap++) {",
            f"    float time = clock - float(lap) * {_ROLLOVER};",
            "    float share = lap == 0 ? 1.0 - fade : fade;",
            *(f"    {line}" for line in body.lines),
            *(f"    {own} += ({body.results[name]}) * share;" for name, own in self.results.items()),
            "}",
        ]
