"""A look's mapping and finish as the parts of a recipe, in both directions."""

from typing import Any

import bpy

from ...recipes.parts import PARTS
from ...recipes.recipe import Recipe
from ...surface.finishes import Overlay, Shading
from ..animation import keys
from ..groups.group_node import GroupNode
from ..scene import fitting
from . import skies
from .look import Look

_STYLES_BY_THEMSELVES = {"paint": "lit", "glow": "emissive", "engrave": "relief"}


def holders(look: Look) -> dict[str, GroupNode]:
    """The node that holds each parameter that can change the picture, by a name such as "finish.strength"."""
    mapping, finish = look.mapping, look.shading
    if look.is_world:
        groups = [("world", mapping if look.is_mapped("vector") else None), ("world", finish), ("overlay", finish)]
    elif look.is_volume:
        groups = [("volume", finish)]
    else:
        is_overlay = finish and issubclass(finish.kind, Overlay)
        is_on_a_shape = any(each.pattern.twin for each in look.layers)
        groups = [("mapping", None if is_on_a_shape else mapping), ("overlay" if is_overlay else "finish", finish)]
    found = {
        f"{part}.{name}": group
        for part, group in groups
        if group
        for name in _saved_names(group)
        if name in PARTS[part].declared()
    }
    if look.is_world:  # an overlay's strength is the world's Look there
        found.pop("overlay.strength", None)
    return found


def _saved_names(group: GroupNode) -> list[str]:
    """What no panel shows describes the object, and is measured again. Aspect, though, is relative to `fitted_to`."""
    subject = group.subject
    shown = [name for name, each in subject.parameters.items() if each.section and subject.matters(name)]
    shown += ["fitted_to"] * ("aspect" in shown)
    return [name for name in shown if name in group.inputs or name in group.options]


def values(look: Look) -> dict[str, Any]:
    """Every value that the parts hold now, as changes to a recipe. A socket that a node feeds has none."""
    found: dict[str, Any] = {"world.spin": 0} if look.is_world and look.shading else {}
    for full_name, group in holders(look).items():
        name = full_name.partition(".")[2]
        if name not in group.inputs:
            found[full_name] = group.options[name]
        elif not group.socket(name).is_linked:
            found[full_name] = group.value(name)
    return found


def changes(look: Look, recipe: Recipe) -> dict[str, Any]:
    """The values that `recipe`, which holds the look's layers, needs besides, with no more of the finish than that.

    An overlay also gets the finish that is most like it, for when it is added as a whole material.
    """
    found = values(look)
    if not (look.shading and look.has_a_surface):
        return found
    finish = {name.partition(".")[2]: value for name, value in found.items() if not name.startswith("mapping.")}
    finish["style"] = _STYLES_BY_THEMSELVES.get(look.style, look.style)
    usual = Shading().default_values | recipe.finish_values
    if any(each.pattern.twin for each in look.layers):  # Add Solid has another style of its own
        usual["style"] = None
    unusual = {f"finish.{name}": value for name, value in finish.items() if usual.get(name, value) != value}
    return {name: value for name, value in found.items() if not name.startswith("finish.")} | unusual


def would_be_fitted_alike(look: Look, recipe: Recipe) -> bool:
    """Whether `recipe`, which has no mapping, would get the look's own if it were added to the same objects again."""
    mapping, objects = look.mapping, fitting.users_of(look.owner, bpy.context)
    assert mapping is not None
    fitted = mapping.subject.default_values | fitting.mapping_for(recipe, objects, bpy.context)
    held = {name.partition(".")[2]: value for name, value in values(look).items() if name.startswith("mapping.")}
    if fitted.get("seamless") and not all(each.pattern.options["seamless"] for each in look.layers):
        return False
    if held.get("fit") and "aspect" in held:  # the picture then follows the object's proportions by itself
        held = {name: value for name, value in held.items() if name not in ("aspect", "fitted_to")}
    parameters = mapping.subject.parameters
    return all(_is_near(parameters[name].parse(fitted[name]), value) for name, value in held.items())


def _is_near(wanted: Any, held: Any) -> bool:
    if isinstance(wanted, tuple):
        return all(map(_is_near, wanted, held))
    return wanted == held if isinstance(wanted, str) else abs(float(wanted) - float(held)) <= 1e-6 * abs(float(held))


def restore(look: Look, recipe: Recipe) -> None:
    """Gives a new look the keys of a recipe's parts, and the values that only its own kind of look can take."""
    if (
        look.shading
        and look.shading.options.get("style") == recipe.overlay.get("style", "")
        and "masked" in recipe.overlay
    ):
        look.shading.set_options(masked=recipe.overlay["masked"])
    write(look, recipe, tuple(PARTS))
    for each, layer in zip(look.layers, recipe.layers, strict=True) if look.is_world and recipe.world else ():
        if not layer.parameters.get("any_lens", True):
            each.pattern.set_options(any_lens=False)
            skies.follow_lens(each)


def write(look: Look, recipe: Recipe, prefixes: tuple[str, ...]) -> None:
    """Writes the values and keys whose names start with one of `prefixes`. What is already animated is left alone.

    A material's mapping and finish get only their keys here, as their values are set when their nodes are made.
    """
    for full_name, group in holders(look).items():
        part, _, name = full_name.partition(".")
        if not full_name.startswith(prefixes) or name not in group.inputs.keys() - keys.animated_inputs(group):
            continue
        if part not in ("mapping", "finish") and name in getattr(recipe, part):
            group.set_values(**{name: getattr(recipe, part)[name]})
        if track := recipe.part_keys.get(full_name):
            keys.write_animation(group, {name: track})
