"""Textures on a mesh's own UVs."""
