"""The numpy back end, in float64."""

from .kernels import Array
from .program import Program
from .stopping import Stop, StoppedError

__all__ = ["Array", "Program", "Stop", "StoppedError"]
