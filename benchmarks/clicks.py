"""Runs inside Blender, for waits.py. It prints the seconds that each first click takes, as JSON.

Its arguments are presets.
Each click is made in a fork of a Blender that has shown the gallery and has one material on the default cube. So no
click finds the nodes or the caches that another one made.
"""

import json
import os
import sys
import time
import warnings
from functools import partial

import bpy
from bl_ext.user_default.fractal_addon import fractal_addon

ops = bpy.ops.fractal
FORMULAS = ("z^3 - z^2 + c", "c*cos(z)", "(z^2 + c)/(z - 0.4)")
OPTIONS = {"coloring": "triangle", "lighting": "studio", "texture": "sparks", "inside": "multiplier"}


def in_a_fork(click, first=lambda: None):
    reading, writing = os.pipe()
    if not os.fork():
        try:
            first()
            began = time.perf_counter()
            click()
            os.write(writing, str(time.perf_counter() - began).encode())
        finally:
            os._exit(0)
    os.close(writing)
    os.wait()
    return float(os.read(reading, 100))


def set_option(name, value):
    """Sets it as the panel does, in any release."""
    nodes = bpy.context.object.active_material.node_tree.nodes
    pattern = next(node for node in nodes if node.type == "GROUP" and "Iterations" in node.inputs)
    setattr(pattern, f"fractal_julia_{name}", value)


warnings.simplefilter("ignore", DeprecationWarning)  # Python warns of any fork in a process that has threads.
fractal_addon.presets()
ops.add_material(preset="starfield_classic")
bpy.context.view_layer.update()
shown = partial(ops.swap_preset, preset="julia")
names = sys.argv[sys.argv.index("--") + 1 :]
found = {
    "preset": {name: in_a_fork(partial(ops.swap_preset, preset=name)) for name in names},
    "Randomize": {f"seed {seed}": in_a_fork(partial(ops.randomize, seed=seed), shown) for seed in range(11, 17)},
    "option": {name: in_a_fork(partial(set_option, name, value), shown) for name, value in OPTIONS.items()},
    "formula": {text: in_a_fork(partial(ops.set_formula, formula=text), shown) for text in FORMULAS},
}
print(json.dumps(found))
