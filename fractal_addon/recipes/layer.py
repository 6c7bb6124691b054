"""A layer: a pattern, the value of each of its parameters, and keys for those that move."""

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
from ..patterns.escape.pattern import EscapeTime
from ..patterns.escape.view import most_steps
from ..surface.blend_modes import Blending
from ..surface.transforms import TRANSFORMS, owner_of
from .keys import Keyable, Keys, clock_at, parse_keys, value_at

CLOCK = Number(0, "The layer's own time, in seconds", section="", limits=(-1e9, 1e9)).copy("clock")


@dataclass(frozen=True)
class LayerRecipe:
    pattern: str
    parameters: Mapping[str, Any]  # all of them, checked: the pattern's, and how it lies on the layers below
    animation: Mapping[str, Keys] = field(default_factory=dict)
    lead: float = 0.0  # seconds by which its clock is ahead. In Blender, Loop may give each layer its own
    name: str = field(default="", compare=False)
    clock: Keys = ()  # its own time at moments of the scene's. Without keys, the two are the same

    @classmethod
    def of(cls, pattern: object, name: str = "") -> LayerRecipe:
        """A pattern at its defaults."""
        return cls(known_name("pattern", pattern, PATTERNS), {}, {}, name=name)._completed({})

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}

    @functools.cached_property
    def definition(self) -> Pattern:
        """The pattern, with this layer's options."""
        return PATTERNS[self.pattern].of(self.parameters)

    @property
    def blending(self) -> Blending:
        return Blending.of({**self.parameters, "has_mask": self.definition.has_mask})

    @property
    def declared(self) -> dict[str, Parameter[Any]]:
        return self.definition.parameters | Blending.declared()

    @property
    def inputs(self) -> dict[str, Input[Any]]:
        return self.definition.inputs | self.blending.inputs

    @property
    def keyable(self) -> dict[str, Keyable]:
        return {name: each for name, each in self.declared.items() if isinstance(each, Input | Ramp)}

    def takes(self, name: str) -> bool:
        """Whether it has a parameter of this name, or would gain one with a transform."""
        return name in self.parameters or name == CLOCK.name or owner_of(name) is not None

    def replace(self, /, **changes: Any) -> LayerRecipe:
        """A copy with some parameters changed, and held still. Values may be text, as on the command line."""
        # Options come first, as a formula or a transform brings parameters of its own.
        declared, given = self.declared, {plain_name(name): raw for name, raw in changes.items()}
        options = {
            name: declared[name].parse(raw) for name, raw in given.items() if isinstance(declared.get(name), Option)
        }
        layer = self._completed(options)._with_transforms_for(given) if changes else self
        declared, parameters, animation = layer.declared, dict(layer.parameters), dict(layer.animation)
        for spelling, raw in changes.items():
            name = known_name("parameter", spelling, [*declared, *TRANSFORMS])
            if name not in options:
                parameters[name] = declared[name].parse(raw)
                animation.pop(name, None)
        return dataclasses.replace(layer, parameters=parameters, animation=animation)

    def _with_transforms_for(self, names: Iterable[str]) -> LayerRecipe:
        wanted = (*self.parameters["transforms"], *filter(None, map(owner_of, names)))
        order = self.declared["transforms"].parse(tuple(dict.fromkeys(wanted)))
        return self if order == self.parameters["transforms"] else self._completed({"transforms": order})

    def _completed(self, options: Mapping[str, Any]) -> LayerRecipe:
        """With these options, and exactly the parameters that they call for."""
        if self.parameters and not options:
            return self
        values = {**self.parameters, **options}
        pattern = PATTERNS[self.pattern].of(values)
        defaults = pattern.default_values | Blending.of({}).default_values
        # A slider starts again if the formula gives it another default, or turns it from complex to real or back.
        before = {name: repr(each.default) for name, each in self.definition.added().items()}
        lost = {name for name, each in pattern.added().items() if before.get(name) != repr(each.default)}
        parameters = {
            name: default if name in lost else values.get(name, default) for name, default in defaults.items()
        }
        animation = {name: keys for name, keys in self.animation.items() if name in parameters.keys() - lost}
        return dataclasses.replace(self, parameters=parameters, animation=animation)

    def animate(self, /, **tracks: Any) -> LayerRecipe:
        """A copy in which parameters follow keys of (seconds, value), in straight lines."""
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
        """The still layer for a moment."""
        values = {name: value_at(self.keyable[name], keys, time) for name, keys in self.animation.items()}
        layer = dataclasses.replace(self, lead=clock_at(self.clock, time) - time) if self.clock else self
        return layer.replace(**values) if values else layer

    @property
    def palette(self) -> Palette | None:
        ramp = self.definition.ramp
        return None if ramp is None else self.parameters[ramp.name]

    @property
    def most_steps(self) -> int:
        """How long its loop may run; 0 if it has none."""
        return most_steps(self.parameters) if isinstance(self.definition, EscapeTime) else 0

    @property
    def is_blended(self) -> bool:
        """Whether it does more than cover what is below it."""
        defaults = Blending.of({}).default_values
        return any(self.parameters[name] != value or name in self.animation for name, value in defaults.items())

    @property
    def outruns_float32(self) -> bool:
        return self.definition.outruns_float32(self.parameters)

    def graph_inputs(self) -> dict[str, Any]:
        return {kind.symbol: kind.to_graph(self.parameters[name]) for name, kind in self.inputs.items()}
