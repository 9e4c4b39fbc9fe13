"""The subcommands of `pmda`, and their arguments."""

import argparse

from pmda_ros.cli.options import add_run_arguments, add_task_arguments, add_tune_arguments
from pmda_ros.cli.session_options import add_session_arguments

NODES = {
    "node": "the planner node alone; takes --ros-args",
    "guard": "the guard between the planner and a real robot's controller; takes --ros-args",
    "rviz": "RViz with a running planner's markers; takes TASK, then --ros-args",
}


def command_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pmda",
        description="Tree-search model-predictive control on MuJoCo models.",
        epilog="Exit status: 0 success, 1 the task was not achieved, 2 bad input.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, module: str, purpose: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=purpose, description=purpose)
        command.set_defaults(module=module)
        return command

    add_run_arguments(add("run", "run", "closed loop in lock-step, or one packing plan, without ROS"))
    sim = add("sim", "run", "closed loop in real time, planner and simulator talking over ROS 2")
    add_run_arguments(sim)
    sim.add_argument("--gazebo", action="store_true", help="simulate in Gazebo, while the planner still uses MuJoCo")
    new = add("new", "new", "write a working task file for a model")
    new.add_argument("model", metavar="MODEL", help="an MJCF, URDF or xacro file, or its package:// address")
    new.add_argument("-o", "--output", metavar="FILE", help="the task file (default: the model's name with .yaml)")
    new.add_argument("--force", action="store_true", help="replace the task file if it exists")
    new.add_argument("--xacro-arg", action="append", default=[], metavar="NAME=VALUE", help="an argument of a xacro")
    add_task_arguments(add("check", "check", "validate and compile a task, and see how much search fits its period"))
    for name, purpose in NODES.items():
        add(name, name, purpose)
    add("reference", "reference", "print every task-file key and node parameter, as Markdown")
    tune = add("tune", "tune", "search a planner's settings for a task, and write them to a file")
    add_tune_arguments(tune)
    add_session_arguments(tune, "--results")
    bench = add("bench", "bench", "run an experiment")
    bench.add_argument("name", nargs="?", metavar="NAME")
    bench.add_argument("--list", action="store_true", help="list the experiments")
    bench.add_argument("--quick", action="store_true", help="a small size, to try it out")
    add_session_arguments(bench, "--output")
    return parser
