"""What the model does under given commands, for the checks."""

import copy
import math
from collections.abc import Callable, Iterator

import mujoco

from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.planning_model import copy_state
from pmda_ros.tasks.task import Task


class Forecast:
    def __init__(self, task: Task) -> None:
        self.model = copy.copy(task.planning_model)
        self.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_SENSOR
        self.data = mujoco.MjData(self.model)

    def start(self, measured: mujoco.MjData, compensation: Vector | float) -> None:
        """`compensation` is the force that the model is known to lack."""
        copy_state(measured, self.model, self.data)
        self.data.qfrc_applied[:] = compensation
        mujoco.mj_step1(self.model, self.data)

    def steps(
        self,
        until: float,
        longest_step: float,
        ctrl_at: Callable[[float], Vector | None],
        mocap_velocity: Matrix | None = None,
    ) -> Iterator[None]:
        """Pause after each step, with the geoms' poses current. Where `ctrl_at` gives None, the last ctrl holds."""
        model, data, began = self.model, self.data, self.data.time
        count = math.ceil((until - began) / longest_step - 1e-6)
        for index in range(count):
            model.opt.timestep = step = (until - began) / count
            if (ctrl := ctrl_at(began + (index + 0.5) * step)) is not None:
                data.ctrl = ctrl
            mujoco.mj_step2(model, data)
            if mocap_velocity is not None and model.nmocap:
                data.mocap_pos += step * mocap_velocity
            mujoco.mj_step1(model, data)
            yield
