"""A look's frames, baked to files and played on it."""

from pathlib import Path
from typing import Any

import bpy

from ..baker import Steps, in_turn, sequences
from ..digests import digest
from ..formats.files import make_folder
from ..formats.recipes import dumps
from . import baked, baking, curves, drivers, frame_folders, gpu_bake, images, keys, reading
from .look import SURFACE_SWITCH, Look, Switch

SIDE = 720


def is_shown(look: Look) -> bool:
    image = look.baked_image()
    return look.shows_baked and image is not None and image.source == "SEQUENCE"


def default_size(look: Look, scene: Any) -> baking.Size:
    """Unless the user has set one, no more than a render could show."""
    settings, render = look.owner.fractal, scene.render
    side = settings.sequence_size
    if not settings.is_property_set("sequence_size"):
        side = min(side, max(render.resolution_x, render.resolution_y))
    return reading.frame_size(look, side)


def bake(look: Look, size: baking.Size, samples: int | None, file_format: str, device: str) -> Steps:
    """The folder is named after what it holds, so a second run resumes, and nothing else is ever overwritten."""
    scene, identity = bpy.context.scene, look.owner.session_uid
    shots, maps = keys.snapshots(scene, look, bpy.context.view_layer.objects.active), baking.maps(look)
    frames, pace = curves.scene_frames(scene), curves.pace(scene)
    ends = [baking.job(shots[frame], size, samples) for frame in (frames[0], frames[-1])]
    run_on, device_note = gpu_bake.choose(ends, device)
    content = [(dumps(shot.recipe), *shot[1:]) for shot in shots.values()], frames, size, samples, file_format
    folder = frame_folders.home() / f"{bpy.path.clean_name(look.owner.name)}_{digest(content, size=4)}"
    make_folder(folder)
    formats = {switch: baking.format_for(switch, file_format) for switch in maps}
    patterns = {switch: folder / f"{switch.role}_####{suffix}" for switch, (suffix, _) in formats.items()}

    def frames_of(switch: Switch) -> Steps:
        return sequences.sequence(
            lambda frame: {"": baking.job(shots[frame], size, samples, maps[switch])},
            frames,
            patterns[switch],
            formats[switch][1],
            run_on,
        )

    yield from in_turn([frames_of(switch) for switch in maps])
    look = Look.find(identity)
    baked.clear(look, SURFACE_SWITCH)
    for switch, pattern in patterns.items():
        image = _loaded(sequences.frame_path(pattern, frames[0]), is_data=switch is SURFACE_SWITCH)
        image.name, image[images.DEVICE] = f"{look.owner.name} {switch.role.title()} Sequence", device_note
        drivers.drive_sequence(baked.show(look, switch, image, ends[0].coverage).image_user, frames, pace)
    look.shows_baked = True


def _loaded(first: Path, is_data: bool) -> Any:
    image = bpy.data.images.load(str(first))
    images.prepare(image, is_data)
    image.source = "SEQUENCE"
    if first.parent.parent == frame_folders.beside(bpy.data.filepath):
        image.filepath = frame_folders.relative(first)
    return image
