"""Which of a fractal's values are ours to choose, and colours that follow its view until the user sets them."""

import json
from collections.abc import Iterable
from typing import Any

from ...baker import Steps, worker
from ...errors import InputError
from ...patterns.escape.pattern import Painted
from ...search.colors import FITTED, fitting
from ..animation import keys
from ..groups.group_node import GroupNode
from ..material import reading
from ..material.look import Look

# On the node: what a preset or we gave each parameter, the view that its colours were chosen for, and a mark.
_GIVEN, _MODEL, _IS_STALE = "fractal_given", "fractal_color_model", "fractal_colors_are_stale"
_MODELLED = ("center", "radius", "zoom", "pan", "rotation", "iterations", "iterations_per_zoom", "c", *FITTED)


def can_fit(pattern: GroupNode) -> bool:
    return issubclass(pattern.kind, Painted)


def note_given(pattern: GroupNode, names: Iterable[str]) -> None:
    given, held = json.loads(pattern.node.get(_GIVEN, "{}")), _held(pattern)
    pattern.node[_GIVEN] = json.dumps(given | {name: held[name] for name in names if name in held})


def take_as_model(pattern: GroupNode) -> None:
    """Other views will be fitted to look as this one does."""
    declared = pattern.inputs
    names = (name for name in _MODELLED if name in declared and not pattern.socket(name).is_linked)
    values = {name: declared[name].to_json(declared[name].parse(pattern.value(name))) for name in names}
    pattern.node[_MODEL] = json.dumps(values)
    pattern.node.pop(_IS_STALE, None)


def forget(pattern: GroupNode) -> None:
    for key in (_GIVEN, _MODEL, _IS_STALE):
        pattern.node.pop(key, None)


def set_by_user(pattern: GroupNode) -> set[str]:
    """What is keyed or linked, or differs from what was given. Where nothing was, the default stands for that."""
    given, subject = json.loads(pattern.node.get(_GIVEN, "{}")), pattern.subject
    taken = keys.taken_inputs(pattern)
    for name, value in _held(pattern).items():
        if name in given:
            taken |= {name} if given[name] != value else set()
        elif name not in taken:
            own = pattern.value(name) if name in pattern.inputs else pattern.options[name]
            taken |= {name} if subject.parameters[name].parse(own) != subject.default_values[name] else set()
    return taken


def mark_stale(pattern: GroupNode) -> None:
    """They are fitted when the layer is next put right, once it has the iterations that it needs."""
    if can_fit(pattern):
        pattern.node[_IS_STALE] = True


def are_stale(pattern: GroupNode) -> bool:
    return bool(pattern.node.get(_IS_STALE))


def fit(look: Look) -> Steps:
    pattern, identity = look.pattern, look.identity
    if not are_stale(pattern):
        return
    try:
        (layer,) = reading.pattern_recipe(look).layers
    except InputError:  # the user's nodes feed it, so its view is unknown
        return
    stored = json.loads(pattern.node.get(_MODEL, "{}"))
    model = layer.replace(**{name: value for name, value in stored.items() if layer.takes(name)}) if stored else None
    changes = yield from worker.run(fitting, layer, model, set_by_user(pattern) | (FITTED - pattern.inputs.keys()))
    pattern = Look.find(identity).pattern
    changes = {name: changes[name] for name in changes.keys() - set_by_user(pattern)}
    pattern.set_values(**changes)
    note_given(pattern, changes)
    pattern.node.pop(_IS_STALE, None)


def saved(pattern: GroupNode) -> dict[str, Any]:
    """For `restore`."""
    return {name: pattern.value(name) for name in (FITTED & pattern.inputs.keys()) - set_by_user(pattern)}


def restore(pattern: GroupNode, values: dict[str, Any]) -> None:
    pattern.set_values(**values)
    note_given(pattern, values)
    pattern.node.pop(_IS_STALE, None)


def _held(pattern: GroupNode) -> dict[str, Any]:
    """As JSON gives them back. An image is no choice of ours, and would swell the record."""
    options = {name: value for name, value in pattern.options.items() if name in pattern.subject.parameters}
    small = {name: value for name, value in options.items() if len(str(value)) < 200}
    return json.loads(json.dumps(pattern.raw_values | small))
