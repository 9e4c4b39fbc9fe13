"""The `pmda` command: its arguments and exit status."""

import argparse
import importlib
import sys

from pmda_ros.cli.options import add_run_arguments, add_task_arguments, add_tune_arguments
from pmda_ros.cli.session_options import add_session_arguments
from pmda_ros.errors import InputError, PlanningError

NODES = {
    "node": "the planner node alone; takes --ros-args",
    "guard": "the guard between the planner and a real robot's controller; takes --ros-args",
    "rviz": "RViz with a running planner's markers; takes TASK, then --ros-args",
}


def _parser() -> argparse.ArgumentParser:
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


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        # Each command is imported when called, so that none waits for another's libraries.
        if argv and argv[0] in NODES and argv[1:] not in (["-h"], ["--help"]):
            return int(importlib.import_module(f"pmda_ros.cli.{argv[0]}").main(argv[1:]))
        arguments = _parser().parse_args(argv)
        return int(importlib.import_module(f"pmda_ros.cli.{arguments.module}").main(arguments))
    except (InputError, PlanningError) as error:
        print(f"pmda: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
