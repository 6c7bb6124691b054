"""The back end for C-like shading languages. One emitter writes GLSL, and each dialect's table translates that."""
