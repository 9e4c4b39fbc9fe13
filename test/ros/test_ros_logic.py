"""The parts of the nodes that need no ROS."""

import array
import math
import time

import mujoco
import numpy as np
import pytest

from pmda_ros import load_task
from pmda_ros.commands.command import CommandHistory, CommandMap
from pmda_ros.errors import InputError
from pmda_ros.estimation.clocks import LONGEST_EXTRAPOLATION, Clock, SimulatedClock
from pmda_ros.estimation.state import RobotState
from pmda_ros.ros.common.settings import from_parameter, to_parameter
from pmda_ros.ros.domain import private_domain
from pmda_ros.ros.planner.setup import PlannerSetup
from pmda_ros.safety.commander import Commander
from pmda_ros.sim.plant import Plant, PlantSettings
from pmda_ros.tasks.objective import Objective

SLIDERS = """
<mujoco>
  <option gravity="0 0 0" timestep="0.002"/>
  <worldbody>
    <body><joint name="a" type="slide"/><geom size="0.1" mass="2" contype="0"/></body>
    <body><joint name="b" type="slide"/><geom size="0.1" mass="2" contype="0"/></body>
  </worldbody>
  <actuator><motor joint="a" gear="10" ctrlrange="-1 1"/><motor joint="b" gear="100" ctrlrange="-1 1"/></actuator>
</mujoco>
"""


@pytest.fixture
def task(tmp_path):
    (tmp_path / "sliders.xml").write_text(SLIDERS)
    (tmp_path / "sliders.yaml").write_text("model: sliders.xml\ncosts: {home: {qpos: all}}\n")
    return load_task(tmp_path / "sliders.yaml")


def test_commands_are_in_joint_units_and_the_controllers_order(task):
    commands = CommandMap(task.actuators, ["b", "a"])
    assert commands.to_command(np.array([0.5, -0.25])).tolist() == [-25, 5]
    assert commands.to_ctrl([-25, 5]).tolist() == [0.5, -0.25]
    for bad in ([1.0], [1.0, math.nan]):
        with pytest.raises(InputError, match="b, a"):
            commands.to_ctrl(bad)


@pytest.mark.parametrize(("compensated", "force"), [(False, 20), (True, 0)])
def test_a_robot_that_carries_its_own_weight_is_not_sent_it_again(task, compensated, force):
    task.path.with_suffix(".xml").write_text(SLIDERS.replace('"0 0 0"', '"0 0 -10"').replace('"-1 1"', '"-9 9"'))
    setup = PlannerSetup.from_parameters({"task": str(task.path), "robot.gravity_compensated": compensated})
    state = RobotState(setup.task.robot, Clock(), timeout=10)
    state.update(["a", "b"], [1, 1], [0, 0], stamp=0)
    command = setup.commands.to_command(Commander(setup.task.robot, state, 0.01).stop().ctrl)
    assert command == pytest.approx([force, force])
    plant = Plant(setup.task, PlantSettings())
    plant.command(command)
    plant.advance(1.0)
    assert plant.measure().positions == pytest.approx([0, 0], abs=1e-9)


def test_history_gives_the_command_in_effect():
    history = CommandHistory(period=0.01)
    history.add(1.00, "first")
    history.add(1.01, "second")
    assert list(map(history.snapshot(), [0.99, 1.005, 1.015, 1.03])) == [None, "first", "second", None]


def test_state_is_matched_by_name_and_skips_what_is_not_finite(task):
    state, data = RobotState(task.robot, Clock(), timeout=10), mujoco.MjData(task.model)
    state.update(["extra", "b", "a"], [9, 2, math.nan], [9, 0, 0], stamp=0)
    assert state.missing() == ["a"]
    state.update(["a"], [1], [3], stamp=0)
    state.write(data)
    assert (state.missing(), data.qpos.tolist(), data.qvel.tolist()) == ([], [1, 2], [3, 0])


def test_simulated_time_runs_on_briefly_and_a_jump_back_drops_the_state(task):
    clock = SimulatedClock()
    state = RobotState(task.robot, clock, timeout=LONGEST_EXTRAPOLATION)
    clock.tick(5.0)
    state.update(["a", "b"], [0, 0], [0, 0], stamp=5.0)
    time.sleep(2 * LONGEST_EXTRAPOLATION)
    assert clock.now() == 5.0 + LONGEST_EXTRAPOLATION
    assert state.paused()
    for tick in range(1, 11):
        clock.tick(5.0 + tick / 100)
    assert not state.paused()
    clock.tick(0.0)
    assert state.missing() == ["a", "b"]


def test_the_plant_follows_newton_with_its_latency_and_mass(task):
    plant = Plant(task, PlantSettings(latency=0.1, mass_scale=2))
    plant.advance(3.0)
    plant.command([4.0, 0.0])
    plant.advance(0.5)
    plant.command([0.0, 8.0])
    plant.advance(0.3)
    measurement = plant.measure()
    assert measurement.time == pytest.approx(3.8)
    assert measurement.velocities == pytest.approx([4 / 4 * 0.5, 8 / 4 * 0.2])
    assert task.model.body_mass[1] == 2


def test_the_plants_noise_has_the_given_size(task):
    plant = Plant(task, PlantSettings(position_noise=0.01))
    assert np.std([plant.measure().positions[0] for _ in range(2000)]) == pytest.approx(0.01, rel=0.1)


def test_another_plant_model_needs_the_same_joints(task, tmp_path):
    (tmp_path / "other.xml").write_text(SLIDERS.replace('"b"', '"c"'))
    with pytest.raises(InputError, match="joints and actuators"):
        Plant(task, PlantSettings(plant_model=str(tmp_path / "other.xml")))


def test_parameters_are_taken_in_the_forms_that_ros_delivers(task):
    given = {"task": str(task.path), "state_timeout": 1, "deadline": "5e-06", "command_joints": [], "horizon": 2}
    setup = PlannerSetup.from_parameters({**given, "use_sim_time": True, "costs.home.target": to_parameter([1, 0.5])})
    assert (setup.budget.deadline, setup.commands.names, setup.task.spec.horizon) == (5e-6, ["a", "b"], 2)
    assert Objective(setup.task).parameters() == {"costs.home.weight": 1, "costs.home.target": [1, 0.5]}
    objective = Objective(setup.task)
    objective.set_parameters({"costs.home.target": from_parameter(array.array("q", [1, 2]))})
    assert objective.changes == {"costs.home.target": [1, 2]}


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"planner": "vot"}, "voot"),
        ({"deadline": 30}, "half of the horizon"),
        ({"threads": 1.5}, "threads"),
        ({"command_joints": ["a", "a"]}, "each of these once: a, b"),
        ({"command_joints": ["a", "c"]}, "unknown command joint 'c'"),
        ({"command_interface": "smoke"}, "array"),
        ({"robot.command": "twist"}, "actuators take effort"),
        ({"horizn": 1}, "horizon"),
    ],
)
def test_bad_parameters_name_the_cause(task, parameters, cause):
    with pytest.raises(InputError, match=cause):
        PlannerSetup.from_parameters({"task": str(task.path), **parameters})


def test_private_domains_differ_and_stay_on_loopback(monkeypatch):
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.1")
    with private_domain() as first, private_domain() as second:
        assert first["ROS_DOMAIN_ID"] != second["ROS_DOMAIN_ID"]
        assert first["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert "ROS_STATIC_PEERS" not in first
