"""Colour from how near an orbit comes to the origin, or to the planes of the axes."""

from ...graph import Orbit, Real, Vector
from ...graph.maths import dot, minimum, norm, select, sqrt
from ...parameters.configurable import Configurable
from ...parameters.kinds import Choice
from .shape import State

_FAR = 1e4
_FADING = 4e-4  # a step whose detail is finer than this counts for little, or it would sparkle


class SolidTrap(Configurable):
    coloring = Choice(
        "nearest",
        "What picks each point's place in the palette",
        section="Color",
        rank=-2,
        among={
            "nearest": "How near the orbit comes to the origin",
            "planes": "How near it comes to the planes of the axes",
            "mean": "How far out it is, on average",
            "step": "The step at which it comes nearest, so that parts of one size are alike",
        },
    )

    @property
    def records(self) -> State:
        records: dict[str, State] = {
            "nearest": {"nearest": Real.of(_FAR)},
            "planes": {"planes": Vector.of(_FAR)},
            "mean": {"total": Real.of(0), "share": Real.of(1)},
            "step": {"nearest": Real.of(_FAR), "count": Real.of(0), "when": Real.of(0)},
        }
        return records[self.coloring]

    def noted(self, state: State) -> State:
        z, fineness = state["z"], state["rate"] * _FADING
        if self.coloring == "planes":
            return {"planes": minimum(state["planes"], abs(z) + Vector.of(1) * fineness)}
        if self.coloring == "mean":  # later steps count for less, as they change faster than a mesh can show
            return {"total": state["share"] / (norm(z) + 1) + state["total"], "share": state["share"] * 0.8}
        found = {"nearest": minimum(state["nearest"], norm(z) + fineness)}
        if self.coloring == "step":
            when = select(norm(z) + fineness < state["nearest"] * 0.9, state["count"], state["when"])
            found |= {"count": state["count"] + 1, "when": when}
        return found

    def shade(self, orbit: Orbit[State]) -> Real:
        last = orbit.last
        if self.coloring == "planes":
            return sqrt(dot(last["planes"], Vector.of((0.5, 0.5, 0.5))))
        if self.coloring == "mean":
            return last["total"] * 0.5
        nearest = sqrt(last["nearest"])
        return last["when"] * 0.2 + nearest * 0.1 if self.coloring == "step" else nearest
