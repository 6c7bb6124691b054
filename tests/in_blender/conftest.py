import bpy
import pytest
import stage

import fractal_addon


@pytest.fixture(autouse=True)
def empty_stage():
    bpy.ops.wm.read_homefile(use_empty=True)
    stage.set_up()


@pytest.fixture(params=stage.ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def saved(tmp_path):
    """Gives a recipe a file, which is how operators take one."""

    def path_of(recipe):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.json"
        fractal_addon.save(recipe, path)
        return str(path)

    return path_of
