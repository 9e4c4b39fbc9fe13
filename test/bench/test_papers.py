"""The paper's control problems against Gymnasium, and episodes on them."""

import importlib

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_problems import QUICK

from pmda_ros.bench.papers.episode import World, load_environment, play
from pmda_ros.bench.papers.locomotion import ROBOTS
from pmda_ros.bench.papers.optimum import CarValues, follow
from pmda_ros.bench.papers.problem import Outlook, begin_search, control_problem
from pmda_ros.bench.runner.session import Session
from pmda_ros.errors import InputError
from pmda_ros.native.jit import compiled
from pmda_ros.native.stream import new_stream
from pmda_ros.search.problem import OK, TERMINAL, call_step
from pmda_ros.search.registry import PlannerSettings

pytestmark = pytest.mark.slow

WARM, PAPER = (PlannerSettings(variant=variant) for variant in ("warm", "paper"))


def step_cartpole(original, action):
    original.force_mag = 30 * action
    return original.step(1)[1:3]


def step_pendulum(original, action):
    _, reward, ended, *_ = original.step([action])
    return reward + 20, ended


def step_car(original, action):
    _, reward, ended, *_ = original.step([action])
    return reward + (0.1 - 0.001) * action**2, ended


def step_acrobot(original, action):
    original.AVAIL_TORQUE = [action]
    (cosine, sine, elbow_cosine, elbow_sine, *_), _, raised, *_ = original.step(0)
    height = -cosine - (cosine * elbow_cosine - sine * elbow_sine)
    return 1.0 if raised else (height + 2) / 3, False


# Gymnasium's name, its step, the largest action, and the corners of a box of states.
ORIGINALS = {
    "CartPole": ("CartPole-v1", step_cartpole, 1, [-2.5, -3, -0.22, -3], [2.5, 3, 0.22, 3]),
    "Pendulum": ("Pendulum-v1", step_pendulum, 2, [-7, -8], [7, 8]),
    "MountainCar": ("MountainCarContinuous-v0", step_car, 1, [-1.2, -0.07], [0.6, 0.07]),
    "Acrobot": ("Acrobot-v1", step_acrobot, 1, [-3, -3, -12, -20], [3, 3, 12, 20]),
}


@compiled
def step_level(problem, state, action, depth, successor):
    return call_step(problem.step, problem, state, action, depth, successor)


@pytest.mark.parametrize("name", ORIGINALS)
def test_a_small_problem_steps_as_in_gymnasium(name):
    original_name, step_original, most, lowest, highest = ORIGINALS[name]
    original, world = gymnasium.make(original_name).unwrapped, World(load_environment(name), 0, noisy=False)
    random, endings = np.random.default_rng(0), set()
    for _ in range(500):
        original.reset()
        world.state[:] = original.state = random.uniform(lowest, highest)
        action = random.uniform(-most, most)
        reward, ended = world.step([action])
        assert (reward, ended) == pytest.approx(step_original(original, action), abs=1e-6)
        assert np.exp(1j * world.state) == pytest.approx(np.exp(1j * np.array(original.state, float)), abs=1e-6)
        endings.add(ended)
    assert endings == {False, name in ("CartPole", "MountainCar")}


@pytest.mark.parametrize("name", ORIGINALS)
def test_a_small_problem_starts_as_in_gymnasium(name):
    original = gymnasium.make(ORIGINALS[name][0]).unwrapped
    original.reset(seed=5)
    assert load_environment(name).first_state(5)[0] == pytest.approx(original.state[0])


@pytest.mark.parametrize("name", ROBOTS)
def test_a_robot_steps_as_in_gymnasium_until_it_falls(name):
    original, world = gymnasium.make(f"{name}-v5").unwrapped, World(load_environment(name), 3, noisy=False)
    original.reset(seed=3)
    original.action_space.seed(0)
    for step in range(150):
        if step == 100:  # the ant has to be tossed
            world.state[original.model.nq + 2] = original.data.qvel[2] = 6.0
        action = original.action_space.sample().astype(float)
        reward, ended = world.step(action)
        assert (reward, ended) == pytest.approx(original.step(action)[1:3], abs=1e-6)
        assert world.state[: len(original.state_vector())] == pytest.approx(original.state_vector(), abs=1e-6)
        if ended:
            return
    pytest.fail("the episode should have ended")


@pytest.mark.parametrize("name", ROBOTS)
def test_the_cheap_model_predicts_a_step_roughly(name):
    environment, random = load_environment(name), np.random.default_rng(0)
    world, cheap = (
        World(environment, 0, noisy=False),
        control_problem(environment, random, Outlook(1, 1, "none"), cheap=True),
    )
    joints = len(cheap.low)
    speeds = slice(len(environment.dynamics_noise) - joints, len(environment.dynamics_noise))
    errors = []
    for _ in range(20):
        before, predicted, action = world.state.copy(), world.state.copy(), random.uniform(cheap.low, cheap.high)
        step_level(cheap, before, action, 0, predicted)
        world.step(action)
        errors.append(
            np.linalg.norm((predicted - world.state)[speeds]) / np.linalg.norm((before - world.state)[speeds])
        )
    assert np.median(errors) < 0.3


def test_each_kind_of_noise_has_its_stated_size():
    world, successors, sightings = World(load_environment("Pendulum"), 0), [], []
    for _ in range(3000):
        world.state[:] = 0
        sightings.append(world.observe())
        world.step([0.0])
        successors.append(world.state[1])
    assert np.std(sightings, axis=0) == pytest.approx([0.01, 0.01], rel=0.06)
    # The spin gets its own noise, 15 dt of the angle's, and 3 dt of the torque's.
    assert np.std(successors) == pytest.approx(np.linalg.norm([0.01, 0.75 * 0.01, 0.15 * 0.1]), rel=0.06)


@QUICK
@given(hold=st.integers(1, 6), passed=st.integers(0, 20), left=st.integers(1, 12))
def test_levels_add_up_to_the_discounted_return_of_the_steps_left(hold, passed, left):
    environment, action = load_environment("Pendulum"), np.array([0.7])
    world = World(environment, 0, noisy=False)
    problem = control_problem(environment, np.random.default_rng(0), Outlook(hold, 20, "none"), cheap=False)
    problem.phase, problem.steps_left, problem.stream = passed % hold, left, new_stream(0)
    state, status, total, depth = world.state.copy(), OK, 0.0, 0
    while status == OK:
        status = step_level(problem, state, action, depth, state)
        total, depth = total + problem.reward, depth + 1
    assert (status, problem.steps) == (TERMINAL, left)
    assert total == pytest.approx(sum(0.99**step * world.step(action)[0] for step in range(left)))


@pytest.mark.parametrize("settings", [WARM, PAPER])
def test_pmda_balances_the_pole_and_a_seed_gives_one_episode(settings):
    first, again = (play("CartPole", settings, Outlook(3, 30, "scenarios"), 1000, 0, steps=60) for _ in range(2))
    assert first == again
    assert first.discounted == pytest.approx((1 - 0.99**60) / 0.01)


def test_scenarios_repeat_within_a_search_and_average_to_the_nominal_run():
    environment, random = load_environment("Pendulum"), np.random.default_rng(0)
    problem = control_problem(environment, random, Outlook(3, 9, "scenarios"), cheap=False)
    world, action, problem.stream = World(environment, 0, noisy=False), np.array([0.5]), new_stream(0)
    first, again, next_search = successors = np.zeros((3, len(problem.start)))
    for number, successor in enumerate(successors):
        if number != 1:
            begin_search(problem, world.state, 0, 150, random)
        step_level(problem, problem.start, action, 0, successor)
    assert (first == again).all()
    assert (first != next_search).any()
    assert problem.reward == pytest.approx(sum(0.99**step * world.step(action)[0] for step in range(3)), abs=0.01)
    assert first.reshape(-1, 3)[:, :2].mean(axis=0) == pytest.approx(world.state, abs=1e-3)


def test_the_best_pushes_earn_nearly_their_bound_and_pmda_nearly_as_much():
    car, seeds = load_environment("MountainCar"), range(8)
    values = CarValues(car.dynamics_noise, 161)
    bound = values.expected_returns(np.array([car.first_state(seed) for seed in seeds])).mean()
    assert np.mean([follow(values, seed) for seed in seeds]) == pytest.approx(bound, rel=0.04)
    reached = [play("MountainCar", WARM, Outlook(25, 100, "scenarios"), 1000, seed).discounted for seed in seeds]
    assert np.median(reached) == pytest.approx(bound, rel=0.08)


@pytest.mark.parametrize("name", ["control", "humanoid", "ablation"])
def test_an_experiment_sets_its_figures_beside_the_papers(name, tmp_path):
    with Session(tmp_path, quick=True, workers=1) as session:
        for table in importlib.import_module(f"pmda_ros.bench.papers.{name}").run(session):
            session.add_table(table)
    assert {"control": "77.4 ± 1.9", "humanoid": "228.1 ± 1.8", "ablation": "1003.6"}[name] in (
        tmp_path / "tables.txt"
    ).read_text()
    assert (tmp_path / f"{name}.png").stat().st_size


def test_an_unknown_environment_is_refused():
    with pytest.raises(InputError, match="Hopper"):
        load_environment("Hoper")
