"""Directing a picture: its size, colours, place and growth, and materials that travel between objects."""

import itertools
import math
import shutil

import bpy
import numpy as np
import pytest
from addon import Layer, recipes, selected, stills, user_files
from comparing import assert_differs, assert_matches, display, is_blank, matches
from modelling import RED, grid, is_all, paint, reopen, twin_of
from stage import FULL, add, add_picture, add_sun, at, baked, pixels, render, shorten, type_values

import fractal_addon
from fractal_addon.color import png

ops = bpy.ops.fractal


def set_values(**values):
    type_values({name.replace("__", "."): value for name, value in values.items()})


def hex_pixels(picture):
    levels = np.rint(display(picture)[..., :3] * 255).astype(np.uint8).reshape(-1, 3)
    return ["#" + each.tobytes().hex() for each in levels]


def red_card_with_a_layer(preset="julia_classic"):
    """The layer covers the whole card, and is nowhere pure red."""
    bpy.context.object.data.materials.append(paint("red", RED))
    ops.add_layer(preset=preset, style="GLOW")
    set_values(overlay__masked=False)
    shorten(selected().pattern)
    return selected()


def covered(engine="cycles"):
    return abs(render(engine, (64, 64))[..., :3] - RED).max(-1) > 1e-3


# Size, Move, Rotate, Detail, Speed and Grow

CONTROLS = {"picture_size": 1.7, "move": "0.1,-0.2", "rotate": 30, "detail": 0.5, "pace": 3}


@pytest.mark.parametrize(("preset", "more"), [("porcelain", {"grow": 0.6}), ("nebula", {})])
def test_the_controls_give_the_picture_that_a_bake_does(preset, more, engine):
    shorten(add_picture(preset).pattern)
    set_values(**CONTROLS, **more)
    bpy.context.scene.frame_set(48)
    assert_matches(render(engine), baked(preset, time=2, **CONTROLS, **more))


def test_a_click_in_the_gallery_keeps_the_size_and_the_place():
    add("porcelain")
    set_values(picture_size=2, move="0.25,0")
    ops.swap_preset(preset="julia")
    assert_matches(render("cycles"), baked("julia", picture_size=2, move="0.25,0"))


@pytest.mark.parametrize("speed", [0.25, 3])
def test_speed_changes_a_loop_which_still_closes(speed):
    def step():
        """Returns how far the palette turns in one frame."""
        offsets = []
        for number in (25, 26):
            bpy.context.scene.frame_set(number)
            offsets.append(selected().pattern.value("offset"))
        return offsets[1] - offsets[0]

    bpy.context.scene.frame_end = 100
    add("julia")
    ops.animate(kind="LOOP")
    usual = step()
    set_values(pace=speed)
    assert step() / usual == pytest.approx(speed, rel=0.05)
    first = at(1)
    assert_differs(at(40), first)
    assert_matches(at(101), first)


def test_grow_is_keyed_over_its_seconds_and_can_be_removed():
    add_picture("porcelain")
    ops.animate(kind="GROW", seconds=2)
    for frame, grow in ((1, 0), (25, 0.5), (49, 1), (200, 1)):
        bpy.context.scene.frame_set(frame)
        shown = render("cycles")
        assert is_blank(shown) if grow == 0 else matches(shown, baked("porcelain", grow=grow))
    bpy.context.scene.frame_set(1)
    ops.remove_animation()
    assert_matches(render("cycles"), baked("porcelain"))


# Swatches


def test_swatches_are_exact_and_do_not_build_on_each_other():
    layer = add_picture("porcelain")
    ops.set_colors(colors="#ffff00,#000080,#00ffff")
    ops.set_colors(colors="#c8102e,#0b3d2e")
    shown = render("cycles")
    assert_matches(shown, baked(fractal_addon.recolor(fractal_addon.load("porcelain"), "#c8102e,#0b3d2e")))
    assert hex_pixels(shown).count("#c8102e") > 0.5 * 128**2
    assert hex_pixels(shown).count("#0b3d2e") > 0.05 * 128**2
    assert layer.pattern.node.fractal_colors == "#0b3d2e,#c8102e"
    layer.pattern.node.fractal_swatch_1 = (0, 0, 1)
    assert hex_pixels(render("cycles")).count("#0000ff") > 0.5 * 128**2


def test_swatches_reach_the_metal_and_leave_a_keyed_colour():
    layer = add("lacquer")
    line = layer.pattern.socket("line_color")
    line.keyframe_insert("default_value")
    before = line.default_value[:]
    ops.set_colors(colors="#ffffff,#000080")
    assert layer.stack.finish.value("metal_color") == [1, 1, 1]
    assert line.default_value[:] == before


def test_swatches_come_from_an_image(tmp_path):
    logo = np.full((20, 20, 4), (200, 16, 46, 255), np.uint8)
    logo[:8] = 11, 61, 46, 255
    (tmp_path / "logo.png").write_bytes(png.encode(logo))
    layer = add("julia")
    ops.take_colors(filepath=str(tmp_path / "logo.png"))
    assert layer.pattern.node.fractal_colors == "#0b3d2e,#c8102e"
    ops.count_colors(more=1)
    assert layer.pattern.node.fractal_colors.count("#") == 3
    assert not bpy.data.images.get("logo.png")


def test_bad_swatches_change_nothing():
    add("julia")
    before = render("cycles", (32, 32))
    for colors in ("#c8102e", "red,green", "#123456," * 6):
        with pytest.raises(RuntimeError, match="colour"):
            ops.set_colors(colors=colors)
    assert np.array_equal(render("cycles", (32, 32)), before)


# Where


def test_a_band_covers_its_share_of_the_height(engine):
    red_card_with_a_layer("nebula")
    everywhere = covered(engine)
    ops.limit_layer(kind="BAND", start=0.5, end=0.75)
    band = covered(engine)
    rows = np.flatnonzero(band.any(1))
    assert (rows.min(), rows.max()) == (16, 31)
    assert np.array_equal(band[16:32], everywhere[16:32])
    ops.limit_layer(kind="NONE")
    assert np.array_equal(covered(engine), everywhere)
    ops.limit_layer(kind="BAND")
    assert np.array_equal(np.flatnonzero(covered(engine).any(1)), rows)


def test_a_band_is_level_on_a_model_that_stands_along_its_own_y():
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_cube_add(rotation=(math.pi / 2, 0, 0))
    camera = bpy.context.scene.camera
    camera.location, camera.rotation_euler = (0, -5, 0), (math.pi / 2, 0, 0)
    red_card_with_a_layer("nebula")
    ops.limit_layer(kind="BAND", start=0.75, end=1)
    assert np.flatnonzero(covered().any(1)).max() == 15
    glowing = bpy.context.object.active_material
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.mesh.primitive_cube_add()  # This one stands along Z.
    bpy.context.object.data.materials.append(glowing)
    assert np.flatnonzero(covered().any(1)).max() == 15


def test_a_gradient_fades_in_and_wear_rubs_patches_away():
    red_card_with_a_layer("nebula")
    whole = render("cycles", (64, 64))[..., 2].sum(1)
    ops.limit_layer(kind="GRADIENT", start=0.25, end=0.75)
    share = render("cycles", (64, 64))[..., 2].sum(1) / whole
    assert share[:16] == pytest.approx(1, abs=1e-3)
    assert share[48:] == pytest.approx(0, abs=1e-3)
    assert (np.diff(share[17:47]) < 0).all()
    ops.limit_layer(kind="WORN")
    left = []
    for wear in (0, 0.25, 0.5, 0.75, 1):
        set_values(where_wear=wear)
        left.append(render("cycles", (64, 64))[..., 2].sum() / whole.sum())
    assert left[0] == pytest.approx(1, abs=1e-4)
    assert left[-1] == pytest.approx(0, abs=1e-4)
    assert 0.3 < left[2] < 0.8
    assert left == sorted(left, reverse=True)


def test_a_whole_material_shows_its_ground_where_it_is_hidden(engine):
    def bare_colors():
        return set(hex_pixels(render(engine, (32, 32))[18:]))

    shorten(add_picture("porcelain").pattern)
    ops.limit_layer(kind="BAND", start=0.5, end=1)
    assert bare_colors() == set(hex_pixels(baked("porcelain", (1, 1), grow=0)))
    ops.set_colors(colors="#c8102e,#0b3d2e")
    assert bare_colors() == {"#c8102e"}
    set_values(finish__elsewhere="color", finish__bare_color="#0000ff")
    assert bare_colors() == {"#0000ff"}
    ops.stack_layer(preset="nebula")
    ops.limit_layer(kind="BAND", start=0.75, end=1)
    assert bare_colors() == {"#0000ff"}


def left_half_in_a_group():
    card = grid(16, 1)
    card.vertex_groups.new(name="left").add([each.index for each in card.data.vertices if each.co.x < 0], 1, "REPLACE")
    return card


@pytest.mark.blender_4
def test_a_vertex_group_limits_a_layer_and_follows_new_weights(engine):
    card = left_half_in_a_group()
    red_card_with_a_layer("nebula")
    ops.limit_layer(kind="VERTEX_GROUP", name="left")
    shown = covered(engine)
    assert shown[:, :28].mean() > 0.9
    assert not shown[:, 32:].any()
    card.vertex_groups["left"].add(list(range(len(card.data.vertices))), 1, "REPLACE")
    card.data.update()
    assert covered(engine)[:, 32:].mean() > 0.9


@pytest.mark.blender_4
def test_a_layer_follows_its_vertex_group_to_a_new_name(engine, tmp_path):
    left_half_in_a_group().vertex_groups.new(name="other")
    red_card_with_a_layer("nebula")
    ops.limit_layer(kind="VERTEX_GROUP", name="left")
    shown = covered(engine)
    reopen(tmp_path)
    bpy.context.object.vertex_groups["left"].name = "sleeve"
    bpy.context.view_layer.update()
    assert np.array_equal(covered(engine), shown)


def test_an_image_limits_a_layer_and_outlasts_it(tmp_path):
    red_card_with_a_layer("nebula")
    image = bpy.data.images.new("mask", 32, 32)
    image.pixels = np.repeat(np.arange(32 * 32) >= 512, 4).astype(float)
    image.pack()
    ops.limit_layer(kind="IMAGE", name="mask")
    shown = covered()
    assert shown[2:30].mean() > 0.9
    assert not shown[34:62].any()
    ops.limit_layer(kind="NONE")
    reopen(tmp_path)
    assert "mask" in bpy.data.images


@pytest.mark.parametrize(
    ("kind", "name", "cause"), [("VERTEX_GROUP", "arm", "no vertex group"), ("IMAGE", "x", "no image")]
)
def test_a_missing_group_or_image_is_refused(kind, name, cause):
    layer = red_card_with_a_layer()
    with pytest.raises(RuntimeError, match=cause):
        ops.limit_layer(kind=kind, name=name)
    assert layer.blend is None


def test_where_limits_one_layer_of_a_stack_and_is_saved_in_its_recipe(tmp_path):
    add_picture("julia")
    ops.stack_layer(preset="nebula")
    ops.limit_layer(kind="BAND", start=0, end=0.5)
    shown = render("cycles")
    assert_matches(shown[:62], baked("julia")[:62])
    assert_differs(shown[66:], baked("julia")[66:])
    assert not ops.bake.poll()
    ops.save_recipe(filepath=str(tmp_path / "band.json"))
    add(str(tmp_path / "band.json"))
    assert_matches(render("cycles"), shown)


@pytest.mark.parametrize("kind", ["BAND", "VERTEX_GROUP"])
def test_a_bake_a_texture_set_and_gltf_follow_where(kind, tmp_path):
    left_half_in_a_group()
    add_picture("julia")
    ops.limit_layer(kind=kind, start=0.5, end=1)
    set_values(finish__elsewhere="color", finish__bare_color="#000000")
    live = render("cycles", (32, 32))
    hidden = np.s_[18:] if kind == "BAND" else np.s_[:, 18:]
    assert live[..., :3].max() > 0.3

    def assert_is_limited():
        shown = render("cycles", (32, 32))[..., :3]
        assert shown[hidden].max() < 0.003
        assert shown.mean() == pytest.approx(live[..., :3].mean(), rel=0.2)

    selected().owner.fractal.width = selected().owner.fractal.height = 64
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "card.glb"))
    ops.bake(width=64, height=64)
    assert_is_limited()
    ops.bake_texture_set(width=64, height=64)
    assert_is_limited()
    bpy.data.objects.remove(bpy.context.object)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "card.glb"))
    assert_is_limited()


# Vary


def picture_of(obj, size=(64, 64), engine="cycles"):
    camera = bpy.context.scene.camera
    camera.location.xy = obj.location.xy
    return render(engine, size)


def test_vary_gives_each_object_its_own_picture_and_none_is_a_blob():
    card = bpy.context.object
    add_picture("porcelain")
    props = [card, *(twin_of(card, 3 * index) for index in range(1, 20))]
    plain = picture_of(card)
    set_values(vary=1)
    assert any(selected().pattern.value("vary_path"))
    pictures = [display(picture_of(each, (40, 40)))[..., :3] for each in props]
    assert min(abs(a - b).mean() for a, b in itertools.combinations(pictures, 2)) > 0.03

    def inked(picture):
        return (picture.max(-1) < 0.35).mean()

    assert max(map(inked, pictures)) < inked(display(plain)[..., :3]) + 0.12
    set_values(vary=0)
    assert_matches(picture_of(props[7]), plain)


def test_a_file_holds_the_picture_that_vary_gives_its_object(tmp_path, engine):
    bpy.context.object.name = "Stühl.007"
    shorten(add_picture("porcelain").pattern)
    set_values(vary=1)
    ops.bake_to_file(filepath=str(tmp_path / "own.exr"), width=128, height=128, samples=1, file_format="EXR32")
    shown = render(engine)
    assert_matches(shown, pixels(bpy.data.images.load(str(tmp_path / "own.exr"))))
    assert_differs(shown, baked("porcelain"))


@pytest.mark.parametrize("coordinates", ["UV", "box", "sphere"])
def test_vary_moves_the_automatic_bake_of_a_deep_view_and_a_file_agrees(coordinates, tmp_path, monkeypatch):
    def difference(first, second):
        return abs(display(first) - display(second))[..., :3].mean()

    monkeypatch.setattr(stills, "SIDES", (256,))
    card = bpy.context.object
    if coordinates == "sphere":
        bpy.data.objects.remove(card)
        bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=4)
        card = bpy.context.object
    layer, twin = add_picture("julia"), twin_of(card, 3)
    set_values(mapping__coordinates=coordinates, c="0,1", center="0,1", zoom=6)
    assert layer.pattern.description.is_baked
    grain = difference(picture_of(twin), picture_of(card))  # Each sample takes a nearby texel at random.
    set_values(vary=1)
    assert layer.pattern.description.is_baked
    shown = picture_of(card)
    assert difference(picture_of(twin), shown) > 4 * grain
    if coordinates == "UV":
        ops.bake_to_file(filepath=str(tmp_path / "own.exr"), width=64, height=64, samples=1, file_format="EXR32")
        own = pixels(bpy.data.images.load(str(tmp_path / "own.exr")))
        assert difference(shown, own) < 2 * grain


def test_one_bake_is_refused_for_objects_that_vary():
    card = bpy.context.object
    add_picture("julia")
    set_values(vary=1)
    assert ops.bake.poll()
    twin_of(card, 3)
    assert not ops.bake.poll()


def test_a_recipe_keeps_the_picture_that_vary_gave(tmp_path):
    add_picture("julia")
    set_values(vary=1, detail=0.6)
    ops.set_colors(colors="#c8102e,#0b3d2e")
    shown = render("cycles")
    ops.save_recipe(filepath=str(tmp_path / "varied.json"))
    add(str(tmp_path / "varied.json"))
    assert_matches(render("cycles"), shown)


# Variations


@pytest.mark.parametrize("preset", ["julia", "starfield", "marble"])
def test_a_variation_is_taken_and_leaves_keyed_inputs(preset):
    layer = add_picture(preset)
    layer.pattern.socket("density").keyframe_insert("default_value")
    density, before = layer.pattern.value("density"), render("cycles")
    with pytest.raises(RuntimeError, match="first"):
        ops.take_variation(number=1)
    ops.show_variations(seed=1, distance=0.8)
    assert np.array_equal(render("cycles"), before)
    ops.take_variation(number=5, seed=2)
    first = render("cycles")
    assert_differs(first, before)
    ops.take_variation(number=5, seed=3)
    assert_differs(render("cycles"), first)
    assert layer.pattern.value("density") == density


def test_a_solid_has_variations():
    bpy.data.objects.remove(bpy.context.object)
    ops.add_solid(preset="menger")
    ops.show_variations(seed=1)
    ops.take_variation(number=1, seed=1)
    assert selected().pattern.shape_node.value("swivel") != 0


# Real sizes


def period_of(row):
    """Returns the shift, in pixels, at which the picture best repeats."""
    errors = np.array([abs(row[:, shift:] - row[:, :-shift]).mean() for shift in range(20, 80)])
    return int(errors.argmin()) + 20


@pytest.mark.parametrize("coordinates", ["world", "box"])
@pytest.mark.parametrize(("scale", "heading"), [((3, 1, 1.2), 0), ((1.3, 0.2, 4), 30)])
def test_a_repeat_in_metres_holds_on_scaled_and_turned_walls(coordinates, scale, heading):
    bpy.data.objects.remove(bpy.context.object)
    turn, camera = math.radians(heading), bpy.context.scene.camera
    bpy.ops.mesh.primitive_cube_add(rotation=(0, 0, turn))
    bpy.context.object.scale = scale
    camera.location, camera.rotation_euler = (5 * math.sin(turn), -5 * math.cos(turn), 0), (math.pi / 2, 0, turn)
    add_picture("porcelain")
    set_values(mapping__size=0.53, mapping__coordinates=coordinates)
    shown = display(render("cycles", (200, 200)))[..., 0]  # A pixel is a centimetre.
    assert (period_of(shown), period_of(shown.T)) == (53, 53)


def test_a_texture_set_holds_a_world_mapping():
    bpy.context.object.location.x = bpy.context.scene.camera.location.x = 0.3
    add_picture("porcelain")
    set_values(mapping__coordinates="world", mapping__size=1.5)
    upright = render("cycles")
    set_values(mapping__turn=30)
    live = render("cycles")
    assert_differs(live, upright)
    ops.bake_texture_set(width=128, height=128, samples=1)
    assert_matches(render("cycles"), live)


def test_to_file_takes_a_size_on_paper(tmp_path):
    add("julia")
    ops.bake_to_file(filepath=str(tmp_path / "print.png"), paper="4 x 2 cm", dpi=254)
    image = bpy.data.images.load(str(tmp_path / "print.png"))
    assert image.size[:] == (400, 200)
    assert image.resolution[:] == pytest.approx((10_000, 10_000))


# Materials travel


def text(x):
    bpy.ops.object.text_add(location=(x, 0, 0))
    words = bpy.context.object
    words.data.body, words.data.size, words.data.offset = "H", 3, 0.04
    words.data.align_x = words.data.align_y = "CENTER"
    return words


def streakiness(picture):
    """Returns nearly 1 if the picture changes only round the middle, and 0.5 if it changes as much along rays."""
    down, across = np.gradient(display(picture)[..., :3].mean(-1))
    y, x = np.indices(down.shape) - (len(down) - 1) / 2
    along, around = abs(across * x + down * y).sum(), abs(across * y - down * x).sum()
    return around / (along + around)


@pytest.mark.parametrize("preset", ["julia", "nebula"])
def test_a_material_from_a_cube_suits_a_plane_and_text_and_the_cube_stays(preset, engine):
    card = bpy.context.object
    words = text(6)
    bpy.ops.mesh.primitive_cube_add(location=(3, 0, 0))
    cube, layer = bpy.context.object, add_picture(preset)
    shorten(layer.pattern)
    approved = picture_of(cube, engine=engine)
    for obj in (card, words):
        obj.data.materials.append(layer.owner)
    shown = picture_of(card, engine=engine)
    assert streakiness(shown) < 0.62
    assert not is_blank(shown)
    assert not is_blank(picture_of(words, engine=engine)[28:36, 24:40])
    assert_matches(picture_of(cube, engine=engine), approved)


@pytest.mark.blender_4
def test_many_objects_can_take_a_material_in_one_step():
    card, layer = bpy.context.object, add_picture("julia")
    approved, others = picture_of(card), [text(6), text(9)]
    for x in (12, 15):
        bpy.ops.mesh.primitive_monkey_add(location=(x, 0, 0))
        others.append(bpy.context.object)
        others[-1].modifiers.new("smooth", "SUBSURF")
    for obj in others:
        obj.data.materials.append(layer.owner)
    bpy.context.view_layer.update()
    assert not any(is_blank(picture_of(obj)[28:36, 24:40]) for obj in others)
    assert_matches(picture_of(card), approved)


def test_fitting_one_object_changes_no_other():
    card, layer = bpy.context.object, add_picture("julia")
    approved = picture_of(card)
    words = text(6)
    words.data.materials.append(layer.owner)
    before = picture_of(words)
    words.data.body = "HHH"
    ops.fit_mapping()
    assert_matches(picture_of(card), approved)
    assert_differs(picture_of(words)[:, 24:40], before[:, 24:40])


def test_chosen_coordinates_hold_for_every_object():
    card, layer = bpy.context.object, add_picture("julia")
    bpy.ops.mesh.primitive_cube_add(location=(3, 0, 0))
    cube = bpy.context.object
    cube.data.materials.append(layer.owner)
    bpy.context.view_layer.update()
    set_values(mapping__coordinates="screen")
    assert_matches(picture_of(cube), picture_of(card))


def test_add_layer_takes_the_selection():
    card = bpy.context.object
    card.data.materials.append(paint("red", RED))
    others = []
    for x, material in ((3, paint("other", RED)), (6, card.active_material), (9, None)):
        bpy.ops.mesh.primitive_plane_add(location=(x, 0, 0))
        others.append(bpy.context.object)
        others[-1].data.materials.append(material)
    for obj in (card, *others):
        obj.select_set(True)
    ops.add_layer(preset="julia", style="GLOW")
    assert [len(Layer.all_in(obj.active_material)) for obj in (card, *others)] == [1] * 4
    shown = picture_of(others[0])
    assert not is_all(shown, RED)
    assert_matches(shown, picture_of(card))


def test_the_add_menu_makes_a_plane_if_nothing_is_selected():
    bpy.data.objects.remove(bpy.context.object)
    ops.add_preset(preset="julia")
    assert_matches(render("cycles"), baked("julia"))
    ops.add_preset(preset="starfield")
    assert Layer.of(bpy.context.scene.world)


@pytest.mark.blender_4
def test_presets_become_assets_and_a_dropped_one_fits_its_object(capfd):
    names = ["julia", "starfield", "menger"]
    folder, libraries = user_files.assets(), bpy.context.preferences.filepaths.asset_libraries
    folder.mkdir(parents=True, exist_ok=True)
    for name in () if FULL else fractal_addon.presets().keys() - names:  # A file that is there is left alone.
        (folder / f"{name}.blend").write_text("mine")
    own = bpy.data.materials.new("Julia Set")
    before = {
        kind: sorted(getattr(bpy.data, kind).keys())
        for kind in ("materials", "worlds", "objects", "node_groups", "scenes")
    }
    for _ in range(2):
        ops.add_assets()
    assert before == {kind: sorted(getattr(bpy.data, kind).keys()) for kind in before}
    assert own.name == "Julia Set"
    assert [each.path for each in libraries if each.name.startswith("Fractal")] == [str(folder)]
    assert len(list(folder.glob("*.blend"))) == len(fractal_addon.presets())
    catalogs, dropped = (folder / "blender_assets.cats.txt").read_text(), []
    for name, kind in zip(names, ("materials", "worlds", "objects"), strict=True):
        with bpy.data.libraries.load(str(folder / f"{name}.blend"), assets_only=True) as (held, taken):
            assert getattr(held, kind) == [fractal_addon.presets()[name].title]
            setattr(taken, kind, getattr(held, kind)[:])
        (asset,) = getattr(taken, kind)
        assert asset.asset_data.catalog_id in catalogs
        assert np.ptp(asset.preview.image_pixels_float[:]) > 0.5
        dropped.append(asset)
    assert list(bpy.data.scenes) == [bpy.context.scene]
    bpy.context.object.scale.x = 2
    bpy.context.scene.camera.data.ortho_scale = 4
    bpy.context.object.data.materials.append(dropped[0])
    assert_matches(render("cycles", (128, 64)), baked("julia", (128, 64)))
    bpy.context.scene.collection.objects.link(dropped[2])
    assert Layer.of(dropped[2].active_material).pattern.shape_node.kind_name == "menger_shape"
    assert "Traceback" not in capfd.readouterr().err
    shutil.rmtree(folder)


# Depth


@pytest.mark.parametrize("style", ["INLAY", "ENGRAVE"])
def test_an_edge_catches_the_light_from_the_side_that_it_faces(style):
    add_sun((1.1, 0, 0))
    sun = bpy.data.objects["sun"]
    ops.add_layer(preset="lacquer", style=style)
    set_values(picture_size=5, move="0.9,0")
    inside = fractal_addon.bake(recipes.snapshot(selected().stack).recipe, (128, 128), "mask", samples=1) > 0.999
    lower, upper = (inside & ~np.roll(inside, rows, 0) for rows in (-2, 2))

    def contrast():
        shown = render("cycles")[..., :3].mean(-1)
        return shown[lower].mean() / shown[upper].mean()

    from_below = contrast()
    sun.rotation_euler.x *= -1
    brighter, darker = (from_below, contrast())[:: 1 if style == "INLAY" else -1]
    assert brighter > 1.5
    assert darker < 1 / 1.5
