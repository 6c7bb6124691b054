"""File formats: recipes, images, meshes, sounds, video tags, and other programs' fractals and palettes."""
