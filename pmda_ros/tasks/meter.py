"""Reading a task's costs and its success from a state."""

from typing import Any, NamedTuple

import mujoco
import numpy as np

from pmda_ros.native.record import Vector
from pmda_ros.physics.gaps import least_forbidden_gap
from pmda_ros.physics.planning_model import copy_state
from pmda_ros.tasks.cost_kernel import task_cost
from pmda_ros.tasks.task import Task


class Reading(NamedTuple):
    costs: Vector  # by term
    distances: Vector
    reached: bool  # every `success` distance holds
    touching: bool  # a forbidden contact


class Meter:
    """Works on its own mjData, so the caller's need hold no more than a state."""

    def __init__(self, task: Task) -> None:
        self._task, self._data = task, mujoco.MjData(task.model)
        self._terms = task.costs
        self._costs = self._terms.bind(task.model, self._data, task.limits)
        self.names = list(task.spec.costs)
        self._tolerances = np.array([task.spec.success.get(name, np.inf) for name in self.names])
        self.read(task.start(None))  # compiles

    def set_cost(self, name: str, weight: float | None = None, target: Any = None) -> None:
        self._terms = self._terms.changed(name, weight, target)
        self._costs = self._terms.bind(self._task.model, self._data, self._task.limits)

    def read(self, data: mujoco.MjData) -> Reading:
        costs = self._costs
        copy_state(data, self._task.model, self._data)
        mujoco.mj_forward(self._task.model, self._data)
        task_cost(costs)
        distances = np.sqrt(costs.square)
        reached = bool((distances < self._tolerances).all())
        return Reading(costs.by_term.copy(), distances, reached, least_forbidden_gap(costs.gaps) < 0.0)
