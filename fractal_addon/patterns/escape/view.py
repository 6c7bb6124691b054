"""The region of the complex plane that a fractal shows, and its iteration limit.

A length "in pictures" is in units of the picture's shorter side.
"""

import cmath
import math
from collections.abc import Mapping
from typing import Any

from ...graph import Complex, Real, named
from ...graph.maths import exp, floor, maximum, minimum, select, stretch, turn
from ...parameters.configurable import Configurable
from ...parameters.kinds import Angle, Number, Pair, Toggle, Whole

PLANE = ("Re", "Im")
MOST_ITERATIONS = 10_000_000


def depth_in_digits(values: Mapping[str, Any]) -> float:
    """Returns the total zoom depth d, such that half of the picture's shorter side spans 10^-d in the plane."""
    return float(values["zoom"] - math.log10(values["radius"]))


def span_of(values: Mapping[str, Any]) -> float:
    """Returns the length of the picture's shorter side in the complex plane."""
    return 2 * 10 ** -depth_in_digits(values)


def middle_of(values: Mapping[str, Any]) -> complex:
    """Returns the point of the complex plane that lies in the middle of the picture, after `pan`."""
    slid = complex(*map(float, values["pan"])) * cmath.rect(span_of(values), -math.radians(values["rotation"]))
    return complex(*map(float, values["center"])) + (slid.conjugate() if values["flip"] else slid)


def most_steps(values: Mapping[str, Any]) -> int:
    """Returns the iteration limit, including the iterations that the zoom adds."""
    return _iteration_limit(values["iterations"], values["iterations_per_zoom"], values["zoom"], math.floor, min, max)


def _iteration_limit(iterations: Any, per_zoom: Any, zoom: Any, floor: Any, least: Any, greatest: Any) -> Any:
    """Computes the iteration limit from plain numbers or traced values, given the functions that suit their type."""
    return least(iterations + floor(per_zoom * greatest(zoom, 0) + 0.01), MOST_ITERATIONS)


class View(Configurable):
    """The mapping from the picture to the complex plane, together with the iteration limit."""

    center = Pair((0, 0), "The point in the middle of the picture", section="View", parts=PLANE, slider=(-2, 2))
    radius = Number(
        1.5,
        "How much of the fractal the picture takes in, before zooming",
        section="View",
        limits=(1e-30, 1e3),
        slider=(0.1, 4),
    )
    zoom = Number(
        0,
        "Dives into the fractal. Each step of 1 is ten times closer",
        section="View",
        limits=(-3, 5000),
        slider=(-1, 5),
    )
    rotation = Angle(0, "Turns the picture counter-clockwise", section="View")
    iterations = Whole(
        200,
        "More opens up the solid areas into finer branches, and takes longer. For a calmer look, lower Detail",
        section="Shape",
        limits=(1, MOST_ITERATIONS),
    )
    iterations_per_zoom = Whole(
        0,
        "Adds this many iterations for each step of Zoom, to keep a dive sharp",
        section="Shape",
        label="Per Zoom",
        needs="zoom",
        limits=(0, 1_000_000),
        slider=(0, 1000),
    )
    pan = Pair(
        (0, 0),
        "Slides the view, relative to the picture's size. It works at any depth",
        section="View",
        limits=(-1e3, 1e3),
        slider=(-1, 1),
    )
    flip = Toggle(False, "Mirror the picture from top to bottom, as some programs draw it", section="View")

    @property
    def flip_scale(self) -> Complex:
        """Returns the scale per axis that mirrors a position vertically if the view is flipped: (1, -1) or (1, 1)."""
        return named("upward", Complex.join(1, select(self.flip, -1.0, 1.0)))

    @property
    def count(self) -> Real:
        """Returns the iteration limit as a traced value."""
        return named(
            "most_steps",
            _iteration_limit(self.iterations, self.iterations_per_zoom, self.zoom, floor, minimum, maximum),
        )

    def offset(self, place: Complex) -> Complex:
        """Returns a position's offset from the view's centre, in pictures, after the pan and the flip."""
        return stretch(place + self.pan, self.flip_scale)

    @property
    def frame(self) -> Complex:
        """Returns the complex factor that scales and rotates an offset in pictures into an offset in the plane."""
        span = self.radius * 2 * exp(self.zoom * -math.log(10))
        return named("frame", turn(-self.rotation * self.flip_scale.y) * span)

    def point(self, place: Complex) -> Complex:
        """Returns the point of the complex plane that lies at a position in the picture."""
        offset, frame = self.offset(place), self.frame
        return named("point", offset * frame + self.center)
