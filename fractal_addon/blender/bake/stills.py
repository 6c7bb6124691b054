"""Stills: a pattern's field, baked into its own group, where a shader cannot compute it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...backends.nodes.still import Still
from ...baker import Steps, streaming, worker
from ...baker.image.job import WHOLE_FRAME, Job
from ...digests import digest
from ...formats.exr import ExrWriter
from ...formats.files import replacing, temporary_folder
from ...recipes.picture import FIELD_IMAGES, FieldMap, Kind
from ...recipes.recipe import Recipe
from ..groups import images
from ..material import reading
from ..material.look import Look

SIDES = (96, 320, 1280)  # the shorter ones. It has one sample to a texel, as the renderer antialiases it


class Framing(NamedTuple):
    """How a look's field is laid in an image."""

    size: tuple[int, int]
    slope: bool
    aspect: float
    projection: str
    area: tuple[complex, complex] | None

    @classmethod
    def of(cls, look: Look, side: int) -> "Framing":
        area = reading.area(look)
        size = reading.frame_size(look, side, area[1].real / area[1].imag if area else 1)
        return cls(size, look.pattern.subject.slope, reading.frame_aspect(look), reading.projection(look), area)

    def job(self, shape: Recipe, time: float) -> Job:
        window = WHOLE_FRAME
        if self.area:
            middle, span = self.area
            window = middle.real, middle.imag, min(span.real, span.imag)
        placing: dict[str, Any] = {"projection": self.projection, "aspect": self.aspect, "window": window}
        return Job(shape, self.size, FieldMap(self.slope), time, samples=1, **placing)


def bake(
    look: Look, shape: Recipe, sides: Sequence[int], time: float | None = None, is_live_otherwise: bool = True
) -> Steps:
    """Shows each of the `sides` in turn, but none that is no finer than what is shown.

    `time` is given if the pattern moves.
    """
    only_at = time if is_live_otherwise else None
    identity, framings = look.identity, {side: Framing.of(look, side) for side in sides}
    signature = digest(shape.pattern, shape.parameters, framings[sides[0]][1:], time, only_at)
    shown, finest = look.pattern.still or ("", 0)
    for side, framing in framings.items():
        if shown == signature and side <= finest:
            continue
        with temporary_folder() as folder:
            paths = {layer: Path(folder, f"{layer}.exr") for layer in FIELD_IMAGES}
            yield from writing(framing.job(shape, time or 0), list(paths.values()))
            look = Look.find(identity)
            layers = {
                layer: images.packed(str(path), f".{look.owner.name} {layer.title()} Still", is_data=layer != "color")
                for layer, path in paths.items()
            }
        look.pattern.show_still(Still(layers, framing.size, framing.area, only_at), signature, side)


def writing(job: Job, paths: list[Path]) -> Steps:
    """A file for each of the field's images."""
    with replacing(paths) as streams:
        writers = [ExrWriter(stream, job.size, Kind.DATA, 3, 16) for stream in streams]

        def write(rows: np.ndarray) -> None:
            for writer, layer in zip(writers, np.split(rows, len(writers), -1), strict=True):
                writer.write(layer)

        yield from streaming(job, write, worker.bands)
        for writer in writers:
            writer.finish()
