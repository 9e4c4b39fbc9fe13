"""A Gazebo world, written from a task's compiled MuJoCo model."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from pmda_ros.physics.names import joint_names, names_of
from pmda_ros.sim.gazebo.sdf import add, add_pose, add_system
from pmda_ros.sim.gazebo.shapes import add_shapes
from pmda_ros.sim.gazebo.support import check_support
from pmda_ros.tasks.task import Task

WORLD, ROBOT = "pmda", "robot"
CLOCK_TOPIC = f"/world/{WORLD}/clock"
STATE_TOPIC = f"/world/{WORLD}/model/{ROBOT}/joint_state"
COMMAND_NAMES = {"effort": "cmd_force", "position": "cmd_pos", "velocity": "cmd_vel"}
UNLIMITED = 1e16  # as SDF writes it
LEAST_MASS, LEAST_INERTIA = 1e-6, 1e-10  # Gazebo refuses a link without


def command_topic(joint: str, kind: str) -> str:
    return f"/model/{ROBOT}/joint/{joint}/{COMMAND_NAMES[kind]}"


def write_world(task: Task, start: mujoco.MjData, folder: Path) -> Path:
    """Write world.sdf. Its joints are at zero, since SDF has no start pose; its servos hold that of `start`."""
    check_support(task)
    model, data = task.model, mujoco.MjData(task.model)
    data.qpos[:], data.mocap_pos[:], data.mocap_quat[:] = 0.0, start.mocap_pos, start.mocap_quat
    mujoco.mj_kinematics(model, data)
    root = Element("sdf", version="1.9")
    weightless = model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_GRAVITY
    world = add(root, "world", {"gravity": np.zeros(3) if weightless else model.opt.gravity}, name=WORLD)
    add(world, "physics", {"max_step_size": model.opt.timestep, "real_time_factor": 1}, name="steps", type="dart")
    add(world, "light", {"direction": [-0.2, 0.4, -1], "diffuse": [0.8, 0.8, 0.8, 1]}, name="sun", type="directional")
    add_system(world, "physics")
    add_system(world, "scene-broadcaster")
    scenery, robot = add(world, "model", {"static": True}, name="scenery"), add(world, "model", name=ROBOT)
    jointed_roots = set(model.body_rootid[model.jnt_bodyid])
    links = [f"{name.replace('::', '_')}_body" for name in names_of(model, "body")]  # joints share their namespace
    for body, name in enumerate(links):
        moves = model.body_rootid[body] in jointed_roots
        link = add(robot if moves else scenery, "link", {"gravity": not model.body_gravcomp[body]}, name=name)
        add_pose(link, data.xpos[body], data.xquat[body])
        add_shapes(link, model, body, folder)
        if moves:
            _add_inertial(link, model, body)
            parent = model.body_parentid[body]
            _add_joint(robot, task, body, {"parent": links[parent] if parent else "world", "child": name})
    for control in range(model.nu):
        _add_controller(robot, task, control, start.ctrl[control] * task.actuators.unit[control])
    add_system(robot, "joint-state-publisher")
    for name in joint_names(model):  # else it reports the fixed joints too
        add(robot[-1], "joint_name").text = name
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(folder / "world.sdf", "utf-8")
    return folder / "world.sdf"


def _add_inertial(link: Element, model: mujoco.MjModel, body: int) -> None:
    axes = np.empty((3, 3))
    mujoco.mju_quat2Mat(axes.reshape(9), model.body_iquat[body])
    inertia = axes * np.maximum(model.body_inertia[body], LEAST_INERTIA) @ axes.T
    if model.body_jntnum[body] and model.jnt_type[model.body_jntadr[body]] == mujoco.mjtJoint.mjJNT_HINGE:
        # Gazebo has no armature. A massless disc on the axis is the least that gives the joint the same inertia.
        axis = model.jnt_axis[model.body_jntadr[body]]
        inertia += model.dof_armature[model.body_dofadr[body]] * (np.eye(3) + np.outer(axis, axis)) / 2
    moments = {f"i{'xyz'[row]}{'xyz'[column]}": inertia[row, column] for row in range(3) for column in range(row, 3)}
    mass = max(model.body_mass[body], LEAST_MASS)
    add(link, "inertial", {"pose": [*model.body_ipos[body], 0, 0, 0], "mass": mass, "inertia": moments})


def _add_joint(robot: Element, task: Task, body: int, ends: dict[str, Any]) -> None:
    model, joint, dof = task.model, task.model.body_jntadr[body], task.model.body_dofadr[body]
    if joint < 0:
        add(robot, "joint", ends, name=f"{ends['child']}_weld", type="fixed")
        return
    damping, effort = model.dof_damping[dof], task.actuators.most_force(joint, UNLIMITED)
    for control in np.flatnonzero(task.actuators.joint == joint).tolist():
        if task.actuators.kind[control] == "position":
            # Gazebo's derivative gain is explicit and acts on the setpoint too; its joint damping does as MuJoCo's kv.
            # A limit would then bound the spring alone, and with it the speed.
            damping, effort = damping + task.actuators.damping[control], UNLIMITED
    lower, upper = model.jnt_range[joint] if model.jnt_limited[joint] else (-UNLIMITED, UNLIMITED)
    dynamics = {
        "damping": damping,
        "friction": model.dof_frictionloss[dof],
        "spring_stiffness": model.jnt_stiffness[joint],
        "spring_reference": model.qpos_spring[model.jnt_qposadr[joint]],
    }
    limit = {"lower": lower, "upper": upper, "effort": effort}
    axis = {"xyz": model.jnt_axis[joint], "limit": limit, "dynamics": dynamics}
    kind = "revolute" if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_HINGE else "prismatic"
    placed = {**ends, "pose": [*model.jnt_pos[joint], 0, 0, 0], "axis": axis}
    add(robot, "joint", placed, name=joint_names(model)[joint], type=kind)


def _add_controller(robot: Element, task: Task, control: int, first_command: float) -> None:
    joint, kind = task.actuators.names[control], task.actuators.kind[control]
    if kind == "effort":
        add_system(robot, "apply-joint-force", {"joint_name": joint})
        return
    settings: dict[str, Any] = {"joint_name": joint, "topic": command_topic(joint, kind)}
    if kind == "velocity":
        add_system(robot, "joint-controller", settings)
        return
    settings |= {"p_gain": task.actuators.stiffness[control], "i_gain": 0, "d_gain": 0}
    settings |= {"cmd_min": -UNLIMITED, "cmd_max": UNLIMITED, "initial_position": first_command}
    add_system(robot, "joint-position-controller", settings)
