"""Short names for the Blender types that the add-on passes around.

Blender's stubs mark every pointer as optional, and declare most attributes of nodes and sockets on subclasses only.
So each name is a union with Any: mypy checks what the stubs do declare, and allows the rest. A plain Any
remains where the stubs are wrong, as for the kinds of socket.
"""

from typing import Any, TypeAlias

import bpy

Block: TypeAlias = bpy.types.ID | Any
Context: TypeAlias = bpy.types.Context | Any
Event: TypeAlias = bpy.types.Event | Any
FCurve: TypeAlias = bpy.types.FCurve | Any
Image: TypeAlias = bpy.types.Image | Any
Items: TypeAlias = "bpy.types.bpy_prop_collection[Any] | Any"  # such as a node's sockets or a mesh's vertices
Layout: TypeAlias = bpy.types.UILayout | Any
Material: TypeAlias = bpy.types.Material | Any
Mesh: TypeAlias = bpy.types.Mesh | Any
Modifier: TypeAlias = bpy.types.Modifier | Any
Node: TypeAlias = bpy.types.Node | Any
Object: TypeAlias = bpy.types.Object | Any
Scene: TypeAlias = bpy.types.Scene | Any
Socket: TypeAlias = bpy.types.NodeSocket | Any
Struct: TypeAlias = "bpy.types.bpy_struct[Any] | Any"
Tree: TypeAlias = bpy.types.NodeTree | Any

# What holds a shader tree: a material, a world, or one of the user's node groups.
Owner: TypeAlias = bpy.types.Material | bpy.types.World | bpy.types.NodeTree | Any
