"""Makes an image with no symmetry, a hole and a soft edge, for the image trap."""

import numpy as np

from fractal_addon.color import small_images


def logo(width=48, height=32):
    x, y = np.meshgrid(np.linspace(0, 1, width), np.linspace(0, 1, height))
    alpha = (np.hypot(x - 0.3, y - 0.35) * 8 - 1).clip(0, 1)
    return np.rint(np.dstack([x, 1 - y, (x > 0.6) * (y > 0.5), alpha]) * 255).astype(np.uint8)


LOGO = small_images.as_text(logo())
