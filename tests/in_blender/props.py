"""Exports props for tests/test_engines.py, and renders each input of their shaders for the engines to match."""

import os
from pathlib import Path

import bpy
import numpy as np
import pytest
import stage
from addon import Layer, compat
from engines import CHANNELS, NUDGES, PROP_SIDE, PROP_SPACING, SHAPES, TIMES

operators = bpy.ops.fractal
FOLDER = Path(os.environ["FRACTAL_PROPS"])


def ball():
    bpy.ops.mesh.primitive_uv_sphere_add(segments=48, ring_count=24, radius=1.2)


def vase():
    """It is scaled unevenly and tilted, and neither is applied."""
    bpy.ops.mesh.primitive_uv_sphere_add(segments=48, ring_count=32, rotation=(0.2, 0.15, 0.7))
    for vertex in bpy.context.object.data.vertices:
        vertex.co.xy *= 0.75 - 0.25 * np.sin(4 * vertex.co.z)
    bpy.context.object.scale = 1.1, 1.1, 1.3


def suzanne():
    bpy.ops.mesh.primitive_monkey_add()


def lacquer():
    glaze = bpy.data.materials.new("Glaze")
    compat.node_tree(glaze).nodes["Principled BSDF"].inputs["Base Color"].default_value = 0.05, 0.2, 0.3, 1
    bpy.context.object.data.materials.append(glaze)
    operators.add_layer(preset="lacquer", style="INLAY")


def moving_decal():
    """The material below has keys, and so has the projector. The object is mirrored."""
    lacquer()
    operators.set_value(name="mapping.coordinates", value="projector")
    obj, material = bpy.context.object, bpy.context.object.active_material
    color, empty = material.node_tree.nodes["Principled BSDF"].inputs["Base Color"], Layer.of(material).stack.projector
    obj.scale.x *= -1
    bpy.context.scene.frame_end = 100
    for frame in (1, 60):
        color.keyframe_insert("default_value", frame=frame)
        empty.keyframe_insert("location", frame=frame)
        color.default_value, empty.location.z = (0.6, 0.1, 0.1, 1), empty.location.z + 0.4
    bpy.context.scene.frame_set(0)


def julia():
    stage.add("julia")
    operators.animate(kind="MORPH")


def render_from(nudge):
    camera = bpy.context.scene.camera
    camera.location.xz = np.multiply((nudge.real, nudge.imag), PROP_SPACING / PROP_SIDE)
    return stage.render("cycles", (PROP_SIDE * len(SHAPES), PROP_SIDE))


def show(channel):
    """Has every Principled BSDF in the file give off one of its inputs, in place of its own light."""
    for tree in (*bpy.data.node_groups, *(each.node_tree for each in bpy.data.materials)):
        for shader in [node for node in tree.nodes if node.type == "BSDF_PRINCIPLED"]:

            def node(kind, *inputs, tree=tree, **settings):
                made = tree.nodes.new(f"ShaderNode{kind}")
                for name, value in settings.items():
                    setattr(made, name, value)
                for socket, given in zip(made.inputs, inputs, strict=False):
                    if isinstance(given, bpy.types.NodeSocket):
                        tree.links.new(given, socket)
                    else:
                        socket.default_value = given
                return made

            def read(name, shader=shader):
                socket = shader.inputs[name]
                return socket.links[0].from_socket if socket.is_linked else socket.default_value

            if channel == "normal":
                normal = read("Normal") if shader.inputs["Normal"].is_linked else node("NewGeometry").outputs["Normal"]
                unit = node("VectorMath", normal, operation="NORMALIZE").outputs[0]
                shown = node("VectorMath", unit, (0.5,) * 3, (0.5,) * 3, operation="MULTIPLY_ADD").outputs[0]
            elif channel == "finish":
                shown = node("CombineXYZ", read("Metallic"), read("Roughness")).outputs[0]
            else:
                shown = read("Base Color")
            earlier = tree.nodes.get(f"{shader.name} shown")
            readers = [link.to_socket for link in (earlier or shader).outputs[0].links]
            if earlier:
                tree.nodes.remove(earlier)
            light = node("Emission", shown, name=f"{shader.name} shown")
            for reader in readers:
                tree.links.new(light.outputs[0], reader)


@pytest.mark.parametrize("look", os.environ["FRACTAL_LOOKS"].split())
def test_export(look):
    scene = bpy.context.scene
    bpy.data.objects.remove(bpy.context.object)
    scene.camera.location, scene.camera.rotation_euler = (0, -5, 0), (np.pi / 2, 0, 0)
    scene.camera.data.ortho_scale, scene.render.film_transparent = PROP_SPACING * len(SHAPES), True
    for at, shape in enumerate(SHAPES):
        globals()[shape]()
        bpy.ops.object.shade_smooth()
        bpy.context.object.name, bpy.context.object.location.x = shape, (at - 1) * PROP_SPACING
        globals().get(look, lambda: stage.add(look))()
        for language, suffix in (("godot_material", "gdshader"), ("three", "js"), ("three_page", "html")):
            operators.export_shader(language=language, filepath=str(FOLDER / f"{look}_{shape}.{suffix}"))
    bpy.ops.export_scene.gltf(filepath=str(FOLDER / "props.glb"), export_materials="NONE")
    for channel in CHANNELS.get(look, CHANNELS[None]):
        for time in TIMES:
            scene.frame_set(round(time * scene.render.fps))
            show(channel)
            np.save(FOLDER / f"{look} {channel} {time}.npy", [render_from(each) for each in NUDGES])
