"""MuJoCo's own collision check of a trip, which every placement passes before it is given out."""

import copy

import mujoco
import numpy as np

from pmda_ros.native.record import Ints, Matrix, Vector
from pmda_ros.packing.floor.footprints import solid_geoms
from pmda_ros.packing.task import LIFT, PackingTask
from pmda_ros.physics.names import names_of

OFF_STAGE = 1e4  # metres: where a box of unknown pose is put


class Confirmer:
    def __init__(self, task: PackingTask) -> None:
        self._task, self._model = task, copy.copy(task.model)
        model, self._data = self._model, mujoco.MjData(self._model)
        self._addresses = model.jnt_qposadr[model.body_jntadr[task.boxes]]
        self._heights = model.qpos0[self._addresses + 2]
        self._geoms = {body: solid_geoms(model, body) for body in (task.carrier, *task.boxes)}
        # Only what moves is tested, against all else but the floor, whatever the model's own filters say.
        model.opt.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
        model.geom_margin[:] = model.geom_contype[:] = model.geom_conaffinity[:] = 0
        model.body_contype[:] = model.body_conaffinity[:] = 0
        for geoms in (task.wall_geoms, *(self._geoms[box] for box in task.boxes)):
            model.geom_conaffinity[geoms] = model.body_conaffinity[model.geom_bodyid[geoms]] = 1
        self._set_moving(task.carrier, True)

    def collision(self, poses: Matrix, box: int, path: Matrix) -> str:
        """Name a contact as the carrier takes a box along its path and comes back empty; empty if there is none."""
        task, poses = self._task, np.array(poses)
        unknown = ~np.isfinite(poses).all(1)
        poses[unknown] = [OFF_STAGE, OFF_STAGE, 0]
        self._pose_boxes(np.arange(len(poses)), poses, 0.0)
        held, this = task.held_at(path), np.array([box])
        self._set_moving(task.boxes[box], True)
        try:
            for carrier, load in zip(path, held, strict=True):
                self._pose_boxes(this, load[None], LIFT)
                if contact := self._contact(carrier):
                    return contact
            self._pose_boxes(this, held[-1:], 0.0)
            if contact := self._contact(path[-1]):
                return contact
        finally:
            self._set_moving(task.boxes[box], False)
        # On the way back only the box is new.
        near = np.linalg.norm(path[:, :2] - held[-1, :2], axis=1) < 2 * task.hold_distance + task.half_sizes[box, 1]
        return next(filter(None, map(self._contact, path[near])), "")

    def _set_moving(self, body: int, moving: bool) -> None:
        model, geoms = self._model, self._geoms[body]
        model.geom_contype[geoms] = model.body_contype[model.geom_bodyid[geoms]] = moving

    def _pose_boxes(self, boxes: Ints, poses: Matrix, lift: float) -> None:
        qpos, at = self._data.qpos, self._addresses[boxes]
        qpos[at], qpos[at + 1], qpos[at + 2] = poses[:, 0], poses[:, 1], self._heights[boxes] + lift
        qpos[at + 3], qpos[at + 4], qpos[at + 5], qpos[at + 6] = np.cos(poses[:, 2] / 2), 0, 0, np.sin(poses[:, 2] / 2)

    def _contact(self, carrier: Vector) -> str:
        model, data, body = self._model, self._data, self._task.carrier
        model.body_pos[body, :2] = carrier[:2]
        model.body_quat[body] = np.cos(carrier[2] / 2), 0, 0, np.sin(carrier[2] / 2)
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        if not data.ncon:
            return ""
        bodies, geoms = names_of(model, "body"), names_of(model, "geom")
        owners = ((geom, model.body_rootid[model.geom_bodyid[geom]]) for geom in data.contact.geom[0])
        return " and ".join(bodies[owner] if owner in self._geoms else geoms[geom] for geom, owner in owners)
