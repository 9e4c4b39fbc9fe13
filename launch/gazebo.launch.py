"""The planner and a robot in Gazebo, in the namespace sim: ros2 launch pmda_ros gazebo.launch.py task:=cartpole"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

ARGUMENTS = {
    "task": ("cartpole", "A shipped task, or a task file, for a robot on a fixed base"),
    "planner": ("", "A planner's name; by default the task's"),
    "seed": ("0", "Seed of the start state and the search"),
    "seconds": ("0", "When to judge and end; 0 runs for ever"),
    "view": ("false", "Open Gazebo's window"),
}


def node(executable, *arguments, **fixed):
    return Node(
        package="pmda_ros",
        executable=executable,
        namespace="sim",  # with its own clock, diagnostics and transforms too, so that it cannot meet a real robot
        remappings=[(f"/{topic}", topic) for topic in ("clock", "diagnostics", "tf", "tf_static")],
        parameters=[{name: ParameterValue(LaunchConfiguration(name), value_type=str) for name in arguments} | fixed],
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
            node("gazebo_simulator", "task", "seed", "seconds", "view"),
            node(
                "planner", "task", "seed", "planner", command_interface="per_joint", autostart=True, use_sim_time=True
            ),
        ]
    )
