"""Turns a solid shape into a mesh, by marching cubes."""
