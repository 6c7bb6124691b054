"""Growth: keyframes that take a layer's Grow input from 0 to 1."""

from ...errors import InputError
from ..model.managed import GROW
from ..model.stack import Layer
from .animator import Animator, Span


class Grower(Animator):
    """Makes a layer grow from nothing at the scene's first frame."""

    def __init__(self, layer: Layer, span: Span) -> None:
        super().__init__(layer, span, GROW)

    def apply(self, seconds: float) -> None:
        """Replaces any earlier growth of ours. Raises, with no change, if the user has animated Grow."""
        if not self._group.definition.uses("grow"):
            raise InputError("Only a Julia, Mandelbrot or Newton layer can grow.")
        self._group.upgrade()
        self._check_free(["grow"])
        self._managed.revert()
        self._write_keyframes("grow", {self._span.first: 0, self._span.first + seconds * self._span.rate: 1})
