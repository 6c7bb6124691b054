"""Embeds a bitmap in shader source, so that the shader needs no texture file."""

import numpy as np

from ...graph.bitmaps import Bitmap
from .dialects import Dialect
from .tables import constant_list

MOST_TEXELS = 104 * 104  # A shader's constants share 4096 slots of four numbers, and palettes need some of them.
_LEAST_INT = 1 - 2**31  # the lowest int that can be written as a literal


def as_functions(name: str, bitmap: Bitmap, dialect: Dialect) -> str:
    """Returns the source of `name_color`, `name_alpha` and `name`, which gives a texel's four bytes as one int."""
    texels = [*map(str, np.frombuffer(bitmap.rgba, "<i4").clip(_LEAST_INT).tolist())]
    outside, inside, texel = constant_list(name, "int", texels, dialect)
    return f"""
{outside}int {name}(vec2 place) {{
    int index = int(place.y * {bitmap.height}.0) * {bitmap.width} + int(place.x * {bitmap.width}.0);
    {inside}
    return {texel};
}}

vec3 {name}_color(vec2 place) {{
    int bytes = {name}(place);
    return vec3(float(bytes & 255), float((bytes >> 8) & 255), float((bytes >> 16) & 255)) / 255.0;
}}

float {name}_alpha(vec2 place) {{
    return float(({name}(place) >> 24) & 255) / 255.0;
}}"""
