"""A seeded random walk of operators, hand edits, duplicates, undo, saving and reopening.

After each step, all that the user has made must still be there. A refusal must change nothing. Now and then, a render
must match the bake of the recipe that Save Recipe writes.
"""

import random
import textwrap

import bpy
import modelling
import numpy as np
import pytest
import stage
from addon import Layer, compat, curves, record, selected, settle, stills
from comparing import display

import fractal_addon

SIDE, FRAMES = 24, (1, 2, 3)
SEEDS, STEPS = (range(12), 80) if stage.FULL else (range(2), 40)
PRESETS = {
    "julia": {"c": (-0.12, 0.75), "iterations": 20},
    "mandelbrot": {"center": (0, 1), "iterations": 40},
    "newton": {"iterations": 8, "finish.style": "emissive"},
    "julia_classic": {"iterations": 20},
    "starfield_classic": {},
}
VALUES = {
    "zoom": ("0", "0.5", "7"),
    "rotation": ("0", "30"),
    "density": ("1", "2"),
    "power": ("2", "3"),
    "palette": ("ember", "neon"),
    "opacity": ("1", "0.5"),
    "blend": ("screen", "multiply", "normal"),
    "twist": ("40",),
}
HAND_EDITED = ("rotation", "density", "offset", "radius", "c")
operators = bpy.ops.fractal


def material():
    return bpy.context.object.active_material


def whole_state():
    """Returns everything about the material that a step could change."""
    tree = material().node_tree
    nodes = {
        node.name: (
            str(node.items()),
            node.mute,
            getattr(node, "node_tree", None),
            [str(np.array(getattr(socket, "default_value", 0))) for socket in node.inputs],
            [stop.color[:] for stop in node.color_ramp.elements] if node.type == "VALTORGB" else None,
        )
        for node in tree.nodes
    }
    links = sorted((link.from_socket.path_from_id(), link.to_socket.path_from_id()) for link in tree.links)
    return material().name, nodes, links, dict(curves.animation_of(tree))


class Walker:
    """Takes the steps, and remembers what the user has made. Each thing is known by a mark that no other has."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.story = random.Random(seed), folder, []
        self.marks = {}  # For each mark: its kind, and the key of the layer that it is on, if any.
        self.earlier_marks = None

    def step(self):
        buttons = [self.set_value] * 3 + [self.swap, self.swap, self.back, self.stack, self.remove, self.move]
        buttons += [self.animate, self.animate, self.unanimate, self.randomize, self.transform, self.bake]
        edits = [self.key, self.drive, self.link, self.key_ramp, self.duplicate, self.rename, self.select]
        others = [self.undo, self.reopen, self.copy_material, self.wait]
        step = self.random.choice(buttons + edits + others)
        self.story.append(step.__name__)
        if step != self.undo:
            bpy.ops.ed.undo_push()
            self.earlier_marks = dict(self.marks)
        if step in buttons:
            self.press(step)
        else:
            step()
        self.check_marks()

    def press(self, button):
        operators.refresh()  # What is pending is no part of the next button's work.
        before = whole_state()
        try:
            button()
        except RuntimeError as refusal:
            assert "Traceback" not in str(refusal)  # noqa: PT017
            self.story.append("(refused)")
            assert whole_state() == before

    def preset(self):
        name = self.random.choice(list(PRESETS))
        self.story.append(name)
        fractal_addon.save(fractal_addon.load(name, **PRESETS[name]), self.folder / f"{name}.json")
        return str(self.folder / f"{name}.json")

    def set_value(self):
        name = self.random.choice(list(VALUES))
        self.story += [name, value := self.random.choice(VALUES[name])]
        operators.set_value(name=name, value=value)

    def swap(self):
        operators.swap_preset(preset=self.preset())

    def back(self):
        operators.swap_back()

    def stack(self):
        if len(selected().stack.layers) < 3:
            operators.stack_layer(preset=self.preset())

    def remove(self):
        key = selected().key
        operators.remove_layer()
        self.marks = {mark: (kind, on) for mark, (kind, on) in self.marks.items() if on != key}

    def move(self):
        operators.move_layer(direction=self.random.choice(["UP", "DOWN"]))

    def animate(self):
        self.story.append(kind := self.random.choice(["LOOP", "MORPH", "ZOOM"]))
        operators.animate(kind=kind)

    def unanimate(self):
        operators.remove_animation()

    def randomize(self):
        if not selected().pattern.definition.fits_colors:  # The others take seconds, and may leave the fixed samples.
            operators.randomize(seed=self.random.randrange(9))

    def transform(self):
        operators.add_transform(kind="mirror")

    def bake(self):
        operators.bake(width=8, height=8, samples=1)
        selected().pattern.node.fractal_show = "LIVE"

    def select(self):
        operators.select_layer(layer=self.random.randrange(len(Layer.all_in(material()))) + 1)

    def mark(self, kind, layer=None):
        """Returns a new number near 0.5, which float32 holds exactly."""
        mark = 0.5 + len(self.story) / 4096
        self.marks[mark] = kind, layer and layer.key
        return mark

    def free_socket(self, may_be_ours=False):
        pattern, taken = selected().pattern, selected().pattern.taken_inputs
        if (
            may_be_ours
            and "c" in taken
            and all("sin(" in each.driver.expression for each in curves.drivers_of(pattern.socket("c")))
        ):
            taken -= {"c"} if curves.drivers_of(pattern.socket("c")) else set()
        names = [name for name in HAND_EDITED if name in pattern.inputs.keys() - taken]
        self.story.append(name := self.random.choice(names) if names else "nothing")
        return pattern.socket(name) if names else None

    def key(self):
        if socket := self.free_socket():
            for frame, value in ((1, self.mark("key", selected())), (3, 0.75)):
                socket.default_value = (value, 0.3, 0) if socket.type == "VECTOR" else value
                socket.keyframe_insert("default_value", frame=frame)

    def drive(self):
        if socket := self.free_socket(may_be_ours=True):
            curve = socket.driver_add("default_value", 0 if socket.type == "VECTOR" else -1)
            curve.driver.expression = f"{self.mark('driver', selected())} + frame / 50"

    def link(self):
        if socket := self.free_socket():
            value = socket.id_data.nodes.new("ShaderNodeValue")
            value.outputs[0].default_value = mark = self.mark("link", selected())
            value.label, selected().pattern.node[f"wants {mark}"] = str(mark), socket.name
            socket.id_data.links.new(value.outputs[0], socket)

    def key_ramp(self):
        ramp = selected().node("ramp")
        if ramp and not curves.curves_of(stop := ramp.color_ramp.elements[1], "color"):
            stop.color[0] = self.mark("key", selected())
            stop.keyframe_insert("color", frame=1)

    def duplicate(self):
        ours = sorted(filter(record.is_ours, material().node_tree.nodes), key=lambda node: node.location[:])
        modelling.duplicate(self.random.choice(ours)).label = str(self.mark("node"))

    def rename(self):
        node = self.random.choice(sorted(material().node_tree.nodes, key=lambda node: node.location[:]))
        # Blender 4 leaves the keys and drivers of a renamed node behind.
        if compat.HAS_ZONES or not any(
            path.startswith(node.path_from_id()) for path in curves.animation_of(node.id_data)
        ):
            node.name = f"Step {len(self.story)}"

    def undo(self):
        if self.earlier_marks is not None:
            bpy.ops.ed.undo_push()
            bpy.ops.ed.undo()
            self.marks, self.earlier_marks = self.earlier_marks, None

    def reopen(self):
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "walk.blend"))
        bpy.ops.wm.revert_mainfile()
        self.earlier_marks = None

    def copy_material(self):
        bpy.context.object.active_material = material().copy()

    def wait(self):
        bpy.context.scene.frame_set(self.random.choice(FRAMES))
        settle()

    def check_marks(self):
        tree = material().node_tree
        labelled = {node.label: node for node in tree.nodes}
        keys = {point.co.y for curve in compat.every_curve(tree) for point in curve.keyframe_points}
        expressions = " ".join(curve.driver.expression for curve in curves.drivers_in(tree))
        for mark, (kind, key) in self.marks.items():
            found = {"key": mark in keys, "driver": f"{mark} +" in expressions}.get(kind, str(mark) in labelled)
            assert found, kind
            if kind == "link":  # A link waits while the layer shows a pattern that has no such socket.
                node = next(layer.pattern.node for layer in Layer.all_in(material()) if layer.key == key)
                socket = node.inputs.get(node[f"wants {mark}"])
                assert socket is None or socket.links[0].from_node == labelled[str(mark)]

    def check_render(self):
        """Stills and sequences are resampled, so this compares the mean colours of blocks of pixels."""
        frame = self.random.choice(FRAMES)
        bpy.context.scene.frame_set(frame)
        picture = stage.render("cycles", (4 * SIDE, 4 * SIDE))
        operators.save_recipe(filepath=str(self.folder / "now.json"))
        recipe = fractal_addon.load(self.folder / "now.json")
        baked = fractal_addon.bake(recipe, (4 * SIDE, 4 * SIDE), time=frame / 24, samples=1)
        ours, theirs = (
            display(each[..., :3].clip(0, 1).reshape(6, 16, 6, 16, 3).mean((1, 3))) for each in (picture, baked)
        )
        assert abs(ours - theirs).max() < 0.05


@pytest.mark.parametrize("seed", SEEDS)
def test_the_users_work_survives_and_renders_are_right(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (8, 4 * SIDE))
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = FRAMES[0], FRAMES[-1]
    scene.render.resolution_x = scene.render.resolution_y = 4 * SIDE
    walker = Walker(seed, tmp_path)
    operators.add_material(preset=walker.preset())
    try:
        for count in range(1, STEPS + 1):
            walker.step()
            if count % 5 == 0:
                walker.check_render()
    except Exception as error:
        error.add_note(textwrap.fill(" ".join(walker.story), 200))
        raise
    print(f"measured walk {seed}: {walker.story.count('(refused)')} refusals, {len(walker.marks)} marks kept")
