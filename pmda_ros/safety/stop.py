"""What a stopped robot is to be sent. The planner and the guard both use it, so it needs no compiled code."""

import copy
import math

import mujoco
import numpy as np

from pmda_ros.commands.command import CommandHistory
from pmda_ros.estimation.state import RobotState
from pmda_ros.native.record import Vector
from pmda_ros.robot.robot import Robot

SERVO_SECONDS = 0.1  # how far a position servo may trail its setpoint
UNSTATED_DELAY = 0.025  # seconds that the damping allows for, beyond the delay that is known
DAMPING_SHARE = 0.36  # of 1 / delay: up to 1/e a joint does not swing back, and at π/2 it would be unstable
UNCONFIRMED_SHARE = 0.25  # of the speed, by which the driver is trusted beyond what the positions show
RESTING_SPEED = 0.01  # rad/s or m/s
LONGEST_RECKONING = 2.0  # seconds past the last believed reading


def stopping_seconds(robot: Robot, command_period: float) -> float:
    """Return how far a robot travels after the stop is sent, in seconds at its present speed."""
    delay = command_period + robot.spec.lag
    return delay + ((delay + UNSTATED_DELAY) / DAMPING_SHARE if "effort" in robot.actuators.kind else SERVO_SECONDS)


class Stop:
    """No velocity, or the force that carries the weight and damps. For one thread at a time.

    Call `read` once `state.missing()` is empty; the rest then answers for that moment. Without believable state, an
    arm on motors is braked by dead reckoning: its model is played on from the last reading, under the commands sent.
    """

    def __init__(self, robot: Robot, state: RobotState, command_period: float, history: CommandHistory) -> None:
        model, actuators = robot.model, robot.actuators
        self._robot, self._state, self._period, self._history = robot, state, command_period, history
        self.data, self._scratch = robot.start(None), robot.start(None)
        self.seen = False  # the robot's own state is fresh; that of the things around it need not be
        alone = np.array([joint >= 0 and np.count_nonzero(actuators.joint == joint) == 1 for joint in actuators.joint])
        self._motors = np.flatnonzero(alone & np.isin(actuators.kind, "effort"))
        self._joints = actuators.joint[self._motors].tolist()
        self._dofs = model.jnt_dofadr[self._joints]
        roots = model.body_rootid[model.jnt_bodyid[actuators.joint[actuators.joint >= 0]]]
        self._bodies = {body for body in range(model.nbody) if not len(roots) or model.body_rootid[body] in roots}
        # What swings or stands loose soon goes a way that no model foretells.
        bound = np.isin(model.dof_jntid, [*actuators.joint, *model.eq_obj1id[model.eq_type == mujoco.mjtEq.mjEQ_JOINT]])
        self._foreseeable = (
            bool(self._joints) and not np.isin(model.dof_treeid[~bound], model.dof_treeid[self._dofs]).any()
        )
        self._model = copy.copy(model)
        robot.limits.remove_end_stops(self._model)
        self._model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
        self._reckoning_until: float | None = None
        self._damps, self._arrived = False, -math.inf

    def read(self) -> None:
        state = self._state
        self.seen = not state.unknown(self._bodies)
        sighted, before, self._arrived = self.seen and not state.frozen_seconds(), self._arrived, state.arrived()
        self._damps = sighted and not state.faults()
        if self._damps or self._reckoning_until is None or (sighted and self._arrived > before):
            self._measure()
        if self._foreseeable and not self._damps:
            self._reckon()

    def forget(self) -> None:
        """The next reading owes nothing to the last."""
        self._reckoning_until = None

    def moving(self) -> bool:
        """Tell whether there is a motor that can still be braked."""
        return self._damps and bool((np.abs(self.data.qvel[self._dofs]) > RESTING_SPEED).any())

    def lasting(self) -> Vector:
        """Return the stop without damping, which a controller may hold for ever."""
        return np.array(np.clip(self._robot.actuators.hold(self.data), self._robot.limits.low, self._robot.limits.high))

    def ctrl(self) -> Vector:
        """Return the stop for one command period."""
        ctrl = self.lasting()
        if self._damps and self.data.qvel[self._dofs].any():
            ctrl[self._motors] += self._damping(ctrl[self._motors])
        return ctrl

    def within_reach(self, setpoints: Vector) -> Vector:
        """Cut setpoints back to between the robot and where its present speed takes it."""
        ahead, actuators = self._scratch, self._robot.actuators
        ahead.qpos[:] = self.data.qpos
        seconds = self._age() + self._robot.spec.lag + SERVO_SECONDS
        mujoco.mj_integratePos(self._robot.model, ahead.qpos, self.data.qvel, seconds)
        return np.array(np.clip(setpoints, *np.sort([actuators.hold(self.data), actuators.hold(ahead)], axis=0)))

    def _measure(self) -> None:
        data, before = self.data, self.data.qpos.copy()
        self._state.write(data)
        confirmed = self._state.joint_motions(self._joints).confirmed_velocity
        if np.linalg.norm(data.qvel[self._dofs] - confirmed) > UNCONFIRMED_SHARE * np.linalg.norm(confirmed):
            data.qvel[self._dofs] = confirmed
        data.time -= max(self._state.possible_delay(), self._state.frozen_seconds())
        self._reckoning_until = None
        if not (np.isfinite(data.qpos).all() and np.isfinite(data.qvel).all()):
            data.qpos[:], data.qvel[:] = before, 0.0

    def _reckon(self) -> None:
        model, data, sent = self._model, self.data, self._history.snapshot(held=True)
        if self._reckoning_until is None:
            self._reckoning_until = data.time + LONGEST_RECKONING
        now, step = self._state.clock.now(), model.opt.timestep
        if now > self._reckoning_until:
            return
        before, data.ctrl[:] = data.qpos.copy(), self.lasting()
        for _ in range(math.floor((now - data.time) / step)):
            if (ctrl := sent(data.time + step / 2)) is not None:
                data.ctrl[:] = ctrl
            mujoco.mj_step(model, data)
        self._damps = bool(np.isfinite(data.qpos).all() and not data.warning.number.any())
        if not self._damps:
            data.qpos[:], data.qvel[:], data.warning.number[:], self._reckoning_until = before, 0.0, 0, -math.inf

    def _age(self) -> float:
        return max(self._state.clock.now() - self.data.time, 0.0)

    def _damping(self, carrying: Vector) -> Vector:
        """Return the motors' ctrl that slows every joint at one rate, within what `carrying` leaves of the limits."""
        model, data, limits, motors = self._robot.model, self.data, self._robot.limits, self._motors
        mujoco.mj_fwdPosition(model, data)
        pushes = np.eye(model.nv)[self._dofs]
        mobility = np.empty_like(pushes)
        mujoco.mj_solveM(model, data, mobility, pushes)
        rate = DAMPING_SHARE / (self._period + self._robot.spec.lag + self._age() + UNSTATED_DELAY)
        slowing = -rate * data.qvel[self._dofs]
        slowing /= max((np.abs(slowing) / limits.acceleration[motors]).max(), 1.0)
        ctrl = np.linalg.solve(mobility[:, self._dofs], slowing) / self._robot.actuators.unit[motors]
        room = np.where(ctrl > 0, limits.high[motors] - carrying, carrying - limits.low[motors])
        # Scaled as a whole it still takes energy out, which it might not if each were clipped.
        share = np.divide(room, np.abs(ctrl), np.ones(len(motors)), where=np.abs(ctrl) > room)
        return np.array(ctrl * share.min())
