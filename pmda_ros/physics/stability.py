"""Noticing that a simulation has blown up. MuJoCo only counts a warning, and starts again from time zero."""

import mujoco

from pmda_ros.errors import InputError

WARNINGS = mujoco.mjtWarning
BLOWN_UP = slice(int(WARNINGS.mjWARN_BADQPOS), int(WARNINGS.mjWARN_BADQACC) + 1)  # with BADQVEL between them


def has_blown_up(data: mujoco.MjData) -> bool:
    return any(data.warning.number[BLOWN_UP].tolist())


def step_stably(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """As `mj_step`, but a failure is an InputError."""
    time = data.time
    try:
        mujoco.mj_step(model, data)
    except mujoco.FatalError as error:
        raise InputError(f"MuJoCo cannot simulate the robot at {time:.3f} s: {' '.join(str(error).split())}") from None
    if has_blown_up(data):
        explicit = model.opt.integrator in (mujoco.mjtIntegrator.mjINT_EULER, mujoco.mjtIntegrator.mjINT_RK4)
        remedy = 'integrator="implicitfast" or ' * explicit + f"a timestep below {model.opt.timestep:g}"
        raise InputError(f"the simulated robot became unstable after {time:.3f} s; give the model's <option> {remedy}")
