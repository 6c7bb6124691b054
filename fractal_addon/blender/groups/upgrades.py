"""What a group says of itself, in the present format. No other code knows of earlier ones.

Nothing is rewritten on load. An old group is read as it is, and gives way to a new one when an option changes.
"""

import functools
import json
from typing import Any

VERSION = 2

_VIEW = "vector aspect time center radius zoom rotation"
_POLYNOMIAL = f"{_VIEW} power iterations iterations_per_zoom pan flip escape_radius"
_PAINTING = (
    "offset density speed depth stripes line_width line_color line_glow trap_center trap_size inside_color "
    "inside_offset relief bevel light_angle gloss mask_level invert_mask"
)
_SKY = (
    "vector aspect time seed position star_scale density size brightness halo spikes temperature color_spread "
    "twinkle twinkle_speed drift parallax pan"
)
# Version 1 had no stamp, and knew its sockets by their order.
_VERSION_1_INPUTS = {
    "julia": f"{_POLYNOMIAL} c {_PAINTING} feedback",
    "mandelbrot": f"{_POLYNOMIAL} {_PAINTING} feedback",
    "newton": f"{_VIEW} iterations iterations_per_zoom pan flip {_PAINTING} root_spread",
    "starfield": f"{_SKY} sky_color glow_color glow_radius glow_center",
    "nebula": f"{_SKY} scale gas glow warp roughness dust offset variety band band_width band_angle band_color churn",
    "julia_classic": f"{_POLYNOMIAL} c",
    "mandelbrot_classic": f"{_POLYNOMIAL} c",
    "starfield_classic": (
        "vector aspect time seed position parallax far_cells far_power far_radius far_color far_brightness near_cells "
        "near_power near_radius near_color near_brightness glow_center glow_power glow_radius glow_color"
    ),
    "mapping": "screen_aspect tiling offset aspect repeat blend spin tilt",
    "world_mapping": "spin tilt",
    "shading": "color surface across up strength roughness metallic glow metal_color metal_roughness",
    "world_shading": "color strength light",
}
_VERSION_1_OUTPUTS = {
    "mapping": "vector aspect position unwrapped across up",
    "world_mapping": "vector",
    "shading": "shader",
    "world_shading": "shader",
}
_VERSION_1_PATTERN_OUTPUTS = "color position weight surface mask height"


def _from_version_1(description: dict[str, Any]) -> dict[str, Any]:
    kind = description["kind"]
    outputs = _VERSION_1_OUTPUTS.get(kind, _VERSION_1_PATTERN_OUTPUTS)
    return description | {"inputs": _VERSION_1_INPUTS.get(kind, "").split(), "outputs": outputs.split()}


_STEPS = {1: _from_version_1}


@functools.lru_cache(256)
def described(stored: str) -> dict[str, Any]:
    """From a group's JSON. The result is shared, so it must not be changed."""
    description = json.loads(stored)
    for version in range(description.setdefault("version", 1), VERSION):
        description = _STEPS[version](description)
    return description


def is_readable(description: dict[str, Any]) -> bool:
    """One from a later Fractal still renders, but an edit could spoil it."""
    return bool(description["version"] <= VERSION)
