"""Compiles and runs exported shaders. Each runner returns pixels, top row first."""

import json
import re
import subprocess

import numpy as np
from blenders import ROOT
from opengl import PREAMBLES, drawing, entry, whole_glsl
from PIL import Image


def _tool(*command, text=None):
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False, timeout=1500)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def validate(fragment):
    """Compiles it with glslang, which is stricter than Mesa."""
    _tool("glslangValidator", "--stdin", "-S", "frag", text=fragment)


def glsl(source, size, time, version="330"):
    fragment = whole_glsl(source, size, version)
    validate(fragment)
    return drawing(fragment, size, version)(seconds=time)


def shadertoy(source, size, time):
    inputs = "uniform vec3 iResolution;\nuniform float iTime;\nout vec4 pixel;\n"
    fragment = f"{PREAMBLES['300 es']}{inputs}{source}void main() {{ mainImage(pixel, gl_FragCoord.xy); }}\n"
    validate(fragment)
    return drawing(fragment, size, "300 es")(iResolution=(*size, 1), iTime=time)


def hlsl(source, size, time, folder, call="NAME_float(UV, Time, pixel);"):
    """Draws HLSL by way of SPIR-V. By default it calls the wrapper that Unity calls."""
    call = call.replace("NAME", entry(source))
    body = f"float2 UV = place.xy / float2{size}; float Time = {time}; float4 pixel; {call} return pixel;"
    (folder / "a.hlsl").write_text(f"{source}float4 main(float4 place : SV_Position) : SV_Target {{ {body} }}\n")
    _tool("glslangValidator", "-D", "-V", "-S", "frag", "-e", "main", "-o", folder / "a.spv", folder / "a.hlsl")
    return drawing(_tool("spirv-cross", "--version", "330", "--no-es", folder / "a.spv"), size)()


_GODOT_SCRIPT = """
extends SceneTree

func _initialize():
    var view = SubViewport.new()
    view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
    view.transparent_bg = true
    root.add_child(view)
    var camera = Camera3D.new()
    camera.set_orthogonal(1.0, 0.1, 10.0)
    camera.position.z = 2
    var card = MeshInstance3D.new()
    card.mesh = QuadMesh.new()
    view.add_child(camera)
    view.add_child(card)
    for job in JSON.parse_string(FileAccess.get_file_as_string("res://jobs.json")):
        view.size = Vector2i(job.size[0], job.size[1])
        card.scale.x = job.size[0] / job.size[1]
        var shader = Shader.new()
        shader.code = job.code
        var material = ShaderMaterial.new()
        material.shader = shader
        card.material_override = material
        if "shader_type sky" in job.code:
            card.visible = false
            view.transparent_bg = false
            camera.set_perspective(90.0, 0.1, 10.0)
            camera.environment = Environment.new()
            camera.environment.background_mode = Environment.BG_SKY
            camera.environment.sky = Sky.new()
            camera.environment.sky.radiance_size = Sky.RADIANCE_SIZE_32
            camera.environment.sky.sky_material = material
        for frame in 2000:  # until its pipeline has compiled, the card is not drawn
            await RenderingServer.frame_post_draw
            if frame > 1 and view.get_texture().get_image().get_pixel(1, 1).a > 0.5:
                break
        view.get_texture().get_image().save_png("res://%s.png" % job.name)
    quit()
"""


def godot(jobs, time, method, folder):
    """`jobs` are a source and a size by name, with any skies last. Returns display values."""
    listed = [
        {"name": name, "code": re.sub(r"\bTIME\b", str(time), code), "size": size}
        for name, (code, size) in jobs.items()
    ]
    (folder / "jobs.json").write_text(json.dumps(listed))
    run_godot(_GODOT_SCRIPT, method, folder)
    return {name: np.asarray(Image.open(folder / f"{name}.png").convert("RGB")) / 255 for name in jobs}


def browse(page, *flags):
    """Opens a file in headless Chromium, which reaches no network, and returns what that prints."""
    offline = "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking", "--no-proxy-server"
    software = "--use-angle=gl", "--ignore-gpu-blocklist", "--disable-gpu-watchdog"
    local = "--no-sandbox", "--allow-file-access-from-files", f"--user-data-dir={page.parent / 'profile'}"
    waiting = "--virtual-time-budget=300", "--enable-logging=stderr"
    output = _tool(
        "xvfb-run", "-a", "chromium", "--headless", *offline, *software, *local, *waiting, *flags, page.as_uri()
    )
    assert not re.search("Shader Error|Uncaught", output), output[-6000:]
    return output


def run_godot(script, method, folder):
    (folder / "project.godot").write_text("config_version=5\n")
    (folder / "run.gd").write_text(script)
    options = "--path", folder, "--audio-driver", "Dummy", "--rendering-method", method
    output = _tool("xvfb-run", "-a", ROOT / "tools/godot", *options, "-s", "run.gd")
    assert not re.search("SHADER ERROR|Error compiling", output), output[-6000:]
    assert {"forward_plus": "Forward+", "gl_compatibility": "Compatibility"}[method] in output


def godot_as_glsl(source, size):
    """Returns a function of TIME that draws a Godot shader's own statements in Mesa, which is quicker than Godot."""
    source = re.sub(
        r"(shader_type |render_mode |group_uniforms).*| : (source_color|hint_range\(.*\))(?= =)", "", source
    )
    source = source.replace("OUTPUT_IS_SRGB ? to_linear", "true ? to_linear").replace("OUTPUT_IS_SRGB", "false")
    source = re.sub(r"(const \w+ \w+\[\d+\] = )\{(.*?)\};", r"\1$(\2);", source, flags=re.DOTALL)
    source = re.sub(r"const (\w+) (\w+)(\[\d+\]) = \$", r"const \1 \2\3 = \1\3", source)
    built_in = "uniform float TIME; vec2 UV; vec3 ALBEDO; float ALPHA; out vec4 pixel;"
    place = f"UV = vec2(0, 1) + gl_FragCoord.xy / vec2({size[0]}, -{size[1]});"
    main = f"void main() {{ {place} fragment(); pixel = vec4(ALBEDO, 1); }}"
    draw = drawing(f"{PREAMBLES['330']}{built_in}\n{source}{main}", size)
    return lambda time, **uniforms: draw(TIME=time, **uniforms)
