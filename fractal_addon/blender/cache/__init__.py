"""Baked pictures and meshes: what a layer needs, whether its bake is current, and the work that renews it."""
