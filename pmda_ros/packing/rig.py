"""What a scene needs in order to be simulated: a drive for its carrier, and a grip on each box."""

import math

import mujoco
import numpy as np

from pmda_ros.native.record import Ints, Vector
from pmda_ros.packing.floor.footprints import body_pose, solid_geoms
from pmda_ros.packing.task import PackingTask
from pmda_ros.packing.timed_path import ACCELERATION
from pmda_ros.physics.loading.model_file import load_scene

TIMESTEP = 0.01
BANDWIDTH = 25.0  # rad/s, of the drive's critically damped feedback
MOST_ACCELERATION = 2.5 * ACCELERATION  # the drive has this much force, for its load
RESTING, CARRIER = 1, 2  # collision bits


def rigged_model(task: PackingTask) -> mujoco.MjModel:
    """Return the task's model, with the same qpos. Its last equalities are a weld for each box, switched off."""

    def add_welds(spec: mujoco.MjSpec) -> None:
        spec.option.timestep, spec.option.integrator = TIMESTEP, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.enableflags |= int(mujoco.mjtEnableBit.mjENBL_SLEEP)
        bits = mujoco.mjtDisableBit
        spec.option.disableflags = int(bits.mjDSBL_ACTUATION | bits.mjDSBL_SENSOR)
        spec.body(task.spec.carrier).sleep = mujoco.mjtSleepPolicy.mjSLEEP_NEVER
        for name in task.box_names:
            weld = spec.add_equality(type=mujoco.mjtEq.mjEQ_WELD, objtype=mujoco.mjtObj.mjOBJ_BODY, active=False)
            weld.name1, weld.name2 = task.spec.carrier, name
            weld.solref, weld.solimp = [2 * TIMESTEP, 1], [0.99, 0.99, 0.001, 0.5, 2]

    model = load_scene(task.model_path, add_welds)
    # Whatever the model's filters say, the carrier meets all but the floor, as it does in the plans.
    obstacles = np.concatenate([task.wall_geoms, *(solid_geoms(model, box) for box in task.boxes)])
    for geoms, kind, affinity in (
        (solid_geoms(model), RESTING, RESTING),
        (obstacles, RESTING, RESTING | CARRIER),
        (solid_geoms(model, task.carrier), CARRIER, 0),
    ):
        model.geom_contype[geoms], model.geom_conaffinity[geoms] = kind, affinity
    np.bitwise_or.at(model.body_contype, model.geom_bodyid, model.geom_contype)
    np.bitwise_or.at(model.body_conaffinity, model.geom_bodyid, model.geom_conaffinity)
    joints = model.jnt_bodyid == task.carrier
    model.jnt_limited[joints] = model.jnt_stiffness[joints] = 0
    for resistance in (model.dof_damping, model.dof_frictionloss, model.dof_armature):
        resistance[model.dof_bodyid == task.carrier] = 0
    return model


class Drive:
    """Makes the carrier follow a motion, by limited forces on its joints. Vectors are (x, y, yaw) in the world."""

    def __init__(self, data: mujoco.MjData, carrier: int, radius: float) -> None:
        self._model, self._data, self._carrier, self._radius = data.model, data, carrier, radius
        first = self._model.body_dofadr[carrier]
        self._dofs = slice(first, first + 3)
        self._jacobian = np.zeros((6, self._model.nv))
        self.weigh([carrier])

    def weigh(self, roots: Ints | list[int]) -> None:
        """Take these top-level bodies, as they stand now, as the mass to be moved."""
        model, data, pose = self._model, self._data, body_pose(self._data, self._carrier)
        bodies = np.isin(model.body_rootid, roots)
        masses, arms = model.body_mass[bodies], data.xipos[bodies, :2] - pose[:2]
        self._mass = float(masses.sum())
        own_inertia = (data.ximat[bodies, 6:] ** 2 * model.body_inertia[bodies]).sum()
        self._inertia = float(own_inertia + masses @ (arms**2).sum(1))
        x, y = masses @ arms
        self._moment, self._bearing = math.hypot(x, y), math.atan2(y, x) - pose[2]

    def velocity(self) -> Vector:
        return np.array(self._planar_jacobian() @ self._data.qvel[self._dofs])

    def follow(self, pose: Vector, velocity: Vector, acceleration: Vector) -> None:
        jacobian, actual = self._planar_jacobian(), body_pose(self._data, self._carrier)
        error, rate = pose - actual, jacobian @ self._data.qvel[self._dofs]
        error[2] = math.remainder(error[2], math.tau)
        # After a knock, it closes the gap no faster than it can brake.
        gap = math.hypot(error[0], error[1], self._radius * error[2]) + 1e-12
        closing = error * min(BANDWIDTH / 2, math.sqrt(ACCELERATION / gap))
        x, y, turn = (acceleration + 2 * BANDWIDTH * (velocity + closing - rate)).tolist()
        share = MOST_ACCELERATION / max(math.hypot(x, y, self._radius * turn), MOST_ACCELERATION)
        x, y, turn, spin = share * x, share * y, share * turn, rate[2] ** 2
        east, north = (self._moment * part(actual[2] + self._bearing) for part in (math.cos, math.sin))
        wrench = [
            self._mass * x - turn * north - spin * east,
            self._mass * y + turn * east - spin * north,
            self._inertia * turn + east * y - north * x,
        ]
        self._data.qfrc_applied[self._dofs] = wrench @ jacobian

    def _planar_jacobian(self) -> Vector:
        mujoco.mj_jacBody(self._model, self._data, self._jacobian[:3], self._jacobian[3:], self._carrier)
        return self._jacobian[[0, 1, 5], self._dofs]
