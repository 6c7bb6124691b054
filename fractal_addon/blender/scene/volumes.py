"""Makes the object for a volume. Its mesh holds the bounds of the gas, and a loose vertex for each star."""

import functools
from typing import Any

import bmesh
import bpy
from mathutils import Matrix

from ...backends.arrays import Program
from ...graph import Complex, Vector
from ...patterns.sky.star_clouds import star_cloud
from ...patterns.sky.star_grids import star_color
from ...patterns.sky.volumes import Volumetric
from ...recipes.layer import LayerRecipe
from .. import compat
from ..bpy_types import Context, Material, Object, Socket, Tree
from ..data import drivers
from ..nodes import working_space
from ..nodes.trees import add_node, lay_out, socket_of
from . import generated, objects, volume_grids

RADIUS = 4  # metres. It fills the frame of Blender's default camera
_BOUNDS_RADIUS = 1.08  # so that the flat faces of the icosphere stay outside the unit ball of gas
# The stars' vertices lie this many times nearer to the middle than the stars do. The mesh is then no larger than the
# gas when the modifier is off, which matters because EEVEE spreads its steps over the mesh's depth.
_PACKING = 32
LIGHT = "fractal_light"  # an attribute of the stars' vertices
# Divided by the focal length, this is the angle of 0.8 pixels at 1080p. A star has that radius from one RADIUS away.
_STAR_RADIUS = 0.8 * 36 / 1920
_SHRINKING = 0.25  # a star's size on screen shrinks by this power of its distance
_MIN_LIGHT = 1.2  # a star is opaque, so a faint one would be a dark speck on the gas


def add(material: Material, layer: LayerRecipe, context: Context) -> Object:
    """Adds a volume at the 3D cursor, and makes it the active object."""
    pattern = layer.definition
    assert isinstance(pattern, Volumetric)
    obj = bpy.data.objects.new(material.name, _bounds_with_stars(material, layer, pattern.half_height))
    obj.location, obj.scale, obj.visible_shadow = context.scene.cursor.location, (RADIUS,) * 3, False
    if pattern.has_a_front and (camera := context.scene.camera):
        obj.rotation_euler = (obj.location - camera.matrix_world.translation).to_track_quat("Y", "Z").to_euler()
    obj.modifiers.new("Stars", "NODES").node_group = _star_nodes()
    objects.add_as_active(obj, context)
    volume_grids.start_managing(context.scene)
    return obj


def _bounds_with_stars(material: bpy.types.Material, layer: LayerRecipe, half_height: float) -> bpy.types.Mesh:
    places, random_values = star_cloud(half_height, layer.parameters["seed"])
    color = star_color(Vector.input("random_values"), Vector.of((1, 7500, 0.9)), Complex.of(0))
    program = Program.of({"color": color}, ["random_values"])
    light = program.evaluate({"random_values": random_values.T})["color"].T * _MIN_LIGHT
    mesh, parts = bpy.data.meshes.new(material.name), bmesh.new()
    light_layer = parts.verts.layers.float_vector.new(LIGHT)
    bmesh.ops.create_icosphere(
        parts, subdivisions=2, radius=_BOUNDS_RADIUS, matrix=Matrix.Diagonal((1, 1, half_height, 1))
    )
    for place, star_light in zip(places / _PACKING, working_space.from_rec709(light), strict=True):
        parts.verts.new(place)[light_layer] = star_light
    parts.to_mesh(mesh)
    parts.free()
    mesh.materials.append(material)
    return mesh


def _star_material() -> Material:
    material = bpy.data.materials.new("Stars")
    tree = compat.node_tree(material)
    tree.nodes.clear()
    light = add_node(tree, "ShaderNodeAttribute", attribute_type="INSTANCER", attribute_name=LIGHT)
    # A diffuse ray that hit a star by chance would leave a firefly.
    is_diffuse = socket_of(tree.nodes.new("ShaderNodeLightPath").outputs, "Is Diffuse Ray")
    strength = add_node(tree, "ShaderNodeMath", 1, is_diffuse, operation="SUBTRACT")
    emission = add_node(tree, "ShaderNodeEmission", light, strength)
    tree.links.new(emission, tree.nodes.new("ShaderNodeOutputMaterial").inputs[0])
    lay_out(tree)
    if cycles := getattr(material, "cycles", None):
        cycles.emission_sampling = "NONE"
    return material


def _star_nodes() -> Tree:
    """Builds the node group that draws each star as a ball about a pixel wide, at any distance and with any lens.

    Sizes are computed in world space, so the balls are round at any scale, and Apply Scale does not change them.
    """
    tree, group_input, output = generated.new_group("Fractal Stars")
    tree.interface.new_socket("Size", socket_type="NodeSocketFloat").default_value = 1  # type: ignore[arg-type]
    mesh, size, *_ = group_input.outputs
    node = functools.partial(add_node, tree)

    def math(operation: str, *sources: Any) -> Socket:
        return node("ShaderNodeMath", *sources, operation=operation)

    def length(operation: str, *sources: Any) -> Socket:
        return node("ShaderNodeVectorMath", *sources, operation=operation).node.outputs[1]

    def other_output(first_output: Socket, name: str) -> Socket:
        return socket_of(first_output.node.outputs, name)

    light = length("LENGTH", node("GeometryNodeInputNamedAttribute", LIGHT, data_type="FLOAT_VECTOR"))
    points = node("GeometryNodeSeparateGeometry", mesh, math("GREATER_THAN", light, 0))
    bounds = other_output(points, "Inverted")

    to_world = other_output(node("GeometryNodeObjectInfo", node("GeometryNodeSelfObject")), "Transform")
    vertex = node("FunctionNodeTransformPoint", node("GeometryNodeInputPosition"), to_world)
    middle = node("GeometryNodeAttributeStatistic", bounds, None, vertex, data_type="FLOAT_VECTOR")
    reach = other_output(
        node("GeometryNodeAttributeStatistic", bounds, None, length("DISTANCE", vertex, middle)), "Max"
    )
    offset = node("ShaderNodeVectorMath", vertex, middle, operation="SUBTRACT")
    place = node("ShaderNodeVectorMath", offset, (_PACKING,) * 3, middle, operation="MULTIPLY_ADD")
    eye = other_output(node("GeometryNodeObjectInfo", node("GeometryNodeInputActiveCamera")), "Location")
    distance = length("DISTANCE", place, eye)
    shrinking = math("POWER", math("DIVIDE", math("DIVIDE", reach, _BOUNDS_RADIUS), distance), _SHRINKING)

    lens = node("ShaderNodeValue", label="Lens")
    drivers.drive_lens(lens)
    angle = math("MULTIPLY", math("DIVIDE", math("MULTIPLY", size, _STAR_RADIUS), lens), shrinking)
    radius = math("MULTIPLY", math("POWER", math("MULTIPLY", light, 0.5), 0.3), math("MULTIPLY", angle, distance))
    in_world = node("FunctionNodeCombineTransform", place, None, radius)
    in_object = node("FunctionNodeMatrixMultiply", node("FunctionNodeInvertMatrix", to_world), in_world)

    ball = node("GeometryNodeSetMaterial", node("GeometryNodeMeshIcoSphere"), None, _star_material())
    balls = node("GeometryNodeInstanceOnPoints", points, None, ball)
    whole = node("GeometryNodeJoinGeometry", node("GeometryNodeSetInstanceTransform", balls, None, in_object))
    tree.links.new(bounds, whole.node.inputs[0])
    tree.links.new(whole, output.inputs[0])
    lay_out(tree)
    return tree
