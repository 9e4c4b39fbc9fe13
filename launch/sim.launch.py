"""The planner and a MuJoCo robot, in the namespace sim: ros2 launch pmda_ros sim.launch.py task:=cartpole"""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue


def from_arguments(*names):
    # The nodes convert text to each parameter's type, and name the cause if they cannot.
    return {name: ParameterValue(LaunchConfiguration(name), value_type=str) for name in names}


def generate_launch_description():
    # With its own clock, diagnostics and transforms, the simulation cannot meet a real robot.
    shared = {
        "package": "pmda_ros",
        "namespace": "sim",
        "remappings": [(f"/{topic}", topic) for topic in ("clock", "diagnostics", "tf", "tf_static")],
        "output": "screen",
        "on_exit": Shutdown(),
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("task", default_value="cartpole", description="A shipped task, or a task file"),
            DeclareLaunchArgument("planner", default_value="", description="A planner's name; by default the task's"),
            DeclareLaunchArgument("seed", default_value="0", description="Seed of the start state and the search"),
            DeclareLaunchArgument("seconds", default_value="0", description="When to judge and end; 0 runs for ever"),
            DeclareLaunchArgument("view", default_value="false", description="Watch in MuJoCo's viewer"),
            DeclareLaunchArgument("rviz", default_value="false", description="Watch, and set goals, in RViz"),
            Node(executable="simulator", parameters=[from_arguments("task", "seed", "seconds", "view")], **shared),
            Node(
                executable="planner",
                parameters=[from_arguments("task", "seed", "planner"), {"autostart": True, "use_sim_time": True}],
                **shared,
            ),
            Node(
                executable="pmda",
                arguments=["rviz", LaunchConfiguration("task")],
                condition=IfCondition(LaunchConfiguration("rviz")),
                **shared,
            ),
        ]
    )
