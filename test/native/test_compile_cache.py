"""Compiled code is kept between processes, and dropped when its sources change."""

import subprocess
import sys

from pmda_ros.native import cache

# Numba announces every compilation; loading from its cache is none.
USE_EVERYTHING = """
from numba.core import event
with event.install_recorder("numba:run_pass") as recorder:
    from pmda_ros import Controller, load_task
    from pmda_ros.sim.lockstep import run_episode
    from pmda_ros.search.registry import PLANNER_NAMES
    for name in PLANNER_NAMES:
        with Controller(load_task("cartpole"), name, threads=2) as controller:
            run_episode(controller, 0, seconds=0.04, steps=500)
print(sorted({entry.data["qualname"] for _, entry in recorder.buffer}))
"""


def functions_compiled(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.strip()


def test_a_second_process_compiles_nothing():
    functions_compiled(USE_EVERYTHING)
    uncached = "    import numba; numba.njit(lambda: 0)()\n"  # shows that a compilation would be seen
    assert functions_compiled(USE_EVERYTHING.replace("print(", f"{uncached}print(")) == "['<lambda>']"


def test_an_edit_to_an_imported_file_changes_the_digest(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    (tmp_path / "caller.py").write_text("from pmda_ros.middle import f\n")
    (tmp_path / "middle.py").write_text("from pmda_ros.callee import f\n")

    def digest_after_writing(name, text):
        (tmp_path / name).write_text(text)
        cache.source_digest.cache_clear()
        return cache.source_digest(tmp_path / "caller.py")

    first = digest_after_writing("callee.py", "f = 1")
    assert digest_after_writing("unrelated.py", "g = 1") == first
    assert digest_after_writing("callee.py", "f = 2") != first
