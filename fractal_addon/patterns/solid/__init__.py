"""The 3D patterns: fractals that define a shape, and textures that fill any shape."""
