"""Builds a scene that renders the flat picture: one card, and a camera whose frame it fills."""

import contextlib

import bpy

from ..bpy_types import Material, Object, Scene
from ..data import drivers, scratch

_SAMPLES = 64
_EEVEE_FILTER = 1.0  # the filter size that is closest to a bake's box filter
_CORNERS = ((-1, -1), (1, -1), (1, 1), (-1, 1))


def plain_scene(name: str, model: Scene) -> Scene:
    """Makes a scene like `model` that has no world, lamp or compositing, and writes colours unchanged."""
    scene: Scene = scratch.scene_like(model, name)
    with contextlib.suppress(TypeError):  # a studio's colour config may have no such view
        scene.view_settings.view_transform = "Standard"
    scene.render.dither_intensity, scene.render.filter_size = 0, _EEVEE_FILTER
    scene.eevee.taa_render_samples, scene.eevee.use_shadows = _SAMPLES, False
    if model.render.engine == "CYCLES":
        scene.render.engine = "CYCLES"
    if cycles := getattr(scene, "cycles", None):
        cycles.device, cycles.samples, cycles.pixel_filter_type = model.cycles.device, _SAMPLES, "BOX"
        cycles.use_denoising = cycles.use_adaptive_sampling = False
    return scene


def add_card(scene: Scene, material: Material) -> Object:
    mesh = bpy.data.meshes.new(scene.name)
    mesh.from_pydata([(x, y, 0) for x, y in _CORNERS], [], [range(4)])
    mesh.uv_layers.new().data.foreach_set("uv", [(part + 1) / 2 for corner in _CORNERS for part in corner])
    mesh.materials.append(material)
    card = bpy.data.objects.new(scene.name, mesh)
    scene.collection.objects.link(card)
    drivers.drive_to_fill_frame(card)
    return card


def add_camera(scene: Scene) -> None:
    lens = bpy.data.cameras.new(f"{scene.name} Camera")
    lens.type, lens.ortho_scale = "ORTHO", 2
    scene.camera = bpy.data.objects.new(lens.name, lens)
    scene.camera.location = 0, 0, 2
    scene.collection.objects.link(scene.camera)
