"""The presets that the slow back ends check by default: every pattern, formula and colouring. --full checks all."""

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
