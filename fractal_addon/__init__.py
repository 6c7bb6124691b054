"""Fractal and starfield pictures. This interface needs numpy alone, not Blender."""

from .backends.source.targets import export
from .baker import bake, bake_to_file
from .baker.sequences import bake_sequence
from .errors import FractalError, InputError
from .formats.recipes import presets, save
from .loading import load
from .recipe import Recipe

__all__ = [
    "FractalError",
    "InputError",
    "Recipe",
    "bake",
    "bake_sequence",
    "bake_to_file",
    "export",
    "load",
    "presets",
    "save",
]
