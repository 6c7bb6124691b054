"""A recipe at one moment with its framing, from which the jobs for a material's images and for files are made."""

from typing import Any, NamedTuple

from ...recipes.picture import COLOR
from ...recipes.picture_finish import FINISHED
from ...recipes.recipe import Recipe
from .job import Job


class Snapshot(NamedTuple):
    """A stack at one moment, with all that a bake needs to frame it."""

    recipe: Recipe
    time: float
    aspect: float  # of the frame that a flat pattern fills
    projection: str
    overhang: complex = 1 + 1j  # how many frames wide and high the picture must be, to cover each object

    def material_job(self, size: tuple[int, int], samples: int | None, map: str = COLOR) -> Job:
        """Returns the job for an image that a material reads. It has no finish, and is wide enough for every object."""
        recipe = self.recipe.opaque  # A material takes its mask from the surface image, so its colour stays whole.
        framing: dict[str, Any] = {"projection": self.projection, "aspect": self.aspect}
        covered = Job(recipe, size, map, self.time, samples, **framing).coverage
        framing["window"] = 0.5, 0.5, max(self.overhang.real / covered[0], self.overhang.imag / covered[1], 1)
        return Job(recipe, size, map, self.time, samples, **framing)

    def file_job(self, size: tuple[int, int], samples: int | None, map: str = COLOR, finishing: str = FINISHED) -> Job:
        """Returns the job for a file, which holds one frame of the picture as its finish shows it."""
        framing: dict[str, Any] = {"projection": self.projection, "aspect": self.aspect, "finishing": finishing}
        return Job(self.recipe, size, map, self.time, samples, **framing)
