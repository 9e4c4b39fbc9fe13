"""CartPole, Pendulum, MountainCar and Acrobot: Gymnasium's equations and first states, with continuous actions."""

import math

import numpy as np

from pmda_ros.bench.papers.problem import DYNAMICS_NOISE, OBSERVATION_NOISE, ControlProblem, Environment
from pmda_ros.native.basics import clip
from pmda_ros.native.jit import Callback, compiled
from pmda_ros.native.record import Vector
from pmda_ros.search.problem import OK, TERMINAL

GRAVITY = 9.8

CART_FORCE = 30.0  # N at full action, as in POLY-HOOT's experiments
CART_PERIOD = 0.02
TOTAL_MASS, POLE_MASS, POLE_HALF_LENGTH = 1.1, 0.1, 0.5
TRACK_END, POLE_FALLEN = 2.4, math.radians(12)

PENDULUM_PERIOD = 0.05
PENDULUM_BONUS = 20.0  # per step; inferred from the paper's returns

CAR_POWER, CAR_SLOPE = 0.0015, 0.0025
CAR_LEFT, CAR_GOAL, CAR_RIGHT = -1.2, 0.45, 0.6
CAR_TOP_SPEED = 0.07
CAR_PRIZE = 100.0
CAR_ACTION_COST = 0.001  # Gymnasium has 0.1; the paper's failed episodes cost only about 0.02

ACROBOT_PERIOD = 0.2
ACROBOT_TOP_SPEEDS = (4 * math.pi, 9 * math.pi)


@compiled
def _wrapped(angle: float) -> float:
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@Callback
def advance_cartpole(problem: ControlProblem, state: Vector, action: Vector) -> int:
    """The state is the cart's position and speed, then the pole's angle and spin."""
    sine, cosine = math.sin(state[2]), math.cos(state[2])
    leverage = POLE_MASS * POLE_HALF_LENGTH / TOTAL_MASS
    push = CART_FORCE / TOTAL_MASS * action[0] + leverage * state[3] ** 2 * sine
    tipping = (GRAVITY * sine - cosine * push) / (4 / 3 * POLE_HALF_LENGTH - leverage * cosine**2)
    state[0] += CART_PERIOD * state[1]
    state[1] += CART_PERIOD * (push - leverage * tipping * cosine)
    state[2] += CART_PERIOD * state[3]
    state[3] += CART_PERIOD * tipping
    problem.reward = 1.0
    return TERMINAL if abs(state[0]) > TRACK_END or abs(state[2]) > POLE_FALLEN else OK


@Callback
def advance_pendulum(problem: ControlProblem, state: Vector, action: Vector) -> int:
    """The state is the angle from upright, and the spin."""
    angle = _wrapped(state[0])
    problem.reward = PENDULUM_BONUS - angle**2 - 0.1 * state[1] ** 2 - 0.001 * action[0] ** 2
    state[1] = clip(state[1] + PENDULUM_PERIOD * (15.0 * math.sin(angle) + 3.0 * action[0]), -8.0, 8.0)
    state[0] = angle + PENDULUM_PERIOD * state[1]
    return OK


@compiled
def drive_car(position: float, speed: float, push: float) -> tuple[float, float, float, bool]:
    """Return the next position and speed, the reward, and whether the car has arrived."""
    speed = clip(speed + CAR_POWER * push - CAR_SLOPE * math.cos(3.0 * position), -CAR_TOP_SPEED, CAR_TOP_SPEED)
    position = clip(position + speed, CAR_LEFT, CAR_RIGHT)
    if position == CAR_LEFT:
        speed = max(speed, 0.0)
    arrived = position >= CAR_GOAL and speed >= 0.0
    return position, speed, CAR_PRIZE * arrived - CAR_ACTION_COST * push**2, arrived


@Callback
def advance_car(problem: ControlProblem, state: Vector, action: Vector) -> int:
    state[0], state[1], problem.reward, arrived = drive_car(state[0], state[1], action[0])
    return TERMINAL if arrived else OK


@compiled
def _acrobot_accelerations(
    shoulder: float, elbow: float, first_spin: float, second_spin: float, torque: float
) -> tuple[float, float]:
    """Solve the equations of motion of two links of unit mass, length and inertia."""
    sine, cosine = math.sin(elbow), math.cos(elbow)
    whole, coupling, forearm = 3.5 + cosine, 1.25 + 0.5 * cosine, 1.25  # the mass matrix
    forearm_weight = 0.5 * GRAVITY * math.sin(shoulder + elbow)
    first = sine * second_spin * (0.5 * second_spin + first_spin) - 1.5 * GRAVITY * math.sin(shoulder) - forearm_weight
    second = torque - 0.5 * sine * first_spin**2 - forearm_weight
    inverse = 1.0 / (whole * forearm - coupling**2)
    return inverse * (forearm * first - coupling * second), inverse * (whole * second - coupling * first)


@Callback
def advance_acrobot(problem: ControlProblem, state: Vector, action: Vector) -> int:
    """The state is two angles and their spins. One step of the classical Runge-Kutta method."""
    shoulder, elbow, first_spin, second_spin = state[0], state[1], state[2], state[3]
    rates = (0.0, 0.0, 0.0, 0.0)
    for reach, weight in ((0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6)):
        ahead = reach * ACROBOT_PERIOD
        first, second = first_spin + ahead * rates[2], second_spin + ahead * rates[3]
        gains = _acrobot_accelerations(shoulder + ahead * rates[0], elbow + ahead * rates[1], first, second, action[0])
        rates = (first, second, gains[0], gains[1])
        for i in range(4):
            state[i] += weight * ACROBOT_PERIOD * rates[i]
    for link in range(2):
        state[link] = _wrapped(state[link])
        state[2 + link] = clip(state[2 + link], -ACROBOT_TOP_SPEEDS[link], ACROBOT_TOP_SPEEDS[link])
    # The paper's rewards are at most 1. This is 0 when hanging, and 1 above the height of Gymnasium's goal.
    problem.reward = min((2.0 - math.cos(state[0]) - math.cos(state[0] + state[1])) / 3.0, 1.0)
    return OK


def _environment(
    advance: Callback, most_action: float, lowest: list[float], highest: list[float], units: list[float] | None = None
) -> Environment:
    """First states are uniform between `lowest` and `highest`. `units` scales each coordinate's noise."""
    scale = np.array(units or [1.0] * len(lowest))
    return Environment(
        lambda _cheap: ControlProblem(
            start=np.zeros(len(lowest)), low=[-most_action], high=[most_action], advance=advance.address
        ),
        lambda seed: np.random.default_rng(seed).uniform(lowest, highest),
        DYNAMICS_NOISE * scale,
        OBSERVATION_NOISE * scale,
    )


CLASSIC = {
    "CartPole": _environment(advance_cartpole, 1.0, [-0.05] * 4, [0.05] * 4),
    "Pendulum": _environment(advance_pendulum, 2.0, [-math.pi, -1.0], [math.pi, 1.0]),
    # Noise of 0.01 on the speed would be seven times the engine's power, and would carry the car up by itself.
    "MountainCar": _environment(advance_car, 1.0, [-0.6, 0.0], [-0.4, 0.0], [1.0, CAR_TOP_SPEED]),
    "Acrobot": _environment(advance_acrobot, 1.0, [-0.1] * 4, [0.1] * 4),
}
