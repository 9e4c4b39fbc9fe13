"""Rewards, whole plans, partial plans and their reasons."""

import math

import numpy as np
import pytest
from packing_scenes import Oracle, Stepper, block, packing, room, scene, site
from small_problems import FEW_PLANNERS

from pmda_ros import InputError, Packer, load_packing
from pmda_ros.packing.floor.trips import Trips
from pmda_ros.search.problem import INFEASIBLE, OK, TERMINAL
from pmda_ros.search.registry import PLANNER_NAMES

SMALL, HUGE, BULKY = (0.2, 0.2), (0.2, 2.9), (0.8, 0.8)


def planned(task, planner=None, seed=0, threads=1, **budget):
    with Packer(task, planner, seed, threads) as packer:
        return packer.plan(**(budget or {"simulations": 100}))


def open_floor(folder, centre, **keys):
    """The action 0 puts a box `centre` metres ahead; 1 puts it a metre further. It is held 0.6 m ahead."""
    return packing(folder, scene(site(centre, 0, 1.2, 1.2), [SMALL] * 2), hold_distance=0.6, **keys)


@pytest.mark.parametrize(
    ("reward", "centre", "expected"),
    [("inverse", 4.6, 1 / 4), ("inverse", 0.8, 2), ("exponential", 4.6, math.exp(-0.4))],
)
def test_the_reward_of_a_straight_trip(tmp_path, reward, centre, expected):
    task = open_floor(tmp_path, centre, reward=reward, boxes_per_action=1)
    stepper = Stepper(task)
    status, earned, successor = stepper.step(stepper.problem.start, [0, 0, 0])
    assert (status, earned) == (OK, pytest.approx(expected))
    assert successor[:4] == pytest.approx([1, centre, 0, 0])
    assert Trips(stepper.problem).carry(task.first_poses, 0, successor[1:4]).reward == pytest.approx(expected)


def test_an_action_earns_its_boxes_rewards_or_else_r_min(tmp_path):
    stepper = Stepper(open_floor(tmp_path, 4.6, boxes_per_action=3))
    start, unused = stepper.problem.start, [0, 0, 0]
    assert stepper.step(start, [0.6, 0, 0, 0, 0, 0, *unused])[:2] == (TERMINAL, pytest.approx(1 / 4.6 + 1 / 4))
    assert stepper.step(start, [0, 0, 0, 0.1, 0, 0, *unused])[:2] == (INFEASIBLE, -2)  # box on box
    assert stepper.step(start, [0, 0, 0, 0.6, 0, 0, *unused])[:2] == (INFEASIBLE, -2)  # carrier on box
    assert stepper.step(start, [1, 0, 0.7, 0, 0, 0, *unused])[:2] == (INFEASIBLE, -2)  # a corner out of the region


def test_a_free_place_without_a_path_earns_r_min(tmp_path):
    stepper = Stepper(packing(tmp_path, scene(room(door=0.2)), boxes_per_action=1, r_min=-7))
    assert stepper.may_fit(stepper.problem.start, np.zeros(3))
    assert stepper.step(stepper.problem.start, np.zeros(3))[:2] == (INFEASIBLE, -7)


@pytest.mark.parametrize("planner", PLANNER_NAMES)
def test_every_planner_packs_and_a_seed_gives_one_result(tmp_path, planner):
    task = packing(tmp_path)
    first, again, other = (planned(task, planner, seed) for seed in (1, 1, 2))
    assert (first.packed, first.searched, first.reason, first.simulations) == (4, 4, "", 100)
    assert not Oracle(task).plan_contacts(task.first_poses, first.placements)
    paths = [np.vstack([placement.path for placement in plan.placements]) for plan in (first, again, other)]
    assert np.array_equal(paths[0], paths[1])
    assert not np.array_equal(paths[0], paths[2])


def test_a_seed_gives_one_result_on_two_threads(tmp_path):
    task = packing(tmp_path)
    assert planned(task, threads=2).reward == planned(task, threads=2).reward


def test_the_shipped_task_keeps_its_large_boxes_in_the_entry_room():
    plan = planned(load_packing("packing"), simulations=300)
    assert plan.packed > 2
    for x, y, _ in (placement.pose for placement in plan.placements[:2]):
        assert -4 < x < -0.7
        assert -0.5 < y < 2.5


@pytest.mark.parametrize("planner", FEW_PLANNERS)
@pytest.mark.parametrize(
    ("xml", "packed", "reason"),
    [
        (scene(boxes=[SMALL] * 4 + [HUGE, SMALL]), 4, "there is no room for box5"),
        (scene(boxes=[HUGE, SMALL]), 0, "there is no room for box1"),
        (scene(room(0.6), [SMALL, BULKY, SMALL]), 1, "no path leads to a free place for box2"),
        (scene(room() + block("door", 2, 0, 0.05, 1)), 0, "no path leads to a free place for box1"),
    ],
    ids=["too large", "the first too large", "wider than the door", "sealed"],
)
def test_a_partial_plan_says_why_it_ends(tmp_path, planner, xml, packed, reason):
    task = packing(tmp_path, xml)
    plan = planned(task, planner, simulations=60)
    assert (plan.packed, plan.reason) == (packed, reason)
    assert not Oracle(task).plan_contacts(task.first_poses, plan.placements)


def test_a_region_that_fills_up_blames_the_boxes_before(tmp_path):
    plan = planned(packing(tmp_path, scene(site(3, 0, 0.35, 0.35))))
    assert plan.packed == 1
    assert plan.reason.startswith("there is no room for box2, once the boxes before it are placed")


def test_too_short_a_deadline_gives_a_partial_plan(tmp_path):
    task = packing(tmp_path, scene(boxes=[SMALL] * 24))
    plans = [planned(task, seed=seed, deadline=0) for seed in range(8)]
    assert all(0 < plan.packed < 24 and f"box{plan.packed + 1}" in plan.reason for plan in plans)
    assert all("the deadline" in plan.reason for plan in plans)
    assert not Oracle(task).plan_contacts(task.first_poses, plans[0].placements)


def test_the_next_plan_goes_round_a_box_that_was_pushed_aside(tmp_path):
    task = packing(tmp_path, scene(room(door=1.2)))
    oracle, poses = Oracle(task), task.first_poses.copy()
    with Packer(task, threads=1) as packer:
        old = packer.plan(simulations=200)
        poses[0] = old.placements[0].pose
        undisturbed = packer.plan(poses, simulations=1)
        assert undisturbed.reward >= old.reward - old.placements[0].reward - 1e-9
        poses[0] = undisturbed.placements[0].pose + np.array([0.05, 0, 0.3])
        assert "box1" in oracle.plan_contacts(poses, undisturbed.placements)
        new = packer.plan(poses, simulations=200)
    assert (new.first, new.packed, [placement.box for placement in new.placements]) == (1, 4, [1, 2, 3])
    assert not oracle.plan_contacts(poses, new.placements)


def test_boxes_that_have_not_arrived_and_boxes_that_are_all_placed(tmp_path):
    with Packer(packing(tmp_path), threads=1) as packer:
        plan = packer.plan(np.full((4, 3), np.nan), simulations=50)
        done = packer.plan([placement.pose for placement in plan.placements])
    assert (plan.packed, done.first, done.placements, done.reason) == (4, 4, [], "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"poses": np.zeros((3, 3))}, "each of the 4 boxes"),
        ({"poses": [[math.nan] * 3, [4, 0, 0], [-9, 0, 0], [-9, 2, 0]]}, "box1 has none"),
        ({"deadline": math.nan}, "deadline"),
        ({"deadline": -1}, "deadline"),
        ({"simulations": 0}, "at least 1"),
    ],
)
def test_bad_arguments_of_a_plan(tmp_path, arguments, message):
    with Packer(packing(tmp_path), threads=1) as packer, pytest.raises(InputError, match=message):
        packer.plan(**arguments)
