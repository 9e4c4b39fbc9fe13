"""The packing planner and a MuJoCo carrier, in the namespace sim: ros2 launch pmda_ros packing.launch.py"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

ARGUMENTS = {
    "task": ("packing", "A shipped packing task, or a task file"),
    "planner": ("", "A planner's name; by default the task's"),
    "deadline": ("0", "Seconds per plan; 0 is the task's"),
    "simulations": ("0", "Simulations per plan, in place of the deadline"),
    "seed": ("0", "Seed of the search"),
    "speed": ("1", "Times real time; 0 is as fast as possible"),
    "view": ("false", "Watch in MuJoCo's viewer"),
}


def node(executable, *arguments):
    return Node(
        package="pmda_ros",
        executable=executable,
        namespace="sim",  # with its own diagnostics and transforms too, so that it cannot meet a real robot
        remappings=[(f"/{topic}", topic) for topic in ("diagnostics", "tf", "tf_static")],
        parameters=[{name: ParameterValue(LaunchConfiguration(name), value_type=str) for name in arguments}],
        output="screen",
        on_exit=Shutdown(),
    )


def generate_launch_description():
    return LaunchDescription(
        [
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in ARGUMENTS.items()
            ),
            node("packing_simulator", "task", "speed", "view"),
            node("packing_planner", "task", "planner", "deadline", "simulations", "seed"),
        ]
    )
