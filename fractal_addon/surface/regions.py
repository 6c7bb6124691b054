"""Where on an object a layer shows: a band, a gradient, a vertex group or a painted image, and how worn it is."""

from ..graph import Real, Vector
from ..graph.maths import clamp, dot, greatest_part, maximum, minimum, noise, norm, select, smoothstep
from ..parameters.configurable import Configurable
from ..parameters.kinds import Choice, Number, Text
from .shading_point import ShadingPoint

SECTION = "Where"
PAINTED = ("vertex_group", "image")  # the kinds that a node of their own feeds
AXES = {
    "X": (1, 0, 0),
    "Y": (0, 1, 0),
    "Z": (0, 0, 1),
    "minus_x": (-1, 0, 0),
    "minus_y": (0, -1, 0),
    "minus_z": (0, 0, -1),
}
_BY_HEIGHT = (("where", "band"), ("where", "gradient"))
_LIMITED = (*_BY_HEIGHT, *(("where", kind) for kind in (*PAINTED, "worn")))
_RUBBED_RIM = 0.03  # the share of the object's height over which wear is heavier at a band's edge


def _share(default: float, help: str, label: str, only_with: tuple[tuple[str, str], ...]) -> Number:
    """Declares a parameter that runs from 0 to 1."""
    return Number(default, help, section=SECTION, label=label, limits=(0, 1), only_with=only_with)


class Region(Configurable):
    """The part of a layer that limits it to some of an object's surface. A flat picture ignores it."""

    where = Choice(
        "none",
        "Which part of the object the layer shows on",
        section=SECTION,
        label="Show On",
        among={
            "none": "All of the object",
            "band": "A band round the object, between two heights",
            "gradient": "Fade in from one height to another",
            "vertex_group": "The weights of a vertex group",
            "image": "The white parts of an image, which you can paint",
            "worn": "All of the object, with patches worn away",
        },
    )
    where_name = Text("", "The name of the vertex group or the image", section="")
    where_start = _share(0.6, "Where the layer begins, from 0 at the object's foot to 1 at its top", "From", _BY_HEIGHT)
    where_end = _share(0.8, "Where the band ends, or where the gradient is full", "To", _BY_HEIGHT)
    where_wear = _share(0, "How much of the layer is rubbed away", "Wear", _LIMITED)
    where_wear_size = Number(
        0.12,
        "How large the worn patches are, relative to the object",
        section=SECTION,
        label="Wear Size",
        limits=(0.002, 10),
        slider=(0.01, 0.5),
        needs="where_wear",
        only_with=_LIMITED,
    )
    where_softness = _share(0.002, "How softly the band's edges fade", "Softness", (("where", "band"),))
    where_axis = Choice(
        "upright",
        "Which of the object's own axes points up",
        section=SECTION,
        label="Up",
        among={"upright": "Measure each object along the axis that stood upright when it got the layer"}
        | {name: f"Measure heights along {name.replace('minus_', '-').upper()}" for name in AXES},
        only_with=_BY_HEIGHT,
    )

    def share(self, on: ShadingPoint, painted: Real) -> Real:
        """Returns how much of the layer shows at a point. `painted` is the weight or the image's value there."""
        if self.where == "none":
            return Real.of(1)
        on = on.before_apply()
        upright = select(norm(on.own_up) > 0, on.own_up, Vector.of(AXES["Z"]))
        height = dot(on.generated - 0.5, Vector.of(AXES[self.where_axis]) if self.where_axis in AXES else upright) + 0.5
        share = sheltered = clamp(painted) if self.where in PAINTED else Real.of(1)
        if self.where == "band":
            low, high = minimum(self.where_start, self.where_end), maximum(self.where_start, self.where_end)
            # A band that reaches the foot or the top also covers the flat face there.
            inward = minimum(select(low > 0, height - low, 1), select(high < 1, high - height, 1))
            share, sheltered = (
                smoothstep(inward / (self.where_softness + 1e-6) + 0.5),
                clamp(inward * (1 / _RUBBED_RIM)),
            )
        if self.where == "gradient":
            share = sheltered = smoothstep((height - self.where_start) / (self.where_end - self.where_start + 1e-6))
        return share * self._unworn(on, sheltered)

    def _unworn(self, on: ShadingPoint, sheltered: Real) -> Real:
        """Returns 0 in the worn patches, and 1 elsewhere. Points that are less `sheltered` wear through first."""
        size = on.size * on.scale
        place = (on.generated - 0.5) * size * (1 / (greatest_part(size) * self.where_wear_size))
        thickness = noise(place + 3.7, 5, 0.68) + (sheltered - 1) * 0.07
        # The noise lies mostly between 0.3 and 0.7. The last term takes the level past all of it at either end.
        wear = self.where_wear * 2 - 1
        level = wear * 0.13 + _odd_power(wear) * 0.5 + 0.48
        return smoothstep((thickness - level) * 60 + 0.5)


def _odd_power(x: Real) -> Real:
    """Returns x to the 17th power, which is tiny except near -1 and 1."""
    return (x * x) ** 8 * x
