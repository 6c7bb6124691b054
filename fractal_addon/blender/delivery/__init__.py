"""Materials as textures that other programs can read."""
