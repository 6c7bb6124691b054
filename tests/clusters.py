"""Starts a Dask cluster on loopback."""

import contextlib
import json
import subprocess
import sys
import time

from blenders import ROOT


class Cluster:
    """Holds the processes of one cluster. Its scheduler cannot import Fractal."""

    def __init__(self, folder):
        self.file, self.processes = folder / "scheduler.json", []

    def start(self, *arguments, has_fractal):
        script = "import sys; sys.modules['fractal_addon'] = None; " * (not has_fractal)
        script += "from dask.__main__ import main; main()"
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-c", script, *arguments, *local, "--scheduler-file", self.file]
        self.processes.append(subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def add_workers(self, count, has_fractal=True):
        from distributed import Client

        workers = [self.start("worker", "--no-nanny", "--nthreads", "1", has_fractal=has_fractal) for _ in range(count)]
        with Client(self.address, timeout=120) as client:
            client.wait_for_workers(count, timeout=120)
        return workers

    @property
    def address(self):
        while not (self.file.exists() and self.file.read_text().endswith("}")):
            assert self.processes[0].poll() is None
            time.sleep(0.05)
        return json.loads(self.file.read_text())["address"]


@contextlib.contextmanager
def scheduler(folder):
    made = Cluster(folder)
    try:
        made.start("scheduler", "--port", "0", has_fractal=False)
        yield made
    finally:
        for process in made.processes:
            process.kill()
            process.wait()
