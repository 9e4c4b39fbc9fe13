"""One closed-loop episode of the paper's protocol: observe, search, apply the first action."""

import contextlib
from typing import NamedTuple

import numpy as np

from pmda_ros.bench.papers.classic import CLASSIC
from pmda_ros.bench.papers.locomotion import ROBOTS, locomotion
from pmda_ros.bench.papers.problem import (
    DISCOUNT,
    EPISODE_STEPS,
    ControlProblem,
    Environment,
    Outlook,
    begin_search,
    control_problem,
)
from pmda_ros.errors import PlanningError, unknown_name
from pmda_ros.native.jit import Callback
from pmda_ros.native.record import Matrix, Record, Vector
from pmda_ros.native.stream import new_stream
from pmda_ros.physics.workers import Workers
from pmda_ros.search.engine.parallel import Outcome, ParallelSearch
from pmda_ros.search.problem import DIVERGED, OK, call_step
from pmda_ros.search.registry import PlannerSettings


class Score(NamedTuple):
    discounted: float
    total: float
    length: int  # in steps


class _Move(Record):
    problem: ControlProblem
    action: Vector
    status: int


@Callback
def _apply(move: _Move) -> None:
    problem = move.problem
    move.status = call_step(problem.step, problem, problem.start, move.action, 0, problem.start)


class World:
    """The true model, with noise that depends on the seed alone: every planner meets the same."""

    def __init__(self, environment: Environment, seed: int, noisy: bool = True) -> None:
        self._random = np.random.default_rng([seed, 1])
        self._observation_noise = environment.observation_noise
        self._problem = control_problem(
            environment, self._random, Outlook(1, 1, "sampled" if noisy else "none"), cheap=False
        )
        self._problem.start, self._problem.stream = environment.first_state(seed), new_stream(seed, 0, 3)
        self.state = self._problem.start
        self._move = _Move(problem=self._problem)
        self._workers = Workers(_apply, [self._move])

    def observe(self) -> Vector:
        seen = self.state.copy()
        seen[: len(self._observation_noise)] += self._random.normal(scale=self._observation_noise)
        return seen

    def step(self, action: Vector) -> tuple[float, bool]:
        """Return the reward, and whether the episode has ended."""
        self._move.action = action
        if not self._workers.run() or self._move.status == DIVERGED:
            raise PlanningError(f"the true model diverged. {self._workers.last_error}")
        return self._problem.reward, self._move.status != OK


def load_environment(name: str) -> Environment:
    if name not in CLASSIC and name not in ROBOTS:
        raise unknown_name("environment", name, [*CLASSIC, *ROBOTS])
    return CLASSIC[name] if name in CLASSIC else locomotion(name)


def _actions(outcome: Outcome) -> Matrix:
    return outcome.path.actions[: outcome.path.length].copy()


def _best_random_plan(problem: ControlProblem, simulations: int, seed: int) -> Matrix:
    """A warm planner searches near a plan, and at first has none. Given none, this sampler draws uniformly."""
    with contextlib.closing(ParallelSearch([problem], PlannerSettings(name="predictive_sampling"), seed)) as scout:
        return _actions(scout.search(simulations=simulations))


def play(
    name: str, settings: PlannerSettings, outlook: Outlook, simulations: int, seed: int, steps: int = EPISODE_STEPS
) -> Score:
    """Levels end at fixed steps of the episode, so the last plan carries over by dropping a level that has passed."""
    environment = load_environment(name)
    world, random = World(environment, seed), np.random.default_rng([seed, 2])
    problem = control_problem(environment, random, outlook, cheap=True)
    simulations = max(1, simulations // (problem.scenarios or 1))  # each scenario counts as one
    rewards, plan = [], None
    with contextlib.closing(ParallelSearch([problem], settings, seed)) as planner:
        for step in range(steps):
            begin_search(problem, world.observe(), step, steps, random)
            scouting = simulations // 2 if plan is None and planner.warm else 0
            if scouting:
                plan = _best_random_plan(problem, scouting, seed)
            plan = _actions(planner.search(plan, simulations=simulations - scouting))
            reward, ended = world.step(plan[0])
            rewards.append(reward)
            if ended:
                break
            if problem.phase == outlook.hold - 1:
                plan = np.vstack([plan[1:], plan[-1]])
    return Score(float(DISCOUNT ** np.arange(len(rewards)) @ rewards), sum(rewards), len(rewards))
