"""A layer's transforms. Their values are on one node, which feeds every pattern that shares them."""

from ...patterns.base import SOLID, VOLUME
from ...recipes.layer import LayerRecipe
from ...surface.transforms import Transforms
from ..data import curves
from ..data.links import source_of
from ..model import managed, wiring
from ..model.stack import Layer, Stack
from ..nodes import keys, rebinding

_TO_THE_LEFT, _DOWN = 260, 620


def obstacle(layer: Layer) -> str | None:
    """Returns the reason why the layer can have no transforms, if there is one."""
    return "A transform moves a flat picture, and this one fills space" if layer.space in (VOLUME, SOLID) else None


def order_of(layer: Layer) -> tuple[str, ...]:
    return layer.pattern.options["transforms"]


def set_order(layer: Layer, order: tuple[str, ...]) -> None:
    """Sets the list of transforms for this layer and those that share it. A dropped one loses its animation too."""
    order = Transforms.transforms.parse(order)
    if layer.pattern.is_self_contained:
        layer.pattern.set_options(transforms=order)
        return
    owner, origin = layer if layer.has_own_transforms else layer.stack, layer.pattern.node.location
    if (holder := layer.transforms) is None:
        holder = owner.add_group("transforms", "transforms", {})
        holder.node.location = origin.x - _TO_THE_LEFT, origin.y - _DOWN
    holder.set_options(transforms=order)
    rebinding.forget(holder.node)
    for each in [each for each in layer.stack.layers if each.transforms and each.transforms.node == holder.node]:
        _link_to_transforms(each)
    if not order:
        owner.remove(holder.node)


def write(layer: Layer, recipe: LayerRecipe) -> None:
    """Gives a new layer the recipe's transforms. If the recipe has none, the layer shares the stack's."""
    if recipe.parameters["transforms"]:
        layer.has_own_transforms = any(each != layer and not each.has_own_transforms for each in layer.stack.layers)
        fill(layer, recipe)
    else:
        _link_to_transforms(layer)


def fill(layer: Layer, recipe: LayerRecipe) -> None:
    """Gives a layer the recipe's transforms, with their values and keyframes."""
    set_order(layer, recipe.parameters["transforms"])
    if holder := layer.transforms:
        holder.set_values(**{name: recipe.parameters[name] for name in holder.inputs})
        keys.write_animation(holder, recipe.animation)


def set_shared(layer: Layer, is_shared: bool) -> None:
    """Makes the layer use the stack's transforms, or its own. Its own start as a copy, and are kept while it shares."""
    if is_shared != layer.has_own_transforms:
        return
    before, order = layer.transforms, order_of(layer)
    layer.has_own_transforms = not is_shared
    if before and is_shared and not layer.transforms:
        layer.stack.claim("transforms", before.node)
    is_new = layer.transforms is None
    set_order(layer, layer.transforms.options["transforms"] if layer.transforms else order)
    if before and is_new and (holder := layer.transforms):
        for each in managed.animations(before):
            managed.Managed(holder, each.author).changes = each.changes
        for name in holder.inputs:
            curves.copy_motion(before.socket(name), holder.socket(name))
            if source := source_of(before.socket(name)):
                layer.tree.links.new(source, holder.socket(name))


def drop_unused(stack: Stack) -> None:
    """Removes the node of the shared transforms, once nothing reads it."""
    stack.remove(*(node for node in stack.nodes("transforms") if not any(each.is_linked for each in node.outputs)))


def _link_to_transforms(layer: Layer) -> None:
    layer.pattern.set_options(transforms=layer.transforms.options["transforms"] if layer.transforms else ())
    wiring.connect(wiring.transform_links(layer))
