"""A look's frames, baked to files and played on it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

from ...backends.nodes.still import Still
from ...baker import Steps, in_turn, worker
from ...baker.film import sequences as films
from ...baker.image.job import Job
from ...baker.image.tiles import Device
from ...digests import digest
from ...formats.files import make_folder
from ...formats.recipes import dumps
from ...recipes.picture import FIELD_IMAGES
from ..animation import curves, drivers, looping
from ..groups import images
from ..material import reading
from ..material.look import SURFACE_SWITCH, BakeSwitch, Look
from . import color_images, frame_folders, gpu_bake, image_nodes, stills

SIDE = 720
_FIELD = "sequence"  # in place of a still's signature
_FIELD_FINENESS = 1.5  # a field is not antialiased, so it needs more texels


def is_shown(look: Look) -> bool:
    image = look.baked_image()
    return look.shows_baked and image is not None and image.source == "SEQUENCE"


def is_in_pattern(look: Look) -> bool:
    """Whether the pattern's own group plays a sequence of its field."""
    return bool(look.pattern.still and look.pattern.still[0] == _FIELD)


def default_side(look: Look, scene: Any) -> int:
    """Unless the user has set one, no more than a render could show."""
    settings, render = look.owner.fractal, scene.render
    if settings.is_property_set("sequence_size"):
        return settings.sequence_size
    return min(settings.sequence_size, max(render.resolution_x, render.resolution_y))


def bake(look: Look, size: color_images.Size, samples: int | None, file_format: str, device: str) -> Steps:
    """Of its colours, shown through Live / Baked."""
    scene, identity = bpy.context.scene, look.identity
    obj, maps = bpy.context.view_layer.objects.active, color_images.maps(look)
    shots = curves.over_frames(scene, lambda: reading.snapshot(look, obj))
    frames, pace = curves.scene_frames(scene), curves.pace(scene)
    ends = [color_images.job(shots[frame], size, samples) for frame in (frames[0], frames[-1])]
    run_on, device_note = gpu_bake.choose(ends, device)
    content = (
        [(dumps(shot.recipe), [each.lead for each in shot.recipe.layers], *shot[1:]) for shot in shots.values()],
        frames,
        size,
        samples,
        file_format,
    )
    folder = _folder(look, content)
    formats = {switch: color_images.format_for(switch, file_format) for switch in maps}
    patterns = {switch: folder / f"{switch.role}_####{suffix}" for switch, (suffix, _) in formats.items()}

    def frames_of(switch: BakeSwitch) -> Steps:
        def job_at(frame: int) -> Job:
            return color_images.job(shots[frame], size, samples, maps[switch])

        return to_files(job_at, frames, patterns[switch], formats[switch][1], run_on)

    yield from in_turn([frames_of(switch) for switch in maps])
    look = Look.find(identity)
    image_nodes.clear(look, SURFACE_SWITCH)
    repeats = looping.repeats(look, scene)
    for switch, pattern in patterns.items():
        image = _loaded(films.frame_path(pattern, frames[0]), is_data=switch is SURFACE_SWITCH)
        image.name, image[images.DEVICE] = f"{look.owner.name} {switch.role.title()} Sequence", device_note
        drivers.drive_sequence(
            image_nodes.show(look, switch, image, ends[0].coverage).image_user, frames, pace, repeats
        )
    look.shows_baked = True


def to_files(job_at: Callable[[int], Job], frames: range, pattern: Path, depth: int | None, device: Device) -> Steps:
    if device is not worker.bands:
        yield from films.sequence(lambda frame: {"": job_at(frame)}, frames, pattern, depth, device, may_map=False)
        return
    requests = {}  # the worker is given them all, as a zoom's frames share their work
    for frame in frames:
        job = job_at(frame)
        requests[frame] = job.picture.recipe, job.request
        yield 0.0
    yield from worker.run(films.sequence_of, requests, frames, pattern, depth)


def bake_field(look: Look, side: int) -> Steps:
    """Of the pattern before its palette, shown inside its group. It is larger, and serves any nodes that read it."""
    scene, identity = bpy.context.scene, look.identity
    framing = stills.Framing.of(look, round(side * _FIELD_FINENESS))
    shots = curves.over_frames(scene, lambda: (reading.shape(look), float(look.pattern.number("time"))))
    frames, pace = curves.scene_frames(scene), curves.pace(scene)
    ends = [framing.job(*shots[frame]).fingerprint for frame in (frames[0], frames[-1])]
    folder = _folder(look, ([(dumps(shape), time) for shape, time in shots.values()], frames, ends))

    def paths(frame: int) -> list[Path]:
        return [films.frame_path(folder / f"{layer}_####.exr", frame) for layer in FIELD_IMAGES]

    def one(frame: int) -> Steps:
        if not all(map(Path.exists, paths(frame))):
            yield from stills.writing(framing.job(*shots[frame]), paths(frame))
        yield 1.0

    yield from in_turn([one(frame) for frame in frames])
    look, layers = Look.find(identity), {}
    for layer, path in zip(FIELD_IMAGES, paths(frames[0]), strict=True):
        image = layers[layer] = _loaded(path, is_data=layer != "color")
        image.name, image[images.DEVICE] = f".{look.owner.name} {layer.title()} Sequence", "CPU"
    look.pattern.show_still(Still(layers, framing.size, framing.area, None), _FIELD, side)
    for node in look.pattern.node.node_tree.nodes:
        if hasattr(node, "image_user"):
            drivers.drive_sequence(node.image_user, frames, pace, looping.repeats(look, scene))
    look.shows_baked = False


def _folder(look: Look, content: object) -> Path:
    """It is named after what it holds, so a second run resumes, and nothing else is ever overwritten."""
    folder = frame_folders.home() / f"{bpy.path.clean_name(look.owner.name)}_{digest(content, size=4)}"
    make_folder(folder)
    return folder


def _loaded(first: Path, is_data: bool) -> Any:
    image = bpy.data.images.load(str(first))
    images.prepare(image, is_data)
    image.source = "SEQUENCE"
    if first.parent.parent == frame_folders.beside(bpy.data.filepath):
        image.filepath = frame_folders.relative(first)
    return image
