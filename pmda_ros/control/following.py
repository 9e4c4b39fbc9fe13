"""Noticing a robot that no longer follows its commands, although its state keeps coming.

Over each short window, the way that the commanded joints went is compared with the way that the model goes under the
same commands. A slow, late or heavy robot still goes some of that way; one in a protective stop goes none of it.
"""

import math
from collections import deque
from collections.abc import Callable

import mujoco
import numpy as np

from pmda_ros.control.forecast import Forecast
from pmda_ros.native.record import Vector
from pmda_ros.tasks.task import Task

WINDOW = 0.1  # seconds
LONGEST_STEP = 0.01
LEAST_PROGRESS = 0.04  # of the expected way
MOST_PROGRESS = 1.3
STRAY_SHARE = 0.15  # of a servo's way, that may lie outside what was expected
# Less than this is no demand to move, and may be lost to noise, friction or a dead band.
LEAST_LEAD = 0.01  # rad or m of a position servo
LEAST_SPEED_SHARE = 0.05  # of a velocity servo's range
LEAST_ACCELERATION = 1.0  # rad/s² or m/s² of a motor


class Following:
    """For one thread. Controls that drive no single joint, such as rotors, are not watched."""

    def __init__(self, task: Task, timeout: float) -> None:
        actuators, limits = task.actuators, task.limits
        _, controls = np.unique(actuators.joint, return_index=True)
        controls = controls[actuators.joint[controls] >= 0]
        kinds = np.array(actuators.kind)[controls]
        speeds = (np.maximum(limits.high, -limits.low) * np.abs(actuators.unit))[controls]
        self._window = max(WINDOW, task.spec.period)
        self._least = np.select(
            [kinds == "position", kinds == "velocity"],
            [LEAST_LEAD, LEAST_SPEED_SHARE * speeds * self._window],
            0.5 * LEAST_ACCELERATION * self._window**2,
        )
        self._servos = np.isin(kinds, ("position", "velocity"))
        self._places = task.model.jnt_qposadr[actuators.joint[controls]]
        self._dofs = task.model.jnt_dofadr[actuators.joint[controls]]
        # Motors on a loose base, as a walker's, go ways that no model foretells. Only standing still gives them away.
        trees, driven = task.model.dof_treeid, np.isin(range(task.model.nv), self._dofs)
        self._erratic = bool((np.isin(trees[self._dofs], trees[~driven]) & ~self._servos).any())
        self._names = [actuators.names[control] for control in controls]
        self._step = min(task.planning_model.opt.timestep, LONGEST_STEP)
        self._slack = task.spec.period / 2
        self._forecast = Forecast(task)
        self._began: Vector | None = None
        # The expected and the measured way in each window, in units of the least demand.
        self._ways: deque[tuple[Vector, Vector]] = deque(maxlen=max(2, math.ceil(timeout / self._window - 1e-6)))

    def reset(self) -> None:
        self._began = None
        self._ways.clear()

    def fault(
        self, measured: mujoco.MjData, sent: Callable[[float], Vector | None], compensation: Vector | float = 0.0
    ) -> str:
        """Take the newest state, about once a period. Return why the robot has to stop, or nothing."""
        forecast, began = self._forecast, self._began
        if not self._names or (began is not None and measured.time - forecast.data.time < self._window - self._slack):
            return ""
        self._began = measured.qpos[self._places]
        if began is not None:
            self._compare(measured.time, self._began - began, sent)
        forecast.start(measured, compensation)
        # The newest state may be ahead of the newest command.
        recent = (sent(measured.time - earlier) for earlier in (0.0, self._window / 2))
        if (ctrl := next((each for each in recent if each is not None), None)) is None:
            self.reset()
        else:
            forecast.data.ctrl = ctrl
        return self._verdict() if len(self._ways) == self._ways.maxlen else ""

    def _compare(self, now: float, way: Vector, sent: Callable[[float], Vector | None]) -> None:
        data = self._forecast.data
        began, coasting = data.qpos[self._places], data.qvel[self._dofs] * (now - data.time)
        deque(self._forecast.touches(now, self._step, sent), maxlen=0)
        expected = data.qpos[self._places] - began
        if self._ways:
            # On a motor, noise in the first velocity would pass for a demand. The ways on either side of it are calmer.
            expected += ~self._servos * ((self._ways[-1][1] * self._least + way) / 2 - coasting)
        self._ways.append((expected / self._least, way / self._least))

    def _verdict(self) -> str:
        expected, measured = np.transpose(self._ways, (1, 0, 2))
        windows, demand = len(expected), np.abs(expected.sum(axis=0))
        # Noise cancels in the sum, and a demand that has only just begun does not fill the windows.
        demanded = demand.max() > windows and np.count_nonzero(np.abs(expected).max(axis=1) > 1) >= max(windows - 1, 2)
        progress = np.linalg.norm(expected) * np.linalg.norm(measured) if self._erratic else (expected * measured).sum()
        if demanded and progress < LEAST_PROGRESS * (expected**2).sum():
            return f"the robot is not following its commands: {self._names[demand.argmax()]} does not move as told"
        furthest = MOST_PROGRESS * expected
        stray = np.abs(measured - np.clip(measured, np.minimum(furthest, 0), np.maximum(furthest, 0))) * self._servos
        if (stray.max(axis=1) > 1 + STRAY_SHARE * np.abs(measured).max(axis=1)).all():
            return f"the robot is not following its commands: {self._names[stray.sum(axis=0).argmax()]} moves untold"
        return ""
