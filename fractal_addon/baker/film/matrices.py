"""Getting BT.709 video, which players expect, from an encoder that knows only BT.601."""

import numpy as np

from ...backends.arrays import Array

_MOST_CLIPPED = 1  # in levels of 255


def _to_ycbcr(red: float, blue: float) -> Array:
    """The matrix of a standard whose luma has these shares of red and blue."""
    luma = np.array([red, 1 - red - blue, blue])
    return np.array([luma, (np.eye(3)[2] - luma) / (2 - 2 * blue), (np.eye(3)[0] - luma) / (2 - 2 * red)])


_AS_709 = (np.linalg.inv(_to_ycbcr(0.299, 0.114)) @ _to_ycbcr(0.2126, 0.0722)).astype(np.float32)


def compensated(levels: Array) -> Array | None:
    """The RGB bytes that BT.601 codes just as BT.709 codes `levels`. None if a vivid colour has no such bytes."""
    wanted = levels @ _AS_709.T
    if wanted.min() < -_MOST_CLIPPED or wanted.max() > 255 + _MOST_CLIPPED:
        return None
    return np.rint(wanted.clip(0, 255)).astype(np.uint8)
