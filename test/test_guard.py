"""The guard's decisions and the rules for hardware, without ROS."""

import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pmda_ros import InputError, load_task
from pmda_ros.bench.soak import late_commands
from pmda_ros.control.clocks import Clock
from pmda_ros.control.commands import Command
from pmda_ros.control.guard import Guard
from pmda_ros.control.guard_orders import Order, sample, signature
from pmda_ros.control.guard_rules import load_hardware_task
from pmda_ros.control.state import RobotState

TASK = load_task("arm_reach")
POSE = TASK.start(None).qpos.copy()
STATED = {"robot.command": "position", "robot.joints": TASK.actuators.names}


def new_guard(engaged=False):
    state, sent = RobotState(TASK, Clock(), timeout=10), []
    state.update(TASK.actuators.names, POSE, np.zeros(6), 0.0)
    guard = Guard(TASK, state, 0.01, sent.append, engaged)
    guard.tick()
    return guard, sent


def hand_over(guard, meaning=None, **changes):
    order = Order(guard.ticket, 1, time.time(), 0.02, np.array([POSE + 0.1] * 2))._replace(**changes)
    guard.take(meaning or signature(TASK.actuators), order.pack())


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        ({"rows": np.full((2, 6), np.nan)}, "not finite"),
        ({"rows": np.zeros((1, 5))}, "misshapen"),
        ({"rows": np.zeros(0)}, "misshapen"),
        ({"step": 0.0}, "misshapen"),
        ({"sent": time.time() - 60}, "s old"),
        ({"sender": 2}, "two planners"),
        ({"meaning": "slider:effort:1"}, "other actuators"),
    ],
)
def test_a_bad_command_stops_the_robot_and_voids_the_ticket(wrong, reason):
    guard, sent = new_guard()
    ticket = guard.ticket
    hand_over(guard)
    hand_over(guard, **wrong)
    hand_over(guard, ticket=ticket)
    guard.tick()
    assert reason in guard.reason
    assert [command.ahead is not None for command in sent] == [True, False]
    assert sent[-1].ctrl == pytest.approx(POSE)

    hand_over(guard)
    assert sent[-1].ctrl == pytest.approx(POSE + 0.1)


@pytest.mark.parametrize("engaged", [False, True])
def test_a_new_guard_stops_only_a_robot_that_was_commanded(engaged):
    guard, sent = new_guard(engaged)
    hand_over(guard, ticket=guard.ticket + 1)
    assert guard.close(time.sleep)
    hand_over(guard)
    assert len(sent) == 2 * engaged
    assert all(command.ctrl == pytest.approx(POSE) for command in sent)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.floats(-9, 9), min_size=2, max_size=2), st.floats(0, 0.08))
def test_an_order_carries_a_straight_look_ahead_exactly(slope, later):
    command = Command(np.ones(2), lambda seconds: 1 + seconds * np.array(slope))
    relayed = Order.unpack(Order(1, 1, 0.0, 0.02, sample(command, 0.02, 4)).pack(), 2).command()
    assert relayed.ahead(later) == pytest.approx(command.ahead(later))


def test_hardware_is_slow_unless_the_task_says_otherwise():
    stated = {"robot.command": "effort", "robot.joints": load_task("cartpole").actuators.names}
    with pytest.raises(InputError, match=r"robot\.command and robot\.joints"):
        load_hardware_task("cartpole", {})
    with pytest.raises(InputError, match="gravity_compensated"):
        load_hardware_task("cartpole", stated)
    stated["robot.gravity_compensated"] = False
    with pytest.raises(InputError, match="drive_watchdog"):
        load_hardware_task("cartpole", stated)
    assert load_hardware_task("cartpole", stated | {"robot.drive_watchdog": 0.1}).spec.robot.speed_scale == 0.2
    assert load_hardware_task("arm_reach", STATED).spec.robot.speed_scale == 0.5


def test_the_soak_counts_commands_that_are_a_period_late():
    times = 0.01 * np.arange(1000) + np.random.default_rng(0).uniform(0, 0.009, 1000)
    assert late_commands(times, 0.01) == (0, 1000)
    times[[100, 500]] += 0.0101
    assert late_commands(np.delete(np.sort(times), 800), 0.01) == (3, 1000)
