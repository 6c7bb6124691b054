"""Adding, removing and ordering a look's layers, and keeping the nodes between them in step."""

from collections.abc import Iterator
from typing import Any

import bpy

from ...errors import InputError
from ...patterns import Pattern
from ...patterns.base import FLAT, SOLID, SPHERE, VOLUME
from ...patterns.sky.optics import USUAL_LENS
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import MOST_LAYERS
from ...surface.blend_modes import MASK_OFFSETS, Blending
from ...surface.mappings import VolumeMapping
from ..animation import keys
from ..groups import images
from ..groups.group_node import GroupNode, source_of
from . import ramps, skies, transforms
from .look import ACTIVE, COLOR_SWITCH, LAYER, LOOK, SHARED, SURFACE_SWITCH, LoneLook, Look, order_key, unused_number

ROW = 1100  # the height of a layer's nodes in the editor
GAP, _WIDTH = 60, 200
_BLEND_X = 2 * _WIDTH + 240 + 3 * GAP  # from the pattern: past it, the ramp and the colour
_RESULTS = ("color", "surface", "mask", "height")


def space_for(mapping: GroupNode | None) -> str:
    if mapping and mapping.kind is VolumeMapping:
        return VOLUME
    if mapping and mapping.subject.is_solid:
        return SOLID
    return SPHERE if mapping and mapping.subject.is_round else FLAT


def suited_to(owner: Any, space: str, layer: LayerRecipe) -> LayerRecipe:
    """Nodes cannot follow a ray, and a world's lens is the camera's."""
    changes: dict[str, Any] = {"volume": space == VOLUME, "sliced": space != SOLID}
    if isinstance(owner, bpy.types.World):
        changes |= {"any_lens": True, "lens": USUAL_LENS}
    return layer.replace(**{name: value for name, value in changes.items() if name in layer.definition.declared()})


def build(
    owner: Any,
    key: int,
    mapping: GroupNode | None,
    layer: LayerRecipe,
    number: int,
    location: tuple[float, float],
    slope: bool = False,
) -> Look:
    """A layer's own nodes, but for its blend and its transforms."""
    layer = suited_to(owner, space_for(mapping), layer)
    tree, values = owner.node_tree, {**layer.parameters, "transforms": (), "space": space_for(mapping), "slope": slope}
    pattern = GroupNode.add(tree, layer.pattern, values)
    pattern.node[LAYER], pattern.node.label, pattern.node.location = number, layer.name, location
    if key:
        pattern.node[LOOK] = key
    look = Look(owner, pattern)
    keys.write_clock(pattern, layer.clock)
    keys.write_animation(pattern, layer.animation)
    link_mapping(look, mapping)
    skies.follow_lens(look)
    if layer.palette:
        add_palette(look)
        ramps.write(look, layer.palette)
        ramps.write_keys(look, layer.animation.get("palette", ()))
    return look


def link_mapping(look: Look, mapping: GroupNode | None) -> None:
    for name in ("vector", "aspect", "position"):
        socket = look.pattern.socket(name) if name in look.pattern.input_names else None
        if mapping and name in mapping.output_names and socket and not socket.is_linked:
            look.tree.links.new(mapping.output(name), socket)


def add_palette(look: Look) -> None:
    tree, pattern, location = look.tree, look.pattern, look.pattern.node.location
    ramp = look.add("ramp", "ShaderNodeValToRGB", "Palette")
    paint = look.add("color", "ShaderNodeVectorMath", "Color", operation="MULTIPLY_ADD")
    # The ramp sits high, so that the links that pass it do not run behind it.
    ramp.location = location[0] + _WIDTH + GAP, location[1] + 230
    paint.location = ramp.location.x + ramp.width + GAP, location[1]
    tree.links.new(pattern.output("position"), ramp.inputs[0])
    for index, source in enumerate((ramp.outputs[0], pattern.output("weight"), pattern.output("color"))):
        tree.links.new(source, paint.inputs[index])


def check_count(count: int) -> None:
    if count > MOST_LAYERS:
        raise InputError(f"A material may have {MOST_LAYERS} layers at most.")


def check_room(look: Look, added: tuple[LayerRecipe, ...]) -> None:
    check_count(len(look.layers) + len(added))
    if look.is_volume:
        raise InputError("A volume is one layer. Add another volume, and place the two together.")
    if isinstance(look, LoneLook):
        raise InputError("A node that is wired by hand is one layer. Add another node, and mix the two.")
    for layer in added:
        if space_for(look.mapping) not in layer.definition.spaces:
            where = "fill a solid. Use Add Layer" if look.is_solid else "lie on a sphere"
            raise InputError(f"'{layer.definition.title}' is flat, and cannot {where}.")
    for each in look.layers:
        each.color  # noqa: B018  # it raises if a node is missing


def add(look: Look, layer: LayerRecipe) -> Look:
    """Just above the look's own layer, and in its place in the sidebar."""
    stack, readers = look.layers, _readers(look)
    number = unused_number(look.tree)
    lowest = min(each.pattern.node.location.y for each in Look.all_in(look.owner) if each.tree == look.tree)
    layer = layer.replace(seamless=True) if look.pattern.options["seamless"] else layer
    added = build(look.owner, look.key, look.mapping, layer, number, (look.pattern.node.location.x, lowest - ROW))
    for name in ("vector", "aspect"):  # the user's own coordinates, if the layer below has them
        if source := source_of(look.pattern.socket(name)):
            look.tree.links.new(source, added.pattern.socket(name))
    order = [each.number for each in stack]
    order.insert(order.index(look.number) + 1, number)
    look.tree[order_key(look.key)], look.tree[ACTIVE] = order, number
    look.pattern.node[LAYER] = look.number
    transforms.write(added, layer)
    give_blend(added, layer)
    _rewire(added, readers)
    _make_room(added)
    return added


def remove(look: Look) -> Look:
    """Returns the layer that takes its place in the sidebar."""
    if look.pattern.twin:
        raise InputError(f"'{look.name}' is the solid's shape. Hide it, or give the object another material.")
    stack, readers, nodes = look.layers, _readers(look), look.own_nodes
    order = [each.number for each in stack]
    index = order.index(look.number)
    heir = stack[index - 1 if index else 1]
    readers = [(name, socket) for name, socket in readers if socket.node not in nodes]
    strip = ramps.strip_image(look)
    look.pattern.show_live()  # which lets go of its still's images
    keys.remove_nodes(look.tree, nodes)
    images.retire(strip)
    look.tree[order_key(look.key)], look.tree[ACTIVE] = (
        [number for number in order if number != look.number],
        heir.number,
    )
    transforms.drop_unused(heir)
    _rewire(heir, readers)
    return heir


def move(look: Look, by: int) -> None:
    order, readers = [each.number for each in look.layers], _readers(look)
    index = order.index(look.number)
    order.insert(max(index + by, 0), order.pop(index))
    bottom, look.tree[order_key(look.key)] = look.layers[0], order
    below = look.layers[0]
    if below.number != bottom.number and bottom.blend and below.blend and _hides_the_rest(bottom.blend):
        bottom.blend.set_options(blend=below.blend.options["blend"])
    _rewire(look, readers)


def give_blend(look: Look, layer: LayerRecipe | None = None) -> GroupNode:
    blend = GroupNode.add(look.tree, "blend", dict(layer.parameters) if layer else {})
    origin = look.pattern.node.location
    look.claim(blend.node)
    blend.node[LAYER], blend.node.location = look.number, (origin.x + _BLEND_X, origin.y)
    keys.write_animation(blend, layer.animation if layer else {})
    return blend


def _make_room(look: Look) -> None:
    """Moves the nodes that follow the stack to the right of its blends."""
    blends = [each.blend.node for each in look.layers if each.blend]
    readers = [link.to_node for node in blends for socket in node.outputs for link in socket.links]
    movable = [node for node in look.nodes if LAYER not in node and node.parent is None]
    if starts := [node.location.x for node in readers if node in movable]:
        overlap = max(node.location.x + node.width for node in blends) + GAP - min(starts)
        edge = min(min(starts), look.color.node.location.x + 1)
        for node in [node for node in movable if overlap > 0 and node.location.x >= edge]:
            node.location.x += overlap


def set_options(look: Look, group: GroupNode, **changes: Any) -> None:
    """The other nodes follow: a round mapping needs patterns on a sphere, and relief needs their slope."""
    group.set_options(**changes)
    if isinstance(look, LoneLook):
        return
    if "seamless" in changes:  # one layer's seam would spoil the rest
        for each in look.layers:
            each.pattern.set_options(seamless=changes["seamless"])
    if issubclass(group.kind, Blending):
        _rewire(look, [])
    else:
        _follow_neighbours(look)


def settle(look: Look) -> None:
    """After a layer has taken another pattern."""
    _follow_neighbours(look)
    connect(look)


def _follow_neighbours(look: Look) -> None:
    if look.mapping and any(space_for(look.mapping) not in each.pattern.subject.spaces for each in look.layers):
        look.mapping.set_options(coordinates="object")
    space, slope = space_for(look.mapping), bool(look.shading and look.shading.subject.wants_slope)
    for each in look.layers:
        if each.pattern.options["space"] != space:  # a flat bake does not fit a sphere, nor the reverse
            look.shows_baked = False
        each.pattern.set_options(space=space, slope=slope, sliced=space != SOLID)


def _readers(look: Look) -> list[tuple[str, Any]]:
    """What reads the whole stack. A lone pattern's mask and height stay with it, as the user chose that pattern's."""
    finish, is_stack = look.shading and look.shading.node, look.layers[-1].blend is not None
    found = ((name, link.to_socket) for name in _RESULTS for link in look.result(name).links)
    return [(name, socket) for name, socket in found if is_stack or name in _RESULTS[:2] or socket.node == finish]


def _rewire(look: Look, readers: list[tuple[str, Any]]) -> None:
    stack = look.layers
    _follow_neighbours(look)
    for each in stack:
        blend = each.blend or give_blend(each)
        blend.set_options(has_mask=each.pattern.subject.has_mask, has_masking=_masking(stack, each) is not None)
        blend.node.label = f"Blend {each.name}"
    numbers = {SHARED, *(each.number for each in stack)}
    strays = [node for node in look.nodes if node.get(LAYER, SHARED) not in numbers and not _is_a_pattern(node)]
    if len(stack) == 1 and _changes_nothing(blend) and not any(map(_is_fed_by_user, blend.node.inputs)):
        strays.append(blend.node)
    keys.remove_nodes(look.tree, strays)
    wanted = {socket: source for socket, source in links(look) if not _is_fed_by_user(socket)}
    for switch in (COLOR_SWITCH, SURFACE_SWITCH):  # a deleted node leaves them with nothing
        if (node := look.node(f"{switch.role} switch")) and not node.inputs[switch.live].is_linked:
            readers = [*readers, (switch.role, node.inputs[switch.live])]
    for link in [link for socket in wanted for link in socket.links]:  # first, as a new order could close a circle
        look.tree.links.remove(link)
    for socket, source in [*wanted.items(), *((socket, look.result(name)) for name, socket in readers)]:
        if source:
            look.tree.links.new(source, socket)


def _is_a_pattern(node: Any) -> bool:
    return bool((group := GroupNode.of(node)) and issubclass(group.kind, Pattern))


def _is_fed_by_user(socket: Any) -> bool:
    source = source_of(socket)
    return (
        source is not None
        and LAYER not in source.node
        and not (Look.is_ours(source.node) or _is_a_pattern(source.node))
    )


def _hides_the_rest(blend: GroupNode) -> bool:
    return blend.options["blend"] == "normal" and _changes_nothing(blend)


def _changes_nothing(blend: GroupNode) -> bool:
    is_plain = blend.options["visible"] and blend.options["layer_mask"] == "none"
    opacity = blend.socket("opacity")
    return is_plain and not (opacity.is_linked or keys.animated_inputs(blend)) and opacity.default_value == 1


def connect(look: Look) -> None:
    """Links the layers through their blends. A layer that has none is left as it is."""
    if look.blend:
        _rewire(look, [])


def _masking(stack: list[Look], look: Look) -> Look | None:
    offset = MASK_OFFSETS.get(look.blend.options["layer_mask"]) if look.blend else None
    index = -1 if offset is None else [each.number for each in stack].index(look.number) + offset
    return stack[index] if 0 <= index < len(stack) else None


def showing(look: Look) -> list[Look]:
    """The layers that are in the shader: those that show, and those that mask them."""
    stack = look.layers
    shown = [each for each in stack if not each.blend or each.blend.options["visible"]]
    numbers = {each.number for each in filter(None, (*shown, *(_masking(stack, each) for each in shown)))}
    return [each for each in stack if each.number in numbers]


def all_showing(owner: Any) -> list[Look]:
    """Of every look in a material or a world."""
    firsts = {(look.owner, look.layers[0].number): look for look in Look.all_in(owner)}
    return [each for look in firsts.values() for each in showing(look)]


def links(look: Look) -> Iterator[tuple[Any, Any]]:
    """Each input of the blends that another layer or its own feeds, and the output that does, if any."""
    stack, below = look.layers, None
    for each in stack:
        if (blend := each.blend) is None:
            if len(stack) > 1:
                raise InputError(f"The blend node of '{each.name}' has been deleted. Move the layer to make a new one.")
            return
        masking = _masking(stack, each)
        for name in ("color", "surface", "height", "coverage"):
            yield blend.socket(f"below_{name}"), below and below.output(name)
        yield blend.socket("color"), each.color
        yield from ((blend.socket(name), each.pattern.output(name)) for name in ("surface", "height"))
        yield blend.socket("masking_color"), masking and masking.color
        yield blend.socket("masking_surface"), masking and masking.pattern.output("surface")
        below = blend
