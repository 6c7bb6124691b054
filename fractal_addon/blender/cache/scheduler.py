"""Keeps each material and world in sync as the user edits it, in the background.

A handler reports what Blender has updated, so a timer tick costs next to nothing while the user is idle. After an edit,
the `preview` task shows the current frame first. The `background` task bakes any sequence once the edits have paused.
"""

import time
from dataclasses import dataclass

import bpy

from ...digests import digest
from ...errors import FractalError
from .. import tags
from ..bpy_types import Node, Owner, Tree
from ..data import curves
from ..data.blocks import all_owners, with_uid
from ..data.links import socket_values
from ..model import framing
from ..model.stack import Layer
from ..nodes import working_space
from ..scene import solids, usage
from . import close_ups, sequences, solid_meshes, sync
from .policy import Need
from .tasks import Task, redraw_progress, running
from .timers import Failure

_PAUSE_SECONDS = 1.0  # without an edit, before a sequence is baked


@dataclass
class _Status:
    """What is known of one material or world, and what remains to be done for it."""

    signature: str = ""
    is_preview_due: bool = True
    sequence_due_at: float | None = 0
    follows_frames: bool = False  # whether what it shows must be chosen again at each frame
    failure: Failure | None = None


class _OwnerTask(Task):
    uid = 0  # of the material or world that it works on


preview, background = _OwnerTask(), _OwnerTask()

_updated: set[int] = set()  # This and `_statuses` go by the owner's session_uid.
_statuses: dict[int, _Status] = {}
_seen: dict[str, float] = {}  # the scene and the frame at the last tick


def notice(owner: Owner) -> None:
    """Marks a material or world as updated by Blender. The next tick checks whether it really changed."""
    _updated.add(owner.session_uid)


def request(owner: Owner) -> None:
    """Schedules a sync of a material or world, even if its values have not changed."""
    _statuses.pop(owner.session_uid, None)
    notice(owner)


def stop() -> None:
    """Drops the work in progress. It is still due, and a sequence resumes from its files."""
    preview.stop()
    background.stop()


def reset() -> None:
    """Stops the work and forgets every owner's status, after an undo or when another file or scene is opened."""
    stop()
    for known in (_updated, _statuses, _seen, sync.needs):
        known.clear()


def failure_of(owner: Owner) -> str | None:
    status = _statuses.get(owner.session_uid)
    return status.failure.message if status and status.failure else None


def has_work() -> bool:
    return bool(_updated) or any(map(_is_due, _statuses.values()))


def is_baking() -> bool:
    """Tells whether a bake that a render would need is unfinished."""
    due = {uid for uid, status in _statuses.items() if _is_due(status)}
    return any(uid in due and need is not Need.LIVE for (uid, _), need in sync.needs.items())


def tick() -> None:
    """Looks for edits, then advances one due preview, or else one due background bake. The timer calls it."""
    if preview.steps or background.steps:
        bpy.context.view_layer.update()  # This reports any edit that the user has made since the last tick.
    _schedule_changed_owners()
    if running.steps:
        stop()
        return
    is_playing = any(window.screen.is_animation_playing for window in bpy.context.window_manager.windows)
    due = {uid: status for uid, status in _statuses.items() if _is_due(status)}
    previews = [uid for uid, status in due.items() if status.is_preview_due]
    if is_playing:
        preview.stop()
        for layer in (layer for uid in previews for layer in _layers_with_sequences(uid) if not layer.stack.lock):
            sequences.AutomaticSequence(layer).show()
    if previews and not is_playing:
        _advance(preview, preview.uid if preview.steps else previews[0])
    elif not bpy.context.window_manager.fractal_pauses_bakes:
        now = time.monotonic()
        ready = [
            uid for uid, status in due.items() if status.sequence_due_at is not None and status.sequence_due_at <= now
        ]
        if ready:
            _advance(background, background.uid if background.steps else ready[0])


def _is_due(status: _Status) -> bool:
    return (status.is_preview_due or status.sequence_due_at is not None) and (
        not status.failure or status.failure.is_due
    )


def _schedule_changed_owners() -> None:
    """Marks work as due for each owner that was edited, or that needs a new preview because the frame changed."""
    scene = bpy.context.scene
    if _seen.get("scene") != scene.session_uid:
        reset()
        _updated.update(owner.session_uid for owner in usage.owners_in(scene))
    has_moved = _seen.get("frame") != scene.frame_current_final
    _seen.update(scene=scene.session_uid, frame=scene.frame_current_final)
    moved = {uid for uid, status in _statuses.items() if status.follows_frames} if has_moved else set()
    if not (_updated or moved):
        return
    updated = _updated.copy()
    _updated.clear()
    solids.separate_copies(bpy.context.view_layer.objects.active)
    for owner in (owner for owner in all_owners() if owner.session_uid in updated or owner.session_uid in moved):
        uid, signature = owner.session_uid, _signature(owner)
        status = _statuses.get(uid)
        if uid in updated and (status is None or status.signature != signature):
            _statuses[uid] = _Status(signature, sequence_due_at=time.monotonic() + _PAUSE_SECONDS)
            stopped = (preview, background)
        elif status and uid in moved:
            status.signature, status.is_preview_due, stopped = signature, True, (preview, preview)
        else:
            continue
        for task in (task for task in stopped if task.uid == uid):
            task.stop()


def _advance(task: _OwnerTask, uid: int) -> None:
    """Runs the task for one tick, first starting it on the owner `uid` if it is idle. An error is kept for a retry."""
    status = _statuses[uid]
    try:
        if task.steps is None:
            if (owner := with_uid(all_owners(), uid)) is None:
                del _statuses[uid]
                return
            task.uid = uid
            task.begin(sync.preview(owner) if task is preview else sync.sync(owner), f"Baking {owner.name}")
        if task.advance():
            _note_finished(task, status)
    except Exception as error:  # A fault in one material must not keep the others from being synced.
        status.failure = Failure(error, status.failure)
        task.stop()
    redraw_progress()


def _note_finished(task: _OwnerTask, status: _Status) -> None:
    """Updates what is still due for an owner, now that one of its tasks has ended."""
    layers, has_sequences = sync.drawn_layers(with_uid(all_owners(), task.uid)), bool(_layers_with_sequences(task.uid))
    status.follows_frames = has_sequences or any(map(close_ups.has_mesh_for_each_frame, layers))
    status.is_preview_due = task is background  # The present frame may differ from the sequence's, by unkeyed edits.
    if task is background or not (has_sequences or any(layer.stack.lock for layer in layers)):
        status.sequence_due_at, status.failure = None, None


def _layers_with_sequences(uid: int) -> list[Layer]:
    layers = sync.drawn_layers(with_uid(all_owners(), uid))
    return [layer for layer in layers if sync.needs.get(layer.identity) is Need.SEQUENCE]


def _signature(owner: Owner) -> str:
    """Returns a digest of everything that affects an owner's bakes. Our own automatic bakes do not change it."""
    layers, scene = sync.drawn_layers(owner), bpy.context.scene
    if not layers:
        return ""
    stacks = dict.fromkeys(layer.stack for layer in layers)
    shapes = [shape.node.id_data for layer in layers if (shape := layer.pattern.shape_node)]
    switches = [node for stack in stacks for node in stack.nodes("color switch", "surface switch")]
    trees = [_tree_content(tree, switches) for tree in dict.fromkeys((*(each.tree for each in layers), *shapes))]
    try:
        areas = [framing.varied_area(stack.layers[0]) for stack in stacks]
    except FractalError:
        areas = []
    meshes: list[object] = [
        solids.resolution(obj, "Render") for layer in layers for obj in solid_meshes.stand_ins(layer)
    ]
    meshes += map(close_ups.signature, layers)
    clock = curves.scene_frames(scene), curves.frames_per_second(scene), curves.pace(scene)
    keys = [(layer.key, layer.needs_color_fit) for layer in layers]
    return digest(keys, trees, areas, meshes, clock, sequences.default_side(owner), working_space.matrix())


def _tree_content(tree: Tree, left_out: list[Node]) -> object:
    links = sorted((link.from_node.name, link.to_node.name, link.is_muted) for link in tree.links)
    targets = (
        target.id for curve in curves.drivers_in(tree) for each in curve.driver.variables for target in each.targets
    )
    animation = [list(curves.animation_of(block).values()) for block in dict.fromkeys((tree, *filter(None, targets)))]
    return [_node_content(node) for node in tree.nodes if node not in left_out], links, animation


def _node_content(node: Node) -> object:
    group = getattr(node, "node_tree", None)
    stored = tags.DESCRIPTION.read(group) if group else {}
    is_shader = any(socket.type == "SHADER" for socket in node.outputs)
    ramp = getattr(node, "color_ramp", None)
    return (
        node.mute,
        _tree_content(group, []) if group and tags.KEY not in group else None,
        [
            getattr(node, name, None)
            for name in ("operation", "use_clamp", "clamp", "clamp_factor", "integer", "boolean")
        ],
        (stored.get("options"), stored.get("unrolled"), tags.STATE.read(node).get("digits")),
        None if is_shader else socket_values((*node.inputs, *node.outputs)),
        ramp and (ramp.color_mode, ramp.interpolation, [(each.position, each.color[:]) for each in ramp.elements]),
    )
