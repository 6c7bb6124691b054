"""Colour spaces, palettes, and the small images that recipes hold."""
