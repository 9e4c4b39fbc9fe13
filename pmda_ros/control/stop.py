"""The command that stops a robot. The planner and the guard both use it, so it needs no compiled code."""

import time
from collections.abc import Callable

import mujoco
import numpy as np

from pmda_ros.control.commands import CommandHistory
from pmda_ros.control.state import RobotState
from pmda_ros.tasks.task import Task

SERVO_SECONDS = 0.1  # how far a position servo may trail its setpoint
UNSTATED_DELAY = 0.025  # seconds that the damping allows for, beyond the delay that is known
DAMPING_SHARE = 0.36  # of 1 / delay: up to 1/e a joint does not swing back, and at π/2 it would be unstable
RESTING_SPEED = 0.01  # rad/s or m/s
IGNORED_LEAD = 0.01  # rad or m: a robot that rests this far from its setpoint is not following it
LONGEST_BRAKING = 1.0  # seconds
DISPLACED = 0.05  # rad or m from its hold, at which something else has moved a robot that had stopped


def stopping_seconds(task: Task, command_period: float) -> float:
    """Return how far a robot travels after the stop is sent, in seconds at its present speed."""
    delay = command_period + task.spec.robot.lag
    return delay + ((delay + UNSTATED_DELAY) / DAMPING_SHARE if "effort" in task.actuators.kind else SERVO_SECONDS)


class Stop:
    """Holds a position, commands no velocity, or carries the weight and damps. For one thread at a time.

    Call `note` with each motion command. Call the rest only once `state.missing()` is empty.
    """

    def __init__(self, task: Task, state: RobotState, command_period: float) -> None:
        model, actuators = task.model, task.actuators
        self._task, self._state, self._period = task, state, command_period
        self._data, self._scratch = task.start(None), task.start(None)
        self._latched = np.isin(actuators.kind, ("position", "orientation"))
        alone = np.array([joint >= 0 and np.count_nonzero(actuators.joint == joint) == 1 for joint in actuators.joint])
        self._motors = np.flatnonzero(alone & np.isin(actuators.kind, "effort"))
        self._dofs = model.jnt_dofadr[actuators.joint[self._motors]]
        # Only the robot's own state has to be fresh, not that of the things around it.
        roots = model.body_rootid[model.jnt_bodyid[actuators.joint[actuators.joint >= 0]]]
        self._bodies = {body for body in range(model.nbody) if not len(roots) or model.body_rootid[body] in roots}
        self._history = CommandHistory(command_period)
        self._resets = state.clock.resets
        self._last: np.ndarray | None = None  # the last motion command, and when it acts
        self._last_time = 0.0
        self._held: np.ndarray | None = None
        self._looked = 0.0  # for a displacement

    def note(self, ctrl: np.ndarray) -> None:
        """Take note of a motion command that is sent now. It ends the present stop."""
        self._follow_clock()
        self._last, self._last_time, self._held = ctrl, self._state.clock.now() + self._task.spec.robot.lag, None
        self._history.add(self._last_time, ctrl)

    def forget(self) -> None:
        """Hold wherever the robot is next found, as when something else has been moving it."""
        self._last = self._held = None
        self._history.clear()

    def ctrl(self) -> np.ndarray:
        """Return the stop for one command period."""
        ctrl = self.lasting()
        if self._moving():
            ctrl[self._motors] += self._damping(ctrl[self._motors])
        return ctrl

    def lasting(self) -> np.ndarray:
        """Return the stop without damping, which a controller may hold for ever."""
        self._read()
        limits = self._task.limits
        if self._held is None:
            self._held = self._resting_place()  # once, or the setpoint would follow a sagging robot
            self._looked = time.monotonic() + LONGEST_BRAKING
        elif self._latched.any() and time.monotonic() > self._looked + SERVO_SECONDS:
            self._held, self._looked = self._follow_displacement(self._held), time.monotonic()
        ctrl = self._held if self._latched.all() else np.where(self._latched, self._held, self._hold(self._data))
        return np.array(np.clip(ctrl, limits.low, limits.high))

    def finish(self, send: Callable[[np.ndarray], None], wait: Callable[[float], None] = time.sleep) -> None:
        """Brake the motors while that can be done, then send the lasting stop. State must arrive during `wait`."""
        give_up = time.monotonic() + LONGEST_BRAKING
        self._read()
        while self._moving(RESTING_SPEED) and time.monotonic() < give_up:
            send(self.ctrl())
            wait(self._period)
            self._read()
        send(self.lasting())

    def _follow_clock(self) -> None:
        if self._resets != self._state.clock.resets:
            self._resets = self._state.clock.resets
            self.forget()

    def _read(self) -> None:
        self._follow_clock()
        data, scratch = self._data, self._scratch
        scratch.qpos[:] = data.qpos
        self._state.write(data)
        if not (np.isfinite(data.qpos).all() and np.isfinite(data.qvel).all()):
            data.qpos[:], data.qvel[:] = scratch.qpos, 0.0

    def _fresh(self) -> bool:
        return not self._state.unknown(self._bodies) and not self._state.faults()

    def _age(self) -> float:
        return max(self._state.clock.now() - self._data.time, 0.0)

    def _moving(self, above: float = 0.0) -> bool:
        return bool((np.abs(self._data.qvel[self._dofs]) > above).any()) and self._fresh()

    def _hold(self, data: mujoco.MjData) -> np.ndarray:
        return np.array(self._task.actuators.hold(data))

    def _resting_place(self) -> np.ndarray:
        """Return the last setpoints, as far as the robot can have got there: going back is a motion too."""
        data, ahead, state, last = self._data, self._scratch, self._state, self._last
        measured, now = self._hold(data), state.clock.now()
        if last is None or not self._latched.any():
            return measured
        ahead.qpos[:] = data.qpos
        seconds = min(self._age(), state.timeout) + self._task.spec.robot.lag + SERVO_SECONDS
        mujoco.mj_integratePos(self._task.model, ahead.qpos, data.qvel, seconds)
        low, high = np.sort([measured, self._hold(ahead)], axis=0)
        if not self._fresh():
            # Unseen, it has moved as far as its setpoints have, unless it was ignoring them.
            earlier = self._history.snapshot()(min(now - state.age(), data.time, self._last_time))
            earlier = measured if earlier is None else earlier
            lead = np.abs((earlier - measured) * self._task.actuators.unit)[self._latched].max()
            if lead < IGNORED_LEAD or np.abs(data.qvel).max() > RESTING_SPEED:
                low, high = low - np.abs(last - earlier), high + np.abs(last - earlier)
        return np.array(np.clip(last, low, high))

    def _follow_displacement(self, held: np.ndarray) -> np.ndarray:
        """A robot that was jogged away would snap back to the old hold when its controller is enabled again."""
        actuators = self._task.actuators
        measured, bearing = self._hold(self._data), actuators.hold(self._data, sag=True)
        apart = np.minimum(np.abs(held - measured), np.abs(held - bearing)) * np.abs(actuators.unit)
        return np.array(bearing) if apart[self._latched].max() > DISPLACED and self._fresh() else held

    def _damping(self, carrying: np.ndarray) -> np.ndarray:
        """Return the motors' ctrl that slows every joint at one rate, within what `carrying` leaves of the limits."""
        model, data, limits, motors = self._task.model, self._data, self._task.limits, self._motors
        mujoco.mj_fwdPosition(model, data)
        pushes = np.eye(model.nv)[self._dofs]
        mobility = np.empty_like(pushes)
        mujoco.mj_solveM(model, data, mobility, pushes)
        rate = DAMPING_SHARE / (self._period + self._task.spec.robot.lag + self._age() + UNSTATED_DELAY)
        ctrl = -rate * np.linalg.solve(mobility[:, self._dofs], data.qvel[self._dofs])
        ctrl /= self._task.actuators.unit[motors]
        room = np.where(ctrl > 0, limits.high[motors] - carrying, carrying - limits.low[motors])
        # Scaled as a whole it still takes energy out, which it might not if each were clipped.
        share = np.divide(room, np.abs(ctrl), np.ones(len(motors)), where=np.abs(ctrl) > room)
        return np.array(ctrl * share.min())
