"""Builds a texture set's maps from Cycles' bakes of a material's channels."""

import functools
from collections.abc import Generator

import numpy as np

from ...backends.arrays import Array
from ...baker import at_progress
from ...baker.mesh import texels
from ...baker.mesh.principled import role_of
from ...baker.mesh.sheets import Tile
from ...baker.mesh.texture_set import CLEAR_WEIGHT
from ..nodes import working_space
from . import cycles_bake, shader_channels
from .shader_channels import DARKEST, WEIGHTS, Channel

_FLAT_NORMAL = np.array((0.5, 0.5, 1), np.float32)
_MATTE = np.array((1, 0), np.float32)  # roughness and metallic
_EPSILON = 1e-6


def bake_tile(
    target: cycles_bake.BakeTarget,
    channels: list[Channel],
    uvs: Array,
    to_screen: Array | None,
    margin: int,
    tile: Tile,
) -> Generator[float, None, dict[str, Array]]:
    """Bakes one UV tile, yielding progress. Returns each map by its role, top row first."""
    passes = [
        cycles_bake.Pass(
            functools.partial(shader_channels.show, channel, to_screen=to_screen, adds_height=channel is channels[0]),
            "NORMAL" if channel is Channel.NORMAL else "EMIT",
        )
        for channel in channels
    ]
    pixels = yield from cycles_bake.bake(target, tile, passes)
    covered = pixels[0, ..., 3] > 0
    if _has_lone_specks(uvs - tile, covered):
        specks = cycles_bake.bake(target, tile, passes, specks=True)
        pixels[:, ~covered] = (yield from at_progress(1, specks))[:, ~covered]  # so that progress does not restart
        covered = pixels[0, ..., 3] > 0
    covered.flat[0] |= not covered.any()  # A thin sliver may cover no texel at all.
    baked = {channel: np.nan_to_num(each[covered][:, :3]) for channel, each in zip(channels, pixels, strict=True)}
    return texels.with_margin(_maps(baked), covered, margin)


def _has_lone_specks(uvs: Array, covered: Array) -> bool:
    """Tells whether the bake missed any triangle that lies away from every covered texel.

    A missed triangle next to a covered texel is only the rim of an island, and the margin fills it.
    """
    near = np.pad(covered, 1)
    for axis in (0, 1):
        near = near | np.roll(near, 1, axis) | np.roll(near, -1, axis)
    return bool(len(texels.specks(uvs, near[1:-1, 1:-1])[0]))


def _maps(baked: dict[Channel, Array]) -> dict[str, Array]:
    """Converts the baked channels to texture maps, dividing out the weights that they were baked with."""
    finish, alpha = np.hsplit(baked[Channel.FINISH], [2])
    if Channel.SHARES in baked:
        solid, lit, height = np.hsplit(baked[Channel.SHARES], 3)
    else:  # The material is opaque and reflects light everywhere.
        whole = np.ones_like(alpha)
        solid, lit, height, alpha = whole + CLEAR_WEIGHT, whole, alpha - 1, whole
    solid = solid.clip(_EPSILON, 1 + CLEAR_WEIGHT)  # Colours were premultiplied by this weight.
    emission = working_space.to_rec709(baked.get(Channel.EMISSION, np.zeros(3, np.float32)) / solid)
    brightness = baked[Channel.COLOR].sum(1, keepdims=True) if Channel.COLOR in baked else 0
    finish = finish / np.maximum(np.hstack([lit, brightness + DARKEST * lit]), _EPSILON)
    finish = np.where(lit > _EPSILON, finish, _MATTE)
    maps = {
        "color": working_space.to_rec709(baked[Channel.COLOR] / solid) if Channel.COLOR in baked else emission,
        "emission": emission,
        "metal": np.hstack([np.ones_like(alpha), finish.clip(0, 1)]),  # in glTF's channel order
        "alpha": alpha.clip(0, 1),
        "height": height,
        "normal": baked.get(Channel.NORMAL, np.broadcast_to(_FLAT_NORMAL, emission.shape)),
    }
    if Channel.WEIGHTS in baked:
        maps |= zip(map(role_of, WEIGHTS), np.hsplit((baked[Channel.WEIGHTS] / solid).clip(0, 1), 3), strict=True)
    if Channel.SHEEN in baked:
        maps[role_of("Sheen Tint")] = working_space.to_rec709(baked[Channel.SHEEN] / solid)
    return maps
