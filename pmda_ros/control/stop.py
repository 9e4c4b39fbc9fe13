"""The command that stops a robot."""

import mujoco
import numpy as np

from pmda_ros.physics.actuators import Actuators


class Stop:
    """The ctrl of one stop: the position where it began, zero velocity, or the torque that carries the weight."""

    def __init__(self, actuators: Actuators, data: mujoco.MjData) -> None:
        self._actuators = actuators
        self._latched = np.array([kind == "position" for kind in actuators.kind])
        # A setpoint that followed the measured position would let the robot sag.
        self._first = np.array(actuators.hold(data))

    def ctrl(self, data: mujoco.MjData) -> np.ndarray:
        return np.where(self._latched, self._first, self._actuators.hold(data))
