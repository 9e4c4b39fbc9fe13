"""Which topics pass between ROS and Gazebo, as one file in the format of ros_gz_bridge."""

from pathlib import Path
from typing import Literal

from ruamel.yaml import YAML

from pmda_ros.sim.gazebo.world import CLOCK_TOPIC, STATE_TOPIC, command_topic
from pmda_ros.table import Table, dotted, validate
from pmda_ros.tasks.task import Task


class BridgedTopic(Table):
    ros_topic_name: str  # relative to the bridge's namespace
    gz_topic_name: str
    ros_type_name: str
    gz_type_name: str
    direction: Literal["GZ_TO_ROS", "ROS_TO_GZ"]


def write_topic_map(task: Task, folder: Path) -> Path:
    rows = [
        ("clock", CLOCK_TOPIC, "rosgraph_msgs/msg/Clock", "gz.msgs.Clock", "GZ_TO_ROS"),
        ("joint_states", STATE_TOPIC, "sensor_msgs/msg/JointState", "gz.msgs.Model", "GZ_TO_ROS"),
        *(
            (f"commands/{joint}", command_topic(joint, kind), "std_msgs/msg/Float64", "gz.msgs.Double", "ROS_TO_GZ")
            for joint, kind in zip(task.actuators.names, task.actuators.kind, strict=True)
        ),
    ]
    YAML().dump([dict(zip(BridgedTopic.model_fields, row, strict=True)) for row in rows], folder / "bridge.yaml")
    return folder / "bridge.yaml"


def read_topic_map(path: Path) -> list[BridgedTopic]:
    return [
        validate(BridgedTopic, entry, lambda place: f"{path}: {dotted(place)}") for entry in YAML(typ="safe").load(path)
    ]
