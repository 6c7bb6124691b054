"""Measures what a whole material costs in Godot, over its flat pattern on the same card."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shaders
from PIL import Image
from timing import Row

from fractal_addon import export, load

_PRESETS = ("copper_relief", "lacquer", "marble", "julia")
_PLAIN = {"lit": "", "unshaded": "render_mode unshaded;"}
_SCRIPT = """
extends SceneTree

func _initialize():
    DisplayServer.window_set_vsync_mode(DisplayServer.VSYNC_DISABLED)
    var view = SubViewport.new()
    view.render_target_update_mode = SubViewport.UPDATE_ALWAYS
    view.size = Vector2i(768, 768)
    root.add_child(view)
    var camera = Camera3D.new()
    camera.set_orthogonal(2.0, 0.1, 10.0)
    camera.position.z = 2
    var card = MeshInstance3D.new()
    card.mesh = QuadMesh.new()
    card.mesh.size = Vector2(2, 2)
    for each in [camera, card, DirectionalLight3D.new()]:
        view.add_child(each)
    var sources = JSON.parse_string(FileAccess.get_file_as_string("res://sources.json"))
    var seconds = {}
    for name in sources:
        var shader = Shader.new()
        shader.code = sources[name]
        var material = ShaderMaterial.new()
        material.shader = shader
        card.material_override = material
        var times = []
        for frame in 16:
            var began = Time.get_ticks_usec()
            await RenderingServer.frame_post_draw
            view.get_texture().get_image()
            times.append((Time.get_ticks_usec() - began) / 1e6)
        view.get_texture().get_image().save_png("res://%s.png" % name)
        seconds[name] = times.slice(6).min()
    FileAccess.open("res://seconds.json", FileAccess.WRITE).store_string(JSON.stringify(seconds))
    quit()
"""


def materials() -> Iterator[Row]:
    """The flat pattern is timed as it is exported, and also as the albedo of a lit material."""
    sources = {}
    for name in _PRESETS:
        flat = export(load(name), "godot", projection="solid" if name == "marble" else "flat")
        sources |= {f"{name} {kind}": flat.replace(_PLAIN["unshaded"], mode) for kind, mode in _PLAIN.items()}
        sources[name] = export(load(name), "godot_material")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "sources.json").write_text(json.dumps(sources))
        shaders.run_godot(_SCRIPT, "forward_plus", Path(folder))
        seconds = json.loads(Path(folder, "seconds.json").read_text())
        assert all(np.asarray(Image.open(Path(folder, f"{name}.png"))).std((0, 1)).max() > 5 for name in sources)
    for name in _PRESETS:
        for kind in _PLAIN:
            ours, flat = seconds[name], seconds[f"{name} {kind}"]
            measured = f"{ours * 1000:.0f} ms against {flat * 1000:.0f} ms"
            yield Row(
                f"{name} in Godot: the material's time over its {kind} pattern's", measured, ours / flat, "<= 1.3"
            )
