import bpy
import pytest
import stage


@pytest.fixture(autouse=True)
def empty_stage():
    bpy.ops.wm.read_homefile(use_empty=True)
    stage.set_up()


@pytest.fixture(params=stage.ENGINES)
def engine(request):
    return request.param
