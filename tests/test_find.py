"""Find frames the minibrots that it should, or says why it cannot."""

import decimal
from decimal import Decimal

import numpy as np
import pytest
from deep_views import SEAHORSE_24

from fractal_addon import InputError, bake, find, load
from fractal_addon.cli import main


def returns_to_zero(recipe):
    """Returns how near z² + c comes, over its distance a picture away, in plain decimals."""

    def nearest(a, b):
        x, y, least = a, b, 4
        for _ in range(min(recipe.most_steps // 100, 10_000)):
            least = min(least, abs(x) + abs(y))
            x, y = x * x - y * y + a, 2 * x * y + b
        return least

    (a, b), zoom = recipe.parameters["center"], recipe.parameters["zoom"]
    with decimal.localcontext(prec=int(zoom * 2) + 40):
        return nearest(a, b) / nearest(a + Decimal(10) ** -int(zoom + 1), b)


@pytest.mark.parametrize(
    ("center", "zoom", "nucleus"),
    [
        ((-1.74, 0.01), 1, -1.7548776662466927),
        ((-0.15, 1.03), 1.4, -0.15652016683375508 + 1.0322471089228318j),
        ((-1.94, 0), 2.5, -1.9407998065294847),
    ],
)
def test_the_well_known_minibrots(center, zoom, nucleus):
    found = find(load("mandelbrot", center=center, zoom=zoom))
    assert abs(complex(*map(float, found.parameters["center"])) - nucleus) < 1e-12
    assert find(found) == found


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"center": (-0.12, 0.75), "zoom": 0.8},
        {"center": SEAHORSE_24, "zoom": 12, "pan": (0.3, 0.2), "flip": True, "rotation": 70, "iterations": 9000},
        {"power": 3, "center": (0.4, 0.7), "zoom": 1},
        {"formula": "burning_ship", "center": (-1.76, -0.03), "zoom": 1.5},
        {"formula": "(z - 1)^2 - c*i + 1; start z = 1", "center": (0, 0)},
    ],
    ids=["whole", "on a bulb", "panned", "cubic", "folded", "typed"],
)
def test_it_frames_an_island(changes):
    start = load("mandelbrot", **changes)
    found = find(start)
    assert found.parameters["zoom"] > start.parameters["zoom"]
    inside = bake(found, (25, 25), "iterations") == 0
    assert inside[12, 12]
    assert 0.02 < inside.mean() < 0.2
    assert not inside[[0, -1]].any()


def test_the_command_dives_to_a_julia_set(tmp_path, capsys):
    assert main(["find", "seahorse_valley", "--julia", "--past", "100"]) == 0
    (path := tmp_path / "a.json").write_text(capsys.readouterr().out)
    found = load(path)
    assert 100 <= found.parameters["zoom"] < 115
    assert returns_to_zero(found) < 1e-30
    picture = bake(found, (48, 48), samples=1)
    assert picture[..., :3].std() > 0.1
    assert np.median(abs(picture - picture[::-1, ::-1])[..., :3]) < 0.01  # a half turn changes nothing


@pytest.mark.parametrize(
    ("recipe", "settings", "cause"),
    [
        (load("julia"), {}, "Only a Mandelbrot set"),
        (load("nebula"), {}, "Only a Mandelbrot set"),
        (load("mandelbrot", formula="c*sin(z)"), {}, "polynomial"),
        (load("mandelbrot", center=(5, 5), zoom=2), {}, "No minibrot"),
        (load("mandelbrot", center=(0, 0), zoom=2), {}, "No minibrot"),
        (load("mandelbrot"), {"past": 1e9}, "'past'"),
    ],
)
def test_refusals(recipe, settings, cause):
    with pytest.raises(InputError, match=cause):
        find(recipe, **settings)
