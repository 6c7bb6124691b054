"""Writes the fragment shader with which a GPU bakes a job, and says which jobs no GPU should bake."""

import numpy as np

from ...backends.arrays import Array
from ...backends.source.cost import most_operations
from ...backends.source.dialects import GLSL, Dialect
from ...backends.source.idioms import literal
from ...exporting.shader import Shader
from ...exporting.targets import include
from ...graph import function_of
from ...graph.tables import TABLE_SIZE, Table
from ...patterns.base import FLOAT32_EPSILON
from ...patterns.escape.pattern import EscapeTime
from ...recipes.picture import Kind
from .job import Job

_MOST_STEPS, _MOST_OPERATIONS = 50_000, 20_000_000  # for one sample, which cannot be split between draws
_ULPS_PER_SAMPLE = 8
# Metal has no array constructors, so palettes are the rows of a texture.
_PALETTE = """
vec3 {name}(float position) {{
    float place = position * {spans}.0;
    int index = int(clamp(place, 0.0, {spans}.0 - 1.0));
    vec3 low = texelFetch(palette_table, ivec2(index, {row}), 0).rgb;
    vec3 high = texelFetch(palette_table, ivec2(index + 1, {row}), 0).rgb;
    return mix(low, high, {blend});
}}"""
_MAIN = """
void main() {{
    vec4 value = {entry}(draw.xy + floor(gl_FragCoord.xy) * {pixel}, draw.z);
    result = vec4(value.rgb * mix(1.0, value.a, draw.w), value.a);
}}"""


def operations_per_sample(job: Job) -> float:
    return max(most_operations(function_of(job.picture.outputs), job.inputs), 1)


def obstacle(job: Job, is_auto: bool) -> str | None:
    """Returns why no GPU can bake the job, or None. `is_auto` also rules out a formula that may overflow."""
    if job.is_deep or job.is_ranged or job.spacing_in_ulps(FLOAT32_EPSILON) < _ULPS_PER_SAMPLE * job.whole.side:
        return "too deep for float32"
    if job.picture.kind is Kind.COUNTS or job.picture.recipe.most_steps > _MOST_STEPS:
        return "too many iterations"
    if any(layer.parameters.get("trap_image") for layer in job.picture.recipe.layers):
        return "it has an image trap"
    if operations_per_sample(job) > _MOST_OPERATIONS:
        return "too much work for each pixel"
    patterns = [each.pattern for each in job.picture.layers]
    if is_auto and any(isinstance(each, EscapeTime) and each.formula.needs_clamps for each in patterns):
        return "the formula may outgrow float32"
    return None


def fragment_shader(job: Job) -> tuple[str, Array]:
    """Returns the job's GLSL, and the RGBA rows of the texture `palette_table`, which has one row for each palette.

    The shader's one uniform, `draw`, holds the first pixel's u and v, the time, and whether to multiply by alpha.
    """
    shader, rows = Shader(job.picture, job.inputs), []

    def add_palette(name: str, table: Table, _: Dialect) -> str:
        rows.append(np.vstack([table.table, np.ones(TABLE_SIZE)]).T)
        blend = "0.0" if table.stepped else "place - float(index)"
        return _PALETTE.format(name=name, spans=TABLE_SIZE - 1, row=len(rows) - 1, blend=blend)

    source, pixel = include(shader, GLSL, add_palette), literal(complex(job.u(1) - job.u(0), job.v(1) - job.v(0)))
    return source + _MAIN.format(entry=shader.slug, pixel=pixel), np.array(rows)
