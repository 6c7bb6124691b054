"""The benchmarks are too slow to run here, so these tests check that they can still start."""

import subprocess
import sys

from blenders import COMMANDS, ROOT

# Only tools/benchmark installs these three packages, so mocks stand in for them.
IMPORT = """
import sys, unittest.mock
sys.modules.update({name: unittest.mock.MagicMock() for name in ("numba", "librosa", "mido")})
import run, fractint
"""


def test_every_section_imports():
    done = subprocess.run([sys.executable, "-c", IMPORT], cwd=ROOT / "benchmarks", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_benchmark_of_operators_knows_every_operator(installed):
    """The script checks its cases against the add-on before it times any, and no operator has the name given here."""
    done = installed(next(iter(COMMANDS))).script(ROOT / "benchmarks/operators.py", "none")
    assert "{}" in done.stdout.splitlines()
