"""Parameters, each declared once. Sockets, panel rows, recipe checks and help all come from here."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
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

MOST_DIGITS = 5100  # that arithmetic on a centre keeps: enough for the deepest zoom


class Reader:
    """What parameters are read from: a Configurable."""

    options: dict[str, Any]


@dataclass(eq=False)
class Parameter(Generic[T]):
    """A class attribute of a `Configurable`. On an instance it reads as a T."""

    default: Any  # as a person would type it
    help: str
    section: str = field(kw_only=True)
    label: str = field(default="", kw_only=True)
    only_with: tuple[tuple[str, Any], ...] = field(default=(), kw_only=True)  # it matters if any such option is set
    rank: int = field(default=0, kw_only=True)  # lower ones come first in the panel
    symbol: str = field(default="", kw_only=True)  # its name in the graph, if that is not its own
    name: str = field(init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.label, self.symbol = self.label or self.full_label, self.symbol or name

    def copy(self, name: str = "", **changes: Any) -> Self:
        """For another class to declare, or under a name that is known only now."""
        copied = replace(self, **{"symbol": "" if self.symbol == getattr(self, "name", "") else self.symbol, **changes})
        if name:
            copied.__set_name__(Reader, name)
        return copied

    @property
    def full_label(self) -> str:
        """For where no panel's title explains it."""
        return self.name.replace("_", " ").title()

    @overload
    def __get__(self, instance: Reader, owner: type) -> T: ...
    @overload
    def __get__(self, instance: object, owner: type) -> Self: ...
    def __get__(self, instance: object, owner: type) -> Self | T:
        return self._read(instance) if isinstance(instance, Reader) else self

    def _read(self, instance: Reader) -> T:
        raise NotImplementedError

    def matters(self, options: Mapping[str, Any]) -> bool:
        return not self.only_with or any(options[name] == value for name, value in self.only_with)

    @property
    def expects(self) -> str:
        """What it takes, to follow "must be"."""
        raise NotImplementedError

    def parse(self, raw: Any) -> Any:
        """The value meant by text, JSON or Python data."""
        try:
            return self._parse(raw)
        except InputError:
            raise
        except (ValueError, TypeError, InvalidOperation):
            raise InputError(f"'{self.name}' must be {self.expects}, not {quoted(raw)}.") from None

    def _parse(self, raw: Any) -> Any:
        raise NotImplementedError

    def to_json(self, value: Any) -> Any:
        return value

    def to_option(self, value: Any) -> Any:
        """The part of a value that shapes the graph; None if no part does."""
        return None


class Option(Parameter[T]):
    """Changes the shape of the graph, so it cannot be animated."""

    def _read(self, instance: Reader) -> T:
        return instance.options[self.name]

    def to_option(self, value: Any) -> Any:
        return value


@dataclass(eq=False)
class Choice(Option[str]):
    among: Mapping[str, str] = field(kw_only=True)

    @property
    def expects(self) -> str:
        return "one of " + ", ".join(self.among)

    def _parse(self, raw: Any) -> str:
        return known_name(self.name, raw, self.among)


@dataclass(eq=False)
class WholeOption(Option[int]):
    limits: tuple[int, int] = field(kw_only=True)

    @property
    def expects(self) -> str:
        return parsers.described("a whole number", self.limits)

    def _parse(self, raw: Any) -> int:
        return parsers.whole(raw, self.limits)


class Switch(Option[bool]):
    expects = "true or false"

    def _parse(self, raw: Any) -> bool:
        return parsers.truth(raw)


class Image(Option[str]):
    """A small PNG in a data URI, or nothing."""

    expects = f"none, or a PNG as text that starts with {small_images.PREFIX}"

    def _parse(self, raw: Any) -> str:
        if raw is None or str(raw).strip().lower() in ("", "none"):
            return ""
        if not str(raw).startswith(small_images.PREFIX):
            raise ValueError
        pixels = small_images.pixels_of(raw)
        return raw if max(pixels.shape) <= small_images.LONGEST_SIDE else small_images.as_text(pixels)


class Input(Parameter[V]):
    """An input of the graph: a socket in Blender, which can be keyed and driven."""

    traced: ClassVar[type[Value]]
    limits: Range

    def _read(self, instance: Reader) -> V:
        return self.traced.input(self.symbol)  # type: ignore[return-value]

    def to_graph(self, value: Any) -> Any:
        """The number or numbers that the graph, and a socket, hold for a parsed value."""
        return value

    def from_graph(self, value: Any) -> Any:
        return value

    def between(self, before: Any, after: Any, share: float) -> Any:
        """The value part of the way from one key to the next."""
        return self.parse(before + (after - before) * share)


@dataclass(eq=False)
class _Ranged(Input[V]):
    limits: Range = field(default=(-1e6, 1e6), kw_only=True)
    slider: Range | None = field(default=None, kw_only=True)  # how far a drag goes, if not to the limits


class Number(_Ranged[Real]):
    traced = Real

    @property
    def expects(self) -> str:
        return parsers.described("a number", self.limits)

    def _parse(self, raw: Any) -> float:
        return float(parsers.exact(raw, self.limits))


class Whole(Number):
    @property
    def expects(self) -> str:
        return parsers.described("a whole number", self.limits)

    def _parse(self, raw: Any) -> int:
        return parsers.whole(raw, self.limits)

    def between(self, before: Any, after: Any, share: float) -> int:
        return int(before + (after - before) * share + 1e-9)  # rounded down, as Blender's sockets are


class Angle(Number):
    """Degrees for people, radians in the graph."""

    @property
    def expects(self) -> str:
        return parsers.described("degrees", self.limits)

    def to_graph(self, value: Any) -> float:
        return math.radians(value)

    def from_graph(self, value: Any) -> float:
        return math.degrees(value)


class Exponent(_Ranged[int | Real]):
    """A whole one is an option, as it unrolls into products. Any other is an input, and its option is FRACTIONAL."""

    traced = Real
    FRACTIONAL = 0

    @property
    def expects(self) -> str:
        return parsers.described("a number", self.limits)

    def _parse(self, raw: Any) -> float:
        number = parsers.exact(raw, self.limits)
        return int(number) if number == int(number) else float(number)

    def _read(self, instance: Reader) -> int | Real:
        return instance.options[self.name] or Real.input(self.name)

    def to_option(self, value: Any) -> int:
        return int(value) if value == int(value) else self.FRACTIONAL


class Toggle(Input[Bool]):
    traced = Bool
    limits = (0, 1)
    expects = "true or false"

    def _parse(self, raw: Any) -> bool:
        return parsers.truth(raw)

    def between(self, before: Any, after: Any, share: float) -> bool:
        return bool(before)


@dataclass(eq=False)
class Pair(_Ranged[Complex]):
    """Two numbers, with every digit kept."""

    traced = Complex
    parts: tuple[str, str] = field(default=("X", "Y"), kw_only=True)

    @property
    def expects(self) -> str:
        return parsers.described("two numbers such as -0.8,0.156, each", self.limits)

    def _parse(self, raw: Any) -> tuple[Decimal, Decimal]:
        if self.is_complex and (parts := parsers.complex_parts(raw)):
            raw = parts
        x, y = (raw.real, raw.imag) if isinstance(raw, complex) else parsers.listed(raw)
        return parsers.exact(x, self.limits), parsers.exact(y, self.limits)

    @property
    def is_complex(self) -> bool:
        """Whether it is a point of the complex plane."""
        return self.parts != Pair.parts

    def to_graph(self, value: Any) -> complex:
        return complex(float(value[0]), float(value[1]))

    def between(self, before: Any, after: Any, share: float) -> tuple[Decimal, ...]:
        with localcontext(prec=MOST_DIGITS):
            return tuple(a + (b - a) * Decimal(repr(share)) for a, b in zip(before, after, strict=True))

    def to_json(self, value: Any) -> list[float | str]:
        # Most JSON readers would round a long number, so that goes as text.
        return [float(part) if Decimal(repr(float(part))) == part else str(part) for part in value]


class Triple(_Ranged[Vector]):
    """A place, or a size, in space."""

    traced = Vector

    @property
    def expects(self) -> str:
        return parsers.described("three numbers such as 1,0.5,-2, each", self.limits)

    def _parse(self, raw: Any) -> tuple[float, float, float]:
        x, y, z = (float(parsers.exact(part, self.limits)) for part in parsers.listed(raw))
        return x, y, z

    def between(self, before: Any, after: Any, share: float) -> tuple[float, float, float]:
        return self._parse([a + (b - a) * share for a, b in zip(before, after, strict=True)])

    def to_json(self, value: Any) -> list[float]:
        return list(value)


class Color(Input[Vector]):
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
    """The palette of a pattern: a Color Ramp node in Blender."""

    expects = f'a palette\'s name, or up to {MAX_STOPS} stops in order such as [[0, "#000000"], [1, "#ffffff"]]'

    def _parse(self, raw: Any) -> Palette:
        if isinstance(raw, Palette):
            return raw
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
        """Each stop moves to its counterpart. Palettes with different numbers of stops are cross-faded."""
        if len(before.stops) != len(after.stops):
            return Palette.of_table(before.table + (after.table - before.table) * share, before.stepped)
        first, last = (np.array([(at, *color) for at, color in each.stops]) for each in (before, after))
        rows = (first + (last - first) * share).tolist()
        return Palette(tuple((at, (red, green, blue)) for at, red, green, blue in rows), before.stepped)

    def to_json(self, value: Any) -> Any:
        rows = [[position, color_to_json(color)] for position, color in value.stops]
        return value.name or ({"steps": rows} if value.stepped else rows)
