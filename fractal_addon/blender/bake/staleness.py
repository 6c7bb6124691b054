"""Whether a sequence that was baked unasked still shows what its look holds."""

from typing import Any

from ...digests import digest
from ...errors import InputError
from ..animation import curves
from ..material import ramps, reading
from ..material.look import Look
from . import sequences

# By the session_uid of the image or group that shows it: the frames when first seen, and each content since.
_seen: dict[int, tuple[range, set[str]]] = {}


def leave_if_edited(look: Look, scene: Any) -> None:
    """An edit must show, so the look goes back to Live. It does so once, as the user may choose Baked again."""
    is_field, frames = not look.shows_baked and sequences.is_in_pattern(look), curves.scene_frames(scene)
    holder = look.pattern.node.node_tree if is_field else look.baked_image()
    baked_frames, contents = _seen.setdefault(holder.session_uid, (frames, set()))
    reach = min(frames.start, baked_frames.start), max(frames.stop, baked_frames.stop), curves.pace(scene)
    content = digest(shape_content(look), None if is_field else _color_content(look), reach)
    if contents and content not in contents:
        look.shows_baked = False
        look.pattern.show_live()
    contents.add(content)


def shape_content(look: Look) -> object:
    """What decides the pattern before its palette. It is the same at every frame."""
    pattern = look.pattern
    try:
        framing = reading.frame_aspect(look), reading.area(look)
    except InputError:
        framing = None
    digits = [note for note in pattern.node.values() if isinstance(note, str)]
    inputs = pattern.inputs.keys() - reading.cycling_inputs(look)
    return _inputs(look, sorted(inputs)), pattern.options, digits, framing


def _color_content(look: Look) -> object:
    ramp, palette = look.node("ramp"), None
    if ramp:
        moving = curves.animation_of(look.tree).items()
        palette = [each for path, each in moving if path.startswith(ramp.path_from_id())] or ramps.read(look).stops
    return _inputs(look, sorted(reading.cycling_inputs(look))), palette, look.style, reading.is_all_in_a_bake(look)


def _inputs(look: Look, names: list[str]) -> list[object]:
    animation, values = curves.animation_of(look.tree), look.pattern.raw_values
    sockets = {name: look.pattern.socket(name) for name in names}
    return [
        (each.is_linked, animation.get(each.path_from_id("default_value"), values[name]))
        for name, each in sockets.items()
    ]
