"""Trips under physics, without ROS."""

import math

import numpy as np
import pytest
from packing_scenes import JOINTS, block, packing, scene, site

from pmda_ros.errors import InputError
from pmda_ros.packing.floor.trips import Placement
from pmda_ros.packing.record import PackingRun, PlanStats, Recorder
from pmda_ros.packing.rig import MOST_ACCELERATION, TIMESTEP
from pmda_ros.packing.simulator import PackingSimulator
from pmda_ros.packing.timed_path import SPEED

STRAIGHT = np.array([[0.0, 0, 0], [6, 0, 0]])
OPEN = site(6, 0, 2, 2)


def run(simulator, until=None):
    """Return the carrier's poses, step by step."""
    poses = []
    while not until() if until else simulator.busy:
        simulator.step()
        poses.append(simulator.carrier_pose())
        assert len(poses) < 20_000
    return np.array(poses)


def with_box2_at(x, y):
    return scene(OPEN).replace('pos="-46 0 0.2"', f'pos="{x} {y} 0.2"')


def distance_to(path, points):
    first, move = path[:-1, None, :2], np.diff(path[:, :2], axis=0)[:, None]
    along = np.clip(((points[:, :2] - first) * move).sum(2) / (move**2).sum(2), 0, 1)
    return np.linalg.norm(first + along[..., None] * move - points[:, :2], axis=2).min(0)


@pytest.mark.parametrize("seed", range(6))
def test_any_carrier_keeps_to_a_crooked_path_within_its_limits(tmp_path, seed):
    random = np.random.default_rng(seed)
    xml = scene(OPEN, random.uniform(0.1, 0.4, (2, 2)), random.uniform(0.12, 0.4, 2), random.uniform(-3, 3, 3))
    xml = xml.replace('density="50"', f'density="{random.choice([5, 50, 500])}"')
    if seed % 2:
        xml = xml.replace(JOINTS, JOINTS.replace('axis="1 0 0"', 'axis="1 1 0" damping="500" range="-1 1"'))
    task = packing(tmp_path, xml)
    path = task.start + np.vstack([np.zeros(3), random.uniform(-1.5, 1.5, (5, 3)).cumsum(0)])
    path[-1] = path[-2] + [math.cos(path[-2, 2]), math.sin(path[-2, 2]), 0]
    simulator = PackingSimulator(task)
    simulator.begin_trip(0, path)
    poses = run(simulator, lambda: simulator.delivered)
    assert distance_to(path, poses).max() < 0.005
    velocities = np.diff(poses[:, :2], axis=0) / TIMESTEP
    assert np.linalg.norm(velocities, axis=1).max() < 1.05 * SPEED
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() < 1.5 * MOST_ACCELERATION * TIMESTEP
    assert simulator.box_poses()[0, :2] == pytest.approx(task.held_at(path[-1])[:2], abs=0.005)
    assert not simulator.contacts


def test_a_wall_stops_the_load_and_is_reported(tmp_path):
    simulator = PackingSimulator(packing(tmp_path, scene(OPEN + block("wall", 3, 0, 0.2, 3))))
    simulator.begin_trip(0, STRAIGHT)
    run(simulator)
    assert simulator.contacts[0].startswith("box1 and wall at ")
    assert simulator.box_poses()[0, 0] < 3


def test_a_cancelled_trip_brings_its_load_back_once_the_way_is_clear(tmp_path):
    task = packing(tmp_path, with_box2_at(1.5, 0.8))
    simulator = PackingSimulator(task)
    simulator.begin_trip(0, STRAIGHT)
    run(simulator, lambda: simulator.carrier_pose()[0] > 2.5)
    simulator.shove(1, [0, -0.6])
    run(simulator, lambda: simulator.carrier_pose()[0] > 4)
    simulator.cancel()
    assert run(simulator, lambda: simulator.still)[:, 0].max() < 4.6
    assert simulator.busy
    assert simulator.blocked_by == 1
    simulator.shove(1, [0, 1.0])
    run(simulator)
    assert simulator.box_poses()[0] == pytest.approx(task.held_at(task.start), abs=0.005)
    assert not simulator.delivered
    assert not simulator.contacts


@pytest.mark.parametrize(
    ("box", "path", "cause"),
    [(0, STRAIGHT + 1, "from the carrier's start"), (0, STRAIGHT * np.nan, "finite"), (4, STRAIGHT, "no box left")],
)
def test_a_bad_trip_is_refused(tmp_path, box, path, cause):
    simulator = PackingSimulator(packing(tmp_path))
    with pytest.raises(InputError, match=cause):
        simulator.begin_trip(box, path)
    assert not simulator.busy


def test_boxes_that_wait_are_asleep_and_a_run_survives_its_file(tmp_path):
    task = packing(tmp_path, scene(OPEN, [(0.2, 0.2)] * 200))
    simulator = PackingSimulator(task)
    recorder = Recorder(simulator)
    simulator.begin_trip(0, STRAIGHT)
    run(simulator, lambda: recorder.sample() or simulator.delivered)
    assert simulator.data.ntree_awake <= 2
    recorder.placements.append(Placement(0, task.held_at(STRAIGHT[-1]) + np.array([0.3, 0.4, 0]), STRAIGHT, 0.25))
    recorder.plans.append(PlanStats(0, 1, 2, 3, 0.4, 0.5))
    recorder.finish("voot", "why").save(tmp_path / "run.npz")
    loaded = PackingRun.load(tmp_path / "run.npz")
    assert loaded.worst_error == pytest.approx(0.5, abs=0.005)
    assert (loaded.plans, loaded.reason) == (recorder.plans, "why")
    assert loaded.qpos[-1] == pytest.approx(simulator.data.qpos, abs=1e-3)
