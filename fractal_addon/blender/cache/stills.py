"""Bakes stills: images of a pattern's field, which its node group reads where a shader cannot compute the pattern."""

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
from ..model import framing
from ..model.bake_cache import STILL, BakeCache, fingerprint
from ..model.stack import Layer
from ..nodes import images, working_space

SIDES = (96, 320, 1280)  # shorter sides in pixels. A texel has one sample, as the renderer antialiases


class FieldLayout(NamedTuple):
    """How a layer's field is laid in an image."""

    size: tuple[int, int]
    slope: bool
    aspect: float
    projection: str
    area: tuple[complex, complex] | None

    @classmethod
    def of(cls, layer: Layer, side: int) -> "FieldLayout":
        area = framing.varied_area(layer)
        side *= 1 if area == framing.area(layer) else 2  # Each object shows about half of the wider area.
        size = framing.image_size(layer, side, area[1].real / area[1].imag if area else 1)
        return cls(size, layer.pattern.definition.slope, framing.aspect(layer), framing.projection(layer), area)

    @property
    def digest(self) -> str:
        """A digest of all but the size."""
        return digest(self[1:], working_space.matrix(), size=6)

    def job(self, shape: Recipe, time: float) -> Job:
        window = WHOLE_FRAME
        if self.area:
            middle, span = self.area
            window = middle.real, middle.imag, min(span.real, span.imag)
        placing: dict[str, Any] = {"projection": self.projection, "aspect": self.aspect, "window": window}
        return Job(shape, self.size, FieldMap(self.slope), time, samples=1, **placing)


def cache_for(layer: Layer, shape: Recipe, side: int, time: float | None = None) -> BakeCache:
    """Returns the BakeCache that a still of this shape would have."""
    return BakeCache({STILL: fingerprint(shape, time)}, FieldLayout.of(layer, side).digest, side)


def bake(layer: Layer, shape: Recipe, sides: Sequence[int], time: float | None = None, has_loop: bool = False) -> Steps:
    """Bakes and shows a still at each size in `sides` in turn, skipping those that the current still already covers.

    `time` is given if the pattern moves. With `has_loop`, the group keeps its live nodes and uses them at other times.
    """
    identity = layer.identity
    for side in sides:
        wanted, layout = cache_for(layer, shape, side, time), FieldLayout.of(layer, side)
        if BakeCache.of(layer.pattern.node.node_tree).holds(wanted):
            continue
        with temporary_folder() as folder:
            paths = {name: Path(folder, f"{name}.exr") for name in FIELD_IMAGES}
            yield from writing(layout.job(shape, time or 0), list(paths.values()))
            layer = Layer.find(identity)
            packed = {
                name: images.packed(str(path), f".{layer.owner.name} {name.title()} Still", is_data=name != "color")
                for name, path in paths.items()
            }
        wanted.store(layer.pattern.show_still(Still(packed, layout.size, layout.area, time if has_loop else None)))


def writing(job: Job, paths: list[Path]) -> Steps:
    """Bakes a field's job, and writes one EXR to `paths` for each of FIELD_IMAGES."""
    with replacing(paths) as streams:
        writers = [ExrWriter(stream, job.size, Kind.DATA, 3, 16) for stream in streams]

        def write(rows: np.ndarray) -> None:
            for writer, image in zip(writers, np.split(rows, len(writers), -1), strict=True):
                writer.write(image)

        yield from streaming(job, write, worker.bands)
        for writer in writers:
            writer.finish()
