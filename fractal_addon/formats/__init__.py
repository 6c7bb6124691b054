"""Readers and writers of files: recipes, images, meshes, and other programs' palettes, locations and formulas."""
