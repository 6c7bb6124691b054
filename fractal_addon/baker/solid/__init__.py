"""Meshing a shape."""
