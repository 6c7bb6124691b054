"""Lists the presets that the slow back ends check by default. With the tests of skies, they cover every pattern."""

SAMPLE = [
    "julia",
    "celtic_knot",
    "phoenix",
    "neon_dendrite",
    "burning_ship",
    "tricorn",
    "newton",
    "crown",
    "starfield",
    "nebula",
    "galaxy",
    "julia_classic",
    "mandelbrot_classic",
    "starfield_classic",
]
BAKED_IN_BLENDER_4 = ["koi", "glass_beads"]  # their beads take a second loop, which it has no room to unroll


OSL_TIME = 1.25  # in seconds
