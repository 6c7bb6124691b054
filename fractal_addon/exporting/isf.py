"""The Interactive Shader Format, in which VJ programs load a generator and its sliders."""

import json
from typing import Any

from ..backends.source.dialects import ISF
from ..backends.source.emitter import Module, fresh, indented
from ..color.display import to_display
from ..parameters.kinds import Color, Pair, Toggle, Triple
from ..patterns.controls import MUSICAL
from ..recipes.picture import Kind
from .shader import Setting, Shader

_GAMMA = 2.2  # A host's colour picker works in display colours.
_GIVEN = {
    "uv": "isf_FragNormCoord",
    "time": "TIME",
    "aspect": "(RENDERSIZE.x / RENDERSIZE.y)",
    "footprint": "(1.0 / min(RENDERSIZE.x, RENDERSIZE.y))",
}


def isf(shader: Shader) -> str:
    """Returns an ISF generator. What the sidebar shows becomes an input, starting with those to play live."""
    module, names = Module(ISF, taken=["uv", "main", "inputImage", "progress"]), dict(_GIVEN, uv="uv")
    best = [*MUSICAL, *(name for each in shader.picture.layers for name in each.layer.best_sliders)]
    settings = shader.settings_except(_GIVEN)
    inputs, starts = [], [f"vec2 uv = {_GIVEN['uv']};"]
    for each in sorted(settings, key=lambda each: [*best, each.parameter.name].index(each.parameter.name)):
        name, value = fresh(each.node.attr, module.names), each.default
        if each.parameter.section or each.parameter.name in (*MUSICAL, "endless_phase"):
            declared, value = _inputs_for(each, name, module)
            inputs += declared
        names[each.node.attr] = name if value == name else fresh(f"{name}_value", module.names)
        starts += [f"{each.type} {names[each.node.attr]} = {value};"] * (value != name)
    drawn = shader.body(module, names)
    color = drawn.color
    if shader.picture.kind is Kind.COLOR:
        color = f"{module.color_function(to_display)}({color})"
    header = {"ISFVSN": "2", "DESCRIPTION": shader.title, "CREDIT": "Fractal", "CATEGORIES": ["Generator"]}
    rows = ",\n".join(f"    {json.dumps(each)}" for each in inputs)
    body = indented([*starts, *drawn.lines, f"gl_FragColor = vec4({color}, {drawn.alpha});"])
    opening = f'/*{json.dumps(header, indent=2)[:-2]},\n  "INPUTS": [\n{rows}\n  ]\n}}*/\n\n'
    return f"{opening}{module.source}void main() {{\n{body}\n}}\n"


def _inputs_for(setting: Setting, name: str, module: Module) -> tuple[list[dict[str, Any]], str]:
    """Returns the inputs that stand for a setting, and the expression for its value.

    Each part of a point is a slider of its own, so that it can be put on a knob.
    """
    parameter, value = setting.parameter, setting.value
    named = {"NAME": name, "LABEL": setting.label}
    if isinstance(parameter, Toggle):
        return [named | {"TYPE": "bool", "DEFAULT": bool(value)}], name
    if isinstance(parameter, Color):
        shown = [round(part ** (1 / _GAMMA), 6) for part in value]
        return [named | {"TYPE": "color", "DEFAULT": [*shown, 1]}], f"pow({name}.rgb, vec3({_GAMMA}))"
    if not isinstance(parameter, Pair | Triple):
        return [named | _slider(setting)], f"int({name} + 0.5)" if setting.type == "int" else name
    parts = (value.real, value.imag) if isinstance(parameter, Pair) else value
    inputs = [
        {"NAME": fresh(f"{name}_{axis}", module.names), "LABEL": f"{setting.label} {axis.upper()}"}
        | _slider(setting._replace(value=part))
        for axis, part in zip("xyz", parts, strict=False)
    ]
    return inputs, f"{setting.type}({', '.join(each['NAME'] for each in inputs)})"


def _slider(setting: Setting) -> dict[str, Any]:
    low, high = map(float, setting.slider)
    return {"TYPE": "float", "DEFAULT": float(setting.default), "MIN": low, "MAX": high}
