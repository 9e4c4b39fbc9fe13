"""A timed plan."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pmda_ros.errors import InputError
from pmda_ros.mpc.rollout.layout import drawn_points, row_ctrl
from pmda_ros.native.jit import compiled
from pmda_ros.native.record import Matrix, Vector

MEAN_SAMPLES = 8

SentCommands = Callable[[float], Vector | None]  # the ctrl in effect at a time, if that is known


@compiled
def _sample(
    rows: Matrix, ramped: NDArray[np.bool_], timestep: float, ctrls: Matrix, first: float, every: float, least: float
) -> None:
    """Times count from the schedule's start. Leave the ctrls of those before `least`."""
    controls, steps = len(ramped), len(rows) - 1
    for index in range(len(ctrls)):
        time = first + index * every
        if time < least:
            continue
        place = time / timestep + 1e-9
        step = int(place) if 0.0 < place < steps else steps - 1 if place > 0.0 else 0
        share = 0.0 if place < 0.0 else 1.0 if place > steps else place - step
        for control in range(controls):
            before, after = row_ctrl(rows[step], controls)[control], row_ctrl(rows[step + 1], controls)[control]
            ctrls[index, control] = before + share * (after - before) if ramped[control] else after


class Schedule(NamedTuple):
    """The result of one search."""

    start: float
    timestep: float
    rows: Matrix  # (steps + 1, row size), as in rollout/layout.py; row k holds during step k - 1
    ramped: NDArray[np.bool_]  # (nu,): setpoints, which move evenly through a step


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
        return drawn_points(self.schedules[0].rows[1:])

    def action(self, time: float) -> Vector:
        """Return the model's ctrl at a time on the state's clock. After the end it stays at its last value."""
        ctrls = np.empty((1, len(self.schedules[0].ramped)))
        self.sample(ctrls, float(time), 0.0)
        return np.asarray(ctrls[0])

    def mean_action(self, time: float, seconds: float) -> Vector:
        """Return the ctrl that errs least if it has to be held for so long from `time`."""
        ctrls, every = np.empty((MEAN_SAMPLES, len(self.schedules[0].ramped))), seconds / MEAN_SAMPLES
        self.sample(ctrls, time + every / 2, every)
        return np.asarray(ctrls.sum(axis=0) / MEAN_SAMPLES)

    def sample(self, ctrls: Matrix, first: float, every: float) -> None:
        """Fill each row with the action at a time: `first`, and then `every` so many seconds."""
        _check_samples(ctrls, len(self.schedules[0].ramped))
        if math.isnan(first) or not math.isfinite(every):
            raise InputError(f"a plan is sampled at times in seconds, not at {first} and then every {every}")
        least = -math.inf  # the oldest also stands for the time before it
        for start, timestep, rows, ramped in reversed(self.schedules):
            _sample(rows, ramped, timestep, ctrls, first - start, float(every), least)
            least = -1e-9


def _check_samples(ctrls: Matrix, controls: int) -> None:
    """Compiled code writes to the array unchecked."""
    if not isinstance(ctrls, np.ndarray):
        given = type(ctrls).__name__
    elif ctrls.dtype != np.float64 or ctrls.shape[1:] != (controls,):
        given = f"{ctrls.dtype} of shape {ctrls.shape}"
    elif not ctrls.flags.writeable:
        given = "a read-only one"
    else:
        return
    raise InputError(f"ctrls: should be a writable float64 array of shape (samples, {controls}), not {given}")


def ctrls_in_effect(
    ctrls: Matrix, first: float, every: float, sent: SentCommands | None, otherwise: Plan | Vector
) -> None:
    """Fill rows as `Plan.sample` does, with what was sent. Where that is unknown a plan acts, or else a ctrl holds."""
    filled = False
    for index in range(len(ctrls)):
        ctrl = sent(first + index * every) if sent else None
        if ctrl is not None:
            ctrls[index] = ctrl
        elif not isinstance(otherwise, Plan):
            ctrls[index] = ctrls[index - 1] if index else otherwise
        elif not filled:
            otherwise.sample(ctrls[index:], first + index * every, every)
            filled = True
