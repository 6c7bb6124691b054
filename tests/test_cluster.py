"""These tests bake on a Dask cluster that each test starts on loopback."""

import subprocess
import time

import clusters
import numpy as np
import pytest
from baking import COMMAND, MOVING
from blenders import ROOT
from deep_views import zoom

from fractal_addon import bake, bake_sequence, bake_to_file, load
from fractal_addon.baker import cluster
from fractal_addon.baker.film import shots
from fractal_addon.cli import main


@pytest.fixture
def farm(tmp_path_factory):
    with clusters.scheduler(tmp_path_factory.mktemp("dask")) as made:
        yield made


def test_a_cluster_that_loses_a_worker_writes_the_same_files(farm, tmp_path):
    doomed, _ = farm.add_workers(2)

    def kill_one_midway(share):
        if share > 0.3:
            doomed.kill()

    bake_sequence(MOVING, tmp_path / "far_#.png", (1, 3), size=(1100, 600), dask=farm.address, progress=kill_one_midway)
    assert main(["bake", "nebula", "-o", f"{tmp_path}/far_sky.exr", "--size", "300x280", "--dask", farm.address]) == 0
    assert doomed.poll() is not None
    bake_sequence(MOVING, tmp_path / "near_#.png", (1, 3), size=(1100, 600))
    bake_to_file(load("nebula"), tmp_path / "near_sky.exr", size=(300, 280))
    far, near = ([path.read_bytes() for path in sorted(tmp_path.glob(f"{where}_*"))] for where in ("far", "near"))
    assert len(far) == 4
    assert far == near


def test_no_workers_and_then_one_without_fractal(farm, tmp_path, monkeypatch, capfd):
    command = ["bake", "julia", "-o", str(tmp_path / "a.png"), "--dask", farm.address]
    monkeypatch.setattr(cluster, "_WORKER_SECONDS", 0.1)
    assert main(command) == 1
    note, error = capfd.readouterr().err.splitlines()
    assert "has no workers. Waiting" in note
    assert f"Start one with 'dask worker {farm.address}'" in error
    farm.add_workers(1, has_fractal=False)
    assert main(command) == 1
    (error,) = capfd.readouterr().err.splitlines()
    assert "worker needs Fractal installed" in error
    assert not list(tmp_path.iterdir())


def test_the_last_worker_is_lost(farm, tmp_path, monkeypatch):
    (worker,) = farm.add_workers(1)
    monkeypatch.setattr(cluster, "_WORKER_SECONDS", 0.1)
    with pytest.warns(cluster.NoWorkersWarning), pytest.raises(cluster.FractalError, match="has no workers"):
        bake_to_file(load("nebula"), tmp_path / "a.png", dask=farm.address, progress=lambda _: worker.kill())


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_a_lost_scheduler_is_one_line(how, farm, tmp_path):
    farm.add_workers(1)
    options = ["--frames", "1:1000", "--size", "600", "--dask", farm.address]
    with subprocess.Popen([*COMMAND, "bake", "julia", "-o", tmp_path / "#.png", *options], cwd=ROOT, stderr=-1) as run:
        try:
            while run.poll() is None and not (tmp_path / "1.png").exists():
                time.sleep(0.01)
            message = f"fractal: Lost the Dask scheduler at '{farm.address}'.\n"
            getattr(farm.processes[0], how)()
            assert (run.communicate(timeout=120)[1].decode(), run.returncode) == (message, 1)
        finally:
            run.kill()
    assert not list(tmp_path.glob(".*"))


def test_a_zoom_from_its_map_is_the_same_on_a_cluster(farm, tmp_path, monkeypatch):
    monkeypatch.setattr(shots, "_SAMPLES_PER_PIXEL", 1e6)
    farm.add_workers(1)
    for name, dask in (("far", farm.address), ("near", None)):
        bake_sequence(
            zoom(14, center=(0, 1), iterations=300), tmp_path / f"{name}#.npy", (0, 2), 2, size=(32, 20), dask=dask
        )
    far, near = (np.load(tmp_path / f"{name}2.npy") for name in ("far", "near"))
    assert np.array_equal(far, near)
    assert not np.array_equal(far, bake(zoom(14, center=(0, 1), iterations=300), (32, 20), time=1))
