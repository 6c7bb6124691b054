"""A recipe that is saved and added again gives the same picture at every frame."""

import os
import random
import tempfile

import bpy
import numpy as np
import pytest
import stage
from addon import Layer, curves, library, stills
from comparing import assert_matches, display

import fractal_addon
from fractal_addon import cli
from fractal_addon.errors import InputError
from fractal_addon.parameters.kinds import Angle, Choice, Color, Exponent, Pair, Switch, Toggle, Triple, Whole
from fractal_addon.surface.transforms import TRANSFORMS

operators = bpy.ops.fractal
FRAMES, SIZE = (1, 3, 6), (32, 32)
IS_LONG = stage.FULL or "FRACTAL_SEEDS" in os.environ  # That variable takes FIRST:END.
SEEDS = range(*map(int, os.environ.get("FRACTAL_SEEDS", "0:30" if stage.FULL else "0:6").split(":")))
PATTERNS = ["julia", "julia", "mandelbrot", "julia_classic", *["newton", "warp", "sun", "brocade"] * IS_LONG]
LEFT_ALONE = {"iterations", "iterations_per_zoom", "zoom", "position"}  # They would call for a bake, or are linked.


@pytest.fixture(autouse=True)
def empty_stage(monkeypatch):
    """Each test sets its own scene, and the node groups stay, as building them takes most of the time."""
    monkeypatch.setattr(stills, "SIDES", (32,))


def set_scene(place):
    """Makes a lit scene with no material or world, and turns the sidebar to `place`."""
    data = bpy.data
    data.batch_remove([*data.objects, *data.meshes, *data.materials, *data.worlds, *data.actions])
    bpy.context.scene.fractal_target = "MATERIAL"
    stage.set_up()
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = FRAMES[0], FRAMES[-1]
    stage.add_sun((0.3, 0.2, 0))
    scene.cycles.max_bounces = 1
    if place != "card":
        bpy.data.objects.remove(bpy.context.object)
    if place == "ball":
        bpy.ops.mesh.primitive_uv_sphere_add(segments=12, ring_count=6)
    if place == "world":
        scene.fractal_target = "WORLD"
        scene.camera.data.type, scene.camera.data.lens, scene.camera.rotation_euler = "PERSP", 18, (1.4, 0, 0.2)


def owner():
    return bpy.context.scene.world or bpy.context.object.active_material


def film():
    pictures = []
    if world := bpy.context.scene.world:
        world.cycles.sampling_method = "NONE"  # It has nothing to light, and the map takes seconds.
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        pictures.append(stage.render("cycles", SIZE))
    return np.concatenate(pictures)


def settings():
    """Returns each value that can change the picture, at each frame, even if another layer hides it now."""
    found = {}
    for frame in FRAMES:
        bpy.context.scene.frame_set(frame)
        for index, look in enumerate(Layer.all_in(owner())):
            for group in [group for group in look.groups if look.stack.layers[1:] or group.kind_name != "blend"]:
                for name, parameter in group.definition.parameters.items():
                    if not (parameter.section and group.definition.has_effect(name)):
                        continue
                    if name in group.inputs and not group.socket(name).is_linked:
                        value = np.ravel(group.value(name)).astype(float).tolist()
                        found[frame, index, group.kind_name, name] = value
                    elif name in group.options and name not in group.inputs:
                        found[frame, index, group.kind_name, name] = group.options[name]
    return found


def key(holder, name, values):
    for frame, value in values.items():
        setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame)


def nearly(value):
    return pytest.approx(value, rel=1e-4, abs=1e-5) if isinstance(value, list) else value


def assert_comes_back(place, folder, prepare=lambda: None, story=""):
    """Saves each look of the material or world, and imports them in order into an empty scene."""
    before, values, paths = film(), settings(), []
    for look in {each.stack: each for each in Layer.all_in(owner())}.values():
        look.select()
        paths.append(str(folder / f"{look.key}.json"))
        operators.save_recipe(filepath=paths[-1])
    set_scene(place)
    prepare()
    for path in paths:
        operators.import_file(filepath=path)
    wrong = (abs(display(film()) - display(before)) > 3 / 255).any(-1).mean()
    assert wrong < 0.02, f"{wrong:.0%} of the pixels differ. {story}"
    again = settings()
    lost = {name: (value, again.get(name)) for name, value in values.items() if again.get(name) != nearly(value)}
    assert not lost, story
    return before


def prefix_of(look, group):
    return next((f"{part}." for part, each in look.host.parts() if each and each.node == group.node), "")


class Editor:
    """Makes random edits of the kinds that the sidebar, the node editor and the timeline allow."""

    def __init__(self, seed, saved):
        self.random, self.saved, self.story = random.Random(seed), saved, []

    def preset(self):
        name = self.random.choice(PATTERNS)
        self.story.append(name)
        recipe = fractal_addon.load(name)
        return self.saved(recipe.replace(iterations=16) if "iterations" in recipe.parameters else recipe)

    def edit(self):
        kinds = [self.value] * 4 + [self.keys] * 5 + [self.option] * 4
        kinds += [self.stack, self.overlay, self.transform, self.animate, self.ramp, self.time, self.stretch]
        look, edit = self.random.choice(Layer.all_in(owner())), self.random.choice(kinds)
        look.select()
        self.story.append(f"| {edit.__name__} on {look.name}:")
        try:
            edit(look)
        except (InputError, RuntimeError) as refusal:
            if "Traceback" in str(refusal):
                raise
            self.story.append("refused")

    def parameter(self, look, wanted):
        group = self.random.choice(look.groups)
        found = [
            each
            for name, each in group.definition.parameters.items()
            if each.section and group.definition.has_effect(name) and name not in LEFT_ALONE and wanted(group, each)
        ]
        if not found:
            raise InputError("There is nothing to edit.")
        parameter = self.random.choice(found)
        self.story.append(f"{group.kind_name}.{parameter.name}")
        return group, parameter

    def input(self, look):
        return self.parameter(
            look, lambda group, each: each.name in group.inputs and not group.socket(each.name).is_linked
        )

    def near(self, group, parameter):
        now, (low, high) = group.value(parameter.name), parameter.limits

        def moved(number, by):
            return min(max(float(number) + self.random.uniform(-by, by), low), high)

        if isinstance(parameter, Toggle):
            return not now
        if isinstance(parameter, Color):
            return [self.random.random() for _ in range(3)]
        if isinstance(parameter, Pair | Triple):
            return [moved(part, 0.3) for part in now]
        if isinstance(parameter, Whole):
            return round(moved(now, 3))
        if isinstance(parameter, Exponent):
            return self.random.choice([2, 2.5, 3])
        return moved(now, 90 if isinstance(parameter, Angle) else max(abs(now) * 0.7, 0.3))

    def value(self, look):
        group, parameter = self.input(look)
        if not curves.is_animated(group.socket(parameter.name)):
            group.set_values(**{parameter.name: self.near(group, parameter)})

    def keys(self, look):
        group, parameter = self.input(look)
        socket = group.socket(parameter.name)
        for frame in sorted(self.random.sample(range(-1, 9), self.random.choice([1, 2, 2, 3]))):
            group.set_values(**{parameter.name: self.near(group, parameter)})
            socket.keyframe_insert("default_value", frame=frame)
        easing = self.random.choice(["LINEAR", "BEZIER", "CONSTANT"])
        self.story.append(easing)
        for point in (point for curve in curves.curves_of(socket) for point in curve.keyframe_points):
            point.interpolation = "CONSTANT" if isinstance(parameter, Toggle) else easing

    def option(self, look):
        group, parameter = self.parameter(look, lambda _, each: isinstance(each, Choice | Switch | Exponent))
        if isinstance(parameter, Choice):
            value = self.random.choice(list(parameter.among))
        else:
            value = not group.options[parameter.name] if isinstance(parameter, Switch) else self.random.choice([3, 2.5])
        self.story.append(str(value))
        operators.set_value(name=prefix_of(look, group) + parameter.name, value=str(value))

    def stack(self, look):
        operators.stack_layer(preset=self.preset())

    def overlay(self, look):
        styles = ["PAINT", "GLOW", *["INLAY", "ENGRAVE"] * (look.host.target == "MATERIAL")]
        self.story.append(style := self.random.choice(styles))
        operators.add_layer(preset=self.preset(), style=style)

    def transform(self, look):
        self.story.append(kind := self.random.choice(list(TRANSFORMS)))
        operators.add_transform(kind=kind)

    def animate(self, look):
        operators.animate(kind="LOOP")

    def ramp(self, look):
        for stop in list(look.node("ramp").color_ramp.elements)[::3] if look.node("ramp") else ():
            key(stop, "color", {frame: (*(self.random.random() for _ in range(3)), 1) for frame in (1, 6)})

    def time(self, look):
        if not curves.curves_of(socket := look.pattern.socket("time")):
            socket.driver_remove("default_value")
            key(socket, "default_value", {1: self.random.uniform(0, 5), 6: self.random.uniform(0, 5)})

    def stretch(self, look):
        if empty := look.stack.projector:
            key(empty, "location", {1: empty.location.copy(), 6: (0.3, -0.2, empty.location.z)})


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_come_back(seed, saved, tmp_path):
    editor, place = Editor(seed, saved), ("card", "ball", "world")[seed % 3]
    set_scene(place)
    (operators.add_world if place == "world" else operators.add_material)(preset=editor.preset())
    for _ in range(10):
        editor.edit()
    bpy.context.scene.frame_set(editor.random.randrange(8))
    operators.refresh()
    assert_comes_back(place, tmp_path, story=f"On a {place}: {' '.join(editor.story)}")


@pytest.fixture
def rabbit(saved):
    return saved(fractal_addon.load("julia", c=(-0.12, 0.75), iterations=16, speed=0))


def turn_off_seamless(look):
    stage.set_option(look.pattern, "seamless", False)


def stack_a_seamless_layer_on_one_that_is_not(look):
    turn_off_seamless(look)
    with tempfile.TemporaryDirectory() as folder:
        fractal_addon.save(fractal_addon.load("julia", seamless=True, iterations=16, opacity=0.3), f"{folder}/a.json")
        operators.stack_layer(preset=f"{folder}/a.json")


def key_the_mapping_and_the_finish(look):
    key(look.stack.mapping.socket("offset"), "default_value", {1: (0, 0, 0), 6: (0.4, 0.1, 0)})
    key(look.stack.finish.socket("strength"), "default_value", {1: 1, 6: 0.2})


def turn_and_dim_the_world(look):
    look.stack.mapping.set_values(tilt=25)
    key(look.stack.mapping.socket("spin"), "default_value", {1: 2.5, 6: 3.5})
    look.stack.finish.set_values(strength=0.4, light=3)


def move_the_projector(look):
    stage.set_option(look.stack.mapping, "coordinates", "projector")
    key(look.stack.projector, "rotation_euler", {1: (0, 0, 0.3), 6: (0.2, 0, 1)})


def key_the_power_from_a_whole_one(look):
    bpy.ops.fractal.set_value(name="power", value="2.5")
    key(look.pattern.socket("power"), "default_value", {1: 2, 6: 3})


@pytest.mark.parametrize(
    ("place", "edit"),
    [
        ("ball", turn_off_seamless),
        ("ball", stack_a_seamless_layer_on_one_that_is_not),
        ("card", key_the_mapping_and_the_finish),
        ("world", turn_and_dim_the_world),
        ("ball", move_the_projector),
        ("card", key_the_power_from_a_whole_one),
    ],
)
def test_an_edit_comes_back(place, edit, rabbit, tmp_path):
    set_scene(place)
    (operators.add_world if place == "world" else operators.add_material)(preset=rabbit)
    unedited = film()
    edit(Layer.of(owner()))
    assert abs(assert_comes_back(place, tmp_path) - unedited).mean() > 0.005


def test_a_card_that_was_stretched_keeps_its_circles_round(rabbit, tmp_path):
    def stretch():
        bpy.context.object.scale.y = 0.5

    set_scene("card")
    stage.add(rabbit).stack.mapping.set_values(offset=(0.1, 0))
    stretch()
    assert_comes_back("card", tmp_path, stretch)


@pytest.mark.parametrize(("add", "preset"), [("add_volume", "cloud"), *[("add_solid", "menger")] * IS_LONG])
def test_a_solid_and_a_volume_keep_their_finishes(add, preset, tmp_path):
    """Only the values are compared, since rendering either takes minutes."""
    set_scene("nothing")
    getattr(operators, add)(preset=preset)
    look = Layer.of(owner())
    if look.host.has_surface:
        stage.set_option(look.stack.finish, "style", "emissive")
    key(look.stack.finish.socket("strength"), "default_value", {1: 2, 6: 0.2})
    operators.save_recipe(filepath=str(tmp_path / "a.json"))
    before = settings()
    set_scene("nothing")
    operators.import_file(filepath=str(tmp_path / "a.json"))
    assert settings() == {name: nearly(value) for name, value in before.items()}


def test_a_worlds_recipe_bakes_as_the_sidebar_does(rabbit, tmp_path):
    set_scene("world")
    operators.add_world(preset=rabbit)
    look = Layer.of(owner())
    turn_and_dim_the_world(look)
    bpy.context.scene.frame_set(3)
    recipe, ours, theirs = (str(tmp_path / name) for name in ("a.json", "a.npy", "b.npy"))
    operators.save_recipe(filepath=recipe)
    operators.bake_to_file(filepath=ours, height=32, samples=1)
    assert cli.main(["bake", recipe, "-o", theirs, "--size", "64x32", "--samples", "1", "--time", str(3 / 24)]) == 0
    assert_matches(np.load(theirs), np.load(ours))
    stage.make_the_camera_panoramic()
    assert_matches(np.load(theirs), stage.render("cycles", (64, 32)))
    assert fractal_addon.load(recipe).world["light"] == 3


def test_a_preset_has_its_keys_and_the_next_one_takes_them_away(rabbit):
    set_scene("card")
    look = stage.add(rabbit)
    key(look.pattern.socket("rotation"), "default_value", {1: 0, 6: 1})
    key(look.stack.finish.socket("strength"), "default_value", {1: 1, 6: 0.2})
    keyed = film()
    operators.save_preset(name="Keyed", replace=True)
    try:
        set_scene("card")
        stage.add(rabbit)
        still = film()
        operators.swap_preset(preset="own:Keyed")
        assert_matches(film(), keyed)
        operators.swap_back()
        assert_matches(film(), still)
    finally:
        library.choose(bpy.context, "own:Keyed")
        operators.delete_preset()
