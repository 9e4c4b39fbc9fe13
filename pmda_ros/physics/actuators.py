"""What each of a model's controls means: its quantity, joint, unit and range."""

import math
import threading

import mujoco
import numpy as np

from pmda_ros.native.record import Matrix, Vector
from pmda_ros.physics.names import is_scalar_joint, joint_names, names_of

USUAL_SPEED = {mujoco.mjtJoint.mjJNT_HINGE: math.pi, mujoco.mjtJoint.mjJNT_SLIDE: 1.0}  # rad/s, m/s
USUAL_ACCELERATION = 20.0  # rad/s² or m/s² that an unlimited motor may add to holding its load


class Actuators:
    """Every array has one entry per control (`nu`). A command in the joint's own unit is `ctrl * unit`."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model, self._scratch, self._lock = model, mujoco.MjData(model), threading.Lock()
        self.actuator = np.repeat(np.arange(model.nactuator), model.actuator_ctrlnum)
        self.joint = np.array([_driven_joint(model, actuator) for actuator in self.actuator], int)
        meanings = [_meaning(model, actuator) for actuator in self.actuator]
        self.kind = [kind for kind, _ in meanings]
        self.unit = np.array([unit for _, unit in meanings])
        self.names = self._names()
        # Servos and integrators hold a pose by feedback; the other controls must bear the load themselves.
        self._bearing = np.array([kind in ("effort", "other") for kind in self.kind])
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
                names.append(f"{actuators[actuator]}/{control - self._model.actuator_ctrladr[actuator]}")
        return names

    def usual_speed(self, control: int) -> float:
        joint = self.joint[control]
        return USUAL_SPEED[mujoco.mjtJoint(self._model.jnt_type[joint])] if joint >= 0 else 1.0

    def _ranges(self) -> tuple[Vector, Vector]:
        model = self._model
        load = np.abs(self._unclipped_hold(mujoco.MjData(model), sag=False))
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
        gain = model.actuator_gainprm[actuator, 0] or 1.0
        if kind == "position" and joint >= 0 and model.jnt_limited[joint]:
            return np.array(model.jnt_range[joint] / unit)
        if kind == "position":
            return np.array(either_way * (load + 4 * self.usual_speed(control) / abs(unit)))
        if kind == "velocity":
            return np.array(either_way * self.usual_speed(control) / unit)
        if model.actuator_forcelimited[actuator]:
            return np.array(model.actuator_forcerange[actuator] / gain)
        if joint >= 0 and model.jnt_actfrclimited[joint]:
            return np.array(model.jnt_actfrcrange[joint] / unit)
        per_force = model.actuator_acc0[model.actuator_outadr[actuator]] or USUAL_ACCELERATION
        heaviest = model.body_subtreemass[model.jnt_bodyid[joint]] * 9.81 * 0.3 / abs(unit) if joint >= 0 else 0.0
        return np.array(either_way * (max(2 * load, heaviest) + USUAL_ACCELERATION / per_force / abs(gain)))

    def hold(self, data: mujoco.MjData, sag: bool = False) -> Vector:
        """Return the ctrl that holds the pose in `data`: its position, no velocity, or the force against gravity.

        With `sag`, position setpoints lead by as much as the model's servos yield under their load.
        """
        return np.clip(self._unclipped_hold(data, sag), self.low, self.high)

    def _unclipped_hold(self, data: mujoco.MjData, sag: bool) -> Vector:
        model, scratch = self._model, self._scratch
        with self._lock:
            scratch.qpos[:], scratch.qvel[:] = data.qpos, 0.0
            try:
                mujoco.mj_fwdPosition(model, scratch)
                mujoco.mj_fwdVelocity(model, scratch)
            except mujoco.FatalError:
                mujoco.mj_resetData(model, scratch)  # an error leaves its stack in use
                raise
            ctrl = np.zeros(model.nu)
            for control in (c for c, kind in enumerate(self.kind) if kind == "position"):
                actuator = self.actuator[control]
                offset, stiffness, _ = model.actuator_biasprm[actuator, :3]
                length = scratch.actuator_length[model.actuator_outadr[actuator]]
                ctrl[control] = -(offset + stiffness * length) / model.actuator_gainprm[actuator, 0]
            adjustable = self._bearing | np.array([sag and kind == "position" for kind in self.kind])
            if adjustable.any():
                compensated = np.where(model.jnt_actgravcomp[model.dof_jntid], scratch.qfrc_gravcomp, 0.0)
                load = scratch.qfrc_bias - scratch.qfrc_passive - compensated
                ctrl[adjustable] += np.linalg.lstsq(self._force_per_ctrl()[:, adjustable], load, rcond=1e-9)[0]
        return ctrl

    def _force_per_ctrl(self) -> Matrix:
        """Return the steady generalised force (nv, nu) of each control with a constant gain; zero for the rest."""
        model, scratch = self._model, self._scratch
        moment = np.zeros((model.nout, model.nv))
        mujoco.mju_sparse2dense(
            moment, scratch.actuator_moment, scratch.moment_rownnz, scratch.moment_rowadr, scratch.moment_colind
        )
        gain = np.array([_steady_gain(model, actuator) for actuator in self.actuator])
        return np.array(moment[model.actuator_outadr[self.actuator]].T * gain)


def _driven_joint(model: mujoco.MjModel, actuator: int) -> int:
    on_joint = int(model.actuator_trntype[actuator]) in (mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    joint = int(model.actuator_trnid[actuator, 0])
    return joint if on_joint and is_scalar_joint(model, joint) else -1


def _steady_gain(model: mujoco.MjModel, actuator: int) -> float:
    follows_ctrl = (mujoco.mjtDyn.mjDYN_NONE, mujoco.mjtDyn.mjDYN_FILTER, mujoco.mjtDyn.mjDYN_FILTEREXACT)
    plain = model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED
    return (
        float(model.actuator_gainprm[actuator, 0])
        if plain and int(model.actuator_dyntype[actuator]) in follows_ctrl
        else 0.0
    )


def _meaning(model: mujoco.MjModel, actuator: int) -> tuple[str, float]:
    """Return the quantity that a control sets, and that quantity per unit of ctrl."""
    on_joint = _driven_joint(model, actuator) >= 0
    gear = model.actuator_gear[model.actuator_outadr[actuator], 0] if on_joint else 1.0
    gain = _steady_gain(model, actuator)
    if gear and model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE:
        _, stiffness, damping = model.actuator_biasprm[actuator, :3]
        if model.actuator_dyntype[actuator] == mujoco.mjtDyn.mjDYN_INTEGRATOR and stiffness < 0:
            return "velocity", model.actuator_gainprm[actuator, 0] / -stiffness / gear
        if gain and stiffness < 0:
            return "position", gain / -stiffness / gear
        if gain and damping < 0:
            return "velocity", gain / -damping / gear
    if gain and gear and on_joint and model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_NONE:
        return "effort", gain * gear
    return "other", 1.0
