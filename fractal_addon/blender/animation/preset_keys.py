"""Keys that came with a preset from the gallery. They go again with the next one, unless the user has edited them."""

import contextlib
import json
from collections.abc import Iterator

from ...digests import digest
from .. import compat
from ..material.look import Look
from . import curves, drivers

_BROUGHT = "fractal_brought_keys"  # on a pattern's node: a digest of the keys at each data path, as JSON


@contextlib.contextmanager
def replacing(look: Look) -> Iterator[None]:
    """Removes the last preset's keys from the layer, and records those that are written in this block."""
    known, now = json.loads(look.pattern.node.pop(_BROUGHT, "{}")), _digests(look)
    if unedited := {path for path, state in known.items() if now.get(path) == state}:
        curves.own_action(look.tree)
        for curve in [curve for curve in compat.curves(look.tree) if curve.data_path in unedited]:
            compat.curves(look.tree).remove(curve)
        if (time := look.pattern.socket("time")).path_from_id("default_value") in unedited:
            drivers.drive_time(time)
    users = set(_digests(look).values())  # by content, as another pattern's sockets have other paths
    yield
    if brought := {path: state for path, state in _digests(look).items() if state not in users}:
        look.pattern.node[_BROUGHT] = json.dumps(brought)


def _digests(look: Look) -> dict[str, str]:
    keyed = {curve.data_path for curve in compat.curves(look.tree) or ()}
    return {path: digest(motion) for path, motion in curves.animation_of(look.tree).items() if path in keyed}
