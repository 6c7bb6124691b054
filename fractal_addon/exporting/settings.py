"""The declarations of a shader's settings, for the languages that several formats share."""

from collections.abc import Mapping

from ..backends.source.emitter import Module, fresh
from ..graph import Op, in_order
from ..parameters.kinds import Color, Pair, Toggle, Triple
from .shader import Source

OSL_TIME = 'float Time = 0 [[ string label = "Time" ]]'


def global_settings(
    shader: Source, module: Module, qualifier: str, given: Mapping[str, str]
) -> tuple[str, dict[str, str]]:
    """Returns global declarations for the settings that are not `given`, and the source name of every input."""
    settings = shader.settings_except(given)
    names = {setting.node.attr: fresh(module.prefix + setting.node.attr, module.names) for setting in settings}
    lines = [
        f"{qualifier}{each.type} {names[each.node.attr]} = {each.default};  // {each.parameter.help}\n"
        for each in settings
    ]
    return "".join(lines) + "\n", names | dict(given)


def osl_parameters(shader: Source, module: Module) -> tuple[dict[str, str], list[str], list[str]]:
    """Returns the source name of each setting, their declarations in OSL, and statements that must come first."""
    names, parameters, starts = {}, [], []
    split = {node.args[0] for node in in_order(shader.graph.outputs) if node.op is Op.PART}
    for setting in shader.settings:
        parameter = setting.parameter
        name = names[setting.node.attr] = fresh(setting.port, module.names)
        notes = [f'string label = "{setting.label}"', f'string help = "{parameter.help}"']
        kind, default = setting.type, setting.default
        if isinstance(parameter, Color):
            kind, default = "color", default.replace("vec3", "color")
            if setting.node in split:  # A color has no x, y or z.
                names[setting.node.attr] = fresh(setting.node.attr, module.names)
                starts.append(f"vec3 {names[setting.node.attr]} = {name};")
        elif isinstance(parameter, Toggle):
            notes.append('string widget = "checkBox"')
        elif not isinstance(parameter, Pair | Triple):
            notes += [f"{kind} {key} = {end}" for key, end in zip(("min", "max"), setting.slider, strict=True)]
        parameters.append(f"{kind} {name} = {default}\n        [[ {', '.join(notes)} ]]")
    return names, parameters, starts
