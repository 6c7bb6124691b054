"""The Python interface for fractal and starfield pictures. It needs only numpy, not Blender."""

from .baker import bake, bake_to_file
from .baker.film.sequences import bake_sequence
from .baker.solid.prints import mesh, mesh_to_file
from .errors import FractalError, InputError
from .exporting.targets import export
from .formats.recipes import presets, save
from .loader import find, fit_colors, load, react
from .recipes.recipe import Recipe
from .search.swatches import recolor

__all__ = [
    "FractalError",
    "InputError",
    "Recipe",
    "bake",
    "bake_sequence",
    "bake_to_file",
    "export",
    "find",
    "fit_colors",
    "load",
    "mesh",
    "mesh_to_file",
    "presets",
    "react",
    "recolor",
    "save",
]
