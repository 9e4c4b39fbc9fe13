"""Changes to a planning model that would make rollouts cheaper and still predict well."""

import copy
import time
from collections.abc import Iterator
from typing import NamedTuple

import mujoco

from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.planning_model import PROBE_STEPS, TOLERATED_ERROR, copy_state, prediction_error

ALGORITHMS = {"newton": mujoco.mjtSolver.mjSOL_NEWTON, "pgs": mujoco.mjtSolver.mjSOL_PGS}
LEAST_GAIN = 1.3
LEAST_STEPS = 20  # per horizon
TIMINGS = 7


class Saving(NamedTuple):
    setting: str  # as `--set` takes it
    gain: float  # how many times cheaper a rollout gets
    error: float  # see `prediction_error`


def savings(
    model: mujoco.MjModel,
    cheap: mujoco.MjModel,
    actuators: Actuators,
    start: mujoco.MjData,
    horizon: float,
    period: float,
) -> Iterator[Saving]:
    """The probes see only the motion near `start`, so an offer must keep to half of the usual error."""
    for setting, cheaper in _candidates(cheap, min(period, horizon / LEAST_STEPS)):
        error = prediction_error(model, cheaper, actuators, start, PROBE_STEPS * cheaper.opt.timestep)
        if error < TOLERATED_ERROR / 2:
            gain = _rollout_seconds(cheap, start, horizon) / _rollout_seconds(cheaper, start, horizon)
            if gain >= LEAST_GAIN:
                yield Saving(setting, gain, error)


def _candidates(cheap: mujoco.MjModel, longest_step: float) -> Iterator[tuple[str, mujoco.MjModel]]:
    if (timestep := 2 * cheap.opt.timestep) <= longest_step + 1e-9:
        changed = copy.copy(cheap)
        changed.opt.timestep = timestep
        # Given a step, the planning model no longer looks for an integrator.
        discrete = cheap.opt.integrator == mujoco.mjtIntegrator.mjINT_DISCRETE
        yield f"timestep={timestep:g}" + " --set solver.integrator=discrete" * discrete, changed
    for name, solver in ALGORITHMS.items():
        if solver != cheap.opt.solver:
            changed = copy.copy(cheap)
            changed.opt.solver = solver
            yield f"solver.algorithm={name}", changed


def _rollout_seconds(model: mujoco.MjModel, start: mujoco.MjData, horizon: float) -> float:
    data, seconds = mujoco.MjData(model), []
    for _ in range(TIMINGS):
        copy_state(start, model, data)
        began = time.thread_time()
        mujoco.mj_step(model, data, max(1, round(horizon / model.opt.timestep)))
        seconds.append(time.thread_time() - began)
    return min(seconds)
