"""A pose as the target of a task's goal term."""

from pmda_ros.errors import InputError
from pmda_ros.estimation.frames import Frames
from pmda_ros.estimation.poses import IDENTITY, Pose, require_finite
from pmda_ros.tasks.task import Task


def goal_target(task: Task, frames: Frames, frame_id: str, pose: Pose) -> list[float]:
    """Return the goal term's target for a pose in a frame, or refuse it. The target stays put if the frame moves on."""
    if task.spec.goal is None:
        raise InputError("the task has no `goal` key to name the term that a goal sets")
    term = task.spec.costs[task.spec.goal]
    if term.kind not in ("position", "orientation"):
        raise InputError(f"the goal term {task.spec.goal!r} is on {term.kind}, not a position or orientation")
    require_finite(*pose)
    frame = frames.find(frame_id).pose
    if term.kind == "orientation":
        return list(frame.times(pose.checked()).quaternion.tolist())
    return list(frame.times(Pose(pose.position, IDENTITY.quaternion)).position[term.index or slice(3)].tolist())
