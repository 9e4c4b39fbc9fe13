"""Noticing a robot that no longer follows its commands, although its state keeps coming.

Over each short window, the way that the commanded joints went is compared with the way that the model goes under the
same commands. A slow, late or heavy robot still goes some of that way; one in a protective stop goes none of it.
"""

import math
from collections import deque
from collections.abc import Callable
from itertools import islice

import mujoco
import numpy as np

from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.rolling import find_wheels
from pmda_ros.safety.monitors.delay_probe import DelayProbe
from pmda_ros.safety.validation.forward_simulation import ForwardSimulation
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
# Faults that grow dangerous fast, and have a plain sign, get less of the timeout.
HALT_PATIENCE, REPEAT_PATIENCE = 1 / 6, 1 / 3
RECALLED = 3  # windows before those, in which the robot was still sound
SOUND_PROGRESS = 0.3
SLIGHT_SHARE = 0.1  # of a way, that is as good as none
NOT_FOLLOWING = "the robot is not following its commands"
UNANSWERED = f"stale state, or {NOT_FOLLOWING}"


class TrackingMonitor:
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
        self._positions, self._velocities = kinds == "position", kinds == "velocity"
        self._servos = self._positions | self._velocities
        # A wheel's angle need not be measured; its speed always follows from the base's.
        self._wheels = np.isin(actuators.joint[controls], [wheel.joint for wheel in find_wheels(task.model)])
        self._wheels &= ~self._positions
        self._places = task.model.jnt_qposadr[actuators.joint[controls]]
        self._dofs = task.model.jnt_dofadr[actuators.joint[controls]]
        # Motors on a loose base, as a walker's, go ways that no model foretells. Only standing still gives them away.
        trees, driven = task.model.dof_treeid, np.isin(range(task.model.nv), self._dofs)
        self._erratic = bool((np.isin(trees[self._dofs], trees[~driven]) & ~self._servos).any())
        self._names = [actuators.names[control] for control in controls]
        self._step = min(task.planning_model.opt.timestep, LONGEST_STEP)
        self._slack = task.spec.period / 2
        self._simulation = ForwardSimulation(task)
        self._windows = math.ceil(timeout / self._window - 1e-6)
        # The expected and the measured way in each window, in units of the least demand.
        self._ways: deque[tuple[Vector, Vector]] = deque(maxlen=max(2, self._windows) + RECALLED)
        self.reset()

    def reset(self) -> None:
        self._began: Vector | None = None
        self._ways.clear()
        self._rolled, self._speed, self._time = np.zeros(len(self._names)), np.zeros(len(self._names)), 0.0
        self.delay_probe = DelayProbe(self._window)

    def fault(
        self, measured: mujoco.MjData, sent: Callable[[float], Vector | None], compensation: Vector | float = 0.0
    ) -> str:
        """Take the newest state, about once a period. Return why the robot has to stop, or nothing."""
        simulation, began, speed = self._simulation, self._began, measured.qvel[self._dofs]
        if began is not None:
            self._rolled += (self._speed + speed) / 2 * (measured.time - self._time)
        self._speed, self._time = speed, measured.time
        if not self._names or (began is not None and measured.time - simulation.data.time < self._window - self._slack):
            return ""
        self._began = np.where(self._wheels, self._rolled, measured.qpos[self._places])
        if began is not None:
            self._compare(measured.time, self._began - began, sent)
        simulation.start(measured, compensation)
        # The newest state may be ahead of the newest command.
        recent = (sent(measured.time - earlier) for earlier in (0.0, self._window / 2))
        if (ctrl := next((each for each in recent if each is not None), None)) is None:
            self.reset()
        else:
            simulation.data.ctrl = ctrl
        return self._halted() or self._frozen() or self._keeps_its_speed() or self._strays()

    def _compare(self, now: float, way: Vector, sent: Callable[[float], Vector | None]) -> None:
        data = self._simulation.data
        began, coasting = data.qpos[self._places], data.qvel[self._dofs] * (now - data.time)
        deque(self._simulation.touches(now, self._step, sent), maxlen=0)
        expected = data.qpos[self._places] - began
        self.delay_probe.take((expected - coasting) / self._least, (way - coasting) / self._least)
        if self._ways:
            # On a motor, noise in the first velocity would pass for a demand. The ways on either side of it are calmer.
            expected += ~self._servos * ((self._ways[-1][1] * self._least + way) / 2 - coasting)
        self._ways.append((expected / self._least, way / self._least))

    def _recent(self, count: int) -> tuple[Matrix, Matrix]:
        """Return the expected and the measured ways of the last windows, newest first, or none if there are fewer."""
        ways = list(islice(reversed(self._ways), count)) if len(self._ways) >= count else []
        expected, measured = np.reshape(ways, (len(ways), 2, len(self._names))).swapaxes(0, 1)
        return expected, measured

    def _halted(self) -> str:
        """Setpoints that run on from a halted arm would make it leap when its controller is back."""
        count = max(1, round(HALT_PATIENCE * self._windows))
        if not self._positions.any() or len(self._ways) <= count:
            return ""
        expected, measured = (ways * self._positions for ways in self._recent(min(count + RECALLED, len(self._ways))))
        demand, went = np.abs(expected).max(axis=1), np.abs(measured).max(axis=1)
        going = np.abs(self._speed * self._window / self._least * self._positions).max()
        still = (np.maximum(went, going / 2) < SLIGHT_SHARE * demand) & (demand > 1)
        sound = ((expected * measured).sum(axis=1) > SOUND_PROGRESS * (expected**2).sum(axis=1)) & (demand > 1)
        if still[:count].all() and sound[count:].any():
            return f"{NOT_FOLLOWING}: {self._names[np.abs(expected[0]).argmax()]} has halted"
        return ""

    def _frozen(self) -> str:
        """Motors that are pushed on unseen soon pass their speed limit."""
        expected, measured = self._recent(max(2, round(REPEAT_PATIENCE * self._windows)))
        demand = np.abs(expected * ~self._servos)
        if len(demand) and not measured.any() and (demand.max(axis=1) > 2).all():
            name = self._names[demand.sum(axis=0).argmax()]
            return f"{UNANSWERED}: the reading of {name} has not changed at all"
        return ""

    def _keeps_its_speed(self) -> str:
        """A servo that lags changes its speed late; one that keeps an old command does not change it at all."""
        count = max(2, round(REPEAT_PATIENCE * self._windows))
        if not self._velocities.any() or len(self._ways) <= count:
            return ""
        expected, measured = self._recent(min(count + RECALLED, len(self._ways)))
        kept = np.abs(measured[0])
        steady = np.logical_and.accumulate(np.abs(measured - measured[0]) < 0.25 + SLIGHT_SHARE / 2 * kept)
        excess = (measured - expected) * np.sign(measured[0])
        beyond = (excess[:count] > 0.5 + SLIGHT_SHARE * kept).all(axis=0)
        grown = (steady & (excess[0] - excess > 0.5 + SLIGHT_SHARE * kept)).any(axis=0)
        keeps = self._velocities & (kept > 1) & steady[count] & beyond & grown
        return f"{NOT_FOLLOWING}: {self._names[keeps.argmax()]} keeps an old speed" if keeps.any() else ""

    def _strays(self) -> str:
        expected, measured = self._recent(max(2, self._windows))
        if not len(expected):
            return ""
        windows, demand = len(expected), np.abs(expected.sum(axis=0))
        # Noise cancels in the sum, and a demand that has only just begun does not fill the windows.
        demanded = demand.max() > windows and np.count_nonzero(np.abs(expected).max(axis=1) > 1) >= max(windows - 1, 2)
        progress = np.linalg.norm(expected) * np.linalg.norm(measured) if self._erratic else (expected * measured).sum()
        if demanded and progress < LEAST_PROGRESS * (expected**2).sum():
            return f"{NOT_FOLLOWING}: {self._names[demand.argmax()]} does not move as told"
        furthest = MOST_PROGRESS * expected
        stray = np.abs(measured - np.clip(measured, np.minimum(furthest, 0), np.maximum(furthest, 0))) * self._servos
        if (stray.max(axis=1) > 1 + STRAY_SHARE * np.abs(measured).max(axis=1)).all():
            return f"{NOT_FOLLOWING}: {self._names[stray.sum(axis=0).argmax()]} moves untold"
        return ""
