"""The last check on commands, and the watch on a robot that does not follow them."""

import numpy as np
import pytest
from checked_loop import PERIOD, Loop, Rig

from pmda_ros import load_task
from pmda_ros.commands.command import Command
from pmda_ros.mpc.plan import Plan, Schedule
from pmda_ros.safety.commander import Commander
from pmda_ros.safety.validation.contact_check import UnsafeCommandError
from pmda_ros.safety.validation.validator import CommandValidator

EFFORT = {"robot.command": "effort", "robot.gravity_compensated": False}
VELOCITY = {"robot.command": "velocity"}
ROUGH = {"position_noise": 0.001, "velocity_noise": 0.02, "message_loss": 0.05}
SHELL_AT_PILLAR = 1.3 - 0.25 - 0.24  # the base's x, on the line of the first pillar


def steady_plan(ctrl, start=0.0):
    rows = np.tile(np.array(ctrl, float), (3, 2))
    return Plan((Schedule(start, 1.0, rows, np.zeros(len(ctrl), bool)),), 0.0, 0, 0, 0.0)


def refusal(task, data, ctrl, mocap_velocity=None):
    try:
        CommandValidator(task, PERIOD).look_ahead(steady_plan(ctrl), 0.0, data, lambda _: None, 0.0, mocap_velocity)
    except UnsafeCommandError as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("gap", "speed", "refused"),
    [(1, 10, False), (0.1, 10, True), (0.01, 0, False), (0.01, -5, False), (-0.002, -5, False), (0.01, 1, True)],
)
def test_a_base_may_leave_an_obstacle_but_not_drive_into_it(gap, speed, refused):
    task = load_task("mobile_base")
    data = task.start(None)
    data.qpos[:2] = SHELL_AT_PILLAR - gap, 0.15
    assert refusal(task, data, [speed, speed]) == ("pillar_1 and shell would touch" if refused else "")


@pytest.mark.parametrize(("person", "speed", "refused"), [([0, 0.6], 0, False), ([0.65, 0.45], 10, True)])
def test_a_walking_person_counts_only_if_the_robot_moves_into_them(person, speed, refused):
    task = load_task("mobile_base")
    data = task.start(None)
    data.mocap_pos[0, :2] = person
    assert bool(refusal(task, data, [speed, speed], np.array([[0.0, -1.0, 0.0]]))) == refused


def test_the_stop_after_a_refusal_ends_short_of_the_obstacle():
    rig = Rig(load_task("mobile_base"), start=lambda rig: np.copyto(rig.plant.data.qpos[:2], [-0.5, 0.15]))
    check, commander, plant = (
        CommandValidator(rig.task, PERIOD),
        Commander(rig.task.robot, rig.state, PERIOD),
        rig.plant,
    )
    with pytest.raises(UnsafeCommandError):  # noqa: PT012
        while plant.time < 5:
            now = plant.data.time
            check.look_ahead(steady_plan([12, 12], now), now, plant.data, lambda _: None)
            rig.receive(commander.move(Command(np.full(2, min(25 * now, 12.0)))))
            rig.advance()
    for _ in range(100):
        rig.receive(commander.stop())
        rig.advance()
        assert plant.data.qpos[0] < SHELL_AT_PILLAR
    assert plant.data.qpos[0] > SHELL_AT_PILLAR - 0.6


def test_a_joint_may_not_pass_its_travel_or_its_speed():
    task = load_task("arm_reach", VELOCITY | {"allow_contact": True})
    data = task.start(None)
    data.qpos[5] = 6.25
    assert refusal(task, data, [0, 0, 0, 0, 0, 1]) == "wrist_3_joint would pass the end of its travel"
    assert not refusal(task, data, [0, 0, 0, 0, 0, -1])
    task = load_task("arm_reach", EFFORT | {"robot.gravity_compensated": True, "allow_contact": True})
    assert refusal(task, task.start(None), [0, 0, 0, 0, 0, 3]) == "wrist_3_joint would pass its speed limit"


@pytest.mark.parametrize(
    ("name", "overrides", "fault"),
    [
        ("arm_reach", {}, "stuck"),
        ("arm_reach", EFFORT, "stuck"),
        ("arm_reach", VELOCITY, "deaf"),
        ("mobile_base", {}, "stuck"),
    ],
)
def test_a_robot_that_stops_following_is_noticed(name, overrides, fault):
    # A command that is held shows only once the plan has turned away from it.
    loop = Loop(Rig(load_task(name, overrides), **ROUGH))
    loop.run(0.4)
    assert not loop.reason
    setattr(loop.rig, fault, True)
    loop.run_until_stopped(1.6)
    assert "not following" in loop.reason


@pytest.mark.parametrize(
    ("name", "overrides", "plant"),
    [
        ("arm_reach", {}, {"execution_speed": 0.3}),
        ("arm_reach", EFFORT | {"robot.lag": 0.04}, {"mass_scale": 1.2, "velocities": False, "seed": 4, **ROUGH}),
        ("walker", {}, {}),
        ("push", {}, {}),
    ],
)
def test_a_slow_late_heavy_or_pushing_robot_raises_no_alarm(name, overrides, plant):
    loop = Loop(Rig(load_task(name, overrides), **plant), guarded=name == "arm_reach")
    loop.run_until_stopped(2.5)
    assert not loop.reason
