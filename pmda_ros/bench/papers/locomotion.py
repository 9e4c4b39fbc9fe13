"""Hopper, Walker2d, Ant and Humanoid: Gymnasium's models, with the rewards and endings of their version 5.

A state is qpos, qvel, the solver's warm start, and how far forward the robot was after the last step.
"""

import functools
import math
from typing import Any, NamedTuple

import mujoco
import numpy as np

from pmda_ros.bench.papers.problem import DYNAMICS_NOISE, OBSERVATION_NOISE, ControlProblem, Environment
from pmda_ros.errors import require_extra
from pmda_ros.native.basics import clip, copy
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Vector
from pmda_ros.physics.capi import mj_getState, mj_resetData, mj_rnePostConstraint, mj_setState, mj_step
from pmda_ros.physics.loading.model_file import route_warnings
from pmda_ros.physics.planning_model import SolverSettings, planning_model
from pmda_ros.search.problem import DIVERGED, OK, TERMINAL

PARTS = int(mujoco.mjtState.mjSTATE_QPOS) | int(mujoco.mjtState.mjSTATE_QVEL) | int(mujoco.mjtState.mjSTATE_WARMSTART)
RUNAWAY = 1e6  # no sound state holds a larger position or speed
MOST_CONTACT_COST = 10.0


class Robot(NamedTuple):
    planning_substeps: int  # of the cheap model, per step of the environment
    healthy: dict[int, tuple[float, float]]  # ranges of qpos, by index
    control_cost: float
    tracked: str = "qpos"  # the field of mjData that measures progress
    healthy_reward: float = 1.0
    forward_weight: float = 1.0
    contact_cost: float = 0.0
    contact_clip: float = math.inf
    state_limit: float = math.inf  # on every other position and speed, but the distance covered


ROBOTS = {
    "Hopper": Robot(1, {1: (0.7, math.inf), 2: (-0.2, 0.2)}, 1e-3, state_limit=100.0),
    "Walker2d": Robot(1, {1: (0.8, 2.0), 2: (-1.0, 1.0)}, 1e-3),
    "Ant": Robot(2, {2: (0.2, 1.0)}, 0.5, "xpos", contact_cost=5e-4, contact_clip=1.0),
    "Humanoid": Robot(1, {2: (1.0, 2.0)}, 0.1, "xipos", healthy_reward=5.0, forward_weight=1.25, contact_cost=5e-7),
}


class Locomotion(ControlProblem):
    model: int
    data: int
    substeps: int
    stepping: bool  # still set on entry if the last step failed
    ctrl: Vector
    contact_forces: Vector  # cfrc_ext
    tracked: Vector
    shares: Vector  # the distance covered is their dot product with `tracked`
    healthy_low: Vector  # (nq + nv,)
    healthy_high: Vector
    healthy_reward: float
    reward_per_metre: float
    control_cost: float
    contact_cost: float
    contact_clip: float


@compiled
def _costs(problem: Locomotion, action: Vector) -> float:
    effort = impact = 0.0
    for control in action:
        effort += control**2
    if problem.contact_cost > 0.0:
        mj_rnePostConstraint(problem.model, problem.data)
        for force in problem.contact_forces:
            impact += clip(force, -problem.contact_clip, problem.contact_clip) ** 2
    return problem.control_cost * effort + min(problem.contact_cost * impact, MOST_CONTACT_COST)


@Callback
def advance_robot(problem: Locomotion, state: Vector, action: Vector) -> int:
    if problem.stepping:
        mj_resetData(problem.model, problem.data)
    problem.stepping = True
    mj_setState(problem.model, problem.data, state.ctypes.data, PARTS)
    copy(problem.ctrl, action)
    for _ in range(problem.substeps):
        mj_step(problem.model, problem.data)
    mj_getState(problem.model, problem.data, state.ctypes.data, PARTS)
    healthy, distance = True, 0.0
    for i in range(len(problem.healthy_low)):
        if not abs(state[i]) < RUNAWAY:
            return DIVERGED
        healthy = healthy and problem.healthy_low[i] < state[i] < problem.healthy_high[i]
    for i in range(len(problem.shares)):
        distance += problem.shares[i] * problem.tracked[i]
    progress, state[-1] = distance - state[-1], distance
    problem.reward = problem.reward_per_metre * progress + healthy * problem.healthy_reward - _costs(problem, action)
    problem.stepping = False
    return OK if healthy else TERMINAL


def _shares(model: mujoco.MjModel, tracked: str) -> Vector:
    """Pick x from the root's slide, the torso's position or the centre of mass."""
    if tracked == "qpos":
        return np.ones(1)
    masses = model.body_mass if tracked == "xipos" else np.arange(model.nbody) == 1
    return np.outer(masses / masses.sum(), [1.0, 0.0, 0.0]).ravel()


def _dynamics(robot: Robot, original: Any, cheap: bool) -> Locomotion:
    model, substeps = original.model, original.frame_skip
    if cheap:
        substeps = robot.planning_substeps
        model = planning_model(model, original.dt / substeps, SolverSettings())
        model.opt.solver = mujoco.mjtSolver.mjSOL_NEWTON
    data = mujoco.MjData(model)
    healthy = np.tile([-robot.state_limit, robot.state_limit], (model.nq + model.nv, 1))
    for index, limits in ({0: (-math.inf, math.inf)} | robot.healthy).items():
        healthy[index] = limits
    problem = Locomotion(
        start=np.zeros(mujoco.mj_stateSize(model, PARTS) + 1),
        low=model.actuator_ctrlrange[:, 0],
        high=model.actuator_ctrlrange[:, 1],
        advance=advance_robot.address,
        model=model._address,
        data=data._address,
        substeps=substeps,
        ctrl=data.ctrl,
        contact_forces=data.cfrc_ext.reshape(-1),
        tracked=getattr(data, robot.tracked).reshape(-1),
        shares=_shares(model, robot.tracked),
        healthy_low=healthy[:, 0],
        healthy_high=healthy[:, 1],
        healthy_reward=robot.healthy_reward,
        reward_per_metre=robot.forward_weight / original.dt,
        control_cost=robot.control_cost,
        contact_cost=robot.contact_cost,
        contact_clip=robot.contact_clip,
    )
    problem.keep_alive(model, data)
    return problem


def _first_state(robot: Robot, original: Any, seed: int) -> Vector:
    original.reset(seed=seed)
    data, shares = original.data, _shares(original.model, robot.tracked)
    distance = shares @ getattr(data, robot.tracked).ravel()[: len(shares)]
    return np.concatenate([data.qpos, data.qvel, data.qacc_warmstart, [distance]])


@functools.cache
def locomotion(name: str) -> Environment:
    require_extra("gymnasium", "gymnasium", "imageio")
    import gymnasium

    route_warnings()
    robot = ROBOTS[name]
    original: Any = gymnasium.make(f"{name}-v5").unwrapped
    model = original.model
    return Environment(
        functools.partial(_dynamics, robot, original),
        functools.partial(_first_state, robot, original),
        # A jump in position would push a foot into the floor.
        np.concatenate([np.zeros(model.nq), np.full(model.nv, DYNAMICS_NOISE)]),
        np.full(model.nq + model.nv, OBSERVATION_NOISE),
    )
