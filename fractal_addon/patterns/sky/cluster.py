"""A globular cluster: a glow that a longer lens breaks into stars."""

import functools
from typing import ClassVar

from ...graph import Complex, Real, Vector
from ...graph.maths import maximum, norm, smoothstep
from ...parameters.kinds import Color, Number
from ..base import Field, Sample
from .subjects import SECTION, Subject

# Cells to a radius, the light of its faintest star, and how far out its stars are as close as they can be.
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
    name = "cluster"
    title = "Globular Cluster"
    defaults: ClassVar = {"radius": 0.45}

    core = Number(0.13, "The share of its radius in which it is densest", section=SECTION, limits=(0.01, 1))
    core_color = Color("#ffe6c0", "The light of the stars too faint to see", section=SECTION, label="Color")
    temperature = Number(
        6000, "Of a typical star, in kelvins", section=SECTION, limits=(1500, 40_000), slider=(2500, 15_000)
    )

    def plain_field(self, at: Sample) -> Field:
        traits = Vector.join(1, self.temperature, 0.9)
        light = self.core_color * (self._crowding(self.local(at)) ** 1.35 * 0.85)
        for index, (cells, faintest, plenty) in enumerate(_GRIDS):
            light += self.specks(at, index, cells, traits, functools.partial(self._crowding, plenty=plenty)) * faintest
        return self.shining(light)

    def _crowding(self, place: Complex, plenty: float = 1) -> Real:
        """As in King's model, it falls with the square of the distance, and ends at the radius."""
        return smoothstep(maximum(1 - norm(place) * 0.7, 0)) * plenty / (norm(place) / (self.core * self.core) + 1)
