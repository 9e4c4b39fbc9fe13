"""Streamed trajectories: their limits, and what a trajectory controller makes of them."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicHermiteSpline

from pmda_ros import load_task
from pmda_ros.commands.command import Command
from pmda_ros.commands.trajectory import TrajectoryStream

ACCELERATION, SPEED = 4.0, 3.1416
TASK = load_task("arm_reach", {"robot.max_acceleration": ACCELERATION, "robot.speed_scale": 1.0})
LOW, HIGH = TASK.model.jnt_range.T
shares = st.lists(st.floats(-1, 1), min_size=6, max_size=6).map(np.array)


def moving(position, velocity, acceleration=0.0):
    return Command(position, lambda later: position + velocity * later + acceleration * later**2 / 2)


def dense(trajectory):
    times, curve = np.linspace(0, trajectory.times[-2], 400), CubicHermiteSpline(*trajectory)
    return times, curve(times), curve(times, 1)


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(st.lists(st.tuples(shares, shares, st.floats(0, 0.3)), min_size=1, max_size=12), shares)
def test_whatever_is_planned_trajectories_join_smoothly_keep_the_limits_and_end_at_rest(plans, nearness):
    stream, start = TrajectoryStream(TASK.robot), np.sign(nearness) * (HIGH - 0.5 * np.abs(nearness) ** 3)
    last = stream.next(Command(start), 0.0)
    for position, velocity, elapsed in plans:
        trajectory = stream.next(moving(start + position, 2 * SPEED * velocity), elapsed)
        times, positions, velocities = dense(trajectory)
        joint = CubicHermiteSpline(*last)
        assert np.allclose(trajectory.positions[0], joint(min(elapsed, last.times[-1])))
        assert np.allclose(trajectory.velocities[0], joint(min(elapsed, last.times[-1]), 1), atol=1e-6)
        assert (np.diff(trajectory.times) > 1e-5).all()
        assert not trajectory.velocities[-1].any()
        assert np.abs(velocities).max() <= SPEED * (1 + 1e-6)
        # Braking is timed in whole milliseconds.
        assert (np.abs(velocities[20:] - velocities[:-20]) <= ACCELERATION * (1.05 * times[20] + 0.002)).all()
        assert np.maximum(LOW - positions, positions - HIGH).max() < 1e-3
        last = trajectory


def test_trajectories_follow_a_plan_that_keeps_the_limits():
    stream, acceleration = TrajectoryStream(TASK.robot), np.linspace(-0.8, 0.8, 6) * ACCELERATION
    for time in np.arange(60) / 100:
        command = moving(acceleration * time**2 / 2, acceleration * time, acceleration)
        times, positions, _ = dense(stream.next(command, 0.01))
        assert np.allclose(positions[times < 0.07], [command.ahead(t) for t in times[times < 0.07]], atol=3e-4)


def test_a_message_that_is_late_makes_no_step():
    stream, random = TrajectoryStream(TASK.robot), np.random.default_rng(0)
    last = stream.next(Command(np.zeros(6)), 0.0)
    for elapsed in random.uniform(0.008, 0.012, 100):
        new = stream.next(moving(last.positions[0], random.uniform(-SPEED, SPEED, 6)), elapsed)
        for late in np.linspace(0, 0.02, 5):
            assert np.allclose(new.state(late)[0], last.state(elapsed + late)[0], atol=2e-5)
        assert len(new.times) < 14
        last = new


def test_a_stop_holds_its_position():
    trajectory = TrajectoryStream(TASK.robot).next(Command(np.arange(6) / 10), 0.0)
    assert np.allclose(dense(trajectory)[1], np.arange(6) / 10)


@pytest.mark.parametrize("share", [0.0, 0.3, 1.0])
def test_under_a_speed_slider_the_setpoint_never_jumps_and_keeps_to_its_share(share):
    stream, velocity, period = TrajectoryStream(TASK.robot), np.full(6, 0.9 * SPEED), 0.01
    sent = [stream.next(moving(velocity * k * period, velocity), period, share) for k in range(100)]
    for last, new in pairwise(sent):
        assert np.allclose(new.positions[0], CubicHermiteSpline(*last)(share * period))
    speed = (sent[-1].positions[0] - sent[-2].positions[0]) / period
    assert (speed <= share * SPEED + 1e-6).all()
    assert (speed >= min(share, 0.9) * SPEED - 1e-6).all()


def test_a_restart_does_not_go_back_to_the_old_setpoint():
    stream = TrajectoryStream(TASK.robot)
    stream.next(Command(np.zeros(6)), 0.0)
    assert np.allclose(stream.next(moving(np.ones(6), 0.0)._replace(restarts=True), 5.0).positions, 1.0)
