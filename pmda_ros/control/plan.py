"""A timed plan."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmda_ros.native.record import Matrix, Vector


class Schedule(NamedTuple):
    """The result of one search."""

    start: float
    timestep: float
    rows: Matrix  # (steps + 1, row size): inputs, ctrl, ..., drawn point; row k holds during step k - 1
    ramped: NDArray[np.bool_]  # (nu,): setpoints, which move evenly through a step

    def ctrl(self, time: float) -> Vector:
        controls, steps = len(self.ramped), len(self.rows) - 1
        place = min(max((time - self.start) / self.timestep + 1e-9, 0.0), steps)
        step = min(int(place), steps - 1)
        before, after = self.rows[step : step + 2, controls : 2 * controls]
        return np.where(self.ramped, before + (place - step) * (after - before), after)


class Plan(NamedTuple):
    schedules: tuple[Schedule, ...]  # newest first; the older ones cover the delay before it starts
    cost: float  # predicted, per step
    simulations: int
    steps: int
    elapsed: float  # seconds

    @property
    def start(self) -> float:
        """When the plan takes over, on the state's clock."""
        return self.schedules[0].start

    @property
    def end(self) -> float:
        newest = self.schedules[0]
        return newest.start + newest.timestep * (len(newest.rows) - 1)

    @property
    def path(self) -> Matrix:
        """The predicted (steps, 3) positions of the goal term's point."""
        return self.schedules[0].rows[1:, -3:]

    def action(self, time: float) -> Vector:
        """Return the model's ctrl at a time on the state's clock. After the end it stays at its last value."""
        for schedule in self.schedules:
            if time >= schedule.start - 1e-9:
                break
        return schedule.ctrl(time)
