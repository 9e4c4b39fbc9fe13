"""Jobs for the runner's tests. Workers import this module, so it stays light."""

import os
import time
from pathlib import Path


def square(x, folder):
    """Leave a trace of each call. A file named `hold` keeps the jobs from 3 on waiting."""
    Path(folder, f"call-{x}-{os.getpid()}-{time.monotonic_ns()}").touch()
    while x >= 3 and Path(folder, "hold").exists():
        time.sleep(0.02)
    return {"square": x * x}


def fail_at_two(x):
    return {"inverse": 1 / (2 - x)}


def compile_on_meeting(x, folder):
    """Wait for the other worker, then call a function that is in no cache yet."""
    from pmda_ros.native.jit import compiled

    Path(folder, f"ready-{x}").touch()
    while len(list(Path(folder).glob("ready-*"))) < 2:
        time.sleep(0.001)
    function = compiled(_sum_below)
    return {"sum": function(10), "compiled": sum(function.stats.cache_misses.values())}


def _sum_below(n):
    total = 0
    for i in range(n):
        total += i
    return total
