"""Embeds a colour table in shader source."""

import numpy as np

from ...graph.tables import TABLE_SIZE, Table
from .dialects import Dialect
from .idioms import literal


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
    pick = "colors[index]" if table.stepped else "mix(colors[index], colors[index + 1], place - float(index))"
    return f"""
vec3 {name}(float position) {{
    {dialect.constant_array("vec3", "colors", items, per_line=2)}
    float place = position * {spans}.0;
    int index = int(clamp(place, 0.0, {spans - 1}.0));
    return {pick};
}}"""
