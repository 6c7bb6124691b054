"""Fractal and starfield pictures. This interface needs numpy alone, not Blender."""

from .baker import bake, bake_to_file
from .errors import FractalError, InputError
from .formats.recipes import load, presets, save
from .recipe import Recipe

__all__ = ["FractalError", "InputError", "Recipe", "bake", "bake_to_file", "load", "presets", "save"]
