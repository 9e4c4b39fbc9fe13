"""Where the frames that messages name are, in the model's world."""

from collections.abc import Callable
from typing import NamedTuple

import mujoco

from pmda_ros.control.poses import IDENTITY, Pose
from pmda_ros.control.state import RobotState
from pmda_ros.errors import InputError, unknown_name
from pmda_ros.physics.names import names_of
from pmda_ros.tasks.task import Task

# Given the world's frame and another, returns the other's pose in the world, or None if it is not known.
FrameLookup = Callable[[str, str], Pose | None]


class Frame(NamedTuple):
    pose: Pose
    carriers: tuple[int, ...] = ()  # the moving bodies between it and the world


class Frames:
    """Knows `robot.world_frame`, then the model's bodies, then whatever `lookup` does. For one thread."""

    def __init__(self, task: Task, state: RobotState, lookup: FrameLookup | None = None) -> None:
        self._model, self._data, self._state, self._lookup = task.model, task.start(None), state, lookup
        self._world = task.spec.robot.world_frame.lstrip("/")
        # MuJoCo calls body 0 `world`, but a ROS frame of that name may lie anywhere.
        self._bodies = {name: body for body, name in enumerate(names_of(task.model, "body")) if body}

    def find(self, name: str) -> Frame:
        """Return where a frame is at the present state, or refuse it."""
        name = name.lstrip("/")
        if name == self._world:
            return Frame(IDENTITY)
        if name in self._bodies:
            return self._of_body(name)
        if not name:
            raise InputError(f"its frame_id is empty; the model's world is {self._world!r}")
        if self._lookup and (pose := self._lookup(self._world, name)):
            return Frame(pose.checked())
        raise unknown_name("frame", name, [self._world, *self._bodies])

    def _of_body(self, name: str) -> Frame:
        model, body, carriers = self._model, self._bodies[name], []
        while body:
            if model.body_jntnum[body] or model.body_mocapid[body] >= 0:
                carriers.append(body)
            body = int(model.body_parentid[body])
        if unknown := self._state.unknown(carriers):
            raise InputError(f"its frame {name!r} moves with {', '.join(unknown)}, for which there is no fresh state")
        self._state.write(self._data)
        mujoco.mj_kinematics(model, self._data)
        return Frame(Pose.of_body(self._data, self._bodies[name]), tuple(carriers))
