"""Evaluating a task's costs and its success from a state."""

import math
from typing import NamedTuple

import mujoco
import numpy as np

from pmda_ros.native.record import Vector
from pmda_ros.physics.collision.distances import new_distances
from pmda_ros.physics.collision.sweep import TOUCH, begin_sweep, least_distance, new_sweep, sweep_step
from pmda_ros.physics.planning_model import copy_state
from pmda_ros.tasks.costs.kernel import task_cost
from pmda_ros.tasks.objective import Objective
from pmda_ros.tasks.task import Task

LONGEST_SWEEP = 0.025  # seconds, or one physics step; of the way between readings further apart too little is known


class Evaluation(NamedTuple):
    costs: Vector  # by term
    distances: Vector
    reached: bool  # every `success` distance holds
    touching: bool  # a forbidden contact, now or on the way from a reading just before


class CostEvaluator:
    """Works on its own mjData, so the caller's need hold no more than a state."""

    def __init__(self, task: Task, objective: Objective | None = None) -> None:
        self._task, self._data = task, mujoco.MjData(task.model)
        self.objective = objective or Objective(task)
        self._terms = self.objective.terms
        self._costs = self._terms.bind(task.model, self._data, task.limits)
        self.names = list(task.spec.costs)
        self._tolerances = np.array([task.spec.success.get(name, np.inf) for name in self.names])
        forbidden = task.limits.forbidden
        distances = new_distances(task.model, self._data, forbidden, np.full(len(forbidden), TOUCH))
        self._sweep = new_sweep(task.model, self._data, distances, task.limits.linkage)
        self.read(task.start(None))  # compiles
        sweep_step(self._sweep)
        self._data.time = math.nan

    def read(self, data: mujoco.MjData) -> Evaluation:
        if (terms := self.objective.terms) is not self._terms:
            self._terms, self._costs = terms, terms.bind(self._task.model, self._data, self._task.limits)
        costs, elapsed = self._costs, data.time - self._data.time
        copy_state(data, self._task.model, self._data)
        mujoco.mj_forward(self._task.model, self._data)
        task_cost(costs)
        follows = 0 < elapsed <= max(LONGEST_SWEEP, 1.5 * data.model.opt.timestep)
        (sweep_step if follows else begin_sweep)(self._sweep)
        distances = np.sqrt(costs.square)
        reached = bool((distances < self._tolerances).all())
        return Evaluation(costs.by_term.copy(), distances, reached, least_distance(self._sweep) < 0.0)
