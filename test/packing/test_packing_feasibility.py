"""What the search calls feasible is collision-free in MuJoCo, and MuJoCo's own check catches what is not."""

import math

import mujoco
import numpy as np
import pytest
from packing_scenes import Oracle, Stepper, block, packing, random_packing, scene, site

from pmda_ros.packing.floor.confirm import Confirmer
from pmda_ros.packing.floor.trips import Trips
from pmda_ros.search.problem import INFEASIBLE, OK, TERMINAL

pytestmark = pytest.mark.slow

SCENES = 20
DRAWS = 400


def accepted_trips(task, random):
    """Yield (poses, box, place) for every box of the actions that the step accepts in one random episode."""
    stepper = Stepper(task)
    problem, state = stepper.problem, stepper.problem.start.copy()
    for action in random.uniform(problem.low, problem.high, (DRAWS, len(problem.low))):
        passes = stepper.may_fit(state, action)
        status, _, successor = stepper.step(state, action)
        if status == INFEASIBLE:
            continue
        assert passes, "the cheap test refused an action that the step accepts"
        poses, places = state[1:].reshape(-1, 3).copy(), successor[1:].reshape(-1, 3)
        for box in range(int(state[0]), int(successor[0])):
            yield poses, box, places[box]
            poses[box] = places[box]
        if status == TERMINAL:
            return
        state = successor


def lies_in_region(task, box, place):
    data = mujoco.MjData(task.model)
    joint = data.joint(task.model.body(task.box_names[box]).jntadr[0])
    joint.qpos = [*place[:2], 0, math.cos(place[2] / 2), 0, 0, math.sin(place[2] / 2)]
    mujoco.mj_kinematics(task.model, data)
    geom, region = task.model.body(task.box_names[box]).geomadr[0], data.site("region")
    corners = np.array([[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]]) * task.model.geom_size[geom]
    corners = corners @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom]
    inside = np.abs((corners - region.xpos) @ region.xmat.reshape(3, 3)) <= task.model.site("region").size + 1e-9
    return inside.all()


def test_whatever_the_step_accepts_is_collision_free_out_and_back(tmp_path):
    checked = detours = 0
    for seed in range(SCENES):
        random = np.random.default_rng(seed)
        task = random_packing(tmp_path, random)
        trips, oracle, confirmer = Trips(Stepper(task).problem), Oracle(task), Confirmer(task)
        for poses, box, place in accepted_trips(task, random):
            where = f"seed {seed}, box {box}"
            path = trips.carry(poses, box, place).path
            assert path[0] == pytest.approx(task.start), where
            assert oracle.held(path[-1])[:2] == pytest.approx(place[:2]), where
            assert math.remainder(path[-1, 2] - place[2], math.tau) == pytest.approx(0, abs=1e-9), where
            assert lies_in_region(task, box, place), where
            assert not oracle.contacts(poses, box, path), where
            assert not confirmer.collision(poses, box, path), where
            checked += 1
            detours += bool(confirmer.collision(poses, box, np.linspace(path[0], path[-1], 100)))
    assert checked >= 4 * SCENES
    assert detours >= checked / 2, "the scenes are too easy to show anything"


def test_the_cheap_test_refuses_much_but_nothing_that_can_be_carried(tmp_path):
    refused = accepted = 0
    for seed in range(100, 110):
        random = np.random.default_rng(seed)
        stepper = Stepper(random_packing(tmp_path, random))
        problem = stepper.problem
        for action in random.uniform(problem.low, problem.high, (100, len(problem.low))):
            passes, status = stepper.may_fit(problem.start, action), stepper.step(problem.start, action)[0]
            assert passes or status == INFEASIBLE
            refused, accepted = refused + (not passes), accepted + (status == OK)
    assert min(refused, accepted) > 100


STRAIGHT = np.linspace([0, 0, 0], [4, 0, 0], 81)


@pytest.mark.parametrize(
    ("obstacle", "mast", "names"),
    [
        (block("post", 2, 0.26, 0.02, 0.02), 0.3, {"post", "carrier"}),  # the box passes, the carrier is wider
        (block("beam", 2, 0, 0.02, 1, bottom=0.42), 0.3, {"beam", "box1"}),  # only because the box is lifted
        (block("beam", 2, 0, 0.02, 1, bottom=0.6), 0.7, {"beam", "carrier"}),
        (block("sill", 4.6, 0, 0.05, 0.1, top=0.015), 0.3, {"sill", "box1"}),  # only as the box is set down
        (block("beam", 2, 0, 0.02, 1, bottom=0.6), 0.3, set()),
    ],
    ids=["post", "beam and box", "beam and mast", "sill", "nothing"],
)
def test_the_confirmer_names_what_a_path_hits(tmp_path, obstacle, mast, names):
    task = packing(tmp_path, scene(obstacle + site(4, 0, 2, 2), mast=mast))
    assert set(Confirmer(task).collision(task.first_poses, 0, STRAIGHT).split()) - {"and"} == names
    assert Oracle(task).contacts(task.first_poses, 0, STRAIGHT) == names


def test_the_confirmer_sees_placed_boxes_and_the_way_back(tmp_path):
    task = packing(tmp_path, scene(site(4, 0, 2, 2)))
    confirmer, poses = Confirmer(task), task.first_poses.copy()
    backed_up = np.vstack([STRAIGHT, STRAIGHT[::-1][:20]])  # leaves the box on the carrier's own track
    assert set(confirmer.collision(poses, 0, backed_up).split(" and ")) == {"carrier", "box1"}
    assert Oracle(task).contacts(poses, 0, backed_up) == {"carrier", "box1"}
    poses[0] = 2, 0.3, 0.5
    assert set(confirmer.collision(poses, 1, STRAIGHT).split(" and ")) == {"box1", "box2"}
    poses[0] = 2, 0.6, 0.5
    assert not confirmer.collision(poses, 1, STRAIGHT)
