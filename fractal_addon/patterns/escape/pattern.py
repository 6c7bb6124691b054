"""The escape-time patterns. Each combines a view with a formula, and most add a colour stage."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from typing import Any, ClassVar

from ...errors import InputError
from ...formulas import PIXEL, Form, Formula
from ...formulas.formula import LARGEST_SLOPE
from ...graph import Bool, Complex, Orbit, Real, Value
from ...graph.maths import limit, select, stretch, turn
from ...graph.polynomials import is_polynomial
from ...parameters.kinds import Number, Pair
from ...surface.blend_modes import Blending
from ...surface.tilings import Tiling
from ...surface.transforms import Transforms, owner_of
from ..base import FLAT, FLOAT64_EPSILON, Field, Pattern, Sample
from . import precision
from .color_stage import Painting
from .edges import Edge
from .endless import EndlessZoom, Entry, can_be_endless
from .escapes import Escape
from .image_trap import ImageTrap
from .interiors import Dome, Interior
from .orbits import LAST_OBSERVED_STEPS, WATCHED, Iteration, State, observed_steps
from .rules import EditableJuliaRule, EditableMandelbrotRule, EditableRule, Rule
from .shaping import Shaping, age_at
from .view import View, most_steps

GROWTH = "Growth"  # the section of Grow
OVAL_THINNESS = 0.25  # the width over the length of the oval on which Morph and Vary move a constant
_SOCKETS = ("vector", "aspect", "time", "position")  # the inputs that a mapping node feeds


class EscapeTime(Pattern):
    """A pattern that iterates a formula at each point of the complex plane, until the orbit escapes."""

    has_view = True
    gains_from_iterations: ClassVar[bool] = True  # whether more iterations make the picture more accurate

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        super().__init__(values)
        self.view = self.part(View)
        taken = {*self.declared(), *self.context, *Blending.declared(), *Blending.context, *_SOCKETS}
        taken -= set(self.control_names)  # Such a slider takes the control's place.
        if clashes := [name for name in self.rule.added() if name in taken or owner_of(name)]:
            raise InputError(f"The formula's '{min(clashes)}' is the name of another parameter. Choose another name.")

    @property
    def rule(self) -> Rule:
        return self.part(Rule)

    @property
    def is_julia(self) -> bool:
        """Tells whether every point shares the same constant c."""
        return self.rule.form is Form.JULIA

    @functools.cached_property
    def formula(self) -> Formula:
        return self.rule.compiled(self.options["epsilon"])

    @functools.cached_property
    def iteration(self) -> Iteration:
        """Returns the loop that computes what the pattern's colours need."""
        c = {Form.JULIA: Complex.input("c"), Form.MANDELBROT: PIXEL, Form.NEWTON: Complex.of(1)}[self.rule.form]
        return Iteration(self.formula, c, self.options["epsilon"])

    @property
    def counting(self) -> Iteration:
        """Returns the loop that computes exact counts, for the `iterations` data map."""
        return Iteration(self.formula, self.iteration.c, self.options["epsilon"], is_exact=True)

    @property
    def can_go_deep(self) -> bool:
        """Tells whether the formula supports deep zoom by perturbation, which needs a polynomial step in z alone."""
        formula = self.formula
        has_only_z = formula.is_plain and list(formula.step) == ["z"]
        return has_only_z and is_polynomial((formula.start["z"], formula.step["z"]), ("z", "pixel"))

    def pixel(self, at: Sample) -> Complex:
        """Returns the point of the complex plane that a sample shows."""
        return self.view.point(at.place(self.space))

    def frame(self, at: Sample) -> Complex:
        """Returns the derivative of `pixel` with respect to the sample's place in the picture."""
        return self.view.frame

    def offset(self, at: Sample) -> Complex:
        """Returns the offset from the view's centre to a sample's point, in units of the picture's shorter side."""
        return self.view.offset(self.transformed(at).place(self.space))

    def orbit(self, at: Sample, iteration: Iteration) -> Orbit[State]:
        """Runs the loop for a sample. In a deep view, the loop's results are inputs of the graph instead."""
        if self.options["deep"]:
            return iteration.given()
        return iteration.run(self.pixel(at), self.frame(at), self.view.count)

    def data_maps(self, at: Sample) -> dict[str, Real]:
        orbit = self.orbit(self.transformed(at), self.counting)
        return {"iterations": orbit.steps * select(orbit.escaped, 1.0, 0.0)}

    def spacing_in_ulps(self, values: Mapping[str, Any], pixels: float, epsilon: float) -> float:
        size = values["picture_size"] if self.uses("picture_size") else 1
        spacing = precision.spacing_in_ulps(values, pixels * size, epsilon)
        return spacing and spacing * self.contraction(values, epsilon)

    def contraction(self, values: Mapping[str, Any], epsilon: float) -> float:
        """Returns the share of the distance between pixels that remains where their orbits come closest together."""
        # Pixels of a Mandelbrot set cannot merge this way, because each step adds the pixel again as c.
        return precision.strongest_contraction(self.disc(values), epsilon) if self.is_julia else 1

    def disc(self, values: Mapping[str, Any]) -> precision.Disc:
        """Returns the disc that stands for the view when its precision is estimated."""
        inputs = {each.symbol: each.to_graph(values[name]) for name, each in self.rule.inputs.items()}
        return precision.Disc.of(self.rule.compiled(FLOAT64_EPSILON), values, inputs)


class Painted(EscapeTime):
    """An escape-time pattern that is coloured by the full colour stage, `Painting`."""

    has_mask = has_slope = fits_colors = True
    sliders = ("c", "density", "offset", "zoom")
    control_names = (*Pattern.control_names, "grow")
    calmed_inputs: ClassVar = {"texture_strength": 0.35}
    context: ClassVar = {**Pattern.context, "skips_to_cycles": False}  # see `may_skip` in `Iteration.run_observer`

    grow = Number(
        1,
        "How far the pattern has grown. Keyframe it from 0 to 1, and it spreads along its branches",
        section=GROWTH,
        limits=(0, 1),
    )
    grow_from = Pair(
        (0, 0),
        "Where the growth starts, measured from the middle of the pattern",
        section=GROWTH,
        label="From",
        limits=(-10, 10),
        slider=(-0.5, 0.5),
    )

    @property
    def painting(self) -> Painting:
        return self.part(Painting)

    @functools.cached_property
    def iteration(self) -> Iteration:
        wants_slope = self.slope or self.painting.wants_slope
        plain = super().iteration
        counts_first = self.rule.form is not Form.MANDELBROT
        statistics = self.painting.statistics | self.part(ImageTrap).statistics(counts_first)
        statistics |= self.part(Edge).statistics(self.painting.coloring == "distance", counts_first)
        return dataclasses.replace(plain, statistics=statistics, wants_slope=wants_slope, is_smoothed=True)

    @property
    def can_share_steps(self) -> bool:
        """Tells whether a series can stand for the first steps of nearby orbits, as far as the colours need."""
        is_analytic = self.can_go_deep and self.formula.is_conformal and self.formula.ends_for_good is not False
        reads_more = self.painting.reads_last_state or self.painting.has_domes or self.part(ImageTrap).trap_image
        is_even = self.space == FLAT and not (self.is_tiled or self.transforms.transforms)
        return is_analytic and is_even and not reads_more

    def approximations(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the option that skips to the cycles of the inside, if the orbits are long enough for that to pay."""
        is_long = observed_steps(most_steps(values)) > LAST_OBSERVED_STEPS * 1.5
        return {
            "skips_to_cycles": is_long and bool(self.interior and self.interior.has_bulbs) and self.formula.is_plain
        }

    def _state_of(self, orbit: Orbit[State]) -> State:
        """Returns the loop state that the colours read. The last state is used only if the inside needs it."""
        return orbit.last if self.painting.reads_last_state else orbit.at_escape

    def ending(self, at: Sample) -> State:
        """Returns all the results of the loop that the colours read, under the names that `Iteration.given` uses."""
        orbit = self.orbit(at, self.iteration)
        return {"steps": orbit.steps, "escaped": orbit.escaped, **self._state_of(orbit)}

    def escape(self, orbit: Orbit[State], at: Sample) -> Escape:
        """Derives the values that colourings use from an orbit, with the gradient taken over the surface."""
        escape = Escape.of(self.iteration, orbit, self._state_of(orbit), self.pixel(at), at.range)
        if self.is_tiled and at.warp:
            escape = dataclasses.replace(escape.softened_at_infinity(), nearness=at.warp.nearness)
        if not self.iteration.axes:
            return escape
        return dataclasses.replace(escape, gradient=self._over_surface(escape.gradient, at))

    def _over_surface(self, gradient: Complex, at: Sample) -> Complex:
        """Converts a gradient over the view's plane into a gradient over the surface."""
        return limit(at.pulled_back(stretch(gradient, self.view.flip_scale), self.space), LARGEST_SLOPE)

    @functools.cached_property
    def interior(self) -> Interior | None:
        """Returns the analysis of the points that never escape, if the inside colouring needs it."""
        plain = dataclasses.replace(self.iteration, statistics={}, is_smoothed=False)
        return Interior(plain) if self.painting.has_domes else None

    def _dome(self, at: Sample, is_inside: Bool) -> Dome | None:
        """Runs the second loop for a point inside the set, and returns the dome there, if domes are in use."""
        if (interior := self.interior) is None:
            return None
        observer = interior.observer
        if self.options["deep"]:
            state = {name: value.input(WATCHED + name) for name, value in observer.start.items()}
        else:
            may_skip = self.options["skips_to_cycles"]
            state = interior.iteration.run_observer(
                observer, self.pixel(at), self.frame(at), self.view.count, is_inside, may_skip
            )
        dome = interior.dome(state)
        return dome._replace(outward=self._over_surface(limit(dome.outward, LARGEST_SLOPE), at))

    def phase(self, at: Sample, height: Real) -> Real:
        """Returns how far the palette has cycled."""
        return self.painting.phase(at, height)

    def plain_field(self, at: Sample) -> Field:
        orbit = self.orbit(at, self.iteration)
        escape = self.escape(orbit, at)
        hue = escape.hue * self.part(EditableRule).root_spread
        shaping = Shaping(
            self.view.count,
            self.detail if self.uses("detail") else None,
            age_at(at.place(self.space) - self.grow_from, self.grow) if self.uses("grow") else None,
            melts_inside=self.is_julia,
        )
        return self.painting.field(escape, orbit.escaped, hue, self._dome(at, ~orbit.escaped), at, shaping)


class Julia(Painted):
    """A Julia set: the pixel is the first z, and all pixels share the constant c."""

    name = "julia"
    title = "Julia Set"
    parts: ClassVar = (View, EditableJuliaRule, EndlessZoom, Painting, Transforms, Tiling)

    vary_path = Pair(
        (0, 0), "The long axis of the oval along which Vary moves the constant. Blender finds a safe one", section=""
    )

    @property
    def is_endless(self) -> bool:
        return bool(self.options["endless"]) and can_be_endless(self.formula)

    @property
    def can_go_deep(self) -> bool:
        return super().can_go_deep and not self.is_endless

    def has_effect(self, name: str) -> bool:
        """Tells whether a parameter can affect the picture. An endless zoom has its own centre and scale."""
        return super().has_effect(name) and not (self.is_endless and name in ("center", "radius", "zoom"))

    def _entry(self, at: Sample) -> Entry:
        view = self.view
        offset, rotation = view.offset(at.place(self.space)), -view.rotation * view.flip_scale.y
        return self.part(EndlessZoom).entry(self.formula, offset, rotation)

    def pixel(self, at: Sample) -> Complex:
        return self._entry(at).pixel if self.is_endless else super().pixel(at)

    def frame(self, at: Sample) -> Complex:
        return self._entry(at).frame if self.is_endless else super().frame(at)

    def orbit(self, at: Sample, iteration: Iteration) -> Orbit[State]:
        if self.is_endless and not iteration.is_exact:
            return iteration.run_endless(self._entry(at), self.view.count)
        return super().orbit(at, iteration)

    def spacing_in_ulps(self, values: Mapping[str, Any], pixels: float, epsilon: float) -> float:
        return math.inf if self.is_endless else super().spacing_in_ulps(values, pixels, epsilon)

    def adjusted_inputs(self) -> dict[str, Value]:
        """Returns the value that stands in for each input that a control acts on. Vary also moves the constant."""
        if not (self.is_form_varied and self.has_constant):
            return super().adjusted_inputs()
        around = turn(self.drawn_at_random(4) * math.tau)
        on_oval = self.vary_path * Complex.join(1 - around.x, around.y * OVAL_THINNESS)
        return super().adjusted_inputs() | {"c": Complex.input("c") + on_oval * self.vary}


class Mandelbrot(Painted):
    """A Mandelbrot set: the pixel is the constant c."""

    name = "mandelbrot"
    title = "Mandelbrot Set"
    parts: ClassVar = (View, EditableMandelbrotRule, Painting, Transforms, Tiling)
    defaults: ClassVar = {"center": (-0.7, 0), "radius": 1.4, "palette": "ember", "tile_spread": 1.6}
