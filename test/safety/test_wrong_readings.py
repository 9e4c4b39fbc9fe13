"""Planner and guard on readings that are finite but wrong."""

import functools
import math

import numpy as np
import pytest
from checked_loop import PERIOD, ROBOTS, Loop, Rig, SteppedSimulatedClock
from hypothesis import given, settings
from hypothesis import strategies as st

from pmda_ros import load_task
from pmda_ros.bench.rigs.reading_faults import Driver
from pmda_ros.estimation.readings import Lateness

pytestmark = pytest.mark.slow

SPEED, ACCELERATION = 0.5 * 3.1416, 6.0
QUANTITIES = pytest.mark.parametrize("quantity", ["position", "velocity", "effort"])
GOAL = [0.45, 0.38, 0.2]


@functools.cache
def task_for(quantity):
    return load_task("arm_reach", {"robot.max_acceleration": 2 * ACCELERATION, **ROBOTS[quantity]})


def arm(quantity, guarded=True, await_start=True, **rig):
    loop = Loop(Rig(task_for(quantity), **rig), guarded=guarded, await_start=await_start)
    return loop, loop.rig


def moving_arm(quantity, seconds=0.4, **options):
    loop, rig = arm(quantity, **options)
    loop.planner.start()
    loop.run(seconds)
    assert not loop.reason
    return loop, rig


def holding_arm(quantity, **options):
    """It has moved and been stopped, so its controller is being sent a hold."""
    loop, rig = moving_arm(quantity, 0.15, **options)
    loop.planner.stop("as a test")
    loop.run(1.3)
    return loop, rig


def arrives(loop, seconds=4):
    tool = loop.rig.plant.data.site("tool")
    loop.run(seconds, until=lambda: loop.reason or (math.dist(tool.xpos, GOAL) < 0.01 and loop.rig.speed < 0.1))
    assert not loop.reason
    return math.dist(tool.xpos, GOAL) < 0.01


def assert_within_limits(rig, quantity):
    """From the commands as the controller got them; a gap is a rest."""
    last_at = {each.time: each.ctrl for each in rig.sent}
    times, commands = np.array(list(last_at)), np.array(list(last_at.values()))
    assert (np.abs(commands) <= np.maximum(rig.task.limits.high, np.abs(commands[0]))).all()
    rates = np.diff(commands, axis=0) / np.diff(times)[:, None]
    unbroken = np.diff(times) < 1.5 * PERIOD
    if quantity == "position":
        assert np.abs(rates).max(initial=0) <= SPEED * 1.001
        accelerations = np.diff(rates, axis=0)[unbroken[1:] & unbroken[:-1]] / PERIOD
        assert np.abs(accelerations).max(initial=0) <= ACCELERATION * 1.01
    elif quantity == "velocity":
        assert np.abs(rates).max(initial=0) <= ACCELERATION * 1.001


def shifted(joint, by):
    return lambda _, true: true._replace(positions=true.positions + by * np.eye(6)[joint])


def wrong_velocity(joint, value):
    return lambda _, true: true._replace(velocities=np.where(np.arange(6) == joint, value, true.velocities))


def restamped_late(driver, true):
    return driver.late(true)._replace(stamp=true.stamp)


joints = st.integers(0, 5)
sizes = st.floats(0.15, 7).flatmap(lambda size: st.sampled_from([size, -size]))
plain = [Driver.zeros, Driver.degrees, Driver.wrapped, Driver.repeated, Driver.restamped, Driver.late, restamped_late]
faults = (
    st.sampled_from([*plain, "rival", "silence", None])
    | st.builds(shifted, joints, sizes | st.sampled_from([math.tau, 1e300]))
    | st.builds(wrong_velocity, joints, sizes | st.sampled_from([math.inf, 1e300]))
)
streams = st.lists(st.tuples(faults, st.sampled_from([0.01, 0.03, 0.15, 0.5])), min_size=1, max_size=3)


def play(loop, stream):
    rig = loop.rig
    for fault, seconds in [*stream, (None, 0.7)]:
        rig.rival, rig.silent = np.zeros(6) if fault == "rival" else None, fault == "silence"
        rig.driver.fault = fault if callable(fault) else None
        loop.run(seconds)


@QUANTITIES
@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(stream=streams, has_moved=st.booleans(), guarded=st.booleans())
def test_with_no_goal_the_robot_stays_where_it_is(quantity, stream, has_moved, guarded):
    loop, rig = (holding_arm if has_moved else arm)(quantity, guarded=guarded)
    loop.run(0.5)
    pose = rig.qpos
    play(loop, stream)
    assert rig.qpos == pytest.approx(pose, abs=2e-3)
    assert max(rig.speeds[-70:]) < 0.01


# Unseen for seconds, an arm that does not carry its own weight tips over, whatever it is sent.
@pytest.mark.parametrize("quantity", ["position", "velocity", "compensated effort"])
@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(stream=streams, after=st.sampled_from([0.1, 0.3, 0.6]), guarded=st.booleans())
def test_with_a_goal_commands_keep_their_limits_and_a_stop_never_speeds_the_robot_up(quantity, stream, after, guarded):
    loop, rig = moving_arm(quantity, after, guarded=guarded)
    play(loop, stream)
    assert_within_limits(rig, quantity)
    assert max(rig.speeds) < 1.25 * SPEED
    if loop.reason:
        last_motion = max(each.time for each in rig.sent if each.is_motion)
        # A servo takes a moment to reach the speed of its last command.
        speeds = rig.speeds[-round((rig.clock.seconds - last_motion) / PERIOD) :]
        assert max(speeds) < max(speeds[:6]) + 0.05


@QUANTITIES
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Driver.zeros, "shoulder_pan_joint cannot be believed: it reads zero"),
        (Driver.degrees, "degrees"),
        (Driver.wrapped, "0 to 2π"),
        (shifted(2, math.tau), "elbow_joint cannot be believed: it jumped from 1.758 to 8.041, a whole turn"),
    ],
)
def test_a_jump_is_named_and_time_does_not_make_it_right(quantity, fault, cause):
    loop, rig = arm(quantity)
    loop.run(0.1)
    pose, rig.driver.fault = rig.qpos, fault
    loop.run(2.5)
    assert cause in loop.reason
    assert cause in loop.planner.resume()
    rig.driver.fault = None
    loop.run(0.2)
    assert rig.qpos == pytest.approx(pose, abs=1e-6)
    assert not loop.planner.resume()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Driver.degrees, "degrees"),
        (shifted(2, -math.tau), "0 to 2π"),
        (shifted(2, 1.75), "outside its range of -3.1416 to 3.1416"),
    ],
)
def test_a_joint_that_is_out_of_range_from_the_start_is_never_commanded(fault, cause):
    loop, rig = arm("position", await_start=False, start=lambda rig: setattr(rig.driver, "fault", fault))
    loop.run(0.3)
    assert cause in loop.planner.status.reason
    assert "elbow_joint" in loop.planner.status.reason
    assert not rig.sent


@QUANTITIES
def test_a_joint_a_little_outside_its_range_comes_back_within_the_limits(quantity):
    def outside(rig):
        model, data = rig.plant.data.model, rig.plant.data
        model.jnt_range[5] = model.actuator_ctrlrange[5] = -50, 50  # the robot has more room than its model
        data.qpos[5] = 6.2832 + 0.2
        data.ctrl[5] = data.qpos[5] * (quantity == "position")

    loop, rig = arm(quantity, start=outside)
    loop.run(0.3)
    assert rig.qpos[5] == pytest.approx(6.4832)
    loop.planner.start()
    assert arrives(loop)
    assert rig.qpos[5] < 6.2832 + 1e-3
    assert max(rig.speeds) < 1.1 * SPEED
    assert_within_limits(rig, quantity)


@QUANTITIES
def test_neither_pose_is_commanded_when_the_driver_starts_after_a_stray_publisher(quantity):
    def stray(rig):
        rig.silent, rig.rival = True, np.zeros(6)

    loop, rig = arm(quantity, start=stray)
    pose = rig.qpos
    loop.run(0.3)
    rig.silent = False
    loop.run(0.3)
    assert loop.reason
    assert "two publishers" in loop.planner.resume()
    assert rig.qpos == pytest.approx(pose, abs=1e-6)
    rig.rival = None
    loop.run(1.7)
    assert not loop.planner.resume()


@QUANTITIES
@pytest.mark.parametrize(
    ("fault", "cause"), [(Driver.repeated, "does not advance"), (Driver.restamped, "frozen"), (Driver.late, "behind")]
)
def test_a_repeated_or_late_reading_is_stale(quantity, fault, cause):
    loop, rig = moving_arm(quantity, 0.5)
    rig.driver.fault = fault
    assert loop.run_until_stopped(1) < 0.13
    loop.run(1.5)
    assert loop.reason.startswith("stale state")
    assert cause in loop.planner.resume()
    assert rig.speed < 0.02


def test_an_effort_arm_whose_readings_froze_at_rest_is_not_pushed_on():
    loop, rig = arm("effort")
    rig.driver.fault = Driver.restamped
    loop.planner.start()
    assert loop.run_until_stopped(1) < 0.35
    assert "stale state" in loop.reason
    loop.run(1)
    assert max(rig.speeds) < 1.25 * SPEED
    assert rig.speed < 0.02


@QUANTITIES
def test_readings_that_were_always_late_are_told_from_a_clock_offset_by_the_first_motion(quantity):
    def late(rig):
        rig.states, rig.driver.fault = [], Driver.late
        for _ in range(50):
            rig.advance()
        rig.states = [rig.state]

    loop, rig = arm(quantity, start=late)
    loop.run(0.2)
    loop.planner.start()
    loop.run(2)
    assert loop.reason.startswith("stale state: the readings are 0.4")
    assert "stale state" in loop.planner.resume()
    assert max(rig.speeds) < 1.25 * SPEED
    assert rig.speed < 0.02


@pytest.mark.parametrize(("quantity", "skew"), [("effort", 0.4), ("effort", -3600), ("position", 5), ("velocity", 1e6)])
def test_a_steady_clock_offset_works(quantity, skew):
    loop, rig = arm(quantity, await_start=False, skew=skew, position_noise=0.001, latency=0.02)
    assert arrives(loop)
    assert rig.states[1].lateness is (Lateness.CLOCK_OFFSET if 0 < skew < 10 else Lateness.UNKNOWN)


@QUANTITIES
@pytest.mark.parametrize("constant", [0.0, 0.7])
def test_velocities_that_contradict_the_positions_are_estimated(quantity, constant):
    def constant_velocities(rig):
        rig.driver.fault = lambda _, true: true._replace(velocities=np.full(6, constant))

    assert arrives(arm(quantity, await_start=False, start=constant_velocities)[0])


def jog(loop, way, seconds, told=True):
    """Move the first joint by hand while its drives are off."""
    rig = loop.rig
    rig.stuck, speed = True, way / seconds
    rig.driver.fault = wrong_velocity(0, speed) if told else None
    for _ in range(round(seconds / PERIOD)):
        rig.plant.data.qpos[0] += speed * PERIOD
        loop.run(PERIOD)
    rig.driver.fault = None


@pytest.mark.parametrize(("way", "seconds"), [(0.04, 0.4), (0.6, 0.3)])
@pytest.mark.parametrize("told", [True, False], ids=["with velocities", "velocities always zero"])
def test_a_jogged_arm_raises_no_alarm_and_is_never_sent_back(way, seconds, told):
    loop, rig = holding_arm("position")
    assert not loop.planner.resume()
    pose = rig.qpos
    jog(loop, way, seconds, told)
    count = len(rig.sent)
    loop.run(0.5)
    assert not loop.reason
    assert rig.qpos[0] == pytest.approx(pose[0] + way)
    assert (len(rig.sent) > count) == told
    loop.planner.start()
    loop.run(0.1, until=lambda: rig.sent[-1].is_motion)
    assert all(each.ctrl == pytest.approx(rig.qpos, abs=0.005) for each in rig.sent[count:])


@pytest.mark.parametrize("rate", [0.03, 1.0])
def test_a_reading_that_drifts_does_not_take_the_hold_with_it(rate):
    loop, rig = holding_arm("position")
    pose, began = rig.qpos, rig.clock.seconds

    def drifting(driver, true):
        way = rate * min(rig.clock.seconds - began, 1)
        return shifted(1, way)(driver, true)

    rig.driver.fault = drifting
    loop.run(2)
    assert rig.qpos == pytest.approx(pose, abs=1e-6)


def test_a_load_that_bends_a_held_arm_does_not_make_it_sink():
    loop, rig = holding_arm("position")
    pose, rig.plant.data.qfrc_applied[3] = rig.qpos, 20.0  # 0.02 rad of its servo
    loop.run(3)
    assert rig.qpos[3] - pose[3] < 0.045


@pytest.mark.parametrize("after", [0.4, 0.43, 0.47])
def test_nothing_is_sent_to_a_position_controller_that_comes_back_after_a_break(after):
    loop, rig = moving_arm("position", after)
    rig.stuck = rig.deaf = True
    loop.run(0.04)
    assert "has halted" in loop.reason
    count = len(rig.sent)
    loop.run(2)
    assert all(each.ctrl == pytest.approx(rig.qpos, abs=1e-6) for each in rig.sent[count:])


def test_a_halted_arm_does_not_leap_when_it_is_let_go_time_after_time():
    loop, rig = arm("position")
    for _ in range(3):
        loop.planner.start()
        loop.run(0.3)
        rig.stuck, pose = True, rig.qpos
        loop.run(1.5)
        rig.stuck = False
        loop.run(0.3)
        assert rig.qpos == pytest.approx(pose, abs=1e-3)
        assert not loop.planner.resume()


@pytest.mark.parametrize("after", [8, 9, 20])
def test_a_halt_is_noticed_within_a_few_slow_readings(after):
    loop, rig = arm("position", await_start=False)
    for tick in range(after + 4):
        rig.stuck = rig.deaf = tick >= after
        for rig.silent in (True, False):
            loop.run(PERIOD)
    assert "has halted" in loop.reason


def test_a_halt_while_an_order_is_overdue_does_not_start_the_motion_afresh():
    loop, rig = moving_arm("position")
    rig.stuck = rig.deaf = True
    send, loop.send = loop.send, lambda command: None
    loop.planner.replan = loop.planner.command = lambda *_: None
    loop.run(0.08)
    del loop.planner.replan, loop.planner.command
    loop.send, count = send, len(rig.sent)
    loop.run(1)
    assert "has halted" in loop.reason
    assert not any(each.is_motion for each in rig.sent[count:])


@pytest.mark.parametrize("every", [3, 5])
@pytest.mark.parametrize("velocities", [True, False])
def test_a_slow_encoder_inside_a_fast_stream_raises_no_alarm(every, velocities):
    loop, rig = arm("position", await_start=False, velocities=velocities)
    readings = []

    def in_stairs(_, true):
        readings.append(true)
        return readings[(len(readings) - 1) // every * every]._replace(stamp=true.stamp)

    rig.driver.fault = in_stairs
    assert arrives(loop)


@pytest.mark.parametrize("after", [0.3, 0.6, 0.9])
def test_a_kept_velocity_command_is_noticed_soon_after_the_difference_shows(after):
    loop, rig = moving_arm("velocity", after)
    rig.deaf, kept = True, rig.sent[-1].ctrl
    loop.run(3, until=lambda: loop.reason or ((kept - rig.sent[-1].ctrl) * np.sign(kept)).max() > 0.15 * SPEED)
    assert loop.run_until_stopped(1) <= 0.3


def test_a_base_drives_on_odometry_alone():
    loop = Loop(Rig(load_task("mobile_base"), joints=False))
    loop.run(2)
    assert (loop.reason, loop.rig.qpos[0] > 0.5) == ("", True)


def test_a_jump_of_simulated_time_permits_no_larger_a_step():
    loop, rig = moving_arm("position", clock=SteppedSimulatedClock(), guarded=False)
    rig.plant.time += 0.3
    rig.plant.data.time += 0.3
    assert arrives(loop)
    assert np.abs(np.diff([each.ctrl for each in rig.sent], axis=0)).max() <= 1.5 * SPEED * PERIOD


@pytest.mark.parametrize("quantity", ["position", "velocity"])
@pytest.mark.parametrize("cause", ["stop", "silent planner"])
def test_a_stop_at_speed_brakes_within_the_limits(quantity, cause):
    loop, rig = moving_arm(quantity)
    assert rig.speed > 0.5 * SPEED
    if cause == "stop":
        loop.planner.stop("as a test")
    else:
        loop.send = lambda command: None
    loop.run(1)
    assert_within_limits(rig, quantity)
    assert rig.speed < 0.01
