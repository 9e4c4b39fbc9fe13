"""Where the frames that messages name are, in the model's world."""

from collections.abc import Callable, Container
from typing import NamedTuple

import mujoco

from pmda_ros.errors import InputError, unknown_name
from pmda_ros.estimation.poses import IDENTITY, Pose
from pmda_ros.estimation.state import RobotState
from pmda_ros.physics.names import names_of
from pmda_ros.robot.robot import Robot

# Given the world's frame and another, returns the other's pose in the world, or None if it is not known.
# It raises InputError for a frame that it knows but cannot place.
FrameLookup = Callable[[str, str], Pose | None]


class Frame(NamedTuple):
    pose: Pose
    carriers: tuple[int, ...] = ()  # the moving bodies between it and the world


def frame_prefix(namespace: str) -> str:
    return f"{namespace.strip('/')}/".lstrip("/")


class Frames:
    """Knows `robot.world_frame`, then the model's bodies, then whatever `lookup` does. For one thread.

    The first two may have the node's `namespace` as a prefix, which diff_drive_controller puts before its frames.
    """

    def __init__(self, robot: Robot, state: RobotState, lookup: FrameLookup | None = None, namespace: str = "") -> None:
        self._model, self._data, self._state, self._lookup = robot.model, robot.start(None), state, lookup
        self._world = robot.spec.world_frame.lstrip("/")
        # MuJoCo calls body 0 `world`, but a ROS frame of that name may lie anywhere.
        self._bodies = {name: body for body, name in enumerate(names_of(robot.model, "body")) if body}
        self._prefix = frame_prefix(namespace)

    def own_name(self, name: str, known: Container[str]) -> str:
        """Return the name without the namespace, unless it is known with it."""
        name = name.lstrip("/")
        return name if name in known else name.removeprefix(self._prefix)

    def find(self, name: str) -> Frame:
        """Return where a frame is at the present state, or refuse it."""
        name, own = name.lstrip("/"), self.own_name(name, self._bodies)
        if self._world in (name, own):
            return Frame(IDENTITY)
        if own in self._bodies:
            return self._of_body(own)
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
