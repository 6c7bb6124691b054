"""Patterns of a place in space: fractals that have a shape, and textures that fill one."""
