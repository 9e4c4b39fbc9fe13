"""One control of one MuJoCo actuator: what it sets, and the force that it gives at rest."""

import mujoco
import numpy as np
from mujoco import mjtBias, mjtDyn, mjtGain

from pmda_ros.physics.names import is_scalar_joint

INPUT_KINDS = {"pos": "position", "vel": "velocity", "ff": "effort"}
FILTERS = (mjtDyn.mjDYN_FILTER, mjtDyn.mjDYN_FILTEREXACT, mjtDyn.mjDYN_MUSCLE)  # their state settles at the ctrl


def driven_joint(model: mujoco.MjModel, actuator: int) -> int:
    """Return the hinge or slide that an actuator acts on, or -1."""
    on_joint = int(model.actuator_trntype[actuator]) in (mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    joint = int(model.actuator_trnid[actuator, 0])
    return joint if on_joint and is_scalar_joint(model, joint) else -1


def _controller_input(model: mujoco.MjModel, actuator: int, index: int) -> str | None:
    """Return `pos`, `vel`, `ff` or `voltage` for an actuator with a controller of its own."""
    if int(model.actuator_gaintype[actuator]) not in (mjtGain.mjGAIN_PID, mjtGain.mjGAIN_DCMOTOR):
        return None
    return str(mujoco.mj_actuatorInputName(model, actuator, index))


def meaning(model: mujoco.MjModel, actuator: int, index: int) -> tuple[str, float]:
    """Return the quantity that an actuator's input sets, and that quantity per unit of ctrl."""
    on_joint = driven_joint(model, actuator) >= 0
    gear = model.actuator_gear[model.actuator_outadr[actuator], 0] if on_joint else 1.0
    if model.actuator_gaintype[actuator] == mjtGain.mjGAIN_SO3:
        return "orientation", 1.0
    if gear and (kind := INPUT_KINDS.get(_controller_input(model, actuator, index) or "")):
        return kind, gear if kind == "effort" else 1 / gear
    fixed = model.actuator_gaintype[actuator] == mjtGain.mjGAIN_FIXED
    gain = resting_force(model, actuator, index, 0.0)[0] if fixed else 0.0
    if gear and model.actuator_biastype[actuator] == mjtBias.mjBIAS_AFFINE:
        _, stiffness, damping = model.actuator_biasprm[actuator, :3]
        if model.actuator_dyntype[actuator] == mjtDyn.mjDYN_INTEGRATOR and stiffness < 0:
            return "velocity", model.actuator_gainprm[actuator, 0] / -stiffness / gear
        if gain and stiffness < 0:
            return "position", gain / -stiffness / gear
        if gain and damping < 0:
            return "velocity", gain / -damping / gear
    if gain and gear and on_joint and model.actuator_biastype[actuator] == mjtBias.mjBIAS_NONE:
        return "effort", gain * gear
    return "other", 1.0


def resting_force(model: mujoco.MjModel, actuator: int, index: int, length: float) -> tuple[float, float]:
    """Return (gain, bias) of the steady force at zero speed, gain × ctrl + bias. The gain is 0 if there is none."""
    gains, biases = model.actuator_gainprm[actuator], model.actuator_biasprm[actuator]
    gain_type, output = model.actuator_gaintype[actuator], model.actuator_outadr[actuator]
    if name := _controller_input(model, actuator, index):
        if name == "voltage":
            return gains[1] / gains[0], 0.0  # motor constant / resistance
        stiffness = -biases[1] if gain_type == mjtGain.mjGAIN_PID else gains[4]
        return {"pos": stiffness, "ff": 1.0}.get(name, 0.0), 0.0
    if int(model.actuator_dyntype[actuator]) not in (mjtDyn.mjDYN_NONE, *FILTERS):
        return 0.0, 0.0
    if gain_type == mjtGain.mjGAIN_MUSCLE:
        scale = model.actuator_lengthrange[output], model.actuator_acc0[output]
        return mujoco.mju_muscleGain(length, 0.0, *scale, gains[:9]), mujoco.mju_muscleBias(length, *scale, biases[:9])
    gain = {mjtGain.mjGAIN_FIXED: gains[0], mjtGain.mjGAIN_AFFINE: gains[0] + gains[1] * length}
    affine = model.actuator_biastype[actuator] == mjtBias.mjBIAS_AFFINE
    return gain.get(mjtGain(gain_type), 0.0), biases[0] + biases[1] * length if affine else 0.0


def setpoint(model: mujoco.MjModel, data: mujoco.MjData, actuator: int, index: int) -> float:
    """Return the ctrl at which a position or orientation servo exerts no force."""
    output = model.actuator_outadr[actuator]
    if model.actuator_gaintype[actuator] == mjtGain.mjGAIN_SO3:
        rotation = data.actuator_length[output : output + 3]
        if model.actuator_dyntype[actuator] == mjtDyn.mjDYN_INTEGRATOR:
            return 0.0
        if model.actuator_ctrlnum[actuator] == 3:
            return float(rotation[index])
        quaternion = np.array([1.0, 0, 0, 0])
        mujoco.mju_quatIntegrate(quaternion, rotation, 1.0)
        return float(quaternion[index])
    if _controller_input(model, actuator, index):
        return float(data.actuator_length[output])
    gain, bias = resting_force(model, actuator, index, data.actuator_length[output])
    return -bias / gain


def settle_actuator(model: mujoco.MjModel, data: mujoco.MjData, actuator: int) -> None:
    """Set an actuator's activation, and its record of delayed controls, as if `data.ctrl` had always been applied."""
    first, dynamics = model.actuator_actadr[actuator], int(model.actuator_dyntype[actuator])
    state = data.act[first : first + model.actuator_actnum[actuator]]
    ctrl = data.ctrl[model.actuator_ctrladr[actuator] :][: model.actuator_ctrlnum[actuator]]
    lengths = data.actuator_length[model.actuator_outadr[actuator] :][: model.actuator_outnum[actuator]]
    offset, stiffness, _ = model.actuator_biasprm[actuator, :3]
    gain = model.actuator_gainprm[actuator, 0]
    if dynamics in FILTERS:
        state[-1] = ctrl[0]
    elif dynamics == mjtDyn.mjDYN_INTEGRATOR and gain:
        state[-len(lengths) :] = -(offset + stiffness * lengths) / gain
    elif dynamics == mjtDyn.mjDYN_PID and model.actuator_dynprm[actuator, 1]:
        state[0] = ctrl[0]  # the slew-limited setpoint
    if samples := model.actuator_history[actuator, 0]:
        history = np.tile(ctrl, (samples, 1))
        mujoco.mj_initCtrlHistory(model, data, actuator, None, history[:, 0] if len(ctrl) == 1 else history)
