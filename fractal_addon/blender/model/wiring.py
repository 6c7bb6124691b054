"""The links that a stack is expected to have. The same lists build it, repair it and check it."""

from collections.abc import Iterable, Iterator

from ...backends.nodes.sockets import AFTER
from ...errors import InputError
from ..bpy_types import Socket
from ..data.links import source_of, unlink, upstream
from . import palettes, record
from .stack import COLOR_SWITCH, SWITCHES, Layer, Stack

Links = Iterable[tuple[Socket, Socket | None]]  # each input, and the output that should feed it, if any


def mapping_links(layer: Layer) -> Links:
    mapping, pattern = layer.stack.mapping, layer.pattern
    for name in ("vector", "aspect", "position"):
        if mapping and name in mapping.output_names and name in pattern.input_names:
            yield pattern.socket(name), mapping.output(name)


def transform_links(layer: Layer) -> Links:
    holder = layer.transforms
    return [(layer.pattern.own_socket(name), holder.output(name)) for name in holder.inputs] if holder else []


def palette_links(layer: Layer) -> Links:
    if layer.has_ramp:
        pattern, paint = layer.pattern, layer.required("color", "Color")
        yield palettes.entry(layer), pattern.output("position")
        sources = palettes.source(layer).outputs[0], pattern.output("weight"), pattern.output("color")
        yield from zip(paint.inputs, sources, strict=False)


def blend_links(stack: Stack) -> Iterator[tuple[Socket, Socket | None]]:
    layers, below = stack.layers, None
    for layer in layers:
        if (blend := layer.blend) is None:
            if layers[1:]:
                raise InputError(
                    f"The blend node of '{layer.name}' has been deleted. Move the layer to make a new one."
                )
            return
        masking = layer.masking_layer
        for name in ("color", "surface", "height", "coverage"):
            yield blend.socket(f"below_{name}"), below.output(name) if below else None
        yield blend.socket("color"), layer.color
        yield from ((blend.socket(name), layer.pattern.output(name)) for name in ("surface", "height"))
        yield blend.socket("masking_color"), masking.color if masking else None
        yield blend.socket("masking_surface"), masking.pattern.output("surface") if masking else None
        below = blend


def where_links(stack: Stack) -> Iterator[tuple[Socket, Socket | None]]:
    """Links each vertex group or image to its layer's blend, and the top blend's Where to the finish if it needs it."""
    layers, finish = stack.layers, stack.finish
    for layer in layers:
        if (node := layer.node("weights") or layer.node("where")) and (blend := layer.blend):
            is_image = node.type == "TEX_IMAGE"
            yield blend.socket("painted"), node.outputs[0 if is_image else 2]
            yield blend.socket("painted_alpha"), node.outputs[1] if is_image else None
    if finish and "where" in finish.input_names:
        top, is_unmasked = layers[-1].blend, finish.options.get("masked") is False
        is_needed = top and stack.is_limited and "where" in top.output_names and (is_unmasked or len(layers) == 1)
        yield finish.socket("where"), top.output("where") if top and is_needed else None
    if finish and "coverage" in finish.input_names:
        top = layers[-1].blend
        yield finish.socket("coverage"), top.output("coverage") if top and stack.is_limited and layers[1:] else None


def order_links(stack: Stack) -> Links:
    """Makes each sky wait for the one below it. These links change no pixel, so nothing checks them."""
    earlier, drawn = None, stack.drawn_layers
    for layer in (layer for layer in stack.layers if AFTER in layer.pattern.input_names):
        would_close_a_circle = earlier and layer.pattern.node in upstream(earlier.node)  # through the user's own links
        yield layer.pattern.socket(AFTER), None if would_close_a_circle else earlier
        earlier = layer.pattern.output("color") if layer in drawn else earlier


def switch_links(stack: Stack) -> Links:
    return [(node.inputs[each.live], stack.result(each.signal)) for each in SWITCHES if (node := stack.switch(each))]


def finish_links(stack: Stack) -> Links:
    mapping, finish = stack.mapping, stack.finish
    assert mapping is not None and finish is not None  # noqa: PT018
    sources = {name: mapping.output(name) for name in ("across", "up", "reach") if name in mapping.output_names}
    sources |= {each.signal: node.outputs[each.result] for each in SWITCHES if (node := stack.switch(each))}
    return [(finish.socket(name), source) for name, source in sources.items() if name in finish.input_names]


def connect(expected: Links) -> None:
    """Makes or removes links to match `expected`, except where one of the user's own nodes feeds the input."""
    ours = [(socket, source) for socket, source in expected if not is_fed_by_user(socket)]
    wrong = [(socket, source) for socket, source in ours if source_of(socket) != source]
    unlink(*(socket for socket, _ in wrong))  # This comes first, as a new order of layers could close a circle.
    for socket, source in wrong:
        if source:
            socket.id_data.links.new(source, socket)


def is_fed_by_user(socket: Socket) -> bool:
    source = source_of(socket)
    return source is not None and not record.is_ours(source.node)


def check_picture(stack: Stack) -> None:
    """Raises if the palettes or blends have been rewired or muted, since a bake would not show that."""
    switch = stack.required("color switch", COLOR_SWITCH.label).inputs[COLOR_SWITCH.live]
    palette = [link for layer in stack.layers for link in palette_links(layer)]
    for socket, source in [*palette, *blend_links(stack), (switch, stack.result("color"))]:
        if source_of(socket) != source or (source and source.node.mute):
            raise InputError(
                f"The link into '{socket.node.label or socket.node.name}' has been changed, so a bake would "
                f"differ from the material. Put your own nodes after '{COLOR_SWITCH.label}'."
            )
