"""A look's palette: a Color Ramp, or a packed strip of pixels where a ramp's 32 stops cannot hold it."""

from typing import Any

import bpy
import numpy as np

from ...color.palette import Palette
from ...errors import InputError
from ...graph.tables import RAMP_STOPS, TABLE_SIZE, Table
from ...recipes.keys import Keys
from ..animation import curves, keys
from ..groups import images, trees, working_space
from ..groups.group_node import source_of
from .look import LoneLook, Look

_PIXELS_PER_ENTRY = 63  # the most that fits the 16,384 pixels that graphics cards allow
_STRIP = (TABLE_SIZE - 1) * _PIXELS_PER_ENTRY + 1


def source(look: Look) -> Any:
    """The node that gives the palette's colours."""
    return look.node("strip") or look.needed("ramp", "Palette")


def entry(look: Look) -> Any:
    """The socket that takes the place in the palette."""
    return (look.node("strip place") or look.needed("ramp", "Palette")).inputs[0]


def strip_image(look: Look) -> Any:
    return (strip := look.node("strip")) and strip.image


def write(look: Look, palette: Palette) -> None:
    if isinstance(look, LoneLook):
        look.pattern.set_options(own_palette=look.pattern.subject.as_own_palette(palette))
        return
    ramp, strip = look.needed("ramp", "Palette"), look.node("strip")
    readers = [link.to_socket for link in source(look).outputs[0].links]
    if strip:
        earlier = strip.image
        for node in filter(None, (strip, look.node("strip place"))):
            look.tree.nodes.remove(node)
        images.retire(earlier)
    fits = len(palette.stops) <= RAMP_STOPS
    stops = (palette if fits else palette.thinned(RAMP_STOPS)).stops
    shown = tuple((position, working_space.from_rec709(color)) for position, color in stops)
    trees.fill_ramp(ramp.color_ramp, Table(shown, palette.stepped))
    colors = ramp if fits else _add_strip(look, palette, ramp)
    for reader in readers:
        look.tree.links.new(colors.outputs[0], reader)


def write_keys(look: Look, track: Keys) -> None:
    """Keys the stops of a layer's ramp. Palettes that one ramp cannot hold stop for stop are resampled until it can."""
    if not track:
        return
    counts, rate = {len(palette.stops) for _, palette in track}, curves.frames_per_second(bpy.context.scene)
    fits = len(counts) == 1 and max(counts) <= RAMP_STOPS
    palettes = {time * rate: palette if fits else palette.thinned(RAMP_STOPS) for time, palette in track}
    write(look, next(iter(palettes.values())))
    for index, element in enumerate(source(look).color_ramp.elements):
        stops = {frame: palette.stops[index] for frame, palette in palettes.items()}
        positions = {frame: position for frame, (position, _) in stops.items()}
        colors = {frame: (*working_space.from_rec709(color), 1) for frame, (_, color) in stops.items()}
        for name, values in (("position", positions), ("color", colors)):
            if len(set(values.values())) > 1:
                keys.write_property(element, name, values)


def is_animated(look: Look) -> bool:
    """Whether keys or drivers move any stop of the layer's ramp."""
    ramp = look.node("ramp")
    prefix = ramp and ramp.color_ramp.path_from_id()
    return bool(ramp) and any(path.startswith(prefix) for path in curves.animation_of(look.tree))


def read(look: Look) -> Palette:
    if isinstance(look, LoneLook):
        return look.pattern.subject.own_palette
    node = source(look)
    if node.type == "TEX_IMAGE":
        if node.image is None or tuple(node.image.size) != (_STRIP, 1):
            raise InputError("The palette's strip has lost its image. Load a palette again.")
        pixels = np.empty((_STRIP, 4), np.float32)
        node.image.pixels.foreach_get(pixels.ravel())
        table = working_space.to_rec709(pixels[::_PIXELS_PER_ENTRY, :3].astype(float)).T.round(7)
        return Palette.of_table(
            table, stepped=bool((pixels[1::_PIXELS_PER_ENTRY] == pixels[:-1:_PIXELS_PER_ENTRY]).all())
        )
    ramp = node.color_ramp
    if ramp.color_mode != "RGB" or ramp.interpolation not in ("LINEAR", "CONSTANT"):
        table = np.array([ramp.evaluate(at)[:3] for at in np.linspace(0, 1, TABLE_SIZE)])
        return Palette.of_table(working_space.to_rec709(table).T)
    colors = working_space.to_rec709(np.array([element.color[:3] for element in ramp.elements])).tolist()
    stops = tuple((element.position, tuple(color)) for element, color in zip(ramp.elements, colors, strict=True))
    stops = tuple(sorted(stops, key=lambda stop: stop[0]))  # keys may move one stop past another
    return Palette(stops, ramp.interpolation == "CONSTANT").named_if_built_in()


def _add_strip(look: Look, palette: Palette, ramp: Any) -> Any:
    """The palette as an image, so fine that it needs no blending."""
    place = look.add("strip place", "ShaderNodeVectorMath", "Palette Place", operation="MULTIPLY_ADD")
    place.inputs[1].default_value = (_STRIP - 1) / _STRIP, 0, 0
    place.inputs[2].default_value = 0.5 / _STRIP, 0.5, 0
    strip = look.add("strip", "ShaderNodeTexImage", "Palette Strip", extension="EXTEND")
    # Closest takes no mip map in EEVEE, which would blur the colours wherever they change quickly.
    strip.interpolation = "Closest"
    strip.image = images.of_pixels(palette.look_up(np.linspace(0, 1, _STRIP)).T[None], f"{look.owner.name} Palette")
    place.location, strip.location = (
        (ramp.location.x - 200, ramp.location.y + 300),
        (ramp.location.x, ramp.location.y + 300),
    )
    look.tree.links.new(source_of(ramp.inputs[0]), place.inputs[0])
    look.tree.links.new(place.outputs[0], strip.inputs[0])
    return strip
