"""The formula language. A formula's text is parsed and compiled to a graph, and is never run as Python."""

from .compiler import Form, compiled, sliders_of
from .conditions import Condition
from .formula import PIXEL, PREVIOUS, Formula, Z, slider_input
from .library import BUILT_IN

__all__ = [
    "BUILT_IN",
    "PIXEL",
    "PREVIOUS",
    "Condition",
    "Form",
    "Formula",
    "Z",
    "compiled",
    "slider_input",
    "sliders_of",
]
