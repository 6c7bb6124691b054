"""The numpy back end. It computes in float64, unless it is asked for float32."""

from .kernels import Array
from .program import Program
from .stop_signal import Stop, StoppedError

__all__ = ["Array", "Program", "Stop", "StoppedError"]
