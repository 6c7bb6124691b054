import pytest
from blenders import COMMANDS, Blender
from hypothesis import settings
from sample import SAMPLE

from fractal_addon import presets

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="every preset and every case, not the fixed sample")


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
