"""The stop from a point of a plan. It brakes in a straight line, where the plan may curve around an obstacle."""

import mujoco
import numpy as np

from pmda_ros.commands.limits import UNLIMITED, CommandLimits
from pmda_ros.mpc.plan import Plan
from pmda_ros.native.record import Vector
from pmda_ros.safety.stop import SERVO_SECONDS
from pmda_ros.safety.validation.contact_check import ContactCheck, UnsafeCommandError
from pmda_ros.tasks.task import Task

SLOPE_SECONDS = 0.02  # over which the setpoints' velocity is taken


class BrakingTail:
    """For position and velocity servos, whose stop is known beforehand. For one thread at a time."""

    def __init__(self, task: Task) -> None:
        self._limits, self._step = CommandLimits.of(task.robot), task.planning_model.opt.timestep
        self._velocities, self._ramped = np.isin(task.actuators.kind, "velocity"), self._limits.acceleration < UNLIMITED
        self._contacts = ContactCheck(task)
        self.needed = bool(len(task.limits.forbidden) and (self._ramped | self._velocities).all())

    def objection(self, plan: Plan, state: mujoco.MjData, compensation: Vector | float) -> str:
        """Return what would touch if the plan were given up at this state, or nothing.

        Moving obstacles stand still in this, since stopping sooner would be no way to dodge them.
        """
        limits, began = self._limits, state.time
        ctrl = plan.action(began)
        slope = (ctrl - plan.action(began - SLOPE_SECONDS)) / SLOPE_SECONDS * self._ramped
        seconds = np.where(self._ramped, limits.braking_seconds(ctrl, slope), np.abs(ctrl) / limits.rate)
        if seconds.max() < SLOPE_SECONDS:  # all but at rest, where the plan has been checked
            return ""
        steps = np.ceil((seconds.max() + SERVO_SECONDS) / self._step)
        done = np.minimum((np.arange(steps)[:, None] + 0.5) * self._step / np.maximum(seconds, 1e-9), 1.0)
        ctrls = np.where(self._ramped, ctrl + slope * seconds * done * (1 - done / 2), ctrl * (1 - done))
        try:
            self._contacts.start(state, compensation)
            self._contacts.play(began + steps * self._step, lambda time: ctrls[int((time - began) / self._step)])
        except UnsafeCommandError as refusal:
            return str(refusal)
        return ""
