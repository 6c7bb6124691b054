"""What a look draws now, as a recipe."""

from collections.abc import Collection
from typing import Any, NamedTuple

from ...errors import InputError
from ...graph import function_of
from ...parameters.kinds import Input
from ...patterns import Sample
from ...patterns.base import FLAT, SPHERE
from ...recipes.picture import AS_IT_IS, EQUIRECT, Staging
from ...recipes.recipe import Recipe
from ...surface.mappings import Mapping
from . import ramps
from .group_node import source_of
from .look import COLOR_SWITCH, Look

_VIEW = ("center", "radius", "zoom")
_LONGEST_SIDE = 16_384  # that graphics cards allow


class Snapshot(NamedTuple):
    recipe: Recipe
    time: float
    aspect: float  # of the frame that a flat pattern fills
    projection: str


def snapshot(look: Look, obj: Any = None) -> Snapshot:
    """Before its mapping, on the object `obj`."""
    recipe = pattern_recipe(look, obj)
    if "cutout" in recipe.parameters:
        recipe = recipe.replace(cutout=look.style == "decal")
    ramp = recipe.definition.ramp()
    _check_wiring(look, has_palette=ramp is not None)
    if ramp:
        recipe = recipe.replace(**{ramp.name: ramps.read(look)})
    return Snapshot(recipe, float(look.pattern.number("time")), frame_aspect(look), projection(look))


def pattern_recipe(look: Look, obj: Any = None, frame: float | None = None, left_out: Collection[str] = ()) -> Recipe:
    """What the pattern's own node holds, which is all but the palette. What is `left_out` is zero."""
    pattern = look.pattern
    declared = pattern.kind.parameters()
    values = {name: value for name, value in pattern.options.items() if name in declared}
    for name, parameter in declared.items():
        if name == "position" and look.is_mapped(name):
            values[name] = Mapping.position(*obj.matrix_world.translation) if obj else (0, 0)
        elif isinstance(parameter, Input):
            values[name] = 0 if name in left_out else pattern.value(name, frame)
    return Recipe.of(pattern.kind_name, look.owner.name).replace(**values)


def cycling_inputs(look: Look) -> set[str]:
    """Those that only turn the palette."""
    phase = function_of({"phase": look.pattern.subject.phase(Sample.inputs())})
    return {node.attr for node in phase.inputs} & look.pattern.kind.inputs().keys()


def shape(look: Look, frame: float | None = None) -> Recipe:
    """The pattern before its palette, now or as its keys have it at a frame."""
    return pattern_recipe(look, frame=frame, left_out=cycling_inputs(look))


def area(look: Look) -> tuple[complex, complex] | None:
    """The middle and the size of the UVs that the pattern is given, if it carries on past its edges."""
    mapping = look.mapping
    if not (mapping and look.is_mapped("vector")) or projection(look) == EQUIRECT:
        return None
    if any(mapping.socket(name).is_linked for name in ("repeat", "tiling", "offset")) or mapping.value("repeat"):
        return None
    tiling, offset = mapping.graph_value("tiling"), mapping.graph_value("offset")
    return offset + tiling / 2, complex(max(abs(tiling.real), 0.01), max(abs(tiling.imag), 0.01))


def is_all_in_a_bake(look: Look) -> bool:
    """Whether a bake of its colours, shown through Live / Baked, stands for all that the pattern gives."""
    try:
        snapshot(look)
    except InputError:
        return False
    sources = filter(None, (look.pattern.node, *map(look.node, ("ramp", "strip", "color"))))
    readers = [link.to_node for node in sources for socket in node.outputs for link in socket.links]
    return area(look) is None and all(map(look.is_ours, readers))


def projection(look: Look) -> str:
    return EQUIRECT if look.pattern.options["space"] == SPHERE else FLAT


def staging(look: Look) -> Staging:
    """How a world turns and brightens its picture. A material's file is the picture alone."""
    if not look.is_world:
        return AS_IT_IS
    turn = [look.mapping.graph_value(name) for name in ("spin", "tilt")] if look.is_mapped("vector") else (0, 0)
    return Staging(*turn, look.shading.value("strength") if look.shading else 1)  # type: ignore[call-arg]


def frame_size(look: Look, shorter: int, stretch: float = 1) -> tuple[int, int]:
    aspect = 2 if projection(look) == EQUIRECT else frame_aspect(look) * stretch
    shorter = min(shorter, int(_LONGEST_SIDE / max(aspect, 1 / aspect)))
    return round(shorter * max(aspect, 1)), round(shorter * max(1 / aspect, 1))


def frame_aspect(look: Look) -> float:
    mapping = look.mapping
    if not (mapping and look.is_mapped("aspect")):
        return float(look.pattern.number("aspect"))
    coordinates = mapping.options["coordinates"]
    if coordinates == "screen":
        return float(mapping.number("screen_aspect"))
    return float(mapping.value("aspect")) if Mapping.aspect.matters(mapping.options) else 1.0


def outruns_float32(look: Look) -> bool:
    """Whether the live picture would show blocks."""
    pattern = look.pattern
    declared = pattern.kind.inputs()
    inputs = [name for name in declared if not pattern.socket(name).is_linked]
    if not set(_VIEW) <= set(inputs):
        return False
    values = pattern.kind.default_values() | {name: declared[name].parse(pattern.value(name)) for name in inputs}
    return bool(pattern.subject.outruns_float32(values))


def _check_wiring(look: Look, has_palette: bool) -> None:
    """A bake knows the pattern and its palette. Other nodes among them would make it differ from the live picture."""
    pattern = look.pattern
    color = pattern.output("color")
    expected = []
    if has_palette:
        paint = look.needed("color", "Color")
        sources = (pattern.output("position"), ramps.source(look).outputs[0], pattern.output("weight"), color)
        expected = list(zip((ramps.entry(look), *paint.inputs), sources, strict=False))
        color = paint.outputs[0]
    switch = look.needed("color switch", COLOR_SWITCH.label)
    for socket, source in [*expected, (switch.inputs[COLOR_SWITCH.live], color)]:
        if source_of(socket) != source or source.node.mute:
            raise InputError(
                f"The link into '{socket.node.label or socket.node.name}' has been changed, so a bake would "
                f"differ from the material. Put your own nodes after '{COLOR_SWITCH.label}'."
            )
    if source_of(pattern.socket("vector")) is None:
        raise InputError("Nothing is linked to the pattern's Vector. Link the mapping to it.")
