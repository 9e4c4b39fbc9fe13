"""What the simulated robot can get wrong on purpose."""

import numpy as np
import pytest

from pmda_ros import load_task
from pmda_ros.errors import InputError
from pmda_ros.sim.plant import Plant, PlantSettings


@pytest.fixture(scope="module")
def base():
    return load_task("mobile_base", {"robot.bodies": {"person": {"odometry": "person"}}})


def measure(plant, count):
    measurements = []
    for _ in range(count):
        plant.advance(0.01)
        measurements.append(plant.measure())
    return measurements


def test_the_given_share_of_messages_is_lost(base):
    plant, taken = Plant(base, PlantSettings(message_loss=0.2)), []
    lost = [(each.joints_lost, each.bodies[1] is None) for each in measure(plant, 1000)]
    for speed in np.linspace(0.1, 1, 500):
        plant.command([speed, speed])
        plant.advance(0.01)
        taken.append(plant.data.ctrl[0] == speed)
    assert [*np.mean(lost, axis=0), 1 - np.mean(taken)] == pytest.approx([0.2] * 3, abs=0.05)


def test_a_slow_tracker_sees_the_mover_move(base):
    plant = Plant(base, PlantSettings(body_rate=5, mover="person", mover_start=[9, 1, 0], mover_velocity=[0, -1, 0]))
    plant.command([0, 0])
    measurements = measure(plant, 99)
    seen = [(each.time, each.bodies[0]) for each in measurements if each.bodies[0]]
    assert len(seen) == 5
    assert all(each.bodies[1] for each in measurements)
    for time, (pose, twist) in seen:
        assert [*pose.position, *twist.linear] == pytest.approx([9, 1 - time, 0, 0, -1, 0])


@pytest.mark.parametrize(("x", "touched"), [(0, True), (-1, False)])
def test_the_verdict_counts_contact_with_the_mover(base, x, touched):
    plant = Plant(base, PlantSettings(seconds=2, mover="person", mover_start=[x, 1, 0], mover_velocity=[0, -1, 0]))
    plant.command([0, 0])
    plant.advance(2)
    assert plant.recorder.finish("none").touched == touched


def test_a_slowed_robot_trails_its_setpoints_and_arrives():
    task = load_task("arm_reach", {"robot.command": "position"})
    plant = Plant(task, PlantSettings(execution_speed=0.3))
    start, limit, covered = plant.data.ctrl.copy(), task.limits.velocity[0], []
    for tick in range(1, 201):
        plant.take_ctrl(start - np.eye(6)[0] * limit * min(tick, 30) / 100)
        plant.advance(0.01)
        covered.append((start - plant.data.ctrl)[0] / (limit * 0.3))
    assert [covered[29], covered[-1]] == pytest.approx([0.3, 1], abs=0.02)


@pytest.mark.parametrize(
    ("task", "settings", "cause"),
    [
        ("cartpole", {"execution_speed": 0.5}, "position or velocity"),
        ("mobile_base", {"mover": "base"}, "not a mocap body"),
        ("mobile_base", {"mover": "persn"}, "person"),
        ("mobile_base", {"mover_velocity": [1, 0, 0]}, "need a mover"),
        ("mobile_base", {"mover": "person", "mover_start": [1, 0]}, "three numbers"),
    ],
)
def test_bad_settings_name_the_cause(task, settings, cause):
    with pytest.raises(InputError, match=cause):
        Plant(load_task(task), PlantSettings(**settings))
