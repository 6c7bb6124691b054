"""Bakes a layer's frames to image files, and plays them in its material or world.

A sequence of colours is shown through the Live / Baked switch. It is antialiased, and a zoom's frames share their work.
Where colours cannot replace the pattern, the sequence holds the field (the pattern before its palette) instead, and is
read inside the pattern's group. Here `shots` maps each frame's number to the values that it is baked from.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path

import bpy

from ...backends.nodes.still import Still
from ...baker import Steps, at_progress, in_turn, worker
from ...baker.film import sequences as films
from ...baker.image.job import Job
from ...baker.image.snapshots import Snapshot
from ...baker.image.tiles import Device
from ...digests import digest
from ...errors import InputError
from ...recipes.picture import FIELD_IMAGES
from ...recipes.recipe import Recipe
from .. import tags
from ..animation import loop
from ..bpy_types import Block, Image, Object, Owner, Struct
from ..data import curves, drivers
from ..model import framing, recipes, record, sampling
from ..model.bake_cache import BakeCache, fingerprint
from ..model.stack import SURFACE_SWITCH, SWITCHES, BakeSwitch, Layer
from ..nodes import images
from ..nodes.descriptions import description_of
from . import color_images, frame_folders, gpu_bake, image_nodes
from .color_images import Size
from .stills import FieldLayout, writing

SIDE = 720
_FIELD_FINENESS = 1.5  # A field is not antialiased, so it needs more texels.


def default_side(owner: Owner) -> int:
    """Returns a sequence's shorter side in pixels. Unless the user has set it, the render's longer side limits it."""
    settings, render = owner.fractal, bpy.context.scene.render
    if settings.is_property_set("sequence_size"):
        return settings.sequence_size
    return min(settings.sequence_size, max(render.resolution_x, render.resolution_y))


class AutomaticSequence:
    """The sequence that we bake unasked for a layer that a shader cannot draw.

    Hiding it does not discard it, so it can play until a new one is ready.
    """

    def __init__(self, layer: Layer, has_colors: bool | None = None) -> None:
        self._layer, self._has_colors = layer, _can_bake_as_colors(layer) if has_colors is None else has_colors

    @property
    def holder(self) -> Block:
        """The image (for colours) or the node group (for a field) that holds the sequence; None if none fits."""
        if self._has_colors:
            return self._layer.stack.baked_image()
        group = self._layer.pattern.pointer("sequence")
        found, own = description_of(group), self._layer.pattern.description
        return (
            group
            if found and (found.kind_name, found.definition.options) == (own.kind_name, own.definition.options)
            else None
        )

    def read(self, layer: Layer, _: Object | None = None) -> Snapshot:
        """Returns the layer's current values, from which one frame is baked."""
        if self._has_colors:
            return recipes.snapshot(layer.stack)
        return Snapshot(recipes.shape(layer), float(layer.pattern.number("time")), 1, "")

    def sample(self, frames: Sequence[int]) -> Generator[float, None, dict[int, Snapshot]]:
        """Reads the layer's values at each of these frames."""
        return at_progress(0.0, sampling.over_frames(self._layer, frames, self.read))

    def cache_for(self, shots: Mapping[int, Snapshot]) -> BakeCache:
        """Returns the BakeCache that a sequence of these frames would have."""
        layer, side = self._layer, default_side(self._layer.owner)
        layout = list(color_images.maps(layer.stack).values()) if self._has_colors else None
        framed = digest(layout, FieldLayout.of(layer, side).digest, curves.pace(bpy.context.scene), size=6)
        return BakeCache(
            {str(frame): fingerprint(shot.recipe, shot.time) for frame, shot in shots.items()}, framed, side
        )

    def holds(self, shots: Mapping[int, Snapshot]) -> bool:
        """Tells whether the sequence was baked from these values at these frames, and its files still exist."""
        cache, wanted = BakeCache.of(self.holder), self.cache_for(shots)
        if self._layer.stack.lock:  # It cannot be framed anew for this file's objects and render size.
            wanted = wanted._replace(framing=cache.framing, size=0)
        if not cache.holds(wanted):
            return False
        nodes = () if self._has_colors else self.holder.nodes
        image = next((node.image for node in nodes if hasattr(node, "image_user")), self.holder)
        return all(frame_folders.frame_file(image, frame).exists() for frame in shots)

    def show(self) -> None:
        if self.holder and self._has_colors:
            self._layer.pattern.show_live()
            self._layer.stack.shows_baked = True
        elif self.holder and self.holder != self._layer.pattern.node.node_tree:
            hide(self._layer)
            self._layer.pattern.show_group(self.holder)

    def bake(self, shots: Mapping[int, Snapshot], device: str) -> Steps:
        layer, cache = self._layer, self.cache_for(shots)
        identity, side = layer.identity, cache.size
        if self._has_colors:
            yield from bake_colors(layer, shots, framing.image_size(layer, side), None, "PNG8", device, cache)
            Layer.find(identity).pattern.show_live()
            Layer.find(identity).pattern.set_pointer("sequence", None)
        else:
            yield from _bake_field(layer, shots, FieldLayout.of(layer, round(side * _FIELD_FINENESS)), cache)


def is_shown(layer: Layer) -> bool:
    """Tells whether the layer is showing its automatic sequence."""
    if layer.stack.shows_baked:
        return not layer.stack.has_users_bake
    return layer.pattern.pointer("sequence") == layer.pattern.node.node_tree


def hide(layer: Layer) -> None:
    """Sets the layer's stack back to Live, unless its baked image is one that the user asked for."""
    if not layer.stack.has_users_bake:
        layer.stack.shows_baked = False


def discard(layer: Layer) -> None:
    """Removes the layer's automatic sequence, of colours or of its field. The files stay on disk."""
    _discard_colors(layer)
    if layer.pattern.pointer("sequence"):
        layer.pattern.set_pointer("sequence", None)


def bake_colors(
    layer: Layer,
    shots: Mapping[int, Snapshot],
    size: Size,
    samples: int | None,
    file_format: str,
    device: str,
    cache: BakeCache | None = None,
) -> Steps:
    """Bakes the stack's colours to a sequence and shows it. `cache` is given only if the bake is automatic."""
    identity, maps, frames = layer.identity, color_images.maps(layer.stack), _frame_range(shots)
    ends = [shots[frame].material_job(size, samples) for frame in (frames[0], frames[-1])]
    run_on, device_note = gpu_bake.choose(ends, device)
    content = [(fingerprint(shot.recipe), *shot[1:]) for shot in shots.values()], frames, size, samples, file_format
    folder = frame_folders.folder_for(layer.owner.name, content, is_automatic=bool(cache))
    formats = {switch: color_images.format_for(switch, file_format) for switch in maps}
    patterns = {switch: folder / f"{switch.signal}_####{suffix}" for switch, (suffix, _) in formats.items()}

    def frames_of(switch: BakeSwitch) -> Steps:
        def job_at(frame: int) -> Job:
            return shots[frame].material_job(size, samples, maps[switch])

        return to_files(job_at, frames, patterns[switch], formats[switch][1], run_on)

    yield from in_turn([frames_of(switch) for switch in maps])

    layer = Layer.find(identity)
    image_nodes.clear(layer.stack, SURFACE_SWITCH)
    for switch, pattern in patterns.items():
        name = f"{layer.owner.name} {switch.signal.title()} Sequence"
        image = _load_sequence(films.frame_path(pattern, frames[0]), name, switch is SURFACE_SWITCH, device_note)
        _drive_playback(image_nodes.show(layer.stack, switch, image, ends[0].coverage).image_user, layer, frames)
        if cache:
            cache.store(image)
    layer.stack.shows_baked = True


def to_files(job_at: Callable[[int], Job], frames: range, pattern: Path, depth: int | None, device: Device) -> Steps:
    """Bakes each frame's job to a numbered file. Files that are there already, and right, are kept."""
    if device is not worker.bands:
        yield from films.sequence(lambda frame: {"": job_at(frame)}, frames, pattern, depth, device, may_map=False)
        return
    requests = {}  # The worker is given them all, as a zoom's frames share their work.
    for frame in frames:
        job = job_at(frame)
        requests[frame] = job.picture.recipe, job.request
        yield 0.0
    yield from worker.run(films.sequence_of, requests, frames, pattern, depth)


def _bake_field(layer: Layer, shots: Mapping[int, Snapshot], layout: FieldLayout, cache: BakeCache) -> Steps:
    """Bakes the layer's field to EXR sequences, and gives the pattern's node a group that plays them."""
    identity, frames = layer.identity, _frame_range(shots)
    ends = [layout.job(*shots[frame][:2]).fingerprint for frame in (frames[0], frames[-1])]
    folder = frame_folders.folder_for(layer.owner.name, (cache, ends), is_automatic=True)

    def paths(frame: int) -> list[Path]:
        return [films.frame_path(folder / f"{name}_####.exr", frame) for name in FIELD_IMAGES]

    def bake_frame(frame: int, shape: Recipe, time: float) -> Steps:
        if not all(map(Path.exists, paths(frame))):
            yield from writing(layout.job(shape, time), paths(frame))
        yield 1.0

    yield from in_turn([bake_frame(frame, shot.recipe, shot.time) for frame, shot in shots.items()])

    layer = Layer.find(identity)
    loaded = {
        name: _load_sequence(path, f".{layer.owner.name} {name.title()} Sequence", name != "color", "CPU")
        for name, path in zip(FIELD_IMAGES, paths(frames[0]), strict=True)
    }
    group = layer.pattern.show_still(Still(loaded, layout.size, layout.area, None))
    for node in (node for node in group.nodes if hasattr(node, "image_user")):
        _drive_playback(node.image_user, layer, frames)
    cache.store(group)
    layer.pattern.set_pointer("sequence", group)
    _discard_colors(layer)


def _can_bake_as_colors(layer: Layer) -> bool:
    """Tells whether baked colours can replace all the pattern's outputs, without overwriting a bake of the user's.

    They cannot for a layer among others, which may stay live, nor for one that varies by object, nor where other nodes
    read the pattern.
    """
    stack, finish = layer.stack, layer.stack.finish
    if layer.blend or layer.varies or stack.has_users_bake or framing.area(layer):
        return False
    if finish is None or finish.options.get("displace"):
        return False
    try:
        recipes.snapshot(stack)
    except InputError:
        return False
    readers = [link.to_node for link in layer.tree.links if link.from_node in layer.nodes()]
    return all(record.is_ours(node) and node.type != "GROUP" for node in readers)


def _discard_colors(layer: Layer) -> None:
    if layer.stack.baked_image() and not layer.stack.has_users_bake:
        layer.stack.shows_baked = False
        for switch in SWITCHES:
            image_nodes.clear(layer.stack, switch)


def _frame_range(shots: Mapping[int, Snapshot]) -> range:
    return range(min(shots), max(shots) + 1)


def _drive_playback(player: Struct, layer: Layer, frames: range) -> None:
    scene = bpy.context.scene
    drivers.drive_sequence(player, frames, curves.pace(scene), loop.repeats(layer.stack, scene))


def _load_sequence(first: Path, name: str, is_data: bool, device_note: str) -> Image:
    image = bpy.data.images.load(str(first))
    images.prepare(image, is_data)
    image.name, image.source = name, "SEQUENCE"
    tags.NOTES.update(image, device=device_note)
    if first.parent.parent == frame_folders.beside(bpy.data.filepath):
        image.filepath = frame_folders.relative(first)
    return image
