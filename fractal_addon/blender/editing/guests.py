"""Lets one material suit objects of any shape.

A mapping is fitted to the object that it was added to. Each object also stores a fit of its own, which the mapping's
shader reads. An object whose shape needs another kind of mapping is a "guest", and is drawn by its own fit.
"""

import functools
from collections.abc import Iterable

import bpy

from ...search import placements
from ...surface.mappings import TRAVELLING
from ...surface.shading_point import OWN_FIT
from ..bpy_types import Object
from ..data.blocks import is_local
from ..model.stack import Layer, Stack
from ..scene import mapping_fit, objects, texture_spaces
from . import options

AWAITS_AN_OBJECT = 1  # the `fitted_like` of an asset's mapping, which is fitted to the first object that gets it


def follow(changed: Iterable[Object]) -> None:
    """Measures each object that has just got a fitted material, and makes room for it in that material's mapping."""
    fitted_in = functools.cache(lambda material: list(filter(_fitted_like, Stack.all_in(material))))
    for obj in (each for each in changed if each.type in objects.SURFACE_TYPES and is_local(each)):
        for stack in (stack for slot in obj.material_slots for stack in fitted_in(slot.material)):
            if not (obj.get(OWN_FIT) or _measure(obj)):
                break
            if stack.lock:
                continue
            if _fitted_like(stack) == AWAITS_AN_OBJECT:
                _fit_mapping_to(stack.layers[0], [obj])
            elif is_guest(obj, stack):
                _make_room(stack)


def is_guest(obj: Object, stack: Stack) -> bool:
    """Tells whether the object is drawn by its own fit, as the mapping's shader decides it."""
    kind, like = obj.get(OWN_FIT, (0, 0, 0))[2], _fitted_like(stack)
    return _can_travel(stack) and (kind < 0 or (kind * like > 0 and kind != like))


def adopt(stack: Stack, hosts: list[Object]) -> None:
    """Notes that a new stack's mapping was fitted to these objects. If they differ, each gets its own fit."""
    kinds = set()
    for obj in filter(is_local, hosts):
        if obj.get(OWN_FIT) or _measure(obj):
            obj[OWN_FIT] = (*obj[OWN_FIT][:2], abs(obj[OWN_FIT][2]))
            kinds.add(obj[OWN_FIT][2])
    if kinds and stack.mapping and _can_travel(stack):
        stack.mapping.set_values(fitted_like=kinds.pop() if len(kinds) == 1 else placements.UNLIKE_ANY)
        follow(hosts)


def refit(layer: Layer, chosen: list[Object]) -> None:
    """Fits the picture again to the chosen objects as they are now. Others that have the material do not change."""
    stack, users = layer.stack, mapping_fit.users_of(layer.owner, bpy.context)
    if set(users) <= set(chosen) or not _can_travel(stack):
        for obj in filter(is_local, users):
            _measure(obj)
        _fit_mapping_to(layer, users)
        return
    for obj in (each for each in users if each in chosen and is_local(each) and _measure(each)):
        if obj[OWN_FIT][2] != _fitted_like(stack):
            obj[OWN_FIT][2] *= -1  # A negative kind makes the object a guest of every mapping.
            _make_room(stack)


def _fit_mapping_to(layer: Layer, users: list[Object]) -> None:
    mapping = layer.stack.mapping
    assert mapping is not None
    mapping.set_values(fitted_like=0)
    mapping.set_options(guests="")
    options.fit_mapping(layer, users)
    adopt(layer.stack, users)


def _make_room(stack: Stack) -> None:
    """Gives the mapping the nodes that draw guests. They are left out until then, as each node slows a shader."""
    assert stack.mapping is not None
    stack.mapping.set_options(guests=stack.layout_for_guests)


def _can_travel(stack: Stack) -> bool:
    return bool(stack.mapping and stack.mapping.options.get("coordinates") in TRAVELLING)


def _fitted_like(stack: Stack) -> float:
    mapping = stack.mapping
    return mapping.socket("fitted_like").default_value if mapping and "fitted_like" in mapping.inputs else 0


def _measure(obj: Object) -> bool:
    """Stores the object's own fit on it. Returns False if it has no faces."""
    shape = mapping_fit.shape_of(obj, bpy.context)
    if shape is None:
        return False
    obj[OWN_FIT] = [float(part) for part in placements.own_fit(shape)]
    texture_spaces.fit(obj, bpy.context)
    obj.update_tag()
    return True
