"""Times Fractalshades, in its own Python: shades.py RE IM WIDTH ITERATIONS"""

import itertools
import sys
import tempfile
import time

import fractalshades
import fractalshades.models
import numpy as np

X, Y, WIDTH, ITERATIONS = sys.argv[1:]


def seconds(side: int, **options: bool) -> tuple[float, float]:
    """Returns the time, and the median count of the points that escape, which shows that it drew the same view."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        fractal = fractalshades.models.Perturbation_mandelbrot(folder)
        fractal.zoom(precision=len(X), x=X, y=Y, dx=WIDTH, nx=side, xy_ratio=1.0, theta_deg=0.0)
        limits = {"max_iter": int(ITERATIONS), "M_divergence": 100.0, "epsilon_stationnary": 1e-3}
        fractal.calc_std_div(calc_name="counts", subset=None, calc_dzndc=False, **limits, **options)
        fractal.calc_raw("counts")
        spent = time.perf_counter() - began
        counts, reasons = (fractal.get_data_memmap("counts", name, mode="r") for name in ("stop_iter", "stop_reason"))
        return spent, np.median(counts[reasons == 1])


# Its defaults come first. Only the derivative is off throughout, as our picture needs none.
for no_newton, interior_detect in itertools.product((False, True), repeat=2):
    fractalshades.settings.no_newton = no_newton
    seconds(16, interior_detect=interior_detect)  # compiles
    print("timed", *seconds(512, interior_detect=interior_detect))
