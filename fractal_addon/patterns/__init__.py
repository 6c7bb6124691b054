"""Patterns are the pictures that Fractal draws, each written as pure mathematics over the expression graph."""

from .base import Field, Pattern, Sample
from .classic.fractals import JuliaClassic, MandelbrotClassic
from .classic.starfield import StarfieldClassic
from .escape.newton import Newton
from .escape.pattern import Julia, Mandelbrot
from .sky.cluster import Cluster
from .sky.far_galaxies import FarGalaxies
from .sky.galaxy import Galaxy
from .sky.lit_nebula import LitNebula
from .sky.nebula import Nebula
from .sky.night.pattern import NightSky
from .sky.planet import Planet
from .sky.starfield import Starfield
from .sky.sun import Sun
from .sky.warp import WarpJump
from .solid.fractals import SOLID_FRACTALS
from .solid.textures import Filigree, Marble, Stone

_ALL: tuple[type[Pattern], ...] = (
    Julia,
    Mandelbrot,
    Newton,
    Starfield,
    Nebula,
    LitNebula,
    Galaxy,
    FarGalaxies,
    Cluster,
    Sun,
    Planet,
    NightSky,
    WarpJump,
    *SOLID_FRACTALS,
    Stone,
    Marble,
    Filigree,
    JuliaClassic,
    MandelbrotClassic,
    StarfieldClassic,
)
PATTERNS = {pattern.name: pattern for pattern in _ALL}

__all__ = ["PATTERNS", "Field", "Pattern", "Sample"]
