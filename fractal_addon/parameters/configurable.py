"""Things that have parameters, and may be made of parts that have their own."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, ClassVar, Self, TypeVar

from .kinds import Input, Parameter, Reader

Part = TypeVar("Part", bound="Configurable")


class Configurable(Reader):
    """An instance has its options fixed, and reads its inputs as traced values.

    Its parts share one set of names with it, so that a recipe is a flat list of values.
    """

    title: ClassVar[str]
    parts: ClassVar[tuple[type[Configurable], ...]] = ()
    defaults: ClassVar[Mapping[str, Any]] = {}  # where they differ from those that a part declares
    context: ClassVar[Mapping[str, Any]] = {}  # options that the code sets and users do not, with their defaults

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        self.options = self._options_in(values or {})
        self._parts = [kind(self.options) for kind in self.parts]

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """The shared instance for the options among these values. What it works out is worked out once."""
        return _shared(cls, tuple(cls._options_in(values).items()))  # type: ignore[arg-type]

    @classmethod
    def _options_in(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        defaults = cls._declared_defaults()
        options = {name: kind.to_option(values.get(name, defaults[name])) for name, kind in cls.declared().items()}
        context = {name: values.get(name, default) for name, default in cls._whole_context().items()}
        return {name: option for name, option in options.items() if option is not None} | context

    @classmethod
    @functools.cache
    def declared(cls) -> dict[str, Parameter[Any]]:
        """The parameters that it has whatever its options."""
        members = {name: member for owner in reversed(cls.__mro__) for name, member in vars(owner).items()}
        own = {name: member for name, member in members.items() if isinstance(member, Parameter)}
        return {name: parameter for part in cls.parts for name, parameter in part.declared().items()} | own

    @classmethod
    @functools.cache
    def _whole_context(cls) -> dict[str, Any]:
        return {name: each for part in cls.parts for name, each in part._whole_context().items()} | dict(cls.context)

    @classmethod
    @functools.cache
    def _declared_defaults(cls) -> dict[str, Any]:
        return {name: kind.parse(cls.defaults.get(name, kind.default)) for name, kind in cls.declared().items()}

    def added(self) -> dict[str, Parameter[Any]]:
        """The inputs that its options bring, such as a formula's sliders."""
        return {name: parameter for part in self._parts for name, parameter in part.added().items()}

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter[Any]]:
        return self.declared() | self.added()

    @functools.cached_property
    def inputs(self) -> dict[str, Input[Any]]:
        return {name: kind for name, kind in self.parameters.items() if isinstance(kind, Input)}

    @functools.cached_property
    def default_values(self) -> dict[str, Any]:
        return self._declared_defaults() | {name: kind.parse(kind.default) for name, kind in self.added().items()}

    def shortcuts(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Options that give the same picture sooner, but only with these values."""
        return {name: option for part in self._parts for name, option in part.shortcuts(values).items()}

    def matters(self, name: str) -> bool:
        """Whether a parameter can change the picture, with these options."""
        owners = [part for part in self._parts if name in part.parameters]
        return self.parameters[name].matters(self.options) and all(part.matters(name) for part in owners)

    def part(self, kind: type[Part]) -> Part:
        (found,) = self.parts_of(kind)
        return found

    def parts_of(self, kind: type[Part]) -> list[Part]:
        """Among its parts, and theirs."""
        own = [part for part in self._parts if isinstance(part, kind)]
        return own + [found for part in self._parts for found in part.parts_of(kind)]


@functools.lru_cache(512)
def _shared(kind: type[Part], options: tuple[tuple[str, Any], ...]) -> Part:
    return kind(dict(options))
