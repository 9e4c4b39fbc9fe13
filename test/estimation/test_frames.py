"""Observed bodies and goals, against SciPy's rotations and MuJoCo's own motion. None of this needs ROS."""

import math

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from task_files import write_task

from pmda_ros import load_task
from pmda_ros.errors import InputError
from pmda_ros.estimation.body_observer import BodyObserver
from pmda_ros.estimation.clocks import SimulatedClock
from pmda_ros.estimation.frames import Frames
from pmda_ros.estimation.poses import IDENTITY, STILL, Pose, Twist
from pmda_ros.estimation.state import RobotState
from pmda_ros.physics.collision.geom_pairs import geoms_of
from pmda_ros.runtime.goals import goal_target
from pmda_ros.sim.plant import Plant, PlantSettings

SCENE = """
<mujoco>
  <default><geom size="0.1" contype="0"/></default>
  <worldbody>
    <body name="table" pos="1 2 0" euler="0 0 90"><geom/></body>
    <body name="ghost" mocap="true"><geom/></body>
    <body name="boom" pos="0 0 1">
      <joint name="x" axis="0 0 1"/><geom/>
      <body name="bob" pos="1 0 0" euler="20 0 0"><joint type="ball"/><geom pos="0 0 -0.3"/></body>
    </body>
    <body name="the drone">
      <freejoint name="drone"/><geom pos="0.1 0 0"/><site name="imu" pos="0.2 0.1 0" euler="0 40 10"/>
    </body>
  </worldbody>
  <actuator><motor joint="x" ctrlrange="-1 1"/></actuator>
  <sensor><velocimeter site="imu"/><gyro site="imu"/><framequat objtype="site" objname="imu"/></sensor>
</mujoco>
"""
COSTS = {
    "place": {"position": "imu"},
    "flat": {"position": "imu", "index": [1, 0]},
    "face": {"orientation": "imu"},
    "calm": {"qvel": "all"},
}
TABLE_AT, TABLE_TURN = np.array([1, 2, 0]), Rotation.from_euler("z", 90, degrees=True)
SEEDS = range(5)


class Robot:
    def __init__(self, folder, goal="place", bodies=None, namespace="/"):
        robot = {"world_frame": "map", "bodies": bodies or {}}
        self.task = task = load_task(write_task(folder, SCENE, costs=COSTS, goal=goal, robot=robot))
        self.state = RobotState(task.robot, SimulatedClock(), timeout=10)
        self.frames = Frames(task.robot, self.state, namespace=namespace)
        self.observers = {
            body.name: BodyObserver(task.robot, body, self.state, self.frames) for body in task.robot.bodies
        }

    def read(self):
        data = mujoco.MjData(self.task.model)
        self.state.write(data)
        return data

    def goal(self, frame, pose):
        return goal_target(self.task, self.frames, frame, pose)


def pose_of(position, turn):
    return Pose(np.array(position, float), np.roll(turn.as_quat(), 1))


def turn_of(quaternion):
    return Rotation.from_quat(np.roll(quaternion, -1))


def random_state(model, seed):
    data, random = mujoco.MjData(model), np.random.default_rng(seed)
    data.qpos[:], data.qvel[:] = random.normal(size=model.nq), random.normal(size=model.nv)
    mujoco.mj_normalizeQuat(model, data.qpos)
    mujoco.mj_forward(model, data)
    return data


def assert_same_drone(found, true):
    found, true = found.joint("drone"), true.joint("drone")
    assert [*found.qpos[:3], *found.qvel] == pytest.approx([*true.qpos[:3], *true.qvel])
    assert abs(found.qpos[3:] @ true.qpos[3:]) == pytest.approx(1)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("velocity_frame", ["body", "world", "mixed"])
def test_odometry_of_a_mounted_sensor_in_a_turned_frame_gives_the_bodys_state(tmp_path, velocity_frame, seed):
    robot = Robot(tmp_path, bodies={"the drone": {"odometry": "odom", "velocity_frame": velocity_frame}})
    true = random_state(robot.task.model, seed)
    linear, angular, quaternion = np.split(true.sensordata, [3, 6])
    turn = TABLE_TURN.inv() * turn_of(quaternion)
    pose = pose_of(TABLE_TURN.inv().apply(true.site("imu").xpos - TABLE_AT), turn)
    twist = Twist(
        linear if velocity_frame == "body" else turn.apply(linear),
        turn.apply(angular) if velocity_frame == "world" else angular,
    )
    robot.observers["the drone"].take(0, "table", pose, twist, "imu")
    assert_same_drone(robot.read(), true)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_the_simulator_measures_gives_back_its_whole_state(tmp_path, seed):
    robot = Robot(tmp_path, bodies={"ghost": {"pose": "ghost"}})
    plant = Plant(robot.task, PlantSettings())
    plant.data = true = random_state(plant.data.model, seed)
    true.mocap_pos[:] = [3, 2, 1]
    measurement = plant.measure()
    robot.state.update(list(plant.joints), measurement.positions, measurement.velocities, stamp=0)
    assert robot.state.missing() == ["ghost", "bob", "the drone"]
    for body, motion in zip(robot.task.robot.bodies, measurement.bodies, strict=True):
        robot.state.update_body(body, motion, robot.state.arrival(0, 10))
    found, difference = robot.read(), np.empty(true.model.nv)
    mujoco.mj_differentiatePos(true.model, difference, 1, found.qpos, true.qpos)
    assert difference == pytest.approx(0, abs=1e-9)
    assert found.qvel == pytest.approx(true.qvel)
    assert found.mocap_pos.tolist() == [[3, 2, 1]]


def test_poses_alone_give_the_velocity(tmp_path):
    robot = Robot(tmp_path, bodies={"the drone": {"pose": "tracker"}})
    model = robot.task.model
    true = random_state(model, 0)
    for stamp in np.arange(9) / 100:
        mujoco.mj_integratePos(model, true.qpos, true.qvel, 0.01)
        robot.observers["the drone"].take(stamp, "map", Pose(*np.split(true.joint("drone").qpos.copy(), [3])))
    found = robot.read()
    assert found.joint("drone").qvel == pytest.approx(true.joint("drone").qvel)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (("odom", IDENTITY), "unknown frame 'odom'"),
        (("map", IDENTITY, STILL, "camera"), "unknown child frame 'camera'"),
        (("map", Pose(np.zeros(3), np.zeros(4))), "length 0"),
        (("map", IDENTITY, Twist(np.full(3, math.nan), np.zeros(3))), "not finite"),
        (("the drone", IDENTITY), "moves with the body itself"),
    ],
)
def test_a_bad_observation_leaves_the_state(tmp_path, message, cause):
    robot = Robot(tmp_path)
    robot.observers["the drone"].take(0, "map", Pose(np.ones(3), IDENTITY.quaternion), STILL)
    with pytest.raises(InputError, match=cause):
        robot.observers["the drone"].take(0, *message)
    assert robot.read().joint("drone").qpos[:3].tolist() == [1, 1, 1]


def test_free_and_ball_bodies_have_odometry_by_default(tmp_path):
    assert [body.source.odometry for body in Robot(tmp_path).task.robot.bodies] == ["bob/odom", "the_drone/odom"]


@pytest.mark.parametrize(
    ("bodies", "cause"),
    [
        ({"gost": {"pose": "a"}}, "ghost"),
        ({"table": {"pose": "a"}}, "only a mocap body"),
        ({"ghost": {}}, "exactly one of odometry and pose"),
        ({"ghost": {"pose": "a b"}}, "not the name of a ROS topic"),
        ({"ghost": {"pose": "bob/odom"}}, "need a topic each"),
    ],
)
def test_bad_bodies_name_the_cause(tmp_path, bodies, cause):
    with pytest.raises(InputError, match=cause):
        Robot(tmp_path, bodies=bodies)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_goal_in_a_moving_bodys_frame_is_taken_where_the_body_is(tmp_path, seed):
    random = np.random.default_rng(seed)
    angle, point, turn = random.normal(), random.normal(size=3), Rotation.from_quat(random.normal(size=4))
    targets = {}
    for term in ("place", "flat", "face"):
        robot = Robot(tmp_path, term)
        robot.state.update(["x"], [angle], [0], stamp=0)
        targets[term] = robot.goal("boom", pose_of(point, turn))
    boom = Rotation.from_euler("z", angle)
    expected = boom.apply(point) + np.array([0, 0, 1])
    assert targets["place"] == pytest.approx(expected)
    assert targets["flat"] == pytest.approx(expected[[1, 0]])
    assert turn_of(targets["face"]).as_matrix() == pytest.approx((boom * turn).as_matrix())


@pytest.mark.parametrize(
    ("goal", "frame", "pose", "cause"),
    [
        ("place", "tabel", IDENTITY, "unknown frame 'tabel'.*table"),
        ("place", "world", IDENTITY, "unknown frame 'world'"),
        ("place", "", IDENTITY, "empty"),
        ("place", "boom", IDENTITY, "moves with x, for which there is no fresh state"),
        ("place", "map", Pose(np.full(3, math.inf), IDENTITY.quaternion), "not finite"),
        ("face", "map", Pose(np.zeros(3), np.zeros(4)), "length 0"),
        ("calm", "map", IDENTITY, "not a position or orientation"),
        (None, "map", IDENTITY, "no `goal` key"),
    ],
)
def test_a_goal_that_could_be_misread_is_refused(tmp_path, goal, frame, pose, cause):
    with pytest.raises(InputError, match=cause):
        Robot(tmp_path, goal).goal(frame, pose)


def test_frames_may_have_the_nodes_namespace_as_a_prefix_but_no_other(tmp_path):
    robot = Robot(tmp_path, namespace="/fleet/one")
    drone, pose = robot.observers["the drone"], Pose(np.ones(3), IDENTITY.quaternion)
    drone.take(0, "fleet/one/map", pose, STILL, "fleet/one/the drone")
    assert robot.read().joint("drone").qpos[:3].tolist() == [1, 1, 1]
    assert robot.goal("/fleet/one/table", IDENTITY) == pytest.approx(TABLE_AT)
    with pytest.raises(InputError, match="unknown frame 'fleet/two/map'"):
        drone.take(0, "fleet/two/map", pose, STILL)
    with pytest.raises(InputError, match="unknown child frame 'fleet/two/the drone'"):
        drone.take(0, "map", pose, STILL, "fleet/two/the drone")


@pytest.mark.parametrize("world", ["world", "base_link"])
def test_the_arms_base_frames_are_those_of_the_ur_description(world):
    task = load_task("arm_reach", {"robot.world_frame": world})
    frames = Frames(task.robot, RobotState(task.robot, SimulatedClock(), timeout=10))
    pose = Pose(np.array([0.3, 0.2, 0.5]), IDENTITY.quaternion)
    assert goal_target(task, frames, "base_link", pose) == pytest.approx([0.3, 0.2, 0.5])
    assert goal_target(task, frames, "base_link_inertia", pose) == pytest.approx([-0.3, -0.2, 0.5])
    # With every joint at zero, a UR5e is stretched out along base_link's x axis, by its DH table.
    data = mujoco.MjData(task.model)
    mujoco.mj_kinematics(task.model, data)
    assert data.site("tool").xpos == pytest.approx([0.425 + 0.3922, 0.1333 + 0.0996, 0.1625 - 0.0997], abs=1e-6)


def test_a_task_may_name_the_arms_base_link():
    near = {"position": "tool", "target": {"position": "base_link"}}
    task = load_task("arm_reach", {"costs.near": near, "allow_contact": [["floor", "base_link"]]})
    assert task.model.geom("base").id in geoms_of(task.model, "base_link")
