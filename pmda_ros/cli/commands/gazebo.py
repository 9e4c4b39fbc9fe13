"""pmda sim --gazebo: the planner against Gazebo, in real time over ROS 2."""

from pmda_ros.cli.commands.sim import LONGEST_START, node_parameters, run_nodes
from pmda_ros.cli.options import RunOptions
from pmda_ros.errors import InputError
from pmda_ros.ros.common.settings import GazeboSettings, read_parameters
from pmda_ros.ros.planner.setup import PlannerSetup
from pmda_ros.sim.episode import Episode
from pmda_ros.sim.gazebo.server import require_gazebo
from pmda_ros.sim.gazebo.support import check_support
from pmda_ros.tasks.task import Task

SLOWEST = 10  # real seconds that Gazebo may take for a simulated one


def simulate_in_gazebo(task: Task, options: RunOptions) -> Episode:
    check_support(task)
    require_gazebo()
    if options.node.get("command_interface", "per_joint") != "per_joint":
        raise InputError("--set node.command_interface: Gazebo's joint controllers take only per_joint")
    planner, simulator = node_parameters(task, options)
    planner["command_interface"] = "per_joint"
    simulator.pop("command_interface", None)
    # Bad input is refused here, once, and not by each node.
    PlannerSetup.from_parameters(planner)
    settings, _ = read_parameters(GazeboSettings, simulator)
    nodes = {"gazebo_simulator": simulator, "planner": planner}
    with run_nodes(nodes, LONGEST_START + SLOWEST * settings.seconds) as result_file:
        return Episode.load(result_file)
