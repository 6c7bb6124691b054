"""What the sidebar and the status bar say about work in progress, and about what stands in for a live pattern."""

import bpy

from .. import compat, tags
from ..bpy_types import Context, Layout, Scene
from ..cache import renders, scheduler, sequences, sync
from ..cache.policy import Need
from ..cache.tasks import running
from ..model import recipes
from ..model.stack import Layer
from .rows import note


def draw_progress(layout: Layout, context: Context) -> None:
    """Draws a progress bar for the running task. A sequence that is baking in the background gets a pause button."""
    if task := next((each for each in (renders.task, running) if each.steps), None):
        layout.progress(factor=task.share, text=f"{task.title}: {task.progress}  (Esc stops)", translate=False)
        return
    manager, task = context.window_manager, scheduler.background
    if task.steps or (manager.fractal_pauses_bakes and scheduler.is_baking()):
        row, is_paused = layout.row(align=True), manager.fractal_pauses_bakes
        row.progress(factor=task.share, text="Paused" if is_paused else f"Baking: {task.progress}")
        row.prop(manager, "fractal_pauses_bakes", text="", icon="PLAY" if is_paused else "PAUSE")


def draw_in_status_bar(header: bpy.types.Header, context: Context) -> None:
    if renders.task.steps or running.steps or scheduler.is_baking():
        row = header.layout.row()
        row.ui_units_x = 20
        draw_progress(row, context)


def draw_state(layout: Layout, layer: Layer, scene: Scene) -> None:
    """Draws notes on what is shown in place of the live pattern, and on any problem with the layer."""
    stack, is_osl_on = layer.stack, scene.render.engine == "CYCLES" and scene.cycles.shading_system
    if layer.pattern.description.is_scripted and not (is_osl_on and compat.device_runs_osl(scene)):
        note(layout, "This version draws only in Cycles with OSL on, on the CPU or OptiX", "ERROR")
    if stack.lock:
        note(layout, stack.lock, "LOCKED")
    need = sync.needs.get(layer.identity)
    if stack.shows_users_bake:
        note(layout, f"Baked on the {tags.NOTES.read(stack.baked_image()).get('device', 'CPU')}. Edits show in Live.")
    elif failure := scheduler.failure_of(layer.owner):
        note(layout, failure, "ERROR")
    elif need is Need.SEQUENCE:
        is_ready = sequences.is_shown(layer) or not scheduler.is_baking()
        note(layout, f"Some frames cannot be drawn live, so they {'are' if is_ready else 'are being'} baked.")
    elif need is Need.STILL:
        cause = "Too deep" if recipes.outruns_float32(layer) else "Too much work"
        state = "Refining a bake..." if scheduler.preview.steps else "Its shape is baked."
        note(layout, f"{cause} to draw live. {state}")
