"""The graph that is baked or exported, which is one map of a recipe under one projection."""

import functools
import math
from collections.abc import Collection
from enum import Enum
from typing import Any, NamedTuple

from ..errors import InputError, known_name
from ..graph import Bool, Complex, Node, Real, Value, Vector, function_of, traced, traced_inputs, with_inputs
from ..graph.maths import look_up, norm, select, sqrt
from ..patterns import PATTERNS, Field, Pattern, Sample
from ..patterns.base import FLAT, FLOAT32_EPSILON, SOLID, SPHERE, TILE, ColorRange
from ..patterns.escape.pattern import EscapeTime, Painted
from ..patterns.solid.fractals import DEPTH
from ..patterns.solid.shape import Shape
from ..surface.blend_modes import Blending, Composite
from ..surface.projections import CUBE_FACES, cube_direction, equirect_direction, log_polar_place, turned
from ..surface.regions import Region
from ..surface.shading_point import ShadingPoint
from .layer import LayerRecipe
from .parts import World
from .picture_finish import FINISHED_ON_BLACK, UNFINISHED, PictureFinish
from .playback import played, played_clock, played_palette
from .recipe import Recipe

COLOR, EQUIRECT, ITERATIONS = "color", "equirect", "iterations"
SURFACE = "surface"  # the map that a material's shading reads: the normal's x and y, then the mask
# This projection draws a strip of a film's exponential map. The strip holds orbit data, which is coloured later.
LOG_POLAR = "log_polar"
_SPACES = {
    FLAT: FLAT,
    LOG_POLAR: FLAT,
    TILE: TILE,
    EQUIRECT: SPHERE,
    SPHERE: SPHERE,
    SOLID: SOLID,
    **dict.fromkeys(CUBE_FACES, SPHERE),
}
PLAIN_NUMBERS = (ITERATIONS, DEPTH)  # the maps whose samples must not be averaged
_MASKS, _NORMALS = ["alpha", "mask", "height", SURFACE], ["normal", "normal_directx"]
_SHARED_INPUTS = ("uv", "direction", "facing", "aspect", "time", "footprint")


class Kind(Enum):
    """The kind of data in a picture's pixels, which decides how a file stores them."""

    COLOR = "color"  # linear RGBA with straight alpha
    DATA = "data"  # numbers that no colour transform may touch
    COUNTS = "counts"  # iteration counts


Turn = tuple[Any, Any]  # a world's spin and tilt in radians, as numbers or as the nodes of a graph


class FieldMap(NamedTuple):
    """A request, given in place of a map's name, for one pattern's whole field before its palette is applied.

    The field is packed into images of three channels each. `slope` says whether to compute the surface's tilt.
    """

    slope: bool
    name: str = "field"


class ShadingMap(NamedTuple):
    """A request, given in place of a map's name, for all that a finish reads: colour, `SURFACE` and height."""

    slope: bool
    name: str = "shading"


FIELD_IMAGES = "color", "palette", SURFACE  # The palette image holds the position, the weight and the height.


class DrawnLayer(NamedTuple):
    """A layer that the picture computes, because it is visible or because it masks a visible layer."""

    number: int  # its index in the recipe, from 0
    layer: LayerRecipe
    pattern: Pattern
    prefix: str  # the prefix of its inputs' names, or empty if there is only one layer
    is_ranged: bool  # whether its colour range is supplied as graph inputs

    @property
    def is_deep(self) -> bool:
        return self.pattern.options["deep"]


class Picture:
    """The graph for one map of a recipe under one projection.

    `projection` is flat, tile, equirect, log_polar, a cube face, sphere, whose input is a direction, or solid, whose
    inputs are a position and its normal.
    `outputs` holds `color`, and also `alpha` if that varies. `stack` holds the blended layers, for a map that has them.

    The layers whose indices are in `deep` take their orbits as graph inputs, and those in `ranged` take their colour
    range as graph inputs. `epsilon` is the machine epsilon of the floats that will compute the picture. If `is_fixed`
    is true, the graph takes shortcuts that are valid only for the recipe's own values, and if `may_approximate` is,
    ones that change the colours a little. `finishing` says whether a colour map includes the recipe's finish, as it
    looks before any lighting. A world's colour map always does.

    `moving` is the recipe with its keys, of which `recipe` is one moment. Its clocks, its palettes and a world's
    turn are then played from the time. `on` is the point of a surface, for the layers that show only on part of one.
    """

    def __init__(
        self,
        recipe: Recipe,
        map: str | FieldMap | ShadingMap = COLOR,
        projection: str = FLAT,
        deep: Collection[int] = (),
        ranged: Collection[int] = (),
        finishing: str = UNFINISHED,
        epsilon: float = FLOAT32_EPSILON,
        is_fixed: bool = False,
        may_approximate: bool = False,
        moving: Recipe | None = None,
        on: ShadingPoint | None = None,
    ) -> None:
        self._moving, self._on = moving, on
        self.recipe, self.finishing = recipe, finishing
        self.projection = known_name("projection", projection, _SPACES)
        self.space = _SPACES[self.projection]
        self._turn = _world_rotation(recipe) if self.space == SPHERE else (0, 0)
        if moving and self.space == SPHERE and recipe.world:
            self._turn = _played_rotation(moving, self._turn)
        self.at = _sample(self.projection, self._turn)
        self.map = map.name if isinstance(map, FieldMap | ShadingMap) else self._checked_map(map)
        self.kind = {COLOR: Kind.COLOR, ITERATIONS: Kind.COUNTS}.get(self.map, Kind.DATA)
        self.kind = Kind.DATA if self.projection == LOG_POLAR else self.kind
        is_finished = self.kind is Kind.COLOR and (finishing != UNFINISHED or recipe.world)
        self.finish = PictureFinish(recipe) if is_finished else None
        slope = map.slope if isinstance(map, FieldMap | ShadingMap) else self.map in (*_NORMALS, SURFACE)
        context = {"space": self.space, "slope": slope, "epsilon": epsilon}
        self.layers = [
            DrawnLayer(
                number,
                layer,
                (self.finish.pattern_kind(layer) if self.finish else PATTERNS[layer.pattern]).of(
                    {
                        **layer.parameters,
                        **context,
                        **_palette_option(layer),
                        **(layer.definition.shortcuts(layer.parameters) if is_fixed else {}),
                        **(layer.definition.approximations(layer.parameters) if may_approximate else {}),
                        "deep": number in deep,
                    }
                ),
                f"layer{number + 1}_" * (len(recipe.layers) > 1),
                number in ranged,
            )
            for number, layer in enumerate(recipe.layers)
            if self._is_drawn(number)
        ]
        for each in self.layers:
            _check_space(each.pattern)
        self.outputs = self._outputs()
        widths = (3 if isinstance(each, Vector) else 1 for each in self.outputs.values())
        self.channels = 4 if self.kind is Kind.COLOR else sum(widths)

    def graph_inputs(self) -> dict[str, Any]:
        """Returns the values of the layers' and the finish's graph inputs, by their names in the graph."""
        own = {each.prefix + name: value for each in self.layers for name, value in each.layer.graph_inputs().items()}
        return own | (self.finish.inputs if self.finish else {})

    @property
    def distance(self) -> Real | None:
        """Returns the distance from the input `place` to the lowest layer's solid shape, or None without a shape."""
        for each in self.layers:
            for shape in each.pattern.parts_of(Shape):
                own = _prefixed({"distance": shape.distance(Vector.input("direction"))}, each.prefix)
                return with_inputs(own, {"direction": Vector.input("place")})["distance"]
        return None

    def _checked_map(self, map: str) -> str:
        """Returns the standard spelling of a map's name, or raises InputError if the recipe has no such map."""
        patterns = [layer.definition for layer in self.recipe.layers]
        maps = [COLOR, *_MASKS * any(each.has_mask for each in patterns)]
        maps += _NORMALS * (any(each.has_slope for each in patterns) and self.space != SOLID)
        if len(patterns) == 1:
            maps += [ITERATIONS] * isinstance(patterns[0], EscapeTime)
            maps += [DEPTH] * (patterns[0].is_marched and patterns[0].has_shape and self.space == FLAT)
        return known_name(f"map for {'a stack of layers' if patterns[1:] else self.recipe.pattern}", map, maps)

    def _is_drawn(self, number: int) -> bool:
        shown = [index for index, layer in enumerate(self.recipe.layers) if layer.parameters["visible"]]
        return self.map in ("field", *PLAIN_NUMBERS) or number in shown or number in map(self.recipe.masking, shown)

    def _outputs(self) -> dict[str, Value]:
        if self.map in PLAIN_NUMBERS:
            return {"color": _data_maps(self.layers[0].pattern, self.projection, self._turn)[self.map]}
        if self.projection == LOG_POLAR and isinstance(pattern := self.layers[0].pattern, Painted):
            return _as_reals(pattern.ending(self.at))
        if self.map == "field":
            field = self._field(self.layers[0])
            palette = Vector.join(field.position, field.weight, field.height)
            return dict(zip(FIELD_IMAGES, (field.color, palette, packed_surface(field)), strict=True))
        stack = self.stack = self._blend_layers()
        if self.map == COLOR:
            return self._colors(stack)
        if self.map == "shading":
            return {"color": stack.color, SURFACE: packed_surface(stack), "height": stack.height}
        if self.map in _NORMALS:
            green = stack.tilt.y if self.map == "normal" else -stack.tilt.y
            return {"color": Vector.join(stack.tilt.x, green, sqrt(1 - norm(stack.tilt))) * 0.5 + 0.5}
        if self.map == SURFACE:
            return {"color": packed_surface(stack)}
        return {"color": stack.height if self.map == "height" else stack.mask}

    def _colors(self, stack: Composite) -> dict[str, Value]:
        """Returns the colour output, and the alpha output if there is one, with any finish applied."""
        outputs: dict[str, Any] = {"color": stack.color, **({"alpha": stack.mask} if self.recipe.is_cut_out else {})}
        outputs |= self.finish.outputs(stack) if self.finish else {}
        if self.finishing == FINISHED_ON_BLACK and "alpha" in outputs:
            return {"color": outputs["color"] * outputs["alpha"]}
        return outputs

    def _field(self, drawn: DrawnLayer) -> Field:
        """Returns a layer's field, evaluated at the layer's own time."""
        field = _field(drawn.pattern, self.projection, self._turn, drawn.is_ranged, drawn.prefix)
        lead = drawn.layer.lead
        clock = self._moving.layers[drawn.number].clock if self._moving else ()
        own_time = played_clock(clock, self.at.time) if clock else self.at.time + lead
        return Field(**with_inputs(field._asdict(), {"time": own_time})) if lead or clock else field

    def _colored(self, drawn: DrawnLayer, field: Field) -> Vector:
        """Applies a layer's palette to its field."""
        if (palette := drawn.layer.palette) is None:
            return field.color
        shade = look_up(palette, field.position)
        if keys := self._moving and self._moving.layers[drawn.number].animation.get("palette"):
            shade = played_palette(drawn.layer.keyable["palette"], keys, self.at.time, field.position)
        return shade * field.weight + field.color

    def _blend_layers(self) -> Composite:
        """Applies each layer's palette, and blends the layers from bottom to top."""
        alone = {}
        for each in self.layers:
            field = self._field(each)
            alone[each.number] = Composite(self._colored(each, field), field.mask, field.height, field.tilt, Real.of(1))
        if len(self.recipe.layers) == 1 and not self.recipe.layers[0].is_blended:
            return alone[0]
        stack = Composite()
        for each in self.layers:
            masking = self.recipe.masking(each.number)
            blending = Blending.of(each.layer.blending.options | {"has_masking": masking is not None})
            where = blending.part(Region).share(self._on, Real.of(1)) if self._on else 1
            blended = blending.over(stack, alone[each.number], alone.get(masking or 0, Composite()), where)
            own = {name: kind.traced.input(each.prefix + name) for name, kind in blending.inputs.items()}
            stack = Composite(**with_inputs(blended._asdict(), own))
        return stack


def _world_rotation(recipe: Recipe) -> Turn:
    values = recipe.world_values
    return (math.radians(values["spin"]), math.radians(values["tilt"])) if recipe.world else (0, 0)


def _played_rotation(moving: Recipe, still: Turn) -> Turn:
    """Returns a world's spin and tilt, each as a graph of the time if it has keys."""
    tracks = ((World.of({}).inputs[name], moving.part_keys.get(f"world.{name}")) for name in ("spin", "tilt"))
    spin, tilt = (
        played(kind, keys, Real.input("time")).node if keys else each
        for (kind, keys), each in zip(tracks, still, strict=True)
    )
    return spin, tilt


def _palette_option(layer: LayerRecipe) -> dict[str, str]:
    """Returns the option that builds the palette into a ray-marched pattern. Other patterns need none."""
    return {"own_palette": layer.definition.as_own_palette(layer.palette)} if layer.definition.is_marched else {}


def _check_space(pattern: Pattern) -> None:
    if pattern.space not in pattern.spaces:
        raise InputError(f"'{pattern.name}' cannot be drawn as a {pattern.space}.")


def _as_reals(values: dict[str, Any]) -> dict[str, Value]:
    """Converts the values to reals: a complex number becomes its x and y, and a boolean becomes 1 or 0."""
    parts: dict[str, Value] = {}
    for name, value in values.items():
        if isinstance(value, Complex):
            parts |= {f"{name}.x": value.x, f"{name}.y": value.y}
        else:
            parts[name] = select(value, 1.0, 0.0) if isinstance(value, Bool) else value
    return parts


def packed_surface(field: Field | Composite) -> Vector:
    """Packs the normal's x and y and the mask into one vector, as the SURFACE map stores them."""
    return Vector.join(field.tilt.x, field.tilt.y, field.mask)


@functools.lru_cache(16)
def _sample(projection: str, turn: Turn) -> Sample:
    """Returns the traced point at which patterns are sampled, after the projection and the world's rotation."""
    at = Sample.inputs()
    if projection == EQUIRECT:
        at = at._replace(direction=equirect_direction(at.uv))
    elif projection == LOG_POLAR:
        at = at._replace(uv=log_polar_place(at.uv, at.aspect) + (0.5 + 0.5j), aspect=Real.of(1))
    elif projection in CUBE_FACES:
        at = at._replace(direction=cube_direction(at.uv, projection))
    if any(turn):
        angles = (Real(each) if isinstance(each, Node) else Real.of(each) for each in turn)
        at = at._replace(direction=turned(at.direction, *angles))
    return at


@functools.lru_cache(64)
def _data_maps(pattern: Pattern, projection: str, turn: Turn) -> dict[str, Real]:
    return pattern.data_maps(_sample(projection, turn))


@functools.lru_cache(64)
def _field(pattern: Pattern, projection: str, turn: Turn, is_ranged: bool, prefix: str) -> Field:
    """Traces a pattern's field under a projection, with `prefix` added to the names of the layer's own inputs."""
    at = _sample(projection, turn)
    field = pattern.field(at._replace(range=ColorRange(**traced_inputs(ColorRange))) if is_ranged else at)._asdict()
    return Field(**_prefixed(field, prefix))


def _prefixed(values: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Returns the values with `prefix` added to the name of every input that is not shared between layers."""
    own = [node for node in function_of(values).inputs if node.attr not in _SHARED_INPUTS]
    return with_inputs(values, {node.attr: traced(node).input(prefix + node.attr) for node in own})
