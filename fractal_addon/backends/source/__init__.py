"""The back end for C-like shading languages. One emitter writes GLSL, and a table respells it."""
