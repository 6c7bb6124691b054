"""A recipe: a pattern and the value of each of its parameters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .errors import known_name
from .patterns import PATTERNS, Pattern
from .patterns.palette import Palette


@dataclass(frozen=True)
class Recipe:
    pattern: str
    parameters: Mapping[str, Any]  # all of them, checked
    title: str = field(default="", compare=False)
    description: str = field(default="", compare=False)

    @classmethod
    def of(cls, pattern: object, title: str = "", description: str = "") -> Recipe:
        """A pattern at its defaults."""
        name = known_name("pattern", pattern, PATTERNS)
        return cls(name, PATTERNS[name].default_values(), title or PATTERNS[name].title, description)

    def replace(self, /, **changes: Any) -> Recipe:
        """A copy with some parameters changed. Values may be text, as on the command line."""
        declared = PATTERNS[self.pattern].parameters()
        parameters = dict(self.parameters)
        for given, raw in changes.items():
            name = known_name("parameter", given, declared)
            parameters[name] = declared[name].parse(raw)
        return Recipe(self.pattern, parameters, self.title, self.description)

    @property
    def definition(self) -> Pattern:
        """The pattern, with this recipe's options."""
        return PATTERNS[self.pattern](self.parameters)

    @property
    def palette(self) -> Palette | None:
        ramp = PATTERNS[self.pattern].ramp()
        return None if ramp is None else self.parameters[ramp.name]

    def graph_inputs(self) -> dict[str, Any]:
        return {name: kind.to_graph(self.parameters[name]) for name, kind in PATTERNS[self.pattern].inputs().items()}
