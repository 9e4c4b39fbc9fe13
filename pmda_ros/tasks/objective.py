"""The objective: what a task asks for now. It is the one owner of weights, targets and the goal while they change."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from pmda_ros.native.record import Vector
from pmda_ros.tasks.task import Task


class Objective:
    """Any thread may change it. Readers take `terms`, which is immutable and is replaced whole."""

    def __init__(self, task: Task) -> None:
        self.terms, self.goal = task.costs, task.spec.goal
        self.changes: Mapping[str, Any] = {}  # those made by parameter
        self._changing = threading.Lock()

    def set_cost(self, name: str, weight: float | None = None, target: Any = None) -> None:
        with self._changing:
            self.terms = self.terms.changed(name, weight, target)

    def set_parameters(self, values: Mapping[str, Any]) -> None:
        """Set every `costs.NAME.weight` and `costs.NAME.target`, or raise InputError and change nothing."""
        with self._changing:
            terms = self.terms
            for parameter, value in values.items():
                name, _, key = parameter.removeprefix("costs.").rpartition(".")
                terms = terms.changed(name, **{key: value})
            self.terms, self.changes = terms, {**self.changes, **values}

    def parameters(self) -> dict[str, Any]:
        """Return the weights and targets, by parameter name. A target that is another signal is JSON text."""
        return {
            f"costs.{name}.{key}": value
            if isinstance(value, float | list)
            else value.model_dump_json(exclude_unset=True)
            for name, term in self.terms.terms.items()
            for key, value in (("weight", term.spec.weight), ("target", term.spec.target))
        }

    def goal_point(self) -> Vector | None:
        """Return the goal term's target if it is a fixed position, with NaN where the term leaves an axis free."""
        term = self.terms.terms.get(self.goal or "")
        if term is None or not term.spec.position or not isinstance(term.target, np.ndarray):
            return None
        point = np.full(3, np.nan)
        point[term.spec.index or slice(None)] = term.target
        return point
