"""The numpy back end, in float64."""

from .program import Program
from .stopping import Stop, StoppedError

__all__ = ["Program", "Stop", "StoppedError"]
