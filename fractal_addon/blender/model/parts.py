"""Reads and writes a stack's mapping and finish as the parts of a recipe, by names such as "finish.strength"."""

from typing import Any

from ...recipes.parts import PARTS
from ...recipes.recipe import Recipe
from ..data import uniforms
from ..nodes import keys
from ..nodes.group_node import GroupNode
from .stack import Stack


def holders(stack: Stack) -> dict[str, GroupNode]:
    """Returns the node of each parameter that affects the picture, by full name. The first part to declare it wins."""
    found: dict[tuple[str, str], tuple[str, GroupNode]] = {}
    for part, group in stack.host.parts():
        for name in _saved_names(group) if group else ():
            if group and name in PARTS[part].declared():
                found.setdefault((group.node.name, name), (f"{part}.{name}", group))
    return dict(found.values())


def values(stack: Stack) -> dict[str, Any]:
    """Returns the parts' present values by full name, except where a linked input varies from point to point."""
    found = stack.host.part_defaults()
    for full_name, group in holders(stack).items():
        name = full_name.partition(".")[2]
        if name not in group.inputs:
            found[full_name] = group.options[name]
        elif uniforms.is_readable(group.socket(name)):
            found[full_name] = group.value(name)
    return found


def write(stack: Stack, recipe: Recipe, prefixes: tuple[str, ...] = tuple(PARTS)) -> list[tuple[GroupNode, str]]:
    """Writes the values and keyframes whose names start with one of `prefixes`. Returns the inputs that it keyed.

    Keyed, driven and linked inputs are left alone. A material's mapping and finish get only their keyframes here, as
    their values are set when their nodes are made.
    """
    keyed = []
    for full_name, group in holders(stack).items():
        part, _, name = full_name.partition(".")
        if full_name.startswith(prefixes) and name in group.inputs.keys() - group.taken_inputs:
            if part not in ("mapping", "finish") and name in getattr(recipe, part):
                group.set_values(**{name: getattr(recipe, part)[name]})
            if track := recipe.part_keys.get(full_name):
                keyed += [(group, each) for each in keys.write_animation(group, {name: track})]
    return keyed


def _saved_names(group: GroupNode) -> list[str]:
    """Lists the parameters that a panel shows. The others describe the object, and are measured again on import."""
    definition = group.definition
    shown = [name for name, each in definition.parameters.items() if each.section and definition.has_effect(name)]
    shown += ["fitted_to"] * ("aspect" in shown)  # Aspect is relative to this.
    return [name for name in shown if name in group.inputs or name in group.options]
