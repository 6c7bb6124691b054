"""Modules for three.js, and pages that show them. Their own JavaScript is in the folder `web`."""

import base64
import json
import string
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..backends.source.dialects import GLSL
from ..backends.source.emitter import Module, indented
from ..backends.source.idioms import literal
from ..parameters.kinds import Color
from ..patterns.base import PICTURE_ANGLE
from .materials import MaterialShader
from .shader import Setting, Shader, Source
from .surfaces import INPUTS, from_y_up, placement, point_lines

LIBRARY = "https://cdn.jsdelivr.net/npm/three@0.180.0"
_FILES = Path(__file__).parent / "web"
_PREFIX = "fractal_"  # Our GLSL names start with this, as three.js has many names of its own.
_CLASSES = {"vec2": "THREE.Vector2", "vec3": "THREE.Vector3"}
_TO_BLENDER = from_y_up("fractal_to_blender")
_TO_Y_UP = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
_OWN_NAMES = ("time", "place", "uv", "model", "clip", "surface", "sky", "to_blender")


def material(shader: MaterialShader) -> str:
    """Returns a module whose default export makes a physical material."""
    module, names, uniforms = _start(shader, {name: name for name in INPUTS})
    ours = "fractal_to_blender({}.xyz)"
    given = {
        "local": ours.format("fractal_place"),
        "world_normal": ours.format("facing"),
        "uv": "vec2(fractal_uv.x, 1.0 - fractal_uv.y)",
        "window": "fractal_clip.xy / fractal_clip.w * 0.5 + 0.5",
        **placement("fractal_model", ours),
    }
    lines, results = shader.body(module, names)
    fields = " ".join(f"{kind} {name};" for name, kind in shader.output_types.items())
    body = indented([*point_lines(shader, given), *lines, f"return FractalSurface({', '.join(results.values())});"])
    entry = f"struct FractalSurface {{ {fields} }};\n\nFractalSurface fractal_surface(vec3 facing) {{\n{body}\n}}\n"
    properties = {
        "clearcoat": float(shader.varies("coat", 0)),
        "clearcoatRoughness": 0.03,
        "sheen": float(shader.varies("sheen", 0)),
        "sheenRoughness": 0.5,
        "specularIntensity": float(shader.varies("specular", 0)),
        "transmission": float(shader.varies("transmission", 0)),
        "transparent": shader.varies("alpha", 1),
    }
    source = uniforms + module.source + _TO_BLENDER + entry
    constants = f'const PROPERTIES = {json.dumps(properties)};\nconst UV = "{"uv1" if shader.uv_map else "uv"}";\n'
    usage = ("mesh.material = create();", "mesh.material.settings.time = 2;  // or leave it, and it runs by itself")
    return _module(shader, usage, source, constants, "material.js")


def sky(shader: Shader) -> str:
    """Returns a module whose default export makes a sky."""
    module, names, uniforms = _start(shader, {"uv": "uv", "footprint": "footprint"})
    drawn = shader.body(module, names)
    opening = [
        "vec2 uv = vec2(atan(facing.z, facing.x), atan(facing.y, length(facing.xz)));",
        "uv = uv / radians(vec2(360.0, 180.0)) + 0.5;",
        f"float footprint = length(dFdx(facing)) / {literal(PICTURE_ANGLE)};",
    ]
    entry = f"vec3 fractal_sky(vec3 facing) {{\n{indented([*opening, *drawn.lines, f'return {drawn.color};'])}\n}}\n"
    return _module(shader, ("scene.add(create());",), uniforms + module.source + entry, "", "sky.js", ("footprint",))


def material_page(shader: MaterialShader, mesh: Mapping[str, NDArray[Any]] | None = None) -> str:
    """Returns a page that shows the material on a mesh, or on a ball.

    `mesh` holds the `position`, `normal` and `uv` of each triangle's corners, and the object's `matrix`, as Blender
    has them. Its `is_shown` tells which triangles have this material. The others are drawn grey.
    """
    if mesh is None:
        return _page(shader, material(shader), None)
    order, matrix = np.argsort(~mesh["is_shown"]), (_TO_Y_UP @ mesh["matrix"] @ _TO_Y_UP.T).T.ravel().tolist()
    attributes = {name: mesh[name] @ _TO_Y_UP[:3, :3].T for name in ("position", "normal")}
    attributes["uv"] = mesh["uv"] * (1, -1) + (0, 1)
    encoded = {
        name: base64.b64encode(each[order].astype("<f4").tobytes()).decode() for name, each in attributes.items()
    }
    return _page(
        shader, material(shader), {"attributes": encoded, "matrix": matrix, "shown": int(mesh["is_shown"].sum()) * 3}
    )


def sky_page(shader: Shader) -> str:
    return _page(shader, sky(shader), None)


def _page(shader: Source, module: str, mesh: object) -> str:
    template = string.Template((_FILES / "page.html").read_text())
    return template.substitute(
        title=shader.title, library=LIBRARY, module=module.replace("export default ", ""), mesh=json.dumps(mesh)
    )


def _start(shader: Source, given: Mapping[str, str]) -> tuple[Module, dict[str, str], str]:
    """Returns an empty module, the source name of each input, and the declarations of the uniforms."""
    settings = shader.settings_except(given)
    names = {each.node.attr: f"{_PREFIX}set_{each.node.attr}" for each in settings}
    taken = [*given.values(), *names.values(), "facing", "saturate", *(_PREFIX + name for name in _OWN_NAMES)]
    lines = [f"uniform {each.type} {names[each.node.attr]};\n" for each in settings]
    return (
        Module(GLSL, f"{_PREFIX}f_", taken),
        {**names, **given, "time": f"{_PREFIX}time"},
        f"\nuniform float {_PREFIX}time;\n{''.join(lines)}\n",
    )


def _class_of(setting: Setting) -> str | None:
    return "THREE.Color" if isinstance(setting.parameter, Color) else _CLASSES.get(setting.type)


def _module(
    shader: Source, usage: tuple[str, ...], source: str, constants: str, file: str, given: tuple[str, ...] = ()
) -> str:
    """Returns a whole module: its settings, the GLSL `source`, and the JavaScript in `file`.

    The inputs in `given` are worked out in the shader, and so are not settings.
    """
    settings, types, defaults = shader.settings_except(given), [], []
    for each in settings:
        name, kind = each.node.attr, _class_of(each)
        annotation = kind or ("boolean" if each.type == "bool" else "number")
        types.append(f" * @property {{{annotation}}} {name} {each.parameter.help}.\n")
        defaults.append(f"  {name}: {f'new {kind}{each.default[4:]}' if kind else each.default},\n")
    clock = " * @property {number | null} time Seconds. While it is null, the time runs by itself.\n"
    return "".join(
        [
            shader.header(f'    import create from "./{shader.slug}.js";', *(f"    {line}" for line in usage)),
            'import * as THREE from "three";\n\n',
            f"/**\n * @typedef {{object}} Settings\n{clock}{''.join(types)} */\n\n",
            f"const defaults = () => ({{\n{''.join(defaults)}}});\n{constants}\nconst SOURCE = `{source}`;\n\n",
            *((_FILES / name).read_text() + "\n" * (name != file) for name in ("settings.js", file)),
        ]
    )
