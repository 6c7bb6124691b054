"""Objects, materials and node trees as a user would make them."""

import bpy
import numpy as np
from addon import compat

RED, GREEN = (1, 0, 0), (0, 1, 0)


def paint(name, color):
    material = bpy.data.materials.new(name)
    tree = compat.node_tree(material)
    glow = tree.nodes.new("ShaderNodeEmission")
    glow.inputs[0].default_value = (*color, 1)
    tree.links.new(glow.outputs[0], tree.get_output_node("ALL").inputs[0])
    return material


def is_all(picture, color):
    return np.allclose(picture[..., :3], color, atol=0.01)


def grid(columns=2, rows=1):
    """Makes a grid in place of the card."""
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=columns, y_subdivisions=rows, size=2)
    return bpy.context.object


def halves():
    """Makes a card that is red on the left and green on the right."""
    card = grid()
    for name, color in (("red", RED), ("green", GREEN)):
        card.data.materials.append(paint(name, color))
    card.data.polygons[1].material_index = 1
    return card


def twin_of(obj, x=10, selected=False):
    twin = obj.copy()
    bpy.context.scene.collection.objects.link(twin)
    twin.location.x = x
    twin.select_set(selected)
    return twin


def face_materials(obj):
    obj.update_from_editmode()
    return [obj.material_slots[face.material_index].name for face in obj.data.polygons]


def reopen(folder, times=1):
    for _ in range(times):
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scene.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(folder / "scene.blend"))


def geometry_nodes(obj):
    """Adds a modifier, and returns a function that adds a node to it and gives that node's first geometry."""
    tree = bpy.data.node_groups.new("own", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    obj.modifiers.new("own", "NODES").node_group = tree

    def node(kind, *geometry, **values):
        added = tree.nodes.new(kind if kind.startswith("Node") else f"GeometryNode{kind}")
        for source in geometry:
            tree.links.new(source, added.inputs[0])
        for name, value in values.items():
            added.inputs[name.replace("_", " ")].default_value = value
        return next((socket for socket in added.outputs if socket.type == "GEOMETRY"), None)

    return node


def linked_from_library(folder, kind="objects"):
    """Saves the scene as a library, and links the card or its mesh in place of the card."""
    path, card = str(folder / "library.blend"), bpy.context.object
    name = card.name if kind == "objects" else card.data.name
    bpy.ops.wm.save_as_mainfile(filepath=path, copy=True)
    bpy.data.objects.remove(card)
    with bpy.data.libraries.load(path, link=True) as (_, wanted):
        setattr(wanted, kind, [name])
    return getattr(wanted, kind)[0]


def place(obj):
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.objects.active = obj
    obj.select_set(True)
    return obj


def duplicate(node):
    """Copies a node as Shift+D does, custom properties included. That operator needs a window."""
    copy = node.id_data.nodes.new(node.bl_idname)
    for name in ("node_tree", "label", "image", "operation", "data_type"):
        if hasattr(node, name):
            setattr(copy, name, getattr(node, name))
    copy.name, copy.location = node.name, (node.location.x + 30, node.location.y - 30)
    for name, value in node.items():
        copy[name] = value
    for old, new in zip(node.inputs, copy.inputs, strict=True):
        if hasattr(old, "default_value"):
            new.default_value = old.default_value
    return copy


def node_of(tree, kind):
    """Returns the first node of a type. Names would not do, as Blender translates them."""
    return next(node for node in tree.nodes if node.type == kind)


def plain_world(color):
    world = bpy.context.scene.world = bpy.data.worlds.new("the user's")
    node_of(compat.node_tree(world), "BACKGROUND").inputs[0].default_value = (*color, 1)
    return world


def show_panorama(path):
    """Has the scene's world show an image file."""
    tree = bpy.context.scene.world.node_tree
    texture = tree.nodes.new("ShaderNodeTexEnvironment")
    texture.image = bpy.data.images.load(str(path))
    tree.links.new(texture.outputs[0], node_of(tree, "BACKGROUND").inputs[0])
