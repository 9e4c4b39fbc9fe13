"""A cold cache is filled by a child process."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
from numba.core import event
from pmda_ros.runtime.precompile import load_all

with event.install_recorder("numba:run_pass") as passes:
    load_all(print)
print("compiler passes here:", len(passes.buffer))
"""


def test_the_nodes_own_process_never_compiles_the_planners(tmp_path):
    environment = os.environ | {"PMDA_CACHE_DIR": str(tmp_path)}
    cold, warm = (
        subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True) for _ in ("cold", "warm")
    )
    assert "compiling the pmda planner" in cold
    assert "compiling" not in warm
    assert cold.splitlines()[-1] == warm.splitlines()[-1] == "compiler passes here: 0"
