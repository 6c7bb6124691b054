"""Bakes textures on a mesh's own UVs."""
