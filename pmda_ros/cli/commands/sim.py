"""pmda sim: the planner and the simulator as two processes, in real time over ROS 2."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pmda_ros.cli.interrupts import unwinding
from pmda_ros.cli.options import RunOptions
from pmda_ros.commands.interfaces import choose_interface
from pmda_ros.errors import InputError
from pmda_ros.ros import executables
from pmda_ros.ros.common.settings import SimulatorSettings, read_parameters
from pmda_ros.ros.domain import private_domain
from pmda_ros.ros.planner.setup import PlannerSetup
from pmda_ros.ros.processes import as_parameters, start_node
from pmda_ros.sim.episode import Episode
from pmda_ros.sim.plant import Plant
from pmda_ros.tasks.task import Task

LONGEST_START = 600.0  # seconds, compiling on a slow computer included
POLL_PERIOD = 0.03


def simulate(task: Task, options: RunOptions) -> Episode:
    planner, simulator = node_parameters(task, options)
    # Bad input is refused here, once, and not by each node.
    PlannerSetup.from_parameters(planner)
    settings, _ = read_parameters(SimulatorSettings, simulator)
    choose_interface(settings.command_interface, task.robot)
    Plant(task, settings.model_copy(update={"seconds": 0}))
    with run_nodes({"simulator": simulator, "planner": planner}, LONGEST_START + 2 * settings.seconds) as result_file:
        return Episode.load(result_file)


def node_parameters(task: Task, options: RunOptions) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the planner's and the simulator's."""
    executables.require_ros()
    if options.sim.keys() & {"seconds", "result_file"}:
        raise InputError("--set: `pmda sim` sets sim.seconds and sim.result_file itself; use --seconds and --json")
    shared = {**options.overrides, "task": str(task.path), "seed": options.seed}
    if "command_interface" in options.node:
        shared["command_interface"] = options.node["command_interface"]
    chosen = {name: getattr(options, name) for name in ("planner", "threads", "deadline", "steps")}
    planner = {"autostart": True, "use_sim_time": True} | {name: value for name, value in chosen.items() if value}
    simulator = {"seconds": options.seconds or task.spec.seconds, "view": options.view}
    simulator |= {"record_paths": options.video is not None}
    return as_parameters(shared | planner | options.node), as_parameters(shared | simulator | options.sim)


@contextmanager
def run_nodes(nodes: Mapping[str, dict[str, Any]], timeout: float) -> Iterator[Path]:
    """Run a simulator and then a planner, given as parameters by executable, and yield the simulator's result file."""
    (simulator, simulator_parameters), (planner, planner_parameters) = nodes.items()
    with unwinding(), tempfile.TemporaryDirectory(prefix="pmda-sim-") as name, private_domain() as environment:
        folder, result_file = Path(name), Path(name, "result.npz")
        with (
            start_node(simulator, simulator_parameters | {"result_file": str(result_file)}, folder, environment) as one,
            start_node(planner, planner_parameters, folder, environment) as other,
        ):
            _wait_for(result_file, {"simulator": one, "planner": other}, timeout)
        yield result_file


def _wait_for(result_file: Path, nodes: Mapping[str, subprocess.Popen[bytes]], timeout: float) -> None:
    give_up = time.monotonic() + timeout
    while True:
        ended = {name: status for name, node in nodes.items() if (status := node.poll()) is not None}
        if result_file.exists():  # the simulator finishes writing before it heeds a signal
            return
        for name, status in ended.items():
            # With status 2, the node has named the cause itself.
            sys.exit(2 if status == 2 else f"pmda: the {name} ended early, with status {status}")
        if time.monotonic() > give_up:
            sys.exit(f"pmda: no result after {timeout:.0f} s; can the two nodes reach each other on loopback?")
        time.sleep(POLL_PERIOD)
