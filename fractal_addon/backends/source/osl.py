"""Writes a graph as an OSL shader."""

from collections.abc import Mapping

from ...graph import Type, Value, function_of
from .dialects import OSL
from .emitter import Block, Module, fresh, indented
from .idioms import TYPES


def shader_source(name: str, module: Module, parameters: list[str], lines: list[str]) -> str:
    """Returns a whole OSL file: the module's functions, and then a shader whose body is `lines`."""
    declared = ",\n".join(f"    {parameter}" for parameter in parameters)
    # Only in an inner block may a variable have the name of one of the renderer's functions, such as sheen.
    return OSL.spell(f"{module.source}shader {name}(\n{declared})\n{{ {{\n{indented(lines)}\n}} }}\n")


def script(name: str, results: Mapping[str, Value]) -> tuple[str, dict[str, str]]:
    """Returns the source for a Script node, and the name of the shader parameter for each input of the graph."""
    graph = function_of(results)
    module = Module(OSL, taken=["Vector", "Time"])
    names = {node.attr: fresh(f"in_{node.attr}", module.names) for node in graph.inputs}
    outputs = [fresh(f"out_{name}", module.names) for name in results]
    parameters = [
        f"{'float' if node.type is Type.BOOL else TYPES[node.type]} {names[node.attr]} = 0" for node in graph.inputs
    ]
    parameters += [f"output {TYPES[node.type]} {name} = 0" for node, name in zip(graph.outputs, outputs, strict=True)]
    block = Block(module, {node: names[node.attr] for node in graph.inputs}, graph.outputs)
    lines = [*block.lines, *(f"{name} = {text};" for name, text in zip(outputs, block.results, strict=True))]
    return shader_source(name, module, parameters, lines), names
