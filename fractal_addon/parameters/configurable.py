"""The base class of objects that have parameters, and that may be made of parts with parameters of their own."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, ClassVar, Self, TypeVar

from .kinds import Input, Parameter, Reader

Part = TypeVar("Part", bound="Configurable")


class Configurable(Reader):
    """An object that declares its parameters as class attributes.

    On an instance, an option reads as its fixed value, and an input reads as a traced value. An object and its parts
    share one namespace of parameters, so that a recipe is a flat list of values.
    """

    title: ClassVar[str]
    parts: ClassVar[tuple[type[Configurable], ...]] = ()
    defaults: ClassVar[Mapping[str, Any]] = {}  # overrides of the defaults that its parts declare
    context: ClassVar[Mapping[str, Any]] = {}  # options that the code sets and users do not, with their defaults

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        self.options = self._options_in(values or {})
        self._parts = [kind(self.options) for kind in self.parts]

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Returns the shared instance for the options among these values, so that its cached work is done once."""
        return _cached_instance(cls, tuple(cls._options_in(values).items()))  # type: ignore[arg-type]

    @classmethod
    def _options_in(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Extracts the options and the context from these values, and fills in defaults for any that are missing."""
        defaults = cls._declared_defaults()
        options = {name: kind.to_option(values.get(name, defaults[name])) for name, kind in cls.declared().items()}
        context = {name: values.get(name, default) for name, default in cls._merged_context().items()}
        return {name: option for name, option in options.items() if option is not None} | context

    @classmethod
    @functools.cache
    def declared(cls) -> dict[str, Parameter[Any]]:
        """Returns the parameters that the class and its parts declare, which exist whatever the options."""
        members = {name: member for owner in reversed(cls.__mro__) for name, member in vars(owner).items()}
        own = {name: member for name, member in members.items() if isinstance(member, Parameter)}
        return {name: parameter for part in cls.parts for name, parameter in part.declared().items()} | own

    @classmethod
    @functools.cache
    def _merged_context(cls) -> dict[str, Any]:
        """Returns the `context` defaults of the class merged with those of all its parts."""
        return {name: each for part in cls.parts for name, each in part._merged_context().items()} | dict(cls.context)

    @classmethod
    @functools.cache
    def _declared_defaults(cls) -> dict[str, Any]:
        return {name: kind.parse(cls.defaults.get(name, kind.default)) for name, kind in cls.declared().items()}

    def added(self) -> dict[str, Parameter[Any]]:
        """Returns the extra inputs that exist because of the chosen options, such as a formula's sliders."""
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
        """Returns options that compute the same picture faster, but that are valid only for these values."""
        return {name: option for part in self._parts for name, option in part.shortcuts(values).items()}

    def has_effect(self, name: str) -> bool:
        """Tells whether a parameter can affect the picture under the current options."""
        owners = [part for part in self._parts if name in part.parameters]
        return self.parameters[name].has_effect(self.options) and all(part.has_effect(name) for part in owners)

    def part(self, kind: type[Part]) -> Part:
        """Returns the only part of this class, at any depth."""
        (found,) = self.parts_of(kind)
        return found

    def parts_of(self, kind: type[Part]) -> list[Part]:
        """Returns all the parts of this class, including parts of parts."""
        own = [part for part in self._parts if isinstance(part, kind)]
        return own + [found for part in self._parts for found in part.parts_of(kind)]


@functools.lru_cache(512)
def _cached_instance(kind: type[Part], options: tuple[tuple[str, Any], ...]) -> Part:
    return kind(dict(options))
