"""What an automatic bake was made from. This is stored on the node group, image or mesh that holds the bake."""

from collections.abc import Mapping
from typing import NamedTuple

from ...digests import digest
from ...recipes.recipe import Recipe
from .. import tags
from ..bpy_types import Block

STILL = "still"  # stands in for the frame of a bake that has no frames


class BakeCache(NamedTuple):
    """Describes a bake. The bake is valid as long as the layer's values give the same fingerprints."""

    fingerprints: Mapping[str, str] = {}  # of the values that each frame was baked from, by the frame's number
    framing: str = ""  # a digest of how the picture is laid in the image
    size: int = 0  # the shorter side of an image, or the resolution of a mesh

    @classmethod
    def of(cls, block: Block | None) -> "BakeCache":
        """Returns the cache that is stored on a data-block, or an empty one."""
        return cls(**tags.CACHE.read(block)) if block else cls()

    def store(self, block: Block) -> None:
        tags.CACHE.write(block, self._asdict())

    def holds(self, wanted: "BakeCache") -> bool:
        """Tells whether this bake has every frame of `wanted`, with the same framing and at least the same size."""
        has_frames = wanted.fingerprints.items() <= self.fingerprints.items()
        return has_frames and self.framing == wanted.framing and self.size >= wanted.size


def fingerprint(recipe: Recipe, *more: object) -> str:
    """Returns a digest of an unanimated recipe. It omits defaults, so that adding a parameter spoils no bake."""
    layers = [
        (layer.pattern, layer.lead, sorted(each for each in layer.parameters.items() if each not in defaults.items()))
        for layer in recipe.layers
        for defaults in [layer.definition.default_values | layer.blending.default_values]
    ]
    return digest(layers, more, size=6)
