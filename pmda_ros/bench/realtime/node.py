"""The planner node over ROS with state at 100 Hz: its latency, its use of CPU, its start-up and its memory."""

import importlib.util
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from rich.table import Table

from pmda_ros.bench.runner.row_file import Row
from pmda_ros.bench.runner.session import Session
from pmda_ros.bench.safety.soak import resident_megabytes

if TYPE_CHECKING:
    from pmda_ros.bench.rigs.probe import Probe

STATE_RATE = 100
SECONDS, QUICK_SECONDS = 4.0, 0.3
SIMULATED = (("mobile_base", "warm"), ("arm_reach", "cold"))


def _watch(probe: "Probe", planner: subprocess.Popen[bytes], launched: float, duration: float) -> Row:
    """The node measures latency and CPU time itself, and tells them in its diagnostics."""
    first = probe.wait_for_report(mode="running")
    start_up = time.monotonic() - launched
    probe.reports.clear()
    probe.wait(duration)
    last = probe.more(probe.reports, 1)[-1]
    if last["mode"] != "running":
        raise RuntimeError(f"the planner is {last['message']}")
    counts = ("cpu_seconds", "search_cpu_seconds", "commands", "late_commands")
    return {
        "start_up": start_up,
        "megabytes": resident_megabytes(planner.pid, peak=True),
        "latencies": [each for report in probe.reports for each in json.loads(report["recent_latencies_ms"])],
        **{key: float(last[key]) - float(first[key]) for key in counts},
    }


def simulated_row(task: str, cache: str, duration: float) -> Row:
    from pmda_ros.bench.rigs.probe import Probe, start_probe

    with tempfile.TemporaryDirectory(prefix="pmda-") as folder, start_probe(Probe, Path(folder)) as probe:
        probe.start("simulator", task=task, state_rate=STATE_RATE)
        if cache == "cold":
            probe.environment["PMDA_CACHE_DIR"] = str(Path(folder, "cache"))
        launched = time.monotonic()
        planner = probe.start("planner", task=task, autostart=True, use_sim_time=True, threads=1)
        return {"route": "simulator", **_watch(probe, planner, launched, duration)}


def guarded_row(duration: float) -> Row:
    from pmda_ros.bench.rigs.guard_rig import TASK, Rig
    from pmda_ros.bench.rigs.probe import start_probe

    options = {"quantity": "position", "state_rate": STATE_RATE, "publishers": 1, "threads": 1}
    with tempfile.TemporaryDirectory(prefix="pmda-") as folder, start_probe(Rig, Path(folder), **options) as rig:
        return {"task": TASK, "route": "guard", "cache": "warm", **_watch(rig, rig.planner, time.monotonic(), duration)}


def tables(session: Session) -> Iterator[Table]:
    columns = ("task", "by way of", "CPU in the search", "latency p50, ms", "max", "late commands")
    running = Table(*columns, title=f"The node, with state at {STATE_RATE} Hz and one search thread")
    if importlib.util.find_spec("rclpy") is None:
        running.caption = "Not measured: it needs ROS 2, or the 'ros' extra."
        yield running
        return
    from pmda_ros.runtime.precompile import load_all

    load_all(lambda _: None)  # so that the cache is warm
    running.caption = "Latency is from the stamp of a plan's state to that plan's first command, the search included."
    starting = Table("task", "by way of", "cache", "seconds", "peak MB", title="From launching the node to running")
    duration = QUICK_SECONDS if session.quick else SECONDS
    rows = session.timed_rows(guarded_row, [{"duration": duration}], "node and guard")
    if not session.quick:
        jobs = [{"task": task, "cache": cache, "duration": duration} for task, cache in SIMULATED]
        rows += session.timed_rows(simulated_row, jobs, "node and simulator")
    for row in rows:
        case, share = (row["task"], row["route"]), row["search_cpu_seconds"] / row["cpu_seconds"]
        latencies = (f"{latency:.1f}" for latency in np.percentile(row["latencies"], (50, 100)))
        running.add_row(*case, f"{share:.1%}", *latencies, f"{row['late_commands']:.0f} of {row['commands']:.0f}")
        starting.add_row(*case, row["cache"], f"{row['start_up']:.1f}", f"{row['megabytes']:.0f}")
    yield from (running, starting)
