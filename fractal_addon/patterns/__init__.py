"""The pictures, as maths alone."""

from .base import Field, Pattern, Sample
from .classic_fractals import JuliaClassic, MandelbrotClassic
from .classic_starfield import StarfieldClassic
from .fractals import Julia, Mandelbrot
from .nebula import Nebula
from .newton import Newton
from .starfield import Starfield

_ALL: tuple[type[Pattern], ...] = (
    Julia,
    Mandelbrot,
    Newton,
    Starfield,
    Nebula,
    JuliaClassic,
    MandelbrotClassic,
    StarfieldClassic,
)
PATTERNS = {pattern.name: pattern for pattern in _ALL}

__all__ = ["PATTERNS", "Field", "Pattern", "Sample"]
