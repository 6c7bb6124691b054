"""Bakes a material's maps on a mesh's own UVs: one of our materials, or our layers on a plain Principled BSDF."""

import contextlib
import typing
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...backends.arrays import Array, Program, Stop
from ...graph import Real, Value, Vector, function_of, input_names, traced, with_inputs
from ...graph.maths import mix
from ...recipes.picture import COLOR, SURFACE
from ...surface.finishes import FinishInputs, Overlay
from ...surface.principled import sockets_of
from ..pool import default_threads, in_parallel
from . import channels, principled, texels
from .channels import CLEAR_WEIGHT, FIELDS, Channel, ShaderInputs
from .principled import UPRIGHT
from .sheets import Tile
from .stacks import StackOnMesh, StackSampler, Texels

_CHUNK = 16_384
DEFAULT_SAMPLES = 3
_PRINCIPLED_DEFAULTS = dict.fromkeys(FIELDS, 0.0) | {"Alpha": 1.0, "Specular IOR Level": 0.5}


@dataclass(frozen=True)
class TextureSet:
    """A request to bake a material's maps. Without `base`, its one stack is the whole material."""

    stacks: tuple[StackOnMesh, ...]  # from the bottom up
    size: tuple[int, int]
    samples: int
    margin: int
    base: Mapping[str, Any] | None = None  # the inputs of the Principled BSDF under the stacks, by identifier
    channels: tuple[Channel, ...] = ()  # what the layers need to have baked


def bake_tile(request: TextureSet, tile: Tile) -> Generator[float, None, dict[str, Array]]:
    """Yields the fraction done, and returns each map of one UV tile, with its top row first."""
    stop, parts = Stop(), []
    painter = (_WholePainter if request.base is None else _LayersPainter)(request, tile, stop)
    layout = painter.samplers[0].mesh.layout - tile
    owners = texels.rasterize(layout, request.size)
    specks, speck_texels = texels.specks(layout, owners >= 0)
    owners.ravel()[speck_texels] = specks

    def paint(chunk: Array) -> dict[str, Array]:
        located = Texels.of(layout, request.size, chunk, owners.ravel()[chunk], np.isin(chunk, speck_texels))
        return {
            name: np.atleast_2d(each + np.zeros(len(chunk))).astype(np.float32)
            for name, each in painter.paint(located).items()
        }

    covered = np.flatnonzero(owners >= 0)
    chunks = [covered[start : start + _CHUNK] for start in range(0, len(covered), _CHUNK)]
    with contextlib.closing(in_parallel(paint, chunks, default_threads(), stop)) as work:
        for part in work:
            parts += [part] if part else []
            yield len(parts) / len(chunks)
    values = {name: np.hstack([part.pop(name) for part in parts]).T for name in list(parts[0])}
    return texels.with_margin(values, owners >= 0, request.margin)


class _WholePainter:
    """A renderer of the texels of a material that is one stack."""

    def __init__(self, request: TextureSet, tile: Tile, stop: Stop) -> None:
        (self._stack,) = request.stacks
        self.samplers = [StackSampler(self._stack, tile, request.size, request.samples, True, stop)]
        self._is_cut_out = "Alpha" in sockets_of(self._stack.finish)
        self._maps = principled.maps_of(self._stack.finish, self._stack.values)

    def paint(self, located: Texels) -> dict[str, Array]:
        """Returns each map's values, by channel and texel."""
        samples, axes = self.samplers[0].samples(located)
        found = {name: np.mean([each[name] for each in samples], 0) for name in (COLOR, SURFACE, "height")}
        if self._is_cut_out:
            weights = [each[SURFACE][2] + CLEAR_WEIGHT for each in samples]
            found[COLOR] = np.sum(
                [each[COLOR] * weight for each, weight in zip(samples, weights, strict=True)], 0
            ) / sum(weights)
        maps = dict(self._maps.evaluate({**self._stack.values, **found, **axes}))
        return maps | {"normal": _encoded(maps["normal"])}


class _LayersPainter:
    """A renderer of the texels of overlays on a plain Principled BSDF. It bakes the channels that Cycles would."""

    def __init__(self, request: TextureSet, tile: Tile, stop: Stop) -> None:
        assert request.base is not None
        stacks = request.stacks
        self._values: dict[str, Any] = {}
        self.samplers = [
            StackSampler(each, tile, request.size, request.samples, each.finish.wants_slope, stop) for each in stacks
        ]
        mixed = _channels_of(request.base, request.channels, is_glowing=False)
        for index, stack in enumerate(stacks):
            mixed = _covered(mixed, stack, f"{index} ")
            self._values |= {f"{index} {name}": value for name, value in stack.values.items()}
        mixed[request.channels[0]] += Vector.join(0, 0, Real.input("0 height"))
        outputs = {channel.name: value for channel, value in mixed.items()}
        self._program = Program.of(outputs, input_names(*outputs.values()) - self._values.keys(), is_single=True)

    def paint(self, located: Texels) -> dict[str, Array]:
        """Returns each map's values, by channel and texel."""
        given: list[dict[str, Any]] = [dict(self._values) for _ in self.samplers[0].job.whole.offsets]
        for index, sampler in enumerate(self.samplers):
            samples, axes = sampler.samples(located)
            for inputs, sample in zip(given, samples, strict=True):
                inputs |= {f"{index} {name}": values for name, values in (sample | axes).items()}
        found, count = [dict(each) for each in self._program.evaluate_tiles(given)], len(located.triangles)
        means = {Channel[name]: sum(each[name] for each in found) / len(found) + np.zeros(count) for name in found[0]}
        if Channel.NORMAL in means:
            means[Channel.NORMAL] = _encoded(means[Channel.NORMAL])
        return {
            role: values.T for role, values in channels.maps_of({key: each.T for key, each in means.items()}).items()
        }


def _covered(below: dict[Channel, Vector], stack: StackOnMesh, prefix: str) -> dict[Channel, Vector]:
    """Returns the channels with an overlay mixed in or added. The names of its inputs get the prefix."""
    finish = stack.finish
    assert isinstance(finish, Overlay)
    given = finish.limited(FinishInputs.inputs(), Real.input("where"))._replace(normal=UPRIGHT)
    own: dict[str, Value] = {**sockets_of(finish, given), "share": finish.share(given)}
    own = with_inputs(own, {node.attr: traced(node).input(prefix + node.attr) for node in function_of(own).inputs})
    above, share = _channels_of(own, tuple(below), finish.glows), Real.of(own["share"])
    return {
        channel: value + above[channel] if finish.glows else mix(value, above[channel], share)
        for channel, value in below.items()
    }


def _channels_of(sockets: Mapping[str, Any], wanted: tuple[Channel, ...], is_glowing: bool) -> dict[Channel, Vector]:
    """Returns one shader's part of each channel, given the values of its inputs as a Principled BSDF names them."""
    given = (dict.fromkeys(FIELDS, 0.0) if is_glowing else _PRINCIPLED_DEFAULTS) | dict(sockets)
    fields = {field: given[name] for name, field in FIELDS.items()}
    fields |= {"is_solid": 1.0, "is_lit": float(not is_glowing), "is_added": float(is_glowing)}
    shader = ShaderInputs(**{name: kind.of(fields[name]) for name, kind in typing.get_type_hints(ShaderInputs).items()})
    normal = Vector.of(0) if is_glowing else sockets.get("Normal", UPRIGHT)
    return {channel: normal if channel is Channel.NORMAL else shader.emitted(channel) for channel in wanted}


def _encoded(normals: Array) -> Array:
    """Returns normals of any length as a normal map holds them."""
    return normals / np.linalg.norm(normals, axis=0) * 0.5 + 0.5
