"""Whether the setpoints of a stopped robot are still where the robot is.

If the readings put it elsewhere, either they are wrong or its controller is off. Sending their pose would move the
robot in the first case, and sending the old one would throw it back once the controller is on again. Sending nothing
is safe in both, since a position controller keeps its setpoint, and starts from the robot's pose when it is activated.
"""

import math

import numpy as np

from pmda_ros.estimation.state import RobotState
from pmda_ros.native.record import Vector
from pmda_ros.robot.robot import Robot
from pmda_ros.safety.command_gate import CommandGate
from pmda_ros.safety.stop import SERVO_SECONDS, Stop

ASTRAY = 0.005  # rad or m between a robot at rest and its setpoint
DISPLACED = 0.01  # likewise, and more than a lag or a load explains
SETTLING = 1.0  # seconds for a robot to reach the end of its braking
STILL_SPEED = 0.05  # rad/s or m/s
STILL_SHARE = 0.25  # of the setpoints' speed
STILL_SECONDS = 0.1
UNEXPLAINED_SHARE = 0.25  # of a displacement, that the driver's velocities may fail to account for


class HoldMonitor:
    def __init__(self, robot: Robot, state: RobotState, stop: Stop, gate: CommandGate) -> None:
        self._robot, self._state, self._stop, self._gate = robot, state, stop, gate
        actuators = robot.actuators
        self._servos = np.flatnonzero(np.isin(actuators.kind, "position") & (actuators.joint >= 0))
        self._joints, self._unit = actuators.joint[self._servos].tolist(), np.abs(actuators.unit[self._servos])
        self.astray = False  # until the next motion: the controller may have taken a setpoint of its own meanwhile
        self.note_motion()

    def note_motion(self) -> None:
        """Call this when the setpoints begin to move."""
        self.astray, self._echoes = False, False
        self._settled = self._displaced = self._still_since = -math.inf
        self._note_agreement()

    def note_braking(self) -> None:
        self._settled = self._state.clock.steady() + SETTLING

    def holds(self, braking: bool) -> bool:
        """Tell whether the setpoints are to be sent. `stop` must have been read."""
        now = self._state.clock.steady()
        if not self._joints:
            return True
        if not self._stop.seen:
            return braking and not self.astray
        gap, speed = self._gap(), np.abs(self._state.joint_motions(self._joints).velocity).max()
        still = speed < max(STILL_SPEED, STILL_SHARE * np.abs(self._gate.velocity[self._servos] * self._unit).max())
        self._still_since = min(self._still_since, now) if still else math.inf
        if braking:
            self.astray |= bool(still and gap > DISPLACED)
        elif gap <= ASTRAY:
            self._note_agreement()
        elif now > self._settled:
            self.astray = True
            self._echoes |= now < self._displaced + self._robot.spec.lag + SERVO_SECONDS
        return not self.astray and (braking or gap <= ASTRAY)

    def displaced(self) -> bool:
        """Tell, once, that the robot has come to rest elsewhere by a motion that its driver's velocities show too.

        Then the setpoints go there, for a controller that stays active while its drives are off. If the robot moves on
        as they do, its drives are on and a load has bent it, so that is not done again.
        """
        now, motions = self._state.clock.steady(), self._state.joint_motions(self._joints)
        rested = now > max(self._settled, self._still_since + STILL_SECONDS)
        if not (self.astray and rested and self._stop.seen) or self._echoes or self._state.faults():
            return False
        gap, unexplained = self._gap(), np.abs(motions.unexplained - self._unexplained).max()
        if gap < DISPLACED or unexplained > UNEXPLAINED_SHARE * gap or np.max(motions.changed) <= self._agreed:
            return False
        self.astray, self._displaced = False, now
        self._note_agreement()
        return True

    def pose(self) -> Vector:
        """Return the ctrl under which the robot rests where it is measured, be that outside its range."""
        return self._robot.actuators.unclipped_hold(self._stop.data, sag=True)

    def _note_agreement(self) -> None:
        self._agreed, self._unexplained = (
            self._state.clock.steady(),
            self._state.joint_motions(self._joints).unexplained,
        )

    def _gap(self) -> float:
        """The robot's servos may yield to their load as the model's do, or not at all."""
        poses = [self._robot.actuators.unclipped_hold(self._stop.data, sag) for sag in (False, True)]
        return float((np.abs(self._gate.ctrl - poses).min(axis=0)[self._servos] * self._unit).max())
