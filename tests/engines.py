"""What the tests of whole materials share with the part of them that runs in Blender."""

SHAPES = ("ball", "vase", "suzanne")
PROP_SPACING, PROP_SIDE = 3, 128  # in metres, and in pixels
TIMES = (0, 1.5, 4)
CHANNELS = {None: ("base_color", "finish", "normal"), "julia": ("emission",)}  # by look; julia only glows
