"""Building the Problem of a MuJoCo task, one per worker."""

import ctypes
import math

import mujoco
import numpy as np

from pmda_ros.mpc.ilqr.backward_pass import GuidedProblem, adopt, new_linear_model, suggest
from pmda_ros.mpc.rollout.parameterisation import Channels, horizon_steps
from pmda_ros.mpc.rollout.step import step_robot
from pmda_ros.mpc.rollout.step_bias import bias_seconds, biased_joints
from pmda_ros.native.record import Ints
from pmda_ros.physics.capi import INTEGRATION
from pmda_ros.search.tree.nodes import check_tree_memory
from pmda_ros.tasks.task import Task

KNOT_SPACING = 1.4  # levels lengthen by this power: the near future is planned in finer detail
SMALL_MODEL = 12  # degrees of freedom
SKETCHES, SKETCH_POINTS = 128, 5
SERIALS_PER_WORKER = 2.0**44


def level_boundaries(steps: int, knots: int) -> Ints:
    knots = min(knots, steps)
    spare = (steps - knots) * np.linspace(0, 1, knots + 1) ** KNOT_SPACING
    return np.arange(knots + 1) + np.round(spare).astype(np.int64)


def drawn_point(task: Task) -> tuple[str, int]:
    """Return the mjData field and index of the point that stands for the robot in pictures."""
    terms = task.costs.terms
    for term in ([terms[task.spec.goal]] if task.spec.goal else []) + list(terms.values()):
        if term.spec.position:
            field, index, _ = term.source.components[0]
            return field, index // 3
    return ("site_xpos", task.model.nsite - 1) if task.model.nsite else ("xipos", task.model.nbody - 1)


def robot_problem(task: Task, channels: Channels, data: mujoco.MjData, worker: int) -> GuidedProblem:
    """`data` belongs to the planning model and becomes the Problem's own."""
    model, spec = task.planning_model, task.spec
    timestep, controls = model.opt.timestep, model.nu
    steps = horizon_steps(task)
    boundaries = level_boundaries(steps, spec.knots)
    physics_size = mujoco.mj_stateSize(model, INTEGRATION)
    trace_size = np.diff(boundaries).max() * channels.row_size
    field, index = drawn_point(task)
    # Each counter is a pair of 32-bit integers, `lastinfo` first.
    warnings = (ctypes.c_int64 * len(data.warning)).from_address(data.warning.lastinfo.ctypes.data)
    costs = task.costs.bind(model, data, task.limits)
    state_size = physics_size + 1 + 2 * controls + trace_size
    check_tree_memory(spec.planner.tree_nodes or 0, state_size, controls)  # before compiling
    noisy, published = spec.noise.ctrl > 0 or spec.noise.qvel > 0, spec.planner.variant == "paper"
    reach = np.ones(controls) if published else channels.reach
    biased = biased_joints(task)
    problem = GuidedProblem(
        start=np.zeros(state_size),
        low=-reach,
        high=reach,
        depth=len(boundaries) - 1,
        discount=1.0,
        stochastic=noisy and published,
        hedges=noisy and not published,
        reward_bound=0.0,
        step=step_robot.address,
        model=model._address,
        data=data._address,
        costs=costs,
        channels=channels,
        timestep=timestep,
        springs_at_step_end=model.opt.integrator == mujoco.mjtIntegrator.mjINT_DISCRETE,
        clock_mask=3 if model.nv <= SMALL_MODEL and model.nmesh == 0 else 0,
        terminal_steps=spec.terminal / timestep,
        boundaries=boundaries,
        reference=np.zeros((steps, channels.row_size)),
        extra_force=np.zeros(model.nv),
        mocap_velocity=np.zeros(3 * model.nmocap),
        mocap_pos=data.mocap_pos.reshape(-1),
        ctrl_noise=spec.noise.ctrl * (channels.ctrl_high - channels.ctrl_low) / 2,
        qvel_noise=spec.noise.qvel * math.sqrt(timestep),
        drawn_at=getattr(data, field)[index].ctypes.data,
        sketches=np.zeros((SKETCHES, 3 * SKETCH_POINTS)),
        physics_size=physics_size,
        ctrl_at=mujoco.mj_stateSize(model, INTEGRATION & (int(mujoco.mjtState.mjSTATE_CTRL) - 1)),
        biased_places=biased.places,
        biased_dofs=biased.dofs,
        bias_seconds=bias_seconds(task.model, timestep),
        next_serial=worker * SERIALS_PER_WORKER,
        warnings=np.ctypeslib.as_array(warnings),
        inputs=np.zeros(controls),
        wanted=np.zeros(controls),
        act=data.act,
        acceleration=np.zeros(model.nv),
        force=np.zeros(model.nv),
        **{name: getattr(data, name) for name in ("qfrc_bias", "qfrc_passive", "qfrc_gravcomp", "qfrc_applied")},
    )
    if channels.states:
        problem.linear = new_linear_model(task.exact_planning_model, data, channels, steps, len(costs.errors))
        problem.reference, problem.deviation = problem.linear.rows[1:], np.zeros(len(problem.linear.riccati.value))
        problem.gains = np.zeros((steps * controls, len(problem.deviation)))
        problem.suggest, problem.adopt = suggest.address, adopt.address
    return problem
