"""A look at one moment, baked to images in the .blend. The file changes only at the very end."""

import os
from typing import Any

import bpy

from ...baker import MAX_PIXELS_IN_MEMORY, Steps, in_turn, writing
from ...baker.image.job import Job
from ...errors import InputError
from ...formats.files import temporary_folder
from ...recipes.picture import COLOR, SURFACE
from ...recipes.picture_finish import FINISHED
from ..groups import images
from ..material.look import COLOR_SWITCH, SURFACE_SWITCH, BakeSwitch, Look
from ..material.reading import Snapshot
from . import gpu_bake, image_nodes

FORMATS = {
    "EXR16": (".exr", 16, "EXR Half", "Linear, and keeps light brighter than white"),
    "EXR32": (".exr", 32, "EXR Float", "Linear, at full precision"),
    "PNG8": (".png", 8, "PNG 8-bit", "The smallest. Clips light brighter than white"),
    "PNG16": (".png", 16, "PNG 16-bit", "Smooth gradients. Clips light brighter than white"),
    "HDR": (".hdr", 32, "Radiance HDR", "Linear, and keeps light brighter than white. It has no alpha"),
}

Size = tuple[int, int]


def job(now: Snapshot, size: Size, samples: int | None, map: str = COLOR) -> Job:
    """The job for a material's own image, which comes before its finish and covers all of its cards."""
    recipe = now.recipe.opaque  # a material takes its mask from the surface image, so its colour stays whole
    framing: dict[str, Any] = {"projection": now.projection, "aspect": now.aspect}
    covered = Job(recipe, size, map, now.time, samples, **framing).coverage
    framing["window"] = 0.5, 0.5, max(now.overhang.real / covered[0], now.overhang.imag / covered[1], 1)
    return Job(recipe, size, map, now.time, samples, **framing)


def file_job(now: Snapshot, size: Size, samples: int | None, map: str = COLOR, finishing: str = FINISHED) -> Job:
    """The job for a file, which holds one frame of the picture as its finish shows it."""
    framing: dict[str, Any] = {"projection": now.projection, "aspect": now.aspect, "finishing": finishing}
    return Job(now.recipe, size, map, now.time, samples, **framing)


def maps(look: Look) -> dict[BakeSwitch, str]:
    needs_surface = (
        any(each.pattern.subject.has_mask for each in look.layers)
        and look.shading
        and look.shading.subject.reads_surface
        and look.node("surface switch")
    )
    return {COLOR_SWITCH: COLOR, **({SURFACE_SWITCH: SURFACE} if needs_surface else {})}


def format_for(switch: BakeSwitch, file_format: str) -> tuple[str, int]:
    return FORMATS[file_format if switch is COLOR_SWITCH else "EXR16"][:2]  # a normal has negative parts


def bake(look: Look, now: Snapshot, size: Size, samples: int | None, file_format: str, device: str) -> Steps:
    jobs = {switch: job(now, size, samples, name) for switch, name in maps(look).items()}
    if size[0] * size[1] > MAX_PIXELS_IN_MEMORY:
        raise InputError(f"An image in a .blend may have {MAX_PIXELS_IN_MEMORY:,} pixels at most. Bake to a file.")
    run_on, device_note = gpu_bake.choose(list(jobs.values()), device)
    identity, formats = look.identity, {switch: format_for(switch, file_format) for switch in jobs}
    with temporary_folder() as folder:
        paths = {switch: os.path.join(folder, switch.role + suffix) for switch, (suffix, _) in formats.items()}
        yield from in_turn(
            [writing({"": each}, paths[switch], formats[switch][1], run_on) for switch, each in jobs.items()]
        )
        look = Look.find(identity)
        for switch in (COLOR_SWITCH, SURFACE_SWITCH):
            if switch not in jobs:
                image_nodes.clear(look, switch)
                continue
            name = f"{look.title} Bake{'' if switch is COLOR_SWITCH else ' Surface'}"
            image = images.packed(paths[switch], name, is_data=switch is SURFACE_SWITCH)
            image[images.DEVICE] = device_note
            image_nodes.show(look, switch, image, jobs[switch].coverage)
            image.name = image.name if name in bpy.data.images else name
    look.shows_baked = True
