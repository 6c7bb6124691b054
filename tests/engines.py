"""Holds what the tests of whole materials share with the part of them that runs in Blender."""

SHAPES = ("ball", "vase", "suzanne")
PROP_SPACING, PROP_SIDE = 3, 128  # in metres, and in pixels
TIMES = (0, 1.5, 4)
CHANNELS = {None: ("base_color", "finish", "normal"), "julia": ("emission",)}  # by look; julia only glows
# A rasteriser may round a corner to a sixteenth of a pixel. Blender also renders from that far off, which shows the
# pixels that no two renderers agree on: dust finer than a pixel, and the dithered seams of a Box mapping.
NUDGES = (0j, 1 / 16, 1j / 16, (-1 - 1j) / 23)
