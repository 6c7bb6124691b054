"""Turns materials into what other programs can read: textures, vertex colours, displaced meshes and shaders."""
