"""The controls that every pattern has, and that mean the same for each: Size, Move, Rotate, Detail, Speed and Vary.

Pulse, Sway and Flow are controls too. Music moves them, and so leaves every other input to the user and to Animate.
At their defaults they change nothing, so a bake leaves them out of its graph.
"""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from ..graph import Complex, Real, Value
from ..graph.maths import exp, floor, fract, mix, sin
from ..parameters.configurable import Configurable
from ..parameters.kinds import Angle, Number, Pair, Switch

SECTION = "Controls"
FRAMING = ("picture_size", "move", "rotate")
MUSICAL = ("pulse", "sway", "flow")
MOVERS = (*FRAMING, "vary", "pulse", "sway")  # the controls that move the picture's points
_SWELL, _FLASH = 0.06, 0.55  # what a full Pulse adds to the size, and to the light
_STRIDES = (1, 37, 101, 271, 613)  # These factors make several random numbers out of an object's one.
_VARIED_SIZE, _VARIED_SLIDE = 0.4, 0.24  # the whole range of the size's logarithm, and of the slide in pictures
_VARIED_SEEDS = 1000


class Framing(NamedTuple):
    """How large a picture is, where it lies and how it is turned, on one object."""

    size: Real
    move: Complex
    angle: Real


def varied_reach(distance: float) -> float:
    """Returns the farthest from a picture's centre that Vary may look, from a point at this distance, in pictures."""
    return (distance + _VARIED_SLIDE / math.sqrt(2)) * math.exp(_VARIED_SIZE / 2)


class Controls(Configurable):
    """The base class that gives a pattern the controls at the top of the sidebar.

    A subclass says what Size and Detail do to it by naming its own inputs, which the controls then scale.
    """

    context: ClassVar = {"resting": ""}  # the controls that are known to be at their defaults, with spaces between
    control_names: ClassVar[tuple[str, ...]] = (*FRAMING, "detail", "pace", "vary", *MUSICAL)
    # For each input that Detail lowers, this holds the share of its value that remains at a Detail of 0.
    calmed_inputs: ClassVar[Mapping[str, float]] = {}
    # Where the picture cannot be scaled whole, as on the sky, each of these inputs is multiplied by this power of Size.
    sized_inputs: ClassVar[Mapping[str, int]] = {}
    sway_angle: ClassVar[float] = 0.14  # how far Sway turns the picture each way, in radians
    swayed_inputs: ClassVar[Mapping[str, float]] = {"offset": 0.06}  # how far Sway swings these inputs each way
    pulsed_inputs: ClassVar[Mapping[str, float]] = {}  # the share that a full Pulse adds to these inputs

    picture_size = Number(
        1, "Makes the pattern bigger or smaller", section=SECTION, label="Size", limits=(0.02, 50), slider=(0.1, 5)
    )
    move = Pair(
        (0, 0),
        "Slides the pattern. A step of 1 is the width of the picture",
        section=SECTION,
        limits=(-100, 100),
        slider=(-1, 1),
    )
    rotate = Angle(0, "Turns the pattern counter-clockwise", section=SECTION)
    detail = Number(1, "How busy the pattern is. Less is calmer", section=SECTION, limits=(0, 1))
    pace = Number(
        1,
        "Makes the motion faster or slower. At 0 it stands still",
        section=SECTION,
        label="Speed",
        limits=(0, 100),
        slider=(0, 4),
    )
    vary = Number(0, "How much the pattern differs from one object to the next", section=SECTION, limits=(0, 1))
    vary_pick = Number(
        0, "Picks one of Vary's pictures. A material adds each object's own number to it", section="", limits=(0, 1)
    )

    pulse = Number(0, "Makes the pattern swell and brighten, as on a beat", section="", limits=(-1, 10), slider=(0, 1))
    sway = Number(0, "Rocks the pattern and its colors. Each step of 1 is once to and fro", section="", slider=(0, 1))
    flow = Number(
        0, "Seconds that are added to the time, to hurry the pattern's own motion", section="", slider=(0, 60)
    )

    varies_form = Switch(
        True, "Let Vary change the pattern. Off, it only moves the whole picture, as it does on a bake", section=""
    )

    def uses(self, *names: str) -> bool:
        """Tells whether any of these controls is in the graph. A formula's slider of the same name replaces it."""
        return any(
            name not in self.options["resting"].split() and name in self.declared() and name not in self.added()
            for name in names
        )

    def control(self, name: str) -> Any:
        """Returns a control as a traced value, which is its default if the graph does not use it."""
        parameter: Any = self.declared()[name]
        default = parameter.to_graph(parameter.parse(parameter.default))
        return getattr(self, name) if self.uses(name) else parameter.traced.of(default)

    def changed_controls(self, values: Mapping[str, Any]) -> set[str]:
        """Returns the controls that these values move off their defaults."""
        return {name for name in self.control_names if self.uses(name) and values[name] != self.default_values[name]}

    def shortcuts(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the options that hold only for these values, with the controls that the graph can leave out."""
        changed = self.changed_controls(values)
        return super().shortcuts(values) | {
            "resting": " ".join(name for name in self.control_names if name not in changed)
        }

    def drawn_at_random(self, index: int) -> Real:
        """Returns one of the object's random numbers, from -0.5 to 0.5. All are 0 where there is no object."""
        return fract(self.vary_pick * _STRIDES[index] + 0.5) - 0.5

    @property
    def is_form_varied(self) -> bool:
        return self.uses("vary") and self.varies_form

    def variation(self, is_periodic: bool) -> Framing:
        """Returns how Vary scales, slides and turns the picture. A periodic one may slide any distance."""
        turn, scale, across, up = (self.drawn_at_random(index) * self.vary for index in range(4))
        slide = Complex.join(across, up) * (1 if is_periodic else _VARIED_SLIDE)
        return Framing(exp(scale * _VARIED_SIZE), slide, turn * math.tau)

    def framing(self, is_periodic: bool) -> Framing:
        """Returns Size, Move and Rotate, with what Sway and Vary add to them."""
        size, move, angle = map(self.control, FRAMING)
        if self.uses("sway") and self.sway_angle:
            angle += sin(self.sway * math.tau) * self.sway_angle
        if not self.is_form_varied:
            return Framing(size, move, angle)
        more = self.variation(is_periodic)
        return Framing(size * more.size, move + more.move, angle + more.angle)

    @property
    def swell(self) -> Real:
        """Returns the factor by which Pulse enlarges the picture."""
        return self.pulse * _SWELL + 1 if self.uses("pulse") else Real.of(1)

    @property
    def flash(self) -> Real:
        """Returns the factor by which Pulse brightens the picture."""
        return self.pulse * _FLASH + 1 if self.uses("pulse") else Real.of(1)

    def with_music(self, adjusted: dict[str, Value]) -> dict[str, Value]:
        """Returns the values that stand in for inputs, with what Pulse and Sway add."""
        own = {name: each for name, each in self.inputs.items() if name not in self.added()}
        moved: dict[str, Any] = {}
        for name in own.keys() & self.swayed_inputs if self.uses("sway") else ():
            swing: Any = sin(self.sway * (2 * math.tau)) * self.swayed_inputs[name]
            rest: Any = adjusted.get(name, own[name].traced.input(name))
            moved[name] = rest + (Complex.join(swing, 0) if isinstance(own[name], Pair) else swing)
        for name in own.keys() & self.pulsed_inputs if self.uses("pulse") else ():
            moved[name] = (self.pulse * self.pulsed_inputs[name] + 1) * Real.of(adjusted.get(name, Real.input(name)))
        return adjusted | moved

    def adjusted_inputs(self) -> dict[str, Value]:
        """Returns the value that stands in for each input that Detail or Vary acts on."""
        adjusted: dict[str, Value] = {}
        for name, least in self.calmed_inputs.items() if self.uses("detail") else ():
            adjusted[name] = Real.input(name) * mix(Real.of(1), Real.of(least), 1 - self.detail)
        if self.is_form_varied and "seed" in self.declared():
            adjusted["seed"] = Real.input("seed") - floor(self.vary_pick * self.vary * -_VARIED_SEEDS)
        return adjusted
