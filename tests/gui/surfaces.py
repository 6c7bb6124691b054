"""Add to faces in Edit Mode, stop and finish a bake by Cycles, restore, and reshape a curve; with undo."""

import sys
import time
from pathlib import Path

import bpy
from mathutils import Matrix

sys.path.insert(0, str(Path(__file__).parent))
import user
from journey import card, is_baking, look, start


def slot_names():
    return [slot.name for slot in bpy.context.object.material_slots]


def run(*operators):
    with user.in_viewport():
        for operator in operators:
            operator()
        bpy.ops.ed.undo_push()
    yield from user.settle()


def bake(side):
    with user.in_viewport():
        bpy.ops.fractal.bake_texture_set("INVOKE_DEFAULT", True, width=side, height=side)
    yield from user.settle()


def bake_in_cycles(card):
    """Starts the user's own bake, which goes on until Esc."""
    scene, tree = bpy.context.scene, bpy.data.materials["Material"].node_tree
    tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
    tree.nodes.active.image = bpy.data.images.new("Target", 64, 64)
    card.data.materials[0] = bpy.data.materials["Material"]
    scene.render.engine, scene.render.threads_mode, scene.render.threads = "CYCLES", "FIXED", 1
    scene.cycles.samples, scene.cycles.use_adaptive_sampling, scene.cycles.use_denoising = 1_000_000, False, False
    objects = bpy.context.view_layer.objects
    active, objects.active = objects.active, card
    active.select_set(False)
    card.select_set(True)
    with user.in_viewport():
        bpy.ops.object.bake("INVOKE_DEFAULT")
    objects.active = active
    yield from user.until(lambda: bpy.app.is_job_running("OBJECT_BAKE"))


def journey():
    ops = bpy.ops
    yield from start()
    yield from card()
    yield from run(ops.object.editmode_toggle, ops.mesh.subdivide, ops.mesh.select_all)
    yield from run(lambda: ops.mesh.select_mode(type="FACE"), lambda: ops.mesh.select_random(ratio=0.5))
    yield from run(lambda: ops.fractal.add_material(preset="mandelbrot_classic"))
    name = look().owner.name
    assert slot_names() == ["", name]
    yield from run(ops.object.editmode_toggle)

    tree, reader = look().tree, look().stack.finish.socket("color")
    invert = tree.nodes.new("ShaderNodeInvert")
    tree.links.new(reader.links[0].from_socket, invert.inputs[1])
    tree.links.new(invert.outputs[0], reader)
    materials = bpy.data.materials.keys()
    yield from bake(2048)
    assert is_baking()
    yield from user.press("ESC")
    yield from user.until(lambda: not is_baking())
    assert (slot_names(), len(bpy.data.scenes), bpy.data.materials.keys()) == (["", name], 1, materials)

    yield from run()
    yield from bake(96)
    yield from user.until(lambda: look() is None)
    assert slot_names() == ["", f"{name} Textures"]
    assert max(bpy.data.images[f"{name} Textures Emission"].pixels[:][::4]) > 0.5
    yield from user.undo()
    assert slot_names() == ["", name]
    yield from run(ops.fractal.restore_materials)
    assert slot_names() == [""]

    yield from run(ops.curve.primitive_bezier_circle_add)
    curve = bpy.context.object.data
    curve.dimensions, curve.fill_mode = "2D", "BOTH"
    yield from run(ops.fractal.add_material, ops.object.editmode_toggle, lambda: ops.transform.resize(value=(3, 3, 3)))
    yield from user.until(lambda: abs(bpy.context.object.data.texspace_size[0] - 3) < 0.01)

    # No timer may edit the file while the user's own bake reads it.
    yield from run(ops.object.editmode_toggle)
    yield from bake_in_cycles(bpy.data.objects["Plane"])
    curve.transform(Matrix.Scale(2, 4))
    look().pattern.set_values(center=(0, 1), zoom=9)
    rested_at = time.monotonic() + 1.5  # By then each timer has had its turn.
    yield from user.until(lambda: time.monotonic() > rested_at)
    assert bpy.app.is_job_running("OBJECT_BAKE")
    assert (round(curve.texspace_size[0]), look().pattern.description.is_baked) == (3, False)
    yield from user.press("ESC")
    yield from user.until(lambda: round(curve.texspace_size[0]) == 6 and look().pattern.description.is_baked)


user.run(journey())
