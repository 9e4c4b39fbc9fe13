"""The planning model: the true model, made as cheap to step as its predictions allow."""

import copy
import math
from typing import Literal

import mujoco
import numpy as np
from pydantic import Field

from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.actuators import Actuators
from pmda_ros.physics.capi import INTEGRATION
from pmda_ros.table import Table

STEPS_PER_HORIZON = 50
MOST_STEPS = 5000
PROBES = 5
PROBE_STEPS = 12  # of the coarsest model
PROBE_STRENGTH = 0.15  # of each control's half-range
LEAST_MOTION = (1e-6, 1e-3)  # of the joints and of the geoms
STIFF = 0.5  # of a joint's inertia: what its servo's spring and damper add to it within a step
TOLERATED_ERROR = 0.25  # of the distance moved


class SolverSettings(Table):
    integrator: Literal["euler", "implicit", "implicitfast", "discrete"] | None = Field(
        None,
        description="Default: `implicitfast`, or `discrete` if the model uses it, has stiff servos that may touch "
        "things, or is predicted well only so.",
    )
    algorithm: Literal["newton", "cg", "pgs"] | None = Field(None, description="Default: the model's own solver.")
    iterations: int = Field(20, ge=1, le=1000, description="The most solver iterations per step.")
    tolerance: float = Field(1e-4, ge=0, le=1, description="The solver's tolerance.")


def planning_model(model: mujoco.MjModel, timestep: float, solver: SolverSettings) -> mujoco.MjModel:
    cheap = copy.copy(model)
    options = cheap.opt
    options.timestep, options.iterations, options.tolerance = timestep, solver.iterations, solver.tolerance
    if solver.algorithm:
        options.solver = getattr(mujoco.mjtSolver, f"mjSOL_{solver.algorithm.upper()}")
    if solver.integrator:
        options.integrator = getattr(mujoco.mjtIntegrator, f"mjINT_{solver.integrator.upper()}")
    elif options.integrator != mujoco.mjtIntegrator.mjINT_DISCRETE:
        options.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # A silent reset after an unstable step could pass for a good rollout.
    options.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
    options.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    return cheap


def exactly_solved(model: mujoco.MjModel) -> mujoco.MjModel:
    """Return a copy for finite differences. A looser solver would stop before it had noticed the difference."""
    exact = copy.copy(model)
    exact.opt.solver, exact.opt.tolerance = mujoco.mjtSolver.mjSOL_NEWTON, 1e-12
    return exact


def coarsest_good_model(
    model: mujoco.MjModel,
    actuators: Actuators,
    start: mujoco.MjData,
    horizon: float,
    period: float,
    solver: SolverSettings,
    touches: bool,
) -> mujoco.MjModel:
    """Return a model whose step is near horizon / 50 and fits the period, halved until the predictions are good.

    `touches` says whether the task allows any contact.
    """
    ratio = horizon / STEPS_PER_HORIZON / period
    timestep = period * round(ratio) if ratio >= 1 else period / round(1 / ratio)
    finest = max(model.opt.timestep, horizon / MOST_STEPS)
    duration = PROBE_STEPS * timestep
    while timestep > finest:
        # Only `discrete` lets the contact solver see a stiff servo; without it a wheel may push the wrong way.
        # The probes may touch nothing, so they cannot be left to find that out.
        integrators = [solver.integrator, solver.integrator or "discrete"]
        if touches and _has_stiff_servo(model, actuators, timestep):
            integrators.reverse()
        for integrator in integrators:
            cheap = planning_model(model, timestep, solver.model_copy(update={"integrator": integrator}))
            if prediction_error(model, cheap, actuators, start, duration) < TOLERATED_ERROR:
                return cheap
        timestep /= 2
    return planning_model(model, float(min(finest, horizon)), solver)


def _has_stiff_servo(model: mujoco.MjModel, actuators: Actuators, timestep: float) -> bool:
    inertia = (actuators.stiffness * timestep + actuators.damping) * timestep
    shares = inertia * model.dof_invweight0[model.jnt_dofadr[actuators.joint]]
    return bool((shares[actuators.joint >= 0] > STIFF).any())


def prediction_error(
    model: mujoco.MjModel, cheap: mujoco.MjModel, actuators: Actuators, start: mujoco.MjData, duration: float
) -> float:
    """Return how far the models end apart under the same random controls, as a share of the distance moved.

    It is the worse of the joints' and the geoms' errors: wheels can turn as predicted while their base does not.
    """
    random = np.random.default_rng(0)
    reach = PROBE_STRENGTH * (actuators.high - actuators.low) / 2
    for control in (c for c, kind in enumerate(actuators.kind) if kind == "position"):
        reach[control] = min(
            reach[control], 0.2 * duration * actuators.usual_speed(control) / abs(actuators.unit[control])
        )
    hold = actuators.hold(start, sag=True)
    errors = []
    for _ in range(PROBES):
        ctrls = np.clip(hold + reach * random.normal(size=(2, model.nu)), actuators.low, actuators.high)
        true, predicted = (_end_pose(each, start, ctrls, duration) for each in (model, cheap))
        if predicted is None:
            return math.inf
        if true is not None:
            errors.append(_apart(model, true, predicted) / (_apart(model, true, start) + LEAST_MOTION))
    return float(np.median(errors, axis=0).max()) if errors else math.inf


def copy_state(source: mujoco.MjData, model: mujoco.MjModel, target: mujoco.MjData) -> None:
    mujoco.mj_copyState(model, source, target, INTEGRATION)


def _end_pose(model: mujoco.MjModel, start: mujoco.MjData, ctrls: Matrix, duration: float) -> mujoco.MjData | None:
    data = mujoco.MjData(model)
    copy_state(start, model, data)
    try:
        for ctrl in ctrls:
            data.ctrl[:] = ctrl
            mujoco.mj_step(model, data, max(1, round(duration / len(ctrls) / model.opt.timestep)))
    except mujoco.FatalError:
        return None
    return None if data.warning.number.any() else data


def _apart(model: mujoco.MjModel, first: mujoco.MjData, second: mujoco.MjData) -> Vector:
    difference = np.zeros(model.nv)
    mujoco.mj_differentiatePos(model, difference, 1.0, first.qpos, second.qpos)
    for data in (first, second):
        mujoco.mj_kinematics(model, data)
    return np.array([np.linalg.norm(difference), np.linalg.norm(first.geom_xpos - second.geom_xpos)])
