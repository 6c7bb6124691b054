"""Objects, their meshes and their material slots."""
