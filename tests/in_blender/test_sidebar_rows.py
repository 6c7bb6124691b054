"""Every row that the sidebar shows changes the picture."""

import math
import types

import bpy
import numpy as np
import pytest
from addon import PANELS, Layer, selected, stills
from stage import FULL, add_sun, render, set_resolution, shorten

CASES = [
    ("add_material", "porcelain", {}),
    ("add_layer", "julia_classic", {"style": "GLOW"}),
    ("add_world", "warp", {}),
    ("add_volume", "galaxy", {}),
    ("add_solid", "menger", {}),
    ("add_node", "julia_classic", {}),
]
MORE_CASES = [
    ("add_layer", "lacquer", {"style": "INLAY"}),
    *(("add_material", name, {}) for name in ("julia", "koi", "mandala", "brocade", "newton", "marble", "starfield")),
    *(("add_layer", "rings", {"style": style}) for style in ("PAINT", "GLOW", "ENGRAVE")),
    *(("add_world", name, {}) for name in ("nebula", "deep_field", "galaxy", "mandelbrot")),
    *(("add_material", name, {}) for name in ("dust_towers", "planet", "ringed_planet", "night_sky")),
    ("add_volume", "cloud", {}),
    ("add_solid", "mandelbulb", {}),
]
# Without these, a row that works has nothing to act on: no point is inside, or the picture is its own mirror image.
PREPARED = {
    "newton": {"iterations": 6, "mask_level": 3},
    "mandelbrot": {"center": (-0.6, 0.3)},
    "starfield": {"lens": 50},
}
MOST_ITERATIONS = 40  # Cycles compiles every step again for each of the many renders.
NOT_OF_THE_PICTURE = ("label", "fractal_unrolled", "fractal_target", "view_transform")
BUTTON_SETTINGS = ("fractal_bpm", "fractal_bars")  # They act when Loop Bars or Endless Zoom is pressed.


class Recorder:
    """Stands in for a panel's layout, and lists the properties that are drawn in it."""

    def __init__(self, rows):
        self.rows = rows

    def __getattr__(self, name):
        return lambda *_, **__: Recorder(self.rows)

    def prop(self, holder, name, index=-1, **_):
        is_a_setting = isinstance(holder, bpy.types.PropertyGroup | bpy.types.WindowManager) or name in BUTTON_SETTINGS
        if not (is_a_setting or name in NOT_OF_THE_PICTURE or name.endswith("_fractional")):
            self.rows.append((holder, name, index))


class Drawer:
    """Stands in for a panel, of which Python cannot make an instance."""

    def __init__(self, panel, rows):
        self.panel, self.layout = panel, Recorder(rows)

    def __getattr__(self, name):
        found = getattr(self.panel, name)
        return types.MethodType(found, self) if isinstance(found, types.FunctionType) else found


def shown_rows():
    """Lists them by title. Mesh and Eye are left out, as they are for other outputs than a render."""
    rows, shown = [], {None}
    for panel in PANELS:
        if (
            panel.bl_label not in ("Mesh", "Eye")
            and getattr(panel, "bl_parent_id", None) in shown
            and (not hasattr(panel, "poll") or panel.poll(bpy.context))
        ):
            shown.add(panel.__name__)
            Drawer(panel, rows).draw(bpy.context)
    return {f"{getattr(holder, 'name', '')}.{name}[{index}]": (holder, name, index) for holder, name, index in rows}


def other_values(holder, name, index):
    """Returns values to try, each a clear step from the present one."""
    declared, now = holder.bl_rna.properties[name], getattr(holder, name)
    if declared.type == "ENUM":
        return [item.identifier for item in declared.enum_items if item.identifier != now]
    if declared.type == "BOOLEAN":
        return [not now]
    if declared.type == "STRING":
        if name == "fractal_colors":
            return ["#00ff00,#c000ff"]
        return ["2030-06-01"] if "date" in name else ["z^3 + c", "z^4 - 1 + z"]
    if declared.is_array and index < 0:
        return [(0, 1, 0, 1)[: len(now)], (0.8, 0, 1, 1)[: len(now)]]
    now = now[index] if index >= 0 else now
    steps = [now * 0.6, now + 0.37, now * 0.03, now + 3, now - 0.5, now + 20]
    return [value for value in (map(round, steps) if declared.type == "INT" else steps) if value != now]


def put(holder, name, index, value):
    if index < 0:
        setattr(holder, name, value)
    else:
        getattr(holder, name)[index] = value


def picture(side=32):
    return render("cycles", (side, side))[..., :3]


def changes(before, holder, name, index):
    """Tells whether any of the row's other values changes the picture. The row gets its own value back."""
    kept = getattr(holder, name)
    kept = kept[index] if index >= 0 else kept[:] if hasattr(kept, "__len__") else kept
    for value in other_values(holder, name, index):
        put(holder, name, index, value)
        print(name, value)  # This shows if the render fails.
        if is_changed := not np.allclose(picture(len(before)), before, atol=1e-5, rtol=0):
            break
    put(holder, name, index, kept)
    return is_changed


def add(operator, preset, options):
    """Adds the preset. One that needs a mesh gets a ball."""
    scene = bpy.context.scene
    bpy.data.objects.remove(bpy.data.objects["Plane"])
    scene.world, scene.fractal_target = bpy.data.worlds.new("grey"), "MATERIAL"
    if operator in ("add_material", "add_layer", "add_node"):
        bpy.ops.mesh.primitive_uv_sphere_add(rotation=(0.3, 0.2, 0.1))
    if operator == "add_node":
        bpy.context.object.data.materials.append(bpy.data.materials.new("own"))
    getattr(bpy.ops.fractal, operator)(preset=preset, **options)
    if operator == "add_node":
        layer = selected()
        layer.tree.links.new(layer.pattern.output("color"), layer.tree.get_output_node("ALL").inputs[0])
    if operator == "add_solid":
        set_resolution(16)
    owner = scene.world if operator == "add_world" else bpy.context.object.active_material
    for pattern in (layer.pattern for layer in Layer.all_in(owner) if "iterations" in layer.pattern.inputs):
        if pattern.value("iterations") > MOST_ITERATIONS:
            pattern.set_values(iterations=MOST_ITERATIONS)
            shorten(pattern)
    Layer.of(owner).pattern.set_values(**PREPARED.get(preset, {}))
    if operator == "add_world":
        scene.fractal_target = "WORLD"
        owner.cycles.sample_map_resolution = 32  # Cycles draws the whole sky into this map before each render.
        bpy.ops.mesh.primitive_ico_sphere_add(radius=0.7, location=(1.6, 0, -1))  # The sky lights this.


@pytest.mark.parametrize(("operator", "preset", "options"), CASES + MORE_CASES * FULL)
def test_a_nudge_to_each_row_changes_the_picture(operator, preset, options, monkeypatch):
    monkeypatch.setattr(stills, "SIDES", (256,))
    scene = bpy.context.scene
    scene.camera.location, scene.camera.rotation_euler = (0, -4, 0), (math.pi / 2, 0, 0)
    scene.camera.data.type, scene.camera.data.lens = "PERSP", 20 if operator == "add_world" else 62
    scene.cycles.max_bounces, scene.frame_end = 1, 30
    scene.frame_set(30)
    if hasattr(scene.cycles, "volume_biased"):  # The other method first measures the whole volume, for seconds.
        scene.cycles.volume_biased = True
    add_sun((1.1, 0, 0.4))
    add(operator, preset, options)
    before, dead, titles = picture(), [], sorted(shown_rows(), key=lambda title: "fractal_" in title)
    assert len(titles) > 8
    for title in titles:  # Options come last, as one may change other things with it.
        if title not in (rows := shown_rows()):
            continue
        # A small picture is quick, and a larger one catches a row that moves only a thin edge.
        if not (changes(before, *rows[title]) or changes(picture(256), *rows[title])):
            dead.append(title)
        before = picture() if "fractal_" in title else before
    assert not dead, " ".join(dead)
