"""Bakes materials to textures that other programs can read."""
