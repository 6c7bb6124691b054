"""Stills: a pattern's field, baked into its own group, where a shader cannot compute it."""

import contextlib
import os
import tempfile
from collections.abc import Sequence

import numpy as np

from ..backends.nodes.still import Still
from ..baker import Steps, streaming, worker
from ..baker.job import Job
from ..digests import digest
from ..formats.exr import ExrWriter
from ..picture import FIELD_LAYERS, FieldMap, Kind
from ..recipe import Recipe
from . import images, reading
from .look import Look

SIDES = (96, 320, 1280)  # the shorter ones. It has one sample to a texel, as the renderer antialiases it


def bake(look: Look, shape: Recipe, sides: Sequence[int], only_at: float | None = None) -> Steps:
    """Shows each of the `sides` in turn, but none that is no finer than what is shown."""
    identity, slope = look.owner.session_uid, look.pattern.subject.slope
    aspect, projection = reading.frame_aspect(look), reading.projection(look)
    signature = digest(shape.pattern, shape.parameters, slope, aspect, projection, only_at)
    shown, finest = look.pattern.still or ("", 0)
    sizes = {side: reading.frame_size(look, side) for side in sides if shown != signature or side > finest}
    for side, size in sizes.items():
        job = Job(shape, size, FieldMap(slope), only_at or 0, 1, projection=projection, aspect=aspect)
        with tempfile.TemporaryDirectory() as folder:
            paths = {layer: os.path.join(folder, f"{layer}.exr") for layer in FIELD_LAYERS}
            yield from _writing(job, list(paths.values()))
            look = Look.find(identity)
            layers = {
                layer: images.packed(path, f".{look.owner.name} {layer.title()} Still", is_data=layer != "color")
                for layer, path in paths.items()
            }
        look.pattern.show_still(Still(layers, size, only_at), signature, side)


def _writing(job: Job, paths: list[str]) -> Steps:
    with contextlib.ExitStack() as stack:
        writers = [ExrWriter(stack.enter_context(open(path, "wb")), job.size, Kind.DATA, 3, 16) for path in paths]

        def write(rows: np.ndarray) -> None:
            for writer, layer in zip(writers, np.split(rows, len(writers), -1), strict=True):
                writer.write(layer)

        yield from streaming(job, write, worker.bands)
        for writer in writers:
            writer.finish()
