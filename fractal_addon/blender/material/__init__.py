"""A Fractal material or world, and its nodes."""
