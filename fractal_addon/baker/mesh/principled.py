"""Expresses a finish as the inputs of one Principled BSDF, with a texture map for each input that varies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...backends.arrays import Program
from ...graph import Real, Value, Vector, input_names, with_inputs
from ...surface.finishes import Finish, FinishInputs
from ...surface.principled import UNLIT, sockets_of

PACKED = ("Roughness", "Metallic")  # packed in the green and blue of the map "metal", as in glTF
WEIGHTS = ("Coat Weight", "Transmission Weight", "Specular IOR Level")
COLOR_MAPS = ("color", "emission", "sheen tint")
UPRIGHT = Vector.of((0, 0, 1))  # the normal of a flat surface, in tangent space
_ROLES = {"Base Color": "color", "Emission Color": "emission", **dict.fromkeys(PACKED, "metal")}


@dataclass
class BsdfFeeds:
    """The BSDF inputs that maps feed, and the constant values of the others, by socket identifier."""

    mapped: set[str] = field(default_factory=set)
    values: dict[str, Any] = field(default_factory=dict)


def role_of(identifier: str) -> str:
    """Returns the name of the map that holds a BSDF input."""
    return _ROLES.get(identifier, identifier.lower())


def feeds_of(finish: Finish, values: Mapping[str, Any]) -> BsdfFeeds:
    """Sorts a finish's BSDF inputs into constants and maps. An input that reads anything but `values` needs a map."""
    sockets = sockets_of(finish)
    fixed = {name: value for name, value in sockets.items() if input_names(value) <= values.keys()}
    found = {name: np.squeeze(value).tolist() for name, value in Program.of(fixed).evaluate(values).items()}
    feeds = BsdfFeeds(sockets.keys() - fixed.keys(), found if "Base Color" in sockets else UNLIT | found)
    if found.get("Emission Strength") == 0:
        feeds.mapped.discard("Emission Color")
    return feeds


def maps_of(finish: Finish, values: Mapping[str, Any]) -> Program:
    """Compiles the program from the picture's colour, surface, height and axes to each texture map."""
    given, sockets = FinishInputs.inputs(), sockets_of(finish)
    maps: dict[str, Value] = {
        "color": given.color,
        "emission": given.color,
        "alpha": given.mask,
        "height": given.height,
        "normal": given.leaning(given.tilt),
    }
    for name in sorted(feeds_of(finish, values).mapped):
        maps[role_of(name)] = (
            Vector.join(1, *map(Real.of, map(sockets.get, PACKED))) if name in PACKED else sockets[name]
        )
    return Program.of(with_inputs(maps, {"normal": UPRIGHT}), ("color", "surface", "height", "across", "up"))
