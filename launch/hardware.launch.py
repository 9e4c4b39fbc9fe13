"""The planner and its guard on a real robot: ros2 launch pmda_ros hardware.launch.py config:=ur5e

Nothing moves until the planner is configured and activated, and then gets a goal or a call of ~/start.
"""

from itertools import count
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch_ros.actions import Node

CONFIGS = Path(__file__).parent.parent / "config" / "hardware"
TOPICS = ("joint_states", "odom", "commands")
REFUSED = 2  # the exit status for bad input


def end_if_refused():
    """A first guard that refuses its config would be respawned for ever, and bury the message that says why."""
    exits = count()

    def on_exit(event, _):
        return [Shutdown(reason="the config was refused")] if next(exits) == 0 and event.returncode == REFUSED else []

    return on_exit


def nodes(context):
    given = context.launch_configurations
    shipped = CONFIGS / given["config"]
    folder = shipped if shipped.is_dir() else Path(given["config"])
    if not (folder / "node.yaml").is_file():  # launch would only warn, and start the nodes without it
        raise FileNotFoundError(f"config: there is no {folder / 'node.yaml'}; the shipped ones are in {CONFIGS}")
    dry_run = IfCondition(given["dry_run"]).evaluate(context)
    fixed = {"hardware": True, "guarded": True, "await_start": True, "autostart": False, "dry_run": dry_run}
    transforms = [("/tf", given["tf"]), ("/tf_static", f"{given['tf']}_static")]
    shared = {
        "package": "pmda_ros",
        "namespace": given["namespace"],
        "parameters": [folder / "node.yaml", {"task": given["task"] or str(folder / "task.yaml"), **fixed}],
        "remappings": [(topic, given[topic]) for topic in TOPICS] + transforms,
        "output": "screen",
    }
    # The guard outlives the planner, so neither one's end shuts the other down.
    guard = Node(executable="guard", respawn=True, on_exit=end_if_refused(), **shared)
    return [Node(executable="planner", **shared), *([] if dry_run else [guard])]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", description="A shipped config, or a folder with node.yaml and task.yaml"),
            DeclareLaunchArgument("task", default_value="", description="A task file, in place of the config's"),
            DeclareLaunchArgument("namespace", default_value="", description="The namespace of both nodes"),
            DeclareLaunchArgument("dry_run", default_value="false", description="Plan and draw, but command nothing"),
            *(DeclareLaunchArgument(name, default_value=name, description=f"Remaps {name}") for name in TOPICS),
            DeclareLaunchArgument("tf", default_value="tf", description="Remaps /tf and /tf_static; /tf shares them"),
            OpaqueFunction(function=nodes),
        ]
    )
