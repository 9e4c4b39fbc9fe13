"""Actuator activations, which no robot reports: they are carried forward from the commands sent."""

import copy
import math
from collections.abc import Callable

import mujoco
import numpy as np

from pmda_ros.native.record import Vector
from pmda_ros.tasks.task import Task

TIE_SECONDS = 0.3  # an integrator would drift for ever, so it is drawn to the measured position at this pace


class Activations:
    """For one thread, which calls `write` about once a period."""

    def __init__(self, task: Task) -> None:
        self._task, self._model = task, copy.copy(task.model)
        model, bits = self._model, mujoco.mjtDisableBit
        model.opt.disableflags |= int(bits.mjDSBL_CONSTRAINT) | int(bits.mjDSBL_SENSOR)  # only `act` is kept
        self._data = task.start(None, model)
        self._time = math.inf  # that `act` holds for
        servo = (model.actuator_biasprm[:, 1] < 0) & (model.actuator_gainprm[:, 0] != 0)
        self._integrators = np.flatnonzero(servo & (model.actuator_dyntype == mujoco.mjtDyn.mjDYN_INTEGRATOR))

    def write(self, measured: mujoco.MjData, sent: Callable[[float], Vector | None]) -> None:
        """Fill in `act` at the measured time. `sent` gives the ctrl that was in effect at a time, if any."""
        if not self._model.na:
            return
        elapsed, self._time = measured.time - self._time, measured.time
        if elapsed < 0 or (sent(measured.time - elapsed) is None and sent(measured.time) is None):
            self._hold(measured)
        elif elapsed:
            self._advance(measured, elapsed, sent)
            self._tie(measured, -math.expm1(-elapsed / TIE_SECONDS))
        measured.act[:] = self._data.act

    def _hold(self, measured: mujoco.MjData) -> None:
        """A robot that has had no command is taken to hold its pose."""
        data, actuators = self._data, self._task.actuators
        data.qpos[:], data.ctrl[:] = measured.qpos, actuators.hold(measured, sag=True)
        actuators.settle(data)
        self._tie(measured, 1.0)

    def _advance(self, measured: mujoco.MjData, elapsed: float, sent: Callable[[float], Vector | None]) -> None:
        model, data, finest = self._model, self._data, self._task.model.opt.timestep
        elapsed = min(elapsed, self._task.spec.horizon)
        count = math.ceil(elapsed / finest - 1e-6) or 1
        model.opt.timestep = elapsed / count
        for step in range(count):
            ctrl = sent(measured.time - elapsed * (1 - (step + 0.5) / count))
            data.qpos[:], data.qvel[:], data.ctrl[:] = measured.qpos, measured.qvel, data.ctrl if ctrl is None else ctrl
            mujoco.mj_step(model, data)

    def _tie(self, measured: mujoco.MjData, share: float) -> None:
        """Move each integrating servo's setpoint towards the one that keeps its joint's measured motion."""
        model, data = self._model, self._data
        if not self._integrators.size:
            return
        data.qpos[:], data.qvel[:] = measured.qpos, measured.qvel
        mujoco.mj_fwdPosition(model, data)
        mujoco.mj_fwdVelocity(model, data)
        for actuator in self._integrators:
            act_at = model.actuator_actadr[actuator] + model.actuator_actnum[actuator] - 1
            output, force = model.actuator_outadr[actuator], 0.0
            if (joint := self._task.actuators.joint[model.actuator_ctrladr[actuator]]) >= 0:
                dof = model.jnt_dofadr[joint]
                force = (data.qfrc_bias[dof] - data.qfrc_passive[dof]) / model.actuator_gear[output, 0]
            offset, stiffness, damping = model.actuator_biasprm[actuator, :3]
            bias = offset + stiffness * data.actuator_length[output] + damping * data.actuator_velocity[output]
            data.act[act_at] += share * ((force - bias) / model.actuator_gainprm[actuator, 0] - data.act[act_at])
