"""Replacing a layer with another recipe, and going back. The layer's mapping, blend and the user's own work stay.

A "click" is one such swap, as when the user clicks a preset in the gallery. "Our animation" is the keyframes and
drivers that the Animate operators, such as Loop and Zoom, made.
"""

import contextlib
import dataclasses
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from ...digests import digest
from ...errors import InputError
from ...formats import recipes as recipe_files
from ...patterns.base import SOLID
from ...patterns.escape.image_trap import ImageTrap
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ...surface.transforms import MOST_TRANSFORMS, owner_of
from ..bpy_types import Socket
from ..data import curves, drivers, links
from ..model import managed, palettes, parts, recipes, record, wiring
from ..model.managed import PRESET_KEYS, Managed
from ..model.stack import PALETTE_ROLES, Layer
from ..nodes import keys, rebinding
from ..nodes.descriptions import drafting
from ..nodes.group_node import GroupNode
from ..scene import solids
from . import layers, transforms

SHELF = "shelved "  # prefixes the names under which our animation waits on the node for `swap_back`
_SWAPPED_PARTS = ("finish.", "world.strength", "world.light", "volume.")  # A mapping stays, and so does an overlay.


class BrowsingHistory(NamedTuple):
    """What is needed to undo a series of clicks with no edit between them. The first three are recipes, as JSON."""

    origin: str  # the layer before the first click
    previous: str  # the layer before the last click
    left: str  # the layer as the last click left it
    title: str  # of the last click's preset
    own_title: str  # of the origin
    animations: dict[str, Any]  # the origin's logs of our animation, by `Managed.author`
    ramp: list[Any] | None = None  # all of the origin's Color Ramp


def history_of(layer: Layer) -> BrowsingHistory | None:
    return BrowsingHistory(*layer.browsing) if layer.browsing else None


def is_untouched(layer: Layer) -> bool:
    """Tells whether the layer is as the last click left it."""
    history = history_of(layer)
    return (
        history is not None
        and _comparable_lines(history.left) == _comparable_lines(swappable_state(layer))
        and not managed.fitted_animations(layer.pattern)
    )


def layer_to_swap(layer: Layer) -> Layer:
    """Returns the layer that a click replaces. If this one came unedited from a layered recipe, that is its lowest."""
    return next((each for each in layer.stack.layers if _came_with(layer, each)), layer)


@drafting()
def swap(
    layer: Layer, recipe: Recipe, prepare: Callable[[Layer], None] = lambda _: None, kept: Collection[str] = ()
) -> Layer:
    """Replaces the layer with the recipe's layers, and returns the top one.

    `prepare` is called on each new layer, and what it changes does not count as an edit by the user. The inputs
    in `kept` stay as they are.
    """
    layer, stack = layer_to_swap(layer), layer.stack
    first, *others = stack.host.accept(layer, recipe)
    if layer.space == SOLID and stack.layers[1:] and SOLID not in first.definition.spaces:
        raise InputError(f"'{recipe.title}' is flat, and the other layers are solid.")
    companions = [each for each in stack.layers if _came_with(each, layer)]
    if others[len(companions) :]:
        layers.check_room(stack, tuple(others[len(companions) :]))
    layers.check_whole(stack)

    history = _prepare_history(layer)
    for each in companions:
        layers.remove(each)
    pattern, is_alone, readers = layer.pattern, len(stack.layers) == 1, links.readers_of(layer.color)
    for group in (pattern, stack.finish) if is_alone and stack.finish else (pattern,):
        brought = Managed(group, PRESET_KEYS)
        brought.changes = {name: brought.changes[name] for name in brought.untouched}
        brought.revert()
    with solids.keeping_bounds(layer):
        keyed = _swap_pattern(layer, first, kept)
    if not pattern.is_self_contained:
        _swap_palette(layer, first, readers)
        wiring.connect(wiring.mapping_links(layer))
        stack.host.take_mapping(layer, recipe)
        if is_alone and stack.finish:
            stack.host.take_finish(recipe)
            keyed += parts.write(stack, recipe, _SWAPPED_PARTS)
        layers.match_mapping_and_finish(stack)
        layers.connect(stack)
    for group, name in keyed:
        Managed(group, PRESET_KEYS).note([name], "keyed")

    if is_alone and record.without_number(layer.owner.name) == layer.preset_title:
        layer.owner.name = layer.preset_title = recipe.title
    pattern.node.label = first.name if pattern.node.label or others or not is_alone else ""
    top, together = layer, [layer]
    prepare(top)
    for added in others:
        together.append(top := layers.add(top, added))
        prepare(top)
        top.came_with = [layer.key, digest(_comparable_lines(swappable_state(top)))]
    layers.mark_as_company(together)
    layer.browsing = list(history._replace(left=swappable_state(layer), title=recipe.title))
    return top


def swap_back(layer: Layer, one_click: bool = False) -> Layer:
    """Restores the layer as it was before the first click, or before the last if `one_click`. Returns the layer."""
    layer = layer_to_swap(layer)
    history, pattern = history_of(layer), layer.pattern
    assert history is not None
    wanted = history.previous if one_click else history.origin
    swap(layer, recipe_files.parse(wanted.encode()))
    if wanted == history.origin:
        palettes.restore_ramp(layer, history.ramp)
        for author, changes in history.animations.items():
            Managed(pattern, author).changes = changes
        moved = {name for changes in history.animations.values() for name in changes if name in pattern.input_names}
        if "time" in moved and drivers.follows_scene_time(pattern.socket("time")):
            pattern.socket("time").driver_remove(curves.VALUE)
        # A socket that the user has animated since then keeps that animation.
        free = [name for name in moved if not curves.is_animated(pattern.own_socket(name))]
        rebinding.unpark(pattern.node, {SHELF + name: pattern.own_socket(name) for name in free})
        rebinding.forget(pattern.node, SHELF)
        layer.browsing, layer.preset_transforms = None, []
    return layer


def swappable_state(layer: Layer) -> str:
    """Returns all that a click would replace, as a recipe in JSON. What the user animated or linked is left out."""
    pattern, stack, moved = layer.pattern, layer.stack, _sockets_we_animate(layer.pattern)
    values = recipes.declared_options(pattern)
    values |= {name: pattern.value(name) for name in pattern.inputs.keys() - pattern.taken_inputs}
    values |= {name: pattern.value(name) for name in moved.keys() & pattern.inputs if not moved[name].is_linked}
    if pattern.definition.ramp and not palettes.animation_digest(layer):
        with contextlib.suppress(InputError):  # Its ramp has been deleted.
            values["palette"] = palettes.read(layer)
    recipe = Recipe.of(pattern.kind_name, _title(layer)).replace(**values | managed.values_before_animating(pattern))
    recipe = dataclasses.replace(recipe, layers=(dataclasses.replace(recipe.layers[0], sliders=tuple(layer.sliders)),))
    taken = {name for name, group in parts.holders(stack).items() if name.partition(".")[2] in group.taken_inputs}
    saved = stack.host.saved_parts(parts.values(stack), recipe)
    swapped = {name: value for name, value in saved.items() if name.startswith(_SWAPPED_PARTS) and name not in taken}
    return recipe_files.dumps(recipe.replace(**swapped))


def _prepare_history(layer: Layer) -> BrowsingHistory:
    """Returns the history for a click that is about to happen. An edit since the last click starts a new one.

    A new history also takes our animation off the sockets, as it was fitted to the old picture. That is stored on the
    node for `swap_back`.
    """
    history, now, pattern = history_of(layer), swappable_state(layer), layer.pattern
    if history and is_untouched(layer):
        return history._replace(previous=now)
    moved = _sockets_we_animate(pattern)
    animations = {
        each.author: {name: change for name, change in each.changes.items() if change.how == "set" or name in moved}
        for each in managed.fitted_animations(pattern)
    }
    rebinding.forget(pattern.node, SHELF)
    rebinding.park(pattern.node, {SHELF + name: socket for name, socket in moved.items()})
    if "time" in moved:
        drivers.drive_time(moved["time"])
    for each in managed.fitted_animations(pattern):
        each.changes = {}
    return BrowsingHistory(now, now, now, "", _title(layer), animations, palettes.ramp_settings(layer))


def _sockets_we_animate(pattern: GroupNode) -> dict[str, Socket]:
    """Returns the pattern's sockets that hold our animation, by name."""
    names = (name for each in managed.fitted_animations(pattern) for name in each.changes if each.controls(name))
    return {name: pattern.own_socket(name) for name in names}


def _came_with(layer: Layer, lowest: Layer) -> bool:
    """Tells whether one click added `layer` together with `lowest`, and `layer` has not been edited since."""
    key, state = layer.came_with or (None, None)
    return key == lowest.key and state == digest(_comparable_lines(swappable_state(layer)))


def _title(layer: Layer) -> str:
    return layer.pattern.node.label or layer.preset_title or layer.name


def _comparable_lines(recipe: str) -> list[str]:
    """Returns a recipe's lines except those that change with no edit: the iterations and the format version."""
    return [line for line in recipe.splitlines() if '"iterations"' not in line and '"version"' not in line]


def _swap_pattern(layer: Layer, recipe: LayerRecipe, kept: Collection[str]) -> list[tuple[GroupNode, str]]:
    """Gives the pattern's node the recipe's kind, values, transforms and keyframes. Returns the inputs it keyed."""
    pattern, spaces = layer.pattern, recipe.definition.spaces
    needs_repeat = pattern.options["seamless"] and not layer.is_seamless_by_preset
    layer.is_seamless_by_preset = not needs_repeat
    values = {"slope": pattern.options["slope"]}
    values |= layer.host.pattern_values(recipe, layer.space if layer.space in spaces else spaces[0])
    values |= {"transforms": transforms.order_of(layer), "seamless": needs_repeat or recipe.parameters["seamless"]}
    kept = {*kept, *pattern.definition.transforms.inputs} | layer.host.keep_own_inputs(layer)
    if pattern.options.get("trap_image") and values.get("trap_image") == "":
        values |= {name: pattern.options[name] for name in ("trap_image", "image_keeps_shape")}
        kept |= set(ImageTrap.of({}).inputs if recipe.pattern == pattern.kind_name else ())
    pattern.become(recipe.pattern, values, kept)
    layer.sliders, layer.varied_view = list(recipe.sliders), ""
    _swap_transforms(layer, recipe)
    layer.host.follow_camera(layer)
    keyed = keys.write_animation(pattern, recipe.animation)
    if recipe.clock and drivers.follows_scene_time(pattern.socket("time")):
        keys.write_clock(pattern, recipe.clock)
        keyed.append("time")
    return [(pattern, name) for name in keyed]


def _swap_transforms(layer: Layer, recipe: LayerRecipe) -> None:
    """Replaces the last preset's transforms. Those that the user added or animated stay, and apply last."""
    new, taken = recipe.parameters["transforms"], layer.pattern.taken_inputs
    gone = (*(name for name in layer.preset_transforms if name not in map(owner_of, taken)), *new)
    if gone and layer.stack.layers[1:]:
        transforms.set_shared(layer, False)
    if gone:
        order = (*new, *(name for name in transforms.order_of(layer) if name not in gone))
        transforms.set_order(layer, order[:MOST_TRANSFORMS])
    if new and (holder := layer.transforms):
        holder.set_values(**{name: recipe.parameters[name] for name in recipe.definition.transforms.inputs})
    layer.preset_transforms = list(new)


def _swap_palette(layer: Layer, recipe: LayerRecipe, readers: list[Socket]) -> None:
    """Writes the recipe's palette, unless the user has animated the ramp, and links the colour to `readers`.

    A recipe with no palette removes the palette's nodes, unless the user has animated them or linked to them.
    """
    palettes.remove_preset_keys(layer)
    is_keyed = palettes.has_users_keys(layer)
    if recipe.palette:
        layers.add_palette(layer)
    if recipe.palette and not is_keyed:
        palettes.write(layer, recipe.palette)
        palettes.write_keys(layer, recipe.animation.get("palette", ()))
        layer.preset_ramp_keys = palettes.animation_digest(layer)
    nodes = layer.nodes(*PALETTE_ROLES)
    links.link_all(layer.color, [socket for socket in readers if socket.node not in nodes])
    ends = (
        end
        for link in layer.tree.links
        if {link.from_node, link.to_node} & set(nodes)
        for end in (link.from_node, link.to_node)
    )
    if not (recipe.palette or is_keyed) and all(map(record.is_ours, ends)):
        palettes.remove_strip(layer)
        layer.remove(*layer.nodes(*PALETTE_ROLES))
