"""A colour correction that gets BT.709 video, which players expect, from an encoder that knows only BT.601."""

import numpy as np

from ...backends.arrays import Array

_MOST_CLIPPED = 1  # the most clipping that is accepted, in 8-bit levels


def _to_ycbcr(red: float, blue: float) -> Array:
    """Returns the RGB to YCbCr matrix of a standard whose luma has these weights for red and blue."""
    luma = np.array([red, 1 - red - blue, blue])
    return np.array([luma, (np.eye(3)[2] - luma) / (2 - 2 * blue), (np.eye(3)[0] - luma) / (2 - 2 * red)])


_AS_709 = (np.linalg.inv(_to_ycbcr(0.299, 0.114)) @ _to_ycbcr(0.2126, 0.0722)).astype(np.float32)


def compensated(levels: Array) -> Array | None:
    """Returns the RGB bytes whose BT.601 encoding equals the BT.709 encoding of `levels`.

    Returns None if a colour is so saturated that no such bytes exist.
    """
    wanted = levels @ _AS_709.T
    if wanted.min() < -_MOST_CLIPPED or wanted.max() > 255 + _MOST_CLIPPED:
        return None
    return np.rint(wanted.clip(0, 255)).astype(np.uint8)
