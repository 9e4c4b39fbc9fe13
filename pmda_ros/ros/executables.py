"""The executables of the nodes.

Run as a module with its name, a node also ends when its standard input closes, as it does if its parent dies.
"""

import importlib.util
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from pmda_ros.errors import InputError
from pmda_ros.ros.common.signals import ExitRequest
from pmda_ros.ros.transport import udp_settings
from pmda_ros.sim.gazebo import bindings

GIL_SWITCH_SECONDS = 0.0005  # by default, a command or a finished plan could wait 5 ms for the interpreter


def require_ros() -> None:
    if importlib.util.find_spec("rclpy") is None:
        raise InputError(
            "rclpy is not installed: source ROS 2 Jazzy or newer, or install this package with its 'ros' extra"
        )


def planner(arguments: Sequence[str] | None = None) -> int:
    return _run("pmda_ros.ros.planner.node:PlannerNode", arguments, restartable=True, lean=True)


def guard(arguments: Sequence[str] | None = None) -> int:
    return _run("pmda_ros.ros.guard.node:GuardNode", arguments, restartable=True, lean=True)


def simulator(arguments: Sequence[str] | None = None) -> int:
    return _run("pmda_ros.ros.sim.node:SimulatorNode", arguments)


def gazebo_simulator(arguments: Sequence[str] | None = None) -> int:
    return _run("pmda_ros.ros.sim.gazebo_node:GazeboNode", arguments)


def gazebo_bridge(arguments: Sequence[str] | None = None) -> int:
    # Gazebo may bring a newer libstdc++ than the one that rclpy would load. If it is missing, the node says so.
    with suppress(InputError):
        bindings.load()
    return _run("pmda_ros.ros.sim.gazebo_bridge:BridgeNode", arguments)


def packing_planner(arguments: Sequence[str] | None = None) -> int:
    return _run("pmda_ros.ros.packing.node:PackingNode", arguments)


def packing_simulator(arguments: Sequence[str] | None = None) -> int:
    return _run("pmda_ros.ros.packing.simulator_node:PackingSimulatorNode", arguments)


def _run(node_class: str, arguments: Sequence[str] | None, restartable: bool = False, lean: bool = False) -> int:
    try:
        require_ros()
        if restartable:
            from rclpy.utilities import get_rmw_implementation_identifier

            os.environ.update(udp_settings(os.environ, get_rmw_implementation_identifier()))
        _spin(node_class, list(sys.argv[1:] if arguments is None else arguments), ExitRequest(), lean)
    except InputError as error:
        print(f"pmda: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        pass
    return 0


def _spin(node_class: str, arguments: list[str], exit_request: ExitRequest, lean: bool) -> None:
    # These imports take a second or two, during which Ctrl-C should already work.
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions
    from rclpy.utilities import remove_ros_args

    from pmda_ros.ros.common.executor import Executor

    make_node = pkgutil.resolve_name(node_class)
    try:
        # rclpy's own handlers would end the context before the stop command is sent.
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise InputError(f"bad ROS arguments: {str(error).partition(', at ')[0]}") from None
    try:
        if stray := remove_ros_args(arguments):
            raise InputError(f"unexpected argument {stray[0]!r}; give parameters as --ros-args -p NAME:=VALUE")
        node = make_node(exit_request)
        try:
            node.start()
            sys.setswitchinterval(GIL_SWITCH_SECONDS)
            executor = Executor(node) if lean else SingleThreadedExecutor()
            executor.add_node(node)
            while not exit_request.made:  # each node has a steady timer, so no wait is long
                executor.spin_once()
        finally:
            node.close()  # not within destroy_node, which Kilted also calls on a node whose constructor failed
            node.destroy_node()
    finally:
        rclpy.shutdown()


def _end_with_input() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_end_with_input, daemon=True).start()
    nodes = (planner, guard, simulator, gazebo_simulator, gazebo_bridge, packing_planner, packing_simulator)
    executables = {each.__name__: each for each in nodes}
    sys.exit(executables[sys.argv[1]](sys.argv[2:]))
