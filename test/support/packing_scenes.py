"""Packing scenes that tests write for themselves, and a collision check that shares no code with the package's."""

import itertools
import json
import math

import mujoco
import numba
import numpy as np

from pmda_ros import load_packing
from pmda_ros.packing.floor.problem import packing_problem
from pmda_ros.packing.task import LIFT
from pmda_ros.search.problem import call_step, passing_part

FINE = 0.004  # metres and radians between two poses that the oracle tests: less than the least margin
JOINTS = '<joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/><joint name="yaw"/>'


def numbers(*values):
    return " ".join(repr(float(value)) for value in values)


def block(name, x, y, depth, width, yaw=0.0, bottom=0.0, top=1.0):
    """Sizes are halves, as in MJCF."""
    place = f'pos="{numbers(x, y, (bottom + top) / 2)}" euler="{numbers(0, 0, yaw)}"'
    return f'<geom name="{name}" type="box" {place} size="{numbers(depth, width, (top - bottom) / 2)}"/>'


def site(x, y, depth, width, yaw=0.0, name="region"):
    place = f'pos="{numbers(x, y, 0)}" euler="{numbers(0, 0, yaw)}"'
    return f'<site name="{name}" type="box" {place} size="{numbers(depth, width, 0.01)}"/>'


def room(door=0.7):
    """A room from x = 2 to 6 and y = -2 to 2. Its door faces the origin, and `door` is half its width."""
    jambs = (block(f"jamb{side}", 2, side * (2 + door) / 2, 0.05, (2 - door) / 2) for side in (1, -1))
    sides = (block(f"side{side}", 4, 2 * side, 2.05, 0.05) for side in (1, -1))
    return "".join([*jambs, *sides, block("back", 6, 0, 0.05, 2.05), site(4, 0, 2, 2)])


def scene(fixed=None, boxes=((0.2, 0.2),) * 4, carrier=(0.25, 0.25), start=(0, 0, 0), mast=0.5):
    bodies = "".join(
        f'<body name="box{n}" pos="{-30 - 8 * n} 0 0.2"><freejoint/>'
        f'<geom type="box" density="50" size="{numbers(*size, 0.2)}"/></body>'
        for n, size in enumerate(boxes, 1)
    )
    return f"""
    <mujoco>
      <compiler angle="radian"/>
      <option timestep="0.01" integrator="implicitfast"/>
      <worldbody>
        <geom name="floor" type="plane" size="9 9 0.1"/>
        {room() if fixed is None else fixed}
        <body name="carrier" pos="{numbers(*start[:2], 0.12)}" euler="{numbers(0, 0, start[2])}">{JOINTS}
          <geom type="box" size="{numbers(*carrier, 0.1)}"/>
          <geom type="cylinder" fromto="{numbers(0, 0, 0, 0, 0, mast - 0.12)}" size="0.08"/>
        </body>
        {bodies}
      </worldbody>
    </mujoco>"""


def write_packing(folder, xml=None, **keys):
    (folder / "room.xml").write_text(xml or scene())
    path = folder / "room.yaml"
    path.write_text(json.dumps({"model": "room.xml", "boxes": "box*", "planner": "voot"} | keys, indent=1))
    return path


def packing(folder, xml=None, **keys):
    return load_packing(write_packing(folder, xml, **keys))


def random_packing(folder, random):
    """A slanted wall with a door and a lintel lies between the start and a region full of clutter."""
    uniform = random.uniform
    heading, door, slant = uniform(-math.pi, math.pi), uniform(0.55, 1.0), uniform(-0.4, 0.4)
    origin = uniform(-5, 5, 2)

    def at(ahead, left, yaw=heading):
        return origin + ahead * direction(heading) + left * direction(yaw + math.pi / 2)

    yaw, lintel = heading + slant, random.choice([0.42, 0.6, 1.2, 1.2])  # the lowest catches only a lifted box
    fixed = [block(f"jamb{side}", *at(2, side * (door + 1.5), yaw), 0.03, 1.5, yaw) for side in (1, -1)]
    fixed.append(block("lintel", *at(2, 0), 0.03, door, yaw, lintel, 1.5))
    fixed.append(site(*at(4.5, uniform(-1, 1)), *uniform(1.2, 2.2, 2), uniform(-3, 3)))
    for n in range(random.integers(2, 5)):
        size = uniform(0.2, 0.8), uniform(0.003, 0.1)
        fixed.append(block(f"wall{n}", *at(uniform(3, 7), uniform(-3, 3)), *size, uniform(-3, 3), 0, uniform(0.1, 1)))
    for n in range(random.integers(1, 4)):
        foot = at(uniform(2.8, 7), uniform(-3, 3))
        ends = numbers(*foot, 0, *(foot + n * uniform(-0.4, 0.4, 2)), 1)  # all but the first lean
        fixed.append(f'<geom name="pillar{n}" type="cylinder" fromto="{ends}" size="{uniform(0.02, 0.25)}"/>')
    boxes, carrier = uniform(0.08, 0.38, (6, 2)), uniform(0.12, 0.35, 2)
    xml = scene("".join(fixed), boxes, carrier, (*origin, uniform(-3, 3)), mast=uniform(0.25, 0.8))
    keys = {"margin": random.choice([0.005, 0.02, 0.08]), "resolution": uniform(0.15, 0.45)}
    return packing(folder, xml, boxes_per_action=int(random.integers(1, 4)), **keys)


def direction(yaw):
    return np.array([math.cos(yaw), math.sin(yaw)])


@numba.njit
def _step(problem, state, action, successor):
    return call_step(problem.step, problem, state, action, 0, successor)


class Stepper:
    """A task's Problem, called as a search calls it."""

    def __init__(self, task):
        self.problem = packing_problem(task)
        self.problem.deadline, self.problem.step_limit = math.inf, 2**62

    def step(self, state, action):
        """Return the status, the reward and the successor."""
        successor = np.empty_like(state)
        return _step(self.problem, state, np.array(action, float), successor), self.problem.reward, successor

    def may_fit(self, state, action):
        return passing_part(self.problem, state, action, 0) == len(action)


class Oracle:
    """Moves the carrier by its joints, in the model as its file has it, and asks MuJoCo what touches."""

    def __init__(self, task):
        self._names, self._hold = task.box_names, task.hold_distance
        self._model = mujoco.MjModel.from_xml_path(str(task.model_path))
        self._data = mujoco.MjData(self._model)

    def contacts(self, poses, box, path):
        """Return the names of what is touched as a box is carried out, set down and left behind."""
        for other, pose in enumerate(poses):
            self._put(other, pose)
        moves = itertools.pairwise([*path, path[-1]])
        fine = np.vstack([np.linspace(a, b, int(np.linalg.norm(b - a) / FINE) + 1, endpoint=False) for a, b in moves])
        touched = set()
        for pose in fine:
            self._put(box, self.held(pose), LIFT)
            touched |= self._touched(pose)
        self._put(box, self.held(path[-1]))
        for pose in fine:
            touched |= self._touched(pose)
        return touched

    def plan_contacts(self, poses, placements):
        poses, touched = np.array(poses), set()
        for placement in placements:
            touched |= self.contacts(poses, placement.box, placement.path)
            poses[placement.box] = placement.pose
        return touched

    def held(self, carrier):
        return [*(carrier[:2] + self._hold * direction(carrier[2])), carrier[2]]

    def _put(self, box, pose, lift=0.0):
        joint = self._data.joint(self._model.body(self._names[box]).jntadr[0])
        joint.qpos = [*pose[:2], 0.2 + lift, math.cos(pose[2] / 2), 0, 0, math.sin(pose[2] / 2)]

    def _touched(self, pose):
        model, data, carrier = self._model, self._data, self._model.body("carrier")
        yaw, away = 2 * math.atan2(carrier.quat[3], carrier.quat[0]), pose[:2] - carrier.pos[:2]
        data.qpos[:3] = away @ direction(yaw), away @ direction(yaw + math.pi / 2), pose[2] - yaw
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        geoms = data.contact.geom[data.contact.geom[:, 0] != 0].ravel()  # geom 0 is the floor
        return {model.geom(geom).name or model.body(model.geom_bodyid[geom]).name for geom in geoms}
