"""Makes seven everyday objects under soft lamps. The samples and tools/gallery.py build on it."""

import math

import bpy

VASE = [(0, 0), (0.36, 0), (0.4, 0.05), (0.56, 0.4), (0.74, 0.95), (0.7, 1.35), (0.42, 1.7), (0.27, 1.92), (0.3, 2.12)]
VASE += [(0.42, 2.26), (0.38, 2.28), (0.24, 2.1), (0.2, 1.9), (0, 1.85)]


def _placed(name, data):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    select(obj)
    return obj


def select(obj):
    bpy.context.view_layer.update()
    for other in bpy.context.scene.objects:
        other.select_set(other == obj)
    bpy.context.view_layer.objects.active = obj


def cube():
    bpy.ops.mesh.primitive_cube_add()
    return bpy.context.object


def sphere():
    bpy.ops.mesh.primitive_uv_sphere_add(segments=64, ring_count=32)
    bpy.ops.object.shade_smooth()
    return bpy.context.object


def torus():
    bpy.ops.mesh.primitive_torus_add(minor_radius=0.35)
    bpy.ops.object.shade_smooth()
    return bpy.context.object


def suzanne():
    bpy.ops.mesh.primitive_monkey_add()
    bpy.ops.object.shade_smooth()
    bpy.context.object.modifiers.new("Smooth", "SUBSURF").levels = 2
    return bpy.context.object


def vase():
    """It has no UVs."""
    turns, rings = 32, len(VASE)
    angles = [turn * math.tau / turns for turn in range(turns)]
    points = [(radius * math.cos(angle), radius * math.sin(angle), z) for radius, z in VASE[1:-1] for angle in angles]
    faces = [
        [
            ring * turns + turn,
            ring * turns + (turn + 1) % turns,
            (ring + 1) * turns + (turn + 1) % turns,
            (ring + 1) * turns + turn,
        ]
        for ring in range(rings - 3)
        for turn in range(turns)
    ]
    mesh = bpy.data.meshes.new("Vase")
    mesh.from_pydata(points, [], [*faces, range(turns)[::-1], range(len(points) - turns, len(points))])
    mesh.shade_smooth()
    obj = _placed("Vase", mesh)
    obj.modifiers.new("Smooth", "SUBSURF").levels = 2
    return obj


def text():
    bpy.ops.object.text_add(rotation=(math.pi / 2, 0, 0.4))
    letters = bpy.context.object.data
    letters.body, letters.align_x, letters.align_y = "Fg", "CENTER", "CENTER"
    letters.size, letters.extrude, letters.offset, letters.bevel_depth = 2.4, 0.2, 0.05, 0.03
    return bpy.context.object


def curve():
    bpy.ops.curve.primitive_bezier_curve_add(rotation=(math.pi / 2, -0.6, 0.5))
    path = bpy.context.object.data
    path.bevel_depth, path.bevel_resolution, path.resolution_u, path.use_fill_caps = 0.3, 8, 24, True
    first, last = path.splines[0].bezier_points
    first.handle_right, last.handle_left = (0, 1.5, 0), (0, -1.5, 0)
    return bpy.context.object


OBJECTS = (cube, sphere, torus, suzanne, vase, text, curve)


def light(scene, brightness=1):
    """Makes a grey room that is lighter overhead, with three softboxes for a glaze or a metal to reflect."""
    world = scene.world = bpy.data.worlds.new("Room")
    if not world.node_tree:
        world.use_nodes = True
    nodes, links = world.node_tree.nodes, world.node_tree.links
    place, height, ramp = (nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "VectorMath", "ValToRGB"))
    height.operation, height.inputs[1].default_value = "DOT_PRODUCT", (0.05, -0.5, 0.6)
    for element, shade in zip(ramp.color_ramp.elements, (0.1, 1.3), strict=True):
        element.color = (*[shade * brightness] * 3, 1)
    links.new(place.outputs["Generated"], height.inputs[0])
    links.new(height.outputs["Value"], ramp.inputs[0])
    links.new(ramp.outputs[0], world.node_tree.get_output_node("ALL").inputs[0].links[0].from_node.inputs[0])
    for turn, angle, strength, color in (
        ((0.85, 0, -0.3), 0.45, 2.6, (1, 0.95, 0.88)),
        ((1.35, 0, 2.0), 0.6, 1.0, (0.85, 0.92, 1)),
        ((-1.0, 0, 0.2), 0.4, 1.2, (1, 1, 1)),
    ):
        lamp = bpy.data.lights.new("Softbox", "SUN")
        lamp.angle, lamp.energy, lamp.color = angle, strength * brightness, color
        _placed("Softbox", lamp).rotation_euler = turn


def glaze(color=(0.004, 0.03, 0.11)):
    """Returns a material such as a client brings: a deep blue, mottled glaze."""
    material = bpy.data.materials.new("Glaze")
    if not material.node_tree:
        material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")
    clouds, ramp = nodes.new("ShaderNodeTexNoise"), nodes.new("ShaderNodeValToRGB")
    clouds.location, ramp.location = (-520, 300), (-320, 300)
    for element, shade in zip(ramp.color_ramp.elements, (0.3, 1.7), strict=True):
        element.color = (*(part * shade for part in color), 1)
    links.new(clouds.outputs[0], ramp.inputs[0])
    links.new(ramp.outputs[0], shader.inputs["Base Color"])
    shader.inputs["Roughness"].default_value, shader.inputs["Coat Weight"].default_value = 0.12, 1
    return material
