"""Bakes a stack's colours at one frame to images packed in the .blend, which changes only once the bake is done."""

import os

import bpy

from ...baker import MAX_PIXELS_IN_MEMORY, Steps, in_turn, writing
from ...baker.image.snapshots import Snapshot
from ...errors import InputError
from ...formats.files import temporary_folder
from ...recipes.picture import COLOR, SURFACE
from .. import tags
from ..model.stack import COLOR_SWITCH, SURFACE_SWITCH, SWITCHES, BakeSwitch, Layer, Stack
from ..nodes import images
from . import gpu_bake, image_nodes

FORMATS = {
    "EXR16": (".exr", 16, "EXR Half", "Linear, and keeps light brighter than white"),
    "EXR32": (".exr", 32, "EXR Float", "Linear, at full precision"),
    "PNG8": (".png", 8, "PNG 8-bit", "The smallest. Clips light brighter than white"),
    "PNG16": (".png", 16, "PNG 16-bit", "Smooth gradients. Clips light brighter than white"),
    "HDR": (".hdr", 32, "Radiance HDR", "Linear, and keeps light brighter than white. It has no alpha"),
}

Size = tuple[int, int]


def maps(stack: Stack) -> dict[BakeSwitch, str]:
    """Returns the map to bake for each Live / Baked switch. The surface map is baked only if the finish reads it."""
    has_mask = any(layer.pattern.definition.has_mask for layer in stack.layers)
    needs_surface = has_mask and stack.finish and stack.finish.definition.reads_surface and stack.switch(SURFACE_SWITCH)
    return {COLOR_SWITCH: COLOR, **({SURFACE_SWITCH: SURFACE} if needs_surface else {})}


def format_for(switch: BakeSwitch, file_format: str) -> tuple[str, int]:
    """Returns the suffix and the bit depth of a switch's image. A normal has negative parts, so it is always an EXR."""
    return FORMATS[file_format if switch is COLOR_SWITCH else "EXR16"][:2]


def bake(stack: Stack, now: Snapshot, size: Size, samples: int | None, file_format: str, device: str) -> Steps:
    """Bakes the snapshot `now` to packed images, and sets the stack's Live / Baked switches to show them."""
    jobs = {switch: now.material_job(size, samples, name) for switch, name in maps(stack).items()}
    if size[0] * size[1] > MAX_PIXELS_IN_MEMORY:
        raise InputError(f"An image in a .blend may have {MAX_PIXELS_IN_MEMORY:,} pixels at most. Bake to a file.")
    run_on, device_note = gpu_bake.choose(list(jobs.values()), device)
    identity, formats = stack.layers[0].identity, {switch: format_for(switch, file_format) for switch in jobs}
    with temporary_folder() as folder:
        paths = {switch: os.path.join(folder, switch.signal + suffix) for switch, (suffix, _) in formats.items()}
        yield from in_turn(
            [writing({"": each}, paths[switch], formats[switch][1], run_on) for switch, each in jobs.items()]
        )
        stack = Layer.find(identity).stack
        for switch in SWITCHES:
            if switch not in jobs:
                image_nodes.clear(stack, switch)
                continue
            name = f"{stack.host.title} Bake{'' if switch is COLOR_SWITCH else ' Surface'}"
            image = images.packed(paths[switch], name, is_data=switch is SURFACE_SWITCH)
            tags.NOTES.update(image, device=device_note)
            image_nodes.show(stack, switch, image, jobs[switch].coverage)
            image.name = image.name if name in bpy.data.images else name
    stack.shows_baked = True
