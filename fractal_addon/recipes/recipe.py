"""A recipe: a pattern, the value of each of its parameters, and keys for those that move."""

from __future__ import annotations

import bisect
import dataclasses
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..color.palette import Palette
from ..errors import InputError, known_name
from ..patterns import PATTERNS, Pattern
from ..patterns.escape.escape_time import most_steps

Keys = tuple[tuple[float, Any], ...]  # seconds, and the value then


@dataclass(frozen=True)
class Recipe:
    pattern: str
    parameters: Mapping[str, Any]  # all of them, checked
    animation: Mapping[str, Keys] = field(default_factory=dict)
    title: str = field(default="", compare=False)
    description: str = field(default="", compare=False)

    @classmethod
    def of(cls, pattern: object, title: str = "", description: str = "") -> Recipe:
        """A pattern at its defaults."""
        name = known_name("pattern", pattern, PATTERNS)
        return cls(name, dict(PATTERNS[name].default_values()), {}, title or PATTERNS[name].title, description)

    def replace(self, /, **changes: Any) -> Recipe:
        """A copy with some parameters changed, and held still. Values may be text, as on the command line."""
        declared = PATTERNS[self.pattern].parameters()
        parameters, animation = dict(self.parameters), dict(self.animation)
        for given, raw in changes.items():
            name = known_name("parameter", given, declared)
            parameters[name] = declared[name].parse(raw)
            animation.pop(name, None)
        return dataclasses.replace(self, parameters=parameters, animation=animation)

    def animate(self, /, **tracks: Any) -> Recipe:
        """A copy in which parameters follow keys of (seconds, value), in straight lines."""
        declared, animation = PATTERNS[self.pattern].inputs(), dict(self.animation)
        for given, rows in tracks.items():
            name = known_name("parameter that can be animated", given, declared)
            try:
                keys = tuple((float(time), declared[name].parse(value)) for time, value in rows)
                times = [-math.inf, *(time for time, _ in keys), math.inf]
                if not keys or not all(a < b for a, b in itertools.pairwise(times)):
                    raise ValueError
            except InputError:
                raise
            except (TypeError, ValueError):
                raise InputError(f"The keys of '{name}' must be [seconds, value] pairs, in order of time.") from None
            animation[name] = keys
        return dataclasses.replace(self, animation={name: animation[name] for name in declared if name in animation})

    def at(self, time: float) -> Recipe:
        """The still recipe for a moment."""
        declared, values = PATTERNS[self.pattern].inputs(), {}
        for name, keys in self.animation.items():
            after = bisect.bisect_right(keys, time, key=lambda key: key[0])
            (began, first), (ends, last) = keys[max(after - 1, 0)], keys[min(after, len(keys) - 1)]
            values[name] = (
                declared[name].between(first, last, (time - began) / (ends - began)) if began < ends else first
            )
        return self.replace(**values)

    @property
    def definition(self) -> Pattern:
        """The pattern, with this recipe's options."""
        return PATTERNS[self.pattern](self.parameters)

    @property
    def palette(self) -> Palette | None:
        ramp = PATTERNS[self.pattern].ramp()
        return None if ramp is None else self.parameters[ramp.name]

    @property
    def opaque(self) -> Recipe:
        """A copy whose colour is not cut out by its mask."""
        return self.replace(cutout=False) if "cutout" in self.parameters else self

    @property
    def most_steps(self) -> int:
        """How long its loop may run; 0 if it has none."""
        if "iterations" not in self.parameters:
            return 0
        values = self.parameters
        return most_steps(values["iterations"], values["iterations_per_zoom"], values["zoom"], math.floor, min, max)

    def graph_inputs(self) -> dict[str, Any]:
        return {name: kind.to_graph(self.parameters[name]) for name, kind in PATTERNS[self.pattern].inputs().items()}
