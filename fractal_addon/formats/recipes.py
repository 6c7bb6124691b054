"""Recipes as versioned JSON, and the presets that ship as such files."""

import functools
import json
import os
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from ..errors import InputError, known_name, plain_name, quoted
from ..patterns import PATTERNS
from ..recipes.recipe import Recipe
from . import text
from .files import write_text

VERSION = 1
_PRESETS = Path(__file__).parents[1] / "recipes/presets"
THUMBNAILS, THUMBNAIL_SIDE = _PRESETS / "thumbnails", 160
_KEYS = ("version", "title", "description", "pattern", "parameters", "animation")


@functools.cache
def presets() -> dict[str, Recipe]:
    """By pattern, with the one named after its pattern first."""
    found = {path.stem: read(path) for path in sorted(_PRESETS.glob("*.json"))}
    order = list(PATTERNS)
    return dict(sorted(found.items(), key=lambda item: (order.index(item[1].pattern), item[0] != item[1].pattern)))


def read(path: str | os.PathLike[str]) -> Recipe:
    data = text.read_bytes(path)
    with text.about(path):
        return parse(data)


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
    for key in ("parameters", "animation"):
        if not isinstance(document.setdefault(key, {}), dict):
            raise InputError(f'"{key}" must be an object of names and values.')
    title, description = (" ".join(str(document.get(key) or "").split()) for key in ("title", "description"))
    return (
        Recipe.of(document["pattern"], title, description)
        .replace(**document["parameters"])
        .animate(**document["animation"])
    )


def dumps(recipe: Recipe) -> str:
    """The whole recipe, with one parameter to a line."""
    declared = PATTERNS[recipe.pattern].parameters()
    head = zip(_KEYS, (VERSION, recipe.title, recipe.description, recipe.pattern), strict=False)
    lines = [f'  "{key}": {json.dumps(value)},' for key, value in head if value]
    rows = [f'    "{name}": {json.dumps(declared[name].to_json(value))}' for name, value in recipe.parameters.items()]
    tracks = [
        f'    "{name}": {json.dumps([[time, declared[name].to_json(value)] for time, value in keys])}'
        for name, keys in recipe.animation.items()
    ]
    blocks = [
        f'  "{key}": {{\n' + ",\n".join(body) + "\n  }"
        for key, body in (("parameters", rows), ("animation", tracks))
        if body
    ]
    return "\n".join(["{", *lines, ",\n".join(blocks), "}\n"])


def save(recipe: Recipe, path: str | os.PathLike[str]) -> None:
    write_text(path, dumps(recipe))


def _decoded(data: bytes) -> dict[str, Any]:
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
