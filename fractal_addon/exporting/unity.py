"""The functions that Unity Shader Graph's Custom Function node calls. It adds _float or _half to the node's name."""

from collections.abc import Mapping

from ..backends.source.dialects import HLSL
from ..backends.source.emitter import fresh, indented
from .shader import Setting, Shader


def usage(shader: Shader) -> list[str]:
    """Returns the header lines that explain how to use the file in Shader Graph."""
    name, port = shader.slug, shader.coordinate.port
    return [
        f"Unity: a Custom Function node of type File named {name}, with inputs {port} and Time and output Color.",
        f"To wire a setting, pass {port} through one more node before it, named {name}_with_SETTING,",
        f"with inputs {port} and Value and the output Out. Or use {name}_with_all, which has a port for each.",
    ]


def nodes(shader: Shader, names: Mapping[str, str]) -> str:
    """Returns the node functions: one that draws the picture, one that also takes every setting, and the setters.

    `names` maps each setting to its variable. Inputs are floats at either precision, since halves are too coarse.
    """
    name, (_, size, place, _) = shader.slug, shader.coordinate
    first, taken = f"float{size} {place}", {place, "Time", "Color"}
    # Unity has Y up, and is left-handed.
    draw, ports, assignments, setters = f"Color = {name}({place if size == 2 else f'{place}.xzy'}, Time);", [], [], []
    for setting in shader.settings:
        variable, port = names[setting.node.attr], fresh(setting.port, taken)
        ports.append(_port(setting, port))
        assignments.append(_assignment(setting, variable, port))
        # The setter passes the coordinate through, which makes Shader Graph call it before the picture's node.
        lines = [_assignment(setting, variable, "Value"), f"Out = {place};"]
        setters.append(
            _node(f"{name}_with_{setting.node.attr}", [first, _port(setting, "Value")], f"{size} Out", lines)
        )
    return "".join(
        [
            _node(name, [first, "float Time"], "4 Color", [draw]),
            _node(f"{name}_with_all", [first, "float Time", *ports], "4 Color", [*assignments, draw]),
            *setters,
        ]
    )


def _port(setting: Setting, name: str) -> str:
    """Declares the argument for a setting. An int becomes a float, since Shader Graph has no integer ports."""
    return f"{'float' if setting.type == 'int' else HLSL.spell(setting.type)} {name}"


def _assignment(setting: Setting, variable: str, port: str) -> str:
    return f"{variable} = {f'int(round({port}))' if setting.type == 'int' else port};"


def _node(name: str, inputs: list[str], output: str, lines: list[str]) -> str:
    """Returns the _float and _half versions of one node function.

    `output` is what follows the precision in the output's declaration, such as "4 Color".
    """
    separator = ",\n    " if len(inputs) > 2 else ", "
    return "".join(
        f"void {name}_{precision}({separator.join([*inputs, f'out {precision}{output}'])}) {{\n"
        f"{indented(lines)}\n}}\n\n"
        for precision in ("float", "half")
    )
