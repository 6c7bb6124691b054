"""One map of a recipe under one projection: the graph that is baked or exported."""

from enum import Enum
from typing import NamedTuple

from ..errors import InputError, known_name
from ..graph import Real, Value, Vector, traced_inputs
from ..graph.maths import norm, sqrt
from ..patterns import PATTERNS, Field, Sample
from ..patterns.base import FLAT, FLOAT32_EPSILON, SPHERE, TILE, ColorRange
from ..surface.projections import CUBE_FACES, cube_direction, equirect_direction, turned
from .recipe import Recipe

COLOR, EQUIRECT = "color", "equirect"
SURFACE = "surface"  # what a material's shading reads: the normal's x and y, then the mask
_SPACES = {FLAT: FLAT, TILE: TILE, EQUIRECT: SPHERE, **dict.fromkeys(CUBE_FACES, SPHERE)}


class Kind(Enum):
    COLOR = "color"  # linear RGBA with straight alpha
    DATA = "data"  # numbers that no colour transform may touch
    COUNTS = "counts"


class Staging(NamedTuple):
    """How a world shows its picture."""

    spin: float = 0.0  # both in radians
    tilt: float = 0.0
    strength: float = 1.0


AS_IT_IS = Staging()


class FieldMap(NamedTuple):
    """In place of a map's name: all that a pattern gives before its palette, three channels to a layer."""

    slope: bool


FIELD_LAYERS = "color", "palette", SURFACE  # the palette layer is the position, the weight and the height


class Picture:
    """`projection` is flat, tile, equirect or a cube face.

    `outputs` holds `color`; then `position` and `weight` if there is a palette, and `alpha` if it varies.
    A `deep` one is given its orbit as inputs, and a `ranged` one its colour range.
    `epsilon` is that of the floats that will compute it.
    """

    def __init__(
        self,
        recipe: Recipe,
        map: str | FieldMap = COLOR,
        projection: str = FLAT,
        deep: bool = False,
        ranged: bool = False,
        staging: Staging = AS_IT_IS,
        epsilon: float = FLOAT32_EPSILON,
    ) -> None:
        self.staging = staging
        self.recipe, self.projection = recipe, known_name("projection", projection, _SPACES)
        kind, space = PATTERNS[recipe.pattern], _SPACES[self.projection]
        if space not in kind.spaces:
            raise InputError(
                f"'{recipe.pattern}' cannot be drawn as {'a seamless tile' if space == TILE else 'a sphere'}."
            )
        at = Sample.inputs()
        if self.projection == EQUIRECT:
            at = at._replace(direction=equirect_direction(at.uv))
        elif space == SPHERE:
            at = at._replace(direction=cube_direction(at.uv, self.projection))
        if staging.spin or staging.tilt:
            at = at._replace(direction=turned(at.direction, Real.of(staging.spin), Real.of(staging.tilt)))
        self.at = at = at._replace(range=ColorRange(**traced_inputs(ColorRange))) if ranged else at
        values = {**recipe.parameters, "space": space, "deep": deep, "epsilon": epsilon}

        if isinstance(map, FieldMap):
            self.map, self.kind, self.palette = "field", Kind.DATA, None
            self.pattern = kind({**values, "slope": map.slope})
            self.outputs, self.channels = _layers(self.pattern.field(at)), 3 * len(FIELD_LAYERS)
            return
        counts = kind(values).data_maps(at)
        masks, slopes = (
            ["alpha", "mask", "height", SURFACE] * kind.has_mask,
            ["normal", "normal_directx"] * kind.has_slope,
        )
        self.map = known_name(f"map for {recipe.pattern}", map, [COLOR, *masks, *slopes, *counts])
        self.pattern = kind({**values, "slope": self.map in (*slopes, SURFACE)})
        self.kind = Kind.COLOR if self.map == COLOR else Kind.COUNTS if self.map in counts else Kind.DATA
        self.palette = recipe.palette if self.kind is Kind.COLOR else None
        self.outputs = {"color": counts[self.map]} if self.map in counts else self.outputs_of(self.pattern.field(at))
        self.channels = 4 if self.kind is Kind.COLOR else 3 if isinstance(self.outputs["color"], Vector) else 1

    def outputs_of(self, field: Field) -> dict[str, Value]:
        if self.map == COLOR:
            strength = self.staging.strength
            painted = {"position": field.position, "weight": field.weight * strength} if self.palette else {}
            cut = {"alpha": field.mask} if self.recipe.parameters.get("cutout") else {}
            return {"color": field.color * strength, **painted, **cut}
        x, y = field.tilt.x, field.tilt.y
        maps: dict[str, Real | Vector] = {
            "alpha": field.mask,
            "mask": field.mask,
            "height": field.height,
            SURFACE: Vector.join(x, y, field.mask),
        }
        for name, green in (("normal", y), ("normal_directx", -y)):
            maps[name] = Vector.join(x, green, sqrt(1 - norm(field.tilt))) * 0.5 + 0.5
        return {"color": maps[self.map]}


def _layers(field: Field) -> dict[str, Value]:
    palette = Vector.join(field.position, field.weight, field.height)
    surface = Vector.join(field.tilt.x, field.tilt.y, field.mask)
    return dict(zip(FIELD_LAYERS, (field.color, palette, surface), strict=True))
