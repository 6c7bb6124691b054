"""Puts every op case in one shader function, which gives white for a row that is right."""

from op_cases import CASES, triple

from fractal_addon.backends.source.emitter import Module
from fractal_addon.backends.source.idioms import literal
from fractal_addon.graph import Type

ROWS = [(name, row) for name, case in CASES.items() for row in case.rows]
_AS_VECTOR = {Type.REAL: "vec3(1.0, 1.0, 1.0) * {}", Type.COMPLEX: "padded({})", Type.VECTOR: "{}"}


def source(dialect):
    """Defines `float verdict(int row, float one)`. `one` must not be a constant, or the compiler would do the sums."""
    module, tests = Module(dialect), []
    for index, (name, (*arguments, expected)) in enumerate(ROWS):
        function = CASES[name].function
        given = ", ".join(
            f"{literal(value if isinstance(value, complex | tuple) else float(value))} * one" for value in arguments
        )
        result = _AS_VECTOR[function.outputs[0].type].format(f"{module.function(function)}({given})")
        tests.append(f"    if (row == {index}) {{ got = {result}; wanted = {literal(triple(expected))}; }}\n")
    return dialect.spell(f"""{module.source}
vec3 padded(vec2 z) {{
    return vec3(z.x, z.y, 0.0);
}}

float verdict(int row, float one) {{
    vec3 got = vec3(9.0, 9.0, 9.0);
    vec3 wanted = vec3(0.0, 0.0, 0.0);
{"".join(tests)}
    vec3 miss = abs(got - wanted) / max(abs(wanted), vec3(1.0, 1.0, 1.0));
    return miss.x + miss.y + miss.z < 6e-5 ? 1.0 : 0.0;
}}
""")


def wrong_rows(verdicts):
    return [row for row, verdict in zip(ROWS, verdicts, strict=True) if not verdict > 0.5]
