"""Streamed trajectories: their limits, and what a trajectory controller makes of them."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicHermiteSpline

from pmda_ros import load_task
from pmda_ros.control.commands import Command, CommandMap
from pmda_ros.control.trajectory import TrajectoryStream

ACCELERATION, SPEED = 4.0, 3.1416
TASK = load_task("arm_reach", {"robot.max_acceleration": ACCELERATION, "robot.speed_scale": 1.0})
COMMANDS = CommandMap(TASK.actuators, TASK.actuators.names[::-1])
LOW, HIGH = TASK.model.jnt_range[::-1].T
shares = st.lists(st.floats(-1, 1), min_size=6, max_size=6).map(np.array)


def moving(position, velocity, acceleration=0.0):
    return Command(position, lambda later: position + velocity * later + acceleration * later**2 / 2)


def dense(trajectory):
    times, curve = np.linspace(0, trajectory.times[-1], 400), CubicHermiteSpline(*trajectory)
    return times, curve(times), curve(times, 1), curve(times, 2)


@settings(derandomize=True, deadline=None, database=None)
@given(shares, shares, shares)
def test_a_trajectory_follows_the_plan_and_then_brakes_within_the_limits(position, velocity, acceleration):
    command = moving(position, 2.5 * velocity, ACCELERATION * acceleration)
    trajectory = TrajectoryStream(TASK, COMMANDS).next(command)
    times, positions, velocities, accelerations = dense(trajectory)
    assert not trajectory.velocities[-1].any()
    assert np.abs(velocities).max() <= SPEED
    assert np.abs(accelerations).max() <= ACCELERATION * (1 + 1e-6)
    assert np.allclose(positions[times < 0.07], [command.ahead(t)[::-1] for t in times[times < 0.07]], atol=3e-4)
    assert np.allclose([trajectory.position(t) for t in times[::20]], positions[::20])


@settings(derandomize=True, deadline=None, database=None)
@given(shares, shares)
def test_a_trajectory_stays_in_range_even_if_the_plan_does_not(nearness, velocity):
    position = np.sign(nearness) * (TASK.model.jnt_range[:, 1] - 0.5 * np.abs(nearness) ** 3)
    trajectory = TrajectoryStream(TASK, COMMANDS).next(moving(position, SPEED * velocity))
    positions = dense(trajectory)[1]
    assert (np.diff(trajectory.times) > 1e-4).all()
    assert not trajectory.velocities[-1].any()
    assert (positions >= LOW - 1e-9).all()
    assert (positions <= HIGH + 1e-9).all()


def test_a_stop_holds_its_position():
    trajectory = TrajectoryStream(TASK, COMMANDS).next(Command(np.arange(6) / 10))
    assert np.allclose(dense(trajectory)[1], np.arange(6)[::-1] / 10)


@pytest.mark.parametrize("share", [0.0, 0.3, 1.0])
def test_under_a_speed_slider_the_setpoint_never_jumps_and_keeps_to_its_share(share):
    stream, velocity, period = TrajectoryStream(TASK, COMMANDS), np.full(6, 0.9 * SPEED), 0.01
    sent = [stream.next(moving(velocity * k * period, velocity), share, period) for k in range(50)]
    for last, new in pairwise(sent):
        assert np.allclose(new.positions[0], CubicHermiteSpline(*last)(share * period))
    speed = (sent[-1].positions[0] - sent[-2].positions[0]) / period
    assert np.allclose(speed, min(share, 0.9) * SPEED)


def test_after_a_silence_the_old_setpoint_is_not_gone_back_to():
    stream = TrajectoryStream(TASK, COMMANDS)
    stream.next(Command(np.zeros(6)), 0.3, 0.01)
    assert np.allclose(stream.next(moving(np.ones(6), 0.0), 0.3, 5.0).positions, 1.0)
