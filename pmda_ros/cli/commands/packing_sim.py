"""pmda sim for a packing task: the planner and the simulator as two processes, over ROS 2."""

from pmda_ros.cli.commands.sim import LONGEST_START, as_parameters, run_nodes
from pmda_ros.cli.options import RunOptions
from pmda_ros.errors import InputError
from pmda_ros.packing.record import PackingRun
from pmda_ros.packing.task import PackingTask
from pmda_ros.ros import executables
from pmda_ros.ros.packing.settings import (
    PackingPlannerSettings,
    PackingSimulatorSettings,
    check_planner,
    read_packing_parameters,
)

LONGEST_TRIP = 600.0  # simulated seconds


def simulate_packing(task: PackingTask, options: RunOptions) -> PackingRun:
    executables.require_ros()
    if "result_file" in options.sim:
        raise InputError("--set: `pmda sim` sets sim.result_file itself; use --json")
    shared = {**options.overrides, "task": str(task.path)}
    chosen = {name: getattr(options, name) for name in ("planner", "threads", "deadline", "simulations", "seed")}
    planner = as_parameters(shared | {name: value for name, value in chosen.items() if value} | options.node)
    simulator = as_parameters(shared | {"speed": options.speed, "view": options.view} | options.sim)
    # Bad input is refused here, once, and not by each node.
    settings, planned_task = read_packing_parameters(PackingPlannerSettings, planner)
    check_planner(settings, planned_task)
    speed = read_packing_parameters(PackingSimulatorSettings, simulator)[0].speed
    per_box = LONGEST_TRIP / min(speed or 1, 1) + 2 * (settings.deadline or task.spec.deadline)
    nodes = {"packing_simulator": simulator, "packing_planner": planner}
    with run_nodes(nodes, LONGEST_START + per_box * len(task.boxes)) as result_file:
        return PackingRun.load(result_file)
