"""The command gate, and the contact check of the stops that it makes."""

import math

import mujoco
import numpy as np
import pytest
from checked_loop import PERIOD, Loop, Rig
from hypothesis import given, settings
from hypothesis import strategies as st
from task_files import write_task

from pmda_ros import load_task
from pmda_ros.commands.trajectory import TrajectoryStream
from pmda_ros.mpc.plan import Plan, Schedule
from pmda_ros.safety.command_gate import CommandGate
from pmda_ros.safety.validation.validator import CommandValidator, NoRoomToBrakeError

SPEED, ACCELERATION = 3.1416, 4.0
LIMITS = {"robot.max_acceleration": ACCELERATION, "robot.speed_scale": 1.0}
POSITION, VELOCITY = (load_task("arm_reach", LIMITS | {"robot.command": kind}) for kind in ("position", "velocity"))
vectors = st.lists(st.floats(-1e6, 1e6) | st.floats(-7, 7), min_size=6, max_size=6).map(np.array)
wishes = st.lists(st.tuples(vectors | st.none(), st.integers(1, 60)), min_size=1, max_size=6)
QUICK = settings(max_examples=30, deadline=None, derandomize=True, database=None)
GANTRY = """
<mujoco>
  <option gravity="0 0 0"/>
  <worldbody>
    <geom name="post" size="0.03" pos="{post} 0"/>
    <body>
      <joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
      <geom name="head" size="0.03"/>
    </body>
  </worldbody>
  <actuator>
    <position joint="x" kp="2000" dampratio="1" ctrlrange="-2 2"/>
    <position joint="y" kp="2000" dampratio="1" ctrlrange="-2 2"/>
  </actuator>
</mujoco>
"""


def passed(task, stream, start):
    """Each wish is a command, or None for the stop, with the number of periods that it lasts."""
    gate = CommandGate(task.robot)
    gate.start_at(start)
    commands = [start, start]
    for wanted, periods in stream:
        for _ in range(periods):
            commands.append(gate.brake(0 * start, PERIOD) if wanted is None else gate.follow(wanted, 0.0, PERIOD))
    return np.array(commands)


@QUICK
@given(wishes, st.floats(-3.5, 3.5))
def test_setpoints_keep_their_range_speed_and_acceleration(stream, start):
    commands = passed(POSITION, stream, np.full(6, start))
    assert (np.abs(commands) <= np.maximum(POSITION.limits.high, abs(start))).all()
    assert np.abs(np.diff(commands, axis=0)).max() <= SPEED * PERIOD * 1.001
    assert np.abs(np.diff(commands, 2, axis=0)).max() <= ACCELERATION * PERIOD**2 * 1.05


@QUICK
@given(wishes)
def test_velocities_keep_their_range_and_acceleration(stream):
    commands = passed(VELOCITY, stream, np.zeros(6))
    assert np.abs(commands).max() <= SPEED
    assert np.abs(np.diff(commands, axis=0)).max() <= ACCELERATION * PERIOD * 1.001


def test_a_step_is_reached_without_overshoot_in_about_the_least_time():
    commands = passed(POSITION, [(np.ones(6), 150)], np.zeros(6))[2:, 0]
    assert commands.max() <= 1.002
    assert PERIOD * np.argmax(commands >= 1) == pytest.approx(2 * math.sqrt(1 / ACCELERATION), abs=0.04)


def test_commands_within_the_limits_pass_unchanged():
    wanted = [np.full(6, 0.3 * (1 - math.cos(3 * PERIOD * tick))) for tick in range(200)]
    assert np.array_equal(passed(POSITION, [(each, 1) for each in wanted], np.zeros(6))[2:], wanted)


@pytest.mark.parametrize(("post", "refused"), [("0.75 0.06", True), ("0.75 -0.3", False)])
def test_a_plan_that_curves_round_a_post_is_refused_if_its_stop_would_not(tmp_path, post, refused):
    robot = {"max_velocity": 2, "max_acceleration": 1}
    task = load_task(write_task(tmp_path, GANTRY.format(post=post), allow_contact=False, robot=robot, horizon=2))
    times = np.arange(-1, 100)[:, None] * 0.02
    path = np.hstack([1.2 * times, 0.5 * np.maximum(times, 0) ** 2])
    data = task.start(None)
    data.qvel[0] = 1.2
    check = CommandValidator(task, PERIOD)
    plan = Plan((Schedule(-0.02, 0.02, np.hstack([path, path]), np.ones(2, bool)),), 0.0, 0, 0, 0.0)
    if refused:
        with pytest.raises(NoRoomToBrakeError, match="post and head"):
            check.look_ahead(plan, 0.0, data, lambda _: None)
    else:
        check.look_ahead(plan, 0.0, data, lambda _: None)
    assert check.covers(plan, 0.0) != refused


@pytest.mark.parametrize("seed", range(3))
def test_no_trajectory_of_an_arm_that_brakes_slowly_touches_anything(seed):
    task = load_task("arm_reach", {"robot.max_acceleration": 1.5, "robot.speed_scale": 1.0})
    loop, stream, data = Loop(Rig(task, seed=seed), seed=seed), TrajectoryStream(task.robot), task.start(None)
    touched, send = [], loop.send

    def send_and_trace(command):
        send(command)
        if command:
            trajectory = stream.next(command, PERIOD)
            for time in np.linspace(0, trajectory.times[-2], 12):
                data.qpos[:] = trajectory.state(time)[0]
                mujoco.mj_kinematics(task.model, data)
                mujoco.mj_collision(task.model, data)
                touched.append(data.ncon)

    loop.send, tool = send_and_trace, loop.rig.plant.data.site("tool")
    assert loop.run(10, until=lambda: math.dist(tool.xpos, [0.45, 0.38, 0.2]) < 0.02) < 10
    assert not any(touched)
