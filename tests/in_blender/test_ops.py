"""The op cases as shader nodes. Each row is one pixel, and takes its arguments from face attributes."""

import bpy
import numpy as np
import stage
from addon import compat, group_for
from op_cases import CASES, triple

from fractal_addon.backends.nodes.op_nodes import Loops, function_plan
from fractal_addon.graph import Type

SIDE = 128
TOLERANCE = 2e-5


def _material(case):
    """Shows 1 + error / allowance, as EEVEE's half floats could not show the result itself finely enough."""
    material = bpy.data.materials.new("case")
    tree = compat.node_tree(material)

    def attribute(name):
        node = tree.nodes.new("ShaderNodeAttribute")
        node.attribute_name = name
        return node.outputs["Vector"]

    def calculate(operation, *sources):
        node = tree.nodes.new("ShaderNodeVectorMath")
        node.operation, node.inputs[2].default_value = operation, (1, 1, 1)
        for source, socket in zip(sources, node.inputs, strict=False):
            tree.links.new(source, socket)
        return node.outputs[0]

    group = tree.nodes.new("ShaderNodeGroup")
    group.node_tree = group_for(function_plan(case.function, Loops(30, unrolled=not compat.HAS_ZONES)))
    for node, socket in zip(case.function.inputs, group.inputs, strict=True):
        source = attribute(node.attr)
        if node.type is Type.REAL:  # An implicit conversion would average the parts, and round.
            parts = tree.nodes.new("ShaderNodeSeparateXYZ")
            tree.links.new(source, parts.inputs[0])
            source = parts.outputs[0]
        tree.links.new(source, socket)
    error = calculate("MULTIPLY_ADD", calculate("SUBTRACT", group.outputs[0], attribute("expected")), attribute("gain"))
    emission = tree.nodes.new("ShaderNodeEmission")
    tree.links.new(error, emission.inputs[0])
    tree.links.new(emission.outputs[0], tree.get_output_node("ALL").inputs[0])
    return material


def test_every_case(engine):
    bpy.data.objects.remove(bpy.context.object)
    pixel = 2 / SIDE
    for line, case in enumerate(CASES.values()):
        corners = [
            (-1 + (column + dx) * pixel, 1 - (line + dy) * pixel, 0)
            for column in range(len(case.rows))
            for dx, dy in ((0, 1), (1, 1), (1, 0), (0, 0))
        ]
        mesh = bpy.data.meshes.new("case")
        mesh.from_pydata(corners, [], np.arange(len(corners)).reshape(-1, 4).tolist())
        *arguments, expected = (np.array([triple(v) for v in column]) for column in zip(*case.rows, strict=True))
        gain = 0.5 / (TOLERANCE * np.maximum(abs(expected), 1))
        for name, values in {**dict(zip("abc", arguments, strict=False)), "expected": expected, "gain": gain}.items():
            mesh.attributes.new(name, "FLOAT_VECTOR", "FACE").data.foreach_set("vector", values.ravel())
        mesh.materials.append(_material(case))
        bpy.context.scene.collection.objects.link(bpy.data.objects.new("case", mesh))

    picture = stage.render(engine, (SIDE, SIDE))
    wrong = [
        (name, row, picture[line, column, :3].tolist())
        for line, (name, case) in enumerate(CASES.items())
        for column, row in enumerate(case.rows)
        if not (abs(picture[line, column, :3] - 1) < 0.5).all()
    ]
    assert not wrong, "\n".join(map(str, wrong))
