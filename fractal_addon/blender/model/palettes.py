"""A layer's palette: a Color Ramp, or a "strip" (a packed image one pixel high) if it needs over 32 stops."""

from typing import Any

import bpy
import numpy as np

from ...color.palette import Palette
from ...digests import digest
from ...errors import InputError
from ...graph.tables import RAMP_STOPS, TABLE_SIZE, Table
from ...recipes.keys import Keys
from ..bpy_types import Node, Socket
from ..data import curves, links
from ..nodes import images, trees, working_space
from .stack import Layer

_PIXELS_PER_ENTRY = 63  # the most that fits the 16,384 pixels that graphics cards allow
_STRIP = (TABLE_SIZE - 1) * _PIXELS_PER_ENTRY + 1
_RAMP_SETTINGS = ("color_mode", "interpolation", "hue_interpolation")


def source(layer: Layer) -> Node:
    """Returns the node that gives the palette's colours."""
    return layer.node("strip") or layer.required("ramp", "Palette")


def entry(layer: Layer) -> Socket:
    """Returns the socket that takes the position in the palette."""
    return (layer.node("strip place") or layer.required("ramp", "Palette")).inputs[0]


def read(layer: Layer) -> Palette:
    if layer.pattern.is_self_contained:
        return layer.pattern.definition.own_palette
    node = source(layer)
    if node.type == "TEX_IMAGE":
        image = node.image and node.image.original
        if image is None or tuple(image.size) != (_STRIP, 1):
            raise InputError("The palette's strip has lost its image. Load a palette again.")
        pixels = np.empty((_STRIP, 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
        table = working_space.to_rec709(pixels[::_PIXELS_PER_ENTRY, :3].astype(float)).T.round(7)
        is_stepped = bool((pixels[1::_PIXELS_PER_ENTRY] == pixels[:-1:_PIXELS_PER_ENTRY]).all())
        return Palette.of_table(table, stepped=is_stepped)
    ramp = node.color_ramp
    if ramp.color_mode != "RGB" or ramp.interpolation not in ("LINEAR", "CONSTANT"):
        table = np.array([ramp.evaluate(at)[:3] for at in np.linspace(0, 1, TABLE_SIZE)])
        return Palette.of_table(working_space.to_rec709(table).T)
    colors = working_space.to_rec709(np.array([element.color[:3] for element in ramp.elements])).tolist()
    stops = tuple((element.position, tuple(color)) for element, color in zip(ramp.elements, colors, strict=True))
    stops = tuple(sorted(stops, key=lambda stop: stop[0]))  # Keyframes may move one stop past another.
    return Palette(stops, ramp.interpolation == "CONSTANT").named_if_built_in()


def write(layer: Layer, palette: Palette) -> None:
    """Replaces the layer's palette. Raises if that would delete the user's keyframes or drivers."""
    if layer.pattern.is_self_contained:
        layer.pattern.set_options(own_palette=layer.pattern.definition.as_own_palette(palette))
        return
    ramp = layer.required("ramp", "Palette")
    if has_users_keys(layer):
        raise InputError("The ramp's stops have keys or drivers, which a new palette would delete. Clear them first.")
    remove_preset_keys(layer)
    remove_strip(layer)
    fits = len(palette.stops) <= RAMP_STOPS
    stops = (palette if fits else palette.thinned(RAMP_STOPS)).stops
    shown = tuple((position, working_space.from_rec709(color)) for position, color in stops)
    trees.fill_ramp(ramp.color_ramp, Table(shown, palette.stepped))
    if not fits:
        links.link_all(_add_strip(layer, palette, ramp).outputs[0], links.readers_of(ramp.outputs[0]))


def write_keys(layer: Layer, track: Keys) -> None:
    """Keyframes the ramp's stops from a track of palettes. They are resampled if one ramp cannot hold them all."""
    if not track:
        return
    counts, rate = {len(palette.stops) for _, palette in track}, curves.frames_per_second(bpy.context.scene)
    fits = len(counts) == 1 and max(counts) <= RAMP_STOPS
    palettes = {time * rate: palette if fits else palette.thinned(RAMP_STOPS) for time, palette in track}
    write(layer, next(iter(palettes.values())))
    for index, element in enumerate(source(layer).color_ramp.elements):
        stops = {frame: palette.stops[index] for frame, palette in palettes.items()}
        positions = {frame: position for frame, (position, _) in stops.items()}
        colors = {frame: (*working_space.from_rec709(color), 1) for frame, (_, color) in stops.items()}
        for name, values in (("position", positions), ("color", colors)):
            if len(set(values.values())) > 1:
                curves.write_keys(element, name, values)


def animation_digest(layer: Layer) -> str:
    """Returns a digest of the keyframes and drivers on the ramp's stops. It is empty if there are none."""
    ramp = layer.node("ramp")
    animation = curves.animation_of(layer.tree).items() if ramp else ()
    found = [content for path, content in animation if path.startswith(ramp.color_ramp.path_from_id())]
    return digest(found, size=4) if found else ""


def has_users_keys(layer: Layer) -> bool:
    """Tells whether the ramp has keyframes or drivers other than those that a preset put there."""
    return animation_digest(layer) not in ("", layer.preset_ramp_keys)


def remove_preset_keys(layer: Layer) -> None:
    """Removes the keyframes that a preset from the gallery put on the ramp, unless the user has edited them."""
    if layer.preset_ramp_keys and animation_digest(layer) == layer.preset_ramp_keys:
        for element in layer.node("ramp").color_ramp.elements:
            for name in ("position", "color"):
                curves.remove_keys(element, name)
    layer.preset_ramp_keys = ""


def ramp_settings(layer: Layer) -> list[Any] | None:
    """Returns the whole Color Ramp as plain data, since a Palette lacks its easing, colour mode and alpha.

    Returns None if the layer has a strip or no ramp, or if the user has animated the ramp.
    """
    if layer.node("strip") or not (node := layer.node("ramp")) or has_users_keys(layer):
        return None
    stops = [[element.position, element.color[:]] for element in node.color_ramp.elements]
    return [[getattr(node.color_ramp, name) for name in _RAMP_SETTINGS], stops]


def restore_ramp(layer: Layer, settings: list[Any] | None) -> None:
    """Gives the ramp back what `ramp_settings` returned."""
    if settings is None or has_users_keys(layer) or not (node := layer.node("ramp")):
        return
    (modes, stops), ramp = settings, node.color_ramp
    remove_strip(layer)
    trees.fill_ramp(ramp, Table(tuple((position, tuple(color[:3])) for position, color in stops), False))
    for element, (_, color) in zip(ramp.elements, stops, strict=False):
        element.color = color
    for name, mode in zip(_RAMP_SETTINGS, modes, strict=True):
        setattr(ramp, name, mode)


def remove_strip(layer: Layer) -> None:
    """Removes the strip, if there is one, and links the ramp to the inputs that the strip fed."""
    if strip := layer.node("strip"):
        image = strip.image
        if ramp := layer.node("ramp"):
            links.link_all(ramp.outputs[0], links.readers_of(strip.outputs[0]))
        layer.remove(*layer.nodes("strip", "strip place"))
        images.remove_if_unused(image)


def _add_strip(layer: Layer, palette: Palette, ramp: Node) -> Node:
    """Adds the palette as an Image Texture, so fine that it needs no interpolation. Returns that node."""
    place = layer.add("strip place", "ShaderNodeVectorMath", "Palette Place", operation="MULTIPLY_ADD")
    place.inputs[1].default_value = (_STRIP - 1) / _STRIP, 0, 0
    place.inputs[2].default_value = 0.5 / _STRIP, 0.5, 0
    # Closest takes no mip map in EEVEE, which would blur the colours wherever they change quickly.
    strip = layer.add("strip", "ShaderNodeTexImage", "Palette Strip", extension="EXTEND", interpolation="Closest")
    strip.image = images.of_pixels(palette.look_up(np.linspace(0, 1, _STRIP)).T[None], f"{layer.owner.name} Palette")
    strip.location = ramp.location.x, ramp.location.y + 300
    place.location = ramp.location.x - 200, ramp.location.y + 300
    if position := links.source_of(ramp.inputs[0]):
        layer.tree.links.new(position, place.inputs[0])
    layer.tree.links.new(place.outputs[0], strip.inputs[0])
    return strip
