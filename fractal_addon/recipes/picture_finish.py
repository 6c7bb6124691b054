"""A recipe's finish as part of its picture's graph, for files that hold the surface as it looks before lighting."""

import functools
from collections.abc import Mapping
from typing import Any

from ..graph import Real, Value, Vector, with_inputs
from ..patterns import PATTERNS, Field, Pattern
from ..patterns.sky.volumes import Volumetric
from ..surface.blend_modes import Composite
from ..surface.finishes import (
    IN_FRONT,
    Finish,
    FinishInputs,
    Shading,
    SurfaceOverlay,
    VolumeShading,
    WorldOverlay,
    WorldShading,
)
from ..surface.unlit import unlit
from .layer import LayerRecipe
from .playback import played
from .recipe import Recipe

# These say how much of the finish a colour picture includes. A world always includes its finish.
UNFINISHED, FINISHED, FINISHED_ON_BLACK = "unfinished", "finished", "finished on black"
# The names of the finish's inputs start with this. No formula's slider has a space in its name, so none can clash.
_PREFIX = "finish "


class PictureFinish:
    """The stage of a picture's graph that applies the recipe's finish.

    The finish's values are graph inputs, so the frames of a film share one graph even when those values are animated.
    """

    def __init__(self, recipe: Recipe) -> None:
        kind, given = _finish_of(recipe)
        self.subject = kind.of(given)
        values = self.subject.default_values | given
        self.inputs = {_PREFIX + name: each.to_graph(values[name]) for name, each in self.subject.inputs.items()}

    def fixed(self, moving: Recipe | None) -> dict[str, Value]:
        """Returns the finish's inputs as a shader's source fixes them: as constants, or played from `moving`'s keys."""
        keyed = moving.part_keys if moving else {}
        is_a_surface = isinstance(self.subject, Shading)  # A world's recipe may also hold the keys of such a finish.
        tracks = {
            name.partition(".")[2]: keyed[name] for name in keyed if is_a_surface or not name.startswith("finish.")
        }
        return {
            _PREFIX + name: played(each, tracks[name], Real.input("time"))
            if name in tracks
            else each.traced.of(self.inputs[_PREFIX + name])
            for name, each in self.subject.inputs.items()
        }

    def pattern_kind(self, layer: LayerRecipe) -> type[Pattern]:
        """Returns the pattern class that draws a layer. For a volume, this is a subclass that applies the finish.

        A volume's Opacity acts at each step along a ray, so it cannot be applied to the picture afterwards.
        """
        is_a_volume = isinstance(self.subject, VolumeShading) and isinstance(layer.definition, Volumetric)
        return _with_density(layer.pattern) if is_a_volume else PATTERNS[layer.pattern]

    def outputs(self, stack: Composite) -> dict[str, Value]:
        """Applies the finish to the blended layers, and returns the colour, and the alpha if the finish has one."""
        shown = unlit(self.subject, FinishInputs.inputs())._asdict()
        outputs = {name: value for name, value in shown.items() if value is not None}
        return _connect_picture(self.subject, outputs, stack.color, stack.mask)


def _finish_of(recipe: Recipe) -> tuple[type[Finish], dict[str, Any]]:
    """Returns the class of finish that the recipe calls for, and the values that the recipe gives it."""
    if recipe.volume:
        return VolumeShading, dict(recipe.volume)
    if recipe.world or recipe.overlay.get("style") == IN_FRONT:
        return WorldOverlay if recipe.overlay else WorldShading, {**recipe.overlay, **recipe.world}
    return (SurfaceOverlay, dict(recipe.overlay)) if recipe.overlay else (Shading, recipe.finish_values)


def _connect_picture(finish: Finish, outputs: Mapping[str, Value], color: Vector, mask: Real) -> dict[str, Value]:
    """Connects a picture's colour and mask to a finish's outputs, as the camera sees them on an object of scale 1."""
    given: dict[str, Value] = {name: each.traced.input(_PREFIX + name) for name, each in finish.inputs.items()}
    given |= {"color": color, "surface": Vector.join(0, 0, mask), "scale": Vector.of(1)}
    return with_inputs(outputs, given | {"reach": Real.of(1), "seen": Real.of(1)})


@functools.cache
def _with_density(name: str) -> type[Pattern]:
    """Returns a subclass of the named pattern, whose medium has the density that a volume's finish gives it."""
    kind, finish = PATTERNS[name], VolumeShading.of({})
    assert issubclass(kind, Volumetric)
    density = {"mask": finish.shader(FinishInputs.inputs())[1]["Density"]}

    def medium(self: Volumetric, place: Vector, time: Real) -> Field:
        field = kind.medium(self, place, time)
        return field._replace(**_connect_picture(finish, density, field.color, field.mask))  # type: ignore[arg-type]

    return type(kind.__name__, (kind,), {"medium": medium})
