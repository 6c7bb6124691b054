"""Which of a layer's parameters change a pixel as things stand, so that the sidebar shows no others."""

import functools

from ...backends.arrays.effects import effective_inputs
from ...backends.nodes.groups import field_outputs
from ...graph import Complex, Op, Value, Vector, input_names
from ...parameters.kinds import Input, Parameter
from ...patterns import Pattern
from ...patterns.escape.colorings import OrbitTrap
from ...surface.finishes import IN_FRONT, Finish, FinishInputs, Overlay
from ..data import curves, links
from ..nodes.group_node import GroupNode
from . import managed, record
from .stack import Identity, Layer

_COLOR, _ALL = {"color", "position", "weight"}, {"color", "position", "weight", "mask", "tilt", "height"}
_COLOR_OPTIONS = ("palette", "texture", "inside", "lighting", "hold_background")  # These change no shape.
_BY_OBJECT = ("vary_pick", "position")

_known: dict[Identity, "Effects"] = {}


class Effects:
    """What one layer's parameters do to the picture now. It is read once, and is stale after any edit."""

    def __init__(self, layer: Layer) -> None:
        self._layer, self._pattern = layer, layer.pattern
        self.parameters = [(group, each) for group in layer.groups for each in group.definition.parameters.values()]
        self._read = _fields_in_use(layer)
        outputs = _field_values(self._pattern.definition)
        nodes = tuple(value.node for name, value in outputs.items() if name in self._read)
        self._symbols = effective_inputs(nodes, _steady_values(self._pattern))

    @property
    def shows_colors(self) -> bool:
        return "color" in self._read

    def has(self, group: GroupNode, parameter: Parameter[object]) -> bool:
        """Tells whether a parameter of one of the layer's nodes can change a pixel."""
        name = parameter.name
        if not (group.definition.has_effect(name) and self._layer.host.offers(self._layer, group, name)):
            return False
        if parameter.needs and parameter.needs in group.inputs and group.is_zero(parameter.needs):
            return False
        if name == "masked" and self._layer.stack.layers == [self._layer] and not group.options[name]:
            return _field_values(self._pattern.definition)["mask"].node.op is not Op.CONSTANT
        if group.node != self._pattern.node:
            return not (name in ("tiling", "fit") and has_real_size(group))
        if name == "hold_background" and not (group.options[name] or _cycles(group)):
            return False
        if self._pattern.definition.has_view and self._is_covered(name):
            return False
        if not isinstance(parameter, Input):
            return self.shows_colors or name not in _COLOR_OPTIONS
        if name == "sun_place" and group.socket(name).is_linked:
            return False
        if name == "has_lamp":  # It acts in the nodes alone.
            return not self._layer.host.has_surface
        if name == "grow_from":
            return is_changed(group, "grow")
        if name == "vary" and self._layer.stack.shows_baked:  # All objects share the one image of colours.
            return False
        if name == "pace" and any(each.author not in managed.ONE_WAY for each in managed.animations(group)):
            return True
        is_built_in = bool(group.options.get(name))  # A whole power is no input of the graph.
        return is_built_in or parameter.symbol in self._symbols

    def _is_covered(self, name: str) -> bool:
        """Tells whether a fractal's parameter does nothing here, for a reason that its graph does not show."""
        pattern, stack = self._pattern, self._layer.stack
        if name == "bevelled":
            return self._read <= _COLOR
        if name == "inside_color":
            return stack.style == "inlay" and len(stack.layers) == 1 and not is_changed(pattern, "invert_mask")
        if name == "color_start" and pattern.definition.has_effect("depth") and pattern.is_zero("depth"):
            return not (is_changed(pattern, "detail") or is_changed(pattern, "grow"))
        return name in OrbitTrap.declared() and not self.shows_colors


def of(layer: Layer) -> Effects:
    """Returns the layer's effects. They are kept until `forget`, as each of a sidebar's panels asks for them."""
    if layer.identity not in _known:
        _known[layer.identity] = Effects(layer)
    return _known[layer.identity]


def forget() -> None:
    """Drops what `of` has kept. Call it whenever the file may have changed."""
    _known.clear()


def has_real_size(mapping: GroupNode) -> bool:
    """Tells whether a mapping repeats at a size in metres."""
    return not mapping.is_zero("size") and mapping.definition.has_effect("size")


def is_changed(group: GroupNode, name: str) -> bool:
    """Tells whether an input is off its default, or is keyed, driven or linked."""
    if name not in group.inputs:
        return False
    return (
        curves.is_taken(group.socket(name))
        or group.inputs[name].parse(group.value(name)) != group.definition.default_values[name]
    )


def _cycles(pattern: GroupNode) -> bool:
    return not pattern.is_zero("speed") or curves.is_taken(pattern.socket("offset"))


def _steady_values(pattern: GroupNode) -> dict[str, object]:
    """Returns the graph's value of each input that is neither keyed, driven nor linked, nor differs by object."""
    varying = {name for name in pattern.inputs if curves.is_taken(pattern.socket(name)) or name in _BY_OBJECT}
    return pattern.graph_values(without=varying)


@functools.lru_cache(64)
def _field_values(pattern: Pattern) -> dict[str, Value]:
    outputs = field_outputs(pattern)
    surface = Vector.of(outputs["surface"])
    return {name: Complex.join(surface.x, surface.y) if name == "tilt" else outputs[name] for name in sorted(_ALL)}


def _fields_in_use(layer: Layer) -> set[str]:
    """Returns the parts of the layer's field, such as its colour or its mask, that reach the shader."""
    stack, pattern = layer.stack, layer.pattern
    readers = (socket for output in pattern.node.outputs for socket in links.readers_of(output))
    if stack.finish is None or not all(record.is_ours(socket.node) for socket in readers):
        return _ALL
    read = _fields_read_by(stack.finish.definition)
    for masked in (each for each in stack.layers if each.masking_layer == layer and each.blend):
        read = read | ({"mask"} if masked.blend.options["layer_mask_by"] == "shape" else _COLOR)
    return read | ({"mask"} if layer.blend and layer.blend.options["blend"] == "in_front" else set())


@functools.lru_cache(64)
def _fields_read_by(finish: Finish) -> set[str]:
    given = FinishInputs.inputs()
    used = input_names(
        *finish.shader(given)[1].values(), *([finish.share(given)] if isinstance(finish, Overlay) else [])
    )
    is_masked = (
        finish.options.get("masked", finish.options.get("style") in ("inlay", "decal", None))
        or finish.options.get("style") == IN_FRONT
    )
    wanted = {
        "mask": is_masked and "surface" in used,
        "tilt": finish.wants_slope,
        "height": finish.options.get("displace"),
    }
    return {name for name, is_read in wanted.items() if is_read} | (_COLOR if "color" in used else set())
