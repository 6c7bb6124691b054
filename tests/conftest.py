import os

import pytest
from blenders import COMMANDS, QUICK_MESA, Blender
from hypothesis import settings
from sample import SAMPLE

from fractal_addon import presets

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

# Parts of the names of the longest tests. They start first, in this order, so that no core waits at the end.
# All that need no Blender and take ten seconds or more belong here, as --quick leaves these out.
LONGEST = (
    "test_wheel",
    "test_limits]",
    "test_space]",
    "test_journey",
    "test_parity]",
    "test_a_sample_builds",
    "test_the_numpy_tests_pass",
    "test_surfaces]",
    "test_directing]",
    "test_texture_sets]",
    "test_delivery_passes_the_gltf_validator",
    "test_a_16k_picture_streams_in_under_a_gigabyte",
    "test_props_match_blender",
    "test_a_slicer_takes_it",
    "test_godot[",
    "test_counts_equal_direct_iteration",
    "test_a_public_location_past_float64",
    "test_1k_and_4k_hold_the_same_light",
    "test_a_cube_holds_the_same_light_as_a_panorama",
    "test_pip_install_bakes_outside_the_checkout",
    "test_randomize_and_variations_find_good_ones",
)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the short tests that need nothing but Python")
    parser.addoption("--full", action="store_true", help="every preset and every case, not the fixed sample")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs_tools: runs a program that tools/test installs")


def pytest_collection_modifyitems(config, items):
    def rank(item):
        return next((at for at, part in enumerate(LONGEST) if part in item.name), len(LONGEST))

    def needs_blender(item):
        return "installed" in item.fixturenames

    def is_quick(item):
        return rank(item) == len(LONGEST) and not (needs_blender(item) or item.get_closest_marker("needs_tools"))

    items.sort(key=lambda item: (rank(item), not needs_blender(item)))
    if config.getoption("--quick"):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = filter(is_quick, items)


def pytest_runtest_setup(item):
    """tools/test installs the other programs that tests run, and then none may be missing."""
    if item.get_closest_marker("needs_tools") and not (os.environ.get("FRACTAL_TOOLS") or os.environ.get("CI")):
        pytest.skip("run tools/test to set it up")


@pytest.fixture(autouse=True)
def quick_mesa(request, monkeypatch):
    if request.node.get_closest_marker("needs_tools"):
        for name, value in QUICK_MESA.items():
            monkeypatch.setenv(name, value)


@pytest.fixture
def full(request):
    """Returns the variable that tells the tests inside Blender of --full."""
    return {"FRACTAL_FULL": int(request.config.getoption("--full"))}


@pytest.fixture
def chosen_presets(request):
    return list(presets()) if request.config.getoption("--full") else SAMPLE


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    made = {}

    def get(name):
        if name not in made:
            made[name] = Blender(name, tmp_path_factory.mktemp(name))
        return made[name]

    return get


@pytest.fixture(params=COMMANDS)
def blender(request, installed):
    return installed(request.param)
