"""What a layer was before clicks in the gallery changed it, so that it can come back."""

import contextlib
import json
from typing import Any, NamedTuple

from ...errors import InputError
from ...formats import recipes
from ...recipes.recipe import Recipe
from ..animation import curves, keys, record
from ..groups import rebinding
from . import parts, ramps
from .building import BROUGHT_TRANSFORMS, NAMED_AFTER
from .look import Look

_RUN = "fractal_browsing"  # on a pattern's node, as JSON
SWAPPED_PARTS = ("finish.", "world.strength", "world.light", "volume.")  # a mapping stays, and so does an overlay
_SHELF = "fractal_shelved_"


class Run(NamedTuple):
    """Of clicks with no edit between them. The first three are recipes."""

    origin: str
    previous: str
    left: str  # by the last click
    title: str  # of that click's preset
    own_title: str  # of the origin
    animated: dict[str, Any]  # Animate's record of the origin. Its keys and drivers wait on the node


def run_of(look: Look) -> Run | None:
    return Run(*json.loads(look.pattern.node[_RUN])) if _RUN in look.pattern.node else None


def is_untouched(look: Look) -> bool:
    """Whether it is as the last click left it."""
    run = run_of(look)
    return run is not None and _lasting(run.left) == _lasting(saved(look)) and not record.kinds(look.pattern)


def before_a_click(look: Look) -> Run:
    """It also takes Animate's work off the layer, as that was fitted to this picture."""
    run, now, pattern = run_of(look), saved(look), look.pattern
    if run and is_untouched(look):
        return run._replace(previous=now)
    animated = record.read(pattern)
    rebinding.forget(pattern.node, _SHELF)
    rebinding.shelve(pattern.node, _moved_sockets(look), _SHELF)
    for kind in record.kinds(pattern):
        record.remove(pattern, kind)
    return Run(now, now, now, "", _title(look), animated)


def after_a_click(look: Look, run: Run, title: str) -> None:
    look.pattern.node[_RUN] = json.dumps(run._replace(left=saved(look), title=title))


def end(look: Look, run: Run) -> None:
    """Once the origin is back."""
    record.write(look.pattern, run.animated)
    sockets = _moved_sockets(look)
    if "time" in sockets:
        sockets["time"].driver_remove("default_value")
    rebinding.unshelve(look.pattern.node, sockets, _SHELF)
    for name in (_RUN, BROUGHT_TRANSFORMS):
        look.pattern.node.pop(name, None)


def saved(look: Look) -> str:
    """As a recipe, without what the user's nodes and keys decide, since a swap leaves those alone."""
    pattern = look.pattern
    values = {name: value for name, value in pattern.options.items() if name in pattern.subject.parameters}
    moved = _moved_sockets(look)
    for name in pattern.inputs:
        socket = pattern.socket(name)
        if not socket.is_linked and (name in moved or not curves.is_animated(socket)):
            values[name] = pattern.value(name)
    with contextlib.suppress(InputError):  # its ramp has been deleted
        values |= {"palette": ramps.read(look)} if pattern.subject.ramp else {}
    recipe = Recipe.of(pattern.kind_name, _title(look)).replace(**values | record.at_rest(pattern))
    holders = parts.holders(look)
    keyed = {name for name, group in holders.items() if name.partition(".")[2] in keys.animated_inputs(group)}
    swapped = {name: value for name, value in parts.changes(look, recipe).items() if name.startswith(SWAPPED_PARTS)}
    return recipes.dumps(recipe.replace(**{name: value for name, value in swapped.items() if name not in keyed}))


def _title(look: Look) -> str:
    return look.pattern.node.label or look.pattern.node.get(NAMED_AFTER) or look.name


def _lasting(recipe: str) -> list[str]:
    """Iterations follow the zoom by themselves, and an earlier release may have written the recipe."""
    return [line for line in recipe.splitlines() if '"iterations"' not in line and '"version"' not in line]


def _moved_sockets(look: Look) -> dict[str, Any]:
    pattern = look.pattern
    return {name: pattern.own_socket(name) for name, change in record.every_change(pattern) if change.how != "set"}
