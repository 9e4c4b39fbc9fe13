"""What each of a model's controls means: its quantity, joint, unit and range."""

import math
import threading

import mujoco
import numpy as np

from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.controls import driven_joint, meaning, resting_force, setpoint, settle_actuator
from pmda_ros.physics.names import joint_names, names_of

USUAL_SPEED = {mujoco.mjtJoint.mjJNT_HINGE: math.pi, mujoco.mjtJoint.mjJNT_SLIDE: 1.0}  # rad/s, m/s
USUAL_ACCELERATION = 20.0  # rad/s² or m/s² that an unlimited motor may add to holding its load


class Actuators:
    """Every array has one entry per control (`nu`). A command in the joint's own unit is `ctrl * unit`."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model, self._scratch, self._lock = model, mujoco.MjData(model), threading.Lock()
        self.actuator = np.repeat(np.arange(model.nactuator), model.actuator_ctrlnum)
        self._input = np.arange(model.nu) - model.actuator_ctrladr[self.actuator]  # among its actuator's
        self.joint = np.array([driven_joint(model, actuator) for actuator in self.actuator], int)
        meanings = [meaning(model, *control) for control in zip(self.actuator, self._input, strict=True)]
        self.kind = [kind for kind, _ in meanings]
        self.unit = np.array([unit for _, unit in meanings])
        self.names = self._names()
        self._gear = model.actuator_gear[model.actuator_outadr[self.actuator], 0]
        # A servo's force per unit of its joint's error, and of its speed; 0 for other controls.
        servo = np.isin(self.kind, ("position", "velocity"))
        self.stiffness, self.damping = -model.actuator_biasprm[self.actuator, 1:3].T * self._gear**2 * servo
        # Servos and integrators hold a pose by feedback; the other controls must bear the load themselves.
        self._bearing = np.array([kind in ("effort", "other") for kind in self.kind], bool)
        self.low, self.high = self._ranges()

    def _names(self) -> list[str]:
        joints, actuators = joint_names(self._model), names_of(self._model, "actuator")
        names = []
        for control, (actuator, joint) in enumerate(zip(self.actuator, self.joint, strict=True)):
            if joint >= 0 and np.count_nonzero(self.joint == joint) == 1:
                names.append(joints[joint])
            elif self._model.actuator_ctrlnum[actuator] == 1:
                names.append(actuators[actuator])
            else:
                names.append(f"{actuators[actuator]}/{self._input[control]}")
        return names

    def usual_speed(self, control: int) -> float:
        joint = self.joint[control]
        return USUAL_SPEED[mujoco.mjtJoint(self._model.jnt_type[joint])] if joint >= 0 else 1.0

    def most_force(self, joint: int, unlimited: float = math.inf) -> float:
        """Return the least of the limits on the force of a joint and of its actuators."""
        model, own = self._model, (self.joint == joint) & (self._model.actuator_forcelimited[self.actuator] != 0)
        limits = list(model.actuator_forcerange[self.actuator[own]] * self._gear[own, None])
        limits += [model.jnt_actfrcrange[joint]] if model.jnt_actfrclimited[joint] else []
        return min((float(np.abs(limit).max()) for limit in limits), default=unlimited)

    def _ranges(self) -> tuple[Vector, Vector]:
        model = self._model
        load = np.abs(self.unclipped_hold(mujoco.MjData(model), sag=False))
        ranges = np.array(model.actuator_ctrlrange)
        for control in np.flatnonzero(~model.actuator_ctrllimited.astype(bool)):
            ranges[control] = np.sort(self._implied_range(int(control), load[control]))
        return ranges[:, 0].copy(), ranges[:, 1].copy()

    def _implied_range(self, control: int, load: float) -> Vector:
        """Return a range for a control that the model leaves unlimited."""
        model, either_way = self._model, np.array([-1.0, 1.0])
        actuator, joint, kind, unit = (
            self.actuator[control],
            self.joint[control],
            self.kind[control],
            self.unit[control],
        )
        if kind == "orientation":
            return either_way * (math.pi if model.actuator_ctrlnum[actuator] == 3 else 1.0)
        if model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_MUSCLE:
            return np.array([0.0, 1.0])
        length = model.actuator_length0[model.actuator_outadr[actuator]]
        gain = resting_force(model, actuator, self._input[control], length)[0] or 1.0
        if kind == "position" and joint >= 0 and model.jnt_limited[joint]:
            return np.array(model.jnt_range[joint] / unit)
        if kind == "position":
            return np.array(either_way * (load + 4 * self.usual_speed(control) / abs(unit)))
        if kind == "velocity":
            return np.array(either_way * self.usual_speed(control) / unit)
        if model.actuator_forcelimited[actuator]:
            return np.array(model.actuator_forcerange[actuator] / gain)
        force_unit = gain * (model.actuator_gear[model.actuator_outadr[actuator], 0] or 1.0)
        if joint >= 0 and model.jnt_actfrclimited[joint]:
            return np.array(model.jnt_actfrcrange[joint] / force_unit)
        per_force = model.actuator_acc0[model.actuator_outadr[actuator]] or USUAL_ACCELERATION
        heaviest = model.body_subtreemass[model.jnt_bodyid[joint]] * 9.81 * 0.3 / abs(force_unit) if joint >= 0 else 0.0
        return np.array(either_way * (max(2 * load, heaviest) + USUAL_ACCELERATION / per_force / abs(gain)))

    def hold(self, data: mujoco.MjData, sag: bool = False) -> Vector:
        """Return the ctrl that holds the pose in `data`: its position, no velocity, or the force against gravity.

        With `sag`, position setpoints lead by as much as the model's servos yield under their load.
        """
        return np.clip(self.unclipped_hold(data, sag), self.low, self.high)

    def unclipped_hold(self, data: mujoco.MjData, sag: bool) -> Vector:
        model, scratch = self._model, self._scratch
        with self._lock:
            scratch.qpos[:], scratch.qvel[:] = data.qpos, 0.0
            scratch.mocap_pos[:], scratch.mocap_quat[:] = data.mocap_pos, data.mocap_quat
            try:
                mujoco.mj_fwdPosition(model, scratch)
                mujoco.mj_fwdVelocity(model, scratch)
            except mujoco.FatalError:
                mujoco.mj_resetData(model, scratch)  # an error leaves its stack in use
                raise
            ctrl = np.zeros(model.nu)
            for control in (c for c, kind in enumerate(self.kind) if kind in ("position", "orientation")):
                ctrl[control] = setpoint(model, scratch, self.actuator[control], self._input[control])
            adjustable = self._bearing | np.array([sag and kind == "position" for kind in self.kind], bool)
            if adjustable.any():
                ctrl += self._share_load(adjustable)
        return ctrl

    def _share_load(self, adjustable: np.ndarray) -> Vector:
        """Return the least ctrl that bears the scratch pose's load, or as much of it as can be borne."""
        model, scratch = self._model, self._scratch
        moment = np.zeros((model.nout, model.nv))
        mujoco.mju_sparse2dense(
            moment, scratch.actuator_moment, scratch.moment_rownnz, scratch.moment_rowadr, scratch.moment_colind
        )
        outputs = model.actuator_outadr[self.actuator]
        controls = zip(self.actuator, self._input, scratch.actuator_length[outputs], strict=True)
        gain, bias = np.transpose([resting_force(model, *control) for control in controls])
        compensated = np.where(model.jnt_actgravcomp[model.dof_jntid], scratch.qfrc_gravcomp, 0.0)
        load = scratch.qfrc_bias - scratch.qfrc_passive - compensated - moment[outputs].T @ (bias * self._bearing)
        free = self._free_motions()
        force, ctrl = free @ moment[outputs].T * gain, np.zeros(model.nu)
        one_way = model.actuator_ctrllimited.astype(bool) & (model.actuator_ctrlrange[:, 0] == 0) & self._bearing
        one_way |= model.actuator_gaintype[self.actuator] == mujoco.mjtGain.mjGAIN_MUSCLE
        while adjustable.any():
            ctrl[adjustable] = np.linalg.lstsq(force[:, adjustable], free @ load, rcond=1e-9)[0]
            pushing = one_way & (ctrl < 0)  # a muscle cannot; its opponent has to pull instead
            if not pushing.any():
                break
            ctrl[pushing], adjustable = 0.0, adjustable & ~pushing
        return ctrl

    def _free_motions(self) -> Matrix:
        """Return the projection (nv, nv) onto the motions that the equalities allow; they bear the other forces."""
        model, scratch = self._model, self._scratch
        rows = np.zeros((scratch.ne, model.nv))
        for row, selector in zip(rows, np.eye(scratch.ne, scratch.nefc), strict=True):
            mujoco.mj_mulJacTVec(model, scratch, row, selector)
        return np.array(np.eye(model.nv) - (np.linalg.pinv(rows, 1e-9) @ rows if scratch.ne else 0.0))

    def settle(self, data: mujoco.MjData) -> None:
        """Give stateful actuators the state that they would have after holding this pose with `data.ctrl`."""
        model = self._model
        mujoco.mj_fwdPosition(model, data)
        for actuator in np.flatnonzero(model.actuator_ctrlnum).tolist():
            settle_actuator(model, data, actuator)
