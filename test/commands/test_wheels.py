"""Wheeled bases, against how MuJoCo rolls them."""

import mujoco
import numpy as np
import pytest
from task_files import write_task

from pmda_ros import load_task
from pmda_ros.commands.wheels import Wheels
from pmda_ros.errors import InputError
from pmda_ros.estimation.body_observer import BodyObserver
from pmda_ros.estimation.clocks import SimulatedClock
from pmda_ros.estimation.frames import Frames
from pmda_ros.estimation.poses import Motion, Pose, Twist
from pmda_ros.estimation.state import RobotState
from pmda_ros.sim.plant import Plant, PlantSettings

# It starts in the air, one axle points the other way, and one servo is geared.
CART = """
<mujoco>
  <option timestep="0.002" integrator="implicitfast"/>
  <worldbody>
    <geom type="plane" size="9 9 1"/>
    <body name="base" pos="0 0 0.15">
      <freejoint/><geom type="box" size="0.2 0.1 0.02" pos="-0.1 0 0" mass="5"/>
      <body pos="0 0.2 0"><joint name="left" axis="0 1 0"/><geom type="cylinder" size="0.1 0.005" zaxis="0 1 0"/></body>
      <body pos="0 -0.1 0"><joint name="right" axis="0 -1 0"/><geom size="0.1" pos="0 -0.15 0"/></body>
      <body name="ball" pos="-0.3 0 -0.07"><joint name="ball" type="ball"/><geom size="0.03"/></body>
      <body pos="0 0 0.2"><joint name="fan" axis="0 1 0"/><geom size="0.02"/></body>
    </body>
  </worldbody>
  <actuator><velocity joint="left" kv="5"/><velocity joint="right" kv="2" gear="2"/></actuator>
</mujoco>
"""
COSTS = {"go": {"position": "base"}}


@pytest.fixture(params=["mobile_base", "cart"])
def task(request, tmp_path):
    return load_task(write_task(tmp_path, CART, costs=COSTS) if request.param == "cart" else request.param)


def drive(task, vx, wz):
    plant = Plant(task, PlantSettings())
    for share in np.linspace(0, 1, 50):
        plant.take_ctrl(Wheels(task.robot).to_ctrl(share * vx, 0, share * wz))
        plant.advance(0.02)
    plant.advance(1)
    return plant


@pytest.mark.parametrize(("vx", "wz"), [(0.3, 0.0), (-0.2, 0.8)])
def test_the_base_moves_at_the_twist_that_it_is_given(task, vx, wz):
    plant = drive(task, vx, wz)
    pose, twist = plant.measure().bodies[0]
    assert [*pose.inverse().rotate(twist.linear)[:2], twist.angular[2]] == pytest.approx([vx, 0, wz], abs=0.03)
    assert Wheels(task.robot).to_twist(plant.data.ctrl) == pytest.approx((vx, 0, wz))


def test_planar_odometry_alone_gives_the_height_and_the_wheels_speeds(task):
    plant = drive(task, 0.3, -0.5)
    state, found = RobotState(task.robot, SimulatedClock(), 10), mujoco.MjData(task.model)
    assert set(state.missing()) - {"fan"} == {"base"}
    (position, quaternion), twist = motion = Motion(*plant.measure().bodies[0])
    in_body = Twist(*map(motion.pose.inverse().rotate, twist))
    observer = BodyObserver(task.robot, task.robot.bodies[0], state, Frames(task.robot, state))
    observer.take(0, task.spec.robot.world_frame, Pose(position * [1, 1, 0], quaternion), in_body)
    state.write(found)
    assert found.qpos[:3] == pytest.approx(position, abs=0.002)
    assert found.qvel[6:8] == pytest.approx(plant.data.qvel[6:8], rel=0.05)


def test_a_round_part_that_is_off_the_floor_is_no_wheel(tmp_path):
    task = load_task(write_task(tmp_path, CART, costs=COSTS))
    assert RobotState(task.robot, SimulatedClock(), 10).missing() == ["fan", "base"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('<velocity joint="left" kv="5"/>', '<motor joint="left"/>', "velocity servos"),
        ('<velocity joint="left" kv="5"/>', "", "either side"),
        ('<velocity joint="left"', '<velocity joint="fan"', "'fan' does not drive"),
        ('axis="0 -1 0"/><geom size="0.1" pos="0 -0.15 0"', 'axis="1 1 0"/><geom size="0.1"', "fixed axle"),
    ],
)
def test_other_drives_are_refused(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        Wheels(load_task(write_task(tmp_path, CART.replace(old, new), costs=COSTS)).robot)
