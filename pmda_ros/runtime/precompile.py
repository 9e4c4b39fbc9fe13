"""Filling a cold cache from a child process, since a process never gets back the memory that compiling took.

Run as a module, this is that child. It ends when its standard input closes, as it does if its parent dies.
"""

import contextlib
import logging
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from pmda_ros.mpc.controller import Controller
from pmda_ros.mpc.rollout.step import simulate_segment
from pmda_ros.native.cache import CodeCache, cache_root, source_digest
from pmda_ros.safety.validation.forward_simulation import ForwardSimulation
from pmda_ros.search.engine.loop import run_search
from pmda_ros.search.registry import PLANNER_NAMES
from pmda_ros.tasks.costs.evaluator import CostEvaluator
from pmda_ros.tasks.task import load_task


def compile_all(progress: Callable[[str], None]) -> None:
    """Compile every planner, or load it from the cache, so that a swap costs no time."""
    for piece, callback in (("physics and costs", simulate_segment), ("the search loop", run_search)):
        progress(piece)
        _ = callback.address
    # A clearance may become a term's target while running.
    task = load_task("cartpole", {"timestep": 0.02, "costs.gap": {"clearance": ["cart", "pole"]}})
    for name in PLANNER_NAMES:
        progress(f"the {name} planner")
        Controller(task, name, threads=1).close()
    CostEvaluator(task)
    ForwardSimulation(task)


def load_all(progress: Callable[[str], None]) -> None:
    """Make every planner ready in this process. Whatever the child could not cache is compiled here."""
    flag_file = (
        cache_root() / f"{source_digest(Path(__file__))}.complete"
    )  # the digest covers all that this file imports
    if _worth_filling(flag_file) and _compile_in_child(progress):
        with contextlib.suppress(OSError):
            flag_file.touch()
    compile_all(lambda piece: progress(f"loading {piece}"))


def _worth_filling(flag_file: Path) -> bool:
    try:
        flag_file.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=flag_file.parent).close()
    except OSError:
        return False
    return not flag_file.exists()


def _compile_in_child(progress: Callable[[str], None]) -> bool:
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}  # the very sources that this process has
    # In a session of its own, the child does not get the terminal's Ctrl-C.
    with subprocess.Popen(
        command, env=environment, stdin=pipe, stdout=pipe, text=True, start_new_session=True
    ) as child:
        try:
            for piece in child.stdout or ():
                progress(f"compiling {piece.strip()} (only the first time)")
            return child.wait() == 0
        finally:
            child.kill()


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _tell_parent(piece: str) -> None:
    if CodeCache.write_failed:
        sys.exit(1)
    print(piece, flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # the parent meets the same trouble, and reports it
    threading.Thread(target=_end_with_parent, daemon=True).start()
    compile_all(_tell_parent)
    sys.exit(CodeCache.write_failed)
