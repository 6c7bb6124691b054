"""Embeds a table of colours or of numbers in shader source."""

import math

import numpy as np

from ...graph.floats import Floats
from ...graph.tables import TABLE_SIZE, Table
from .dialects import IF_NEW_GLSL, Dialect
from .idioms import literal

_MOST_IN_AN_ARRAY = 1024  # NVIDIA's compiler refuses an array of about 2,000 vectors.
_MOST_BRANCHES = 512  # GLSL 1 has no constant arrays, so a short list is written as branches there.
ARRAY_ENDINGS = tuple(f"_items_{number}" for number in range(4))  # A list is split into four arrays at most.


def as_array(name: str, table: Table, dialect: Dialect) -> str:
    """Returns a function that looks a colour up in an array of the fewest evenly spaced colours that give the table."""
    entries = np.arange(TABLE_SIZE)
    for spans in (2**power for power in range(9)):
        stride = (TABLE_SIZE - 1) // spans
        colors = table.table[:, ::stride]
        blended = [np.interp(entries, entries[::stride], channel) for channel in colors]
        if np.allclose(colors[:, entries // stride] if table.stepped else blended, table.table, atol=1e-6):
            break
    items = [literal(tuple(color)) for color in colors.T.round(6)]
    if dialect.may_be_old:
        lines = "\n".join(f"    {line}" for line in _branches(items, 0, spans, table.stepped))
        return f"\nvec3 {name}(float position) {{\n    float place = position * {spans}.0;\n{lines}\n}}"
    pick = "colors[index]" if table.stepped else "mix(colors[index], colors[index + 1], place - float(index))"
    return f"""
vec3 {name}(float position) {{
    {dialect.constant_array("vec3", "colors", items, per_line=2)}
    float place = position * {spans}.0;
    int index = int(clamp(place, 0.0, {spans - 1}.0));
    return {pick};
}}"""


def _branches(colors: list[str], first: int, last: int, is_stepped: bool) -> list[str]:
    """Returns statements that find the item at `place`, among those from `first` to `last`, by halving the range."""
    if last == first + 1:
        return [
            f"return {colors[first] if is_stepped else f'mix({colors[first]}, {colors[last]}, place - {first}.0)'};"
        ]
    middle = (first + last) // 2
    lower = (f"  {line}" for line in _branches(colors, first, middle, is_stepped))
    return [f"if (place < {middle}.0) {{", *lower, "}", *_branches(colors, middle, last, is_stepped)]


def constant_list(name: str, kind: str, items: list[str], dialect: Dialect) -> tuple[str, str, str]:
    """Returns three pieces of source for a function that reads a long list of ints or floats at its local `index`.

    `name` is the function's. The pieces are what goes before it, what goes in it, and the expression for the item.
    """
    if not dialect.has_pairs:  # OSL has no global variables.
        return "", dialect.constant_array(kind, "items", items, per_line=8), "items[index]"
    # The array is global, or Mesa takes minutes to copy it into each call.
    four = "ivec4" if kind == "int" else "vec4"
    count = math.ceil(len(items) / 4 / _MOST_IN_AN_ARRAY)
    size = math.ceil(len(items) / 4 / count)
    refusal = f"{IF_NEW_GLSL}\n#else\n#error This picture holds a table, which needs GLSL 3\n#endif\n"
    outside, read = refusal * dialect.may_be_old, ""
    for number, rows in enumerate(np.resize(items, (count, size, 4))):
        array = dialect.constant_array(
            four, name + ARRAY_ENDINGS[number], [f"{four}({', '.join(row)})" for row in rows]
        )
        outside += array.replace("\n    ", "\n") + "\n\n"
        own = f"{name}{ARRAY_ENDINGS[number]}[(index >> 2) % {size}]"
        read = f"index >= {number * size * 4} ? {own}\n        : {read}" if read else own
    return outside, f"{four} four = {read};", "four[index & 3]"


def as_list(name: str, table: Floats, dialect: Dialect) -> str:
    """Returns a function that gives the table's number at an index."""
    items = [np.format_float_positional(number, trim="0") for number in table.numbers]
    if dialect.may_be_old and len(items) <= _MOST_BRANCHES:
        lines = "\n".join(f"    {line}" for line in _branches(items, 0, len(items), is_stepped=True))
        return f"\nfloat {name}(float place) {{\n{lines}\n}}"
    outside, inside, item = constant_list(name, "float", items, dialect)
    return f"""
{outside}float {name}(float place) {{
    int index = int(clamp(place, 0.0, {len(items) - 1}.0));
    {inside}
    return {item};
}}"""
