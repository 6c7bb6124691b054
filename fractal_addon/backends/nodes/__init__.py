"""The shader-node back end. It makes plans, as plain data, which the blender package builds."""
