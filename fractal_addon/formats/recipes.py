"""Recipes as versioned JSON, and the presets that ship as such files."""

import functools
import json
import os
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from ..errors import InputError, known_name, plain_name, quoted
from ..patterns import PATTERNS
from ..recipe import Recipe
from .files import replacing

VERSION = 1
MAX_BYTES = 1_000_000
_KEYS = ("version", "title", "description", "pattern", "parameters")


def load(source: str | os.PathLike[str] | Recipe, /, **changes: Any) -> Recipe:
    """The recipe of a preset's name or a file, with some parameters changed."""
    if isinstance(source, Recipe):
        return source.replace(**changes)
    if isinstance(source, os.PathLike) or Path(source).suffix or Path(source).name != source:
        return read(source).replace(**changes)
    try:
        recipe = presets()[known_name("preset", source, presets())]
    except InputError:
        if not os.path.isfile(source):
            raise
        recipe = read(source)
    return recipe.replace(**changes)


@functools.cache
def presets() -> dict[str, Recipe]:
    """By pattern, with the one named after its pattern first."""
    found = {path.stem: read(path) for path in sorted((Path(__file__).parents[1] / "presets").glob("*.json"))}
    order = list(PATTERNS)
    return dict(sorted(found.items(), key=lambda item: (order.index(item[1].pattern), item[0] != item[1].pattern)))


def read(path: str | os.PathLike[str]) -> Recipe:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}.") from None
    try:
        return parse(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse(data: bytes) -> Recipe:
    document = {known_name("recipe key", key, _KEYS): value for key, value in _decoded(data).items()}
    if "version" not in document:
        raise InputError(f'A recipe needs "version": {VERSION}.')
    if document["version"] not in (Decimal(VERSION), str(VERSION)):
        raise InputError(
            f"This is a version {quoted(document['version'])} recipe, and this Fractal reads version {VERSION}."
        )
    if "pattern" not in document:
        raise InputError(f'A recipe needs a "pattern": one of {", ".join(PATTERNS)}.')
    parameters = document.get("parameters", {})
    if not isinstance(parameters, dict):
        raise InputError('"parameters" must be an object of names and values.')
    title, description = (" ".join(str(document.get(key) or "").split()) for key in ("title", "description"))
    return Recipe.of(document["pattern"], title, description).replace(**parameters)


def dumps(recipe: Recipe) -> str:
    """The whole recipe, with one parameter to a line."""
    declared = PATTERNS[recipe.pattern].parameters()
    head = zip(_KEYS, (VERSION, recipe.title, recipe.description, recipe.pattern), strict=False)
    lines = [f'  "{key}": {json.dumps(value)},' for key, value in head if value]
    rows = [f'    "{name}": {json.dumps(declared[name].to_json(value))}' for name, value in recipe.parameters.items()]
    return "\n".join(["{", *lines, '  "parameters": {', ",\n".join(rows), "  }", "}\n"])


def save(recipe: Recipe, path: str | os.PathLike[str]) -> None:
    with replacing(path) as stream:
        stream.write(dumps(recipe).encode())


def _decoded(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise InputError(f"A recipe may be {MAX_BYTES:,} bytes at most.")
    try:
        document = json.loads(data, parse_float=Decimal, parse_int=Decimal, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(f"Not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}.") from None
    except UnicodeDecodeError:
        raise InputError("Not a recipe: it is not UTF-8 text.") from None
    except (RecursionError, InvalidOperation):
        raise InputError("Not a recipe: it nests too deeply, or holds an impossible number.") from None
    if not isinstance(document, dict):
        raise InputError("Not a recipe: it must be a JSON object.")
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = {}
    for given, value in pairs:
        key = plain_name(given)
        if key in result:
            raise InputError(f"{quoted(given)} is given twice.")
        result[key] = value
    return result
