"""Giving a layer another formula."""

import contextlib

from ...baker.image.job import Job
from ...errors import InputError
from . import layers, reading
from .look import Look


def set_formula(look: Look, formula: str) -> None:
    """It raises before it changes anything, if the formula could not draw the present view."""
    shape = None
    with contextlib.suppress(InputError):  # the user's nodes feed it, so its view is unknown
        shape = reading.shape(look)
    if shape:
        Job(shape.replace(formula=formula))
    layers.set_options(look, look.pattern, formula=formula)
