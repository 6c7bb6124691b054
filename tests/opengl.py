"""Draws GLSL with moderngl. It imports nothing else but numpy, so that tools/check_gpu.py runs anywhere."""

import functools
import re
import sys

import moderngl
import numpy as np

PREAMBLES = {"330": "#version 330\n", "300 es": "#version 300 es\nprecision highp float;\nprecision highp int;\n"}


@functools.cache
def context():
    gl = moderngl.create_context(standalone=True, **({"backend": "egl"} if sys.platform == "linux" else {}))
    gl.gc_mode = "auto"  # so that a texture is freed with its last reference
    return gl


def drawing(fragment, size, version="330", reads=True):
    """Returns a function that draws, given the uniforms, and returns the pixels if it `reads` them."""
    gl = context()
    vertex = (
        PREAMBLES[version]
        + "void main() { gl_Position = vec4(ivec2(gl_VertexID & 1, gl_VertexID >> 1) * 4 - 1, 0, 1); }"
    )
    program = gl.program(vertex_shader=vertex, fragment_shader=fragment)
    target = gl.framebuffer(gl.texture(size, 4, dtype="f4"))
    triangle = gl.vertex_array(program, [])

    def draw(**uniforms):
        for name in uniforms.keys() & set(program):
            program[name].value = uniforms[name]
        target.use()
        triangle.render(vertices=3)
        if not reads:
            return gl.finish()
        return np.frombuffer(target.read(components=4, dtype="f4"), np.float32).reshape(size[1], size[0], 4)[::-1]

    return draw


def entry(source):
    return re.search(r"4 (\w+)\(\w+2 uv, float time\)", source)[1]


def whole_glsl(source, size, version="330"):
    main = f"void main() {{ pixel = {entry(source)}(gl_FragCoord.xy / vec2{size}, seconds); }}"
    return f"{PREAMBLES[version]}{source}uniform float seconds;\nout vec4 pixel;\n{main}\n"
