"""Decides whether a layer is drawn live by a shader, from one bake (a still), or from a baked sequence.

A layer's "shape" is the recipe of its pattern before the palette is applied, as `recipes.shape` returns it.
"""

from collections.abc import Generator, Sequence
from enum import Enum

import bpy

from ...baker import worker
from ...errors import InputError
from ...patterns.escape.view import depth_in_digits, most_steps
from ...recipes.recipe import Recipe
from ...search.iterations import limit_changes_picture, may_differ_in_a_shader
from ..data import curves
from ..model import recipes, sampling
from ..model.stack import Layer
from .shader_budget import is_crowded_out, is_over_budget

_DEEPENING = {"zoom", "radius", "iterations", "iterations_per_zoom"}


class Need(Enum):
    LIVE = "a shader can draw it"
    STILL = "a shader cannot, and only its palette moves"
    SEQUENCE = "a shader cannot, at some frame, and its shape moves"


def need(layer: Layer, frames: Sequence[int]) -> Generator[float, None, Need]:
    """Returns what the layer needs over these frames, and yields progress meanwhile.

    Raises InputError if the layer needs a bake and none can be made, as when an input varies from point to point.
    """
    identity = layer.identity
    if not cannot_be_live(layer):
        try:
            shapes = (yield from hardest_shapes(layer, frames)) if layer.pattern.definition.has_view else []
        except InputError:  # An input differs from point to point, so only the shader knows the picture.
            layer = Layer.find(identity)
            views = yield from sampling.input_values(layer, layer.pattern.moving_inputs & {"zoom", "radius"}, frames)
            if recipes.outruns_float32(Layer.find(identity), views.values()):
                raise
            shapes = []
        for shape in shapes:
            if (yield from exceeds_shader(Layer.find(identity), shape)):
                break
        else:
            return Need.LIVE
    layer = Layer.find(identity)
    if layer.pattern.definition.moves_with_time:
        return Need.SEQUENCE
    first, *others = (yield from sampling.input_values(layer, recipes.moving_shape_inputs(layer), frames)).values()
    return Need.STILL if all(values == first for values in others) else Need.SEQUENCE


def hardest_shapes(layer: Layer, frames: Sequence[int]) -> Generator[float, None, list[Recipe]]:
    """Returns the layer's shape at its deepest frame, at its frame of most iterations, and at the last and first."""
    identity, moving, now = layer.identity, recipes.moving_shape_inputs(layer), recipes.shape(layer)
    if not moving:
        return [now]
    views = yield from sampling.input_values(layer, moving & _DEEPENING, frames)
    deepest, longest = (
        max(frames, key=lambda frame: measure({**now.parameters, **views[frame]}))
        for measure in (depth_in_digits, most_steps)
    )
    layer, pace = Layer.find(identity), curves.pace(bpy.context.scene)
    chosen = dict.fromkeys((deepest, longest, frames[-1], frames[0]))
    return [recipes.shape(layer, frame * pace).replace(**views[frame]) for frame in chosen]


def cannot_be_live(layer: Layer) -> bool:
    """Tells whether the shader has no room for the layer, whatever its values are."""
    return layer.pattern.most_iterations == 0 or is_crowded_out(layer)


def exceeds_shader(layer: Layer, shape: Recipe) -> Generator[float, None, bool]:
    """Tells whether a shader would draw this shape of the layer too slowly, or blocky from float32, or cut short."""
    if shape.layers[0].outruns_float32 or is_over_budget(layer, shape.most_steps):
        return True
    most = layer.pattern.most_iterations
    if most is None or not may_differ_in_a_shader(shape, most):
        return False
    return (yield from worker.remembered(limit_changes_picture, shape, most))
