"""Tells whether two pictures are the same to the eye."""

import numpy as np

TOLERANCE = 3 / 255
ALL_SHARE, LIT_SHARE = 0.98, 0.85
_LIT = 24 / 255


def display(linear):
    rgb = np.clip(np.asarray(linear, float)[..., :3], 0, 1)
    return np.where(rgb <= 0.0031308, rgb * 12.92, 1.055 * rgb ** (1 / 2.4) - 0.055)


def agreement(picture, expected):
    """Returns the shares within tolerance of all pixels, and of the lit ones. Both pictures are linear.

    Lit pixels stand out from the picture's median. That leaves out a sky, even one that glows.
    """
    picture, expected = display(picture), display(expected)
    close = (abs(picture - expected) <= TOLERANCE).all(-1)
    lit = (expected.max(-1) > _LIT) | (picture.max(-1) > _LIT)
    bright = expected.max(-1) > np.median(expected.max(-1)) + _LIT
    return close.mean(), min(close[mask].mean() if mask.any() else 1 for mask in (lit, bright))


def matches(picture, expected):
    everywhere, lit = agreement(picture, expected)
    return everywhere >= ALL_SHARE and lit >= LIT_SHARE


def rms_error(picture, truth):
    return np.sqrt(np.mean((picture - truth) ** 2))


def is_blank(picture):
    """Tells whether it is one colour all over, as Blender's failures are.

    Each channel counts alone, or pink would pass.
    """
    return np.ptp(display(picture), axis=(0, 1)).max() <= 0.1


def assert_differs(picture, other):
    assert not is_blank(picture), "The picture is blank."
    assert not is_blank(other), "The other picture is blank."
    assert not matches(picture, other)


def assert_matches(picture, expected, label=""):
    assert not is_blank(expected), "The expected picture is blank."
    everywhere, lit = agreement(picture, expected)
    if label:
        print(f"measured {label}: {everywhere:.2%} of all pixels, {lit:.2%} of the lit")
    assert matches(picture, expected), f"{label} agrees on {everywhere:.2%} of all pixels, {lit:.2%} of the lit"


def linear(shown):
    rgb = np.asarray(shown, float)[..., :3]
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
