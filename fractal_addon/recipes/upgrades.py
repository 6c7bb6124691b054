"""Upgrades of recipes from earlier format versions to the current one. No other code knows those versions."""

import functools
import json
from pathlib import Path
from typing import Any

from ..errors import plain_name

VERSION = 3


@functools.cache
def version_1_defaults() -> dict[str, dict[str, Any]]:
    """Returns version 1's default values, by pattern. They are part of the file format, so they never change."""
    return json.loads((Path(__file__).parent / "version_1.json").read_bytes())


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Fills in omitted parameters with version 1's defaults, whatever the current defaults are."""
    defaults = version_1_defaults().get(plain_name(str(document.get("pattern"))), {})
    given = document.get("parameters", {})
    return document | {"parameters": defaults | given} if defaults and isinstance(given, dict) else document


def _from_version_2(document: dict[str, Any]) -> dict[str, Any]:
    """Returns the document unchanged, since version 3 only added parts and keys, and changed no meanings."""
    return document


_STEPS = {1: _from_version_1, 2: _from_version_2}


def upgraded(document: dict[str, Any], version: int) -> dict[str, Any]:
    """Upgrades a recipe's JSON document from `version` to the current version, one version at a time."""
    for each in range(version, VERSION):
        document = _STEPS[each](document)
    return document
