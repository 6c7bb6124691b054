"""A stack that colours a live solid, which is a 3D fractal that Geometry Nodes mesh."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar

from ...errors import InputError
from ...patterns.solid.ray_marcher import Viewer
from ...patterns.solid.shape import Shape
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ..model.stack import Layer, Stack
from ..nodes.group_node import GroupNode
from .surface import SurfaceHost


class SolidHost(SurfaceHost):
    """The material of an object whose Geometry Nodes make one layer's shape. The mapping is fixed to that shape."""

    name, is_an_object = "solid", True
    refusals: ClassVar[Mapping[str, str]] = {**SurfaceHost.refusals, "mapping": "A solid's colors lie on its own shape"}

    @classmethod
    def build_for_shape(cls, recipe: Recipe, shaped: LayerRecipe) -> Stack:
        """Builds the material. It omits the keyframes of `shaped`'s shape, which belong on the modifier's node."""
        shared = shaped.definition.part(Shape).inputs
        still = dataclasses.replace(
            shaped, animation={n: keys for n, keys in shaped.animation.items() if n not in shared}
        )
        layers = tuple(_without_camera(still if each is shaped else each) for each in recipe.layers)
        recipe = dataclasses.replace(recipe, layers=layers, finish={"style": "relief", **recipe.finish})
        return cls.build(recipe, {"coordinates": "solid", "sticks": False})

    def accept(self, layer: Layer, recipe: Recipe) -> tuple[LayerRecipe, ...]:
        if layer.pattern.shape_node and not recipe.layers[0].definition.has_shape:
            raise InputError(f"'{recipe.title}' has no shape, so it cannot take this solid's place. Use Add Layer.")
        return tuple(map(_without_camera, recipe.named_layers))

    def accepts_coordinates(self, coordinates: str) -> bool:
        return False

    def offers(self, layer: Layer, group: GroupNode, name: str) -> bool:
        return group.kind_name != "mapping" and super().offers(layer, group, name)

    def parts(self) -> list[tuple[str, GroupNode | None]]:
        return [("finish", self.stack.finish)]

    def saved_parts(self, values: dict[str, Any], layers: Recipe) -> dict[str, Any]:
        """Always names the style, since Add Solid's own default is not a material's."""
        return super().saved_parts(values, layers) | {"finish.style": self.stack.style}


def _without_camera(layer: LayerRecipe) -> LayerRecipe:
    """Returns the layer without a camera that was saved in its recipe. A live solid is seen from the scene's own."""
    if layer.parameters.get("eye") != "camera":
        return layer
    names = ["eye", *(name for name, each in Viewer.declared().items() if ("eye", "camera") in each.only_with)]
    return layer.replace(**{name: layer.definition.default_values[name] for name in names})
