"""Bakes of a look: stills, previews of deep views, and sequences. Each changes the file only at its very end."""

import os
import tempfile
from pathlib import Path
from typing import Any

import bpy

from ..baker import MAX_PIXELS_IN_MEMORY, Steps, in_turn, sequences, writing
from ..baker.job import Job
from ..digests import digest
from ..errors import InputError
from ..formats.recipes import dumps
from ..patterns.base import SPHERE
from ..picture import COLOR, SURFACE
from . import baked, gpu_bake, images, keys, library, reading
from .look import COLOR_SWITCH, SURFACE_SWITCH, Look, Switch
from .reading import Snapshot

FORMATS = {
    "EXR16": (".exr", 16, "EXR Half", "Linear, and keeps light brighter than white"),
    "EXR32": (".exr", 32, "EXR Float", "Linear, at full precision"),
    "PNG8": (".png", 8, "PNG 8-bit", "The smallest. Clips light brighter than white"),
    "PNG16": (".png", 16, "PNG 16-bit", "Smooth gradients. Clips light brighter than white"),
}
PREVIEW_SIDES = (64, 192, 640)
SEQUENCE_SIDE = 720
# On an image: what baked it, and the signature of its view, as a preview or as a bake that the user asked for.
DEVICE, PREVIEW_OF, BAKE_OF = "fractal_device", "fractal_preview_of", "fractal_bake_of"

Size = tuple[int, int]


def job(now: Snapshot, size: Size, samples: int | None, map: str = COLOR, keep_alpha: bool = False) -> Job:
    # A material takes its mask from the surface image, so its colour stays whole.
    recipe = now.recipe if keep_alpha else now.recipe.opaque
    return Job(recipe, size, map, now.time, samples, projection=now.projection, aspect=now.aspect)


def frame_size(look: Look, shorter: int) -> Size:
    aspect = 2 if look.pattern.options["space"] == SPHERE else reading.frame_aspect(look)
    return round(shorter * max(aspect, 1)), round(shorter * max(1 / aspect, 1))


def _maps(look: Look) -> dict[Switch, str]:
    needs_surface = (
        look.pattern.subject.has_mask and look.style in ("relief", "inlay", "decal") and look.node("surface switch")
    )
    return {COLOR_SWITCH: COLOR, **({SURFACE_SWITCH: SURFACE} if needs_surface else {})}


def _format(switch: Switch, file_format: str) -> tuple[str, int]:
    return FORMATS[file_format if switch is COLOR_SWITCH else "EXR16"][:2]  # a normal has negative parts


def still(
    look: Look, now: Snapshot, size: Size, samples: int | None, file_format: str, device: str, preview_of: str = ""
) -> Steps:
    jobs = {switch: job(now, size, samples, name) for switch, name in _maps(look).items()}
    if size[0] * size[1] > MAX_PIXELS_IN_MEMORY:
        raise InputError(f"An image in a .blend may have {MAX_PIXELS_IN_MEMORY:,} pixels at most. Bake to a file.")
    run_on, device_note = gpu_bake.choose(list(jobs.values()), device)
    identity = look.owner.session_uid
    with tempfile.TemporaryDirectory() as folder:
        paths = {switch: os.path.join(folder, switch.role + _format(switch, file_format)[0]) for switch in jobs}
        yield from in_turn(
            [
                writing({"": each}, paths[switch], _format(switch, file_format)[1], run_on)
                for switch, each in jobs.items()
            ]
        )
        look = Look.find(identity)
        for switch in (COLOR_SWITCH, SURFACE_SWITCH):
            earlier = look.baked_image(switch)
            if preview_of and earlier and not earlier.get(PREVIEW_OF):
                earlier.use_fake_user = True  # the user asked for that one, and not for this
            if switch not in jobs:
                baked.clear(look, switch)
                continue
            name = (
                f"{look.owner.name} {'Preview' if preview_of else 'Bake'}{'' if switch is COLOR_SWITCH else ' Surface'}"
            )
            image = images.packed(paths[switch], name, is_data=switch is SURFACE_SWITCH)
            image[DEVICE], image[PREVIEW_OF] = device_note, preview_of
            image[BAKE_OF] = "" if preview_of else signature(look, now)
            baked.show(look, switch, image, jobs[switch].coverage)
            image.name = image.name if name in bpy.data.images else name
    look.shows_baked = True


def signature(look: Look, now: Snapshot) -> str:
    """Of all that a preview shows but the time, as a deep view cannot be baked as fast as it plays."""
    return digest(dumps(now.recipe), now.aspect, now.projection, look.style)


def preview(look: Look, now: Snapshot, side: int) -> Steps:
    is_last = side == PREVIEW_SIDES[-1]
    return still(
        look, now, frame_size(look, side), None if is_last else 1, "EXR16", "CPU", f"{signature(look, now)} {side}"
    )


def shows_sequence(look: Look) -> bool:
    image = look.baked_image()
    return image is not None and image.source == "SEQUENCE"


def sequence(context: Any, look: Look, size: Size, samples: int | None, file_format: str, device: str) -> Steps:
    """The folder is named after what it holds, so a second run resumes, and nothing else is ever overwritten."""
    shots, frames, maps = keys.snapshots(context, look), keys.scene_frames(context.scene), _maps(look)
    ends = [job(shots[frame], size, samples) for frame in (frames[0], frames[-1])]
    run_on, device_note = gpu_bake.choose(ends, device)
    content = [(dumps(shot.recipe), *shot[1:]) for shot in shots.values()], frames, size, samples, file_format
    root = Path(bpy.path.abspath("//fractal")) if bpy.data.filepath else library.user_folder("sequences")
    folder = root / f"{bpy.path.clean_name(look.owner.name)}_{digest(content, size=4)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder '{folder}': {error.strerror}.") from None
    identity = look.owner.session_uid
    patterns = {switch: folder / f"{switch.role}_####{_format(switch, file_format)[0]}" for switch in maps}

    def frames_of(switch: Switch) -> Steps:
        return sequences.sequence(
            lambda frame: {"": job(shots[frame], size, samples, maps[switch])},
            frames,
            patterns[switch],
            _format(switch, file_format)[1],
            run_on,
        )

    yield from in_turn([frames_of(switch) for switch in maps])
    look = Look.find(identity)
    baked.clear(look, SURFACE_SWITCH)
    for switch, pattern in patterns.items():
        image = bpy.data.images.load(str(sequences.frame_path(pattern, frames[0])))
        images.prepare(image, is_data=switch is SURFACE_SWITCH)
        image.source, image[DEVICE] = "SEQUENCE", device_note
        image.name = f"{look.owner.name} {switch.role.title()} Sequence"
        if bpy.data.filepath:
            image.filepath = bpy.path.relpath(image.filepath)
        player = baked.show(look, switch, image, ends[0].coverage).image_user
        player.frame_start, player.frame_offset, player.frame_duration = frames[0], frames[0] - 1, len(frames)
        player.use_auto_refresh = True
    look.shows_baked = True
