"""Tests the estimate by which the GPU bake keeps clear of the driver's watchdog."""

from fractal_addon import load
from fractal_addon.backends.source.cost import most_operations
from fractal_addon.baker.image.job import Job
from fractal_addon.graph import function_of


def cost(preset, **changes):
    job = Job(load(preset, **changes), (8, 8), samples=1)
    return most_operations(function_of(job.picture.outputs), job.inputs)


def test_a_step_costs_what_its_formula_and_colouring_do():
    def step(**changes):
        return (cost("julia", iterations=2000, **changes) - cost("julia", iterations=1000, **changes)) / 1000

    assert 5 < step() < 12
    assert step(coloring="stripes") > 2 * step()
    assert step(formula="sin(z) * exp(z) + c") > 4 * step()


def test_a_loop_inside_a_march_is_counted_at_each_step_of_the_ray():
    costs = [[cost("mandelbulb", ray_steps=steps, iterations=count) for count in (5, 10)] for steps in (100, 200)]
    (short_few, short_many), (long_few, long_many) = costs
    each_added_step = ((long_many - long_few) - (short_many - short_few)) / (100 * 5)
    assert 30 < each_added_step < 300


def test_noise_counts_though_it_has_no_loop():
    assert cost("nebula") > 3 * cost("starfield")
