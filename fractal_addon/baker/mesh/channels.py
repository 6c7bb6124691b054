"""Packs a material's shader inputs into colours that can be baked, here called channels, and turns those into maps."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple

import numpy as np

from ...backends.arrays import Array
from ...graph import Real, Vector
from ...graph.maths import clamp, dot, mix
from . import texels
from .principled import WEIGHTS, role_of

# Samples are weighted by alpha, or hidden colour would fringe a cutout. Transparent ones still have this weight.
CLEAR_WEIGHT = 0.001
_FLAT_NORMAL = np.array((0.5, 0.5, 1), np.float32)
_MATTE = np.array((1, 0), np.float32)  # roughness and metallic
_EPSILON = 1e-6
_DARKEST = 0.01  # the weight of black, when metallic is weighted by brightness


class Channel(Enum):
    """One bake of a material. The "weight" is how much of the surface a shader covers."""

    COLOR = "the base colour, times the weight"
    EMISSION = "the light given off, times the weight"
    FINISH = "roughness, metallic times the brightness of COLOR, and alpha"
    SHARES = "the weight, which is about the alpha, and the share of shaders that reflect"
    WEIGHTS = "coat, transmission and specular, times the weight"
    SHEEN = "the sheen's tint, times Sheen Weight and the weight"
    NORMAL = "no light: only each shader's normal is left"


class ShaderInputs(NamedTuple):
    """What the channels read of one shader, in the terms of a Principled BSDF. The last three are 1 or 0."""

    paint: Vector
    alpha: Real
    roughness: Real
    metallic: Real
    emission: Vector
    strength: Real
    sheen_tint: Vector
    sheen: Real
    coat: Real
    transmission: Real
    specular: Real
    is_solid: Real  # whether it covers the surface, as all but a clear shader do
    is_lit: Real  # whether it reflects light
    is_added: Real  # whether its light is added to the shaders below it, as that of a glowing overlay is

    def emitted(self, channel: Channel) -> Vector:
        """Returns the shader's part of a channel other than NORMAL. The parts mix and add as the shaders do."""
        alpha = clamp(self.alpha)
        weight = alpha + self.is_solid * (1 - self.is_added) * CLEAR_WEIGHT
        # Metallic is weighted by brightness, so that bright metal mixed with dark paint reflects as the two did.
        brightness = dot(self.paint, Vector.of(1)) * weight + _DARKEST
        return {
            Channel.COLOR: self.paint * weight,
            Channel.EMISSION: self.emission * (self.strength * mix(weight, Real.of(1), self.is_added)),
            Channel.SHEEN: self.sheen_tint * (self.sheen * weight),
            Channel.WEIGHTS: Vector.join(self.coat, self.transmission, self.specular) * weight,
            Channel.FINISH: Vector.join(self.roughness, self.metallic * brightness, alpha),
            Channel.SHARES: Vector.join(weight, self.is_lit, 0),
        }[channel]


# This holds the field of `ShaderInputs` for each input of a Principled BSDF.
FIELDS = {
    "Base Color": "paint",
    "Alpha": "alpha",
    "Roughness": "roughness",
    "Metallic": "metallic",
    "Emission Color": "emission",
    "Emission Strength": "strength",
    "Sheen Tint": "sheen_tint",
    "Sheen Weight": "sheen",
    **dict(zip(WEIGHTS, ("coat", "transmission", "specular"), strict=True)),
}


def maps_of(baked: dict[Channel, Array], to_rec709: Callable[[Array], Array] = np.asarray) -> dict[str, Array]:
    """Converts the baked channels to texture maps, dividing out the weights that they were baked with.

    The height has been added to the blue of SHARES, or to that of FINISH if SHARES was not baked.
    """
    finish, alpha = np.hsplit(baked[Channel.FINISH], [2])
    if Channel.SHARES in baked:
        solid, lit, height = np.hsplit(baked[Channel.SHARES], 3)
    else:  # The material is opaque and reflects light everywhere.
        whole = np.ones_like(alpha)
        solid, lit, height, alpha = whole + CLEAR_WEIGHT, whole, alpha - 1, whole
    solid = solid.clip(_EPSILON, 1 + CLEAR_WEIGHT)  # Colours were premultiplied by this weight.
    emission = to_rec709(baked.get(Channel.EMISSION, np.zeros(3, np.float32)) / solid)
    brightness = baked[Channel.COLOR].sum(1, keepdims=True) if Channel.COLOR in baked else 0
    finish = finish / np.maximum(np.hstack([lit, brightness + _DARKEST * lit]), _EPSILON)
    finish = np.where(lit > _EPSILON, finish, _MATTE)
    maps = {
        "color": to_rec709(baked[Channel.COLOR] / solid) if Channel.COLOR in baked else emission,
        "emission": emission,
        "metal": np.hstack([np.ones_like(alpha), finish.clip(0, 1)]),  # in glTF's channel order
        "alpha": alpha.clip(0, 1),
        "height": height,
        "normal": baked.get(Channel.NORMAL, np.broadcast_to(_FLAT_NORMAL, emission.shape)),
    }
    if Channel.WEIGHTS in baked:
        maps |= zip(map(role_of, WEIGHTS), np.hsplit((baked[Channel.WEIGHTS] / solid).clip(0, 1), 3), strict=True)
    if Channel.SHEEN in baked:
        maps[role_of("Sheen Tint")] = to_rec709(baked[Channel.SHEEN] / solid)
    return maps


def has_lone_specks(uvs: Array, covered: Array) -> bool:
    """Tells whether the bake missed any triangle that lies away from every covered texel.

    A missed triangle next to a covered texel is only the rim of an island, and the margin fills it.
    """
    near = np.pad(covered, 1)
    for axis in (0, 1):
        near = near | np.roll(near, 1, axis) | np.roll(near, -1, axis)
    return bool(len(texels.specks(uvs, near[1:-1, 1:-1])[0]))
