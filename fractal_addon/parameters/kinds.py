"""The kinds of parameter. One declaration gives a parameter's socket, panel row, recipe check and help."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation, localcontext
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

import numpy as np

from ..color import small_images
from ..color.palette import MAX_STOPS, Palette, built_in_palettes
from ..errors import InputError, known_name, quoted
from ..graph import Bool, Complex, Real, Value, Vector
from ..graph.tables import RGB
from . import parsers
from .parsers import Range, color_to_json, parse_color

T = TypeVar("T")
V = TypeVar("V")

MOST_DIGITS = 5100  # the decimal precision of arithmetic on a view's centre, which is enough for the deepest zoom


class Reader:
    """The base class of Configurable, which lets a parameter recognise its owner without a circular import."""

    options: dict[str, Any]


@dataclass(eq=False)
class Parameter(Generic[T]):
    """A descriptor that declares one parameter of a `Configurable`. On an instance, it reads as a T."""

    default: Any  # the unparsed value, as a person would type it
    help: str
    section: str = field(kw_only=True)
    label: str = field(default="", kw_only=True)
    title: str = field(default="", kw_only=True)  # its label away from its panel, if its name would not do
    # If any (option, value) pairs are listed, the parameter has an effect only when one of them holds.
    only_with: tuple[tuple[str, Any], ...] = field(default=(), kw_only=True)
    needs: str = field(default="", kw_only=True)  # another input, without which (at 0) this one does nothing
    rank: int = field(default=0, kw_only=True)  # the sort order in the panel, lowest first
    symbol: str = field(default="", kw_only=True)  # the name of its graph input, if that differs from `name`
    name: str = field(init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.label, self.symbol = self.label or self.full_label, self.symbol or name

    def copy(self, name: str = "", **changes: Any) -> Self:
        """Returns a changed copy for another class to declare, or one with a `name` that is known only at run time."""
        copied = replace(self, **{"symbol": "" if self.symbol == getattr(self, "name", "") else self.symbol, **changes})
        if name:
            copied.__set_name__(Reader, name)
        return copied

    @property
    def full_label(self) -> str:
        """Returns a label made from the whole name, for places where no panel title gives context."""
        return self.name.replace("_", " ").title()

    @property
    def lone_label(self) -> str:
        """Returns a label that is clear away from its panel."""
        return self.title or (self.full_label if self.label.lower() in self.name.split("_") else self.label)

    @overload
    def __get__(self, instance: Reader, owner: type) -> T: ...
    @overload
    def __get__(self, instance: object, owner: type) -> Self: ...
    def __get__(self, instance: object, owner: type) -> Self | T:
        return self._read(instance) if isinstance(instance, Reader) else self

    def _read(self, instance: Reader) -> T:
        """Returns what the attribute reads as on an instance."""
        raise NotImplementedError

    def has_effect(self, options: Mapping[str, Any]) -> bool:
        """Tells whether the parameter has any effect under these options."""
        return not self.only_with or any(options[name] == value for name, value in self.only_with)

    @property
    def expects(self) -> str:
        """Returns a description of the valid values, worded to follow "must be" in a message."""
        raise NotImplementedError

    def parse(self, raw: Any) -> Any:
        """Converts text, JSON or Python data to a valid value, or raises InputError."""
        try:
            return self._parse(raw)
        except InputError:
            raise
        except (ValueError, TypeError, InvalidOperation, RecursionError):
            raise InputError(f"'{self.name}' must be {self.expects}, not {quoted(raw)}.") from None

    def _parse(self, raw: Any) -> Any:
        """Converts a raw value, and raises ValueError or TypeError if it is invalid."""
        raise NotImplementedError

    def to_json(self, value: Any) -> Any:
        return value

    def to_option(self, value: Any) -> Any:
        """Returns the part of a value that changes the graph's structure, or None if no part does."""
        return None


class Option(Parameter[T]):
    """A parameter that changes the graph's structure, and so cannot be animated."""

    def _read(self, instance: Reader) -> T:
        return instance.options[self.name]

    def to_option(self, value: Any) -> Any:
        return value


@dataclass(eq=False)
class Choice(Option[str]):
    """An option that takes one name from a fixed set."""

    among: Mapping[str, str] = field(kw_only=True)

    @property
    def expects(self) -> str:
        return "one of " + ", ".join(self.among)

    def _parse(self, raw: Any) -> str:
        return known_name(self.name, raw, self.among)


@dataclass(eq=False)
class WholeOption(Option[int]):
    """An integer option."""

    limits: tuple[int, int] = field(kw_only=True)

    @property
    def expects(self) -> str:
        return parsers.describe_range("a whole number", self.limits)

    def _parse(self, raw: Any) -> int:
        return parsers.parse_integer(raw, self.limits)


class Switch(Option[bool]):
    """A boolean option."""

    expects = "true or false"

    def _parse(self, raw: Any) -> bool:
        return parsers.parse_bool(raw)


class Image(Option[str]):
    """An option that holds a PNG as a data URI, or an empty string for no image."""

    expects = f"none, or a PNG as text that starts with {small_images.PREFIX}"

    def _parse(self, raw: Any) -> str:
        if raw is None or str(raw).strip().lower() in ("", "none"):
            return ""
        if not str(raw).startswith(small_images.PREFIX):
            raise ValueError
        return raw if small_images.fits(raw) else small_images.as_text(small_images.pixels_of(raw))


class Date(Option[str]):
    """An option that holds a moment, as ISO 8601 text with its time zone."""

    expects = "a date from 1600 to 2400 with an optional time and zone, such as 2027-01-14T21:30+01:00"

    def _parse(self, raw: Any) -> str:
        moment = datetime.fromisoformat("T".join(str(raw).upper().split(maxsplit=1)).replace(" ", ""))
        if not 1600 <= moment.year <= 2400:
            raise ValueError
        moment = moment.replace(tzinfo=moment.tzinfo or UTC)
        return moment.isoformat(timespec="seconds" if moment.second else "minutes").replace("+00:00", "Z")


class Text(Parameter[str]):
    """A name of something in a .blend. It is no part of the graph."""

    expects = "text"

    def _parse(self, raw: Any) -> str:
        return str(raw)


class Input(Parameter[V]):
    """A parameter that is an input of the graph. In Blender it is a socket, which can be keyed and driven."""

    traced: ClassVar[type[Value]]
    limits: Range

    def _read(self, instance: Reader) -> V:
        return self.traced.input(self.symbol)  # type: ignore[return-value]

    def to_graph(self, value: Any) -> Any:
        """Converts a parsed value to the number or numbers that the graph and a socket hold."""
        return value

    def from_graph(self, value: Any) -> Any:
        """Converts a value of the graph or a socket back to the units that users see."""
        return value

    def between(self, before: Any, after: Any, share: float) -> Any:
        """Interpolates between two keyed values, as `share` goes from 0 to 1."""
        return self.parse(before + (after - before) * share)


@dataclass(eq=False)
class _Ranged(Input[V]):
    """A numeric input with hard limits and an optional slider range."""

    limits: Range = field(default=(-1e6, 1e6), kw_only=True)
    slider: Range | None = field(default=None, kw_only=True)  # the range of dragging, if it differs from the limits
    _what = "a number"  # the words that come before the range in `expects`

    @property
    def expects(self) -> str:
        return parsers.describe_range(self._what, self.limits)


class Number(_Ranged[Real]):
    """A real-valued input."""

    traced = Real

    def _parse(self, raw: Any) -> float:
        return float(parsers.parse_decimal(raw, self.limits))


class Whole(Number):
    """An integer input, which the graph holds as a real."""

    _what = "a whole number"

    def _parse(self, raw: Any) -> int:
        return parsers.parse_integer(raw, self.limits)

    def between(self, before: Any, after: Any, share: float) -> int:
        return int(before + (after - before) * share + 1e-9)  # This truncates, as Blender's integer sockets do.


class Length(Number):
    """A distance in metres, which Blender shows in the scene's units."""


class Angle(Number):
    """An angle input, which is in degrees for users and in radians in the graph."""

    _what = "degrees"

    def to_graph(self, value: Any) -> float:
        return math.radians(value)

    def from_graph(self, value: Any) -> float:
        return math.degrees(value)


class Exponent(_Ranged[int | Real]):
    """A power that is an option when it is a whole number, since it then unrolls into products.

    Any other value is a graph input, and its option is then FRACTIONAL.
    """

    traced = Real
    FRACTIONAL = 0

    def _parse(self, raw: Any) -> float:
        number = parsers.parse_decimal(raw, self.limits)
        return int(number) if number == int(number) else float(number)

    def _read(self, instance: Reader) -> int | Real:
        return instance.options[self.name] or Real.input(self.name)

    def to_option(self, value: Any) -> int:
        return int(value) if value == int(value) else self.FRACTIONAL


class Toggle(Input[Bool]):
    """A boolean input. Unlike a Switch, it can be animated."""

    traced = Bool
    limits = (0, 1)
    expects = "true or false"

    def _parse(self, raw: Any) -> bool:
        return parsers.parse_bool(raw)

    def between(self, before: Any, after: Any, share: float) -> bool:
        """Keeps the earlier value, as a boolean cannot be interpolated."""
        return bool(before)


@dataclass(eq=False)
class Pair(_Ranged[Complex]):
    """An input of two numbers, stored as Decimals so that every digit is kept."""

    traced = Complex
    parts: tuple[str, str] = field(default=("X", "Y"), kw_only=True)
    _what = "two numbers such as -0.8,0.156, each"

    def _parse(self, raw: Any) -> tuple[Decimal, Decimal]:
        if self.is_complex and (parts := parsers.complex_parts(raw)):
            raw = parts
        x, y = (raw.real, raw.imag) if isinstance(raw, complex) else parsers.split_list(raw)
        return parsers.parse_decimal(x, self.limits), parsers.parse_decimal(y, self.limits)

    @property
    def is_complex(self) -> bool:
        """Tells whether the pair is a point of the complex plane, which is so if its parts are not named X and Y."""
        return self.parts != Pair.parts

    def to_graph(self, value: Any) -> complex:
        return complex(float(value[0]), float(value[1]))

    def between(self, before: Any, after: Any, share: float) -> tuple[Decimal, ...]:
        with localcontext(prec=MOST_DIGITS):
            return tuple(a + (b - a) * Decimal(repr(share)) for a, b in zip(before, after, strict=True))

    def to_json(self, value: Any) -> list[float | str]:
        # Most JSON readers would round a long number, so such a number is written as a string.
        return [float(part) if Decimal(repr(float(part))) == part else str(part) for part in value]


class Triple(_Ranged[Vector]):
    """An input of three numbers, such as a position or a size in space."""

    traced = Vector
    _what = "three numbers such as 1,0.5,-2, each"

    def _parse(self, raw: Any) -> tuple[float, float, float]:
        x, y, z = (float(parsers.parse_decimal(part, self.limits)) for part in parsers.split_list(raw))
        return x, y, z

    def between(self, before: Any, after: Any, share: float) -> tuple[float, float, float]:
        return self._parse([a + (b - a) * share for a, b in zip(before, after, strict=True)])

    def to_json(self, value: Any) -> list[float]:
        return list(value)


@dataclass(eq=False)
class Color(Input[Vector]):
    """A colour input, held as linear RGB."""

    is_light: bool = field(default=False, kw_only=True)  # whether it is a light's, which swatches only tint

    traced = Vector
    limits = parsers.COLOR_LIMITS
    expects = "a color: #rrggbb, or three linear numbers from 0 to 1000"

    def _parse(self, raw: Any) -> RGB:
        return parse_color(raw)

    def between(self, before: Any, after: Any, share: float) -> RGB:
        return self._parse([a + (b - a) * share for a, b in zip(before, after, strict=True)])

    def to_json(self, value: Any) -> str | list[float]:
        return color_to_json(value)


class Ramp(Parameter[Palette]):
    """A parameter that holds a pattern's palette. In Blender it is a Color Ramp node."""

    expects = f'a palette\'s name, or up to {MAX_STOPS} stops in order such as [[0, "#000000"], [1, "#ffffff"]]'

    def _parse(self, raw: Any) -> Palette:
        if isinstance(raw, Palette):
            return raw
        if isinstance(raw, str) and raw.lstrip().startswith(("[", "{")):
            raw = json.loads(raw)
        if isinstance(raw, str):
            return built_in_palettes()[known_name("palette", raw, built_in_palettes())]
        stepped = isinstance(raw, Mapping)
        if stepped and list(raw) != ["steps"]:
            raise ValueError
        rows = raw["steps"] if stepped else raw
        if not 1 <= len(rows) <= MAX_STOPS:
            raise ValueError
        stops = tuple((float(position), parse_color(color)) for position, color in rows)
        if not all(a <= b for a, b in itertools.pairwise([0, *(position for position, _ in stops), 1])):
            raise ValueError
        return Palette(stops, stepped)

    def between(self, before: Palette, after: Palette, share: float) -> Palette:
        """Interpolates each stop toward its counterpart, or cross-fades if the numbers of stops differ."""
        if len(before.stops) != len(after.stops):
            return Palette.of_table(before.table + (after.table - before.table) * share, before.stepped)
        first, last = (np.array([(at, *color) for at, color in each.stops]) for each in (before, after))
        rows = (first + (last - first) * share).tolist()
        return Palette(tuple((at, (red, green, blue)) for at, red, green, blue in rows), before.stepped)

    def to_json(self, value: Any) -> Any:
        rows = [[position, color_to_json(color)] for position, color in value.stops]
        return value.name or ({"steps": rows} if value.stepped else rows)
