"""pmda rviz: RViz with the planner's markers, in the task's world frame."""

import os
from collections.abc import Sequence

from pmda_ros.errors import InputError
from pmda_ros.tasks.shipped import share_directory
from pmda_ros.tasks.task import load_task


def main(argv: list[str]) -> int:
    command = rviz_command(argv)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        raise InputError(f"cannot start rviz2 ({error.strerror}); it comes with a desktop install of ROS 2") from None


def rviz_command(argv: Sequence[str]) -> list[str]:
    """What follows the task is for RViz."""
    if not argv or argv[0].startswith("-"):
        raise InputError("give the task first, as in: pmda rviz arm_reach --ros-args -r __ns:=/sim")
    config, frame = share_directory() / "config/rviz/planner.rviz", load_task(argv[0]).spec.robot.world_frame
    return ["rviz2", "-d", str(config), "-f", frame, *argv[1:]]
