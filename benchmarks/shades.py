"""Times Fractalshades on the 1e50 view, in its own Python: shades.py RE IM"""

import sys
import tempfile
import time

import fractalshades
import fractalshades.models
import numpy as np


def seconds(side: int, tolerance: float) -> tuple[float, float]:
    """And the median count, which shows that it drew the same view."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        fractal = fractalshades.models.Perturbation_mandelbrot(folder)
        fractal.zoom(precision=70, x=sys.argv[1], y=sys.argv[2], dx="4e-50", nx=side, xy_ratio=1.0, theta_deg=0.0)
        limits = {"max_iter": 263_010, "M_divergence": 100.0, "epsilon_stationnary": 1e-3, "BLA_eps": tolerance}
        fractal.calc_std_div(calc_name="counts", subset=None, interior_detect=False, calc_dzndc=False, **limits)
        fractal.calc_raw("counts")
        spent = time.perf_counter() - began
        return spent, np.median(fractal.get_data_memmap("counts", "stop_iter", mode="r"))


fractalshades.settings.no_newton = True  # as we do, it takes the centre as its reference
for tolerance in (1e-6, 1e-15):  # its default, and ours
    seconds(16, tolerance)  # compiles
    print("timed", tolerance, *seconds(512, tolerance))
