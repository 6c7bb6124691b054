"""The Variations grid: nine neighbours of the picture, of which a click takes one."""

import random
from typing import Any, NamedTuple

from bpy.props import FloatProperty, IntProperty

from ...baker import Steps, worker
from ...errors import InputError
from ...parameters.kinds import Exponent
from ...search.neighbours import COUNT, neighbours
from .. import library
from ..bpy_types import Context
from ..editing import auto_colors, layers
from ..model.stack import Identity, Layer
from ..scene import solids
from .long_operator import LongOperator


class _Offer(NamedTuple):
    """The neighbours that the grid shows."""

    layer: Identity
    options: dict[str, Any]  # of the pattern that they were made for
    values: list[dict[str, Any]]  # every input that any of them changes, so that a click does not build on another
    icons: list[int]


_offer: list[_Offer] = []


def icons_for(layer: Layer) -> list[int]:
    """Returns the pictures of the layer's neighbours. There are none once its pattern or its options have changed."""
    is_current = _offer and _offer[0][:2] == (layer.identity, layer.pattern.options)
    return _offer[0].icons if is_current else []


class VariationSettings:
    """The property that the operators share with the Variations panel."""

    distance: FloatProperty(
        name="Distance",
        description="How far the variations stray from this picture",
        default=0.45,
        min=0.02,
        max=1,
        subtype="FACTOR",
    )


class _Offerer(VariationSettings, LongOperator):
    """An operator that ends by offering the selected layer's neighbours."""

    seed: IntProperty(name="Seed", description="Picks the nine", min=0, options={"SKIP_SAVE"})

    def steps(self, context: Context) -> Steps:
        layer, recipe = self.selected(context), self.selected_alone(context)
        seed = self.seed if self.properties.is_property_set("seed") else random.randrange(100_000)
        made_for, kept = (layer.identity, layer.pattern.options), layer.pattern.taken_inputs
        if layer.pattern.definition.has_shape:  # It is shown whole, and not as the slice that a material has.
            recipe = recipe.replace(sliced=False, eye="circling")
        found = yield from worker.run(neighbours, recipe, seed, self.distance, kept)
        present = {name: recipe.parameters[name] for each in found for name in each.changes}
        icons = [library.picture_icon(f"variation {index}", each.picture) for index, each in enumerate(found)]
        _offer[:] = [_Offer(*made_for, [present | each.changes for each in found], icons)]


class FRACTAL_OT_show_variations(_Offerer):
    """Show nine pictures that are like this one"""

    bl_options = set()


class FRACTAL_OT_take_variation(_Offerer):
    """Use this variation, and show nine that are like it"""

    bl_options = {"UNDO"}

    number: IntProperty(name="Number", description="Counted from the top left, which is 1", default=1, min=1, max=COUNT)

    def steps(self, context: Context) -> Steps:
        layer = self.selected(context)
        if not icons_for(layer):
            raise InputError("No variations are on show. Press Show Nine first.")
        pattern, self.has_changed_the_file = layer.pattern, True
        values = {
            name: value for name, value in _offer[0].values[self.number - 1].items() if name not in pattern.taken_inputs
        }
        powers = {
            name: value
            for name, value in values.items()
            if isinstance(pattern.definition.inputs[name], Exponent) and pattern.options[name]
        }
        layers.set_options(layer, pattern, **powers)
        with solids.keeping_bounds(layer):
            auto_colors.set_as_ours(pattern, values)
        if pattern.definition.has_view:
            auto_colors.take_as_model(layer)
        self.show_change(layer.stack)
        yield from super().steps(context)
