"""The globular cluster pattern."""

import functools
from typing import ClassVar

from ...graph import Complex, Real, Vector
from ...graph.maths import maximum, norm, smoothstep
from ...parameters.kinds import Color, Number
from ..base import Field, Sample
from .subjects import SECTION, Subject

# Each star grid has its cells per radius, the light of its faintest star, and a factor on the density, which sets how
# far out every cell holds a star.
_GRIDS = (
    (7, 1.1, 1.2),
    (11, 0.8, 2),
    (17, 0.55, 3),
    (26, 0.36, 4),
    (39, 0.25, 4),
    (58, 0.18, 5),
    (87, 0.12, 6),
    (140, 0.09, 7),
)


class Cluster(Subject):
    """A globular cluster, drawn as a glow that a longer lens resolves into stars."""

    name = "cluster"
    title = "Globular Cluster"
    sliders = ("glow", "core", "temperature")
    defaults: ClassVar = {"radius": 0.45}

    core = Number(
        0.13, "The size of the dense core, as a share of the cluster's radius", section=SECTION, limits=(0.01, 1)
    )
    core_color = Color("#ffe6c0", "The light of the stars too faint to see", section=SECTION, label="Color")
    temperature = Number(
        6000,
        "The temperature of a typical star, in kelvins",
        section=SECTION,
        limits=(1500, 40_000),
        slider=(2500, 15_000),
    )

    def plain_field(self, at: Sample) -> Field:
        traits = Vector.join(1, self.temperature, 0.9)
        light = self.core_color * (self._star_density(self.local(at)) ** 1.35 * 0.85)
        for index, (cells, faintest, boost) in enumerate(_GRIDS):
            light += (
                self.star_layer(at, index, cells, traits, functools.partial(self._star_density, boost=boost)) * faintest
            )
        return self.field_of_light(light)

    def _star_density(self, place: Complex, boost: float = 1) -> Real:
        """Returns the density of stars at a position that is given in radii.

        As in King's model, the density falls with the square of the distance, and ends near the cluster's radius.
        """
        return smoothstep(maximum(1 - norm(place) * 0.7, 0)) * boost / (norm(place) / (self.core * self.core) + 1)
