"""One layer of a recipe."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..color.palette import Palette
from ..errors import known_name, plain_name
from ..parameters.kinds import Input, Number, Option, Parameter, Ramp
from ..patterns import PATTERNS, Pattern
from ..patterns.escape.view import most_steps
from ..surface.blend_modes import Blending
from ..surface.transforms import TRANSFORMS, owner_of
from .keys import Keyable, Keys, clock_at, parse_keys, value_at

CLOCK = Number(0, "The layer's own time, in seconds", section="", limits=(-1e9, 1e9)).copy("clock")


@dataclass(frozen=True)
class LayerRecipe:
    """An immutable layer: a pattern, the value of each of its parameters, and keys for those that are animated."""

    pattern: str
    parameters: Mapping[str, Any]  # every parsed value, for the pattern and for its blending with the layers below
    animation: Mapping[str, Keys] = field(default_factory=dict)
    lead: float = 0.0  # The seconds by which the layer's clock is ahead. In Blender, Loop may set this per layer.
    name: str = field(default="", compare=False)
    clock: Keys = ()  # Keys that map the scene's time to the layer's. Without keys, the two times are the same.
    sliders: tuple[str, ...] = field(default=(), compare=False)  # the inputs that are most worth trying on this picture

    @classmethod
    def of(cls, pattern: object, name: str = "") -> LayerRecipe:
        """Builds a layer of the named pattern, with default values."""
        return cls(known_name("pattern", pattern, PATTERNS), {}, {}, name=name)._with_options({})

    def __getstate__(self) -> dict[str, Any]:
        """Leaves the cached `definition` out when the layer is pickled."""
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}

    @functools.cached_property
    def definition(self) -> Pattern:
        """Returns the Pattern instance that has this layer's options."""
        return PATTERNS[self.pattern].of(self.parameters)

    @property
    def blending(self) -> Blending:
        return Blending.of({**self.parameters, "has_mask": self.definition.has_mask})

    @property
    def declared(self) -> dict[str, Parameter[Any]]:
        """Returns the declarations of all the layer's parameters, for both its pattern and its blending."""
        return self.definition.parameters | Blending.declared()

    @property
    def inputs(self) -> dict[str, Input[Any]]:
        return self.definition.inputs | self.blending.inputs

    @property
    def keyable(self) -> dict[str, Keyable]:
        return {name: each for name, each in self.declared.items() if isinstance(each, Input | Ramp)}

    @property
    def best_sliders(self) -> list[str]:
        """Returns the inputs that the layer names as its best, or else its pattern's, if they have an effect."""
        return self.definition.usable(self.sliders)

    def takes(self, name: str) -> bool:
        """Tells whether the layer has a parameter of this name, or would gain one by adding a transform."""
        return name in self.parameters or name == CLOCK.name or owner_of(name) is not None

    def replace(self, /, **changes: Any) -> LayerRecipe:
        """Returns a copy with these parameters changed and their keys removed.

        Values may be text, as on the command line.
        """
        # Options come first, as a formula or a transform brings parameters of its own.
        declared, given = self.declared, {plain_name(name): raw for name, raw in changes.items()}
        options = {
            name: declared[name].parse(raw) for name, raw in given.items() if isinstance(declared.get(name), Option)
        }
        layer = self._with_options(options)._with_transforms_for(given) if changes else self
        declared, parameters, animation = layer.declared, dict(layer.parameters), dict(layer.animation)
        for spelling, raw in changes.items():
            name = known_name("parameter", spelling, [*declared, *TRANSFORMS])
            if name not in options:
                parameters[name] = declared[name].parse(raw)
                animation.pop(name, None)
        return dataclasses.replace(layer, parameters=parameters, animation=animation)

    def _with_transforms_for(self, names: Iterable[str]) -> LayerRecipe:
        """Returns the layer with any missing transforms added that own parameters of these names."""
        wanted = (*self.parameters["transforms"], *filter(None, map(owner_of, names)))
        order = self.declared["transforms"].parse(tuple(dict.fromkeys(wanted)))
        return self if order == self.parameters["transforms"] else self._with_options({"transforms": order})

    def _with_options(self, options: Mapping[str, Any]) -> LayerRecipe:
        """Returns the layer with these options set, and with exactly the parameters that those options call for."""
        if self.parameters and not options:
            return self
        values = {**self.parameters, **options}
        pattern = PATTERNS[self.pattern].of(values)
        defaults = pattern.default_values | Blending.of({}).default_values
        # A slider is reset if the formula gives it another default, or changes it from complex to real or back.
        before = {name: repr(each.default) for name, each in self.definition.added().items()}
        lost = {name for name, each in pattern.added().items() if before.get(name) != repr(each.default)}
        parameters = {
            name: default if name in lost else values.get(name, default) for name, default in defaults.items()
        }
        animation = {name: keys for name, keys in self.animation.items() if name in parameters.keys() - lost}
        return dataclasses.replace(self, parameters=parameters, animation=animation)

    def animate(self, /, **tracks: Any) -> LayerRecipe:
        """Returns a copy in which parameters follow keys of (seconds, value), with linear interpolation."""
        layer = self._with_transforms_for(map(plain_name, tracks))
        declared, animation, clock = layer.keyable, dict(layer.animation), layer.clock
        for given, rows in tracks.items():
            name = known_name("parameter that can be animated", given, [*declared, CLOCK.name])
            if name in declared:
                animation[name] = parse_keys(name, declared[name], rows)
            else:
                clock = parse_keys(name, CLOCK, rows)
        animation = {name: animation[name] for name in declared if name in animation}
        return dataclasses.replace(layer, animation=animation, clock=clock)

    def at(self, time: float) -> LayerRecipe:
        """Returns the layer with its animated parameters fixed at their values for this time."""
        values = {name: value_at(self.keyable[name], keys, time) for name, keys in self.animation.items()}
        layer = dataclasses.replace(self, lead=clock_at(self.clock, time) - time) if self.clock else self
        return layer.replace(**values) if values else layer

    @property
    def palette(self) -> Palette | None:
        ramp = self.definition.ramp
        return None if ramp is None else self.parameters[ramp.name]

    @property
    def most_steps(self) -> int:
        """Returns the most iterations that the layer's escape-time loop may run, or 0 if it has no such loop."""
        return most_steps(self.parameters) if self.definition.has_view else 0

    @property
    def is_blended(self) -> bool:
        """Tells whether any blending parameter is changed or keyed, so that the layer does not just cover the rest."""
        defaults = Blending.of({}).default_values
        return any(self.parameters[name] != value or name in self.animation for name, value in defaults.items())

    @property
    def outruns_float32(self) -> bool:
        """Tells whether the view is zoomed too deep for float32 to draw."""
        return self.definition.outruns_float32(self.parameters)

    def graph_inputs(self) -> dict[str, Any]:
        """Returns the value of each of the layer's graph inputs, by its name in the graph."""
        return {kind.symbol: kind.to_graph(self.parameters[name]) for name, kind in self.inputs.items()}
