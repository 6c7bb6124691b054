"""The stages between a pattern and a surface: mappings, tilings, transforms, layer blending and finishes."""
