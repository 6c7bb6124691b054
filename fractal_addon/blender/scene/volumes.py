"""The objects of a volume: its bounds, and its stars, which are geometry."""

from typing import Any

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from ...backends.arrays import Program
from ...graph import Complex, Vector
from ...patterns.sky.star_clouds import star_cloud
from ...patterns.sky.star_grids import star_color
from ...patterns.sky.volumes import Volumetric
from ...recipes.layer import Layer
from .. import compat
from ..animation import drivers
from ..groups import working_space
from ..groups.trees import add_node, lay_out, socket_of
from . import generated, objects, volume_grids

RADIUS = 4  # metres. It fills the frame of Blender's first camera
_PAST_THE_BALL = 1.08  # so that the flat faces of the bounds clear it
_LIGHT = "fractal_light"
_STAR_RADIUS = 0.8 * 36 / 1920  # over the lens, at one radius away: under a pixel at 1080p
_SHRINKING = 0.25  # a star's picture shrinks by this power of its distance
_LEAST_LIGHT = 1.2  # a star is opaque, so a faint one would be a dark speck on the gas


def add(material: Any, layer: Layer, context: Any) -> Any:
    """It becomes the active object."""
    pattern = layer.definition
    assert isinstance(pattern, Volumetric)
    obj = bpy.data.objects.new(material.name, _bounds(material, pattern.half_height))
    obj.location, obj.scale = context.scene.cursor.location, (RADIUS,) * 3
    stars = bpy.data.objects.new(f"{material.name} Stars", _points(material.name, layer, pattern.half_height))
    stars.parent = obj
    stars.visible_shadow = stars.visible_diffuse = obj.visible_shadow = False
    stars.modifiers.new("Stars", "NODES").node_group = _star_nodes()
    context.collection.objects.link(stars)
    objects.add_as_active(obj, context)
    volume_grids.take_over(context.scene)
    return obj


def _bounds(material: Any, half_height: float) -> Any:
    mesh, ball = bpy.data.meshes.new(material.name), bmesh.new()
    bmesh.ops.create_icosphere(
        ball, subdivisions=2, radius=_PAST_THE_BALL, matrix=Matrix.Diagonal((1, 1, half_height, 1))
    )
    ball.to_mesh(mesh)
    ball.free()
    mesh.materials.append(material)
    return mesh


def _points(name: str, layer: Layer, half_height: float) -> Any:
    places, luck = star_cloud(half_height, layer.parameters["seed"])
    color = star_color(Vector.input("luck"), Vector.of((1, 7500, 0.9)), Complex.of(0))
    light = Program.of({"color": color}, ["luck"]).evaluate({"luck": luck.T})["color"].T * _LEAST_LIGHT
    mesh: Any = bpy.data.meshes.new(f"{name} Stars")
    mesh.from_pydata(places.tolist(), [], [])
    mesh.attributes.new(_LIGHT, "FLOAT_VECTOR", "POINT").data.foreach_set(
        "vector", np.ravel(working_space.from_rec709(light))
    )
    return mesh


def _star_material() -> Any:
    material = bpy.data.materials.new("Stars")
    tree = compat.node_tree(material)
    tree.nodes.clear()
    light = add_node(tree, "ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=_LIGHT)
    tree.links.new(add_node(tree, "ShaderNodeEmission", light), tree.nodes.new("ShaderNodeOutputMaterial").inputs[0])
    lay_out(tree)
    if cycles := getattr(material, "cycles", None):
        cycles.emission_sampling = "NONE"
    return material


def _star_nodes() -> Any:
    """Each point gets a ball that stays about a pixel wide, however near the camera is and whatever its lens."""
    tree, given, output = generated.new_group("Fractal Stars")
    tree.interface.new_socket("Size", socket_type="NodeSocketFloat").default_value = 1
    points, size, *_ = given.outputs

    def math(operation: str, *sources: Any) -> Any:
        return add_node(tree, "ShaderNodeMath", *sources, operation=operation)

    def length(operation: str, *sources: Any) -> Any:
        return add_node(tree, "ShaderNodeVectorMath", *sources, operation=operation).node.outputs[1]

    lens = add_node(tree, "ShaderNodeValue", label="Lens")
    drivers.drive_lens(lens)
    camera = add_node(
        tree, "GeometryNodeObjectInfo", add_node(tree, "GeometryNodeInputActiveCamera"), transform_space="RELATIVE"
    )
    eye = socket_of(camera.node.outputs, "Location")
    distance = length("DISTANCE", add_node(tree, "GeometryNodeInputPosition"), eye)
    light = length("LENGTH", add_node(tree, "GeometryNodeInputNamedAttribute", _LIGHT, data_type="FLOAT_VECTOR"))
    angle = math("DIVIDE", math("MULTIPLY", size, _STAR_RADIUS), lens)
    radius = math("MULTIPLY", math("POWER", math("MULTIPLY", light, 0.5), 0.3), math("POWER", distance, 1 - _SHRINKING))
    ball = add_node(
        tree, "GeometryNodeSetMaterial", add_node(tree, "GeometryNodeMeshIcoSphere"), None, _star_material()
    )
    stars = add_node(
        tree, "GeometryNodeInstanceOnPoints", points, None, ball, None, None, None, math("MULTIPLY", radius, angle)
    )
    tree.links.new(stars, output.inputs[0])
    lay_out(tree)
    return tree
