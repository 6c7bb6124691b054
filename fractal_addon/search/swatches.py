"""Recolouring a whole layer from two to five colours, its "swatches".

The layer keeps its light and dark: its darkest colour becomes the darkest swatch, its lightest the lightest, and the
rest fall in between. Round each swatch lies a stretch of the palette that holds exactly that colour.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..color import oklab, png, srgb
from ..color.oklab import Colors
from ..color.palette import Palette, fitted_ramp, from_hex
from ..errors import InputError, quoted
from ..formats import sources
from ..graph.tables import RAMP_STOPS, RGB, TABLE_SIZE
from ..parameters.configurable import Configurable
from ..parameters.kinds import Color
from ..recipes.layer import LayerRecipe
from ..recipes.recipe import Recipe
from ..surface.finishes import Shading, SurfaceOverlay

FEWEST, MOST = 2, 5
_FLAT = 0.27  # the share of the way from one swatch to the next that still has the first one's colour
_APART = 0.24  # how much lighter or darker than the palette a colour must be to get a swatch of its own
_CLOSING = 0.08  # the share of a palette that is blended back into its start, if its ends differ
_ALIKE = 0.09  # the distance in Oklab within which an image's colours count as one
_LEAST_SHARE = 0.01  # the share of an image that a colour must cover to count


def names_a_file(colors: object) -> bool:
    return isinstance(colors, str | os.PathLike) and Path(colors).suffix.lower() == ".png"


def parse(colors: Any) -> list[RGB]:
    """Reads swatches from hex codes, in a text or a list, or from a PNG file. They come sorted from dark to light."""
    if names_a_file(colors):
        return of_image(sources.read_png(colors))
    codes = re.split(r"[\s,;]+", colors.strip(" ,;\r\n")) if isinstance(colors, str) else list(colors)
    for code in codes:
        if not re.fullmatch(r"#?([0-9a-fA-F]{3}){1,2}", str(code)):
            raise InputError(f"A colour is a hex code such as #c8102e, not {quoted(code)}.")
    if not FEWEST <= len(codes) <= MOST:
        raise InputError(f"Give {FEWEST} to {MOST} colours, such as #c8102e,#0b3d2e. That is {len(codes)}.")
    digits = (str(code).lstrip("#") for code in codes)
    return _sorted([from_hex(each if len(each) == 6 else re.sub(".", r"\g<0>\g<0>", each)) for each in digits])


def as_text(swatches: Sequence[RGB]) -> str:
    """Returns the swatches as hex codes, with commas between."""
    return ",".join(f"#{color.tobytes().hex()}" for color in srgb.to_bytes(swatches))


def halfway(first: RGB, second: RGB) -> RGB:
    """Returns the colour that looks halfway between two others."""
    return _rgb(_between([first, second], np.array([0.5]))[0])


def of_image(pixels: png.Pixels) -> list[RGB]:
    """Returns an image's two to five main colours. Each is one that the image holds, so a logo's are exact."""
    step = max(round((pixels.shape[0] * pixels.shape[1] / 250_000) ** 0.5), 1)
    shown = pixels[::step, ::step].reshape(-1, 4)
    codes, counts = np.unique(shown[shown[:, 3] > 127, :3] @ [65536, 256, 1], return_counts=True)
    levels = (codes[:, None] >> [16, 8, 0]) & 255
    places, left = oklab.from_linear(srgb.decode(levels / 255, np.where)), counts.astype(float)
    found: list[RGB] = []
    cells = np.unique(np.floor(places / _ALIKE) @ [10_000, 100, 1], return_inverse=True)[1]
    while len(found) < MOST and left.sum() > _LEAST_SHARE * counts.sum():
        commonest = int((left * (cells == np.bincount(cells, left).argmax())).argmax())
        distances = np.linalg.norm(places - places[commonest], axis=1)
        if left[distances < _ALIKE].sum() < _LEAST_SHARE * counts.sum():
            break
        found.append(from_hex(f"{codes[commonest]:06x}"))
        left[distances < _ALIKE * 1.7] = 0
    if len(found) < FEWEST:
        raise InputError(f"The image has fewer than {FEWEST} clearly different colours.")
    return _sorted(found)


def colors_of(layer: LayerRecipe, finish: Configurable | None, finish_values: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the palette and the colours that swatches replace, by name. A finish's names start with "finish."."""
    pattern = layer.definition
    found = {name: layer.parameters[name] for name in _color_names(pattern)}
    found |= {"palette": layer.palette} if layer.palette else {}
    values = {**finish.default_values, **finish_values} if finish else {}
    if finish and "metal_color" in _color_names(finish):
        found["finish.metal_color"] = values["metal_color"]
    return found


def typical(colors: Mapping[str, Any], layer: LayerRecipe, count: int) -> list[RGB]:
    """Returns the layer's own colours that this many swatches would replace, from dark to light."""
    own = _paints(colors, layer)
    lightness = _lightness(own)
    wanted = np.linspace(lightness.min(), lightness.max(), count)
    return [_rgb(own[abs(lightness - each).argmin()]) for each in wanted]


def recolored(colors: Mapping[str, Any], layer: LayerRecipe, swatches: Sequence[RGB]) -> dict[str, Any]:
    """Returns what `colors_of` gave, in the swatches' colours. The first swatch replaces the darkest."""
    if not colors:
        raise InputError(f"'{layer.definition.title}' has fixed colours.")
    lightness = _lightness(_paints(colors, layer))

    def rank(own: Colors) -> Colors:
        """Returns each colour's place among the swatches, from 0 for the first."""
        return (_lightness(own) - lightness.min()) / max(np.ptp(lightness), 1e-6) * (len(swatches) - 1)

    changed: dict[str, Any] = {}
    for name, value in colors.items():
        if isinstance(value, Palette):
            own = value.look_up(np.linspace(0, 1, TABLE_SIZE)).T
            ranks = _closed(rank(own))
            mixed = _between(swatches, ranks)
            changed[name] = _ramp(_as_light(mixed, own) if layer.definition.is_sky else mixed)
        elif _is_light(name, layer):
            changed[name] = _rgb(
                _as_light(np.array([swatches[_light_rank(name, colors, layer, len(swatches))]]), np.array([value]))[0]
            )
        else:
            changed[name] = swatches[round(float(np.clip(rank(np.array([value]))[0], 0, len(swatches) - 1)))]
    return changed


def recolor(recipe: Recipe, colors: Any) -> Recipe:
    """Returns a copy of the recipe in two to five colours: hex codes such as "#c8102e,#0b3d2e", or a PNG's own."""
    swatches, part = parse(colors), "overlay" if recipe.overlay else "finish"
    values = getattr(recipe, part)
    finish = (SurfaceOverlay if recipe.overlay else Shading).of(values)
    changes: dict[str, Any] = {}
    for number, layer in enumerate(recipe.layers, 1):
        if (own := colors_of(layer, finish, values)) or (number == len(recipe.layers) and not changes):
            for name, value in recolored(own, layer, swatches).items():
                changes[name.replace("finish.", f"{part}.") if "." in name else f"{number}.{name}"] = value
    return recipe.replace(**changes)


def _color_names(part: Configurable) -> list[str]:
    return [name for name, each in part.inputs.items() if isinstance(each, Color) and part.has_effect(name)]


def _is_light(name: str, layer: LayerRecipe) -> bool:
    """Tells whether a colour is that of a light, which keeps its brightness. All of a sky's are."""
    parameter = layer.declared.get(name)
    return isinstance(parameter, Color) and (parameter.is_light or layer.definition.is_sky)


def _light_rank(name: str, colors: Mapping[str, Any], layer: LayerRecipe, count: int) -> int:
    """Returns which swatch tints a light. The brightest takes the last, and the others those before it in turn."""
    lights = [each for each in colors if _is_light(each, layer)]
    lights.sort(key=lambda each: -_lightness(np.array([colors[each]]))[0])
    return (-1 - lights.index(name)) % count


def _paints(colors: Mapping[str, Any], layer: LayerRecipe) -> Colors:
    """Returns the colours that set the layer's range of light and dark. Lights count only if there are no others."""
    paints = {name: value for name, value in colors.items() if not _is_light(name, layer)} or dict(colors)
    if (palette := paints.pop("palette", None)) is None:
        return np.array([*paints.values()])
    lightness = _lightness(palette.table.T)
    apart = [each for each in paints.values() if abs(lightness - _lightness(np.array(each))).min() > _APART]
    return np.vstack([palette.table.T, *apart])


def _lightness(colors: Colors) -> Colors:
    return oklab.from_linear(np.maximum(colors, 0))[..., 0]


def _sorted(swatches: list[RGB]) -> list[RGB]:
    return sorted(swatches, key=lambda color: float(_lightness(np.array(color))))


def _rgb(color: Colors) -> RGB:
    red, green, blue = color.tolist()
    return red, green, blue


def _closed(ranks: Colors) -> Colors:
    """Bends the end of a palette back to its start, so that no hard edge shows where it wraps round."""
    return ranks + (ranks[0] - ranks[-1]) * ((np.linspace(0, 1, len(ranks)) - 1) / _CLOSING + 1).clip(0, 1)


def _between(swatches: Sequence[RGB], ranks: Colors) -> Colors:
    """Returns the colour at each place among the swatches. They blend in Oklab, and are exact near a whole place."""
    keys, ranks = np.array(swatches), ranks.clip(0, len(swatches) - 1)
    lower = np.minimum(ranks.astype(int), len(keys) - 2)
    share = ((ranks - lower - _FLAT) / (1 - 2 * _FLAT)).clip(0, 1)[:, None]
    first, second = oklab.from_linear(keys[lower]), oklab.from_linear(keys[lower + 1])
    blended = oklab.to_linear(first + (second - first) * share).clip(0, 1)
    return np.where(share == 0, keys[lower], np.where(share == 1, keys[lower + 1], blended))


def _as_light(tints: Colors, lights: Colors) -> Colors:
    """Returns the tints at the brightness of the lights. Black has no hue, and gives white light."""
    tints = tints + 1e-4
    return tints * (lights.max(-1, keepdims=True) / tints.max(-1, keepdims=True))


def _ramp(colors: Colors) -> Palette:
    """Returns a palette with few enough stops for a Color Ramp. It has a stop at each end of every flat stretch."""
    is_step = (np.diff(colors, axis=0) != 0).any(1)
    ends = np.flatnonzero(is_step[1:] != is_step[:-1]) + 1
    return fitted_ramp(colors.T, 2 / 255, ends[: RAMP_STOPS // 2].tolist())[0]
