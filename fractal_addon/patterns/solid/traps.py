"""Orbit traps for 3D fractals, which colour by how near an orbit comes to the origin or to the coordinate planes."""

from ...graph import Orbit, Real, Vector
from ...graph.maths import dot, minimum, norm, select, sqrt
from ...parameters.configurable import Configurable
from ...parameters.kinds import Choice
from .shape import State

_FAR = 1e4
_FADING = 4e-4  # the detail size below which a step counts for little, because it would sparkle


class SolidTrap(Configurable):
    """The part of a 3D fractal that accumulates an orbit trap and turns it into a shade."""

    coloring = Choice(
        "nearest",
        "The style in which the palette is laid on",
        section="Color",
        rank=-2,
        among={
            "nearest": "How near the orbit comes to the origin",
            "planes": "How near the orbit comes to the planes of the axes",
            "mean": "How far out the orbit is, on average",
            "step": "The step at which the orbit comes nearest, so that parts of one size get one color",
        },
    )

    @property
    def records(self) -> State:
        """Returns the first values of the loop variables that the chosen colouring needs."""
        records: dict[str, State] = {
            "nearest": {"nearest": Real.of(_FAR)},
            "planes": {"planes": Vector.of(_FAR)},
            "mean": {"total": Real.of(0), "share": Real.of(1)},
            "step": {"nearest": Real.of(_FAR), "count": Real.of(0), "when": Real.of(0)},
        }
        return records[self.coloring]

    def update_records(self, state: State) -> State:
        """Returns the next values of the trap's loop variables, given the state after a step."""
        z, fineness = state["z"], state["rate"] * _FADING
        if self.coloring == "planes":
            return {"planes": minimum(state["planes"], abs(z) + Vector.of(1) * fineness)}
        # Later steps count for less, because they vary faster than a mesh can show.
        if self.coloring == "mean":
            return {"total": state["share"] / (norm(z) + 1) + state["total"], "share": state["share"] * 0.8}
        found = {"nearest": minimum(state["nearest"], norm(z) + fineness)}
        if self.coloring == "step":
            when = select(norm(z) + fineness < state["nearest"] * 0.9, state["count"], state["when"])
            found |= {"count": state["count"] + 1, "when": when}
        return found

    def shade(self, orbit: Orbit[State]) -> Real:
        """Returns the raw palette position of a finished orbit, before density and offset are applied."""
        last = orbit.last
        if self.coloring == "planes":
            return sqrt(dot(last["planes"], Vector.of((0.5, 0.5, 0.5))))
        if self.coloring == "mean":
            return last["total"] * 0.5
        nearest = sqrt(last["nearest"])
        return last["when"] * 0.2 + nearest * 0.1 if self.coloring == "step" else nearest
