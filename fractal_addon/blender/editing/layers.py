"""Adding, removing and ordering a stack's layers, and keeping the nodes between them in step."""

from collections.abc import Callable
from typing import Any

from ...errors import InputError
from ...patterns.base import SOLID
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import MOST_LAYERS
from ...surface.blend_modes import Blending
from ...surface.regions import Region
from ..bpy_types import Socket
from ..data import links
from ..model import palettes, record, wiring
from ..model.record import NodeSet
from ..model.stack import Layer, Stack
from ..nodes import keys
from ..nodes.descriptions import drafting
from ..nodes.group_node import WIDTH, GroupNode
from . import regions, transforms

ROW = 1100  # the height of a layer's nodes in the editor
GAP = 60
_BLEND_X = 2 * WIDTH + 240 + 3 * GAP  # from the pattern, past the ramp and the colour

Readers = list[tuple[str, Socket]]  # inputs that read the whole stack, each with the name of what it reads


def build(stack: Stack, recipe: LayerRecipe, index: int, location: tuple[float, float]) -> Layer:
    """Adds a layer's pattern and palette to the stack. `index` counts from the bottom, and `location` is the node's."""
    key, wants_slope = record.new_key(), bool(stack.finish and stack.finish.definition.wants_slope)
    values = stack.host.pattern_values(recipe, stack.space) | {"transforms": (), "slope": wants_slope}
    layer = Layer(stack, key, NodeSet(stack.owner, key).add_group("pattern", recipe.pattern, values))
    stack.layer_keys = [*stack.layer_keys[:index], key, *stack.layer_keys[index:]]
    layer.pattern.node.label, layer.pattern.node.location = recipe.name, location
    layer.sliders = list(recipe.sliders)
    keys.write_clock(layer.pattern, recipe.clock)
    keys.write_animation(layer.pattern, recipe.animation)
    wiring.connect(wiring.mapping_links(layer))
    stack.host.follow_camera(layer)
    if recipe.palette:
        add_palette(layer)
        palettes.write(layer, recipe.palette)
        palettes.write_keys(layer, recipe.animation.get("palette", ()))
    return layer


def add_palette(layer: Layer) -> None:
    """Adds and links the layer's Palette ramp and Color node, where they are missing."""
    x, y = layer.pattern.node.location[:]
    if not layer.node("ramp"):  # It sits high, so that the links that pass it do not run behind it.
        layer.add("ramp", "ShaderNodeValToRGB", "Palette", location=(x + WIDTH + GAP, y + 230))
    if not layer.node("color"):
        place = x + _BLEND_X - WIDTH - GAP, y
        layer.add("color", "ShaderNodeVectorMath", "Color", operation="MULTIPLY_ADD", location=place)
    wiring.connect(wiring.palette_links(layer))


def add_blend(layer: Layer, recipe: LayerRecipe | None = None) -> GroupNode:
    blend, origin = layer.add_group("blend", "blend", recipe.parameters if recipe else {}), layer.pattern.node.location
    blend.node.location = origin.x + _BLEND_X, origin.y
    keys.write_animation(blend, recipe.animation if recipe else {})
    regions.set_name(layer, recipe.parameters["where_name"] if recipe else "")
    return blend


@drafting()
def edit_blend(layer: Layer, edit: Callable[[GroupNode], None]) -> None:
    """Calls `edit` on the layer's blend node, adding one if needed. A lone layer keeps it only if it has an effect."""
    if layer.blend is None:
        readers, blend = _readers(layer.stack), add_blend(layer)
        blend.set_options(visible=False)  # This keeps the node while it is linked in.
        _rewire(layer.stack, readers)
        _make_room(layer.stack)
        blend.set_options(visible=True)
    assert layer.blend is not None
    edit(layer.blend)
    _rewire(layer.stack, [])


def check_count(count: int) -> None:
    if count > MOST_LAYERS:
        raise InputError(f"A material may have {MOST_LAYERS} layers at most.")


def check_room(stack: Stack, added: tuple[LayerRecipe, ...]) -> None:
    """Raises if the stack cannot take these layers."""
    check_count(len(stack.layers) + len(added))
    stack.host.check("stack")
    for recipe in added:
        if stack.space not in recipe.definition.spaces:
            where = "fill a solid. Use Add Layer" if stack.space == SOLID else "lie on a sphere"
            raise InputError(f"'{recipe.definition.title}' is flat, and cannot {where}.")
    check_whole(stack)


def check_whole(stack: Stack) -> None:
    """Raises if a layer's Color node has been deleted. Call it first, so that no change is left half done."""
    for layer in stack.layers:
        layer.color  # noqa: B018


@drafting()
def add(below: Layer, recipe: LayerRecipe) -> Layer:
    """Adds a layer just above another, and selects it."""
    stack, readers = below.stack, _readers(below.stack)
    lowest = min(each.pattern.node.location.y for each in Layer.all_in(below.owner) if each.tree == below.tree)
    recipe = recipe.replace(seamless=True) if below.pattern.options["seamless"] else recipe
    added = build(stack, recipe, stack.layer_keys.index(below.key) + 1, (below.pattern.node.location.x, lowest - ROW))
    for name in ("vector", "aspect"):  # It takes the user's own coordinates, if the layer below has them.
        if source := links.source_of(below.pattern.socket(name)):
            stack.tree.links.new(source, added.pattern.socket(name))
    added.select()
    transforms.write(added, recipe)
    add_blend(added, recipe)
    _rewire(stack, readers)
    _make_room(stack)
    return added


def mark_as_company(together: list[Layer]) -> None:
    """Notes that these layers came from one recipe."""
    company = record.new_key() if together[1:] else ""
    for layer in together:
        layer.company = company


def remove(layer: Layer) -> Layer:
    """Removes one of several layers. Selects a neighbour, and returns that."""
    if layer.pattern.shape_node:
        raise InputError(f"'{layer.name}' is the solid's shape. Hide it, or give the object another material.")
    stack, index = layer.stack, layer.stack.layers.index(layer)
    heir = stack.layers[index - 1 if index else 1]
    readers = [(name, socket) for name, socket in _readers(stack) if socket.node not in layer.nodes()]
    delete_nodes(layer)
    heir.select()
    transforms.drop_unused(stack)
    _rewire(stack, readers)
    return heir


def delete_nodes(layer: Layer) -> None:
    """Deletes a layer's nodes, and the images that only they showed."""
    palettes.remove_strip(layer)
    regions.keep_image(layer)
    layer.pattern.show_live()
    layer.pattern.set_pointer("sequence", None)
    layer.remove_all()


def move(layer: Layer, by: int) -> None:
    """Moves a layer up or down its stack. Past the stack's end, the whole stack moves among the material's others."""
    stack, (bottom, *_) = layer.stack, layer.stack.layers
    order, readers = stack.layers, _readers(stack)
    index = order.index(layer)
    if not 0 <= index + by < len(order):
        stack.host.move(by)
    order.insert(max(index + by, 0), order.pop(index))
    stack.layer_keys = list(dict.fromkeys([*(each.key for each in order), *stack.layer_keys]))
    if order[0] != bottom and bottom.blend and order[0].blend and _hides_the_rest(bottom.blend):
        bottom.blend.set_options(blend=order[0].blend.options["blend"])
    _rewire(stack, readers)


def set_options(layer: Layer, group: GroupNode, **changes: Any) -> None:
    """Sets options on one of a layer's nodes, and those on its other nodes that must agree with them."""
    group.set_options(**changes)
    for each in layer.stack.layers if "seamless" in changes else ():  # One layer's seam would spoil the rest.
        each.pattern.set_options(seamless=changes["seamless"])
    if group.kind is Blending:
        _rewire(layer.stack, [])
    else:
        match_mapping_and_finish(layer.stack)


def connect(stack: Stack) -> None:
    """Links the layers through their blends. A single layer that has none is left as it is."""
    if any(layer.blend for layer in stack.layers):
        _rewire(stack, [])


def match_mapping_and_finish(stack: Stack) -> None:
    """Puts the patterns in the mapping's space, and turns their slope on if the finish has relief.

    If a pattern cannot fill that space, the mapping changes to object coordinates first.
    """
    layers = [layer for layer in stack.layers if not layer.pattern.is_self_contained]
    if stack.mapping and any(stack.space not in layer.pattern.definition.spaces for layer in layers):
        stack.mapping.set_options(coordinates="object")
    if stack.finish:
        stack.finish.set_options(is_bevelled=any(layer.pattern.options.get("bevelled") for layer in layers))
    space, slope = stack.space, bool(stack.finish and stack.finish.definition.wants_slope)
    for layer in layers:
        if layer.space != space:  # A flat bake does not fit a sphere, nor the reverse.
            stack.shows_baked = False
        layer.pattern.set_options(space=space, slope=slope, sliced=space != SOLID)
    if stack.mapping and stack.mapping.options.get("guests"):
        stack.mapping.set_options(guests=stack.layout_for_guests)
    if stack.finish and stack.is_limited:
        stack.finish.upgrade()
    wiring.connect(list(wiring.where_links(stack)))


def _readers(stack: Stack) -> Readers:
    """Lists the inputs that the stack's results feed, so that they can be linked to a new top layer.

    The user's links from a lone pattern's mask and height are left out, since the user chose that pattern.
    """
    finish, has_blend = stack.node("finish"), stack.layers[-1].blend is not None
    found = (
        (name, each) for name in ("color", "surface", "mask", "height") for each in links.readers_of(stack.result(name))
    )
    return [(name, each) for name, each in found if has_blend or name in ("color", "surface") or each.node == finish]


def _rewire(stack: Stack, readers: Readers) -> None:
    """Adds or removes blend nodes as needed, repairs their links, and links the top layer to `readers`."""
    layers = stack.layers
    for key in set(stack.layer_keys) - {layer.key for layer in layers}:  # The pattern of each of these is gone.
        NodeSet(stack.owner, key).remove_all()
    stack.layer_keys = [layer.key for layer in layers]
    match_mapping_and_finish(stack)
    for layer in layers:
        blend = layer.blend or add_blend(layer)
        blend.set_options(has_mask=layer.pattern.definition.has_mask, has_masking=layer.masking_layer is not None)
        blend.set_options(is_alone=len(layers) == 1 and layer.where != "none")
        blend.node.label = f"Blend {layer.name}"
        regions.follow(layer)
    is_idle = _changes_nothing(blend) and not any(map(wiring.is_fed_by_user, blend.node.inputs))
    if len(layers) == 1 and is_idle and not _holds_a_region(blend):
        readers = [*readers, *_readers(stack)]
        layer.remove(blend.node)
    wiring.connect((*wiring.blend_links(stack), *wiring.order_links(stack), *wiring.where_links(stack)))
    for name, socket in readers:
        stack.tree.links.new(stack.result(name), socket)
    wiring.connect((socket, source) for socket, source in wiring.switch_links(stack) if not socket.is_linked)


def _hides_the_rest(blend: GroupNode) -> bool:
    """Tells whether the blend is Normal, opaque and unmasked, and so would cover any layer below it."""
    return blend.options["blend"] == "normal" and _changes_nothing(blend)


def _changes_nothing(blend: GroupNode) -> bool:
    """Tells whether the blend is visible, opaque and unmasked, with no animated or linked parameter."""
    is_plain = blend.options["visible"] and blend.options["layer_mask"] == blend.options["where"] == "none"
    return is_plain and not blend.taken_inputs and blend.socket("opacity").default_value == 1


def _holds_a_region(blend: GroupNode) -> bool:
    """Tells whether the user has set values for a Where, which are kept while that is off."""
    usual, names = blend.definition.default_values, Region.declared()
    values = {name: blend.value(name) for name in names.keys() & blend.inputs}
    return any(value != usual[name] for name, value in (values | {"where_axis": blend.options["where_axis"]}).items())


def _make_room(stack: Stack) -> None:
    """Moves the nodes that follow the stack to the right of its blends. An overlay moves none of the user's."""
    layers = stack.layers
    blends = [each.blend.node for each in layers if each.blend]
    fixed = [node for each in layers for node in each.nodes()]
    movable = [node for node in stack.host.movable_nodes if node not in fixed and node.parent is None]
    readers = [link.to_node for node in blends for socket in node.outputs for link in socket.links]
    if starts := [node.location.x for node in readers if node in movable]:
        overlap = max(node.location.x + node.width for node in blends) + GAP - min(starts)
        for node in [node for node in movable if overlap > 0 and node.location.x >= min(starts)]:
            node.location.x += overlap
