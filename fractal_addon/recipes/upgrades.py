"""Recipes of earlier format versions, brought to the present one. No other code knows of those versions."""

import functools
import json
from pathlib import Path
from typing import Any

from ..errors import plain_name

VERSION = 3


@functools.cache
def version_1_defaults() -> dict[str, dict[str, Any]]:
    """By pattern. It is a file format, so it never changes."""
    return json.loads((Path(__file__).parent / "version_1.json").read_bytes())


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """What it left out takes that version's defaults, whatever ours have become."""
    defaults = version_1_defaults().get(plain_name(str(document.get("pattern"))), {})
    given = document.get("parameters", {})
    return document | {"parameters": defaults | given} if defaults and isinstance(given, dict) else document


def _from_version_2(document: dict[str, Any]) -> dict[str, Any]:
    """Version 3 only added parts and keys, and all that version 2 held keeps its meaning."""
    return document


_STEPS = {1: _from_version_1, 2: _from_version_2}


def upgraded(document: dict[str, Any], version: int) -> dict[str, Any]:
    for each in range(version, VERSION):
        document = _STEPS[each](document)
    return document
