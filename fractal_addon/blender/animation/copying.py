"""Giving a look the motion of another that has the same layers."""

from ..groups import digits
from ..groups.group_node import GroupNode
from ..material.look import Look
from . import curves, keys, record
from .record import SPIRAL


def copy_animation(source: Look, target: Look) -> None:
    """Its keys and drivers, and Animate's record of them."""
    if source.shading and target.shading:
        _copy_inputs(source.shading, target.shading)
    for old, new in zip(source.layers, target.layers, strict=True):
        _copy_inputs(old.pattern, new.pattern)
        curves.copy_motion(old.pattern.socket("time"), new.pattern.socket("time"))
        record.copy(old.pattern, new.pattern, left_out=[SPIRAL])
        if old.blend and new.blend:
            _copy_inputs(old.blend, new.blend)
        if old.transforms and new.transforms:
            record.copy(old.transforms, new.transforms, left_out=set(record.kinds(old.transforms)) - {SPIRAL})
        _copy_ramp(old, new)


def _copy_inputs(source: GroupNode, target: GroupNode) -> None:
    for name in keys.animated_inputs(source) & target.inputs.keys():
        curves.copy_motion(source.socket(name), target.socket(name))
        if name in source.exact_inputs and curves.curves_of(source.socket(name)):
            digits.hold_keys(target.node, name, digits.keys(source.node, name, source.socket(name)))


def _copy_ramp(source: Look, target: Look) -> None:
    old, new = (ramp.color_ramp.elements if (ramp := look.node("ramp")) else () for look in (source, target))
    for stops in zip(old, new, strict=True) if len(old) == len(new) else ():
        for name in ("position", "color"):
            curves.copy_curves(*stops, name)
