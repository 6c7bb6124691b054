"""Copying one stack's animation to another that has the same layers."""

from ...errors import InputError
from .. import tags
from ..data import curves
from ..model import managed
from ..model.managed import Managed
from ..model.stack import Stack
from ..nodes.group_node import GroupNode


def check(source: Stack) -> None:
    """Raises if the user's linked nodes animate one of the stack's inputs, since a copy would lack those nodes."""
    for group in (group for layer in source.layers for group in layer.groups if group.kind_name != "mapping"):
        if linked := group.moving_inputs - group.animated_inputs:
            raise InputError(f"'{group.socket(min(linked)).name}' moves with your own nodes, which are not copied.")


def copy_animation(source: Stack, target: Stack) -> None:
    """Copies the keyframes and the drivers, and the logs of which ones the add-on made."""
    if source.owner.get(tags.HEARD):
        target.owner[tags.HEARD] = source.owner[tags.HEARD]
    if source.finish and target.finish:
        _copy_inputs(source.finish, target.finish)
    for old, new in zip(source.layers, target.layers, strict=True):
        _copy_inputs(old.pattern, new.pattern)
        curves.copy_motion(old.pattern.socket("time"), new.pattern.socket("time"))
        if old.blend and new.blend:
            _copy_inputs(old.blend, new.blend)
        new.follows, new.reaction, new.is_transition = old.follows, old.reaction, old.is_transition
        pairs = (old.pattern, new.pattern), (old.transforms, new.transforms), (old.blend, new.blend)
        for theirs, ours in (*pairs, (source.finish, target.finish)):
            for each in managed.animations(theirs) if ours else ():
                Managed(ours or each.group, each.author).changes = each.changes
        stops = [ramp.color_ramp.elements if (ramp := layer.node("ramp")) else () for layer in (old, new)]
        for pair in zip(*stops, strict=True) if len(stops[0]) == len(stops[1]) else ():
            for name in ("color", "position"):
                if curves.curves_of(pair[0], name) or curves.drivers_of(pair[0], name):
                    curves.copy_motion(pair[0], pair[1], name)


def _copy_inputs(source: GroupNode, target: GroupNode) -> None:
    for name in source.animated_inputs & target.inputs.keys():
        curves.copy_motion(source.socket(name), target.socket(name))
        if name in source.exact_inputs and curves.curves_of(source.socket(name)):
            target.exact_point(name).store_keys(source.exact_point(name).keys())
