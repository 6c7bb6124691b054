"""The warp jump pattern. Its stars lie on cylinders around the camera's path, and each cylinder is cut into lanes."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from ...graph import Complex, Real, Vector, function
from ...graph.maths import (
    atan2,
    clamp,
    dot,
    exp,
    floor,
    fract,
    length,
    maximum,
    minimum,
    mix,
    smoothstep,
    sqrt,
    turn,
    white_noise,
    wrap,
)
from ...parameters.kinds import Color, Number
from ..base import PICTURE_ANGLE, SPHERE, Field, Sample
from .optics import BLUR
from .star_grids import star_color
from .stars import cell_random
from .subjects import SECTION, Frame, Subject

_CELLS_IN_A_LAP = 8
# Each cylinder has its radius in cells, its number of lanes and its brightness.
_CYLINDERS = ((0.11, 13, 1.5), (0.2, 29, 1.0), (0.34, 47, 0.7), (0.55, 71, 0.45), (0.85, 101, 0.3), (1.3, 139, 0.2))
_STAR_WIDTH = 0.00075 * PICTURE_ANGLE  # radians
_LONGEST_STREAK = 0.8  # the length of the longest streak, as a share of a cell
_LANE_WIDTHS, _CELL_WIDTHS = 10, 26  # a star's width must fit this many times into its lane, and into its cell's length
_TRAIL_LIGHT = 0.4  # the mean brightness along a trail, relative to its head
_WIDEST_BLUR = 0.0014  # the blur, in radians, that most streaks have room for in their lanes
_WIDENING = 1.4  # A flat picture of the jump takes in this many times the usual angle.
_BLUR_ANGLE = BLUR * PICTURE_ANGLE * _WIDENING  # the factor from a sample's footprint to its blur in radians


@function
def _streak(
    around: Real,
    slope: Real,
    sine: Real,
    shape: Vector,
    blurred: Real,
    travel: Real,
    length: Real,
    seed: Real,
    traits: Vector,
    tail: Vector,
) -> Vector:
    """Returns the light of the star streak that a ray sees on one cylinder.

    `around` is the ray's angle around the path, in turns. `slope` and `sine` are the cotangent and the sine of its
    angle from the path. `shape` holds the cylinder's radius, its number of lanes and the star's width.

    Antialiasing widens the star to `blurred`, as far as its cell has room, and keeps its total light.
    """
    radius, lanes, width = shape.x, shape.y, shape.z
    lane = floor(around * lanes)
    depth = slope * radius
    along = depth + travel + white_noise(Vector.join(lane + 0.5, seed, -0.5)).x * _CELLS_IN_A_LAP
    random = cell_random(Complex.join(lane, wrap(floor(along), Real.of(_CELLS_IN_A_LAP))), seed)
    lane_width = sine * (math.tau / lanes)
    aside = (around * lanes - lane - random.x * 0.5 - 0.25) * lane_width
    # A star's trail points back toward where the star came from.
    behind = fract(along) - 0.1 - random.y * (_LONGEST_STREAK - length)
    trailing = clamp(behind / maximum(length, 1e-6))
    cell_length = sine * sine / radius
    past = (behind - trailing * length) * cell_length
    is_near = smoothstep(cell_length / width * 0.05 - 0.3) * smoothstep(lane_width / width * 0.15 - 0.5)
    light = star_color(random, traits, Complex.of(0))
    fading = 1 - trailing * clamp(length * 30)
    shown = mix(tail * light.y, light, fading * fading) * (fading * is_near / (depth * depth * 0.1 + 1))
    wide, long = (
        maximum(minimum(blurred, room), width) for room in (lane_width / _LANE_WIDTHS, cell_length / _CELL_WIDTHS)
    )
    # The trail is measured as the width of a Gaussian head that would give the same light.
    trail = length * cell_length * (_TRAIL_LIGHT / math.sqrt(math.pi / 2))
    kept = width / wide * (trail + width) / (trail + long)
    return shown * (kept * exp((aside * aside / (wide * wide) + past * past / (long * long)) * -0.5))


class WarpJump(Subject):
    """Stars that the camera flies through, and that stretch into streaks as it jumps."""

    name = "warp"
    title = "Warp Jump"
    moves_with_time = True
    sliders = ("streak", "density", "glow")
    calmed_inputs: ClassVar = {"density": 0.15}
    sized_inputs: ClassVar = {}

    streak = Number(
        0.7, "How long the stars' streaks are. Animate it up from 0 for the jump", section=SECTION, limits=(0, 1)
    )
    speed = Number(
        0.25,
        "The flying speed, in laps per second. After each lap the same stars come again",
        section=SECTION,
        slider=(-1, 1),
    )
    offset = Number(
        0, "How far the camera has already flown at the start, in laps", section=SECTION, label="Travel", slider=(0, 1)
    )
    density = Number(0.75, "The share of stars that show", section=SECTION, limits=(0, 1))
    tail_color = Color(
        "#4f8dff", "The color of the streaks' ends, and of the glow ahead", section=SECTION, label="Color"
    )

    def has_effect(self, name: str) -> bool:
        return name != "radius" and super().has_effect(name)

    def prefiltered_samples(self, values: Mapping[str, Any], pixel: float) -> int | None:
        """Asks for enough samples that most streaks, widened by one sample's blur, still fit in their lanes."""
        return math.ceil(pixel * _BLUR_ANGLE / _WIDEST_BLUR)

    def plain_field(self, at: Sample) -> Field:
        aside, ahead = (at.point - self.place) * PICTURE_ANGLE * _WIDENING, Real.of(1)
        if self.space == SPHERE:
            frame = Frame.at(self.place)
            aside = Complex.join(dot(at.direction, frame.right), dot(at.direction, frame.up))
            ahead = dot(at.direction, frame.forward)
        aside *= turn(-self.rotation)
        off_path = maximum(length(aside), 1e-4)
        sine = off_path / sqrt(off_path * off_path + ahead * ahead)
        around = fract(atan2(aside.y, aside.x) * (1 / math.tau))
        width, blur = _STAR_WIDTH / self.magnification * (self.streak * 0.7 + 1), at.footprint * _BLUR_ANGLE
        blurred = sqrt(width * width + blur * blur)
        travel = fract(at.time * self.speed - self.offset) * _CELLS_IN_A_LAP
        traits = Vector.join(self.density, 7500, 0.7)
        glow = self.streak * self.streak * clamp(ahead)
        light = self.tail_color * (glow * 0.5 / (sine * sine * 90 + 1)) + Vector.of(1) * (glow * exp(sine * -28))
        for index, (radius, lanes, strength) in enumerate(_CYLINDERS):
            shape = Vector.join(radius, lanes, width)
            shown = _streak(
                around,
                ahead / off_path,
                sine,
                shape,
                blurred,
                travel,
                self.streak * _LONGEST_STREAK,
                self.seed * 8 + (index + 0.5),
                traits,
                self.tail_color,
            )
            light += shown * strength
        return self.field_of_light(light)
