import inspect
import re

import bpy
import pytest
import stage

import fractal_addon


def pytest_configure(config):
    config.addinivalue_line("markers", "blender_4: runs there by default, even if the rest of its file does not")


def pytest_itemcollected(item):
    """A test that asks which Blender it is in needs no marker, so that none is forgotten."""
    if re.search(r"HAS_ZONES|app\.version", inspect.getsource(item.function)):
        item.add_marker("blender_4")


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


@pytest.fixture
def camera():
    """Removes the card, and has the camera look at the sky from the origin."""
    bpy.data.objects.remove(bpy.context.object)
    camera = bpy.context.scene.camera
    camera.data.type, camera.location, camera.rotation_euler = "PERSP", (0, 0, 0), (1.9, 0, 0.7)
    return camera
