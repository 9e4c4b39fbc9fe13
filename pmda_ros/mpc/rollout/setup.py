"""Building the Problem of a MuJoCo task, one per worker."""

import ctypes
import math

import mujoco
import numpy as np

from pmda_ros.mpc.rollout.layout import Layout, new_layout
from pmda_ros.mpc.rollout.parameterisation import Parameterisation, horizon_steps
from pmda_ros.mpc.rollout.problem import Actuation, Noise, RobotProblem, Simulation, Sketches
from pmda_ros.mpc.rollout.step import simulate_segment, step_robot
from pmda_ros.native.record import Ints, Matrix
from pmda_ros.physics.moving_bodies import moving_bodies
from pmda_ros.search.tree.nodes import check_tree_memory
from pmda_ros.tasks.task import Task

KNOT_SPACING = 1.4  # segments lengthen by this power: the near future is planned in finer detail
SMALL_MODEL = 12  # degrees of freedom
SKETCHES, SKETCH_POINTS = 128, 5
SERIALS_PER_WORKER = 2.0**44


def segment_boundaries(steps: int, knots: int) -> Ints:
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


def _simulation(model: mujoco.MjModel, data: mujoco.MjData, mocap_velocity: Matrix, worker: int) -> Simulation:
    # Each counter is a pair of 32-bit integers, `lastinfo` first.
    warnings = (ctypes.c_int64 * len(data.warning)).from_address(data.warning.lastinfo.ctypes.data)
    fields = ("qpos", "qvel", "act", "ctrl", "qfrc_bias", "qfrc_passive", "qfrc_gravcomp", "qfrc_applied")
    return Simulation(
        model=model._address,
        data=data._address,
        timestep=model.opt.timestep,
        springs_at_step_end=model.opt.integrator == mujoco.mjtIntegrator.mjINT_DISCRETE,
        clock_mask=3 if model.nv <= SMALL_MODEL and model.nmesh == 0 else 0,
        next_serial=worker * SERIALS_PER_WORKER,
        bodies=moving_bodies(data, mocap_velocity),
        warnings=np.ctypeslib.as_array(warnings),
        **{name: getattr(data, name) for name in fields},
    )


def robot_layout(task: Task, inputs: Parameterisation, linearised: bool) -> Layout:
    return new_layout(task, inputs, np.diff(segment_boundaries(horizon_steps(task), task.spec.knots)).max(), linearised)


def fill_problem(
    problem: RobotProblem,
    task: Task,
    inputs: Parameterisation,
    layout: Layout,
    data: mujoco.MjData,
    mocap_velocity: Matrix,
    worker: int,
) -> None:
    """`data` belongs to the planning model and becomes the Problem's own."""
    model, spec, steps = task.planning_model, task.spec, horizon_steps(task)
    check_tree_memory(spec.planner.tree_nodes or 0, layout.state_size, model.nu)  # before compiling
    noisy, published = spec.noise.ctrl > 0 or spec.noise.qvel > 0, spec.planner.variant == "paper"
    problem.start, problem.high = np.zeros(layout.state_size), np.ones(model.nu) if published else inputs.reach
    problem.low, problem.boundaries = -problem.high, segment_boundaries(steps, spec.knots)
    problem.depth, problem.discount, problem.stochastic = len(problem.boundaries) - 1, 1.0, noisy and published
    problem.step, problem.step_with_feedback = step_robot.address, simulate_segment.address
    problem.simulation, problem.inputs = _simulation(model, data, mocap_velocity, worker), inputs
    problem.layout, problem.nominal = layout, np.zeros((steps, layout.row_size))
    problem.costs, problem.terminal_steps = (
        task.costs.bind(model, data, task.limits),
        spec.terminal / model.opt.timestep,
    )
    problem.actuation = Actuation(
        **{name: np.zeros(model.nu) for name in ("applied", "wanted", "correction")},
        **{name: np.zeros(model.nv) for name in ("acceleration", "force")},
    )
    problem.noise = Noise(
        ctrl=spec.noise.ctrl * (inputs.ctrl_high - inputs.ctrl_low) / 2,
        qvel=spec.noise.qvel * math.sqrt(model.opt.timestep),
        antithetic=noisy and not published,
    )
    field, index = drawn_point(task)
    problem.sketches = Sketches(
        point_at=getattr(data, field)[index].ctypes.data, ring=np.zeros((SKETCHES, 3 * SKETCH_POINTS))
    )
