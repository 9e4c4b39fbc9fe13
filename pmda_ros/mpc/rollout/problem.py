"""The records of a MuJoCo task's Problem, one set for each worker."""

from pmda_ros.mpc.rollout.layout import Layout
from pmda_ros.mpc.rollout.parameterisation import Parameterisation
from pmda_ros.native.jit import by_address
from pmda_ros.native.record import Ints, Matrix, Record, Vector
from pmda_ros.physics.moving_bodies import MovingBodies
from pmda_ros.search.problem import Problem
from pmda_ros.tasks.costs.kernel import Costs


class Simulation(Record):
    """The planning model and an mjData. The arrays are the mjData's own."""

    model: int
    data: int
    timestep: float
    springs_at_step_end: bool  # as in the discrete integrator
    clock_mask: int  # small models step so fast that the clock is read only every few steps
    serial: float  # of the state that the mjData holds
    next_serial: float
    stepping: bool  # still set on entry if a MuJoCo error cut the last call short
    bodies: MovingBodies
    warnings: Ints
    qpos: Vector
    qvel: Vector
    act: Vector
    ctrl: Vector
    qfrc_bias: Vector
    qfrc_passive: Vector
    qfrc_gravcomp: Vector
    qfrc_applied: Vector


class Actuation(Record):
    steers: bool  # motors are pulled towards the nominal trajectory
    feedback_law: int  # address, optional
    applied: Vector  # (controls,): the inputs of the last step
    wanted: Vector  # scratch (controls,)
    correction: Vector
    acceleration: Vector  # scratch (nv,)
    force: Vector


class Noise(Record):
    ctrl: Vector  # standard deviations, per step
    qvel: float
    antithetic: bool  # see `simulate_segment`
    common_seed: int  # of this search's draws


class Sketches(Record):
    point_at: int  # address of the point whose path is drawn
    ring: Matrix  # the latest segments, each as a few points
    count: int


class RobotProblem(Problem):
    simulation: Simulation
    inputs: Parameterisation
    layout: Layout
    actuation: Actuation
    costs: Costs
    noise: Noise
    sketches: Sketches
    boundaries: Ints  # (depth + 1,): each segment's first step
    terminal_steps: float
    nominal: Matrix  # (steps, row size): the trajectory that actions are offsets from


@by_address
def call_feedback_law(address: int, problem: RobotProblem, step: int, row: Vector, alpha: float) -> int:
    """Write the actuation's `correction` for the row's state vector. Return 0 if the step has no law."""
    raise NotImplementedError
