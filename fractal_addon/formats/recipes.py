"""The recipe file format, which is versioned JSON, and the presets that ship in it."""

import dataclasses
import functools
import json
import textwrap
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from ..errors import InputError, known_name, plain_name, quoted
from ..parameters.kinds import Parameter
from ..patterns import PATTERNS
from ..recipes.keys import Keys, RepeatedKeys
from ..recipes.layer import CLOCK, LayerRecipe
from ..recipes.parts import PARTS
from ..recipes.recipe import MOST_LAYERS, Recipe
from ..recipes.upgrades import VERSION, upgraded
from . import text
from .files import PathName, write_text

_PRESETS = Path(__file__).parents[1] / "recipes/presets"
THUMBNAILS, THUMBNAIL_SIDE = _PRESETS / "thumbnails", 160
_LAYER_KEYS = ("name", "pattern", "parameters", "animation", "sliders")
_KEYS = ("version", "title", "description", "layers", *_LAYER_KEYS, *PARTS)


@functools.cache
def preset_kinds() -> dict[str, list[str]]:
    """Returns the names of the presets, grouped by kind and in the gallery's order."""
    return {kind: names.split() for kind, names in json.loads((_PRESETS.parent / "gallery.json").read_bytes()).items()}


@functools.cache
def presets() -> dict[str, Recipe]:
    """Returns the recipe of every preset, by name."""
    return {name: read(_PRESETS / f"{name}.json") for names in preset_kinds().values() for name in names}


def read(path: PathName) -> Recipe:
    data = text.read_bytes(path)
    with text.about(path):
        return parse(data)


def parse(data: bytes) -> Recipe:
    """Parses the content of a recipe file, and upgrades it if it is of an earlier version."""
    document = {known_name("recipe key", key, _KEYS): value for key, value in _decode_json(data).items()}
    if "version" not in document:
        raise InputError(f'A recipe needs "version": {VERSION}.')
    versions = [each for each in range(1, VERSION + 1) if document["version"] in (Decimal(each), str(each))]
    if not versions:
        raise InputError(
            f"This is a version {quoted(document['version'])} recipe, and this Fractal reads up to version {VERSION}."
        )
    document = upgraded(document, versions[0])
    layers = _parse_layers(document) if "layers" in document else (_parse_layer(document),)
    recipe = Recipe(
        layers, _text_at(document, "title") or layers[-1].definition.title, _text_at(document, "description")
    )
    for part in (each for each in PARTS if each in document):
        values = dict(_object_at(document, part))
        tracks = _object_at(values, "animation")
        values.pop("animation", None)
        recipe = recipe.replace(**_prefixed_with_part(part, values)).animate(**_prefixed_with_part(part, tracks))
    return recipe


def _prefixed_with_part(part: str, values: dict[str, Any]) -> dict[str, Any]:
    """Returns the values with the part's name before each key, as in "world.spin"."""
    return {f"{part}.{name}": value for name, value in values.items()}


def _object_at(document: dict[str, Any], key: str) -> dict[str, Any]:
    """Returns the JSON object under `key`, or an empty one if the key is missing."""
    if not isinstance(values := document.get(key, {}), dict):
        raise InputError(f'"{key}" must be an object of names and values.')
    return values


def _parse_layers(document: dict[str, Any]) -> tuple[LayerRecipe, ...]:
    if stray := [key for key in _LAYER_KEYS if key in document]:
        raise InputError(f'A recipe with "layers" has its "{stray[0]}" inside each of them.')
    listed, layers = document["layers"], []
    if not (
        isinstance(listed, list) and 1 <= len(listed) <= MOST_LAYERS and all(isinstance(each, dict) for each in listed)
    ):
        raise InputError(f'"layers" must be a list of 1 to {MOST_LAYERS} objects, from the bottom up.')
    for number, each in enumerate(listed, 1):
        with text.about(f"Layer {number}"):
            layers.append(
                _parse_layer({known_name("layer key", key, _LAYER_KEYS): value for key, value in each.items()})
            )
    return tuple(layers)


def _parse_layer(document: dict[str, Any]) -> LayerRecipe:
    if "pattern" not in document:
        raise InputError(f'A recipe needs a "pattern": one of {", ".join(PATTERNS)}.')
    layer = LayerRecipe.of(document["pattern"], _text_at(document, "name"))
    layer = layer.replace(**_object_at(document, "parameters")).animate(**_object_at(document, "animation"))
    if not isinstance(sliders := document.get("sliders", []), list):
        raise InputError('"sliders" must be a list of the names of parameters.')
    return dataclasses.replace(layer, sliders=tuple(known_name("slider", name, layer.inputs) for name in sliders))


def _text_at(document: dict[str, Any], key: str) -> str:
    """Returns the text under `key` as one line, with its whitespace collapsed."""
    return " ".join(str(document.get(key) or "").split())


def dumps(recipe: Recipe) -> str:
    """Returns the whole recipe as JSON, one parameter per line. A lone layer is written without a "layers" list."""
    head = {"version": VERSION, "title": recipe.title, "description": recipe.description}
    members = {key: json.dumps(value) for key, value in head.items() if value}
    if len(recipe.layers) == 1:
        members |= _layer_members(recipe.layers[0])
    else:
        members["layers"] = _format_block("[]", [_format_object(_layer_members(layer)) for layer in recipe.layers])
    members |= {part: _format_object(_part_members(recipe, part)) for part in PARTS if getattr(recipe, part)}
    return _format_object(members) + "\n"


def _part_members(recipe: Recipe, part: str) -> dict[str, str]:
    """Returns the JSON text of each member of a part's object, by key."""
    declared, held = PARTS[part].declared(), getattr(recipe, part)
    keyed = {name: recipe.part_keys[f"{part}.{name}"] for name in held if f"{part}.{name}" in recipe.part_keys}
    tracks = {name: _format_track(declared[name], keys) for name, keys in keyed.items()}
    values = {name: json.dumps(declared[name].to_json(value)) for name, value in held.items()}
    return values | ({"animation": _format_object(tracks)} if tracks else {})


def _format_track(parameter: Parameter[Any], keys: Keys) -> str:
    """Returns a parameter's animation keys as JSON text."""
    rows = json.dumps([[time, parameter.to_json(value)] for time, value in keys])
    return f'{{"{RepeatedKeys.LABEL}": {rows}}}' if isinstance(keys, RepeatedKeys) else rows


def _layer_members(layer: LayerRecipe) -> dict[str, str]:
    """Returns the JSON text of each member of a layer's object, by key. Empty members are left out."""
    declared = layer.declared
    values = {name: json.dumps(declared[name].to_json(value)) for name, value in layer.parameters.items()}
    tracks = {name: _format_track(declared[name], keys) for name, keys in layer.animation.items()}
    tracks |= {CLOCK.name: _format_track(CLOCK, layer.clock)} if layer.clock else {}
    members = {"name": layer.name and json.dumps(layer.name), "pattern": json.dumps(layer.pattern)}
    members["sliders"] = (
        json.dumps(sliders) if (sliders := [each for each in layer.sliders if each in layer.inputs]) else ""
    )
    members |= {"parameters": _format_object(values), "animation": _format_object(tracks) if tracks else ""}
    return {key: written for key, written in members.items() if written}


def _format_object(members: dict[str, str]) -> str:
    """Formats a JSON object from members whose values are already JSON text."""
    return _format_block("{}", [f'"{key}": {written}' for key, written in members.items()])


def _format_block(brackets: str, items: list[str]) -> str:
    """Formats the items between a pair of brackets, indented and one to a line."""
    return "\n".join([brackets[0], textwrap.indent(",\n".join(items), "  "), brackets[1]])


def save(recipe: Recipe, path: PathName) -> None:
    write_text(path, dumps(recipe))


def _decode_json(data: bytes) -> dict[str, Any]:
    """Parses a JSON object, with numbers as Decimals so that no digit is lost."""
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
    """Builds a dict with normalised keys, and raises InputError if a key is repeated."""
    result = {}
    for given, value in pairs:
        key = plain_name(given)
        if key in result:
            raise InputError(f"{quoted(given)} is given twice.")
        result[key] = value
    return result
