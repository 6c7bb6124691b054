"""Builds a texture set's maps from Cycles' bakes of a material's channels."""

import functools
from collections.abc import Generator

import numpy as np

from ...backends.arrays import Array
from ...baker import at_progress
from ...baker.mesh import texels
from ...baker.mesh.channels import Channel, has_lone_specks, maps_of
from ...baker.mesh.sheets import Tile
from ..nodes import working_space
from . import cycles_bake, shader_channels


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
    if has_lone_specks(uvs - tile, covered):
        specks = cycles_bake.bake(target, tile, passes, specks=True)
        pixels[:, ~covered] = (yield from at_progress(1, specks))[:, ~covered]  # so that progress does not restart
        covered = pixels[0, ..., 3] > 0
    covered.flat[0] |= not covered.any()  # A thin sliver may cover no texel at all.
    baked = {channel: np.nan_to_num(each[covered][:, :3]) for channel, each in zip(channels, pixels, strict=True)}
    yield 1
    maps = maps_of(baked, working_space.to_rec709)
    yield 1
    return texels.with_margin(maps, covered, margin)
