"""The guard's decisions and the rules for hardware, without ROS."""

import numpy as np
import pytest
from checked_loop import PERIOD, Rig
from hypothesis import given, settings
from hypothesis import strategies as st

from pmda_ros import InputError, load_task
from pmda_ros.bench.safety.soak import late_commands
from pmda_ros.commands.command import Command
from pmda_ros.safety.guard import Guard
from pmda_ros.safety.guarded_command import GuardedCommand, signature
from pmda_ros.safety.hardware_rules import load_on_hardware

TASK = load_task("arm_reach")
STATED = {"robot.command": "position", "robot.joints": TASK.actuators.names}


def new_guard(engaged=False):
    rig = Rig(TASK)
    guard = Guard(TASK.robot, rig.state, PERIOD, rig.receive, engaged)
    guard.tick()
    return guard, rig


def hand_over(guard, rig, meaning=None, **changes):
    rig.advance()
    motion = Command(rig.qpos + 1, lambda _: rig.qpos + 1, interval=PERIOD)
    order = GuardedCommand.of(motion, guard.token, 1, rig.state, 1)._replace(**changes)
    guard.take(meaning or signature(TASK.actuators), order.pack())


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        ({"rows": np.full((2, 6), np.nan)}, "not finite"),
        ({"rows": np.zeros((1, 5))}, "misshapen"),
        ({"rows": np.zeros((1, 6))}, "misshapen"),
        ({"step": 0.0}, "misshapen"),
        ({"sent": 60.0}, "s old"),
        ({"sender": 2}, "two planners"),
        ({"meaning": "slider:effort:1"}, "other actuators"),
    ],
)
def test_a_bad_command_stops_the_robot_and_voids_the_token(wrong, reason):
    guard, rig = new_guard()
    token = guard.token
    hand_over(guard, rig)
    hand_over(guard, rig, **wrong)
    hand_over(guard, rig, token=token)
    guard.tick()
    assert reason in guard.reason
    assert [each.is_motion for each in rig.sent] == [True, False]

    hand_over(guard, rig)
    assert rig.sent[-1].is_motion


def test_the_guard_limits_what_a_planner_sends():
    guard, rig = new_guard()
    commands = [rig.qpos]
    for _ in range(30):
        hand_over(guard, rig, interval=5.0 if rig.sent else PERIOD)
    speeds = np.diff(commands + [each.ctrl for each in rig.sent], axis=0) / PERIOD
    assert speeds[0].max() < 0.2 * TASK.limits.velocity.max()
    assert speeds.max() <= 1.6 * TASK.limits.velocity.max()


@pytest.mark.parametrize("engaged", [False, True])
def test_a_new_guard_stops_only_a_robot_that_was_commanded(engaged):
    rig = Rig(load_task("arm_reach", {"robot.command": "velocity"}))
    guard = Guard(rig.task.robot, rig.state, PERIOD, rig.receive, engaged)
    guard.tick()
    assert guard.close(rig.advance)
    hand_over(guard, rig, signature(rig.task.actuators))
    assert bool(rig.sent) == engaged
    assert not any(each.ctrl.any() for each in rig.sent)


def test_a_restarted_guard_takes_no_pose_from_a_reading():
    guard, rig = new_guard(engaged=True)
    assert guard.close(rig.advance)
    assert not rig.sent


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.floats(-9, 9), min_size=2, max_size=2), st.floats(0, 0.08))
def test_an_order_carries_a_straight_look_ahead_exactly(slope, later):
    command = Command(np.ones(2), lambda seconds: 1 + seconds * np.array(slope))
    relayed = GuardedCommand.unpack(GuardedCommand.of(command, 1, 1, Rig(TASK).state, 4).pack(), 2).motion()
    assert relayed.ahead(later) == pytest.approx(command.ahead(later))


def test_hardware_is_slow_unless_the_task_says_otherwise():
    stated = {"robot.command": "effort", "robot.joints": load_task("cartpole").actuators.names}
    with pytest.raises(InputError, match=r"robot\.command and robot\.joints"):
        load_on_hardware(load_task, "cartpole", {})
    with pytest.raises(InputError, match="gravity_compensated"):
        load_on_hardware(load_task, "cartpole", stated)
    stated["robot.gravity_compensated"] = False
    with pytest.raises(InputError, match="drive_watchdog"):
        load_on_hardware(load_task, "cartpole", stated)
    stated |= {"robot.drive_watchdog": 0.1, "robot.max_velocity": {"slider": 2}}
    assert load_on_hardware(load_task, "cartpole", stated).spec.robot.speed_scale == 0.2
    assert load_on_hardware(load_task, "arm_reach", STATED).spec.robot.speed_scale == 0.5


def test_the_soak_counts_commands_that_are_a_period_late():
    times = 0.01 * np.arange(1000) + np.random.default_rng(0).uniform(0, 0.009, 1000)
    assert late_commands(times, 0.01) == (0, 1000)
    times[[100, 500]] += 0.0101
    assert late_commands(np.delete(np.sort(times), 800), 0.01) == (3, 1000)
