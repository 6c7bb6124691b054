"""Every difference between the versions of Blender that we run on."""

import bpy

HAS_ZONES = bpy.app.version >= (5, 0)  # repeat zones in shader trees


def node_tree(material: bpy.types.Material) -> bpy.types.NodeTree:
    """The tree of a new material."""
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    assert material.node_tree is not None
    return material.node_tree
