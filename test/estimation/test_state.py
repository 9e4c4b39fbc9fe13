"""State as real drivers send it, without ROS."""

import math
import time

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from task_files import write_task

from pmda_ros import Controller, load_task
from pmda_ros.errors import InputError
from pmda_ros.estimation.body_observer import BodyObserver
from pmda_ros.estimation.clocks import SimulatedClock
from pmda_ros.estimation.frames import Frames
from pmda_ros.estimation.poses import IDENTITY, Pose
from pmda_ros.estimation.readings import PublisherArbiter, Sender
from pmda_ros.estimation.state import RobotState
from pmda_ros.estimation.velocity import VelocityFilter
from pmda_ros.sim.plant import Plant, PlantSettings

CHAIN = """
<mujoco>
  <default><geom size="0.1" contype="0"/></default>
  <worldbody>
    <body name="ghost" mocap="true"><geom/></body>
    <body><joint name="x" type="slide"/><geom/></body>
    <body><joint name="spin"/><geom/></body>
    <body><joint name="bend" range="-360 360"/><geom/></body>
    <body><joint name="mimic"/><geom/></body>
  </worldbody>
  <equality><joint joint1="mimic" joint2="x" polycoef="0.5 2 3 0 0"/></equality>
  <actuator><motor joint="x" ctrlrange="-1 1"/></actuator>
</mujoco>
"""
NAMES = ["x", "spin", "bend"]
QUICK = settings(max_examples=50, derandomize=True, deadline=None)


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    robot = {"bodies": {"ghost": {"pose": "ghost", "timeout": 10}}}
    return load_task(write_task(tmp_path_factory.mktemp("chain"), CHAIN, robot=robot))


class Stream:
    def __init__(self, task, timeout=10):
        self.clock, self._model = SimulatedClock(), task.model
        self.state = RobotState(task.robot, self.clock, timeout)

    def send(self, now, positions, velocities=(), skew=0):
        self.clock.tick(now)
        self.state.update(list(positions), list(positions.values()), velocities, now + skew)
        return self.read()

    def read(self):
        data = mujoco.MjData(self._model)
        self.state.write(data)
        return data


@QUICK
@given(
    order=st.permutations([*NAMES, "extra", "other"]),
    publishers=st.lists(st.integers(0, 2), min_size=5, max_size=5),
    values=st.lists(st.floats(-1, 1), min_size=6, max_size=6),
)
def test_any_shuffle_split_and_padding_gives_the_same_state(task, order, publishers, values):
    true = dict(zip(NAMES, zip(values[:3], values[3:], strict=True), strict=True))
    stream = Stream(task)
    for number, publisher in enumerate([0, 1, 2] * 2):
        names = [name for name, owner in zip(order, publishers, strict=True) if owner == publisher]
        positions, velocities = np.reshape([true.get(name, (math.nan, 9)) for name in names], (-1, 2)).T
        stream.state.update(names, positions, velocities, 1.0, Sender(None, number // 3))
    data = stream.read()
    assert [*data.qpos[:3], *data.qvel[:3]] == values
    assert (stream.state.missing(), stream.state.faults()) == (["ghost"], [])


@pytest.mark.parametrize("velocities", [[], [7.0], [math.nan] * 2])
@pytest.mark.parametrize(("rate", "skew"), [(100, 0), (100, 1e6), (1000, 0)])
def test_missing_velocities_are_estimated_without_lag(task, velocities, rate, skew):
    stream, random = Stream(task), np.random.default_rng(0)
    times = [now for now in 1 + np.arange(rate) / rate if random.random() > 0.05]
    found = np.array(
        [
            stream.send(now, {"x": math.sin(5 * now), "bend": random.normal(0, 0.001)}, velocities, skew).qvel
            for now in times
        ]
    )[rate // 4 :]
    assert found[:, 0] == pytest.approx(5 * np.cos(5 * np.array(times[rate // 4 :])), abs=0.1)
    assert found[:, 2].std() < 0.08  # plain differences give 0.14 at 100 Hz, and 1.4 at 1 kHz


@QUICK
@given(steps=st.lists(st.floats(-3, 3), max_size=30), lowest=st.sampled_from([-math.pi, 0]))
def test_a_continuous_joint_is_unwrapped(task, steps, lowest):
    stream = Stream(task)
    for tick, angle in enumerate(np.cumsum([1, *steps]), 1):
        wrapped = (angle - lowest) % math.tau + lowest
        data = stream.send(tick / 10, {"x": 0.5, "spin": wrapped, "bend": wrapped})
        assert data.qpos[1:3] == pytest.approx([angle, wrapped])


def test_a_slow_joints_velocity_is_believed_although_its_position_is_noisy():
    velocity, random = VelocityFilter(top_speed=0.1), np.random.default_rng(0)
    velocity.restart(0.0, 0.0)
    for noise in random.normal(0, 0.001, 1000):
        velocity.update(noise, 0.0, 0.01)
        assert velocity.velocity == 0


def test_a_joint_that_counts_its_turns_is_believed_after_a_gap(task):
    stream = Stream(task, timeout=1)
    stream.send(1, {"spin": 0})
    assert stream.send(9, {"spin": 5}).qpos[1] == 5


def test_a_late_message_is_dropped_but_a_clock_that_was_set_back_is_followed(task):
    stream = Stream(task)
    stream.send(5, {"x": 1}, [0], skew=1000)
    assert stream.send(5.01, {"x": 1.01}, [0], skew=999.9).qpos[0] == 1
    assert stream.send(5.02, {"x": 1.02}, [0], skew=500).qpos[0] == 1.02


def test_a_position_that_is_not_finite_is_a_fault_until_a_finite_one_comes(task):
    stream = Stream(task)
    stream.send(1, {"x": 0.5}, [0])
    assert stream.send(2, {"x": math.inf, "mimic": math.nan}).qpos[0] == 0.5
    assert stream.state.faults() == ["the position is not finite for x"]
    stream.send(3, {"x": 0.5})
    observer = BodyObserver(task.robot, task.robot.bodies[0], stream.state, Frames(task.robot, stream.state))
    with pytest.raises(InputError):
        observer.take(3, "world", Pose(np.full(3, math.nan), IDENTITY.quaternion))
    assert stream.state.faults() == ["the position is not finite for ghost"]
    observer.take(3, "world", IDENTITY)
    assert stream.state.faults() == []


def test_a_mimic_joint_follows_its_leader_unless_it_is_measured(task):
    stream = Stream(task)
    data = stream.send(1, {"x": 0.2}, [3])
    assert [data.qpos[3], data.qvel[3]] == pytest.approx([0.5 + 2 * 0.2 + 3 * 0.2**2, (2 + 6 * 0.2) * 3], abs=1e-4)
    assert stream.state.missing() == ["spin", "bend", "ghost"]
    assert stream.send(1, {"mimic": 0.1}, [0]).qpos[3] == 0.1


@pytest.mark.parametrize("named", [False, True])
def test_a_second_publisher_is_a_fault_that_ends_with_it(named):
    claim = PublisherArbiter(timeout=0.1)
    for tick in range(400):
        assert claim.admits(Sender(named and "driver", 50 + tick), tick / 100)
        if 10 <= tick < 100:
            assert not claim.admits(Sender(named and "rival", tick), tick / 100)
        if tick in (9, 11, 100, 399):
            assert (tick / 100 < claim.contested_until) == (tick in (11, 100))


@pytest.mark.parametrize("gap", [0.01, 5])
def test_a_driver_that_restarts_is_no_fault(gap):
    claim = PublisherArbiter(timeout=0.1)
    claim.admits(Sender(None, 900), 0)
    admitted = [claim.admits(Sender(None, tick), gap + tick / 100) for tick in range(100)]
    assert all(admitted[6:])
    assert claim.contested_until < 0


def test_a_contested_joint_is_named_and_keeps_its_first_publishers_position(task):
    stream = Stream(task)
    for number, position in [(70, 0.5), (1, 0.0), (71, 0.5), (2, 0.0)]:
        stream.state.update(["x"], [position], [0], 0, Sender(None, number))
    assert (stream.state.faults(), stream.read().qpos[0]) == (["two publishers claim x"], 0.5)


def test_a_joint_named_twice_in_one_message_is_no_fault(task):
    stream = Stream(task)
    for number in range(3):
        stream.state.update(["x", "x"], [0, 0], [0, 0], 0, Sender(None, number))
    assert stream.state.faults() == []


def test_a_slowly_tracked_obstacle_is_carried_on_to_the_states_time(task):
    stream, velocity = Stream(task), np.array([1.0, -0.5, 0.0])
    observer = BodyObserver(task.robot, task.robot.bodies[0], stream.state, Frames(task.robot, stream.state))
    for now in (1.0, 1.2, 1.4, 1.3):
        stream.clock.tick(max(now, stream.clock.now()))
        observer.take(now, "world", Pose(velocity * now, IDENTITY.quaternion))
    assert stream.send(1.55, {"x": 0}).mocap_pos[0] == pytest.approx(velocity * 1.55)
    assert stream.state.mocap_velocities()[0] == pytest.approx(velocity)


def test_wheel_readings_that_end_give_way_to_odometry():
    stream = Stream(load_task("mobile_base"), timeout=0.01)
    stream.send(1, {"left_wheel_joint": 0}, [5])
    time.sleep(0.02)
    assert (stream.state.stale(), stream.read().qvel[6]) == (["base"], 0)


@pytest.mark.parametrize("rate", [100, 1000])
def test_an_effort_arm_arrives_on_estimated_velocities(rate):
    task = load_task("arm_reach", {"robot.command": "effort"})
    plant, stream = Plant(task, PlantSettings(position_noise=0.001, seconds=4)), Stream(task)
    with Controller(task, seed=0, threads=1) as controller:
        for tick in range(4 * rate + 1):
            measured = plant.measure()
            data = stream.send(measured.time, dict(zip(plant.joints, measured.positions, strict=True)))
            if tick % round(task.spec.period * rate) == 0:
                plan = controller.plan(data, steps=1000)
            plant.take_ctrl(plan.action(plant.time + 0.5 / rate))
            plant.advance(1 / rate)
    episode = plant.recorder.finish("pmda")
    assert episode.success, episode.summary()
