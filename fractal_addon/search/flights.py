"""Moves for a camera near a solid, which never take it inside."""

import math
from typing import NamedTuple

import numpy as np

from ..backends.arrays import Array
from ..baker.solid.close_ups import LEAST_ULPS
from ..baker.solid.estimates import Estimate
from ..baker.solid.views import View
from ..errors import InputError
from ..graph.maths import GOLDEN_ANGLE

# A camera's clearance is its distance from the surface, as a share of its distance from the spot that it flies toward.
_GOOD_CLEARANCE, _LEAST_CLEARANCE = 0.08, 0.02
CLIP_SHARE = _LEAST_CLEARANCE / 4  # Clip Start, as such a share, at which no wall is cut
_NUDGES = 4
_MARGIN = 1.15  # A flight starts where the picture is this many times as wide as the shape.
_TRIED_STARTS, _WIDEST_TURN = 80, math.radians(75)


class Flight(NamedTuple):
    """A path toward a spot, on which the distance shrinks steadily while the direction turns."""

    spot: Array
    end: Array  # the last place of the eye, from the spot
    turn: Array  # an axis times an angle, by which the eye is turned about the spot at the start
    zoom: float  # the first distance over the last
    share: float = 1  # how much of that path is free, counted back from its end

    def offsets(self, left: Array) -> Array:
        """Returns the eye's places from the spot, in shape (3, n), while these shares of the flight are left."""
        back, angle = left * self.share, np.linalg.norm(self.turn)
        turned = angle * back * back * (3 - 2 * back)
        aside = np.cross(self.turn / (angle or 1), self.end)
        return (np.outer(self.end, np.cos(turned)) + np.outer(aside, np.sin(turned))) * self.zoom**back


class Pilot:
    """Plans moves from one view of a shape."""

    def __init__(self, estimate: Estimate, view: View) -> None:
        self._estimate, self._view, self._eye = estimate, view, np.array(view.eye)
        self._spread = math.hypot(*view.up) / math.hypot(*view.ahead) * min(view.size)  # the picture, one unit away

    def spot_along(self, heading: Array) -> Array | None:
        """Returns where a ray from the eye meets the shape, or None."""
        (depth,) = self._estimate.depths(self._view._replace(near=self._estimate.ulp), heading[:, None])
        return self._eye + heading * depth if np.isfinite(depth) else None

    @property
    def is_inside(self) -> bool:
        return bool(self._estimate(self._eye[:, None], np.array([self._estimate.ulp]))[0] <= 0)

    @property
    def whole_distance(self) -> float:
        """Returns the distance from the shape's middle at which all of it shows."""
        return float(self._estimate.half.max() * (2 * _MARGIN / self._spread + 1))

    def _clearances(self, spot: Array, offsets: Array) -> Array:
        distances = np.linalg.norm(offsets, axis=0)
        return self._estimate(spot[:, None] + offsets, distances * self._spread) / distances

    def moved(self, spot: Array, wanted: Array) -> Array | None:
        """Returns a place near `wanted` that is clear of the walls, or None if the eye cannot go there."""
        distance, step = math.dist(wanted, spot), wanted - self._eye
        is_too_close = distance * self._spread / min(self._view.size) < self._estimate.ulp * LEAST_ULPS / 2
        wall = self.spot_along(step / np.linalg.norm(step)) if step.any() and not self.is_inside else None
        if is_too_close and distance < math.dist(self._eye, spot):
            return None
        if wall is not None and math.dist(wall, self._eye) < np.linalg.norm(step):
            return None
        probes = np.hstack([np.zeros((3, 1)), np.eye(3), -np.eye(3)]) * (distance * _LEAST_CLEARANCE)
        for _ in range(_NUDGES):
            here, *around = self._clearances(spot, (wanted - spot)[:, None] + probes)
            outward = np.subtract(around[:3], around[3:])
            if not 0 < here < _GOOD_CLEARANCE or not outward.any():
                break
            wanted = wanted + outward * (min(here, _GOOD_CLEARANCE - here) * distance / np.linalg.norm(outward))
        return wanted if here > 0 or self.is_inside else None

    def flight_here(self) -> Flight:
        """Returns the longest free flight that ends at this view. Of equal ones, it is the straightest."""
        if self.is_inside:
            raise InputError("The camera is inside the solid. Move it out, or use Explore.")
        spot = self._subject()
        end = self._eye - spot
        zoom = self.whole_distance / float(np.linalg.norm(end))
        if zoom < _MARGIN:
            raise InputError("The camera shows the whole solid already. Fly closer with Explore first.")
        left = np.linspace(0, 1, int(math.log(zoom) / _LEAST_CLEARANCE) + 2)
        flights = [Flight(spot, end, turn, zoom) for turn in self._turns(end)]
        found = self._clearances(spot, np.hstack([each.offsets(left) for each in flights])).reshape(len(flights), -1)
        free = (found > min(_LEAST_CLEARANCE, found[0, 0] / 2)).cumprod(1).sum(1)
        best = flights[free.argmax()]._replace(share=float(left[max(free.max() - 1, 0)]))
        if zoom**best.share < _MARGIN:
            raise InputError("There is no room behind the camera to fly in from. Fly on with Explore first.")
        return best

    def _subject(self) -> Array:
        """Returns the point of the surface that is nearest to the middle of the picture."""
        x, y = (each.ravel() * min(self._view.size) / 2 for each in np.mgrid[-1:1:9j, -1:1:9j])
        order = np.argsort(np.hypot(x, y), kind="stable")
        headings = self._view.headings(x[order], y[order])
        depths = self._estimate.depths(self._view._replace(near=self._estimate.ulp), headings)
        if not np.isfinite(depths).any():
            raise InputError("The camera does not see the solid. Aim at it with Explore first.")
        first = np.isfinite(depths).argmax()
        return self._eye + headings[:, first] * depths[first]

    def _turns(self, end: Array) -> list[Array]:
        """Returns rotations of `end` that spread evenly round it, from none to the widest."""
        first = np.cross(end, self._view.up)
        first, second = (each / np.linalg.norm(each) for each in (first, np.cross(end, first)))
        return [
            (first * math.cos(index * GOLDEN_ANGLE) + second * math.sin(index * GOLDEN_ANGLE))
            * (_WIDEST_TURN * math.sqrt(index / _TRIED_STARTS))
            for index in range(_TRIED_STARTS)
        ]
